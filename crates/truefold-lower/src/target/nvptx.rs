//! NVIDIA's GPUs.

use truefold_ir::{AtomicOp, AtomicOrdering, Builder, Editor, Type};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "NVPTX",
    features: &[
        ("sm_32", ""),
        ("sm_60", "sm_32"),
        ("sm_70", "sm_60"),
        ("sm_90", "sm_70"),
        ("ptx63", ""),
        ("ptx83", "ptx63"),
        ("ptx64 ptx65 ptx70 ptx71 ptx72 ptx73 ptx74 ptx75 ptx76 ptx77 ptx78 ptx80 ptx81 ptx82", "ptx63"),
        ("ptx84 ptx85 ptx86 ptx87 ptx88 ptx90", "ptx83"),
    ],
    // Each brings the first version of PTX that has it.
    processors: &[
        ("sm_20 sm_21 sm_30", ""),
        ("sm_32 sm_35 sm_37 sm_50 sm_52 sm_53", "sm_32"),
        ("sm_60 sm_61 sm_62", "sm_60"),
        ("sm_70 sm_72", "sm_70"),
        ("sm_75 sm_80 sm_86 sm_87 sm_88 sm_89", "sm_70 ptx63"),
        ("sm_90 sm_90a", "sm_90 ptx63"),
        (
            "sm_100 sm_100a sm_100f sm_101 sm_101a sm_101f sm_103 sm_103a sm_103f sm_110 sm_110a sm_110f sm_120
             sm_120a sm_120f sm_121 sm_121a sm_121f",
            "sm_90 ptx83",
        ),
    ],
    defaults: |_| ("sm_30", ""),
    atomics: |target| Box::new(Nvptx(target)),
};

struct Nvptx<'a>(Target<'a>);

impl Nvptx<'_> {
    fn has_instruction(&self, atomic: &Atomic, op: AtomicOp) -> bool {
        use AtomicOp::*;
        match (op, atomic.ty) {
            (FAdd, Type::HALF) => self.0.has("sm_70") && self.0.has("ptx63"),
            (FAdd, Type::BFLOAT) => self.0.has("sm_90"),
            (FAdd, Type::DOUBLE) => self.0.has("sm_60"),
            (FAdd, Type::FLOAT) | (UIncWrap | UDecWrap, Type::I32) | (Xchg, Type::I128) => true,
            (Xchg | Add | Sub | And | Or | Xor | Max | Min | UMax | UMin, ty) => {
                ty == Type::I32 || ty == Type::I64 && self.0.has("sm_32")
            }
            _ => false,
        }
    }
}

impl Atomics for Nvptx<'_> {
    fn widest(&self) -> u32 {
        if self.0.has("sm_90") && self.0.has("ptx83") { 128 } else { 64 }
    }

    fn narrowest(&self) -> u32 {
        32
    }

    fn has_library(&self) -> bool {
        false
    }

    fn casts(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Rmw(_))
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        match atomic.kind {
            Kind::Rmw(op) if !self.has_instruction(atomic, op) => Strategy::CompareExchange,
            _ => Strategy::Native,
        }
    }

    /// `atom.cas` has every ordering but `seq_cst`. A loop for part of a word has its fences outside.
    fn fencing(&self, atomic: &Atomic) -> Fencing {
        match atomic.kind {
            Kind::CmpXchg if atomic.bits < 32 => Fencing::Around(AtomicOrdering::Monotonic),
            Kind::CmpXchg if atomic.ordering() == AtomicOrdering::SeqCst => Fencing::Around(AtomicOrdering::Acquire),
            _ => Fencing::Own,
        }
    }

    fn leading_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.releases() {
            let total = ordering == AtomicOrdering::SeqCst;
            b.fence(if total { ordering } else { AtomicOrdering::Release }, atomic.access.scope);
        }
    }

    fn trailing_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.acquires() && atomic.bits < 32 {
            b.fence(AtomicOrdering::Acquire, atomic.access.scope);
        }
    }
}
