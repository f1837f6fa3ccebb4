//! Rules compiled to one flat table: a decision tree whose leaves are forms.
//!
//! The table is little-endian words. It starts with the number of forms, the place of the tree's first [`Node`], and for
//! each form, best first, the byte offsets of its rule's heading and of the form itself; then how many forms make no
//! instruction, and a bit for each opcode that a pattern may start with. Each node names the next one for either outcome, so a walk needs no stack.

mod compile;
mod screen;
mod shortcuts;
mod trace;
mod tree;
mod variants;
mod walk;

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::{Error, Form, Operator, Rule};
pub use trace::{Mismatch, ShapeFault};
pub use walk::{Judge, Scratch};

/// A test of the value in a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
struct Test {
    kind: u8,
    register: u8,
    /// For [`Self::KEY`], the first of the registers that an operator's operands are loaded into.
    free: u8,
    argument: u32,
}

impl Test {
    /// The argument is the value's key: an operator, or one of the kinds of constant below.
    const KEY: u8 = 0;
    /// The value is in the argument's register too.
    const SAME: u8 = 1;
    /// The value is an integer constant whose lanes are poison or the argument: 0, 1 or -1.
    const SMALL: u8 = 2;
    /// The value's lanes are `i1`.
    const BOOL: u8 = 3;
    /// The instruction has the argument's flags.
    const FLAGS: u8 = 4;
    /// The instruction has one use.
    const ONCE: u8 = 5;

    /// The kinds from here on only spare the form's own checks, so they have no say in its rank.
    const SHORTCUTS: u8 = 6;
    /// The value's lanes are `i1`.
    const IS_BOOL: u8 = 6;
    /// The value's lanes are integers.
    const IS_INT: u8 = 7;
    const IS_VECTOR: u8 = 8;
    const IS_NO_CONSTANT: u8 = 9;
    /// The value is no integer constant but the least or the greatest signed one.
    const MAY_BE_SIGNED_END: u8 = 10;
    /// The value is no float constant but zero, a power of two of either sign, an infinity or a NaN.
    const MAY_BE_ROUND: u8 = 11;
    /// The judge does not deny that the value's inverse sheds a `not`.
    const MAY_SHED_NOT: u8 = 12;

    /// No test: the walk goes on at the node that [`slot`] picks for the value's key, counting from [`Node::then`].
    /// The argument is the factor, and `free` the shift. In place of a rank it has the [`sieve`] bit of each of its keys.
    const SWITCH: u8 = 13;
    /// No test: the form whose rank is [`Node::best`] is tried. The argument is the offset of its screen, and
    /// [`Node::then`] that of its registers.
    const FORM: u8 = 14;

    const NUMBER: u16 = 250;
    const SPECIAL: u16 = 251;
    const NO_KEY: u16 = 255;
}

/// A hash, whose factor is chosen so that the keys of one switch do not collide.
#[inline]
fn slot(key: u16, factor: u32, shift: u8) -> usize {
    (u32::from(key).wrapping_mul(factor).wrapping_shr(shift.into())) as usize
}

/// A bit for a key. Most keys that a switch lacks have one that it lacks too, and so need no look at its slots.
#[inline]
fn sieve(key: u16) -> u32 {
    1 << slot(key, 0x9E37_79B9, 27)
}

/// One step of the tree. Places are counted in nodes from the start of the table, and zero ends the walk.
#[derive(Clone, Copy)]
struct Node {
    test: Test,
    /// The best rank among the forms that passing the test leads to.
    best: u32,
    then: u32,
    otherwise: u32,
}

impl Node {
    const SIZE: usize = 20;

    fn to_words(self) -> [u32; 5] {
        let Test { kind, register, free, argument } = self.test;
        [u32::from_le_bytes([kind, register, free, 0]), argument, self.best, self.then, self.otherwise]
    }
}

/// A [`Node`] in the table, of which a walk reads only what it needs.
#[derive(Clone, Copy)]
struct StoredNode<'t>(&'t [u8; Node::SIZE]);

macro_rules! fields {
    ($($name:ident: $ty:ident = $offset:literal,)*) => {
        impl StoredNode<'_> {$(
            #[inline]
            fn $name(self) -> $ty {
                $ty::from_le_bytes(std::array::from_fn(|byte| self.0[$offset + byte]))
            }
        )*}
    };
}

fields! { kind: u8 = 0, register: u8 = 1, free: u8 = 2, argument: u32 = 4, best: u32 = 8, then: u32 = 12, otherwise: u32 = 16, }

/// Compiled rules. Forms are decoded when they are first needed, so opening a table costs next to nothing.
pub struct Table {
    bytes: Cow<'static, [u8]>,
    count: usize,
    pages: Box<[OnceLock<Box<Page>>]>,
}

const PAGE: usize = 64;
type Page = [OnceLock<Box<Form>>; PAGE];

/// A table of built-in rules and a user's.
pub struct Extended {
    /// The table.
    pub bytes: Vec<u8>,
    /// For each rank that a form of the user's has, the index of its rule, of its arm and of itself.
    pub origins: Vec<Option<[usize; 3]>>,
    /// The user's results that a built-in rule always beats.
    pub hidden: Vec<Error>,
}

impl Table {
    /// Compiles rules to the bytes of a table. Refuses a rule that can never fire because another always wins.
    pub fn compile(rules: &[Rule]) -> Result<Vec<u8>, Error> {
        Self::extend(rules, &[], &[]).map(|table| table.bytes)
    }

    /// The same with a user's rules. One of those and a built-in rule may always beat each other, since their authors do
    /// not know each other's work. A rule that `disabled` names beats none.
    pub fn extend(built_in: &[Rule], own: &[Rule], disabled: &[String]) -> Result<Extended, Error> {
        compile::compile(built_in, own, disabled)
    }

    /// Opens bytes that [`Self::compile`] of this version made.
    pub fn open(bytes: Cow<'static, [u8]>) -> Self {
        let mut table = Self { bytes, count: 0, pages: Box::default() };
        table.count = table.word(0);
        table.pages = (0..table.count.div_ceil(PAGE)).map(|_| OnceLock::new()).collect();
        table
    }

    #[inline]
    fn word(&self, index: usize) -> usize {
        u32::from_le_bytes(self.bytes.as_chunks().0[index]) as usize
    }

    fn decode<'a, T: serde::Deserialize<'a>>(&'a self, pointer: usize) -> T {
        postcard::from_bytes(&self.bytes[self.word(pointer)..]).expect("the compiler wrote it")
    }

    /// A form, by rank.
    #[inline]
    pub fn form(&self, rank: usize) -> &Form {
        let page = self.pages[rank / PAGE].get_or_init(|| Box::new([const { OnceLock::new() }; PAGE]));
        page[rank % PAGE].get_or_init(|| self.decode(3 + 2 * rank))
    }

    /// The name and the sentence of the rule that a form belongs to.
    pub fn heading(&self, rank: usize) -> (&str, &str) {
        self.decode(2 + 2 * rank)
    }

    /// The name of each form's rule.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.count).map(|rank| self.heading(rank).0)
    }
}

impl Operator {
    /// The operator that [`Word::Is`](crate::Word::Is) names by this number.
    pub fn from_literal(number: i64) -> Self {
        Self(number as u16)
    }
}
