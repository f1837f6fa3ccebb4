//! Intrinsics of single targets whose values at constants are plain. AMDGPU's other folds are in `amdgpu`.

use truefold_ir::{Const, Context, Editor, Inst, Opcode, Type, Value};
use truefold_transform::require;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    // llvm.arm.mve.vctp32(1)  =>  <true, false, false, false>
    name: "target_constant",
    about: "A target's conversion to an integer, mask of lanes or extreme of a wave is a constant at constants.",
    llvm: &["ConstantFoldCall"],
    on: On::Over(Operands::TARGET_INTRINSIC, &On::Opcodes(&[Opcode::Call])),
    stage: Stage::Simplify,
    run: target_constant,
}];

fn target_constant(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let id = cx.ed.intrinsic_of(call).filter(|id| id.is_target_specific())?;
    let (ctx, ty, first) = (cx.ctx, cx.ed.ty(call), cx.ed.arguments(call).first()?.as_const()?);
    let name = id.name().strip_prefix("llvm.")?;
    let constant = match name {
        "arm.mve.vctp8" | "arm.mve.vctp16" | "arm.mve.vctp32" | "arm.mve.vctp64" => {
            let count = ctx.as_int(first)?.clamped(u32::MAX);
            ctx.aggregate(ty, &(0..ctx.fixed_lanes(ty)?).map(|lane| ctx.bool(lane < count)).collect::<Vec<_>>())
        }
        "amdgcn.wave.reduce.umin" | "amdgcn.wave.reduce.umax" => ctx.as_int(first).and(Some(first))?,
        "wasm.trunc.signed" | "wasm.trunc.unsigned" => truncated(ctx, first.into(), ty, name == "wasm.trunc.signed")?,
        _ => {
            let conversion = name.strip_prefix("x86.sse.cvt").or_else(|| name.strip_prefix("x86.sse2.cvt"))?;
            let (lane, rounds) = (ctx.member(first, 0)?, !conversion.starts_with('t'));
            require(matches!(conversion.trim_start_matches('t').trim_end_matches("64"), "ss2si" | "sd2si"))?;
            // The rounding mode is not known, and a strict function may read the flag for an inexact result.
            require(ctx.as_float(lane)?.is_integer() || !rounds && !cx.ed.policy().is_strict_float())?;
            truncated(ctx, lane.into(), ty, true)?
        }
    };
    Some(constant.into())
}

/// Whether a call's only effect is to trap where it has no value, so that it can go once its value is known.
pub(crate) fn traps_or_converts(ed: &Editor<'_>, call: Inst) -> bool {
    ed.intrinsic_of(call).is_some_and(|id| id.name().starts_with("llvm.wasm.trunc."))
}

/// A float without its fraction, if the type holds that. Else targets trap, or give a value of their own.
fn truncated(ctx: &Context, float: Value, ty: Type, signed: bool) -> Option<Const> {
    Some(ctx.int(ty, ctx.as_float(float)?.to_int(ty.int_width()?, signed)?))
}
