//! Alignments.

/// A power of two from 1 to 2<sup>32</sup>, in bytes. The default is 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const ONE: Self = Self(0);
    /// The largest alignment that LLVM allows.
    pub const MAX: Self = Self(32);

    /// The alignment of this many bytes, if there is one.
    #[inline]
    pub const fn from_bytes(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros() as u64) } else { None }
    }

    /// The alignment of `1 << log2` bytes, if there is one.
    #[inline]
    pub const fn from_log2(log2: u64) -> Option<Self> {
        if log2 <= Self::MAX.0 as u64 { Some(Self(log2 as u8)) } else { None }
    }

    /// The alignment of an address with this many low zero bits, at most [`Self::MAX`].
    #[inline]
    pub fn from_trailing_zeros(zeros: u32) -> Self {
        Self::from_log2(zeros.into()).unwrap_or(Self::MAX)
    }

    /// The number of bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The number of low zero bits.
    #[inline]
    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The alignment that is left at an offset from an address with this one.
    #[inline]
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::from_trailing_zeros(offset.trailing_zeros()))
    }
}

impl std::fmt::Display for Align {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.bytes().fmt(f)
    }
}
