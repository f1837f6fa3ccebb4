//! Each operation of a term, on constants.

use truefold_ir::{Float, FloatFormat, Int, Rounding};

use super::{FloatOp, Op, Round};

/// The value of an operation that is neither a constant nor a symbol. Operands that it lacks are ignored.
pub fn fold(op: Op, width: u32, [a, b, c]: [&Int; 3]) -> Int {
    match op {
        Op::Const(_) | Op::Symbol(_) => unreachable!("a leaf has no operation"),
        Op::Loose => a.clone(),
        Op::Not => !a,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::UDiv => a.udiv(b).unwrap_or_else(|| Int::all_ones(width)),
        Op::URem => a.urem(b).unwrap_or_else(|| a.clone()),
        Op::SDiv if b.is_zero() => Int::signed(width, if a.is_negative() { 1 } else { -1 }),
        Op::SDiv if b.is_all_ones() => -a,
        Op::SDiv => a.sdiv(b).expect("the divisor is neither 0 nor -1"),
        Op::SRem if b.is_all_ones() => Int::zero(width),
        Op::SRem => a.srem(b).unwrap_or_else(|| a.clone()),
        Op::Shl | Op::LShr if b.clamped(width) == width => Int::zero(width),
        Op::Shl => a.shl(b.clamped(width)),
        Op::LShr => a.lshr(b.clamped(width)),
        Op::AShr => a.ashr(b.clamped(width - 1)),
        Op::Eq => Int::from_bool(a == b),
        Op::Ult => Int::from_bool(a.cmp_unsigned(b).is_lt()),
        Op::Slt => Int::from_bool(a.cmp_signed(b).is_lt()),
        Op::Ite => if a.is_zero() { c } else { b }.clone(),
        Op::Concat => a.concat(b),
        Op::Extract(start) => a.extract(start, width),
        Op::SExt => a.sext(width),
        Op::Float(op, format) => fold_float(op, format, width, [a, b, c]),
    }
}

fn fold_float(op: FloatOp, format: FloatFormat, width: u32, [a, b, c]: [&Int; 3]) -> Int {
    let read = |format, bits: &Int| Float::from_bits(format, bits.to_u128().expect("no float is wider"));
    let float = |bits| read(format, bits);
    let result = match op {
        FloatOp::Add => float(a).add(float(b)),
        FloatOp::Mul => float(a).mul(float(b)),
        FloatOp::Div => float(a).div(float(b)),
        FloatOp::Rem => float(a).rem(float(b)),
        FloatOp::Fma => float(a).mul_add(float(b), float(c)),
        FloatOp::Sqrt => float(a).sqrt(),
        FloatOp::Scale => float(a).scale(b.to_i64().expect("the exponent is clamped") as i32),
        FloatOp::Integral(round) => float(a).round_to_integral(match round {
            Round::Even => Rounding::NearestTiesToEven,
            Round::Away => Rounding::NearestTiesToAway,
            Round::Up => Rounding::TowardPositive,
            Round::Down => Rounding::TowardNegative,
            Round::Zero => Rounding::TowardZero,
        }),
        FloatOp::Convert(from) => read(from, a).convert(format).0,
        FloatOp::FromInt { signed } => Float::from_int(format, a, signed).0,
        FloatOp::ToInt { signed } => return float(a).to_int(width, signed).unwrap_or_else(|| Int::zero(width)),
    };
    if result.is_nan() { Float::nan(format) } else { result }.to_int_bits()
}
