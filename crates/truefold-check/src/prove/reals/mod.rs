//! Proofs for rules that fast-math flags allow.
//!
//! Arithmetic that has `reassoc` is taken to be exact: it neither rounds nor overflows. All else stays as it is in
//! IR: NaNs, infinities, the signs of zeros, poison, and every guard. `arcp` and `contract` allow the same for the few
//! rewrites that LangRef names. `afn` allows no identity.

mod licence;
mod number;
mod run;
mod script;

use std::time::Duration;

use truefold_rules::{Form, Sort};

use crate::solver::Solver;
pub(super) use run::counterexample;
use script::Script;

/// The pattern's uses of a value that may be `undef` are paired with the result's in this many ways.
const PAIRINGS: usize = 3;

/// Why there is no proof.
pub(super) enum Failure {
    /// The flags do not allow the rewrite, for this reason. It may still be right bit for bit.
    NotAllowed(String),
    /// The solver gave no answer.
    Open(String),
}

pub(super) fn prove(
    form: &Form,
    sorts: &[Sort],
    solver: Option<&mut Solver>,
    timeout: Duration,
) -> Result<(), Failure> {
    let exact = licence::exact_nodes(form).map_err(|why| Failure::NotAllowed(why.into()))?;
    let solver = solver.ok_or_else(|| Failure::Open("a proof over the reals needs a solver".into()))?;
    let mut attempt = |pairing| {
        let script = Script::new(form, sorts, &exact, pairing);
        for (fault, why) in &script.faults {
            if solver.check(&format!("{}(assert {fault})\n", script.text), "qfnra", timeout).map_err(Failure::Open)? {
                return Err(Failure::NotAllowed((*why).into()));
            }
        }
        Ok(())
    };
    attempt(None)?;
    if super::undef::repeated(form).next().is_none() || (0..PAIRINGS).any(|shift| attempt(Some(shift)).is_ok()) {
        return Ok(());
    }
    Err(Failure::NotAllowed("a value that the result uses twice may be `undef`; `pinned` makes its uses agree".into()))
}

/// All that [`prove`] may ask the solver.
pub(super) fn statement(form: &Form, sorts: &[Sort]) -> String {
    let Ok(exact) = licence::exact_nodes(form) else { return String::new() };
    let pairings = [None].into_iter().chain((0..PAIRINGS).map(Some));
    pairings
        .map(|pairing| Script::new(form, sorts, &exact, pairing))
        .map(|it| format!("{}{:?}\n", it.text, it.faults))
        .collect()
}
