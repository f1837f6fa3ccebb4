//! Floating-point numbers of every format, computed in software so that the host does not matter.

use std::cmp::Ordering;
use std::fmt;

use rustc_apfloat::{Float as Soft, FloatConvert, Status, StatusAnd, ieee, ppc};

pub use rustc_apfloat::Round as Rounding;

use super::Int;
use crate::FloatFormat;

/// A floating-point number. Two are equal when their formats and bits are; [`Float::compare`] is IEEE's order.
///
/// Arithmetic rounds to nearest, ties to even, and its operands have one format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    format: FloatFormat,
    /// Low word first. A `u128` would raise the alignment of every constant.
    words: [u64; 2],
}

/// Evaluates `$body` with `$soft` as the software type of a format.
macro_rules! with_format {
    ($format:expr, $soft:ident => $body:expr) => {
        with_format!($format, $soft => $body, { type $soft = ppc::DoubleDouble; $body })
    };
    ($format:expr, $soft:ident => $body:expr, $double_double:expr) => {
        match $format {
            FloatFormat::Half => { type $soft = ieee::Half; $body }
            FloatFormat::BFloat => { type $soft = ieee::BFloat; $body }
            FloatFormat::Single => { type $soft = ieee::Single; $body }
            FloatFormat::Double => { type $soft = ieee::Double; $body }
            FloatFormat::X86Fp80 => { type $soft = ieee::X87DoubleExtended; $body }
            FloatFormat::Quad => { type $soft = ieee::Quad; $body }
            FloatFormat::PpcDoubleDouble => $double_double,
        }
    };
}

/// The parts of a number in one of the formats that fit a word, which tell its class quicker than software floats do.
struct Fields {
    exponent: u64,
    /// Whether the exponent is that of infinities and NaNs.
    is_top: bool,
    /// From the highest bit down.
    fraction: u64,
}

/// Methods that are one expression over the operands' software values.
macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($a:ident $(, $b:ident)*) -> Self = $body:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $b: Self)*) -> Self {
            with_format!(self.format, F => {
                let $a: F = self.soft();
                $(let $b: F = $b.soft();)*
                self.with_bits(Soft::to_bits($body))
            })
        }
    )*};
    ($($(#[$doc:meta])* fn $name:ident($($b:ident),*) rounds as $method:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $b: Self)*, rounding: Rounding) -> Self {
            with_format!(self.format, F => self.with_bits(self.soft::<F>().$method($($b.soft(),)* rounding).value.to_bits()))
        }
    )*};
    ($($(#[$doc:meta])* fn $name:ident($fields:pat) -> bool = $quick:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(self) -> bool {
            let by_software = || with_format!(self.format, F => self.soft::<F>().$name());
            self.fields().map_or_else(by_software, |$fields| $quick)
        }
    )*};
    ($($(#[$doc:meta])* const $name:ident = $body:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(format: FloatFormat) -> Self {
            Self::from_bits(format, with_format!(format, F => F::to_bits($body)))
        }
    )*};
}

impl FloatFormat {
    /// The bits of a significand, the leading one included.
    pub fn precision(self) -> u32 {
        with_format!(self, F => F::PRECISION as u32)
    }

    /// The exponent of the greatest finite value.
    pub fn max_exponent(self) -> i32 {
        with_format!(self, F => F::MAX_EXP)
    }

    /// The exponent of the least normal value.
    pub fn min_exponent(self) -> i32 {
        with_format!(self, F => F::MIN_EXP)
    }
}

#[expect(clippy::should_implement_trait, reason = "IEEE operations are named alike, and most have no operator")]
impl Float {
    /// The number with these bits. A `ppc_fp128` has its larger double in the low 64.
    #[inline]
    pub fn from_bits(format: FloatFormat, bits: u128) -> Self {
        let bits = bits & (u128::MAX >> (128 - format.width()));
        Self { format, words: [bits as u64, (bits >> 64) as u64] }
    }

    /// The format.
    #[inline]
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The bit pattern.
    #[inline]
    pub fn bits(self) -> u128 {
        u128::from(self.words[1]) << 64 | u128::from(self.words[0])
    }

    /// The bit pattern, as an integer of the format's width.
    pub fn to_int_bits(self) -> Int {
        Int::from_u128(self.format.width(), self.bits())
    }

    fn with_bits(self, bits: u128) -> Self {
        Self::from_bits(self.format, bits)
    }

    fn soft<F: Soft>(self) -> F {
        F::from_bits(self.bits())
    }

