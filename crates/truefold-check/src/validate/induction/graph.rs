//! The values of both functions, as expressions over unknowns. What both compute alike is one node.
//!
//! An unknown stands for the value that its instruction gave last. In SSA form, a node then equals its value at each
//! point that the value's definition dominates.

use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Align, Const, Flags, FpClass, Inst, Int, Type};

use crate::term::Key;

/// A node. Its operands have lower numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Id(u32);

pub type Ids = SmallVec<[Id; 3]>;

/// A type, with the side whose context it belongs to.
#[derive(Clone, Copy)]
pub struct Sort {
    pub side: usize,
    pub ty: Type,
    /// The same on both sides.
    pub key: Key,
}

/// What a value must be, or else is poison.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Constraint {
    NonZero,
    Aligned(Align),
    /// In one of these ranges.
    Within(Vec<(Int, Int)>),
    NotOfClass(FpClass),
}

#[derive(Clone)]
pub enum Kind {
    Unknown,
    Constant(Const),
    /// The address of a local of this size.
    Local(u64, Align),
    /// An instruction that makes no choice and touches no memory.
    Operation(Inst),
    Constrained(Constraint),
    /// The first operand tells which of the others it is.
    Phi,
    /// The number of the successor that a branch takes. The operands are those of the `br` or the `switch`.
    Route(Rc<[usize]>),
}

pub struct Node {
    pub kind: Kind,
    pub sort: Sort,
    /// What it computes, but for its flags.
    pub shape: Key,
    pub flags: Flags,
    pub operands: Ids,
    /// One of 64 bits for each unknown that it depends on, also through the branches that lead to a phi.
    pub support: u64,
    /// Whether two uses may see different values.
    pub may_be_undef: bool,
    /// The pointer that it is a fixed number of bytes from.
    pub base: Option<(Id, i64)>,
}

impl Node {
    pub fn new(kind: Kind, sort: Sort, shape: Key, operands: Ids) -> Self {
        Self { kind, sort, shape, flags: Flags::NONE, operands, support: 0, may_be_undef: false, base: None }
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    ids: FxHashMap<(Key, Flags, Ids), Id>,
    unknowns: u32,
    /// The number of nodes that the source has made, once it has been walked.
    source_count: Option<usize>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Graph {
    /// The node that computes the same, which is new if there was none.
    pub fn add(&mut self, mut node: Node) -> Id {
        *self.ids.entry((node.shape, node.flags, node.operands.clone())).or_insert_with(|| {
            for operand in node.operands.iter().map(|id| &self.nodes[id.0 as usize]) {
                node.support |= operand.support;
                node.may_be_undef |= operand.may_be_undef;
            }
            self.nodes.push(node);
            Id(self.nodes.len() as u32 - 1)
        })
    }

    /// A node with no operands that equals no other.
    pub fn fresh(&mut self, node: Node) -> Id {
        self.unknowns += 1;
        self.nodes.push(Node { support: node.support | 1 << (self.unknowns % 64), ..node });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn unknown(&mut self, sort: Sort, may_be_undef: bool) -> Id {
        self.fresh(Node { may_be_undef, ..Node::new(Kind::Unknown, sort, sort.key, Ids::new()) })
    }

    pub fn constrained(&mut self, value: Id, constraints: impl IntoIterator<Item = Constraint>) -> Id {
        constraints.into_iter().fold(value, |value, constraint| {
            let (shape, base) = (Key::new(("constrained", &constraint)), Some(self.place(value)));
            let node = Node::new(Kind::Constrained(constraint), self[value].sort, shape, [value][..].into());
            if self[value].shape == shape { value } else { self.add(Node { base, ..node }) }
        })
    }

    /// The arm that `selector` names.
    pub fn phi(&mut self, selector: Id, arms: &[Id]) -> Id {
        if arms.iter().all(|&arm| arm == arms[0]) {
            return arms[0];
        }
        let operands = [selector].iter().chain(arms).copied().collect();
        self.add(Node::new(Kind::Phi, self[arms[0]].sort, Key::new("phi"), operands))
    }

    /// The arms of a phi on `selector`.
    pub fn arms(&self, id: Id, selector: Id) -> Option<&[Id]> {
        self[id].operands.strip_prefix(&[selector])
    }

    /// A pointer as a base and a number of bytes. Any other value is its own base, but for constraints.
    pub fn place(&self, id: Id) -> (Id, i64) {
        self[id].base.unwrap_or((id, 0))
    }

    /// Whether the second may depend on no unknown that the first does not. It is a hint.
    pub fn are_related(&self, old: Id, new: Id) -> bool {
        self[old].sort.key == self[new].sort.key && self[new].support & !self[old].support == 0
    }

    pub fn end_source(&mut self) {
        self.source_count = Some(self.nodes.len());
    }

    /// Whether the source computes it.
    pub fn is_old(&self, id: Id) -> bool {
        self.source_count.is_none_or(|count| (id.0 as usize) < count)
    }
}
