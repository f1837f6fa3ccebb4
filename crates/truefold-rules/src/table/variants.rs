//! The ways that one pattern can appear in IR, each as a sequence of tests.

use std::collections::VecDeque;

use truefold_ir::Opcode;

use super::Test;
use crate::{Classes, Form, Id, Kind, LaneType, Literal, Operator, OperatorKind, Word};

/// How many operators of a pattern may each appear in two ways.
pub(super) const MAX_TWISTS: usize = 10;

pub(super) struct Variant {
    pub tests: Vec<Test>,
    /// The register of each node of the pattern.
    pub registers: Vec<u8>,
}

impl Variant {
    /// Its tests, less the shortcuts.
    pub fn shape(&self) -> &[Test] {
        &self.tests[..self.tests.partition_point(|test| test.kind != Test::SHORTCUT)]
    }
}

/// Every variant of a form, the one that is written first. `None` if there are too many.
pub(super) fn variants(form: &Form) -> Option<Vec<Variant>> {
    let twists: Vec<Id> = (0..form.matched as Id).filter(|&id| can_twist(form, id)).collect();
    let variant = |choice: usize| {
        let twisted = twists.iter().enumerate().fold(0, |set, (bit, id)| set | (choice as u64 >> bit & 1) << id);
        lay_out(form, twisted)
    };
    (twists.len() <= MAX_TWISTS).then(|| (0..1 << twists.len()).map(variant).collect())
}

/// Whether a node also appears with its operands exchanged, or for a select with its compare inverted.
fn can_twist(form: &Form, id: Id) -> bool {
    let node = form.node(id);
    let Kind::Match { op, ordered: false, .. } = node.kind else { return false };
    if op == Operator::of_opcode(Opcode::Select) {
        let condition = form.node(node.args[0]);
        return condition.name.is_empty() && condition.operator().is_some_and(|op| op.predicate().is_some());
    }
    // The combiner keeps a constant on the right. Simplification alone leaves it where it is.
    let has_constant = || node.args[..2].iter().any(|&arg| is_constant(form, arg));
    op.commuted().is_some() && node.args[0] != node.args[1] && (form.cost == 0 || !has_constant())
}

fn is_constant(form: &Form, id: Id) -> bool {
    matches!(form.node(id).kind, Kind::Constant { .. } | Kind::Equal | Kind::Special(_))
}

/// The tests for a form whose nodes in the set `twisted` appear the other way, breadth first and shape first.
fn lay_out(form: &Form, twisted: u64) -> Variant {
    let mut registers = vec![None; form.matched];
    let mut tests = Vec::new();
    let mut queue = VecDeque::from([(0, false)]);
    let mut register = 0;
    while let Some((id, inverted)) = queue.pop_front() {
        let mut test = |kind, argument| tests.push(Test { kind, register, argument });
        let node = form.node(id);
        match (*registers[usize::from(id)].get_or_insert(register), &node.kind) {
            (first, _) if first != register => test(Test::SAME, first.into()),
            (_, &Kind::Match { op, flags, once, .. }) => {
                let twist = twisted >> id & 1 == 1;
                let (op, args) = orient(form, id, op, twist, inverted);
                test(Test::KEY, op.0);
                (flags != 0).then(|| test(Test::FLAGS, flags));
                once.then(|| test(Test::ONCE, 0));
                let inverts = twist && op == Operator::of_opcode(Opcode::Select);
                queue.extend(args.into_iter().enumerate().map(|(position, arg)| (arg, inverts && position == 0)));
            }
            (_, Kind::Special(special)) => test(Test::KEY, Test::SPECIAL + *special as u16),
            (_, Kind::Constant { .. }) => test(Test::KEY, Test::NUMBER),
            (_, Kind::Equal) => {
                test(Test::KEY, Test::NUMBER);
                small_literal(form, id).inspect(|&value| test(Test::SMALL, value as u16));
            }
            _ => {}
        }
        register += 1;
    }
    let registers: Vec<u8> = registers.into_iter().flatten().collect();
    tests.extend(boolean_nodes(form).map(|id| Test { kind: Test::BOOL, register: registers[id], argument: 0 }));
    tests.extend(shortcuts(form).map(|(id, argument)| Test {
        kind: Test::SHORTCUT,
        register: registers[id],
        argument,
    }));
    tests.sort_by_key(|test| test.kind);
    Variant { tests, registers }
}

