//! Cheap tests that a form's types and conditions imply. In the tree, one of them turns down many forms at once.

use truefold_ir::{Intrinsic, Opcode, Predicate};

use super::Test;
use super::walk::is_round;
use crate::{Classes, Form, Id, Kind, LaneType, Literal, Operator, OperatorKind, Word};

/// Nodes of the pattern, each with a kind of test that it must pass.
pub(super) fn shortcuts(form: &Form) -> impl Iterator<Item = (usize, u8)> {
    let literals = (0..form.matched as Id).filter_map(|id| Some((id, of_literal(form, id)?)));
    let conditions = form.conditions.iter().filter_map(|&condition| of_condition(form, condition));
    of_lanes(form).into_iter().chain(literals).chain(conditions).map(|(id, kind)| (id.into(), kind))
}

/// What the lanes of the root, or of what it compares, must be.
fn of_lanes(form: &Form) -> Option<(Id, u8)> {
    let root = form.node(0);
    let id = root.operator().and_then(Operator::predicate).map_or(0, |_| root.args[0]);
    let ty = &form.types[usize::from(form.node(id).ty)];
    let is_bare_int = id != 0 && ty.classes == Classes::INT && matches!(form.node(id).kind, Kind::Value);
    if ty.fixed == Some(LaneType::Int(1)) {
        Some((id, Test::IS_BOOL))
    } else {
        is_bare_int.then_some((id, Test::IS_INT))
    }
}

fn of_literal(form: &Form, id: Id) -> Option<u8> {
    let &value = form.node(id).args.first().filter(|_| form.node(id).kind == Kind::Equal)?;
    match form.node(value).kind {
        Kind::Literal(Literal::SignedMin | Literal::SignedMax) => Some(Test::MAY_BE_SIGNED_END),
        _ => is_round_literal(form, value).then_some(Test::MAY_BE_ROUND),
    }
}

fn is_round_literal(form: &Form, id: Id) -> bool {
    matches!(form.node(id).kind, Kind::Literal(Literal::Float(bits)) if is_round(f64::from_bits(bits)))
}

fn of_condition(form: &Form, condition: Id) -> Option<(Id, u8)> {
    let node = form.node(condition);
    let subject = |id: Id, word| form.node(id).args.first().copied().filter(|_| form.node(id).kind == Kind::Word(word));
    let is_literal = |id: Id, value| form.node(id).kind == Kind::Literal(Literal::Int(value));
    let (id, kind) = match (node.operator().map(Operator::kind), &node.args[..]) {
        (Some(OperatorKind::Opcode(Opcode::Xor)), &[denied, ones]) if is_literal(ones, -1) => {
            let vector = subject(denied, Word::IsScalar).map(|id| (id, Test::IS_VECTOR));
            vector.or_else(|| Some((subject(denied, Word::IsConst)?, Test::IS_NO_CONSTANT)))?
        }
        (Some(OperatorKind::Opcode(Opcode::Select)), &[first, _, no]) if is_literal(no, 0) => {
            of_condition(form, first)?
        }
        (Some(OperatorKind::Opcode(Opcode::Select)), &[first, yes, second]) if is_literal(yes, -1) => {
            of_condition(form, first).filter(|&test| of_condition(form, second) == Some(test))?
        }
        (Some(OperatorKind::Compare(Predicate::FUno)), &[a, b]) if a == b => (a, Test::MAY_BE_ROUND),
        (Some(OperatorKind::Compare(Predicate::FOeq)), &[a, b]) if is_round_literal(form, b) => {
            let is_size = form.node(a).operator() == Some(OperatorKind::Intrinsic(Intrinsic::FABS).into());
            (if is_size && !form.is_matched(a) { form.node(a).args[0] } else { a }, Test::MAY_BE_ROUND)
        }
        _ => (subject(condition, Word::ShedsNot)?, Test::MAY_SHED_NOT),
    };
    form.is_matched(id).then_some((id, kind))
}
