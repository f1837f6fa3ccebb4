//! LoongArch.

use truefold_ir::{Arch, AtomicOp, Editor};

use super::masked::MaskedIntrinsics;
use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "LoongArch",
    features: &[("lam-bh", ""), ("lamcas", ""), ("scq", "")],
    processors: &[
        ("generic generic-la32 generic-la64 loongarch32 loongarch64 la464", ""),
        ("la664", "lam-bh lamcas scq"),
    ],
    defaults: |_| ("generic", ""),
    atomics: |target| {
        let register = if target.triple.arch == Arch::LoongArch64 { 64 } else { 32 };
        // A success is always fully ordered, so the intrinsic needs to know only about a failure.
        let masked = MaskedIntrinsics { arch: "loongarch", register, exchange_ordering: |atomic| atomic.failure };
        Box::new(LoongArch(target, masked))
    },
};

struct LoongArch<'a>(Target<'a>, MaskedIntrinsics);

impl LoongArch<'_> {
    fn is_64_bit(&self) -> bool {
        self.1.register == 64
    }
}

impl Atomics for LoongArch<'_> {
    fn widest(&self) -> u32 {
        if self.is_64_bit() && self.0.has("scq") { 128 } else { self.1.register }
    }

    fn narrowest(&self) -> u32 {
        if self.0.has("lamcas") { 8 } else { 32 }
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        use AtomicOp::*;
        let (narrow, has_cas) = (atomic.bits < 32, self.0.has("lamcas"));
        match atomic.kind {
            Kind::Load | Kind::Store => Strategy::Native,
            kind if kind.is_float_arithmetic() || kind.is_bounded() => Strategy::CompareExchange,
            Kind::Rmw(Xchg | Add | Sub) if self.is_64_bit() && self.0.has("lam-bh") => Strategy::Native,
            kind if narrow && kind.is_bitwise() => Strategy::Widen,
            Kind::Rmw(op) if has_cas && (narrow || op == Nand) => Strategy::CompareExchange,
            _ if narrow && !has_cas => Strategy::Masked(&self.1),
            _ => Strategy::Native,
        }
    }

    fn fencing(&self, atomic: &Atomic) -> Fencing {
        let is_swap = atomic.kind == Kind::Store && self.is_64_bit() && matches!(atomic.bits, 32 | 64);
        Fencing::around_if(atomic.only_moves() && !is_swap)
    }
}
