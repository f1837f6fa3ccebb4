//! Sequences of passes, and how they run over a module.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod build;
mod levels;
mod parse;
mod personality;
mod schedule;
mod stage;
mod table;
mod trip;

use std::sync::Arc;

pub use stage::{AfterPass, Driver, FunctionStage, ModuleStage, Report, Stage, Visit};
pub use table::pass_names;
pub use trip::Trip;
pub use truefold_combine::{Catalogue, Fit, Form, Nearness, RULE_SOURCES, llvm_names, procedure_names};
use truefold_ir::{Context, Editor, Module};
pub use truefold_lower::{AmdGpuOptions, TargetOptions};
pub use truefold_transform::{FunctionPass, Observer, PassError, Step};

/// What passes need to know besides the module.
#[derive(Clone)]
pub struct Options {
    /// The folds that the combiner uses.
    pub catalogue: Arc<Catalogue>,
    /// The back end's level of optimization, from 0 to 3.
    pub codegen_opt_level: u8,
    /// Those of `amdgpu-codegenprepare`.
    pub amdgpu: AmdGpuOptions,
    /// Parameters of `simplifycfg`, which outrank those in the pipeline.
    pub simplifycfg: Vec<String>,
    /// Whether `verify` follows each pass.
    pub verify_each: bool,
    /// A seed that shuffles the thresholds of heuristics, for tests.
    pub shuffle_seed: Option<u64>,
    /// Passes on functions that are not run, even if the pipeline names them.
    pub left_out: Vec<String>,
    /// The caller's own passes, which outrank the built-in ones of their names.
    pub own_passes: Vec<(&'static str, OwnPass)>,
}

/// A pass that the caller supplies.
#[derive(Clone)]
pub enum OwnPass {
    /// One that goes among the other passes on functions.
    OnFunctions(Arc<dyn FunctionPass>),
    /// One that is a [stage](Stage::Own), which the caller runs itself.
    OnModule,
}

impl Default for Options {
    fn default() -> Self {
        let (codegen_opt_level, amdgpu, simplifycfg, verify_each, shuffle_seed, left_out, own_passes) =
            Default::default();
        Self {
            catalogue: Catalogue::built_in(),
            codegen_opt_level,
            amdgpu,
            simplifycfg,
            verify_each,
            shuffle_seed,
            left_out,
            own_passes,
        }
    }
}

/// Why a pipeline could not be built or run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PipelineError {
    /// The description of the pipeline, or an option, is wrong, or a module pass failed.
    #[error("{0}")]
    Setup(String),
    /// A pass failed on a function.
    #[error("in function @{function}: {error}")]
    Pass {
        /// The function's name.
        function: String,
        /// The cause.
        error: PassError,
    },
}

impl PipelineError {
    fn in_function(editor: &Editor<'_>, error: PassError) -> Self {
        Self::Pass { function: String::from_utf8_lossy(editor.ctx.global_name(editor.function())).into_owned(), error }
    }
}

/// The stages that a module goes through.
#[derive(Default)]
pub struct Pipeline {
    stages: Vec<Stage>,
}

impl Pipeline {
    /// Builds the pipeline that opt's `-passes=` syntax describes, for the module that `ctx` belongs to.
    pub fn parse(description: &str, ctx: &Context, options: &Options) -> Result<Self, PipelineError> {
        let mut builder = build::Builder { ctx, options, stages: Vec::new(), is_open: false };
        builder.add_all(description, build::Scope::default()).map_err(PipelineError::Setup)?;
        for stage in builder.stages.iter_mut().rev().skip(1) {
            if let Stage::Functions(stage) = stage {
                stage.is_followed = true;
            }
        }
        Ok(Self { stages: builder.stages })
    }

    /// Its stages, for a caller that runs and watches them itself.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// Runs a module through it, on all threads, but for the caller's own module passes. Returns the warnings.
    pub fn run(&self, module: &mut Module) -> Result<Vec<String>, PipelineError> {
        let mut warnings = Vec::new();
        for stage in &self.stages {
            match stage {
                Stage::Own(_) => {}
                Stage::Module(stage) => _ = stage.run(module)?,
                Stage::Functions(stage) => warnings.extend(stage.run(module, Driver::default())?.warnings),
            }
        }
        Ok(warnings)
    }

    /// Runs one function through the passes that need no other: module passes and the inliner are left out.
    pub fn run_function(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PipelineError> {
        self.stages.iter().try_for_each(|stage| match stage {
            Stage::Module(_) | Stage::Own(_) => Ok(()),
            Stage::Functions(stage) => Trip::alone(stage).run(editor, observer),
        })
    }
}
