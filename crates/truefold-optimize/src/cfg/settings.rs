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
}

/// opt's parameters for folds that this pass lacks. They can only be turned off.
const LACKING: [&str; 6] = [
    "forward-switch-cond",
    "switch-to-arithmetic",
    "switch-to-lookup",
    "sink-common-insts",
    "hoist-loads-stores-with-cond-faulting",
    "speculate-unpredictables",
];

impl Settings {
    pub const PARAMETERS: &[&str] = &[
        "bonus-inst-threshold",
        "keep-loops",
        "speculate-blocks",
        "simplify-cond-branch",
        "switch-range-to-icmp",
        "hoist-common-insts",
        LACKING[0],
        LACKING[1],
        LACKING[2],
        LACKING[3],
        LACKING[4],
        LACKING[5],
    ];

    pub fn new(parameters: &Parameters<'_>) -> Result<Self, String> {
        if let Some(name) = LACKING.into_iter().find(|name| parameters.is_on(name, false)) {
            return Err(format!("pass 'simplifycfg' does not support '{name}'"));
        }
        Ok(Self {
            bonus_insts: parameters.number("bonus-inst-threshold", 1)?,
            keeps_loops: parameters.is_on("keep-loops", true),
            speculates: parameters.is_on("speculate-blocks", true),
            folds_branches: parameters.is_on("simplify-cond-branch", true),
            compares_ranges: parameters.is_on("switch-range-to-icmp", false),
            hoists: parameters.is_on("hoist-common-insts", false),
        })
    }
}
