//! Folds that follow single bits: those that are known, those that are demanded, and those that only move.

pub(super) mod demanded;
pub(super) mod flags;
pub(super) mod known;
pub(super) mod permutation;
pub(super) mod reinterpret;
pub(super) mod resize;
pub(super) mod shifted;
mod undemanded;

use truefold_ir::{Editor, Int, Type, Value};

/// The low bits of `bits` in each lane of a type.
fn constant(ed: &Editor<'_>, ty: Type, bits: u128) -> Value {
    let width = ed.ctx.lane_width(ty).expect("only integers have bits");
    ed.ctx.int(ty, Int::from_u128(width, bits)).into()
}

/// The bits of a constant that is the same in every lane.
#[inline]
fn bits_of(ed: &Editor<'_>, value: Value) -> Option<u128> {
    ed.ctx.as_int(value)?.to_u128()
}

/// A constant amount by which a shift gives no poison.
#[inline]
fn shift_amount(ed: &Editor<'_>, value: Value) -> Option<u32> {
    let amount = ed.ctx.as_int(value)?;
    Some(amount.clamped(amount.width())).filter(|&by| by < amount.width())
}
