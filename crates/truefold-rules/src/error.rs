//! What is wrong with a rule file, and where.

use std::fmt;

use crate::{PRELUDE, Source};

/// A place in a rule file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
    /// The text of the line.
    pub excerpt: String,
}

impl Place {
    /// The place of `piece`, which is a slice of the source's text or of the prelude's.
    pub(crate) fn of(piece: &str, source: Source<'_>) -> Self {
        let offset_in =
            |text: &str| piece.as_ptr().addr().checked_sub(text.as_ptr().addr()).filter(|&at| at <= text.len());
        let found = [source, PRELUDE].into_iter().find_map(|source| Some((source, offset_in(source.text)?)));
        let (source, offset) = found.unwrap_or((source, 0));
        let before = &source.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            file: source.name.to_owned(),
            line: memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1,
            column: before[line_start..].chars().count() + 1,
            excerpt: source.text[line_start..].lines().next().unwrap_or_default().to_owned(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Why rules were refused.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: error: {cause}\n{}\n{:>2$}", .place.excerpt, "^", .place.column.min(999))]
pub struct Error {
    /// Where.
    pub place: Place,
    /// Why.
    pub cause: String,
}

/// An error whose place is still a slice of the text.
pub(crate) struct Fault<'a> {
    at: &'a str,
    cause: String,
}

pub(crate) type Checked<'a, T> = Result<T, Fault<'a>>;

impl<'a> Fault<'a> {
    pub fn new(at: &'a str, cause: impl Into<String>) -> Self {
        Self { at, cause: cause.into() }
    }

    pub fn in_file(self, source: Source<'_>) -> Error {
        Error { place: Place::of(self.at, source), cause: self.cause }
    }
}
