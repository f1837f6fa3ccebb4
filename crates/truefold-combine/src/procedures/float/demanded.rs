//! Leaving out what can only give classes of floats that would be poison.

use truefold_ir::pattern::{any, binary, compare, unary};
use truefold_ir::{Attrs, Editor, Flags, Float, FpClass, Inst, Intrinsic, Opcode, Operation, Predicate, Use, Value};
use truefold_transform::require;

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
    require(!cx.ctx.is_undef_or_poison(value))?;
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

/// Whether a use does the same for a NaN of either sign, and whether it does for a zero.
fn ignored_signs(ed: &Editor<'_>, Use { user, position }: Use) -> [bool; 2] {
    use Intrinsic as I;
    let flags = ed.flags(user);
    let rules_out_nans = |attrs: &Attrs| attrs.no_fp_class().contains(FpClass::NAN);
    match (ed.opcode(user), ed.intrinsic_of(user)) {
        (Opcode::FCmp | Opcode::FPToSI | Opcode::FPToUI, _) | (_, Some(I::FPTOSI_SAT | I::FPTOUI_SAT | I::FABS)) => {
            [true; 2]
        }
        (_, Some(I::COPYSIGN)) => [position == 1; 2],
        (_, Some(I::IS_FPCLASS)) => {
            let classes =
                ed.ctx.as_int(ed.operand(user, 2)).map(|mask| FpClass::from_bits_truncate(mask.low_word() as u16));
            [true, classes.is_some_and(|it| it.contains(FpClass::ZERO) || !it.intersects(FpClass::ZERO))]
        }
        (Opcode::FAdd | Opcode::FSub | Opcode::FMul, _) => [true, flags.contains(Flags::NSZ)],
        (Opcode::FDiv | Opcode::FRem | Opcode::FPExt | Opcode::FPTrunc, _)
        | (_, Some(I::CANONICALIZE | I::SQRT | I::FMA | I::FMULADD | I::POW | I::POWI | I::LDEXP))
        | (_, Some(I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM | I::MINIMUMNUM | I::MAXIMUMNUM)) => [true, false],
        (Opcode::Ret, _) => [rules_out_nans(ed.ctx.result_attrs(ed.function_attrs())), false],
        (opcode, _) if opcode.is_call() && (1..=ed.arguments(user).len()).contains(&position) => {
            let lists = ed.call_attrs(ed.ctx, user);
            [lists.into_iter().any(|list| rules_out_nans(ed.ctx.param_attrs(list, position - 1))), false]
        }
        _ => [false; 2],
    }
}

pub(super) fn magnitude_for_user(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let (how, x, zero) = ed.matches(condition, compare(any, any))?;
    let is_subtracted =
        |arm| ed.matches(arm, binary(Opcode::FSub, any, any)).is_some_and(|(a, b)| ctx.is_zero(a) && b == x);
    let opposite = if no == x { yes } else { (yes == x).then_some(no)? };
    require(ctx.as_float(zero)?.is_zero())?;
    require(ed.matches(opposite, unary(Opcode::FNeg, any)) == Some(x) || is_subtracted(opposite))?;
    let outcomes = how.predicate.outcomes();
    let [if_less, if_equal, if_greater] =
        [Predicate::LESS, Predicate::EQUAL, Predicate::GREATER].map(|it| outcomes & it != 0);
    let (flags, ty, is_magnitude) = (ed.flags(select), ed.ty(select), if_less == (no == x));
    let [of_nan, of_zero] = ignored_signs(ed, ed.uses(select).next().filter(|_| ed.has_one_use(select))?);
    // 0.0 less either zero is 0.0.
    let is_exact_at_zero = is_magnitude && is_subtracted(opposite) && if_equal == if_less;
    require(if_less != if_greater && of_nan && cx.keeps_denormals)?;
    require(of_zero || is_exact_at_zero || flags.contains(Flags::NSZ))?;
    let mut build = ed.before(select);
    let magnitude = Value::from(build.intrinsic(flags, Intrinsic::FABS, &[ty], &[x]));
    let negation = Operation::new(Opcode::FNeg, ty).with_flags(flags);
    Some(if is_magnitude { magnitude } else { build.build(negation, &[magnitude]) }.into())
}
