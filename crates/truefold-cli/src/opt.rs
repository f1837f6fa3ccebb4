//! `truefold opt`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold::Error;

use crate::tally::Tally;
use crate::{Failure, check, input, output, progress};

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
    let passes: Vec<_> = truefold::passes::built_in().map(|pass| pass.name).collect();
    format!(
        "Passes: {}.\nFlags take one dash or two. Those of opt for amdgpu-codegenprepare and simplifycfg are taken too.",
        passes.join(", ")
    )
}

impl Args {
    /// About how many bytes the input would be as text, unless it comes from a stream.
    fn text_size(&self) -> Option<u64> {
        let bytes = std::fs::metadata(&self.file).ok().filter(|file| file.is_file())?.len();
        Some(if self.file.extension().is_some_and(|it| it == "bc") { 4 * bytes } else { bytes })
    }

    /// Whether the work is less than that of starting a thread.
    pub fn is_small(&self) -> bool {
        !self.check && self.text_size().is_some_and(|size| size < 1 << 14)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let mut tally = Tally::start(&args.tally);
    // Reading starts on one thread. A run fills about four times the size of its text.
    if let Some(size) = args.text_size().filter(|&size| size >= 1 << 19 && rayon::current_num_threads() > 1) {
        crate::allocator::stock(size.saturating_mul(4).try_into().unwrap_or(usize::MAX));
    }
    let mut module = input::read_module_for(&args.file, args.mtriple.as_deref(), args.data_layout.as_deref())?;
    tally.mark("read and verify");
    args.output.admit(&module, &args.file)?;
    if args.strip_debug {
        module.strip_debug_info();
    }
    module.assume_target(&args.target.target());
    let mut pipeline = args.target.pipeline(&args.passes);
    args.level.description().inspect(|&level| pipeline.passes = level.into());
    pipeline.simplifycfg.clone_from(&args.simplifycfg_parameter);
    pipeline.verifies_each = args.verify_each;
    pipeline.shuffle_seed = args.shuffle_thresholds;
    pipeline.ignores_library = args.disable_simplify_libcalls;
    args.folds.load(&mut pipeline, args.checking.solver.program())?;

    let validator = args.check.then(|| args.checking.validator());
    let outcome = progress::shown(|listener| {
        let mut watch = tally.watch();
        (watch.validator, watch.progress) = (validator.as_ref(), listener);
        module.run_watched(&pipeline, &watch)
    });
    if let Err(Error::Wrong(validation)) = &outcome {
        check::report(validation);
        return Err(Failure::new("a function was changed wrongly, so nothing is written"));
    }
    let report = outcome?;
    tally.note(&report);
    output::pass_on_warnings(&mut module);
    report.validation.iter().for_each(check::report);
    let identifier = if args.file.as_os_str() == "-" { "<stdin>".as_ref() } else { args.file.as_os_str() };
    args.output.write(module, identifier.as_encoded_bytes())?;
    tally.mark("write");
    tally.report(&report);
    Ok(ExitCode::SUCCESS)
}
