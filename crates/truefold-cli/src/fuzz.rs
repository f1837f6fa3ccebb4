//! `truefold fuzz`

use std::cell::RefCell;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use truefold_check::{Ending, Validator, Verdict, Versions, generate, generate_program, interpret};
use truefold_ir::{Module, Type};
use truefold_pipeline::{Options, Pipeline};

use crate::check::{Flags, summary};
use crate::checked::{blame, warn_of_solver};
use crate::{Failure, output};

/// The seeds whose results are gathered before any is printed.
const BATCH: u64 = 256;
/// The most instructions that a generated program may run. Its optimized form gets four times as many.
const MAX_STEPS: u64 = 100_000;
const NEED_A_GPU: [&str; 2] = ["amdgpu-codegenprepare", "atomic-expand"];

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
    fn parse(&self, text: &str) -> Result<Module, Failure> {
        truefold_text::parse(text).map_err(|error| Failure::new(format!("seed {}: {error}", self.seed)))
    }

    fn options(&self) -> Options {
        Options { shuffle_seed: self.args.shuffle_thresholds.then_some(self.seed), ..Options::default() }
    }

    fn label(&self) -> String {
        format!("seed {}, {}", self.seed, self.passes)
    }

    /// The module after the pipeline, or else a complaint.
    fn optimize(&self, mut module: Module, pipeline: Arc<Pipeline>) -> Result<Module, String> {
        let (label, (sender, receiver)) = (self.label(), mpsc::channel());
        let work = move || {
            RUNNING.set(Some(label));
            let warnings = pipeline.run(&mut module).map_err(|error| error.to_string())?;
            warnings.into_iter().next().map_or(Ok(module), Err)
        };
        WORKER.with(|worker| worker.spawn(move || _ = sender.send(work())));
        let outcome = receiver.recv_timeout(Duration::from_secs(self.args.time_limit.into())).unwrap_or_else(|_| {
            give_up(&self.label(), &format!("the passes have not ended after {} s", self.args.time_limit))
        });
        let module = outcome?;
        truefold_ir::verify(&module).map_err(|error| truefold_text::describe_fault(&module, &error))?;
        Ok(module)
    }

    /// What the pipeline makes of a generated function, unless it leaves it alone.
    fn try_function(&self, validator: &Validator) -> Result<Option<Verdict>, Failure> {
        let mut text = generate(self.seed);
        if NEED_A_GPU.iter().any(|pass| self.passes.contains(pass)) {
            // Its locals lie in another address space.
            if text.contains("alloca") {
                return Ok(None);
            }
            text.insert_str(0, "target triple = \"amdgcn-amd-amdhsa\"\n");
        }
        let module = self.parse(&text)?;
        let pipeline = Arc::new(Pipeline::parse(self.passes, &module.ctx, &self.options())?);
        let originals = module.bodies.clone();
        let module = match self.optimize(module, pipeline.clone()) {
            Ok(module) => module,
            Err(complaint) => return Ok(Some(Verdict::Wrong(complaint))),
        };
        if self.args.verify_only {
            return Ok(None);
        }
        let (versions, before) = (Versions::of_bodies(&originals, &module), &originals[0]);
        let after = module.bodies.first().filter(|after| !versions.are_identical(before, after));
        Ok(after.map(|after| match validator.check_in(&versions, before, after) {
            Verdict::Wrong(story) => Verdict::Wrong(blame(&module.ctx, before, &pipeline, validator).unwrap_or(story)),
            verdict => verdict,
        }))
    }

    /// Whether a generated program computes the same after the pipeline, for a few arguments.
    fn try_program(&self) -> Result<Option<Verdict>, Failure> {
        let text = generate_program(self.seed);
        let after = self.parse(&text)?;
        let pipeline = Pipeline::parse(self.passes, &after.ctx, &self.options())?;
        let after = match self.optimize(after, Arc::new(pipeline)) {
            Ok(module) => module,
            Err(complaint) => return Ok(Some(Verdict::Wrong(complaint))),
        };
        (!self.args.verify_only).then(|| compare_runs(self.seed, &self.parse(&text)?, &after)).transpose()
    }
}

