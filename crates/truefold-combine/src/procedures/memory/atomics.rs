//! `atomicrmw` and `fence`.

use truefold_ir::{AtomicOp, Detail, Float, Inst, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // atomicrmw and %p, 0  =>  atomicrmw xchg %p, 0
        name: "canonical_update",
        about: "An atomic update that always stores its operand is `xchg`, and one that changes nothing is `or 0`.",
        llvm: &["visitAtomicRMWInst"],
        on: On::Opcodes(&[Opcode::AtomicRmw]),
        stage: Stage::Combine,
        run: canonical_update,
    },
    Procedure {
        // fence acquire; fence seq_cst  =>  fence seq_cst
        name: "covered_fence",
        about: "A fence next to one that is as strong goes.",
        llvm: &["visitFenceInst"],
        on: On::Opcodes(&[Opcode::Fence]),
        stage: Stage::Combine,
        run: covered_fence,
    },
];

fn canonical_update(cx: &mut Combiner<'_, '_>, update: Inst) -> Option<Rewrite> {
    use AtomicOp::*;
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let Detail::AtomicRmw(op, access) = ed.op(update).detail else { return None };
    let (operand, ty) = (ed.operand(update, 1), ed.ty(update));
    let (new_op, new_operand): (_, Value) = if let Some(int) = ctx.as_int(operand) {
        let (absorbs, is_neutral) = match op {
            Add | Sub | Xor => (false, int.is_zero()),
            Or | UMax => (int.is_all_ones(), int.is_zero()),
            And | UMin => (int.is_zero(), int.is_all_ones()),
            Min => (int.is_signed_min(), int.is_signed_max()),
            Max => (int.is_signed_max(), int.is_signed_min()),
            _ => return None,
        };
        if absorbs { (Xchg, operand) } else { is_neutral.then_some((Or, ctx.zero(ty).into()))? }
    } else {
        let float: Float = ctx.as_float(operand)?;
        match op {
            FAdd | FSub if float.is_nan() => (Xchg, operand),
            FMax | FMin if float.is_infinite() && float.is_negative() == (op == FMin) => (Xchg, operand),
            FSub if ctx.is_zero(operand) => (FAdd, ctx.float(ty, float.neg()).into()),
            _ => return None,
        }
    };
    require(!access.volatile && new_op != op)?;
    ed.set_op(update, ed.op(update).with_detail(Detail::AtomicRmw(new_op, access)));
    ed.set_operand(update, 1, new_operand);
    Some(Rewrite::Done)
}

fn covered_fence(cx: &mut Combiner<'_, '_>, fence: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let own = ed.op(fence).access()?;
    // What a target's own scopes order is not known.
    let is_standard = own.scope.is_none_or(|scope| ctx.bytes(scope) == b"singlethread");
    let covers = |other: Inst| {
        let access = ed
            .op(other)
            .access()
            .filter(|_| ed.opcode(other) == Opcode::Fence && ed.attachments(other) == ed.attachments(fence));
        let is_stronger =
            |it: truefold_ir::Access| it.ordering > own.ordering && it.ordering.acquires() && it.ordering.releases();
        access.is_some_and(|it| it == own || is_standard && it.scope == own.scope && is_stronger(it))
    };
    let cover =
        [ed.insts_after(fence).next(), ed.insts_before(fence).next()].into_iter().flatten().find(|&it| covers(it))?;
    let neighbours = [ed.insts_after(fence).next(), ed.insts_before(fence).next(), Some(cover)];
    ed.erase(fence);
    neighbours.into_iter().flatten().for_each(|inst| cx.worklist.push(inst));
    Some(Rewrite::Done)
}
