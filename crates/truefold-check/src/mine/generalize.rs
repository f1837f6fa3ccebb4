//! Turns a rewrite of some constants at some widths into one of any.
//!
//! The pattern's constants become symbols. Each constant of the result becomes a formula that gives its value, and the
//! formulas that are right most often, for random symbols at narrow widths, are kept. Conditions that hold in the
//! example are then added, the most telling first, until they rule out each trial that went wrong.

use fastrand::Rng;
use truefold_ir::{Flags, Intrinsic, Opcode, Predicate};
use truefold_rules::OperatorKind;

use super::formulas;
use super::inputs::{Inputs, likely_word};
use super::term::{Kind, Term, mask};

/// What a pattern's widths become in trials. They keep their order.
const NARROW: [[u32; 6]; 2] = [[4, 8, 10, 12, 13, 14], [5, 6, 7, 8, 9, 10]];
/// Formulas for one constant, choices of formulas for all, and those of them for which conditions are sought.
const MAX_FORMULAS: usize = 10;
const MAX_CHOICES: usize = 60;
const FINALISTS: usize = 2;
const MAX_CONDITIONS: usize = 4;

#[derive(Clone)]
pub(super) struct Rewrite {
    pub pattern: Term,
    pub conditions: Vec<Term>,
    pub result: Term,
}

/// Values for the symbols at one of the choices of widths, and whether the rewrite held.
struct Trial {
    widths: usize,
    symbols: Vec<u64>,
    held: bool,
}

impl Rewrite {
    /// Drops each flag of the pattern that the rewrite does not need.
    pub fn without_idle_flags(mut self) -> Self {
        for index in 0..self.pattern.parts().len() {
            for flag in [Flags::NUW, Flags::NSW, Flags::EXACT, Flags::DISJOINT, Flags::NNEG, Flags::SAMESIGN] {
                let Some(&part) = self.pattern.parts().get(index) else { break };
                let Kind::Apply(_, flags, _) = part.kind else { break };
                let strip = |term: &Term| (term == part).then(|| part.with_flags(flags - flag));
                let (pattern, result) = (self.pattern.replace(&strip), self.result.replace(&strip));
                if flags.contains(flag) && Inputs::new(&pattern).agree(&result, &[], 2000) == Some(true) {
                    (self.pattern, self.result) = (pattern, result);
                }
            }
        }
        self
    }

    /// The constants that become symbols. Zero and all ones mean the same at any width, and stay.
    fn constants(&self) -> Vec<&Term> {
        self.pattern.parts().into_iter().filter(|part| matches!(part.kind, Kind::Number(..-1 | 1..))).collect()
    }

    fn symbol_values(&self) -> Vec<u64> {
        self.constants().iter().filter_map(|constant| constant.evaluate(&[], &[])).collect()
    }

    fn with_symbols(&self, term: &Term) -> Term {
        let constants = self.constants();
        term.replace(&|part| {
            Some(Term { width: part.width, kind: Kind::Symbol(constants.iter().position(|&other| other == part)?) })
        })
    }

    /// What is left without constants and widths. Rewrites of one shape may be cases of one rule.
    pub fn shape(&self) -> [Term; 2] {
        let blank = self.result.replace(&|part| part.is_number().then(|| Term::number(part.width, 0)));
        [self.with_symbols(&self.pattern), blank].map(|term| term.resized(&self.pattern.widths(), &NARROW[0]))
    }

    /// Whether the conditions hold for an example of the same shape.
    pub fn covers(&self, example: &Self) -> bool {
        let (from, to, symbols) = (self.pattern.widths(), example.pattern.widths(), example.symbol_values());
        self.conditions.iter().all(|condition| condition.resized(&from, &to).evaluate(&[], &symbols) == Some(1))
    }

