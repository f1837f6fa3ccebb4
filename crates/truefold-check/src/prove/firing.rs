//! Whether a user's rule may fire at the types that it has met.

use std::fmt::Write;

use truefold_rules::{Form, Sort};

use super::encode::Encoding;
use super::refinement::{self, Outcome};
use super::undef::scenarios;
use super::{Prover, RuleVerdict, automata, reals};
use crate::decide::Effort;
use crate::term::{Op, Term, Terms};

/// Trying every input is the last resort, and may take this many operations.
const EXHAUSTIVE_STEPS: usize = 1 << 28;
/// How many boundary and random inputs a rule is run on.
const SAMPLES: usize = 2000;

/// Statements that have been proved. A statement is the formula itself, so it depends on no name or place, and on all
/// that operations mean.
pub trait ProofStore: Sync {
    /// Whether a statement has been kept.
    fn has(&self, statement: &str) -> bool;
    /// Keeps a statement, if it can.
    fn keep(&self, statement: &str);
}

impl Prover {
    /// Proves a form with these types for its type variables, unless `store` has the proof. It does not use the thread pool.
    pub fn prove_at(&self, form: &Form, sorts: &[Sort], store: &dyn ProofStore) -> RuleVerdict {
        let statement = statement(form, sorts);
        if statement.as_ref().is_some_and(|statement| store.has(statement)) {
            return RuleVerdict::Proved;
        }
        let effort = Effort { exhaustive_steps: 1 << 17, samples: SAMPLES, timeout: self.timeout, ..Effort::default() };
        let mut outcome = match sorts.iter().all(|sort| sort.is_int()) && automata::proves(form) {
            true => Outcome::Proved,
            false => self.with_solver(|solver| refinement::check(form, sorts, effort, solver)),
        };
        if let Outcome::Tested(_) = outcome {
            match refinement::check(form, sorts, Effort { exhaustive_steps: EXHAUSTIVE_STEPS, ..effort }, None) {
                Outcome::Tested(_) => {}
                decided => outcome = decided,
            }
        }
        match outcome {
            Outcome::Tested(reason) => RuleVerdict::Undecided(reason),
            Outcome::Wrong(text) => RuleVerdict::Wrong(text),
            Outcome::Proved | Outcome::ProvedOverReals => {
                statement.inspect(|statement| store.keep(statement));
                RuleVerdict::Proved
            }
        }
    }

    /// Runs an assumed form on boundary and random values of these types.
    pub fn test_at(&self, form: &Form, sorts: &[Sort]) -> RuleVerdict {
        let effort = Effort { exhaustive_steps: 1 << 17, samples: SAMPLES, timeout: self.timeout, ..Effort::default() };
        match refinement::test(form, sorts, effort) {
            Outcome::Wrong(text) => RuleVerdict::Wrong(text),
            _ => RuleVerdict::Assumed,
        }
    }
}

/// All that a proof of a form shows, as text.
fn statement(form: &Form, sorts: &[Sort]) -> Option<String> {
    let mut text = format!("truefold {}\n", env!("CARGO_PKG_VERSION"));
    if form.is_over_reals() {
        text += &reals::statement(form, sorts);
    }
    for scenario in scenarios(form) {
        let terms = Terms::splitting_signs();
        let claim = Encoding::new(&terms, form, sorts, scenario)?.claim;
        for part in Term::parts(&[claim], |_| true) {
            _ = write!(text, "{} {} ", part.index(), part.width());
            _ = match part.op() {
                Op::Const(_) => write!(text, "{:x}", part.value()?),
                Op::Symbol(_) => write!(text, "symbol {:x}", part.symbol()?.key.number()),
                op => write!(text, "{op:?}"),
            };
            part.args().iter().for_each(|arg| _ = write!(text, " {}", arg.index()));
            text.push('\n');
        }
        text += "holds\n";
    }
    Some(text)
}
