//! Branches, phis and calls, and where instructions stand. The edges between blocks never change.

pub(super) mod assumptions;
pub(super) mod branches;
pub(super) mod calls;
pub(super) mod pads;
pub(super) mod phi_operands;
pub(super) mod phis;
pub(super) mod retype;
pub(super) mod scopes;
pub(super) mod sink;
pub(super) mod unreachable;

use truefold_ir::{Editor, Inst, Position};

/// The place before the first instruction after a block's phis, and before the debug records there, which may
/// describe what is put in.
pub(super) fn start_of_code(ed: &Editor<'_>, first: Inst) -> Position {
    ed.insts_before(first).next().map_or(Position::Start(ed.block_of(first)), Position::After)
}
