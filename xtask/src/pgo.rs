//! Builds the command with a profile of its work on the user's own modules.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{Result, succeed};

const PIPELINES: [&str; 2] = ["-passes=instcombine", "-passes=cleanup"];

pub fn build(modules: &[&str]) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("the workspace has no folder")?;
    let target = root.join("target/pgo");
    // With a target named, the flags spare the build scripts.
    let build = |flag: &str, path: &Path| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--locked", "--package=truefold-cli", "--target", env!("HOST")]);
        let flags = format!("-Cprofile-{flag}={}", path.display());
        succeed(cargo.current_dir(root).env("CARGO_TARGET_DIR", &target).env("CARGO_ENCODED_RUSTFLAGS", flags))
    };
    let program = target.join(env!("HOST")).join("release/truefold");
    let merger = || Command::new(env::var_os("LLVM_PROFDATA").unwrap_or("llvm-profdata".into()));
    succeed(merger().args(["merge", "--version"]))?;
    if let Some(missing) = modules.iter().find(|module| !Path::new(module).is_file()) {
        return Err(format!("{missing} is no file").into());
    }

    let counts = target.join("counts");
    fs::create_dir_all(&counts)?;
    fs::remove_dir_all(&counts)?;
    build("generate", &counts)?;
    for module in modules {
        for (passes, format) in PIPELINES.iter().flat_map(|passes| [(passes, "-S"), (passes, "-f")]) {
            // Threads would race for the counters.
            let mut run = Command::new(&program);
            succeed(run.args(["opt", "--threads=1", passes, format, "-o"]).arg(target.join("output")).arg(module))?;
        }
    }
    let profile = target.join("profile");
    succeed(merger().args(["merge", "-o"]).arg(&profile).arg(&counts))?;
    build("use", &profile)?;
    println!("{}", program.display());
    Ok(())
}
