//! Decides a formula over the integers, where a claim about products and quotients is no harder at 64 bits than at 8.
//!
//! All that is stated is true, so if it cannot hold together then neither can the formula; if it can, nothing follows.

mod polynomial;
mod system;
#[cfg(test)]
mod tests;
mod translate;

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::Solver;
use crate::term::{Op, Term};
use translate::{Query, translate};

/// A formula that takes more pieces out of its words is about bits, not numbers.
const MAX_EXTRACTS: usize = 32;
/// Products are related in pairs, so there may not be many.
const MAX_TERMS: usize = 400;
/// The most results of which it is asked whether they wrap.
const MAX_DOUBTS: usize = 16;
/// The last query of a proof by algebra gets this many times the time of each other.
const PATIENCE: u32 = 4;
const LINEAR: &str = "(then simplify propagate-values smt)";

/// Whether a formula is arithmetic on more than a few bits.
pub fn is_arithmetic(goal: Term<'_>) -> bool {
    use Op::*;
    let parts = Term::parts(&[goal], |_| true);
    let count =
        |test: fn(Op) -> bool, least| parts.iter().filter(|term| test(term.op()) && term.width() >= least).count();
    let multiplies = count(|op| matches!(op, Mul | UDiv | URem | SDiv | SRem), 5) > 0;
    // Shifts alone are quicker as a circuit.
    let computes =
        multiplies || count(|op| matches!(op, Add | Sub), 5) > 0 && count(|op| matches!(op, Shl | LShr | AShr), 1) == 0;
    let is_plain =
        count(|op| matches!(op, Extract(1..)), 1) <= MAX_EXTRACTS && count(|op| matches!(op, Float(..)), 1) == 0;
    computes && is_plain && parts.len() <= MAX_TERMS
}

impl Solver {
    /// Whether `goal` is shown never to hold.
    pub(super) fn refutes_in_integers(&mut self, goal: Term<'_>, timeout: Duration) -> bool {
        self.refutes(&translate(goal, &FxHashSet::default()), "true", 1, timeout)
    }

    /// The same with more effort, for a formula with products. A result that is shown not to wrap becomes a polynomial
    /// of its operands, which may show the same of the next.
    pub(super) fn refutes_by_algebra(&mut self, goal: Term<'_>, timeout: Duration) -> bool {
        let (mut unwrapped, mut asked) = (FxHashSet::default(), FxHashSet::default());
        let mut query = translate(goal, &unwrapped);
        if query.algebra[0].is_empty() {
            return false;
        }
        while asked.len() < MAX_DOUBTS
            && let Some((reading, fits)) = query.doubts.iter().find(|it| asked.insert(it.0))
        {
            if self.refutes(&query, &format!("(not {fits})"), 1, timeout) {
                unwrapped.insert(*reading);
                query = translate(goal, &unwrapped);
            }
        }
        self.refutes(&query, "true", 2, timeout * PATIENCE)
    }

    /// Tries a query with one more claim, and with none to `most` of its steps of algebra.
    fn refutes(&mut self, query: &Query<'_>, claim: &str, most: usize, timeout: Duration) -> bool {
        let mut counts = (0..=most).filter(|&count| query.algebra[..count].last().is_none_or(|it| !it.is_empty()));
        counts.any(|count| {
            let text = format!("{}{}(assert {claim})", query.text, query.algebra[..count].concat());
            self.check(&text, LINEAR, timeout) == Ok(false)
        })
    }
}
