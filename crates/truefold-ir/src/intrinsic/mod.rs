//! The intrinsics of LLVM 22, those of every target included: their names, signatures and attributes.

mod attributes;
mod declare;
mod generated;
mod mangle;
mod signature;
mod table;
mod targets;
#[cfg(test)]
mod tests;

use std::num::NonZeroU16;

pub use signature::Overloads;

/// An intrinsic, whatever types it is used at. The associated constants work as patterns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Intrinsic(NonZeroU16);

impl Intrinsic {
    /// How many intrinsics there are.
    pub const COUNT: usize = table::COUNT;

    const fn at(index: usize) -> Self {
        Self(NonZeroU16::MIN.saturating_add(index as u16))
    }

    /// The intrinsic with this exact name, for use in constants: `Intrinsic::named("llvm.amdgcn.rcp")`.
    ///
    /// # Panics
    /// If there is none, which in a constant is an error at compile time.
    pub const fn named(name: &str) -> Self {
        let index = table::lower_bound(name.as_bytes());
        let found = table::name(index).as_bytes();
        let exact = found.len() == name.len() && table::common_prefix(found, name.as_bytes()) == name.len();
        assert!(exact, "no intrinsic has this name");
        Self::at(index)
    }

    /// The intrinsic that a function with this name is. An overloaded one may have any suffix, or none.
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        let name = name.as_ref();
        name.strip_prefix(b"llvm.")?;
        let extends = |long: &[u8], short: &[u8]| matches!(long.strip_prefix(short), Some([] | [b'.', ..]));
        let first_entry_under = |end: usize| {
            let entry = Self::from_index(table::lower_bound(&name[..end]))?;
            extends(entry.name().as_bytes(), &name[..end]).then_some(entry)
        };
        let component_ends = (5..=name.len()).filter(|&at| matches!(name.get(at), None | Some(b'.')));
        let found = component_ends.map_while(first_entry_under).last()?;
        let base = found.name().as_bytes();
        (name == base || found.is_overloaded() && extends(name, base)).then_some(found)
    }

    /// The name without any suffix for types, such as `llvm.umax`.
    pub const fn name(self) -> &'static str {
        table::name(self.index())
    }

    /// The place in the table, which is sorted by name.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// The inverse of [`Self::index`].
    #[inline]
    pub const fn from_index(index: usize) -> Option<Self> {
        if index < Self::COUNT { Some(Self::at(index)) } else { None }
    }

    /// Whether the intrinsic has more than one signature, and so a suffix on its name.
    #[inline]
    pub fn is_overloaded(self) -> bool {
        table::flags(self.index()) & table::OVERLOADED != 0
    }

    /// Whether the first two arguments may be swapped.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Intrinsic as I;
        table::flags(self.index()) & table::COMMUTATIVE != 0
            || matches!(self, I::SMAX | I::SMIN | I::UMAX | I::UMIN | I::FMA | I::FMULADD)
            || matches!(self, I::SADD_WITH_OVERFLOW | I::UADD_WITH_OVERFLOW)
            || matches!(self, I::SMUL_WITH_OVERFLOW | I::UMUL_WITH_OVERFLOW)
    }

    /// Whether it is lowered to a call of Objective-C's run time, and so must name the funclet that it is in.
    pub fn becomes_run_time_call(self) -> bool {
        self.name().starts_with("llvm.objc.")
    }

    /// Whether the intrinsic belongs to one target.
    #[inline]
    pub fn is_target_specific(self) -> bool {
        table::flags(self.index()) & table::OF_TARGET != 0
    }
}

impl std::fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
