//! `instcombine` and `instsimplify`: a worklist that applies rules and procedures until none fires.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod catalogue;
mod combiner;
mod engine;
mod in_place;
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
pub use procedures::library_function;
pub use truefold_rules::Form;
use truefold_transform::{FunctionPass, Observer, PassError};

/// The combiner as a pass.
pub struct Combine {
    /// The folds to use.
    pub catalogue: std::sync::Arc<Catalogue>,
    /// How far to go.
    pub goal: Goal,
    /// Whether to [hurry](Combiner::hurry).
    pub is_quick: bool,
}

impl Combine {
    fn run_since(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, since: Option<usize>) {
        let mut combiner = Combiner::new(editor, &self.catalogue, self.goal);
        if self.is_quick {
            combiner.hurry();
        }
        combiner.run_since(observer, since);
    }
}

impl FunctionPass for Combine {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        self.run_since(editor, observer, None);
        self.catalogue.refusal_in(editor.function()).map_or(Ok(()), |why| Err(PassError(why)))
    }

    fn resume(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, since: usize) -> Result<(), PassError> {
        self.run_since(editor, observer, Some(since));
        Ok(())
    }
}