    /// General forms of this example that held in every trial, the most general first.
    pub fn generalizations(&self) -> Vec<Self> {
        let pattern = self.with_symbols(&self.pattern);
        let general = |result| Self { pattern: pattern.clone(), conditions: Vec::new(), result };
        let mut choices: Vec<_> = self.results().into_iter().map(general).collect();
        choices.sort_by_cached_key(|choice| {
            std::cmp::Reverse(choice.trials(&mut Rng::with_seed(2), 200, 24).iter().filter(|it| it.held).count())
        });
        let guards = self.guards();
        choices.into_iter().take(FINALISTS).filter_map(|choice| choice.guarded(&guards)).collect()
    }

    fn atoms(&self, width: u32) -> Vec<Term> {
        let symbols: Vec<_> = self.constants().iter().map(|constant| self.with_symbols(constant)).collect();
        formulas::atoms(&symbols, &self.pattern.widths(), width)
    }

    /// The result, with each choice of formulas for its constants.
    fn results(&self) -> Vec<Term> {
        let (parts, values) = (self.pattern.parts(), self.symbol_values());
        let reused = |part: &Term| (part.is_operation() && parts.contains(&part)).then(|| self.with_symbols(part));
        let hidden = self.result.replace(&|part| reused(part).map(|_| Term { width: 1, kind: Kind::Variable(0) }));
        let numbers: Vec<_> = hidden.parts().into_iter().filter(|part| part.is_number() && part.width > 1).collect();
        let mut choices = vec![Vec::new()];
        for number in &numbers {
            let atoms = self.atoms(number.width);
            let simple = formulas::simple(&atoms);
            let all = simple.iter().cloned().chain(formulas::combined(&simple[atoms.len()..], &atoms));
            let equal = all.filter(|formula| formula.evaluate(&[], &values) == number.evaluate(&[], &[]));
            let equal = self.distinct(equal.chain([(*number).clone()]));
            let longer = equal
                .iter()
                .flat_map(|it| choices.iter().map(move |old| [&old[..], std::slice::from_ref(it)].concat()));
            choices = longer.take(MAX_CHOICES).collect();
        }
        let fill = |formulas: &Vec<Term>| {
            let formula = |part: &Term| Some(formulas[numbers.iter().position(|&number| number == part)?].clone());
            self.result.replace(&|part| reused(part).or_else(|| formula(part)))
        };
        choices.iter().map(fill).collect()
    }

    /// The first few formulas that are not the same function.
    fn distinct(&self, formulas: impl Iterator<Item = Term>) -> Vec<Term> {
        let (mut rng, mut seen) = (Rng::with_seed(3), rustc_hash::FxHashSet::default());
        let (pattern, widths) = (self.with_symbols(&self.pattern), self.pattern.widths());
        let symbols = symbol_widths(&pattern.resized(&widths, &NARROW[0]));
        let probes: Vec<_> = (0..24).map(|_| random_symbols(&mut rng, &symbols)).collect();
        let values = |formula: Term| probes.iter().map(|probe| formula.evaluate(&[], probe)).collect::<Vec<_>>();
        formulas
            .filter(|formula| seen.insert(values(formula.resized(&widths, &NARROW[0]))))
            .take(MAX_FORMULAS)
            .collect()
    }

    /// Conditions on the symbols that hold in the example, the simplest first.
    fn guards(&self) -> Vec<Term> {
        use {Opcode::*, Predicate::*};
        let compare = |predicate, a: &Term, b: &Term| Term::apply(OperatorKind::Compare(predicate), 1, &[a, b]);
        let mut guards = Vec::new();
        for width in self.pattern.widths() {
            let atoms = self.atoms(width);
            for (index, formula) in formulas::simple(&atoms).iter().enumerate().filter(|(_, it)| !it.is_number()) {
                let ones = Term::apply(OperatorKind::Intrinsic(Intrinsic::CTPOP), width, &[formula]);
                guards.push(compare(Eq, &ones, &Term::number(width, 1)));
                let predicates: &[_] =
                    if index < atoms.len() { &[Eq, Ne, Ult, Ule, Ugt, Slt, Sle, Sgt, Sge] } else { &[Eq, Ule, Ugt] };
                guards.extend(atoms.iter().flat_map(|atom| predicates.iter().map(|&it| compare(it, formula, atom))));
                if let Kind::Apply(OperatorKind::Opcode(Add | Sub | Mul | Shl), ..) = formula.kind {
                    let fits = |flag| Term { width: 1, kind: Kind::Fits(formula.with_flags(flag).into()) };
                    guards.extend([Flags::NUW, Flags::NSW].map(fits));
                }
            }
        }
        let values = self.symbol_values();
        guards.retain(|guard| guard.evaluate(&[], &values) == Some(1));
        guards.sort_by_cached_key(|guard| guard.parts().len());
        guards
    }

