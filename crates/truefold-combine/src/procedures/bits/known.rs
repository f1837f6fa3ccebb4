//! Values that the analyses know exactly.

use truefold_ir::{Inst, Opcode, Value};
use truefold_transform::require;

use super::constant;
use crate::{Combiner, Goal, On, Operands, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // and (shl %x, 4), 15  =>  0
        name: "known_value",
        about: "An integer of which every bit is known is a constant.",
        llvm: &["computeKnownBits"],
        on: On::Over(
            Operands::GIVES_INTEGERS,
            &On::Opcodes({
                use Opcode::*;
                &[
                    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Trunc, PtrToInt, Select, Phi,
                    Call,
                ]
            }),
        ),
        stage: Stage::Simplify,
        run: known_value,
    },
    Procedure {
        // ret %x, behind a branch on %x == 7  =>  ret 7
        name: "known_result",
        about: "A returned integer that the conditions on the way have settled is a constant.",
        llvm: &[],
        on: On::Opcodes(&[Opcode::Ret]),
        stage: Stage::Combine,
        run: known_result,
    },
];

#[inline(always)]
fn known_constant(cx: &mut Combiner<'_, '_>, value: Value, at: Inst) -> Option<Value> {
    let ty = cx.ed.ty(value);
    cx.ctx.lane_width(ty)?;
    Some(constant(cx.ed, ty, cx.facts.known_in_place(cx.ed, value, at)?.constant()?))
}

fn known_value(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    use Opcode::*;
    // In real programs these are hardly ever known unless their operands are, and then they fold as constants.
    let is_unlikely = matches!(cx.ed.opcode(inst), Add | Sub | Mul | Shl | Or | Xor | Trunc | PtrToInt | Select);
    require(cx.goal != Goal::Glance && !(cx.is_hurried && is_unlikely))?;
    known_constant(cx, inst.into(), inst).map(Rewrite::Replace)
}

fn known_result(cx: &mut Combiner<'_, '_>, ret: Inst) -> Option<Rewrite> {
    let result = cx.ed.operands(ret).first().copied().filter(|result| !result.is_const())?;
    let known = known_constant(cx, result, ret)?;
    cx.ed.set_operand(ret, 0, known);
    Some(Rewrite::Done)
}
