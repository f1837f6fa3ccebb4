//! The stages of a pipeline. Each is finished before the next begins.

use std::sync::Arc;
use std::time::{Duration, Instant};

use truefold_ir::{Body, Editor, Module};
use truefold_optimize::{Inliner, ModuleEntry};
use truefold_transform::{FunctionPass, Observer, Parameters, Step};

use crate::trip::{Clock, Trip};
use crate::{PipelineError, personality, schedule};

/// One step of a pipeline over the whole module.
pub enum Stage {
    /// A pass on the module.
    Module(ModuleStage),
    /// The caller's own pass on the module, by its name.
    Own(&'static str),
    /// Passes that each function goes through in turn, on one thread, while it is in cache.
    Functions(FunctionStage),
}

/// A pass on the module.
pub struct ModuleStage {
    pub(crate) entry: &'static ModuleEntry,
    pub(crate) parameters: Vec<String>,
    pub(crate) verifies: bool,
}

impl ModuleStage {
    /// The pass's name, and what it does.
    pub fn step(&self) -> Step<'static> {
        Step { name: self.entry.name, about: self.entry.about }
    }

    /// Whether each function that the pass leaves means what it did, whoever calls it.
    pub fn keeps_meanings(&self) -> bool {
        self.entry.keeps_meanings
    }

    /// Runs the pass, and says whether it changed the module.
    pub fn run(&self, module: &mut Module) -> Result<bool, PipelineError> {
        let has_changed = (self.entry.run)(module, &Parameters(self.parameters.iter().map(String::as_str).collect()));
        if self.verifies {
            truefold_ir::verify(module)
                .map_err(|error| PipelineError::Setup(format!("after {}: {}", self.entry.name, error.cause())))?;
        }
        Ok(has_changed)
    }
}

pub(crate) enum Action {
    Transform(Arc<dyn FunctionPass>),
    Inline(Inliner),
}

pub(crate) struct Pass {
    pub step: Step<'static>,
    pub action: Action,
    /// The position of the first pass in the stage that is this one with the same parameters.
    pub first_alike: usize,
    /// Whether it stands in `unless-inlined(...)`.
    pub skips_drafts: bool,
}

impl Pass {
    pub fn new(step: Step<'static>, action: Action, skips_drafts: bool) -> Self {
        Self { step, action, first_alike: 0, skips_drafts }
    }
}

/// Passes that each function goes through in turn.
pub struct FunctionStage {
    pub(crate) passes: Vec<Pass>,
    identities: Vec<String>,
    /// Whether callees go first.
    pub(crate) by_call_graph: bool,
    /// How often a function goes through again because an indirect call has become direct.
    pub(crate) repeats: u8,
    /// Whether another stage follows, for which erased instructions should be cleared away.
    pub(crate) is_followed: bool,
}

/// What a function's trip is wrapped in. It runs the trip on the editor once, and returns the warnings. A draft that was
/// not inlined after all makes a second trip.
pub type Visit<'a> = dyn Fn(&Trip<'_>, &mut Editor<'_>) -> Result<Vec<String>, PipelineError> + Sync + 'a;

/// Sees a function after a pass.
pub type AfterPass<'a> = dyn Fn(Step<'_>, &Editor<'_>) + Sync + 'a;

/// How a [`FunctionStage`] is run.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    /// What each function's trip is wrapped in.
    pub visit: &'a Visit<'a>,
    /// Whether the functions go one after another, in an order that is always the same.
    pub is_serial: bool,
    /// Whether the passes are timed.
    pub is_timed: bool,
    /// What is shown each function after each pass.
    pub after_pass: Option<&'a AfterPass<'a>>,
}

impl Default for Driver<'_> {
    fn default() -> Self {
        fn unwatched(trip: &Trip<'_>, editor: &mut Editor<'_>) -> Result<Vec<String>, PipelineError> {
            let mut observer = Observer::default();
            trip.run(editor, &mut observer).map(|()| observer.take_warnings(editor))
        }
        Self { visit: &unwatched, is_serial: false, is_timed: false, after_pass: None }
    }
}

