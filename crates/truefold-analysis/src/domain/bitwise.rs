//! What is known about the results of logic, shifts and casts. Operands are never empty.

use super::NoWrap;
use super::arithmetic::Span;
use super::known::{Known, low_mask};

impl Known {
    /// Every integer with as many sign bits as both operands have, which no bitwise operation loses.
    #[inline]
    fn with_shared_sign_bits(&self, other: &Self) -> Self {
        let smax = self.mask().unbounded_shr(self.sign_bits().min(other.sign_bits())) as i128;
        Self { smin: !smax, smax, single_bit: false, ..Self::any(self.width) }
    }

    /// `xor self, -1`
    pub fn not(&self) -> Self {
        let (umin, umax) = (self.umax ^ self.mask(), self.umin ^ self.mask());
        let (smin, smax) = (!self.smax, !self.smin);
        Self { zeros: self.ones, ones: self.zeros, umin, umax, smin, smax, width: self.width, single_bit: false }
            .reduced()
    }

    /// `and`
    pub fn and(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones & other.ones,
            umax: self.umax.min(other.umax),
            single_bit: self.single_bit || other.single_bit,
            ..self.with_shared_sign_bits(other)
        }
        .reduced()
    }

    /// `or`
    pub fn or(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.saturating_add(other.umax),
            ..self.with_shared_sign_bits(other)
        }
        .reduced()
    }

    /// `xor`
    pub fn xor(&self, other: &Self) -> Self {
        if other.ones == self.mask() {
            return self.not();
        }
        Self {
            zeros: self.zeros & other.zeros | self.ones & other.ones,
            ones: self.zeros & other.ones | self.ones & other.zeros,
            ..self.with_shared_sign_bits(other)
        }
        .reduced()
    }

    /// The least and the greatest amount that a shift by this value can have without giving poison.
    #[inline]
    fn amounts(&self, limit: u32) -> Option<(u32, u32)> {
        let limit = limit.min(self.width - 1).into();
        (self.umin <= limit).then(|| (self.umin as u32, self.umax.min(limit) as u32))
    }

    /// The zeros and ones that `shift` gives for every member of `amount` from `least` to `most`.
    #[inline]
    fn common_bits(&self, amount: &Self, (least, most): (u32, u32), shift: impl Fn(u32) -> (u128, u128)) -> Self {
        let (mut zeros, mut ones) = (self.mask(), self.mask());
        for by in (least..=most).filter(|by| by & amount.zeros as u32 == 0 && !by & amount.ones as u32 == 0) {
            let shifted = shift(by);
            (zeros, ones) = (zeros & shifted.0, ones & shifted.1);
            // If no bit of the value is known, a longer shift only brings in more zeros.
            if zeros | ones == 0 || self.zeros | self.ones == 0 {
                break;
            }
        }
        Self { zeros, ones, single_bit: false, ..Self::any(self.width) }
    }

    /// `shl`
    pub fn shl(&self, amount: &Self, no_wrap: NoWrap) -> Self {
        let room = if no_wrap.unsigned { self.umin.leading_zeros() - (128 - self.width) } else { self.width };
        let Some((least, most)) = amount.amounts(room) else { return Self::empty(self.width) };
        let bits = self.common_bits(amount, (least, most), |by| (self.zeros << by | low_mask(by), self.ones << by));
        let end = |value: i128, by: u32| {
            let shifted = self.signed((value << by) as u128);
            (shifted, if shifted >> by == value { 0 } else { value.signum() as i8 })
        };
        let (down, up) = (if self.smin < 0 { most } else { least }, if self.smax < 0 { least } else { most });
        let signed = Span(end(self.smin, down), end(self.smax, up));
        let unsigned = self.unsigned_products(1 << least, 1 << most);
        let result = Self { single_bit: self.single_bit, ..bits }.spanning(unsigned, signed, false, no_wrap);
        // The bits that go are zeros, and copies of the sign.
        let result = if no_wrap.signed && no_wrap.unsigned && least > 0 { result.with_sign(false) } else { result };
        let keeps_a_bit = no_wrap != NoWrap::NONE || self.max_trailing_zeros() + most < self.width;
        if self.is_non_zero() && keeps_a_bit { result.non_zero() } else { result }
    }

    /// The amounts of a right shift. An exact one drops no set bit.
    fn right_amounts(&self, amount: &Self, exact: bool) -> Option<(u32, u32)> {
        amount.amounts(if exact { self.max_trailing_zeros() } else { self.width })
    }

    /// `lshr`
    pub fn lshr(&self, amount: &Self, exact: bool) -> Self {
        let Some((least, most)) = self.right_amounts(amount, exact) else { return Self::empty(self.width) };
        let bits = self.common_bits(amount, (least, most), |by| (!(self.possible_ones() >> by), self.ones >> by));
        let umin = (self.umin >> most).max((exact && self.is_non_zero()).into());
        Self { umin, umax: self.umax >> least, single_bit: self.single_bit, ..bits }.reduced()
    }

    /// `ashr`
    pub fn ashr(&self, amount: &Self, exact: bool) -> Self {
        let Some((least, most)) = self.right_amounts(amount, exact) else { return Self::empty(self.width) };
        let (zeros, ones) = (self.signed(self.zeros), self.signed(self.ones));
        let bits = self.common_bits(amount, (least, most), |by| ((zeros >> by) as u128, (ones >> by) as u128));
        let smin = self.smin >> if self.smin < 0 { least } else { most };
        let smax = self.smax >> if self.smax < 0 { most } else { least };
        Self { umin: (exact && self.is_non_zero()).into(), smin, smax, ..bits }.reduced()
    }

    /// The high half of `self:low` shifted left by `amount`, which is at most the width.
    pub fn funnel_left(&self, low: &Self, amount: u32) -> Self {
        let funnel = |high: u128, low: u128| high.unbounded_shl(amount) | low.unbounded_shr(self.width - amount);
        Self::from_bits(self.width, funnel(self.zeros, low.zeros), funnel(self.ones, low.ones))
    }

    /// What survives any rearrangement of the bits.
    pub fn permuted(&self) -> Self {
        let any = Self::any(self.width);
        Self { umin: self.umin.min(1), umax: self.umax.max(any.umax - 1), single_bit: self.single_bit, ..any }.reduced()
    }

    /// `llvm.bswap`
    pub fn swap_bytes(&self) -> Self {
        self.reversed(u128::swap_bytes)
    }

    /// `llvm.bitreverse`
    pub fn reverse_bits(&self) -> Self {
        self.reversed(u128::reverse_bits)
    }

    fn reversed(&self, reverse: fn(u128) -> u128) -> Self {
        let spare = 128 - self.width;
        self.permuted().with_bits(reverse(self.zeros) >> spare, reverse(self.ones) >> spare)
    }

    /// `zext`, or `trunc` if `width` is less.
    pub fn zext(&self, width: u32) -> Self {
        if width <= self.width {
            return self.trunc(width, NoWrap::NONE);
        }
        let zeros = self.zeros | low_mask(width) & !self.mask();
        Self { zeros, smin: self.umin as i128, smax: self.umax as i128, width, ..*self }
    }

    /// `sext`, or `trunc` if `width` is less.
    pub fn sext(&self, width: u32) -> Self {
        if width <= self.width {
            return self.trunc(width, NoWrap::NONE);
        }
        let [zeros, ones, umin, umax] =
            [self.zeros, self.ones, self.umin, self.umax].map(|bits| self.signed(bits) as u128 & low_mask(width));
        Self { zeros, ones, umin, umax, width, single_bit: self.single_bit && self.is_non_negative(), ..*self }
    }

    /// `trunc`
    pub fn trunc(&self, width: u32, no_wrap: NoWrap) -> Self {
        if width == self.width {
            return *self;
        }
        let any = Self::any(width);
        let mut from = if no_wrap.unsigned { self.with_unsigned(0, any.umax) } else { *self };
        if no_wrap.signed {
            from = from.with_signed(any.smin, any.smax);
        }
        if from.is_empty() {
            return Self::empty(width);
        }
        let mut to =
            Self { zeros: from.zeros & any.umax, ones: from.ones & any.umax, single_bit: from.single_bit, ..any };
        let fits_signed = from.smin >= any.smin && from.smax <= any.smax;
        if fits_signed || from.umin >> width == from.umax >> width {
            (to.umin, to.umax) = (from.umin & any.umax, from.umax & any.umax);
        }
        if fits_signed {
            (to.smin, to.smax) = (from.smin, from.smax);
        }
        to.reduced()
    }
}
