//! Moving an instruction to the only block that needs it.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Block, Editor, Inst, Opcode, Position, RecordKind, Type, Use};
use truefold_transform::require;

use super::start_of_code;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// An instruction with more uses stays, as does a load with more instructions after it.
const MAX_USES: usize = 32;
const MAX_SCAN: usize = 256;
/// After so many moves an instruction goes only to an exit. A chain of them would follow each other through every block.
const MAX_SINKINGS: u32 = 16;

pub(in crate::procedures) const PROCEDURES: &[Procedure] =
    &[SINK, Procedure { on: On::Opcodes(&[Opcode::Load, Opcode::Call]), ..SINK }];

const SINK: Procedure = Procedure {
    // %s = add %x, %y; br %c, %a, %b, where only %a uses %s  =>  br %c, %a, %b, with the add in %a
    name: "sink",
    about: "An instruction goes to the block that has all its uses, if that runs no more often.",
    llvm: &["tryToSinkInstruction"],
    on: On::Opcodes(Opcode::PURE),
    stage: Stage::Finish,
    run: sink,
};

/// The block where a use needs its value.
#[inline]
fn place_of(ed: &Editor<'_>, Use { user, position }: Use) -> Option<Block> {
    if ed.opcode(user) == Opcode::Phi { ed.operand(user, position + 1).as_block() } else { ed.parent(user) }
}

fn sink(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, home) = (&*cx.ed, cx.ed.parent(inst)?);
    // With nowhere to go, a look at a distant user would miss the cache for nothing.
    require(ed.block_count() > 1)?;
    ed.users(inst).next().filter(|&user| ed.parent(user) != Some(home) || ed.opcode(user) == Opcode::Phi)?;
    sink_from(cx, inst, home)
}

#[inline(never)]
fn sink_from(cx: &mut Combiner<'_, '_>, inst: Inst, home: Block) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let target = place_of(ed, ed.uses(inst).next()?).filter(|&target| target != home)?;
    require(ed.uses(inst).enumerate().all(|(count, used)| count < MAX_USES && place_of(ed, used) == Some(target)))?;
    let is_next = ed.predecessors(target).enumerate().all(|(count, from)| count < MAX_SCAN && from == home);
    require(!cx.is_dead_block(target) && (is_next || ed.successors(target).next().is_none()))?;
    // Where a handler catches faults, what may fault stays in its scope.
    let may_fault = !ed.opcode(inst).is_pure() || ed.opcode(inst).is_int_division();
    require(!may_fault || !ed.policy().has_asynchronous_exceptions())?;
    if !ed.opcode(inst).is_pure() {
        // Though it reads no memory, a call may depend on its thread or on the rounding mode.
        let is_pinned = ed.opcode(inst) == Opcode::Call
            && (ed.is_convergent(inst)
                || ed.bundles(ctx, inst).next().is_some()
                || ed.policy().may_change_thread()
                || ed.call_has(ctx, inst, AttrKind::StrictFp));
        require(!ed.has_side_effects(ctx, inst) && !is_pinned && ed.ty(inst) != Type::TOKEN)?;

        let is_quiet =
            || ed.insts_after(inst).enumerate().all(|(count, later)| count < MAX_SCAN && !ed.may_write(ctx, later));
        require(!ed.may_read(ctx, inst) || is_next && is_quiet())?;
    }
    let first = ed.first_insertion_point(target)?;
    let sinkings = cx.sinkings.entry(inst).or_default();
    *sinkings += 1;
    require(*sinkings <= MAX_SINKINGS || ed.successors(target).next().is_none())?;
    let ed = &mut *cx.ed;
    ed.move_to(inst, start_of_code(ed, first));
    if ed.debug_uses(inst).next().is_some() {
        bring_records(ed, inst, home);
    }
    Some(Rewrite::Done)
}

/// The records that are left behind describe the value from its operands, and those of its old block are repeated.
fn bring_records(ed: &mut Editor<'_>, inst: Inst, home: Block) {
    let mut records = ed.records_of(inst, RecordKind::Value);
    let own: SmallVec<[Inst; 2]> = records.iter().copied().filter(|&it| ed.parent(it) == ed.parent(inst)).collect();
    records.retain(|&mut record| ed.parent(record) == Some(home));
    records.sort_by(|&a, &b| ed.comes_before(b, a).cmp(&ed.comes_before(a, b)));
    let variable = |ed: &Editor<'_>, item| ed.record(item).map(|record| record.variable);
    // A variable that is given another value further on in the old block keeps that one.
    records.retain(|&mut record| {
        let later = std::iter::successors(ed.next_item(record), |&item| ed.next_item(item));
        later.enumerate().all(|(count, item)| count < MAX_SCAN && variable(ed, item) != variable(ed, record))
    });
    let saved = |ed: &Editor<'_>, item| (item, *ed.op(item), SmallVec::<[_; 2]>::from_slice(ed.operands(item)));
    let copies: SmallVec<[Inst; 2]> =
        records.iter().rev().map(|&it| ed.insert_copy(Position::After(inst), it)).collect();
    let kept: SmallVec<[_; 2]> = copies.into_iter().chain(own).map(|item| saved(ed, item)).collect();
    ed.salvage(inst);
    ed.replace_debug_uses(inst.into(), ed.ctx.poison(ed.ty(inst)).into());
    for (item, op, operands) in kept {
        ed.set_op(item, op);
        ed.set_operands(item, &operands);
    }
}
