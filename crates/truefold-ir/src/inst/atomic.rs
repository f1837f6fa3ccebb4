//! What makes a memory access atomic.

use crate::{Symbol, keywords};

keywords! {
    /// How an access is ordered with those of other threads. Later is stronger, but for acquire and release.
    #[derive(Default)]
    pub enum AtomicOrdering {
        #[default]
        NotAtomic = "",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

impl AtomicOrdering {
    /// Whether it is `acquire` or stronger.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether it is `release` or stronger.
    pub fn releases(self) -> bool {
        self >= Self::Release
    }
}

/// The name of the set of threads that an atomic synchronizes with. `None` is the whole system.
pub type SyncScope = Option<Symbol>;

keywords! {
    /// The operation of an `atomicrmw`, numbered as in bitcode.
    pub enum AtomicOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
    }
}

impl AtomicOp {
    /// Whether it works on floating-point values.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}
