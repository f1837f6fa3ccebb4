//! Arithmetic on fixed-width integers.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use num_bigint::BigUint;

use super::Int;
use super::int::Repr::Word;
use super::int::word_sext;

/// Implements an operator for each mix of values and references.
macro_rules! operator {
    ($trait:ident $method:ident, $word:expr, $wide:expr) => {
        impl $trait<&Int> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.combine(other, $word, $wide)
            }
        }
        operator!($trait $method for Int, Int);
        operator!($trait $method for Int, &Int);
        operator!($trait $method for &Int, Int);
    };
    ($trait:ident $method:ident for $left:ty, $right:ty) => {
        impl $trait<$right> for $left {
            type Output = Int;
            #[inline]
            fn $method(self, other: $right) -> Int {
                <&Int as $trait<&Int>>::$method(&self, &other)
            }
        }
    };
}

operator!(Add add, u64::wrapping_add, |a, b, _| a + b);
operator!(Sub sub, u64::wrapping_sub, |a, b, width| if a >= b { a - b } else { (BigUint::from(1u8) << width) + a - b });
operator!(Mul mul, u64::wrapping_mul, |a, b, _| a * b);
operator!(BitAnd bitand, |a, b| a & b, |a, b, _| a & b);
operator!(BitOr bitor, |a, b| a | b, |a, b, _| a | b);
operator!(BitXor bitxor, |a, b| a ^ b, |a, b, _| a ^ b);

impl Neg for &Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        Int::zero(self.width()) - self
    }
}

impl Neg for Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        -&self
    }
}

impl Not for &Int {
    type Output = Int;
    #[inline]
    fn not(self) -> Int {
        Int::all_ones(self.width()) ^ self
    }
}

impl Not for Int {
    type Output = Int;
    #[inline]
    fn not(self) -> Int {
        !&self
    }
}

/// The `_overflow` forms give the wrapped result, and whether it differs from the true one.
impl Int {
    #[inline]
    fn combine(
        &self,
        other: &Self,
        word: impl Fn(u64, u64) -> u64,
        wide: fn(&BigUint, &BigUint, u32) -> BigUint,
    ) -> Self {
        debug_assert_eq!(self.width(), other.width());
        match (&self.0, &other.0) {
            (&Word(width, a), &Word(_, b)) => Self::new(width, word(a, b)),
            _ => self.combine_wide(other, wide),
        }
    }

    #[cold]
    fn combine_wide(&self, other: &Self, wide: fn(&BigUint, &BigUint, u32) -> BigUint) -> Self {
        Self::from_big(self.width(), wide(&self.big(), &other.big(), self.width()))
    }

    /// The magnitude. That of the least signed value is itself.
    #[inline]
    pub fn abs(&self) -> Self {
        self.negated_if(self.is_negative())
    }

    #[inline]
    fn negated_if(&self, negate: bool) -> Self {
        if negate { -self } else { self.clone() }
    }

