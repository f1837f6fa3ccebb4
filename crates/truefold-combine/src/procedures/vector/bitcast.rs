//! Bitcasts that change the number of lanes.

use truefold_ir::pattern::{any, binary, either, int, one_use, unary};
use truefold_ir::{Editor, Flags, Inst, Intrinsic, Opcode, Type, Value};
use truefold_transform::require;

use super::lanes::{Shuffle, extract_of, index_constant, insert_of, lane_count};
use crate::inversion::is_plain;
use crate::{Combiner, Rewrite};

pub(super) fn join(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let (ty, ed) = (cx.ed.ty(cast), &mut *cx.ed);
    let source = ed.operand(cast, 0);
    if ed.opcode(cast) == Opcode::Trunc {
        return as_extract(ed, cast, source).map(Rewrite::from);
    }
    require(ty != Type::X86_AMX && ed.ty(source) != Type::X86_AMX)?;
    if let Some(first) = ed.matches(source, unary(Opcode::BitCast, any)).filter(|&first| ed.ty(first) != Type::X86_AMX)
    {
        return Some(ed.before(cast).bitcast(first, ty).into());
    }
    let simpler = of_one_lane(ed, cast, source)
        .or_else(|| through_operator(ed, cast, source.as_inst()?))
        .or_else(|| as_reversal(ed, cast, source));
    simpler.map(Rewrite::from)
}

/// A vector of one lane is its scalar, and a lane is cast with its vector.
fn of_one_lane(ed: &mut Editor<'_>, cast: Inst, source: Value) -> Option<Value> {
    let (ctx, ty) = (ed.ctx, ed.ty(cast));
    let scalar = match (lane_count(ed, source), insert_of(ed, source)) {
        (Some(1), Some((_, scalar, _))) => scalar,
        (Some(1), _) if !ty.is_vector() => {
            let zero = index_constant(ed, 0);
            ed.before(cast).extract_element(source, zero)
        }
        _ => {
            let extract = ed
                .defined_by(source, Opcode::ExtractElement)
                .filter(|&it| ed.has_one_use(it) && (ty.is_int() || ty.is_float()))?;
            let [vector, at] = [0, 1].map(|position| ed.operand(extract, position));
            require(lane_count(ed, vector).is_none_or(|count| count > 1))?;
            let (whole, mut build) = (ctx.with_scalar_type(ed.ty(vector), ty), ed.before(cast));
            let vector = build.bitcast(vector, whole);
            return Some(build.extract_element(vector, at));
        }
    };
    Some(ed.before(cast).bitcast(scalar, ty))
}

/// Logic with a constant, and logic or a select on a value that was cast from the wanted type, is done in that type.
fn through_operator(ed: &mut Editor<'_>, cast: Inst, inst: Inst) -> Option<Value> {
    let (ctx, ty, opcode) = (ed.ctx, ed.ty(cast), ed.opcode(inst));
    let (&[.., a, b], true) = (ed.operands(inst), ed.has_one_use(inst)) else { return None };
    let original = |value| {
        ed.matches(value, one_use(unary(Opcode::BitCast, any))).filter(|&first| ed.ty(first) == ty && !first.is_const())
    };
    let originals = [original(a), original(b)];
    let is_wanted = match opcode {
        Opcode::Select => {
            !ed.ty(ed.operand(inst, 0)).is_vector() || ctx.fixed_lanes(ty) == ctx.fixed_lanes(ed.ty(inst))
        }
        _ => opcode.is_bitwise() && ctx.lane_width(ty).is_some(),
    };
    // A lane that is poison spoils all that it is cast together with, so lanes may only be split.
    let splits = ctx.size_in_bits(ctx.scalar_type(ty)) == ctx.size_in_bits(ctx.scalar_type(ed.ty(inst)))
        || opcode != Opcode::Select
        || !ed.ty(ed.operand(inst, 0)).is_vector();
    require(
        is_wanted
            && splits
            && ty.is_vector() == ed.ty(inst).is_vector()
            && (originals != [None, None] || opcode.is_bitwise() && is_plain(ed, b))
            && (ty.is_vector() || opcode == Opcode::Select),
    )?;
    let (condition, mut build) = (ed.operand(inst, 0), ed.before(cast));
    let [a, b] = [(a, originals[0]), (b, originals[1])]
        .map(|(value, original)| original.unwrap_or_else(|| build.bitcast(value, ty)));
    Some(if opcode == Opcode::Select { build.select(condition, a, b) } else { build.binary(opcode, Flags::NONE, a, b) })
}

pub(super) fn logic_first(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, ty, ed) = (cx.ed.opcode(inst), cx.ed.ty(inst), &mut *cx.ed);
    let cast = || unary(Opcode::BitCast, any);
    let (a, b) = ed.matches(inst, binary(opcode, cast(), cast()))?;
    let is_cheaper = ed.operands(inst).iter().any(|&operand| ed.has_one_use(operand));
    require(ed.ty(a) == ed.ty(b) && cx.ctx.lane_width(ed.ty(a)).is_some() && is_cheaper)?;
    let mut build = ed.before(inst);
    let logic = build.binary(opcode, Flags::NONE, a, b);
    Some(build.bitcast(logic, ty).into())
}

/// Bytes or bits in reverse order, read as one integer, are `bswap` or `bitreverse`.
fn as_reversal(ed: &mut Editor<'_>, cast: Inst, source: Value) -> Option<Value> {
    let (ty, shuffle) = (
        ed.ty(cast),
        Shuffle::of(ed, source).filter(|it| it.mask.len() == it.width as usize && ed.has_one_use(source))?,
    );
    require(ty.is_int() && shuffle.taken().all(|(lane, from)| lane + from + 1 == shuffle.width))?;
    let id = match ed.ctx.lane_width(ed.ty(source))? {
        8 if shuffle.width.is_multiple_of(2) && ed.ctx.layout().legal_ints().contains(&ty.int_width()?) => {
            Intrinsic::BSWAP
        }
        width => (width == 1).then_some(Intrinsic::BITREVERSE)?,
    };
    let mut build = ed.before(cast);
    let whole = build.bitcast(shuffle.inputs[0], ty);
    Some(build.intrinsic(Flags::NONE, id, &[ty], &[whole]).into())
}

/// An aligned part of a vector's bits, or of one of its lanes, is a lane of a vector of that part's type.
fn as_extract(ed: &mut Editor<'_>, cast: Inst, source: Value) -> Option<Value> {
    let (ctx, ty) = (ed.ctx, ed.ty(cast));
    let shifted = |ed: &Editor<'_>, value| {
        ed.matches(value, binary(Opcode::LShr, any, int)).map(|(of, by)| (of, by.clamped(u32::MAX)))
    };
    let (whole, shift) = ed.matches(source, one_use(either(shifted, |_: &Editor<'_>, value| Some((value, 0)))))?;
    let (vector, lane) =
        extract_of(ed, whole).or_else(|| Some((ed.matches(whole, unary(Opcode::BitCast, any))?, 0)))?;
    let (width, total, size) = (ty.int_width()?, ed.ty(whole).int_width()?, ctx.size_in_bits(ed.ty(vector))? as u32);
    require(
        lane_count(ed, vector).is_some() && total.is_multiple_of(width) && shift.is_multiple_of(width) && shift < total,
    )?;
    let place = if ctx.layout().big_endian { (total - shift) / width - 1 } else { shift / width };
    let (at, mut build) = (index_constant(ed, lane * (total / width) + place), ed.before(cast));
    let parts = build.bitcast(vector, ctx.vector_type(ty, size / width));
    Some(build.extract_element(parts, at))
}
