//! Proves rules: the same typed forms that the combiner runs.
//!
//! `refinement` decides one form at one choice of types, and `automata` at every integer width. `survey` puts those
//! together for a whole rule, and `firing` for the types at which a user's rule is about to fire.

mod advice;
mod automata;
mod counterexample;
mod coverage;
mod encode;
mod firing;
mod instances;
mod operators;
mod reals;
mod refinement;
mod survey;
#[cfg(test)]
mod tests;
mod undef;
mod words;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use truefold_rules::Rule;

use crate::solver::Solver;
pub use coverage::Coverage;
pub use firing::ProofStore;

/// What is known about a rule. A later variant is worse.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleVerdict {
    /// It is proved for integers of every width, and at each other type at which a proof was tried.
    ProvedAtEveryWidth,
    /// It is proved at each type at which a proof was tried.
    Proved,
    /// The same, but over the real numbers, as `reassoc`, `arcp` or `contract` allows.
    ProvedOverReals,
    /// It is proved at types narrower than this many bits. At the others it held for every input that was tried.
    ProvedBelow(Reverse<u32>),
    /// Its author vouches for it, and it held for every input that was tried.
    Assumed,
    /// No counterexample was found, but neither was a proof at any type, for this reason.
    Undecided(String),
    /// It is wrong or can never apply. The text gives the place and a counterexample.
    Wrong(String),
}

/// A verdict, and the types that it rests on.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The verdict.
    pub verdict: RuleVerdict,
    /// Where the rule is proved, besides what [`RuleVerdict::ProvedAtEveryWidth`] says.
    pub proved: Coverage,
    /// Where it only held for boundary and random values.
    pub tested: Coverage,
}

/// Proves rules. It keeps its solvers running between calls.
pub struct Prover {
    solver: Option<PathBuf>,
    min_width: u32,
    max_width: u32,
    timeout: Duration,
    idle: Mutex<Vec<Solver>>,
}

impl Prover {
    /// A prover that tries types up to `max_width` bits, or the narrowest that a rule applies at if that is wider.
    /// `timeout` limits each query, and is counted in the solver's own steps, so that a verdict does not depend on the
    /// machine.
    pub fn new(solver: Option<PathBuf>, max_width: u32, timeout: Duration) -> Self {
        Self { solver, min_width: 0, max_width, timeout, idle: Mutex::default() }
    }

    /// The same, but it skips the types narrower than `min_width` bits, unless a rule has no others.
    pub fn starting_at(self, min_width: u32) -> Self {
        Self { min_width, ..self }
    }

    /// Proves that each result of a rule refines its pattern, and that its conditions can hold.
    pub fn prove(&self, rule: &Rule) -> Standing {
        self.survey(&rule.arms, rule.is_assumed)
    }

    /// Lends a solver, if there is one.
    fn with_solver<T>(&self, work: impl FnOnce(Option<&mut Solver>) -> T) -> T {
        let idle = || self.idle.lock().expect("no thread panics while it holds the lock");
        let mut solver = idle().pop().or_else(|| self.solver.clone().map(Solver::counting_steps));
        let result = work(solver.as_mut());
        if let Some(mut solver) = solver {
            // Who gets it next is up to the threads.
            solver.forget();
            idle().push(solver);
        }
        result
    }
}
