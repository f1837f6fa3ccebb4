//! The NVPTX intrinsics that convert a float to an integer or pick the lesser or greater of two. All are exact.
//!
//! A name lists the modifiers of the PTX instruction `cvt`, `min` or `max`, as in `llvm.nvvm.f2ui.rz.ftz`.

use super::float::flushed;
use super::{NoValue, Outcome, Scalar, intrinsic};
use crate::{DenormalKind, DenormalMode, Flags, Float, FloatFormat, Int, Intrinsic, Rounding, Type};

/// By the first part of the name, the operation that is meant, and the one under `.nan` if that differs.
const OPERATIONS: [(&[&str], Intrinsic, Option<Intrinsic>); 4] = [
    (&["f2i", "d2i", "f2ll", "d2ll"], Intrinsic::FPTOSI_SAT, None),
    (&["f2ui", "d2ui", "f2ull", "d2ull"], Intrinsic::FPTOUI_SAT, None),
    (&["fmin"], Intrinsic::MINIMUMNUM, Some(Intrinsic::MINIMUM)),
    (&["fmax"], Intrinsic::MAXIMUMNUM, Some(Intrinsic::MAXIMUM)),
];

const ROUNDINGS: [(&str, Rounding); 4] = [
    ("rn", Rounding::NearestTiesToEven),
    ("rz", Rounding::TowardZero),
    ("rm", Rounding::TowardNegative),
    ("rp", Rounding::TowardPositive),
];

/// The result, of type `ty`, of a target's intrinsic, if it is one of these. The function's denormal mode has no say.
pub(super) fn evaluate(id: Intrinsic, ty: Type, args: &[Float]) -> Option<Scalar> {
    let (head, modifiers) = id.name().strip_prefix("llvm.nvvm.")?.split_once('.')?;
    let &(_, plain, with_nan) = OPERATIONS.iter().find(|entry| entry.0.contains(&head))?;
    let has = |wanted: &str| modifiers.split('.').any(|modifier| modifier == wanted);
    let operand = |x| flushed(if has("ftz") { DenormalKind::PreserveSign } else { DenormalKind::Ieee }, x).ok();
    match *args {
        [x] => {
            let rounding = ROUNDINGS.iter().find(|entry| has(entry.0))?.1;
            convert(plain, ty, operand(x)?.round_to_integral(rounding)).ok()
        }
        [x, y] if has("f") || has("d") => {
            let picks = with_nan.filter(|_| has("nan")).unwrap_or(plain);
            let pair = [operand(x)?, operand(y)?].map(|z| if has("abs") { z.abs() } else { z }.into());
            let Ok(Scalar::Float(picked)) = generic(picks, ty, &pair) else { return None };
            Some(Scalar::Float(match picked.format() {
                FloatFormat::Single if picked.is_nan() => Float::from_bits(FloatFormat::Single, 0x7fff_ffff),
                // Which NaN the instruction on `double` gives is left to the hardware.
                _ if picked.is_nan() => return None,
                _ if has("xorsign") => picked.with_sign(x.is_negative() != y.is_negative()),
                _ => picked,
            }))
        }
        _ => None,
    }
}

/// A NaN gives zero if both types have 32 bits, and otherwise the top bit alone.
fn convert(saturating: Intrinsic, ty: Type, whole: Float) -> Outcome {
    let width = ty.int_width().ok_or(NoValue::Unknown)?;
    let is_wide = width.max(whole.format().width()) == 64;
    if whole.is_nan() && is_wide { Ok(Int::signed_min(width).into()) } else { generic(saturating, ty, &[whole.into()]) }
}

fn generic(id: Intrinsic, ty: Type, args: &[Scalar]) -> Outcome {
    intrinsic(id, Flags::NONE, ty, DenormalMode::IEEE, args)
}
