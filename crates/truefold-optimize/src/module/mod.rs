//! Passes on a whole module. Each is a short serial step on summaries that were gathered in parallel.

mod callees;
mod constant_arguments;
mod dead_arguments;
mod dead_globals;
mod likeness;
mod linkage;
mod twins;
mod variables;

use rayon::prelude::*;
use truefold_ir::{Editor, Module};
use truefold_transform::Parameters;

pub use callees::{Callees, Finished, FunctionStore};
pub use dead_globals::is_discardable;

/// A row of the table of module passes.
pub struct ModuleEntry {
    /// opt's name for the pass.
    pub name: &'static str,
    /// What it does, in a sentence.
    pub about: &'static str,
    /// opt's parameters for the pass.
    pub parameters: &'static [&'static str],
    /// Whether each function that it leaves means what it did, whoever calls it.
    pub keeps_meanings: bool,
    /// Runs the pass, and says whether it changed anything.
    pub run: fn(&mut Module, &Parameters<'_>) -> bool,
}

/// Every module pass.
pub const MODULE_PASSES: &[ModuleEntry] = &[
    ModuleEntry {
        name: "constmerge",
        about: "Keeps one of the local constants that are alike, if their addresses do not matter.",
        parameters: &[],
        keeps_meanings: false,
        run: |module, _| twins::run(module, false),
    },
    ModuleEntry {
        name: "deadargelim",
        about: "Removes the arguments and results of internal functions that nothing uses.",
        parameters: &[],
        keeps_meanings: false,
        run: |module, _| dead_arguments::run(module),
    },
    ModuleEntry {
        name: "elim-avail-extern",
        about: "Drops the definitions that were only there to be inlined.",
        parameters: &[],
        keeps_meanings: true,
        run: |module, _| linkage::drop_available_externally(module),
    },
    ModuleEntry {
        name: "globaldce",
        about: "Removes the globals that nothing reaches.",
        parameters: &[],
        keeps_meanings: true,
        run: |module, _| dead_globals::run(module),
    },
    ModuleEntry {
        name: "globalopt",
        about: "Makes internal variables constant if nothing writes them, and stops writing those that nothing reads.",
        parameters: &[],
        keeps_meanings: false,
        run: |module, _| variables::run(module),
    },
    ModuleEntry {
        name: "inferattrs",
        about: "Gives declarations of the C library their attributes.",
        parameters: &[],
        keeps_meanings: true,
        run: |module, _| crate::attrs::library::run(module),
    },
    ModuleEntry {
        name: "internalize",
        about: "Makes definitions internal, but for those that are named.",
        parameters: &["preserve-gv"],
        keeps_meanings: true,
        run: linkage::internalize,
    },
    ModuleEntry {
        name: "ipsccp",
        about: "Passes constants into the functions that always get them, and out of those that always return them.",
        parameters: &["func-spec"],
        keeps_meanings: false,
        run: |module, _| constant_arguments::run(module),
    },
    ModuleEntry {
        name: "mergefunc",
        about: "Keeps one of the local functions and constants that are alike, if their addresses do not matter.",
        parameters: &[],
        keeps_meanings: false,
        run: |module, _| twins::run(module, true),
    },
];

/// Opens the bodies at the positions that `is_chosen` accepts, on all threads.
fn edit_some(module: &mut Module, is_chosen: impl Fn(usize) -> bool + Sync, edit: impl Fn(&mut Editor<'_>) + Sync) {
    let ctx = &*module.ctx;
    let chosen = module.bodies.par_iter_mut().enumerate().filter(|&(position, _)| is_chosen(position));
    chosen.for_each(|(_, body)| edit(&mut Editor::new(ctx, body)));
}
