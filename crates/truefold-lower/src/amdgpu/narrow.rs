//! Wide sums and products whose results fit in fewer registers.
//!
//! ```text
//! add i64 %x, %y   =>   zext (add i32 (trunc %x), (trunc %y)) to i64      ; if the sum is below 2^32
//! ```

use truefold_ir::{Editor, Flags, Inst, Opcode, Type, Value};

use super::{Function, Step, Transform};

pub(super) const NARROW: Transform = Transform {
    step: Step { name: "narrow_arithmetic", about: "A result whose high bits are zero needs only the low ones." },
    run: narrow,
};

fn narrow(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, opcode, ty) = (editor.ctx, editor.opcode(inst), editor.ty(inst));
    let width = ctx.lane_width(ty).filter(|&width| width > 32)?;
    let bits = width - function.known(editor, inst.into(), inst)?.leading_zeros();
    // A 64-bit sum saves less than its extension costs.
    let widths: &[u32] = if opcode == Opcode::Mul { &[32, 64] } else { &[32] };
    let narrow = widths.iter().find(|&&narrow| bits <= narrow && narrow < width)?;
    let narrow = ctx.with_scalar_type(ty, Type::int(*narrow));
    let b = &mut editor.before(inst);
    let [x, y] = [0, 1].map(|position| b.trunc(b.editor.operand(inst, position), narrow));
    let result = b.binary(opcode, Flags::NONE, x, y);
    Some(b.zext(result, ty))
}