    /// Runs the rewrite for up to `count` choices of symbols that meet its conditions, on `inputs` inputs each.
    fn trials(&self, rng: &mut Rng, count: usize, inputs: usize) -> Vec<Trial> {
        let (from, mut trials) = (self.pattern.widths(), Vec::new());
        for (widths, to) in NARROW.iter().enumerate() {
            let (pattern, result) = (self.pattern.resized(&from, to), self.result.resized(&from, to));
            let conditions: Vec<_> = self.conditions.iter().map(|condition| condition.resized(&from, to)).collect();
            let (symbols, mut source) = (symbol_widths(&pattern), Inputs::new(&pattern));
            let mut seen = rustc_hash::FxHashSet::default();
            let drawn = (0..count * 10).map(|_| random_symbols(rng, &symbols)).filter(|values| {
                conditions.iter().all(|it| it.evaluate(&[], values) == Some(1)) && seen.insert(values.clone())
            });
            for symbols in drawn.take(count / NARROW.len()) {
                trials.extend(source.agree(&result, &symbols, inputs).map(|held| Trial { widths, symbols, held }));
            }
        }
        trials
    }

    /// Adds conditions until no trial goes wrong.
    fn guarded(mut self, guards: &[Term]) -> Option<Self> {
        let (mut rng, from) = (Rng::with_seed(4), self.pattern.widths());
        loop {
            let trials = self.trials(&mut rng, 500, 200);
            let good = trials.iter().filter(|trial| trial.held).count();
            if good == trials.len() || good == 0 || self.conditions.len() == MAX_CONDITIONS {
                return (good > 0 && good == trials.len()).then_some(self);
            }
            // The information gain of rule learners: what a condition keeps, times how much purer that is.
            let gain = |guard: &Term| {
                let narrow = NARROW.map(|to| guard.resized(&from, &to));
                let kept = trials.iter().filter(|trial| narrow[trial.widths].evaluate(&[], &trial.symbols) == Some(1));
                let (right, all) = kept.fold((0.0, 0.0), |(right, all), it| (right + f64::from(it.held), all + 1.0));
                right * libm::log(right / all / (good as f64 / trials.len() as f64))
            };
            let gains = guards.iter().map(|guard| (gain(guard), guard)).filter(|&(gain, _)| gain > 0.0);
            self.conditions.push(gains.reduce(|best, next| if next.0 > best.0 { next } else { best })?.1.clone());
        }
    }
}

fn symbol_widths(pattern: &Term) -> Vec<u32> {
    pattern.parts().iter().filter(|part| matches!(part.kind, Kind::Symbol(_))).map(|symbol| symbol.width).collect()
}

/// Constants of one pattern are often related, so some are made from an earlier one.
fn random_symbols(rng: &mut Rng, widths: &[u32]) -> Vec<u64> {
    let mut values: Vec<u64> = Vec::new();
    for &width in widths {
        let value = match rng.choice(&values).filter(|_| rng.u8(..3) == 0) {
            Some(&old) => {
                [old.wrapping_neg(), !old, old.wrapping_add(1), old.wrapping_sub(1), 1 << (old % 64)][rng.usize(..5)]
            }
            None => likely_word(rng, width),
        };
        values.push(value & mask(width));
    }
    values
}
