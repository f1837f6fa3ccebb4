//! `instcombine` and `instsimplify`: a worklist that applies rules and procedures until none fires.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod catalogue;
mod combiner;
mod engine;
mod inversion;
mod procedure;
mod procedures;
mod stages;
mod widths;
mod worklist;

use truefold_ir::Editor;

pub use catalogue::{Catalogue, RULE_SOURCES, llvm_names, procedure_names};
pub use combiner::{Combiner, Goal};
pub use engine::{Fit, Nearness, Referee};
use procedure::{On, Operands, Procedure, Rewrite, Stage};
pub use truefold_rules::Form;
use truefold_transform::{FunctionPass, Observer, PassError};

/// The combiner as a pass.
pub struct Combine {
    /// The folds to use.
    pub catalogue: std::sync::Arc<Catalogue>,
    /// How far to go.
    pub goal: Goal,
}

impl FunctionPass for Combine {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        Combiner::new(editor, &self.catalogue, self.goal).run(observer);
        self.catalogue.refusal_in(editor.function()).map_or(Ok(()), |why| Err(PassError(why)))
    }

    fn resume(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, since: usize) -> Result<(), PassError> {
        Combiner::new(editor, &self.catalogue, self.goal).run_since(observer, Some(since));
        Ok(())
    }
}
