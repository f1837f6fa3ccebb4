//! The intrinsics that are arithmetic on numbers.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::float::{allowed, flushed};
use super::int::shift_amount;
use super::math::approximate;
use super::{NoValue, Outcome, Scalar, nvptx, poison_if};
use crate::{DenormalMode, Flags, Float, FloatFormat, FpClass, Int, Intrinsic, Opcode, Rounding, Type};

/// One lane of a call to an intrinsic. `lane` is the type of that lane of the result.
pub fn intrinsic(id: Intrinsic, flags: Flags, lane: Type, mode: DenormalMode, args: &[Scalar]) -> Outcome {
    let (mut ints, mut floats) = (SmallVec::<[&Int; 3]>::new(), SmallVec::<[Float; 3]>::new());
    for arg in args {
        match arg {
            Scalar::Int(int) => ints.push(int),
            Scalar::Float(float) => floats.push(allowed(flags, *float)?),
        }
    }
    match (lane.int_width(), &floats[..]) {
        _ if id.is_target_specific() => nvptx::evaluate(id, lane, &floats).ok_or(NoValue::Unknown),
        (None, []) if id == Intrinsic::CONVERT_FROM_FP16 => {
            let half = Float::from_bits(FloatFormat::Half, ints[0].low_word().into());
            Ok(half.convert(lane.float_format().ok_or(NoValue::Unknown)?).0.into())
        }
        (Some(width), []) => on_ints(id, width, &ints).map(Scalar::Int),
        (Some(width), &[float]) => float_to_int(id, width, mode, float, &ints).map(Scalar::Int),
        _ => allowed(flags, on_floats(id, mode, &mut floats, &ints)?).map(Scalar::Float),
    }
}

fn on_ints(id: Intrinsic, width: u32, args: &[&Int]) -> Outcome<Int> {
    let count = |count: u32| Int::new(width, count.into());
    let sign = |order: Ordering| Int::signed(width, order as i64);
    let rotation = |amount: &Int| amount.urem(&count(width)).map_or(0, |amount| amount.clamped(width));
    Ok(match (id, args) {
        (Intrinsic::ABS, [a, strict]) => poison_if(strict.is_one() && a.is_signed_min()).map(|()| a.abs())?,
        (Intrinsic::CTLZ | Intrinsic::CTTZ, [a, strict]) => {
            poison_if(strict.is_one() && a.is_zero())?;
            count(if id == Intrinsic::CTLZ { a.leading_zeros() } else { a.trailing_zeros() })
        }
        (Intrinsic::CTPOP, [a]) => count(a.count_ones()),
        (Intrinsic::BSWAP, [a]) => a.swap_bytes(),
        (Intrinsic::BITREVERSE, [a]) => a.reverse_bits(),
        (Intrinsic::UMIN, &[a, b]) => if a.ule(b) { a } else { b }.clone(),
        (Intrinsic::UMAX, &[a, b]) => if a.uge(b) { a } else { b }.clone(),
        (Intrinsic::SMIN, &[a, b]) => if a.sle(b) { a } else { b }.clone(),
        (Intrinsic::SMAX, &[a, b]) => if a.sge(b) { a } else { b }.clone(),
        (Intrinsic::UCMP, [a, b]) => sign(a.cmp_unsigned(b)),
        (Intrinsic::SCMP, [a, b]) => sign(a.cmp_signed(b)),
        (Intrinsic::UADD_SAT, [a, b]) => a.uadd_sat(b),
        (Intrinsic::SADD_SAT, [a, b]) => a.sadd_sat(b),
        (Intrinsic::USUB_SAT, [a, b]) => a.usub_sat(b),
        (Intrinsic::SSUB_SAT, [a, b]) => a.ssub_sat(b),
        (Intrinsic::USHL_SAT, [a, b]) => a.ushl_sat(shift_amount(b)?),
        (Intrinsic::SSHL_SAT, [a, b]) => a.sshl_sat(shift_amount(b)?),
        (Intrinsic::FSHL, [high, low, amount]) => high.funnel_left(low, rotation(amount)),
        (Intrinsic::FSHR, [high, low, amount]) => high.funnel_left(low, width - rotation(amount)),
        (Intrinsic::SMUL_FIX | Intrinsic::SMUL_FIX_SAT, [a, b, scale]) => {
            let product = (a.sext(2 * width) * b.sext(2 * width)).ashr(scale.clamped(width));
            let end = if product.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
            if id == Intrinsic::SMUL_FIX_SAT && product.significant_bits() > width { end } else { product.trunc(width) }
        }
        _ => return Err(NoValue::Unknown),
    })
}

