//! `llvm.is.fpclass`, and the compares that say the same.

use std::cmp::Ordering;

use truefold_ir::pattern::{any, binary, compare, int, intrinsic, unary};
use truefold_ir::{DenormalKind, Flags, Float, FloatFormat, FpClass, Inst, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use super::compare::{accepting, combine, fcmp, logic};
use crate::{Combiner, Rewrite};

/// The classes of numbers, in their order.
const NUMBERS: [FpClass; 8] = {
    use FpClass as C;
    [C::NEG_INF, C::NEG_NORMAL, C::NEG_SUBNORMAL, C::NEG_ZERO, C::POS_ZERO, C::POS_SUBNORMAL, C::POS_NORMAL, C::POS_INF]
};

/// The classes of the values whose negations are in these.
pub(super) fn mirrored(classes: FpClass) -> FpClass {
    let pairs = NUMBERS.into_iter().zip(NUMBERS.into_iter().rev());
    pairs.filter(|&(class, _)| classes.contains(class)).fold(classes & FpClass::NAN, |all, (_, twin)| all | twin)
}

/// The classes of the values whose magnitudes are in these.
pub(super) fn of_either_sign(classes: FpClass) -> FpClass {
    (classes - FpClass::NEGATIVE) | mirrored(classes - FpClass::NEGATIVE)
}

pub(super) fn is_least_normal(number: Float) -> bool {
    let format = number.format();
    number.compare(Float::smallest_normal(format)) == Some(Ordering::Equal)
}

/// The classes for which a compare with `bound` holds, if it splits none of them.
fn classes_passing(predicate: Predicate, bound: Float, denormals: DenormalKind) -> Option<FpClass> {
    let (format, unordered) = (bound.format(), if predicate.holds(None) { FpClass::NAN } else { FpClass::empty() });
    require(format != FloatFormat::X86Fp80 || bound.is_zero() || bound.is_infinite())?;
    let (zero, least) = (Float::zero(format), Float::smallest_normal(format));
    let tiny = [Float::smallest(format), least.next_down()];
    NUMBERS.into_iter().try_fold(unordered, |passing, class| {
        let samples = match () {
            () if FpClass::INF.contains(class) => [Float::infinity(format); 3],
            () if FpClass::NORMAL.contains(class) => {
                [least, bound.abs(), Float::largest(format)].map(|x| if x.is_normal() { x } else { least })
            }
            () if FpClass::ZERO.contains(class) => [zero; 3],
            () if denormals == DenormalKind::Ieee => [tiny[0], tiny[1], tiny[1]],
            () if denormals == DenormalKind::Dynamic => [tiny[0], tiny[1], zero],
            () => [zero; 3],
        };
        let [a, b, c] =
            samples.map(|sample| predicate.holds(sample.with_sign(FpClass::NEGATIVE.contains(class)).compare(bound)));
        (a == b && b == c && !bound.is_denormal()).then_some(if a { passing | class } else { passing })
    })
}

fn class_call(cx: &Combiner<'_, '_>, test: Value) -> Option<(Value, FpClass)> {
    let [value, mask] = cx.ed.matches(test, intrinsic(Intrinsic::IS_FPCLASS))?;
    Some((value, FpClass::from_bits_truncate(cx.ctx.as_int(mask)?.low_word() as u16)))
}

/// A boolean as a test of a float's class.
fn class_test(cx: &Combiner<'_, '_>, test: Value) -> Option<(Value, FpClass)> {
    let Some((_, predicate, [value, bound])) = fcmp(cx, test) else { return class_call(cx, test) };
    let classes = classes_passing(predicate, cx.ctx.as_float(bound)?, cx.denormal_mode(cx.format_of(value)?).input)?;
    Some(
        cx.ed.matches(value, intrinsic(Intrinsic::FABS)).map_or((value, classes), |[of]| (of, of_either_sign(classes))),
    )
}

fn build_test(cx: &mut Combiner<'_, '_>, at: Inst, value: Value, classes: FpClass) -> Rewrite {
    let (ty, mask) = (cx.ed.ty(value), cx.ctx.small_int(Type::I32, classes.bits().into()));
    cx.ed.before(at).intrinsic(Flags::NONE, Intrinsic::IS_FPCLASS, &[ty], &[value, mask.into()]).into()
}

pub(super) fn join(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, [a, b]) = logic(cx, inst)?;
    let (value, first) = class_test(cx, a).filter(|_| cx.ed.has_one_use(a))?;
    if opcode == Opcode::Xor && cx.ctx.as_int(b).is_some_and(|truth| truth.is_one()) {
        return class_call(cx, a).map(|_| build_test(cx, inst, value, !first));
    }
    let (_, second) = class_test(cx, b).filter(|&(other, _)| other == value && cx.ed.has_one_use(b))?;
    Some(build_test(cx, inst, value, combine(opcode, first, second)))
}

