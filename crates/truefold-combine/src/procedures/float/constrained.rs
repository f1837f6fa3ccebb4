//! Constrained operations, which name their rounding mode and say whether their exceptions may be seen.
//!
//! One whose exceptions must be seen stays where it is, even when its users get its value.

use smallvec::SmallVec;
use truefold_ir::{Const, Context, Flags, Float, Inst, Intrinsic, Opcode, Operation, Predicate, Rounding, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite};

/// What a constrained intrinsic computes.
#[derive(Clone, Copy, PartialEq)]
enum Plain {
    Operator(Opcode),
    Fused,
    /// Rounds to an integer, in this direction or else in the current one.
    Integral {
        direction: Option<Rounding>,
        reports_inexact: bool,
    },
    Compare {
        signals: bool,
    },
}

const fn toward(direction: Rounding) -> Plain {
    Plain::Integral { direction: Some(direction), reports_inexact: false }
}

const MEANINGS: [(Intrinsic, Plain); 16] = {
    use Intrinsic as I;
    [
        (I::EXPERIMENTAL_CONSTRAINED_FADD, Plain::Operator(Opcode::FAdd)),
        (I::EXPERIMENTAL_CONSTRAINED_FSUB, Plain::Operator(Opcode::FSub)),
        (I::EXPERIMENTAL_CONSTRAINED_FMUL, Plain::Operator(Opcode::FMul)),
        (I::EXPERIMENTAL_CONSTRAINED_FDIV, Plain::Operator(Opcode::FDiv)),
        (I::EXPERIMENTAL_CONSTRAINED_FREM, Plain::Operator(Opcode::FRem)),
        (I::EXPERIMENTAL_CONSTRAINED_FMA, Plain::Fused),
        (I::EXPERIMENTAL_CONSTRAINED_FMULADD, Plain::Fused),
        (I::EXPERIMENTAL_CONSTRAINED_FLOOR, toward(Rounding::TowardNegative)),
        (I::EXPERIMENTAL_CONSTRAINED_CEIL, toward(Rounding::TowardPositive)),
        (I::EXPERIMENTAL_CONSTRAINED_TRUNC, toward(Rounding::TowardZero)),
        (I::EXPERIMENTAL_CONSTRAINED_ROUND, toward(Rounding::NearestTiesToAway)),
        (I::EXPERIMENTAL_CONSTRAINED_ROUNDEVEN, toward(Rounding::NearestTiesToEven)),
        (I::EXPERIMENTAL_CONSTRAINED_NEARBYINT, Plain::Integral { direction: None, reports_inexact: false }),
        (I::EXPERIMENTAL_CONSTRAINED_RINT, Plain::Integral { direction: None, reports_inexact: true }),
        (I::EXPERIMENTAL_CONSTRAINED_FCMP, Plain::Compare { signals: false }),
        (I::EXPERIMENTAL_CONSTRAINED_FCMPS, Plain::Compare { signals: true }),
    ]
};

pub(super) const INTRINSICS: [Intrinsic; MEANINGS.len()] = {
    let mut ids = [MEANINGS[0].0; MEANINGS.len()];
    let mut at = 0;
    while at < ids.len() {
        ids[at] = MEANINGS[at].0;
        at += 1;
    }
    ids
};

/// What the metadata arguments of a call say.
#[derive(Default)]
struct Environment {
    /// `None` if it is dynamic.
    rounding: Option<Rounding>,
    ignores_exceptions: bool,
    is_strict: bool,
    predicate: Option<Predicate>,
}

impl Environment {
    fn read(&mut self, word: &[u8]) {
        match word {
            b"round.tonearest" => self.rounding = Some(Rounding::NearestTiesToEven),
            b"round.tonearestaway" => self.rounding = Some(Rounding::NearestTiesToAway),
            b"round.downward" => self.rounding = Some(Rounding::TowardNegative),
            b"round.upward" => self.rounding = Some(Rounding::TowardPositive),
            b"round.towardzero" => self.rounding = Some(Rounding::TowardZero),
            b"fpexcept.ignore" => self.ignores_exceptions = true,
            b"fpexcept.strict" => self.is_strict = true,
            _ => self.predicate = self.predicate.or(Predicate::float_from_keyword(word)),
        }
    }

    fn is_default(&self) -> bool {
        self.ignores_exceptions && self.rounding == Some(Rounding::NearestTiesToEven)
    }
}

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, ty, id) = (cx.ctx, cx.ed.ty(call), cx.ed.intrinsic_of(call)?);
    let plain = MEANINGS.iter().find(|entry| entry.0 == id)?.1;
    let (mut environment, mut operands) = (Environment::default(), SmallVec::<[Value; 3]>::new());
    for &arg in cx.ed.arguments(call) {
        match ctx.as_metadata(arg) {
            Some(word) => environment.read(ctx.md_as_string(word)?),
            None => operands.push(arg),
        }
    }
    if operands.iter().any(|&operand| ctx.is_poison(operand)) {
        return Some(ctx.poison(ty).into());
    }
    let format = cx.format_of(operands[0]).filter(|_| cx.keeps_denormals)?;
    if let Some(constant) = of_constants(ctx, plain, &environment, ty, &operands) {
        return Some(constant.into());
    }
    match plain {
        Plain::Operator(opcode) => identity(cx, call, opcode, &environment, &operands).map(Rewrite::from),
        Plain::Fused if environment.is_default() && operands.iter().any(|&operand| ctx.is_undef(operand)) => {
            Some(ctx.float(ty, Float::nan(format)).into())
        }
        _ => None,
    }
}

