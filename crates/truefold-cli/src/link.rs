//! `truefold link`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold::Linker;

use crate::{Failure, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The modules, as text or bitcode
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// From each module after the first, take only what those before it need
    #[arg(long)]
    only_needed: bool,
    #[command(flatten)]
    output: crate::module_output::Flags,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let mut linker = Linker::default();
    for (position, file) in args.files.iter().enumerate() {
        let (module, name) = (input::read_module(file)?, file.display());
        args.output.admit(&module, file)?;
        let warnings = linker
            .add(&module, args.only_needed && position > 0)
            .map_err(|error| Failure(format!("{name}: error: {error}")))?;
        warnings.iter().for_each(|warning| output::warn(&format!("{name}: warning: {warning}")));
    }
    args.output.write(linker.finish()?, b"linked").map(|()| ExitCode::SUCCESS)
}
