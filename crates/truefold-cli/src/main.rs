//! The `truefold` command: a file for each subcommand, and what they share.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod allocator;
mod check;
mod destination;
mod explain;
mod folds;
mod fuzz;
mod input;
mod link;
mod mine;
mod module_output;
mod opt;
mod output;
mod progress;
mod proofs;
mod prove;
mod rules;
mod run;
mod solver;
mod spelling;
mod tally;
mod target;
mod temporary;
mod wrap;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// An optimizer for LLVM IR with solver-checked rewrites and no LLVM inside.
#[derive(Parser)]
#[command(name = "truefold", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Work on this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run passes on a module, as LLVM's opt does
    Opt(Box<opt::Args>),
    /// Compile C or C++ with Clang, and optimize with truefold
    Cc(wrap::cc::Args),
    /// Build Rust with cargo, and optimize each whole program with truefold
    Cargo(wrap::cargo::Args),
    /// Join modules into one, as llvm-link does
    Link(link::Args),
    /// Prove the built-in rules, or your own
    Prove(prove::Args),
    /// Find and prove new rules for the expressions in your programs
    Mine(mine::Args),
    /// Check that each function of a module refines its namesake in another
    Check(check::Args),
    /// Interpret a function, naming any poison or undefined behaviour
    Run(run::Args),
    /// Try passes on generated functions, and validate what they do
    Fuzz(fuzz::Args),
    /// Show each step that passes take, and what is known about each value
    Explain(explain::Args),
    /// List and search the rules and procedures
    Rules(rules::Args),
    /// Print a script that completes truefold's commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Why a command could not do its job, as a message that is ready to print.
pub struct Failure(pub String);

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        match (&error as &dyn std::error::Error).downcast_ref() {
            // These begin with their place.
            Some(truefold::Error::Read(message) | truefold::Error::Rules(message)) => Self(message.clone()),
            _ => Self::new(error),
        }
    }
}

impl Failure {
    /// A failure that belongs to no place in a file.
    pub fn new(cause: impl std::fmt::Display) -> Self {
        Self(format!("truefold: error: {cause}"))
    }

    fn report(self, status: ExitCode) -> ExitCode {
        output::warn(&self.0);
        status
    }
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    if let Some(ended) = wrap::dispatch(&args) {
        return ended.unwrap_or_else(|failure| failure.report(ExitCode::FAILURE));
    }
    let args = spelling::normalize(args.into_iter());
    // opt exits with 1 on bad input. The other commands keep 1 for what they find.
    let bad_input =
        ExitCode::from(if args.get(1).is_some_and(|command| command == "opt" || command == "link") { 1 } else { 2 });
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => {
            spelling::explain(&error);
            return if error.use_stderr() { bad_input } else { ExitCode::SUCCESS };
        }
    };
    run(cli).unwrap_or_else(|failure| failure.report(bad_input))
}

fn run(cli: Cli) -> Result<ExitCode, Failure> {
    // The main thread is one of the pool, so that the serial parts need no hand-over.
    let is_small = matches!(&cli.command, Command::Opt(args) if args.is_small());
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(is_small.into(), usize::from))
        .use_current_thread()
        .build_global()?;
    match cli.command {
        Command::Opt(args) => opt::run(&args),
        Command::Cc(_) | Command::Cargo(_) => Err(Failure::new("a wrapper's name must be the first argument")),
        Command::Link(args) => link::run(&args),
        Command::Prove(args) => prove::run(&args),
        Command::Mine(args) => mine::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Fuzz(args) => fuzz::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "truefold", &mut script);
            output::write_to("-".as_ref(), |out| out.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}
