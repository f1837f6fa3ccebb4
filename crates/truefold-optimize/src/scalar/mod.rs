//! Passes on values and branches.

mod cse;
mod dce;

use truefold_combine::{Combiner, Goal};

use crate::cfg;
use crate::entry::{Entry, pass};

pub(crate) const PASSES: &[Entry] = &[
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
        name: "simplifycfg",
        about: "Removes and merges blocks and branches.",
        parameters: cfg::Settings::PARAMETERS,
        build: |setup| {
            let settings = cfg::Settings::new(&setup.parameters)?;
            pass(move |editor, _| cfg::run(editor, settings))
        },
    },
];
