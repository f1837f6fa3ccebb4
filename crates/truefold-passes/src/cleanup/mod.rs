//! The passes that clear away what a front end emits, so that the combiner can see the computation.

mod cfg;
mod cse;
mod dce;
mod evident;
mod promote;
mod sroa;

use std::sync::Arc;

use truefold_ir::Editor;

use crate::combine::{Catalogue, Combiner, Goal};
use crate::pipeline::{FunctionPass, Observer, PassError};
pub(crate) use cfg::Settings as CfgSettings;
pub(crate) use sroa::piece_tags;

/// What `-passes=cleanup` stands for.
pub(crate) const PIPELINE: &str =
    "sroa,early-cse<no-simplify>,simplifycfg,instcombine,early-cse<no-simplify>,simplifycfg";

/// One of the passes, with its parameters.
pub(crate) enum Cleanup {
    Dce,
    Mem2Reg,
    Sroa { may_add_blocks: bool },
    EarlyCse { simplifications: Option<Arc<Catalogue>> },
    SimplifyCfg(CfgSettings),
}

impl FunctionPass for Cleanup {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        match self {
            Self::Dce => dce::run(editor),
            Self::Mem2Reg => promote::run(editor),
            Self::Sroa { may_add_blocks } => sroa::run(editor, *may_add_blocks),
            Self::EarlyCse { simplifications: None } => cse::run(editor),
            Self::EarlyCse { simplifications: Some(catalogue) } => {
                cse::run(&mut Combiner::new(editor, catalogue, Goal::Glance));
            }
            Self::SimplifyCfg(settings) => cfg::run(editor, *settings),
        }
        Ok(())
    }
}
