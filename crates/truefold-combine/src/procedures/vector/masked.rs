//! Accesses to memory under a mask, and blends under a mask that was made of booleans.

use truefold_analysis::memory::is_dereferenceable;
use truefold_ir::pattern::{any, binary, not, one_use, unary};
use truefold_ir::{Access, Align, Editor, Inst, Intrinsic as I, MdKind, Opcode, Value};
use truefold_transform::require;

use super::demanded::{Lanes, narrow_lanes};
use super::lanes::{Mask, constant_lanes, index_constant, lane_count, poison_like, splat_of};
use crate::{Combiner, Rewrite};

pub(super) const ACCESSES: &[I] = &[I::MASKED_LOAD, I::MASKED_STORE, I::MASKED_GATHER, I::MASKED_SCATTER];

/// The lanes that a constant mask may switch on, and those that it may switch off.
fn mask_lanes(ed: &Editor<'_>, mask: Value) -> Option<[Lanes; 2]> {
    let lanes = constant_lanes(ed, mask)?;
    Some([true, false].map(|truth| {
        let may_be = |lane| ed.ctx.as_int(lane).is_none_or(|int| int.is_one() == truth);
        (0..).zip(&lanes).fold(0, |set: Lanes, (at, &lane): (u32, _)| set | Lanes::from(may_be(lane)) << at)
    }))
}

pub(super) fn simplify_access(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let (id, &[first, second, third]) = (ed.intrinsic_of(call)?, ed.arguments(call)) else { return None };
    let position = usize::from(matches!(id, I::MASKED_STORE | I::MASKED_SCATTER));
    let access = Access::plain(cx.ctx.param_attrs(ed.op(call).call()?.attrs, position).align().unwrap_or(Align::ONE));
    if position == 0 {
        read(cx, call, [first, second, third], access)
    } else {
        write(ed, call, [first, second, third], access)
    }
}

fn keep_tags(ed: &mut Editor<'_>, access: Inst, call: Inst) {
    let is_of_access =
        |kind, _| matches!(kind, MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::NONTEMPORAL);
    ed.set_attachments(access, ed.ctx.filter_attachments(ed.attachments(call), is_of_access));
}

fn read(
    cx: &mut Combiner<'_, '_>,
    call: Inst,
    [address, mask, otherwise]: [Value; 3],
    access: Access,
) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let (ctx, ty, is_gather) = (ed.ctx, ed.ty(call), ed.ty(address).is_vector());
    let is_whole = ctx.as_int(mask).is_some_and(|int| int.is_one());
    if ctx.is_zero(mask) {
        return Some(otherwise.into());
    }
    if is_whole && !is_gather {
        let load = ed.before(call).load(ty, address, access);
        keep_tags(ed, load, call);
        return Some(load.into());
    }
    if !is_gather
        && ed.policy().may_speculate_loads()
        && ctx.store_size(ty).is_some_and(|size| is_dereferenceable(ed, address, size, access.align))
        && cx.facts.is_not_undef(ed, mask, call)
    {
        let mut build = ed.before(call);
        let load = build.load(ty, address, access);
        return Some(build.select(mask, load, otherwise).into());
    }
    if is_whole && let Some((address, count)) = splat_of(ed, address).zip(lane_count(ed, call)) {
        let (poison, zero, mut build) = (poison_like(ed, otherwise), index_constant(ed, 0), ed.before(call));
        let load = build.load(ctx.scalar_type(ty), address, access);
        let single = build.insert_element(poison, load, zero);
        return Some(build.shuffle(single, poison, &vec![Some(0); count as usize]).into());
    }
    let [on, off] = mask_lanes(ed, mask)?;
    (narrow_lanes(ed, call, 0, on) || narrow_lanes(ed, call, 2, off)).then_some(Rewrite::Done)
}

fn write(ed: &mut Editor<'_>, call: Inst, [value, address, mask]: [Value; 3], access: Access) -> Option<Rewrite> {
    let is_whole = ed.ctx.as_int(mask).is_some_and(|int| int.is_one());
    let has_true_lane = || {
        let lanes = constant_lanes(ed, mask).unwrap_or_default();
        is_whole || lanes.iter().any(|&lane| ed.ctx.as_int(lane).is_some_and(|int| int.is_one()))
    };
    let stored = match (splat_of(ed, address).filter(|_| ed.ty(address).is_vector()), splat_of(ed, value)) {
        _ if ed.ctx.is_zero(mask) => None,
        _ if is_whole && !ed.ty(address).is_vector() => Some((value, address)),
        (Some(address), Some(value)) if has_true_lane() => Some((value, address)),
        // Lanes are written in order.
        (Some(address), _) if is_whole => {
            let last = index_constant(ed, lane_count(ed, value)? - 1);
            Some((ed.before(call).extract_element(value, last), address))
        }
        _ => {
            let [on, _] = mask_lanes(ed, mask)?;
            return (narrow_lanes(ed, call, 0, on) || narrow_lanes(ed, call, 1, on)).then_some(Rewrite::Done);
        }
    };
    if let Some((value, address)) = stored {
        let store = ed.before(call).store(value, address, access);
        keep_tags(ed, store, call);
    }
    ed.erase(call);
    Some(Rewrite::Done)
}

