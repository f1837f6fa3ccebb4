//! The attributes of a whole function or call.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::{AttrKind, AttrMask, AttrSet, Attribute, Attrs};
use crate::{Context, MemoryEffects};

/// An interned [`AttrSet`] for each [`Place`], all empty by default.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttrList(u32);

impl AttrList {
    /// No attributes.
    pub const EMPTY: Self = Self(0);

    /// Whether the list has no attributes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// A small number for side tables. The empty list's is zero.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where attributes stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// On the function or the call itself.
    Function,
    /// On its result.
    Result,
    /// On a parameter or an argument, counted from zero.
    Param(usize),
}

impl Place {
    #[inline]
    fn slot(self) -> usize {
        match self {
            Self::Function => 0,
            Self::Result => 1,
            Self::Param(index) => index + 2,
        }
    }

    fn from_slot(slot: usize) -> Self {
        match slot {
            0 => Self::Function,
            1 => Self::Result,
            _ => Self::Param(slot - 2),
        }
    }
}

pub(super) struct ListData {
    kinds: AttrMask,
    /// What the function's own set has. Every pass asks that of every call.
    function: (AttrMask, MemoryEffects),
    /// By slot, up to the last that is not empty.
    sets: Box<[AttrSet]>,
}

impl Borrow<[AttrSet]> for ListData {
    fn borrow(&self) -> &[AttrSet] {
        &self.sets
    }
}

/// What came of adding an attribute to a list. Passes add the same few to call after call.
pub(super) struct Addition {
    /// The list, the slot, and the attribute's kind and number.
    asked: (AttrList, usize, AttrKind, u64),
    result: AttrList,
}

impl Borrow<(AttrList, usize, AttrKind, u64)> for Addition {
    fn borrow(&self) -> &(AttrList, usize, AttrKind, u64) {
        &self.asked
    }
}

type Slots = SmallVec<[AttrSet; 16]>;

impl Context {
    /// Interns a list.
    pub fn attr_list(&self, function: AttrSet, result: AttrSet, params: &[AttrSet]) -> AttrList {
        let mut slots = Slots::from_slice(&[function, result]);
        slots.extend_from_slice(params);
        self.intern_slots(&slots)
    }

    fn intern_slots(&self, slots: &[AttrSet]) -> AttrList {
        let Some(last) = slots.iter().rposition(|set| !set.is_empty()) else { return AttrList::EMPTY };
        let sets = &slots[..=last];
        let make = || {
            let kinds = sets.iter().fold(AttrMask::EMPTY, |mask, &set| mask | self.attrs(set).kinds());
            let function = self.attrs(sets[Place::Function.slot()]);
            ListData { kinds, function: (function.kinds(), function.memory()), sets: sets.into() }
        };
        AttrList(self.attributes.lists.intern_with(sets, make) as u32 + 1)
    }

    #[inline]
    fn slots(&self, list: AttrList) -> &[AttrSet] {
        list.index().checked_sub(1).map_or(&[], |index| &self.attributes.lists[index].sets)
    }

    /// The kinds that are present at any place.
    #[inline]
    pub fn attr_kinds(&self, list: AttrList) -> AttrMask {
        list.index().checked_sub(1).map_or(AttrMask::EMPTY, |index| self.attributes.lists[index].kinds)
    }

    /// The kinds of the attributes of the function or the call itself, and the memory that they let it access.
    #[inline]
    pub(crate) fn fn_summary(&self, list: AttrList) -> (AttrMask, MemoryEffects) {
        let index = list.index().checked_sub(1);
        index.map_or((AttrMask::EMPTY, MemoryEffects::UNKNOWN), |index| self.attributes.lists[index].function)
    }

    /// The set at one place.
    #[inline]
    pub fn attr_set_at(&self, list: AttrList, place: Place) -> AttrSet {
        self.slots(list).get(place.slot()).copied().unwrap_or_default()
    }

    /// The sets of the parameters, up to the last that is not empty.
    #[inline]
    pub fn param_attr_sets(&self, list: AttrList) -> &[AttrSet] {
        self.slots(list).get(2..).unwrap_or_default()
    }

    /// The sets that are not empty: the function's, the result's, then the parameters'.
    pub fn attr_sets(&self, list: AttrList) -> impl Iterator<Item = (Place, AttrSet)> {
        let all = self.slots(list).iter().enumerate();
        all.filter(|(_, set)| !set.is_empty()).map(|(slot, &set)| (Place::from_slot(slot), set))
    }

    /// The attributes of the function or the call itself.
    #[inline]
    pub fn fn_attrs(&self, list: AttrList) -> &Attrs {
        self.attrs(self.attr_set_at(list, Place::Function))
    }

    /// The attributes of the result.
    #[inline]
    pub fn result_attrs(&self, list: AttrList) -> &Attrs {
        self.attrs(self.attr_set_at(list, Place::Result))
    }

    /// The attributes of a parameter or an argument.
    #[inline]
    pub fn param_attrs(&self, list: AttrList, index: usize) -> &Attrs {
        self.attrs(self.attr_set_at(list, Place::Param(index)))
    }

    /// A list with another set at one place.
    #[must_use]
    pub fn with_attr_set(&self, list: AttrList, place: Place, set: AttrSet) -> AttrList {
        if self.attr_set_at(list, place) == set {
            return list;
        }
        let mut slots = Slots::from_slice(self.slots(list));
        slots.resize(slots.len().max(place.slot() + 1), AttrSet::EMPTY);
        slots[place.slot()] = set;
        self.intern_slots(&slots)
    }

    /// A list in which two parameters have each other's attributes.
    #[must_use]
    pub fn with_params_swapped(&self, list: AttrList, first: usize, second: usize) -> AttrList {
        let [first, second] = [first, second].map(Place::Param);
        let half_way = self.with_attr_set(list, first, self.attr_set_at(list, second));
        self.with_attr_set(half_way, second, self.attr_set_at(list, first))
    }

    /// A list with one more attribute, which replaces any of the same kind or key.
    #[must_use]
    pub fn with_attr(&self, list: AttrList, place: Place, attribute: impl Into<Attribute>) -> AttrList {
        let attribute = attribute.into();
        let work_out = |attribute| {
            let old = self.attrs(self.attr_set_at(list, place));
            self.with_attr_set(list, place, self.attr_set(old.iter().cloned().chain([attribute])))
        };
        let asked = match attribute {
            Attribute::Flag(kind) => (list, place.slot(), kind, 0),
            Attribute::Int(kind, number) => (list, place.slot(), kind, number),
            _ => return work_out(attribute),
        };
        let additions = &self.attributes.additions;
        additions[additions.intern_with(&asked, || Addition { asked, result: work_out(attribute) })].result
    }

    /// A list without one kind, or a mask of kinds, at one place.
    #[must_use]
    pub fn without_attrs(&self, list: AttrList, place: Place, kinds: impl Into<AttrMask>) -> AttrList {
        let kinds = kinds.into();
        let keep = |item: &Attribute| !item.kind().is_some_and(|kind| kinds.contains(kind));
        self.with_attr_set(list, place, self.filter_attr_set(self.attr_set_at(list, place), keep))
    }

    /// A list without the string attribute that has this key at one place.
    #[must_use]
    pub fn without_string_attr(&self, list: AttrList, place: Place, key: &str) -> AttrList {
        let Some(unwanted) = self.find_symbol(key) else { return list };
        let keep = |item: &Attribute| !matches!(*item, Attribute::String(key, _) if key == unwanted);
        self.with_attr_set(list, place, self.filter_attr_set(self.attr_set_at(list, place), keep))
    }
}
