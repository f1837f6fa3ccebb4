//! Vectors lane by lane, and other small steps that the expansions share.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use truefold_ir::{Builder, Const, ConstKind, Context, Editor, Flags, Float, Intrinsic, Opcode, Type, Value};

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

/// Whether one choice for an `undef` may decide several lanes of a vector, as the scalar condition of a `select` does.
fn ties_lanes(editor: &Editor<'_>, vector: Value) -> bool {
    const MAX_INSTS: usize = 256;
    let ctx = editor.ctx;
    let (mut pending, mut seen) = (vec![vector], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let Some(inst) = value.as_inst().filter(|&inst| editor.ty(inst).is_vector() && seen.insert(inst)) else {
            continue;
        };
        let lanes = |value: Value| ctx.fixed_lanes(editor.ty(value)).unwrap_or(1);
        let ties = match editor.opcode(inst) {
            Opcode::Load | Opcode::Freeze => continue,
            Opcode::Select | Opcode::BitCast => !lanes(editor.operand(inst, 0)).is_multiple_of(lanes(value)),
            Opcode::ShuffleVector => repeats_a_lane(ctx, editor.operand(inst, 2)),
            _ => false,
        };
        if ties || seen.len() > MAX_INSTS {
            return true;
        }
        pending.extend(editor.arguments(inst).iter().filter(|operand| operand.as_block().is_none()));
    }
    false
}

fn repeats_a_lane(ctx: &Context, mask: Value) -> bool {
    let Some(ConstKind::Aggregate(lanes)) = ctx.as_const(mask) else { return !ctx.is_undef_or_poison(mask) };
    let mut taken = FxHashSet::default();
    lanes.iter().any(|&lane| !ctx.is_undef_or_poison(lane) && !taken.insert(lane))
}

/// A value whose lanes can be taken one at a time. Each is then a use of its own, so lanes that are tied are frozen.
pub(super) fn untied(b: &mut Builder<'_, '_>, value: Value) -> Value {
    if ties_lanes(b.editor, value) { b.freeze(value) } else { value }
}

/// Every lane of a value.
pub(super) fn split(b: &mut Builder<'_, '_>, value: Value) -> Lanes {
    let value = untied(b, value);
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