    /// The unsigned quotient, unless the divisor is zero.
    #[inline]
    pub fn udiv(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| self.combine(divisor, |a, b| a / b, |a, b, _| a / b))
    }

    /// The unsigned remainder, unless the divisor is zero.
    #[inline]
    pub fn urem(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| self.combine(divisor, |a, b| a % b, |a, b, _| a % b))
    }

    /// The signed quotient rounded towards zero, unless the divisor is zero. The least value over -1 wraps.
    pub fn sdiv(&self, divisor: &Self) -> Option<Self> {
        Some(self.abs().udiv(&divisor.abs())?.negated_if(self.is_negative() != divisor.is_negative()))
    }

    /// The remainder with the sign of `self`, unless the divisor is zero.
    pub fn srem(&self, divisor: &Self) -> Option<Self> {
        Some(self.abs().urem(&divisor.abs())?.negated_if(self.is_negative()))
    }

    /// Shifts left. The width or more gives zero.
    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        match self.0 {
            Word(width, bits) => Self::new(width, bits.unbounded_shl(amount)),
            _ => Self::from_big(self.width(), &*self.big() << amount.min(self.width())),
        }
    }

    /// Shifts zeros in from the left. The width or more gives zero.
    #[inline]
    pub fn lshr(&self, amount: u32) -> Self {
        match self.0 {
            Word(width, bits) => Self(Word(width, bits.unbounded_shr(amount))),
            _ => Self::from_big(self.width(), &*self.big() >> amount),
        }
    }

    /// Shifts the sign in from the left. The width or more leaves only the sign.
    #[inline]
    pub fn ashr(&self, amount: u32) -> Self {
        match self.0 {
            Word(width, bits) => Self::signed(width, word_sext(width, bits).unbounded_shr(amount)),
            _ => Self::from_signed_big(self.width(), self.signed_big() >> amount),
        }
    }

    /// The high half of `self:low` shifted left by `amount`, which is at most the width.
    pub fn funnel_left(&self, low: &Self, amount: u32) -> Self {
        self.shl(amount) | low.lshr(self.width() - amount)
    }

    /// The bytes in reverse order. The width is a multiple of 8.
    pub fn swap_bytes(&self) -> Self {
        self.reversed(u64::swap_bytes)
    }

    /// The bits in reverse order.
    pub fn reverse_bits(&self) -> Self {
        self.reversed(u64::reverse_bits)
    }

    fn reversed(&self, reverse: fn(u64) -> u64) -> Self {
        let mut words: smallvec::SmallVec<[u64; 2]> = self.words().map(reverse).collect();
        words.reverse();
        let padded = 64 * words.len() as u32;
        Self::from_words(padded, &words).lshr(padded - self.width()).trunc(self.width())
    }

    /// `self` above `low`, as wide as both together.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        self.zext(width).shl(low.width()) | low.zext(width)
    }

    /// The `width` bits from bit `start` up.
    pub fn extract(&self, start: u32, width: u32) -> Self {
        self.lshr(start).trunc(width)
    }

    /// The value that gives 1 when multiplied by this one, which exists if this one is odd.
    pub fn inverse(&self) -> Option<Self> {
        // An odd number is its own inverse to three bits, and each of Newton's steps doubles that.
        let two = Self::new(self.width(), 2);
        self.bit(0).then(|| (0..self.width().ilog2()).fold(self.clone(), |guess, _| &guess * (&two - self * &guess)))
    }

    /// Unsigned addition.
    #[inline]
    pub fn uadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let overflow = sum.ult(self);
        (sum, overflow)
    }

    /// Signed addition.
    #[inline]
    pub fn sadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let overflow = sum.slt(self) != other.is_negative();
        (sum, overflow)
    }

    /// Unsigned subtraction.
    #[inline]
    pub fn usub_overflow(&self, other: &Self) -> (Self, bool) {
        (self - other, self.ult(other))
    }

    /// Signed subtraction.
    #[inline]
    pub fn ssub_overflow(&self, other: &Self) -> (Self, bool) {
        let difference = self - other;
        let overflow = difference.is_negative() != self.slt(other);
        (difference, overflow)
    }

    /// Unsigned multiplication.
    #[inline]
    pub fn umul_overflow(&self, other: &Self) -> (Self, bool) {
        let bits = match (&self.0, &other.0) {
            (&Word(_, a), &Word(_, b)) => 128 - (u128::from(a) * u128::from(b)).leading_zeros(),
            _ => (&*self.big() * &*other.big()).bits() as u32,
        };
        (self * other, bits > self.width())
    }

    /// Signed multiplication.
    #[inline]
    pub fn smul_overflow(&self, other: &Self) -> (Self, bool) {
        let product = self * other;
        let overflow = match (&self.0, &other.0) {
            (&Word(width, a), &Word(_, b)) => word_sext(width, a).checked_mul(word_sext(width, b)) != product.to_i64(),
            _ => self.signed_big() * other.signed_big() != product.signed_big(),
        };
        (product, overflow)
    }

    /// Unsigned multiplication by two to the power of `amount`.
    #[inline]
    pub fn ushl_overflow(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), !self.is_zero() && amount > self.leading_zeros())
    }

    /// Signed multiplication by two to the power of `amount`.
    #[inline]
    pub fn sshl_overflow(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), !self.is_zero() && amount >= self.sign_bits())
    }

    /// Unsigned addition that stops at the greatest value.
    pub fn uadd_sat(&self, other: &Self) -> Self {
        saturate_unsigned(self.uadd_overflow(other))
    }

    /// Unsigned subtraction that stops at zero.
    pub fn usub_sat(&self, other: &Self) -> Self {
        if self.ult(other) { Self::zero(self.width()) } else { self - other }
    }

    /// Unsigned left shift that stops at the greatest value.
    pub fn ushl_sat(&self, amount: u32) -> Self {
        saturate_unsigned(self.ushl_overflow(amount))
    }

    /// Signed addition that stops at either end.
    pub fn sadd_sat(&self, other: &Self) -> Self {
        self.saturate_signed(self.sadd_overflow(other))
    }

    /// Signed subtraction that stops at either end.
    pub fn ssub_sat(&self, other: &Self) -> Self {
        self.saturate_signed(self.ssub_overflow(other))
    }

    /// Signed left shift that stops at either end.
    pub fn sshl_sat(&self, amount: u32) -> Self {
        self.saturate_signed(self.sshl_overflow(amount))
    }

    /// An overflowing sum, difference or shift has the sign of its first operand.
    fn saturate_signed(&self, (result, overflow): (Self, bool)) -> Self {
        match (overflow, self.is_negative()) {
            (false, _) => result,
            (true, false) => Self::signed_max(self.width()),
            (true, true) => Self::signed_min(self.width()),
        }
    }
}

fn saturate_unsigned((result, overflow): (Int, bool)) -> Int {
    if overflow { Int::all_ones(result.width()) } else { result }
}
