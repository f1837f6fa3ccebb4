//! `1 / sqrt(x)` and `-1 / sqrt(x)` as one operation.
//!
//! ```text
//! %s = call contract float @llvm.sqrt.f32(float %x)
//! fdiv contract float 1.0, %s                         =>   call float @llvm.amdgcn.rsq.f32(float %x)
//! ```
//!
//! For `float`, `!fpmath` must allow an ulp, and an `x` that may be denormal is scaled first.

use truefold_ir::{
    Builder, DenormalKind, Editor, Flags, FloatFormat, FpClass, Inst, Intrinsic, Predicate, Type, Value,
};

use super::Function;
use super::lanes::{call, number, word};
use super::sqrt::is_tiny;

/// A square root that may be fused with the division that is its only user.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub radicand: Value,
    division: Inst,
    root_flags: Flags,
}

impl Root {
    /// The divisor of an `fdiv`, if it is such a root.
    pub fn under(editor: &Editor<'_>, division: Inst) -> Option<Self> {
        let root = editor.operand(division, 1).as_inst()?;
        let root_flags = editor.flags(root);
        let fuses = (root_flags & editor.flags(division)).contains(Flags::CONTRACT)
            && editor.intrinsic_of(root) == Some(Intrinsic::SQRT)
            && editor.has_one_use(root);
        fuses.then(|| Self { radicand: editor.arguments(root)[0], division, root_flags })
    }

    /// The reciprocal of the root of `x`, which is one lane of the radicand.
    pub fn reciprocal(self, function: &mut Function<'_>, b: &mut Builder<'_, '_>, x: Value, negative: bool) -> Value {
        let own = b.editor.flags(self.division);
        // A root that is never infinite may still be zero, and then its reciprocal is.
        let is_finite = function.is_never(b.editor, x, FpClass::ZERO | FpClass::SUBNORMAL, self.division);
        let flags = own | (self.root_flags - Flags::NINF.when(!is_finite));
        if b.ty(x) == Type::DOUBLE {
            return self.refined(function, b, x, flags, negative);
        }
        if (own & self.root_flags).contains(Flags::AFN) || function.may_flush(b.editor, x, self.division) {
            let result = call(b, flags, Intrinsic::AMDGCN_RSQ, &[x]);
            return if negative { b.fneg(flags, result) } else { result };
        }
        let ctx = b.ctx();
        let (constant, sign) = (|value| number(ctx, Type::FLOAT, value), if negative { -1.0 } else { 1.0 });
        let x = function.freeze_if_undef(b, x, self.division);
        let tiny = is_tiny(b, flags, x);
        let factor = b.fast_select(flags, tiny, constant(4096.0 * 4096.0), constant(1.0));
        let scaled = b.fmul(flags, x, factor);
        let result = call(b, flags, Intrinsic::AMDGCN_RSQ, &[scaled]);
        let factor = b.fast_select(flags, tiny, constant(sign * 4096.0), constant(sign));
        b.fmul(flags, result, factor)
    }

    /// For a `double` the instruction gives only an estimate `y`. With `e = 1 - x * y * y`, the root's reciprocal is
    /// `y * (1 + e / 2 + 3 * e * e / 8 + ...)`.
    fn refined(
        self,
        function: &mut Function<'_>,
        b: &mut Builder<'_, '_>,
        x: Value,
        flags: Flags,
        negative: bool,
    ) -> Value {
        let [one, half, three_eighths] = [1.0, 0.5, 0.375].map(|value| number(b.ctx(), Type::DOUBLE, value).into());
        let (radicand, x) = (x, function.freeze_if_undef(b, x, self.division));
        let estimate = call(b, flags, Intrinsic::AMDGCN_RSQ, &[x]);
        // The estimate stands in for a zero or an infinity, whose product with it would be a NaN.
        let x = self
            .is_extreme(function, b, [radicand, x], flags)
            .map_or(x, |extreme| b.fast_select(flags, extreme, estimate, x));
        let negated = b.fneg(flags, estimate);
        let root = b.fmul(flags, x, negated);
        let error = call(b, flags, Intrinsic::FMA, &[root, estimate, one]);
        let signed = if negative { negated } else { estimate };
        let step = b.fmul(flags, error, signed);
        let weight = call(b, flags, Intrinsic::FMA, &[error, three_eighths, half]);
        call(b, flags, Intrinsic::FMA, &[step, weight, signed])
    }

    /// Tests `x`, which is the radicand or that frozen, for zero and positive infinity, unless it can be neither.
    fn is_extreme(
        self,
        function: &mut Function<'_>,
        b: &mut Builder<'_, '_>,
        [radicand, x]: [Value; 2],
        flags: Flags,
    ) -> Option<Value> {
        let ctx = b.ctx();
        let mode = ctx.denormal_mode(b.editor.function_attrs(), FloatFormat::Double).input;
        let zeros = FpClass::ZERO | if mode == DenormalKind::Ieee { FpClass::empty() } else { FpClass::SUBNORMAL };
        let own = b.editor.flags(self.division);
        let [may_be_zero, may_be_infinite] =
            [(own, zeros), (own | self.root_flags, FpClass::POS_INF)].map(|(flags, classes)| {
                !flags.contains(Flags::NINF) && !function.is_never(b.editor, radicand, classes, self.division)
            });
        if may_be_zero && may_be_infinite && mode != DenormalKind::Dynamic {
            let classes = word(ctx, (zeros | FpClass::POS_INF).bits().into());
            return Some(call(b, Flags::NONE, Intrinsic::IS_FPCLASS, &[x, classes]));
        }
        let [zero, infinite] = [(may_be_zero, 0.0), (may_be_infinite, f64::INFINITY)]
            .map(|(may, value)| may.then(|| b.fcmp(flags, Predicate::FOeq, x, number(ctx, Type::DOUBLE, value))));
        zero.into_iter().chain(infinite).reduce(|zero, infinite| b.or(zero, infinite))
    }
}
