//! What each operation gives on concrete numbers. The folder, the rule matcher and the interpreter all call this.
//!
//! No operand here is poison or `undef`. Where the language leaves a choice (the bits of a NaN, the sign of a zero
//! under `nsz`, whether a denormal result is flushed) the result is one of those allowed.

mod float;
mod int;
mod intrinsic;
mod math;
mod nvptx;
#[cfg(test)]
mod tests;

pub use float::{fcmp, float_binary, fneg};
pub use int::{icmp, int_binary};
pub use intrinsic::{Reducer, intrinsic, intrinsic_pair, reducer};
pub use math::library_call;

use crate::{DenormalMode, Flags, Float, Int, Opcode, Operation, Type};

/// One lane of a vector, or a value that is no vector.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Scalar {
    /// An integer.
    Int(Int),
    /// A floating-point number.
    Float(Float),
}

/// Why an operation gives no number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NoValue {
    /// The result is poison.
    Poison,
    /// The behaviour is undefined.
    Undefined,
    /// The operands do not settle it: it depends on the target or the environment, or it is no arithmetic.
    Unknown,
}

/// The result of an operation.
pub type Outcome<T = Scalar> = Result<T, NoValue>;

impl From<Int> for Scalar {
    fn from(int: Int) -> Self {
        Self::Int(int)
    }
}

impl From<Float> for Scalar {
    fn from(float: Float) -> Self {
        Self::Float(float)
    }
}

impl From<bool> for Scalar {
    fn from(truth: bool) -> Self {
        Self::Int(Int::from_bool(truth))
    }
}

impl Scalar {
    /// The number of type `ty` that has these bits.
    pub fn from_bits(ty: Type, bits: Int) -> Self {
        match ty.float_format().zip(bits.to_u128()) {
            Some((format, bits)) => Float::from_bits(format, bits).into(),
            None => bits.into(),
        }
    }

    /// The bit pattern.
    pub fn bits(&self) -> Int {
        match self {
            Self::Int(int) => int.clone(),
            Self::Float(float) => float.to_int_bits(),
        }
    }
}

#[inline]
fn poison_if(condition: bool) -> Outcome<()> {
    if condition { Err(NoValue::Poison) } else { Ok(()) }
}

/// One lane of an operator, a compare or a cast between numbers. `lane` is the type of that lane of the result.
pub fn operation(op: &Operation, lane: Type, mode: DenormalMode, operands: &[Scalar]) -> Outcome {
    use Scalar::{Float as F, Int as I};
    match (operands, op.comparison()) {
        ([I(a), I(b)], Some(how)) => icmp(how, a, b).map(Scalar::from),
        ([F(a), F(b)], Some(how)) => fcmp(how.predicate, op.flags, mode, *a, *b).map(Scalar::from),
        ([I(a), I(b)], None) => int_binary(op.opcode, op.flags, a, b).map(I),
        ([F(a), F(b)], None) => float_binary(op.opcode, op.flags, mode, *a, *b).map(F),
        ([F(a)], _) if op.opcode == Opcode::FNeg => fneg(op.flags, *a).map(F),
        ([a], _) => cast(op.opcode, op.flags, a, lane),
        _ => Err(NoValue::Unknown),
    }
}

/// A cast from one number to another, of type `to`.
pub fn cast(opcode: Opcode, flags: Flags, value: &Scalar, to: Type) -> Outcome {
    use Scalar::{Float as F, Int as I};
    if let I(int) = value {
        poison_if(flags.contains(Flags::NNEG) && int.is_negative())?;
    }
    Ok(match (opcode, value, to.int_width(), to.float_format()) {
        (Opcode::Trunc, I(int), Some(width), _) => {
            poison_if(flags.contains(Flags::NUW) && int.active_bits() > width)?;
            poison_if(flags.contains(Flags::NSW) && int.significant_bits() > width)?;
            I(int.trunc(width))
        }
        (Opcode::ZExt, I(int), Some(width), _) => I(int.zext(width)),
        (Opcode::SExt, I(int), Some(width), _) => I(int.sext(width)),
        (Opcode::FPToUI | Opcode::FPToSI, F(float), Some(width), _) => {
            I(float.to_int(width, opcode == Opcode::FPToSI).ok_or(NoValue::Poison)?)
        }
        (Opcode::UIToFP | Opcode::SIToFP, I(int), _, Some(format)) => {
            F(Float::from_int(format, int, opcode == Opcode::SIToFP).0)
        }
        (Opcode::FPTrunc | Opcode::FPExt, F(float), _, Some(format)) => {
            F(float::allowed(flags, float::allowed(flags, *float)?.convert(format).0)?)
        }
        (Opcode::BitCast, ..) if to.is_int() || to.is_float() => Scalar::from_bits(to, value.bits()),
        _ => return Err(NoValue::Unknown),
    })
}
