//! Running a pipeline under watch: counting, timing, showing and validating its steps.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use truefold_ir::Editor;
use truefold_pipeline::{AfterPass, Driver, FunctionStage, ModuleStage, Observer, PipelineError, Stage, Step, Trip};

use super::{Listener, Pipeline, counter, no_builtins};
#[cfg(feature = "check")]
use crate::check::{Checker, Validation, Validator};
use crate::context::text;
use crate::{Error, Module, Result};

/// What to find out while a pipeline runs. The default is nothing.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Watch<'a> {
    /// Whether [`Report::steps`] is filled.
    pub counts_steps: bool,
    /// Whether [`Report::pass_times`] has the passes on functions.
    pub times_passes: bool,
    /// Stops the passes after this many steps, so that one can be found by bisection. They then run on one thread.
    pub max_steps: Option<u64>,
    /// Is shown the IR after each pass. The passes then run on one thread.
    pub after_pass: Option<&'a (dyn Fn(Dump<'_>) + Sync)>,
    /// Is told as each function is done.
    pub progress: Option<Listener<'a>>,
    /// Validates each changed function. One that is wrong gives an [`Error::Wrong`], and the module must not be used.
    #[cfg(feature = "check")]
    pub validator: Option<&'a Validator>,
}

/// The IR after a pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dump<'a> {
    /// The name of the pass.
    pub pass: &'a str,
    /// The name of the function that it ran on, unless it ran on the module.
    pub function: Option<&'a [u8]>,
    /// The text of that function, or of the module.
    pub text: &'a str,
}

/// How often a rule, a procedure or a pass made a change.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct StepCount {
    /// The number of changes.
    pub count: u64,
    /// What it does, in a sentence.
    pub about: String,
}

/// What a [`Watch`] found out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The steps by name. Rules of your own are listed even if they never fired.
    pub steps: BTreeMap<String, StepCount>,
    /// The number of steps, if they were counted or limited.
    pub step_count: u64,
    /// The step that reached [`Watch::max_steps`] and where it was, such as `add_zero in @f`.
    pub last_step: Option<String>,
    /// The time of each pass on all threads together, in the order of the pipeline.
    pub pass_times: Vec<(&'static str, Duration)>,
    /// The time of all functions together.
    pub work: Duration,
    /// The time of the slowest chains of functions of which each waits for the next.
    pub longest_chain: Duration,
    /// The time by the wall clock in which functions were being worked on.
    pub parallel_time: Duration,
    /// The time by the wall clock that verifying the result took.
    pub verify_time: Duration,
    /// What [`Watch::validator`] found.
    #[cfg(feature = "check")]
    pub validation: Option<Validation>,
}

impl Module {
    /// As [`Self::run`], and finds out what `watch` asks for.
    ///
    /// ```
    /// use truefold::passes::{Pipeline, Watch};
    ///
    /// let mut module = truefold::Module::read("define i8 @f(i8 %x) { %r = add i8 %x, 0  ret i8 %r }")?;
    /// let mut watch = Watch::default();
    /// watch.counts_steps = true;
    /// assert_eq!(module.run_watched(&Pipeline::new("instcombine"), &watch)?.step_count, 1);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn run_watched(&mut self, pipeline: &Pipeline, watch: &Watch<'_>) -> Result<Report> {
        self.verify()?;
        let stages = pipeline.build(self.id, &self.inner.ctx)?;
        let marked = if pipeline.ignores_library { no_builtins::mark(self.rework()) } else { Vec::new() };
        let outcome = Run::new(pipeline, watch).through(stages.stages(), self);
        no_builtins::unmark(&mut self.inner, &marked);
        let (mut report, start) = (outcome?, Instant::now());
        pipeline.check_rules()?;
        self.verify().map_err(|fault| Error::Passes(format!("the passes left a module that is not valid: {fault}")))?;
        report.verify_time = start.elapsed();
        Ok(report)
    }
}

struct Run<'a> {
    pipeline: &'a Pipeline,
    watch: &'a Watch<'a>,
    report: Mutex<Report>,
}

impl<'a> Run<'a> {
    fn new(pipeline: &'a Pipeline, watch: &'a Watch<'a>) -> Self {
        let own = pipeline.catalogue.own_rules().iter().filter(|_| watch.counts_steps);
        let steps = own.map(|rule| (rule.name.clone(), StepCount { count: 0, about: rule.about.clone() })).collect();
        Self { pipeline, watch, report: Mutex::new(Report { steps, ..Report::default() }) }
    }

