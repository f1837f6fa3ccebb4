//! Reading the user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use truefold::check::RuleFile;
use truefold::{Module, ReadOptions};

use crate::Failure;

/// What a file holds, read or mapped.
struct Bytes(Box<dyn AsRef<[u8]>>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

/// Mapping a file of this size or more is faster than copying it.
const MIN_MAPPED_BYTES: u64 = 1 << 18;

/// The bytes of a file, or for `-` of standard input.
fn read_bytes(path: &Path) -> Result<Bytes, Failure> {
    let read = if path == Path::new("-") { read_all(io::stdin()) } else { File::open(path).and_then(read_file) };
    read.map_err(|error| Failure::new(format!("cannot read {}: {error}", path.display())))
}

/// The text of a file, in which bytes that are no UTF-8 come as U+FFFD.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(read_bytes(path)?.as_ref()).into_owned())
}

/// The user's rule files.
pub fn read_rules(paths: &[PathBuf]) -> Result<Vec<RuleFile>, Failure> {
    paths.iter().map(|path| Ok(RuleFile { name: path.display().to_string(), text: read_text(path)? })).collect()
}

fn read_all(mut input: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map(|_| Bytes(Box::new(bytes)))
}

#[expect(unsafe_code)]
fn read_file(file: File) -> io::Result<Bytes> {
    if file.metadata()?.len() < MIN_MAPPED_BYTES {
        return read_all(file);
    }
    // SAFETY: as for any compiler, nobody may change an input while it is read. Our own output replaces a file by
    // renaming, and only after this mapping is gone.
    Ok(Bytes(Box::new(unsafe { memmap2::Mmap::map(&file) }?)))
}

/// Reads and verifies a module, from text or bitcode.
pub fn read_module(path: &Path) -> Result<Module, Failure> {
    read_module_for(path, None, None)
}

/// As [`read_module`], with a target or a data layout in place of the module's own.
pub fn read_module_for(path: &Path, triple: Option<&str>, layout: Option<&str>) -> Result<Module, Failure> {
    let (mut options, name) =
        (ReadOptions::default(), if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() });
    let stated = |text: Option<&str>| text.filter(|text| !text.is_empty()).map(String::from);
    (options.name, options.target, options.data_layout) = (Some(name.clone()), stated(triple), stated(layout));
    let mut module = Module::read_with(read_bytes(path)?, &options)?;
    module.take_warnings().iter().for_each(|warning| crate::output::warn(&format!("{name}: warning: {warning}")));
    Ok(module)
}
