//! Tables of what names and numbers stand for.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// What follows the sigil of a value, a block or a type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Key<'a> {
    Number(u32),
    Name(Cow<'a, [u8]>),
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.escape_ascii().fmt(f),
        }
    }
}

/// After so many names all other keys are taken to be names too. Growing step by step would read each one again and again.
const MANY_NAMES: usize = 1 << 12;

/// A map from keys, in which small numbers need no hashing.
pub(super) struct Names<'a, T> {
    near: Vec<Option<T>>,
    far: FxHashMap<u32, T>,
    /// In the order in which they came, since a name is mostly used soon after. That keeps the random accesses to
    /// `places`, which is an eighth the size.
    named: Vec<(Cow<'a, [u8]>, T)>,
    places: HashTable<u32>,
}

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Self { near: Vec::new(), far: FxHashMap::default(), named: Vec::new(), places: HashTable::new() }
    }
}

impl<'a, T: Copy> Names<'a, T> {
    /// Forgets everything, and prepares for about `count` keys, in time proportional to that.
    pub fn reset(&mut self, count: usize) {
        self.near.clear();
        self.near.resize(count, None);
        self.far = FxHashMap::default();
        if self.places.capacity() > count.max(64) * 64 {
            self.places = HashTable::new();
        }
        self.places.clear();
        self.named.clear();
    }

    /// Makes room for so many names.
    pub fn reserve(&mut self, count: usize) {
        self.named.reserve(count);
        self.places.reserve(count, |&place| hash(&self.named[place as usize].0));
    }

    #[inline(always)]
    pub fn get(&self, key: &Key<'_>) -> Option<T> {
        match key {
            &Key::Number(number) if let Some(&entry) = self.near.get(number as usize) => entry,
            Key::Number(number) => self.far.get(number).copied(),
            Key::Name(name) => self.get_named(name),
        }
    }

    /// What a number stands for, if it is a small one.
    #[inline]
    pub fn get_near(&self, number: u32) -> Option<T> {
        *self.near.get(number as usize)?
    }

    #[inline]
    fn get_named(&self, name: &[u8]) -> Option<T> {
        let place = self.places.find(hash(name), |&place| *self.named[place as usize].0 == *name)?;
        Some(self.named[*place as usize].1)
    }

    /// Returns what the key stood for until now.
    #[inline(always)]
    pub fn insert(&mut self, key: Key<'a>, value: T) -> Option<T> {
        match key {
            Key::Number(number) if let Some(entry) = self.near.get_mut(number as usize) => entry.replace(value),
            Key::Number(number) => self.far.insert(number, value),
            Key::Name(name) => self.insert_named(name, value),
        }
    }

    fn insert_named(&mut self, name: Cow<'a, [u8]>, value: T) -> Option<T> {
        if self.named.len() == MANY_NAMES {
            self.reserve(self.near.len().saturating_sub(MANY_NAMES));
        }
        let name_at = |&place: &u32| &*self.named[place as usize].0;
        match self.places.entry(hash(&name), |place| *name_at(place) == *name, |place| hash(name_at(place))) {
            Entry::Occupied(place) => Some(std::mem::replace(&mut self.named[*place.get() as usize].1, value)),
            Entry::Vacant(place) => {
                place.insert(self.named.len() as u32);
                self.named.push((name, value));
                None
            }
        }
    }
}

/// Names that differ only in their last byte, as a generator counts them up, get places side by side, and so share their
/// cache misses. The table takes the place from the low bits, and tells neighbours apart by the top seven.
#[inline]
fn hash(name: &[u8]) -> u64 {
    let Some((&last, stem)) = name.split_last() else { return 0 };
    FxBuildHasher.hash_one(stem).wrapping_add(u64::from(last) << 57 | u64::from(last))
}
