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
mod reduce;
mod reorder;
mod shuffle;

use truefold_ir::Opcode;

pub(super) use lanes::scalar_at;

use super::through_select::{LANEWISE, LANEWISE_INTRINSICS};
use crate::{On, Operands, Procedure, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        name: "known_lane",
        about: "A lane that was inserted, or is the same everywhere, needs no extracting.",
        on: On::Opcodes(&[Opcode::ExtractElement]),
        stage: Stage::Simplify,
        run: extract::known_lane,
    },
    Procedure {
        name: "idle_insert",
        about: "Inserting what a lane holds already, or poison, changes nothing.",
        on: On::Opcodes(&[Opcode::InsertElement]),
        stage: Stage::Simplify,
        run: insert::idle_insert,
    },
    Procedure {
        name: "idle_shuffle",
        about: "Shuffles that put each lane back, or that mix equal lanes, change nothing.",
        on: On::Opcodes(&[Opcode::ShuffleVector]),
        stage: Stage::Simplify,
        run: shuffle::idle_shuffle,
    },
    Procedure {
        name: "known_field",
        about: "A field that was inserted needs no extracting, and one that is there no inserting.",
        on: On::Opcodes(&[Opcode::ExtractValue, Opcode::InsertValue]),
        stage: Stage::Simplify,
        run: aggregate::known_field,
    },
    Procedure {
        name: "insert_constants",
        about: "A chain of inserts of constants into a constant is a constant.",
        on: On::Opcodes(&[Opcode::InsertValue, Opcode::InsertElement]),
        stage: Stage::Simplify,
        run: constants::insert_all,
    },
    Procedure {
        name: "idle_bitcasts",
        about: "A `bitcast` back to the first type is the first value.",
        on: On::Opcodes(&[Opcode::BitCast]),
        stage: Stage::Simplify,
        run: bitcast::idle,
    },
    Procedure {
        name: "demanded_lanes",
        about: "What only gives lanes that nothing reads is left out.",
        on: On::Over(
            Operands::VECTOR,
            &On::Opcodes(&[Opcode::ExtractElement, Opcode::InsertElement, Opcode::ShuffleVector, Opcode::Select]),
        ),
        stage: Stage::Normalize,
        run: demanded::demanded_lanes,
    },
    Procedure {
        name: "extract_first",
        about: "A lane is extracted before the operation that makes it, where that is cheaper.",
        on: On::Opcodes(&[Opcode::ExtractElement]),
        stage: Stage::Combine,
        run: extract::extract_first,
    },
    Procedure {
        name: "join_inserts",
        about: "A chain of inserts is a shuffle or a splat, has its constants first, and comes before casts.",
        on: On::Opcodes(&[Opcode::InsertElement]),
        stage: Stage::Combine,
        run: insert::join_inserts,
    },
    Procedure {
        name: "simplify_shuffle",
        about: "A shuffle reads its first operand first, and joins the shuffles, inserts and operators that feed it.",
        on: On::Opcodes(&[Opcode::ShuffleVector]),
        stage: Stage::Combine,
        run: shuffle::simplify,
    },
    Procedure {
        name: "select_lanes",
        about: "A select on a constant mask is a shuffle.",
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: shuffle::of_select,
    },
    Procedure {
        name: "shuffle_last",
        about: "An operation on operands that are shuffled alike is done before the shuffle.",
        on: On::Over(Operands::VECTOR, &On::Both(LANEWISE, LANEWISE_INTRINSICS)),
        stage: Stage::Combine,
        run: lanewise::shuffle_last,
    },
    Procedure {
        name: "join_bitcasts",
        about: "Bitcasts join, and go through logic and selects to meet others.",
        on: On::Opcodes(&[Opcode::BitCast, Opcode::Trunc]),
        stage: Stage::Combine,
        run: bitcast::join,
    },
    Procedure {
        name: "logic_before_bitcast",
        about: "Logic on two bitcasts from one type of integers is done in that type.",
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &On::Opcodes(&[Opcode::And, Opcode::Or, Opcode::Xor])),
        stage: Stage::Combine,
        run: bitcast::logic_first,
    },
    Procedure {
        name: "simplify_reduction",
        about: "A reduction of booleans is a test of their bits, and one in any order needs no shuffle.",
        on: On::Intrinsics(reduce::REDUCTIONS),
        stage: Stage::Combine,
        run: reduce::simplify,
    },
    Procedure {
        name: "simplify_fields",
        about: "A field is read from where it came from, and an aggregate that is rebuilt from its fields is reused.",
        on: On::Opcodes(&[Opcode::ExtractValue, Opcode::InsertValue]),
        stage: Stage::Combine,
        run: aggregate::simplify,
    },
    Procedure {
        name: "start_reduction_from_term",
        about: "What is added to a sum of lanes, in any order, is what that sum starts from.",
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::FAdd])),
        stage: Stage::Combine,
        run: reduce::start_from_term,
    },
    Procedure {
        name: "simplify_masked_access",
        about: "An access under a constant mask is a plain one or none, or ignores the other lanes.",
        on: On::Intrinsics(masked::ACCESSES),
        stage: Stage::Combine,
        run: masked::simplify_access,
    },
    Procedure {
        name: "blend_by_cast_mask",
        about: "A blend by a mask that was made of booleans, in lanes of any size, is a select.",
        on: On::Over(Operands::made_by(&[Opcode::And]), &On::Opcodes(&[Opcode::Or])),
        stage: Stage::Combine,
        run: masked::blend_by_cast_mask,
    },
];
