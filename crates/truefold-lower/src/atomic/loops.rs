//! Loops that retry until a store succeeds.
//!
//! ```text
//! %old = atomicrmw add ptr %p, i32 %x   =>   loop: %old = load-linked %p
//!                                                  %status = store-conditional (add %old, %x), %p
//!                                                  br (icmp ne %status, 0), label %loop, label %end
//! ```
//!
//! The [parent module](super) shows the other kind, around `cmpxchg`.

use truefold_ir::{Access, Block, Builder, Position, Predicate, Type, Value};

use super::{Atomic, Linked, from_integer, to_integer};

/// The memory that a loop updates, which may be a word around the atomic's own.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub address: Value,
    pub ty: Type,
    pub access: Access,
}

impl Cell {
    /// The atomic's own memory.
    pub fn of(atomic: &Atomic) -> Self {
        Self { address: atomic.address, ty: atomic.ty, access: atomic.exchanging_access() }
    }

    /// Loads a first guess. It is a plain load, as an atomic one could need expanding itself. That may race and give
    /// `undef`, so it is frozen: the exchange must expect the very value that the new one was computed from.
    pub fn guess(&self, b: &mut Builder<'_, '_>) -> Value {
        let access = Access { volatile: self.access.volatile, ..Access::plain(self.access.align) };
        let racy = b.load(self.ty, self.address, access);
        b.freeze(racy)
    }
}

/// Computes the value to store from the one that was found.
pub(super) type Update<'u> = &'u dyn Fn(&mut Builder<'_, '_>, Value) -> Value;

/// Cuts the atomic's block in two before it, adds empty blocks between the halves, and goes to the end of the first.
/// Gives the first half, the new blocks and the second half.
pub(super) fn open_blocks<const N: usize>(
    b: &mut Builder<'_, '_>,
    atomic: &Atomic,
    names: [&str; N],
    end: &str,
) -> (Block, [Block; N], Block) {
    let head = b.editor.block_of(atomic.inst);
    let end = b.editor.split_block(atomic.inst, end);
    b.position = Position::End(head);
    (head, names.map(|name| b.editor.add_block(name, Some(end))), end)
}

/// Updates a cell with `cmpxchg`, and gives its old value. The builder ends up before the atomic.
pub(super) fn exchange_loop(b: &mut Builder<'_, '_>, atomic: &Atomic, cell: Cell, update: Update<'_>) -> Value {
    retry(b, atomic, cell, update, |b, guess, new| {
        // A `cmpxchg` takes integers and pointers only.
        let cast = |b: &mut Builder<'_, '_>, value| if cell.ty.is_ptr() { value } else { to_integer(b, value) };
        let (new, guess) = (cast(b, new), cast(b, guess));
        let outcome = atomic.exchange(b, [cell.address, guess, new], cell.access);
        let (found, success) = take_apart(b, outcome.into());
        (if cell.ty.is_ptr() { found } else { from_integer(b, found, cell.ty) }, success)
    })
}

/// The value that a loop's compare-exchange found, and whether it stored.
pub(super) fn take_apart(b: &mut Builder<'_, '_>, outcome: Value) -> (Value, Value) {
    let success = b.named("success").extract_value(outcome, &[1]);
    (b.named("newloaded").extract_value(outcome, &[0]), success)
}

/// As [`exchange_loop`], with any compare-exchange from a guess to a new value.
pub(super) fn retry(
    b: &mut Builder<'_, '_>,
    atomic: &Atomic,
    cell: Cell,
    update: Update<'_>,
    exchange: impl FnOnce(&mut Builder<'_, '_>, Value, Value) -> (Value, Value),
) -> Value {
    let (head, [start], end) = open_blocks(b, atomic, ["atomicrmw.start"], "atomicrmw.end");
    let first = cell.guess(b);
    b.jump(start);

    b.position = Position::End(start);
    let guess = b.named("loaded").phi(cell.ty, &[(first, head)]);
    let new = update(b, guess.into());
    let (found, success) = exchange(b, guess.into(), new);
    b.editor.add_incoming(guess, found, start);
    b.branch(success, end, start);

    b.position = Position::Before(atomic.inst);
    found
}

/// Updates a cell with load-linked and store-conditional, and gives its old value.
pub(super) fn linked_loop(
    b: &mut Builder<'_, '_>,
    atomic: &Atomic,
    cell: Cell,
    linked: &dyn Linked,
    update: Update<'_>,
) -> Value {
    let (_, [start], end) = open_blocks(b, atomic, ["atomicrmw.start"], "atomicrmw.end");
    b.jump(start);

    b.position = Position::End(start);
    let found = linked.load(b, cell.ty, cell.address, cell.access.ordering);
    let new = update(b, found);
    let status = linked.store(b, new, cell.address, cell.access.ordering);
    let failed = b.icmp(Predicate::Ne, status, b.ctx().zero(Type::I32));
    b.editor.set_name(failed, "tryagain");
    b.branch(failed, start, end);

    b.position = Position::Before(atomic.inst);
    found
}
