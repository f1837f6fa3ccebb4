//! Seeing through a short `memcpy`. A copy keeps poison and pointers byte by byte, so no load can stand for it; but a
//! neighbouring access tells which value its bytes are.

use truefold_ir::{Access, Align, Editor, Inst, Intrinsic, Type, Value};
use truefold_transform::piece_tags;

/// The longest copy that is taken for one value.
const MAX_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct ShortCopy {
    pub call: Inst,
    pub target: Value,
    pub source: Value,
    bytes: u64,
}

impl ShortCopy {
    pub fn of(editor: &Editor<'_>, call: Inst) -> Option<Self> {
        editor.intrinsic_of(call).filter(|&it| it == Intrinsic::MEMCPY || it == Intrinsic::MEMMOVE)?;
        let &[target, source, length, _] = editor.arguments(call) else { return None };
        let bytes = editor.ctx.as_int(length)?.to_u64().filter(|bytes| (1..=MAX_BYTES).contains(bytes))?;
        (!editor.is_volatile(call)).then_some(Self { call, target, source, bytes })
    }

    /// Whether a value of this type has exactly the bits that are copied.
    pub fn moves(self, editor: &Editor<'_>, ty: Type) -> bool {
        !ty.is_aggregate() && editor.ctx.size_in_bits(ty) == Some(8 * self.bytes)
    }

    fn access(self, editor: &Editor<'_>, argument: usize) -> Access {
        let [attrs, _] = editor.call_attrs(editor.ctx, self.call);
        Access::plain(editor.ctx.param_attrs(attrs, argument).align().unwrap_or(Align::ONE))
    }

    /// ```text
    /// store i64 %v, ptr %s          store i64 %v, ptr %s
    /// memcpy(%d, %s, 8)        =>   store i64 %v, ptr %d
    /// ```
    pub fn store_instead(self, editor: &mut Editor<'_>, value: Value) -> Inst {
        let (access, tags) = (self.access(editor, 0), piece_tags(editor, self.call, 0..self.bytes, false));
        let store = editor.before(self.call).store(value, self.target, access);
        editor.set_attachments(store, tags);
        editor.erase(self.call);
        store
    }

    /// ```text
    /// memcpy(%d, %s, 8)             %v = load i64, ptr %s
    /// %v = load i64, ptr %d    =>   memcpy(%d, %s, 8)
    /// ```
    pub fn load_source(self, editor: &mut Editor<'_>, ty: Type) -> Inst {
        let (access, tags) = (self.access(editor, 1), piece_tags(editor, self.call, 0..self.bytes, false));
        let load = editor.before(self.call).load(ty, self.source, access);
        editor.set_attachments(load, tags);
        load
    }
}
