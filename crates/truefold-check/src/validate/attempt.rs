//! The ways in which one pair of functions is compared, from the cheapest on.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use truefold_ir::AttrKind;

use super::claim::Runs;
use super::{CheckOptions, Verdict, Versions, report};
use crate::decide::{Decision, Effort, decide};
use crate::machine::{Certainties, Code, Following, Naming, Pairing, Run, Setup, Stop};
use crate::solver::Solver;
use crate::term::{Model, Sampler, Side, Terms};

/// The most terms that two runs and their comparison may take.
const MAX_TERMS: usize = 150_000;
const MAX_WORK: usize = 1_000_000;
/// The terms that a formula may have for each second of the solver's time; about a larger one it seldom answers. Where
/// loops were cut short no proof can come of it, and drawn inputs find most faults.
const TERMS_A_SECOND: f64 = 2_000.0;
const BOUNDED_TERMS_A_SECOND: f64 = 300.0;
/// The most instructions in one run.
const MAX_STEPS: u64 = 1_000;
/// The most runs on drawn inputs, where the formulas fall short, and the work that they may take together.
const TEST_RUNS: u64 = 100;
const TEST_WORK: usize = 400_000;
/// How often two runs are repeated to pair their objects.
const MAX_REPEATS: u32 = 2;
const UNCONFIRMED: &str = "they may differ, but the interpreter did not confirm it";

/// The comparison of one pair.
pub(super) struct Check<'m> {
    pub versions: &'m Versions<'m>,
    pub codes: [Code<'m>; 2],
    pub options: &'m CheckOptions,
    pub solver: Option<&'m mut Solver>,
    pub certainties: Certainties,
    /// The work of the runs that were repeated.
    pub wasted: usize,
}

/// How two functions are run.
#[derive(Clone, Copy)]
struct Plan<'p> {
    following: Following<'p>,
    undef_inputs: bool,
    traces: bool,
}

/// What the formulas have shown.
struct Attempt {
    verdict: Verdict,
    /// Whether drawn inputs could show no more.
    is_complete: bool,
    /// Whether a callee was taken as unknown whose body is at hand.
    skips_bodies: bool,
}

