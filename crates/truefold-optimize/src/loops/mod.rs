//! Passes on loops.

use crate::entry::Entry;

pub(crate) const PASSES: &[Entry] = &[];
