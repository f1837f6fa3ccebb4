//! Temporary files and folders, which go even if a signal ends the process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{TempDir, TempPath};

/// What is there to remove. Dropping either removes it.
pub struct Leftovers {
    /// The output that is being written under another name.
    pub partial: Option<TempPath>,
    folder: Option<TempDir>,
}

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { partial: None, folder: None });

/// A signal waits for as long as this is held.
pub fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process's one temporary folder.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new() -> io::Result<Self> {
        watch_signals()?;
        let mut leftovers = leftovers();
        let folder = leftovers.folder.insert(tempfile::Builder::new().prefix("truefold-").tempdir()?);
        Ok(Self(folder.path().into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        leftovers().folder = None;
    }
}

/// Starts a thread that removes the leftovers when the process is told to stop, and then lets the signal end it.
#[cfg(unix)]
pub fn watch_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGXFSZ, TERM_SIGNALS};

    // With a handler, passing the limit on file sizes is an error like a full disk.
    let mut signals = signal_hook::iterator::Signals::new(TERM_SIGNALS.iter().chain(&[SIGXFSZ]))?;
    let watch = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let mut leftovers = leftovers();
            *leftovers = Leftovers { partial: None, folder: None };
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

#[cfg(not(unix))]
pub fn watch_signals() -> io::Result<()> {
    Ok(())
}
