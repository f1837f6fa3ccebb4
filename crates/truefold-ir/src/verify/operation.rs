//! The types of an operation's operands and result, for instructions and constant expressions alike.

use super::Check;
use crate::AtomicOrdering::{self, *};
use crate::Opcode::{self, *};
use crate::{Access, AtomicOp, ConstKind, Context, Detail, Operation, Type, TypeKind, Value};

/// Whether an instruction can compute a value of this type.
#[inline]
pub fn is_data(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) && !ty.is_function()
}

/// Whether this is `token`, or a target's type that is restricted in the same way.
#[inline]
pub fn is_token_like(ctx: &Context, ty: Type) -> bool {
    let of_target =
        || matches!(ctx.type_kind(ty), TypeKind::Target(target) if ctx.target_type_info(target).is_token_like);
    ty == Type::TOKEN || !ty.is_int() && !ty.is_ptr() && of_target()
}

#[inline]
fn same_shape(ctx: &Context, a: Type, b: Type) -> bool {
    let shape = |ty| ctx.as_vector(ty).map(|vector| (vector.lanes, vector.scalable));
    shape(a) == shape(b)
}

/// Whether this is one of the commonest operations on scalars, and valid. It must accept nothing that [`check`] refuses.
#[inline]
pub fn is_plainly_valid(op: &Operation, types: &[Type]) -> bool {
    let is_scalar = |ty: Type| ty.is_int() | ty.is_ptr() | ty.is_float();
    let is_plain = |access: Access| access.ordering == NotAtomic && access.scope.is_none();
    match (op.detail, types) {
        (Detail::Access(access), &[address]) => {
            op.opcode == Load && is_plain(access) && address.is_ptr() && is_scalar(op.ty)
        }
        (Detail::Access(access), &[value, address]) => {
            op.opcode == Store && is_plain(access) && address.is_ptr() && is_scalar(value) && op.ty == Type::VOID
        }
        (Detail::Gep(source), &[base, index]) => {
            op.opcode == GetElementPtr && is_scalar(source) && base.is_ptr() && base == op.ty && index.is_int()
        }
        (Detail::Compare(predicate), &[a, b]) => {
            op.opcode == ICmp && predicate.is_int() && a == b && (a.is_int() | a.is_ptr()) && op.ty == Type::I1
        }
        (Detail::None, &[a, b]) => {
            let suits = (op.opcode.is_int_binary() & a.is_int()) | (op.opcode.is_float_binary() & a.is_float());
            suits && a == b && a == op.ty
        }
        _ => false,
    }
}

/// Checks an operation that is no call, phi, pad or terminator. `operand` gives an operand by its position.
#[inline]
pub fn check(ctx: &Context, op: &Operation, types: &[Type], operand: impl Fn(usize) -> Value) -> Check {
    let (opcode, ty, lane) = (op.opcode, op.ty, |ty| ctx.scalar_type(ty));
    let fits = match (opcode, &op.detail, types) {
        (Load, Detail::Access(access), &[address]) => {
            return check_access(ctx, access, address, ty, [Release, AcqRel]);
        }
        (Store, Detail::Access(access), &[value, address]) if ty == Type::VOID => {
            return check_access(ctx, access, address, value, [Acquire, AcqRel]);
        }
        (GetElementPtr, &Detail::Gep(source), [_, ..]) => return check_gep(ctx, source, ty, types, operand),
        (ICmp | FCmp, Detail::Compare(predicate), &[a, b]) => {
            let comparable = if opcode == ICmp { lane(a).is_int() || lane(a).is_ptr() } else { lane(a).is_float() };
            let truth = lane(ty) == Type::I1 && same_shape(ctx, a, ty);
            a == b && comparable && truth && predicate.is_int() == (opcode == ICmp)
        }
        (_, Detail::None, &[a, b]) if opcode.is_int_binary() => a == ty && b == ty && lane(ty).is_int(),
        (_, Detail::None, &[a, b]) if opcode.is_float_binary() => a == ty && b == ty && lane(ty).is_float(),
        (_, Detail::None, &[from]) if opcode.is_cast() => is_valid_cast(ctx, opcode, from, ty),
        (Select, Detail::None, &[condition, a, b]) => {
            let chooses = condition == Type::I1 || lane(condition) == Type::I1 && same_shape(ctx, condition, ty);
            chooses && a == ty && b == ty && is_data(ty) && !is_token_like(ctx, ty)
        }
        _ => return check_uncommon(ctx, op, types, &operand),
    };
    require!(fits, "the operands and the result have types that do not suit '{opcode}'");
    Ok(())
}

