//! Passes on values and branches.

mod adce;
mod constant_intrinsics;
mod correlated;
mod cse;
mod dce;
mod expect;
mod gvn;
mod lower_switch;
mod names;
mod reassociate;
mod sccp;
mod tail_calls;
mod threading;

use truefold_combine::{Combiner, Goal};

use crate::cfg;
use crate::entry::{Entry, Setup, pass};

pub(crate) const PASSES: &[Entry] = &[
    Entry {
        name: "adce",
        about: "Erases all that no effect depends on, cycles included.",
        parameters: &[],
        build: |_| pass(|editor, _| adce::run(editor)),
    },
    Entry {
        name: "correlated-propagation",
        about: "Uses what branches and ranges say of a value where it is used.",
        parameters: &[],
        build: |_| pass(|editor, _| correlated::run(editor)),
    },
    Entry {
        name: "dce",
        about: "Erases instructions that have no use and no effect.",
        parameters: &[],
        build: |_| pass(|editor, _| dce::run(editor)),
    },
    Entry {
        name: "early-cse",
        about: "Reuses what was computed or loaded before, and erases stores that are overwritten.",
        parameters: &["simplify", "memssa"],
        build: |setup| {
            let simplifications = setup.parameters.is_on("simplify", true).then(|| setup.catalogue.clone());
            pass(move |editor, _| match &simplifications {
                Some(catalogue) => cse::run(&mut Combiner::new(editor, catalogue, Goal::Glance)),
                None => cse::run(editor),
            })
        },
    },
    Entry {
        name: "gvn",
        about: "Reuses values, and loads wherever memory has not changed, also across joins.",
        parameters: &["pre", "load-pre", "split-backedge-load-pre", "memdep", "memoryssa", "only-changed"],
        build: |setup| {
            let settings = gvn::Settings {
                moves_loads: setup.parameters.is_on("load-pre", true),
                only_changed: setup.parameters.is_on("only-changed", false),
                budget: setup.tuning.threshold("gvn", gvn::BUDGET),
            };
            let catalogue = setup.catalogue.clone();
            pass(move |editor, _| gvn::run(Combiner::new(editor, &catalogue, Goal::Glance), settings))
        },
    },
    Entry {
        name: "instnamer",
        about: "Names the values that are only numbered.",
        parameters: &[],
        build: |_| pass(|editor, _| names::run(editor)),
    },
    Entry {
        name: "jump-threading",
        about: "Leads paths past the branches that they decide.",
        parameters: &[],
        build: |&Setup { tuning, .. }| pass(move |editor, _| threading::run(editor, tuning)),
    },
    Entry {
        name: "lower-constant-intrinsics",
        about: "Gives llvm.is.constant and llvm.objectsize their last answers.",
        parameters: &[],
        build: |_| pass(|editor, _| constant_intrinsics::run(editor)),
    },
    Entry {
        name: "lower-expect",
        about: "Turns llvm.expect into branch weights.",
        parameters: &[],
        build: |_| pass(|editor, _| expect::run(editor)),
    },
    Entry {
        name: "lower-switch",
        about: "Turns each switch into a tree of branches.",
        parameters: &[],
        build: |_| pass(|editor, _| lower_switch::run(editor)),
    },
    Entry {
        name: "reassociate",
        about: "Groups the operands that a loop does not change.",
        parameters: &[],
        build: |_| pass(|editor, _| reassociate::run(editor)),
    },
    Entry {
        name: "sccp",
        about: "Propagates constants along the edges that can be taken.",
        parameters: &[],
        build: |_| pass(|editor, _| sccp::run(editor)),
    },
    Entry {
        name: "tailcallelim",
        about: "Marks tail calls, and turns tail recursion into a loop.",
        parameters: &["mark"],
        build: |setup| {
            let marks = setup.parameters.is_on("mark", true);
            pass(move |editor, _| tail_calls::run(editor, marks))
        },
    },
    Entry {
        name: "simplifycfg",
        about: "Removes and merges blocks and branches.",
        parameters: cfg::Settings::PARAMETERS,
        build: |setup| Ok(Box::new(cfg::Settings::new(&setup.parameters)?)),
    },
];
