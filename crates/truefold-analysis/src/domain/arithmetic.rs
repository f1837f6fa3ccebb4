//! What is known about sums, products and quotients. Operands are never empty.

use super::known::{Known, active_bits, low_mask};

/// Which kinds of overflow give poison.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct NoWrap {
    /// `nuw`
    pub unsigned: bool,
    /// `nsw`
    pub signed: bool,
}

impl NoWrap {
    /// The operation wraps.
    pub const NONE: Self = Self { unsigned: false, signed: false };
    /// `nuw` alone.
    pub const UNSIGNED: Self = Self { unsigned: true, signed: false };
    /// `nsw` alone.
    pub const SIGNED: Self = Self { unsigned: false, signed: true };
}

/// Whether an operation's true result lies outside its type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Overflow {
    /// For no operands.
    Never,
    /// For all operands, below the least value.
    AlwaysLow,
    /// For all operands, above the greatest value.
    AlwaysHigh,
    /// Nothing is known.
    Maybe,
}

/// An end of an interval of true results: its wrapped value, and whether it lies below (-1) or above (1) the type.
type End<T> = (T, i8);

/// The ends of the true results, least first.
#[derive(Clone, Copy)]
pub(super) struct Span<T>(pub End<T>, pub End<T>);

impl<T: Copy> Span<T> {
    fn overflow(self) -> Overflow {
        match (self.0.1, self.1.1) {
            (0, 0) => Overflow::Never,
            (1, _) => Overflow::AlwaysHigh,
            (_, -1) => Overflow::AlwaysLow,
            _ => Overflow::Maybe,
        }
    }

    /// The ends, each stopped at the type's own.
    fn saturated(self, min: T, max: T) -> (T, T) {
        let stop = |(value, side): End<T>| [min, value, max][(side + 1) as usize];
        (stop(self.0), stop(self.1))
    }

    /// Bounds on the results. Those of a sum stay in order if both wrap the same way.
    #[inline]
    fn bounds(self, is_sum: bool, no_wrap: bool, min: T, max: T) -> (T, T) {
        match (self.0.1 == self.1.1, no_wrap) {
            (true, _) if self.0.1 == 0 => (self.0.0, self.1.0),
            (true, false) if is_sum => (self.0.0, self.1.0),
            (true, true) => (max, min),
            (false, true) => self.saturated(min, max),
            (_, false) => (min, max),
        }
    }
}

impl Known {
    #[inline]
    fn unsigned_end(&self, (value, wrapped): (u128, bool), side: i8) -> End<u128> {
        (value & self.mask(), if wrapped || value > self.mask() { side } else { 0 })
    }

    #[inline]
    fn signed_end(&self, (value, wrapped): (i128, bool), negative: bool) -> End<i128> {
        let narrow = self.signed(value as u128);
        (narrow, if wrapped || narrow != value { 1 - 2 * i8::from(negative) } else { 0 })
    }

    #[inline]
    fn unsigned_sums(&self, other: &Self) -> Span<u128> {
        let end = |a: u128, b| self.unsigned_end(a.overflowing_add(b), 1);
        Span(end(self.umin, other.umin), end(self.umax, other.umax))
    }

    #[inline]
    fn signed_sums(&self, other: &Self) -> Span<i128> {
        let end = |a: i128, b| self.signed_end(a.overflowing_add(b), a < 0);
        Span(end(self.smin, other.smin), end(self.smax, other.smax))
    }

    #[inline]
    fn unsigned_differences(&self, other: &Self) -> Span<u128> {
        let end = |a: u128, b| self.unsigned_end(a.overflowing_sub(b), -1);
        Span(end(self.umin, other.umax), end(self.umax, other.umin))
    }

    #[inline]
    fn signed_differences(&self, other: &Self) -> Span<i128> {
        let end = |a: i128, b| self.signed_end(a.overflowing_sub(b), a < 0);
        Span(end(self.smin, other.smax), end(self.smax, other.smin))
    }

    pub(super) fn unsigned_products(&self, min: u128, max: u128) -> Span<u128> {
        let end = |a: u128, b| self.unsigned_end(a.overflowing_mul(b), 1);
        Span(end(self.umin, min), end(self.umax, max))
    }

    fn signed_products(&self, other: &Self) -> Span<i128> {
        let end = |a: i128, b: i128| {
            let (value, side) = self.signed_end(a.overflowing_mul(b), (a < 0) != (b < 0));
            (side, value)
        };
        let (a, b) = (end(self.smin, other.smin), end(self.smin, other.smax));
        let (c, d) = (end(self.smax, other.smin), end(self.smax, other.smax));
        let (least, most) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
        Span((least.1, least.0), (most.1, most.0))
    }

