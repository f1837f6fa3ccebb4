//! `truefold run`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold::GlobalKind;
use truefold::check::Ending;

use crate::{Failure, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The module, as text or bitcode; - is standard input
    file: PathBuf,
    /// The function, such as @main
    function: String,
    /// Its arguments: numbers, true, false, null, poison, undef, @global, or members between <>, [] or {}
    #[arg(allow_hyphen_values = true)]
    args: Vec<String>,
    /// Give up after this many instructions
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    max_steps: u64,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let module = input::read_module(&args.file)?;
    let name = args.function.strip_prefix('@').unwrap_or(&args.function);
    let Some(GlobalKind::Function(signature)) = module.global(name).ok().filter(|it| it.is_defined).map(|it| it.kind)
    else {
        return Err(Failure::new(format!("{} defines no function @{name}", args.file.display())));
    };
    if signature.params.len() != args.args.len() {
        return Err(Failure::new(format!(
            "@{name} takes {} arguments, and was given {}",
            signature.params.len(),
            args.args.len()
        )));
    }
    let values = signature.params.iter().zip(&args.args).map(|(ty, text)| module.context().parse_argument(ty, text));
    let execution = module.interpret(name, &values.collect::<Result<Vec<_>, _>>()?, args.max_steps)?;
    execution.poisoned.iter().for_each(|place| output::warn(&format!("poison arose at {place}")));
    match execution.ending {
        Ending::Returned(value) => {
            output::write_to("-".as_ref(), |out| {
                writeln!(out, "{}", format!("{} {value}", signature.result).trim_end())
            })?;
            Ok(ExitCode::SUCCESS)
        }
        Ending::Undefined(story) => {
            output::warn(&format!("undefined behaviour at {story}"));
            Ok(ExitCode::from(1))
        }
        Ending::Stopped(why) => Err(Failure::new(why)),
    }
}
