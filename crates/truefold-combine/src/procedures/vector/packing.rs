//! Lanes that are packed into an integer or cut out of one, as code that passes vectors in integer registers does.

use smallvec::{SmallVec, smallvec};
use truefold_ir::pattern::{any, binary, int, one_use, same, unary};
use truefold_ir::{Editor, Inst, Int, Opcode, Type, Value};
use truefold_transform::require;

use super::lanes::{Mask, Shuffle, index_constant, insert_of, lane_count, poison_like};
use crate::{Combiner, Rewrite, widths};

/// How many instructions deep the pieces of an integer may lie.
const MAX_DEPTH: u32 = 12;

/// The size of a type's lanes, if they are numbers of whole bytes. Other lanes have no plain place in an integer.
fn lane_bits(ed: &Editor<'_>, ty: Type) -> Option<u32> {
    let lane = ed.ctx.scalar_type(ty);
    lane.int_width()
        .or(lane.float_format().map(|format| format.width()))
        .filter(|bits| bits.is_power_of_two() && *bits >= 8)
}

/// The lane that holds the piece at this place, counted from the lowest bits.
fn lane_at(ed: &Editor<'_>, place: u32, count: u32) -> u32 {
    if ed.ctx.layout().big_endian { count - 1 - place } else { place }
}

pub(super) fn of_bitcast(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let source = ed.operand(cast, 0).as_inst()?;
    let found = match ed.opcode(source) {
        Opcode::ShuffleVector => run_of_lanes(ed, cast, source),
        Opcode::InsertElement => low_lane_replaced(ed, cast, source),
        Opcode::Trunc | Opcode::ZExt | Opcode::Or | Opcode::Shl if ed.ty(source).is_int() => {
            resized(ed, cast, source).or_else(|| pieces_as_lanes(ed, cast, source))
        }
        _ => None,
    };
    found.map(Rewrite::from)
}

/// `bitcast (shufflevector <8 x i8> %v, poison, <4, 5, 6, 7>) to i32  =>  extractelement (bitcast %v to <2 x i32>), 1`
fn run_of_lanes(ed: &mut Editor<'_>, cast: Inst, source: Inst) -> Option<Value> {
    let (ty, shuffle) = (ed.ty(cast), Shuffle::of(ed, source).filter(Shuffle::is_unary)?);
    let (size, start) = (shuffle.mask.len() as u32, shuffle.mask[0]?);
    require(!ty.is_vector() && lane_bits(ed, ty).and(lane_bits(ed, ed.ty(source))).is_some())?;
    require(size < shuffle.width && shuffle.width.is_multiple_of(size) && start.is_multiple_of(size))?;
    require(shuffle.taken().all(|(lane, from)| from == start + lane))?;
    let (wide, at) = (ed.ctx.vector_type(ty, shuffle.width / size), index_constant(ed, start / size));
    let mut build = ed.before(cast);
    let lanes = build.bitcast(shuffle.inputs[0], wide);
    Some(build.extract_element(lanes, at))
}

/// `bitcast (insertelement (bitcast i32 %x), i8 %y, 0) to i32  =>  or (and %x, -256), (zext %y)`
fn low_lane_replaced(ed: &mut Editor<'_>, cast: Inst, source: Inst) -> Option<Value> {
    let (ctx, ty, (base, scalar, lane)) = (ed.ctx, ed.ty(cast), insert_of(ed, source.into())?);
    let whole = ed.matches(base, one_use(unary(Opcode::BitCast, any))).filter(|&whole| ed.ty(whole) == ty)?;
    let (total, bits) = (ty.int_width()?, ed.ty(scalar).int_width().and(lane_bits(ed, ed.ty(scalar)))?);
    require(ed.has_one_use(source) && bits < total && lane == lane_at(ed, 0, total / bits))?;
    require(widths::is_common(ty) || widths::is_legal(ctx, ty))?;
    let mut build = ed.before(cast);
    let (high, low) = (build.and(whole, ctx.int(ty, Int::high_bits(total, total - bits))), build.zext(scalar, ty));
    Some(build.or(high, low))
}

