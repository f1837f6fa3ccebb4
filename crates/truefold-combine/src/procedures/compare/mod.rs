//! Integer compares: what the analyses say of them, and the idioms whose types or users a rule cannot name.

mod bits;
mod known;
mod logic;
mod narrow;
mod selects;

use truefold_ir::Opcode;

use crate::{On, Operands, Procedure, Stage};

const ICMP: On = On::Opcodes(&[Opcode::ICmp]);
const JUNCTIONS: On = On::Opcodes(&[Opcode::And, Opcode::Or, Opcode::Select]);

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        name: "known_compare",
        about: "A compare whose outcome the analyses know is a constant.",
        on: ICMP,
        stage: Stage::Simplify,
        run: known::known_compare,
    },
    Procedure {
        name: "branch_on_equality",
        about: "A branch on a value's differing from a constant becomes one on its being equal.",
        on: ICMP,
        stage: Stage::Prepare,
        run: known::branch_on_equality,
    },
    Procedure {
        name: "canonical_predicate",
        about: "A compare whose users can all take its inverse is `eq` or a strict order.",
        on: ICMP,
        stage: Stage::Normalize,
        run: known::canonical_predicate,
    },
    Procedure {
        name: "last_value_left",
        about: "An order that one value alone passes or fails, after a branch on the same value, is an equality.",
        on: ICMP,
        stage: Stage::Normalize,
        run: known::last_value_left,
    },
    Procedure {
        name: "known_in_both_arms",
        about: "A compare of a select is known if it is known for each arm.",
        on: On::Over(Operands::SELECT, &ICMP),
        stage: Stage::Simplify,
        run: selects::known_in_both_arms,
    },
    Procedure {
        name: "compare_each_arm",
        about: "A compare goes into the arms of a select, where one of them then needs none.",
        on: On::Over(Operands::SELECT, &ICMP),
        stage: Stage::Combine,
        run: selects::compare_each_arm,
    },
    Procedure {
        name: "compare_low_part",
        about: "A value that is shifted to the top is compared in the type of the bits that are left.",
        on: On::Over(Operands::made_by(&[Opcode::Shl]), &ICMP),
        stage: Stage::Combine,
        run: narrow::compare_low_part,
    },
    Procedure {
        name: "wide_sum_check",
        about: "A test of whether a wide sum fits the type of its terms is a test for overflow there.",
        on: On::Over(Operands::made_by(&[Opcode::Add]), &ICMP),
        stage: Stage::Normalize,
        run: narrow::wide_sum_check,
    },
    Procedure {
        name: "wide_product_check",
        about: "A test of whether a wide product fits the type of its factors is a test for overflow there.",
        on: On::Over(Operands::made_by(&[Opcode::Mul]), &ICMP),
        stage: Stage::Combine,
        run: narrow::wide_product_check,
    },
    Procedure {
        name: "equal_in_adjacent_parts",
        about: "Two values are compared in two adjacent runs of bits at once.",
        on: On::Over(Operands::BOOLEAN, &JUNCTIONS),
        stage: Stage::Combine,
        run: logic::equal_in_adjacent_parts,
    },
    Procedure {
        name: "join_distant_compares",
        about: "Two compares that a rule can join are regrouped to stand side by side.",
        on: On::Over(Operands::BOOLEAN, &JUNCTIONS),
        stage: Stage::Combine,
        run: logic::join_distant_compares,
    },
    Procedure {
        name: "compare_packed_lanes",
        about: "A vector that is compared as one integer needs no repeated lanes, extension, `not` or compare of its own.",
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &ICMP),
        stage: Stage::Combine,
        run: bits::compare_packed_lanes,
    },
    Procedure {
        name: "compare_float_bits",
        about: "The bits of an infinity or a zero are tested as a class, and a sign before the conversion that keeps it.",
        on: On::Over(Operands::made_by(&[Opcode::BitCast]), &ICMP),
        stage: Stage::Combine,
        run: bits::compare_float_bits,
    },
    Procedure {
        name: "choose_before_comparing",
        about: "A select that is a minimum, a maximum or a magnitude is made one before its compare can change.",
        on: ICMP,
        stage: Stage::Normalize,
        run: selects::choose_before_comparing,
    },
    Procedure {
        name: "exchange_succeeded",
        about: "A strong `cmpxchg` has found the value that it expected if it succeeded.",
        on: On::Over(Operands::made_by(&[Opcode::ExtractValue]), &ICMP),
        stage: Stage::Combine,
        run: known::exchange_succeeded,
    },
    Procedure {
        name: "compare_phi_of_constants",
        about: "A compare of a phi of constants with a constant is a phi of the outcomes.",
        on: On::Over(Operands::PHI, &ICMP),
        stage: Stage::Normalize,
        run: known::compare_phi_of_constants,
    },
];
