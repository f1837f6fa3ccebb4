//! The user's rule files.

use std::path::PathBuf;

use truefold_rules::{Rule, Source};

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

    pub fn rules(&self) -> Result<Vec<Rule>, Failure> {
        truefold_rules::read(&self.sources()).map_err(located)
    }
}

/// The message already begins with its place.
pub fn located(error: truefold_rules::Error) -> Failure {
    Failure(error.to_string())
}
