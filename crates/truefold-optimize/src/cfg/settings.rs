//! The parameters of the pass.

use truefold_ir::Policy;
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
    /// Whether blocks that end or begin alike may share their code.
    pub shares_code: bool,
    /// Whether a path that has undefined behaviour may be taken never to run.
    pub cuts_undefined_paths: bool,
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
            shares_code: true,
            cuts_undefined_paths: true,
        })
    }

    /// What is left of these in one function.
    pub(super) fn under(mut self, policy: Policy<'_>) -> Self {
        // There, code belongs to the handler of its block, and a fault is caught.
        let catches_faults = policy.has_asynchronous_exceptions();
        self.speculates &= !catches_faults && !policy.keeps_branches();
        self.folds_branches &= !policy.keeps_branches();
        self.shares_code = !catches_faults;
        self.sinks &= self.shares_code;
        // The passes that split a coroutine look for its markers, and for the switch after each.
        for setting in [&mut self.sinks, &mut self.hoists, &mut self.makes_tables, &mut self.makes_arithmetic] {
            *setting &= !policy.may_change_thread();
        }
        self.cuts_undefined_paths = !catches_faults && !policy.is_memory_sanitized();
        self
    }
}
