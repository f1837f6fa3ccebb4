//! Integers of any width, as the bit that they have at each step, and the operations that a few latches compute exactly.

use std::ops::{Add, BitAnd, BitOr, BitXor, Neg, Not, Sub};

use super::machine::{Bit, Clock};

/// An integer. Its bit means nothing once its clock is over.
#[derive(Clone, Copy)]
pub(super) struct Word<'m> {
    pub clock: Clock<'m>,
    pub bit: Bit<'m>,
}

impl<'m> Clock<'m> {
    /// The word with this bit at each step.
    pub fn word(self, bit: Bit<'m>) -> Word<'m> {
        Word { clock: self, bit }
    }

    /// A word that may be any.
    pub fn any(self) -> Word<'m> {
        self.word(self.is_over.machine.input())
    }

    /// All ones, or zero.
    pub fn splat(self, value: bool) -> Word<'m> {
        self.word(self.is_over.machine.bool(value))
    }

    /// `-1 << count`
    pub fn ones_from(self, count: u32) -> Word<'m> {
        (0..count).fold(self.splat(true), |mask, _| mask.doubled())
    }

    pub fn number(self, value: i64) -> Word<'m> {
        let changes = (0..64).filter(|place| (value ^ value << 1) >> place & 1 == 1);
        changes.fold(self.splat(false), |word, place| word ^ self.ones_from(place))
    }

    pub fn signed_min(self) -> Word<'m> {
        self.word(self.is_last)
    }

    /// Whether its words have at least this many bits.
    pub fn has_bits(self, count: u32) -> Bit<'m> {
        self.ones_from(count).bit
    }

    pub fn is_wider_than(self, other: Self) -> Bit<'m> {
        if self == other { self.splat(false).bit } else { !self.word(other.is_over).is_zero() }
    }
}

impl PartialEq for Clock<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.is_over == other.is_over
    }
}

impl PartialEq for Word<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.clock == other.clock && self.bit == other.bit
    }
}

impl<'m> Word<'m> {
    fn latch(self, if_set: Self) -> Self {
        self.clock.word(self.bit.machine.latch(self.clock, self.bit, if_set.bit))
    }

    pub fn like(self, value: i64) -> Self {
        self.clock.number(value)
    }

    /// Leaves out the runs in which it is not zero.
    pub fn assume_zero(self) {
        self.bit.machine.always(self.clock.is_over | !self.bit);
    }

    /// `self << 1`
    pub fn doubled(self) -> Self {
        self.latch(self)
    }

    /// `self >>u 1`, which is guessed, since its bit is the next step's.
    pub fn halved(self) -> Self {
        let half = self.clock.any() & !self.clock.signed_min();
        ((half.doubled() ^ self) & self.like(-2)).assume_zero();
        half
    }

    /// Ones above its lowest set bit.
    pub fn above_lowest(self) -> Self {
        self.latch(self.like(-1))
    }

    /// Ones where a bit differs from the one below it.
    pub fn edges(self) -> Self {
        self ^ self.doubled()
    }

    fn carries(self, other: Self) -> Self {
        (self & other).latch(self | other)
    }

    /// The word if `condition` turns out to hold, and otherwise `other`.
    pub fn or_else(self, condition: Bit<'m>, other: Self) -> Self {
        self.clock.word(self.bit.machine.prophecy(condition).ite(self.bit, other.bit))
    }

    /// Truncated or extended to another type.
    pub fn resize(self, clock: Clock<'m>, signed: bool) -> Self {
        if clock == self.clock {
            return self;
        }
        clock.word(self.clock.is_over.ite(if signed { self.sign() } else { self.like(0).bit }, self.bit))
    }

    // What follows is about whole words, and so is known at the end of the run.

    pub fn is_zero(self) -> Bit<'m> {
        if self.bit.is(true) { !self.bit } else { !self.above_lowest().bit }
    }

    pub fn equals(self, other: Self) -> Bit<'m> {
        (self ^ other).is_zero()
    }

    pub fn is_odd(self) -> Bit<'m> {
        !(self & self.like(1)).is_zero()
    }

    pub fn sign(self) -> Bit<'m> {
        if self.bit.is(true) { self.bit } else { self.doubled().bit }
    }

    pub fn less(self, other: Self, signed: bool) -> Bit<'m> {
        let below = (!self).carries(other).bit;
        if signed { below ^ self.sign() ^ other.sign() } else { below }
    }

    pub fn has_one_bit_at_most(self) -> Bit<'m> {
        (self & self.above_lowest()).is_zero()
    }

    pub fn has_one_bit(self) -> Bit<'m> {
        self.has_one_bit_at_most() & !self.is_zero()
    }

    /// Whether no set bit is below a clear one.
    pub fn is_high_mask(self) -> Bit<'m> {
        (!self & self.above_lowest()).is_zero()
    }

    /// Whether a sum or a difference wraps.
    pub fn overflows(self, subtracts: bool, other: Self, signed: bool) -> Bit<'m> {
        let carries = if subtracts { !self } else { self }.carries(other);
        // The carry into the sign differs from the one out of it.
        if signed { carries.sign() ^ carries.bit } else { carries.bit }
    }

    /// Whether its value stays the same in another type.
    pub fn fits(self, clock: Clock<'m>, signed: bool) -> Bit<'m> {
        (self.clock.word(clock.is_over) & if signed { self.edges() } else { self }).is_zero()
    }
}

macro_rules! bitwise {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Word<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.clock.word(self.bit.$method(other.bit))
            }
        }
    )*};
}

bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Word<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.clock.word(!self.bit)
    }
}

impl Add for Word<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // One less has the bits up to the lowest set one flipped, which shares a latch with the test for zero.
        if other.bit.is(true) { !(-self) } else { self ^ other ^ self.carries(other) }
    }
}

impl Sub for Word<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self ^ other ^ (!self).carries(other)
    }
}

impl Neg for Word<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}
