//! Passes that make vectors.

use crate::entry::Entry;

pub(crate) const PASSES: &[Entry] = &[];
