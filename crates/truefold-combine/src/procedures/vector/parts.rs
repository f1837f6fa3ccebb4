//! `llvm.vector.extract` and `llvm.vector.insert`

use truefold_ir::pattern::intrinsic;
use truefold_ir::{Flags, Inst, Intrinsic};
use truefold_transform::require;

use super::lanes::{Mask, index, lane_count, poison_like};
use crate::{Combiner, Rewrite};

pub(super) const INTRINSICS: &[Intrinsic] = &[Intrinsic::VECTOR_EXTRACT, Intrinsic::VECTOR_INSERT];

pub(super) fn known(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let found = match *ed.arguments(call) {
        [.., whole, at] if ed.ty(whole) == ed.ty(call) && ctx.is_zero(at) => whole,
        [whole, at] => ed.matches(whole, intrinsic(Intrinsic::VECTOR_INSERT)).filter(|&[_, _, same]| same == at)?[1],
        [whole, part, at] => {
            let [source, _] = ed.matches(part, intrinsic(Intrinsic::VECTOR_EXTRACT)).filter(|&[_, same]| same == at)?;
            let is_blank = ctx.is_poison(whole) || ctx.is_undef(whole) && cx.facts.is_not_poison(ed, source, call);
            (source == whole || is_blank).then_some(source)?
        }
        _ => return None,
    };
    (ed.ty(found) == ed.ty(call)).then(|| found.into())
}

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ty, ed, ctx) = (cx.ed.ty(call), &mut *cx.ed, cx.ctx);
    let (whole, place) = (ed.arguments(call)[0], *ed.arguments(call).last()?);
    let start = index(ed, place)?;
    if let &[_, part, _] = ed.arguments(call) {
        let (count, size) = (lane_count(ed, whole)?, lane_count(ed, part)?);
        require(start.checked_add(size)? <= count)?;
        let padding: Mask = (0..count).map(|lane| Some(lane).filter(|_| lane < size)).collect();
        let pick = |lane: u32| Some(if (start..start + size).contains(&lane) { count + lane - start } else { lane });
        let (poison, mut build) = (poison_like(ed, part), ed.before(call));
        let padded = build.shuffle(part, poison, &padding);
        return Some(build.shuffle(whole, padded, &(0..count).map(pick).collect::<Mask>()).into());
    }
    if let Some([base, part, at]) = ed.matches(whole, intrinsic(Intrinsic::VECTOR_INSERT)) {
        // Each index is a multiple of its part's length, so two parts of one type do not overlap.
        require(ed.ty(part) == ty && at != place)?;
        let types = [ty, ed.ty(base)];
        return Some(ed.before(call).intrinsic(Flags::NONE, Intrinsic::VECTOR_EXTRACT, &types, &[base, place]).into());
    }
    let end = start.checked_add(ctx.fixed_lanes(ty)?).filter(|&end| Some(end) <= lane_count(ed, whole))?;
    let poison = poison_like(ed, whole);
    Some(ed.before(call).shuffle(whole, poison, &(start..end).map(Some).collect::<Mask>()).into())
}

pub(super) fn deinterleave(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, ty, whole) = (cx.ctx, cx.ed.ty(call), cx.ed.arguments(call)[0].as_const()?);
    let part = ctx.member_type(ty, 0)?;
    let from = |first: u64| match ctx.splat_value(whole) {
        Some(lane) => ctx.splat(part, lane),
        None => {
            let lanes = (0..ctx.fixed_lanes(part)?).map(|lane| ctx.member(whole, first + 2 * u64::from(lane)));
            Some(ctx.aggregate(part, &lanes.collect::<Option<Vec<_>>>()?))
        }
    };
    Some(ctx.aggregate(ty, &[from(0)?, from(1)?]).into())
}
