//! Products and quotients of powers and exponentials.

use truefold_ir::pattern::{any, binary, intrinsic, one_use, unary};
use truefold_ir::{Editor, Flags, Float, Inst, Intrinsic, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite};

fn integer_power(ed: &mut Editor<'_>, at: Inst, base: Value, exponent: Value) -> Value {
    let (flags, types) = (ed.flags(at), [ed.ty(base), ed.ty(exponent)]);
    ed.before(at).intrinsic(flags, Intrinsic::POWI, &types, &[base, exponent]).into()
}

pub(super) fn even_power(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, [base, exponent]) = (&*cx.ed, cx.ed.matches(call, intrinsic(Intrinsic::POWI))?);
    require(!cx.ctx.as_int(exponent)?.bit(0) && ed.op(call).call()?.attrs.is_empty())?;
    let magnitude = ed.matches(base, unary(Opcode::FNeg, any)).or_else(|| {
        let call = base.as_inst()?;
        matches!(ed.intrinsic_of(call)?, Intrinsic::FABS | Intrinsic::COPYSIGN).then(|| ed.operand(call, 1))
    })?;
    Some(integer_power(cx.ed, call, magnitude, exponent).into())
}

pub(super) fn join_powers(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (flags, is_product) = (cx.ed.flags(inst), cx.ed.opcode(inst) == Opcode::FMul);
    require(flags.contains(Flags::REASSOC))?;
    (0..1 + usize::from(is_product))
        .find_map(|side| add_exponents(cx, inst, side, is_product))
        .or_else(|| is_product.then(|| multiply_exponentials(cx.ed, inst))?)
        .or_else(|| (!is_product && flags.contains(Flags::ARCP)).then(|| negate_exponent(cx.ed, inst))?)
        .map(Rewrite::from)
}

/// An integer power that is multiplied or divided by its base, or multiplied by another power of it.
fn add_exponents(cx: &mut Combiner<'_, '_>, inst: Inst, side: usize, is_product: bool) -> Option<Value> {
    let (ed, power, other) = (&*cx.ed, cx.ed.operand(inst, side), cx.ed.operand(inst, 1 - side));
    let reordered = |value: Value| value.as_inst().filter(|&it| ed.flags(it).contains(Flags::REASSOC));
    let [base, exponent] = ed.matches(reordered(power)?, one_use(intrinsic(Intrinsic::POWI)))?;
    // Zero over zero is no number, though a lower power of it is.
    require(is_product || ed.flags(inst).contains(Flags::NNAN))?;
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
    require(cx.facts.never_overflows(ed, Opcode::Add, true, [exponent, term], inst))?;
    let sum = cx.ed.before(inst).add(exponent, term);
    let power = integer_power(cx.ed, inst, base, sum);
    Some(divisor.map_or(power, |divisor: Value| cx.ed.before(inst).fdiv(inst, power, divisor)))
}

/// To divide by a power is to multiply by that with the opposite exponent.
fn negate_exponent(ed: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (dividend, flags, ty) = (ed.operand(inst, 0), ed.flags(inst), ed.ty(inst));
    let power = ed.operand(inst, 1).as_inst().filter(|&power| ed.has_one_use(power))?;
    require(ed.flags(power).contains(Flags::REASSOC))?;
    let id = ed.intrinsic_of(power).filter(|&id| matches!(id, Intrinsic::POW | Intrinsic::EXP | Intrinsic::EXP2))?;
    let (mut arguments, mut build) = (ed.arguments(power).to_vec(), ed.before(inst));
    let exponent = arguments.last_mut()?;
    *exponent = build.build(truefold_ir::Operation::new(Opcode::FNeg, ty).with_flags(flags), &[*exponent]);
    let inverse = build.intrinsic(flags, id, &[ty], &arguments);
    Some(build.fmul(inst, dividend, inverse))
}

/// `fmul (exp %x), (exp %y)  =>  exp (fadd %x, %y)`, and `fmul (pow %x, %y), %x  =>  pow %x, (fadd %y, 1.0)`
fn multiply_exponentials(ed: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (flags, ty) = (ed.flags(inst), ed.ty(inst));
    let (id, mut arguments, term) = (0..2).find_map(|side| {
        let power =
            ed.operand(inst, side).as_inst().filter(|&power| ed.users(power).take(3).all(|user| user == inst))?;
        let (id, other) = (ed.intrinsic_of(power)?, ed.operand(inst, 1 - side));
        let term = match id {
            Intrinsic::EXP | Intrinsic::EXP2 => ed.matches(other, intrinsic::<1>(id))?[0],
            Intrinsic::POW if other == ed.arguments(power)[0] => {
                ed.ctx.float(ty, Float::one(ed.ctx.scalar_type(ty).float_format()?)).into()
            }
            _ => return None,
        };
        Some((id, ed.arguments(power).to_vec(), term))
    })?;
    // An exponent may be infinite though no power is.
    let (flags, exponent, mut build) = (flags - Flags::NINF, arguments.last_mut()?, ed.before(inst));
    *exponent = build.fadd(flags, *exponent, term);
    Some(build.intrinsic(flags, id, &[ty], &arguments).into())
}
