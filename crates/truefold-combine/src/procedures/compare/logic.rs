//! Logic of compares that are not side by side, or whose result needs a type of its own.

use truefold_ir::pattern::{any, binary, compare, int, logical, one_use, unary};
use truefold_ir::{Editor, Inst, Int, Opcode, Operation, Predicate, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Goal, Rewrite};

/// `and` or `or`, whichever way it is spelled, with its operands.
fn junction(ed: &Editor<'_>, inst: Inst) -> Option<(Opcode, Value, Value)> {
    require(ed.ctx.scalar_type(ed.ty(inst)) == Type::I1)?;
    [Opcode::And, Opcode::Or].into_iter().find_map(|join| ed.matches(inst, logical(join)).map(|(a, b)| (join, a, b)))
}

/// An operation and its operands for a junction. One that is `in_turn` is a `select`.
fn spell(
    ed: &Editor<'_>,
    join: Opcode,
    in_turn: bool,
    a: Value,
    b: Value,
) -> (Operation, smallvec::SmallVec<[Value; 3]>) {
    let ty = ed.ty(a);
    let decided = ed.ctx.small_int(ty, (join == Opcode::Or).into()).into();
    let operands: &[Value] = match join {
        _ if !in_turn => &[a, b],
        Opcode::And => &[a, b, decided],
        _ => &[a, decided, b],
    };
    (Operation::new(if in_turn { Opcode::Select } else { join }, ty), operands.into())
}

pub(super) fn join_distant_compares(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (join, left, right) = junction(cx.ed, inst)?;
    let is_compare = |ed: &Editor<'_>, value: Value| value.as_inst().is_some_and(|inst| ed.opcode(inst).is_compare());
    let in_turn = cx.ed.opcode(inst) == Opcode::Select;
    [(left, right, true), (right, left, false)].into_iter().find_map(|(nested, lone, lone_is_last)| {
        let nested = nested.as_inst().filter(|&nested| cx.ed.has_one_use(nested) && is_compare(cx.ed, lone))?;
        let (_, first, second) = junction(cx.ed, nested).filter(|&(inner, ..)| inner == join)?;
        let nested_in_turn = cx.ed.opcode(nested) == Opcode::Select;
        let mut parts = [first, second];
        let position = (0..2).find(|&position| {
            // After a `select`, only neighbours can be regrouped: each guards the next against poison.
            let is_neighbour = (position == 1) == lone_is_last;
            if !is_compare(cx.ed, parts[position]) || in_turn && nested_in_turn && !is_neighbour {
                return false;
            }
            let (a, b) = if lone_is_last { (parts[position], lone) } else { (lone, parts[position]) };
            let (op, operands) = spell(cx.ed, join, in_turn, a, b);
            let probe = cx.ed.probe(op, &operands);
            cx.apply_rule(probe, inst, Goal::Combine).map(|(_, joined)| parts[position] = joined).is_some()
        })?;
        // What guarded the lone compare, or was guarded by it, does the same for the joined one.
        if in_turn && (position == 1) != lone_is_last {
            parts.swap(0, 1);
        }
        let (op, operands) = spell(cx.ed, join, in_turn || nested_in_turn, parts[0], parts[1]);
        Some(cx.ed.before(inst).build(op, &operands).into())
    })
}

/// A run of bits of two values, which a compare tests for equality.
struct Part {
    values: [Value; 2],
    start: u32,
    end: u32,
}

fn part(ed: &Editor<'_>, test: Value, predicate: Predicate) -> Option<Part> {
    let bits_of = |value: Value| {
        let source = ed.matches(value, one_use(unary(Opcode::Trunc, any)))?;
        let (size, width) = (ed.ctx.lane_width(ed.ty(value))?, ed.ctx.lane_width(ed.ty(source))?);
        let shifted = ed.matches(source, one_use(binary(Opcode::LShr, any, int))).map(|(x, by)| (x, by.clamped(width)));
        let (source, start) = shifted.filter(|&(_, start)| start + size <= width).unwrap_or((source, 0));
        Some((source, start, start + size))
    };
    if let Some((x, y)) = ed.matches(test, unary(Opcode::Trunc, binary(Opcode::Xor, any, any))) {
        return (predicate == Predicate::Ne).then_some(Part { values: [x, y], start: 0, end: 1 });
    }
    let (how, left, right) = ed.matches(test, one_use(compare(any, any)))?;
    if how.predicate == predicate {
        let ((x, start, end), (y, other_start, _)) = (bits_of(left)?, bits_of(right)?);
        return (start == other_start && ed.ty(x) == ed.ty(y)).then_some(Part { values: [x, y], start, end });
    }
    // The highest bits are equal where the difference is small.
    let (x, y) = ed.matches(left, binary(Opcode::Xor, any, any))?;
    let bound = match (predicate, how.predicate, ed.matches(right, int)?) {
        (Predicate::Eq, Predicate::Ult, bound) => bound.clone(),
        (Predicate::Ne, Predicate::Ugt, bound) => bound + Int::one(bound.width()),
        _ => return None,
    };
    bound.is_power_of_two().then(|| Part { values: [x, y], start: bound.trailing_zeros(), end: bound.width() })
}

pub(super) fn equal_in_adjacent_parts(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (join, left, right) = junction(cx.ed, inst)?;
    let predicate = if join == Opcode::And { Predicate::Eq } else { Predicate::Ne };
    let (a, b) = (part(cx.ed, left, predicate)?, part(cx.ed, right, predicate)?);
    let [x, y] = a.values;
    require((b.values == [x, y] || b.values == [y, x]) && (a.end == b.start || b.end == a.start))?;
    let (start, end, ty) = (a.start.min(b.start), a.end.max(b.end), cx.ed.ty(x));
    let (amount, narrow) = (cx.ctx.small_int(ty, start.into()), cx.ctx.with_scalar_type(ty, Type::int(end - start)));
    let mut build = cx.ed.before(inst);
    let [x, y] = a.values.map(|value| {
        let shifted = if start == 0 { value } else { build.lshr(value, amount) };
        build.resize(shifted, narrow, false)
    });
    Some(build.icmp(predicate, x, y).into())
}
