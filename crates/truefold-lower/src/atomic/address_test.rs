//! AMDGPU's flat atomics, sent different ways by the memory that the address turns out to be in.
//!
//! ```text
//! atomicrmw add ptr %p, i64 %x   =>           br (llvm.amdgcn.is.private %p), label %private, label %global
//!                                     private: ; a load, an add and a store in address space 5
//!                                     global:  atomicrmw add ptr %p, i64 %x
//! ```

use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, MdKind, Position, Type, Value};

use super::finish::Expansion;
use super::loops::open_blocks;
use super::plain::read_and_write;
use super::{Atomic, Kind};
use crate::target::amdgpu::{GLOBAL, LOCAL, PRIVATE};

/// What happens to an address that is not in scratch memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elsewhere {
    /// The atomic stays flat, and says that it cannot reach scratch memory.
    Flat,
    /// It becomes one atomic on local memory and one on global memory.
    LocalOrGlobal,
}

/// Makes an `atomicrmw` or a `cmpxchg` take a plain path if its address is in scratch memory.
pub(crate) fn test_address(editor: &mut Editor<'_>, atomic: &Atomic, elsewhere: Elsewhere) {
    let (ctx, expansion) = (editor.ctx, Expansion::of(editor, atomic));
    let b = &mut editor.before(atomic.inst);
    let names = ["atomicrmw.private", "atomicrmw.global", "atomicrmw.phi"];
    let (_, [private, global, join], end) = open_blocks(b, atomic, names, "atomicrmw.end");
    let is_in =
        |b: &mut Builder<'_, '_>, test, name| b.named(name).intrinsic(Flags::NONE, test, &[], &[atomic.address]);
    let mut arms = Vec::new();

    if elsewhere == Elsewhere::LocalOrGlobal {
        let [shared, other] =
            ["atomicrmw.shared", "atomicrmw.check.private"].map(|n| b.editor.add_block(n, Some(private)));
        let is_shared = is_in(b, Intrinsic::AMDGCN_IS_SHARED, "is.shared");
        b.branch(is_shared, shared, other);
        b.position = Position::End(shared);
        arms.push((copy_in_space(b, atomic, LOCAL).into(), shared));
        b.jump(join);
        b.position = Position::End(other);
    }
    let is_private = is_in(b, Intrinsic::AMDGCN_IS_PRIVATE, "is.private");
    b.branch(is_private, private, global);

    b.position = Position::End(private);
    let address = b.addrspacecast(atomic.address, Type::ptr(PRIVATE));
    let result = read_and_write(b, atomic, address);
    if atomic.kind != Kind::CmpXchg {
        b.editor.set_name(result, "loaded.private");
    }
    arms.push((result, private));
    b.jump(join);

    b.position = Position::End(global);
    let last = copy_in_space(b, atomic, if elsewhere == Elsewhere::Flat { atomic.address_space } else { GLOBAL });
    if elsewhere == Elsewhere::Flat {
        let bounds = [PRIVATE, PRIVATE + 1].map(|space| ctx.md_constant(ctx.small_int(Type::I32, space.into())));
        let marked = ctx.with_attachment(b.editor.attachments(last), MdKind::NOALIAS_ADDRSPACE, ctx.md_tuple(bounds));
        b.editor.set_attachments(last, marked);
    }
    arms.push((last.into(), global));
    b.jump(join);

    b.position = Position::End(join);
    let result: Value =
        if b.editor.is_used(atomic.inst) { b.phi(b.ty(atomic.inst), &arms).into() } else { last.into() };
    b.jump(end);
    editor.take_name(result, atomic.inst);
    if editor.is_used(atomic.inst) {
        editor.replace_uses(atomic.inst, result);
    }
    editor.erase(atomic.inst);
    expansion.mark_accesses(editor);
}

fn copy_in_space(b: &mut Builder<'_, '_>, atomic: &Atomic, space: u32) -> Inst {
    let address = b.addrspacecast(atomic.address, Type::ptr(space));
    let copy = b.editor.insert_copy(b.position, atomic.inst);
    b.editor.set_operand(copy, 0, address);
    copy
}