    /// Positive zero.
    pub fn zero(format: FloatFormat) -> Self {
        Self::from_bits(format, 0)
    }

    /// One.
    pub fn one(format: FloatFormat) -> Self {
        Self::from_f64(format, 1.0)
    }

    methods! {
        /// Positive infinity.
        const infinity = Soft::INFINITY;
        /// The positive quiet NaN with no payload.
        const nan = Soft::qnan(None);
        /// A positive signaling NaN.
        const signaling_nan = Soft::snan(None);
        /// The greatest finite value.
        const largest = Soft::largest();
        /// The least value above zero.
        const smallest = Soft::SMALLEST;
        /// The least normal value above zero.
        const smallest_normal = Soft::smallest_normalized();
    }

    methods! {
        /// Whether this is a NaN.
        fn is_nan(it) -> bool = it.is_top && it.fraction != 0;
        /// Whether this is a signaling NaN.
        fn is_signaling(it) -> bool = it.is_top && it.fraction != 0 && it.fraction >> 63 == 0;
        /// Whether this is an infinity.
        fn is_infinite(it) -> bool = it.is_top && it.fraction == 0;
        /// Whether this is neither an infinity nor a NaN.
        fn is_finite(it) -> bool = !it.is_top;
        /// Whether this is a zero of either sign.
        fn is_zero(it) -> bool = it.exponent == 0 && it.fraction == 0;
        /// Whether this is subnormal.
        fn is_denormal(it) -> bool = it.exponent == 0 && it.fraction != 0;
        /// Whether this is finite, and neither zero nor subnormal.
        fn is_normal(it) -> bool = it.exponent != 0 && !it.is_top;
    }

    /// Whether this is finite and has no fraction.
    pub fn is_integer(self) -> bool {
        with_format!(self.format, F => self.soft::<F>().is_integer())
    }

    #[inline]
    fn fields(self) -> Option<Fields> {
        let (exponent_bits, fraction_bits) = match self.format {
            FloatFormat::Half => (5, 10),
            FloatFormat::BFloat => (8, 7),
            FloatFormat::Single => (8, 23),
            FloatFormat::Double => (11, 52),
            _ => return None,
        };
        let top = (1 << exponent_bits) - 1;
        let exponent = self.words[0] >> fraction_bits & top;
        Some(Fields { exponent, is_top: exponent == top, fraction: self.words[0] << (64 - fraction_bits) })
    }

    methods! {
        /// The sum.
        fn add(a, other) -> Self = (a + other).value;
        /// The difference.
        fn sub(a, other) -> Self = (a - other).value;
        /// The product.
        fn mul(a, other) -> Self = (a * other).value;
        /// The quotient.
        fn div(a, other) -> Self = (a / other).value;
        /// `frem`, which is C's `fmod`.
        fn rem(a, other) -> Self = a.c_fmod(other).value;
        /// IEEE's remainder, which is C's `remainder`.
        fn ieee_rem(a, other) -> Self = a.ieee_rem(other).value;
        /// `self * factor + addend`, rounded once.
        fn mul_add(a, factor, addend) -> Self = a.mul_add(factor, addend).value;
        /// The least value above this one.
        fn next_up(a) -> Self = a.next_up().value;
        /// The greatest value below this one.
        fn next_down(a) -> Self = a.next_down().value;
    }

    methods! {
        /// The sum, rounded in this way.
        fn add_rounded(other) rounds as add_r;
        /// The product, rounded in this way.
        fn mul_rounded(other) rounds as mul_r;
        /// The quotient, rounded in this way.
        fn div_rounded(other) rounds as div_r;
        /// `self * factor + addend`, rounded once in this way.
        fn mul_add_rounded(factor, addend) rounds as mul_add_r;
    }

    /// Whether the sign bit is set, as it may be in a zero or a NaN.
    pub fn is_negative(self) -> bool {
        let sign = if self.format == FloatFormat::PpcDoubleDouble { 63 } else { self.format.width() - 1 };
        self.bits() >> sign & 1 != 0
    }

    /// The same bits with the other sign.
    pub fn neg(self) -> Self {
        let low_sign = if self.format == FloatFormat::PpcDoubleDouble { 1 << 63 } else { 0 };
        self.with_bits(self.bits() ^ 1 << (self.format.width() - 1) ^ low_sign)
    }

    /// The same bits with the sign bit set if `negative`, and clear if not.
    pub fn with_sign(self, negative: bool) -> Self {
        if self.is_negative() == negative { self } else { self.neg() }
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        self.with_sign(false)
    }

