//! Metadata: strings, constants, tuples and debug nodes.
//!
//! Every node is a few 32-bit words, laid out by one table, [`NodeKind::fields`]. Equal nodes share a handle unless
//! they are `distinct`. Readers, which meet forward references and cycles, go through [`MdBatch`].

mod addresses;
mod aliasing;
mod attachment;
pub mod dwarf;
mod field;
mod load;
mod location;
mod map;
mod node;
mod schema;
mod survey;

use std::num::NonZeroU32;
use std::sync::OnceLock;

pub use attachment::{Attachments, MdKind};
pub use field::{Field, FieldSpec, FieldType, Shown};
pub use load::{MdBatch, UndefinedSlot};
pub use location::PlainLocation;
pub use map::MdMap;
pub use node::{FieldValue, Node, NodeBuf};
pub use schema::NodeKind;

use crate::intern::Interner;
use crate::table::Table;
use crate::{Const, Context, Symbol};

/// A string, a constant or a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Md(NonZeroU32);

/// The top bits of an [`Md`] name the table that the rest indexes.
mod table {
    pub const SHIFT: u32 = 29;
    pub const STRING: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const UNIQUED: u32 = 3;
    pub const LOCATION: u32 = 4;
    pub const IDENTIFIED: u32 = 5;
    /// Only while loading: a slot, and a node of a batch.
    pub const SLOT: u32 = 6;
    pub const BATCHED: u32 = 7;
}

impl Md {
    #[inline]
    const fn pack(table: u32, index: usize) -> Self {
        assert!(index < 1 << table::SHIFT);
        Self(NonZeroU32::new(table << table::SHIFT | index as u32).expect("no table is numbered zero"))
    }

    #[inline]
    const fn table(self) -> u32 {
        self.0.get() >> table::SHIFT
    }

    #[inline]
    const fn index(self) -> usize {
        (self.0.get() & ((1 << table::SHIFT) - 1)) as usize
    }

    #[inline]
    fn from_word(word: u32) -> Option<Self> {
        NonZeroU32::new(word).map(Self)
    }

    #[inline]
    fn to_word(md: Option<Self>) -> u32 {
        md.map_or(0, |md| md.0.get())
    }

    /// The string that a symbol spells.
    #[inline]
    pub const fn string(symbol: Symbol) -> Self {
        Self::pack(table::STRING, symbol.index())
    }

    /// The symbol of a string.
    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        (self.table() == table::STRING).then(|| Symbol::new(self.index()))
    }

    /// Whether this is a node, rather than a string or a constant.
    #[inline]
    pub fn is_node(self) -> bool {
        self.table() >= table::UNIQUED
    }
}

#[derive(Default)]
pub(crate) struct MetadataTables {
    constants: Interner<Const>,
    uniqued: Interner<Box<[u32]>>,
    /// Most nodes are plain locations, so these take no allocation of their own.
    locations: Interner<location::Words>,
    /// Nodes whose handle comes before their contents: distinct ones, and those that lead to a cycle.
    identified: Table<OnceLock<Box<[u32]>>>,
    attachments: Interner<Box<[(MdKind, Md)]>>,
    ranked_kinds: Interner<MdKind>,
}

impl MetadataTables {
    pub fn settle(&mut self) {
        self.constants.settle();
        self.uniqued.settle();
        self.locations.settle();
        self.identified.settle();
        self.attachments.settle();
    }
}

impl Context {
    /// `!"bytes"`
    #[inline]
    pub fn md_string(&self, bytes: impl AsRef<[u8]>) -> Md {
        Md::string(self.symbol(bytes))
    }

    /// A constant as metadata.
    #[inline]
    pub fn md_constant(&self, constant: Const) -> Md {
        Md::pack(table::CONSTANT, self.metadata.constants.intern(constant))
    }

    /// `!{items}`
    pub fn md_tuple<T: Into<Option<Md>>>(&self, items: impl IntoIterator<Item = T>) -> Md {
        let mut node = NodeBuf::new(NodeKind::Tuple);
        for item in items {
            node.push_item(item);
        }
        self.add_node(&node)
    }

    /// `!DIExpression(elements)`
    pub fn md_expression(&self, elements: impl IntoIterator<Item = u64>) -> Md {
        let mut node = NodeBuf::new(NodeKind::Expression);
        for element in elements {
            node.push_element(element);
        }
        self.add_node(&node)
    }

    /// The handle of a node: a new one if the node is distinct, or else the one that all its equals have.
    #[inline]
    pub fn add_node(&self, node: &NodeBuf) -> Md {
        let Node(words) = node.view();
        if node.view().is_distinct() {
            return Md::pack(
                table::IDENTIFIED,
                self.metadata.identified.push(OnceLock::from(Box::<[u32]>::from(words))),
            );
        }
        match PlainLocation::of(node.view()) {
            Some(location) => self.md_location(location),
            None => Md::pack(table::UNIQUED, self.metadata.uniqued.intern_with(words, || words.into())),
        }
    }

    /// A handle for a node that refers to itself. It reads as `!{}` until [`Self::define_node`].
    pub fn reserve_node(&self) -> Md {
        Md::pack(table::IDENTIFIED, self.metadata.identified.push(OnceLock::new()))
    }

    /// Gives a reserved handle its contents. Returns false, and changes nothing, for any other handle.
    pub fn define_node(&self, md: Md, node: &NodeBuf) -> bool {
        md.table() == table::IDENTIFIED && self.metadata.identified[md.index()].set(node.view().0.into()).is_ok()
    }

    /// Changes a distinct node for all who refer to it. Returns false, and changes nothing, for any other metadata.
    pub fn redefine_node(&mut self, md: Md, node: &NodeBuf) -> bool {
        let distinct = self.node(md).is_some_and(Node::is_distinct);
        if distinct {
            *self.metadata.identified.get_mut(md.index()) = OnceLock::from(Box::<[u32]>::from(node.view().0));
        }
        distinct
    }

    /// The bytes of a string.
    #[inline]
    pub fn md_as_string(&self, md: Md) -> Option<&[u8]> {
        md.as_symbol().map(|symbol| self.bytes(symbol))
    }

    /// The constant that `md` wraps.
    #[inline]
    pub fn md_as_constant(&self, md: Md) -> Option<Const> {
        (md.table() == table::CONSTANT).then(|| self.metadata.constants[md.index()])
    }

    /// The contents of a node.
    #[inline]
    pub fn node(&self, md: Md) -> Option<Node<'_>> {
        let tables = &self.metadata;
        Some(Node(match md.table() {
            table::UNIQUED => &tables.uniqued[md.index()],
            table::LOCATION => &tables.locations[md.index()],
            table::IDENTIFIED => tables.identified[md.index()].get().map_or(&[NodeKind::Tuple as u32], |words| words),
            _ => return None,
        }))
    }

    /// The contents of a node, if it is of this kind.
    #[inline]
    pub fn node_of(&self, md: Md, kind: NodeKind) -> Option<Node<'_>> {
        self.node(md).filter(|node| node.kind() == kind)
    }
}
