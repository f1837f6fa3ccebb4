//! Doing to values what loads and stores of other types and sizes would do to memory.

use std::ops::Range;

use smallvec::SmallVec;
use truefold_ir::{Builder, Const, Context, Int, Type, Value};

/// Whether a value is kept in registers as a whole.
pub(super) fn is_single_value(ty: Type) -> bool {
    ty.is_int() || ty.is_float() || ty.is_ptr() || ty.is_vector()
}

/// Whether a type is a vector of a fixed number of bytes.
pub(super) fn is_bytes(ctx: &Context, ty: Type) -> bool {
    ctx.fixed_lanes(ty).is_some() && ctx.scalar_type(ty) == Type::I8
}

/// Whether storing one type and loading the other can be done by casts, in both directions.
pub(super) fn can_convert(ctx: &Context, first: Type, second: Type) -> bool {
    let is_integral = |ty: Type| ty.address_space().is_some_and(|space| !ctx.layout().is_non_integral(space));
    let (a, b) = (ctx.scalar_type(first), ctx.scalar_type(second));
    let lanes_agree = match (a.is_ptr(), b.is_ptr()) {
        (true, true) => a == b || is_integral(a) && is_integral(b) && ctx.pointer_width(a) == ctx.pointer_width(b),
        (true, false) => is_integral(a) && b.is_int(),
        (false, true) => is_integral(b) && a.is_int(),
        (false, false) => true,
    };
    let same_size = || ctx.size_in_bits(first).is_some_and(|bits| Some(bits) == ctx.size_in_bits(second));
    first == second || is_single_value(first) && is_single_value(second) && lanes_agree && same_size()
}

/// Casts between types that [`can_convert`] accepts.
pub(super) fn convert(builder: &mut Builder<'_, '_>, mut value: Value, to: Type) -> Value {
    let (ctx, from) = (builder.ctx(), builder.ty(value));
    if ctx.scalar_type(from) == ctx.scalar_type(to) {
        return builder.bitcast(value, to);
    }
    if ctx.scalar_type(from).is_ptr() {
        value = builder.ptrtoint(value, ctx.int_ptr_type(from));
    }
    if !ctx.scalar_type(to).is_ptr() {
        return builder.bitcast(value, to);
    }
    let integer = builder.bitcast(value, ctx.int_ptr_type(to));
    builder.inttoptr(integer, to)
}

pub(super) fn integer_of(bytes: u64) -> Type {
    Type::int(bytes as u32 * 8)
}

/// How far from the low end of an integer the bits of some of its bytes are.
fn shift_of(ctx: &Context, whole: Type, bytes: &Range<u64>) -> u32 {
    let size = ctx.store_size(whole).unwrap_or(0);
    8 * if ctx.layout().big_endian { size - bytes.end } else { bytes.start } as u32
}

/// Some bytes of an integer.
pub(super) fn extract_bytes(builder: &mut Builder<'_, '_>, mut whole: Value, bytes: Range<u64>) -> Value {
    let (ctx, ty) = (builder.ctx(), builder.ty(whole));
    let shift = shift_of(ctx, ty, &bytes);
    if shift != 0 {
        whole = builder.lshr(whole, ctx.small_int(ty, shift.into()));
    }
    builder.trunc(whole, integer_of(bytes.end - bytes.start))
}

/// Whether a lane of `coarse` has bits of several lanes of `fine`. A scalar is one lane.
pub(super) fn has_finer_lanes(ctx: &Context, fine: Type, coarse: Type) -> bool {
    let [fine, coarse] = [fine, coarse].map(|ty| ctx.size_in_bits(ctx.scalar_type(ty)).unwrap_or(0));
    !fine.is_multiple_of(coarse)
}

/// An integer with other bytes from `offset` on.
pub(super) fn insert_bytes(builder: &mut Builder<'_, '_>, whole: Value, piece: Value, offset: u64) -> Value {
    let (ctx, ty) = (builder.ctx(), builder.ty(whole));
    let [width, piece_width] = [whole, piece].map(|value| builder.ty(value).int_width().expect("both are integers"));
    if width == piece_width {
        return piece;
    }
    let shift = shift_of(ctx, ty, &(offset..offset + u64::from(piece_width / 8)));
    let mut placed = builder.zext(piece, ty);
    if shift != 0 {
        placed = builder.shl(placed, ctx.small_int(ty, shift.into()));
    }
    let others = builder.and(whole, ctx.int(ty, !&Int::low_bits(width, piece_width).shl(shift)));
    if ctx.is_zero(others) { placed } else { builder.or(others, placed) }
}

/// Some lanes of a vector: one lane is a scalar.
pub(super) fn extract_lanes(builder: &mut Builder<'_, '_>, vector: Value, lanes: Range<u32>) -> Value {
    let (ctx, ty) = (builder.ctx(), builder.ty(vector));
    match lanes.len() {
        count if Some(count as u32) == ctx.fixed_lanes(ty) => vector,
        1 => builder.extract_element(vector, ctx.small_int(Type::I32, lanes.start.into())),
        _ => builder.shuffle(vector, ctx.poison(ty), &lanes.map(Some).collect::<SmallVec<[_; 16]>>()),
    }
}

/// A vector with some of its lanes replaced.
pub(super) fn insert_lanes(builder: &mut Builder<'_, '_>, vector: Value, new: Value, lanes: Range<u32>) -> Value {
    let ctx = builder.ctx();
    if lanes.len() == 1 {
        return builder.insert_element(vector, new, ctx.small_int(Type::I32, lanes.start.into()));
    }
    let count = ctx.fixed_lanes(builder.ty(vector)).expect("a fixed vector");
    let spread: SmallVec<[_; 16]> = (0..count).map(|lane| lanes.contains(&lane).then(|| lane - lanes.start)).collect();
    let wide = builder.shuffle(new, ctx.poison(builder.ty(new)), &spread);
    let chosen: SmallVec<[Const; 16]> = spread.iter().map(|lane| ctx.bool(lane.is_some())).collect();
    builder.select(ctx.aggregate(ctx.vector_type(Type::I1, count), &chosen), wide, vector)
}

/// A value with one byte in all its bytes. The type must be one that [can be filled](super::shape::can_be_filled).
pub(super) fn fill(builder: &mut Builder<'_, '_>, byte: Value, ty: Type) -> Value {
    let ctx = builder.ctx();
    if ctx.is_zero(byte) {
        return ctx.zero(ty).into();
    }
    let bytes = ctx.store_size(ctx.scalar_type(ty)).unwrap_or(1);
    let mut lane = byte;
    if bytes > 1 {
        let ones = ctx.int(integer_of(bytes), Int::from_le_bytes(bytes as u32 * 8, &vec![1; bytes as usize]));
        let wide = builder.zext(byte, integer_of(bytes));
        lane = builder.mul(wide, ones);
    }
    let lane = convert(builder, lane, ctx.scalar_type(ty));
    let Some(count) = ctx.fixed_lanes(ty) else { return lane };
    let first = builder.insert_element(ctx.poison(ty), lane, ctx.zero(Type::I64));
    builder.shuffle(first, ctx.poison(ty), &vec![Some(0); count as usize])
}