fn float_to_int(id: Intrinsic, width: u32, mode: DenormalMode, value: Float, ints: &[&Int]) -> Outcome<Int> {
    let saturated = |signed, min, max| match value.to_int(width, signed) {
        Some(int) => int,
        None if value.is_nan() => Int::zero(width),
        None if value.is_negative() => min,
        None => max,
    };
    let rounded = |how| flushed(mode.input, value)?.round_to_integral(how).to_int(width, true).ok_or(NoValue::Unknown);
    match (id, ints) {
        (Intrinsic::IS_FPCLASS, [mask]) => Ok(Int::from_bool(u64::from(value.class().bits()) & mask.low_word() != 0)),
        (Intrinsic::FPTOUI_SAT, []) => Ok(saturated(false, Int::zero(width), Int::all_ones(width))),
        (Intrinsic::FPTOSI_SAT, []) => Ok(saturated(true, Int::signed_min(width), Int::signed_max(width))),
        (Intrinsic::CONVERT_TO_FP16, []) => Ok(value.convert(FloatFormat::Half).0.to_int_bits()),
        (Intrinsic::LROUND | Intrinsic::LLROUND, []) => rounded(Rounding::NearestTiesToAway),
        (Intrinsic::LRINT | Intrinsic::LLRINT, []) => rounded(Rounding::NearestTiesToEven),
        _ => Err(NoValue::Unknown),
    }
}

fn on_floats(id: Intrinsic, mode: DenormalMode, floats: &mut [Float], ints: &[&Int]) -> Outcome<Float> {
    match (id, &*floats) {
        (Intrinsic::FABS, [x]) => return Ok(x.abs()),
        (Intrinsic::COPYSIGN, [x, sign]) => return Ok(x.with_sign(sign.is_negative())),
        _ => {}
    }
    for float in floats.iter_mut() {
        *float = flushed(mode.input, *float)?;
    }
    let math = |name: &str| approximate(name.as_bytes(), floats).ok_or(NoValue::Unknown);
    let result = match (id, &*floats, ints) {
        (Intrinsic::FLOOR, [x], []) => x.round_to_integral(Rounding::TowardNegative),
        (Intrinsic::CEIL, [x], []) => x.round_to_integral(Rounding::TowardPositive),
        (Intrinsic::TRUNC, [x], []) => x.round_to_integral(Rounding::TowardZero),
        (Intrinsic::ROUND, [x], []) => x.round_to_integral(Rounding::NearestTiesToAway),
        (Intrinsic::RINT | Intrinsic::NEARBYINT | Intrinsic::ROUNDEVEN, [x], []) => {
            x.round_to_integral(Rounding::NearestTiesToEven)
        }
        (Intrinsic::SQRT, [x], []) if x.format() != FloatFormat::PpcDoubleDouble => x.sqrt(),
        (Intrinsic::CANONICALIZE, [x], []) if x.is_zero() => Float::zero(x.format()).with_sign(x.is_negative()),
        (Intrinsic::CANONICALIZE, [x], []) if has_one_encoding(x.format()) => x.quieted(),
        (Intrinsic::FMA | Intrinsic::FMULADD, &[x, y, z], []) => x.mul_add(y, z),
        (Intrinsic::LDEXP, [x], [power]) => x.scale(exponent(power)).quieted(),
        (Intrinsic::POWI, &[x], [power]) => {
            let power = Float::from_int(FloatFormat::Double, power, true).0;
            approximate(b"pow", &[x, power]).ok_or(NoValue::Unknown)?
        }
        (Intrinsic::MINNUM | Intrinsic::MAXNUM, &[x, y], []) if x.is_signaling() || y.is_signaling() => {
            if x.is_signaling() { x } else { y }.quieted()
        }
        (Intrinsic::MINNUM | Intrinsic::MINIMUMNUM, &[x, y], []) => extreme(x, y, Ordering::Less, true),
        (Intrinsic::MAXNUM | Intrinsic::MAXIMUMNUM, &[x, y], []) => extreme(x, y, Ordering::Greater, true),
        (Intrinsic::MINIMUM, &[x, y], []) => extreme(x, y, Ordering::Less, false),
        (Intrinsic::MAXIMUM, &[x, y], []) => extreme(x, y, Ordering::Greater, false),
        _ => math(APPROXIMATE.iter().find(|entry| entry.0 == id).ok_or(NoValue::Unknown)?.1)?,
    };
    flushed(mode.output, result)
}

/// The intrinsics that stand for a function of the C library which need not be correctly rounded.
const APPROXIMATE: [(Intrinsic, &str); 17] = [
    (Intrinsic::SIN, "sin"),
    (Intrinsic::COS, "cos"),
    (Intrinsic::TAN, "tan"),
    (Intrinsic::ASIN, "asin"),
    (Intrinsic::ACOS, "acos"),
    (Intrinsic::ATAN, "atan"),
    (Intrinsic::ATAN2, "atan2"),
    (Intrinsic::SINH, "sinh"),
    (Intrinsic::COSH, "cosh"),
    (Intrinsic::TANH, "tanh"),
    (Intrinsic::EXP, "exp"),
    (Intrinsic::EXP2, "exp2"),
    (Intrinsic::EXP10, "exp10"),
    (Intrinsic::LOG, "log"),
    (Intrinsic::LOG2, "log2"),
    (Intrinsic::LOG10, "log10"),
    (Intrinsic::POW, "pow"),
];

fn has_one_encoding(format: FloatFormat) -> bool {
    !matches!(format, FloatFormat::X86Fp80 | FloatFormat::PpcDoubleDouble)
}

