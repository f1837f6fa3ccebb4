//! `-stats`, `-time-passes`, `-print-after-all` and `--max-rewrites`.

use std::time::{Duration, Instant};

use truefold::passes::{Dump, Report, Watch};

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
    /// Print each function after each pass that runs on it, and the module after each module pass
    #[arg(long)]
    print_after_all: bool,
    /// Stop after this many steps and name the last, to find one by bisection
    #[arg(long, value_name = "N")]
    max_rewrites: Option<u64>,
}

/// The times of the parts of one run.
pub struct Tally<'f> {
    flags: &'f Flags,
    stages: Vec<(&'static str, Duration)>,
    last_mark: Instant,
}

impl<'f> Tally<'f> {
    pub fn start(flags: &'f Flags) -> Self {
        Self { flags, stages: Vec::new(), last_mark: Instant::now() }
    }

    /// Notes that a stage has just ended.
    pub fn mark(&mut self, stage: &'static str) {
        self.stages.push((stage, std::mem::replace(&mut self.last_mark, Instant::now()).elapsed()));
    }

    /// What the flags ask to find out.
    pub fn watch(&self) -> Watch<'static> {
        let (mut watch, flags) = (Watch::default(), self.flags);
        (watch.counts_steps, watch.times_passes, watch.max_steps) =
            (flags.stats, flags.time_passes, flags.max_rewrites);
        watch.after_pass = flags.print_after_all.then_some(&print_dump);
        watch
    }

    /// Notes that the passes have just ended, and says where if they were limited.
    pub fn note(&mut self, report: &Report) {
        let elapsed = std::mem::replace(&mut self.last_mark, Instant::now()).elapsed();
        self.stages.extend([("passes", elapsed.saturating_sub(report.verify_time)), ("verify", report.verify_time)]);
        if let Some(step) = &report.last_step {
            output::warn(&format!("the last step was {step}"));
        } else if self.flags.max_rewrites.is_some_and(|limit| report.step_count < limit) {
            output::warn(&format!("the passes ended after {}", output::counted(report.step_count as usize, "step")));
        }
    }

    /// Prints what the flags ask for on standard error.
    pub fn report(self, report: &Report) {
        let heading = |title: &str| output::warn(&format!("==={0}===\n{title:^79}\n==={0}===", "-".repeat(73)));
        if self.flags.stats {
            heading("... Statistics Collected ...");
            let width = report.steps.keys().map(String::len).max().unwrap_or(0);
            for (name, step) in &report.steps {
                output::warn(&format!("{:8} {name:width$} - {}", step.count, step.about));
            }
        }
        if self.flags.time_passes {
            let in_passes =
                self.stages.iter().find(|stage| stage.0 == "passes").map(|stage| stage.1).unwrap_or_default();
            for (title, rows) in [
                ("Pass execution timing report (all threads added)", report.pass_times.clone()),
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
            let serial = in_passes.saturating_sub(report.parallel_time);
            for (name, time) in [
                ("work on functions, all threads added", report.work),
                ("longest chains of functions that wait for each other", report.longest_chain),
                ("module passes, and steps between stages", serial),
            ] {
                output::warn(&format!("{:10.4} s  {name}", time.as_secs_f64()));
            }
        }
    }
}

fn print_dump(Dump { pass, function, text, .. }: Dump<'_>) {
    let subject = function.map_or("[module]".into(), |name| name.escape_ascii().to_string());
    output::warn(&format!("; *** IR Dump After {pass} on {subject} ***\n{text}"));
}
