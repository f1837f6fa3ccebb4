//! Floating-point operators and intrinsics, with fast-math flags, NaN payloads and denormal modes.

use std::rc::Rc;

use truefold_ir::eval::{self, Scalar};
use truefold_ir::{
    DenormalKind, DenormalMode, Flags, Float, FloatFormat, FpClass, Int, Intrinsic, Opcode, Operation, Type,
};

use super::int::promise;
use super::{Kind, Lane, Meaning};
use crate::term::{ChoiceKind, FloatOp, Key, Number, Role, Round, Shape, Term};

/// The intrinsics that stand for a function which need not be correctly rounded.
const APPROXIMATE: [Intrinsic; 18] = {
    use Intrinsic as I;
    [
        I::SIN,
        I::COS,
        I::TAN,
        I::ASIN,
        I::ACOS,
        I::ATAN,
        I::ATAN2,
        I::SINH,
        I::COSH,
        I::TANH,
        I::EXP,
        I::EXP2,
        I::EXP10,
        I::LOG,
        I::LOG2,
        I::LOG10,
        I::POW,
        I::POWI,
    ]
};

/// The number in a lane, unless its format is a pair of doubles.
pub(super) fn number(lane: Lane<'_>) -> Option<Number<'_>> {
    lane.number().filter(|number| number.format != FloatFormat::PpcDoubleDouble)
}

fn format_of(ty: Type) -> Option<FloatFormat> {
    ty.float_format().filter(|&format| format != FloatFormat::PpcDoubleDouble)
}

/// Whether `nnan` or `ninf` rules out one of the lanes.
fn is_ruled_out<'t>(flags: Flags, lanes: &[Lane<'t>]) -> Term<'t> {
    lanes[0].bits.terms().any(lanes.iter().filter_map(|lane| lane.number()).map(|x| {
        promise(x.bits, flags, Flags::NNAN, || x.is_nan()) | promise(x.bits, flags, Flags::NINF, || x.is_infinite())
    }))
}

/// Applies an operation that touches nothing but the sign.
fn change_sign<'t>(lane: Lane<'t>, change: impl Fn(Number<'t>) -> Number<'t>) -> Option<Lane<'t>> {
    let x = number(lane)?;
    Some(Lane { bits: change(x.with_bits(lane.bits)).bits, kind: Kind::Float(change(x)), ..lane })
}

