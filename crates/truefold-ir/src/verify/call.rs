//! Calls.

use std::collections::hash_map::Entry;

use super::body::Checker;
use super::constant::Role;
use super::{Check, Locate, attribute, function, inline_asm, operation};
use crate::{
    AttrKind, AttrMask, Call, ConstKind, Context, Detail, Inst, Intrinsic, Opcode, Place, TailKind, Type, Value,
};

/// The attributes that tie an argument to its definition or to the callee.
pub const ARGUMENT_RULES: AttrMask =
    AttrMask::of(&[AttrKind::ImmArg, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]);

/// What calls with one signature, list of attributes and sort of callee have in common, once that has passed.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    result: Type,
    params: &'a [Type],
    is_variadic: bool,
    /// The number of arguments up to the last that has attributes.
    attributed: usize,
    /// Whether an attribute must be checked against the arguments or the callee.
    binds: bool,
}

impl Checker<'_, '_> {
    /// Whether an operand may be something that has no address.
    pub fn may_name(&self, user: Inst, position: usize, role: Role) -> bool {
        let Some(call) = self.body.op(user).call() else { return false };
        match role {
            Role::Reserved => false,
            _ if position == 0 => true,
            _ => {
                let attached = |bundle: &crate::Bundle| self.ctx.bytes(bundle.tag) == b"clang.arc.attachedcall";
                position > call.arg_count as usize && self.ctx.bundles(call.bundles).iter().any(attached)
            }
        }
    }

    #[inline(always)]
    pub fn check_call(&mut self, inst: Inst, call: &Call, types: &[Type]) -> Check {
        let (ctx, op, operands) = (self.ctx, self.body.op(inst), self.body.operands(inst));
        let args = need!(types.get(1..1 + call.arg_count as usize), "the call lacks operands");
        require!(types[0].is_ptr(), "the callee must be a pointer");
        let callee = operands[0].as_const().map(|callee| self.summary(callee));
        let role = callee.map_or(Role::Ordinary, |callee| callee.role);
        let callee = callee.filter(|callee| callee.signature == Some(call.signature));

        let key = (call.signature, call.attrs, role != Role::Ordinary);
        let shape = match self.memory.call_shapes.entry(key) {
            Entry::Occupied(passed) => *passed.get(),
            Entry::Vacant(new) => *new.insert(check_shape(self.memory.ctx, call, role)?),
        };
        let passed = if shape.is_variadic { args.get(..shape.params.len()) } else { Some(args) };
        require!(
            passed.is_some_and(|it| it.iter().eq(shape.params)),
            "the arguments do not match the call's signature"
        );
        require!(op.ty == shape.result, "the result does not match the call's signature");
        require!(shape.attributed <= args.len(), "there are attributes past the last argument");
        require!(function::is_callable(call.conv), "a function with this calling convention cannot be called");
        if op.opcode != Opcode::Call || call.bundles.is_some() || operands.len() > 1 + args.len() {
            self.check_targets(inst, call)?;
        }
        if shape.is_variadic {
            check_variadic_arguments(ctx, call, args, role)?;
        }
        if shape.binds || callee.is_some_and(|callee| callee.binds_calls) {
            self.check_against_callee(inst, call)?;
        }
        if callee.is_none() {
            let result_is_plain = !operation::is_token_like(ctx, op.ty) && op.ty != Type::X86_AMX;
            require!(result_is_plain, "an indirect call cannot return a token or x86_amx");
        }
        if role != Role::Ordinary || op.opcode == Opcode::CallBr {
            self.check_callee(inst, role, callee.is_some())?;
        }
        if call.bundles.is_some() {
            self.check_bundles(inst)?;
        }
        if call.tail == TailKind::MustTail {
            self.check_must_tail(inst, call, role != Role::Ordinary)?;
        }
        self.check_call_location(inst).in_debug_info()
    }

