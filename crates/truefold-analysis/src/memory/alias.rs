//! Alias analysis: whether two accesses may overlap, from the objects and offsets of their addresses, and from their
//! metadata.
//!
//! ```text
//! %local = alloca [2 x i32]
//! %second = getelementptr i32, ptr %local, i64 1
//! store i32 0, ptr %local         ; apart from %second by its offset, and from any argument by its object
//! call void @unknown()            ; touches neither, since the address of %local does not escape
//! ```
//!
//! It looks at one function, and follows a pointer through a bounded number of steps.

use rustc_hash::FxHashMap;
use truefold_ir::{
    AtomicOrdering, Attachments, AttrKind, Editor, GlobalKind, Inst, Intrinsic, MdKind, MemoryAccess, MemoryKind,
    Opcode, Value, ValueKind,
};

use super::escape::escapes;
use super::location::{Location, Region};
use super::pointer::object_size;

/// Answers questions about memory in one function. It remembers which objects escape, which only an edit that merges
/// two objects can make false, so it need not hear of others.
#[derive(Default)]
pub struct Aliases {
    escaping: FxHashMap<Value, bool>,
    marked_apart: FxHashMap<(Attachments, Attachments), bool>,
}

impl Aliases {
    /// Whether two regions may share a byte.
    pub fn may_overlap(&mut self, editor: &Editor<'_>, first: Region, second: Region) -> bool {
        self.may_alias(editor, &Location::new(editor, first), &Location::new(editor, second))
    }

    /// Whether an instruction may change a region, or let another thread's change to it be seen.
    pub fn may_clobber(&mut self, editor: &Editor<'_>, inst: Inst, region: Region) -> bool {
        editor.may_write(editor.ctx, inst) && self.may_write_at(editor, inst, &Location::new(editor, region))
    }

    /// Whether an instruction may read a region, or let another thread do so.
    pub fn may_read(&mut self, editor: &Editor<'_>, inst: Inst, region: Region) -> bool {
        editor.may_read(editor.ctx, inst) && self.may_read_at(editor, inst, &Location::new(editor, region))
    }

    /// [`Self::may_overlap`] for addresses that have been taken apart.
    pub fn may_alias(&mut self, editor: &Editor<'_>, first: &Location, second: &Location) -> bool {
        if let Some(overlaps) = first.overlaps(editor, second) {
            return overlaps;
        }
        let are_apart = first.object != second.object
            && (self.is_apart(editor, first.object, second) || self.is_apart(editor, second.object, first));
        !are_apart && !self.are_marked_apart(editor, first.tags, second.tags)
    }

    fn are_marked_apart(&mut self, editor: &Editor<'_>, first: Attachments, second: Attachments) -> bool {
        let find = || editor.ctx.are_marked_apart(first, second);
        !first.is_empty() && !second.is_empty() && *self.marked_apart.entry((first, second)).or_insert_with(find)
    }

    /// Whether `object` is an allocation that a location, which is derived from another pointer, cannot lie in.
    fn is_apart(&mut self, editor: &Editor<'_>, object: Value, other: &Location) -> bool {
        if !is_identified(editor, object) {
            return false;
        }
        let comes_from_outside = match other.object.kind() {
            _ if is_identified(editor, other.object) => return true,
            ValueKind::Inst(inst) => {
                use Opcode::{Call, ExtractValue, IntToPtr, Invoke, Load};
                matches!(editor.opcode(inst), Load | IntToPtr | Call | Invoke | ExtractValue)
                    && self.is_private(editor, object)
            }
            ValueKind::Arg(_) => !object.is_const(),
            _ => editor.defined_by(object, Opcode::Alloca).is_some(),
        };
        comes_from_outside || other.size.zip(object_size(editor, object)).is_some_and(|(size, room)| size > room)
    }

    /// Whether an object is an alloca, a new heap block or a `noalias` argument that only the function's own
    /// pointers to it can reach.
    pub fn is_private(&mut self, editor: &Editor<'_>, object: Value) -> bool {
        !object.is_const()
            && is_identified(editor, object)
            && !*self.escaping.entry(object).or_insert_with(|| escapes(editor, object))
    }

