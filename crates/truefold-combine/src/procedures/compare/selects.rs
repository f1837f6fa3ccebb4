//! Compares of selects, arm by arm.

use truefold_ir::pattern::{any, int, select};
use truefold_ir::{Editor, Inst, Intrinsic, Opcode, Operation, Value};
use truefold_transform::require;

use crate::{Combiner, Goal, Rewrite};

/// A compare as two, one for each way that a condition goes.
struct Split {
    select: Inst,
    condition: Value,
    /// The operands where the condition is true, and where it is false.
    operands: [[Value; 2]; 2],
}

/// The split of a compare on its operand at `position`. A select on the same condition opposite is split too.
fn split(ed: &Editor<'_>, compare: Inst, position: usize) -> Option<Split> {
    let chosen = ed.defined_by(ed.operand(compare, position), Opcode::Select)?;
    let condition = ed.operand(chosen, 0);
    let [left, right] = [0, 1].map(|side| {
        let value = ed.operand(compare, side);
        match ed.matches(value, select(any, any, any)) {
            Some((on, yes, no)) if on == condition => [yes, no],
            _ => [value; 2],
        }
    });
    Some(Split { select: chosen, condition, operands: [[left[0], right[0]], [left[1], right[1]]] })
}

/// The existing values that the two compares have, where they are chosen.
fn outcomes(cx: &mut Combiner<'_, '_>, compare: Inst, split: &Split) -> [Option<Value>; 2] {
    let op = *cx.ed.op(compare);
    [(true, split.operands[0]), (false, split.operands[1])].map(|(truth, [a, b])| {
        cx.simplify_operation(op, &[a, b], compare).or_else(|| {
            let mut relation = cx.facts.relation_to_fold(cx.ed, op.comparison()?, a, b, compare);
            if cx.ed.ty(split.condition) == op.ty {
                relation &= cx.facts.relation_given(cx.ed, split.condition, truth, [a, b], compare);
            }
            Some(cx.ctx.small_int(op.ty, relation.decides(op.predicate()?.into())?.into()).into())
        })
    })
}

pub(super) fn known_in_both_arms(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    (0..2).find_map(|position| {
        let split = split(cx.ed, compare, position)?;
        let [yes, no] = outcomes(cx, compare, &split);
        let choice = Operation::new(Opcode::Select, cx.ed.ty(compare));
        let value = if yes == no { yes } else { cx.simplify_operation(choice, &[split.condition, yes?, no?], compare) };
        value.map(Rewrite::from)
    })
}

pub(super) fn compare_each_arm(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    (0..2).find_map(|position| {
        let split = split(cx.ed, compare, position)?;
        let outcomes = outcomes(cx, compare, &split);
        let is_worth_it = match outcomes {
            [Some(_), Some(_)] => true,
            _ if !cx.ed.has_one_use(split.select) => false,
            [None, None] => split.operands.into_iter().any(|operands| tests_three_way(cx.ed, operands)),
            _ => true,
        };
        require(is_worth_it)?;
        let (op, weights) = (*cx.ed.op(compare), cx.ed.attachments(split.select));
        let mut build = cx.ed.before(compare);
        let [yes, no] = [0, 1].map(|arm| outcomes[arm].unwrap_or_else(|| build.build(op, &split.operands[arm])));
        let choice = build.insert(Operation::new(Opcode::Select, op.ty), &[split.condition, yes, no]);
        cx.ed.set_attachments(choice, weights);
        Some(choice.into())
    })
}

/// Whether a compare of these would take the place of a three-way compare.
fn tests_three_way(ed: &Editor<'_>, [left, right]: [Value; 2]) -> bool {
    let intrinsic = left.as_inst().and_then(|call| ed.intrinsic_of(call));
    matches!(intrinsic, Some(Intrinsic::UCMP | Intrinsic::SCMP))
        && ed.has_one_use(left)
        && ed.matches(right, int).is_some()
}

pub(super) fn choose_before_comparing(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let user = cx.ed.single_user(compare).filter(|&user| cx.ed.opcode(user) == Opcode::Select)?;
    let (subject, is_order) = (cx.ed.operand(compare, 0), !cx.ed.op(compare).predicate()?.is_equality());
    require(is_order && cx.ed.operands(user)[1..].contains(&subject) && cx.ed.parent(user) == cx.ed.parent(compare))?;
    let (_, value) = cx.apply_rule(user, user, Goal::Combine)?;
    cx.ed.replace(user, value);
    Some(Rewrite::Done)
}
