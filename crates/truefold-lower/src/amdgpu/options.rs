//! The options of `amdgpu-codegenprepare`.

/// What `amdgpu-codegenprepare` does and leaves.
#[derive(Clone, Debug)]
pub struct AmdGpuOptions {
    /// Whether to split large phis of vectors, where that pays.
    pub break_large_phis: bool,
    /// Whether to split them even where it does not pay.
    pub force_break_large_phis: bool,
    /// A phi is large if it has more bits than this.
    pub large_phi_bits: u64,
    /// Whether to use 24-bit multiplies.
    pub mul24: bool,
    /// Whether to expand a 64-bit division that cannot be narrowed into a loop.
    pub expand_div64: bool,
    /// Whether to leave integer division alone.
    pub disable_idiv_expansion: bool,
    /// Whether to leave `fdiv` alone.
    pub disable_fdiv_expansion: bool,
    /// Whether to widen small uniform loads from constant memory.
    pub widen_constant_loads: bool,
    /// Whether to forgo two liberties that opt takes: `fract` of what may be infinite, and an `fdiv` with an error
    /// of up to 2.5 ulps where less is allowed.
    pub strict: bool,
}

impl Default for AmdGpuOptions {
    fn default() -> Self {
        Self {
            break_large_phis: true,
            force_break_large_phis: false,
            large_phi_bits: 32,
            mul24: true,
            expand_div64: false,
            disable_idiv_expansion: false,
            disable_fdiv_expansion: false,
            widen_constant_loads: false,
            strict: true,
        }
    }
}
