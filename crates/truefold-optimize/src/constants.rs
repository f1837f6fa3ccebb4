//! Evaluating an instruction whose operands are known, though not yet written, to be constants.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, AttrList, Block, Body, Const, Context, Inst, Opcode, Value, fold, require};

/// The value of an instruction that has no effect, in a function with the attributes `function`, if `known` gives
/// enough of its operands.
pub(crate) fn evaluate(
    ctx: &Context,
    (body, function): (&Body, AttrList),
    inst: Inst,
    mut known: impl FnMut(Value) -> Option<Const>,
) -> Option<Const> {
    let op = body.op(inst);
    let mut value = |operand: Value| operand.as_const().or_else(|| known(operand));
    let mut all = |operands: &[Value]| operands.iter().map(|&it| value(it)).collect::<Option<SmallVec<[Const; 4]>>>();
    match op.opcode {
        Opcode::Select => {
            let [condition, yes, no] = *body.operands(inst) else { return None };
            let holds = !ctx.as_int(value(condition)?)?.is_zero();
            value(if holds { yes } else { no })
        }
        Opcode::Load if op.access()?.is_unordered() => fold::load(ctx, op.ty, value(body.operand(inst, 0))?),
        Opcode::Call => {
            let args = all(body.arguments(inst))?;
            let intrinsic = body.intrinsic(ctx, inst).filter(|_| !body.has_side_effects(ctx, inst))?;
            (!body.call_has(ctx, inst, AttrKind::StrictFp))
                .then(|| fold::call(ctx, function, intrinsic, op.ty, &args))?
        }
        opcode if opcode.is_pure() => fold::operation_in(ctx, function, op, &all(body.operands(inst))?),
        _ => None,
    }
}

/// The only block that a terminator can go to, if `known` gives its condition.
pub(crate) fn known_target(
    ctx: &Context,
    body: &Body,
    end: Inst,
    known: impl FnOnce(Value) -> Option<Const>,
) -> Option<Block> {
    if let Some(target) = body.jump_target(end) {
        return Some(target);
    }
    require(matches!(body.opcode(end), Opcode::Br | Opcode::Switch))?;
    let tested = body.operand(end, 0);
    let constant = tested.as_const().or_else(|| known(tested))?;
    let is_zero = ctx.as_int(constant)?.is_zero();
    match body.conditional_branch(end) {
        Some((_, yes, no)) => Some(if is_zero { no } else { yes }),
        None => body
            .cases(end)
            .find(|case| case.0 == constant.into())
            .map(|case| case.1)
            .or(body.operand(end, 1).as_block()),
    }
}
