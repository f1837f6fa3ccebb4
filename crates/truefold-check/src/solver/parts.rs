//! Splits a formula by its logic.
//!
//! A rule is wrong if, for some flags, its result is undefined, or poison, or another number. Each of those needs
//! another argument, and most of the formula is then only in the solver's way.

use super::with;
use crate::term::{Op, Term};

/// The most truth values among the inputs that are tried in every combination.
const MAX_BITS: usize = 12;
const MAX_PARTS: usize = 48;
/// How often each part is split at its last alternative.
const ROUNDS: usize = 4;

/// Conditions that all hold, in the order in which they were made.
type Part<'t> = Vec<Term<'t>>;

/// Formulas of which one can hold if `goal` can, unless there would be too many.
pub fn parts(goal: Term<'_>) -> Option<Vec<Term<'_>>> {
    let terms = goal.terms();
    let mut bits = Term::parts(&[goal], |_| true);
    bits.retain(|term| term.width() == 1 && term.symbol().is_some() && term.args().is_empty());
    let mut cases = vec![goal];
    for &bit in bits.iter().take(MAX_BITS) {
        cases = cases.into_iter().flat_map(|it| [false, true].map(|truth| with(it, bit, terms.bool(truth)))).collect();
        cases.sort_unstable_by_key(|case| case.index());
        cases.dedup();
    }
    let mut parts = weakest(cases.into_iter().map(|case| conditions([case])));
    for _ in 0..ROUNDS {
        let finer = weakest(parts.iter().flat_map(split));
        if finer.len() > MAX_PARTS {
            break;
        }
        parts = finer;
    }
    (parts.len() <= MAX_PARTS).then(|| parts.into_iter().map(|part| terms.all(part)).collect())
}

/// The two conditions that a truth value joins by `and`, perhaps as the negation of an `or`.
fn both(term: Term<'_>) -> Option<[Term<'_>; 2]> {
    match term.op() {
        Op::And => Some([term.arg(0), term.arg(1)]),
        Op::Not if term.arg(0).op() == Op::Or => Some([0, 1].map(|at| !term.arg(0).arg(at))),
        _ => None,
    }
}

/// The conditions that are joined by `and` in some formulas.
pub fn conditions<'t>(all: impl IntoIterator<Item = Term<'t>>) -> Part<'t> {
    let (mut pending, mut found) = (Vec::from_iter(all), Vec::new());
    while let Some(term) = pending.pop() {
        match both(term) {
            Some(pair) => pending.extend(pair),
            None => found.push(term),
        }
    }
    found.sort_unstable_by_key(|term| term.index());
    found.dedup();
    found
}

/// One part for each way in which the last alternative can hold.
fn split<'t>(part: &Part<'t>) -> Vec<Part<'t>> {
    let age = |term: Term<'_>| if term.op() == Op::Not { term.arg(0).index() } else { term.index() };
    let last = part.iter().filter_map(|&term| Some((term, ways(term)?))).max_by_key(|&(term, _)| age(term));
    let Some((last, ways)) = last else { return vec![part.clone()] };
    let rest = part.iter().copied().filter(|&term| term != last);
    ways.into_iter().map(|way| conditions(rest.clone().chain([way]))).collect()
}

/// The ways in which a condition can hold, if there are several.
fn ways(term: Term<'_>) -> Option<Vec<Term<'_>>> {
    let (inner, is_negated) = if term.op() == Op::Not { (term.arg(0), true) } else { (term, false) };
    if inner.op() == Op::Xor {
        let (a, b) = (inner.arg(0), if is_negated { inner.arg(1) } else { !inner.arg(1) });
        return Some(vec![a & b, !a & !b]);
    }
    both(!term).map(|_| conditions([!term]).into_iter().map(|ruled_out| !ruled_out).collect())
}

/// Leaves out the parts that contradict themselves, and those that have all the conditions of another.
fn weakest<'t>(parts: impl Iterator<Item = Part<'t>>) -> Vec<Part<'t>> {
    let can_hold = |part: &Part<'t>| !part.iter().any(|&term| term.is_false() || part.contains(&!term));
    let mut parts: Vec<_> = parts.filter(can_hold).collect();
    parts.sort_by_key(Vec::len);
    let mut kept: Vec<Part<'t>> = Vec::new();
    for part in parts {
        if !kept.iter().any(|other| other.iter().all(|term| part.contains(term))) {
            kept.push(part);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::{Shape, Terms};

    /// The flags are left out of the parts, so for each number some flags satisfy the goal if some part holds.
    #[test]
    fn the_parts_hold_for_the_same_numbers_as_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let terms = Terms::default();
            let [x, flag] = [("x", 3), ("flag", 1)].map(|(name, width)| terms.input(name, Shape::Int, width, &[]));
            let mut pool = vec![flag, x.bit(0), x.bit(1), x.bit(2), x.ult(x.like(3))];
            for _ in 0..8 {
                let [a, b] = [(); 2].map(|()| pool[random.usize(..pool.len())]);
                pool.push([a & b, a | b, a ^ b, !(a & b), !(a | b), !(a ^ b)][random.usize(..6)]);
            }
            let goal = pool[pool.len() - 1] & pool[pool.len() - 2];
            let found = terms.any(parts(goal).expect("they are few"));
            let whole = terms.any([false, true].map(|truth| with(goal, flag, terms.bool(truth))));
            for number in (0..8).map(|number| x.like(number)) {
                assert_eq!(with(found, x, number).value(), with(whole, x, number).value());
            }
        }
    }
}
