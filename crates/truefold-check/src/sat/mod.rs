//! A small SAT solver, so that the many easy questions of a proof by induction need no other program.

mod blast;
mod circuit;
mod order;
mod search;
#[cfg(test)]
mod tests;

use crate::term::Term;

/// What came of the search for a counterexample.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Validity {
    /// The claim holds for all values of its symbols.
    Valid,
    /// It fails, if each application of a function and each float operation may give anything.
    Refutable,
    /// The budget ran out.
    Undecided,
}

/// Whether a claim of one bit always holds. `budget` counts steps of the search, so the answer is always the same.
pub fn validity(claim: Term<'_>, budget: u64) -> Validity {
    let Some((circuit, holds)) = blast::blast(claim) else { return Validity::Undecided };
    match circuit.clauses_for(!holds).solve(budget) {
        Some(true) => Validity::Refutable,
        Some(false) => Validity::Valid,
        None => Validity::Undecided,
    }
}
