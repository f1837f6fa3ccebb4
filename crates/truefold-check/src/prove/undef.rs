//! Which of a pattern's values must be tried as `undef`.
//!
//! If the result uses a value once, the pattern can make that same choice at each of its own uses, so the proof for
//! defined values covers it.

use truefold_rules::{Form, Id, Kind, Word};

/// How one value of the pattern differs from use to use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scenario {
    /// None does.
    Defined,
    /// Each use of this value may be anything.
    Undef(Id),
    /// Each use of this value is either of two numbers, as when only some of its bits are `undef`.
    Either(Id),
}

pub(super) fn scenarios(form: &Form) -> Vec<Scenario> {
    let values = (0..form.matched as Id).filter(|&id| form.node(id).kind == Kind::Value && !is_literal(form, id));
    let scenario = |id: Id| {
        let in_result = uses(form, form.result, id);
        // No analysis has anything to say of a value that is wholly `undef`.
        let is_asked_about = || {
            let mut facts = form
                .nodes
                .iter()
                .filter(|node| matches!(node.kind, Kind::Word(word) if word.is_fact() && word != Word::AsWritten));
            facts.any(|fact| fact.args.iter().any(|&arg| uses(form, arg, id) > 0))
        };
        match in_result {
            0 | 1 => None,
            _ if in_result > uses(form, 0, id) => Some(Scenario::Either(id)),
            _ => (!is_asked_about()).then_some(Scenario::Undef(id)),
        }
    };
    values.filter_map(scenario).collect()
}

/// Whether a node is an operand that IR requires to be a literal.
pub(super) fn is_literal(form: &Form, id: Id) -> bool {
    form.nodes.iter().any(|node| node.operator().is_some_and(|op| op.takes_literal(1)) && node.args[1] == id)
}

/// The number of paths from a term down to a value.
fn uses(form: &Form, from: Id, value: Id) -> usize {
    let mut counts = vec![None; form.nodes.len()];
    count_paths(form, from, value, &mut counts)
}

fn count_paths(form: &Form, from: Id, value: Id, counts: &mut [Option<usize>]) -> usize {
    let node = form.node(from);
    let count = match counts[usize::from(from)] {
        Some(count) => count,
        None if from == value => 1,
        None if node.is_constant || node.kind == Kind::Word(Word::Width) => 0,
        None => node.args.iter().fold(0, |sum: usize, &arg| sum.saturating_add(count_paths(form, arg, value, counts))),
    };
    *counts[usize::from(from)].insert(count)
}
