//! Walks over terms, and substitution.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Args, Term};

impl Term<'_> {
    /// The terms that `roots` are made of, each after its arguments. Only those that `enter` accepts are visited.
    pub fn parts(roots: &[Self], enter: impl Fn(Self) -> bool) -> Vec<Self> {
        let mut seen = FxHashSet::default();
        let (mut found, mut pending) = (Vec::new(), roots.to_vec());
        while let Some(term) = pending.pop() {
            if enter(term) && seen.insert(term) {
                found.push(term);
                pending.extend(term.args());
            }
        }
        found.sort_unstable_by_key(|term| term.id);
        found
    }
}

/// Replaces terms inside others, and remembers what it has done.
#[derive(Default)]
pub struct Rewriter<'t> {
    done: FxHashMap<Term<'t>, Term<'t>>,
}

impl<'t> Rewriter<'t> {
    /// Has `old` replaced by `new`.
    pub fn set(&mut self, old: Term<'t>, new: Term<'t>) {
        self.done.insert(old, new);
    }

    /// Rebuilds from the bottom up the parts of `root` that `enter` accepts, and passes each through `replace`.
    pub fn rewrite(
        &mut self,
        root: Term<'t>,
        enter: impl Fn(Term<'t>) -> bool,
        mut replace: impl FnMut(Term<'t>) -> Term<'t>,
    ) -> Term<'t> {
        if !enter(root) {
            return root;
        }
        for term in Term::parts(&[root], |term| enter(term) && !self.done.contains_key(&term)) {
            let old = term.args();
            let new: Args<'t> = old.iter().map(|arg| *self.done.get(arg).unwrap_or(arg)).collect();
            let rebuilt = if new == old { term } else { term.terms.build(term.op(), term.width(), &new) };
            // A part that simplifies to an argument has been through `replace` already.
            let is_fresh = rebuilt.op() == term.op();
            self.done.insert(term, if is_fresh { replace(rebuilt) } else { rebuilt });
        }
        self.done[&root]
    }
}
