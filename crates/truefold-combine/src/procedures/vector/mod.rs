//! Lanes of vectors and fields of aggregates.

mod aggregate;
mod bitcast;
mod constants;
mod demanded;
mod extract;
mod insert;
mod lanes;
mod lanewise;
mod masked;
mod matrix;
mod moves;
mod packing;
mod parts;
mod reduce;
mod reorder;
mod shuffle;

use truefold_ir::{Intrinsic, Opcode};

pub(super) use lanes::scalar_at;

use super::through_select::{LANEWISE, LANEWISE_INTRINSICS};
use crate::{On, Operands, Procedure, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // extractelement (insertelement %v, %x, 1), 1  =>  %x
        name: "known_lane",
        about: "A lane that was inserted, or is the same everywhere, needs no extracting.",
        llvm: &["simplifyExtractElementInst", "findScalarElement"],
        on: On::Opcodes(&[Opcode::ExtractElement]),
        stage: Stage::Simplify,
        run: extract::known_lane,
    },
    Procedure {
        // insertelement %v, (extractelement %v, 1), 1  =>  %v
        name: "idle_insert",
        about: "Inserting what a lane holds already, or poison, changes nothing.",
        llvm: &["simplifyInsertElementInst"],
        on: On::Opcodes(&[Opcode::InsertElement]),
        stage: Stage::Simplify,
        run: insert::idle_insert,
    },
    Procedure {
        // shufflevector %v, poison, <0, 1, 2, 3>  =>  %v
        name: "idle_shuffle",
        about: "Shuffles that put each lane back, or that mix equal lanes, change nothing.",
        llvm: &["simplifyShuffleVectorInst"],
        on: On::Opcodes(&[Opcode::ShuffleVector]),
        stage: Stage::Simplify,
        run: shuffle::idle_shuffle,
    },
    Procedure {
        // extractvalue (insertvalue %s, %x, 1), 1  =>  %x
        name: "known_field",
        about: "A field that was inserted needs no extracting, and one that is there no inserting.",
        llvm: &["simplifyExtractValueInst", "simplifyInsertValueInst"],
        on: On::Opcodes(&[Opcode::ExtractValue, Opcode::InsertValue]),
        stage: Stage::Simplify,
        run: aggregate::known_field,
    },
    Procedure {
        // insertvalue (insertvalue poison, 7, 0), 8, 1  =>  [7, 8]
        name: "insert_constants",
        about: "A chain of inserts of constants into a constant is a constant.",
        llvm: &[],
        on: On::Opcodes(&[Opcode::InsertValue, Opcode::InsertElement]),
        stage: Stage::Simplify,
        run: constants::insert_all,
    },
    Procedure {
        // extractelement (insertelement %v, %x, 1), 0  =>  extractelement %v, 0
        name: "demanded_lanes",
        about: "What only gives lanes that nothing reads is left out.",
        llvm: &["SimplifyDemandedVectorElts"],
        on: On::Over(
            Operands::VECTOR,
            &On::Opcodes(&[Opcode::ExtractElement, Opcode::InsertElement, Opcode::ShuffleVector, Opcode::Select]),
        ),
        stage: Stage::Normalize,
        run: demanded::demanded_lanes,
    },
    Procedure {
        // extractelement (add %v, <1, 2>), 1  =>  add (extractelement %v, 1), 2
        name: "extract_first",
        about: "A lane is extracted before the operation that makes it, where that is cheaper.",
        llvm: &["visitExtractElementInst", "cheapToScalarize", "foldBitcastExtElt"],
        on: On::Opcodes(&[Opcode::ExtractElement]),
        stage: Stage::Combine,
        run: extract::extract_first,
    },
    Procedure {
        // insertelement %v, (extractelement %w, 0), 1  =>  shufflevector %v, %w, <0, 2>
        name: "join_inserts",
        about: "A chain of inserts is a shuffle or a splat, has its constants first, and comes before casts.",
        llvm: &["collectShuffleElements", "foldInsSequenceIntoSplat", "hoistInsEltConst"],
        on: On::Opcodes(&[Opcode::InsertElement]),
        stage: Stage::Combine,
        run: insert::join_inserts,
    },
    Procedure {
        // shufflevector (add %v, <1, 2>), (add %v, <3, 4>), <0, 3>  =>  add %v, <1, 4>
        name: "simplify_shuffle",
        about: "A shuffle reads its first operand first, and joins the shuffles, inserts and operators that feed it.",
        llvm: &["visitShuffleVectorInst", "foldSelectShuffle", "foldShuffleWithInsert"],
        on: On::Opcodes(&[Opcode::ShuffleVector]),
        stage: Stage::Combine,
        run: shuffle::simplify,
    },
    Procedure {
        // select <true, false>, %v, %w  =>  shufflevector %v, %w, <0, 3>
        name: "select_lanes",
        about: "A select on a constant mask is a shuffle.",
        llvm: &["canonicalizeSelectToShuffle"],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: shuffle::of_select,
    },
    Procedure {
        // add (shufflevector %v, <1, 0>), (shufflevector %w, <1, 0>)  =>  shufflevector (add %v, %w), <1, 0>
        name: "shuffle_last",
        about: "An operation on operands that are shuffled alike is done before the shuffle.",
        llvm: &["foldVectorBinop", "foldVectorCmp"],
        on: On::Over(Operands::VECTOR, &On::Both(LANEWISE, LANEWISE_INTRINSICS)),
        stage: Stage::Combine,
        run: lanewise::shuffle_last,
    },
    Procedure {
        // trunc (bitcast <2 x i32> %v to i64) to i32  =>  extractelement %v, 0
        name: "join_bitcasts",
        about: "Bitcasts join, and go through logic and selects to meet others.",
        llvm: &["visitBitCast", "foldBitCastBitwiseLogic", "foldBitCastSelect", "foldVecTruncToExtElt"],
        on: On::Opcodes(&[Opcode::BitCast, Opcode::Trunc]),
        stage: Stage::Combine,
        run: bitcast::join,
    },
    Procedure {
        // and (bitcast %v), (bitcast %w)  =>  bitcast (and %v, %w)
        name: "logic_before_bitcast",
        about: "Logic on two bitcasts from one type of integers is done in that type.",
        llvm: &["foldCastedBitwiseLogic"],
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &On::Opcodes(&[Opcode::And, Opcode::Or, Opcode::Xor])),
        stage: Stage::Combine,
        run: bitcast::logic_first,
    },
    Procedure {
        // llvm.vector.reduce.or(<8 x i1> %v)  =>  icmp ne (bitcast %v to i8), 0
        name: "simplify_reduction",
        about: "A reduction of booleans is a test of their bits, and one in any order needs no shuffle.",
        llvm: &["simplifyReductionOperand"],
        on: On::Intrinsics(reduce::REDUCTIONS),
        stage: Stage::Combine,
        run: reduce::simplify,
    },
    Procedure {
        // extractvalue (insertvalue %s, %x, 1), 0  =>  extractvalue %s, 0
        name: "simplify_fields",
        about: "A field is read from where it came from, and an aggregate that is rebuilt from its fields is reused.",
        llvm: &["visitExtractValueInst", "foldAggregateConstructionIntoAggregateReuse"],
        on: On::Opcodes(&[Opcode::ExtractValue, Opcode::InsertValue]),
        stage: Stage::Combine,
        run: aggregate::simplify,
    },
    Procedure {
        // fadd reassoc nsz (llvm.vector.reduce.fadd(0.0, %v)), %x  =>  llvm.vector.reduce.fadd(%x, %v)
        name: "start_reduction_from_term",
        about: "What is added to a sum of lanes, in any order, is what that sum starts from.",
        llvm: &[],
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::FAdd])),
        stage: Stage::Combine,
        run: reduce::start_from_term,
    },
    Procedure {
        // llvm.masked.load(%p, <true, true>, %v)  =>  load %p
        name: "simplify_masked_access",
        about: "An access under a constant mask is a plain one or none, or ignores the other lanes.",
        llvm: &["simplifyMaskedLoad", "simplifyMaskedStore", "simplifyMaskedGather", "simplifyMaskedScatter"],
        on: On::Intrinsics(masked::ACCESSES),
        stage: Stage::Combine,
        run: masked::simplify_access,
    },
    Procedure {
        // or (and %m, %v), (and (not %m), %w), with %m = bitcast (sext %c)
        // =>  bitcast (select %c, (bitcast %v), (bitcast %w))
        name: "blend_by_cast_mask",
        about: "A blend by a mask that was made of booleans, in lanes of any size, is a select.",
        llvm: &["matchSelectFromAndOr"],
        on: On::Over(Operands::made_by(&[Opcode::And]), &On::Opcodes(&[Opcode::Or])),
        stage: Stage::Combine,
        run: masked::blend_by_cast_mask,
    },
    Procedure {
        // add (llvm.vector.reverse(%v)), (llvm.vector.reverse(%w))  =>  llvm.vector.reverse(add %v, %w)
        name: "move_lanes_last",
        about: "An operation on vectors that are reversed alike, or on scalable splats, is done before that.",
        llvm: &["foldVectorBinop", "foldVectorCmp", "foldReversedIntrinsicOperands"],
        on: On::Over(Operands::VECTOR, &On::Both(moves::OPERATORS, LANEWISE_INTRINSICS)),
        stage: Stage::Combine,
        run: moves::move_last,
    },
    Procedure {
        // vp.reverse(vp.reverse(%v, true, %n), true, %n)  =>  %v
        name: "reverse_part_twice",
        about: "The first lanes of a vector that are reversed twice, or all alike, are as they were.",
        llvm: &["simplifyIntrinsic"],
        on: On::Intrinsics(&[Intrinsic::EXPERIMENTAL_VP_REVERSE]),
        stage: Stage::Simplify,
        run: moves::reverse_twice,
    },
    Procedure {
        // mul (splat %x), (mul %v, (splat %y))  =>  mul (mul (splat %x), (splat %y)), %v
        name: "gather_splats",
        about: "The splats in a chain of one operator come together, where one lane can be computed for all.",
        llvm: &["foldVectorBinop"],
        on: On::Over(Operands::made_by(&[Opcode::ShuffleVector]), &On::Opcodes(moves::ASSOCIATIVE)),
        stage: Stage::Combine,
        run: moves::gather_splats,
    },
    Procedure {
        // splat (add (splat %v), %w)  =>  splat (add %v, %w)
        name: "splat_once",
        about: "An operation of which one lane is spread over all needs no splat among its operands.",
        llvm: &["simplifyBinOpSplats"],
        on: On::Opcodes(&[Opcode::ShuffleVector]),
        stage: Stage::Combine,
        run: moves::splat_once,
    },
    Procedure {
        // extractelement (%p = phi [%v, %a], [(add %p, <1, 2>), %b]), 1
        // =>  %q = phi [(extractelement %v, 1), %a], [(add %q, 2), %b]
        name: "scalar_phi",
        about: "A vector that goes round a loop, and of which one lane is read, is that lane alone.",
        llvm: &["scalarizePHI"],
        on: On::Over(Operands::PHI, &On::Opcodes(&[Opcode::ExtractElement])),
        stage: Stage::Combine,
        run: extract::of_recurrence,
    },
    Procedure {
        // bitcast (or (zext %x), (shl (zext %y), 32)) to <2 x i32>
        // =>  insertelement (insertelement poison, %x, 0), %y, 1
        name: "unpack_bitcast",
        about: "Bits that are packed into an integer or cut out of a vector, only to be cast, are moved as lanes.",
        llvm: &["optimizeIntegerToVectorInsertions", "optimizeVectorResizeWithIntegerBitCasts"],
        on: On::Opcodes(&[Opcode::BitCast]),
        stage: Stage::Combine,
        run: packing::of_bitcast,
    },
    Procedure {
        // insertelement (insertelement poison, (trunc %x), 0), (trunc (lshr %x, 16)), 1
        // =>  bitcast (insertelement poison, %x, 0)
        name: "insert_whole",
        about: "The halves of an integer that go into neighbouring lanes are inserted as one.",
        llvm: &["foldTruncInsEltPair"],
        on: On::Over(Operands::made_by(&[Opcode::Trunc]), &On::Opcodes(&[Opcode::InsertElement])),
        stage: Stage::Combine,
        run: packing::insert_whole,
    },
    Procedure {
        // not (bitcast (sext %c))  =>  bitcast (sext (not %c))
        name: "invert_cast_mask",
        about: "A mask that was made of booleans is inverted where it is booleans.",
        llvm: &["foldNot"],
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &On::Opcodes(&[Opcode::Xor])),
        stage: Stage::Combine,
        run: masked::invert_cast_mask,
    },
    Procedure {
        // or (and %v, <-1, 0>), (and %w, <0, -1>)  =>  shufflevector %v, %w, <0, 3>
        name: "blend_by_constant_mask",
        about: "A blend by constant masks of whole lanes is a shuffle.",
        llvm: &["matchSelectFromAndOr"],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::Or])),
        stage: Stage::Combine,
        run: masked::blend_by_constant_mask,
    },
    Procedure {
        // select %m, (llvm.masked.load(%p, %m, poison)), zeroinitializer
        // =>  llvm.masked.load(%p, %m, zeroinitializer)
        name: "select_in_masked_load",
        about: "A masked load fills its idle lanes itself.",
        llvm: &["visitSelectInst"],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: masked::select_in_load,
    },
    Procedure {
        // select %c, (shufflevector %v, %w, <0, 3>), %v  =>  shufflevector %v, (select %c, %w, %v), <0, 3>
        name: "select_before_blend",
        about: "A select between a blend and one of its inputs is made before the blend.",
        llvm: &["foldVectorSelect"],
        on: On::Over(Operands::made_by(&[Opcode::ShuffleVector]), &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: shuffle::select_before_blend,
    },
    Procedure {
        // llvm.vector.extract(llvm.vector.insert(%v, %part, 4), 4)  =>  %part
        name: "known_subvector",
        about: "A part of a vector that was inserted needs no extracting, and one that is there no inserting.",
        llvm: &["simplifyIntrinsic"],
        on: On::Intrinsics(parts::INTRINSICS),
        stage: Stage::Simplify,
        run: parts::known,
    },
    Procedure {
        // llvm.vector.extract(<4 x i32> %v, 2)  =>  shufflevector %v, poison, <2, 3>
        name: "shuffle_subvector",
        about: "A part of a vector is extracted past inserts of other parts, and of a fixed vector by a shuffle.",
        llvm: &["visitCallInst"],
        on: On::Intrinsics(parts::INTRINSICS),
        stage: Stage::Combine,
        run: parts::simplify,
    },
    Procedure {
        // sub (llvm.vector.reduce.add(%v)), (llvm.vector.reduce.add(%w))  =>  llvm.vector.reduce.add(sub %v, %w)
        name: "reduce_difference",
        about: "The difference of two sums of lanes is one sum.",
        llvm: &["visitSub"],
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::Sub])),
        stage: Stage::Combine,
        run: reduce::of_difference,
    },
    Procedure {
        // llvm.matrix.multiply((fneg %a), (fneg %b))  =>  llvm.matrix.multiply(%a, %b)
        name: "negate_smaller_matrix",
        about: "A product of matrices negates as few elements as it can.",
        llvm: &["visitCallInst"],
        on: On::Intrinsics(&[Intrinsic::MATRIX_MULTIPLY]),
        stage: Stage::Combine,
        run: matrix::move_negation,
    },
    Procedure {
        // llvm.vector.deinterleave2(<1, 2, 3, 4>)  =>  { <1, 3>, <2, 4> }
        name: "deinterleave_constant",
        about: "A constant vector is dealt out into its even and its odd lanes.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::VECTOR_DEINTERLEAVE2]),
        stage: Stage::Simplify,
        run: parts::deinterleave,
    },
];
