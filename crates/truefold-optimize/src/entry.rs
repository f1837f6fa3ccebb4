//! How a pass is named and built.

use std::sync::Arc;

use truefold_combine::Catalogue;
use truefold_ir::{Context, Editor};
use truefold_transform::{FunctionPass, Observer, Parameters, PassError};

/// A row of the table of passes.
pub struct Entry {
    /// opt's name for the pass.
    pub name: &'static str,
    /// What it does, in a sentence.
    pub about: &'static str,
    /// opt's parameters for the pass. Each may also have `no-` before it, or `=VALUE` after it.
    pub parameters: &'static [&'static str],
    /// Makes the pass, or says what is wrong with its parameters.
    pub build: fn(&Setup<'_>) -> Result<Box<dyn FunctionPass>, String>,
}

/// What a pass is built from.
pub struct Setup<'a> {
    /// The shared part of the module.
    pub ctx: &'a Context,
    /// The folds that the combiner uses.
    pub catalogue: &'a Arc<Catalogue>,
    /// What sets the thresholds.
    pub tuning: crate::Tuning,
    /// The pass's own parameters.
    pub parameters: Parameters<'a>,
}

/// A pass that cannot fail.
pub(crate) fn pass(
    run: impl Fn(&mut Editor<'_>, &mut Observer<'_>) + Send + Sync + 'static,
) -> Result<Box<dyn FunctionPass>, String> {
    struct Infallible<F>(F);

    impl<F: Fn(&mut Editor<'_>, &mut Observer<'_>) + Send + Sync> FunctionPass for Infallible<F> {
        fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
            self.0(editor, observer);
            Ok(())
        }
    }
    Ok(Box::new(Infallible(run)))
}
