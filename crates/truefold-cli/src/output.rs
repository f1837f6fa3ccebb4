//! Writing to the user's files and terminal.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use signal_hook::consts::TERM_SIGNALS;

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
            let target = if path == Path::new("-") { Path::new("to standard output") } else { path };
            Err(Failure::new(format!("cannot write {}: {error}", target.display())))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    // A link stays a link: the file behind it is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // A request to stop waits until the partial file is gone. Writing is a command's last step, and a short one.
    let stop = Arc::new(AtomicUsize::new(0));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register_usize(signal, Arc::clone(&stop), signal as usize)?;
    }
    // With a handler, passing the limit on file sizes is an error like a full disk.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    let create = |path: &Path| File::create_new(path);
    let mut partial = tempfile::Builder::new().prefix(".truefold").make_in(path.parent().unwrap_or(&path), create)?;
    if let Ok(older) = fs::metadata(&path) {
        partial.as_file().set_permissions(older.permissions())?;
    }
    write(partial.as_file_mut())?;
    if let signal @ 1.. = stop.load(Ordering::Relaxed) {
        drop(partial);
        return signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    // Renaming over a file has ext4 write the new one to disk first, which is a twentieth of a run. An exchange is as
    // atomic, and leaves the older file to be removed as the partial one would be.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, partial.path(), CWD, &path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    partial.persist(&path)?;
    Ok(())
}
