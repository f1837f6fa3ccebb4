//! Which of a pattern's values must be tried as `undef`.
//!
//! If the result uses a value once, the pattern can make that same choice at each of its own uses, so the proof for
//! defined values covers it.

use truefold_ir::Opcode;
use truefold_rules::{Form, Id, Kind, Node, Operator, Word};

/// How the values of the pattern differ from use to use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scenario {
    /// None does.
    Defined,
    /// Each use of this value may be anything.
    Undef(Id),
    /// Each use of a value whose bit is set here is either of two numbers, as when only some of its bits are `undef`.
    Either(u32),
}

impl Scenario {
    /// The first value that differs from use to use.
    pub fn first(self) -> Option<Id> {
        match self {
            Self::Defined => None,
            Self::Undef(id) => Some(id),
            Self::Either(ids) => Some(ids.trailing_zeros() as Id),
        }
    }
}

/// All that a proof must cover, the plainest first.
pub(super) fn scenarios(form: &Form) -> Vec<Scenario> {
    let mut scenarios = vec![Scenario::Defined];
    let mut all = 0;
    for id in repeated(form) {
        // No analysis has anything to say of a value that is wholly `undef`.
        let is_fact = |node: &&Node| matches!(node.kind, Kind::Word(word) if word.is_fact() && word != Word::AsWritten);
        let is_asked_about =
            form.nodes.iter().filter(is_fact).flat_map(|fact| &fact.args).any(|&arg| uses(form, arg, id) > 0);
        scenarios.push(Scenario::Either(1 << id));
        if !is_asked_about && uses(form, form.result, id) <= uses(form, 0, id) {
            scenarios.push(Scenario::Undef(id));
        }
        all |= 1u32 << id;
    }
    scenarios.extend((all.count_ones() > 1).then_some(Scenario::Either(all)));
    scenarios
}

/// The values that the result uses more than once.
pub(super) fn repeated(form: &Form) -> impl Iterator<Item = Id> {
    let values = (0..form.matched as Id).filter(|&id| form.node(id).kind == Kind::Value && !is_literal(form, id));
    values.filter(|&id| uses(form, form.result, id) > 1)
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
        None => {
            // A branch looks twice at its condition, to see whether that is `undef`.
            let again = node.args.first().filter(|_| node.operator() == Some(Operator::of_opcode(Opcode::Br)));
            let paths = node.args.iter().chain(again).map(|&arg| count_paths(form, arg, value, counts));
            paths.fold(0, usize::saturating_add)
        }
    };
    *counts[usize::from(from)].insert(count)
}
