//! An integer that only passes between an alloca and other memory is cut with the alloca, and needs no shifts.
//!
//! ```text
//! %pair = load i64, ptr %local           store i32 %real, ptr %p
//! store i64 %pair, ptr %p           =>   store i32 %imaginary, ptr (%p + 4)
//! ```

use std::ops::Range;

use truefold_analysis::memory::{constant_offset, underlying_object};
use truefold_ir::{Access, Editor, Inst, Opcode, Value};
use truefold_transform::piece_tags;

use super::bits::integer_of;
use super::rewrite::advance;

/// The access elsewhere that alone gives a store to an alloca its value, or that alone takes the value of a load.
pub(super) fn partner(editor: &Editor<'_>, access: Inst, alloca: Inst) -> Option<Inst> {
    let load = if editor.opcode(access) == Opcode::Load {
        access
    } else {
        editor.defined_by(editor.operand(access, 0), Opcode::Load)?
    };
    let store =
        editor.users(load).next().filter(|&it| editor.has_one_use(load) && editor.opcode(it) == Opcode::Store)?;
    let other = if access == load { store } else { load };
    // Another alloca that is accessed at known offsets will be cut by its own accesses.
    let has_unknown_offset = || {
        let base = editor.address(other).map(|address| constant_offset(editor, address).0);
        base.is_some_and(|base| editor.defined_by(base, Opcode::GetElementPtr).is_some())
    };
    // The alloca does not escape, so none of these can point into it.
    let is_elsewhere =
        underlying_object(editor, editor.address(other)?).as_inst().is_none_or(|object| match editor.opcode(object) {
            Opcode::Alloca => object != alloca && has_unknown_offset(),
            opcode => matches!(opcode, Opcode::Load | Opcode::Call | Opcode::Invoke),
        });
    (is_elsewhere && editor.op(other).access()?.is_plain()).then_some(other)
}

/// Does to some of its bytes what a [`partner`] does to all: stores `value`, or else loads them.
pub(super) fn piece(editor: &mut Editor<'_>, partner: Inst, bytes: Range<u64>, value: Option<Value>) -> Inst {
    let (whole, pointer) = editor.op(partner).access().zip(editor.address(partner)).expect("a load or a store");
    let (access, tags) =
        (Access::plain(whole.align.at_offset(bytes.start)), piece_tags(editor, partner, bytes.clone(), false));
    let builder = &mut editor.before(partner);
    let address = advance(builder, pointer, bytes.start);
    let piece = match value {
        Some(value) => builder.store(value, address, access),
        None => builder.load(integer_of(bytes.end - bytes.start), address, access),
    };
    editor.set_attachments(piece, tags);
    piece
}
