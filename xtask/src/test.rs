//! Runs every test and proof, with a solver that is installed under `target` if there is none.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{Result, succeed};

/// Z3 as its makers ship it.
const SOLVER_PACKAGE: &str = "z3-solver>=4.13";

const QUICK_PROOFS: &[&str] = &["--max-width=4", "--timeout=0.15"];

pub fn run(prove_flags: &[&str]) -> Result<()> {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let path = path_with_solver()?;
    let cargo = |args: &[&str]| succeed(Command::new(env!("CARGO")).args(args).env("PATH", &path));
    cargo(&["test", "--workspace", "--locked"])?;
    cargo(&["build", "--release", "--locked"])?;
    let flags = if prove_flags.is_empty() { QUICK_PROOFS } else { prove_flags };
    succeed(Command::new("target/release/truefold").args(["prove", "--quiet"]).args(flags).env("PATH", &path))
}

fn path_with_solver() -> Result<OsString> {
    let (folder, path) = (env::current_dir()?.join("target/solver"), env::var_os("PATH").unwrap_or_default());
    let path = env::join_paths([folder.join("bin")].into_iter().chain(env::split_paths(&path)))?;
    if !Command::new("z3").arg("-version").env("PATH", &path).output().is_ok_and(|done| done.status.success()) {
        let install = ["-m", "pip", "install", "--quiet", "--only-binary=:all:", SOLVER_PACKAGE, "--target"];
        succeed(Command::new("python3").args(install).arg(folder))
            .map_err(|error| format!("the proofs need z3 on the PATH, or pip to install it: {error}"))?;
    }
    Ok(path)
}
