//! `truefold cargo`: a release build in which truefold optimizes the whole program.
//!
//! truefold plays three parts. As the command, it starts cargo with `lto = "fat"`. As cargo's wrapper of rustc, it turns
//! rustc's own passes off for the crates that take part in that. As rustc's [linker](super::linker), it is handed the
//! program as one module.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};

use super::{VERBOSE, clang, finish_with, linker, starts_with};
use crate::Failure;

/// The Clang that compiles the optimized program. The user may set it, and the command always does.
pub(super) const CLANG: &str = "TRUEFOLD_CLANG";
/// Its version. Only the command sets this.
pub(super) const CLANG_VERSION: &str = "TRUEFOLD_CLANG_VERSION";
/// The user's own wrapper of rustc, such as `sccache`.
const INNER_WRAPPER: &str = "TRUEFOLD_RUSTC_WRAPPER";

#[derive(clap::Args)]
pub struct Args {
    /// Say what is done with each program. TRUEFOLD_VERBOSE=1 does the same
    #[arg(long)]
    verbose: bool,
    /// What cargo is to do, such as `build --release`
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(super) fn run(mut args: &[OsString]) -> Result<ExitCode, Failure> {
    let (clang, version) = find_clang()?;
    let (mut cargo, own) = (Command::new("cargo"), std::env::current_exe()?);
    if let Some(rest) = args.strip_prefix(&["--verbose".into()]) {
        cargo.env(VERBOSE, "1");
        args = rest;
    }
    let (toolchain, args) = args.split_at(args.first().is_some_and(|word| starts_with(word, "+")).into());
    // The flag means nothing to the code. It keeps these builds apart from cargo's own.
    let settings = [
        "profile.release.lto='fat'",
        "profile.release.codegen-units=1",
        "build.rustflags=['--check-cfg=cfg(truefold)']",
    ];
    cargo.args(toolchain).args(settings.iter().flat_map(|setting| ["--config", setting])).args(args);
    if let Some(inner) = std::env::var_os("RUSTC_WRAPPER").filter(|inner| !inner.is_empty() && *inner != own) {
        cargo.env(INNER_WRAPPER, inner);
    }
    finish_with(cargo.env("RUSTC_WRAPPER", own).env(CLANG, clang).env(CLANG_VERSION, version.to_string()))
}

fn find_clang() -> Result<(OsString, u8), Failure> {
    let usual = ["clang-22", "clang", "clang-21", "clang-20", "clang-19"].map(OsString::from);
    let names = std::env::var_os(CLANG).map_or(usual.to_vec(), |chosen| vec![chosen]);
    let with_version = |name: &OsString| {
        Some((name.clone(), clang::version(&Command::new(name).arg("--version").output().ok()?.stdout)?))
    };
    names.iter().find_map(with_version).ok_or_else(|| {
        let tried: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
        Failure::new(format!(
            "found no Clang to make machine code with (tried {}): {}, or name one in {CLANG}",
            tried.join(", "),
            clang::ADVICE
        ))
    })
}

/// Whether cargo has started this process as its wrapper, with this as the first argument.
pub(super) fn is_asked_to_compile(first: &OsStr) -> bool {
    let is_rustc = |name: &OsStr| starts_with(name, "rustc") || name == "clippy-driver";
    std::env::var_os(CLANG_VERSION).is_some() && Path::new(first).file_stem().is_some_and(is_rustc)
}

/// The last value of `-C name` or `-C name=value`.
fn codegen_option<'a>(args: &'a [OsString], name: &str) -> Option<&'a str> {
    let after_flag = |(position, word): (usize, &'a OsString)| match word.to_str()? {
        "-C" => args.get(position + 1)?.to_str(),
        word => word.strip_prefix("-C"),
    };
    let value = |option: &'a str| {
        option.strip_prefix(name).and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('=') })
    };
    args.iter().enumerate().filter_map(after_flag).filter_map(value).next_back()
}

pub(super) fn compile(rustc: &OsStr, args: &[OsString]) -> Result<ExitCode, Failure> {
    let inner = std::env::var_os(INNER_WRAPPER);
    let mut command = Command::new(inner.as_deref().unwrap_or(rustc));
    command.args(inner.iter().map(|_| rustc)).args(args);
    let option = |name| codegen_option(args, name);
    let flag =
        |name: &'static str| args.windows(2).filter(move |pair| pair[0] == name).map(|pair| pair[1].to_string_lossy());
    let level = option("opt-level").filter(|&level| level != "0");
    let is_instrumented = ["instrument-coverage", "profile-generate", "profile-use", "passes"]
        .into_iter()
        .any(|name| option(name).is_some())
        || args.iter().any(|word| starts_with(word, "-Z"));
    // Only there is the linker a C compiler, and every crate's code in the one module.
    let is_unix = flag("--target")
        .next_back()
        .map_or(cfg!(unix), |target| ["linux", "darwin", "bsd"].iter().any(|it| target.contains(it)));
    let is_program =
        matches!(option("lto"), Some("" | "fat")) && flag("--crate-type").all(|kind| kind == "bin" || kind == "cdylib");
    if let Some(level) = level.filter(|_| is_unix && !is_instrumented) {
        if is_program {
            let mut own = OsString::from("-Clinker=");
            own.push(std::env::current_exe()?);
            command.arg(own).args(["-Clinker-flavor=gcc", "-Clinker-plugin-lto", "-Cno-prepopulate-passes"]);
            command.env(linker::REAL_LINKER, option("linker").unwrap_or("cc")).env(linker::LEVEL, format!("O{level}"));
        } else if option("linker-plugin-lto").is_some() {
            command.arg("-Cno-prepopulate-passes");
        }
    }
    finish_with(&mut command)
}
