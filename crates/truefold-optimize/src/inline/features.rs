//! Whether one function's processor can do all that another's can.

use truefold_ir::{Arch, Attrs, Context};

/// What each level of the x86-64 ABI adds, with some processors that have reached it.
const X86_LEVELS: [(&str, &str); 4] = [
    ("cmov cx8 fxsr mmx sse sse2 x87", "x86-64 generic"),
    ("crc32 cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3", "x86-64-v2 nehalem westmere sandybridge ivybridge"),
    (
        "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
        "x86-64-v3 haswell broadwell skylake alderlake raptorlake meteorlake znver1 znver2 znver3",
    ),
    (
        "avx512bw avx512cd avx512dq avx512f avx512vl",
        "x86-64-v4 skylake-avx512 cascadelake icelake-client icelake-server tigerlake sapphirerapids znver4 znver5",
    ),
];

/// A function's `target-cpu` and `target-features`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Features<'a> {
    arch: Arch,
    processor: &'a [u8],
    changes: &'a [u8],
}

impl<'a> Features<'a> {
    pub fn of(ctx: &'a Context, attrs: &Attrs) -> Self {
        let text = |key| attrs.string(ctx, key).unwrap_or_default();
        Self { arch: ctx.triple().arch, processor: text("target-cpu"), changes: text("target-features") }
    }

    fn names(self) -> impl Iterator<Item = &'a [u8]> {
        self.changes.split(|&byte| byte == b',').filter_map(|change| change.get(1..))
    }

    /// Whether the list adds or removes a feature.
    fn stated(self, name: &[u8]) -> Option<bool> {
        self.changes.split(|&byte| byte == b',').rfind(|change| change.get(1..) == Some(name)).map(|it| it[0] == b'+')
    }

    /// Whether the processor is sure to have a feature. Removing one removes those that build on it, so a list that
    /// removes any leaves no certainty.
    fn implies(self, name: &[u8]) -> bool {
        let lists = |words: &str, word: &[u8]| words.split(' ').any(|it| it.as_bytes() == word);
        let level = X86_LEVELS.iter().position(|(_, processors)| lists(processors, self.processor)).unwrap_or(0);
        self.names().all(|name| self.stated(name) == Some(true))
            && match self.arch {
                Arch::X86_64 => X86_LEVELS[..=level].iter().any(|(features, _)| lists(features, name)),
                Arch::AArch64 => lists("neon fp-armv8", name),
                _ => false,
            }
    }

    /// Whether code for `other` may be compiled with these.
    pub fn cover(self, other: Self) -> bool {
        // Elsewhere a feature may select a mode, and not only add instructions.
        let only_add = matches!(
            self.arch,
            Arch::X86 | Arch::X86_64 | Arch::AArch64 | Arch::RiscV32 | Arch::RiscV64 | Arch::AmdGcn
        );
        let is_covered = |name: &[u8]| match (self.stated(name), other.stated(name)) {
            (own, theirs) if own == theirs => true,
            _ if name == b"soft-float" || name.ends_with(b"-mode") || name.starts_with(b"reserve") => false,
            (None, Some(true)) => self.implies(name),
            (own, _) => own != Some(false),
        };
        let is_baseline = matches!(other.processor, b"" | b"x86-64" | b"generic");
        // A GPU library that names no processor is for any.
        let is_for_any = self.arch == Arch::AmdGcn && other.processor.is_empty() && other.changes.is_empty();
        is_for_any
            || only_add
                && (is_baseline || other.processor == self.processor)
                && self.names().chain(other.names()).all(is_covered)
    }
}
