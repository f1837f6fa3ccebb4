//! Proofs for integers of every width at once.
//!
//! A finite automaton can add two numbers of any width: it reads them from the lowest bit up, and keeps the carry. The
//! same goes for bitwise operations, compares and casts, and for whether they overflow. So a rule over those is one
//! automaton, which accepts the counterexamples at all widths, and the rule is right if it accepts nothing.
//!
//! ```text
//! ult(add(x, 1), x) => eq(x, -1)      three latches: the carry, the borrow of `ult`, and "some bit of x was clear"
//! ```
//!
//! Shifts by any amount, products, quotients and counts of bits are beyond it. They are unknown functions with lemmas.

mod bdd;
mod encode;
mod facts;
#[cfg(test)]
mod lemmas;
mod machine;
mod operators;
mod search;
mod shift;
#[cfg(test)]
mod tests;
mod unknown;
mod word;

use truefold_rules::{Classes, Form};

use machine::Machine;

/// The steps on decision diagrams that a proof may take.
const BUDGET: usize = 1 << 17;

/// Whether a form is proved for all choices of types that are integers. A failure says nothing.
pub(super) fn proves(form: &Form) -> bool {
    let machine = Machine::new(BUDGET);
    let is_integer = form.types.iter().all(|var| var.classes.contains(Classes::INT));
    is_integer && encode::claim(&machine, form).is_some_and(|claim| machine.proves(claim))
}
