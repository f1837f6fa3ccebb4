//! RISC-V.

use truefold_ir::{Arch, AtomicOp, AtomicOrdering, Builder, Editor};

use super::masked::MaskedIntrinsics;
use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "RISC-V",
    features: &[
        ("zalrsc", ""),
        ("zabha", ""),
        ("zacas", ""),
        ("zalasr", ""),
        ("ztso", ""),
        ("forced-atomics", ""),
        ("no-trailing-seq-cst-fence", ""),
        ("a rva20s64 rva20u64 rva22s64 rva22u64 rva23s64 rva23u64 rvb23s64 rvb23u64", "zalrsc"),
    ],
    processors: &[
        (
            "generic generic-rv32 generic-rv64 rocket-rv32 rocket-rv64 sifive-e20 syntacore-scr1-base
             syntacore-scr1-max syntacore-scr3-rv32 syntacore-scr4-rv32
             andes-45-series generic-ooo rocket sifive-7-series",
            "",
        ),
        (
            "andes-a25 andes-a45 andes-ax25 andes-ax45 andes-ax45mpv andes-n45 andes-nx45 mips-p8700 rp2350-hazard3
             sifive-e21 sifive-e24 sifive-e31 sifive-e34 sifive-e76 sifive-p450 sifive-p470 sifive-p550 sifive-p670
             sifive-p870 sifive-s21 sifive-s51 sifive-s54 sifive-s76 sifive-u54 sifive-u74 sifive-x280 sifive-x390
             spacemit-x60 syntacore-scr3-rv64 syntacore-scr4-rv64 syntacore-scr5-rv32 syntacore-scr5-rv64
             syntacore-scr7 tt-ascalon-d8 veyron-v1 xiangshan-nanhu",
            "a",
        ),
        ("xiangshan-kunminghu", "a zacas"),
    ],
    defaults: |_| ("generic", ""),
    atomics: |target| {
        let register = if target.triple.arch == Arch::RiscV64 { 64 } else { 32 };
        Box::new(RiscV(target, MaskedIntrinsics { arch: "riscv", register, exchange_ordering: Atomic::ordering }))
    },
};

struct RiscV<'a>(Target<'a>, MaskedIntrinsics);

impl Atomics for RiscV<'_> {
    fn widest(&self) -> u32 {
        if self.0.has("zalrsc") || self.0.has("forced-atomics") { self.1.register } else { 0 }
    }

    fn narrowest(&self) -> u32 {
        if !self.0.has("zalrsc") || self.0.has("zabha") && self.0.has("zacas") { 8 } else { 32 }
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let has_width = atomic.bits >= 32 || self.0.has("zabha");
        match atomic.kind {
            kind if kind.is_float_arithmetic() || kind.is_bounded() => Strategy::CompareExchange,
            _ if atomic.only_moves() || self.0.has("forced-atomics") => Strategy::Native,
            Kind::Rmw(AtomicOp::Nand) if has_width && self.0.has("zacas") => Strategy::CompareExchange,
            Kind::Rmw(AtomicOp::Nand) | Kind::CmpXchg if atomic.bits < self.narrowest() => Strategy::Masked(&self.1),
            _ if has_width => Strategy::Native,
            _ => Strategy::Masked(&self.1),
        }
    }

    fn fencing(&self, atomic: &Atomic) -> Fencing {
        let is_free = self.0.has("ztso") && atomic.access.ordering != AtomicOrdering::SeqCst;
        Fencing::around_if(atomic.only_moves() && (is_free || !self.0.has("zalasr")))
    }

    fn leading_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if atomic.kind == Kind::Load && ordering == AtomicOrdering::SeqCst {
            b.fence(ordering, None);
        } else if atomic.stores() && !self.0.has("ztso") {
            b.fence(AtomicOrdering::Release, None);
        }
    }

    fn trailing_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        let total_store_order = self.0.has("ztso");
        if atomic.kind == Kind::Load && !total_store_order {
            b.fence(AtomicOrdering::Acquire, None);
        } else if atomic.stores()
            && ordering == AtomicOrdering::SeqCst
            && (total_store_order || !self.0.has("no-trailing-seq-cst-fence"))
        {
            b.fence(ordering, None);
        }
    }
}
