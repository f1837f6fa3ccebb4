//! Atomics as calls of the `__atomic_*` functions.
//!
//! ```text
//! atomicrmw add ptr %p, i64 %x seq_cst   =>   call i64 @__atomic_fetch_add_8(ptr %p, i64 %x, i32 5)
//! ```

use smallvec::SmallVec;
use truefold_ir::{
    Access, Align, AtomicOp, AtomicOrdering, AttrKind, AttrList, Builder, Call, Context, Editor, Flags, Inst,
    Intrinsic, Place, Position, Type, Value,
};

use super::finish::Expansion;
use super::loops::{Cell, retry, take_apart};
use super::value::new_value;
use super::{Atomic, Kind, from_integer, to_integer};

/// Replaces an atomic by a call, or by a loop of calls where the library lacks the operation.
pub(super) fn expand(editor: &mut Editor<'_>, atomic: &Atomic) {
    use AtomicOp::*;
    if atomic.kind.uses_operand_twice() {
        atomic.freeze_operands(editor);
    }
    let expansion = Expansion::of(editor, atomic);
    let b = &mut editor.before(atomic.inst);
    let mut library = Library::new(b, atomic);
    let value = atomic.value(b.editor);
    let result = match atomic.kind {
        Kind::Load => library.transfer(b, "load", None, true),
        Kind::Store => library.transfer(b, "store", Some(value), false),
        Kind::CmpXchg => library.compare_exchange(b, atomic.expected(b.editor), value),
        Kind::Rmw(Xchg) => library.transfer(b, "exchange", Some(value), true),
        Kind::Rmw(op @ (Add | Sub | And | Nand | Or | Xor)) if library.sized => {
            library.transfer(b, &format!("fetch_{op}"), Some(value), true)
        }
        Kind::Rmw(op) => retry(b, atomic, Cell::of(atomic), &|b, old| new_value(b, op, old, value), |b, guess, new| {
            library = Library::new(b, atomic);
            let outcome = library.compare_exchange(b, guess, new);
            take_apart(b, outcome)
        }),
    };
    atomic.replace(editor, result);
    expansion.mark_accesses(editor);
}

/// The functions that suit one atomic.
struct Library<'a> {
    atomic: &'a Atomic,
    /// Whether there are functions for this size, which take integers. The generic ones take a size and pointers.
    sized: bool,
    /// Where stack slots go.
    slots: Position,
    slot_align: Align,
}

impl<'a> Library<'a> {
    fn new(b: &Builder<'_, '_>, atomic: &'a Atomic) -> Self {
        let ctx = b.ctx();
        let widest = if ctx.layout().legal_ints().iter().any(|&width| width >= 64) { 128 } else { 64 };
        let sized = atomic.is_aligned() && atomic.bits.is_power_of_two() && atomic.bits <= widest;
        let entry = b.editor.entry();
        let slots = b.editor.insts(entry).next().map_or(Position::End(entry), Position::Before);
        let slot_align = ctx.preferred_align(Type::int(atomic.bits.min(Type::MAX_INT_WIDTH)));
        Self { atomic, sized, slots, slot_align }
    }

    /// Calls a function that takes a value, gives one, or does both.
    fn transfer(&self, b: &mut Builder<'_, '_>, name: &str, value: Option<Value>, gives: bool) -> Value {
        let mut args = self.first_args(b);
        let given = value.and_then(|value| self.pass(b, value, &mut args));
        let received = (gives && !self.sized).then(|| self.slot(b, None, &mut args));
        args.push(ordering_code(b.ctx(), self.atomic.access.ordering));
        let result = if gives && self.sized { Type::int(self.atomic.bits) } else { Type::VOID };
        let call = self.call(b, name, result, AttrList::EMPTY, &args);
        given.into_iter().for_each(|slot| release(b, slot));
        match received {
            Some(slot) => self.take(b, slot),
            None if gives => from_integer(b, call, self.atomic.ty),
            None => call,
        }
    }

