//! The build wrappers, which put truefold between a compiler's front end and its back end.

pub mod cargo;
pub mod cc;
mod clang;
mod handover;
mod linker;
mod threads;

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode, ExitStatus};

use truefold::Module;
use truefold::passes::Pipeline;

use crate::{Failure, output};

/// Set by `--verbose`, or by the user for a whole build.
const VERBOSE: &str = "TRUEFOLD_VERBOSE";

/// Runs a wrapper if the command line is for one. Their arguments are another program's, so none is respelled.
pub fn dispatch(args: &[OsString]) -> Option<Result<ExitCode, Failure>> {
    let (first, rest) = args.get(1..)?.split_first()?;
    let has_work = rest.first().is_some_and(|word| word != "--help" && word != "-h");
    match first.to_str() {
        _ if std::env::var_os(linker::REAL_LINKER).is_some() => Some(linker::run(&args[1..])),
        Some("cc") if has_work => Some(cc::run(rest)),
        Some("cargo") if has_work => Some(cargo::run(rest)),
        _ if cargo::is_asked_to_compile(first) => Some(cargo::compile(first, rest)),
        _ => None,
    }
}

fn is_verbose() -> bool {
    std::env::var_os(VERBOSE).is_some_and(|value| !value.is_empty() && value != "0")
}

fn starts_with(word: &OsStr, prefix: &str) -> bool {
    word.as_encoded_bytes().starts_with(prefix.as_bytes())
}

fn cannot_run(command: &Command, error: &std::io::Error) -> Failure {
    Failure::new(format!("cannot run {}: {error}", command.get_program().display()))
}

/// What a shell would make of a status.
fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal as u8).into();
    }
    (status.code().unwrap_or(1) as u8).into()
}

/// Lets another program do the rest. Where it can, this process becomes that one, so that signals reach it.
fn finish_with(command: &mut Command) -> Result<ExitCode, Failure> {
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let ended = command.status();
    ended.map(exit_code).map_err(|error| cannot_run(command, &error))
}

/// Runs the pipeline of a level such as `O2`, without some of its passes. The error says why the compiler must do it.
fn optimize(module: &mut Module, passes: &str, left_out: Vec<String>) -> Result<(), String> {
    handover::by_contents(module).map_or(Ok(()), Err)?;
    let mut pipeline = Pipeline::new(passes);
    pipeline.left_out = left_out;
    module.run(&pipeline).map_err(|error| error.to_string())?;
    if is_verbose() {
        output::pass_on_warnings(module);
    }
    Ok(())
}
