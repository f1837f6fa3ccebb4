//! `truefold opt`

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use truefold_ir::Context;
use truefold_pipeline::{Options, Pipeline};

use crate::checked::Checker;
use crate::tally::Tally;
use crate::{Failure, input, output};

#[derive(clap::Args)]
#[command(args_override_self = true, after_help = notes())]
pub struct Args {
    /// The module, as text or bitcode; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The passes to run, such as instcombine or cgscc(inline,function(sroa))
    #[arg(short, long, value_name = "LIST", default_value = "", hide_default_value = true)]
    passes: String,
    #[command(flatten)]
    level: Level,
    /// Write to this file
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Verify each function after each pass
    #[arg(long)]
    verify_each: bool,
    /// Scale the thresholds of all heuristics at random, for testing
    #[arg(long, value_name = "SEED")]
    shuffle_thresholds: Option<u64>,
    /// What `spelling` makes of opt's flags for this pass.
    #[arg(long, hide = true)]
    simplifycfg_parameter: Vec<String>,
    #[command(flatten)]
    folds: crate::folds::Flags,
    #[command(flatten)]
    tally: crate::tally::Flags,
    /// Validate each changed function; if one is wrong, name the step at fault and write nothing
    #[arg(long, help_heading = "Checking")]
    check: bool,
    #[command(flatten, next_help_heading = "Checking")]
    checking: crate::check::Flags,
    /// Use this target triple, whatever the module says
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    mtriple: Option<String>,
    /// Use this data layout, whatever the module says
    #[arg(long, value_name = "LAYOUT", help_heading = "Target")]
    data_layout: Option<String>,
    #[command(flatten)]
    target: crate::target::Flags,
}

#[derive(clap::Args)]
#[group(multiple = false, conflicts_with = "passes")]
struct Level {
    /// Inline only what must be
    #[arg(long = "O0")]
    o0: bool,
    /// Inline, and clean up
    #[arg(long = "O1")]
    o1: bool,
    /// Run all passes
    #[arg(long = "O2")]
    o2: bool,
    /// As -O2, and let the code grow more
    #[arg(long = "O3")]
    o3: bool,
    /// As -O2, and let the code grow little
    #[arg(long = "Os")]
    os: bool,
    /// As -O2, and keep the code small
    #[arg(long = "Oz")]
    oz: bool,
}

impl Level {
    fn description(&self) -> Option<&'static str> {
        let all = ["default<O0>", "default<O1>", "default<O2>", "default<O3>", "default<Os>", "default<Oz>"];
        [self.o0, self.o1, self.o2, self.o3, self.os, self.oz]
            .into_iter()
            .zip(all)
            .find_map(|(is_on, it)| is_on.then_some(it))
    }
}

fn notes() -> String {
    let passes: Vec<_> = truefold_pipeline::pass_names().map(|pass| pass.name).collect();
    format!(
        "Passes: {}.\nFlags take one dash or two. Those of opt for amdgpu-codegenprepare and simplifycfg are taken too.",
        passes.join(", ")
    )
}

impl Args {
    /// Whether the work is less than that of starting a thread.
    pub fn is_small(&self) -> bool {
        !self.check && std::fs::metadata(&self.file).is_ok_and(|file| file.is_file() && file.len() < 1 << 14)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let mut tally = Tally::start(&args.tally);
    let mut module = input::read_module_for(&args.file, args.mtriple.as_deref(), args.data_layout.as_deref())?;
    tally.mark("read and verify");
    args.target.target().apply(&mut module);
    let folds = args.folds.load(args.checking.solver.program())?;
    folds.own.iter().for_each(|rule| tally.expect(&rule.name, &rule.about));
    let options = Options {
        catalogue: folds.catalogue,
        simplifycfg: args.simplifycfg_parameter.clone(),
        verify_each: args.verify_each,
        shuffle_seed: args.shuffle_thresholds,
        ..args.target.options()
    };
    let description = args.level.description();
    let build =
        |ctx: &Context| Pipeline::parse(description.unwrap_or(args.target.pipeline(&args.passes)), ctx, &options);
    let pipeline = build(&module.ctx)?;
    let mut checker = args.check.then(|| Checker::new(args.checking.validator(), &build));
    let warnings = tally.run(&pipeline, &mut module, checker.as_mut())?;
    tally.mark("passes");
    warnings.iter().for_each(|warning| output::warn(&format!("truefold: warning: {warning}")));
    if let Err(error) = truefold_ir::verify(&module) {
        let fault = truefold_text::describe_fault(&module, &error);
        return Err(Failure::new(format!("the passes left a module that is not valid: {fault}")));
    }
    tally.mark("verify");
    checker.inspect(Checker::report);
    let garbles_terminal = !args.text && !args.force && args.output.as_os_str() == "-" && stdout().is_terminal();
    if garbles_terminal && !args.disable_output {
        output::warn("truefold: warning: bitcode is not written to a terminal; use -S for text, -o FILE, or -f");
    } else if !args.disable_output {
        let identifier = if args.file.as_os_str() == "-" { "<stdin>".as_ref() } else { args.file.as_os_str() };
        output::write_to(&args.output, |out| match args.text {
            true => truefold_text::write_module(&module, identifier.as_encoded_bytes(), out),
            false => truefold_bitcode::write(&module, out),
        })?;
    }
    tally.mark("write");
    tally.report();
    // The process is about to end, and freeing each table would only delay that.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}
