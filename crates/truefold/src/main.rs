//! The `truefold` command.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod cli;

// Only the library of this package needs these.
use {thiserror as _, truefold as _};

fn main() -> std::process::ExitCode {
    cli::main()
}
