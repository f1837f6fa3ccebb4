//! The ways that one pattern can appear in IR, each as a sequence of tests.

use std::collections::VecDeque;

use truefold_ir::Opcode;

use super::Test;
use super::shortcuts::shortcuts;
use crate::{Form, Id, Kind, LaneType, Literal, Operator, OperatorKind};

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
        &self.tests[..self.tests.partition_point(|test| test.kind < Test::SHORTCUTS)]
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
        let free = register + 1 + queue.len() as u8;
        let mut test = |kind, argument: u16| {
            tests.push(Test {
                kind,
                register,
                free: if kind == Test::KEY { free } else { 0 },
                argument: argument.into(),
            });
        };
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
    let mut more: Vec<_> = boolean_nodes(form).map(|id| (id, Test::BOOL)).chain(shortcuts(form)).collect();
    more.dedup();
    tests.extend(more.into_iter().map(|(id, kind)| Test { kind, register: registers[id], free: 0, argument: 0 }));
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
