//! Vectors lane by lane, and other small steps that the expansions share.

use smallvec::{SmallVec, smallvec};
use truefold_ir::{Builder, Const, Context, Flags, Float, Intrinsic, Type, Value};

pub(super) type Lanes = SmallVec<[Value; 4]>;

/// Whether a type is a scalar or a fixed vector.
pub(super) fn is_countable(ctx: &Context, ty: Type) -> bool {
    !ty.is_vector() || ctx.fixed_lanes(ty).is_some()
}

/// One lane of a vector, or a scalar itself.
pub(super) fn lane(b: &mut Builder<'_, '_>, value: Value, index: u32) -> Value {
    if b.ty(value).is_vector() { b.extract_element(value, b.ctx().small_int(Type::I64, index.into())) } else { value }
}

/// A vector with another value in one lane, or that value in place of a scalar.
pub(super) fn with_lane(b: &mut Builder<'_, '_>, whole: Value, index: u32, new: Value) -> Value {
    if b.ty(whole).is_vector() { b.insert_element(whole, new, b.ctx().small_int(Type::I64, index.into())) } else { new }
}

/// Every lane of a value.
pub(super) fn split(b: &mut Builder<'_, '_>, value: Value) -> Lanes {
    match b.ctx().fixed_lanes(b.ty(value)) {
        Some(count) => (0..count).map(|index| lane(b, value, index)).collect(),
        None => smallvec![value],
    }
}

/// The value of a type that has these lanes.
pub(super) fn join(b: &mut Builder<'_, '_>, ty: Type, lanes: Lanes) -> Value {
    (0..).zip(lanes).fold(b.ctx().poison(ty).into(), |whole, (index, new)| with_lane(b, whole, index, new))
}

/// Computes a value of the same type, one lane at a time.
pub(super) fn map(
    b: &mut Builder<'_, '_>,
    value: Value,
    mut each: impl FnMut(&mut Builder<'_, '_>, Value) -> Value,
) -> Value {
    let lanes = split(b, value).into_iter().map(|lane| each(b, lane)).collect();
    join(b, b.ty(value), lanes)
}

/// Calls an intrinsic that is overloaded on the type of its first argument.
pub(super) fn call(b: &mut Builder<'_, '_>, flags: Flags, id: Intrinsic, args: &[Value]) -> Value {
    b.intrinsic(flags, id, &[b.ty(args[0])], args).into()
}

/// `value * 2^exponent`, for a `float`.
pub(super) fn scale(b: &mut Builder<'_, '_>, flags: Flags, value: Value, exponent: Value) -> Value {
    b.intrinsic(flags, Intrinsic::LDEXP, &[Type::FLOAT, Type::I32], &[value, exponent]).into()
}

/// The nearest number of a floating-point type, in each lane.
pub(super) fn number(ctx: &Context, ty: Type, value: f64) -> Const {
    ctx.float(ty, Float::from_f64(ctx.scalar_type(ty).float_format().expect("a floating-point type"), value))
}

/// An `i32`.
pub(super) fn word(ctx: &Context, value: i64) -> Value {
    ctx.small_int(Type::I32, value).into()
}
