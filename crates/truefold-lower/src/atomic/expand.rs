//! The steps that one atomic goes through: a library call, or else casts, fences and the target's strategy.

use truefold_ir::{Access, AtomicOp, AtomicOrdering, Builder, Editor, Inst, Value};

use super::finish::Expansion;
use super::loops::{Cell, exchange_loop, linked_loop};
use super::{Atomic, Atomics, Fencing, Field, Kind, Strategy, casts, library, linked, partword, plain};

/// Expands an atomic as the target asks, or describes it if the target has no way to do it.
pub(super) fn expand(editor: &mut Editor<'_>, target: &dyn Atomics, mut atomic: Atomic) -> Result<(), String> {
    if atomic.bits > target.widest() || !atomic.is_aligned() {
        if !target.has_library() {
            return Err(describe(&atomic));
        }
        library::expand(editor, &atomic);
        return Ok(());
    }
    if needs_integer(editor, target, &atomic) {
        atomic = restate(editor, &atomic, |b| casts::use_integer(b.editor, &atomic));
    }
    add_fences(editor, target, &atomic);
    carry_out(editor, target, &Atomic::made(editor, atomic.inst));
    Ok(())
}

fn describe(atomic: &Atomic) -> String {
    let what = match atomic.kind {
        Kind::Load => "atomic load".to_owned(),
        Kind::Store => "atomic store".to_owned(),
        Kind::Rmw(op) => format!("atomicrmw {op}"),
        Kind::CmpXchg => "cmpxchg".to_owned(),
    };
    format!("{what} of {} bytes with align {}", atomic.bits / 8, atomic.access.align.bytes())
}

fn needs_integer(editor: &Editor<'_>, target: &dyn Atomics, atomic: &Atomic) -> bool {
    let is_float = atomic.ty.is_float();
    match atomic.kind {
        Kind::CmpXchg => atomic.ty.is_ptr(),
        Kind::Rmw(op) => op == AtomicOp::Xchg && (is_float || atomic.ty.is_ptr()) && target.casts(atomic.kind),
        Kind::Load | Kind::Store => {
            let expands_vector = atomic.ty.is_vector() && !matches!(target.strategy(editor, atomic), Strategy::Native);
            (is_float || expands_vector) && target.casts(atomic.kind)
        }
    }
}

/// Replaces an atomic by the one that `build` makes.
fn restate(editor: &mut Editor<'_>, atomic: &Atomic, build: impl FnOnce(&mut Builder<'_, '_>) -> Inst) -> Atomic {
    let expansion = Expansion::of(editor, atomic);
    let inst = build(&mut editor.before(atomic.inst));
    expansion.finish(editor);
    Atomic::made(editor, inst)
}

/// Replaces an atomic by the value that `build` computes.
fn compute(editor: &mut Editor<'_>, atomic: &Atomic, build: impl FnOnce(&mut Builder<'_, '_>) -> Value) {
    let expansion = Expansion::of(editor, atomic);
    let result = build(&mut editor.before(atomic.inst));
    atomic.replace(editor, result);
    expansion.finish(editor);
}

fn add_fences(editor: &mut Editor<'_>, target: &dyn Atomics, atomic: &Atomic) {
    // An expansion of `cmpxchg` places its own fences.
    if atomic.kind == Kind::CmpXchg && !matches!(target.strategy(editor, atomic), Strategy::Native) {
        return;
    }
    let (expansion, ordering) = (Expansion::of(editor, atomic), atomic.ordering());
    match target.fencing(atomic) {
        Fencing::Around(left) if ordering > AtomicOrdering::Monotonic => {
            atomic.set_access(editor, Access { ordering: left, ..atomic.access });
            target.leading_fence(&mut editor.before(atomic.inst), atomic, ordering);
            target.trailing_fence(&mut editor.after(atomic.inst), atomic, ordering);
        }
        Fencing::After => target.trailing_fence(&mut editor.after(atomic.inst), atomic, AtomicOrdering::SeqCst),
        _ => {}
    }
    expansion.finish(editor);
}

