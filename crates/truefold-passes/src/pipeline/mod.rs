//! Sequences of passes, and how they run over a module.

mod parse;
mod table;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use truefold_ir::{AttrKind, Context, Editor, Global, Module};

use crate::Catalogue;
pub(crate) use table::Setup;
pub use table::pass_names;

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

/// A transformation of one function at a time. Functions go through it on many threads at once.
pub trait FunctionPass: Send + Sync {
    /// Transforms one function. A pass that works in named steps reports each to `observer`.
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError>;

    /// Whether it must run even on an `optnone` function, as a lowering must.
    fn is_required(&self) -> bool {
        false
    }
}

/// Why a pass could not do its work on a function.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PassError(pub String);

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

/// A change that a pass has just made.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The name of the rule or procedure, or else of the pass.
    pub name: &'a str,
    /// What it does, in a sentence.
    pub about: &'a str,
}

type Watch<'a> = &'a mut dyn FnMut(Step<'_>, &Editor<'_>) -> ControlFlow<()>;

/// Watches the steps that passes take on one function, and may stop them. The default watches nothing.
#[derive(Default)]
pub struct Observer<'a> {
    watch: Option<Watch<'a>>,
    stopped: bool,
    /// The length of the editor's log at the last step.
    seen: usize,
    warnings: Vec<String>,
}

impl<'a> Observer<'a> {
    /// An observer that calls `watch` after each step, when the function is valid IR.
    pub fn new(watch: Watch<'a>) -> Self {
        Self { watch: Some(watch), ..Self::default() }
    }

    /// Reports a step, if the function has changed since the last.
    #[inline]
    pub fn report(&mut self, step: Step<'_>, editor: &Editor<'_>) {
        if let Some(watch) = &mut self.watch
            && std::mem::replace(&mut self.seen, editor.changes().len()) != self.seen
            && !self.stopped
        {
            self.stopped = watch(step, editor).is_break();
        }
    }

    /// Whether anyone listens to reports.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    /// Notes that a pass did less than it should have. The function is right all the same.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// The warnings so far, each with the name of the editor's function.
    pub fn take_warnings(&mut self, editor: &Editor<'_>) -> Vec<String> {
        let name = || String::from_utf8_lossy(editor.ctx.global_name(editor.function()));
        self.warnings.drain(..).map(|warning| format!("in function @{}: {warning}", name())).collect()
    }

    /// Whether no more steps are wanted.
    #[inline]
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }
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
