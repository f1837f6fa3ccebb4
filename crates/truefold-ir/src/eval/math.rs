//! The functions of C's `math.h`. They are computed in `double` by the `libm` crate, alike on every host.

use crate::{Float, FloatFormat, Rounding};

type Unary = fn(f64) -> f64;

const UNARY: [(&str, Unary); 24] = [
    ("acos", libm::acos),
    ("acosh", libm::acosh),
    ("asin", libm::asin),
    ("asinh", libm::asinh),
    ("atan", libm::atan),
    ("atanh", libm::atanh),
    ("cbrt", libm::cbrt),
    ("cos", libm::cos),
    ("cosh", libm::cosh),
    ("erf", libm::erf),
    ("exp", libm::exp),
    ("exp10", |x| libm::pow(10.0, x)),
    ("exp2", libm::exp2),
    ("expm1", libm::expm1),
    ("log", libm::log),
    ("log10", libm::log10),
    ("log1p", libm::log1p),
    ("log2", libm::log2),
    ("logb", |x| if x == 0.0 || !x.is_finite() { libm::log2(x.abs()) } else { libm::ilogb(x).into() }),
    ("sin", libm::sin),
    ("sinh", libm::sinh),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
    ("tgamma", libm::tgamma),
];

/// A function that no standard requires to be correctly rounded, in a format no wider than `double`.
pub(super) fn approximate(name: &[u8], args: &[Float]) -> Option<Float> {
    let format = args.first()?.format();
    if format.width() > FloatFormat::Double.width() {
        return None;
    }
    let result = match (name, args) {
        (b"pow", [x, y]) => libm::pow(x.to_f64(), y.to_f64()),
        (b"atan2", [y, x]) => libm::atan2(y.to_f64(), x.to_f64()),
        (_, [x]) => UNARY.iter().find(|entry| entry.0.as_bytes() == name)?.1(x.to_f64()),
        _ => return None,
    };
    // The bits of a NaN that the host's arithmetic made would differ between hosts.
    let nan = || args.iter().find(|arg| arg.is_nan()).map_or(Float::nan(format), |nan| nan.quieted());
    Some(if result.is_nan() { nan() } else { Float::from_f64(format, result) })
}

/// What the C function `name`, less its `f` or `l` suffix, returns for arguments of one format.
///
/// It is `None` for an unknown function, and where the call might set `errno`.
pub fn library_call(name: &[u8], args: &[Float]) -> Option<Float> {
    let rounded = |x: &Float, rounding| Some(x.round_to_integral(rounding));
    let result = match (name, args) {
        (b"fabs", [x]) => return Some(x.abs()),
        (b"copysign", [x, sign]) => return Some(x.with_sign(sign.is_negative())),
        (b"floor", [x]) => return rounded(x, Rounding::TowardNegative),
        (b"ceil", [x]) => return rounded(x, Rounding::TowardPositive),
        (b"trunc", [x]) => return rounded(x, Rounding::TowardZero),
        (b"round", [x]) => return rounded(x, Rounding::NearestTiesToAway),
        (b"rint" | b"nearbyint" | b"roundeven", [x]) => return rounded(x, Rounding::NearestTiesToEven),
        (b"fmod", [x, y]) => return Some(x.rem(*y)).filter(|rest| !rest.is_nan() || x.is_nan() || y.is_nan()),
        (b"remainder", [x, y]) => {
            return Some(x.ieee_rem(*y)).filter(|rest| !rest.is_nan() || x.is_nan() || y.is_nan());
        }
        (b"sqrt", [x]) => x.sqrt(),
        _ => approximate(name, args)?,
    };
    let any = |test: fn(Float) -> bool| args.iter().any(|&arg| test(arg));
    let exact_zero =
        any(Float::is_zero) || any(Float::is_infinite) || name.starts_with(b"log") || name.starts_with(b"acos");
    let is_error = match result {
        _ if result.is_nan() => !any(Float::is_nan),
        _ if result.is_infinite() => !any(Float::is_infinite) || any(Float::is_zero),
        _ if result.is_zero() => !exact_zero,
        _ => result.is_denormal(),
    };
    (!is_error).then_some(result)
}