    fn report(&self) -> std::sync::MutexGuard<'_, Report> {
        self.report.lock().expect("no thread panics")
    }

    fn through(self, stages: &[Stage], module: &mut Module) -> Result<Report> {
        #[cfg(feature = "check")]
        let mut checker = self.watch.validator.map(|it| Checker::new(it, self.pipeline, self.watch.progress));
        for (position, stage) in stages.iter().enumerate().take_while(|_| self.has_steps_left()) {
            let run = |module: &mut Module| match stage {
                Stage::Module(stage) => self.on_module(stage, module),
                Stage::Own(name) => self.pipeline.run_own(name, module).map(|()| true),
                Stage::Functions(stage) => {
                    self.on_functions(stage, (position + 1, stages.len()), module).map(|()| true)
                }
            };
            #[cfg(feature = "check")]
            if let Some(checker) = &mut checker {
                checker.around(stage, position, module, run)?;
                continue;
            }
            run(module)?;
        }
        Ok(Report {
            #[cfg(feature = "check")]
            validation: checker.map(Checker::finish),
            ..self.report.into_inner().expect("no thread panics")
        })
    }

    /// Returns whether the pass changed the module.
    fn on_module(&self, stage: &ModuleStage, module: &mut Module) -> Result<bool> {
        let (start, pass) = (Instant::now(), stage.step().name);
        let has_changed = stage.run(module.rework())?;
        self.report().pass_times.push((pass, start.elapsed()));
        self.watch.after_pass.inspect(|show| show(Dump { pass, function: None, text: &module.to_string() }));
        if has_changed {
            _ = self.count(stage.step(), || "the module".into());
        }
        Ok(has_changed)
    }

    fn on_functions(&self, stage: &FunctionStage, place: (usize, usize), module: &mut Module) -> Result<()> {
        let (watch, advance) = (self.watch, counter(self.watch.progress, Some(place), module.inner.bodies.len()));
        let visit = |trip: &Trip<'_>, editor: &mut Editor<'_>| self.visit(trip, editor).inspect(|_| advance());
        let show = |pass: Step<'_>, editor: &Editor<'_>| {
            let (name, text) =
                (editor.ctx.global_name(editor.function()), truefold_text::function_text(editor.ctx, editor));
            watch.after_pass.inspect(|show| show(Dump { pass: pass.name, function: Some(name), text: &text }));
        };
        let after_pass = watch.after_pass.map(|_| &show as &AfterPass<'_>);
        // Only then do the steps have an order.
        let is_serial = watch.max_steps.is_some() || after_pass.is_some();
        let found = stage
            .run(module.rework(), Driver { visit: &visit, is_serial, is_timed: watch.times_passes, after_pass })?;
        module.warnings.extend(found.warnings);
        let mut report = self.report();
        report.pass_times.extend(found.pass_times);
        report.work += found.work;
        report.longest_chain += found.longest_chain;
        report.parallel_time += found.parallel_time;
        Ok(())
    }

    fn visit(&self, trip: &Trip<'_>, editor: &mut Editor<'_>) -> Result<Vec<String>, PipelineError> {
        let place =
            |editor: &Editor<'_>| format!("@{}", text(editor.ctx.global_name(editor.function())).escape_debug());
        let mut watch = |step: Step<'_>, editor: &Editor<'_>| self.count(step, || place(editor));
        let counts = self.watch.counts_steps || self.watch.max_steps.is_some();
        let mut observer = if counts { Observer::new(&mut watch) } else { Observer::default() };
        if self.has_steps_left() {
            trip.run(editor, &mut observer)?;
        }
        Ok(observer.take_warnings(editor))
    }

    fn has_steps_left(&self) -> bool {
        self.watch.max_steps.is_none_or(|limit| self.report().step_count < limit)
    }

    fn count(&self, step: Step<'_>, place: impl FnOnce() -> String) -> ControlFlow<()> {
        let mut report = self.report();
        if self.watch.counts_steps {
            report
                .steps
                .entry(step.name.into())
                .or_insert_with(|| StepCount { count: 0, about: step.about.into() })
                .count += 1;
        }
        report.step_count += 1;
        if self.watch.max_steps.is_none_or(|limit| report.step_count < limit) {
            return ControlFlow::Continue(());
        }
        report.last_step = Some(format!("{} in {}", step.name, place()));
        ControlFlow::Break(())
    }
}
