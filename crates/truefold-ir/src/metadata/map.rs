//! A side table for metadata.

use super::{Md, table};

/// A value for every [`Md`], found without hashing. Those never set are the default.
#[derive(Clone, Default, Debug)]
pub struct MdMap<T>([Vec<T>; table::IDENTIFIED as usize + 1]);

impl<T: Copy + Default> MdMap<T> {
    /// The value for `md`.
    #[inline]
    pub fn get(&self, md: Md) -> T {
        self.0[md.table() as usize].get(md.index()).copied().unwrap_or_default()
    }

    /// The place of the value for `md`.
    #[inline]
    pub fn entry(&mut self, md: Md) -> &mut T {
        let values = &mut self.0[md.table() as usize];
        if values.len() <= md.index() {
            values.resize(md.index() + 1024, T::default());
        }
        &mut values[md.index()]
    }
}
