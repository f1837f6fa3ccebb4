//! Fixed-width integers: making them, reading them, and their bits.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};

/// A two's-complement integer of a fixed width, with no sign of its own. Up to 64 bits it is inline.
///
/// The operators wrap, and the operands of a binary operation must have the same width.
/// `Display` prints the signed value, as the text form does.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(pub(super) Repr);

/// A width and a value below two to that power. `Wide` is used exactly when the width passes 64.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Repr {
    Word(u32, u64),
    Wide(u32, Box<BigUint>),
}

use Repr::{Wide, Word};

#[inline]
const fn word_mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

#[inline]
pub(super) const fn word_sext(width: u32, bits: u64) -> i64 {
    let spare = 64 - width;
    (bits.wrapping_shl(spare) as i64).wrapping_shr(spare)
}

fn big_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Int {
    /// `value`, truncated or zero-extended to `width` bits.
    #[inline]
    pub fn new(width: u32, value: u64) -> Self {
        if width <= 64 { Self(Word(width, value & word_mask(width))) } else { Self::from_u128(width, value.into()) }
    }

    /// `value`, truncated or sign-extended to `width` bits.
    #[inline]
    pub fn signed(width: u32, value: i64) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { Self::from_i128(width, value.into()) }
    }

    /// `value`, truncated or zero-extended to `width` bits.
    #[inline]
    pub fn from_u128(width: u32, value: u128) -> Self {
        if width <= 64 { Self(Word(width, value as u64 & word_mask(width))) } else { Self::from_big(width, value) }
    }

    /// `value`, truncated or sign-extended to `width` bits.
    pub fn from_i128(width: u32, value: i128) -> Self {
        if width <= 128 { Self::from_u128(width, value as u128) } else { Self::from_signed_big(width, value.into()) }
    }

    /// An `i1`.
    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self(Word(1, value.into()))
    }

    #[cold]
    pub(super) fn from_big(width: u32, value: impl Into<BigUint>) -> Self {
        let mut value: BigUint = value.into();
        if width <= 64 {
            return Self(Word(width, value.iter_u64_digits().next().unwrap_or(0) & word_mask(width)));
        }
        if value.bits() > width.into() {
            value &= big_mask(width);
        }
        Self(Wide(width, Box::new(value)))
    }

    #[cold]
    pub(super) fn from_signed_big(width: u32, value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Self::from_big(width, magnitude);
        if sign == Sign::Minus { -&magnitude } else { magnitude }
    }

    pub(super) fn big(&self) -> Cow<'_, BigUint> {
        match &self.0 {
            Word(_, bits) => Cow::Owned((*bits).into()),
            Wide(_, bits) => Cow::Borrowed(bits),
        }
    }

    pub(super) fn signed_big(&self) -> BigInt {
        let sign = if self.is_negative() { Sign::Minus } else { Sign::Plus };
        BigInt::from_biguint(sign, self.abs().big().into_owned())
    }

    /// Zero.
    #[inline]
    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    /// One.
    #[inline]
    pub fn one(width: u32) -> Self {
        Self::new(width, 1)
    }

    /// Minus one, which is the greatest unsigned value.
    #[inline]
    pub fn all_ones(width: u32) -> Self {
        Self::low_bits(width, width)
    }

    /// The least signed value: the sign bit alone.
    #[inline]
    pub fn signed_min(width: u32) -> Self {
        Self::one_bit(width, width - 1)
    }

    /// The greatest signed value.
    #[inline]
    pub fn signed_max(width: u32) -> Self {
        Self::low_bits(width, width - 1)
    }

    /// The value with only bit `index` set.
    #[inline]
    pub fn one_bit(width: u32, index: u32) -> Self {
        Self::one(width).shl(index)
    }

    /// The value with its lowest `count` bits set.
    #[inline]
    pub fn low_bits(width: u32, count: u32) -> Self {
        if count <= 64 { Self::new(width, word_mask(count)) } else { Self::from_big(width, big_mask(count.min(width))) }
    }

    /// The value with its highest `count` bits set.
    #[inline]
    pub fn high_bits(width: u32, count: u32) -> Self {
        !&Self::low_bits(width, width.saturating_sub(count))
    }

    /// The value of 64-bit words, the least significant first.
    pub fn from_words(width: u32, words: &[u64]) -> Self {
        match words {
            [word] => Self::new(width, *word),
            _ => Self::from_le_bytes(width, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()),
        }
    }

    /// The value of bytes, the least significant first.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        if bytes.len() <= 8 {
            Self::new(width, bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        } else {
            Self::from_big(width, BigUint::from_bytes_le(bytes))
        }
    }

    /// The value of decimal digits after an optional `-`, wrapped to `width` bits.
    pub fn from_decimal(width: u32, text: &[u8]) -> Option<Self> {
        match text.strip_prefix(b"-") {
            Some(digits) => Self::from_digits(width, digits, 10).map(|magnitude| -&magnitude),
            None => Self::from_digits(width, text, 10),
        }
    }

    /// The value of hexadecimal digits, wrapped to `width` bits.
    pub fn from_hex(width: u32, digits: &[u8]) -> Option<Self> {
        Self::from_digits(width, digits, 16)
    }

    fn from_digits(width: u32, digits: &[u8], radix: u32) -> Option<Self> {
        let word = digits.iter().try_fold(0u64, |word, &digit| {
            Some(word.wrapping_mul(radix.into()).wrapping_add(char::from(digit).to_digit(radix)?.into()))
        })?;
        match digits.len() {
            0 => None,
            length if length <= 16 || width <= 64 => Some(Self::new(width, word)),
            _ => BigUint::parse_bytes(digits, radix).map(|value| Self::from_big(width, value)),
        }
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        let (Word(width, _) | Wide(width, _)) = self.0;
        width
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.0 {
            Word(_, bits) => Some(*bits),
            Wide(_, bits) => u64::try_from(&**bits).ok(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Word(width, bits) => Some(word_sext(width, bits)),
            Wide(..) => self.to_i128().and_then(|value| value.try_into().ok()),
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match &self.0 {
            Word(_, bits) => Some((*bits).into()),
            Wide(_, bits) => u128::try_from(&**bits).ok(),
        }
    }

    /// The signed value, if it fits.
    pub fn to_i128(&self) -> Option<i128> {
        match self.0 {
            Word(width, bits) => Some(word_sext(width, bits).into()),
            Wide(..) => self.signed_big().try_into().ok(),
        }
    }

    /// The unsigned value, or `limit` if that is less. Shift amounts and indices are read with it.
    #[inline]
    pub fn clamped(&self, limit: u32) -> u32 {
        self.to_u64().map_or(limit, |value| value.min(limit.into()) as u32)
    }

    /// The lowest 64 bits.
    #[inline]
    pub fn low_word(&self) -> u64 {
        match &self.0 {
            Word(_, bits) => *bits,
            Wide(_, bits) => bits.iter_u64_digits().next().unwrap_or(0),
        }
    }

    /// As many 64-bit words as the width needs, the least significant first.
    pub fn words(&self) -> impl Iterator<Item = u64> + '_ {
        let high = if let Wide(_, bits) = &self.0 { Some(bits.iter_u64_digits().skip(1)) } else { None };
        let significant = std::iter::once(self.low_word()).chain(high.into_iter().flatten());
        significant.chain(std::iter::repeat(0)).take(self.width().div_ceil(64) as usize)
    }

    /// As many bytes as the width needs, the least significant first.
    pub fn le_bytes(&self) -> impl Iterator<Item = u8> + '_ {
        self.words().flat_map(u64::to_le_bytes).take(self.width().div_ceil(8) as usize)
    }

    /// The unsigned value in decimal.
    pub fn to_unsigned_string(&self) -> String {
        self.big().to_string()
    }

    /// Whether bit `index` is set.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Word(_, bits) => index < 64 && bits >> index & 1 != 0,
            Wide(_, bits) => bits.bit(index.into()),
        }
    }

    /// Whether this is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether this is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether this is -1.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.trailing_ones() == self.width()
    }

    /// Whether the sign bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.width().wrapping_sub(1))
    }

    /// Whether the signed value is above zero.
    #[inline]
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    /// Whether only the sign bit is set.
    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.width()
    }

    /// Whether only the sign bit is clear.
    #[inline]
    pub fn is_signed_max(&self) -> bool {
        !self.is_negative() && self.trailing_ones() + 1 == self.width()
    }

    /// Whether exactly one bit is set.
    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        !self.is_zero() && self.trailing_zeros() + 1 == self.active_bits()
    }

    /// Whether the set bits are one run that starts at bit 0.
    #[inline]
    pub fn is_mask(&self) -> bool {
        !self.is_zero() && self.trailing_ones() == self.active_bits()
    }

    /// Whether every bit set here is set in `other`.
    #[inline]
    pub fn is_subset_of(&self, other: &Self) -> bool {
        &(self & other) == self
    }

    /// The least width that holds the unsigned value.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        match &self.0 {
            Word(_, bits) => 64 - bits.leading_zeros(),
            Wide(_, bits) => bits.bits() as u32,
        }
    }

    /// The least width that holds the signed value.
    #[inline]
    pub fn significant_bits(&self) -> u32 {
        self.width() + 1 - self.sign_bits()
    }

    /// How many of the highest bits equal the sign bit, itself included.
    #[inline]
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// How many of the highest bits are clear.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width() - self.active_bits()
    }

    /// How many of the highest bits are set.
    #[inline]
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    /// How many of the lowest bits are clear.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.0 {
            Word(width, bits) => bits.trailing_zeros().min(*width),
            Wide(width, bits) => bits.trailing_zeros().map_or(*width, |count| count as u32),
        }
    }

    /// How many of the lowest bits are set.
    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        match &self.0 {
            Word(_, bits) => bits.trailing_ones(),
            Wide(_, bits) => bits.trailing_ones() as u32,
        }
    }

    /// How many bits are set.
    #[inline]
    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Word(_, bits) => bits.count_ones(),
            Wide(_, bits) => bits.count_ones() as u32,
        }
    }

    /// Zero-extends, or truncates if `width` is less.
    #[inline]
    pub fn zext(&self, width: u32) -> Self {
        match &self.0 {
            Word(_, bits) => Self::new(width, *bits),
            Wide(_, bits) => Self::from_big(width, (**bits).clone()),
        }
    }

    /// Sign-extends, or truncates if `width` is less.
    #[inline]
    pub fn sext(&self, width: u32) -> Self {
        match self.0 {
            Word(from, bits) => Self::signed(width, word_sext(from, bits)),
            Wide(..) => Self::from_signed_big(width, self.signed_big()),
        }
    }

    /// The lowest `width` bits.
    #[inline]
    pub fn trunc(&self, width: u32) -> Self {
        self.zext(width)
    }

    /// Compares the unsigned values, whatever their widths.
    #[inline]
    pub fn cmp_unsigned(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Word(_, a), Word(_, b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }

    /// Compares the signed values, whatever their widths.
    #[inline]
    pub fn cmp_signed(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (&Word(m, a), &Word(n, b)) => word_sext(m, a).cmp(&word_sext(n, b)),
            _ => self.signed_big().cmp(&other.signed_big()),
        }
    }
}

macro_rules! comparisons {
    ($($name:ident = $order:ident $test:ident,)*) => {
        impl Int {$(
            #[doc = concat!("`icmp ", stringify!($name), "`")]
            #[inline]
            pub fn $name(&self, other: &Self) -> bool {
                self.$order(other).$test()
            }
        )*}
    };
}

comparisons! {
    ult = cmp_unsigned is_lt,
    ule = cmp_unsigned is_le,
    ugt = cmp_unsigned is_gt,
    uge = cmp_unsigned is_ge,
    slt = cmp_signed is_lt,
    sle = cmp_signed is_le,
    sgt = cmp_signed is_gt,
    sge = cmp_signed is_ge,
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => fmt::Display::fmt(&value, f),
            None => fmt::Display::fmt(&self.signed_big(), f),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}

impl fmt::LowerHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&*self.big(), f)
    }
}

impl fmt::UpperHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&*self.big(), f)
    }
}
