//! The user's rule files.

use std::path::PathBuf;

use truefold_rules::Source;

use crate::{Failure, input};

/// The name and the text of each file.
pub struct RuleFiles(Vec<(String, String)>);

impl RuleFiles {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let read = |path: &PathBuf| {
            let text = String::from_utf8_lossy(&input::read_bytes(path)?).into_owned();
            Ok((path.display().to_string(), text))
        };
        paths.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn sources(&self) -> Vec<Source<'_>> {
        self.0.iter().map(|(name, text)| Source { name, text }).collect()
    }
}
