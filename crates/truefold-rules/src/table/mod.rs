//! Rules compiled to one flat table: a decision tree whose leaves are forms.
//!
//! The table is little-endian words. It starts with the number of forms, the place of the tree's root, and for
//! each form, best first, the byte offsets of its rule's heading and of the form itself; then how many forms make no
//! instruction. A node of the tree is the best form below it, its numbers of leaves and of branches, then for each
//! leaf its rank and the offsets of its registers and its screen, and for each branch its test, its target and a filter of keys.

mod compile;
mod screen;
mod variants;
mod walk;

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::{Error, Form, Operator, Rule};
pub use walk::{Judge, Scratch};

/// A test of the value in a register. Matching an operator loads its operands into the next free registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
struct Test {
    kind: u8,
    register: u8,
    argument: u16,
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

    /// The value's lanes are `i1` or any integers, the value is a vector, or it is no integer constant but the least or
    /// the greatest signed one, as the argument says.
    /// These only spare the form's own checks, so they have no say in its rank.
    const SHORTCUT: u8 = 6;

    const IS_BOOL: u16 = 0;
    const IS_VECTOR: u16 = 1;
    const MAY_BE_SIGNED_END: u16 = 2;
    const IS_INT: u16 = 3;

    const NUMBER: u16 = 250;
    const SPECIAL: u16 = 251;

    /// The bit of a key in a switch's filter, which spares most searches for a key that it lacks.
    #[inline(always)]
    fn key_bit(key: u16) -> u64 {
        1 << (key % 61)
    }
}

/// Compiled rules. Forms are decoded when they are first needed, so opening a table costs next to nothing.
pub struct Table {
    bytes: Cow<'static, [u8]>,
    count: usize,
    pages: Box<[OnceLock<Box<Page>>]>,
}

const PAGE: usize = 64;
type Page = [OnceLock<Box<Form>>; PAGE];

impl Table {
    /// Compiles rules to the bytes of a table. Refuses a rule that can never fire because another always wins.
    pub fn compile(rules: &[Rule]) -> Result<Vec<u8>, Error> {
        compile::compile(rules)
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