pub(super) fn known(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ((value, classes), ty) = (class_call(cx, call.into())?, cx.ed.ty(call));
    let possible = cx.facts.fp_classes(cx.ed, value, call).possible();
    Some(
        match () {
            () if cx.ctx.is_poison(value) => cx.ctx.poison(ty),
            () if classes.is_empty() || classes.is_all() => cx.ctx.small_int(ty, classes.is_all().into()),
            () if cx.ctx.is_undef(value) => cx.ctx.undef(ty),
            () => cx.ctx.small_int(
                ty,
                (classes.contains(possible) || !classes.intersects(possible))
                    .then(|| classes.contains(possible))?
                    .into(),
            ),
        }
        .into(),
    )
}

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (value, classes) = class_call(cx, call.into())?;
    let inner = cx.ed.matches(value, unary(Opcode::FNeg, any)).map(|of| (of, mirrored(classes)));
    let inner =
        inner.or_else(|| cx.ed.matches(value, intrinsic(Intrinsic::FABS)).map(|[of]| (of, of_either_sign(classes))));
    // The other users of an instruction with `nsz` have seen the sign that it gave a zero.
    let is_free = |made| !cx.ed.flags(made).contains(Flags::NSZ) || cx.ed.has_one_use(made);
    let (value, classes) = match inner.filter(|_| value.as_inst().is_some_and(is_free)) {
        Some(test) => test,
        None if let Some(compare) = as_compare(cx, call, value, classes) => return Some(compare.into()),
        None => {
            (value, Some(classes & cx.facts.fp_classes(cx.ed, value, call).possible()).filter(|&open| open != classes)?)
        }
    };
    if value != cx.ed.operand(call, 1) {
        cx.ed.change_operand(call, 1, value);
    }
    cx.ed.set_operand(call, 2, cx.ctx.small_int(Type::I32, classes.bits().into()));
    Some(Rewrite::Done)
}

/// Builds the compare with zero or an infinity that tests just these classes, if there is one and it may signal.
fn as_compare(cx: &mut Combiner<'_, '_>, call: Inst, value: Value, classes: FpClass) -> Option<Value> {
    let format = cx.format_of(value).filter(|_| !cx.ed.policy().is_strict_float())?;
    let (denormals, infinity, ty) = (cx.denormal_mode(format).input, Float::infinity(format), cx.ed.ty(value));
    let equalities = [Predicate::FOeq, Predicate::FOne, Predicate::FUeq, Predicate::FUne];
    let with_zero = Predicate::FLOAT.into_iter().map(|predicate| (predicate, Float::zero(format), false));
    let with_infinity = equalities.into_iter().flat_map(|p| [(p, infinity, false), (p, infinity.neg(), false)]);
    let of_magnitude = equalities.map(|predicate| (predicate, infinity, true));
    let agrees_at_the_ends = |&(predicate, bound, takes_magnitude): &(Predicate, Float, bool)| {
        let least = if takes_magnitude { infinity } else { infinity.neg() };
        [(FpClass::NAN, None), (FpClass::POS_INF, infinity.compare(bound)), (FpClass::NEG_INF, least.compare(bound))]
            .into_iter()
            .all(|(class, order)| predicate.holds(order) == classes.contains(class))
    };
    let (predicate, bound, takes_magnitude) =
        with_zero.chain(with_infinity).chain(of_magnitude).filter(agrees_at_the_ends).find(
            |&(predicate, bound, takes_magnitude)| {
                let passing = classes_passing(predicate, bound, denormals);
                passing.map(|passing| if takes_magnitude { of_either_sign(passing) } else { passing }) == Some(classes)
            },
        )?;
    let value = if takes_magnitude {
        cx.ed.before(call).intrinsic(Flags::NONE, Intrinsic::FABS, &[ty], &[value]).into()
    } else {
        value
    };
    Some(accepting(cx, call, predicate.outcomes(), Flags::NONE, [value, cx.ctx.float(ty, bound).into()]))
}

pub(super) fn of_exponent(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let masked = binary(Opcode::And, unary(Opcode::BitCast, any), int);
    let (how, (value, mask), bits) =
        cx.ed.matches(inst, compare(masked, int)).filter(|(how, ..)| how.predicate.is_equality())?;
    let format = cx.format_of(value).filter(|&format| format != FloatFormat::X86Fp80)?;
    let may_use_floats = cx.ed.policy().may_use_floats();
    require(may_use_floats && *mask == Float::infinity(format).to_int_bits() && (bits == mask || bits.is_zero()))?;
    let classes = if bits.is_zero() { FpClass::ZERO | FpClass::SUBNORMAL } else { FpClass::INF | FpClass::NAN };
    Some(build_test(cx, inst, value, if how.predicate == Predicate::Eq { classes } else { !classes }))
}
