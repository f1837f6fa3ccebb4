//! What is wrong with a text, and where.

use std::fmt;

/// How much of a long line is shown on either side of the place.
const CONTEXT_BYTES: usize = 100;

/// A fault in a module's text. It displays as `file:line:column: error: cause`, then the line and a caret.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ReadError {
    /// The name of the file.
    pub file: String,
    /// The line and the column, in bytes, both counted from one. A fault of the whole module has none.
    pub place: Option<(usize, usize)>,
    /// What is wrong.
    pub cause: String,
    /// The line's text before the place, and from it on.
    excerpt: [String; 2],
}

impl ReadError {
    pub(super) fn new(file: &str, source: &[u8], offset: Option<usize>, cause: String) -> Self {
        let (before, after) = source.split_at(offset.unwrap_or(0));
        let head = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let tail = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let place = offset.map(|_| (memchr::memchr_iter(b'\n', before).count() + 1, head.len() + 1));
        let cut = |part: &[u8]| if part.len() > CONTEXT_BYTES { "..." } else { "" };
        let excerpt = [
            format!("{}{}", cut(head), printable(&head[head.len().saturating_sub(CONTEXT_BYTES)..])),
            format!("{}{}", printable(&tail[..tail.len().min(CONTEXT_BYTES)]), cut(tail)),
        ];
        Self { file: file.into(), place, cause, excerpt }
    }
}

/// Text that cannot steer a terminal.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, cause, excerpt: [head, tail], .. } = self;
        let Some((line, column)) = self.place else { return write!(f, "{file}: error: {cause}") };
        write!(f, "{file}:{line}:{column}: error: {cause}\n{head}{tail}\n{:1$}^", "", head.chars().count())
    }
}

impl std::error::Error for ReadError {}