    /// [`Self::may_clobber`] for an address that has been taken apart.
    pub fn may_write_at(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        editor.may_write(editor.ctx, inst)
            && !is_never_written(editor, location.object)
            && self.may_access(editor, inst, location, MemoryAccess::Write)
    }

    /// [`Self::may_read`] for an address that has been taken apart.
    pub fn may_read_at(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        editor.may_read(editor.ctx, inst) && self.may_access(editor, inst, location, MemoryAccess::Read)
    }

    fn may_access(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location, how: MemoryAccess) -> bool {
        if editor.opcode(inst).is_call() {
            return self.call_may_access(editor, inst, location, how);
        }
        let Some(access) = editor.op(inst).access() else { return true };
        // A caller may share what it passes as `noalias` with another thread, and wait for that.
        let orders = access.ordering > AtomicOrdering::Unordered;
        orders && (location.object.as_arg().is_some() || !self.is_private(editor, location.object))
            || Region::of(editor, inst).is_some_and(|own| self.may_alias(editor, &Location::new(editor, own), location))
    }

    fn call_may_access(&mut self, editor: &Editor<'_>, call: Inst, location: &Location, how: MemoryAccess) -> bool {
        let (ctx, effects) = (editor.ctx, editor.call_effects(editor.ctx, call));
        let touches = |kind| if how.writes() { effects.access(kind).writes() } else { effects.access(kind).reads() };
        let intrinsic = editor.intrinsic_of(call);
        if intrinsic == Some(Intrinsic::STACKRESTORE) || editor.call_has(ctx, call, AttrKind::ReturnsTwice) {
            return true;
        }
        if matches!(intrinsic, Some(Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE)) {
            let own = if how.writes() { Region::written_by(editor, call) } else { Region::read_by(editor, call) };
            return own.is_some_and(|own| self.may_alias(editor, &Location::new(editor, own), location));
        }
        let tags = editor.attachments(call);
        if !tags.is_empty() && ctx.have_other_scopes(tags, location.tags) {
            return false;
        }
        // `errno` is an `int`.
        let may_be_errno = || location.size.is_none_or(|size| size <= 4);
        if (touches(MemoryKind::Other) || touches(MemoryKind::Errno) && may_be_errno())
            && !self.is_private(editor, location.object)
        {
            return true;
        }
        editor.arguments(call).iter().enumerate().any(|(position, &address)| {
            let has = |kind| editor.param_has(ctx, call, position, kind);
            let is_used_so = || match how.writes() {
                true => {
                    touches(MemoryKind::Argument)
                        && ![AttrKind::ByVal, AttrKind::ReadNone, AttrKind::ReadOnly].into_iter().any(has)
                }
                false => {
                    has(AttrKind::ByVal)
                        || touches(MemoryKind::Argument) && !has(AttrKind::ReadNone) && !has(AttrKind::WriteOnly)
                }
            };
            ctx.scalar_type(editor.ty(address)).is_ptr()
                && is_used_so()
                && self.may_alias(editor, &Location::new(editor, Region::around(address)), location)
        })
    }
}

/// Whether nothing may write to an object while the function runs: a constant, or what `&T` points to in Rust.
pub fn is_never_written(editor: &Editor<'_>, object: Value) -> bool {
    let ctx = editor.ctx;
    match object.kind() {
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly)
        }
        _ => ctx.as_global(object).and_then(|global| ctx.global(global).variable()).is_some_and(|it| it.constant),
    }
}

/// The metadata of an access, less what holds only within one iteration of a loop.
pub fn across_iterations(editor: &Editor<'_>, tags: Attachments) -> Attachments {
    editor.ctx.filter_attachments(tags, |kind, _| !matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS))
}

/// Whether a pointer is the start of an object that no other such pointer reaches.
pub fn is_identified(editor: &Editor<'_>, object: Value) -> bool {
    let ctx = editor.ctx;
    match object.kind() {
        ValueKind::Inst(inst) if editor.opcode(inst).is_call() => editor.result_has(ctx, inst, AttrKind::NoAlias),
        ValueKind::Inst(inst) => editor.opcode(inst) == Opcode::Alloca,
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal)
        }
        _ => ctx.as_global(object).is_some_and(|global| matches!(ctx.global(global).kind, GlobalKind::Variable(_))),
    }
}
