//! An interner that many threads read and extend at once.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxBuildHasher;

use crate::table::Table;

/// Gives equal items the same index. Finding an item that is present takes no lock and writes no memory.
pub(crate) struct Interner<T> {
    items: Table<T>,
    /// Ever larger open-addressed tables. An outgrown one stays, since a reader may still be probing it.
    tables: [OnceLock<Slots>; 14],
    current: AtomicUsize,
    /// How many entries the current table holds.
    writer: Mutex<usize>,
}

/// A slot holds 32 bits of an item's hash above its index plus one, or zero.
struct Slots(Box<[AtomicU64]>);

impl Slots {
    fn new(slots: usize) -> Self {
        Self((0..slots).map(|_| AtomicU64::new(0)).collect())
    }

    /// The first index with this hash that `matches`, or else the empty slot that ends the search.
    #[inline]
    fn probe(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Result<usize, &AtomicU64> {
        let mask = self.0.len() - 1;
        let mut at = hash as usize & mask;
        for step in 1.. {
            let slot = self.0[at].load(Ordering::Acquire);
            if slot == 0 {
                break;
            }
            let index = (slot as u32 - 1) as usize;
            if (slot >> 32) as u32 == hash && matches(index) {
                return Ok(index);
            }
            at = (at + step) & mask;
        }
        Err(&self.0[at])
    }

    fn insert(&self, entry: u64) {
        if let Err(empty) = self.probe((entry >> 32) as u32, |_| false) {
            empty.store(entry, Ordering::Release);
        }
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Table::default(), tables: Default::default(), current: 0.into(), writer: 0.into() }
    }
}

impl<T> Interner<T> {
    #[inline]
    fn table(&self) -> &Slots {
        self.tables[self.current.load(Ordering::Acquire)].get_or_init(|| Slots::new(64))
    }

    /// The index of the item that equals `key`, if there is one.
    #[inline]
    pub fn find<K: Hash + Eq + ?Sized>(&self, key: &K) -> Option<usize>
    where
        T: Borrow<K>,
    {
        self.search(hash(key), key).ok()
    }

    /// The index of the item that equals `key`, which `make` creates if it is new.
    #[inline]
    pub fn intern_with<K: Hash + Eq + ?Sized>(&self, key: &K, make: impl FnOnce() -> T) -> usize
    where
        T: Borrow<K>,
    {
        let hash = hash(key);
        self.search(hash, key).unwrap_or_else(|_| self.insert::<K>(hash, make()))
    }

    /// The index of `item`.
    #[inline]
    pub fn intern(&self, item: T) -> usize
    where
        T: Hash + Eq,
    {
        let hash = hash(&item);
        self.search(hash, &item).unwrap_or_else(|_| self.insert::<T>(hash, item))
    }

    /// The indices of many items that are mostly new. Threads that added such items one by one would spend their time
    /// passing the lock to and fro.
    pub fn intern_all(&self, items: impl Iterator<Item = T>) -> Vec<usize>
    where
        T: Hash + Eq,
    {
        let hashed: Vec<_> = items.map(|item| (hash(&item), item)).collect();
        if hashed.is_empty() {
            return Vec::new();
        }
        // Reading the slots first has them fetched side by side, and before the lock is taken.
        let slots = &self.table().0;
        let first_slot = |&(hash, _): &(u32, T)| slots[hash as usize & (slots.len() - 1)].load(Ordering::Relaxed);
        std::hint::black_box(hashed.iter().map(first_slot).max());
        let mut filled = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        hashed.into_iter().map(|(hash, item)| self.insert_locked::<T>(&mut filled, hash, item)).collect()
    }

    #[cold]
    fn insert<K: Eq + ?Sized>(&self, hash: u32, item: T) -> usize
    where
        T: Borrow<K>,
    {
        self.insert_locked(&mut self.writer.lock().unwrap_or_else(PoisonError::into_inner), hash, item)
    }

    #[inline]
    fn insert_locked<K: Eq + ?Sized>(&self, filled: &mut usize, hash: u32, item: T) -> usize
    where
        T: Borrow<K>,
    {
        if *filled * 4 >= self.table().0.len() * 3 {
            self.grow();
        }
        self.search(hash, item.borrow()).unwrap_or_else(|empty| {
            *filled += 1;
            let index = self.items.push(item);
            empty.store(u64::from(hash) << 32 | (index as u64 + 1), Ordering::Release);
            index
        })
    }

    #[inline]
    fn search<K: Eq + ?Sized>(&self, hash: u32, key: &K) -> Result<usize, &AtomicU64>
    where
        T: Borrow<K>,
    {
        self.table().probe(hash, |index| self.items[index].borrow() == key)
    }

    #[cold]
    fn grow(&self) {
        let old = &self.table().0;
        let new = Slots::new(old.len() * 4);
        old.iter().map(|slot| slot.load(Ordering::Relaxed)).filter(|&entry| entry != 0).for_each(|e| new.insert(e));
        let next = self.current.load(Ordering::Relaxed) + 1;
        self.tables[next].get_or_init(|| new);
        self.current.store(next, Ordering::Release);
    }

    /// Changes an item in place. Lookups find it again only if it still equals what it was.
    pub fn get_mut(&mut self, index: usize) -> &mut T {
        self.items.get_mut(index)
    }

    /// See [`Table::settle`].
    pub fn settle(&mut self) {
        self.items.settle();
    }

    /// Every item with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.items.iter()
    }

    /// One more than the largest index.
    pub fn count(&self) -> usize {
        self.items.count()
    }
}

impl<T> std::ops::Index<usize> for Interner<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.items[index]
    }
}

#[inline]
fn hash<K: Hash + ?Sized>(key: &K) -> u32 {
    FxBuildHasher.hash_one(key) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_indices_while_tables_grow() {
        let interner = Interner::<u32>::default();
        let one_by_one = || (0..20_000).map(|n| interner.intern(n)).collect::<Vec<_>>();
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(one_by_one);
            (interner.intern_all(0..20_000), other.join().unwrap())
        });
        assert_eq!(first, second);
        assert_eq!(interner.count(), 20_000);
        assert!(first.iter().enumerate().all(|(n, &index)| interner[index] == n as u32));
    }
}