fn check_uncommon(ctx: &Context, op: &Operation, types: &[Type], operand: &dyn Fn(usize) -> Value) -> Check {
    let (opcode, ty) = (op.opcode, op.ty);
    let element = |ty| ctx.as_vector(ty).map(|vector| vector.element);
    let fits = match (opcode, op.detail, types) {
        (FNeg, Detail::None, &[a]) => a == ty && ctx.scalar_type(ty).is_float(),
        (Freeze, Detail::None, &[a]) => a == ty && is_data(ty),
        (VaArg, Detail::None, &[list]) => is_data(list) && is_data(ty),
        (ExtractElement, Detail::None, &[vector, index]) => element(vector) == Some(ty) && index.is_int(),
        (InsertElement, Detail::None, &[vector, lane, index]) => {
            vector == ty && element(ty) == Some(lane) && index.is_int()
        }
        (ShuffleVector, Detail::None, &[a, b, mask]) => {
            let lanes_kept = a == b && ty.is_vector() && element(a) == element(ty) && same_shape(ctx, mask, ty);
            lanes_kept && element(mask) == Some(Type::I32) && is_valid_mask(ctx, operand(2), a, mask)
        }
        (ExtractValue, Detail::Indices(path), &[whole]) => member(ctx, whole, ctx.indices(path)) == Some(ty),
        (InsertValue, Detail::Indices(path), &[whole, part]) => {
            whole == ty && member(ctx, whole, ctx.indices(path)) == Some(part)
        }
        (Alloca, Detail::Alloca(alloca), &[count]) => {
            require!(ctx.is_sized(alloca.allocated), "an 'alloca' needs a sized type");
            let forbidden = ctx.holds_target_type(alloca.allocated, |info| !info.can_be_local);
            require!(!forbidden, "an 'alloca' cannot hold this target type");
            let on_stack = !ctx.triple().is_amdgpu() || ty == Type::ptr(5);
            require!(on_stack, "an 'alloca' must be in address space 5 on AMD's GPUs");
            count.is_int() && ty.is_ptr()
        }
        (Fence, Detail::Access(access), []) => {
            require!(access.ordering >= Acquire, "a 'fence' must be acquire, release, acq_rel or seq_cst");
            ty == Type::VOID
        }
        (CmpXchg, Detail::CmpXchg { access, failure, .. }, &[address, expected, new]) => {
            check_access(ctx, &access, address, new, [NotAtomic, Unordered])?;
            require!(matches!(failure, Monotonic | Acquire | SeqCst), "a failing 'cmpxchg' cannot be '{failure}'");
            (new.is_int() || new.is_ptr()) && expected == new && ty == ctx.struct_type(&[new, Type::I1], false)
        }
        (AtomicRmw, Detail::AtomicRmw(kind, access), &[address, value]) => {
            check_access(ctx, &access, address, value, [NotAtomic, Unordered])?;
            let suits = match kind {
                AtomicOp::Xchg => !value.is_vector(),
                _ if kind.is_float() => ctx.scalar_type(value).is_float(),
                _ => value.is_int(),
            };
            suits && value == ty
        }
        _ => false,
    };
    require!(fits, "the operands and the result have types that do not suit '{opcode}'");
    Ok(())
}

#[inline]
fn check_access(ctx: &Context, access: &Access, address: Type, value: Type, barred: [AtomicOrdering; 2]) -> Check {
    require!(address.is_ptr(), "the address of an access must be a pointer");
    require!(ctx.is_sized(value), "only values of sized types can be loaded and stored");
    require!(!barred.contains(&access.ordering), "this access cannot have the ordering '{}'", access.ordering);
    if access.ordering == NotAtomic {
        require!(access.scope.is_none(), "only an atomic access has a synchronization scope");
        return Ok(());
    }
    let lane = ctx.scalar_type(value);
    require!(lane.is_int() || lane.is_float() || lane.is_ptr(), "an atomic access must be of numbers or pointers");
    let whole_bytes = ctx.size_in_bits(value).is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
    require!(whole_bytes, "the size of an atomic access must be a power of two, in bytes");
    Ok(())
}

#[inline]
fn check_gep(ctx: &Context, source: Type, ty: Type, types: &[Type], operand: impl Fn(usize) -> Value) -> Check {
    let pointer = ctx.scalar_type(types[0]);
    require!(
        pointer.is_ptr() && ctx.scalar_type(ty) == pointer,
        "'getelementptr' must take and give one kind of pointer"
    );
    let layout = need!(ctx.type_layout(source), "'getelementptr' needs a sized type");
    let mut vectors = types.iter().filter(|ty| ty.is_vector()).peekable();
    let shaped = vectors.peek().is_some() == ty.is_vector() && vectors.all(|&vector| same_shape(ctx, vector, ty));
    require!(shaped, "the vectors of a 'getelementptr' must have the same number of lanes");
    require!(types[1..].iter().all(|&index| ctx.scalar_type(index).is_int()), "an index must be an integer");
    require!(!(source.is_struct() && layout.scalable), "'getelementptr' cannot index a scalable structure");
    let mut inside = source;
    for (at, &index) in types.iter().enumerate().skip(2) {
        let field = || {
            let fixed = ctx.as_vector(index).is_none_or(|vector| !vector.scalable);
            ctx.as_int(operand(at)).filter(|int| fixed && int.width() == 32)?.to_u64()
        };
        let position = if inside.is_struct() { need!(field(), "a field's index must be a constant i32") } else { 0 };
        inside = need!(ctx.member_type(inside, position), "an index of 'getelementptr' selects nothing");
    }
    Ok(())
}

