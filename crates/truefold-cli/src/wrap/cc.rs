//! `truefold cc`: Clang, with truefold in place of its passes on IR.
//!
//! The driver is asked which jobs it would run, so it alone reads the user's flags. Each job that compiles with
//! optimization becomes a front end and a back end, with IR in pipes. All other jobs run as they are.

use std::ffi::{OsStr, OsString};
use std::io::{Write, stderr};
use std::process::{Command, ExitCode, Stdio};

use truefold::Module;

use super::clang::{self, Plan};
use super::threads::Jobs;
use super::{VERBOSE, cannot_run, finish_with, handover, is_verbose, starts_with};
use crate::{Failure, output, temporary};

/// The driver's flags that print what it does, or keep or time its steps. Only it can honour them.
const DRIVER_FLAGS: [&str; 8] =
    ["-###", "-v", "--verbose", "-time", "-save-temps", "--save-temps", "-MJ", "-fproc-stat-report"];

#[derive(clap::Args)]
pub struct Args {
    /// Say which files are left to the compiler, and why. TRUEFOLD_VERBOSE=1 does the same
    #[arg(long)]
    verbose: bool,
    /// Clang, and its arguments
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    compiler: Vec<OsString>,
}

struct Wrapper {
    version: u8,
    jobs: Jobs,
    is_verbose: bool,
}

pub(super) fn run(args: &[OsString]) -> Result<ExitCode, Failure> {
    let jobs = Jobs::inherit();
    let (is_verbose, args) = args.strip_prefix(&["--verbose".into()]).map_or((is_verbose(), args), |rest| (true, rest));
    let (compiler, args) =
        args.split_first().ok_or_else(|| Failure::new("name the compiler, as in `truefold cc clang-22 -O2 -c a.c`"))?;
    let driver = || {
        let mut command = Command::new(compiler);
        command.args(args).env_remove(VERBOSE);
        command
    };
    let is_for_driver =
        |word: &OsString| DRIVER_FLAGS.iter().any(|flag| word == flag || flag.len() > 2 && starts_with(word, flag));
    if args.iter().any(is_for_driver) {
        return finish_with(&mut driver());
    }
    // The driver names its temporary files in this folder.
    let scratch = temporary::Folder::new()?;
    let mut question = Command::new(compiler);
    question.arg("-###").args(args).env("TMPDIR", scratch.path()).stdin(Stdio::null());
    let answer = question.output().map_err(|error| cannot_run(&question, &error))?;
    let plan = Plan::parse(&answer.stderr)
        .filter(|plan| answer.status.success() && plan.jobs.iter().any(|job| level_of(job).is_some()));
    let version = clang::version(&answer.stderr);
    let Some((plan, version)) = plan.zip(version) else {
        let optimizes = args.iter().any(|word| starts_with(word, "-O") && word != "-O0");
        if version.is_none() && optimizes && answer.status.success() {
            return Err(Failure::new(format!(
                "{} is not a compiler that truefold can work in: {}",
                compiler.display(),
                clang::ADVICE
            )));
        }
        drop(scratch);
        return finish_with(&mut driver());
    };
    _ = stderr().write_all(&plan.messages);
    let (wrapper, mut failed) = (Wrapper { version, jobs, is_verbose }, Vec::<&OsStr>::new());
    for job in &plan.jobs {
        let product = value_of(job, "-o");
        if job.iter().any(|word| failed.contains(&&**word)) || !wrapper.run_job(job, compiler)? {
            failed.push(product.unwrap_or(OsStr::new("-")));
            // What is there is from an earlier build.
            product
                .filter(|&it| is_compiler(job) && std::path::Path::new(it).is_file())
                .inspect(|it| _ = std::fs::remove_file(it));
        }
    }
    Ok(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn is_compiler(job: &[OsString]) -> bool {
    job.get(1).is_some_and(|word| word == "-cc1")
}

fn value_of<'j>(job: &'j [OsString], flag: &str) -> Option<&'j OsStr> {
    job.windows(2).rfind(|pair| pair[0] == flag).map(|pair| &*pair[1])
}

fn is_action(word: &OsStr) -> bool {
    word == "-emit-obj" || word == "-S"
}

