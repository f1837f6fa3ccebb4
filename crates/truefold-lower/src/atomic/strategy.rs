//! What a target says about atomics.

use truefold_ir::{AtomicOp, AtomicOrdering, Builder, Editor, Type, Value};

use super::{Atomic, Field, Kind};

/// How to carry out an atomic that is no wider than the target's widest.
#[derive(Clone, Copy)]
pub(crate) enum Strategy<'t> {
    /// The back end has an instruction for it.
    Native,
    /// A `cmpxchg`, in a loop unless it stands for a load.
    CompareExchange,
    /// A loop of load-linked and store-conditional.
    Linked(&'t dyn Linked),
    /// A load as a load-linked with no store.
    LinkedLoad(&'t dyn Linked),
    /// A store as an `atomicrmw xchg`, for which the target is asked again.
    Exchange,
    /// A bitwise `atomicrmw` on the whole word around it, for which the target is asked again.
    Widen,
    /// An intrinsic that works on some bits of a word.
    Masked(&'t dyn Masked),
    /// Plain code, for memory that only one thread can reach.
    NotAtomic,
    /// The target's own expansion.
    Custom(fn(&mut Editor<'_>, &Atomic)),
}

/// Which fences an atomic needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fencing {
    /// None: the instruction orders itself.
    Own,
    /// Fences around it do the ordering, and it is left with this one.
    Around(AtomicOrdering),
    /// It keeps its ordering, and a `seq_cst` fence follows it.
    After,
}

impl Fencing {
    /// Fences around a `monotonic` access if `condition` holds, and otherwise none.
    pub fn around_if(condition: bool) -> Self {
        if condition { Self::Around(AtomicOrdering::Monotonic) } else { Self::Own }
    }
}

/// A target's choices. Widths are in bits.
pub(crate) trait Atomics {
    /// The widest aligned atomic that needs no library.
    fn widest(&self) -> u32;

    /// How to carry out an atomic.
    fn strategy(&self, editor: &Editor<'_>, atomic: &Atomic) -> Strategy<'_>;

    /// The narrowest compare-exchange. A narrower one works on the word around it.
    fn narrowest(&self) -> u32 {
        8
    }

    /// Whether the back end makes plain code of every atomic, so that none needs expanding.
    fn is_single_threaded(&self) -> bool {
        false
    }

    /// Whether there are `__atomic_*` functions to call.
    fn has_library(&self) -> bool {
        true
    }

    /// Whether a load or a store of a float, or an `xchg` of a float or a pointer, works on an integer instead.
    fn casts(&self, _kind: Kind) -> bool {
        true
    }

    /// Which fences an atomic needs.
    fn fencing(&self, _atomic: &Atomic) -> Fencing {
        Fencing::Own
    }

    /// Emits what must come before an atomic for it to have this ordering.
    fn leading_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.releases() && atomic.stores() {
            b.fence(ordering, None);
        }
    }

    /// Emits what must come after an atomic for it to have this ordering.
    fn trailing_fence(&self, b: &mut Builder<'_, '_>, _atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.acquires() {
            b.fence(ordering, None);
        }
    }
}

/// A target's load-linked and store-conditional.
pub(crate) trait Linked {
    /// Loads a value, and starts watching its address.
    fn load(&self, b: &mut Builder<'_, '_>, ty: Type, address: Value, ordering: AtomicOrdering) -> Value;

    /// Stores a value if nothing else has been stored since the load. The result is an `i32`, zero on success.
    fn store(&self, b: &mut Builder<'_, '_>, value: Value, address: Value, ordering: AtomicOrdering) -> Value;

    /// Stops watching, where no store follows the load.
    fn clear(&self, _b: &mut Builder<'_, '_>) {}
}

/// A target's intrinsics for some bits of a word. Operands are shifted into place, and the result is the old word.
pub(crate) trait Masked {
    /// An `atomicrmw`.
    fn modify(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, op: AtomicOp, field: &Field, operand: Value) -> Value;

    /// A `cmpxchg`, with the operands `[expected, new]`.
    fn exchange(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, field: &Field, operands: [Value; 2]) -> Value;
}

impl Kind {
    /// Whether it is an `atomicrmw` on floats.
    pub fn is_float_arithmetic(self) -> bool {
        matches!(self, Self::Rmw(op) if op.is_float())
    }

    /// Whether it is one of the increments and subtractions that wrap or stop at a bound.
    pub fn is_bounded(self) -> bool {
        use AtomicOp::*;
        matches!(self, Self::Rmw(UIncWrap | UDecWrap | USubCond | USubSat))
    }

    /// Whether it is an integer minimum or maximum.
    pub fn is_min_or_max(self) -> bool {
        matches!(self, Self::Rmw(AtomicOp::Max | AtomicOp::Min | AtomicOp::UMax | AtomicOp::UMin))
    }

    /// Whether plain code for it first compares its operand, and then uses that again.
    pub fn uses_operand_twice(self) -> bool {
        self.is_min_or_max() || matches!(self, Self::Rmw(AtomicOp::UDecWrap | AtomicOp::USubCond))
    }

    /// Whether it is `and`, `or` or `xor`, in which each bit goes its own way.
    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::Rmw(AtomicOp::And | AtomicOp::Or | AtomicOp::Xor))
    }
}