fn of_constants(ctx: &Context, plain: Plain, environment: &Environment, ty: Type, operands: &[Value]) -> Option<Const> {
    let lane = |ty: Type, numbers: Option<SmallVec<[Float; 3]>>| {
        let numbers = numbers?;
        require(!environment.is_strict || !raises(plain, &numbers))?;
        if let Some(predicate) = environment.predicate {
            return Some(ctx.small_int(ty, predicate.holds(numbers[0].compare(numbers[1])).into()));
        }
        // Every mode gives what lies between the results of these two.
        let [down, up] = [Rounding::TowardNegative, Rounding::TowardPositive]
            .map(|extreme| compute(plain, &numbers, environment.rounding.unwrap_or(extreme)));
        Some(ctx.float(ty, down.filter(|_| down == up)?))
    };
    lane(ty, operands.iter().map(|&operand| ctx.as_float(operand)).collect()).or_else(|| {
        let number = |operand: Value, index: u32| ctx.as_float(ctx.member(operand.as_const()?, index.into())?);
        let at = |index| lane(ctx.scalar_type(ty), operands.iter().map(|&operand| number(operand, index)).collect());
        Some(ctx.aggregate(ty, &(0..ctx.fixed_lanes(ty)?).map(at).collect::<Option<Vec<_>>>()?))
    })
}

fn compute(plain: Plain, numbers: &[Float], rounding: Rounding) -> Option<Float> {
    let result = match (plain, numbers) {
        (Plain::Operator(Opcode::FAdd), &[x, y]) => x.add_rounded(y, rounding),
        (Plain::Operator(Opcode::FSub), &[x, y]) => x.add_rounded(y.neg(), rounding),
        (Plain::Operator(Opcode::FMul), &[x, y]) => x.mul_rounded(y, rounding),
        (Plain::Operator(Opcode::FDiv), &[x, y]) => x.div_rounded(y, rounding),
        (Plain::Operator(Opcode::FRem), &[x, y]) => x.rem(y),
        (Plain::Fused, &[x, y, z]) => x.mul_add_rounded(y, z, rounding),
        (Plain::Integral { direction, .. }, &[x]) => x.round_to_integral(direction.unwrap_or(rounding)),
        _ => return None,
    };
    Some(numbers.iter().find(|number| number.is_nan()).unwrap_or(&result).quieted())
}

/// Whether an operation on these numbers may raise an exception.
fn raises(plain: Plain, numbers: &[Float]) -> bool {
    let any = |test: fn(Float) -> bool| numbers.iter().any(|&number| test(number));
    let [down, up] = [Rounding::TowardNegative, Rounding::TowardPositive].map(|how| compute(plain, numbers, how));
    any(Float::is_signaling)
        || match (plain, down.zip(up)) {
            (Plain::Compare { signals }, _) => signals && any(Float::is_nan),
            (Plain::Integral { reports_inexact, .. }, _) => reports_inexact && down != up,
            // Zero times infinity may be invalid whatever is added to it.
            (_, Some((down, _))) if down.is_nan() => !any(Float::is_nan) || plain == Plain::Fused,
            (_, Some((down, up))) => down != up || down.is_denormal() || down.is_infinite() && !any(Float::is_infinite),
            (_, None) => true,
        }
}

/// What the plain operator simplifies to, where that holds in this environment too.
fn identity(
    cx: &mut Combiner<'_, '_>,
    call: Inst,
    opcode: Opcode,
    environment: &Environment,
    operands: &[Value],
) -> Option<Value> {
    let (ctx, flags) = (cx.ctx, cx.ed.flags(call) - Flags::REWRITING);
    let simpler = cx.simplify_operation(Operation::new(opcode, cx.ed.ty(call)).with_flags(flags), operands, call)?;
    if environment.is_default() {
        return Some(simpler);
    }
    if let Some(constant) = simpler.as_const() {
        let is_nan = |value: Value| {
            let lanes = value.as_const().map_or(&[][..], |constant| ctx.const_operands(constant));
            let is_nan = |lane: Value| ctx.as_float(lane).is_some_and(Float::is_nan);
            is_nan(value) || !lanes.is_empty() && lanes.iter().all(|&lane| is_nan(lane.into()))
        };
        return (!environment.is_strict && operands.iter().any(|&it| is_nan(it))).then_some(constant.into());
    }
    // What remains of a sum is to add a zero. That quiets a signalling NaN, and when rounding down 0.0 + -0.0 is -0.0.
    let adds_plus_zero = |(position, &operand): (usize, &Value)| {
        let is_subtracted = opcode == Opcode::FSub && position == 1;
        ctx.as_float(operand).is_some_and(|zero| zero.is_zero() && zero.is_negative() == is_subtracted)
    };
    let keeps_zero = environment.rounding.is_some_and(|rounding| rounding != Rounding::TowardNegative)
        || flags.contains(Flags::NSZ)
        || operands.iter().enumerate().any(adds_plus_zero);
    let keeps_nan = environment.ignores_exceptions || flags.contains(Flags::NNAN);
    (matches!(opcode, Opcode::FAdd | Opcode::FSub) && keeps_zero && keeps_nan).then_some(simpler)
}
