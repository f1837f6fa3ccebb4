//! Attributes of functions, calls, results, parameters and global variables.
//!
//! An [`AttrSet`] holds those of one place, and an [`AttrList`] those of a whole function or call.

mod effects;
mod float;
mod kind;
mod list;
mod set;
#[cfg(test)]
mod tests;

pub use effects::{CaptureParts, Captures, MemoryAccess, MemoryEffects, MemoryKind};
pub use float::{DenormalKind, DenormalMode, FpClass};
pub use kind::{AttrKind, AttrMask, AttrPayload};
pub use list::{AttrList, Place};
pub use set::{AttrSet, Attrs};

use crate::intern::Interner;
use crate::{Align, Int, Symbol, Type};

#[derive(Default)]
pub(crate) struct AttributeTables {
    sets: Interner<Attrs>,
    lists: Interner<list::ListData>,
    additions: Interner<list::Addition>,
}

impl AttributeTables {
    pub fn settle(&mut self) {
        self.sets.settle();
        self.lists.settle();
    }
}

/// One attribute. The variant must be the one that the kind's [`AttrPayload`] names.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// A keyword alone.
    Flag(AttrKind),
    /// `byval(T)` and the like.
    Type(AttrKind, Type),
    /// A payload in the encoding that bitcode uses: alignments are in bytes, and `uwtable` is 1 if `sync`, else 2.
    /// The constructors below and the getters of [`Attrs`] know the others.
    Int(AttrKind, u64),
    /// `range(iN lower, upper)`: from `lower` up to but not including `upper`, wrapping round.
    Range(Int, Int),
    /// `initializes((start, end), ...)`
    Initializes(Box<[(i64, i64)]>),
    /// `"key"="value"`. The value of a lone `"key"` is the empty string.
    String(Symbol, Symbol),
}

impl Attribute {
    /// The kind of any attribute but a string.
    #[inline]
    pub fn kind(&self) -> Option<AttrKind> {
        match *self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) => Some(kind),
            Self::Range(..) => Some(AttrKind::Range),
            Self::Initializes(_) => Some(AttrKind::Initializes),
            Self::String(..) => None,
        }
    }

    /// `allocsize(size)` or `allocsize(size, count)`, which name parameters.
    pub fn alloc_size(size: u32, count: Option<u32>) -> Self {
        Self::Int(AttrKind::AllocSize, u64::from(size) << 32 | u64::from(count.unwrap_or(u32::MAX)))
    }

    /// `vscale_range(min, max)`
    pub fn vscale_range(min: u32, max: Option<u32>) -> Self {
        Self::Int(AttrKind::VScaleRange, u64::from(min) << 32 | u64::from(max.unwrap_or(0)))
    }

    /// Whether a payload of zero makes this the same as no attribute.
    fn is_vacuous(&self) -> bool {
        use AttrKind::*;
        matches!(
            self,
            Self::Int(
                Align | AlignStack | Dereferenceable | DereferenceableOrNull | NoFpClass | UwTable | VScaleRange,
                0
            )
        )
    }
}

impl From<AttrKind> for Attribute {
    fn from(kind: AttrKind) -> Self {
        Self::Flag(kind)
    }
}

impl From<Align> for Attribute {
    fn from(align: Align) -> Self {
        Self::Int(AttrKind::Align, align.bytes())
    }
}

impl From<MemoryEffects> for Attribute {
    fn from(effects: MemoryEffects) -> Self {
        Self::Int(AttrKind::Memory, effects.bits())
    }
}

impl From<Captures> for Attribute {
    fn from(captures: Captures) -> Self {
        Self::Int(AttrKind::Captures, captures.bits())
    }
}

impl From<FpClass> for Attribute {
    /// `nofpclass` of these classes.
    fn from(excluded: FpClass) -> Self {
        Self::Int(AttrKind::NoFpClass, excluded.bits().into())
    }
}

impl From<AllocKind> for Attribute {
    fn from(kind: AllocKind) -> Self {
        Self::Int(AttrKind::AllocKind, kind.bits())
    }
}

bitflags::bitflags! {
    /// The payload of `allockind`.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct AllocKind: u64 {
        /// Returns a new block.
        const ALLOC = 1;
        /// Resizes its `allocptr` argument.
        const REALLOC = 2;
        /// Frees its `allocptr` argument.
        const FREE = 4;
        /// New memory has no value.
        const UNINITIALIZED = 8;
        /// New memory is zero.
        const ZEROED = 16;
        /// The block is aligned to the `allocalign` argument.
        const ALIGNED = 32;
    }
}

impl AllocKind {
    /// Each word of the text form, in the order in which they are printed.
    pub const WORDS: [(&str, Self); 6] = [
        ("alloc", Self::ALLOC),
        ("realloc", Self::REALLOC),
        ("free", Self::FREE),
        ("uninitialized", Self::UNINITIALIZED),
        ("zeroed", Self::ZEROED),
        ("aligned", Self::ALIGNED),
    ];
}
