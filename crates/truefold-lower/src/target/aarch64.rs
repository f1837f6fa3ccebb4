//! AArch64.

use truefold_ir::{AtomicOp, AtomicOrdering, Builder, Editor, Flags, Intrinsic, Type, Value};

use super::{Family, Target};
use crate::atomic::{
    Atomic, Atomics, Fencing, Kind, Linked, Strategy, call_on_element, from_integer, integer_like, join_halves,
    split_halves, to_integer,
};

pub(super) static FAMILY: Family = Family {
    name: "AArch64",
    features: &[
        ("fp-armv8", ""),
        ("lse", ""),
        ("lse2", ""),
        ("lse128", "lse"),
        ("lsfe", "fp-armv8"),
        ("rcpc3", ""),
        ("outline-atomics", ""),
        ("neon", "fp-armv8"),
        ("d128", "lse128"),
        ("v8.1a v8.2a v8.3a v8r", "lse"),
        ("v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a", "lse lse2"),
    ],
    processors: &[
        (
            "generic apple-a7 apple-a8 apple-a9 apple-a10 cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72
             cortex-a73 cyclone exynos-m3 falkor kryo thunderx thunderxt81 thunderxt83 thunderxt88",
            "",
        ),
        (
            "a64fx apple-a11 apple-a12 apple-s4 apple-s5 carmel cortex-a55 cortex-a65 cortex-a65ae cortex-a75
             cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-r82 cortex-r82ae cortex-x1
             exynos-m4 exynos-m5 neoverse-e1 neoverse-n1 thunderx2t99 thunderx3t110 tsv110",
            "lse",
        ),
        (
            "ampere1 ampere1a ampere1b ampere1c apple-a13 apple-a14 apple-a15 apple-a16 apple-a17 apple-a18 apple-a19
             apple-latest apple-m1 apple-m2 apple-m3 apple-m4 apple-m5 apple-s6 apple-s7 apple-s8 apple-s9 apple-s10
             cobalt-100 cortex-a320 cortex-a510 cortex-a520 cortex-a520ae cortex-a710 cortex-a715 cortex-a720
             cortex-a720ae cortex-a725 cortex-x1c cortex-x2 cortex-x3 cortex-x4 cortex-x925 fujitsu-monaka gb10 grace
             neoverse-512tvb neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2 neoverse-v3 neoverse-v3ae olympus
             oryon-1 saphira",
            "lse lse2",
        ),
        ("c1-nano c1-premium c1-pro c1-ultra", "lse lse2 rcpc3"),
    ],
    defaults: |triple| (if triple.component(0) == "arm64e" { "apple-a12" } else { "generic" }, "fp-armv8"),
    atomics: |target| Box::new(AArch64(target)),
};

struct AArch64<'a>(Target<'a>);

impl AArch64<'_> {
    /// Whether one instruction does this 128-bit load or store, ordering and all.
    fn has_ordered_pair(&self, atomic: &Atomic) -> bool {
        let half_fenced = matches!(atomic.access.ordering, AtomicOrdering::Acquire | AtomicOrdering::Release);
        half_fenced && self.0.has("lse2") && self.0.has("rcpc3")
    }

    /// Whether this 128-bit store is better as a swap, which needs no fence.
    fn prefers_swap(&self, atomic: &Atomic) -> bool {
        atomic.kind == Kind::Store && atomic.access.ordering.releases() && self.0.has("lse128")
    }

    fn has_instruction(&self, atomic: &Atomic, op: AtomicOp) -> bool {
        use AtomicOp::*;
        match op {
            FAdd | FMax | FMin | FMaximum | FMinimum => self.0.has("lsfe"),
            Xchg | And | Or if atomic.bits == 128 => self.0.has("lse128"),
            _ if atomic.bits == 128 => false,
            Xchg | Add | Sub | And | Or | Xor => self.0.has("lse") || self.0.has("outline-atomics"),
            _ => atomic.kind.is_min_or_max() && self.0.has("lse"),
        }
    }
}