/// `bitcast (trunc (bitcast <4 x i32> %v) to i96) to <3 x i32>  =>  shufflevector %v, poison, <0, 1, 2>`
fn resized(ed: &mut Editor<'_>, cast: Inst, source: Inst) -> Option<Value> {
    let (ctx, ty) = (ed.ctx, ed.ty(cast));
    let vector =
        ed.matches(ed.operand(source, 0), unary(Opcode::BitCast, any)).filter(|_| ed.opcode(source).is_cast())?;
    let (old, new) = (lane_count(ed, vector)?, lane_count(ed, cast)?);
    require(lane_bits(ed, ty)? == lane_bits(ed, ed.ty(vector))?)?;
    let pick = |lane| Some(lane_at(ed, lane, new)).filter(|&place| place < old).map_or(old, |it| lane_at(ed, it, old));
    let mask: Mask = (0..new).map(|lane| Some(pick(lane))).collect();
    let (lanes, mut build) = (ctx.vector_type(ctx.scalar_type(ty), old), ed.before(cast));
    let vector = build.bitcast(vector, lanes);
    Some(build.shuffle(vector, ctx.zero(lanes), &mask))
}

type Pieces = SmallVec<[Option<Value>; 8]>;

/// Puts each piece of `bits` bits that an integer is made of in its place. Those that stay empty are zero.
fn collect(ed: &Editor<'_>, value: Value, bits: u32, places: &mut [Option<Value>], depth: u32) -> Option<()> {
    let width = ed.ty(value).int_width().filter(|width| width.is_multiple_of(bits))?;
    // What a shift pushes out of a type is lost.
    let kept = places.len().min((width / bits) as usize);
    let places = &mut places[..kept];
    if let Some(constant) = ed.ctx.as_int(value) {
        let pieces = (0..).zip(places).map(|(index, place)| (constant.lshr(index * bits).trunc(bits), place));
        let mut pieces = pieces.filter(|(piece, _)| !piece.is_zero());
        return require(
            pieces.all(|(piece, place)| place.replace(ed.ctx.int(Type::int(bits), piece).into()).is_none()),
        );
    }
    if width == bits {
        return require(places.first_mut()?.replace(value).is_none());
    }
    let (inst, depth) = (value.as_inst().filter(|&inst| ed.has_one_use(inst))?, depth.checked_sub(1)?);
    match ed.opcode(inst) {
        Opcode::ZExt | Opcode::Or => {
            ed.operands(inst).iter().try_for_each(|&part| collect(ed, part, bits, places, depth))
        }
        Opcode::Shl => {
            let by = Some(ed.ctx.as_int(ed.operand(inst, 1))?.clamped(width)).filter(|by| by.is_multiple_of(bits))?;
            collect(ed, ed.operand(inst, 0), bits, places.get_mut((by / bits) as usize..)?, depth)
        }
        _ => None,
    }
}

fn pieces_as_lanes(ed: &mut Editor<'_>, cast: Inst, source: Inst) -> Option<Value> {
    let (ctx, ty, count) = (ed.ctx, ed.ty(cast), lane_count(ed, cast).filter(|&count| count > 1)?);
    let mut pieces: Pieces = smallvec![None; count as usize];
    collect(ed, source.into(), lane_bits(ed, ty)?, &mut pieces, MAX_DEPTH)?;
    Some((0..count).fold(ctx.zero(ty).into(), |vector, lane| {
        let Some(piece) = pieces[lane_at(ed, lane, count) as usize] else { return vector };
        let (at, mut build) = (index_constant(ed, lane), ed.before(cast));
        let scalar = build.bitcast(piece, ctx.scalar_type(ty));
        build.insert_element(vector, scalar, at)
    }))
}

pub(super) fn insert_whole(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ty, ed, ctx) = (cx.ed.ty(inst), &mut *cx.ed, cx.ctx);
    let (earlier, second, next) = insert_of(ed, inst.into())?;
    let (base, first, lane) = insert_of(ed, earlier)?;
    let (count, bits) = (lane_count(ed, inst)?, lane_bits(ed, ty)?);
    // In any other vector, a lane of poison would spoil its neighbour.
    require(ctx.is_poison(base) && count.is_multiple_of(2) && lane.is_multiple_of(2) && next == lane + 1)?;
    let (low, high) = if ctx.layout().big_endian { (second, first) } else { (first, second) };
    let whole = ed.matches(low, unary(Opcode::Trunc, any)).filter(|&whole| ed.ty(whole) == Type::int(2 * bits))?;
    let ((), by) = ed.matches(high, unary(Opcode::Trunc, binary(Opcode::LShr, same(whole), int)))?;
    require(by.clamped(u32::MAX) == bits)?;
    let (wide, at) = (ctx.vector_type(ed.ty(whole), count / 2), index_constant(ed, lane / 2));
    let (poison, mut build) = (poison_like(ed, base), ed.before(inst));
    let blank = build.bitcast(poison, wide);
    let lanes = build.insert_element(blank, whole, at);
    Some(build.bitcast(lanes, ty).into())
}