    /// Checks what follows the arguments: the operands of bundles, and the blocks that the call may go to.
    fn check_targets(&self, inst: Inst, call: &Call) -> Check {
        let (op, rest) = (self.body.op(inst), &self.body.operands(inst)[1 + call.arg_count as usize..]);
        let bundled: usize = self.ctx.bundles(call.bundles).iter().map(|bundle| bundle.len as usize).sum();
        let after = need!(rest.split_at_checked(bundled), "the call lacks operands");
        let counted = match op.opcode {
            Opcode::Invoke => after.1.len() == 2,
            Opcode::CallBr => !after.1.is_empty(),
            _ => after.1.is_empty(),
        };
        let is_block = |operand: &Value| operand.as_block().is_some();
        let apart = after.1.iter().all(is_block) && (after.1.is_empty() || !after.0.iter().any(is_block));
        require!(counted && apart, "the call has the wrong targets");
        if op.opcode == Opcode::Invoke {
            require!(self.pad_of(after.1[1]).is_some(), "an 'invoke' must unwind to an exception pad");
        }
        Ok(())
    }

    fn check_callee(&mut self, inst: Inst, role: Role, signature_agrees: bool) -> Check {
        let opcode = self.body.opcode(inst);
        match (role, self.ctx.as_const(self.body.operand(inst, 0))) {
            (Role::Intrinsic { known, well_typed }, _) => {
                require!(signature_agrees, "an intrinsic must be called with the signature of its declaration");
                let Some(intrinsic) = known else {
                    require!(opcode == Opcode::Call, "this intrinsic can only be used by 'call'");
                    return Ok(());
                };
                require!(well_typed, "'{}' is declared with a signature that it cannot have", intrinsic.name());
                require!(may_be_used_by(intrinsic, opcode), "'{}' cannot be used by '{opcode}'", intrinsic.name());
                self.check_intrinsic_call(inst, intrinsic)
            }
            (_, Some(ConstKind::InlineAsm(asm))) => inline_asm::check_call(self.ctx, self.body, inst, asm),
            _ => {
                require!(opcode != Opcode::CallBr, "'callbr' needs inline assembly or an intrinsic");
                Ok(())
            }
        }
    }

    fn check_against_callee(&mut self, inst: Inst, call: &Call) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let [_, declared] = body.call_attrs(ctx, inst);
        let speculatable = |list| ctx.fn_attrs(list).has(AttrKind::Speculatable);
        // The callee counts here even if it is called with another type.
        let callee = || Some(ctx.global(ctx.as_global(body.operand(inst, 0))?).function()?.attrs);
        require!(
            !speculatable(call.attrs) || callee().is_some_and(speculatable),
            "a call is 'speculatable' only if its callee is"
        );
        for (position, &arg) in body.arguments(inst).iter().enumerate() {
            let (own, declared) = (ctx.param_attrs(call.attrs, position), ctx.param_attrs(declared, position));
            let has = |kind| own.has(kind) || declared.has(kind);
            let alloca =
                || if let Detail::Alloca(alloca) = body.op(arg.as_inst()?).detail { Some(alloca) } else { None };
            require!(!own.has(AttrKind::ImmArg) || declared.has(AttrKind::ImmArg), "the callee must have 'immarg' too");
            if has(AttrKind::ImmArg) {
                self.check_immediate(arg, position, own.range().or(declared.range()))?;
            }
            if has(AttrKind::InAlloca) {
                require!(alloca().is_none_or(|it| it.inalloca), "an 'inalloca' argument needs an 'inalloca' alloca");
            }
            if has(AttrKind::SwiftError) {
                require!(self.is_swifterror(arg), "a 'swifterror' argument must be a 'swifterror' alloca or parameter");
            }
            if has(AttrKind::Preallocated) {
                let bundled = self.bundle(inst, b"preallocated").is_some();
                let either = bundled != (call.tail == TailKind::MustTail);
                require!(either, "a 'preallocated' argument needs either its operand bundle or 'musttail'");
            }
        }
        Ok(())
    }

    fn check_immediate(&self, arg: Value, position: usize, range: Option<(&crate::Int, &crate::Int)>) -> Check {
        let number = matches!(self.ctx.as_const(arg), Some(ConstKind::Int(_) | ConstKind::Float(_)));
        require!(number && !self.type_of(arg).is_vector(), "argument {position} must be a constant number");
        if let (Some(value), Some((lower, upper))) = (self.ctx.as_int(arg), range) {
            let comparable = value.width() == lower.width() && value.width() == upper.width();
            require!(comparable && (value - lower).ult(&(upper - lower)), "argument {position} is out of its range");
        }
        Ok(())
    }

    fn is_swifterror(&self, value: Value) -> bool {
        match (value.as_inst(), value.as_arg()) {
            (Some(inst), _) => matches!(self.body.op(inst).detail, Detail::Alloca(alloca) if alloca.swifterror),
            (_, Some(position)) => self.ctx.param_attrs(self.function.attrs, position).has(AttrKind::SwiftError),
            _ => false,
        }
    }

    pub fn check_swifterror_uses(&self, inst: Inst) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        if let Detail::Alloca(alloca) = body.op(inst).detail {
            let single = ctx.as_int(body.operand(inst, 0)).is_some_and(|count| count.is_one());
            require!(
                !alloca.swifterror || single && alloca.allocated.is_ptr(),
                "a 'swifterror' alloca holds one pointer"
            );
        }
        for (position, _) in body.operands(inst).iter().enumerate().filter(|&(_, &value)| self.is_swifterror(value)) {
            let allowed = match body.opcode(inst) {
                Opcode::Load => true,
                Opcode::Store => position == 1,
                Opcode::Call | Opcode::Invoke => {
                    position > 0 && body.param_has(ctx, inst, position - 1, AttrKind::SwiftError)
                }
                _ => false,
            };
            require!(allowed, "a 'swifterror' value can only be loaded from, stored to, or passed as 'swifterror'");
        }
        Ok(())
    }
}