impl<'t> Meaning<'t> {
    pub(super) fn float_operation(&mut self, op: &Operation, ty: Type, operands: &[Lane<'t>]) -> Option<Lane<'t>> {
        let (flags, signed) = (op.flags, matches!(op.opcode, Opcode::FPToSI | Opcode::SIToFP));
        let result = match (op.opcode, operands) {
            (Opcode::FNeg, &[a]) => self.with_fast_math(flags, change_sign(a, Number::negated)?),
            (Opcode::FCmp, &[a, b]) => {
                let [x, y] = [number(a)?, number(b)?].map(|x| self.flushed(self.mode(x.format).input, "input", x));
                Lane::int(x.compare(op.predicate()?, y))
            }
            (Opcode::FPToUI | Opcode::FPToSI, &[a]) => {
                let (value, fits) = number(a)?.to_int(ty.int_width()?, signed);
                Lane::int(value).poisoned_if(!fits)
            }
            (Opcode::UIToFP | Opcode::SIToFP, &[a]) => {
                let value = a.bits.float_op(FloatOp::FromInt { signed }, format_of(ty)?, &[]);
                Lane::float(value).poisoned_if(promise(a.bits, flags, Flags::NNEG, || a.bits.sign()))
            }
            (Opcode::FPTrunc | Opcode::FPExt, &[a]) => {
                let x = self.operand(a)?;
                self.arithmetic(flags, x.bits.float_op(FloatOp::Convert(x.format), format_of(ty)?, &[]), operands)
            }
            (opcode, &[a, b]) if opcode.is_float_binary() => {
                let b = if opcode == Opcode::FDiv { self.with_any_zero(flags, b) } else { b };
                let (x, y) = (self.operand(a)?, self.operand(b)?);
                let value = match opcode {
                    Opcode::FAdd => x.apply(FloatOp::Add, &[y.bits]),
                    Opcode::FSub => x.apply(FloatOp::Add, &[y.negated().bits]),
                    Opcode::FMul => x.apply(FloatOp::Mul, &[y.bits]),
                    Opcode::FDiv => x.apply(FloatOp::Div, &[y.bits]),
                    // The solver does not know the remainder, so its special cases are spelled out.
                    _ => (x.apply(FloatOp::Rem, &[y.bits]).unless(x.is_zero(), x))
                        .unless(x.is_nan() | y.is_nan() | x.is_infinite() | y.is_zero(), x.like(Float::nan)),
                };
                self.arithmetic(flags, value, operands)
            }
            _ => return None,
        };
        Some(result.poisoned_by(operands).poisoned_if(is_ruled_out(flags, operands)))
    }

    pub(super) fn float_intrinsic(
        &mut self,
        id: Intrinsic,
        flags: Flags,
        ty: Type,
        args: &[Lane<'t>],
    ) -> Option<Lane<'t>> {
        use Intrinsic as I;
        let x = number(args[0])?;
        let result = match (id, args) {
            (I::FABS, &[a]) => self.with_fast_math(flags, change_sign(a, Number::abs)?),
            (I::COPYSIGN, &[a, b]) => {
                let sign = self.with_any_zero(flags, b).bits.sign();
                self.with_fast_math(flags, change_sign(a, |x| x.with_sign(sign))?)
            }
            (I::ARITHMETIC_FENCE, &[a]) => self.with_fast_math(flags, a),
            (I::IS_FPCLASS, &[a, mask]) => {
                let classes = FpClass::from_bits_truncate(mask.bits.small_value()? as u16);
                Lane::int(is_in(a, classes)?)
            }
            (I::FPTOUI_SAT | I::FPTOSI_SAT, _) => {
                let (value, fits) = x.to_int(ty.int_width()?, id == I::FPTOSI_SAT);
                let least = if id == I::FPTOSI_SAT { value.signed_min() } else { value.like(0) };
                Lane::int(fits.ite(value, x.is_nan().ite(value.like(0), x.sign().ite(least, !least))))
            }
            (I::LROUND | I::LLROUND | I::LRINT | I::LLRINT, &[a]) => {
                let round = if matches!(id, I::LROUND | I::LLROUND) { Round::Away } else { Round::Even };
                let (value, fits) = self.operand(a)?.apply(FloatOp::Integral(round), &[]).to_int(ty.int_width()?, true);
                Lane::int(fits.ite(value, self.choose(ChoiceKind::Frozen, value.width(), value)))
            }
            (I::CANONICALIZE, _) if x.format != FloatFormat::X86Fp80 => {
                let mode = self.mode(x.format);
                let value = self.flushed(mode.output, "output", self.flushed(mode.input, "input", x));
                let quiet = args[0].bits | self.terms.constant(Int::one_bit(x.bits.width(), x.format.precision() - 2));
                self.arithmetic(flags, value, &[Lane { bits: quiet, ..args[0] }])
            }
            _ => {
                let value = self.rounded_intrinsic(id, args)?;
                self.arithmetic(flags | Flags::AFN.when(APPROXIMATE.contains(&id)), value, args)
            }
        };
        Some(result.poisoned_if(is_ruled_out(flags, args)))
    }

    fn rounded_intrinsic(&mut self, id: Intrinsic, args: &[Lane<'t>]) -> Option<Number<'t>> {
        use Intrinsic as I;
        let x = self.operand(args[0])?;
        let integral = |round| x.apply(FloatOp::Integral(round), &[]);
        Some(match (id, args) {
            (I::FLOOR, _) => integral(Round::Down),
            (I::CEIL, _) => integral(Round::Up),
            (I::TRUNC, _) => integral(Round::Zero),
            (I::ROUND, _) => integral(Round::Away),
            (I::RINT | I::NEARBYINT | I::ROUNDEVEN, _) => integral(Round::Even),
            (I::SQRT, _) => x.apply(FloatOp::Sqrt, &[]),
            (I::LDEXP, &[_, power]) => x.scale(power.bits),
            (I::FMA | I::FMULADD, &[_, b, c]) => {
                let (y, z) = (self.operand(b)?.bits, self.operand(c)?.bits);
                let fused = x.apply(FloatOp::Fma, &[y, z]);
                if id == I::FMA {
                    return Some(fused);
                }
                let apart = x.apply(FloatOp::Mul, &[y]).apply(FloatOp::Add, &[z]);
                fused.unless(self.choose(ChoiceKind::Liberty, 1, fused.bits), apart)
            }
            (I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM | I::MINIMUMNUM | I::MAXIMUMNUM, &[a, b]) => {
                let y = self.operand(b)?;
                let is_max = matches!(id, I::MAXNUM | I::MAXIMUM | I::MAXIMUMNUM);
                let (x, y) = if x.bits.index() < y.bits.index() { (x, y) } else { (y, x) };
                let ordered = x.unless(if is_max { x.precedes(y) } else { y.precedes(x) }, y);
                let nan = x.like(Float::nan);
                if matches!(id, I::MINIMUM | I::MAXIMUM) {
                    return Some(ordered.unless(x.is_nan() | y.is_nan(), nan));
                }
                let value = ordered.unless(x.is_nan(), y).unless(y.is_nan(), x);
                if matches!(id, I::MINIMUMNUM | I::MAXIMUMNUM) {
                    return Some(value);
                }
                // A signalling NaN may be taken for a quiet one.
                let signals = is_in(a, FpClass::SNAN)? | is_in(b, FpClass::SNAN)?;
                value.unless(signals & !self.choose(ChoiceKind::Liberty, 1, value.bits), nan)
            }
            _ if APPROXIMATE.contains(&id) => self.approximate(id, x, args.get(1).copied()),
            _ => return None,
        })
    }

    /// A function that the solver knows only by name, and the interpreter computes as the folder does.
    pub(super) fn approximate(&self, id: Intrinsic, x: Number<'t>, second: Option<Lane<'t>>) -> Number<'t> {
        let (format, width) = (x.format, x.bits.width());
        let second = second.map(|lane| lane.number().map_or(lane.bits, |y| y.bits));
        let compute = move |joined: &Int| {
            let wide = |start| {
                let bits = joined.extract(start, width).to_u128().expect("no float is wider");
                Scalar::Float(Float::from_bits(format, bits).convert(FloatFormat::Double).0)
            };
            let args = match joined.width() - width {
                0 => vec![wide(0)],
                rest if id == Intrinsic::POWI => vec![wide(0), Scalar::Int(joined.extract(width, rest))],
                _ => vec![wide(0), wide(width)],
            };
            match eval::intrinsic(id, Flags::NONE, Type::DOUBLE, DenormalMode::IEEE, &args) {
                Ok(Scalar::Float(result)) if !result.is_nan() => result.convert(format).0.to_int_bits(),
                _ => Float::nan(format).to_int_bits(),
            }
        };
        let joined = second.map_or(x.bits, |second| second.concat(x.bits));
        x.with_bits(self.terms.symbol(Key::new((id, format)), Role::Defined(Rc::new(compute)), width, &[joined]))
    }

    /// `llvm.frexp`. The exponent of a NaN or an infinity is `special`, or else any.
    pub(super) fn frexp(&mut self, lane: Lane<'t>, width: u32, special: Option<Term<'t>>) -> Option<[Lane<'t>; 2]> {
        let x = self.operand(lane).filter(|x| x.format != FloatFormat::X86Fp80)?;
        let (fraction, bias) = (x.fraction(), i64::from(x.format.max_exponent()));
        let zeros = fraction.count_zeros(true);
        let normalized = fraction.shl(zeros.zext(fraction.width()) + fraction.like(1));
        let power = x.is_subnormal().ite(-zeros.zext(32), x.exponent().zext(32));
        let power = (power - power.like(bias - 1)).resize(width, true);
        let scaled = x.sign().concat(x.exponent().like(bias - 1)).concat(x.is_subnormal().ite(normalized, fraction));
        let is_special = x.is_nan() | x.is_infinite();
        let special = special.unwrap_or_else(|| self.choose(ChoiceKind::Undef, width, x.bits));
        let power = is_special.ite(special, x.is_zero().ite(power.like(0), power));
        let mantissa = x.with_bits(scaled).unless(is_special | x.is_zero(), x);
        Some([self.arithmetic(Flags::NONE, mantissa, &[lane]), Lane::int(power)])
    }

    /// What a denormal mode makes of a number. A dynamic mode is an input, named by `direction`.
    fn flushed(&self, kind: DenormalKind, direction: &str, x: Number<'t>) -> Number<'t> {
        let dynamic = |what| self.terms.input(("denormals", direction, what), Shape::Int, 1, &[]);
        let (flushes, keeps_sign) = match kind {
            DenormalKind::Ieee => return x,
            DenormalKind::Dynamic => (dynamic("flush"), dynamic("sign")),
            _ => (self.terms.bool(true), self.terms.bool(kind == DenormalKind::PreserveSign)),
        };
        x.unless(flushes & x.is_subnormal(), x.like(Float::zero).with_sign(keeps_sign & x.sign()))
    }

    /// An operand of arithmetic. No counterexample rests on its being flushed, since `x * 1.0` may become `x`.
    pub(super) fn operand(&self, lane: Lane<'t>) -> Option<Number<'t>> {
        let x = number(lane)?;
        let flushed = self.flushed(self.mode(x.format).input, "input", x);
        Some(if flushed == x { x } else { x.unless(x.is_subnormal(), x.with_bits(flushed.bits.loose())) })
    }

    /// The result of arithmetic on `operands` whose exact value is `value`.
    pub(super) fn arithmetic(&mut self, flags: Flags, mut value: Number<'t>, operands: &[Lane<'t>]) -> Lane<'t> {
        let flushed = self.flushed(self.mode(value.format).output, "output", value);
        if flushed != value {
            value = flushed.unless(self.choose(ChoiceKind::Liberty, 1, value.bits), value);
        }
        let bits = match flags.contains(Flags::NNAN) || value.is_nan().is_false() {
            true => value.bits,
            false => value.is_nan().ite(self.any_nan(value, operands), value.bits),
        };
        let result = self.with_fast_math(flags, Lane { bits, ..Lane::float(value) });
        if flags.intersects(Flags::REWRITING) && !self.is_plain { result.map_terms(Term::loose) } else { result }
    }

    /// A NaN of either sign, with the preferred payload or that of an operand.
    fn any_nan(&mut self, value: Number<'t>, operands: &[Lane<'t>]) -> Term<'t> {
        let chosen = value.with_bits(self.choose(ChoiceKind::Nan, value.bits.width(), value.bits));
        let (terms, preferred, width) = (self.terms, value.like(Float::nan), chosen.fraction().width());
        let resized = |old: Term<'t>| match old.width().checked_sub(width) {
            Some(lost) => old.extract(lost, width),
            None => old.concat(terms.int(width - old.width(), 0)),
        };
        let inherited =
            operands.iter().filter_map(|&lane| lane.number().map(|x| (x, resized(x.with_bits(lane.bits).fraction()))));
        // A conversion chooses how to differ from its operand, so that the plainest guess keeps the payload.
        let converted = inherited.clone().find(|(x, _)| x.format != value.format && !self.is_plain);
        let payload = converted.map_or(chosen.fraction(), |(_, old)| chosen.fraction() ^ old);
        let inherited = inherited.map(|(x, old)| {
            let unchanged = if x.format == value.format { payload.eq(old) } else { payload.eq(old) & !old.is_zero() };
            x.is_nan() & (unchanged | payload.eq(old | preferred.fraction()))
        });
        let payload = self.terms.any(inherited).ite(payload, preferred.fraction());
        let between = preferred.bits.extract(payload.width(), value.bits.width() - 1 - payload.width());
        chosen.sign().concat(between).concat(payload)
    }