/// The operator and the operands of a node as they appear in IR.
fn orient(form: &Form, id: Id, mut op: Operator, twist: bool, inverted: bool) -> (Operator, Vec<Id>) {
    let mut args = form.node(id).args.clone();
    if let Some(commuted) = op.commuted() {
        if twist != (is_constant(form, args[0]) && !is_constant(form, args[1])) {
            args.swap(0, 1);
            op = commuted;
        }
    } else if twist {
        args.swap(1, 2);
    }
    if let Some(predicate) = op.predicate().filter(|_| inverted) {
        op = OperatorKind::Compare(predicate.inverse()).into();
    }
    (op, args)
}

/// The value of an [`Kind::Equal`] node that the tree tests by itself.
pub(super) fn small_literal(form: &Form, id: Id) -> Option<i64> {
    match form.node(form.node(id).args[0]).kind {
        Kind::Literal(Literal::Int(value @ -1..=1)) => Some(value),
        _ => None,
    }
}

/// The leaves of the pattern that must be `i1` though no operator of it says so.
fn boolean_nodes(form: &Form) -> impl Iterator<Item = usize> {
    let mut implied: Vec<u8> = Vec::new();
    for node in &form.nodes[..form.matched] {
        match node.operator().and_then(Operator::signature) {
            Some(signature) if signature.ends_with('1') => implied.push(node.ty),
            Some(signature) if signature.starts_with('1') => implied.push(form.node(node.args[0]).ty),
            Some(signature) if signature.contains('z') => implied.push(form.node(node.args[1]).ty),
            _ => {}
        }
    }
    (0..form.matched).filter(move |&id| {
        let ty = form.nodes[id].ty;
        let needed = form.types[usize::from(ty)].fixed == Some(LaneType::Int(1)) && !implied.contains(&ty);
        implied.push(ty);
        needed
    })
}

/// The nodes that a cheap test tells the most about, each with that test.
fn shortcuts(form: &Form) -> impl Iterator<Item = (usize, u16)> {
    let is_bool = |id: Id| form.types[usize::from(form.node(id).ty)].fixed == Some(LaneType::Int(1));
    let root = form.node(0);
    let compared = root.operator().and_then(Operator::predicate).map_or(0, |_| root.args[0]);
    let is_int = compared != 0 && form.types[usize::from(form.node(compared).ty)].classes == Classes::INT;
    let is_bare = matches!(form.node(compared).kind, Kind::Value);
    let lanes = if is_bool(compared) { Some(Test::IS_BOOL) } else { (is_int && is_bare).then_some(Test::IS_INT) };
    let vectors = form.conditions.iter().filter_map(move |&condition| {
        let negation =
            Some(form.node(condition)).filter(|node| node.operator() == Some(Operator::of_opcode(Opcode::Xor)))?;
        let asked = Some(form.node(negation.args[0])).filter(|node| node.kind == Kind::Word(Word::IsScalar))?;
        let is_not = form.node(negation.args[1]).kind == Kind::Literal(Literal::Int(-1));
        (is_not && form.is_matched(asked.args[0])).then_some((usize::from(asked.args[0]), Test::IS_VECTOR))
    });
    let is_signed_end = move |&id: &usize| {
        let node = &form.nodes[id];
        node.kind == Kind::Equal
            && matches!(form.node(node.args[0]).kind, Kind::Literal(Literal::SignedMin | Literal::SignedMax))
    };
    (lanes.map(|test| (usize::from(compared), test)))
        .into_iter()
        .chain(vectors)
        .chain((0..form.matched).filter(is_signed_end).map(|id| (id, Test::MAY_BE_SIGNED_END)))
}