impl Atomics for AArch64<'_> {
    fn widest(&self) -> u32 {
        128
    }

    fn strategy(&self, editor: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let links = self.0.optimizes && !self.0.has("lse");
        let looping = |links| if links { Strategy::Linked(self) } else { Strategy::CompareExchange };
        match atomic.kind {
            Kind::Load | Kind::Store if atomic.bits < 128 || self.has_ordered_pair(atomic) => Strategy::Native,
            Kind::Load | Kind::Store if self.0.has("lse2") && !self.prefers_swap(atomic) => Strategy::Native,
            Kind::Load => looping(links),
            Kind::Store => Strategy::Exchange,
            Kind::Rmw(op) if self.has_instruction(atomic, op) => Strategy::Native,
            Kind::Rmw(op) => {
                // A call between the two exclusives could clear the monitor every time.
                let in_hardware = self.0.has("fp-armv8") && editor.ctx.lane_width(atomic.ty) <= Some(64);
                looping(links && (!op.is_float() || in_hardware))
            }
            Kind::CmpXchg if links && atomic.bits < 128 && !self.0.has("outline-atomics") => Strategy::Linked(self),
            Kind::CmpXchg => Strategy::Native,
        }
    }

    fn fencing(&self, atomic: &Atomic) -> Fencing {
        let paired = atomic.only_moves() && atomic.bits == 128 && self.0.has("lse2");
        if paired && !self.has_ordered_pair(atomic) && !self.prefers_swap(atomic) {
            return Fencing::Around(AtomicOrdering::Monotonic);
        }
        // Microsoft's library loads with a plain `ldr`, which a store-release does not order.
        let is_msvc = self.0.triple.is_windows_msvc();
        let releases_only = atomic.kind == Kind::Store || atomic.stores() && !self.0.has("lse");
        if is_msvc && releases_only && atomic.access.ordering == AtomicOrdering::SeqCst {
            Fencing::After
        } else {
            Fencing::Own
        }
    }
}

/// Each is `[relaxed, ordered]`.
const LOAD: [Intrinsic; 2] = [Intrinsic::named("llvm.aarch64.ldxr"), Intrinsic::named("llvm.aarch64.ldaxr")];
const LOAD_PAIR: [Intrinsic; 2] = [Intrinsic::named("llvm.aarch64.ldxp"), Intrinsic::named("llvm.aarch64.ldaxp")];
const STORE: [Intrinsic; 2] = [Intrinsic::named("llvm.aarch64.stxr"), Intrinsic::named("llvm.aarch64.stlxr")];
const STORE_PAIR: [Intrinsic; 2] = [Intrinsic::named("llvm.aarch64.stxp"), Intrinsic::named("llvm.aarch64.stlxp")];

impl Linked for AArch64<'_> {
    fn load(&self, b: &mut Builder<'_, '_>, ty: Type, address: Value, ordering: AtomicOrdering) -> Value {
        let (ordered, integer) = (usize::from(ordering.acquires()), integer_like(b, ty));
        let bits = if integer == Type::I128 {
            let address = b.addrspacecast(address, Type::PTR);
            let pair = b.named("lohi").intrinsic(Flags::NONE, LOAD_PAIR[ordered], &[], &[address]);
            join_halves(b, pair, false)
        } else {
            let register = call_on_element(b, LOAD[ordered], &[address], integer);
            b.trunc(register, integer)
        };
        from_integer(b, bits, ty)
    }

    fn store(&self, b: &mut Builder<'_, '_>, value: Value, address: Value, ordering: AtomicOrdering) -> Value {
        let (ordered, bits) = (usize::from(ordering.releases()), to_integer(b, value));
        if b.ty(bits) == Type::I128 {
            let ([low, high], address) = (split_halves(b, bits, ["lo", "hi"]), b.addrspacecast(address, Type::PTR));
            return b.intrinsic(Flags::NONE, STORE_PAIR[ordered], &[], &[low, high, address]).into();
        }
        let register = b.zext(bits, Type::I64);
        call_on_element(b, STORE[ordered], &[register, address], b.ty(bits))
    }

    fn clear(&self, b: &mut Builder<'_, '_>) {
        b.intrinsic(Flags::NONE, const { Intrinsic::named("llvm.aarch64.clrex") }, &[], &[]);
    }
}
