//! Splits a formula that the solver cannot decide as a whole.

use std::time::Duration;

use truefold_ir::Int;

use super::{Answer, Detail, Script, Solver};
use crate::term::{Op, Rewriter, Role, Shape, Term};

/// The most inputs that are tried.
const MAX_INPUTS: usize = 5;

/// Sets of values, each with one for every bit of a width.
const FAMILIES: [fn(u32, u32) -> Int; 3] =
    [|width, bit| Int::new(width, bit.into()), Int::one_bit, |width, bit| -Int::one_bit(width, bit)];

pub(super) fn with<'t>(goal: Term<'t>, old: Term<'t>, new: Term<'t>) -> Term<'t> {
    let mut rewriter = Rewriter::default();
    rewriter.set(old, new);
    rewriter.rewrite(goal, |part| !part.is_const(), |part| part)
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

    /// Whether `goal` is shown never to hold, for each value that matters of some input.
    ///
    /// An input may have few values that matter, as the amount of a shift or a power of two has. With it a constant,
    /// shifts, products and quotients by it only move bits.
    pub(super) fn refutes_by_cases(&mut self, goal: Term<'_>, timeout: Duration) -> bool {
        let is_input =
            |term: &Term<'_>| term.symbol().is_some_and(|symbol| matches!(symbol.role, Role::Input(Shape::Int)));
        let inputs =
            Term::parts(&[goal], |_| true).into_iter().filter(|term| term.width() > 8 && term.args().is_empty());
        for input in inputs.filter(is_input).take(MAX_INPUTS) {
            for family in FAMILIES {
                let (terms, width) = (goal.terms(), input.width());
                let values: Vec<_> = (0..width).map(|bit| terms.constant(family(width, bit))).collect();
                let elsewhere = goal & !terms.any(values.iter().map(|&value| input.eq(value)));
                if matches!(self.run(elsewhere, &[], Detail::Abstract, timeout / 4), Answer::Unsat) {
                    return values
                        .into_iter()
                        .all(|value| matches!(self.solve_whole(with(goal, input, value), timeout), Answer::Unsat));
                }
            }
        }
        false
    }
}
