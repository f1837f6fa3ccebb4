//! Decides a formula case by case.
//!
//! A number may have few values that matter, as the amount of a shift or a power of two has. With it a constant, shifts,
//! products and quotients by it only move bits. The cases are many and easy, so most go to the built-in SAT solver.

use std::time::Duration;

use rustc_hash::FxHashSet;
use truefold_ir::Int;

use super::identities::identities;
use super::parts::conditions;
use super::{Answer, Detail, Solver, integers, with};
use crate::sat::{Validity, validity};
use crate::term::{Op, Rewriter, Role, Shape, Term};

/// The most numbers that are fixed at once.
const MAX_DEPTH: usize = 3;
/// The most numbers that are tried for one split.
const MAX_PIVOTS: usize = 16;
/// The most cases of one formula: a few for each pair of amounts at 64 bits.
const MAX_CASES: usize = 1 << 14;
/// The steps of the built-in solver for one case.
const STEPS: u64 = 200_000;
/// The same for showing which values a number has, as from a count of its bits.
const STEPS_TO_SPLIT: u64 = 20 * STEPS;

/// Sets of values of a width, each with one for every place of a bit.
const FAMILIES: [fn(u32, u32) -> Int; 4] = [
    |width, place| Int::new(width, place.into()),
    |width, place| Int::one_bit(width, place % width),
    |width, place| -Int::one_bit(width, place % width),
    |width, place| Int::low_bits(width, place % width + 1),
];

/// Whether the built-in solver finds that `goal` never holds, for each value of the numbers that have few.
pub fn is_absurd_by_cases(goal: Term<'_>) -> bool {
    fn search(case: Term<'_>, depth: usize, cases_left: &mut usize) -> bool {
        let Some(left) = cases_left.checked_sub(1) else { return false };
        *cases_left = left;
        let case = settled(case);
        let finer = || (depth < MAX_DEPTH).then(|| split(case, |_, _| false))?;
        is_absurd(case) || finer().is_some_and(|finer| finer.into_iter().all(|it| search(it, depth + 1, cases_left)))
    }
    search(goal, 0, &mut { MAX_CASES })
}

impl Solver {
    /// The same with this solver, and one number.
    pub(super) fn refutes_by_cases(&mut self, goal: Term<'_>, timeout: Duration) -> bool {
        let goal = settled(goal);
        let rules_out = |pivot, elsewhere| {
            is_input(pivot) && matches!(self.run(goal & elsewhere, &[], Detail::Abstract, timeout / 4), Answer::Unsat)
        };
        split(goal, rules_out).is_some_and(|cases| cases.into_iter().all(|it| self.refutes_case(settled(it), timeout)))
    }

    fn refutes_case(&mut self, case: Term<'_>, timeout: Duration) -> bool {
        let known = identities(case);
        is_absurd(case)
            || !known.is_true() && matches!(self.run(case & known, &[], Detail::Abstract, timeout), Answer::Unsat)
            || matches!(self.solve_whole(case, timeout), Answer::Unsat)
            || integers::is_arithmetic(case) && self.refutes_by_algebra(case, timeout)
    }
}

fn is_variable(term: Term<'_>) -> bool {
    term.symbol().is_some_and(|symbol| !matches!(symbol.role, Role::Defined(_))) && term.args().is_empty()
}

fn is_input(term: Term<'_>) -> bool {
    term.symbol().is_some_and(|symbol| matches!(symbol.role, Role::Input(Shape::Int))) && term.args().is_empty()
}

fn is_shift(term: Term<'_>) -> bool {
    matches!(term.op(), Op::Shl | Op::LShr | Op::AShr)
}

/// Whether a term is a quotient, a remainder or a product of two unknowns.
fn is_nonlinear(term: Term<'_>) -> bool {
    matches!(term.op(), Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem) && !term.arg(1).is_const()
}

/// A formula that can hold just if `goal` can, without the variables whose value one of its conditions gives.
fn settled(mut goal: Term<'_>) -> Term<'_> {
    fn definition<'t>(condition: Term<'t>) -> Option<[Term<'t>; 2]> {
        let truth = |holds| condition.terms().bool(holds);
        let solved = |side: Term<'t>, other: Term<'t>| match (side.op(), &side.args()[..]) {
            (Op::Add, &[a, b]) => vec![[a, other - b], [b, other - a]],
            (Op::Sub, &[a, b]) => vec![[a, other + b], [b, a - other]],
            _ => vec![[side, other]],
        };
        let sides = match (condition.op(), &condition.args()[..]) {
            (Op::Eq, &[a, b]) => [solved(a, b), solved(b, a)].concat(),
            (Op::Not, &[a]) => vec![[a, truth(false)]],
            _ => vec![[condition, truth(true)]],
        };
        sides.into_iter().find(|&[name, value]| is_variable(name) && !Term::parts(&[value], |_| true).contains(&name))
    }
    while let Some([name, value]) = conditions([goal]).into_iter().find_map(definition) {
        goal = with(goal, name, value);
    }
    goal
}

/// Whether the built-in solver finds that a formula never holds, knowing of its products no more than algebra tells.
fn is_absurd(goal: Term<'_>) -> bool {
    fn never_holds(goal: Term<'_>) -> bool {
        let mut opaque = Rewriter::default();
        for term in Term::parts(&[goal], |_| true).into_iter().filter(|&term| is_nonlinear(term)) {
            opaque.set(term, goal.terms().input(("opaque", term.index()), Shape::Int, term.width(), &[]));
        }
        validity(!opaque.rewrite(goal, |part| !part.is_const(), |part| part), STEPS) == Validity::Valid
    }
    goal.is_false() || never_holds(goal & identities(goal))
}

