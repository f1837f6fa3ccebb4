//! `truefold opt`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold_ir::{AttrList, Context, Global, GlobalKind, Module, Place};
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
    #[command(flatten)]
    output: crate::module_output::Flags,
    /// Remove debug information before the passes run
    #[arg(long)]
    strip_debug: bool,
    /// Take no function to be the C library's
    #[arg(long)]
    disable_simplify_libcalls: bool,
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
    args.output.admit(&module, &args.file)?;
    if args.strip_debug {
        module.strip_debug_info();
    }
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
    let marked = if args.disable_simplify_libcalls { mark_no_builtins(&mut module) } else { Vec::new() };
    let warnings = tally.run(&pipeline, &mut module, checker.as_mut())?;
    marked.into_iter().for_each(|function| {
        change_attrs(&mut module, function, |ctx, attrs| ctx.without_string_attr(attrs, Place::Function, NO_BUILTINS))
    });
    options.catalogue.refusal().map_or(Ok(()), |why| Err(Failure::new(why)))?;
    tally.mark("passes");
    warnings.iter().for_each(|warning| output::warn(&format!("truefold: warning: {warning}")));
    if let Err(error) = truefold_ir::verify(&module) {
        let fault = truefold_text::describe_fault(&module, &error);
        return Err(Failure::new(format!("the passes left a module that is not valid: {fault}")));
    }
    tally.mark("verify");
    checker.inspect(Checker::report);
    let identifier = if args.file.as_os_str() == "-" { "<stdin>".as_ref() } else { args.file.as_os_str() };
    args.output.write(&mut module, identifier.as_encoded_bytes())?;
    tally.mark("write");
    tally.report();
    // The process is about to end, and freeing each table would only delay that.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}

const NO_BUILTINS: &str = "no-builtins";

/// Tells the passes in the way that a front end would. Returns the functions that did not say so themselves.
fn mark_no_builtins(module: &mut Module) -> Vec<Global> {
    let ctx = &module.ctx;
    let lacks = |&it: &Global| {
        ctx.global(it).function().is_some_and(|it| ctx.fn_attrs(it.attrs).string(ctx, NO_BUILTINS).is_none())
    };
    let marked: Vec<Global> = module.bodies.iter().map(|body| body.function()).filter(lacks).collect();
    for &function in &marked {
        change_attrs(module, function, |ctx, attrs| {
            ctx.with_attr(attrs, Place::Function, ctx.string_attr(NO_BUILTINS, ""))
        });
    }
    marked
}

fn change_attrs(module: &mut Module, global: Global, change: impl FnOnce(&Context, AttrList) -> AttrList) {
    let attrs = module.ctx.global(global).function().map(|function| change(&module.ctx, function.attrs));
    if let (GlobalKind::Function(function), Some(attrs)) = (&mut module.ctx.global_mut(global).kind, attrs) {
        function.attrs = attrs;
    }
}
