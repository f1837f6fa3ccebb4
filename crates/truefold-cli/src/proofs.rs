//! Proofs of a user's rules, kept between runs.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use truefold::check::ProofStore;

/// A folder with a file for each statement that was proved. The file holds the whole statement, so one that is damaged or
/// has the same name by chance proves nothing. Many runs may share the folder.
pub struct ProofCache(Option<PathBuf>);

impl ProofCache {
    /// The folder that a flag names, or else one in the user's cache.
    pub fn new(folder: Option<&Path>) -> Self {
        let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = || {
            named("XDG_CACHE_HOME").or_else(|| named("LOCALAPPDATA")).or_else(|| Some(named("HOME")?.join(".cache")))
        };
        Self(match folder {
            Some(folder) => (folder != Path::new("none")).then(|| folder.to_owned()),
            None => cache().map(|cache| cache.join("truefold").join("proofs")),
        })
    }
}

fn file_name(statement: &str) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(statement.as_bytes());
    format!("{:016x}", hasher.finish())
}

impl ProofStore for ProofCache {
    fn has(&self, statement: &str) -> bool {
        let kept = self.0.as_ref().and_then(|folder| fs::read(folder.join(file_name(statement))).ok());
        kept.is_some_and(|kept| kept == statement.as_bytes())
    }

    fn keep(&self, statement: &str) {
        let write = |folder: &PathBuf| -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut partial = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            partial.write_all(statement.as_bytes())?;
            Ok(partial.persist(folder.join(file_name(statement))).map(drop)?)
        };
        // A folder that cannot be written costs only time.
        _ = self.0.as_ref().map(write);
    }
}
