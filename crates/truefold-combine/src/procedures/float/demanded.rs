//! Leaving out what can only give classes of floats that would be poison.

use truefold_ir::pattern::{any, compare, unary};
use truefold_ir::{Editor, Flags, Float, FpClass, Inst, Intrinsic, Opcode, Operation, Predicate, Value};

use super::classes::{mirrored, of_either_sign};
use crate::{Combiner, Rewrite};

/// How far above the result operands are changed.
const MAX_DEPTH: u32 = 6;

pub(super) fn of_result(cx: &mut Combiner<'_, '_>, ret: Inst) -> Option<Rewrite> {
    let value = *cx.ed.operands(ret).first()?;
    cx.format_of(value)?;
    let ruled_out =
        Some(cx.ctx.result_attrs(cx.ed.function_attrs()).no_fp_class()).filter(|classes| !classes.is_empty())?;
    narrow_operand(cx, ret, 0, !ruled_out, MAX_DEPTH).then_some(Rewrite::Done)
}

/// Simplifies an operand that matters only where it is in the `demanded` classes, and says whether anything changed.
fn narrow_operand(cx: &mut Combiner<'_, '_>, user: Inst, position: usize, demanded: FpClass, depth: u32) -> bool {
    let value = cx.ed.operand(user, position);
    if let Some(simpler) = stand_in(cx, value, demanded, user).filter(|&simpler| simpler != value) {
        cx.ed.set_operand(user, position, simpler);
        return true;
    }
    let is_private = |&inst: &Inst| {
        cx.ed.has_one_use(inst) && cx.ed.op(inst).call().is_none_or(|call| call.attrs == Default::default())
    };
    let Some(inst) = value.as_inst().filter(|_| depth > 0).filter(is_private) else { return false };
    let is_lax = cx.ed.flags(inst).contains(Flags::NSZ) && demanded.intersects(FpClass::ZERO);
    let demanded = if is_lax { demanded | FpClass::ZERO } else { demanded };
    let (opcode, id) = (cx.ed.opcode(inst), cx.ed.intrinsic_of(inst));
    let mut narrow = |position, demanded| narrow_operand(cx, inst, position, demanded, depth - 1);
    match (opcode, id) {
        (Opcode::FNeg, _) => narrow(0, mirrored(demanded)),
        (Opcode::Select, _) => narrow(2, demanded) || narrow(1, demanded),
        (_, Some(Intrinsic::FABS)) => narrow(1, of_either_sign(demanded)),
        (_, Some(Intrinsic::ARITHMETIC_FENCE)) => narrow(1, demanded),
        (_, Some(Intrinsic::COPYSIGN)) => narrow(1, demanded | mirrored(demanded)) || settle_sign(cx, inst, demanded),
        _ => false,
    }
}

/// The constant, or the arm of a select, that a value is wherever it is in the `demanded` classes.
fn stand_in(cx: &mut Combiner<'_, '_>, value: Value, demanded: FpClass, at: Inst) -> Option<Value> {
    let (ty, format) = (cx.ed.ty(value), cx.format_of(value)?);
    (!cx.ctx.is_undef_or_poison(value)).then_some(())?;
    let number = match cx.facts.fp_classes(cx.ed, value, at).possible() & demanded {
        classes if classes.is_empty() => return Some(cx.ctx.poison(ty).into()),
        FpClass::POS_ZERO => Float::zero(format),
        FpClass::NEG_ZERO => Float::zero(format).neg(),
        FpClass::POS_INF => Float::infinity(format),
        FpClass::NEG_INF => Float::infinity(format).neg(),
        _ => {
            let select =
                cx.ed.defined_by(value, Opcode::Select).filter(|&select| !cx.ed.flags(select).contains(Flags::NSZ))?;
            let idle =
                (1..3).find(|&arm| cx.facts.fp_classes(cx.ed, cx.ed.operand(select, arm), at).never(demanded))?;
            return Some(cx.ed.operand(select, 3 - idle));
        }
    };
    Some(cx.ctx.float(ty, number).into())
}

/// A `copysign` whose result may have only one sign takes that.
fn settle_sign(cx: &mut Combiner<'_, '_>, call: Inst, demanded: FpClass) -> bool {
    let sign = cx.ed.operand(call, 2);
    let negative = [true, false].into_iter().find(|&negative| {
        !demanded.intersects(FpClass::NAN | if negative { FpClass::POSITIVE } else { FpClass::NEGATIVE })
    });
    let Some((negative, format)) = negative.zip(cx.format_of(sign)).filter(|_| !sign.is_const()) else { return false };
    cx.ed.set_operand(call, 2, cx.ctx.float(cx.ed.ty(sign), Float::one(format).with_sign(negative)));
    true
}

/// Whether an instruction does the same for a NaN of either sign, and if so, whether for a zero too.
fn ignores_sign(ed: &Editor<'_>, user: Inst) -> Option<bool> {
    use Intrinsic as I;
    match (ed.opcode(user), ed.intrinsic_of(user)) {
        (Opcode::FCmp | Opcode::FPToSI | Opcode::FPToUI, _) => Some(true),
        (Opcode::FPExt | Opcode::FPTrunc, _) => Some(false),
        (opcode, _) if opcode.is_float_binary() => Some(false),
        (_, Some(I::CANONICALIZE | I::SQRT | I::FMA | I::FMULADD | I::POW | I::POWI | I::LDEXP)) => Some(false),
        (_, Some(I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM | I::MINIMUMNUM | I::MAXIMUMNUM)) => Some(false),
        _ => None,
    }
}

pub(super) fn magnitude_for_user(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let (how, x, zero) = ed.matches(condition, compare(any, any))?;
    let negates = |arm| ed.matches(arm, unary(Opcode::FNeg, any)) == Some(x);
    (ctx.as_float(zero)?.is_zero() && (no == x && negates(yes) || yes == x && negates(no))).then_some(())?;
    let outcomes = how.predicate.outcomes();
    let [if_less, if_greater] = [Predicate::LESS, Predicate::GREATER].map(|outcome| outcomes & outcome != 0);
    let (flags, ty, user) = (ed.flags(select), ed.ty(select), ed.single_user(select)?);
    let may_lose_zero = ignores_sign(ed, user)? || flags.contains(Flags::NSZ);
    (if_less != if_greater && may_lose_zero && cx.keeps_denormals).then_some(())?;
    let mut build = ed.before(select);
    let magnitude = Value::from(build.intrinsic(flags, Intrinsic::FABS, &[ty], &[x]));
    let negation = Operation::new(Opcode::FNeg, ty).with_flags(flags);
    Some(if if_less == (no == x) { magnitude } else { build.build(negation, &[magnitude]) }.into())
}
