//! What passes need to keep debug information true: expressions, locations and the sizes of variables.

mod expression;
mod location;

pub use expression::{Expression, Fragment, Step, argument_count, op};

use crate::metadata::{Field, NodeKind};
use crate::{Context, Md};

/// How far a chain of types, scopes or inlined calls is followed. Distinct nodes can form a cycle.
const MAX_CHAIN: usize = 1024;

impl Context {
    /// The size of a source variable in bits, if its type states one.
    pub fn variable_bits(&self, variable: Md) -> Option<u64> {
        let mut ty = self.node(self.node(variable)?.get(Field::Type)?)?;
        for _ in 0..MAX_CHAIN {
            let size = ty.get(Field::Size).and_then(|size| self.as_int(self.md_as_constant(size)?)?.to_u64());
            if size.is_some_and(|bits| bits != 0) {
                return size;
            }
            ty = self.node(ty.get(Field::BaseType).filter(|_| ty.kind() == NodeKind::DerivedType)?)?;
        }
        None
    }
}
