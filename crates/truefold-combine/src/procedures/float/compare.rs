//! Compares of floats. A predicate is the set of outcomes that it accepts.

use std::cmp::Ordering;

use truefold_ir::pattern::{any, compare, float, intrinsic, logical, unary};
use truefold_ir::{DenormalKind, Flags, Float, Inst, Int, Intrinsic, Opcode, Predicate, Rounding, Value};
use truefold_transform::require;

use crate::procedures::sink_not::users_can_invert;
use crate::{Combiner, Rewrite};

const ALL: u8 = Predicate::LESS | Predicate::EQUAL | Predicate::GREATER | Predicate::UNORDERED;

/// An `fcmp`, with its predicate and its operands.
#[inline]
pub(super) fn fcmp(cx: &Combiner<'_, '_>, value: Value) -> Option<(Inst, Predicate, [Value; 2])> {
    let inst = cx.ed.defined_by(value, Opcode::FCmp)?;
    let (how, a, b) = cx.ed.matches(inst, compare(any, any))?;
    Some((inst, how.predicate, [a, b]))
}

/// Builds the compare that accepts these outcomes.
pub(super) fn accepting(cx: &mut Combiner<'_, '_>, at: Inst, outcomes: u8, flags: Flags, [a, b]: [Value; 2]) -> Value {
    match Predicate::from_code(outcomes.into()).filter(|_| outcomes != 0 && outcomes != ALL) {
        Some(predicate) => cx.ed.before(at).fcmp(flags, predicate, a, b),
        None => cx.ctx.small_int(cx.ed.ty(at), (outcomes != 0).into()).into(),
    }
}

pub(super) fn known(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (_, predicate, [a, b]) = fcmp(cx, inst.into())?;
    require(!cx.ctx.is_undef_or_poison(a) && !cx.ctx.is_undef_or_poison(b))?;
    let mut possible = cx.facts.float_outcomes(cx.ed, cx.ed.flags(inst), a, b, inst);
    possible &= if a == b { Predicate::EQUAL | Predicate::UNORDERED } else { by_bound(cx, a, b).unwrap_or(ALL) };
    let truth = [true, false]
        .into_iter()
        .find(|&truth| possible & if truth { !predicate.outcomes() } else { predicate.outcomes() } == 0)?;
    Some(cx.ctx.small_int(cx.ed.ty(inst), truth.into()).into())
}

/// How a minimum or a maximum with a constant can stand to another constant.
fn by_bound(cx: &Combiner<'_, '_>, extreme: Value, other: Value) -> Option<u8> {
    use Intrinsic as I;
    let call = extreme.as_inst()?;
    // A signaling NaN may be passed over, but other users may have seen that it was not.
    let signaled = if cx.ed.has_one_use(call) { 0 } else { Predicate::UNORDERED };
    let (beyond, unordered) = match cx.ed.intrinsic_of(call)? {
        I::MINNUM => (Ordering::Less, signaled),
        I::MAXNUM => (Ordering::Greater, signaled),
        I::MINIMUMNUM => (Ordering::Less, 0),
        I::MAXIMUMNUM => (Ordering::Greater, 0),
        I::MINIMUM => (Ordering::Less, Predicate::UNORDERED),
        I::MAXIMUM => (Ordering::Greater, Predicate::UNORDERED),
        _ => return None,
    };
    let (bound, other) = (cx.ctx.as_float(cx.ed.arguments(call)[1])?, cx.ctx.as_float(other)?);
    let outcome = if beyond == Ordering::Less { Predicate::LESS } else { Predicate::GREATER };
    (bound.compare(other)? == beyond && !bound.is_denormal() && !other.is_denormal()).then_some(outcome | unordered)
}

pub(super) fn canonical_predicate(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (_, predicate, _) = fcmp(cx, inst.into())?;
    let is_branched_on = cx.ed.single_user(inst).is_some_and(|user| cx.ed.opcode(user) == Opcode::Br);
    let is_awkward = matches!(predicate, Predicate::FOne | Predicate::FOle | Predicate::FOge);
    require(is_awkward && is_branched_on && users_can_invert(cx.ed, inst.into()))?;
    cx.invert_compare(inst);
    Some(Rewrite::Done)
}

