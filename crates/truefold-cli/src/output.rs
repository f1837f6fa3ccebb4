//! Writing to the user's files and terminal.

use std::io::{self, Write};
use std::path::Path;

use truefold::Module;

use crate::Failure;

/// Prints a line on standard error.
pub fn warn(message: &str) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "{message}");
}

/// A number and a noun, such as `1 step` or `2 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Prints what the passes have warned of.
pub fn pass_on_warnings(module: &mut Module) {
    module.take_warnings().iter().for_each(|warning| warn(&format!("truefold: warning: {warning}")));
}

/// Sends what `write` produces to a file, or for `-` to standard output. A file is replaced only once it is complete.
pub fn write_to(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Failure> {
    match crate::destination::write(path, write) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let target = if path == Path::new("-") { Path::new("to standard output") } else { path };
            Err(Failure::new(format!("cannot write {}: {error}", target.display())))
        }
        _ => Ok(()),
    }
}
