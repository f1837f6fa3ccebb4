//! The payloads of `memory` and `captures`. Each displays as the text between its parentheses.

use std::fmt::{self, Display, Formatter};
use std::ops::{BitAnd, BitOr};

use crate::keywords;

keywords! {
    /// What may be done to memory.
    pub enum MemoryAccess {
        None = "none",
        Read = "read",
        Write = "write",
        ReadWrite = "readwrite",
    }
}

impl MemoryAccess {
    /// Whether memory may be read.
    #[inline]
    pub const fn reads(self) -> bool {
        self as u8 & 1 != 0
    }

    /// Whether memory may be written.
    #[inline]
    pub const fn writes(self) -> bool {
        self as u8 & 2 != 0
    }
}

keywords! {
    /// A part of memory. `Other` has no keyword in the text form: it is what an access without a prefix means.
    pub enum MemoryKind {
        Argument = "argmem",
        Inaccessible = "inaccessiblemem",
        Errno = "errnomem",
        Other = "other",
        Target0 = "target_mem0",
        Target1 = "target_mem1",
    }
}

/// An [`MemoryAccess`] for each [`MemoryKind`]. `&` keeps what both sides allow, and `|` what either does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// `memory(none)`
    pub const NONE: Self = Self::all(MemoryAccess::None);
    /// `memory(read)`
    pub const READ: Self = Self::all(MemoryAccess::Read);
    /// `memory(write)`
    pub const WRITE: Self = Self::all(MemoryAccess::Write);
    /// `memory(readwrite)`, which is what no attribute means.
    pub const UNKNOWN: Self = Self::all(MemoryAccess::ReadWrite);

    /// The same access to all of memory.
    pub const fn all(access: MemoryAccess) -> Self {
        Self(access as u16 * 0x555)
    }

    /// An access to one part of memory, and none to the rest.
    pub const fn only(kind: MemoryKind, access: MemoryAccess) -> Self {
        Self::NONE.with(kind, access)
    }

    /// These effects with another access to one part.
    pub const fn with(self, kind: MemoryKind, access: MemoryAccess) -> Self {
        let shift = 2 * kind as u16;
        Self(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    /// The access to one part.
    #[inline]
    pub const fn access(self, kind: MemoryKind) -> MemoryAccess {
        MemoryAccess::ALL[(self.0 >> (2 * kind as u16) & 3) as usize]
    }

    /// Whether any memory may be read.
    #[inline]
    pub const fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    /// Whether any memory may be written.
    #[inline]
    pub const fn writes(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }

    /// Whether all memory but one part is left alone.
    pub const fn touches_only(self, kind: MemoryKind) -> bool {
        self.with(kind, MemoryAccess::None).0 == 0
    }

    /// The encoding: two bits for each part.
    pub const fn bits(self) -> u64 {
        self.0 as u64
    }

    /// The inverse of [`Self::bits`]. Bits with no meaning are ignored.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits as u16 & Self::UNKNOWN.0)
    }
}

impl BitAnd for MemoryEffects {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for MemoryEffects {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Display for MemoryEffects {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let default = self.access(MemoryKind::Other);
        let mut separator = "";
        if default != MemoryAccess::None || *self == Self::NONE {
            f.write_str(default.keyword())?;
            separator = ", ";
        }
        for &kind in MemoryKind::ALL.iter().filter(|&&kind| self.access(kind) != default) {
            write!(f, "{separator}{kind}: {}", self.access(kind))?;
            separator = ", ";
        }
        Ok(())
    }
}

bitflags::bitflags! {
    /// What may be learnt from a pointer.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct CaptureParts: u8 {
        /// Whether it is null.
        const ADDRESS_IS_NULL = 1;
        /// Its address.
        const ADDRESS = 3;
        /// The right to read through it.
        const READ_PROVENANCE = 4;
        /// The right to read and write through it.
        const PROVENANCE = 12;
    }
}

impl CaptureParts {
    /// Each word of the text form but `none`. A word comes before those that it includes.
    pub const WORDS: [(&str, Self); 4] = [
        ("address", Self::ADDRESS),
        ("address_is_null", Self::ADDRESS_IS_NULL),
        ("provenance", Self::PROVENANCE),
        ("read_provenance", Self::READ_PROVENANCE),
    ];
}

impl Display for CaptureParts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut left, mut separator) = (*self, "");
        for (word, parts) in Self::WORDS {
            if left.contains(parts) {
                write!(f, "{separator}{word}")?;
                (left, separator) = (left - parts, ", ");
            }
        }
        if separator.is_empty() { f.write_str("none") } else { Ok(()) }
    }
}

/// The payload of `captures`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Captures {
    /// What escapes in any way but the result.
    pub other: CaptureParts,
    /// What escapes through the result.
    pub result: CaptureParts,
}

impl Captures {
    /// `captures(none)`
    pub const NONE: Self = Self { other: CaptureParts::empty(), result: CaptureParts::empty() };
    /// What no attribute means.
    pub const ALL: Self = Self { other: CaptureParts::all(), result: CaptureParts::all() };

    /// The encoding.
    pub const fn bits(self) -> u64 {
        (self.other.bits() << 4 | self.result.bits()) as u64
    }

    /// The inverse of [`Self::bits`]. Bits with no meaning are ignored.
    pub const fn from_bits(bits: u64) -> Self {
        let bits = bits as u8;
        Self { other: CaptureParts::from_bits_truncate(bits >> 4), result: CaptureParts::from_bits_truncate(bits) }
    }
}

impl Display for Captures {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self { other, result } if other == result => write!(f, "{other}"),
            Self { other, result } if other.is_empty() => write!(f, "ret: {result}"),
            Self { other, result } => write!(f, "{other}, ret: {result}"),
        }
    }
}
