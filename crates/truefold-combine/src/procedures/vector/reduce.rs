//! The `llvm.vector.reduce` intrinsics.

use truefold_ir::pattern::{intrinsic, one_use};
use truefold_ir::{Flags, Inst, Intrinsic as I, Opcode, Predicate, Type};
use truefold_transform::require;

use super::lanes::{Shuffle, lane_count, splat_of};
use crate::{Combiner, Rewrite};

pub(super) const REDUCTIONS: &[I] = &[
    I::VECTOR_REDUCE_ADD,
    I::VECTOR_REDUCE_MUL,
    I::VECTOR_REDUCE_AND,
    I::VECTOR_REDUCE_OR,
    I::VECTOR_REDUCE_XOR,
    I::VECTOR_REDUCE_UMIN,
    I::VECTOR_REDUCE_UMAX,
    I::VECTOR_REDUCE_SMIN,
    I::VECTOR_REDUCE_SMAX,
    I::VECTOR_REDUCE_FMIN,
    I::VECTOR_REDUCE_FMAX,
    I::VECTOR_REDUCE_FADD,
    I::VECTOR_REDUCE_FMUL,
];

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (id, ty, position) = (ed.intrinsic_of(call)?, ed.ty(call), ed.arguments(call).len());
    let vector = ed.operand(call, position);
    if let Some([reversed]) = ed.matches(vector, intrinsic(I::VECTOR_REVERSE))
        && (position == 1 || ed.flags(call).contains(Flags::REASSOC))
    {
        ed.change_operand(call, position, reversed);
        return Some(Rewrite::Done);
    }
    if ty == Type::I1 && ctx.is_scalable(ed.ty(vector)) {
        let logic = match id {
            I::VECTOR_REDUCE_MUL | I::VECTOR_REDUCE_UMIN | I::VECTOR_REDUCE_SMAX => I::VECTOR_REDUCE_AND,
            I::VECTOR_REDUCE_UMAX | I::VECTOR_REDUCE_SMIN => I::VECTOR_REDUCE_OR,
            id => (id == I::VECTOR_REDUCE_ADD).then_some(I::VECTOR_REDUCE_XOR)?,
        };
        let lanes = ed.ty(vector);
        return Some(ed.before(call).intrinsic(Flags::NONE, logic, &[lanes], &[vector]).into());
    }
    let count = lane_count(ed, vector)?;
    let permutes = |it: &Shuffle| it.width == count && (0..count).all(|lane| it.mask.contains(&Some(lane)));
    if let Some(shuffle) =
        Shuffle::of(ed, vector).filter(permutes).filter(|_| position == 1 || ed.flags(call).contains(Flags::REASSOC))
    {
        ed.change_operand(call, position, shuffle.inputs[0]);
        return Some(Rewrite::Done);
    }
    if let Some(scalar) = splat_of(ed, vector).filter(|_| id == I::VECTOR_REDUCE_ADD) {
        return Some(ed.before(call).mul(scalar, ctx.small_int(ty, count.into())).into());
    }
    let extension = vector.as_inst().filter(|&cast| matches!(ed.opcode(cast), Opcode::ZExt | Opcode::SExt));
    let booleans = Some(extension.map_or(vector, |cast| ed.operand(cast, 0)))
        .filter(|&it| ctx.lane_width(ed.ty(it)) == Some(1))?;
    let is_signed = extension.is_none_or(|cast| ed.opcode(cast) == Opcode::SExt);
    let (packed, mut build) = (Type::int(count), ed.before(call));
    let bits = build.bitcast(booleans, packed);
    let needs_all = match id {
        I::VECTOR_REDUCE_ADD | I::VECTOR_REDUCE_XOR => {
            let ones = build.intrinsic(Flags::NONE, I::CTPOP, &[packed], &[bits]);
            let ones = build.resize(ones, if id == I::VECTOR_REDUCE_XOR { Type::I1 } else { ty }, false);
            let value = build.resize(ones, ty, is_signed);
            return Some(if id == I::VECTOR_REDUCE_ADD && is_signed { build.neg(value) } else { value }.into());
        }
        I::VECTOR_REDUCE_SMIN => !is_signed,
        I::VECTOR_REDUCE_SMAX => is_signed,
        _ => !matches!(id, I::VECTOR_REDUCE_OR | I::VECTOR_REDUCE_UMAX),
    };
    let holds = match needs_all {
        true => build.icmp(Predicate::Eq, bits, ctx.small_int(packed, -1)),
        false => build.icmp(Predicate::Ne, bits, ctx.zero(packed)),
    };
    Some(build.resize(holds, ty, is_signed && (id != I::VECTOR_REDUCE_MUL || count % 2 == 1)).into())
}

/// What is added to a sum of lanes, in any order, is what that sum starts from.
pub(super) fn start_from_term(cx: &mut Combiner<'_, '_>, sum: Inst) -> Option<Rewrite> {
    let (flags, ed, ctx) = (cx.ed.flags(sum), &mut *cx.ed, cx.ctx);
    require(flags.contains(Flags::REASSOC | Flags::NSZ))?;
    let (term, [start, lanes]) = [0, 1].into_iter().find_map(|side| {
        let lanes_sum = ed.operand(sum, side).as_inst().filter(|&it| ed.flags(it).contains(Flags::REASSOC))?;
        let parts = ed.matches(lanes_sum, one_use(intrinsic(I::VECTOR_REDUCE_FADD)))?;
        Some((ed.operand(sum, 1 - side), parts))
    })?;
    let is_zero = ctx.as_float(start)?.is_zero();
    require(is_zero || ctx.as_float(term).is_some())?;
    let (ty, mut build) = (ed.ty(lanes), ed.before(sum));
    let start = if is_zero { term } else { build.binary(Opcode::FAdd, flags, start, term) };
    Some(build.intrinsic(flags, I::VECTOR_REDUCE_FADD, &[ty], &[start, lanes]).into())
}

pub(super) fn of_difference(cx: &mut Combiner<'_, '_>, difference: Inst) -> Option<Rewrite> {
    let (ed, sum) = (&mut *cx.ed, one_use(intrinsic(I::VECTOR_REDUCE_ADD)));
    let ([a], [b]) = (ed.matches(ed.operand(difference, 0), sum)?, ed.matches(ed.operand(difference, 1), sum)?);
    let ty = Some(ed.ty(a)).filter(|&ty| ty == ed.ty(b))?;
    let mut build = ed.before(difference);
    let lanes = build.sub(a, b);
    Some(build.intrinsic(Flags::NONE, I::VECTOR_REDUCE_ADD, &[ty], &[lanes]).into())
}
