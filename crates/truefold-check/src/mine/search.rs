//! Looks for a cheaper way to compute an expression.
//!
//! The search works from both ends. A bank holds the expression's parts and each single operation on them, with their
//! values on a few inputs. The last operation is then worked out from the values that are wanted: the constant of an
//! `add` is a difference, and the operands of an `and` must each have all of its bits. What agrees on those inputs is
//! run on many more.

use rustc_hash::FxHashSet;
use truefold_ir::{Intrinsic, Opcode, Predicate};
use truefold_rules::OperatorKind;

use super::formulas;
use super::harvest::Expression;
use super::inputs::{Input, Inputs, MAX_VARIABLES};
use super::term::{Kind, Term, compute, mask, signed};

/// The inputs that the bank is run on, those that they are picked from, and those that a find must pass.
const SAMPLES: usize = 32;
const POOL: usize = 160;
const TESTS: usize = 3000;
/// How many finds may fail those tests, and how many entries are paired with each other.
const MAX_FAILURES: usize = 40;
const MAX_PAIRED: usize = 48;

type Values = [u64; SAMPLES];

struct Entry {
    term: Term,
    values: Values,
    cost: usize,
    variables: u32,
}

/// Values to be computed, with at most `budget` instructions. `cast` then widens them to the expression's own.
struct Goal {
    values: Values,
    width: u32,
    budget: usize,
    cast: Option<Opcode>,
}

struct Search<'e> {
    expression: &'e Expression,
    /// The variables that the expression's value is seen to depend on.
    needed: u32,
    operators: Vec<OperatorKind>,
    /// Likely constants, by width.
    constants: Vec<(u32, Vec<u64>)>,
    bank: Vec<Entry>,
    /// How many entries are parts of the expression. They come first.
    parts: usize,
    failures: std::cell::Cell<usize>,
}

/// A term with fewer instructions that gave the expression's value on every input that was tried.
pub(super) fn cheaper(expression: &Expression) -> Option<Term> {
    let term = &expression.term;
    let samples = samples(term)?;
    let values = |term: &Term| all(|index| term.evaluate(&samples[index], &[]));
    let parts = term.parts().into_iter().filter(|part| *part != term && !part.is_number());
    let bank: Vec<_> = parts.filter_map(|part| Some(Entry::new(expression, part.clone(), values(part)?))).collect();
    let (needed, parts) = (needed_variables(term, &samples), bank.len());
    let (operators, constants) = (operators(term), constants(term));
    let mut search = Search { expression, needed, operators, constants, bank, parts, failures: 0.into() };
    let wanted = values(term)?;
    (0..expression.cost(term).min(4)).find_map(|budget| {
        if budget == 2 {
            search.fill_bank();
        }
        goals(term, wanted, budget).iter().find_map(|goal| search.reach(goal))
    })
}

fn all(mut value: impl FnMut(usize) -> Option<u64>) -> Option<Values> {
    let mut values = [0; _];
    for (index, slot) in values.iter_mut().enumerate() {
        *slot = value(index)?;
    }
    Some(values)
}

/// Inputs on which the term has a value. Those on which its compares fall out in a new way come first.
fn samples(term: &Term) -> Option<Vec<Input>> {
    let (mut inputs, mut seen) = (Inputs::new(term), FxHashSet::default());
    let compares: Vec<_> = term.parts().into_iter().filter(|part| part.width == 1 && part.args().len() == 2).collect();
    let (mut novel, mut others) = (Vec::new(), Vec::new());
    for input in (0..POOL).map(|_| inputs.next(&[])) {
        let Some(value) = term.evaluate(&input, &[]) else { continue };
        let outcomes = compares.iter().fold(value.min(2), |outcomes, compare| {
            let [a, b] = [0, 1].map(|side| compare.args()[side].evaluate(&input, &[]).unwrap_or(0));
            outcomes << 3 | a.wrapping_sub(b).wrapping_add(1).min(3) << 1 | compare.evaluate(&input, &[]).unwrap_or(0)
        });
        if seen.insert(outcomes) { &mut novel } else { &mut others }.push(input);
    }
    novel.extend(others);
    Some(novel).filter(|samples| samples.len() >= SAMPLES)
}

fn needed_variables(term: &Term, samples: &[Input]) -> u32 {
    let matters = |index: usize| {
        samples.windows(2).any(|pair| {
            let mut changed = pair[0];
            changed[index] = pair[1][index];
            term.evaluate(&changed, &[]).is_some_and(|value| Some(value) != term.evaluate(&pair[0], &[]))
        })
    };
    (0..MAX_VARIABLES)
        .filter(|&index| term.variables() >> index & 1 == 1 && matters(index))
        .map(|index| 1 << index)
        .sum()
}