fn member(ctx: &Context, whole: Type, path: &[u32]) -> Option<Type> {
    path.first()?;
    path.iter().try_fold(whole, |ty, &index| {
        let inside = ty.is_aggregate() && u64::from(index) < ctx.member_count(ty)?;
        ctx.member_type(ty, index.into()).filter(|_| inside)
    })
}

fn is_valid_mask(ctx: &Context, mask: Value, input: Type, mask_type: Type) -> bool {
    let (Some(input), Some(shape)) = (ctx.as_vector(input), ctx.as_vector(mask_type)) else { return false };
    let limit = if input.scalable { 1 } else { 2 * u64::from(input.lanes) };
    let selects =
        |lane: Value| ctx.is_undef_or_poison(lane) || ctx.as_int(lane).is_some_and(|int| int.low_word() < limit);
    input.scalable == shape.scalable
        && match ctx.as_const(mask) {
            Some(ConstKind::Aggregate(lanes)) => lanes.iter().all(|&lane| selects(lane.into())),
            _ => selects(mask),
        }
}

/// Whether a conversion can turn one type into the other.
#[inline]
pub fn is_valid_cast(ctx: &Context, opcode: Opcode, from: Type, to: Type) -> bool {
    let (a, b) = (ctx.scalar_type(from), ctx.scalar_type(to));
    let float_width = |ty: Type| ty.float_format().map(|format| format.width());
    let ascending = |narrow: Option<u32>, wide| narrow.is_some() && narrow < wide;
    let lanes_fit = match opcode {
        Trunc => ascending(b.int_width(), a.int_width()),
        ZExt | SExt => ascending(a.int_width(), b.int_width()),
        FPTrunc => ascending(float_width(b), float_width(a)),
        FPExt => ascending(float_width(a), float_width(b)),
        FPToUI | FPToSI => a.is_float() && b.is_int(),
        UIToFP | SIToFP => a.is_int() && b.is_float(),
        PtrToInt => a.is_ptr() && b.is_int(),
        PtrToAddr => a.is_ptr() && b == Type::int(ctx.index_width(a)),
        IntToPtr => a.is_int() && b.is_ptr(),
        AddrSpaceCast => a.is_ptr() && b.is_ptr() && a != b,
        _ => return is_valid_bitcast(ctx, from, to),
    };
    lanes_fit && same_shape(ctx, from, to)
}

fn is_valid_bitcast(ctx: &Context, from: Type, to: Type) -> bool {
    let (a, b) = (ctx.scalar_type(from), ctx.scalar_type(to));
    let shape = |ty| ctx.as_vector(ty).map_or((1, false), |vector| (u64::from(vector.lanes), vector.scalable));
    let size = |ty: Type, lane: Type| {
        let width = lane.int_width().or(lane.float_format().map(|format| format.width()));
        let width = width.unwrap_or(if lane == Type::X86_AMX { 8192 } else { 0 });
        (shape(ty).0 * u64::from(width), shape(ty).1 && width > 0)
    };
    if a.is_ptr() || b.is_ptr() {
        return a == b && shape(from) == shape(to);
    }
    [from, to].into_iter().all(|ty| is_data(ty) && !ty.is_aggregate()) && size(from, a) == size(to, b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Align, Predicate};

    #[test]
    fn the_shortcut_accepts_only_what_the_full_check_does() {
        let ctx = Context::default();
        let vector = ctx.vector_type(Type::I32, 2);
        let types = [Type::VOID, Type::LABEL, Type::I1, Type::I32, Type::FLOAT, Type::PTR, Type::ptr(1), vector];
        let plain = Access::plain(Align::ONE);
        let accesses = [plain, Access { ordering: Release, ..plain }, Access { scope: Some(ctx.symbol("s")), ..plain }];
        let mut details = vec![Detail::None, Detail::Compare(Predicate::INT[0]), Detail::Compare(Predicate::FLOAT[1])];
        details.extend(types.map(Detail::Gep).into_iter().chain(accesses.map(Detail::Access)));
        let lists: Vec<Vec<Type>> =
            types.iter().flat_map(|&a| types.map(|b| vec![a, b]).into_iter().chain([vec![a]])).collect();
        let mut accepted = 0;
        for (&opcode, &detail) in Opcode::ALL.iter().flat_map(|opcode| details.iter().map(move |it| (opcode, it))) {
            for op in types.map(|ty| Operation::new(opcode, ty).with_detail(detail)) {
                for operands in lists.iter().filter(|operands| is_plainly_valid(&op, operands)) {
                    assert_eq!(check(&ctx, &op, operands, Value::arg), Ok(()), "{op:?} of {operands:?}");
                    accepted += 1;
                }
            }
        }
        assert!(accepted > 50);
    }
}
