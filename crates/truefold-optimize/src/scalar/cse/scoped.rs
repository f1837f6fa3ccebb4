//! A map that can return to an earlier state.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) struct Scoped<K, V> {
    map: FxHashMap<K, V>,
    undo: Vec<(K, Option<V>)>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { map: FxHashMap::default(), undo: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.map.get(key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.undo.push((key.clone(), self.map.insert(key, value)));
    }

    /// The present state, for [`Self::rewind`].
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (key, old) in self.undo.drain(mark..).rev() {
            match old {
                Some(value) => self.map.insert(key, value),
                None => self.map.remove(&key),
            };
        }
    }
}
