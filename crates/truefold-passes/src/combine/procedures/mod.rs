//! The procedures, by topic. Each file lists its own.

mod bits;
mod compare;
mod constants;
mod dead_paths;
mod operand_order;
mod sink_not;

use super::Procedure;

/// Within a stage, procedures are tried in this order.
const TOPICS: &[&[Procedure]] = &[
    constants::PROCEDURES,
    operand_order::PROCEDURES,
    dead_paths::PROCEDURES,
    sink_not::PROCEDURES,
    compare::PROCEDURES,
    bits::known::PROCEDURES,
    bits::demanded::PROCEDURES,
    bits::resize::PROCEDURES,
    bits::shifted::PROCEDURES,
    bits::permutation::PROCEDURES,
    bits::flags::PROCEDURES,
    // One topic a line.
];

pub(super) fn all() -> impl Iterator<Item = &'static Procedure> {
    TOPICS.iter().copied().flatten()
}