/// The operator of `and`, `or` or `xor` of booleans, either way that it is written, and its operands.
#[inline]
pub(super) fn logic(cx: &Combiner<'_, '_>, inst: Inst) -> Option<(Opcode, [Value; 2])> {
    let &[a, b, ..] = cx.ed.operands(inst) else { return None };
    let is_float_test =
        |test: Inst| cx.ed.opcode(test) == Opcode::FCmp || cx.ed.intrinsic_of(test) == Some(Intrinsic::IS_FPCLASS);
    require(is_float_test(a.as_inst()?))?;
    if cx.ed.opcode(inst) == Opcode::Xor {
        return Some((Opcode::Xor, [a, b]));
    }
    [Opcode::And, Opcode::Or]
        .into_iter()
        .find_map(|opcode| Some((opcode, cx.ed.matches(inst, logical(opcode))?.into())))
}

/// Applies `and`, `or` or `xor` to two sets.
pub(super) fn combine<T>(opcode: Opcode, a: T, b: T) -> T
where
    T: std::ops::BitAnd<Output = T> + std::ops::BitOr<Output = T> + std::ops::BitXor<Output = T>,
{
    match opcode {
        Opcode::And => a & b,
        Opcode::Or => a | b,
        _ => a ^ b,
    }
}

fn without_sign(cx: &Combiner<'_, '_>, value: Value) -> Value {
    let unsigned = || cx.ed.matches(value, intrinsic(Intrinsic::FABS)).map(|[of]| of);
    cx.ed.matches(value, unary(Opcode::FNeg, any)).or_else(unsigned).unwrap_or(value)
}

/// The value that a compare asks only about being a NaN.
fn tested_for_nan(cx: &Combiner<'_, '_>, predicate: Predicate, [a, b]: [Value; 2]) -> Option<Value> {
    let is_number = a == b || cx.ctx.as_float(b).is_some_and(|constant| !constant.is_nan());
    (matches!(predicate, Predicate::FOrd | Predicate::FUno) && is_number).then(|| without_sign(cx, a))
}

pub(super) fn settled(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, [a, b]) = logic(cx, inst)?;
    [(a, b), (b, a)].into_iter().find_map(|(test, other)| {
        let ((_, asks, of), (_, predicate, operands)) = (fcmp(cx, test)?, fcmp(cx, other)?);
        let subject = tested_for_nan(cx, asks, of)?;
        require(operands.iter().any(|&operand| without_sign(cx, operand) == subject))?;
        // Only the case of a NaN is open, where the other compare's outcome is known.
        let is_and = opcode == Opcode::And;
        require(is_and != predicate.holds(None))?;
        Some(
            if asks.holds(None) == is_and { cx.ctx.small_int(cx.ed.ty(inst), (!is_and).into()).into() } else { other }
                .into(),
        )
    })
}

pub(super) fn join(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, [a, b]) = logic(cx, inst)?;
    let (first, second) = (fcmp(cx, a)?, fcmp(cx, b)?);
    let flags = cx.ed.flags(first.0) & cx.ed.flags(second.0);
    let ((_, p, left), (_, q, right)) = (first, second);
    if left == right || left == [right[1], right[0]] {
        let q = if left == right { q } else { q.swapped() };
        return Some(accepting(cx, inst, combine(opcode, p.outcomes(), q.outcomes()), flags, left).into());
    }
    // A test for NaN beside a compare of the same value with a number changes what that says of NaNs.
    [(first, second), (second, first)].into_iter().find_map(|((_, asks, of), (_, predicate, operands))| {
        let is_number = cx.ctx.as_float(operands[1]).is_some_and(|constant| !constant.is_nan());
        let is_bare = operands[0].as_inst().is_none_or(|sign| operands[0] == of[0] || cx.ed.flags(sign).is_empty());
        require(is_number && is_bare && without_sign(cx, operands[0]) == tested_for_nan(cx, asks, of)?)?;
        Some(accepting(cx, inst, combine(opcode, asks.outcomes(), predicate.outcomes()), flags, operands).into())
    })
}

