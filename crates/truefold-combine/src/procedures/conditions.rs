//! What branches, assumptions and a select's own condition say of selects.

use smallvec::SmallVec;
use truefold_ir::{Block, Inst, Opcode, Position, Predicate};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// A block with more predecessors than this gets no phi in place of a select.
const MAX_PREDECESSORS: usize = 16;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // select %c, %x, %y, where the ways of `br %c, %a, %b` meet  =>  phi [%x, %a], [%y, %b]
        name: "select_to_phi",
        about: "A select on the condition of the branch that led to its block is a phi.",
        llvm: &["foldSelectToPhi"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Combine,
        run: select_to_phi,
    },
    Procedure {
        // select (icmp sgt %x, -1), %a, %b  =>  select (icmp slt %x, 0), %b, %a
        name: "select_on_sign",
        about: "A select between two variables asks whether a value is negative, not whether it is not.",
        llvm: &["foldSelectInstWithICmp"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Combine,
        run: select_on_sign,
    },
];

fn select_to_phi(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let &[condition, yes, no] = cx.ed.operands(select) else { return None };
    let branch = cx.ed.users(condition).take(8).find(|&user| cx.ed.opcode(user) == Opcode::Br)?;
    let (fork, (_, then, otherwise)) = (cx.ed.block_of(branch), cx.ed.conditional_branch(branch)?);
    let homes = [yes, no].map(|arm| arm.as_inst().and_then(|inst| cx.ed.parent(inst)));
    let (block, arms) = [cx.ed.parent(select)].into_iter().chain(homes).flatten().find_map(|block| {
        let tree = cx.facts.dominators(cx.ed);
        require(
            then != otherwise && tree.immediate(block) == Some(fork) && cx.ed.edge_count(block) <= MAX_PREDECESSORS,
        )?;
        let arm = |from: Block| {
            let is_through = |to: Block| (from, block) == (fork, to) || tree.edge_dominates(cx.ed, (fork, to), from);
            let value = if is_through(then) { yes } else { is_through(otherwise).then_some(no)? };
            let value = match cx.ed.defined_by(value, Opcode::Phi) {
                Some(phi) if cx.ed.parent(phi) == Some(block) => cx.ed.incoming_from(phi, from)?,
                _ if value.as_inst().is_some_and(|inst| cx.ed.parent(inst) == Some(block)) => return None,
                _ => value,
            };
            tree.is_available(cx.ed, value, cx.ed.terminator(from)?).then_some((value, from))
        };
        Some((block, cx.ed.predecessors(block).map(arm).collect::<Option<SmallVec<[_; 4]>>>()?))
    })?;
    let ty = cx.ed.ty(select);
    Some(cx.ed.builder(Position::Start(block), None).phi(ty, &arms).into())
}

fn select_on_sign(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let test = condition.as_inst().filter(|&test| ed.op(test).predicate() == Some(Predicate::Sgt))?;
    let value = ed.operand(test, 0);
    require(
        ctx.as_int(ed.operand(test, 1))?.is_all_ones() && ed.has_one_use(test) && !yes.is_const() && !no.is_const(),
    )?;
    let zero = ctx.zero(ed.ty(value));
    let is_negative = ed.before(select).icmp(Predicate::Slt, value, zero);
    ed.set_operand(select, 0, is_negative);
    ed.swap_ways(select);
    Some(Rewrite::Done)
}
