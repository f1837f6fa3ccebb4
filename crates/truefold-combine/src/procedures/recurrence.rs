//! Joining two recurrences of one loop.

use truefold_ir::{Block, Flags, Inst, Opcode, Position, Value};
use truefold_transform::require;

use super::flow::start_of_code;
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

const JOINED: &[Opcode] = &[Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::Xor];

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // add %i, %j, which start at 0 and step by 2 and by 3  =>  one value that steps by 5
        name: "join_recurrences",
        about: "Two values that step by constants with one operator, and are only combined by it, are one such value.",
        llvm: &["foldBinopWithRecurrence"],
        on: On::Over(Operands::made_by(JOINED), &On::Opcodes(JOINED)),
        stage: Stage::Combine,
        run: join_recurrences,
    },
    Procedure {
        // %p = phi [%start, %a], [(add %start, %i.next), %b], beside %i = phi [0, %a], [%i.next, %b]
        // =>  add %start, %i
        name: "follow_recurrence",
        about: "A phi that is always a fixed start joined to another phi of its loop is computed from that one.",
        llvm: &["foldDependentIVs"],
        on: On::Opcodes(&[Opcode::Phi]),
        stage: Stage::Combine,
        run: follow_recurrence,
    },
    Procedure {
        // %next = or (phi [%start, %a], [%next, %b]), %step  =>  or %start, %step
        name: "settled_recurrence",
        about: "A value to which a loop applies the same `and` or `or` again and again changes only once.",
        llvm: &["matchSimpleRecurrence"],
        on: On::Over(Operands::PHI, &On::Opcodes(&[Opcode::And, Opcode::Or])),
        stage: Stage::Combine,
        run: settled_recurrence,
    },
];

/// `next = op(phi(start, next), step)`, where `start` and `step` are constants.
struct Recurrence {
    phi: Inst,
    next: Inst,
    start: Value,
    step: Value,
    /// The blocks that the start and the next value come from.
    edges: [Block; 2],
}

fn recurrence(cx: &Combiner<'_, '_>, value: Value, opcode: Opcode) -> Option<Recurrence> {
    let next = cx.ed.defined_by(value, opcode)?;
    let (phi, step) = (cx.ed.defined_by(cx.ed.operand(next, 0), Opcode::Phi)?, cx.ed.operand(next, 1));
    let &[a, from_a, b, from_b] = cx.ed.operands(phi) else { return None };
    let (start, edges) =
        if b == value { (a, [from_a, from_b]) } else { (a == value).then_some((b, [from_b, from_a]))? };
    let is_private = cx.ed.has_one_use(phi) && cx.ed.uses(next).nth(2).is_none();
    require(is_private && cx.ctx.as_int(start).and(cx.ctx.as_int(step)).is_some())?;
    Some(Recurrence { phi, next, start, step, edges: [edges[0].as_block()?, edges[1].as_block()?] })
}

fn join_recurrences(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, ty) = (cx.ed.opcode(inst), cx.ed.ty(inst));
    let first = recurrence(cx, cx.ed.operand(inst, 0), opcode)?;
    let second = recurrence(cx, cx.ed.operand(inst, 1), opcode).filter(|second| second.edges == first.edges)?;
    require(
        cx.ed.parent(first.phi) == cx.ed.parent(second.phi) && cx.ed.parent(first.next) == cx.ed.parent(second.next),
    )?;
    let mut build = cx.ed.builder(Position::Before(first.phi), None);
    let start = build.binary(opcode, Flags::NONE, first.start, second.start);
    let step = build.binary(opcode, Flags::NONE, first.step, second.step);
    let phi = build.phi(ty, &[(start, first.edges[0])]);
    let next = cx.ed.before(first.next).binary(opcode, Flags::NONE, phi, step);
    cx.ed.add_incoming(phi, next, first.edges[1]);
    Some(next.into())
}

fn follow_recurrence(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let &[a, from_a, b, from_b] = ed.operands(phi) else { return None };
    let (block, ways) = (ed.block_of(phi), [(a, from_a, b, from_b), (b, from_b, a, from_a)]);
    let (start, next, position, leader) = ways.into_iter().find_map(|(start, entry, next, latch)| {
        let next = next.as_inst()?;
        let &[first, second] = ed.operands(next) else { return None };
        let identity = match ed.opcode(next) {
            Opcode::Add | Opcode::Or | Opcode::Xor => 0,
            Opcode::GetElementPtr if first == start => 0,
            Opcode::Mul => 1,
            opcode => (opcode == Opcode::And).then_some(-1)?,
        };
        let position = if first == start { 1 } else { (second == start).then_some(0)? };
        let step = ed.operand(next, position).as_inst().filter(|&step| ed.opcode(step).is_int_binary())?;
        let leader = ed.operands(step).iter().find_map(|&operand| ed.defined_by(operand, Opcode::Phi))?;
        require(leader != phi && ed.parent(leader) == Some(block))?;
        let arm = |from: Value| ed.incoming_from(leader, from.as_block()?);
        (arm(latch)? == step.into() && arm(entry)? == ctx.small_int(ed.ty(step), identity).into())
            .then_some((start, next, position, leader))
    })?;
    let is_fixed = start.as_inst().is_none_or(|inst| ed.parent(inst) != Some(block));
    require(is_fixed && cx.facts.dominators(ed).is_available(ed, start, phi))?;
    let copy = cx.ed.insert_copy(start_of_code(cx.ed, cx.ed.first_insertion_point(block)?), next);
    cx.ed.set_operand(copy, position, leader);
    cx.ed.set_location(copy, cx.ed.location(phi));
    Some(copy.into())
}

fn settled_recurrence(cx: &mut Combiner<'_, '_>, next: Inst) -> Option<Rewrite> {
    let ed = &*cx.ed;
    let (phi, start, step) = (0..2).find_map(|side| {
        let phi = ed.defined_by(ed.operand(next, side), Opcode::Phi)?;
        let &[a, _, b, _] = ed.operands(phi) else { return None };
        let start = if b == next.into() { a } else { (a == next.into()).then_some(b)? };
        Some((phi, start, ed.operand(next, 1 - side)))
    })?;
    let dominators = cx.facts.dominators(ed);
    let is_fixed = |value: Value| {
        value.as_inst().is_none_or(|inst| ed.parent(inst) != ed.parent(phi)) && dominators.is_available(ed, value, phi)
    };
    require(is_fixed(start) && is_fixed(step))?;
    let opcode = ed.opcode(next);
    Some(cx.ed.before(next).binary(opcode, Flags::NONE, start, step).into())
}
