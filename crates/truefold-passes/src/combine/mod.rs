//! `instcombine` and `instsimplify`: a worklist that applies rules and procedures until none fires.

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

use crate::pipeline::{FunctionPass, Observer, PassError};
pub use catalogue::{Catalogue, RULE_SOURCES, procedure_names};
pub(crate) use combiner::{Combiner, Goal};
use procedure::{On, Operands, Procedure, Rewrite, Stage};

/// The combiner as a pass.
pub(crate) struct Combine {
    pub catalogue: std::sync::Arc<Catalogue>,
    pub goal: Goal,
}

impl FunctionPass for Combine {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        Combiner::new(editor, &self.catalogue, self.goal).run(observer);
        Ok(())
    }
}
