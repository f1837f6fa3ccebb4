//! Operands.

use std::fmt;
use std::num::NonZeroU32;

use crate::{Body, handle};

handle! {
    /// An instruction or a debug record of one [`Body`](crate::Body).
    pub struct Inst;
}

handle! {
    /// A basic block of one [`Body`](crate::Body).
    pub struct Block;
}

handle! {
    /// An interned constant. Two constants are the same exactly when their handles are equal.
    pub struct Const;
}

/// Anything that can be an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(NonZeroU32);

/// What a [`Value`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(Inst),
    /// The function's argument at this position.
    Arg(usize),
    /// A basic block.
    Block(Block),
    /// A constant, which may be a global, inline assembly or metadata.
    Const(Const),
}

const INST: u32 = 0;
const ARG: u32 = 1;
const BLOCK: u32 = 2;
const CONST: u32 = 3;

impl Value {
    #[inline]
    const fn pack(tag: u32, index: usize) -> Self {
        Self(NonZeroU32::new((index as u32 + 1) << 2 | tag).expect("tables fit 30 bits"))
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0.get() & 3
    }

    #[inline]
    const fn index(self) -> usize {
        (self.0.get() >> 2) as usize - 1
    }

    /// The function's argument at this position.
    #[inline]
    pub const fn arg(position: usize) -> Self {
        Self::pack(ARG, position)
    }

    /// What the value stands for.
    #[inline(always)]
    pub fn kind(self) -> ValueKind {
        match self.tag() {
            INST => ValueKind::Inst(Inst::new(self.index())),
            ARG => ValueKind::Arg(self.index()),
            BLOCK => ValueKind::Block(Block::new(self.index())),
            _ => ValueKind::Const(Const::new(self.index())),
        }
    }

    /// The instruction that computes the value.
    #[inline(always)]
    pub fn as_inst(self) -> Option<Inst> {
        (self.tag() == INST).then(|| Inst::new(self.index()))
    }

    /// The position of an argument.
    #[inline]
    pub fn as_arg(self) -> Option<usize> {
        (self.tag() == ARG).then(|| self.index())
    }

    /// The block that the value names.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (self.tag() == BLOCK).then(|| Block::new(self.index()))
    }

    /// The constant that the value is.
    #[inline]
    pub fn as_const(self) -> Option<Const> {
        self.is_const().then(|| Const::new(self.index()))
    }

    /// Whether the value is a constant.
    #[inline]
    pub fn is_const(self) -> bool {
        self.tag() == CONST
    }

    /// The slot of an argument or an instruction, for side tables that cover both.
    /// Arguments take the first slots, and an instruction's slot is its own index.
    #[inline(always)]
    pub fn slot(self) -> Option<usize> {
        (self.tag() <= ARG).then(|| self.index())
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self::pack(INST, inst.index())
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Self {
        Self::pack(BLOCK, block.index())
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self::pack(CONST, constant.index())
    }
}

/// A side table for the values of one body at a time, and for constants. A lookup does not branch on the kind of value.
#[derive(Clone, Debug)]
pub struct ValueMap<T> {
    tables: [Vec<T>; 4],
    blank: T,
}

impl<T: Copy> ValueMap<T> {
    /// A table with no room yet. New entries will be `blank`.
    pub fn new(blank: T) -> Self {
        Self { tables: Default::default(), blank }
    }

    /// Makes a blank entry for each argument, instruction and block of a body. Those of constants stay.
    pub fn reset(&mut self, body: &Body) {
        for (tag, count) in [(INST, body.slot_count()), (ARG, body.args().len()), (BLOCK, body.block_count())] {
            self.tables[tag as usize].clear();
            self.tables[tag as usize].resize(count, self.blank);
        }
    }

    /// The entry of a value, if there is room for it.
    #[inline]
    pub fn get(&self, value: Value) -> Option<&T> {
        self.tables[value.tag() as usize].get(value.index())
    }

    /// Sets the entry of a value, making room if there is none.
    #[inline]
    pub fn set(&mut self, value: Value, entry: T) {
        if self.get(value).is_none() {
            self.make_room(value);
        }
        self.tables[value.tag() as usize][value.index()] = entry;
    }

    #[cold]
    fn make_room(&mut self, value: Value) {
        self.tables[value.tag() as usize].resize(value.index() + 1, self.blank);
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", ["inst", "arg", "block", "const"][self.tag() as usize], self.index())
    }
}
