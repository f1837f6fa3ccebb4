//! Sequences of passes, and how they run over a module.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod parse;
mod table;

use std::sync::Arc;
use std::time::{Duration, Instant};

use truefold_ir::{AttrKind, Context, Editor, Global, Module};

pub use table::pass_names;
pub use truefold_combine::{Catalogue, RULE_SOURCES, procedure_names};
pub use truefold_lower::{AmdGpuOptions, TargetOptions};
pub use truefold_transform::{FunctionPass, Observer, PassError, Step};

/// What passes need to know besides the module.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folds that the combiner uses.
    pub catalogue: Arc<Catalogue>,
    /// The back end's level of optimization, from 0 to 3.
    pub codegen_opt_level: u8,
    /// Those of `amdgpu-codegenprepare`.
    pub amdgpu: crate::AmdGpuOptions,
    /// Parameters of `simplifycfg`, which outrank those in the pipeline.
    pub simplifycfg: Vec<String>,
    /// Whether `verify` follows each pass.
    pub verify_each: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (codegen_opt_level, amdgpu, simplifycfg, verify_each) = Default::default();
        Self { catalogue: Catalogue::built_in(), codegen_opt_level, amdgpu, simplifycfg, verify_each }
    }
}

/// Why a pipeline could not be built or run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PipelineError {
    /// The description of the pipeline, or an option, is wrong.
    #[error("{0}")]
    Setup(String),
    /// A pass failed.
    #[error("in function @{function}: {error}")]
    Pass {
        /// The function's name.
        function: String,
        /// The cause.
        error: PassError,
    },
}

/// Passes that each function goes through in turn, on one thread, while it is in cache.
#[derive(Default)]
pub struct Pipeline {
    passes: Vec<(Step<'static>, Box<dyn FunctionPass>)>,
}

impl Pipeline {
    /// Builds the pipeline that opt's `-passes=` syntax describes, for the module that `ctx` belongs to.
    pub fn parse(description: &str, ctx: &Context, options: &Options) -> Result<Self, PipelineError> {
        let mut pipeline = Self::default();
        for (name, parameters) in parse::flatten(description).map_err(PipelineError::Setup)? {
            table::add(&mut pipeline, name, &table::Setup { ctx, options, parameters })
                .map_err(PipelineError::Setup)?;
        }
        Ok(pipeline)
    }

    /// Appends a pass.
    pub fn push(&mut self, step: Step<'static>, pass: Box<dyn FunctionPass>) {
        self.passes.push((step, pass));
    }

    /// Whether it has no pass.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// Runs every function of a module through the passes, on all threads. Returns their warnings.
    pub fn run(&self, module: &mut Module) -> Result<Vec<String>, PipelineError> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let outcomes = module.edit_bodies(|editor| {
            let mut observer = Observer::default();
            self.run_function(editor, &mut observer).map(|()| observer.take_warnings(editor))
        });
        Ok(outcomes.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Runs one function through the passes.
    pub fn run_function(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PipelineError> {
        self.passes.iter().try_for_each(|(step, pass)| run_pass(*step, pass.as_ref(), editor, observer))
    }

    /// As [`Self::run_function`], and gives the time that each pass took.
    pub fn time_function(
        &self,
        editor: &mut Editor<'_>,
        observer: &mut Observer<'_>,
    ) -> Result<Vec<(&'static str, Duration)>, PipelineError> {
        let time = |(step, pass): &(Step<'static>, Box<dyn FunctionPass>)| {
            let start = Instant::now();
            run_pass(*step, pass.as_ref(), editor, observer).map(|()| (step.name, start.elapsed()))
        };
        self.passes.iter().map(time).collect()
    }
}

fn run_pass(
    step: Step<'_>,
    pass: &dyn FunctionPass,
    editor: &mut Editor<'_>,
    observer: &mut Observer<'_>,
) -> Result<(), PipelineError> {
    let optimizable = !editor.ctx.fn_attrs(editor.function_attrs()).has(AttrKind::OptNone);
    if (optimizable || pass.is_required()) && !observer.has_stopped() {
        pass.run(editor, observer).map_err(|error| failure(editor.ctx, editor.function(), error))?;
        observer.report(step, editor);
    }
    Ok(())
}

fn failure(ctx: &Context, function: Global, error: PassError) -> PipelineError {
    PipelineError::Pass { function: String::from_utf8_lossy(ctx.global_name(function)).into_owned(), error }
}