/// The cheap operators with two operands, and the dear ones that the term has already.
fn operators(term: &Term) -> Vec<OperatorKind> {
    use {Intrinsic as I, Opcode::*, Predicate::*};
    let mut operators = [Add, Sub, And, Or, Xor, Shl, LShr, AShr].map(OperatorKind::Opcode).to_vec();
    operators.extend([Eq, Ne, Ult, Ugt, Slt, Sgt, Ule, Sle].map(OperatorKind::Compare));
    operators.extend([I::UMIN, I::UMAX, I::SMIN, I::SMAX, I::USUB_SAT].map(OperatorKind::Intrinsic));
    let has = |op| term.parts().iter().any(|part| matches!(part.kind, Kind::Apply(used, ..) if used == op));
    operators.extend([Mul, UDiv, SDiv, URem, SRem].map(OperatorKind::Opcode).into_iter().filter(|&op| has(op)));
    operators
}

fn constants(term: &Term) -> Vec<(u32, Vec<u64>)> {
    let numbers: Vec<_> = term.parts().into_iter().filter(|part| part.is_number() && part.width > 1).cloned().collect();
    let of_width = |width| {
        let (formulas, mut seen) = (formulas::simple(&formulas::atoms(&numbers, &[], width)), FxHashSet::default());
        let values = formulas.iter().filter_map(|formula| formula.evaluate(&[], &[])).chain([u64::from(width) - 1]);
        (width, values.filter(|&value| seen.insert(value)).collect())
    };
    term.widths().into_iter().map(of_width).chain([(1, vec![1])]).collect()
}

/// The wanted values, and the narrower ones that they are an extension of.
fn goals(term: &Term, values: Values, budget: usize) -> Vec<Goal> {
    let mut goals = vec![Goal { values, width: term.width, budget, cast: None }];
    for width in [1].into_iter().chain(term.widths()).filter(|&width| width < term.width && budget > 1) {
        let narrow = values.map(|value| value & mask(width));
        let restores = |&cast: &Opcode| {
            all(|index| compute(OperatorKind::Opcode(cast), width, term.width, narrow[index], 0)) == Some(values)
        };
        let cast = [Opcode::ZExt, Opcode::SExt].into_iter().find(restores);
        goals.extend(cast.map(|_| Goal { values: narrow, width, budget: budget - 1, cast }));
    }
    goals
}

fn result_width(op: OperatorKind, operands: u32) -> u32 {
    if let OperatorKind::Compare(_) = op { 1 } else { operands }
}

fn casts(from: u32, to: u32) -> impl Iterator<Item = OperatorKind> {
    let all = [(Opcode::Trunc, to < from), (Opcode::ZExt, to > from), (Opcode::SExt, to > from)];
    all.into_iter().filter(|&(_, suits)| suits).map(|(opcode, _)| OperatorKind::Opcode(opcode))
}

/// Whether the combiner would leave an operator on such operands as it is.
fn is_canonical(op: OperatorKind, width: u32, has_constant: bool) -> bool {
    match op {
        OperatorKind::Opcode(Opcode::And | Opcode::Or | Opcode::Xor) => true,
        OperatorKind::Compare(Predicate::Ule | Predicate::Sle) => width > 1 && !has_constant,
        _ => width > 1,
    }
}

/// An operation with a constant, which `sub` has on the left.
fn with_constant(op: OperatorKind, term: &Term, constant: u64) -> Term {
    let constant = Term::number(term.width, constant);
    let args = if op == OperatorKind::Opcode(Opcode::Sub) { [&constant, term] } else { [term, &constant] };
    Term::apply(op, result_width(op, term.width), &args)
}

fn compute_with_constant(op: OperatorKind, width: u32, value: u64, constant: u64) -> Option<u64> {
    let (a, b) = if op == OperatorKind::Opcode(Opcode::Sub) { (constant, value) } else { (value, constant) };
    compute(op, width, result_width(op, width), a, b)
}

impl Entry {
    fn new(expression: &Expression, term: Term, values: Values) -> Self {
        Self { cost: expression.cost(&term), variables: term.variables(), term, values }
    }
}

