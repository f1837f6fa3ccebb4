//! Proves rules: the same typed forms that the combiner runs.

mod advice;
mod counterexample;
mod encode;
mod instances;
mod operators;
mod reals;
#[cfg(test)]
mod tests;
mod undef;
mod words;

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rayon::prelude::*;
use truefold_rules::{Arm, Form, Place, Rule};

use crate::decide::{Decision, Effort, decide};
use crate::solver::Solver;
use crate::term::Terms;
use encode::Encoding;
use instances::{Level, Sort};
use undef::Scenario;

/// `undef` is tried at this many of the narrowest types, where its choices can be searched.
const UNDEF_LEVELS: usize = 3;

/// At the narrowest types the solver gets this many times its time, since a rule with no proof at all fails.
const FIRST_PATIENCE: u32 = 40;

/// What is known about a rule. A later variant is worse.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleVerdict {
    /// It is proved at every type that was tried.
    Proved,
    /// It needs `reassoc`, `arcp`, `contract` or `afn`, and is proved over the real numbers.
    ProvedOverReals,
    /// It is proved at types narrower than this many bits. At the others it held for every input that was tried.
    ProvedBelow(std::cmp::Reverse<u32>),
    /// No counterexample was found, but neither was a proof at any type, for this reason.
    Undecided(String),
    /// It is wrong or can never apply. The text gives the place and a counterexample.
    Wrong(String),
}

/// Proves rules. It keeps its solvers running between calls.
pub struct Prover {
    solver: Option<PathBuf>,
    min_width: u32,
    max_width: u32,
    timeout: Duration,
    idle: Mutex<Vec<Solver>>,
}

/// What is known about one form.
struct Finding {
    verdict: RuleVerdict,
    /// Whether its conditions were shown to be impossible at every type.
    is_vacuous: bool,
}

impl Prover {
    /// A prover that tries types up to `max_width` bits, or the narrowest that a rule applies at if that is wider.
    /// Without a solver, only what can be run on every input is proved. `timeout` limits each query, and is
    /// counted in the solver's own steps, so that a verdict does not depend on the machine.
    pub fn new(solver: Option<PathBuf>, max_width: u32, timeout: Duration) -> Self {
        Self { solver, min_width: 0, max_width, timeout, idle: Mutex::default() }
    }

    /// The same, but it skips the types narrower than `min_width` bits, unless a rule has no others.
    pub fn starting_at(self, min_width: u32) -> Self {
        Self { min_width, ..self }
    }

    /// Proves that each result of a rule refines its pattern, and that its conditions can hold.
    pub fn prove(&self, rule: &Rule) -> RuleVerdict {
        let given_up = AtomicU32::new(u32::MAX);
        rule.arms.par_iter().map(|arm| self.prove_arm(arm, &given_up)).reduce(|| RuleVerdict::Proved, worse)
    }

    fn prove_arm(&self, arm: &Arm, given_up: &AtomicU32) -> RuleVerdict {
        let findings: Vec<_> = arm.forms.par_iter().map(|form| self.prove_form(form, &arm.place, given_up)).collect();
        if findings.iter().all(|finding| finding.is_vacuous) {
            return RuleVerdict::Wrong(format!("{}: its conditions can never hold", arm.place));
        }
        findings.into_iter().map(|finding| finding.verdict).fold(RuleVerdict::Proved, worse)
    }

    fn prove_form(&self, form: &Form, place: &Place, given_up: &AtomicU32) -> Finding {
        let idle = || self.idle.lock().expect("no thread panics while it holds the lock");
        let mut solver = idle().pop().or_else(|| self.solver.clone().map(Solver::counting_steps));
        let mut finding = if form.is_over_reals() {
            Finding { verdict: reals::prove(form, solver.as_mut(), self.timeout), is_vacuous: false }
        } else {
            self.prove_at_each_type(form, given_up, solver.as_mut())
        };
        if let RuleVerdict::Wrong(text) | RuleVerdict::Undecided(text) = &mut finding.verdict {
            *text = format!("{place}: {text}");
        }
        if let Some(mut solver) = solver {
            // Which form gets it next is up to the threads.
            solver.forget();
            idle().push(solver);
        }
        finding
    }

