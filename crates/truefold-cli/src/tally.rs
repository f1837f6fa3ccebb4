//! Running a pipeline under watch: `-stats`, `-time-passes` and `--max-rewrites`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use truefold_ir::{Editor, Module};
use truefold_pipeline::{AfterPass, Driver, Observer, Pipeline, PipelineError, Stage, Step, Trip};

use crate::checked::Checker;
use crate::progress::Progress;
use crate::{Failure, output};

#[derive(clap::Args)]
#[group(id = "tally")]
pub struct Flags {
    /// Print how often each rule, procedure and pass made a change
    #[arg(long)]
    stats: bool,
    /// Print how long each stage and pass took
    #[arg(long)]
    time_passes: bool,
    /// Print each function after each pass that runs on it, and the module after each module pass
    #[arg(long)]
    print_after_all: bool,
    /// Stop after this many steps and name the last, to find one by bisection
    #[arg(long, value_name = "N")]
    max_rewrites: Option<u64>,
}

/// What happened in one run.
pub struct Tally<'f> {
    flags: &'f Flags,
    /// By name, how many steps there were, and what they do.
    steps: Mutex<BTreeMap<String, (u64, String)>>,
    stages: Vec<(&'static str, Duration)>,
    /// By position in the pipeline, a pass's time on all threads together.
    passes: Vec<(&'static str, Duration)>,
    /// The steps so far, if they are counted.
    taken: AtomicU64,
    /// The sums of the stages' reports.
    work: Duration,
    longest_chain: Duration,
    parallel_time: Duration,
    start: Instant,
    last_mark: Instant,
}

impl<'f> Tally<'f> {
    pub fn start(flags: &'f Flags) -> Self {
        let (steps, stages, passes, taken, work, longest_chain, parallel_time) = Default::default();
        let start = Instant::now();
        Self { flags, steps, stages, passes, taken, work, longest_chain, parallel_time, start, last_mark: start }
    }

    /// Has `-stats` list a step even if it is never taken.
    pub fn expect(&mut self, name: &str, about: &str) {
        self.steps.get_mut().expect("no thread panics").insert(name.into(), (0, about.into()));
    }

    /// Notes that a stage has just ended.
    pub fn mark(&mut self, stage: &'static str) {
        self.stages.push((stage, std::mem::replace(&mut self.last_mark, Instant::now()).elapsed()));
    }

    /// Runs the pipeline, and returns its warnings.
    pub fn run(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        mut checker: Option<&mut Checker<'_>>,
    ) -> Result<Vec<String>, Failure> {
        let mut warnings = Vec::new();
        for (position, stage) in pipeline.stages().iter().enumerate() {
            match stage {
                _ if !self.has_steps_left() => break,
                Stage::Module(stage) => {
                    let start = Instant::now();
                    let has_changed = stage.run(module)?;
                    self.passes.push((stage.step().name, start.elapsed()));
                    if self.flags.print_after_all {
                        output::warn(&format!(
                            "; *** IR Dump After {} on [module] ***\n{}",
                            stage.step().name,
                            truefold_text::module_text(module)
                        ));
                    }
                    if has_changed {
                        _ = self.count(stage.step(), || "the module".into());
                        checker
                            .iter_mut()
                            .filter(|_| !stage.keeps_meanings())
                            .for_each(|it| it.leave_out(stage.step().name));
                    }
                }
                Stage::Functions(stage) => {
                    let before = checker.is_some().then(|| Checker::snapshot(module)).transpose()?;
                    let heading = format!("stage {} of {}", position + 1, pipeline.stages().len());
                    let progress = Progress::new(self.start, heading, module.bodies.len());
                    let visit = |trip: &Trip<'_>, editor: &mut Editor<'_>| {
                        self.visit(trip, editor).inspect(|_| progress.advance())
                    };
                    // Only then do the steps have an order.
                    let is_serial = self.flags.max_rewrites.is_some() || self.flags.print_after_all;
                    let after_pass = self.flags.print_after_all.then_some(&print_function as &AfterPass<'_>);
                    let report = stage.run(
                        module,
                        Driver { visit: &visit, is_serial, is_timed: self.flags.time_passes, after_pass },
                    )?;
                    drop(progress);
                    warnings.extend(report.warnings);
                    self.passes.extend(report.pass_times);
                    self.work += report.work;
                    self.longest_chain += report.longest_chain;
                    self.parallel_time += report.parallel_time;
                    checker
                        .as_mut()
                        .zip(before)
                        .map_or(Ok(()), |(checker, before)| checker.validate(before, module, position))?;
                }
            }
        }
        if self.flags.max_rewrites.is_some() && self.has_steps_left() {
            output::warn(&format!(
                "the passes ended after {}",
                output::counted(*self.taken.get_mut() as usize, "step")
            ));
        }
        Ok(warnings)
    }

    fn has_steps_left(&self) -> bool {
        self.flags.max_rewrites.is_none_or(|limit| self.taken.load(Ordering::Relaxed) < limit)
    }

    fn count(&self, step: Step<'_>, place: impl FnOnce() -> String) -> ControlFlow<()> {
        if self.flags.stats {
            let mut steps = self.steps.lock().expect("no thread panics");
            steps.entry(step.name.into()).or_insert_with(|| (0, step.about.into())).0 += 1;
        }
        self.taken.fetch_add(1, Ordering::Relaxed);
        if self.has_steps_left() {
            return ControlFlow::Continue(());
        }
        output::warn(&format!("the last step was {} in {}", step.name, place()));
        ControlFlow::Break(())
    }

    fn visit(&self, trip: &Trip<'_>, editor: &mut Editor<'_>) -> Result<Vec<String>, PipelineError> {
        let name = String::from_utf8_lossy(editor.ctx.global_name(editor.function()));
        let mut watch = |step: Step<'_>, _: &Editor<'_>| self.count(step, || format!("@{}", name.escape_debug()));
        let counts = self.flags.stats || self.flags.max_rewrites.is_some();
        let mut observer = if counts { Observer::new(&mut watch) } else { Observer::default() };
        if self.has_steps_left() {
            trip.run(editor, &mut observer)?;
        }
        Ok(observer.take_warnings(editor))
    }

    /// Prints what the flags ask for on standard error.
    pub fn report(self) {
        let heading = |title: &str| output::warn(&format!("==={0}===\n{title:^79}\n==={0}===", "-".repeat(73)));
        if self.flags.stats {
            heading("... Statistics Collected ...");
            let steps = self.steps.into_inner().expect("no thread panics");
            let width = steps.keys().map(String::len).max().unwrap_or(0);
            steps.iter().for_each(|(name, (count, about))| output::warn(&format!("{count:8} {name:width$} - {about}")));
        }
        if self.flags.time_passes {
            let in_passes =
                self.stages.iter().find(|stage| stage.0 == "passes").map(|stage| stage.1).unwrap_or_default();
            for (title, rows) in [
                ("Pass execution timing report (all threads added)", self.passes),
                ("Stages (wall clock)", self.stages),
            ] {
                heading(title);
                let total: Duration = rows.iter().map(|&(_, time)| time).sum();
                for (name, time) in rows.into_iter().chain([("Total", total)]) {
                    let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(1e-9);
                    output::warn(&format!("{:10.4} s ({share:5.1}%)  {name}", time.as_secs_f64()));
                }
            }
            heading("Limits to running the passes on more cores");
            let serial = in_passes.saturating_sub(self.parallel_time);
            for (name, time) in [
                ("work on functions, all threads added", self.work),
                ("longest chains of functions that wait for each other", self.longest_chain),
                ("module passes, and steps between stages", serial),
            ] {
                output::warn(&format!("{:10.4} s  {name}", time.as_secs_f64()));
            }
        }
    }
}

fn print_function(pass: Step<'_>, editor: &Editor<'_>) {
    let name = editor.ctx.global_name(editor.function()).escape_ascii();
    output::warn(&format!(
        "; *** IR Dump After {} on {name} ***\n{}",
        pass.name,
        truefold_text::function_text(editor.ctx, editor)
    ));
}