/// Whether one mask is the complement of the sign extension of some booleans, under any `bitcast`.
fn is_complement(ed: &Editor<'_>, other: Value, mask: Value, booleans: Value) -> bool {
    let uncast = |value| ed.matches(value, unary(Opcode::BitCast, any)).unwrap_or(value);
    [other, uncast(other)].into_iter().any(|it| ed.matches(it, not(any)).is_some_and(|it| uncast(it) == uncast(mask)))
        || ed.matches(uncast(other), unary(Opcode::SExt, not(any))) == Some(booleans)
}

pub(super) fn blend_by_cast_mask(cx: &mut Combiner<'_, '_>, or: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let masked = one_use(binary(Opcode::And, any, any));
    let ((a, b), (c, d)) = ed.matches(or, binary(Opcode::Or, masked, masked))?;
    let ways = [[a, b, c, d], [c, d, a, b]].into_iter();
    let mut ways = ways.flat_map(|[a, b, c, d]| [[a, b, c, d], [b, a, c, d], [a, b, d, c], [b, a, d, c]]);
    let (booleans, lanes, yes, no) = ways.find_map(|[mask, yes, other, no]| {
        let lanes = ed.matches(mask, unary(Opcode::BitCast, any))?;
        let booleans = ed.matches(lanes, unary(Opcode::SExt, any)).unwrap_or(lanes);
        (ctx.lane_width(ed.ty(booleans)) == Some(1) && is_complement(ed, other, mask, booleans))
            .then(|| (booleans, ed.ty(lanes), yes, no))
    })?;
    // A wider lane would be poison for any of its parts.
    let ty = ed.ty(or);
    require(ctx.lane_width(ty)?.is_multiple_of(ctx.lane_width(lanes)?))?;
    let mut build = ed.before(or);
    let [yes, no] = [yes, no].map(|arm| build.bitcast(arm, lanes));
    let chosen = build.select(booleans, yes, no);
    Some(build.bitcast(chosen, ty).into())
}

pub(super) fn blend_by_constant_mask(cx: &mut Combiner<'_, '_>, or: Inst) -> Option<Rewrite> {
    let (ed, ctx, masked) = (&mut *cx.ed, cx.ctx, binary(Opcode::And, any, any));
    let ((yes, mask), (no, other)) = ed.matches(or, binary(Opcode::Or, masked, masked))?;
    let (count, masks) = (lane_count(ed, or)?, constant_lanes(ed, mask)?.into_iter().zip(constant_lanes(ed, other)?));
    let pick = |(lane, (a, b)): (u32, _)| match (ctx.as_int(a)?, ctx.as_int(b)?) {
        (a, b) if a.is_all_ones() && b.is_zero() => Some(Some(lane)),
        (a, b) => (a.is_zero() && b.is_all_ones()).then_some(Some(count + lane)),
    };
    let picks: Mask = (0..).zip(masks).map(pick).collect::<Option<_>>()?;
    Some(ed.before(or).shuffle(yes, no, &picks).into())
}

pub(super) fn invert_cast_mask(cx: &mut Combiner<'_, '_>, xor: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let mask = ed.matches(xor, not(one_use(unary(Opcode::BitCast, any))))?;
    let booleans = ed.matches(mask, one_use(unary(Opcode::SExt, any)))?;
    require(cx.ctx.lane_width(ed.ty(booleans)) == Some(1))?;
    let (lanes, ty, mut build) = (ed.ty(mask), ed.ty(xor), ed.before(xor));
    let inverse = build.not(booleans);
    let inverse = build.sext(inverse, lanes);
    Some(build.bitcast(inverse, ty).into())
}

pub(super) fn select_in_load(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let (load, otherwise) = if no.is_const() { (yes.as_inst()?, no) } else { (no.as_inst()?, yes) };
    require(matches!(ed.intrinsic_of(load)?, I::MASKED_LOAD | I::MASKED_GATHER) && otherwise.is_const())?;
    let mask = ed.arguments(load)[1];
    let is_same_mask = if no.is_const() { mask == condition } else { ed.matches(mask, not(any)) == Some(condition) };
    require(is_same_mask && (ed.has_one_use(load) || ed.arguments(load)[2] == otherwise))?;
    if ed.arguments(load)[2] != otherwise {
        ed.replace_debug_uses(load.into(), poison_like(ed, otherwise));
        ed.change_operand(load, 3, otherwise);
        ed.drop_result_promises(load);
    }
    Some(load.into())
}
