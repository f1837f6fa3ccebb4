//! The parameters of a pass.

use std::str::FromStr;

/// What stood between `<` and `>` after the name of a pass. Of two that disagree, the later counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters<'a>(pub Vec<&'a str>);

impl Parameters<'_> {
    /// Whether a parameter was given as `name` rather than as `no-name`.
    pub fn is_on(&self, name: &str, default: bool) -> bool {
        let last = self.0.iter().rfind(|given| given.strip_prefix("no-").unwrap_or(given) == name);
        last.map_or(default, |&given| given == name)
    }

    /// The number in `name=NUMBER`.
    pub fn number<N: FromStr>(&self, name: &str, default: N) -> Result<N, String> {
        match self.0.iter().rev().find_map(|given| given.strip_prefix(name)?.strip_prefix('=')) {
            Some(text) => text.parse().map_err(|_| format!("{name} is '{text}', and not a number")),
            None => Ok(default),
        }
    }
}
