//! Integer compares: what the analyses say of them, and the idioms whose types or users a rule cannot name.

mod bits;
mod known;
mod logic;
mod narrow;
mod selects;

use truefold_ir::Opcode;

use crate::in_place::try_rule;
use crate::{On, Operands, Procedure, Stage};

const ICMP: On = On::Opcodes(&[Opcode::ICmp]);
const JUNCTIONS: On = On::Opcodes(&[Opcode::And, Opcode::Or, Opcode::Select]);

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // icmp ult (and %x, 7), 8  =>  true
        name: "known_compare",
        about: "A compare whose outcome the analyses know is a constant.",
        llvm: &["simplifyICmpInst", "foldICmpUsingKnownBits"],
        on: ICMP,
        stage: Stage::Simplify,
        run: known::known_compare,
    },
    try_rule!(branch_on_equality, Stage::Prepare, ICMP, known::user_of_lasting_compare),
    try_rule!(branch_on_equality, Stage::Normalize, ICMP, known::user_wanting_inverse),
    try_rule!(branch_on_strict_order, Stage::Normalize, ICMP, known::user_wanting_inverse),
    Procedure {
        // select (icmp sle %x, %y), %a, %b  =>  select (icmp sgt %x, %y), %b, %a
        name: "canonical_predicate",
        about: "A compare whose users can all take its inverse is `eq` or a strict order.",
        llvm: &["canonicalizeICmpPredicate"],
        on: ICMP,
        stage: Stage::Normalize,
        run: known::canonical_predicate,
    },
    Procedure {
        // icmp ugt %x, 3, behind a branch on %x <u 5  =>  icmp eq %x, 4
        name: "last_value_left",
        about: "An order that one value alone passes or fails, after a branch on the same value, is an equality.",
        llvm: &["foldICmpWithDominatingICmp"],
        on: ICMP,
        stage: Stage::Normalize,
        run: known::last_value_left,
    },
    Procedure {
        // icmp ult (select %c, 1, 2), 5  =>  true
        name: "known_in_both_arms",
        about: "A compare of a select is known if it is known for each arm.",
        llvm: &["threadCmpOverSelect"],
        on: On::Over(Operands::SELECT, &ICMP),
        stage: Stage::Simplify,
        run: selects::known_in_both_arms,
    },
    Procedure {
        // icmp eq (select %c, 1, %x), 0  =>  select %c, false, (icmp eq %x, 0)
        name: "compare_each_arm",
        about: "A compare goes into the arms of a select, where one of them then needs none.",
        llvm: &["foldSelectICmp"],
        on: On::Over(Operands::SELECT, &ICMP),
        stage: Stage::Combine,
        run: selects::compare_each_arm,
    },
    Procedure {
        // icmp slt (shl i32 %x, 24), 0x5000000  =>  icmp slt (trunc %x to i8), 5
        name: "compare_low_part",
        about: "A value that is shifted to the top is compared in the type of the bits that are left.",
        llvm: &["foldICmpShlConstant"],
        on: On::Over(Operands::made_by(&[Opcode::Shl]), &ICMP),
        stage: Stage::Combine,
        run: narrow::compare_low_part,
    },
    Procedure {
        // icmp ugt (add (add (sext i8 %x), (sext i8 %y)), 128), 255
        // =>  extractvalue (llvm.sadd.with.overflow(%x, %y)), 1
        name: "wide_sum_check",
        about: "A test of whether a wide sum fits the type of its terms is a test for overflow there.",
        llvm: &["processUGT_ADDCST_ADD"],
        on: On::Over(Operands::made_by(&[Opcode::Add]), &ICMP),
        stage: Stage::Normalize,
        run: narrow::wide_sum_check,
    },
    Procedure {
        // icmp ugt (mul (zext i8 %x), (zext i8 %y)), 255  =>  extractvalue (llvm.umul.with.overflow(%x, %y)), 1
        name: "wide_product_check",
        about: "A test of whether a wide product fits the type of its factors is a test for overflow there.",
        llvm: &["processUMulZExtIdiom"],
        on: On::Over(Operands::made_by(&[Opcode::Mul]), &ICMP),
        stage: Stage::Combine,
        run: narrow::wide_product_check,
    },
    Procedure {
        // byte 0 of %x and %y is equal, and so is byte 1  =>  icmp eq (trunc %x to i16), (trunc %y to i16)
        name: "equal_in_adjacent_parts",
        about: "Two values are compared in two adjacent runs of bits at once.",
        llvm: &["foldEqOfParts"],
        on: On::Over(Operands::BOOLEAN, &JUNCTIONS),
        stage: Stage::Combine,
        run: logic::equal_in_adjacent_parts,
    },
    Procedure {
        // and (and (icmp eq %x, 0), %c), (icmp eq %y, 0)  =>  and (icmp eq (or %x, %y), 0), %c
        name: "join_distant_compares",
        about: "Two compares that a rule can join are regrouped to stand side by side.",
        llvm: &["reassociateBooleanAndOr"],
        on: On::Over(Operands::BOOLEAN, &JUNCTIONS),
        stage: Stage::Combine,
        run: logic::join_distant_compares,
    },
    Procedure {
        // icmp eq (bitcast (not <4 x i8> %v) to i32), -1  =>  icmp eq (bitcast %v to i32), 0
        name: "compare_packed_lanes",
        about: "A vector that is compared as one integer needs no repeated lanes, extension, `not` or compare of its own.",
        llvm: &["foldICmpBitCast"],
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &ICMP),
        stage: Stage::Combine,
        run: bits::compare_packed_lanes,
    },
    Procedure {
        // icmp eq (bitcast float %x to i32), 0  =>  llvm.is.fpclass(%x, pzero)
        name: "compare_float_bits",
        about: "The bits of an infinity or a zero are tested as a class, and a sign before the conversion that keeps it.",
        llvm: &["foldICmpBitCast"],
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &ICMP),
        stage: Stage::Combine,
        run: bits::compare_float_bits,
    },
    Procedure {
        // select (icmp slt %x, 0), (sub 0, %x), %x  =>  llvm.abs(%x)
        name: "choose_before_comparing",
        about: "A select that is a minimum, a maximum or a magnitude is made one before its compare can change.",
        llvm: &["matchSelectPattern"],
        on: ICMP,
        stage: Stage::Normalize,
        run: selects::choose_before_comparing,
    },
    Procedure {
        // icmp eq (extractvalue (cmpxchg %p, %old, %new), 0), %old  =>  extractvalue (cmpxchg %p, %old, %new), 1
        name: "exchange_succeeded",
        about: "A strong `cmpxchg` has found the value that it expected if it succeeded.",
        llvm: &[],
        on: On::Over(Operands::made_by(&[Opcode::ExtractValue]), &ICMP),
        stage: Stage::Combine,
        run: known::exchange_succeeded,
    },
    Procedure {
        // icmp eq (phi [1, %a], [2, %b]), 1  =>  phi [true, %a], [false, %b]
        name: "compare_phi_of_constants",
        about: "A compare of a phi of constants with a constant is a phi of the outcomes.",
        llvm: &["foldICmpWithConstant"],
        on: On::Over(Operands::PHI, &ICMP),
        stage: Stage::Normalize,
        run: known::compare_phi_of_constants,
    },
];
