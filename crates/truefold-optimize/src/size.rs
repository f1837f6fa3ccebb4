//! Roughly how much machine code an instruction becomes, for the passes that copy code.

use truefold_ir::{Body, Context, Detail, Inst, Intrinsic, Opcode, Type, require};

/// The cost of one plain instruction.
pub(crate) const INSTRUCTION: i32 = 5;
/// What a call costs besides its instruction and its arguments: it ends what the back end can keep in registers.
const CALL_PENALTY: i32 = 25;

/// The cost of an instruction. What only renames a value, or folds into an address, is free.
pub(crate) fn cost_of(ctx: &Context, body: &Body, inst: Inst) -> i32 {
    use Opcode::*;
    let (op, operands) = (body.op(inst), body.operands(inst));
    let is_free = match op.opcode {
        Call | Invoke | CallBr => return cost_of_call(ctx, body, inst),
        Switch => return INSTRUCTION * (2 * body.cases(inst).len() as i32).min(body.cases(inst).len() as i32 + 4),
        Phi | Alloca | Ret | Unreachable | BitCast | PtrToInt | IntToPtr | Freeze | ExtractValue => true,
        Br => operands.len() == 1,
        Trunc => op.ty.is_int(),
        ZExt | SExt => {
            op.opcode == ZExt && op.ty == Type::I64 && body.type_of(ctx, operands[0]) == Type::I32
                || body.defined_by(operands[0], Load).is_some()
        }
        GetElementPtr => {
            let (Detail::Gep(source), mut scaled) = (op.detail, 0) else { return INSTRUCTION };
            let fits_an_address = |_, stride| {
                scaled += 1;
                require(scaled == 1 && matches!(stride, 1 | 2 | 4 | 8))
            };
            operands[1..].iter().all(|index| index.is_const())
                || ctx.gep_offset(source, &operands[1..], fits_an_address).is_some()
        }
        _ => false,
    };
    if is_free { 0 } else { INSTRUCTION }
}

fn cost_of_call(ctx: &Context, body: &Body, call: Inst) -> i32 {
    match body.intrinsic(ctx, call) {
        Some(
            Intrinsic::LIFETIME_START
            | Intrinsic::LIFETIME_END
            | Intrinsic::ASSUME
            | Intrinsic::EXPECT
            | Intrinsic::IS_CONSTANT
            | Intrinsic::OBJECTSIZE
            | Intrinsic::INVARIANT_START
            | Intrinsic::INVARIANT_END
            | Intrinsic::THREADLOCAL_ADDRESS
            | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL,
        ) => 0,
        Some(_) => INSTRUCTION,
        None => CALL_PENALTY + INSTRUCTION * (1 + body.arguments(call).len() as i32),
    }
}
