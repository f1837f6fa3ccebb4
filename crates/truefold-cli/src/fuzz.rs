//! `truefold fuzz`

use std::cell::RefCell;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use truefold::check::{Subject, Trial, Validator, Verdict};
use truefold::passes::{self, Pipeline, in_parallel};

use crate::check::{Flags, summary, warn_of_solver};
use crate::{Failure, output, progress};

/// The seeds whose results are gathered before any is printed.
const BATCH: u64 = 256;

#[derive(clap::Args)]
pub struct Args {
    /// A pipeline to try on each function; may be repeated [default: each pass alone; with --programs, default<O2>]
    #[arg(short, long, value_name = "LIST")]
    passes: Vec<String>,
    /// Generate whole programs, with calls, globals and loops over arrays, and compare what they compute
    #[arg(long)]
    programs: bool,
    /// Take a pipeline to hang if it has not ended after so many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    time_limit: u32,
    /// Shuffle the thresholds of heuristics, by each case's own seed
    #[arg(long)]
    shuffle_thresholds: bool,
    /// Only look for hangs and invalid output, which is much faster
    #[arg(long)]
    verify_only: bool,
    /// The seed of the first function
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// How many functions to try
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u32,
    /// Print the function that the seed gives, and try nothing
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    flags: Flags,
}

thread_local! {
    /// The thread on which this one has its passes run, so that it can tell when they hang.
    static WORKER: ThreadPool = ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    /// On a worker, the label of its case.
    static RUNNING: RefCell<Option<String>> = const { RefCell::new(None) };
}

fn report(label: &str, verdict: &Verdict) -> Result<(), Failure> {
    output::write_to("-".as_ref(), |out| writeln!(out, "{label}: {verdict}"))
}

/// Nothing but the end of the process stops a pass that hangs or has panicked.
fn give_up(label: &str, cause: &str) -> ! {
    _ = report(label, &Verdict::Wrong(cause.into()));
    std::process::exit(1)
}

/// One seed and one pipeline.
struct Case<'a> {
    seed: u64,
    passes: &'a str,
    args: &'a Args,
}

impl Case<'_> {
    fn label(&self) -> String {
        format!("seed {}, {}", self.seed, self.passes)
    }

    /// What the pipeline makes of the generated code, unless there is nothing to judge.
    fn attempt(&self, validator: &Validator) -> Result<Option<Verdict>, Failure> {
        let mut pipeline = Pipeline::new(self.passes);
        pipeline.shuffle_seed = self.args.shuffle_thresholds.then_some(self.seed);
        let (subject, seed, label) = (self.args.subject(), self.seed, self.label());
        let (sender, receiver) = mpsc::sync_channel(1);
        let work = move || {
            RUNNING.set(Some(label));
            _ = sender.send(Trial::new(subject, seed, pipeline).map(|trial| trial.map(Trial::optimize)));
        };
        WORKER.with(|worker| worker.spawn(work));
        let Ok(outcome) = receiver.recv_timeout(Duration::from_secs(self.args.time_limit.into())) else {
            give_up(&self.label(), &format!("the passes have not ended after {} s", self.args.time_limit))
        };
        let trial = match outcome? {
            Some(Ok(trial)) => trial,
            other => return Ok(other.and_then(Result::err)),
        };
        let verdict = if self.args.verify_only { None } else { trial.judge(validator)? };
        // The allocator gives a block to the thread that frees it, so the worker would otherwise take new ones for ever.
        WORKER.with(|worker| worker.spawn(move || drop(trial)));
        Ok(verdict)
    }
}

impl Args {
    fn subject(&self) -> Subject {
        if self.programs { Subject::Program } else { Subject::Function }
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let (first, end) = (u64::from(args.seed), u64::from(args.seed) + u64::from(args.count));
    if args.print {
        let text = args.subject().generate(first);
        output::write_to("-".as_ref(), |out| out.write_all(text.as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match RUNNING.take() {
        Some(label) => give_up(&label, &panic.to_string()),
        None => usual_hook(panic),
    }));
    let pipelines: Vec<&str> = match &args.passes[..] {
        [] if args.programs => vec!["default<O2>"],
        [] => passes::built_in().map(|pass| pass.name).collect(),
        given => given.iter().map(String::as_str).collect(),
    };
    let (usual, alone, mut verdicts) = (args.flags.validator(), args.flags.on_one_thread().validator(), Vec::new());
    // A lowering of atomics refines them only where no other thread looks.
    let validator = |passes: &str| if passes.contains("atomic") { &alone } else { &usual };
    for start in (first..end).step_by(BATCH as usize) {
        let cases: Vec<_> = (start..end.min(start + BATCH))
            .flat_map(|seed| pipelines.iter().map(move |&passes| Case { seed, passes, args }))
            .collect();
        let attempt = |case: &Case<'_>| case.attempt(validator(case.passes));
        for (case, outcome) in cases.iter().zip(progress::shown(|listener| in_parallel(&cases, listener, attempt))) {
            let Some(verdict) = outcome? else { continue };
            if let Verdict::Wrong(_) = verdict {
                report(&case.label(), &verdict)?;
            }
            verdicts.push(verdict);
        }
    }
    warn_of_solver(verdicts.iter());
    let total = match args.verify_only {
        true => format!("{} runs: {} wrong", args.count as usize * pipelines.len(), verdicts.len()),
        false => format!("{} changes: {}", verdicts.len(), summary(verdicts.iter())),
    };
    output::write_to("-".as_ref(), |out| writeln!(out, "{total}"))?;
    Ok(ExitCode::from(u8::from(verdicts.iter().any(|verdict| matches!(verdict, Verdict::Wrong(_))))))
}
