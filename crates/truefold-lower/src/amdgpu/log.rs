//! Logarithms of `half`s, computed in `half` where the allowed error permits. Otherwise the back end uses `float`.
//!
//! ```text
//! call half @llvm.log.f16(half %x), !fpmath !{float 2.0}   =>   fmul half (log2 %x), ln(2)
//! ```

use std::f64::consts::{LN_2, LOG10_2};

use truefold_ir::{Editor, Flags, Inst, Intrinsic, Type, Value};

use super::lanes::{call, number};
use super::{Function, Step, Transform, allowed_ulps};

pub(super) const LOGARITHM: Transform = Transform {
    step: Step { name: "expand_log", about: "A logarithm is a multiple of the binary one, within the allowed error." },
    run: expand,
};

/// Just above the largest error of the product, over all `half`s.
const ULPS: f64 = 1.795;

fn expand(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, ty, flags) = (editor.ctx, editor.ty(inst), editor.flags(inst));
    let is_for_back_end = allowed_ulps(editor, inst) < ULPS || flags.contains(Flags::AFN);
    if ctx.scalar_type(ty) != Type::HALF || is_for_back_end || !function.gpu.has_16_bit_insts() {
        return None;
    }
    let factor = if editor.intrinsic_of(inst) == Some(Intrinsic::LOG) { LN_2 } else { LOG10_2 };
    let x = editor.arguments(inst)[0];
    let b = &mut editor.before(inst);
    let binary = call(b, flags, Intrinsic::LOG2, &[x]);
    Some(b.fmul(flags, binary, number(ctx, ty, factor)))
}
