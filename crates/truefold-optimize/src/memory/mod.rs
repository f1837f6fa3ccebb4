//! Passes on allocas, loads, stores and copies.

mod copies;
mod dse;
pub(crate) mod sroa;

use crate::entry::{Entry, pass};

pub(crate) const PASSES: &[Entry] = &[
    Entry {
        name: "dse",
        about: "Erases writes that nothing reads.",
        parameters: &[],
        build: |setup| {
            let budget = setup.tuning.threshold("dse", dse::BUDGET);
            pass(move |editor, _| dse::run(editor, budget))
        },
    },
    Entry {
        name: "memcpyopt",
        about: "Does without the temporaries that values are copied through.",
        parameters: &[],
        build: |_| pass(|editor, _| copies::run(editor)),
    },
    Entry {
        name: "mem2reg",
        about: "Turns allocas that are only loaded and stored into SSA values.",
        parameters: &[],
        build: |_| pass(truefold_transform::promote::run),
    },
    Entry {
        name: "sroa",
        about: "Cuts allocas into scalars and vectors, and turns those into SSA values.",
        parameters: &["preserve-cfg", "modify-cfg"],
        build: |setup| {
            let may_add_blocks = !setup.parameters.is_on("preserve-cfg", false);
            pass(move |editor, observer| sroa::run(editor, may_add_blocks, observer))
        },
    },
];
