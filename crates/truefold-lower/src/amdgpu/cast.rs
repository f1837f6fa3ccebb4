//! Casts between flat addresses and local or scratch ones. Their null pointers differ, so a cast tests for null.
//!
//! ```text
//! %local = alloca i32, addrspace(5)
//! addrspacecast ptr addrspace(5) %local to ptr   =>   call ptr @llvm.amdgcn.addrspacecast.nonnull(%local)
//! ```

use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::underlying_object;
use truefold_ir::{AttrKind, ConstKind, Editor, Flags, Inst, Intrinsic, Linkage, MdKind, Opcode, Value, ValueKind};

use super::{Function, Step, Transform};
use crate::target::amdgpu::{FLAT, LOCAL, PRIVATE};

pub(super) const NON_NULL: Transform = Transform {
    step: Step { name: "cast_non_null", about: "A cast of a pointer that is not null needs no test." },
    run: cast,
};

const UNTESTED_CAST: Intrinsic = Intrinsic::named("llvm.amdgcn.addrspacecast.nonnull");

/// How many phis, selects and objects are looked at for one cast.
const MAX_SOURCES: usize = 64;

fn cast(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let pointer = editor.operand(inst, 0);
    let types = [editor.ty(inst), editor.ty(pointer)];
    let ((FLAT, LOCAL | PRIVATE) | (LOCAL | PRIVATE, FLAT)) = (types[0].address_space()?, types[1].address_space()?)
    else {
        return None;
    };
    let mut sources: SmallVec<[Value; 8]> = smallvec![underlying_object(editor, pointer)];
    let mut next = 0;
    while let Some(&source) = sources.get(next) {
        next += 1;
        let choices = match source.as_inst().map(|inst| (editor.opcode(inst), editor.operands(inst))) {
            Some((Opcode::Phi, operands)) => operands,
            Some((Opcode::Select, operands)) => &operands[1..],
            _ if is_object(editor, source) => &[],
            _ if editor.ty(source) == types[1] && has_other_bits(function, editor, source, inst) => &[],
            _ => return None,
        };
        for &choice in choices.iter().filter(|choice| choice.as_block().is_none()) {
            let object = underlying_object(editor, choice);
            if !sources.contains(&object) {
                sources.push(object);
            }
            if sources.len() > MAX_SOURCES {
                return None;
            }
        }
    }
    Some(editor.before(inst).intrinsic(Flags::NONE, UNTESTED_CAST, &types, &[pointer]).into())
}

/// Whether a pointer is the address of something, or is said not to be null.
fn is_object(editor: &Editor<'_>, pointer: Value) -> bool {
    let ctx = editor.ctx;
    match pointer.kind() {
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            attrs.has(AttrKind::NonNull)
                || attrs.dereferenceable() > 0 && editor.ty(pointer).address_space() == Some(FLAT)
        }
        ValueKind::Inst(inst) => {
            editor.opcode(inst) == Opcode::Alloca || ctx.attachment(editor.attachments(inst), MdKind::NONNULL).is_some()
        }
        _ => match ctx.as_const(pointer) {
            Some(&ConstKind::Global(global)) => ctx.global(global).linkage != Linkage::ExternWeak,
            other => matches!(other, Some(ConstKind::BlockAddress(..))),
        },
    }
}

/// Whether a pointer's bits differ from those of null: zero for a flat address, and otherwise all ones.
fn has_other_bits(function: &mut Function<'_>, editor: &Editor<'_>, pointer: Value, at: Inst) -> bool {
    let is_flat = editor.ty(pointer).address_space() == Some(FLAT);
    function
        .known(editor, pointer, at)
        .is_some_and(|known| if is_flat { known.ones() != 0 } else { known.zeros() != 0 })
}