    /// Under `nsz`, a zero has either sign.
    fn with_any_zero(&mut self, flags: Flags, lane: Lane<'t>) -> Lane<'t> {
        let Some(x) = number(lane).filter(|x| flags.contains(Flags::NSZ) && !x.is_zero().is_false()) else {
            return lane;
        };
        let flips = self.heeds_nsz & x.is_zero() & self.choose(ChoiceKind::Liberty, 1, x.bits);
        change_sign(lane, |x| x.with_sign(x.sign() ^ flips)).unwrap_or(lane)
    }

    /// What `nnan`, `ninf` and `nsz` make of a result, such as that of a phi.
    pub fn with_fast_math(&mut self, flags: Flags, result: Lane<'t>) -> Lane<'t> {
        self.with_any_zero(flags, result).poisoned_if(is_ruled_out(flags, &[result]))
    }
}

/// Whether a floating-point lane is in one of the classes.
pub fn is_in(lane: Lane<'_>, classes: FpClass) -> Option<Term<'_>> {
    let x = number(lane)?;
    let (nans, others) = (classes & FpClass::NAN, classes - FpClass::NAN);
    let is_such_a_nan = match nans {
        FpClass::NAN => x.is_nan(),
        _ => x.is_nan() & x.with_bits(lane.bits).is_in(nans),
    };
    Some(is_such_a_nan | x.is_in(others))
}
