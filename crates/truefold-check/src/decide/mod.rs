//! Decides whether, for all inputs and all choices of the target, the source has choices that make a claim hold.
//!
//! The choices are replaced by guesses, which leaves a formula with no quantifier. An input on which every guess
//! fails is either a counterexample, or shows what else to guess.

mod guess;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use truefold_ir::Int;

use crate::solver::{Answer, Solver};
use crate::term::{ChoiceKind, Model, Op, Program, Rewriter, Role, Sampler, Shape, Term};
use guess::{Guess, Pairing, Wishes, imitate, is_open, source_choices, wishes};

/// The most guesses that are found by search, before the solver is given a quantifier.
const MAX_SEARCHES: usize = 6;
/// The most choices of one bit that are tried in every combination.
const MAX_SIGNS: usize = 4;
/// The most inputs in doubt, before sampling gives up.
const MAX_DOUBTS: usize = 12;
/// The operations spent on finding choices for one input.
const SEARCH_STEPS: usize = 1 << 16;

/// What was found out about a claim.
pub enum Decision {
    /// It always holds: by simplification, by trying every input, or by the solver.
    Proved,
    /// It fails for these inputs and choices of the target, whatever the source chooses.
    Refuted(Model),
    /// It held on every input that was tried. The text says why that is all.
    Tested(String),
    /// It may fail on some input, but that rests on something inexact, or on choices too many to try.
    Unknown(String),
}

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Every input is tried if that takes no more operations than this.
    pub exhaustive_steps: usize,
    /// The most inputs that are sampled.
    pub samples: usize,
    /// The solver's time, for all queries about the claim.
    pub timeout: Duration,
    /// The solver is not asked about a formula with more terms.
    pub solver_terms: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self { exhaustive_steps: 1 << 16, samples: 100, timeout: Duration::from_secs(2), solver_terms: usize::MAX }
    }
}

/// Decides a claim of one bit.
pub fn decide(claim: Term<'_>, effort: Effort, solver: Option<&mut Solver>) -> Decision {
    let exact = tighten(&mut Rewriter::default(), claim);
    let mut base = imitate(exact, Pairing::InOrder, &Default::default(), &[]);
    let covered = base.apply(exact);
    if covered.is_true() {
        return Decision::Proved;
    }
    let (mut spare, mut wished) = (Vec::new(), Wishes::default());
    if is_open(exact) {
        wished = wishes(exact, &mut base);
        let pairings = [Pairing::InOrder, Pairing::None, Pairing::First, Pairing::Last];
        spare.extend(pairings.map(|pairing| imitate(exact, pairing, &wished, &[]).apply(exact)));
        if spare.iter().any(|instance| instance.is_true()) {
            return Decision::Proved;
        }
    }
    let mut search = Search {
        claim,
        exact,
        covered,
        spare,
        wishes: wished,
        searches: 0,
        doubts: 0,
        solver,
        effort,
        spent: Duration::ZERO,
    };
    search.run().unwrap_or_else(|decision| decision)
}

/// A term without its marks of looseness.
pub fn tighten<'t>(rewriter: &mut Rewriter<'t>, term: Term<'t>) -> Term<'t> {
    rewriter.rewrite(term, |part| part.taint().loose, |part| if part.op() == Op::Loose { part.arg(0) } else { part })
}

/// The number of bits in a program's variables, if it applies no unknown function and `steps` suffice to try all of their values.
fn few_bits<'t>(program: &Program<'t>, steps: usize) -> Option<u32> {
    let is_free = |term: &Term<'t>| term.symbol().is_some_and(|symbol| !matches!(symbol.role, Role::Defined(_)));
    let variables: Vec<_> = program.terms().iter().copied().filter(is_free).collect();
    let bits: u32 = variables.iter().map(|term| term.width()).sum();
    let is_few = bits < 32 && program.terms().len() << bits <= steps;
    (is_few && variables.iter().all(|term| term.args().is_empty())).then_some(bits)
}

/// Runs a program on the case with this number, whose bits are those of the variables in order.
fn run_case(program: &mut Program<'_>, mut case: u64) {
    program.run(|term, symbol, args| match &symbol.role {
        Role::Defined(compute) => compute(&args[0]),
        _ => {
            let value = Int::new(term.width(), case);
            case >>= term.width();
            value
        }
    });
}

