//! The user's passes, among the built-in ones.

use truefold_ir::{Body, Editor};
use truefold_pipeline::{FunctionPass, Observer, PassError};

use super::Pipeline;
use crate::error::ensure;
use crate::{Function, Module, Result};

pub(super) struct OnFunctions {
    pub module: u64,
    pub pass: super::FunctionPass,
}

impl FunctionPass for OnFunctions {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        let original = Body::clone(editor);
        Function::lend(self.module, editor, &*self.pass).outcome.map(drop).map_err(|error| {
            editor.restore(original);
            PassError(error.to_string())
        })
    }
}

impl Pipeline {
    pub(super) fn run_own(&self, name: &str, module: &mut Module) -> Result<()> {
        let (id, (_, pass)) =
            (module.id, self.module_passes.iter().rfind(|own| own.0 == name).expect("a stage names it"));
        pass(module)?;
        ensure!(module.id == id, "the pass '{name}' put another module in the place of its own");
        module.verify()
    }
}
