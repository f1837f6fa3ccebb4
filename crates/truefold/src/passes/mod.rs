//! Pipelines of passes: the built-in ones, and your own among them.
//!
//! ```
//! use truefold::passes::Pipeline;
//! use truefold::{Flags, Linkage, Module};
//!
//! let mut pipeline = Pipeline::new("hide,function(instcombine,wrap),globaldce");
//! pipeline.add_function_pass("wrap", |f| f.insts().into_iter().try_for_each(|inst| f.set_flags(inst, Flags::NONE)));
//! pipeline.add_module_pass("hide", |module| module.update("unused", |it| it.linkage = Linkage::Internal));
//!
//! let text = "define void @unused() { ret void }  define i8 @f(i8 %x) { %r = mul nsw i8 %x, 2  ret i8 %r }";
//! let mut module = Module::read(text)?;
//! module.run(&pipeline)?;
//! assert!(module.to_string().contains("shl i8 %x, 1") && module.globals().count() == 1);
//! # Ok::<(), truefold::Error>(())
//! ```

mod facts;
mod inquest;
mod no_builtins;
mod own;
mod run;
mod story;

use std::sync::Arc;

use rayon::prelude::*;
pub use run::{Dump, Report, StepCount, Watch};
pub use story::{Change, Listing, Story};
pub use truefold_ir::DenormalKind;
pub use truefold_pipeline::{AmdGpuOptions, Step, TargetOptions};
use truefold_pipeline::{Catalogue, Options, OwnPass, PipelineError};

use crate::{Error, Function, Module, Result};

