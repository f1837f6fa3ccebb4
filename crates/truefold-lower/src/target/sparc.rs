//! SPARC.

use truefold_ir::{Arch, AtomicOp, AtomicOrdering, Builder, Editor};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "SPARC",
    features: &[("hasleoncasa", ""), ("v9", ""), ("crypto osa2011 slow-rdpc ua2005 ua2007 vis vis2 vis3", "v9")],
    processors: &[
        (
            "generic at697e at697f f934 hypersparc leon2 leon3 sparclet sparclite sparclite86x supersparc tsc701 ut699 v7 v8",
            "",
        ),
        (
            "gr712rc gr740 leon4 ma2080 ma2085 ma2100 ma2150 ma2155 ma2450 ma2455 ma2480 ma2485 ma2x5x ma2x8x myriad2
             myriad2.1 myriad2.2 myriad2.3",
            "hasleoncasa",
        ),
        ("niagara niagara2 niagara3 niagara4 ultrasparc ultrasparc3 v9", "v9"),
    ],
    defaults: |triple| ("generic", if triple.arch == Arch::SparcV9 { "v9" } else { "" }),
    atomics: |target| Box::new(Sparc(target)),
};

struct Sparc<'a>(Target<'a>);

impl Atomics for Sparc<'_> {
    fn widest(&self) -> u32 {
        match self.0.triple.arch {
            Arch::SparcV9 => 64,
            _ if self.0.has("v9") || self.0.has("hasleoncasa") => 32,
            _ => 0,
        }
    }

    fn narrowest(&self) -> u32 {
        32
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        match atomic.kind {
            Kind::Rmw(op) if op != AtomicOp::Xchg || atomic.bits != 32 => Strategy::CompareExchange,
            _ => Strategy::Native,
        }
    }

    fn fencing(&self, _: &Atomic) -> Fencing {
        Fencing::Around(AtomicOrdering::Monotonic)
    }

    fn leading_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.releases() && atomic.stores() {
            b.fence(AtomicOrdering::Release, None);
        }
    }

    fn trailing_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if atomic.kind == Kind::Store && ordering == AtomicOrdering::SeqCst {
            b.fence(ordering, None);
        } else if atomic.kind != Kind::Store && ordering.acquires() && self.0.has("v9") {
            // Before version 9, every load acquires.
            b.fence(AtomicOrdering::Acquire, None);
        }
    }
}
