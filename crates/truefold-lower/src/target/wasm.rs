//! WebAssembly.

use truefold_ir::{AtomicOp, Editor};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "WebAssembly",
    features: &[("atomics", "")],
    processors: &[("generic lime1 mvp", ""), ("bleeding-edge", "atomics")],
    defaults: |_| ("generic", ""),
    atomics: |target| Box::new(Wasm(target)),
};

struct Wasm<'a>(Target<'a>);

impl Atomics for Wasm<'_> {
    fn is_single_threaded(&self) -> bool {
        !self.0.has("atomics")
    }

    fn widest(&self) -> u32 {
        64
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        use AtomicOp::*;
        match atomic.kind {
            Kind::Rmw(op) if !matches!(op, Xchg | Add | Sub | And | Or | Xor) => Strategy::CompareExchange,
            _ => Strategy::Native,
        }
    }
}
