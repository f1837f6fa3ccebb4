//! Constant folding.

use crate::{Const, Context, Operation};

/// The constant that an operation gives on constant operands, if it can be told.
pub fn operation(_ctx: &Context, _op: &Operation, _operands: &[Const]) -> Option<Const> {
    None
}
