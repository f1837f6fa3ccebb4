//! The constraints of inline assembly.

use super::Check;
use crate::{AttrKind, Body, Context, InlineAsm, Inst, Opcode, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Constraint {
    Output,
    /// An operand in memory, whose address is an argument.
    Indirect {
        output: bool,
    },
    Input,
    Label,
    Clobber,
}

fn constraints<'a>(ctx: &'a Context, asm: &InlineAsm) -> impl Iterator<Item = Constraint> + Clone + use<'a> {
    let text = ctx.bytes(asm.constraints);
    text.split(|&byte| byte == b',').filter(|_| !text.is_empty()).map(|constraint| match constraint {
        [b'~', ..] => Constraint::Clobber,
        [b'!', ..] => Constraint::Label,
        [b'=', b'*', ..] => Constraint::Indirect { output: true },
        [b'=', ..] => Constraint::Output,
        [b'*', ..] => Constraint::Indirect { output: false },
        _ => Constraint::Input,
    })
}

fn takes_argument(constraint: &Constraint) -> bool {
    matches!(constraint, Constraint::Input | Constraint::Indirect { .. })
}

pub fn check_constraints(ctx: &Context, asm: &InlineAsm) -> Check {
    require!(asm.signature.is_function(), "inline assembly needs a signature");
    let (signature, all) = (ctx.signature(asm.signature), constraints(ctx, asm));
    require!(!signature.is_variadic(), "inline assembly cannot be variadic");
    let stage = |constraint| match constraint {
        Constraint::Output | Constraint::Indirect { output: true } => 0,
        Constraint::Clobber => 2,
        _ => 1,
    };
    require!(all.clone().map(stage).is_sorted(), "constraints must be in order: outputs, inputs and labels, clobbers");
    let result = signature.result();
    let results_fit = match all.clone().filter(|&constraint| constraint == Constraint::Output).count() {
        0 => result == Type::VOID,
        1 => !result.is_struct(),
        count => result.is_struct() && ctx.member_count(result) == Some(count as u64),
    };
    require!(results_fit, "the result of inline assembly does not match its output constraints");
    let inputs = all.filter(takes_argument).count();
    require!(inputs == signature.params().len(), "the parameters of inline assembly do not match its constraints");
    Ok(())
}

pub fn check_call(ctx: &Context, body: &Body, inst: Inst, asm: &InlineAsm) -> Check {
    let call =
        need!(body.op(inst).call().filter(|call| call.signature == asm.signature), "the assembly has another type");
    for (position, (constraint, &arg)) in
        constraints(ctx, asm).filter(takes_argument).zip(body.arguments(inst)).enumerate()
    {
        let (indirect, attrs) = (constraint != Constraint::Input, ctx.param_attrs(call.attrs, position));
        require!(!indirect || body.type_of(ctx, arg).is_ptr(), "an indirect constraint needs a pointer");
        require!(
            indirect == attrs.has(AttrKind::ElementType),
            "indirect constraints, and no others, need 'elementtype'"
        );
    }
    let is_callbr = body.opcode(inst) == Opcode::CallBr;
    let targets = if is_callbr { body.successors(body.block_of(inst)).count() - 1 } else { 0 };
    let labels = constraints(ctx, asm).filter(|&constraint| constraint == Constraint::Label).count();
    require!(labels == targets, "label constraints must match the indirect targets of a 'callbr'");
    require!(!(is_callbr && asm.unwinds), "a 'callbr' cannot unwind");
    Ok(())
}
