//! `truefold prove`

use std::cmp::Reverse;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;
use rayon::prelude::*;
use truefold_check::{Prover, RuleVerdict};
use truefold_passes::{RULE_SOURCES, procedure_names};
use truefold_rules::{Classes, Rule};

use crate::rule_files::RuleFiles;
use crate::{Failure, output};

#[derive(clap::Args)]
pub struct Args {
    /// Rule files [default: the built-in rules]
    files: Vec<PathBuf>,
    /// Prove only the rules whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// Try no type wider than this, unless a rule applies at no narrower one
    #[arg(long, value_name = "BITS", default_value_t = 128)]
    max_width: u32,
    /// Z3, or none
    #[arg(long, value_name = "PATH", default_value = "z3")]
    solver: PathBuf,
    /// The solver's time for one query
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    timeout: Duration,
    /// Print only the rules that are wrong or undecided, and the totals
    #[arg(short, long)]
    quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse::<f64>()?.min(1e6))?)
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let files = RuleFiles::read(&args.files)?;
    let is_built_in = args.files.is_empty();
    let sources = if is_built_in { RULE_SOURCES.to_vec() } else { files.sources() };
    let mut rules = truefold_rules::read(&sources).map_err(|error| Failure(error.to_string()))?;
    rules.retain(|rule| rule.name.contains(&args.only));
    if rules.is_empty() {
        return Err(Failure::new("there is no such rule"));
    }
    let solver = (args.solver != Path::new("none")).then(|| args.solver.clone());
    let prover = Prover::new(solver.clone(), args.max_width, args.timeout);
    let adviser = Prover::new(solver, args.max_width.min(8), args.timeout);
    let progress = ProgressBar::new(rules.len() as u64);
    let judge = |rule| {
        let verdict = prover.prove(rule);
        let advises =
            !is_built_in && !args.quiet && !matches!(verdict, RuleVerdict::Wrong(_) | RuleVerdict::Undecided(_));
        progress.inc(1);
        (verdict, if advises { adviser.advise(rule) } else { Vec::new() })
    };
    let (verdicts, advice): (Vec<_>, Vec<_>) = rules.par_iter().with_max_len(1).map(judge).unzip();
    progress.finish_and_clear();

    output::write_to(Path::new("-"), |out| {
        for ((rule, verdict), advice) in rules.iter().zip(&verdicts).zip(&advice) {
            if !args.quiet || matches!(verdict, RuleVerdict::Wrong(_) | RuleVerdict::Undecided(_)) {
                writeln!(out, "{}: {}", rule.name, describe(verdict))?;
            }
            advice.iter().try_for_each(|line| writeln!(out, "  note: {line}"))?;
        }
        if is_built_in && !args.quiet && args.only.is_empty() {
            procedure_names().try_for_each(|procedure| writeln!(out, "{}: a procedure, not proved", procedure.name))?;
        }
        write_totals(out, args, &rules, &verdicts)
    })?;
    Ok(ExitCode::from(match verdicts.iter().max() {
        Some(RuleVerdict::Wrong(_)) => 1,
        Some(RuleVerdict::Undecided(_)) => 3,
        _ => 0,
    }))
}

fn describe(verdict: &RuleVerdict) -> String {
    match verdict {
        RuleVerdict::Proved => "proved".into(),
        RuleVerdict::ProvedOverReals => "proved over the reals".into(),
        RuleVerdict::ProvedBelow(Reverse(width)) => format!("proved below {width} bits, tested from there on"),
        RuleVerdict::Undecided(reason) => format!("undecided\n  {reason}"),
        RuleVerdict::Wrong(counterexample) => format!("wrong\n  {counterexample}"),
    }
}

fn write_totals(out: &mut dyn Write, args: &Args, rules: &[Rule], verdicts: &[RuleVerdict]) -> std::io::Result<()> {
    let count = |test: fn(&RuleVerdict) -> bool| verdicts.iter().filter(|verdict| test(verdict)).count();
    writeln!(
        out,
        "{} rules up to {} bits: {} proved at every type tried, {} only at some, {} over the reals, {} undecided, {} wrong",
        rules.len(),
        args.max_width,
        count(|verdict| matches!(verdict, RuleVerdict::Proved)),
        count(|verdict| matches!(verdict, RuleVerdict::ProvedBelow(_))),
        count(|verdict| matches!(verdict, RuleVerdict::ProvedOverReals)),
        count(|verdict| matches!(verdict, RuleVerdict::Undecided(_))),
        count(|verdict| matches!(verdict, RuleVerdict::Wrong(_))),
    )?;
    let types = |rule: &Rule| {
        rule.arms.iter().flat_map(|arm| &arm.forms).flat_map(|form| form.types.clone()).collect::<Vec<_>>()
    };
    let is_integer = |rule: &Rule| types(rule).iter().all(|var| var.classes != Classes::FLOAT);
    let integer: Vec<_> =
        rules.iter().zip(verdicts).filter(|(rule, _)| is_integer(rule)).map(|(_, verdict)| verdict).collect();
    if args.max_width >= 64 && !integer.is_empty() {
        let wide = integer.iter().filter(|&&verdict| *verdict < RuleVerdict::ProvedBelow(Reverse(64))).count();
        writeln!(out, "{wide} of {} integer rules are proved at 32 and 64 bits", integer.len())?;
    }
    if args.files.is_empty() {
        writeln!(out, "{} folds are procedures, which `truefold check` validates", procedure_names().count())?;
    }
    Ok(())
}
