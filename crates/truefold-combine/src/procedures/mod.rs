//! The procedures, by topic. Each file lists its own.

mod amdgpu;
mod bits;
mod compare;
mod conditions;
pub(super) mod constants;
mod dead_paths;
mod float;
mod flow;
mod freeze;
mod intrinsics;
mod library;
mod memory;
mod negation;
mod operand_order;
mod overflow;
mod reassociate;
mod recurrence;
mod sink_not;
mod substitute;
mod targets;
mod through_phi;
mod through_select;
mod vector;

pub(super) use flow::scopes::Scopes;
pub(super) use library::StringEnds;
pub use library::library_function;
pub(super) use targets::traps_or_converts;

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
    bits::reinterpret::PROCEDURES,
    bits::resize::PROCEDURES,
    bits::shifted::PROCEDURES,
    bits::permutation::PROCEDURES,
    bits::flags::PROCEDURES,
    memory::distances::PROCEDURES,
    reassociate::PROCEDURES,
    negation::PROCEDURES,
    through_select::PROCEDURES,
    through_phi::PROCEDURES,
    memory::addresses::PROCEDURES,
    memory::compares::PROCEDURES,
    memory::choices::PROCEDURES,
    memory::pointers::PROCEDURES,
    memory::loads::PROCEDURES,
    memory::stores::PROCEDURES,
    memory::allocas::PROCEDURES,
    memory::kernel_arguments::PROCEDURES,
    memory::unused::PROCEDURES,
    memory::bulk::PROCEDURES,
    memory::atomics::PROCEDURES,
    flow::phi_operands::PROCEDURES,
    flow::phis::PROCEDURES,
    flow::retype::PROCEDURES,
    flow::pads::PROCEDURES,
    flow::scopes::PROCEDURES,
    flow::branches::PROCEDURES,
    flow::assumptions::PROCEDURES,
    flow::unreachable::PROCEDURES,
    flow::sink::PROCEDURES,
    flow::calls::PROCEDURES,
    substitute::PROCEDURES,
    conditions::PROCEDURES,
    freeze::PROCEDURES,
    overflow::PROCEDURES,
    float::PROCEDURES,
    vector::PROCEDURES,
    recurrence::PROCEDURES,
    intrinsics::PROCEDURES,
    library::PROCEDURES,
    targets::PROCEDURES,
    amdgpu::PROCEDURES,
    // One topic a line.
];

pub(super) fn all() -> impl Iterator<Item = &'static Procedure> {
    TOPICS.iter().copied().flatten()
}
