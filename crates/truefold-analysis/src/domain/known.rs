//! What is known about an integer: some of its bits, and its bounds as an unsigned and as a signed number.

use std::fmt;

use truefold_ir::Int;

/// A set of integers of one width, at most [`Known::MAX_WIDTH`]: those that have certain bits, and lie
/// within both an unsigned and a signed interval. Each part is tightened by the others.
///
/// Sign bits, non-zero and alignment are all read from it. The empty set describes a value that is always poison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    pub(super) zeros: u128,
    pub(super) ones: u128,
    pub(super) umin: u128,
    pub(super) umax: u128,
    pub(super) smin: i128,
    pub(super) smax: i128,
    pub(super) width: u32,
    /// At most one bit is set.
    pub(super) single_bit: bool,
}

/// The lowest `count` bits.
#[inline]
pub const fn low_mask(count: u32) -> u128 {
    // A table is a third of the instructions of a shift by a variable at this size.
    const MASKS: &[u128; 129] = &{
        let (mut masks, mut count) = ([0; 129], 1);
        while count < masks.len() {
            masks[count] = masks[count - 1] << 1 | 1;
            count += 1;
        }
        masks
    };
    MASKS[if count < 128 { count as usize } else { 128 }]
}

/// The least width that holds `value`.
#[inline]
pub(crate) const fn active_bits(value: u128) -> u32 {
    128 - value.leading_zeros()
}

/// [`Known::reduced`] in integers of one size. It runs at every step of every analysis, mostly on widths that fit a word.
macro_rules! reduction {
    ($name:ident, $unsigned:ty, $signed:ty) => {
        fn $name(&self) -> Self {
            let mask = <$unsigned>::MAX >> (<$unsigned>::BITS - self.width);
            let (sign, zeros, ones) = (mask ^ mask >> 1, self.zeros as $unsigned, self.ones as $unsigned);
            let (umin, umax) = (self.umin as $unsigned, self.umax as $unsigned);
            let (smin, smax) = (self.smin as $signed, self.smax as $signed);
            let (least, most) = (ones & !sign, !zeros & mask & !sign);
            // The two intervals meet in at most one run of non-negative numbers and one of negative numbers.
            let low = (umin.max(least).max(smin.max(0) as $unsigned), umax.min(most).min(smax as $unsigned));
            let unit = zeros & !zeros.wrapping_add(1) & !sign;
            let low = (low.0.saturating_add(unit) & !unit, low.1);
            let high = (
                umin.max(least | sign).max(smin as $unsigned & mask),
                umax.min(most | sign).min(smax.min(-1) as $unsigned & mask),
            );
            let has_low = smax >= 0 && ones & sign == 0 && low.0 <= low.1;
            let has_high = smin < 0 && zeros & sign == 0 && high.0 <= high.1;
            let (umin, umax, smin, smax) = match (has_low, has_high) {
                (true, true) => (low.0, high.1, high.0 | !mask, low.1),
                (true, false) => (low.0, low.1, low.0, low.1),
                (false, true) => (high.0, high.1, high.0 | !mask, high.1 | !mask),
                (false, false) => return Self::empty(self.width),
            };
            let shared = mask & !<$unsigned>::MAX.unbounded_shr((umin ^ umax).leading_zeros());
            let (zeros, ones) = (zeros | shared & !umin, ones | shared & umin);
            if zeros & ones != 0 {
                return Self::empty(self.width);
            }
            let possible = mask & !zeros;
            Self {
                zeros: zeros.into(),
                ones: ones.into(),
                umin: umin.into(),
                umax: umax.into(),
                smin: (smin as $signed).into(),
                smax: (smax as $signed).into(),
                width: self.width,
                single_bit: self.single_bit || possible & possible.wrapping_sub(1) == 0,
            }
        }
    };
}

impl Known {
    /// Nothing is known about wider integers.
    pub const MAX_WIDTH: u32 = 128;

    /// Every integer of the width.
    #[inline]
    pub fn any(width: u32) -> Self {
        let umax = low_mask(width);
        let smax = (umax >> 1) as i128;
        Self { zeros: 0, ones: 0, umin: 0, umax, smin: !smax, smax, width, single_bit: width == 1 }
    }

    /// No integer at all.
    #[inline]
    pub fn empty(width: u32) -> Self {
        let Self { umax, smin, smax, .. } = Self::any(width);
        Self { zeros: umax, ones: umax, umin: umax, umax: 0, smin: smax, smax: smin, width, single_bit: true }
    }

