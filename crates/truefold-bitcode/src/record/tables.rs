//! The things that a module lists once, and then names by number.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use truefold_ir::{AttrList, Comdat, Context, MdKind, Symbol, SyncScope, Type};

/// A list whose items are known by their places.
pub struct Numbered<T> {
    /// A reader pushes to this directly, since it never asks for a number.
    pub items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    /// Lists an item, unless it is listed.
    #[inline]
    pub fn add(&mut self, item: T) {
        if !self.numbers.contains_key(&item) {
            self.numbers.insert(item, self.items.len() as u32);
            self.items.push(item);
        }
    }

    #[inline]
    pub fn number(&self, item: T) -> Option<u32> {
        self.numbers.get(&item).copied()
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<T> {
        self.items.get(usize::try_from(number).ok()?).copied()
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.numbers.clear();
    }
}

impl<T: Copy + Eq + Hash> Extend<T> for Numbered<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.add(item));
    }
}

/// The lists of one module.
#[derive(Default)]
pub struct Tables {
    pub types: Numbered<Type>,
    pub attrs: Numbered<AttrList>,
    pub sections: Numbered<Option<Symbol>>,
    pub collectors: Numbered<Option<Symbol>>,
    pub comdats: Numbered<Option<Comdat>>,
    pub scopes: Numbered<SyncScope>,
    pub bundle_tags: Numbered<Symbol>,
    /// A file may skip numbers.
    pub kinds: Numbered<Option<MdKind>>,
}

impl Tables {
    /// Lists that have only the entries which the format implies.
    pub fn new(ctx: &Context) -> Self {
        let mut tables = Self::default();
        tables.attrs.add(AttrList::EMPTY);
        tables.sections.add(None);
        tables.collectors.add(None);
        tables.comdats.add(None);
        tables.scopes.extend([Some(ctx.symbol("singlethread")), None]);
        tables
    }
}
