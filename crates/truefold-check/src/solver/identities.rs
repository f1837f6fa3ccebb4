//! Equations that follow from multiplying out, which no circuit for a wide product would show.

use std::time::Duration;

use super::parts::conditions;
use super::ring::Ring;
use super::{Detail, Script, Solver, with};
use crate::term::{Op, Rewriter, Term};

/// The most products that are compared with each other.
const MAX_PRODUCTS: usize = 8;

/// Equations among the parts of `goal` that hold wherever it does: its own, and those that relate two or three products.
pub fn identities(goal: Term<'_>) -> Term<'_> {
    let parts = Term::parts(&[goal], |_| true);
    let mut guesses: Vec<_> = parts.iter().filter(|it| it.op() == Op::Eq).map(|it| [it.arg(0), it.arg(1)]).collect();
    let products: Vec<_> = parts.iter().copied().filter(|it| it.op() == Op::Mul).take(MAX_PRODUCTS).collect();
    for (at, &a) in products.iter().enumerate() {
        for &b in &products[..at] {
            let width = a.width().min(b.width());
            guesses.extend([b.trunc(width), -b.trunc(width)].map(|other| [a.trunc(width), other]));
            let sums = products.iter().filter(|sum| a.width() == b.width() && sum.width() == width);
            guesses.extend(sums.map(|&sum| [sum, a + b]));
        }
    }
    let is_zero = |premise: &Term<'_>| premise.op() == Op::Eq && premise.arg(1).is_false();
    let mut ring = Ring::with_zeros(conditions([goal]).into_iter().filter(is_zero).map(|premise| premise.arg(0)));
    // The ring finds a premise true by that very premise, so they are added to the goal and replace nothing in it.
    goal.terms().all(guesses.into_iter().filter(|&[a, b]| ring.are_equal(a, b)).map(|[a, b]| a.eq(b)))
}

impl Solver {
    /// The goal without its last equation, if algebra alone shows that. What is left, such as that no product
    /// overflows, is a matter of order, and no one method shows both.
    pub(super) fn without_identity<'t>(&mut self, goal: Term<'t>, timeout: Duration) -> Term<'t> {
        let is_equation = |term: &Term<'_>| term.op() == Op::Eq && term.arg(0).width() > 8;
        let last = Term::parts(&[goal], |_| true).into_iter().rfind(is_equation);
        let identity = last.filter(|&equation| self.rewrites_to_false(!equation, timeout));
        identity.map_or(goal, |equation| with(goal, equation, goal.terms().bool(true)))
    }

    /// Whether multiplying out shows that `goal` never holds, with each remainder written as `x - x / y * y`.
    pub(super) fn rewrites_to_false<'t>(&mut self, goal: Term<'t>, timeout: Duration) -> bool {
        let expand = |part: Term<'t>| match part.op() {
            Op::URem => part.arg(0) - part.arg(0).binary(Op::UDiv, part.arg(1)) * part.arg(1),
            Op::SRem => part.arg(0) - part.arg(0).binary(Op::SDiv, part.arg(1)) * part.arg(1),
            _ => part,
        };
        let script = Script::new(Rewriter::default().rewrite(goal, |it| !it.is_const(), expand), &[], Detail::Exact);
        let tactic = "(then solve-eqs (using-params simplify :som true) propagate-values fail-if-undecided)";
        self.check(&script.text, tactic, timeout) == Ok(false)
    }
}
