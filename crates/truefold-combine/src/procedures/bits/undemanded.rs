//! What an instruction can become when only some of its bits are used.

use truefold_analysis::{Known, low_mask};
use truefold_ir::pattern::{any, binary, intrinsic, not, one_use, same, unary};
use truefold_ir::{Flags, Inst, Intrinsic, Opcode, Type, Value};
use truefold_transform::require;

use super::demanded::with_lower_bits;
use super::{bits_of, constant, shift_amount};
use crate::Combiner;

/// One use of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub inst: Inst,
    /// The bits that are used: some, but not all.
    pub mask: u128,
    /// The bits of the type.
    pub all: u128,
    /// Where they are used.
    pub at: Inst,
}

/// An existing value that has the same used bits.
pub(super) fn bypass(cx: &mut Combiner<'_, '_>, Use { inst, mask, all, at }: Use) -> Option<Value> {
    let (ed, facts) = (&*cx.ed, &mut cx.facts);
    let (opcode, &[x, y]) = (ed.opcode(inst), ed.arguments(inst)) else { return None };
    let mut known = |value| facts.known(ed, value, at);
    let covers = |bits: u128| mask & !bits == 0;
    let used_high_bits = all.count_ones() - mask.trailing_zeros();
    match opcode {
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Add | Opcode::Sub => {
            let (a, b) = (known(x)?, known(y)?);
            let decides = |own: &Known, other: &Known| match opcode {
                Opcode::And => covers(own.zeros() | other.ones()),
                Opcode::Or => covers(own.ones() | other.zeros()),
                Opcode::Xor => covers(other.zeros()),
                _ => with_lower_bits(mask) & !other.zeros() == 0,
            };
            let commutes = opcode != Opcode::Sub || mask == 1;
            decides(&a, &b).then_some(x).or_else(|| (commutes && decides(&b, &a)).then_some(y))
        }
        Opcode::Shl => {
            let by = shift_amount(ed, y).filter(|&by| by <= mask.trailing_zeros())?;
            (known(x)?.sign_bits() >= used_high_bits + by).then_some(x)
        }
        Opcode::LShr => (covers(all >> shift_amount(ed, y)?) && known(x)?.sign_bits() >= used_high_bits).then_some(x),
        Opcode::AShr if known(x)?.sign_bits() >= used_high_bits => Some(x),
        Opcode::AShr => {
            let (inner, ()) = ed.matches(x, binary(Opcode::Shl, any, same(y)))?;
            covers(all >> shift_amount(ed, y)?).then_some(inner)
        }
        Opcode::SRem => covers(bits_of(ed, y).filter(|divisor| divisor.is_power_of_two())? - 1).then_some(x),
        Opcode::Call => match ed.intrinsic_of(inst)? {
            Intrinsic::ABS => (mask == 1).then_some(x),
            // The bound only matters where the high bits are the same on both sides of it.
            Intrinsic::UMAX => (mask & with_lower_bits(bits_of(ed, y)?) == 0).then_some(x),
            Intrinsic::UMIN => (mask & with_lower_bits(bits_of(ed, y)? ^ all) == 0).then_some(x),
            _ => None,
        },
        _ => None,
    }
}

/// Builds a simpler instruction that has the same used bits.
pub(super) fn cheaper(cx: &mut Combiner<'_, '_>, used: Use) -> Option<Value> {
    let Use { inst, mask, all, at } = used;
    let (opcode, ty) = (cx.ed.opcode(inst), cx.ed.ty(inst));
    match (opcode, cx.ed.arguments(inst)) {
        (Opcode::Xor, &[x, y]) => cheaper_xor(cx, used, x, y),
        (Opcode::Add | Opcode::Sub | Opcode::Mul, &[x, y]) => cheaper_arithmetic(cx, used, x, y),
        (Opcode::Shl, &[x, y]) => cheaper_left_shift(cx, used, x, shift_amount(cx.ed, y)?),
        (Opcode::LShr, &[x, y]) => cheaper_right_shift(cx, used, x, shift_amount(cx.ed, y)?),
        (Opcode::AShr, &[x, y]) => {
            require(mask == 1 || mask <= all >> shift_amount(cx.ed, y)?)?;
            let flags = cx.ed.flags(inst);
            Some(cx.ed.before(inst).binary(Opcode::LShr, flags, x, y))
        }
        (Opcode::SExt, &[x]) => {
            require(mask <= low_mask(cx.ctx.lane_width(cx.ed.ty(x))?) || cx.facts.is_non_negative(cx.ed, x, at))?;
            Some(cx.ed.before(inst).zext(x, ty))
        }
        (Opcode::Trunc, &[wide]) => {
            let (x, by) = cx.ed.matches(wide, one_use(binary(Opcode::LShr, any, any)))?;
            let by = shift_amount(cx.ed, by).filter(|&by| mask <= all.unbounded_shr(by))?;
            let narrow = cx.ed.before(inst).trunc(x, ty);
            Some(shift(cx, inst, Opcode::LShr, Flags::NONE, narrow, by))
        }
        (Opcode::Call, &[x, ..]) => cheaper_call(cx, used, x),
        _ => None,
    }
}

