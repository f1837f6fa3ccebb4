//! IBM's z/Architecture.

use truefold_ir::{AtomicOp, Editor};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "SystemZ",
    features: &[("interlocked-access1", "")],
    processors: &[
        ("generic arch8 z10", ""),
        ("arch9 arch10 arch11 arch12 arch13 arch14 arch15 z196 zEC12 z13 z14 z15 z16 z17", "interlocked-access1"),
    ],
    defaults: |_| ("generic", ""),
    atomics: |target| Box::new(SystemZ(target)),
};

struct SystemZ<'a>(Target<'a>);

impl Atomics for SystemZ<'_> {
    fn widest(&self) -> u32 {
        128
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let Kind::Rmw(op) = atomic.kind else { return Strategy::Native };
        let is_native = match atomic.bits {
            // The back end has loops of its own for these.
            ..32 => !op.is_float() && !atomic.kind.is_bounded(),
            32 | 64 => {
                self.0.has("interlocked-access1")
                    && (atomic.kind.is_bitwise() || matches!(op, AtomicOp::Add | AtomicOp::Sub))
            }
            _ => false,
        };
        if is_native { Strategy::Native } else { Strategy::CompareExchange }
    }

    fn casts(&self, kind: Kind) -> bool {
        !matches!(kind, Kind::Load | Kind::Store)
    }
}
