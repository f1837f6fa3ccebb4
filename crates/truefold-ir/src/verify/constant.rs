//! Constants.

use rayon::prelude::*;
use smallvec::SmallVec;

use super::call::ARGUMENT_RULES;
use super::{Check, VerifyError, inline_asm, operation};
use crate::{Const, ConstExpr, ConstKind, Context, GlobalData, GlobalKind, Intrinsic, Opcode, Type, TypeKind};

/// What bodies need to know of a constant, in one flat table.
#[derive(Clone, Copy)]
pub struct Summary {
    pub ty: Type,
    pub role: Role,
    /// The signature of the function that it is the address of.
    pub signature: Option<Type>,
    /// Whether that function has an attribute that its calls must be checked against.
    pub binds_calls: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// May be any operand.
    Ordinary,
    /// A function whose name starts with `llvm.`. It may only be called.
    Intrinsic { known: Option<Intrinsic>, well_typed: bool },
    /// May only be called.
    InlineAsm,
    /// A variable such as `llvm.used`, which nothing may refer to.
    Reserved,
}

/// Sums up every constant of a context, and tells whether they are all valid.
pub fn survey(ctx: &Context) -> (Vec<Summary>, bool) {
    let all = || (0..ctx.const_count()).into_par_iter().with_min_len(512).map(Const::new);
    (all().map(|constant| summarize(ctx, constant)).collect(), !all().any(|constant| check(ctx, constant).is_err()))
}

#[inline]
pub fn summarize(ctx: &Context, constant: Const) -> Summary {
    let function =
        ctx.as_global(constant).map(|global| ctx.global(global)).and_then(|it| Some((it.ty, it.function()?)));
    Summary {
        ty: ctx.const_type(constant),
        role: role(ctx, constant),
        signature: function.map(|(signature, _)| signature),
        binds_calls: function.is_some_and(|(_, it)| !(ctx.attr_kinds(it.attrs) & ARGUMENT_RULES).is_empty()),
    }
}

#[inline]
pub fn role(ctx: &Context, constant: Const) -> Role {
    match *ctx.const_kind(constant) {
        ConstKind::InlineAsm(_) => Role::InlineAsm,
        ConstKind::Global(global) if ctx.global_name(global).starts_with(b"llvm.") => {
            let data = ctx.global(global);
            match data.function() {
                Some(function) => {
                    let fits =
                        |intrinsic: Intrinsic| data.ty.is_function() && intrinsic.match_type(ctx, data.ty).is_some();
                    Role::Intrinsic { known: function.intrinsic, well_typed: function.intrinsic.is_none_or(fits) }
                }
                None if is_used_list(ctx, data) || is_constructor_list(ctx, data) => Role::Reserved,
                None => Role::Ordinary,
            }
        }
        _ => Role::Ordinary,
    }
}

pub fn is_used_list(ctx: &Context, data: &GlobalData) -> bool {
    data.name.is_some_and(|name| matches!(ctx.bytes(name), b"llvm.used" | b"llvm.compiler.used"))
}

pub fn is_constructor_list(ctx: &Context, data: &GlobalData) -> bool {
    data.name.is_some_and(|name| matches!(ctx.bytes(name), b"llvm.global_ctors" | b"llvm.global_dtors"))
}

/// The constants that are part of a global's definition.
pub fn held_by(kind: &GlobalKind) -> impl Iterator<Item = Const> {
    let held = match kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
    };
    held.into_iter().flatten()
}

/// Checks a constant that is used as a value, and not as a callee.
pub fn check_role(role: Role) -> Check {
    match role {
        Role::Ordinary => Ok(()),
        Role::Intrinsic { .. } => fail!("the address of an intrinsic cannot be taken"),
        Role::InlineAsm => fail!("the address of inline assembly cannot be taken"),
        Role::Reserved => fail!("a list of constructors, destructors or used globals cannot be referred to"),
    }
}

/// Checks the operands of a constant expression, as a reader must before it folds one.
pub fn verify_expression(ctx: &Context, expr: &ConstExpr) -> Result<(), VerifyError> {
    let (opcode, parts) = (expr.op.opcode, &expr.operands);
    require!(opcode.is_pure() && opcode != Opcode::Freeze, "'{opcode}' cannot be a constant expression");
    let types: SmallVec<[Type; 8]> = parts.iter().map(|&part| ctx.const_type(part)).collect();
    operation::check(ctx, &expr.op, &types, |at| parts[at].into())
}

/// Checks one constant against those that it is directly made of.
pub fn check(ctx: &Context, constant: Const) -> Result<(), VerifyError> {
    let (ty, parts) = (ctx.const_type(constant), ctx.const_operands(constant));
    parts.iter().try_for_each(|&part| check_role(role(ctx, part)))?;
    let types = || parts.iter().map(|&part| ctx.const_type(part));
    let is_function = |global| ctx.global(global).function().is_some();
    let fits = match ctx.const_kind(constant) {
        ConstKind::Int(int) => ctx.lane_width(ty) == Some(int.width()),
        ConstKind::Float(float) => ctx.scalar_type(ty).float_format() == Some(float.format()),
        ConstKind::Zero => match ctx.type_kind(ty) {
            TypeKind::Target(target) => ctx.target_type_info(target).has_zero,
            _ => operation::is_data(ty) && !ctx.scalar_type(ty).is_int() && !ctx.scalar_type(ty).is_float(),
        },
        ConstKind::Undef | ConstKind::Poison => operation::is_data(ty),
        ConstKind::Aggregate(members) => {
            ctx.member_count(ty) == Some(members.len() as u64)
                && (0..).zip(types()).all(|(at, member)| ctx.member_type(ty, at) == Some(member))
        }
        ConstKind::Bytes(bytes) => ty == ctx.array_type(Type::I8, bytes.len() as u64),
        ConstKind::DsoLocalEquivalent(global) if !ctx.global(*global).ty.is_function() => false,
        ConstKind::Global(global) | ConstKind::NoCfi(global) | ConstKind::DsoLocalEquivalent(global) => {
            ty == Type::ptr(ctx.global(*global).address_space)
        }
        ConstKind::BlockAddress(function, _) => ty.is_ptr() && is_function(*function),
        ConstKind::Expr(expr) => verify_expression(ctx, expr).map(|()| expr.op.ty == ty)?,
        ConstKind::PtrAuth(parts) => {
            let [pointer, key, discriminator, address, symbol] = parts.map(|part| ctx.const_type(part));
            let numbers = ctx.as_int(parts[1]).and(ctx.as_int(parts[2])).is_some();
            let pointers = ty.is_ptr() && pointer == ty && address.is_ptr() && symbol.is_ptr();
            numbers && pointers && (key, discriminator) == (Type::I32, Type::I64)
        }
        ConstKind::InlineAsm(asm) => inline_asm::check_constraints(ctx, asm).map(|()| ty.is_ptr())?,
        ConstKind::Metadata(_) => ty == Type::METADATA,
    };
    require!(fits, "a constant does not suit its type");
    Ok(())
}