/// The numbers that are worth fixing. First comes what factors, divisors and amounts are made of, and then those.
fn pivots<'t>(parts: &[Term<'t>]) -> Vec<Term<'t>> {
    fn unextended(term: Term<'_>) -> Term<'_> {
        match term.op() {
            Op::Concat if term.arg(0).is_false() => unextended(term.arg(1)),
            Op::SExt => unextended(term.arg(0)),
            _ => term,
        }
    }
    let factors = parts.iter().filter(|&&it| is_nonlinear(it)).flat_map(|it| [it.arg(1), it.arg(0)]).map(unextended);
    let amounts = parts.iter().filter(|&&it| is_shift(it)).map(|it| unextended(it.arg(1)));
    let choices = factors.clone().filter(|it| it.op() == Op::Ite).map(|it| it.arg(0));
    let operands: Vec<_> = factors.chain(amounts).collect();
    let inputs = |among: Vec<Term<'t>>| among.into_iter().filter(|&it| is_input(it) && it.width() > 1);
    let mut seen = FxHashSet::default();
    let all = choices.chain(inputs(Term::parts(&operands, |_| true))).chain(operands).chain(inputs(parts.to_vec()));
    all.filter(|&pivot| !pivot.is_const() && seen.insert(pivot)).take(MAX_PIVOTS).collect()
}

/// Cases of which one holds if `goal` does, each with one value of a number that has few.
///
/// The conditions on that number alone mostly show which it has. Otherwise `rules_out` is asked about the others.
fn split<'t>(goal: Term<'t>, mut rules_out: impl FnMut(Term<'t>, Term<'t>) -> bool) -> Option<Vec<Term<'t>>> {
    let (terms, parts) = (goal.terms(), Term::parts(&[goal], |_| true));
    let widest_shift = parts.iter().filter(|&&it| is_shift(it)).map(|shift| shift.width()).max().unwrap_or(2);
    let words_in = |term| Term::parts(&[term], |_| true).into_iter().filter(|&it| is_variable(it) && it.width() > 1);
    let never_holds = |formula: Term<'t>| validity(!formula, STEPS_TO_SPLIT) == Validity::Valid;
    for pivot in pivots(&parts) {
        let words: Vec<_> = words_in(pivot).collect();
        let premise =
            terms.all(conditions([goal]).into_iter().filter(|&it| words_in(it).all(|it| words.contains(&it))));
        for family in FAMILIES {
            let places = 0..pivot.width().max(widest_shift);
            let mut values: Vec<_> = places.map(|place| terms.constant(family(pivot.width(), place))).collect();
            values.sort_unstable_by_key(|value| value.index());
            values.dedup();
            let elsewhere = !terms.any(values.iter().map(|&value| pivot.eq(value)));
            if never_holds(premise & elsewhere) || rules_out(pivot, elsewhere) {
                values.retain(|&value| !never_holds(premise & pivot.eq(value)));
                // The values at either end are the easiest, and a search that fails should do so soon.
                let half = values.len() / 2;
                values.rotate_left(half);
                return Some(values.into_iter().map(|value| with(goal, pivot, value) & pivot.eq(value)).collect());
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::Terms;

    #[test]
    fn a_claim_is_refuted_only_if_no_case_is_left() {
        let terms = Terms::default();
        let [x, y, n] = ["x", "y", "n"].map(|name| terms.input(name, Shape::Int, 32, &[]));
        let is_power = y.eq(x.like(1).shl(n));
        let differ = x.binary(Op::UDiv, y).ne(x.lshr(n));
        assert!(is_absurd_by_cases(is_power & n.ult(n.like(32)) & differ));
        // Only the quotient by zero differs.
        assert!(!is_absurd_by_cases(is_power & n.ule(n.like(32)) & differ));
        let is_negative = x.sign() & !y.is_zero();
        assert!(!is_absurd_by_cases(is_negative & (x.sign().ite(-x, x) * y).ne(x * y)));
        assert!(is_absurd_by_cases(is_negative & (x.sign().ite(-x, x) * y).ne(-(x * y))));
    }

    /// Every formula here is small enough to run on all inputs.
    #[test]
    fn no_formula_that_can_hold_is_called_absurd() {
        let (mut random, mut refuted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..300 {
            let terms = Terms::default();
            let [x, y] = ["x", "y"].map(|name| terms.input(name, Shape::Int, 3, &[]));
            let mut pool = vec![x, y, x.like(random.i64(0..8))];
            for _ in 0..4 {
                let op = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Shl, Op::UDiv, Op::SRem][random.usize(..7)];
                pool.push(pool[random.usize(..pool.len())].binary(op, pool[random.usize(..pool.len())]));
            }
            let [a, b, c, d, e] = [(); 5].map(|()| pool[random.usize(..pool.len())]);
            let goal = a.eq(b) & c.ult(d) & !e.is_zero() & pool[6].ne(pool[5]);
            let can_hold = (0..64).any(|case| with(with(goal, x, x.like(case & 7)), y, y.like(case >> 3)).is_true());
            let is_refuted = is_absurd_by_cases(goal);
            assert!(!(is_refuted && can_hold));
            refuted += usize::from(is_refuted && !goal.is_false());
        }
        assert!(refuted > 30, "{refuted}");
    }
}
