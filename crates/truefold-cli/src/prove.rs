//! `truefold prove`

use std::cmp::Reverse;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use truefold_check::{Prover, RuleVerdict};
use truefold_pipeline::{RULE_SOURCES, procedure_names};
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
    /// Try no type narrower than this, unless a rule has no wider one
    #[arg(long, value_name = "BITS", default_value_t = 1)]
    min_width: u32,
    #[command(flatten)]
    solver: crate::solver::Flags,
    /// Print only the rules that are wrong or undecided, and the totals
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let is_built_in = args.files.is_empty();
    let mut rules =
        if is_built_in { truefold_rules::read(RULE_SOURCES)? } else { RuleFiles::read(&args.files)?.rules()? };
    rules.retain(|rule| rule.name.contains(&args.only));
    if rules.is_empty() {
        return Err(Failure::new("there is no such rule"));
    }
    if args.min_width > args.max_width {
        return Err(Failure::new("--min-width is above --max-width"));
    }
    let prover = Prover::new(args.solver.program(), args.max_width, args.solver.timeout).starting_at(args.min_width);
    let adviser = Prover::new(args.solver.program(), args.max_width.min(8), args.solver.timeout);
    let judge = |rule: &Rule| {
        let verdict = prover.prove(rule);
        let advises =
            !is_built_in && !args.quiet && !matches!(verdict, RuleVerdict::Wrong(_) | RuleVerdict::Undecided(_));
        (verdict, if advises { adviser.advise(rule) } else { Vec::new() })
    };
    let (verdicts, advice): (Vec<_>, Vec<_>) = output::in_parallel(&rules, judge).into_iter().unzip();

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
        "{} {}up to {} bits: {} proved at every type tried, {} only at some, {} over the reals, {} undecided, {} wrong",
        output::counted(rules.len(), "rule"),
        if args.min_width > 1 { format!("from {} ", args.min_width) } else { String::new() },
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
    if args.min_width <= 32 && args.max_width >= 64 && !integer.is_empty() {
        let wide = integer.iter().filter(|&&verdict| *verdict < RuleVerdict::ProvedBelow(Reverse(64))).count();
        writeln!(out, "{wide} of {} integer rules are proved at 32 and 64 bits", integer.len())?;
    }
    if args.files.is_empty() {
        writeln!(out, "{} folds are procedures, which `truefold check` validates", procedure_names().count())?;
    }
    Ok(())
}
