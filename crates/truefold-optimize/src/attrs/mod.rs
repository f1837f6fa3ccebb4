//! Passes that add attributes, so that callers know more of what a call does.

pub(crate) mod call_sites;
mod infer;
pub(crate) mod library;

use crate::entry::{Entry, pass};

pub(crate) const PASSES: &[Entry] = &[Entry {
    name: "function-attrs",
    about: "Infers what a function may do to memory and to its arguments, and whether it unwinds or returns.",
    parameters: &["skip-non-recursive-function-attrs"],
    build: |_| pass(|editor, _| infer::run(editor)),
}];
