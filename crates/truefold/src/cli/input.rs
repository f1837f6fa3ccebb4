//! Reading the user's files.

use std::io::Read;
use std::path::Path;

use truefold_ir::Module;

use super::Failure;

/// The bytes of a file, or for `-` of standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = if path == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    read.map_err(|error| Failure::new(format!("cannot read {}: {error}", path.display())))
}

/// Reads and verifies a module.
pub fn read_module(path: &Path) -> Result<Module, Failure> {
    let bytes = read_bytes(path)?;
    let mut module = if truefold_bitcode::is_bitcode(&bytes) {
        truefold_bitcode::read(&bytes).map_err(|error| Failure::new(format!("{}: {error}", path.display())))?
    } else {
        return Err(Failure::new("no reader is wired in"));
    };
    drop(bytes);
    if let Some(warning) = truefold_ir::verify_input(&mut module)? {
        super::output::warn(&format!("truefold: warning: {warning}"));
    }
    Ok(module)
}