fn may_be_used_by(intrinsic: Intrinsic, opcode: Opcode) -> bool {
    use Intrinsic as I;
    const KILL: Intrinsic = Intrinsic::named("llvm.amdgcn.kill");
    match opcode {
        Opcode::Call => true,
        Opcode::CallBr => intrinsic == KILL,
        _ => {
            matches!(intrinsic, I::DONOTHING | I::CORO_RESUME | I::CORO_DESTROY | I::EXPERIMENTAL_GC_STATEPOINT)
                || [
                    "llvm.seh.",
                    "llvm.coro.await.suspend.",
                    "llvm.experimental.patchpoint",
                    "llvm.wasm.throw",
                    "llvm.wasm.rethrow",
                ]
                .iter()
                .any(|prefix| intrinsic.name().starts_with(prefix))
        }
    }
}

/// What depends only on a call's signature and attributes, and on whether its callee is an ordinary function.
#[inline(never)]
fn check_shape<'a>(ctx: &'a Context, call: &Call, role: Role) -> Check<Shape<'a>> {
    require!(call.signature.is_function(), "a call needs a signature");
    let signature = ctx.signature(call.signature);
    require!(
        signature.result() == Type::VOID || operation::is_data(signature.result()),
        "a call cannot give this type"
    );
    if role == Role::Ordinary {
        for &ty in signature.params().iter().chain([&signature.result()]) {
            let too_large = ty.is_vector() && ctx.type_layout(ty).and_then(|it| it.min_store_size()) > Some(1 << 32);
            require!(!too_large, "an argument or a result needs more alignment than is possible");
        }
        let special = |&ty: &Type| ty == Type::METADATA || operation::is_token_like(ctx, ty);
        require!(!signature.params().iter().any(special), "only an intrinsic can take metadata or a token");
    }
    attribute::check_list(ctx, call.attrs, signature, role != Role::Ordinary)?;
    Ok(Shape {
        result: signature.result(),
        params: signature.params(),
        is_variadic: signature.is_variadic(),
        attributed: ctx.param_attr_sets(call.attrs).len(),
        binds: !(ctx.attr_kinds(call.attrs) & (ARGUMENT_RULES | AttrKind::Speculatable)).is_empty(),
    })
}

fn check_variadic_arguments(ctx: &Context, call: &Call, args: &[Type], role: Role) -> Check {
    let fixed = ctx.signature(call.signature).params().len();
    for (position, &ty) in args.iter().enumerate().skip(fixed) {
        require!(ty != Type::VOID, "an argument has no value");
        let set = ctx.attr_set_at(call.attrs, Place::Param(position));
        if !set.is_empty() {
            attribute::check_value_set(ctx, set, Place::Param(position), ty)?;
            let has = |kind| ctx.attrs(set).has(kind);
            require!(!has(AttrKind::StructRet) || role != Role::Ordinary, "a variadic argument cannot be 'sret'");
            require!(
                !has(AttrKind::InAlloca) || position + 1 == args.len(),
                "only the last argument can be 'inalloca'"
            );
        }
    }
    Ok(())
}
