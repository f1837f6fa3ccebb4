//! Lanes that are moved in a way that suits vectors of any length: reversed, or all taken from one.

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Editor, Flags, Inst, Intrinsic, Opcode, Operation, Value};
use truefold_transform::require;

use super::lanes::{Shuffle, poison_like, splat_of};
use crate::{Combiner, Rewrite};

pub(super) const OPERATORS: &[Opcode] = {
    use Opcode::*;
    &[
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, FAdd, FSub, FMul, FDiv, FRem, FNeg, ICmp,
        FCmp, Select,
    ]
};

pub(super) const ASSOCIATIVE: &[Opcode] = {
    use Opcode::*;
    &[Add, Mul, And, Or, Xor, FAdd, FMul]
};

/// How an instruction moves the lanes of its first argument.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Reverse,
    /// So many lanes are reversed under a mask that is all true, and the rest are poison.
    ReversePart {
        mask: Value,
        count: Value,
    },
    /// The first lane of a scalable vector goes everywhere.
    Spread {
        mask: Value,
    },
}

fn moved(ed: &Editor<'_>, value: Value) -> Option<(Move, Value)> {
    let inst = value.as_inst()?;
    match (ed.opcode(inst), ed.intrinsic_of(inst), ed.arguments(inst)) {
        (_, Some(Intrinsic::VECTOR_REVERSE), &[source]) => Some((Move::Reverse, source)),
        (_, Some(Intrinsic::EXPERIMENTAL_VP_REVERSE), &[source, mask, count]) => {
            ed.ctx.as_int(mask)?.is_one().then_some((Move::ReversePart { mask, count }, source))
        }
        (Opcode::ShuffleVector, _, &[source, _, mask]) if ed.ctx.is_scalable(ed.ty(inst)) && ed.ctx.is_zero(mask) => {
            Some((Move::Spread { mask }, source))
        }
        _ => None,
    }
}

pub(super) fn reverse_twice(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let vector = cx.ed.arguments(call)[0];
    if super::lanes::splat_of(cx.ed, vector).is_some() {
        return Some(vector.into());
    }
    let (outer, between) = moved(cx.ed, call.into())?;
    moved(cx.ed, between).filter(|&(inner, _)| inner == outer).map(|(_, source)| source.into())
}

pub(super) fn move_last(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (op, ed, ctx) = (*cx.ed.op(inst), &mut *cx.ed, cx.ctx);
    let dying = ed.arguments(inst).iter().filter_map(|&operand| Some((moved(ed, operand)?, operand)));
    let dying = dying.filter(|&(_, operand)| ed.users(operand).take(4).all(|user| user == inst));
    let (how, source) = dying.map(|(found, _)| found).min_by_key(|&(how, _)| matches!(how, Move::Spread { .. }))?;
    // Only a reversal of the whole computes no lane that was dropped before.
    require(how == Move::Reverse || is_speculatable(ed, inst))?;
    require(op.call().is_none_or(|call| call.attrs == Default::default()))?;
    let like_source = |ty| ctx.with_scalar_type(ed.ty(source), ctx.scalar_type(ty));
    let unmoved = |&operand: &Value| match (moved(ed, operand), operand.as_const()) {
        _ if !ed.ty(operand).is_vector() => Some(operand),
        (Some((same, from)), _) if same == how => Some(from).filter(|_| ed.ty(from) == like_source(ed.ty(operand))),
        (_, Some(constant)) => Some(ctx.splat(like_source(ed.ty(operand)), ctx.splat_value(constant)?)?.into()),
        _ => splat_of(ed, operand).and(Some(operand)).filter(|_| ed.ty(operand) == like_source(ed.ty(operand))),
    };
    let operands = ed.arguments(inst).iter().map(unmoved).collect::<Option<SmallVec<[Value; 3]>>>()?;
    let (ty, intrinsic) = (like_source(op.ty), ed.intrinsic_of(inst));
    let mut build = ed.before(inst);
    let result = match intrinsic {
        Some(id) => {
            build.intrinsic(op.flags, id, &[ty, build.ty(operands[0])][..id.overload_count()], &operands).into()
        }
        None => build.build(Operation { ty, ..op }, &operands),
    };
    Some(match how {
        Move::Reverse => build.intrinsic(Flags::NONE, Intrinsic::VECTOR_REVERSE, &[ty], &[result]).into(),
        Move::ReversePart { mask, count } => {
            build.intrinsic(Flags::NONE, Intrinsic::EXPERIMENTAL_VP_REVERSE, &[ty], &[result, mask, count]).into()
        }
        Move::Spread { mask } => {
            build.build(Operation::new(Opcode::ShuffleVector, op.ty), &[result, ctx.poison(ty).into(), mask]).into()
        }
    })
}

/// The vector and the lane of it that a shuffle spreads over all of its own.
fn spread_lane(ed: &Editor<'_>, value: Value) -> Option<(Value, u32)> {
    if let Some((Move::Spread { .. }, source)) = moved(ed, value) {
        return Some((source, 0));
    }
    Shuffle::of(ed, value).filter(|it| it.mask.iter().all(|&from| from == it.mask[0]))?.source(0)
}

pub(super) fn gather_splats(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (op, ed) = (*cx.ed.op(inst), &mut *cx.ed);
    let (splats, rest, flags) = (0..2).find_map(|side| {
        let outer = ed.operand(inst, side);
        let (source, lane) = spread_lane(ed, outer).filter(|_| ed.has_one_use(outer))?;
        let chain = ed.defined_by(ed.operand(inst, 1 - side), op.opcode).filter(|&chain| ed.has_one_use(chain))?;
        let is_alike = |value: Value| match spread_lane(ed, value) {
            Some((other, same)) => same == lane && ed.ty(other) == ed.ty(source),
            None => value.is_const() && splat_of(ed, value).is_some(),
        };
        let [a, b] = [0, 1].map(|position| ed.operand(chain, position));
        let (inner, rest) = [(a, b), (b, a)].into_iter().find(|&(inner, rest)| is_alike(inner) && !is_alike(rest))?;
        Some(([outer, inner], rest, op.flags & ed.flags(chain) & Flags::FAST))
    })?;
    require(!op.opcode.is_float_binary() || flags.contains(Flags::REASSOC | Flags::NSZ))?;
    // The splats together may overflow where neither did with the rest.
    let (flags, mut build) = (flags - Flags::NINF.when(!flags.contains(Flags::NNAN)), ed.before(inst));
    let joined = build.binary(op.opcode, flags, splats[0], splats[1]);
    Some(build.binary(op.opcode, flags, joined, rest).into())
}

pub(super) fn splat_once(cx: &mut Combiner<'_, '_>, shuffle: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let (source, lane) = spread_lane(ed, shuffle.into())?;
    let inst = source.as_inst().filter(|&inst| ed.opcode(inst).is_binary() && ed.has_one_use(inst))?;
    require(ed.operand(shuffle, 0) == source && !ed.opcode(inst).is_int_division())?;
    let unspread = |position| {
        let (inner, same) = spread_lane(ed, ed.operand(inst, position))?;
        (same == lane && ed.ty(inner) == ed.ty(inst)).then_some((position, inner))
    };
    let (position, inner) = (0..2).find_map(unspread)?;
    ed.replace_debug_uses(source, poison_like(ed, source));
    ed.set_operand(inst, position, inner);
    Some(Rewrite::Done)
}