    /// Just the low `width` bits of `value`.
    #[inline]
    pub fn exactly(width: u32, value: u128) -> Self {
        let any = Self::any(width);
        let (value, signed) = (value & any.umax, any.signed(value));
        let single_bit = value & value.wrapping_sub(1) == 0;
        Self {
            zeros: value ^ any.umax,
            ones: value,
            umin: value,
            umax: value,
            smin: signed,
            smax: signed,
            width,
            single_bit,
        }
    }

    /// Just `value`, unless it is too wide.
    #[inline]
    pub fn of(value: &Int) -> Option<Self> {
        if value.width() > Self::MAX_WIDTH { None } else { Some(Self::exactly(value.width(), value.to_u128()?)) }
    }

    /// The integers in which `zeros` are clear and `ones` are set.
    #[inline]
    pub fn from_bits(width: u32, zeros: u128, ones: u128) -> Self {
        Self::any(width).with_bits(zeros, ones)
    }

    /// The integers from `min` to `max`, unsigned.
    #[inline]
    pub fn from_unsigned(width: u32, min: u128, max: u128) -> Self {
        Self::any(width).with_unsigned(min, max)
    }

    /// The members in which `zeros` are clear and `ones` are set.
    #[inline]
    pub fn with_bits(self, zeros: u128, ones: u128) -> Self {
        Self { zeros: self.zeros | zeros & self.mask(), ones: self.ones | ones & self.mask(), ..self }.reduced()
    }

    /// The members from `min` to `max`, unsigned.
    #[inline]
    pub fn with_unsigned(self, min: u128, max: u128) -> Self {
        Self { umin: self.umin.max(min), umax: self.umax.min(max), ..self }.reduced()
    }

    /// The members from `min` to `max`, signed.
    #[inline]
    pub fn with_signed(self, min: i128, max: i128) -> Self {
        Self { smin: self.smin.max(min), smax: self.smax.min(max), ..self }.reduced()
    }

    /// The members other than zero.
    pub fn non_zero(self) -> Self {
        self.with_unsigned(1u128.unbounded_shl(self.trailing_zeros()).max(1), u128::MAX)
    }

    /// The members with this sign.
    #[inline]
    pub fn with_sign(self, negative: bool) -> Self {
        if negative { self.with_signed(i128::MIN, -1) } else { self.with_signed(0, i128::MAX) }
    }

    /// The members that have at most one bit set.
    pub fn with_single_bit(self) -> Self {
        Self { single_bit: true, ..self }.with_unsigned(0, self.sign_bit())
    }

    /// Tightens each part by the others.
    #[inline]
    pub(super) fn reduced(self) -> Self {
        // A bound may have been set beyond the width, and so beyond a word.
        let beyond =
            (self.umin | self.umax) >> 64 != 0 || [self.smin, self.smax].iter().any(|&end| i64::try_from(end).is_err());
        let fits_word = self.width <= 64 && !beyond;
        if fits_word { self.reduced_in_words() } else { self.reduced_in_full() }
    }

    reduction!(reduced_in_words, u64, i64);
    reduction!(reduced_in_full, u128, i128);

