//! `truefold check`

use std::path::PathBuf;
use std::process::ExitCode;

use rustc_hash::FxHashMap;
use truefold_check::{CheckOptions, Pair, Validator, Verdict, Versions};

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

/// How many functions got each verdict.
pub fn summary<'a>(verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> String {
    let count = |name| format!("{} {name}", verdicts.clone().filter(|verdict| verdict.name() == name).count());
    Verdict::NAMES.map(count).join(", ")
}

/// Each `@srcX` of one module, with its `@tgtX`.
fn pairs_within(functions: Vec<Pair<'_>>) -> Vec<Pair<'_>> {
    let bodies: FxHashMap<_, _> = functions.iter().map(|pair| (pair.name.clone(), pair.before)).collect();
    let target = |name: &str| Some(bodies.get(&format!("tgt{}", name.strip_prefix("src")?)).copied());
    functions.into_iter().filter_map(|pair| Some(Pair { after: target(&pair.name)?, ..pair })).collect()
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let before = input::read_module(&args.before)?;
    let after = args.after.as_deref().map(input::read_module).transpose()?;
    let versions = Versions::new(&before, after.as_ref().unwrap_or(&before));
    let pairs = if after.is_some() { versions.pairs() } else { pairs_within(versions.pairs()) };
    if pairs.iter().all(|pair| pair.after.is_none()) && (after.is_none() || !pairs.is_empty()) {
        let wanted = if after.is_some() {
            "a function that both modules define"
        } else {
            "a second file, or @src and @tgt in the first"
        };
        return Err(Failure::new(format!("nothing to compare: expected {wanted}")));
    }
    let validator = args.flags.validator();
    let verdicts = output::in_parallel(&pairs, |pair| match pair.after {
        Some(after) => validator.check_in(&versions, pair.before, after),
        None => versions.verdict_on_removed(pair.before),
    });
    let findings = versions.findings(&pairs, verdicts);
    let mut verdicts = findings.iter().map(|finding| &finding.1);
    output::write_to("-".as_ref(), |out| {
        for (name, verdict) in &findings {
            match args.json {
                true => writeln!(
                    out,
                    "{}",
                    serde_json::json!({ "function": name, "verdict": verdict.name(), "detail": verdict.detail() })
                )?,
                false => writeln!(out, "@{}: {verdict}", name.escape_debug())?,
            }
        }
        if args.json { Ok(()) } else { writeln!(out, "{}", summary(verdicts.clone())) }
    })?;
    Ok(ExitCode::from(match () {
        _ if verdicts.clone().any(|verdict| matches!(verdict, Verdict::Wrong(_))) => 1,
        _ if verdicts.all(Verdict::is_proved) => 0,
        _ => 3,
    }))
}
