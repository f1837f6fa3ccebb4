//! What an output path stands for, and how a file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::temporary::{leftovers, watch_signals};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe, or a file that is open already. It is written to, and never replaced.
    Stream(PathBuf),
    /// A file that may not exist yet, with all links followed.
    File(PathBuf),
}

pub fn write(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    let mut stream: Box<dyn Write + Send> = match resolve(path)? {
        Destination::StandardOutput => Box::new(io::stdout()),
        Destination::StandardError => Box::new(io::stderr()),
        Destination::Stream(path) => Box::new(File::options().append(true).open(path)?),
        Destination::File(path) => return replace(&path, write),
    };
    write(&mut stream).and_then(|()| stream.flush())
}

/// Follows links one at a time, since the last may dangle, and one on the way may stand for a descriptor.
fn resolve(path: &Path) -> io::Result<Destination> {
    if path == Path::new("-") {
        return Ok(Destination::StandardOutput);
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = fs::canonicalize(path.parent().unwrap_or(&path)).unwrap_or_default();
        let is_own = folder == Path::new("/dev/fd") || folder.starts_with(format!("/proc/{}", std::process::id()));
        if folder.ends_with("fd") && (is_own || folder.starts_with("/proc")) {
            return Ok(match path.file_name() {
                Some(name) if is_own && name == "1" => Destination::StandardOutput,
                Some(name) if is_own && name == "2" => Destination::StandardError,
                _ => Destination::Stream(path),
            });
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => return Ok(Destination::Stream(path)),
            _ => return Ok(Destination::File(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    // A rename needs only the folder's permission, so the file's own is checked here.
    let permissions = match File::options().write(true).open(path) {
        Ok(older) => Some(older.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    watch_signals()?;
    let mut slot = leftovers();
    let create = |path: &Path| File::create_new(path);
    let made = tempfile::Builder::new().prefix(".truefold").make_in(path.parent().unwrap_or(path), create)?;
    let (mut file, name) = made.into_parts();
    slot.partial = Some(name);
    drop(slot);
    let written = permissions.map_or(Ok(()), |it| file.set_permissions(it)).and_then(|()| write(&mut file));
    let mut slot = leftovers();
    let name = slot.partial.take().expect("only a signal takes it, and that ends the process");
    written.and_then(|()| Ok(name.persist(path)?))
}