    /// The set with these bits whose true results span these intervals.
    #[inline]
    pub(super) fn spanning(self, unsigned: Span<u128>, signed: Span<i128>, is_sum: bool, no_wrap: NoWrap) -> Self {
        let any = Self::any(self.width);
        let (umin, umax) = unsigned.bounds(is_sum, no_wrap.unsigned, 0, any.umax);
        let (smin, smax) = signed.bounds(is_sum, no_wrap.signed, any.smin, any.smax);
        Self { umin, umax, smin, smax, ..self }.reduced()
    }

    /// The bits of `self + other + carry`, where `other` has these `zeros` and `ones`.
    #[inline]
    fn sum_bits(&self, zeros: u128, ones: u128, carry: u128) -> Self {
        // A bit is known if it is in both operands, and the least and the greatest sums carry alike into it.
        let least = self.ones.wrapping_add(ones).wrapping_add(carry);
        let most = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(least ^ most);
        Self { zeros: known & !least, ones: known & least, single_bit: false, ..*self }
    }

    /// `add`
    pub fn add(&self, other: &Self, no_wrap: NoWrap) -> Self {
        let bits = self.sum_bits(other.zeros, other.ones, 0);
        bits.spanning(self.unsigned_sums(other), self.signed_sums(other), true, no_wrap)
    }

    /// Just those bits of `self + number` that are in `wanted`. This is much quicker than [`Self::add`].
    #[inline]
    pub(crate) fn bits_after_adding(&self, number: u128, wanted: u128) -> Self {
        let Self { zeros, ones, width, .. } = self.sum_bits(!number, number, 0);
        if (zeros | ones) & wanted == 0 {
            Self::any(width)
        } else {
            Self::from_bits(width, zeros & wanted, ones & wanted)
        }
    }

    /// `sub`
    pub fn sub(&self, other: &Self, no_wrap: NoWrap) -> Self {
        let bits = self.sum_bits(other.ones, other.zeros, 1);
        let difference = bits.spanning(self.unsigned_differences(other), self.signed_differences(other), true, no_wrap);
        if self.differs_in_a_bit(other) { difference.non_zero() } else { difference }
    }

