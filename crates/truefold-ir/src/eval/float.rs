//! Floating-point operators and `fcmp`.

use super::{NoValue, Outcome, poison_if};
use crate::{DenormalKind, DenormalMode, Flags, Float, Opcode, Predicate};

/// An operand or a result, unless `nnan` or `ninf` rules it out.
pub(super) fn allowed(flags: Flags, value: Float) -> Outcome<Float> {
    poison_if(flags.contains(Flags::NNAN) && value.is_nan() || flags.contains(Flags::NINF) && value.is_infinite())?;
    Ok(value)
}

/// What a denormal mode makes of an operand or a result of arithmetic.
pub(super) fn flushed(kind: DenormalKind, value: Float) -> Outcome<Float> {
    match kind {
        DenormalKind::Ieee => Ok(value),
        _ if !value.is_denormal() => Ok(value),
        DenormalKind::PreserveSign => Ok(Float::zero(value.format()).with_sign(value.is_negative())),
        DenormalKind::PositiveZero => Ok(Float::zero(value.format())),
        DenormalKind::Dynamic => Err(NoValue::Unknown),
    }
}

/// `fneg`
pub fn fneg(flags: Flags, value: Float) -> Outcome<Float> {
    allowed(flags, value).map(Float::neg)
}

/// A floating-point operator with two operands.
pub fn float_binary(opcode: Opcode, flags: Flags, mode: DenormalMode, a: Float, b: Float) -> Outcome<Float> {
    let operator = match opcode {
        Opcode::FAdd => Float::add,
        Opcode::FSub => Float::sub,
        Opcode::FMul => Float::mul,
        Opcode::FDiv => Float::div,
        Opcode::FRem => Float::rem,
        _ => return Err(NoValue::Unknown),
    };
    let (a, b) = (allowed(flags, a)?, allowed(flags, b)?);
    flushed(mode.output, allowed(flags, operator(flushed(mode.input, a)?, flushed(mode.input, b)?))?)
}

/// `fcmp`
pub fn fcmp(predicate: Predicate, flags: Flags, mode: DenormalMode, a: Float, b: Float) -> Outcome<bool> {
    let (a, b) = (allowed(flags, a)?, allowed(flags, b)?);
    Ok(predicate.holds(flushed(mode.input, a)?.compare(flushed(mode.input, b)?)))
}
