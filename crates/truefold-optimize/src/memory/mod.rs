//! Passes on allocas, loads, stores and copies.

pub(crate) mod promote;
mod sroa;

use crate::entry::{Entry, pass};

pub(crate) const PASSES: &[Entry] = &[
    Entry {
        name: "mem2reg",
        about: "Turns allocas that are only loaded and stored into SSA values.",
        parameters: &[],
        build: |_| pass(|editor, _| promote::run(editor)),
    },
    Entry {
        name: "sroa",
        about: "Cuts allocas into scalars and vectors, and turns those into SSA values.",
        parameters: &["preserve-cfg", "modify-cfg"],
        build: |setup| {
            let may_add_blocks = !setup.parameters.is_on("preserve-cfg", false);
            pass(move |editor, _| sroa::run(editor, may_add_blocks))
        },
    },
];
