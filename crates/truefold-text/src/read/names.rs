//! Tables of what names and numbers stand for.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;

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
    named: FxHashMap<Cow<'a, [u8]>, T>,
}

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Self { near: Vec::new(), far: FxHashMap::default(), named: FxHashMap::default() }
    }
}

impl<'a, T: Copy> Names<'a, T> {
    /// Forgets everything, and prepares for about `count` keys, in time proportional to that.
    pub fn reset(&mut self, count: usize) {
        self.near.clear();
        self.near.resize(count, None);
        self.far = FxHashMap::default();
        if self.named.capacity() > count.max(64) * 64 {
            self.named = FxHashMap::default();
        }
        self.named.clear();
    }

    /// Makes room for so many names.
    pub fn reserve(&mut self, count: usize) {
        self.named.reserve(count);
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
        self.named.get(name).copied()
    }

    /// Returns what the key stood for until now.
    #[inline(always)]
    pub fn insert(&mut self, key: Key<'a>, value: T) -> Option<T> {
        match key {
            Key::Number(number) if let Some(entry) = self.near.get_mut(number as usize) => entry.replace(value),
            Key::Number(number) => self.far.insert(number, value),
            Key::Name(name) => {
                if self.named.len() == MANY_NAMES {
                    self.named.reserve(self.near.len().saturating_sub(MANY_NAMES));
                }
                self.named.insert(name, value)
            }
        }
    }
}
