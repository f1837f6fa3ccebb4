//! Passes on loops. Each brings the loops that it changes into the form that it needs.

mod deletion;
mod forward;
mod idiom;
mod indvars;
mod licm;
mod promote;
mod rotate;
mod search;
pub(crate) mod shared;
mod unroll;
mod unswitch;
mod widen;

use shared::each_loop;

use crate::Level;
use crate::entry::{Entry, pass};

pub(crate) const PASSES: &[Entry] = &[
    Entry {
        name: "indvars",
        about: "Decides compares of induction variables, widens them, and computes their last values.",
        parameters: &[],
        build: |_| pass(|editor, _| indvars::run(editor)),
    },
    Entry {
        name: "lcssa",
        about: "Passes each value that leaves a loop through a phi at the exit.",
        parameters: &[],
        build: |_| pass(|editor, _| each_loop(editor, |editor, view| view.close(editor, view.blocks()))),
    },
    Entry {
        name: "licm",
        about: "Moves what does not change out of loops, and keeps memory in registers while they run.",
        parameters: &["allowspeculation"],
        build: |setup| {
            let may_speculate = setup.parameters.is_on("allowspeculation", true);
            pass(move |editor, _| licm::run(editor, may_speculate))
        },
    },
    Entry {
        name: "loop-deletion",
        about: "Removes loops that end, and have no effect and no result.",
        parameters: &[],
        build: |_| pass(|editor, _| deletion::run(editor)),
    },
    Entry {
        name: "loop-idiom",
        about: "Replaces loops that fill, copy or measure by memset, memcpy, memmove, strlen or ctlz.",
        parameters: &[],
        build: |_| pass(|editor, _| idiom::run(editor)),
    },
    Entry {
        name: "loop-rotate",
        about: "Moves the test at the top of a loop to its bottom.",
        parameters: &["header-duplication", "prepare-for-lto"],
        build: |setup| {
            let (tuning, duplicates) = (setup.tuning, setup.parameters.is_on("header-duplication", true));
            pass(move |editor, _| {
                let usual = if duplicates && tuning.level_of(editor) != Level::Oz { 16 } else { 0 };
                rotate::run(editor, tuning.threshold("rotate-header", usual));
            })
        },
    },
    Entry {
        name: "loop-simplify",
        about: "Gives each loop a preheader, one latch, and exits of its own.",
        parameters: &[],
        build: |_| {
            pass(|editor, _| {
                each_loop(editor, |editor, view| {
                    view.make_preheader(editor);
                    view.exit_blocks(editor).into_iter().for_each(|exit| _ = view.dedicate(editor, exit));
                    view.merge_latches(editor)
                });
            })
        },
    },
    Entry {
        name: "loop-unroll",
        about: "Unrolls loops wholly, or so that they test less often.",
        parameters: &[
            "O0",
            "O1",
            "O2",
            "O3",
            "full-unroll-max",
            "partial",
            "peeling",
            "profile-peeling",
            "runtime",
            "upperbound",
        ],
        build: |setup| {
            let (mut tuning, given) = (setup.tuning, &setup.parameters);
            let levels = [("O0", Level::O0), ("O1", Level::O1), ("O2", Level::O2), ("O3", Level::O3)];
            tuning.level = levels.into_iter().find(|it| given.is_on(it.0, false)).map_or(tuning.level, |it| it.1);
            let settings = unroll::Settings {
                tuning,
                is_late: true,
                peels: given.is_on("peeling", true),
                unrolls_partly: given.is_on("partial", true) && given.is_on("runtime", true),
                max_trips: given.number("full-unroll-max", u64::MAX)?,
            };
            pass(move |editor, _| unroll::run(editor, settings))
        },
    },
    Entry {
        name: "loop-unroll-full",
        about: "Replaces loops with a small constant count by straight code.",
        parameters: &[],
        build: |setup| {
            let tuning = setup.tuning;
            let settings =
                unroll::Settings { tuning, is_late: false, peels: true, unrolls_partly: false, max_trips: u64::MAX };
            pass(move |editor, _| unroll::run(editor, settings))
        },
    },
    Entry {
        name: "simple-loop-unswitch",
        about: "Takes branches whose conditions do not change out of loops.",
        parameters: &["nontrivial", "trivial"],
        build: |setup| {
            let (tuning, trivial) = (setup.tuning, setup.parameters.is_on("trivial", true));
            let copies = setup.parameters.is_on("nontrivial", true);
            pass(move |editor, _| {
                let usual = match tuning.level_of(editor) {
                    Level::O2 if copies => 30,
                    Level::O3 if copies => 100,
                    _ => 0,
                };
                unswitch::run(editor, trivial, tuning.threshold("unswitch", usual));
            })
        },
    },
];
