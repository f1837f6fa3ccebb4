//! Integer operators and `icmp`.

use super::{NoValue, Outcome, poison_if};
use crate::{Comparison, Flags, Int, Opcode};

/// An integer operator with two operands.
pub fn int_binary(opcode: Opcode, flags: Flags, a: &Int, b: &Int) -> Outcome<Int> {
    let wrapping = |unsigned: fn(&Int, &Int) -> (Int, bool), signed: fn(&Int, &Int) -> (Int, bool)| {
        let (result, wraps) = unsigned(a, b);
        poison_if(flags.contains(Flags::NUW) && wraps || flags.contains(Flags::NSW) && signed(a, b).1)?;
        Ok(result)
    };
    match opcode {
        Opcode::Add => wrapping(Int::uadd_overflow, Int::sadd_overflow),
        Opcode::Sub => wrapping(Int::usub_overflow, Int::ssub_overflow),
        Opcode::Mul => wrapping(Int::umul_overflow, Int::smul_overflow),
        Opcode::And => Ok(a & b),
        Opcode::Or => poison_if(flags.contains(Flags::DISJOINT) && !(a & b).is_zero()).map(|()| a | b),
        Opcode::Xor => Ok(a ^ b),
        Opcode::Shl => {
            shift_amount(b)?;
            wrapping(|a, b| a.ushl_overflow(b.clamped(u32::MAX)), |a, b| a.sshl_overflow(b.clamped(u32::MAX)))
        }
        Opcode::LShr | Opcode::AShr => {
            let amount = shift_amount(b)?;
            poison_if(flags.contains(Flags::EXACT) && a.trailing_zeros() < amount)?;
            Ok(if opcode == Opcode::LShr { a.lshr(amount) } else { a.ashr(amount) })
        }
        Opcode::SDiv | Opcode::SRem if a.is_signed_min() && b.is_all_ones() => Err(NoValue::Undefined),
        Opcode::UDiv | Opcode::SDiv => {
            let quotient = if opcode == Opcode::UDiv { a.udiv(b) } else { a.sdiv(b) }.ok_or(NoValue::Undefined)?;
            poison_if(flags.contains(Flags::EXACT) && &quotient * b != *a).map(|()| quotient)
        }
        Opcode::URem => a.urem(b).ok_or(NoValue::Undefined),
        Opcode::SRem => a.srem(b).ok_or(NoValue::Undefined),
        _ => Err(NoValue::Unknown),
    }
}

/// A shift's amount, which gives poison unless it is below the width.
pub(super) fn shift_amount(amount: &Int) -> Outcome<u32> {
    let clamped = amount.clamped(amount.width());
    poison_if(clamped == amount.width()).map(|()| clamped)
}

/// `icmp`
#[inline]
pub fn icmp(how: impl Into<Comparison>, a: &Int, b: &Int) -> Outcome<bool> {
    let Comparison { predicate, samesign } = how.into();
    poison_if(samesign && a.is_negative() != b.is_negative())?;
    Ok(predicate.holds(Some(if predicate.is_signed() { a.cmp_signed(b) } else { a.cmp_unsigned(b) })))
}