/// A power of two to scale by, stopped where every format has long overflowed or underflowed.
fn exponent(power: &Int) -> i32 {
    let size = power.abs().clamped(1 << 20) as i32;
    if power.is_negative() { -size } else { size }
}

/// The operand that compares as `wanted` with the other, where -0 is below +0.
fn extreme(x: Float, y: Float, wanted: Ordering, skips_nan: bool) -> Float {
    match x.compare(y) {
        Some(order) if order.then(y.is_negative().cmp(&x.is_negative())) == wanted => x,
        Some(_) => y,
        None => if x.is_nan() == skips_nan { y } else { x }.quieted(),
    }
}

/// One lane of a call to an intrinsic that returns two values. `second` is the type of that lane of the second.
pub fn intrinsic_pair(id: Intrinsic, second: Type, mode: DenormalMode, args: &[Scalar]) -> Outcome<[Scalar; 2]> {
    match args {
        [Scalar::Int(a), Scalar::Int(b)] => {
            let (result, overflow) = match id {
                Intrinsic::UADD_WITH_OVERFLOW => a.uadd_overflow(b),
                Intrinsic::SADD_WITH_OVERFLOW => a.sadd_overflow(b),
                Intrinsic::USUB_WITH_OVERFLOW => a.usub_overflow(b),
                Intrinsic::SSUB_WITH_OVERFLOW => a.ssub_overflow(b),
                Intrinsic::UMUL_WITH_OVERFLOW => a.umul_overflow(b),
                Intrinsic::SMUL_WITH_OVERFLOW => a.smul_overflow(b),
                _ => return Err(NoValue::Unknown),
            };
            Ok([result.into(), overflow.into()])
        }
        [Scalar::Float(x)] if id == Intrinsic::FREXP => {
            let x = flushed(mode.input, *x)?;
            let power = x.exponent().map_or(0, |exponent| exponent + 1);
            let width = second.int_width().ok_or(NoValue::Unknown)?;
            Ok([x.scale(-power).quieted().into(), Int::signed(width, power.into()).into()])
        }
        [Scalar::Float(_)] if id == Intrinsic::SINCOS => {
            let part = |id| intrinsic(id, Flags::NONE, second, mode, args);
            Ok([part(Intrinsic::SIN)?, part(Intrinsic::COS)?])
        }
        _ => Err(NoValue::Unknown),
    }
}

/// What a reduction combines lanes with, from the first to the last.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reducer {
    /// An operator. The floating-point ones start from the call's first argument.
    Operator(Opcode),
    /// An intrinsic.
    Intrinsic(Intrinsic),
}

/// What an `llvm.vector.reduce` intrinsic combines lanes with.
pub fn reducer(id: Intrinsic) -> Option<Reducer> {
    Some(match id {
        Intrinsic::VECTOR_REDUCE_ADD => Reducer::Operator(Opcode::Add),
        Intrinsic::VECTOR_REDUCE_MUL => Reducer::Operator(Opcode::Mul),
        Intrinsic::VECTOR_REDUCE_AND => Reducer::Operator(Opcode::And),
        Intrinsic::VECTOR_REDUCE_OR => Reducer::Operator(Opcode::Or),
        Intrinsic::VECTOR_REDUCE_XOR => Reducer::Operator(Opcode::Xor),
        Intrinsic::VECTOR_REDUCE_FADD => Reducer::Operator(Opcode::FAdd),
        Intrinsic::VECTOR_REDUCE_FMUL => Reducer::Operator(Opcode::FMul),
        Intrinsic::VECTOR_REDUCE_SMIN => Reducer::Intrinsic(Intrinsic::SMIN),
        Intrinsic::VECTOR_REDUCE_SMAX => Reducer::Intrinsic(Intrinsic::SMAX),
        Intrinsic::VECTOR_REDUCE_UMIN => Reducer::Intrinsic(Intrinsic::UMIN),
        Intrinsic::VECTOR_REDUCE_UMAX => Reducer::Intrinsic(Intrinsic::UMAX),
        Intrinsic::VECTOR_REDUCE_FMIN => Reducer::Intrinsic(Intrinsic::MINNUM),
        Intrinsic::VECTOR_REDUCE_FMAX => Reducer::Intrinsic(Intrinsic::MAXNUM),
        Intrinsic::VECTOR_REDUCE_FMINIMUM => Reducer::Intrinsic(Intrinsic::MINIMUM),
        Intrinsic::VECTOR_REDUCE_FMAXIMUM => Reducer::Intrinsic(Intrinsic::MAXIMUM),
        _ => return None,
    })
}

impl Float {
    /// The one class that the number is in.
    pub fn class(self) -> FpClass {
        let classes = match self {
            _ if self.is_signaling() => return FpClass::SNAN,
            _ if self.is_nan() => return FpClass::QNAN,
            _ if self.is_zero() => FpClass::ZERO,
            _ if self.is_infinite() => FpClass::INF,
            _ if self.is_denormal() => FpClass::SUBNORMAL,
            _ => FpClass::NORMAL,
        };
        classes & if self.is_negative() { FpClass::NEGATIVE } else { FpClass::POSITIVE }
    }
}
