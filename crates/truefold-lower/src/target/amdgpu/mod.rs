//! AMD's GPUs from gfx6 on.

mod atomics;

use truefold_ir::{Arch, CallingConv, Editor, Os, require};

use super::{Family, Target, Targets};

/// Address spaces.
pub(crate) const FLAT: u32 = 0;
pub(crate) const GLOBAL: u32 = 1;
pub(crate) const LOCAL: u32 = 3;
pub(crate) const CONSTANT: u32 = 4;
pub(crate) const PRIVATE: u32 = 5;
pub(crate) const CONSTANT_32_BIT: u32 = 6;
const BUFFER: u32 = 7;
/// Those above this one are other names for global memory.
const LAST_NAMED: u32 = 9;

/// `spir_kernel` and `amdgpu_kernel`.
const KERNELS: [CallingConv; 2] = [CallingConv(76), CallingConv(91)];

/// What passes ask about one of AMD's GPUs.
#[derive(Clone, Copy)]
pub struct Gpu<'a>(pub(crate) Target<'a>);

impl<'a> Gpu<'a> {
    /// The processor that a function is for, if it is such a GPU and is known.
    pub fn of(editor: &Editor<'a>) -> Option<Self> {
        require(editor.ctx.triple().arch == Arch::AmdGcn)?;
        Targets::new(editor.ctx, 0).ok()?.of_function(editor).ok().map(Self)
    }

    /// Whether a function is a kernel, whose arguments are the same for a whole launch.
    pub fn is_kernel(editor: &Editor<'_>) -> bool {
        editor.ctx.global(editor.function()).function().is_some_and(|function| KERNELS.contains(&function.conv))
    }

    /// Whether it has `fmed3` for `half`.
    pub fn has_half_median(self) -> bool {
        self.0.has("gfx10") || self.0.has("gfx9") && !self.0.has("volcanic-islands")
    }

    /// Whether a formatted store repeats its first component for those that it is not given, or else stores zeros.
    pub fn repeats_first_component(self) -> Option<bool> {
        let is_known = ["southern-islands", "sea-islands", "gfx8-insts"].into_iter().any(|it| self.0.has(it));
        is_known.then(|| self.0.has("gfx12"))
    }

    /// Whether it computes with 16 bits.
    pub fn has_16_bit_insts(self) -> bool {
        self.0.has("16-bit-insts")
    }

    /// Whether it has a multiply-add that rounds twice and flushes denormals.
    pub fn has_mad(self) -> bool {
        self.0.has("mad-mac-f32-insts")
    }

    /// Whether `fma` is as fast as a multiplication. The table says so only where [`Self::has_fract_bug`].
    pub fn has_fast_fma(self) -> bool {
        self.0.has("fast-fmaf")
    }

    /// Whether it may be a gfx6, whose `fract` and `frexp` go wrong on special values. HSA needs at least gfx7.
    pub fn has_fract_bug(self) -> bool {
        let is_later = self.0.has("sea-islands") || self.0.has("gfx8-insts");
        self.0.has("southern-islands") || !is_later && self.0.triple.os != Os::AmdHsa
    }

    /// The number of lanes in a wave, if the processor is known.
    pub fn wave_size(self) -> Option<u32> {
        let narrow = self.0.has("wavefrontsize32") || self.0.has("gfx10");
        if self.0.has("wavefrontsize64") { Some(64) } else { narrow.then_some(32) }
    }
}

