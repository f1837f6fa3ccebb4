//! Writing to the user's files and terminal.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::Failure;

/// Prints a line on standard error.
pub fn warn(message: &str) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "{message}");
}

/// Sends what `write` produces to a file, or for `-` to standard output. A file is replaced only once it is complete.
pub fn write_to(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Failure> {
    let result = if path == Path::new("-") {
        let mut out = io::stdout();
        write(&mut out).and_then(|()| out.flush())
    } else if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        File::create(path).and_then(|mut device| write(&mut device))
    } else {
        replace(path, write)
    };
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    // A link stays a link: the file behind it is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| File::create_new(path);
    let mut partial = tempfile::Builder::new().prefix(".truefold").make_in(path.parent().unwrap_or(&path), create)?;
    write(partial.as_file_mut())?;
    partial.persist(&path)?;
    Ok(())
}