/// Runs two versions of a program on arguments that are drawn from the seed.
fn compare_runs(seed: u64, before: &Module, after: &Module) -> Result<Verdict, Failure> {
    let scattered = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut verdict = Verdict::Unknown("no run came to an end".into());
    for args @ [x, y] in [[scattered >> 33 | 1, scattered >> 9], [scattered >> 60, 31]].map(|it| it.map(|n| n as i32)) {
        let ending = |module: &Module, steps| {
            let main = module.body(module.ctx.find_global("main")?)?;
            Some(interpret(module, main, &args.map(|it| module.ctx.small_int(Type::I32, it.into())), steps).ending)
        };
        let expected = match ending(before, MAX_STEPS) {
            Some(Ending::Returned(value)) => value,
            Some(Ending::Undefined(story)) => return Err(Failure::new(format!("seed {seed}: {story}"))),
            _ => continue,
        };
        let found = match ending(after, 4 * MAX_STEPS) {
            Some(Ending::Returned(value)) if value == expected => {
                verdict = Verdict::Tested("a program is only run".into());
                continue;
            }
            Some(Ending::Stopped(why)) if why.contains("not supported") => return Ok(Verdict::Unsupported(why)),
            Some(Ending::Returned(what) | Ending::Undefined(what) | Ending::Stopped(what)) => what,
            None => "it is gone".into(),
        };
        return Ok(Verdict::Wrong(format!("@main({x}, {y}) gave {expected}, and now: {found}")));
    }
    Ok(verdict)
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let (first, end) = (u64::from(args.seed), u64::from(args.seed) + u64::from(args.count));
    if args.print {
        let text = if args.programs { generate_program(first) } else { generate(first) };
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
        [] => truefold_pipeline::pass_names().map(|pass| pass.name).collect(),
        given => given.iter().map(String::as_str).collect(),
    };
    let (usual, alone, mut verdicts) = (args.flags.validator(), args.flags.on_one_thread().validator(), Vec::new());
    // A lowering of atomics refines them only where no other thread looks.
    let validator = |passes: &str| if passes.contains("atomic") { &alone } else { &usual };
    for start in (first..end).step_by(BATCH as usize) {
        let cases: Vec<_> = (start..end.min(start + BATCH))
            .flat_map(|seed| pipelines.iter().map(move |&passes| Case { seed, passes, args }))
            .collect();
        let attempt = |case: &Case<'_>| match args.programs {
            true => case.try_program(),
            false => case.try_function(validator(case.passes)),
        };
        for (case, outcome) in cases.iter().zip(output::in_parallel(&cases, attempt)) {
            let Some(verdict) = outcome? else { continue };
            if let Verdict::Wrong(_) = verdict {
                report(&case.label(), &verdict)?;
            }
            verdicts.push(verdict);
        }
    }
    warn_of_solver(&verdicts);
    let total = match args.verify_only {
        true => format!("{} runs: {} wrong", args.count as usize * pipelines.len(), verdicts.len()),
        false => format!("{} changes: {}", verdicts.len(), summary(verdicts.iter())),
    };
    output::write_to("-".as_ref(), |out| writeln!(out, "{total}"))?;
    Ok(ExitCode::from(u8::from(verdicts.iter().any(|verdict| matches!(verdict, Verdict::Wrong(_))))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_checksum_is_wrong() {
        let text = generate_program(0);
        let [before, after] = [&text, &text.replace("mul i64", "xor i64")].map(|it| truefold_text::parse(it).unwrap());
        assert!(matches!(compare_runs(0, &before, &before), Ok(Verdict::Tested(_))));
        assert!(matches!(compare_runs(0, &before, &after), Ok(Verdict::Wrong(_))));
    }
}