/// The level of a job that makes optimized machine code.
fn level_of(job: &[OsString]) -> Option<&'static str> {
    let makes_code = job.iter().any(|word| is_action(word)) && !job.iter().any(|word| starts_with(word, "-emit-llvm"));
    if !is_compiler(job) || !makes_code {
        return None;
    }
    let levels = [
        ("-O", "O1"),
        ("-O1", "O1"),
        ("-Og", "O1"),
        ("-O2", "O2"),
        ("-O3", "O3"),
        ("-Ofast", "O3"),
        ("-Os", "Os"),
        ("-Oz", "Oz"),
    ];
    let last = job.iter().rfind(|word| starts_with(word, "-O"))?;
    levels.into_iter().find(|(flag, _)| last == flag).map(|(_, level)| level)
}

impl Wrapper {
    /// Returns whether the job succeeded.
    fn run_job(&self, job: &[OsString], driver: &OsStr) -> Result<bool, Failure> {
        match level_of(job).map(|level| self.compile(job, level)) {
            Some(Ok(has_succeeded)) => return Ok(has_succeeded),
            Some(Err(why)) if self.is_verbose => {
                let source = job.last().map(|source| source.display().to_string()).unwrap_or_default();
                output::warn(&format!("truefold: {source} is left to the compiler: {why}"));
            }
            _ => {}
        }
        let mut command = Command::new(&job[0]);
        let status = command.args(&job[1..]).status().map_err(|error| cannot_run(&command, &error))?;
        let speaks_for_itself = job.get(1).is_some_and(|word| starts_with(word, "-cc1")) && status.code() == Some(1);
        if !status.success() && !speaks_for_itself {
            let name =
                |program: &OsStr| std::path::Path::new(program).file_name().unwrap_or_default().display().to_string();
            let tool = if ["ld", "lld", "mold", "link"].iter().any(|it| name(&job[0]).contains(it)) {
                "linker".into()
            } else {
                name(&job[0])
            };
            let cause =
                status.code().map_or_else(|| format!("due to {status}"), |code| format!("with exit code {code}"));
            output::warn(&format!("{}: error: {tool} command failed {cause} (use -v to see invocation)", name(driver)));
        }
        Ok(status.success())
    }

    /// Returns whether the job succeeded, or why the compiler must do it. In that case nothing has been printed.
    fn compile(&self, job: &[OsString], level: &str) -> Result<bool, String> {
        let [program, flags @ .., dash_o, product, dash_x, language, source] = job else {
            return Err("its job has an unknown form".into());
        };
        if dash_o != "-o" || dash_x != "-x" {
            return Err("its job has an unknown form".into());
        } else if source == "-" || !std::path::Path::new(source).is_file() {
            return Err("it could not be read a second time".into());
        }
        handover::by_flags(flags).map_or(Ok(()), Err)?;
        let mut front = Command::new(program);
        front.args(flags.iter().map(|word| if is_action(word) { OsStr::new("-emit-llvm-bc") } else { word }));
        front.args(["-disable-llvm-passes", "-o", "-", "-x"]).args([language, source]).stdin(Stdio::null());
        let raw = front.output().map_err(|error| error.to_string())?;
        if raw.status.code() == Some(1) {
            _ = stderr().write_all(&raw.stderr);
            return Ok(false);
        } else if !raw.status.success() || !truefold::is_bitcode(&raw.stdout) {
            return Err("the front end gave no IR".into());
        }

        let lacks = |flag: &str| !flags.iter().any(|word| word == flag);
        let switches = [
            ("loop-vectorize", lacks("-vectorize-loops")),
            ("slp-vectorizer", lacks("-vectorize-slp")),
            ("loop-unroll", !lacks("-fno-unroll-loops")),
        ];
        let left_out = switches.iter().filter(|it| it.1).map(|it| it.0.into()).collect();
        let optimized = self.jobs.take().install(|| {
            let mut module = Module::read(raw.stdout).map_err(|error| error.to_string())?;
            super::optimize(&mut module, &format!("default<{level}>"), left_out)?;
            clang::encode(module, self.version).map_err(|error| error.to_string())
        })?;

        let mut back = Command::new(program);
        back.args(flags)
            .args(["-disable-llvm-passes", "-o"])
            .arg(product)
            .args(["-x", "ir", "-"])
            .stdout(Stdio::piped());
        let done = clang::feed(&mut back, &optimized).map_err(|error| error.to_string())?;
        // Without the source, the back end could not say where a message belongs.
        if !done.status.success() || !done.stderr.is_empty() {
            return Err(format!("the back end said: {}", String::from_utf8_lossy(&done.stderr).trim()));
        }
        _ = stderr().write_all(&raw.stderr);
        Ok(std::io::stdout().write_all(&done.stdout).is_ok())
    }
}