impl Search<'_> {
    fn constants(&self, width: u32) -> &[u64] {
        self.constants.iter().find(|(of, _)| *of == width).map_or(&[], |(_, constants)| constants)
    }

    /// Adds each operation on the parts that cost nothing, unless an entry has its values already.
    fn fill_bank(&mut self) {
        let mut seen: FxHashSet<_> = self.bank.iter().map(|entry| (entry.term.width, entry.values)).collect();
        let mut new = Vec::new();
        let mut add = |width, variables, values: Option<Values>, term: &dyn Fn() -> Term| {
            // Different compares often agree on so few inputs.
            if let Some(values) = values.filter(|values| values.iter().any(|&value| value != values[0]))
                && (width == 1 || seen.insert((width, values)))
            {
                new.push(Entry { term: term(), values, cost: 1, variables });
            }
        };
        let free = || self.bank.iter().filter(|entry| entry.cost == 0);
        for a in free() {
            let from = a.term.width;
            for (to, cast) in self.constants.iter().flat_map(|&(to, _)| casts(from, to).map(move |cast| (to, cast))) {
                let values = all(|index| compute(cast, from, to, a.values[index], 0));
                add(to, a.variables, values, &|| Term::apply(cast, to, &[&a.term]));
            }
            for &op in &self.operators {
                let to = result_width(op, from);
                for b in free().filter(|b| b.term.width == from && is_canonical(op, from, false)) {
                    let values = all(|index| compute(op, from, to, a.values[index], b.values[index]));
                    add(to, a.variables | b.variables, values, &|| Term::apply(op, to, &[&a.term, &b.term]));
                }
                // An entry must leave room for the variables that it lacks.
                if is_canonical(op, from, true) && (self.needed & !a.variables).count_ones() <= 2 {
                    for &constant in self.constants(from) {
                        let values = all(|index| compute_with_constant(op, from, a.values[index], constant));
                        add(to, a.variables, values, &|| with_constant(op, &a.term, constant));
                    }
                }
            }
        }
        self.bank.extend(new);
    }

    fn reach(&self, goal: &Goal) -> Option<Term> {
        if goal.budget == 0 {
            let constant = Some(Term::number(goal.width, goal.values[0])).filter(|_| self.needed == 0);
            let equal = self.bank.iter().filter(|it| it.cost == 0 && it.term.width == goal.width);
            let equal = equal.filter(|entry| entry.values == goal.values).map(|entry| entry.term.clone());
            return constant.into_iter().chain(equal).find_map(|term| self.confirm(goal, term));
        }
        let mut last = self.bank.iter().filter(|entry| entry.cost + 1 == goal.budget);
        let found =
            last.find_map(|entry| self.finish_alone(goal, entry).or_else(|| self.finish_with_part(goal, entry)));
        found.or_else(|| self.join(goal)).or_else(|| self.choose(goal))
    }

    /// A cast of an entry, or an operation on it and a constant.
    fn finish_alone(&self, goal: &Goal, entry: &Entry) -> Option<Term> {
        let from = entry.term.width;
        if self.needed & !entry.variables != 0 {
            return None;
        }
        let cast = casts(from, goal.width)
            .filter(|&cast| goal.is(|index| compute(cast, from, goal.width, entry.values[index], 0)))
            .find_map(|cast| self.confirm(goal, Term::apply(cast, goal.width, &[&entry.term])));
        let suited = self.operators.iter().filter(|&&op| result_width(op, from) == goal.width);
        cast.or_else(|| {
            suited.filter(|&&op| is_canonical(op, from, true)).find_map(|&op| {
                let solved = goal.solve(op, entry);
                let constants = if solved.is_some() { solved.as_slice() } else { self.constants(from) };
                (constants.iter())
                    .filter(|&&it| goal.is(|index| compute_with_constant(op, from, entry.values[index], it)))
                    .find_map(|&constant| self.confirm(goal, with_constant(op, &entry.term, constant)))
            })
        })
    }

    /// An operation on an entry and a part that costs nothing.
    fn finish_with_part(&self, goal: &Goal, entry: &Entry) -> Option<Term> {
        let from = entry.term.width;
        let free = self.bank[..self.parts].iter().filter(|part| part.cost == 0 && part.term.width == from);
        free.filter(|part| self.needed & !(entry.variables | part.variables) == 0).find_map(|part| {
            let suited = self.operators.iter().filter(|&&op| result_width(op, from) == goal.width);
            suited
                .filter(|&&op| is_canonical(op, from, false))
                .find_map(|&op| self.pair(goal, op, entry, part).or_else(|| self.pair(goal, op, part, entry)))
        })
    }

    fn pair(&self, goal: &Goal, op: OperatorKind, a: &Entry, b: &Entry) -> Option<Term> {
        goal.is(|index| compute(op, a.term.width, goal.width, a.values[index], b.values[index]))
            .then(|| self.confirm(goal, Term::apply(op, goal.width, &[&a.term, &b.term])))?
    }

    /// The `and` of two entries that each have all the wanted bits, or the `or` of two that have no others.
    fn join(&self, goal: &Goal) -> Option<Term> {
        [Opcode::And, Opcode::Or].map(OperatorKind::Opcode).into_iter().filter(|_| goal.budget > 2).find_map(|op| {
            let absorbs = |entry: &&Entry| {
                entry.term.width == goal.width
                    && goal.is(|index| compute(op, goal.width, goal.width, entry.values[index], goal.values[index]))
            };
            let fit: Vec<_> = self.bank.iter().filter(absorbs).take(MAX_PAIRED).collect();
            let pairs = fit.iter().enumerate().flat_map(|(index, a)| fit[..index].iter().map(move |b| (b, a)));
            pairs.filter(|(a, b)| a.cost + b.cost < goal.budget).find_map(|(a, b)| self.pair(goal, op, a, b))
        })
    }

    /// A `select` between constants and parts.
    fn choose(&self, goal: &Goal) -> Option<Term> {
        let mut conditions = self.bank.iter().filter(|entry| entry.term.width == 1 && entry.cost < goal.budget);
        conditions.find_map(|condition| {
            let arm = |truth: u64| {
                let taken = || (0..SAMPLES).filter(|&index| condition.values[index] == truth);
                let first = goal.values[taken().next()?];
                if taken().all(|index| goal.values[index] == first) {
                    return Some(Term::number(goal.width, first));
                }
                let mut parts = self.bank[..self.parts].iter().filter(|part| part.term.width == goal.width);
                Some(parts.find(|part| taken().all(|index| part.values[index] == goal.values[index]))?.term.clone())
            };
            let select = OperatorKind::Opcode(Opcode::Select);
            self.confirm(goal, Term::apply(select, goal.width, &[&condition.term, &arm(1)?, &arm(0)?]))
        })
    }

    fn confirm(&self, goal: &Goal, term: Term) -> Option<Term> {
        let pattern = &self.expression.term;
        let cast = goal.cast.map(|cast| Term::apply(OperatorKind::Opcode(cast), pattern.width, &[&term]));
        let result = cast.unwrap_or(term);
        if self.failures.get() >= MAX_FAILURES || self.expression.cost(&result) >= self.expression.cost(pattern) {
            return None;
        }
        self.failures.set(self.failures.get() + 1);
        Inputs::new(pattern).agree(&result, &[], TESTS)?.then_some(result)
    }
}