/// What one input says about the claim.
enum Finding {
    /// A new guess covers it.
    Covered,
    /// The source has choices for it, but no more guesses are kept.
    Holds,
    Doubt,
}

struct Search<'t, 's> {
    claim: Term<'t>,
    /// The claim, with everything loose taken as it is.
    exact: Term<'t>,
    /// Whether the claim holds under one of the guesses so far.
    covered: Term<'t>,
    /// The claim under guesses that no input has called for yet.
    spare: Vec<Term<'t>>,
    wishes: Wishes<'t>,
    searches: usize,
    doubts: usize,
    solver: Option<&'s mut Solver>,
    effort: Effort,
    spent: Duration,
}

impl<'t> Search<'t, '_> {
    /// An error is a decision that ends the search early.
    fn run(&mut self) -> Result<Decision, Decision> {
        if self.try_every_input()? {
            return Ok(Decision::Proved);
        }
        self.sample()?;
        if self.solver.is_some() {
            self.cover_signs_of_zeros();
        }
        let mut reason = "there is no solver".to_owned();
        while self.doubts == 0 && self.solver.is_some() {
            let failing = !self.covered;
            if Term::parts(&[self.exact], |_| true).len() > self.effort.solver_terms {
                reason = "the formula is too large for the solver's time".into();
                break;
            }
            let answer = match self.searches < MAX_SEARCHES {
                true => self.ask(|solver, time| solver.solve(failing, time)),
                false => {
                    let (failing, choices) = (failing & !self.exact, source_choices(self.exact));
                    self.ask(|solver, time| solver.solve_for_all(failing, &choices, time))
                }
            };
            match answer {
                Answer::Unsat => return Ok(Decision::Proved),
                Answer::Unknown(why) => reason = why,
                Answer::Sat(model) => match self.examine(model)? {
                    Finding::Covered => continue,
                    _ => reason = "the solver does not know a function that is used".into(),
                },
            }
            break;
        }
        Ok(match self.doubts {
            0 => Decision::Tested(reason),
            _ if self.claim.taint().loose => Decision::Unknown("the results differ, but may be inexact".into()),
            _ => Decision::Unknown("the source has too many choices".into()),
        })
    }

    fn ask(&mut self, query: impl FnOnce(&mut Solver, Duration) -> Answer) -> Answer {
        let (start, left) = (Instant::now(), self.effort.timeout.saturating_sub(self.spent));
        let answer = match &mut self.solver {
            Some(solver) if !left.is_zero() => query(solver, left),
            _ => Answer::Unknown("the solver ran out of time".into()),
        };
        if self.solver.as_ref().is_some_and(|solver| solver.is_clocked()) {
            self.spent += start.elapsed();
        }
        answer
    }

    /// Whether the inputs are few, and the claim holds for each.
    fn try_every_input(&mut self) -> Result<bool, Decision> {
        'guesses: loop {
            let mut program = Program::new(&[self.covered]);
            let Some(bits) = few_bits(&program, self.effort.exhaustive_steps) else { return Ok(false) };
            for case in 0..1 << bits {
                run_case(&mut program, case);
                if program.holds(self.covered) {
                    continue;
                }
                match self.examine(program.model())? {
                    Finding::Covered => continue 'guesses,
                    _ => return Ok(false),
                }
            }
            return Ok(true);
        }
    }

    fn sample(&mut self) -> Result<(), Decision> {
        let mut program = Program::new(&[self.covered]);
        let mut sampler = Sampler::for_terms(program.terms());
        let mut misses = 0;
        for _ in 0..self.effort.samples.min(self.effort.samples * 200 / program.terms().len()).max(8) {
            sampler.run(&mut program);
            if program.holds(self.covered) {
                continue;
            }
            match self.examine(program.model())? {
                Finding::Covered => program = Program::new(&[self.covered]),
                _ if misses == MAX_DOUBTS => break,
                _ => misses += 1,
            }
        }
        Ok(())
    }

    /// Looks at an input on which the guesses so far seem to fail.
    fn examine(&mut self, mut model: Model) -> Result<Finding, Decision> {
        let mut program = Program::new(&[&self.spare[..], &[self.covered]].concat());
        program.run_in(&mut model);
        if program.holds(self.covered) {
            return Ok(Finding::Holds);
        }
        if let Some(index) = self.spare.iter().position(|&instance| program.holds(instance)) {
            self.covered = self.covered | self.spare.remove(index);
            return Ok(Finding::Covered);
        }
        let rest = model.settle(self.claim);
        let exact_rest = tighten(&mut Rewriter::default(), rest);
        match self.find_choices(exact_rest) {
            Answer::Sat(_) if self.searches == MAX_SEARCHES => return Ok(Finding::Holds),
            Answer::Sat(choices) => {
                self.searches += 1;
                self.covered = self.covered | self.generalize(choices, &mut model).apply(self.exact);
                return Ok(Finding::Covered);
            }
            Answer::Unsat if !rest.taint().loose => return Err(Decision::Refuted(model)),
            _ => self.doubts += 1,
        }
        Ok(Finding::Doubt)
    }

    /// Finds choices that make a term true, which has no other variables.
    fn find_choices(&mut self, goal: Term<'t>) -> Answer {
        let mut program = Program::new(&[goal]);
        let few = few_bits(&program, SEARCH_STEPS);
        let mut sampler = Sampler::for_terms(program.terms());
        let cases = few.map_or((SEARCH_STEPS / program.terms().len()).min(300) as u64, |bits| 1 << bits);
        for case in 0..cases {
            if few.is_some() {
                run_case(&mut program, case);
            } else {
                sampler.run(&mut program);
            }
            if program.holds(goal) {
                return Answer::Sat(program.model());
            }
        }
        if few.is_some() { Answer::Unsat } else { self.ask(|solver, time| solver.solve(goal, time)) }
    }

    /// Adds a guess for each way to make the choices of one bit, if those are few and stand beside the bits of a NaN.
    /// The sign of a zero has two cases to try, but a NaN must follow the target's, which no search would find out.
    fn cover_signs_of_zeros(&mut self) {
        let (bits, wide): (Vec<_>, Vec<_>) = source_choices(self.exact).into_iter().partition(|it| it.width() == 1);
        let is_nan = |choice: &Term<'t>| choice.as_choice().is_some_and(|it| it.kind == ChoiceKind::Nan);
        if bits.len() > MAX_SIGNS || !wide.iter().any(is_nan) {
            return;
        }
        let (_, inner) = wide.split_last().expect("one is a NaN");
        let is_input =
            |term: &Term<'t>| term.symbol().is_some_and(|it| matches!(it.role, Role::Input(Shape::Float(_))));
        let inputs: Vec<_> =
            Term::parts(&[self.exact], |_| true).into_iter().filter(is_input).take(MAX_SIGNS).collect();
        for case in 0..1 << bits.len() {
            let settled: Vec<_> = bits.iter().enumerate().map(|(at, &bit)| (bit, bit.like(case >> at & 1))).collect();
            for pairing in [Pairing::None, Pairing::Blind, Pairing::Mirrored] {
                self.covered = self.covered | imitate(self.exact, pairing, &self.wishes, &settled).apply(self.exact);
            }
            // A signalling NaN may have to get through to the last operation as it is.
            for &input in inputs.iter().filter(|_| !inner.is_empty()) {
                let kept = inner.iter().filter(|nan| nan.width() == input.width()).map(|&nan| (nan, input));
                let settled: Vec<_> = settled.iter().copied().chain(kept).collect();
                self.spare.push(imitate(self.exact, Pairing::Blind, &self.wishes, &settled).apply(self.exact));
            }
        }
    }

    /// A guess that agrees with `choices` on this input. It prefers variables to constants, as those cover more.
    fn generalize(&self, mut choices: Model, model: &mut Model) -> Guess<'t> {
        let is_variable = |term: &Term<'t>| !is_open(*term) && term.args().is_empty() && term.width() > 1;
        let variables: Vec<_> = Term::parts(&[self.exact], |_| true).into_iter().filter(is_variable).collect();
        let mut guess = Guess::default();
        for choice in source_choices(self.exact) {
            let value = choices.get(&choice.symbol().expect("a choice is a symbol"), choice.width(), &[]);
            let mut has_value =
                |term: &&Term<'t>| term.symbol().is_some_and(|it| model.get(&it, term.width(), &[]) == value);
            let equal = variables.iter().find(|term| !value.is_zero() && has_value(term));
            guess.set(choice, equal.copied().unwrap_or_else(|| choice.terms().constant(value.clone())));
        }
        guess
    }
}
