//! Joining two recurrences of one loop.

use truefold_ir::{Block, Flags, Inst, Opcode, Position, Value};

use crate::combine::{Combiner, On, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    name: "join_recurrences",
    about: "Two values that step by constants with one operator, and are only combined by it, are one such value.",
    on: On::Opcodes(&[Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::Xor]),
    stage: Stage::Combine,
    run: join_recurrences,
}];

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
    (is_private && cx.ctx.as_int(start).and(cx.ctx.as_int(step)).is_some()).then_some(())?;
    Some(Recurrence { phi, next, start, step, edges: [edges[0].as_block()?, edges[1].as_block()?] })
}

fn join_recurrences(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, ty) = (cx.ed.opcode(inst), cx.ed.ty(inst));
    let first = recurrence(cx, cx.ed.operand(inst, 0), opcode)?;
    let second = recurrence(cx, cx.ed.operand(inst, 1), opcode).filter(|second| second.edges == first.edges)?;
    (cx.ed.parent(first.phi) == cx.ed.parent(second.phi) && cx.ed.parent(first.next) == cx.ed.parent(second.next))
        .then_some(())?;
    let mut build = cx.ed.builder(Position::Before(first.phi), None);
    let start = build.binary(opcode, Flags::NONE, first.start, second.start);
    let step = build.binary(opcode, Flags::NONE, first.step, second.step);
    let phi = build.phi(ty, &[(start, first.edges[0])]);
    let next = cx.ed.before(first.next).binary(opcode, Flags::NONE, phi, step);
    cx.ed.add_incoming(phi, next, first.edges[1]);
    Some(next.into())
}
