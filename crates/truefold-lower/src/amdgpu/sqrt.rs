//! Square roots of `float`s where an error of an ulp or more is allowed.
//!
//! ```text
//! call float @llvm.sqrt.f32(float %x), !fpmath !{float 1.0}   =>   call float @llvm.amdgcn.sqrt.f32(float %x)
//! ```
//!
//! The instruction flushes denormals. If `x` may be one, it is scaled first, and then 2 ulps must be allowed.

use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, Predicate, Type, Value};

use super::lanes::{self, call, number, scale, word};
use super::{Function, Step, Transform, allowed_ulps};

pub(super) const ROOT: Transform = Transform {
    step: Step { name: "expand_sqrt", about: "Uses the hardware's square root, within the allowed error." },
    run: expand,
};

fn expand(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, ty, ulps) = (editor.ctx, editor.ty(inst), allowed_ulps(editor, inst));
    let is_for_back_end = ulps < 1.0 || editor.flags(inst).contains(Flags::AFN);
    if ctx.scalar_type(ty) != Type::FLOAT || is_for_back_end || !lanes::is_countable(ctx, ty) {
        return None;
    }
    let radicand = editor.arguments(inst)[0];
    if function.may_flush(editor, radicand, inst) {
        return Some(lanes::map(&mut editor.before(inst), radicand, root));
    }
    (ulps >= 2.0).then(|| {
        let b = &mut editor.before(inst);
        let radicand = function.freeze_if_undef(b, radicand, inst);
        lanes::map(b, radicand, scaled_root)
    })
}

fn root(b: &mut Builder<'_, '_>, x: Value) -> Value {
    call(b, Flags::NONE, Intrinsic::AMDGCN_SQRT, &[x])
}

/// The instruction flushes denormals, so they are scaled up first.
fn scaled_root(b: &mut Builder<'_, '_>, x: Value) -> Value {
    let (ctx, tiny) = (b.ctx(), is_tiny(b, Flags::NONE, x));
    let up = b.select(tiny, word(ctx, 32), word(ctx, 0));
    let scaled = scale(b, Flags::NONE, x, up);
    let root = root(b, scaled);
    let down = b.select(tiny, word(ctx, -16), word(ctx, 0));
    scale(b, Flags::NONE, root, down)
}

/// Whether a `float` is below the least normal one.
pub(super) fn is_tiny(b: &mut Builder<'_, '_>, flags: Flags, x: Value) -> Value {
    b.fcmp(flags, Predicate::FOlt, x, number(b.ctx(), Type::FLOAT, f32::MIN_POSITIVE.into()))
}
