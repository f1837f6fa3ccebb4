//! Instructions whose operands are constants.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Const, Editor, Inst, Opcode, Operation, Value, fold};
use truefold_transform::require;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // add 2, 3  =>  5
        name: "fold_constants",
        about: "An operation on constants is a constant.",
        llvm: &["ConstantFoldInstruction"],
        on: On::Over(Operands::ONLY_CONSTANTS, &On::Opcodes(Opcode::PURE)),
        stage: Stage::Simplify,
        run: fold_constants,
    },
    Procedure {
        // llvm.umax(2, 3)  =>  3
        name: "fold_constant_call",
        about: "An intrinsic of constants is a constant.",
        llvm: &["ConstantFoldCall"],
        on: On::Over(Operands::ONLY_CONSTANTS, &On::Opcodes(&[Opcode::Call])),
        stage: Stage::Simplify,
        run: fold_constants,
    },
    Procedure {
        // udiv %v, <3, undef>  =>  poison
        name: "divide_by_bad_lane",
        about: "A division by a vector that may have a lane of zero is undefined.",
        llvm: &["simplifyDivRem"],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::UDiv, Opcode::SDiv, Opcode::URem, Opcode::SRem])),
        stage: Stage::Combine,
        run: |cx, division| {
            let (ctx, divisor) = (cx.ctx, cx.ed.operand(division, 1).as_const()?);
            let is_bad = |&lane: &Const| ctx.is_zero(lane) || ctx.is_undef_or_poison(lane);
            require(
                matches!(ctx.const_kind(divisor), truefold_ir::ConstKind::Aggregate(lanes) if lanes.iter().any(is_bad)),
            )?;
            Some(ctx.poison(cx.ed.ty(division)).into())
        },
    },
];

fn fold_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    Some(folded(cx.ed, cx.ed.op(inst), cx.ed.operands(inst))?.into())
}

/// The value of a pure operation or of a call, if its operands are constants.
#[inline]
pub(crate) fn folded(ed: &Editor<'_>, op: &Operation, operands: &[Value]) -> Option<Const> {
    require(operands.iter().all(|operand| operand.is_const()))?;
    let ctx = ed.ctx;
    let constants = |operands: &[Value]| -> SmallVec<[Const; 4]> {
        operands.iter().filter_map(|operand| Some(fold::constant(ctx, operand.as_const()?))).collect()
    };
    let Some(call) = op.call() else { return fold::operation_in(ctx, ed.function_attrs(), op, &constants(operands)) };
    let id = ctx.global(ctx.as_global(operands[0])?).function()?.intrinsic?;
    let is_strict = (ctx.fn_attrs(call.attrs).has(AttrKind::StrictFp) || ed.policy().is_strict_float())
        && ctx.scalar_type(op.ty).is_float();
    let arguments = operands[1..].get(..call.arg_count as usize).filter(|args| !is_strict && !args.is_empty())?;
    fold::call(ctx, ed.function_attrs(), id, op.ty, &constants(arguments))
}