fn carry_out(editor: &mut Editor<'_>, target: &dyn Atomics, atomic: &Atomic) {
    match (target.strategy(editor, atomic), atomic.kind) {
        (Strategy::NotAtomic, _) => plain::lower(editor, atomic),
        (Strategy::Custom(expand), _) => {
            let expansion = Expansion::of(editor, atomic);
            expand(editor, atomic);
            expansion.mark_accesses(editor);
        }
        (strategy, Kind::Load) => load(editor, strategy, atomic),
        (Strategy::Exchange, Kind::Store) => {
            let exchange = restate(editor, atomic, |b| {
                let value = atomic.value(b.editor);
                let exchange = b.atomic_rmw(AtomicOp::Xchg, atomic.address, value, atomic.exchanging_access());
                atomic.pass_metadata(b.editor, exchange);
                b.editor.erase(atomic.inst);
                exchange
            });
            carry_out(editor, target, &exchange);
        }
        (_, Kind::Store) | (Strategy::Native, Kind::Rmw(_)) => {}
        (strategy, Kind::Rmw(op)) => modify(editor, target, strategy, atomic, op),
        (strategy, Kind::CmpXchg) => exchange(editor, target, strategy, atomic),
    }
}

fn load(editor: &mut Editor<'_>, strategy: Strategy<'_>, atomic: &Atomic) {
    match strategy {
        // Exchanging zero for zero changes nothing, and tells what is there.
        Strategy::CompareExchange => compute(editor, atomic, |b| {
            let zero = b.ctx().zero(atomic.ty).into();
            let outcome = atomic.exchange(b, [atomic.address, zero, zero], atomic.exchanging_access());
            b.named("loaded").extract_value(outcome, &[0])
        }),
        Strategy::Linked(linked) => {
            compute(editor, atomic, |b| linked_loop(b, atomic, Cell::of(atomic), linked, &|_, found| found));
        }
        Strategy::LinkedLoad(linked) => compute(editor, atomic, |b| {
            let found = linked.load(b, atomic.ty, atomic.address, atomic.access.ordering);
            linked.clear(b);
            found
        }),
        _ => {}
    }
}

fn modify(editor: &mut Editor<'_>, target: &dyn Atomics, strategy: Strategy<'_>, atomic: &Atomic, op: AtomicOp) {
    let word_bits = if let Strategy::Widen = strategy { 32 } else { target.narrowest() };
    if atomic.bits < word_bits || atomic.kind.uses_operand_twice() {
        atomic.freeze_operands(editor);
    }
    if atomic.bits < word_bits && atomic.kind.is_bitwise() {
        let wide = restate(editor, atomic, |b| partword::widen(b, atomic, op, word_bits));
        return carry_out(editor, target, &wide);
    }
    compute(editor, atomic, |b| {
        let field = Field::locate(b, atomic, word_bits);
        match strategy {
            Strategy::Masked(masked) => partword::masked_modify(b, atomic, op, &field, masked),
            Strategy::Linked(linked) => {
                partword::modify(b, atomic, op, &field, |b, cell, update| linked_loop(b, atomic, cell, linked, update))
            }
            _ => partword::modify(b, atomic, op, &field, |b, cell, update| exchange_loop(b, atomic, cell, update)),
        }
    });
}

fn exchange(editor: &mut Editor<'_>, target: &dyn Atomics, strategy: Strategy<'_>, atomic: &Atomic) {
    let word_bits = target.narrowest();
    if atomic.bits < word_bits {
        atomic.freeze_operands(editor);
    }
    match strategy {
        Strategy::Linked(linked) => {
            let expansion = Expansion::of(editor, atomic);
            linked::exchange(editor, target, linked, atomic);
            expansion.finish(editor);
        }
        Strategy::Masked(masked) => compute(editor, atomic, |b| {
            let field = Field::locate(b, atomic, word_bits);
            partword::masked_exchange(b, atomic, &field, masked)
        }),
        _ if atomic.bits < word_bits => compute(editor, atomic, |b| partword::exchange(b, atomic, word_bits)),
        _ => {}
    }
}