impl Check<'_> {
    /// Runs both functions in a new arena, as often as it takes to pair their objects, and hands the runs to `then`.
    fn with_runs<T>(
        &mut self,
        arena: &dyn Fn() -> Terms,
        plan: Plan<'_>,
        then: impl FnOnce(&mut Self, &mut Runs<'_, '_>) -> T,
    ) -> Run<T> {
        let (versions, size) = (self.versions, self.codes[0].body.all_insts().count() as u32);
        let setup = Setup {
            side: Side::Source,
            unit: &versions.units[0],
            other: &versions.units[1],
            is_program: false,
            following: plan.following,
            single_thread: self.options.single_thread,
            certainties: self.certainties,
            traces: plan.traces,
            unroll: (100 / size).clamp(1, 4),
            max_steps: MAX_STEPS,
            max_terms: MAX_TERMS,
            max_work: MAX_WORK,
        };
        let (mut naming, mut repeats) = (Rc::<Naming>::default(), 0);
        loop {
            let terms = arena();
            let mut runs = Runs::new(&terms, self.codes, setup, &naming, plan.undef_inputs)?;
            let mut pairing = Pairing::new(&runs.machines);
            let is_settled = pairing.naming == *naming;
            if is_settled || repeats == MAX_REPEATS || runs.cut().is_true() {
                pairing.is_complete &= is_settled;
                runs.compare(&pairing)?;
                return Ok(then(self, &mut runs));
            }
            self.wasted += terms.work();
            (naming, repeats) = (Rc::new(pairing.naming), repeats + 1);
        }
    }

    fn may_get_undef(&self) -> bool {
        let source = self.codes[0];
        let is_defined = |position| source.ctx.param_attrs(source.attrs(), position).has(AttrKind::NoUndef);
        self.options.undef_inputs && !(0..source.body.args().len()).all(is_defined)
    }

    fn effort(&self) -> Effort {
        let (exhaustive_steps, samples) = if self.solver.is_some() { (1 << 17, 200) } else { (1 << 20, 1000) };
        Effort { exhaustive_steps, samples, timeout: self.options.timeout, ..Effort::default() }
    }

    /// Follows first only the callees that seem to have been inlined, then none, and then all.
    pub fn run(&mut self) -> Verdict {
        let (uneven, none) = (self.versions.uneven_callees(self.codes.map(|code| code.body)), FxHashSet::default());
        let mut plan = Plan { following: Following::Only(&uneven), undef_inputs: false, traces: false };
        let mut best = self.with_formulas(plan);
        let bodies = self.codes.map(|code| code.body);
        let may_do_without = !uneven.is_empty() && !best.is_complete && self.versions.call_the_same_writers(bodies);
        let others = [(Following::Only(&none), may_do_without), (Following::All, best.skips_bodies)];
        for (following, is_worthwhile) in others {
            let rank = |attempt: &Attempt| match attempt.verdict {
                Verdict::Proved | Verdict::Vacuous | Verdict::Wrong(_) => 3,
                Verdict::Tested(_) if attempt.is_complete => 2,
                Verdict::Tested(_) => 1,
                _ => 0,
            };
            let is_open = if let Following::All = following { rank(&best) == 0 } else { rank(&best) < 2 };
            if is_worthwhile && is_open {
                let other = self.with_formulas(Plan { following, ..plan });
                // To be too large is no better than to differ.
                if rank(&other) > rank(&best).max(1) {
                    (best, plan.following) = (other, following);
                } else {
                    best.is_complete &= other.is_complete;
                }
            }
        }
        match best.verdict {
            verdict @ (Verdict::Tested(_) | Verdict::Unknown(_)) if !best.is_complete => {
                self.with_drawn_inputs(verdict, plan)
            }
            verdict @ (Verdict::Proved | Verdict::Tested(_)) if self.may_get_undef() => {
                match self.with_formulas(Plan { undef_inputs: true, ..plan }).verdict {
                    wrong @ Verdict::Wrong(_) => wrong,
                    Verdict::Proved | Verdict::Vacuous => verdict,
                    _ if verdict == Verdict::Proved => {
                        Verdict::Tested("it is proved only for arguments that are not undef".into())
                    }
                    _ => verdict,
                }
            }
            verdict => verdict,
        }
    }

    /// Follows all paths at once. With `undef` inputs, the verdict is only about what those add.
    fn with_formulas(&mut self, plan: Plan<'_>) -> Attempt {
        let attempt = self.with_runs(&Terms::default, plan, |check, runs| {
            let verdict = check.decide_formulas(runs, plan);
            Attempt {
                is_complete: runs.cut().is_false() && verdict.detail() != Some(UNCONFIRMED),
                skips_bodies: runs.machines.iter().any(|machine| machine.skips_bodies),
                verdict,
            }
        });
        attempt.unwrap_or_else(|stop| {
            let verdict = match stop {
                Stop::Unsupported(construct) => Verdict::Unsupported(construct),
                Stop::TooLarge => Verdict::Tested("the function is too large for a proof".into()),
            };
            Attempt { verdict, is_complete: false, skips_bodies: false }
        })
    }

    fn decide_formulas(&mut self, runs: &Runs<'_, '_>, plan: Plan<'_>) -> Verdict {
        let (claim, mut effort) = (runs.claim(true), self.effort());
        if plan.undef_inputs && !runs.repeats_undef(claim) {
            return Verdict::Proved;
        }
        let rate = if runs.cut().is_false() { TERMS_A_SECOND } else { BOUNDED_TERMS_A_SECOND };
        effort.solver_terms = (rate * effort.timeout.as_secs_f64()) as usize;
        match decide(claim, effort, self.solver.as_deref_mut()) {
            Decision::Refuted(model) => self.replay(&|| Terms::with_inputs(model.clone(), None), plan),
            Decision::Proved => {
                let quick = Effort { timeout: effort.timeout / 8, samples: 20, exhaustive_steps: 1 << 14, ..effort };
                let mut holds =
                    |claim, effort| matches!(decide(claim, effort, self.solver.as_deref_mut()), Decision::Proved);
                match runs.limit() {
                    Some(limit) => Verdict::Tested(limit),
                    None if !runs.cut().is_false()
                        && !holds(runs.claim(false), Effort { exhaustive_steps: effort.exhaustive_steps, ..quick }) =>
                    {
                        Verdict::Tested("loops were followed up to a bound".into())
                    }
                    None if !plan.undef_inputs && runs.vacuity().is_some_and(|claim| holds(claim, quick)) => {
                        Verdict::Vacuous
                    }
                    None => Verdict::Proved,
                }
            }
            Decision::Tested(why) => Verdict::Tested(why),
            Decision::Unknown(why) => match runs.opaque_difference() {
                Some(name) if name.starts_with("@llvm.") => Verdict::Unsupported(name.into()),
                _ => Verdict::Unknown(runs.hint().unwrap_or(why)),
            },
        }
    }

    /// Interprets both functions on a counterexample, which rests on nothing that is not modelled.
    fn replay(&mut self, inputs: &dyn Fn() -> Terms, plan: Plan<'_>) -> Verdict {
        let story = self.with_runs(inputs, Plan { traces: true, ..plan }, |check, runs| {
            runs.is_comparable = true;
            match decide(runs.claim(true), check.effort(), check.solver.as_deref_mut()) {
                Decision::Refuted(choices) => Some(report::describe(runs, check.codes, choices)),
                _ => None,
            }
        });
        let unconfirmed = || Verdict::Unknown(UNCONFIRMED.into());
        story.ok().flatten().map_or_else(unconfirmed, Verdict::Wrong)
    }

    /// Interprets both functions on drawn inputs, which takes loops and calls further than formulas do.
    fn with_drawn_inputs(&mut self, mut verdict: Verdict, shallow: Plan<'_>) -> Verdict {
        let codes = self.codes.into_iter();
        let operands = codes.flat_map(|Code { ctx, body }| {
            body.all_insts().flat_map(move |inst| body.operands(inst).iter().filter_map(move |&it| ctx.as_int(it)))
        });
        let constants: Vec<_> = operands.cloned().collect();
        let (mut spent, mut finished) = (0, 0);
        self.wasted = 0;
        for seed in 0..TEST_RUNS {
            let inputs = || Terms::with_inputs(Model::default(), Some(Sampler::new(constants.clone()).seeded(seed)));
            // Where the callees take too long, they are taken as unknown.
            for plan in [Plan { following: Following::All, ..shallow }, shallow] {
                let outcome = self.with_runs(&inputs, plan, |_, runs| {
                    let [source, _] = &runs.machines;
                    let decision = decide(runs.claim(true), Effort { samples: 10, ..Effort::default() }, None);
                    let cost = source.terms.work() + 10 * source.steps as usize;
                    (
                        decision,
                        runs.cut().is_true(),
                        runs.machines.iter().any(|it| it.activations > 0),
                        cost,
                        runs.hint(),
                    )
                });
                let Ok((decision, is_cut, has_followed, cost, hint)) = outcome else {
                    spent += TEST_WORK / 4;
                    continue;
                };
                spent += cost + std::mem::take(&mut self.wasted);
                match decision {
                    Decision::Refuted(_) => return self.replay(&inputs, plan),
                    Decision::Unknown(why) if !matches!(verdict, Verdict::Unknown(_)) => {
                        verdict = Verdict::Unknown(hint.unwrap_or(why))
                    }
                    _ => {}
                }
                finished += u32::from(!is_cut);
                if !is_cut || !has_followed {
                    break;
                }
            }
            if spent > TEST_WORK && finished > 0 || spent > 4 * TEST_WORK {
                break;
            }
        }
        match verdict {
            Verdict::Tested(_) if finished == 0 => Verdict::Unknown("no run ended within the limits".into()),
            verdict => verdict,
        }
    }
}
