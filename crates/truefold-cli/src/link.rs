//! `truefold link`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold_link::Linker;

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
        linker
            .add(&module, args.only_needed && position > 0)
            .map_err(|error| Failure(format!("{name}: error: {error}")))?;
        linker.warnings.drain(..).for_each(|warning| output::warn(&format!("{name}: warning: {warning}")));
    }
    let mut module = linker.finish();
    if let Err(fault) = truefold_ir::verify(&module) {
        return Err(Failure::new(format!(
            "the joined module is not valid: {}",
            truefold_text::describe_fault(&module, &fault)
        )));
    }
    args.output.write(&mut module, b"linked").map(|()| ExitCode::SUCCESS)
}