type FunctionPass = Arc<dyn Fn(&mut Function<'_>) -> Result<()> + Send + Sync>;
type ModulePass = Arc<dyn Fn(&mut Module) -> Result<()> + Send + Sync>;

/// Which passes to run, and how. One pipeline serves any number of modules.
#[derive(Clone)]
pub struct Pipeline {
    /// What opt's `-passes=` takes, such as `default<O2>`.
    pub passes: String,
    /// The names of passes on functions that are not run, even if `passes` names them or a level has them.
    pub left_out: Vec<String>,
    /// Whether no function is taken to be the C library's.
    pub ignores_library: bool,
    /// Whether the IR is verified after each pass.
    pub verifies_each: bool,
    /// A seed that scales the thresholds of all heuristics at random, for testing.
    pub shuffle_seed: Option<u64>,
    /// The back end's level of optimization, from 0 to 3, which the lowering passes heed.
    pub codegen_opt_level: u8,
    /// The options of `amdgpu-codegenprepare`.
    pub amdgpu: AmdGpuOptions,
    /// Parameters for each `simplifycfg`, which outrank those in `passes`.
    pub simplifycfg: Vec<String>,
    pub(crate) catalogue: Arc<Catalogue>,
    function_passes: Vec<(&'static str, FunctionPass)>,
    module_passes: Vec<(&'static str, ModulePass)>,
}

impl Pipeline {
    /// A pipeline in the syntax of opt's `-passes=`. A mistake in that is reported when it is run.
    pub fn new(passes: impl Into<String>) -> Self {
        Self {
            passes: passes.into(),
            left_out: Vec::new(),
            ignores_library: false,
            verifies_each: false,
            shuffle_seed: None,
            codegen_opt_level: 0,
            amdgpu: AmdGpuOptions::default(),
            simplifycfg: Vec::new(),
            catalogue: Catalogue::built_in(),
            function_passes: Vec::new(),
            module_passes: Vec::new(),
        }
    }

    /// Lets [`Self::passes`] name a pass of your own on functions. It runs on all cores, and not on `optnone` functions.
    pub fn add_function_pass(
        &mut self,
        name: &'static str,
        pass: impl Fn(&mut Function<'_>) -> Result<()> + Send + Sync + 'static,
    ) {
        self.function_passes.push((name, Arc::new(pass)));
    }

    /// Lets [`Self::passes`] name a pass of your own on the module.
    pub fn add_module_pass(
        &mut self,
        name: &'static str,
        pass: impl Fn(&mut Module) -> Result<()> + Send + Sync + 'static,
    ) {
        self.module_passes.push((name, Arc::new(pass)));
    }

    /// The stages for a module, or for a copy of it with the tables `ctx`.
    pub(crate) fn build(&self, module: u64, ctx: &truefold_ir::Context) -> Result<truefold_pipeline::Pipeline> {
        let on_functions = self.function_passes.iter().map(|(name, pass)| {
            (*name, OwnPass::OnFunctions(Arc::new(own::OnFunctions { module, pass: pass.clone() })))
        });
        let options = Options {
            catalogue: self.catalogue.clone(),
            codegen_opt_level: self.codegen_opt_level,
            amdgpu: self.amdgpu.clone(),
            simplifycfg: self.simplifycfg.clone(),
            verify_each: self.verifies_each,
            shuffle_seed: self.shuffle_seed,
            left_out: self.left_out.clone(),
            own_passes: on_functions.chain(self.module_passes.iter().map(|own| (own.0, OwnPass::OnModule))).collect(),
        };
        Ok(truefold_pipeline::Pipeline::parse(&self.passes, ctx, &options)?)
    }

    /// Fails if a rule of the user's was kept from firing.
    fn check_rules(&self) -> Result<()> {
        self.catalogue.refusal().map_or(Ok(()), |why| Err(Error::Passes(why)))
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pipeline").field("passes", &self.passes).finish_non_exhaustive()
    }
}

#[doc(hidden)]
impl From<PipelineError> for Error {
    fn from(error: PipelineError) -> Self {
        Self::Passes(error.to_string())
    }
}

/// The built-in passes, in the order of the alphabet.
pub fn built_in() -> impl Iterator<Item = Step<'static>> {
    truefold_pipeline::pass_names()
}

/// The folds of `instcombine` that are written in Rust, and not as rules.
pub fn procedures() -> impl Iterator<Item = Step<'static>> {
    truefold_pipeline::procedure_names()
}

/// The functions in LLVM that do the job of one of the [`procedures`], where they are known.
pub fn llvm_names(procedure: &str) -> &'static [&'static str] {
    truefold_pipeline::llvm_names(procedure)
}

/// How far long work has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The stage of the pipeline, from 1, and how many there are; if the work is that of passes.
    pub stage: Option<(usize, usize)>,
    /// How many functions or rules are done.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Is told of [`Progress`], on any thread.
pub type Listener<'a> = &'a (dyn Fn(Progress) + Sync);

/// Does some work for each item on all cores, and tells a listener as each is done.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    listener: Option<Listener<'_>>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let advance = counter(listener, None, items.len());
    items.par_iter().with_max_len(1).map(&work).inspect(|_| advance()).collect()
}

/// Tells a listener of one more finished item at each call.
fn counter(listener: Option<Listener<'_>>, stage: Option<(usize, usize)>, total: usize) -> impl Fn() + Sync {
    let done = std::sync::atomic::AtomicUsize::new(0);
    let next = move || done.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1;
    move || listener.iter().for_each(|listen| listen(Progress { stage, done: next().min(total), total }))
}

/// Built-in passes. After an error the module may be partly optimized.
impl Module {
    /// Runs built-in passes on all cores. `passes` is what opt's `-passes=` takes.
    ///
    /// ```
    /// let text = "define i8 @f(i8 %x) { %p = alloca i8  store i8 %x, ptr %p  %v = load i8, ptr %p  ret i8 %v }";
    /// let mut module = truefold::Module::read(text)?;
    /// module.optimize("sroa,instcombine,simplifycfg")?;
    /// assert!(module.to_string().contains("ret i8 %x"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn optimize(&mut self, passes: &str) -> Result<()> {
        self.run(&Pipeline::new(passes))
    }

    /// Runs a pipeline on all cores, and verifies the result. The passes may leave [warnings](Self::take_warnings).
    pub fn run(&mut self, pipeline: &Pipeline) -> Result<()> {
        self.run_watched(pipeline, &Watch::default()).map(drop)
    }

    /// Gives each function that does not say otherwise a processor, features and modes for denormals, as opt's `-mcpu` does.
    pub fn assume_target(&mut self, target: &TargetOptions) {
        target.apply(&mut self.inner);
    }
}