    /// Calls `__atomic_compare_exchange`, and gives the pair that a `cmpxchg` would.
    fn compare_exchange(&self, b: &mut Builder<'_, '_>, expected: Value, new: Value) -> Value {
        let ctx = b.ctx();
        let mut args = self.first_args(b);
        let found = self.slot(b, Some(expected), &mut args);
        let given = self.pass(b, new, &mut args);
        args.extend([self.atomic.access.ordering, self.atomic.failure].map(|ordering| ordering_code(ctx, ordering)));
        let attrs = ctx.with_attr(AttrList::EMPTY, Place::Result, AttrKind::ZeroExt);
        let success = self.call(b, "compare_exchange", Type::I1, attrs, &args);
        given.into_iter().for_each(|slot| release(b, slot));
        let old = self.take(b, found);
        self.atomic.outcome(b, old, success)
    }

    fn first_args(&self, b: &mut Builder<'_, '_>) -> Args {
        let size = b.ctx().small_int(b.ctx().int_ptr_type(Type::PTR), (self.atomic.bits / 8).into());
        let address = b.addrspacecast(self.atomic.address, Type::PTR);
        (!self.sized).then_some(size.into()).into_iter().chain([address]).collect()
    }

    /// Adds a value to the arguments, and gives the slot that it took, if any.
    fn pass(&self, b: &mut Builder<'_, '_>, value: Value, args: &mut Args) -> Option<Inst> {
        if self.sized {
            args.push(to_integer(b, value));
            return None;
        }
        Some(self.slot(b, Some(value), args))
    }

    /// Adds the address of a new stack slot to the arguments.
    fn slot(&self, b: &mut Builder<'_, '_>, content: Option<Value>, args: &mut Args) -> Inst {
        let location = if let Position::Before(first) = self.slots { b.editor.location(first) } else { None };
        let space = b.ctx().layout().alloca_space;
        let slot = b.editor.builder(self.slots, location).alloca(self.atomic.ty, self.slot_align, space);
        b.intrinsic(Flags::NONE, Intrinsic::LIFETIME_START, &[b.ty(slot)], &[slot.into()]);
        if let Some(content) = content {
            b.store(content, slot, Access::plain(self.slot_align));
        }
        args.push(slot.into());
        slot
    }

    /// Reads a slot for the last time.
    fn take(&self, b: &mut Builder<'_, '_>, slot: Inst) -> Value {
        let value = b.load(self.atomic.ty, slot, Access::plain(self.slot_align));
        release(b, slot);
        value.into()
    }

    fn call(&self, b: &mut Builder<'_, '_>, name: &str, result: Type, attrs: AttrList, args: &[Value]) -> Value {
        let ctx = b.ctx();
        let suffix = if self.sized { format!("_{}", self.atomic.bits / 8) } else { String::new() };
        let signature = ctx.function_type(result, &args.iter().map(|&arg| b.ty(arg)).collect::<Vec<_>>(), false);
        let function = ctx.declare_function(format!("__atomic_{name}{suffix}"), signature, attrs);
        let call = Call { attrs: b.call_attrs(attrs), ..Call::new(signature, args.len()) };
        b.call_with(Flags::NONE, call, ctx.global_address(function), args).into()
    }
}

type Args = SmallVec<[Value; 6]>;

fn release(b: &mut Builder<'_, '_>, slot: Inst) {
    b.intrinsic(Flags::NONE, Intrinsic::LIFETIME_END, &[b.ty(slot)], &[slot.into()]);
}

/// C's `memory_order`.
fn ordering_code(ctx: &Context, ordering: AtomicOrdering) -> Value {
    let code = match ordering {
        AtomicOrdering::NotAtomic | AtomicOrdering::Unordered | AtomicOrdering::Monotonic => 0,
        AtomicOrdering::Acquire => 2,
        AtomicOrdering::Release => 3,
        AtomicOrdering::AcqRel => 4,
        AtomicOrdering::SeqCst => 5,
    };
    ctx.small_int(Type::I32, code).into()
}