/// What came of a [`FunctionStage`].
#[derive(Default)]
pub struct Report {
    /// Where passes did less than they should have, in the order of the functions.
    pub warnings: Vec<String>,
    /// The time of each pass on all threads together, if it was asked for.
    pub pass_times: Vec<(&'static str, Duration)>,
    /// The time of all functions together.
    pub work: Duration,
    /// The time of the slowest chain of functions of which each waits for the next.
    pub longest_chain: Duration,
    /// The time by the wall clock in which functions were being worked on.
    pub parallel_time: Duration,
}

/// What came of one function's trip, and the time that it took.
pub(crate) type Outcome = (Result<Vec<String>, PipelineError>, Duration);

impl FunctionStage {
    pub(crate) fn new(by_call_graph: bool) -> Self {
        Self { passes: Vec::new(), identities: Vec::new(), by_call_graph, repeats: 0, is_followed: false }
    }

    pub(crate) fn push(&mut self, pass: Pass, identity: String) {
        let first_alike = self.identities.iter().position(|other| *other == identity).unwrap_or(self.passes.len());
        self.passes.push(Pass { first_alike, ..pass });
        self.identities.push(identity);
    }

    pub(crate) fn inlines(&self) -> bool {
        self.passes.iter().any(|pass| matches!(pass.action, Action::Inline(_)))
    }

    /// Takes every function of a module through the passes.
    pub fn run(&self, module: &mut Module, driver: Driver<'_>) -> Result<Report, PipelineError> {
        module.ctx.settle();
        let plan = self.by_call_graph.then(|| schedule::Plan::new(module, self.inlines()));
        let borrowers = plan.as_ref().filter(|_| self.inlines()).map(|plan| personality::lend(module, &plan.graph));
        let bodies = std::mem::take(&mut module.bodies);
        let (results, report) = self.sweep(module, plan.as_ref(), bodies, driver);
        results.commit(module);
        borrowers.inspect(|borrowers| personality::take_back(module, borrowers));
        report
    }

    /// Lets `scene` take copies of the functions through the passes, while it can see the module as it was.
    pub fn rehearse<T>(
        &self,
        module: &mut Module,
        scene: impl FnOnce(&Module, &dyn Fn(Driver<'_>) -> Result<Report, PipelineError>) -> T,
    ) -> T {
        let plan = self.by_call_graph.then(|| schedule::Plan::new(module, self.inlines()));
        let borrowers = plan.as_ref().filter(|_| self.inlines()).map(|plan| personality::lend(module, &plan.graph));
        let result = scene(module, &|driver| self.sweep(module, plan.as_ref(), module.bodies.clone(), driver).1);
        borrowers.inspect(|borrowers| personality::take_back(module, borrowers));
        result
    }

    fn sweep(
        &self,
        module: &Module,
        plan: Option<&schedule::Plan>,
        bodies: Vec<Body>,
        driver: Driver<'_>,
    ) -> (schedule::Results, Result<Report, PipelineError>) {
        let (clock, start) = (driver.is_timed.then(|| Clock::new(self)), Instant::now());
        let work = schedule::Work { ctx: &module.ctx, stage: self, driver, clock: clock.as_ref() };
        let (mut results, mut outcomes) = match plan {
            Some(plan) => work.callees_first(plan, bodies),
            None => (schedule::Results::of_unfinished(bodies), Vec::new()),
        };
        let ordered = outcomes.len();
        outcomes.extend(work.in_any_order(&mut results));
        let times: Vec<Duration> = outcomes.iter().map(|&(_, time)| time).collect();
        let longest_chain = plan.map(|plan| plan.longest_chain(&times[..ordered])).unwrap_or_default()
            + times[ordered..].iter().copied().max().unwrap_or_default();
        let report =
            outcomes.into_iter().map(|(warnings, _)| warnings).collect::<Result<Vec<_>, _>>().map(|warnings| Report {
                warnings: warnings.concat(),
                pass_times: clock.map(|clock| clock.read(self)).unwrap_or_default(),
                work: times.iter().sum(),
                longest_chain,
                parallel_time: start.elapsed(),
            });
        (results, report)
    }
}
