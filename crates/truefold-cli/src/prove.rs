//! `truefold prove`

use std::cmp::Reverse;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use truefold::check::{ProofRecord, Prover, Rule, RuleVerdict, Standing};
use truefold::passes::{in_parallel, procedures};

use crate::{Failure, input, output, progress};

/// A longer list of the types at which a rule was tested is only counted.
const MAX_LIST: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    /// Rule files [default: the built-in rules]
    files: Vec<PathBuf>,
    /// Prove only the rules whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// Try no type wider than this, unless a rule applies at no narrower one
    #[arg(long, value_name = "BITS")]
    max_width: Option<u32>,
    /// Try no type narrower than this, unless a rule has no wider one
    #[arg(long, value_name = "BITS", default_value_t = 1)]
    min_width: u32,
    #[command(flatten)]
    solver: crate::solver::Flags,
    /// Print only the rules that are wrong or undecided, and the totals
    #[arg(short, long)]
    quiet: bool,
    /// List every choice of types at which a rule was tested, however many
    #[arg(long, conflicts_with = "quiet")]
    all_types: bool,
    /// Keep each rule's standing in this file, and skip the rules that have not changed since
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let is_built_in = args.files.is_empty();
    let mut rules = if is_built_in { Rule::built_in() } else { Rule::read(&input::read_rules(&args.files)?)? };
    let kept = args.record.as_deref().filter(|path| path.exists()).map(input::read_text).transpose()?;
    let mut record = ProofRecord::parse(&kept.unwrap_or_default());
    record.keep_only(&rules);
    rules.retain(|rule| rule.name().contains(&args.only));
    if rules.is_empty() {
        return Err(Failure::new("there is no such rule"));
    }
    rules.retain(|rule| record.standing(rule).is_none());
    let max_width = args.max_width.unwrap_or(u32::MAX);
    if args.min_width > max_width {
        return Err(Failure::new("--min-width is above --max-width"));
    }
    let prover = Prover::new(args.solver.program(), args.min_width..=max_width, args.solver.timeout);
    let adviser = Prover::new(args.solver.program(), 0..=max_width.min(8), args.solver.timeout);
    let judge = |rule: &Rule| {
        let standing = prover.prove(rule);
        let advises = !is_built_in && !args.quiet && standing.verdict < RuleVerdict::Assumed;
        (standing, if advises { adviser.advise(rule) } else { Vec::new() })
    };
    let (standings, advice): (Vec<_>, Vec<_>) =
        progress::shown(|listener| in_parallel(&rules, listener, judge)).into_iter().unzip();
    let verdicts: Vec<_> = standings.iter().map(|standing| standing.verdict.clone()).collect();

    output::write_to(Path::new("-"), |out| {
        for ((rule, standing), advice) in rules.iter().zip(&standings).zip(&advice) {
            if !args.quiet || standing.verdict > RuleVerdict::Assumed {
                writeln!(out, "{}: {}", rule.name(), describe(&standing.verdict))?;
            }
            if !args.quiet {
                write_types(out, standing, args.all_types)?;
            }
            advice.iter().try_for_each(|line| writeln!(out, "  note: {line}"))?;
        }
        if is_built_in && !args.quiet && args.only.is_empty() {
            procedures().try_for_each(|procedure| writeln!(out, "{}: a procedure, not proved", procedure.name))?;
        }
        write_totals(out, args, &rules, &verdicts)
    })?;
    if let Some(path) = &args.record {
        for (rule, standing) in rules.iter().zip(&standings) {
            summary(standing).into_iter().for_each(|summary| record.set(rule, summary));
        }
        output::write_to(path, |out| write!(out, "{record}"))?;
    }
    Ok(ExitCode::from(match verdicts.iter().max() {
        Some(RuleVerdict::Wrong(_)) => 1,
        Some(RuleVerdict::Undecided(_)) => 3,
        _ => 0,
    }))
}

/// A verdict in words.
pub fn describe(verdict: &RuleVerdict) -> String {
    match verdict {
        RuleVerdict::ProvedAtEveryWidth => "proved for integers of every width".into(),
        RuleVerdict::Proved => "proved".into(),
        RuleVerdict::Assumed => "assumed, and tested".into(),
        RuleVerdict::ProvedOverReals => "proved over the reals".into(),
        RuleVerdict::ProvedBelow(Reverse(width)) => format!("proved below {width} bits, tested from there on"),
        RuleVerdict::Undecided(reason) => format!("undecided, and only tested\n  {reason}"),
        RuleVerdict::Wrong(counterexample) => format!("wrong\n  {counterexample}"),
    }
}

/// A standing on one line. A wrong rule has none.
fn summary(Standing { verdict, proved, .. }: &Standing) -> Option<String> {
    Some(match verdict {
        RuleVerdict::Proved if proved.max_width() > 0 => {
            format!("proved at chosen types up to {} bits", proved.max_width())
        }
        RuleVerdict::Undecided(_) => "tested".into(),
        RuleVerdict::Wrong(_) => return None,
        _ => describe(verdict),
    })
}

fn write_types(out: &mut dyn Write, Standing { proved, tested, .. }: &Standing, in_full: bool) -> std::io::Result<()> {
    if proved.count() > 0 {
        writeln!(out, "  proved at {proved}")?;
    }
    match tested.to_string() {
        list if list.is_empty() => Ok(()),
        list if in_full || list.len() <= MAX_LIST => writeln!(out, "  tested at {list}"),
        _ => writeln!(
            out,
            "  tested at {} more choices of types up to {} bits, which --all-types lists",
            tested.count(),
            tested.max_width()
        ),
    }
}

fn write_totals(out: &mut dyn Write, args: &Args, rules: &[Rule], verdicts: &[RuleVerdict]) -> std::io::Result<()> {
    let count = |test: fn(&RuleVerdict) -> bool| verdicts.iter().filter(|verdict| test(verdict)).count();
    writeln!(
        out,
        "{}{}{}: {} proved for every width, {} at each type asked, {} only at some, {} over the reals, {} assumed, {} undecided, {} wrong",
        output::counted(rules.len(), "rule"),
        if args.min_width > 1 { format!(" from {} bits", args.min_width) } else { String::new() },
        args.max_width.map_or(String::new(), |width| format!(" up to {width} bits")),
        count(|verdict| matches!(verdict, RuleVerdict::ProvedAtEveryWidth)),
        count(|verdict| matches!(verdict, RuleVerdict::Proved)),
        count(|verdict| matches!(verdict, RuleVerdict::ProvedBelow(_))),
        count(|verdict| matches!(verdict, RuleVerdict::ProvedOverReals)),
        count(|verdict| matches!(verdict, RuleVerdict::Assumed)),
        count(|verdict| matches!(verdict, RuleVerdict::Undecided(_))),
        count(|verdict| matches!(verdict, RuleVerdict::Wrong(_))),
    )?;
    let integer: Vec<_> =
        rules.iter().zip(verdicts).filter(|(rule, _)| rule.is_integer()).map(|(_, verdict)| verdict).collect();
    if args.min_width <= 32 && args.max_width.is_none_or(|width| width >= 64) && !integer.is_empty() {
        let wide = integer.iter().filter(|&&verdict| *verdict < RuleVerdict::ProvedBelow(Reverse(64))).count();
        writeln!(out, "{wide} of {} integer rules are proved at 32 and 64 bits", integer.len())?;
    }
    if args.files.is_empty() {
        writeln!(out, "{} folds are procedures, which `truefold check` validates", procedures().count())?;
    }
    Ok(())
}
