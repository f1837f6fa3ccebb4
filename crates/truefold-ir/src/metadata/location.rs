//! Debug locations, which most nodes are. They have a table of their own, and no walk through the schema.

use super::{Md, Node, NodeKind, table};
use crate::Context;

/// The words of a `DILocation`, as the schema lays them out.
pub(super) type Words = [u32; 9];

/// A `DILocation` that is not distinct.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PlainLocation {
    /// The line, or zero.
    pub line: u32,
    /// The column, or zero.
    pub column: u16,
    /// The innermost scope.
    pub scope: Md,
    /// The location of the call that this code was inlined at.
    pub inlined_at: Option<Md>,
    /// Whether the compiler added this code of its own accord.
    pub is_implicit: bool,
    /// The step of the source that this code is part of, or zero.
    pub atom_group: u64,
    /// Its precedence within that step.
    pub atom_rank: u8,
}

impl PlainLocation {
    /// A location that states nothing else.
    #[inline]
    pub fn new(line: u32, column: u16, scope: Md, inlined_at: Option<Md>) -> Self {
        Self { line, column, scope, inlined_at, is_implicit: false, atom_group: 0, atom_rank: 0 }
    }

    #[inline]
    pub(super) fn of(node: Node<'_>) -> Option<Self> {
        Self::from_words(node.0.try_into().ok().filter(|words: &&Words| words[0] == NodeKind::Location as u32)?)
    }

    #[inline]
    fn from_words(&[_, line, column, scope, inlined_at, implicit, low, high, rank]: &Words) -> Option<Self> {
        Some(Self {
            is_implicit: implicit != 0,
            atom_group: u64::from(high) << 32 | u64::from(low),
            atom_rank: rank as u8,
            ..Self::new(line, column as u16, Md::from_word(scope)?, Md::from_word(inlined_at))
        })
    }

    #[inline]
    pub(super) fn words(self) -> Words {
        let (scope, inlined_at) = (self.scope.0.get(), Md::to_word(self.inlined_at));
        let (implicit, low, high) = (self.is_implicit.into(), self.atom_group as u32, (self.atom_group >> 32) as u32);
        let (header, rank) = (NodeKind::Location as u32, self.atom_rank.into());
        [header, self.line, self.column.into(), scope, inlined_at, implicit, low, high, rank]
    }
}

impl Context {
    /// The handle of a location.
    #[inline]
    pub fn md_location(&self, location: PlainLocation) -> Md {
        Md::pack(table::LOCATION, self.metadata.locations.intern(location.words()))
    }

    /// As [`Self::md_location`] for each, but takes the table's lock only once.
    pub fn md_locations(&self, locations: impl Iterator<Item = PlainLocation>) -> impl Iterator<Item = Md> {
        let indices = self.metadata.locations.intern_all(locations.map(PlainLocation::words));
        indices.into_iter().map(|index| Md::pack(table::LOCATION, index))
    }

    /// The quick way to nearly all locations. [`Self::node`] reads the rest.
    #[inline]
    pub fn plain_location(&self, md: Md) -> Option<PlainLocation> {
        PlainLocation::from_words((md.table() == table::LOCATION).then(|| &self.metadata.locations[md.index()])?)
    }

    /// What any `DILocation` with a scope states, even a distinct one.
    #[inline]
    pub fn location_parts(&self, md: Md) -> Option<PlainLocation> {
        self.plain_location(md).or_else(|| {
            let node = self.node(md).filter(|node| node.kind() == NodeKind::Location)?;
            PlainLocation::from_words(node.0.try_into().ok()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metadata::{Field, NodeBuf};

    #[test]
    fn the_words_are_those_of_the_schema() {
        let ctx = Context::default();
        let [scope, call] = ["scope", "call"].map(|name| ctx.md_string(name));
        let place = PlainLocation::new(2, 3, scope, Some(call));
        let location = PlainLocation { is_implicit: true, atom_group: 5 << 32 | 4, atom_rank: 6, ..place };
        let mut node = NodeBuf::new(NodeKind::Location);
        node.set_number(Field::Line, 2).set_number(Field::Column, 3).set(Field::Scope, scope);
        node.set(Field::InlinedAt, call).set_number(Field::IsImplicitCode, 1);
        node.set_number(Field::AtomGroup, 5 << 32 | 4).set_number(Field::AtomRank, 6);
        assert_eq!(node.view().0, location.words());
        assert_eq!(ctx.plain_location(ctx.add_node(&node)), Some(location));
        let distinct = ctx.add_node(node.set_distinct(true));
        assert_eq!((ctx.plain_location(distinct), ctx.location_parts(distinct)), (None, Some(location)));
        assert_eq!(ctx.location_parts(scope), None);
    }
}
