//! Looking at metadata in bulk, and at the integers in it.

use rayon::prelude::*;

use super::{Md, table};
use crate::{Context, Int};

impl Context {
    /// Every node that has been made, used or not, in no reliable order.
    pub(crate) fn par_nodes(&self) -> impl ParallelIterator<Item = Md> {
        let all = |table, count| (0..count).into_par_iter().with_min_len(4096).map(move |at| Md::pack(table, at));
        all(table::UNIQUED, self.metadata.uniqued.count())
            .chain(all(table::LOCATION, self.metadata.locations.count()))
            .chain(all(table::IDENTIFIED, self.metadata.identified.count()))
    }

    /// The scalar integer that `md` wraps.
    pub(crate) fn md_scalar_int(&self, md: impl Into<Option<Md>>) -> Option<&Int> {
        self.as_int(self.md_as_constant(md.into()?).filter(|&constant| self.const_type(constant).is_int())?)
    }
}
