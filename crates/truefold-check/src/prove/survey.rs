//! A whole rule: each of its forms at many types.
//!
//! The forms go to the solver in order, so that what one of them spares the others never depends on timing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use truefold_rules::{Arm, Form, Sort};

use super::instances::{self, Instance};
use super::refinement::{self, Outcome};
use super::{Coverage, Prover, RuleVerdict, Standing, automata};
use crate::decide::Effort;
use crate::solver::Solver;

/// For a first proof at a narrow type the solver gets this many times its time, since a rule with no proof at all fails.
const FIRST_PATIENCE: u32 = 40;
/// The widest such type, of a rule without floats.
const NARROW: u32 = 16;

/// What is known about one form.
struct Finding<'f> {
    form: &'f Form,
    verdict: RuleVerdict,
    /// Whether its conditions were shown to be impossible wherever the solver was asked.
    is_vacuous: bool,
    has_every_width: bool,
    /// For each choice of its open types that was tried, whether it is proved there.
    tried: BTreeMap<Vec<Sort>, bool>,
}

impl<'f> Finding<'f> {
    fn start(form: &'f Form, is_assumed: bool) -> Self {
        let has_every_width = !is_assumed && automata::proves(form);
        let verdict = match () {
            () if is_assumed => RuleVerdict::Assumed,
            () if has_every_width => RuleVerdict::ProvedAtEveryWidth,
            () => RuleVerdict::Proved,
        };
        Self { form, verdict, is_vacuous: true, has_every_width, tried: BTreeMap::new() }
    }
}

impl Prover {
    pub(super) fn survey(&self, arms: &[Arm], is_assumed: bool) -> Standing {
        let (mut findings, mut verdict, mut given_up) = (Vec::new(), RuleVerdict::ProvedAtEveryWidth, u32::MAX);
        for arm in arms {
            let first = findings.len();
            let starts: Vec<_> = arm.forms.par_iter().map(|form| Finding::start(form, is_assumed)).collect();
            for start in starts {
                let mut finding = self.with_solver(|solver| self.try_each_type(start, &mut given_up, solver));
                if let RuleVerdict::Wrong(text) | RuleVerdict::Undecided(text) = &mut finding.verdict {
                    *text = format!("{}: {text}", arm.place);
                }
                verdict = worse(verdict, finding.verdict.clone());
                findings.push(finding);
            }
            if findings[first..].iter().all(|finding| finding.is_vacuous) {
                verdict = worse(verdict, RuleVerdict::Wrong(format!("{}: its conditions can never hold", arm.place)));
            }
            if let RuleVerdict::Wrong(_) = verdict {
                return Standing { verdict, proved: Coverage::default(), tested: Coverage::default() };
            }
        }
        let [proved, tested] = coverage(&findings);
        Standing { verdict, proved, tested }
    }

