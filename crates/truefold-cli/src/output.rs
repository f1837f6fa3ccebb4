//! Writing to the user's files and terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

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

/// Does something for each item on all threads. A terminal is shown how many are done.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (done, total, terminal) = (AtomicUsize::new(0), items.len(), Some(io::stderr()).filter(|it| it.is_terminal()));
    let show = |line: &str| _ = terminal.as_ref().map(|mut it| it.write_all(format!("{line:40}\r").as_bytes()));
    let count = |_: &R| {
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(total / 1000 + 1) {
            show(&format!("{done} of {total}"));
        }
    };
    let results = items.par_iter().with_max_len(1).map(&work).inspect(count).collect();
    show("");
    results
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
