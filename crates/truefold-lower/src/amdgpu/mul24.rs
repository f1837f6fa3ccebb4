//! Multiplication of 24-bit operands, which the vector unit does four times as fast as that of whole words.
//!
//! ```text
//! mul i32 %x, %y   =>   call i32 @llvm.amdgcn.mul.u24(i32 %x, i32 %y)      ; if both are below 2^24
//! ```

use truefold_ir::{Editor, Flags, Inst, Intrinsic, Type, Value};

use super::{Function, Step, Transform, lanes};

pub(super) const MULTIPLY: Transform = Transform {
    step: Step { name: "multiply_24_bits", about: "A divergent product of 24-bit operands has its own instruction." },
    run: multiply,
};

fn multiply(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, ty) = (editor.ctx, editor.ty(inst));
    let width = ctx.lane_width(ty)?;
    if !function.options.mul24 || width <= 16 && function.gpu.has_16_bit_insts() || !lanes::is_countable(ctx, ty) {
        return None;
    }
    let operands = [0, 1].map(|position| editor.operand(inst, position));
    let known = [function.known(editor, operands[0], inst)?, function.known(editor, operands[1], inst)?];
    let signed = known.iter().any(|known| width - known.leading_zeros() > 24);
    // The scalar unit, which takes uniform values, has only the full multiplication.
    if signed && known.iter().any(|known| width - known.sign_bits() >= 24) || function.is_uniform(editor, inst) {
        return None;
    }
    let id = if signed { Intrinsic::AMDGCN_MUL_I24 } else { Intrinsic::AMDGCN_MUL_U24 };
    let b = &mut editor.before(inst);
    let [left, right] = operands.map(|operand| lanes::split(b, operand));
    let products = left.into_iter().zip(right).map(|(x, y)| {
        let words = [x, y].map(|factor| b.resize(factor, Type::I32, signed));
        let product = b.intrinsic(Flags::NONE, id, &[if width > 32 { Type::I64 } else { Type::I32 }], &words);
        b.resize(product, ctx.scalar_type(ty), signed)
    });
    let products = products.collect();
    Some(lanes::join(b, ty, products))
}
