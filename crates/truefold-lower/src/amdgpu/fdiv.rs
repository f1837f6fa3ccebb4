//! `fdiv` where an error of an ulp or more is allowed. The back end does the correctly rounded kind, and `afn`.
//!
//! ```text
//! fdiv float %x, %y, !fpmath !{float 2.5}   =>   call float @llvm.amdgcn.fdiv.fast(float %x, float %y)
//! ```
//!
//! That form is for a function that flushes denormals. In any other, `frexp` scales the operands first.

use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, Type, Value};

use super::lanes::{self, call, scale};
use super::rsq::Root;
use super::{Function, Step, Transform, allowed_ulps, flushes_floats};
use crate::target::amdgpu::Gpu;

pub(super) const DIVIDE: Transform = Transform {
    step: Step { name: "expand_fdiv", about: "Divides by way of the hardware's reciprocal, within the allowed error." },
    run: expand,
};

/// The error of a product with a reciprocal that is one ulp off.
const PRODUCT_ULPS: f64 = 2.5;

fn expand(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, ty, flags) = (editor.ctx, editor.ty(inst), editor.flags(inst));
    let [dividend, divisor] = [0, 1].map(|position| editor.operand(inst, position));
    let (root, ulps) = (Root::under(editor, inst), allowed_ulps(editor, inst));
    let applies = match ctx.scalar_type(ty) {
        Type::FLOAT => ulps >= 1.0 && (root.is_some() || !flags.contains(Flags::AFN)),
        Type::DOUBLE => root.is_some(),
        _ => false,
    };
    if !applies || function.options.disable_fdiv_expansion || !lanes::is_countable(ctx, ty) {
        return None;
    }
    let division =
        Division { gpu: function.gpu, flags, ulps, flushes: flushes_floats(editor), strict: function.options.strict };
    let b = &mut editor.before(inst);
    let [dividends, divisors] = [dividend, divisor].map(|operand| lanes::split(b, operand));
    let radicands = root.map(|root| lanes::split(b, root.radicand));
    let quotients = dividends.into_iter().zip(divisors).enumerate().map(|(index, (x, y))| {
        let unit = ctx.as_float(x).map(|x| x.to_f64()).filter(|x| x.abs() == 1.0).map(|x| x < 0.0);
        if let (Some(root), Some(radicands), Some(negative)) = (root, &radicands, unit) {
            return Some(root.reciprocal(function, b, radicands[index], negative));
        }
        let expanded = if b.ty(x) == Type::FLOAT { division.expand(b, x, y, unit) } else { None };
        expanded.or_else(|| ty.is_vector().then(|| keep(b, inst, x, y)))
    });
    let quotients = quotients.collect::<Option<_>>()?;
    Some(lanes::join(b, ty, quotients))
}

/// One lane of a division, as it was.
fn keep(b: &mut Builder<'_, '_>, original: Inst, x: Value, y: Value) -> Value {
    let quotient = b.fdiv(original, x, y);
    if let Some(quotient) = quotient.as_inst() {
        b.editor.set_attachments(quotient, b.editor.attachments(original));
    }
    quotient
}

/// A division of `float`s.
struct Division<'a> {
    gpu: Gpu<'a>,
    flags: Flags,
    ulps: f64,
    flushes: bool,
    strict: bool,
}

impl Division<'_> {
    /// If the dividend is 1 or -1, `unit` says whether it is negative.
    fn expand(&self, b: &mut Builder<'_, '_>, x: Value, y: Value, unit: Option<bool>) -> Option<Value> {
        let flags = self.flags;
        if let Some(negative) = unit {
            let y = if negative { b.fneg(flags, y) } else { y };
            return Some(self.reciprocal(b, y));
        }
        if flags.contains(Flags::ARCP) {
            let reciprocal = self.reciprocal(b, y);
            return Some(b.fmul(flags, x, reciprocal));
        }
        if self.ulps >= PRODUCT_ULPS && self.flushes {
            return Some(b.intrinsic(flags, Intrinsic::AMDGCN_FDIV_FAST, &[], &[x, y]).into());
        }
        // Working around the first generation's `frexp` costs more than a full division with a slow `fma`.
        let is_slow =
            self.gpu.has_fract_bug() && !self.gpu.has_fast_fma() && !flags.contains(Flags::NNAN | Flags::NINF);
        if is_slow || self.strict && self.ulps < PRODUCT_ULPS && !flags.contains(Flags::AFN) {
            return None;
        }
        let (divisor, divisor_exponent) = self.take_apart(b, y);
        let reciprocal = call(b, flags, Intrinsic::AMDGCN_RCP, &[divisor]);
        let (dividend, dividend_exponent) = self.take_apart(b, x);
        let product = b.fmul(flags, dividend, reciprocal);
        let exponent = b.sub(dividend_exponent, divisor_exponent);
        Some(scale(b, flags, product, exponent))
    }

    /// `1 / y`, to one ulp. The instruction flushes denormals, so where they count it gets only the fraction.
    fn reciprocal(&self, b: &mut Builder<'_, '_>, y: Value) -> Value {
        if self.flushes || self.flags.contains(Flags::AFN) {
            return call(b, self.flags, Intrinsic::AMDGCN_RCP, &[y]);
        }
        let (fraction, exponent) = self.take_apart(b, y);
        let exponent = b.neg(exponent);
        let reciprocal = call(b, self.flags, Intrinsic::AMDGCN_RCP, &[fraction]);
        scale(b, self.flags, reciprocal, exponent)
    }

    /// The fraction and the exponent of a `float`.
    fn take_apart(&self, b: &mut Builder<'_, '_>, value: Value) -> (Value, Value) {
        // Two instructions must see the same number.
        let value = if self.gpu.has_fract_bug() { b.freeze(value) } else { value };
        let parts = b.intrinsic(Flags::NONE, Intrinsic::FREXP, &[Type::FLOAT, Type::I32], &[value]);
        let fraction = b.extract_value(parts, &[0]);
        // The workaround is for the exponents of infinities and NaNs, which do not matter here.
        let exponent = if self.gpu.has_fract_bug() {
            b.intrinsic(Flags::NONE, Intrinsic::AMDGCN_FREXP_EXP, &[Type::I32, Type::FLOAT], &[value]).into()
        } else {
            b.extract_value(parts, &[1])
        };
        (fraction, exponent)
    }
}
