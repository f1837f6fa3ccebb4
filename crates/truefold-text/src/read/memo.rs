//! What one thread has read before. A module says the same few things again and again, and looking one up here is
//! quicker than reading it and asking the module's shared tables.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use truefold_ir::{Attachments, AttrSet, Const, MAX_NESTING, Md, MdKind, Type};

use super::parser::{Parser, Result};

/// How many entries a memo may have, so that it stays in the processor's cache.
const MAX_ENTRIES: usize = 1 << 12;
/// The longest text that is remembered.
const MAX_PHRASE: usize = 192;

pub(super) struct Memo<K, V>(FxHashMap<K, V>);

/// For some text, what a rule made of it and how many of its bytes that took.
type Phrases<'a, T> = Memo<&'a [u8], (T, usize)>;

#[derive(Default)]
pub(super) struct Memos<'a> {
    pub ints: Memo<(Type, i64), Const>,
    /// Other constants of a single token.
    pub literals: Memo<(Type, &'a [u8]), Const>,
    pub attachments: Memo<(MdKind, Md), Attachments>,
    pub sequences: Phrases<'a, Type>,
    pub result_attributes: Phrases<'a, AttrSet>,
    pub param_attributes: Phrases<'a, AttrSet>,
    pub expressions: Phrases<'a, Md>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V: Copy> Memo<K, V> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).copied()
    }

    #[inline(never)]
    pub fn keep(&mut self, key: K, value: V) -> V {
        if self.0.len() == MAX_ENTRIES {
            self.0.clear();
        }
        self.0.insert(key, value);
        value
    }
}

impl<'a> Parser<'a, '_> {
    /// Runs a rule, unless it has been run on the same text up to and including the first `stop`. That is remembered
    /// only if the rule came to rest within that text, and so saw nothing beyond it.
    #[inline]
    pub fn remembered<T: Copy>(
        &mut self,
        memo: impl for<'m> Fn(&'m mut Memos<'a>) -> &'m mut Phrases<'a, T>,
        stop: impl FnOnce(&[u8]) -> Option<usize>,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (start, rest) = (self.here(), &self.lexer.source[self.here()..]);
        // A phrase nests no deeper than it is long, and must not hide that it passes the limit.
        let room = if self.depth + MAX_PHRASE < MAX_NESTING { MAX_PHRASE } else { 0 };
        let phrase = stop(&rest[..rest.len().min(room)]).map_or(&[][..], |last| &rest[..=last]);
        if let Some((result, length)) = memo(&mut self.memos).get(&phrase) {
            self.lexer.move_to(start + length);
            return Ok(result);
        }
        let result = rule(self)?;
        let length = self.here() - start;
        if length < phrase.len() {
            memo(&mut self.memos).keep(phrase, (result, length));
        }
        Ok(result)
    }
}
