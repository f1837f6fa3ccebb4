//! The parameters of the pass.

use truefold_transform::Parameters;

/// What opt's parameters for the pass choose.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// How many instructions may be copied into predecessors to merge a branch with theirs.
    pub bonus_insts: usize,
    /// Whether loops keep their preheaders and their single back edges.
    pub keeps_loops: bool,
    /// Whether instructions may run on paths that did not run them.
    pub speculates: bool,
    /// Whether conditional branches are folded into each other.
    pub folds_branches: bool,
    /// Whether a switch on one run of values becomes a compare.
    pub compares_ranges: bool,
    /// Whether instructions that begin all ways of a branch are hoisted, even if the rest differs.
    pub hoists: bool,
    /// Whether instructions that end all ways into a block are sunk.
    pub sinks: bool,
    /// Whether phis take the value that a switch tests in place of its constants.
    pub forwards_switch_value: bool,
    /// Whether a switch that picks constants on a line becomes arithmetic.
    pub makes_arithmetic: bool,
    /// Whether any switch that picks constants becomes a lookup.
    pub makes_tables: bool,
}

impl Settings {
    pub const PARAMETERS: &[&str] = &[
        "bonus-inst-threshold",
        "keep-loops",
        "speculate-blocks",
        "simplify-cond-branch",
        "switch-range-to-icmp",
        "hoist-common-insts",
        "sink-common-insts",
        "forward-switch-cond",
        "switch-to-arithmetic",
        "switch-to-lookup",
        // These two only let opt use what some processors have. The one cost model here has neither.
        "hoist-loads-stores-with-cond-faulting",
        "speculate-unpredictables",
    ];

    pub fn new(parameters: &Parameters<'_>) -> Result<Self, String> {
        Ok(Self {
            bonus_insts: parameters.number("bonus-inst-threshold", 1)?,
            keeps_loops: parameters.is_on("keep-loops", true),
            speculates: parameters.is_on("speculate-blocks", true),
            folds_branches: parameters.is_on("simplify-cond-branch", true),
            compares_ranges: parameters.is_on("switch-range-to-icmp", false),
            hoists: parameters.is_on("hoist-common-insts", false),
            sinks: parameters.is_on("sink-common-insts", false),
            forwards_switch_value: parameters.is_on("forward-switch-cond", false),
            makes_arithmetic: parameters.is_on("switch-to-arithmetic", false),
            makes_tables: parameters.is_on("switch-to-lookup", false),
        })
    }
}
