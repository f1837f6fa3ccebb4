//! Operands.

use std::fmt;
use std::num::NonZeroU32;

use crate::{Body, handle};

handle! {
    /// An instruction or a debug record of one [`Body`](crate::Body).
    pub struct Inst(index << TAG_BITS | INST);
}

handle! {
    /// A basic block of one [`Body`](crate::Body).
    pub struct Block(index << TAG_BITS | BLOCK);
}

handle! {
    /// An interned constant. Two constants are the same exactly when their handles are equal.
    pub struct Const(index << TAG_BITS | CONST);
}

/// Anything that can be an operand. It has the bits of the handle that it stands for.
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

// One `test` instruction tells whether a value is an instruction, a block or a constant, or has a slot.
const TAG_BITS: u32 = 3;
const INST: u32 = 0b001;
const BLOCK: u32 = 0b010;
const ARG: u32 = INST | BLOCK;
const CONST: u32 = 0b100;

impl Value {
    #[inline]
    const fn has_tag_bits(self, bits: u32) -> bool {
        self.0.get() & bits != 0
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0.get() % (1 << TAG_BITS)
    }

    #[inline]
    const fn index(self) -> usize {
        (self.0.get() >> TAG_BITS) as usize
    }

    /// The function's argument at this position.
    #[inline]
    pub const fn arg(position: usize) -> Self {
        Self(NonZeroU32::new(Inst::new(position).0.get() | ARG).expect("no tag is zero"))
    }

    /// What the value stands for.
    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.tag() {
            INST => ValueKind::Inst(Inst(self.0)),
            ARG => ValueKind::Arg(self.index()),
            BLOCK => ValueKind::Block(Block(self.0)),
            _ => ValueKind::Const(Const(self.0)),
        }
    }

    /// The instruction that computes the value.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (!self.has_tag_bits(BLOCK | CONST)).then_some(Inst(self.0))
    }

    /// The position of an argument.
    #[inline]
    pub fn as_arg(self) -> Option<usize> {
        (self.tag() == ARG).then(|| self.index())
    }

    /// The block that the value names.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (!self.has_tag_bits(INST | CONST)).then_some(Block(self.0))
    }

    /// The constant that the value is.
    #[inline]
    pub fn as_const(self) -> Option<Const> {
        self.is_const().then_some(Const(self.0))
    }

    /// Whether the value is a constant.
    #[inline]
    pub fn is_const(self) -> bool {
        self.has_tag_bits(CONST)
    }

    /// The slot of an argument or an instruction, for side tables that cover both.
    /// Arguments take the first slots, and an instruction's slot is its own index.
    #[inline]
    pub fn slot(self) -> Option<usize> {
        self.has_tag_bits(INST).then(|| self.index())
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0)
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Self {
        Self(block.0)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self(constant.0)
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
            self.tables[tag as usize % 4].clear();
            self.tables[tag as usize % 4].resize(count, self.blank);
        }
    }

    /// The entry of a value, if there is room for it.
    #[inline]
    pub fn get(&self, value: Value) -> Option<&T> {
        self.tables[value.tag() as usize % 4].get(value.index())
    }

    /// Sets the entry of a value, making room if there is none.
    #[inline]
    pub fn set(&mut self, value: Value, entry: T) {
        if self.get(value).is_none() {
            self.make_room(value);
        }
        self.tables[value.tag() as usize % 4][value.index()] = entry;
    }

    #[cold]
    fn make_room(&mut self, value: Value) {
        self.tables[value.tag() as usize % 4].resize(value.index() + 1, self.blank);
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", ["const", "inst", "block", "arg"][self.tag() as usize % 4], self.index())
    }
}
