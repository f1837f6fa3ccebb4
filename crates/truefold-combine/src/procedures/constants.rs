//! Instructions whose operands are constants.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Const, Editor, Inst, Opcode, Operation, Value, fold};

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        name: "fold_constants",
        about: "An operation on constants is a constant.",
        on: On::Over(Operands::ONLY_CONSTANTS, &On::Opcodes(Opcode::PURE)),
        stage: Stage::Simplify,
        run: fold_constants,
    },
    Procedure {
        name: "fold_constant_call",
        about: "An intrinsic of constants is a constant.",
        on: On::Over(Operands::ONLY_CONSTANTS, &On::Opcodes(&[Opcode::Call])),
        stage: Stage::Simplify,
        run: fold_constants,
    },
];

fn fold_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    Some(folded(cx.ed, cx.ed.op(inst), cx.ed.operands(inst))?.into())
}

/// The value of a pure operation or of a call, if its operands are constants.
#[inline]
pub(crate) fn folded(ed: &Editor<'_>, op: &Operation, operands: &[Value]) -> Option<Const> {
    operands.iter().all(|operand| operand.is_const()).then_some(())?;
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
