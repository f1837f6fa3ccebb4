//! Reading the user's files.

use std::error::Error;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use truefold_ir::{DataLayout, Module, Triple, VerifyError};
use truefold_text::ReadOptions;

use crate::Failure;

type Bytes = Box<dyn Deref<Target = [u8]>>;

/// Mapping a file of this size or more is faster than copying it.
const MIN_MAPPED_BYTES: u64 = 1 << 18;

/// The bytes of a file, or for `-` of standard input.
pub fn read_bytes(path: &Path) -> Result<Bytes, Failure> {
    let read = if path == Path::new("-") { read_all(io::stdin()) } else { File::open(path).and_then(read_file) };
    read.map_err(|error| Failure::new(format!("cannot read {}: {error}", path.display())))
}

fn read_all(mut input: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map(|_| Box::new(bytes) as Bytes)
}

#[expect(unsafe_code)]
fn read_file(file: File) -> io::Result<Bytes> {
    if file.metadata()?.len() < MIN_MAPPED_BYTES {
        return read_all(file);
    }
    // SAFETY: as for any compiler, nobody may change an input while it is read. Our own output replaces a file by
    // renaming, and only after this mapping is gone.
    Ok(Box::new(unsafe { memmap2::Mmap::map(&file) }?))
}

/// Reads and verifies a module, from text or bitcode.
pub fn read_module(path: &Path) -> Result<Module, Failure> {
    read_module_for(path, None, None)
}

/// As [`read_module`], with a target or a data layout in place of the module's own.
pub fn read_module_for(path: &Path, triple: Option<&str>, layout: Option<&str>) -> Result<Module, Failure> {
    let options = ReadOptions {
        name: if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() },
        triple: triple.filter(|text| !text.is_empty()).map(Triple::normalize),
        layout: layout.filter(|text| !text.is_empty()).map(DataLayout::parse).transpose()?,
    };
    let bytes = read_bytes(path)?;
    let (module, warning) = if truefold_bitcode::is_bitcode(&bytes) {
        read_bitcode(bytes, &options).map_err(|error| Failure(format!("{}: error: {error}", options.name)))?
    } else {
        truefold_text::read(&bytes, &options).map_err(|error| Failure(error.to_string()))?
    };
    if let Some(warning) = warning {
        crate::output::warn(&format!("{}: warning: ignoring invalid debug info: {warning}", options.name));
    }
    Ok(module)
}

fn read_bitcode(bytes: Bytes, options: &ReadOptions) -> Result<(Module, Option<VerifyError>), Box<dyn Error>> {
    let mut module = truefold_bitcode::read(&bytes)?;
    drop(bytes);
    module.ctx.retarget(options.triple.clone(), options.layout.clone());
    let warning =
        truefold_ir::verify_input(&mut module).map_err(|fault| truefold_text::describe_fault(&module, &fault))?;
    Ok((module, warning))
}
