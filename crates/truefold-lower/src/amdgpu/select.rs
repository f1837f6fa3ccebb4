//! An operator on a constant and a select of constants. Folding it early can spare a whole division.
//!
//! ```text
//! udiv i32 100, (select i1 %c, i32 5, i32 20)   =>   select i1 %c, i32 20, i32 5
//! ```

use truefold_ir::{Const, ConstKind, DenormalMode, Editor, Flags, Inst, Opcode, Value, fold};

use super::{Function, Step, Transform};

pub(super) const FOLD: Transform = Transform {
    step: Step { name: "fold_into_select", about: "An operation on a select of constants is a select of its results." },
    run: |_: &mut Function<'_>, editor, inst| (0..2).find_map(|position| fold_operand(editor, inst, position)),
};

fn fold_operand(editor: &mut Editor<'_>, inst: Inst, position: usize) -> Option<Value> {
    let (ctx, op) = (editor.ctx, editor.op(inst).with_flags(Flags::NONE));
    let other = editor.operand(inst, 1 - position).as_const()?;
    let operand = editor.operand(inst, position).as_inst().filter(|&operand| editor.has_one_use(operand))?;
    let cast = editor.opcode(operand).is_cast().then(|| editor.op(operand).with_flags(Flags::NONE));
    let select = if cast.is_some() { editor.operand(operand, 0) } else { operand.into() };
    let &[condition, yes, no] = editor.operands(editor.defined_by(select, Opcode::Select)?) else { return None };
    // A bitcast may change the number of lanes.
    let condition_type = editor.ty(condition);
    let fits =
        !condition_type.is_vector() || condition_type == ctx.with_scalar_type(op.ty, ctx.scalar_type(condition_type));
    if !editor.has_one_use(select) || !fits {
        return None;
    }
    let fold_arm = |arm: Value| {
        let mut operands = [other; 2];
        let arm = arm.as_const()?;
        operands[position] = cast.map_or(Some(arm), |cast| fold::operation(ctx, &cast, &[arm]))?;
        let result = fold::operation(ctx, &op, &operands)?;
        let depends_on_mode = [arm, other, operands[position]].iter().any(|&input| may_be_flushed(editor, input));
        (!depends_on_mode && !matches!(ctx.const_kind(result), ConstKind::Expr(_))).then_some(result)
    };
    let (yes, no) = (fold_arm(yes)?, fold_arm(no)?);
    Some(editor.before(inst).fast_select(inst, condition, yes, no))
}

/// Whether a constant holds a denormal that the function may take for zero.
fn may_be_flushed(editor: &Editor<'_>, constant: Const) -> bool {
    let ctx = editor.ctx;
    let mut numbers = ctx.const_operands(constant).iter().chain([&constant]).filter_map(|&lane| ctx.as_float(lane));
    numbers.any(|x| x.is_denormal() && ctx.denormal_mode(editor.function_attrs(), x.format()) != DenormalMode::IEEE)
}
