//! Attributes about floating-point values: their classes, and how denormals are treated.

use std::fmt::{self, Display, Formatter};

use super::AttrList;
use crate::{Attrs, Context, FloatFormat, keywords};

bitflags::bitflags! {
    /// A set of floating-point classes, with the bits of `nofpclass` and `llvm.is.fpclass`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct FpClass: u16 {
        /// A signalling NaN.
        const SNAN = 1;
        /// A quiet NaN.
        const QNAN = 1 << 1;
        /// Negative infinity.
        const NEG_INF = 1 << 2;
        /// A negative normal number.
        const NEG_NORMAL = 1 << 3;
        /// A negative subnormal number.
        const NEG_SUBNORMAL = 1 << 4;
        /// Negative zero.
        const NEG_ZERO = 1 << 5;
        /// Positive zero.
        const POS_ZERO = 1 << 6;
        /// A positive subnormal number.
        const POS_SUBNORMAL = 1 << 7;
        /// A positive normal number.
        const POS_NORMAL = 1 << 8;
        /// Positive infinity.
        const POS_INF = 1 << 9;

        /// Any NaN.
        const NAN = Self::SNAN.bits() | Self::QNAN.bits();
        /// Either infinity.
        const INF = Self::NEG_INF.bits() | Self::POS_INF.bits();
        /// Any normal number.
        const NORMAL = Self::NEG_NORMAL.bits() | Self::POS_NORMAL.bits();
        /// Any subnormal number.
        const SUBNORMAL = Self::NEG_SUBNORMAL.bits() | Self::POS_SUBNORMAL.bits();
        /// Either zero.
        const ZERO = Self::NEG_ZERO.bits() | Self::POS_ZERO.bits();
        /// A finite number whose sign bit is set.
        const NEG_FINITE = Self::NEG_NORMAL.bits() | Self::NEG_SUBNORMAL.bits() | Self::NEG_ZERO.bits();
        /// A finite number whose sign bit is clear.
        const POS_FINITE = Self::POS_NORMAL.bits() | Self::POS_SUBNORMAL.bits() | Self::POS_ZERO.bits();
        /// Any finite number.
        const FINITE = Self::NEG_FINITE.bits() | Self::POS_FINITE.bits();
        /// Anything but a NaN whose sign bit is set.
        const NEGATIVE = Self::NEG_FINITE.bits() | Self::NEG_INF.bits();
        /// Anything but a NaN whose sign bit is clear.
        const POSITIVE = Self::POS_FINITE.bits() | Self::POS_INF.bits();
    }
}

impl FpClass {
    /// Each word of the text form. A word comes before those that it includes.
    pub const WORDS: [(&str, Self); 16] = [
        ("all", Self::all()),
        ("nan", Self::NAN),
        ("snan", Self::SNAN),
        ("qnan", Self::QNAN),
        ("inf", Self::INF),
        ("ninf", Self::NEG_INF),
        ("pinf", Self::POS_INF),
        ("zero", Self::ZERO),
        ("nzero", Self::NEG_ZERO),
        ("pzero", Self::POS_ZERO),
        ("sub", Self::SUBNORMAL),
        ("nsub", Self::NEG_SUBNORMAL),
        ("psub", Self::POS_SUBNORMAL),
        ("norm", Self::NORMAL),
        ("nnorm", Self::NEG_NORMAL),
        ("pnorm", Self::POS_NORMAL),
    ];
}

/// The text between the parentheses of `nofpclass`.
impl Display for FpClass {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut left, mut separator) = (*self, "");
        for (word, classes) in Self::WORDS {
            if left.contains(classes) {
                write!(f, "{separator}{word}")?;
                (left, separator) = (left - classes, " ");
            }
        }
        if separator.is_empty() { f.write_str("none") } else { Ok(()) }
    }
}

keywords! {
    /// What happens to a denormal number.
    pub enum DenormalKind {
        Ieee = "ieee",
        PreserveSign = "preserve-sign",
        PositiveZero = "positive-zero",
        Dynamic = "dynamic",
    }
}

/// How a function treats denormal results and operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DenormalMode {
    /// What may happen to a result.
    pub output: DenormalKind,
    /// What happens to an operand.
    pub input: DenormalKind,
}

impl DenormalMode {
    /// Denormals are kept. This is the default.
    pub const IEEE: Self = Self::both(DenormalKind::Ieee);
    /// Denormals become a zero of the same sign.
    pub const PRESERVE_SIGN: Self = Self::both(DenormalKind::PreserveSign);
    /// Nothing is known.
    pub const DYNAMIC: Self = Self::both(DenormalKind::Dynamic);

    /// The same treatment of results and operands.
    pub const fn both(kind: DenormalKind) -> Self {
        Self { output: kind, input: kind }
    }

    /// Reads the value of `"denormal-fp-math"`: `output` or `output,input`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut words = text.splitn(2, |&byte| byte == b',');
        let mut next_or = |default| match words.next() {
            None | Some([]) => Some(default),
            Some(word) => DenormalKind::from_keyword(word),
        };
        let output = next_or(DenormalKind::Ieee)?;
        Some(Self { output, input: next_or(output)? })
    }
}

impl Context {
    /// How a function with these attributes treats the denormals of a format.
    #[inline]
    pub fn denormal_mode(&self, function: AttrList, format: FloatFormat) -> DenormalMode {
        self.fn_attrs(function).denormal_modes[usize::from(format == FloatFormat::Single)]
    }

    /// The modes that attributes give other formats and `float`.
    pub(super) fn stated_denormal_modes(&self, attrs: &Attrs) -> [DenormalMode; 2] {
        let stated =
            |key| attrs.string(self, key).map(|text| DenormalMode::parse(text).unwrap_or(DenormalMode::DYNAMIC));
        let others = stated("denormal-fp-math").unwrap_or(DenormalMode::IEEE);
        [others, stated("denormal-fp-math-f32").unwrap_or(others)]
    }
}