fn shift(cx: &mut Combiner<'_, '_>, before: Inst, opcode: Opcode, flags: Flags, value: Value, by: u32) -> Value {
    if by == 0 { value } else { with_constant(cx, before, opcode, flags, value, by.into()) }
}

fn with_constant(
    cx: &mut Combiner<'_, '_>,
    before: Inst,
    opcode: Opcode,
    flags: Flags,
    value: Value,
    bits: u128,
) -> Value {
    let constant = constant(cx.ed, cx.ed.ty(value), bits);
    cx.ed.before(before).binary(opcode, flags, value, constant)
}

fn count_ones(cx: &mut Combiner<'_, '_>, before: Inst, value: Value) -> Value {
    let ty = cx.ed.ty(value);
    cx.ed.before(before).intrinsic(Flags::NONE, Intrinsic::CTPOP, &[ty], &[value]).into()
}

fn cheaper_xor(cx: &mut Combiner<'_, '_>, Use { inst, mask, all, at }: Use, x: Value, y: Value) -> Option<Value> {
    let counted = |value| cx.ed.matches(value, one_use(intrinsic(Intrinsic::CTPOP)));
    if mask == 1
        && let (Some([a]), Some([b])) = (counted(x), counted(y))
    {
        let both = cx.ed.before(inst).xor(a, b);
        return Some(count_ones(cx, inst, both));
    }
    let (a, b) = (cx.facts.known(cx.ed, x, at)?, cx.facts.known(cx.ed, y, at)?);
    if mask & !(a.zeros() | b.zeros()) == 0 {
        return Some(cx.ed.before(inst).or(x, y));
    }
    let only_clears = mask & !(b.zeros() | b.ones()) == 0 && b.ones() & !a.ones() == 0;
    only_clears.then(|| with_constant(cx, inst, Opcode::And, Flags::NONE, x, all & mask & !b.ones()))
}

fn cheaper_arithmetic(cx: &mut Combiner<'_, '_>, Use { inst, mask, .. }: Use, x: Value, y: Value) -> Option<Value> {
    let (reach, factor) = (with_lower_bits(mask), bits_of(cx.ed, y));
    match cx.ed.opcode(inst) {
        Opcode::Add if factor == Some(reach ^ reach >> 1) => Some(cx.ed.before(inst).xor(x, y)),
        Opcode::Add if mask & 1 == 0 => sum_of_booleans(cx, inst, x, y).or_else(|| sum_of_booleans(cx, inst, y, x)),
        Opcode::Sub if bits_of(cx.ed, x) == Some(reach) => Some(cx.ed.before(inst).not(y)),
        Opcode::Mul if x == y && mask < 4 => Some(with_constant(cx, inst, Opcode::And, Flags::NONE, x, 1)),
        Opcode::Mul if mask == 1u128.unbounded_shl(factor?.trailing_zeros()) => {
            Some(shift(cx, inst, Opcode::Shl, Flags::NONE, x, mask.trailing_zeros()))
        }
        _ => None,
    }
}

