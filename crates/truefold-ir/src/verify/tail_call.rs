//! Calls that must be tail calls.

use super::Check;
use super::body::Checker;
use super::function::conv;
use crate::AttrKind::*;
use crate::{AttrList, AttrMask, Attribute, Call, Context, Inst, Opcode, Value};

const AFFECTS_ABI: AttrMask = AttrMask::of(&[
    StructRet,
    ByVal,
    InAlloca,
    InReg,
    AlignStack,
    SwiftSelf,
    SwiftAsync,
    SwiftError,
    Preallocated,
    ByRef,
]);
const BARRED_FROM_TAILCC: AttrMask = AttrMask::of(&[InAlloca, InReg, SwiftError, Preallocated, ByRef]);

/// The attributes of a parameter that decide how it is passed.
fn passing(ctx: &Context, list: AttrList, position: usize) -> impl Iterator<Item = &Attribute> {
    let attrs = ctx.param_attrs(list, position);
    let wanted = if attrs.has(ByVal) || attrs.has(ByRef) { AFFECTS_ABI | Align } else { AFFECTS_ABI };
    attrs.iter().filter(move |attribute| attribute.kind().is_some_and(|kind| wanted.contains(kind)))
}

impl Checker<'_, '_> {
    pub fn check_must_tail(&self, inst: Inst, call: &Call, is_special: bool) -> Check {
        let (ctx, caller, callee) = (self.ctx, self.signature, self.ctx.signature(call.signature));
        let is_asm = is_special && self.body.callee(ctx, inst).is_none();
        require!(!is_asm && self.body.opcode(inst) == Opcode::Call, "only a call of a function can be 'musttail'");
        require!(caller.is_variadic() == callee.is_variadic(), "'musttail' needs both or neither to be variadic");
        require!(caller.result() == callee.result(), "'musttail' needs the caller's return type");
        require!(self.function.conv == call.conv, "'musttail' needs the caller's calling convention");
        require!(self.returns_at_once(inst), "a 'musttail' call must be followed by a 'ret' of its result");

        if matches!(call.conv, conv::TAIL | conv::SWIFT_TAIL) {
            let barred = [self.function.attrs, call.attrs].map(|list| ctx.param_attr_sets(list)).concat();
            let barred = barred.iter().find_map(|&set| (ctx.attrs(set).kinds() & BARRED_FROM_TAILCC).iter().next());
            if let Some(kind) = barred {
                fail!("'musttail' in this calling convention does not allow '{kind}'");
            }
            require!(!caller.is_variadic(), "'musttail' in this calling convention cannot be variadic");
            return Ok(());
        }
        require!(is_special || caller.params() == callee.params(), "'musttail' needs the caller's parameter types");
        let agrees = |position| passing(ctx, self.function.attrs, position).eq(passing(ctx, call.attrs, position));
        require!(
            (0..caller.params().len()).all(agrees),
            "'musttail' needs parameters to be passed as the caller's are"
        );
        Ok(())
    }

    fn returns_at_once(&self, call: Inst) -> bool {
        let body = self.body;
        let mut following = body.insts_after(call).peekable();
        let casts = |&next: &Inst| body.opcode(next) == Opcode::BitCast && body.operands(next) == [call.into()];
        let result = Value::from(following.next_if(casts).unwrap_or(call));
        following.next().is_some_and(|next| {
            let gives_result = |&value: &Value| value == result || self.ctx.is_undef_or_poison(value);
            body.opcode(next) == Opcode::Ret && body.operands(next).iter().all(gives_result)
        })
    }
}