    #[inline]
    pub(super) fn differs_in_a_bit(&self, other: &Self) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
    }

    /// `sub 0, self`
    pub fn neg(&self, no_wrap: NoWrap) -> Self {
        Self::exactly(self.width, 0).sub(self, no_wrap)
    }

    /// `mul`
    pub fn mul(&self, other: &Self, no_wrap: NoWrap) -> Self {
        // Past its trailing zeros, each factor has a run of known bits. The product has the shorter run.
        let run = |factor: &Self| (factor.zeros | factor.ones).trailing_ones() - factor.trailing_zeros();
        let known = low_mask(self.trailing_zeros() + other.trailing_zeros() + run(self).min(run(other))) & self.mask();
        let low = self.ones.wrapping_mul(other.ones);
        let single_bit = self.single_bit && other.single_bit;
        let bits = Self { zeros: known & !low, ones: known & low, single_bit, ..*self };
        let unsigned = self.unsigned_products(other.umin, other.umax);
        let mut product = bits.spanning(unsigned, self.signed_products(other), false, no_wrap);
        // A negative factor is so large as unsigned that the other is at most one.
        if no_wrap.signed && no_wrap.unsigned && (self.smin > 1 || other.smin > 1) {
            product = product.with_sign(false);
        }
        let keeps_a_bit =
            no_wrap != NoWrap::NONE || self.max_trailing_zeros() + other.max_trailing_zeros() < self.width;
        if self.is_non_zero() && other.is_non_zero() && keeps_a_bit { product.non_zero() } else { product }
    }

    /// `mul` of a value by itself.
    pub fn square(&self, no_wrap: NoWrap) -> Self {
        // An odd square is 1 modulo 8, so the bit above a square's lowest set bit is clear, and so is the next.
        let odd_part = self.trailing_zeros() == self.max_trailing_zeros();
        let clear = 2 | (if odd_part { 6u128 } else { 2 }).unbounded_shl(2 * self.trailing_zeros());
        let square = self.mul(self, no_wrap).with_bits(clear, 0);
        if no_wrap.signed { square.with_sign(false) } else { square }
    }

    /// Whether `add` overflows.
    pub fn add_overflow(&self, other: &Self, signed: bool) -> Overflow {
        if signed { self.signed_sums(other).overflow() } else { self.unsigned_sums(other).overflow() }
    }

    /// Whether `sub` overflows.
    pub fn sub_overflow(&self, other: &Self, signed: bool) -> Overflow {
        if signed { self.signed_differences(other).overflow() } else { self.unsigned_differences(other).overflow() }
    }

    /// Whether `mul` overflows.
    pub fn mul_overflow(&self, other: &Self, signed: bool) -> Overflow {
        if signed {
            self.signed_products(other).overflow()
        } else {
            self.unsigned_products(other.umin, other.umax).overflow()
        }
    }

    /// `llvm.sadd.sat` or `llvm.uadd.sat`
    pub fn add_sat(&self, other: &Self, signed: bool) -> Self {
        self.saturating(signed, self.unsigned_sums(other), self.signed_sums(other))
    }

    /// `llvm.ssub.sat` or `llvm.usub.sat`
    pub fn sub_sat(&self, other: &Self, signed: bool) -> Self {
        let difference = self.saturating(signed, self.unsigned_differences(other), self.signed_differences(other));
        if signed && self.width > 1 && self.differs_in_a_bit(other) { difference.non_zero() } else { difference }
    }

    fn saturating(&self, is_signed: bool, unsigned: Span<u128>, signed: Span<i128>) -> Self {
        let any = Self::any(self.width);
        if is_signed {
            let (min, max) = signed.saturated(any.smin, any.smax);
            any.with_signed(min, max)
        } else {
            let (min, max) = unsigned.saturated(0, any.umax);
            any.with_unsigned(min, max)
        }
    }

    /// `llvm.abs`. Its result, read as unsigned, is the true magnitude.
    pub fn abs(&self, min_is_poison: bool) -> Self {
        let no_wrap = NoWrap { unsigned: false, signed: min_is_poison };
        let magnitude = self.by_sign(|part, negative| if negative { part.neg(no_wrap) } else { part });
        Self { single_bit: magnitude.single_bit || self.single_bit, ..magnitude }
    }

    /// Joins what `case` makes of the non-negative members and of the negative ones.
    fn by_sign(&self, case: impl Fn(Self, bool) -> Self) -> Self {
        let part = |negative| {
            let part = self.with_sign(negative);
            if part.is_empty() { part } else { case(part, negative) }
        };
        part(false).join(&part(true))
    }

    /// `udiv`
    pub fn udiv(&self, divisor: &Self, exact: bool) -> Self {
        let Some(least) = self.umin.checked_div(divisor.umax) else { return Self::empty(self.width) };
        let quotient = Self::from_unsigned(self.width, least, self.umax / divisor.umin.max(1));
        if !exact {
            return quotient;
        }
        let clear = low_mask(self.trailing_zeros().saturating_sub(divisor.max_trailing_zeros()));
        let quotient = Self { single_bit: self.single_bit, ..quotient }.with_bits(clear, self.ones & 1);
        if self.is_non_zero() { quotient.non_zero() } else { quotient }
    }

    /// `sdiv`
    pub fn sdiv(&self, divisor: &Self, exact: bool) -> Self {
        self.by_sign(|dividend, negative| {
            divisor.by_sign(|divisor, by_negative| match dividend.abs(false).udiv(&divisor.abs(false), exact) {
                magnitude if negative == by_negative || magnitude.is_empty() => magnitude.with_sign(false),
                magnitude => magnitude.neg(NoWrap::NONE),
            })
        })
    }

    /// `urem`
    pub fn urem(&self, divisor: &Self) -> Self {
        let Some(most) = divisor.umax.checked_sub(1) else { return Self::empty(self.width) };
        if self.umax < divisor.umin.max(1u128.unbounded_shl(divisor.trailing_zeros())) {
            return *self;
        }
        self.kept_by_remainder(divisor).with_unsigned(0, most.min(self.umax))
    }

    /// `srem`
    pub fn srem(&self, divisor: &Self) -> Self {
        let divisor_size = divisor.abs(false);
        let remainder = self.by_sign(|dividend, negative| match dividend.abs(false).urem(&divisor_size) {
            magnitude if negative && !magnitude.is_empty() => magnitude.neg(NoWrap::NONE),
            magnitude => magnitude,
        });
        remainder.meet(&self.kept_by_remainder(divisor))
    }

    /// Taking away multiples of the divisor leaves the bits below its lowest set bit alone.
    fn kept_by_remainder(&self, divisor: &Self) -> Self {
        let kept = low_mask(divisor.trailing_zeros());
        Self::from_bits(self.width, self.zeros & kept, self.ones & kept)
    }

    /// `llvm.ctpop`
    pub fn count_ones(&self) -> Self {
        let least = self.ones.count_ones().max(self.is_non_zero().into());
        let most = if self.single_bit { 1 } else { self.possible_ones().count_ones() };
        Self::from_unsigned(self.width, least.into(), most.into())
    }

    /// `llvm.ctlz`
    pub fn count_leading_zeros(&self, zero_is_poison: bool) -> Self {
        let operand = if zero_is_poison { self.non_zero() } else { *self };
        Self::from_unsigned(self.width, operand.leading_zeros().into(), (self.width - active_bits(operand.umin)).into())
    }

    /// `llvm.cttz`
    pub fn count_trailing_zeros(&self, zero_is_poison: bool) -> Self {
        let operand = if zero_is_poison { self.non_zero() } else { *self };
        Self::from_unsigned(self.width, operand.trailing_zeros().into(), operand.max_trailing_zeros().into())
    }
}
