//! Maintenance tasks for this repository: `cargo xtask TASK`.

mod bench;
mod call_shapes;
mod intrinsics;
mod pgo;
mod shapes;
mod test;

use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "cargo xtask test [FLAGS OF truefold prove]
    Runs every test and proof. Installs Z3 under target/ with pip if it is not on the PATH.
cargo xtask bench [SHAPE]
    Times the release build on generated modules of two sizes. Needs GNU time.
cargo xtask pgo MODULE...
    Builds a faster command from a profile of its work on these modules. Needs an llvm-profdata of rustc's LLVM version,
    on the PATH or named by $LLVM_PROFDATA.
cargo xtask intrinsics [LLVM_INCLUDE_DIR]
    Regenerates the table of intrinsics. Needs llvm-tblgen-22 and LLVM's headers (default /usr/include/llvm-22).";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let result = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test", ref flags @ ..] => test::run(flags),
        ["bench"] => bench::run(""),
        ["bench", only] => bench::run(only),
        ["pgo", ref modules @ ..] if !modules.is_empty() => pgo::build(modules),
        ["intrinsics"] => intrinsics::regenerate("/usr/include/llvm-22"),
        ["intrinsics", include] => intrinsics::regenerate(include),
        _ => Err(USAGE.into()),
    };
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn succeed(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {name}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{name} failed: {status}").into()) }
}
