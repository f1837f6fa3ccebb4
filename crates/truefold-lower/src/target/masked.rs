//! The intrinsics for part of a word that RISC-V and LoongArch share, but for their names.

use truefold_ir::{Access, Align, AtomicOp, AtomicOrdering, Builder, Flags, Intrinsic, Type, Value};

use crate::atomic::{Atomic, Field, Masked};

/// The intrinsics `llvm.ARCH.masked.*`.
pub(super) struct MaskedIntrinsics {
    pub arch: &'static str,
    /// The width of a register, which is that of every operand.
    pub register: u32,
    /// The ordering that the intrinsic for a `cmpxchg` takes.
    pub exchange_ordering: fn(&Atomic) -> AtomicOrdering,
}

impl MaskedIntrinsics {
    fn call(&self, b: &mut Builder<'_, '_>, name: &str, mut args: Vec<Value>, ordering: AtomicOrdering) -> Value {
        let (ctx, register) = (b.ctx(), Type::int(self.register));
        // The numbers of LLVM's own enumeration, in which 3 is kept for `consume`.
        args.push(ctx.small_int(register, ordering as i64 + i64::from(ordering > AtomicOrdering::Monotonic)).into());
        let id = Intrinsic::from_name(format!("llvm.{}.masked.{name}.i{}", self.arch, self.register));
        let id = id.expect("the target has the intrinsic");
        let overloads = [register, b.ty(args[0])];
        let width_is_in_name = id.name().ends_with(['2', '4']);
        let old = b.intrinsic(Flags::NONE, id, &overloads[usize::from(width_is_in_name)..], &args);
        b.trunc(old, Type::I32)
    }
}

impl Masked for MaskedIntrinsics {
    fn modify(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, op: AtomicOp, field: &Field, operand: Value) -> Value {
        let constant = b.ctx().as_int(atomic.value(b.editor)).filter(|_| op == AtomicOp::Xchg);
        if let Some(constant) = constant.filter(|constant| constant.is_zero() || constant.is_all_ones()) {
            // Clearing or setting every bit needs no loop.
            let (op, mask) = match constant.is_zero() {
                true => (AtomicOp::And, b.named("Inv_Mask").not(field.mask)),
                false => (AtomicOp::Or, field.mask),
            };
            let word = Access { align: atomic.access.align.max(Align::from_trailing_zeros(2)), ..atomic.access };
            return b.atomic_rmw(op, field.address, mask, word).into();
        }
        let register = Type::int(self.register);
        let [operand, mask, shift] = [operand, field.mask, field.shift].map(|value| b.sext(value, register));
        let mut args = vec![field.address, operand, mask];
        if matches!(op, AtomicOp::Max | AtomicOp::Min) {
            // How far to shift the field up and down again to extend its sign.
            args.push(b.sub(b.ctx().small_int(register, (self.register - atomic.bits).into()), shift));
        }
        self.call(b, &format!("atomicrmw.{op}"), args, atomic.access.ordering)
    }

    fn exchange(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, field: &Field, [expected, new]: [Value; 2]) -> Value {
        let [expected, new, mask] = [expected, new, field.mask].map(|value| b.sext(value, Type::int(self.register)));
        self.call(b, "cmpxchg", vec![field.address, expected, new, mask], (self.exchange_ordering)(atomic))
    }
}
