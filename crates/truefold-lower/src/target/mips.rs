//! MIPS.

use truefold_ir::{Arch, AtomicOrdering, Editor};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "MIPS",
    features: &[("gp64", "")],
    processors: &[
        ("generic mips1 mips2 mips32 mips32r2 mips32r3 mips32r5 mips32r6 p5600", ""),
        ("i6400 i6500 mips3 mips4 mips5 mips64 mips64r2 mips64r3 mips64r5 mips64r6 octeon octeon+", "gp64"),
    ],
    defaults: |triple| ("generic", if triple.arch == Arch::Mips64 { "gp64" } else { "" }),
    atomics: |target| Box::new(Mips(target)),
};

struct Mips<'a>(Target<'a>);

impl Atomics for Mips<'_> {
    fn widest(&self) -> u32 {
        if self.0.has("gp64") { 64 } else { 32 }
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let loops = atomic.kind.is_float_arithmetic() || atomic.kind.is_bounded();
        if loops { Strategy::CompareExchange } else { Strategy::Native }
    }

    fn fencing(&self, _: &Atomic) -> Fencing {
        Fencing::Around(AtomicOrdering::Monotonic)
    }
}
