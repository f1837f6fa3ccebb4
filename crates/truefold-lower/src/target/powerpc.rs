//! PowerPC.

use truefold_ir::{Arch, AtomicOp, AtomicOrdering, Builder, Editor, Flags, Intrinsic, Type, Value};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Field, Kind, Linked, Masked, Strategy, join_halves, split_halves};

pub(super) static FAMILY: Family = Family {
    name: "PowerPC",
    features: &[("partword-atomics", ""), ("quadword-atomics", "")],
    processors: &[
        (
            "generic 440 450 601 602 603 603e 603ev 604 604e 620 750 970 7400 7450 a2 e500 e500mc e5500 g3 g4 g4+ g5
             ppc ppc32 ppc64 pwr3 pwr4 pwr5 pwr5x pwr6 pwr6x pwr7",
            "",
        ),
        ("ppc64le pwr8 pwr9 pwr10 pwr11 future", "partword-atomics quadword-atomics"),
    ],
    defaults: |triple| (if triple.component(0).ends_with("64le") { "ppc64le" } else { "generic" }, ""),
    atomics: |target| Box::new(PowerPc(target)),
};

struct PowerPc<'a>(Target<'a>);

const SYNC: Intrinsic = Intrinsic::named("llvm.ppc.sync");
const LIGHT_SYNC: Intrinsic = Intrinsic::named("llvm.ppc.lwsync");

impl Atomics for PowerPc<'_> {
    fn widest(&self) -> u32 {
        match self.0.triple.arch {
            Arch::PowerPc64 if self.0.has("quadword-atomics") => 128,
            Arch::PowerPc64 => 64,
            _ => 32,
        }
    }

    fn narrowest(&self) -> u32 {
        if self.0.has("partword-atomics") { 8 } else { 32 }
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        match atomic.kind {
            Kind::Load | Kind::Store => Strategy::Native,
            kind if kind.is_float_arithmetic() || kind.is_bounded() => Strategy::CompareExchange,
            kind if atomic.bits == 128 && kind.is_min_or_max() => Strategy::CompareExchange,
            _ if atomic.bits == 128 => Strategy::Masked(self),
            Kind::CmpXchg => Strategy::Linked(self),
            Kind::Rmw(_) => Strategy::Native,
        }
    }

    fn fencing(&self, _: &Atomic) -> Fencing {
        Fencing::Around(AtomicOrdering::Monotonic)
    }

    fn leading_fence(&self, b: &mut Builder<'_, '_>, _: &Atomic, ordering: AtomicOrdering) {
        if ordering.releases() {
            b.intrinsic(Flags::NONE, if ordering == AtomicOrdering::SeqCst { SYNC } else { LIGHT_SYNC }, &[], &[]);
        }
    }

    fn trailing_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if atomic.kind == Kind::Load && !atomic.ty.is_vector() {
            // A branch on the loaded value and an `isync` are cheaper than `lwsync`.
            b.intrinsic(
                Flags::NONE,
                const { Intrinsic::named("llvm.ppc.cfence") },
                &[atomic.ty],
                &[atomic.inst.into()],
            );
        } else if atomic.kind != Kind::Store && ordering.acquires() {
            b.intrinsic(Flags::NONE, LIGHT_SYNC, &[], &[]);
        }
    }
}

/// The load and the store for 8, 16, 32 and 64 bits.
const RESERVED: [[Intrinsic; 2]; 4] = [
    [Intrinsic::named("llvm.ppc.lbarx"), Intrinsic::named("llvm.ppc.stbcx")],
    [Intrinsic::named("llvm.ppc.lharx"), Intrinsic::named("llvm.ppc.sthcx")],
    [Intrinsic::named("llvm.ppc.lwarx"), Intrinsic::named("llvm.ppc.stwcx")],
    [Intrinsic::named("llvm.ppc.ldarx"), Intrinsic::named("llvm.ppc.stdcx")],
];

fn reserved(ty: Type) -> [Intrinsic; 2] {
    RESERVED[ty.int_width().map_or(0, |width| width.ilog2() as usize - 3)]
}

impl Linked for PowerPc<'_> {
    fn load(&self, b: &mut Builder<'_, '_>, ty: Type, address: Value, _: AtomicOrdering) -> Value {
        let address = b.addrspacecast(address, Type::PTR);
        let register = b.named("larx").intrinsic(Flags::NONE, reserved(ty)[0], &[], &[address]);
        b.trunc(register, ty)
    }

    fn store(&self, b: &mut Builder<'_, '_>, value: Value, address: Value, _: AtomicOrdering) -> Value {
        let (ty, address) = (b.ty(value), b.addrspacecast(address, Type::PTR));
        let register = if ty == Type::I64 { value } else { b.zext(value, Type::I32) };
        let stored = b.named("stcx").intrinsic(Flags::NONE, reserved(ty)[1], &[], &[address, register]);
        b.xor(stored, b.ctx().small_int(Type::I32, 1))
    }
}

/// These are for 128 bits, which are the whole word.
impl Masked for PowerPc<'_> {
    fn modify(&self, b: &mut Builder<'_, '_>, _: &Atomic, op: AtomicOp, field: &Field, operand: Value) -> Value {
        let id = Intrinsic::from_name(format!("llvm.ppc.atomicrmw.{op}.i128")).expect("the target has the intrinsic");
        let [low, high] = split_halves(b, operand, ["incr_lo", "incr_hi"]);
        let address = b.addrspacecast(field.address, Type::PTR);
        let pair = b.intrinsic(Flags::NONE, id, &[], &[address, low, high]);
        join_halves(b, pair, false)
    }

    fn exchange(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, field: &Field, [expected, new]: [Value; 2]) -> Value {
        let (expected, new) =
            (split_halves(b, expected, ["cmp_lo", "cmp_hi"]), split_halves(b, new, ["new_lo", "new_hi"]));
        let args = [b.addrspacecast(field.address, Type::PTR), expected[0], expected[1], new[0], new[1]];
        self.leading_fence(b, atomic, atomic.ordering());
        let pair = b.intrinsic(Flags::NONE, const { Intrinsic::named("llvm.ppc.cmpxchg.i128") }, &[], &args);
        self.trailing_fence(b, atomic, atomic.ordering());
        join_halves(b, pair, false)
    }
}