    /// The quiet form of a signaling NaN, and any other value as it is.
    pub fn quieted(self) -> Self {
        let precision = if self.format == FloatFormat::PpcDoubleDouble { 53 } else { self.format.precision() };
        if self.is_signaling() { self.with_bits(self.bits() | 1 << (precision - 2)) } else { self }
    }

    /// IEEE's order, in which a NaN has no place and the zeros are equal.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match self.format.width() {
            ..=64 => self.to_f64().partial_cmp(&other.to_f64()),
            _ => with_format!(self.format, F => self.soft::<F>().partial_cmp(&other.soft())),
        }
    }

    /// The integral value that `rounding` picks.
    pub fn round_to_integral(self, rounding: Rounding) -> Self {
        self.with_bits(with_format!(self.format, F => self.soft::<F>().round_to_integral(rounding).value.to_bits()))
    }

    /// `1 / self`, if that is exact and normal.
    pub fn exact_inverse(self) -> Option<Self> {
        with_format!(self.format, F => self.soft::<F>().get_exact_inverse().map(|inverse| self.with_bits(inverse.to_bits())))
    }

    /// This value times two to the power of `exponent`.
    pub fn scale(self, exponent: i32) -> Self {
        self.with_bits(with_format!(self.format, F => self.soft::<F>().scalbn(exponent).to_bits()))
    }

    /// The floor of the magnitude's binary logarithm, if the value is finite and not zero.
    pub fn exponent(self) -> Option<i32> {
        (self.is_finite() && !self.is_zero()).then(|| with_format!(self.format, F => self.soft::<F>().ilogb()))
    }

    /// The correctly rounded square root. That of a `ppc_fp128` is as near as 106 bits allow.
    pub fn sqrt(self) -> Self {
        if self.is_negative() && !self.is_zero() && !self.is_nan() {
            return Self::nan(self.format);
        }
        let Some((significand, exponent)) = self.unpack() else { return self.quieted() };
        // Enough bits that the root has some to round away; the lowest then records whether it was inexact.
        let shift = 240 + (exponent & 1);
        let radicand = significand.big().into_owned() << shift;
        let root = radicand.sqrt();
        let inexact = &root * &root != radicand;
        let root = Int::from_big(256, root) | Int::new(256, inexact.into());
        let (top, dropped) = top_bits(&root);
        let scale = (exponent - shift) / 2 + dropped;
        // Round to odd at the precision of fp128, whose range holds every root, and then once more.
        if self.format == FloatFormat::Quad {
            return Self::from_u128(self.format, top, false).0.scale(scale);
        }
        let odd = top >> 15 | u128::from(top & 0x7fff != 0);
        Self::from_u128(FloatFormat::Quad, odd, false).0.scale(scale + 15).convert(self.format).0
    }

    /// The magnitude as a 113-bit integer times a power of two, if the value is finite and not zero.
    fn unpack(self) -> Option<(Int, i32)> {
        let quad = self.convert(FloatFormat::Quad).0.abs();
        let exponent = quad.exponent()? - 112;
        Some((Int::from_u128(113, quad.scale(-exponent).soft::<ieee::Quad>().to_u128(113).value), exponent))
    }

    /// The nearest value of another format, and whether it is exact. A NaN comes out quiet.
    pub fn convert(self, format: FloatFormat) -> (Self, bool) {
        if format == self.format {
            return (self, true);
        }
        let double = |word: u64| Self::from_bits(FloatFormat::Double, word.into());
        let via_quad = |value: Self| value.convert(FloatFormat::Quad).0;
        let mut lost = false;
        let bits = with_format!(
            self.format,
            From => with_format!(format, To => {
                let result: StatusAnd<To> = self.soft::<From>().convert(&mut lost);
                result.value.to_bits()
            }, {
                let high = self.convert(FloatFormat::Double).0;
                let rest = via_quad(self).sub(via_quad(high));
                let (low, exact) = if high.is_finite() { rest.convert(FloatFormat::Double) } else { (double(0), false) };
                lost = !exact && self.is_finite();
                high.bits() | low.bits() << 64
            }),
            {
                let [high, low] = self.words.map(|word| via_quad(double(word)));
                let sum = if low.is_zero() { high } else { high.add(low) };
                let (result, exact) = sum.convert(format);
                lost = !exact || (sum.is_finite() && sum.sub(high).compare(low) != Some(Ordering::Equal));
                result.bits()
            }
        );
        (Self::from_bits(format, bits), !lost)
    }

    /// The value of `format` that is nearest to `value`.
    pub fn from_f64(format: FloatFormat, value: f64) -> Self {
        Self::from_bits(FloatFormat::Double, value.to_bits().into()).convert(format).0
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        let bias = match self.format {
            FloatFormat::Double => return f64::from_bits(self.words[0]),
            FloatFormat::Half => 15,
            FloatFormat::BFloat | FloatFormat::Single => 127,
            _ => 1023,
        };
        let size = match self.fields() {
            Some(Fields { exponent: 0, fraction: 0, .. }) => 0,
            Some(Fields { is_top: true, fraction: 0, .. }) => f64::INFINITY.to_bits(),
            Some(Fields { exponent: exponent @ 1.., is_top: false, fraction }) => {
                (exponent + 1023 - bias) << 52 | fraction >> 12
            }
            _ => return f64::from_bits(self.convert(FloatFormat::Double).0.words[0]),
        };
        f64::from_bits(u64::from(self.is_negative()) << 63 | size)
    }

    /// The bits of the `double` that the text form writes for a format no wider. A NaN keeps its payload and quiet bit.
    pub fn to_double_bits(self) -> u64 {
        let quiet = if self.is_signaling() { 1 << 51 } else { 0 };
        self.convert(FloatFormat::Double).0.words[0] & !quiet
    }

    /// The reverse of [`Float::to_double_bits`], if `format` holds the value exactly.
    pub fn from_double_bits(format: FloatFormat, bits: u64) -> Option<Self> {
        let double = Self::from_bits(FloatFormat::Double, bits.into());
        let (value, exact) = double.convert(format);
        if double.is_nan() && format.width() < 64 {
            let quiet = if double.is_signaling() { 1 << (format.precision() - 2) } else { 0 };
            let value = value.with_bits(value.bits() & !quiet);
            return (value.to_double_bits() == bits).then_some(value);
        }
        exact.then_some(value)
    }

    /// The value nearest to a decimal or C99 hexadecimal numeral, `inf` or `nan`.
    pub fn parse(format: FloatFormat, text: &str) -> Option<Self> {
        let rounding = Rounding::NearestTiesToEven;
        Some(Self::from_bits(format, with_format!(format, F => F::from_str_r(text, rounding).ok()?.value.to_bits())))
    }

    fn from_u128(format: FloatFormat, magnitude: u128, negative: bool) -> (Self, bool) {
        let result = with_format!(format, F => F::from_u128(magnitude).map(F::to_bits));
        (Self::from_bits(format, result.value).with_sign(negative), result.status == Status::OK)
    }

    /// The value nearest to an integer, and whether it is exact.
    pub fn from_int(format: FloatFormat, value: &Int, signed: bool) -> (Self, bool) {
        let negative = signed && value.is_negative();
        let (top, dropped) = top_bits(&if negative { -value } else { value.clone() });
        let (rounded, exact) = Self::from_u128(format, top, negative);
        let scaled = if dropped == 0 { rounded } else { rounded.scale(dropped) };
        (scaled, exact && scaled.is_finite())
    }

    /// The value rounded towards zero, if an integer of `width` bits holds that.
    pub fn to_int(self, width: u32, signed: bool) -> Option<Int> {
        let whole = self.round_to_integral(Rounding::TowardZero);
        if whole.is_zero() {
            return Some(Int::zero(width));
        }
        let (significand, exponent) = whole.unpack()?;
        if exponent + 113 > width as i32 {
            return None;
        }
        let magnitude = significand.lshr((-exponent).max(0) as u32).zext(width).shl(exponent.max(0) as u32);
        let value = if whole.is_negative() { -magnitude } else { magnitude };
        (whole.is_negative() == (signed && value.is_negative())).then_some(value)
    }
}

/// The highest 128 significant bits, and how many were dropped. The lowest is set if any that were dropped are.
fn top_bits(value: &Int) -> (u128, i32) {
    let dropped = value.active_bits().saturating_sub(128);
    let top = value.lshr(dropped).to_u128().expect("128 bits are left");
    (top | u128::from(value.trailing_zeros() < dropped), dropped as i32)
}

/// Enough decimal digits to tell the value from its neighbours.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        with_format!(self.format, F => fmt::Display::fmt(&self.soft::<F>(), f))
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self} ({:#x})", self.format, self.bits())
    }
}
