//! Products and quotients of powers and exponentials.

use truefold_ir::pattern::{any, binary, intrinsic, one_use, unary};
use truefold_ir::{Editor, Flags, Inst, Intrinsic, Opcode, Value};

use crate::{Combiner, Rewrite};

fn integer_power(ed: &mut Editor<'_>, at: Inst, base: Value, exponent: Value) -> Value {
    let (flags, types) = (ed.flags(at), [ed.ty(base), ed.ty(exponent)]);
    ed.before(at).intrinsic(flags, Intrinsic::POWI, &types, &[base, exponent]).into()
}

pub(super) fn even_power(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, [base, exponent]) = (&*cx.ed, cx.ed.matches(call, intrinsic(Intrinsic::POWI))?);
    (!cx.ctx.as_int(exponent)?.bit(0) && ed.op(call).call()?.attrs.is_empty()).then_some(())?;
    let magnitude = ed.matches(base, unary(Opcode::FNeg, any)).or_else(|| {
        let call = base.as_inst()?;
        matches!(ed.intrinsic_of(call)?, Intrinsic::FABS | Intrinsic::COPYSIGN).then(|| ed.operand(call, 1))
    })?;
    Some(integer_power(cx.ed, call, magnitude, exponent).into())
}

pub(super) fn join_powers(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (flags, is_product) = (cx.ed.flags(inst), cx.ed.opcode(inst) == Opcode::FMul);
    flags.contains(Flags::REASSOC).then_some(())?;
    (0..1 + usize::from(is_product))
        .find_map(|side| add_exponents(cx, inst, side, is_product))
        .or_else(|| (!is_product && flags.contains(Flags::ARCP)).then(|| negate_exponent(cx.ed, inst))?)
        .map(Rewrite::from)
}

/// An integer power that is multiplied or divided by its base, or multiplied by another power of it.
fn add_exponents(cx: &mut Combiner<'_, '_>, inst: Inst, side: usize, is_product: bool) -> Option<Value> {
    let (ed, power, other) = (&*cx.ed, cx.ed.operand(inst, side), cx.ed.operand(inst, 1 - side));
    let reordered = |value: Value| value.as_inst().filter(|&it| ed.flags(it).contains(Flags::REASSOC));
    let [base, exponent] = ed.matches(reordered(power)?, one_use(intrinsic(Intrinsic::POWI)))?;
    // Zero over zero is no number, though a lower power of it is.
    (is_product || ed.flags(inst).contains(Flags::NNAN)).then_some(())?;
    let step = Value::from(cx.ctx.small_int(ed.ty(exponent), if is_product { 1 } else { -1 }));
    let (term, divisor) = match ed.matches(other, binary(Opcode::FMul, any, any)) {
        _ if other == base => (step, None),
        Some((a, b)) if !is_product && (a == base || b == base) => {
            (step, Some(if a == base { b } else { a }).filter(|_| reordered(other).is_some())?.into())
        }
        _ => {
            let [same, term] = ed.matches(reordered(other)?, intrinsic(Intrinsic::POWI))?;
            (is_product && same == base && ed.ty(term) == ed.ty(exponent)).then_some((term, None))?
        }
    };
    cx.facts.never_overflows(ed, Opcode::Add, true, [exponent, term], inst).then_some(())?;
    let sum = cx.ed.before(inst).add(exponent, term);
    let power = integer_power(cx.ed, inst, base, sum);
    Some(divisor.map_or(power, |divisor: Value| cx.ed.before(inst).fdiv(inst, power, divisor)))
}

/// To divide by a power is to multiply by that with the opposite exponent.
fn negate_exponent(ed: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (dividend, flags, ty) = (ed.operand(inst, 0), ed.flags(inst), ed.ty(inst));
    let power = ed.operand(inst, 1).as_inst().filter(|&power| ed.has_one_use(power))?;
    ed.flags(power).contains(Flags::REASSOC).then_some(())?;
    let id = ed.intrinsic_of(power).filter(|&id| matches!(id, Intrinsic::POW | Intrinsic::EXP | Intrinsic::EXP2))?;
    let (mut arguments, mut build) = (ed.arguments(power).to_vec(), ed.before(inst));
    let exponent = arguments.last_mut()?;
    *exponent = build.build(truefold_ir::Operation::new(Opcode::FNeg, ty).with_flags(flags), &[*exponent]);
    let inverse = build.intrinsic(flags, id, &[ty], &arguments);
    Some(build.fmul(inst, dividend, inverse))
}