pub(super) static FAMILY: Family = Family {
    name: "AMDGPU",
    features: &[
        // Arithmetic.
        ("16-bit-insts", ""),
        ("mad-mac-f32-insts", ""),
        ("fast-fmaf", ""),
        ("wavefrontsize32", ""),
        ("wavefrontsize64", ""),
        // Atomic instructions.
        ("atomic-fadd-no-rtn-insts", ""),
        ("atomic-fadd-rtn-insts", ""),
        ("flat-atomic-fadd-f32-inst", ""),
        ("flat-buffer-global-fadd-f64-inst", ""),
        ("atomic-buffer-global-pk-add-f16-no-rtn-insts", ""),
        ("atomic-buffer-global-pk-add-f16-insts", ""),
        ("atomic-buffer-pk-add-bf16-inst", ""),
        ("atomic-global-pk-add-bf16-inst", ""),
        ("atomic-ds-pk-add-16-insts", ""),
        ("atomic-flat-pk-add-16-insts", ""),
        ("atomic-fmin-fmax-flat-f32", ""),
        ("atomic-fmin-fmax-flat-f64", ""),
        ("atomic-fmin-fmax-global-f32", ""),
        ("atomic-fmin-fmax-global-f64", ""),
        // Where atomics work.
        ("memory-atomic-fadd-f32-denormal-support", ""),
        ("agent-scope-fine-grained-remote-memory-atomics", ""),
        ("emulated-system-scope-atomics", ""),
        ("globally-addressable-scratch", ""),
        // Generations.
        (
            "southern-islands",
            "wavefrontsize64 mad-mac-f32-insts atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64",
        ),
        (
            "sea-islands",
            "wavefrontsize64 mad-mac-f32-insts atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64
             atomic-fmin-fmax-flat-f32 atomic-fmin-fmax-flat-f64",
        ),
        ("gfx8-insts", ""),
        ("gfx10-3-insts", ""),
        ("gfx12-insts", ""),
        ("gfx1250-insts", ""),
        ("gfx90a-insts", ""),
        ("volcanic-islands", "gfx9 mad-mac-f32-insts"),
        ("gfx9", "wavefrontsize64 16-bit-insts gfx8-insts"),
        ("gfx10", "16-bit-insts gfx8-insts atomic-fmin-fmax-global-f32 atomic-fmin-fmax-flat-f32"),
        (
            "gfx11",
            "gfx10 gfx10-3-insts atomic-fadd-no-rtn-insts atomic-fadd-rtn-insts flat-atomic-fadd-f32-inst
             memory-atomic-fadd-f32-denormal-support",
        ),
        (
            "gfx12",
            "gfx11 gfx12-insts atomic-buffer-global-pk-add-f16-insts atomic-buffer-pk-add-bf16-inst
             atomic-global-pk-add-bf16-inst atomic-ds-pk-add-16-insts atomic-flat-pk-add-16-insts
             agent-scope-fine-grained-remote-memory-atomics",
        ),
        // Sets that have no name in LLVM.
        ("f64-min-max", "atomic-fmin-fmax-global-f64 atomic-fmin-fmax-flat-f64"),
        (
            "cdna2",
            "gfx9 gfx90a-insts f64-min-max atomic-fadd-no-rtn-insts atomic-fadd-rtn-insts
             atomic-buffer-global-pk-add-f16-insts flat-buffer-global-fadd-f64-inst",
        ),
        (
            "cdna3",
            "cdna2 flat-atomic-fadd-f32-inst atomic-global-pk-add-bf16-inst atomic-ds-pk-add-16-insts
             atomic-flat-pk-add-16-insts memory-atomic-fadd-f32-denormal-support
             agent-scope-fine-grained-remote-memory-atomics",
        ),
    ],
    processors: &[
        ("generic generic-hsa", ""),
        ("gfx600 tahiti", "southern-islands fast-fmaf"),
        ("gfx601 gfx602 pitcairn verde hainan oland", "southern-islands"),
        ("gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 kaveri hawaii kabini mullins bonaire", "sea-islands"),
        (
            "gfx801 gfx802 gfx803 gfx805 gfx810 carrizo iceland tonga fiji polaris10 polaris11 tongapro stoney",
            "volcanic-islands",
        ),
        ("gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c gfx9-generic", "gfx9 mad-mac-f32-insts"),
        ("gfx908", "gfx9 mad-mac-f32-insts atomic-fadd-no-rtn-insts atomic-buffer-global-pk-add-f16-no-rtn-insts"),
        ("gfx90a", "cdna2 mad-mac-f32-insts"),
        ("gfx942 gfx9-4-generic", "cdna3"),
        ("gfx950", "cdna3 atomic-buffer-pk-add-bf16-inst"),
        ("gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic", "gfx10 f64-min-max mad-mac-f32-insts"),
        ("gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic", "gfx10 gfx10-3-insts f64-min-max"),
        ("gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx11-generic", "gfx11"),
        ("gfx1200 gfx1201 gfx12-generic", "gfx12"),
        (
            "gfx1250 gfx1251",
            "gfx12 gfx1250-insts wavefrontsize32 f64-min-max flat-buffer-global-fadd-f64-inst
             emulated-system-scope-atomics globally-addressable-scratch",
        ),
    ],
    defaults: |_| ("generic", ""),
    atomics: |target| Box::new(atomics::AmdGpu(target)),
};