pub(super) fn of_integer(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, converted, bound) = cx.ed.matches(inst, compare(any, float))?;
    let cast = converted.as_inst().filter(|&cast| matches!(cx.ed.opcode(cast), Opcode::SIToFP | Opcode::UIToFP))?;
    let (value, signed, format) =
        (cx.ed.operand(cast, 0), cx.ed.opcode(cast) == Opcode::SIToFP, cx.format_of(converted)?);
    let (ty, mut outcomes) = (cx.ed.ty(value), how.predicate.outcomes() & !Predicate::UNORDERED);
    let width = cx.ctx.lane_width(ty)?;
    let is_below_rounding =
        bound.is_zero() || bound.exponent().is_some_and(|exponent| exponent < format.precision() as i32);
    let [least, most] = if signed {
        [Int::signed_min(width), Int::signed_max(width)]
    } else {
        [Int::zero(width), Int::all_ones(width)]
    };
    let [least, most] = [least, most].map(|end| Float::from_int(format, &end, signed).0);
    let constant = |outcome: u8| Some(cx.ctx.small_int(cx.ed.ty(inst), (outcomes & outcome != 0).into()).into());
    match (least.compare(bound)?, most.compare(bound)?) {
        (Ordering::Greater, _) => return constant(Predicate::GREATER),
        (_, Ordering::Less) => return constant(Predicate::LESS),
        _ => require(!bound.is_denormal() && (width <= format.precision() || is_below_rounding))?,
    }
    let floor = bound.round_to_integral(Rounding::TowardNegative);
    if floor.compare(bound) == Some(Ordering::Less) {
        outcomes = outcomes & !Predicate::EQUAL | if outcomes & Predicate::LESS != 0 { Predicate::EQUAL } else { 0 };
    }
    let Some(predicate) = Predicate::int_from_outcomes(outcomes, signed) else {
        return Some(cx.ctx.small_int(cx.ed.ty(inst), (outcomes != 0).into()).into());
    };
    let bound = cx.ctx.int(ty, floor.to_int(width, signed)?);
    Some(cx.ed.before(inst).icmp(predicate, value, bound).into())
}

pub(super) fn of_extension(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, value, bound) = cx.ed.matches(inst, compare(unary(Opcode::FPExt, any), float))?;
    let (narrow, is_exact) = bound.convert(cx.format_of(value)?);
    let outcomes = how.predicate.outcomes();
    if !is_exact && !bound.is_nan() {
        // Nothing narrow equals the bound, which settles a compare that takes less and greater alike.
        let apart = outcomes & (Predicate::LESS | Predicate::GREATER);
        require(apart != Predicate::LESS && apart != Predicate::GREATER)?;
        let outcomes = outcomes & !Predicate::EQUAL | if apart != 0 { Predicate::EQUAL } else { 0 };
        return Some(
            accepting(cx, inst, outcomes, cx.ed.flags(inst), [value, cx.ctx.zero(cx.ed.ty(value)).into()]).into(),
        );
    }
    require(!narrow.is_denormal() && cx.denormal_mode(narrow.format()) == cx.denormal_mode(bound.format()))?;
    Some(accepting(cx, inst, outcomes, cx.ed.flags(inst), [value, cx.ctx.float(cx.ed.ty(value), narrow).into()]).into())
}

/// Where denormals are read as zero, a magnitude below the least normal number is zero.
pub(super) fn of_flushed(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, [value], bound) = cx.ed.matches(inst, compare(intrinsic(Intrinsic::FABS), float))?;
    let (format, outcomes) = (cx.format_of(value)?, how.predicate.outcomes());
    let flushes = matches!(cx.denormal_mode(format).input, DenormalKind::PreserveSign | DenormalKind::PositiveZero);
    require(flushes && super::classes::is_least_normal(bound))?;
    let ordered = match outcomes & !Predicate::UNORDERED {
        Predicate::LESS => Predicate::EQUAL,
        rest => (rest == Predicate::GREATER | Predicate::EQUAL).then_some(Predicate::LESS | Predicate::GREATER)?,
    };
    let operands = [value, cx.ctx.zero(cx.ed.ty(value)).into()];
    Some(accepting(cx, inst, ordered | outcomes & Predicate::UNORDERED, cx.ed.flags(inst), operands).into())
}

pub(super) fn with_mixed_zeros(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (ctx, zeros) = (cx.ctx, cx.ed.operand(compare, 1).as_const()?);
    let lanes =
        || ctx.const_operands(zeros).iter().filter(|&&lane| !ctx.is_poison(lane)).map(|&lane| ctx.as_float(lane));
    require(lanes().all(|lane| lane.is_some_and(|it| it.is_zero())) && lanes().flatten().any(|it| it.is_negative()))?;
    cx.ed.set_operand(compare, 1, ctx.zero(ctx.const_type(zeros)));
    Some(Rewrite::Done)
}
