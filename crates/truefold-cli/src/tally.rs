//! Running a pipeline under watch: `-stats`, `-time-passes` and `--max-rewrites`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use truefold_ir::{Editor, Module};
use truefold_pipeline::{Observer, Pipeline, PipelineError, Step};

use crate::output;

#[derive(clap::Args)]
#[group(id = "tally")]
pub struct Flags {
    /// Print how often each rule, procedure and pass made a change
    #[arg(long)]
    stats: bool,
    /// Print how long each stage and pass took
    #[arg(long)]
    time_passes: bool,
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
    passes: Mutex<Vec<(&'static str, Duration)>>,
    last_mark: Instant,
}

impl<'f> Tally<'f> {
    pub fn start(flags: &'f Flags) -> Self {
        Self { flags, steps: Mutex::default(), stages: Vec::new(), passes: Mutex::default(), last_mark: Instant::now() }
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
    pub fn run(&self, pipeline: &Pipeline, module: &mut Module) -> Result<Vec<String>, PipelineError> {
        let outcomes = match self.flags.max_rewrites {
            None if !self.flags.stats && !self.flags.time_passes => return pipeline.run(module),
            None => module.edit_bodies(|editor| self.run_function(pipeline, editor, &mut { u64::MAX })),
            // One function after another, so that the steps have an order.
            Some(limit) => {
                let mut left = limit;
                let run = |body| {
                    (left > 0).then(|| self.run_function(pipeline, &mut Editor::new(&module.ctx, body), &mut left))
                };
                let outcomes = module.bodies.iter_mut().map_while(run).collect();
                module.settle();
                if left > 0 {
                    output::warn(&format!(
                        "the passes ended after {}",
                        output::counted((limit - left) as usize, "step")
                    ));
                }
                outcomes
            }
        };
        Ok(outcomes.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn run_function(
        &self,
        pipeline: &Pipeline,
        editor: &mut Editor<'_>,
        left: &mut u64,
    ) -> Result<Vec<String>, PipelineError> {
        let mut watch = |step: Step<'_>, editor: &Editor<'_>| {
            if self.flags.stats {
                let mut steps = self.steps.lock().expect("no thread panics");
                steps.entry(step.name.into()).or_insert_with(|| (0, step.about.into())).0 += 1;
            }
            *left -= 1;
            if *left > 0 {
                return ControlFlow::Continue(());
            }
            let function = String::from_utf8_lossy(editor.ctx.global_name(editor.function()));
            output::warn(&format!("the last step was {} in @{}", step.name, function.escape_debug()));
            ControlFlow::Break(())
        };
        let mut observer = Observer::new(&mut watch);
        let times = pipeline.time_function(editor, &mut observer)?;
        let mut passes = self.passes.lock().expect("no thread panics");
        for (position, (name, time)) in times.into_iter().enumerate() {
            match passes.get_mut(position) {
                Some((_, total)) => *total += time,
                None => passes.push((name, time)),
            }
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
            let passes = self.passes.into_inner().expect("no thread panics");
            for (title, rows) in
                [("Pass execution timing report (all threads added)", passes), ("Stages (wall clock)", self.stages)]
            {
                heading(title);
                let total: Duration = rows.iter().map(|&(_, time)| time).sum();
                for (name, time) in rows.into_iter().chain([("Total", total)]) {
                    let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(1e-9);
                    output::warn(&format!("{:10.4} s ({share:5.1}%)  {name}", time.as_secs_f64()));
                }
            }
        }
    }
}
