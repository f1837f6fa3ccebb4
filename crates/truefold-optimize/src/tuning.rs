//! The thresholds of heuristics. No result may be right only because of one, so tests shuffle them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use truefold_ir::{AttrKind, Editor};

/// A level of optimization.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// Only what the program needs.
    O0,
    /// Inlining, cleaning up after it, and vectorizing.
    O1,
    /// All passes.
    #[default]
    O2,
    /// As `O2`, with more room to grow.
    O3,
    /// As `O2`, with little room to grow.
    Os,
    /// As `O2`, with no room to grow.
    Oz,
}

/// What sets the thresholds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The level of the pipeline.
    pub level: Level,
    /// If there is one, each threshold is some multiple of its usual value.
    pub shuffle_seed: Option<u64>,
}

impl Tuning {
    /// The level for one function, which may ask to be small.
    pub fn level_of(self, editor: &Editor<'_>) -> Level {
        let attrs = editor.ctx.fn_attrs(editor.function_attrs());
        match self.level {
            _ if attrs.has(AttrKind::MinSize) => Level::Oz,
            Level::Oz => Level::Oz,
            _ if attrs.has(AttrKind::OptSize) => Level::Os,
            level => level,
        }
    }

    /// The threshold of this name. Under a seed it is between nothing and four times `usual`.
    pub fn threshold(self, name: &str, usual: u32) -> u32 {
        const QUARTERS: [u32; 8] = [0, 1, 2, 4, 6, 8, 12, 16];
        self.shuffle_seed.map_or(usual, |seed| {
            usual.saturating_mul(QUARTERS[FxBuildHasher.hash_one((name, seed)) as usize % QUARTERS.len()]) / 4
        })
    }
}