impl Goal {
    fn is(&self, value: impl Fn(usize) -> Option<u64>) -> bool {
        self.values.iter().enumerate().all(|(index, &wanted)| value(index) == Some(wanted))
    }

    /// The one constant that is worth trying with an operator and an entry, if the wanted values tell.
    fn solve(&self, op: OperatorKind, entry: &Entry) -> Option<u64> {
        use {Intrinsic as I, Opcode::*, OperatorKind as K, Predicate::*};
        let (width, wanted) = (entry.term.width, self.values.iter().copied());
        let where_it_is = |truth| (0..SAMPLES).filter(move |&it| self.values[it] == truth).map(|it| entry.values[it]);
        let as_signed = |&value: &u64| signed(value, width);
        let constant = match op {
            K::Opcode(Add) => self.values[0].wrapping_sub(entry.values[0]),
            K::Opcode(Sub) => self.values[0].wrapping_add(entry.values[0]),
            K::Opcode(Xor) => self.values[0] ^ entry.values[0],
            K::Opcode(And) => wanted.fold(0, |bits, value| bits | value),
            K::Opcode(Or) => wanted.fold(u64::MAX, |bits, value| bits & value),
            K::Compare(Eq) => where_it_is(1).next()?,
            K::Compare(Ne) => where_it_is(0).next()?,
            K::Compare(Ult) => where_it_is(0).min()?,
            K::Compare(Ugt) => where_it_is(0).max()?,
            K::Compare(Slt) => where_it_is(0).min_by_key(as_signed)?,
            K::Compare(Sgt) => where_it_is(0).max_by_key(as_signed)?,
            K::Intrinsic(I::UMIN) => wanted.max()?,
            K::Intrinsic(I::UMAX) => wanted.min()?,
            K::Intrinsic(I::SMIN) => wanted.max_by_key(as_signed)?,
            K::Intrinsic(I::SMAX) => wanted.min_by_key(as_signed)?,
            _ => return None,
        };
        Some(constant & mask(width))
    }
}
