//! Whether a form's result refines its pattern at one choice of types.

use truefold_rules::{Form, Sort};

use super::encode::Encoding;
use super::undef::{Scenario, scenarios};
use super::{counterexample, reals};
use crate::decide::{Decision, Effort, decide};
use crate::solver::Solver;
use crate::term::{Rewriter, Term, Terms};

/// The pattern's choices of one bit are written out in every combination, if they are no more than this.
const MAX_EXPANDED: usize = 6;

/// What was found at one choice of types.
pub(super) enum Outcome {
    Proved,
    ProvedOverReals,
    /// No input that was tried is a counterexample. The text says why that is all.
    Tested(String),
    /// A counterexample.
    Wrong(String),
}

/// Proves a form as its flags allow: over the reals, or else bit for bit.
pub(super) fn check(form: &Form, sorts: &[Sort], effort: Effort, mut solver: Option<&mut Solver>) -> Outcome {
    if !form.is_over_reals() {
        return exactly(form, sorts, effort, solver);
    }
    match reals::prove(form, sorts, solver.as_deref_mut(), effort.timeout) {
        Ok(()) => Outcome::ProvedOverReals,
        Err(reals::Failure::Open(reason)) => roughly(form, sorts, reason),
        Err(reals::Failure::NotAllowed(why)) => match exactly(form, sorts, effort, solver) {
            Outcome::Wrong(text) => {
                Outcome::Wrong(format!("its fast-math flags do not allow it: {why}\n  and bit for bit, {text}"))
            }
            Outcome::Tested(_) => Outcome::Tested(format!("its fast-math flags do not allow it: {why}")),
            proved => proved,
        },
    }
}

/// Looks for a counterexample to a form that its author vouches for.
pub(super) fn test(form: &Form, sorts: &[Sort], effort: Effort) -> Outcome {
    if form.is_over_reals() { roughly(form, sorts, "it is assumed".into()) } else { exactly(form, sorts, effort, None) }
}

fn roughly(form: &Form, sorts: &[Sort], reason: String) -> Outcome {
    reals::counterexample(form, sorts).map_or(Outcome::Tested(reason), Outcome::Wrong)
}

fn exactly(form: &Form, sorts: &[Sort], effort: Effort, mut solver: Option<&mut Solver>) -> Outcome {
    let mut outcome = Outcome::Proved;
    for scenario in scenarios(form) {
        let terms = Terms::splitting_signs();
        let Some(encoding) = Encoding::new(&terms, form, sorts, scenario) else {
            return Outcome::Tested("an operator has no model at these types".into());
        };
        let claim = if matches!(scenario, Scenario::Either(_)) { expand(encoding.claim) } else { encoding.claim };
        match decide(claim, effort, solver.as_deref_mut()) {
            Decision::Proved => {}
            Decision::Refuted(model) => return Outcome::Wrong(counterexample::describe(&encoding, model)),
            Decision::Tested(_) | Decision::Unknown(_) if matches!(outcome, Outcome::Tested(_)) => {}
            Decision::Tested(reason) | Decision::Unknown(reason) => {
                let cause = if scenario == Scenario::Defined {
                    ""
                } else {
                    ", where a value that the result uses twice is `undef`"
                };
                (outcome, solver) = (Outcome::Tested(reason + cause), None);
            }
        }
    }
    outcome
}

/// The same claim, with the pattern's choices made in every way, if each is one bit.
fn expand(claim: Term<'_>) -> Term<'_> {
    let mut choices = Term::parts(&[claim], |part| part.taint().source_choice);
    choices.retain(|part| part.as_choice().is_some());
    // Writing out only some would hide from the search what the others are about.
    if choices.len() > MAX_EXPANDED || choices.iter().any(|choice| choice.width() > 1) {
        return claim;
    }
    claim.terms().any((0..1 << choices.len()).map(|case| {
        let mut rewriter = Rewriter::default();
        choices.iter().enumerate().for_each(|(place, &choice)| rewriter.set(choice, choice.like(case >> place & 1)));
        rewriter.rewrite(claim, |part| part.taint().source_choice, |part| part)
    }))
}

/// Whether the conditions can hold at these types, if that is known.
pub(super) fn applies(form: &Form, sorts: &[Sort], effort: Effort, solver: Option<&mut Solver>) -> Option<bool> {
    let terms = Terms::splitting_signs();
    match decide(!Encoding::new(&terms, form, sorts, Scenario::Defined)?.applies, effort, solver) {
        Decision::Proved => Some(false),
        Decision::Refuted(_) => Some(true),
        Decision::Tested(_) | Decision::Unknown(_) => None,
    }
}
