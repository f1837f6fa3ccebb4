//! Small loads from constant memory. The scalar unit loads only whole words, and an aligned word is all there or not at all.
//!
//! ```text
//! load i8, ptr addrspace(4) %p, align 4   =>   trunc (load i32, ptr addrspace(4) %p, align 4) to i8
//! ```

use truefold_ir::{Access, Align, Context, Editor, Inst, Md, MdKind, Type, Value};

use super::{Function, Step, Transform};
use crate::target::amdgpu::{CONSTANT, CONSTANT_32_BIT};

pub(super) const WIDEN: Transform = Transform {
    step: Step { name: "widen_load", about: "A small uniform load from constant memory reads its whole word." },
    run: widen,
};

fn widen(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    if !function.options.widen_constant_loads || !editor.policy().may_speculate_loads() {
        return None;
    }
    let (ctx, ty, address) = (editor.ctx, editor.ty(inst), editor.address(inst)?);
    let (access, word) = (editor.op(inst).access()?, Align::from_bytes(4)?);
    let bits = ctx.size_in_bits(ty).filter(|&bits| bits < 32)? as u32;
    let lane = ctx.scalar_type(ty);
    let applies = matches!(editor.ty(address).address_space()?, CONSTANT | CONSTANT_32_BIT)
        && (lane.is_int() || lane.is_float())
        && access.is_plain()
        && access.align >= word
        && function.is_uniform(editor, inst);
    if !applies {
        return None;
    }
    let metadata = editor.attachments(inst);
    let range = ctx.attachment(metadata, MdKind::RANGE).filter(|_| ty.is_int()).and_then(|md| wide_range(ctx, md));
    let metadata = ctx.with_attachment(ctx.with_attachment(metadata, MdKind::NOUNDEF, None), MdKind::RANGE, range);
    let b = &mut editor.before(inst);
    let wide = b.load(Type::I32, address, Access::plain(word));
    b.editor.set_attachments(wide, metadata);
    let low = b.trunc(wide, Type::int(bits));
    Some(b.bitcast(low, ty))
}

/// Whatever the high bits hold, the word is no less than the least value of its low ones.
fn wide_range(ctx: &Context, range: Md) -> Option<Md> {
    let bounds = ctx.node(range)?.items().map(|item| ctx.as_int(ctx.md_as_constant(item?)?)?.to_u64());
    let bounds = bounds.collect::<Option<Vec<_>>>()?;
    let least = |&[low, high]: &[u64; 2]| if low < high || high == 0 { low } else { 0 };
    let least = bounds.as_chunks().0.iter().map(least).min().filter(|&least| least > 0)?;
    Some(ctx.md_tuple([least as i64, 0].map(|bound| ctx.md_constant(ctx.small_int(Type::I32, bound)))))
}
