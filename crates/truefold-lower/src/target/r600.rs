//! AMD's GPUs before GCN.

use truefold_ir::{AtomicOp, Editor};

use super::Family;
use crate::atomic::{Atomic, Atomics, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "R600",
    features: &[],
    processors: &[(
        "barts caicos cayman cedar cypress juniper r600 r630 redwood rs880 rv670 rv710 rv730 rv770 sumo turks",
        "",
    )],
    defaults: |_| ("r600", ""),
    atomics: |_| Box::new(R600),
};

struct R600;

impl Atomics for R600 {
    fn widest(&self) -> u32 {
        64
    }

    fn narrowest(&self) -> u32 {
        32
    }

    fn has_library(&self) -> bool {
        false
    }

    fn casts(&self, _: Kind) -> bool {
        false
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        match atomic.kind {
            Kind::Rmw(op) if op == AtomicOp::Nand || op.is_float() || atomic.kind.is_bounded() || atomic.bits < 32 => {
                Strategy::CompareExchange
            }
            _ => Strategy::Native,
        }
    }
}
