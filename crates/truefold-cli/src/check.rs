//! `truefold check`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use truefold::check::{CheckOptions, StepCounts, Validation, Validator, Verdict};

use crate::{Failure, input, output, progress};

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

/// Tells of each way in which the solver broke down, once.
pub fn warn_of_solver<'a>(verdicts: impl Iterator<Item = &'a Verdict>) {
    let failures = verdicts.filter_map(Verdict::detail).filter(|detail| detail.starts_with("the solver `"));
    for failure in failures.collect::<BTreeSet<_>>() {
        output::warn(&format!("truefold: warning: {failure}"));
    }
}

/// Prints what `opt --check` found: each function that is wrong, and the counts of the verdicts.
pub fn report(Validation { function_count, verdicts, steps, .. }: &Validation) {
    for (name, verdict) in verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Wrong(_))) {
        output::warn(&format!("@{}: {verdict}", name.escape_debug()));
    }
    let all = verdicts.iter().map(|(_, verdict)| verdict);
    warn_of_solver(all.clone());
    for (pass, StepCounts { proved, tested, undecided, .. }) in steps {
        output::warn(&format!("steps of {pass}: {proved} proved, {tested} tested, {undecided} undecided"));
    }
    output::warn(&format!("{} of {function_count} functions changed: {}", verdicts.len(), summary(all)));
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let before = input::read_module(&args.before)?;
    let after = args.after.as_deref().map(input::read_module).transpose()?;
    let validator = args.flags.validator();
    let findings = progress::shown(|listener| match &after {
        Some(after) => validator.compare(&before, after, listener),
        None => validator.compare_within(&before, listener),
    })?;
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
