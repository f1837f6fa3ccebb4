//! Showing that a sum is not negative, from other sums that are not.
//!
//! ```text
//! goal:  len - i - 1        facts:  n - i - 1,  len - n
//!        len - n            after taking away the first fact, which removes i
//!        0                  after taking away the second
//! ```

use rustc_hash::FxHashMap;

use super::{Atom, Linear};

/// How many facts one proof may use, and how many it may try.
const MAX_DEPTH: u32 = 3;
const MAX_TRIES: u32 = 40;

/// More iterations than any count can have.
const UNBOUNDED: i128 = 1 << 80;

#[derive(Default)]
pub(super) struct Prover {
    /// The least and greatest values of atoms, where they say more than the type.
    intervals: FxHashMap<Atom, (i128, i128)>,
    /// Sums that are not negative. One that follows from the definition of an atom names that atom: it need not hold
    /// if the atom is poison, so it serves only goals that have the atom too.
    pub facts: Vec<(Option<Atom>, Linear)>,
}

/// The least and the greatest integer of some width.
pub(super) fn limits_of(width: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

impl Prover {
    fn interval(&self, atom: Atom) -> (i128, i128) {
        self.intervals.get(&atom).copied().unwrap_or_else(|| match atom {
            Atom::Iteration => (0, UNBOUNDED),
            Atom::Invariant { width, signed, .. } => limits_of(width.into(), signed),
        })
    }

    pub fn narrow(&mut self, atom: Atom, least: i128, greatest: i128) {
        let old = self.interval(atom);
        self.intervals.insert(atom, (old.0.max(least), old.1.min(greatest)));
    }

    /// Takes it that a sum is not negative anywhere in the loop.
    pub fn assume(&mut self, sum: Linear) {
        match sum.terms[..] {
            [] => {}
            [(atom, factor)] if factor > 0 => self.narrow(atom, -sum.constant.div_euclid(factor), i128::MAX),
            [(atom, factor)] => self.narrow(atom, i128::MIN, sum.constant.div_euclid(-factor)),
            _ => self.facts.push((None, sum)),
        }
    }

    /// A number that the sum is not below, by the intervals alone.
    pub fn least(&self, sum: &Linear) -> Option<i128> {
        sum.terms.iter().try_fold(sum.constant, |total, &(atom, factor)| {
            let (least, greatest) = self.interval(atom);
            total.checked_add(factor.checked_mul(if factor > 0 { least } else { greatest })?)
        })
    }

    /// A number that the sum is not above, by the intervals alone.
    pub fn greatest(&self, sum: &Linear) -> Option<i128> {
        self.least(&sum.times(-1)?)?.checked_neg()
    }

    pub fn is_non_negative(&self, goal: &Linear) -> bool {
        self.search(goal, MAX_DEPTH, &mut { MAX_TRIES })
    }

    /// Whether `low <= high`.
    pub fn is_ordered(&self, low: &Linear, high: &Linear) -> bool {
        high.minus(low).is_some_and(|difference| self.is_non_negative(&difference))
    }

    /// Whether a sum is always an integer of some width.
    pub fn fits(&self, sum: &Linear, width: u32, signed: bool) -> bool {
        let (least, greatest) = limits_of(width, signed);
        self.is_ordered(sum, &greatest.into()) && self.is_ordered(&least.into(), sum)
    }

    fn search(&self, goal: &Linear, depth: u32, tries: &mut u32) -> bool {
        if self.least(goal).is_some_and(|least| least >= 0) {
            return true;
        }
        // Where later iterations are the worse ones, nothing helps until their number is bounded.
        let may_go = |term: &&(Atom, i128)| depth > 0 && (goal.step() >= 0 || term.0 == Atom::Iteration);
        for &(atom, factor) in goal.terms.iter().filter(may_go) {
            for (_, fact) in self.facts.iter().rev().filter(|(owner, _)| owner.is_none_or(|owner| owner == atom)) {
                let scale = fact.factor(atom);
                if scale.signum() != factor.signum() || *tries == 0 {
                    continue;
                }
                *tries -= 1;
                // A multiple of `scale` that is above `-scale` is not negative.
                let rest = || goal.times(scale.abs())?.plus(scale.abs() - 1)?.plus_times(-factor.abs(), fact);
                if rest().is_some_and(|rest| self.search(&rest, depth - 1, tries)) {
                    return true;
                }
            }
        }
        false
    }
}