    /// `given_up` is the least width at which some form of the rule has no proof. The rule's verdict can be no better,
    /// and the solver would only give up again at a wider type.
    fn try_each_type<'f>(
        &self,
        mut finding: Finding<'f>,
        given_up: &mut u32,
        mut solver: Option<&mut Solver>,
    ) -> Finding<'f> {
        let Finding { form, has_every_width, .. } = finding;
        let is_assumed = finding.verdict == RuleVerdict::Assumed;
        let instances = instances::instances(form);
        let start = instances.iter().rfind(|it| it.is_key).map_or(0, |widest| widest.width.min(self.min_width));
        // Conditions that hold at no wider type may have held at one that is skipped.
        let has_skipped = instances.first().is_some_and(|narrowest| narrowest.width < start);
        finding.is_vacuous = !has_skipped;
        // The narrowest width at which it is proved and can apply.
        let mut first_proof = None;
        let running = Effort { exhaustive_steps: 1 << 12, samples: 48, timeout: self.timeout, ..Effort::default() };
        let solving = Effort { exhaustive_steps: 1 << 17, samples: 24, ..running };
        for Instance { sorts, width, mut is_key } in instances.into_iter().filter(|it| it.width >= start) {
            if !finding.is_vacuous && width > instances::reach(form, self.max_width) {
                break;
            }
            let is_covered = has_every_width && sorts.iter().all(|sort| sort.is_int());
            let mut may_apply = true;
            if finding.is_vacuous || first_proof.is_none() && is_key && !is_covered {
                let applies = refinement::applies(form, &sorts, solving, solver.as_deref_mut().filter(|_| is_key));
                if applies == Some(false) && !is_covered {
                    finding.tried.insert(instances::open(form, &sorts), true);
                    continue;
                }
                may_apply = applies.unwrap_or(is_key);
                // It may be the only type at which the form applies.
                is_key |= may_apply;
                finding.is_vacuous &= !may_apply;
                // Conditions that held at no narrower type and are too hard to settle here most likely never hold.
                if applies.is_none() && is_key && finding.tried.values().any(|&is_proved| is_proved) {
                    if width > instances::reach(form, self.max_width) {
                        break;
                    }
                    first_proof = first_proof.or(Some(0));
                }
            }
            if is_covered {
                first_proof = first_proof.or(may_apply.then_some(0));
                continue;
            }
            let is_first = first_proof.is_none() && finding.verdict < RuleVerdict::Assumed;
            let outcome = match () {
                () if is_assumed => refinement::test(form, &sorts, running),
                () if !is_key => refinement::check(form, &sorts, running, None),
                () if is_first || width < *given_up => {
                    let is_narrow = width <= NARROW || sorts.iter().any(|sort| matches!(sort, Sort::Float(_)));
                    let is_patient = first_proof.is_none_or(|first| first == width) && is_narrow && !has_skipped;
                    let timeout = self.timeout * if is_patient { FIRST_PATIENCE } else { 1 };
                    refinement::check(form, &sorts, Effort { timeout, ..solving }, solver.as_deref_mut())
                }
                () => refinement::check(form, &sorts, Effort { samples: 400, ..solving }, None),
            };
            finding.tried.insert(instances::open(form, &sorts), !matches!(outcome, Outcome::Tested(_)));
            let verdict = match outcome {
                Outcome::Wrong(text) => {
                    return Finding { verdict: RuleVerdict::Wrong(text), is_vacuous: false, ..finding };
                }
                Outcome::Tested(_) if !is_key || is_assumed => continue,
                Outcome::Tested(reason) => {
                    *given_up = width.min(*given_up);
                    match first_proof.is_some_and(|first| first < width) {
                        true => RuleVerdict::ProvedBelow(Reverse(width)),
                        false => RuleVerdict::Undecided(reason),
                    }
                }
                Outcome::ProvedOverReals => RuleVerdict::ProvedOverReals,
                Outcome::Proved => RuleVerdict::ProvedAtEveryWidth,
            };
            if verdict <= RuleVerdict::ProvedOverReals && is_key && may_apply {
                first_proof = first_proof.or(Some(width));
            }
            finding.verdict = worse(finding.verdict, verdict);
        }
        finding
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

/// The choices of types at which every form that can have them is proved, and those at which each is at least tested.
fn coverage(findings: &[Finding<'_>]) -> [Coverage; 2] {
    let [mut proved, mut tested] = [Vec::new(), Vec::new()];
    for open in findings.iter().flat_map(|finding| finding.tried.keys()).collect::<BTreeSet<_>>() {
        let is_int = open.iter().all(|sort| sort.is_int());
        let others = findings.iter().filter(|it| !(it.has_every_width && is_int) && instances::admits(it.form, open));
        match others.map(|finding| finding.tried.get(open)).min().flatten() {
            Some(true) => proved.push(open.clone()),
            Some(false) => tested.push(open.clone()),
            None => {}
        }
    }
    [Coverage(proved), Coverage(tested)]
}
