//! Whether a machine has a run that ends badly.
//!
//! The set of states from which some run does is grown one step back at a time, until it has a start or is closed.
//! Each latch that the search must follow may double its work, and a proof needs few of the lemmas. So it starts with
//! none, and takes one on only when it finds a run that breaks it.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::require;

use super::bdd::{Bdd, FALSE, Memo, Ref, TRUE, Var};

/// A machine's functions.
pub(super) struct Circuit {
    pub inputs: FxHashSet<Var>,
    /// Each latch's next value.
    pub next: FxHashMap<Var, Ref>,
    /// What holds at each step of a run that counts.
    pub invariant: Ref,
    /// What holds at its end.
    pub lemmas: Vec<Ref>,
}

/// The variables that are true. The others are false.
type Values = FxHashSet<Var>;

struct Search<'s> {
    bdd: &'s mut Bdd,
    circuit: &'s Circuit,
    /// The variables that some step depends on or sets. The other guesses matter only at the end.
    steering: FxHashSet<Var>,
    stepped: Memo,
    quantified: Memo,
}

/// Whether no run ends where `bad` and the lemmas hold. It is false too if that takes too many steps to tell.
pub(super) fn is_unreachable(bdd: &mut Bdd, circuit: &Circuit, mut bad: Ref) -> bool {
    let mut steering = bdd.support(circuit.next.values().copied().chain([circuit.invariant]));
    steering.extend(circuit.next.keys());
    let mut lemmas = circuit.lemmas.clone();
    lemmas.sort_by_cached_key(|&lemma| bdd.support([lemma]).len());
    let mut search = Search { bdd, circuit, steering, stepped: Memo::default(), quantified: Memo::default() };
    while let Some(end) = search.bad_end(bad) {
        let Some(broken) = search.first_broken(&end, bad, &lemmas) else { return false };
        bad = broken.into_iter().fold(bad, |all, lemma| search.bdd.ite(all, lemma, FALSE));
    }
    search.bdd.budget > 0
}

impl Search<'_> {
    /// The last state of a shortest run that ends badly.
    fn bad_end(&mut self, bad: Ref) -> Option<Values> {
        let (bdd, Circuit { inputs, next, invariant, .. }) = (&mut *self.bdd, self.circuit);
        let mut news = bdd.exists(bad, &mut Memo::default(), |var| !self.steering.contains(&var));
        let (mut reached, mut steps) = (news, Vec::new());
        let start = loop {
            let before = bdd.fold(news, &mut self.stepped, &|bdd, var, low, high| {
                let value = next.get(&var).copied().unwrap_or_else(|| bdd.var(var));
                bdd.ite(value, high, low)
            });
            steps.push(bdd.ite(*invariant, before, FALSE));
            news = bdd.exists(*steps.last()?, &mut self.quantified, |var| inputs.contains(&var));
            let start = bdd.restrict(news, |var| next.contains_key(&var).then_some(false));
            let all = bdd.ite(reached, TRUE, news);
            if start != FALSE || bdd.budget == 0 {
                break (bdd.budget > 0).then_some(start)?;
            }
            require(std::mem::replace(&mut reached, all) != all)?;
        };
        let mut state: Values = bdd.witness(start).collect();
        for &step in steps.iter().rev() {
            let allowed = bdd.restrict(step, |var| (!inputs.contains(&var)).then(|| state.contains(&var)));
            state.extend(bdd.witness(allowed));
            let latches = next.iter().filter(|&(_, &value)| bdd.holds(value, &state)).map(|(&var, _)| var);
            let guesses = state.iter().copied().filter(|var| !next.contains_key(var) && !inputs.contains(var));
            state = latches.chain(guesses).collect();
        }
        Some(state)
    }

    /// Lemmas that cannot all hold at a bad end, if there are any.
    fn first_broken(&mut self, end: &Values, bad: Ref, lemmas: &[Ref]) -> Option<Vec<Ref>> {
        let mut at_end = |fact| self.bdd.restrict(fact, |var| self.steering.contains(&var).then(|| end.contains(&var)));
        let (mut all, rests) = (at_end(bad), lemmas.iter().map(|&lemma| at_end(lemma)).collect::<Vec<_>>());
        if let Some(position) = rests.iter().position(|&rest| self.bdd.ite(all, rest, FALSE) == FALSE) {
            return Some(vec![lemmas[position]]);
        }
        let mut needed = Vec::new();
        for (&lemma, rest) in lemmas.iter().zip(rests) {
            let fewer = self.bdd.ite(all, rest, FALSE);
            needed.extend((std::mem::replace(&mut all, fewer) != fewer).then_some(lemma));
        }
        (all == FALSE).then_some(needed)
    }
}
