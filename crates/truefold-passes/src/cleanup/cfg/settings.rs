//! The parameters of the pass.

use crate::pipeline::Setup;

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

    pub fn new(setup: &Setup<'_>) -> Result<Self, String> {
        let flags = setup.options.simplifycfg.iter().map(String::as_str);
        let setup = Setup { parameters: setup.parameters.iter().copied().chain(flags).collect(), ..*setup };
        if let Some(name) = LACKING.into_iter().find(|name| setup.is_on(name, false)) {
            return Err(format!("pass 'simplifycfg' does not support '{name}'"));
        }
        let bonus = setup.parameters.iter().rev().find_map(|given| given.strip_prefix("bonus-inst-threshold="));
        let bonus = bonus.unwrap_or("1");
        Ok(Self {
            bonus_insts: bonus.parse().map_err(|_| format!("bonus-inst-threshold is '{bonus}', and not a number"))?,
            keeps_loops: setup.is_on("keep-loops", true),
            speculates: setup.is_on("speculate-blocks", true),
            folds_branches: setup.is_on("simplify-cond-branch", true),
            compares_ranges: setup.is_on("switch-range-to-icmp", false),
            hoists: setup.is_on("hoist-common-insts", false),
        })
    }
}