    /// The integers in both sets.
    #[inline]
    pub fn meet(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.min(other.umax),
            smin: self.smin.max(other.smin),
            smax: self.smax.min(other.smax),
            width: self.width,
            single_bit: self.single_bit | other.single_bit,
        }
        .reduced()
    }

    /// The least set that holds both.
    #[inline]
    pub fn join(&self, other: &Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
            width: self.width,
            single_bit: self.single_bit & other.single_bit,
        }
    }

    /// A set that holds both, and gives up on whatever `next` has changed, so that a loop's iteration ends soon.
    pub fn widen(&self, next: &Self) -> Self {
        let (any, both) = (Self::any(self.width), self.join(next));
        let lost = (self.zeros ^ both.zeros) | (self.ones ^ both.ones);
        // Carries run upwards, so the bits below the lowest lost one tend to stay. The intervals restore high ones.
        let kept = low_mask(lost.trailing_zeros());
        Self {
            zeros: both.zeros & kept,
            ones: both.ones & kept,
            umin: if both.umin < self.umin { both.umin.min(1) } else { self.umin },
            umax: if both.umax > self.umax { any.umax } else { self.umax },
            smin: if both.smin >= self.smin {
                self.smin
            } else if both.smin >= 0 {
                0
            } else {
                any.smin
            },
            smax: if both.smax <= self.smax {
                self.smax
            } else if both.smax < 0 {
                -1
            } else {
                any.smax
            },
            ..both
        }
        .reduced()
    }

    /// Whether this says all that `other` does.
    #[inline]
    pub fn implies(&self, other: &Self) -> bool {
        self.join(other) == *other
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: u128) -> bool {
        Self::exactly(self.width, value).implies(self)
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// All the bits of the width.
    #[inline]
    pub fn mask(&self) -> u128 {
        low_mask(self.width)
    }

    /// The highest bit of the width.
    #[inline]
    pub fn sign_bit(&self) -> u128 {
        self.mask() ^ self.mask() >> 1
    }

    /// The signed value of the low bits of `value`.
    #[inline]
    pub fn signed(&self, value: u128) -> i128 {
        (value & self.mask() ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i128
    }

    /// The low bits of `value` as an integer of the width.
    #[inline]
    pub fn int(&self, value: u128) -> Int {
        Int::from_u128(self.width, value)
    }

    /// The bits that are clear in every member.
    #[inline]
    pub fn zeros(&self) -> u128 {
        self.zeros
    }

    /// The bits that are set in every member.
    #[inline]
    pub fn ones(&self) -> u128 {
        self.ones
    }

    /// The bits that may be set.
    #[inline]
    pub fn possible_ones(&self) -> u128 {
        self.zeros ^ self.mask()
    }

    /// The unsigned lower bound.
    #[inline]
    pub fn umin(&self) -> u128 {
        self.umin
    }

    /// The unsigned upper bound.
    #[inline]
    pub fn umax(&self) -> u128 {
        self.umax
    }

    /// The signed lower bound.
    #[inline]
    pub fn smin(&self) -> i128 {
        self.smin
    }

    /// The signed upper bound.
    #[inline]
    pub fn smax(&self) -> i128 {
        self.smax
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.umin > self.umax
    }

    /// Whether nothing is known.
    #[inline]
    pub fn is_any(&self) -> bool {
        *self == Self::any(self.width)
    }

    /// The only member, if there is just one.
    #[inline]
    pub fn constant(&self) -> Option<u128> {
        (self.umin == self.umax).then_some(self.umin)
    }

    /// Whether zero is no member.
    #[inline]
    pub fn is_non_zero(&self) -> bool {
        self.umin > 0
    }

    /// Whether the sign bit is clear.
    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.smin >= 0
    }

    /// Whether the sign bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.smax < 0
    }

    /// Whether exactly one bit is set, or with `or_zero` at most one.
    #[inline]
    pub fn is_power_of_two(&self, or_zero: bool) -> bool {
        self.single_bit && (or_zero || self.is_non_zero())
    }

    /// How many of the lowest bits are clear, at least.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many of the lowest bits are clear, at most.
    pub fn max_trailing_zeros(&self) -> u32 {
        let highest = if self.is_non_zero() { active_bits(self.umax).saturating_sub(1) } else { self.width };
        self.ones.trailing_zeros().min(highest)
    }

    /// How many of the highest bits are clear, at least.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width - active_bits(self.umax)
    }

    /// How many of the highest bits equal the sign bit, at least. It counts itself.
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        self.width - active_bits((self.smax.max(0) | !self.smin.min(-1)) as u128)
    }
}

/// As in `0b0???00, 4 to 28`, leaving out what says nothing new.
impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("poison");
        }
        if self.constant().is_some() {
            return write!(f, "{}", self.smin);
        }
        let digit = |bit: u32| ['?', '0', '1'][((self.zeros >> bit & 1) + 2 * (self.ones >> bit & 1)) as usize];
        write!(f, "0b{}", (0..self.width).rev().map(digit).collect::<String>())?;
        let bits = Self::from_bits(self.width, self.zeros, self.ones);
        if (self.smin, self.smax) != (bits.smin, bits.smax) {
            write!(f, ", {} to {}", self.smin, self.smax)?;
        }
        if self.smin < 0 && self.smax >= 0 && (self.umin, self.umax) != (bits.umin, bits.umax) {
            write!(f, ", {} to {} unsigned", self.umin, self.umax)?;
        }
        if self.single_bit && !bits.single_bit {
            f.write_str(", at most one bit set")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
