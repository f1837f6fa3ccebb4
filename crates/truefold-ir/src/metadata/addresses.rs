//! The addresses of globals that metadata holds.

use rayon::prelude::*;

use super::NodeKind;
use crate::{Const, ConstKind, Context, Global};

impl Context {
    /// Whether a constant is made of a global that passes a test.
    pub fn names_global(&self, constant: Const, test: impl Fn(Global) -> bool) -> bool {
        use ConstKind::{BlockAddress, DsoLocalEquivalent, Global, NoCfi};
        self.any_part(constant, |part| {
            matches!(*self.const_kind(part), Global(it) | BlockAddress(it, _) | DsoLocalEquivalent(it) | NoCfi(it) if test(it))
        })
    }

    /// The constants that name a global and are held by any metadata.
    pub fn addresses_in_metadata(&self) -> impl Iterator<Item = Const> {
        let constants = self.metadata.constants.iter().map(|(_, constant)| *constant);
        constants.filter(|&constant| self.names_global(constant, |_| true))
    }

    /// The constants that name a global and are items of a tuple, in no reliable order. Debug nodes hold theirs in
    /// fields, so these are the ones that mean something to the program.
    pub fn addresses_in_tuples(&self) -> Vec<Const> {
        if self.addresses_in_metadata().next().is_none() {
            return Vec::new();
        }
        let tuples = self.par_nodes().filter_map(|md| self.node_of(md, NodeKind::Tuple));
        tuples
            .flat_map_iter(|tuple| tuple.items().filter_map(|item| self.md_as_constant(item?)))
            .filter(|&constant| self.names_global(constant, |_| true))
            .collect()
    }

    /// Turns each constant in metadata that names a removed global into poison.
    pub(crate) fn forget_in_metadata(&mut self, is_removed: impl Fn(Global) -> bool) {
        for index in 0..self.metadata.constants.count() {
            let constant = self.metadata.constants[index];
            if self.names_global(constant, &is_removed) {
                *self.metadata.constants.get_mut(index) = self.poison(self.const_type(constant));
            }
        }
    }
}
