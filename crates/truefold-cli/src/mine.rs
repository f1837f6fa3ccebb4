//! `truefold mine`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use truefold::check::{MAX_MINED_SIZE, MinedRule, Prover, RuleVerdict};
use truefold::passes::Pipeline;

use crate::{Failure, input, output, prove};

#[derive(clap::Args)]
pub struct Args {
    /// Optimized modules, as text or bitcode
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The most instructions in an expression
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(2..=MAX_MINED_SIZE as i64))]
    size: u8,
    /// The most rules to print
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// Take the modules as they are, and do not run instcombine first
    #[arg(long)]
    as_is: bool,
    /// Prove at no type wider than this, unless a rule applies at no narrower one
    #[arg(long, value_name = "BITS", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    max_width: u32,
    #[command(flatten)]
    solver: crate::solver::Flags,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let mut modules = args.files.iter().map(|path| input::read_module(path)).collect::<Result<Vec<_>, _>>()?;
    if !args.as_is {
        let pipeline = Pipeline::new("instcombine");
        modules.iter_mut().try_for_each(|module| module.run(&pipeline).map(drop))?;
    }
    let prover = Prover::new(args.solver.program(), 1..=args.max_width, args.solver.timeout);
    let rules = prover.mine(&modules, args.size.into(), args.limit.into())?;
    if rules.is_empty() {
        output::warn("no rule was found");
        return Ok(ExitCode::FAILURE);
    }
    let texts: Vec<_> = rules.iter().zip(1..).map(|(rule, number)| describe(rule, number, args.max_width)).collect();
    output::write_to(Path::new("-"), |out| write!(out, "{}", texts.join("\n")))?;
    Ok(ExitCode::SUCCESS)
}

/// A rule as it stands in a rule file.
fn describe(MinedRule { text, places, example, function, verdict }: &MinedRule, number: u32, width: u32) -> String {
    let places = output::counted(*places, "place");
    let standing = match verdict {
        RuleVerdict::Proved => format!("proved at chosen types up to {width} bits, or at its narrowest"),
        _ => prove::describe(verdict),
    };
    format!("// In @{function}: {example}\n/// Found in {places}, and {standing}.\nrule mined_{number}:\n{text}")
}