    /// `given_up` is the least width at which some form of the rule has no proof. The rule's verdict can be no better.
    fn prove_at_each_type(&self, form: &Form, given_up: &AtomicU32, mut solver: Option<&mut Solver>) -> Finding {
        let effort = Effort { exhaustive_steps: 1 << 17, samples: 24, timeout: self.timeout };
        let scenarios = undef::scenarios(form);
        let (mut verdict, mut applied, mut proved_levels) = (RuleVerdict::Proved, false, 0);
        let levels = instances::levels(form);
        let skipped =
            levels.iter().take(levels.len().saturating_sub(1)).filter(|level| level.width < self.min_width).count();
        // Conditions that hold at no wider type may have held at one that is skipped.
        applied |= skipped > 0;
        for (depth, Level { width, instances }) in levels.into_iter().enumerate().skip(skipped) {
            if applied && width > instances::reach(form, self.max_width) {
                break;
            }
            for sorts in &instances {
                applied = applied || can_apply(form, sorts, effort, solver.as_deref_mut());
                let cases =
                    std::iter::once(&Scenario::Defined).chain(scenarios.iter().filter(|_| depth < UNDEF_LEVELS));
                for &scenario in cases {
                    // Once the solver has given up, it would only do so again at a wider type.
                    let (effort, solver) = match verdict {
                        RuleVerdict::Proved if proved_levels + skipped == 0 => {
                            (Effort { timeout: FIRST_PATIENCE * self.timeout, ..effort }, solver.as_deref_mut())
                        }
                        RuleVerdict::Proved if proved_levels == 0 || width < given_up.load(Relaxed) => {
                            (effort, solver.as_deref_mut())
                        }
                        _ => (Effort { samples: 400, ..effort }, None),
                    };
                    match check(form, sorts, scenario, effort, solver) {
                        Ok(None) => {}
                        Ok(Some(_)) if scenario != Scenario::Defined && depth > 0 => {}
                        Ok(Some(reason)) if proved_levels == 0 => {
                            given_up.fetch_min(width, Relaxed);
                            verdict = worse(verdict, RuleVerdict::Undecided(reason))
                        }
                        Ok(Some(_)) => {
                            given_up.fetch_min(width, Relaxed);
                            verdict = worse(verdict, RuleVerdict::ProvedBelow(std::cmp::Reverse(width)));
                        }
                        Err(counterexample) => {
                            return Finding { verdict: RuleVerdict::Wrong(counterexample), is_vacuous: false };
                        }
                    }
                }
            }
            proved_levels += usize::from(verdict == RuleVerdict::Proved);
        }
        Finding { verdict, is_vacuous: !applied }
    }
}

/// The worse of two verdicts, or the first of two that are as bad.
fn worse(first: RuleVerdict, second: RuleVerdict) -> RuleVerdict {
    use RuleVerdict::{Undecided, Wrong};
    match (&first, &second) {
        (Wrong(_), Wrong(_)) | (Undecided(_), Undecided(_)) => first,
        _ => first.max(second),
    }
}

/// Checks a form at one choice of types. Gives why it is not proved, if it is not; an error is a counterexample.
fn check(
    form: &Form,
    sorts: &[Sort],
    scenario: Scenario,
    effort: Effort,
    solver: Option<&mut Solver>,
) -> Result<Option<String>, String> {
    let terms = Terms::splitting_signs();
    let Some(encoding) = Encoding::new(&terms, form, sorts, scenario) else {
        return Ok(Some("an operator has no model at these types".into()));
    };
    match decide(encoding.claim, effort, solver) {
        Decision::Proved => Ok(None),
        Decision::Tested(reason) | Decision::Unknown(reason) => Ok(Some(reason)),
        Decision::Refuted(model) => Err(counterexample::describe(&encoding, model)),
    }
}

/// Whether the conditions may hold at these types, as far as is known.
fn can_apply(form: &Form, sorts: &[Sort], effort: Effort, solver: Option<&mut Solver>) -> bool {
    let terms = Terms::splitting_signs();
    let encoding = Encoding::new(&terms, form, sorts, Scenario::Defined);
    encoding.is_none_or(|encoding| !matches!(decide(!encoding.applies, effort, solver), Decision::Proved))
}
