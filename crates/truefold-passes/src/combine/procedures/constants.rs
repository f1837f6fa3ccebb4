//! Instructions whose operands are constants.

use smallvec::SmallVec;
use truefold_ir::{Const, Inst, Opcode, fold};

use crate::combine::{Combiner, On, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    name: "fold_constants",
    about: "An operation on constants is a constant.",
    on: On::Opcodes(Opcode::PURE),
    stage: Stage::Simplify,
    run: fold_constants,
}];

fn fold_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let operands = cx.ed.operands(inst);
    operands.iter().all(|operand| operand.is_const()).then_some(())?;
    let constants: SmallVec<[Const; 4]> =
        operands.iter().filter_map(|operand| Some(fold::constant(cx.ctx, operand.as_const()?))).collect();
    Some(fold::operation_in(cx.ctx, cx.ed.function_attrs(), cx.ed.op(inst), &constants)?.into())
}
