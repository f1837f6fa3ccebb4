//! Operand bundles.

use super::Check;
use super::body::Checker;
use crate::{AttrKind, AttrPayload, Inst, Intrinsic, Opcode, Type, Value};

/// The tags that a call may have only once.
#[rustfmt::skip]
const UNIQUE: [&str; 9] = [
    "deopt", "gc-transition", "funclet", "cfguardtarget", "ptrauth", "kcfi", "preallocated", "gc-live",
    "clang.arc.attachedcall",
];

impl<'a> Checker<'a, '_> {
    /// The operands of a call's first bundle with this tag.
    pub fn bundle(&self, call: Inst, tag: &[u8]) -> Option<&'a [Value]> {
        self.body.bundles(self.ctx, call).find(|bundle| self.ctx.bytes(bundle.0) == tag).map(|bundle| bundle.1)
    }

    /// The intrinsic whose call gives this value.
    pub fn intrinsic_behind(&self, value: Value) -> Option<Intrinsic> {
        let call = value.as_inst().filter(|&inst| !self.body.operands(inst).is_empty())?;
        self.ctx.global(self.body.callee(self.ctx, call)?).function()?.intrinsic
    }

    pub fn check_bundles(&mut self, call: Inst) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let mut seen = [false; UNIQUE.len()];
        for (tag, operands) in body.bundles(ctx, call) {
            let tag = ctx.bytes(tag);
            if let Some(at) = UNIQUE.iter().position(|unique| unique.as_bytes() == tag) {
                require!(!std::mem::replace(&mut seen[at], true), "a call can have only one \"{}\" bundle", UNIQUE[at]);
            }
            self.has_convergence_tokens |= tag == b"convergencectrl";
            let is_i32 = |value: Value| ctx.as_int(value).is_some() && self.type_of(value) == Type::I32;
            let is_funclet = |inst| matches!(body.opcode(inst), Opcode::CleanupPad | Opcode::CatchPad);
            let fits = match (tag, operands) {
                (b"funclet", &[pad]) => pad.as_inst().is_some_and(is_funclet),
                (b"cfguardtarget", [_]) => true,
                (b"kcfi", &[hash]) => is_i32(hash),
                (b"preallocated", &[setup]) => self.intrinsic_behind(setup) == Some(Intrinsic::CALL_PREALLOCATED_SETUP),
                (b"ptrauth", &[key, discriminator]) => {
                    require!(body.callee(ctx, call).is_none(), "a direct call cannot have a \"ptrauth\" bundle");
                    is_i32(key) && self.type_of(discriminator) == Type::I64
                }
                (b"clang.arc.attachedcall", &[function]) => self.is_valid_attached_call(call, function),
                (
                    b"funclet" | b"cfguardtarget" | b"kcfi" | b"preallocated" | b"ptrauth" | b"clang.arc.attachedcall",
                    _,
                ) => false,
                _ => true,
            };
            require!(fits, "the \"{}\" bundle has the wrong operands", tag.escape_ascii());
        }
        Ok(())
    }

    fn is_valid_attached_call(&self, call: Inst, function: Value) -> bool {
        let (ctx, ty) = (self.ctx, self.body.op(call).ty);
        let function = ctx.as_global(function).filter(|&global| ctx.global(global).function().is_some());
        let name = function.map_or(&[][..], |function| ctx.global_name(function));
        let action = name.strip_prefix(b"llvm.objc.").or(name.strip_prefix(b"objc_"));
        let action = action.and_then(|action| action.strip_suffix(b"AutoreleasedReturnValue"));
        matches!(action, Some(b"retain" | b"claim" | b"unsafeClaim"))
            && (ty.is_ptr() || ty == Type::VOID && self.body.call_has(ctx, call, AttrKind::NoReturn))
    }

    /// The bundles of `llvm.assume` name attributes.
    pub fn check_assumptions(&self, call: Inst) -> Check {
        let ctx = self.ctx;
        for (tag, operands) in self.body.bundles(ctx, call) {
            let holds = ctx.as_int(self.body.operand(call, 1)).is_some_and(|condition| condition.is_one());
            require!(holds, "an assumption with operand bundles must have the condition 'true'");
            let (tag, types) = (ctx.bytes(tag), operands.iter().map(|&operand| self.type_of(operand)));
            let pointer_then_ints =
                || types.clone().enumerate().all(|(at, ty)| if at == 0 { ty.is_ptr() } else { ty.is_int() });
            let fits = match (tag, AttrKind::from_keyword(tag)) {
                (b"ignore", _) => true,
                (b"separate_storage", _) => operands.len() == 2 && types.clone().all(Type::is_ptr),
                (_, None) => fail!("\"{}\" is nothing that can be assumed", tag.escape_ascii()),
                (b"align", _) => matches!(operands.len(), 2 | 3) && pointer_then_ints(),
                (b"dereferenceable", _) => operands.len() == 2 && pointer_then_ints(),
                (_, Some(kind)) if kind.payload() == AttrPayload::Int => {
                    matches!(operands, &[_, number] if ctx.as_int(number).is_some())
                }
                (_, Some(kind)) => operands.len() == usize::from(kind.allowed_at(crate::Place::Param(0))),
            };
            require!(fits, "the assumption \"{}\" has the wrong operands", tag.escape_ascii());
        }
        Ok(())
    }
}
