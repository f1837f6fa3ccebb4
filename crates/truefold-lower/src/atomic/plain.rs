//! Atomics as plain code.
//!
//! ```text
//! %old = atomicrmw add ptr %p, i32 %x seq_cst   =>   %old = load i32, ptr %p
//!                                                    store i32 (add %old, %x), ptr %p
//! ```

use truefold_ir::{Builder, Editor, Predicate, Value};

use super::finish::Expansion;
use super::value::{frozen, new_value};
use super::{Atomic, Kind};

/// Replaces an atomic by code that does the same when no other thread is looking.
pub(super) fn lower(editor: &mut Editor<'_>, atomic: &Atomic) {
    if atomic.only_moves() {
        return atomic.set_access(editor, atomic.plain_access());
    }
    let expansion = Expansion::of(editor, atomic);
    let result = read_and_write(&mut editor.before(atomic.inst), atomic, atomic.address);
    atomic.replace(editor, result);
    expansion.mark_accesses(editor);
}

/// Does the work of an `atomicrmw` or a `cmpxchg` at an address with a load and a store, and gives its result.
pub(super) fn read_and_write(b: &mut Builder<'_, '_>, atomic: &Atomic, address: Value) -> Value {
    let (value, metadata) = (atomic.value(b.editor), atomic.aliasing_metadata(b.editor));
    let value = if atomic.kind.uses_operand_twice() { frozen(b, value) } else { value };
    let load = b.load(atomic.ty, address, atomic.plain_access());
    b.editor.set_attachments(load, metadata);
    let (new, success) = if let Kind::Rmw(op) = atomic.kind {
        (new_value(b, op, load.into(), value), None)
    } else {
        let equal = b.icmp(Predicate::Eq, load, atomic.expected(b.editor));
        (b.select(equal, value, load), Some(equal))
    };
    let store = b.store(new, address, atomic.plain_access());
    b.editor.set_attachments(store, metadata);
    success.map_or(load.into(), |success| atomic.outcome(b, load.into(), success))
}
