//! `truefold check`

use std::path::PathBuf;
use std::process::ExitCode;

use rustc_hash::FxHashMap;
use truefold_check::{CheckOptions, Code, Validator, Verdict};
use truefold_ir::Module;

use crate::{Failure, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The module before the change, or one with both @src and @tgt
    before: PathBuf,
    /// The module after the change
    after: Option<PathBuf>,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags,
}

// How functions are compared. A doc comment here would replace the summary of each command that has these flags.
#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    pub solver: crate::solver::Flags,
    /// Take it that no argument is undef; one may still be poison
    #[arg(long)]
    no_undef_inputs: bool,
    /// Take it that no other thread runs, so that an atomic is a plain access
    #[arg(long)]
    single_thread: bool,
}

impl Flags {
    pub fn on_one_thread(&self) -> Self {
        Self { solver: self.solver.clone(), single_thread: true, ..*self }
    }

    pub fn validator(&self) -> Validator {
        Validator::new(CheckOptions {
            solver: self.solver.program(),
            timeout: self.solver.timeout,
            undef_inputs: !self.no_undef_inputs,
            single_thread: self.single_thread,
        })
    }
}

pub fn name_of(code: Code<'_>) -> String {
    String::from_utf8_lossy(code.ctx.global_name(code.body.function())).into_owned()
}

/// How many functions got each verdict.
pub fn summary<'a>(verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> String {
    let count = |name| format!("{} {name}", verdicts.clone().filter(|verdict| verdict.name() == name).count());
    Verdict::NAMES.map(count).join(", ")
}

/// The functions of a module by name. Those with none are numbered.
fn functions(module: &Module) -> Vec<(String, Code<'_>)> {
    let mut numbers = 0..;
    let codes = module.bodies.iter().map(|body| Code { ctx: &module.ctx, body });
    codes
        .map(|code| {
            (
                Some(name_of(code))
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| numbers.next().unwrap_or(0).to_string()),
                code,
            )
        })
        .collect()
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let before = input::read_module(&args.before)?;
    let after = args.after.as_deref().map(input::read_module).transpose()?;
    let targets: FxHashMap<_, _> = functions(after.as_ref().unwrap_or(&before)).into_iter().collect();
    let pair = |(name, code): (String, _)| {
        let wanted = if after.is_some() { name.clone() } else { format!("tgt{}", name.strip_prefix("src")?) };
        Some((name, code, targets.get(&wanted).copied()))
    };
    let pairs: Vec<_> = functions(&before).into_iter().filter_map(pair).collect();
    if pairs.iter().all(|pair| pair.2.is_none()) && (after.is_none() || !pairs.is_empty()) {
        let wanted = if after.is_some() {
            "a function that both modules define"
        } else {
            "a second file, or @src and @tgt in the first"
        };
        return Err(Failure::new(format!("nothing to compare: expected {wanted}")));
    }
    let validator = args.flags.validator();
    let verdicts = output::in_parallel(&pairs, |&(_, before, after)| match after {
        Some(after) => validator.check(before, after),
        None => Verdict::Unknown("it has no counterpart".into()),
    });
    output::write_to("-".as_ref(), |out| {
        for ((name, ..), verdict) in pairs.iter().zip(&verdicts) {
            match args.json {
                true => writeln!(
                    out,
                    "{}",
                    serde_json::json!({ "function": name, "verdict": verdict.name(), "detail": verdict.detail() })
                )?,
                false => writeln!(out, "@{}: {verdict}", name.escape_debug())?,
            }
        }
        if args.json { Ok(()) } else { writeln!(out, "{}", summary(verdicts.iter())) }
    })?;
    Ok(ExitCode::from(match () {
        _ if verdicts.iter().any(|verdict| matches!(verdict, Verdict::Wrong(_))) => 1,
        _ if verdicts.iter().all(|verdict| *verdict == Verdict::Proved) => 0,
        _ => 3,
    }))
}
