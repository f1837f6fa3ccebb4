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

/// [`fold`] for the commonest operations, on widths and words. Nothing is wider than 64 bits.
#[inline]
pub fn fold_words(op: Op, width: u32, [(a_width, a), (b_width, b), (_, c)]: [(u32, u64); 3]) -> Option<u64> {
    let signed = |word: u64| (word << (64 - a_width)) as i64 >> (64 - a_width);
    let word = match op {
        Op::Loose => a,
        Op::Not => !a,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Shl => a.unbounded_shl(b.min(64) as u32),
        Op::LShr => a.unbounded_shr(b.min(64) as u32),
        Op::AShr => (signed(a) >> b.min(63)) as u64,
        Op::Eq => (a == b).into(),
        Op::Ult => (a < b).into(),
        Op::Slt => (signed(a) < signed(b)).into(),
        Op::Ite if a == 0 => c,
        Op::Ite => b,
        Op::Concat => a << b_width | b,
        Op::Extract(start) => a >> start,
        Op::SExt => signed(a) as u64,
        _ => return None,
    };
    Some(word & u64::MAX >> (64 - width))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::Sampler;

    #[test]
    fn words_fold_as_numbers_do() {
        use Op::*;
        let mut sampler = Sampler::new(Vec::new());
        for width in [1, 2, 7, 8, 31, 32, 33, 63, 64].repeat(500) {
            let ([a, b, c], bit) = ([width; 3].map(|width| sampler.int(width)), sampler.int(1));
            let alike = [Loose, Not, And, Or, Xor, Add, Sub, Mul, Shl, LShr, AShr].map(|op| (op, width, &a));
            let others = [(Eq, 1, &a), (Ult, 1, &a), (Slt, 1, &a), (Ite, width, &bit), (SExt, 64, &a)];
            let resized = [(Extract(width / 2), width - width / 2, &a), (Concat, width + 1, &bit)];
            for (op, width, first) in alike.into_iter().chain(others).chain(resized).filter(|it| it.1 <= 64) {
                let words = [first, &b, &c].map(|int| (int.width(), int.low_word()));
                assert_eq!(fold_words(op, width, words), fold(op, width, [first, &b, &c]).to_u64(), "{op:?} {words:?}");
            }
        }
    }
}
