//! Text that is put together once and copied many times.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text::{Text, decimal};

/// A piece of text in sixteen bytes, so that copying it is one move. The last byte is its length, or else says
/// that the others give its place in a [`Pool`].
#[derive(Clone, Copy)]
pub(super) struct Snippet([u8; 16]);

const POOLED: u8 = 16;
const MISSING: u8 = 17;

impl Snippet {
    /// A piece that has not been made.
    pub const MISSING: Self = Self([MISSING; 16]);

    #[inline]
    fn pack(contents: u128, last: u8) -> Self {
        Self((contents | u128::from(last) << 120).to_le_bytes())
    }

    /// `%N`
    #[inline]
    pub fn numbered(number: u32) -> Option<Self> {
        let (digits, len) = decimal(number.into())?;
        Some(Self::pack(u128::from(digits) << 8 | u128::from(b'%'), 1 + len as u8))
    }

    #[inline]
    pub fn is_missing(&self) -> bool {
        self.0[15] == MISSING
    }

    /// Writes the text if it is all here, and tells whether it was.
    #[inline]
    pub fn try_paste(&self, out: &mut Text) -> bool {
        let is_here = self.0[15] < POOLED;
        if is_here {
            out.put_prefix(&self.0, self.0[15].into());
        }
        is_here
    }
}

/// Makes snippets, and holds the text of the long ones.
#[derive(Default)]
pub(super) struct Pool(Text);

impl Pool {
    /// Keeps what `spell` writes.
    #[inline(never)]
    pub fn add(&mut self, spell: impl FnOnce(&mut Text)) -> Snippet {
        let start = self.0.len();
        spell(&mut self.0);
        let len = self.0.len() - start;
        if len >= POOLED.into() {
            return Snippet::pack((len as u128) << 64 | start as u128, POOLED);
        }
        let bytes = *self.0.put([0; 16]).bytes()[start..].first_chunk().expect("sixteen have just been added");
        self.0.truncate(start);
        Snippet::pack(u128::from_le_bytes(bytes), len as u8)
    }

    /// The text of a snippet; none for a missing one.
    #[inline]
    pub fn text<'a>(&'a self, snippet: &'a Snippet) -> &'a [u8] {
        let contents = u128::from_le_bytes(snippet.0) << 8 >> 8;
        match snippet.0[15] {
            POOLED => &self.0.bytes()[contents as u64 as usize..][..(contents >> 64) as usize],
            MISSING => &[],
            len => &snippet.0[..len.into()],
        }
    }

    #[inline]
    pub fn paste(&self, out: &mut Text, snippet: &Snippet) {
        if !snippet.try_paste(out) {
            self.paste_long(out, snippet);
        }
    }

    #[inline(never)]
    fn paste_long(&self, out: &mut Text, snippet: &Snippet) {
        out.put(self.text(snippet));
    }
}

/// The text of each entry of a table, made when it is first needed.
#[derive(Default)]
pub(super) struct Memo {
    pool: Pool,
    snippets: Vec<Snippet>,
}

impl Memo {
    /// Writes the text of the entry at `index`, which `spell` is asked for once.
    #[inline]
    pub fn put(&mut self, out: &mut Text, index: usize, spell: impl FnOnce(&mut Text)) {
        if !self.snippets.get(index).is_some_and(|snippet| snippet.try_paste(out)) {
            self.put_long_or_new(out, index, spell);
        }
    }

    #[inline(never)]
    fn put_long_or_new(&mut self, out: &mut Text, index: usize, spell: impl FnOnce(&mut Text)) {
        if self.snippets.get(index).is_none_or(Snippet::is_missing) {
            self.snippets.resize(self.snippets.len().max(index + 1), Snippet::MISSING);
            self.snippets[index] = self.pool.add(spell);
        }
        out.put(self.pool.text(&self.snippets[index]));
    }
}

/// Snippets for handles that are not dense.
pub(super) struct Glossary<K> {
    /// The last one found with each hash, which settles nearly every lookup without a search.
    recent: [(Option<K>, Snippet); 128],
    all: FxHashMap<K, Snippet>,
}

impl<K: Copy + Hash + Eq> Glossary<K> {
    pub fn new() -> Self {
        Self { recent: [(None, Snippet::MISSING); _], all: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&mut self, pool: &mut Pool, key: K, spell: impl FnOnce(&mut Text)) -> &Snippet {
        let place = (FxBuildHasher.hash_one(key) >> 19) as usize % self.recent.len();
        if self.recent[place].0 != Some(key) {
            self.fetch(place, pool, key, spell);
        }
        &self.recent[place].1
    }

    #[cold]
    fn fetch(&mut self, place: usize, pool: &mut Pool, key: K, spell: impl FnOnce(&mut Text)) {
        self.recent[place] = (Some(key), *self.all.entry(key).or_insert_with(|| pool.add(spell)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_length_comes_back() {
        let (mut pool, mut out) = (Pool::default(), Text::default());
        let words: Vec<String> = (0..40).map(|len| ('A'..).take(len).collect()).collect();
        let snippets: Vec<Snippet> = words.iter().map(|word| pool.add(|out| _ = out.put(word))).collect();
        snippets.iter().for_each(|snippet| pool.paste(&mut out, snippet));
        assert_eq!(out.into_string(), words.concat());
        assert_eq!(pool.text(&Snippet::numbered(99_999_999).unwrap()), b"%99999999");
    }
}