/// Above its lowest bit, a sum of two extended booleans is all sign.
fn sum_of_booleans(cx: &mut Combiner<'_, '_>, sum: Inst, x: Value, y: Value) -> Option<Value> {
    let ed = &*cx.ed;
    let boolean =
        |value, opcode| ed.matches(value, unary(opcode, any)).filter(|&b| ed.ctx.scalar_type(ed.ty(b)) == Type::I1);
    let (minus, ty) = (boolean(y, Opcode::SExt).filter(|_| ed.has_one_use(y))?, ed.ty(sum));
    let negative = match (boolean(x, Opcode::ZExt).filter(|_| ed.has_one_use(x)), boolean(x, Opcode::SExt)) {
        (Some(plus), _) => {
            let no_plus = cx.ed.before(sum).not(plus);
            cx.ed.before(sum).and(no_plus, minus)
        }
        (_, other) => cx.ed.before(sum).or(other?, minus),
    };
    Some(cx.ed.before(sum).sext(negative, ty))
}

fn cheaper_left_shift(
    cx: &mut Combiner<'_, '_>,
    Use { inst, mask, all, .. }: Use,
    x: Value,
    left: u32,
) -> Option<Value> {
    let inner = x.as_inst().filter(|&inner| matches!(cx.ed.opcode(inner), Opcode::LShr | Opcode::AShr))?;
    let (opcode, value, amount) = (cx.ed.opcode(inner), cx.ed.operand(inner, 0), cx.ed.operand(inner, 1));
    if let Some(bits) = bits_of(cx.ed, value).filter(|_| opcode == Opcode::LShr) {
        require(left <= mask.trailing_zeros() && bits <= all >> left)?;
        let moved = constant(cx.ed, cx.ed.ty(inst), bits << left);
        return Some(cx.ed.before(inst).lshr(moved, amount));
    }
    // Shifting right and then left is one shift, but for the low bits that it clears.
    let right = shift_amount(cx.ed, amount)?;
    require(mask & low_mask(left) & !low_mask(left.saturating_sub(right)) == 0)?;
    require(left == right || cx.ed.has_one_use(x))?;
    Some(match left.checked_sub(right) {
        Some(by) => shift(cx, inst, Opcode::Shl, cx.ed.flags(inst), value, by),
        None => shift(cx, inst, opcode, cx.ed.flags(inner), value, right - left),
    })
}

fn cheaper_right_shift(
    cx: &mut Combiner<'_, '_>,
    Use { inst, mask, all, .. }: Use,
    x: Value,
    by: u32,
) -> Option<Value> {
    let inner = x.as_inst().filter(|_| mask <= all >> by)?;
    let (opcode, &[a, b]) = (cx.ed.opcode(inner), cx.ed.operands(inner)) else { return None };
    let ty = cx.ed.ty(inst);
    let divided = |value| Some(constant(cx.ed, ty, bits_of(cx.ed, value).filter(|n| n.trailing_zeros() >= by)? >> by));
    let (a, b) = match opcode {
        Opcode::Shl => (divided(a)?, b),
        Opcode::Mul if cx.ed.has_one_use(x) => (a, divided(b)?),
        _ => return None,
    };
    Some(cx.ed.before(inst).binary(opcode, Flags::NONE, a, b))
}

fn cheaper_call(cx: &mut Combiner<'_, '_>, Use { inst, mask, all, .. }: Use, x: Value) -> Option<Value> {
    let width = all.count_ones();
    match cx.ed.intrinsic_of(inst)? {
        Intrinsic::CTPOP if mask == 1 && width % 2 == 0 => {
            let inverted = cx.ed.matches(x, not(any))?;
            Some(count_ones(cx, inst, inverted))
        }
        Intrinsic::FSHL => {
            let (low, by) = (cx.ed.arguments(inst)[1], shift_amount(cx.ed, cx.ed.arguments(inst)[2])?);
            match mask & low_mask(by) {
                0 => Some(shift(cx, inst, Opcode::Shl, Flags::NONE, x, by)),
                part => (part == mask).then(|| shift(cx, inst, Opcode::LShr, Flags::NONE, low, width - by)),
            }
        }
        Intrinsic::BSWAP => {
            let to = mask.trailing_zeros() & !7;
            let from = (mask >> to <= 0xff).then(|| width - 8 - to)?;
            Some(shift(cx, inst, if from > to { Opcode::LShr } else { Opcode::Shl }, Flags::NONE, x, from.abs_diff(to)))
        }
        _ => None,
    }
}
