//! `insertelement`

use smallvec::SmallVec;
use truefold_ir::{Editor, Flags, Inst, Opcode, Value};
use truefold_transform::require;

use super::extract::widen_index;
use super::lanes::{
    MAX_LANES, Mask, Shuffle, constant_lanes, extract_of, index, index_constant, insert_of, lane_count, poison_like,
    splat_of,
};
use crate::{Combiner, Rewrite};

pub(super) fn idle_insert(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx, &[vector, scalar, at]) = (&*cx.ed, cx.ctx, cx.ed.operands(inst)) else { return None };
    if ctx.is_undef_or_poison(at)
        || index(ed, at).zip(ctx.fixed_lanes(ed.ty(inst))).is_some_and(|(lane, count)| lane >= count)
    {
        return Some(poison_like(ed, vector).into());
    }
    let is_there =
        ed.defined_by(scalar, Opcode::ExtractElement).is_some_and(|extract| ed.operands(extract) == [vector, at])
            || vector.is_const() && splat_of(ed, vector) == Some(scalar);
    (is_there || ctx.is_poison(scalar) || ctx.is_undef(scalar) && cx.facts.is_not_poison(ed, vector, inst))
        .then(|| vector.into())
}

pub(super) fn join_inserts(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    const FOLDS: [fn(&mut Editor<'_>, Inst) -> Option<Rewrite>; 6] =
        [|ed, inst| widen_index(ed, inst, 2), cast_last, as_shuffle, into_shuffle, constant_first, as_splat];
    FOLDS.iter().find_map(|fold| fold(cx.ed, inst))
}

/// A cast of both the vector and the scalar, or of the scalar where the vector is undefined, comes after the insert.
fn cast_last(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let (&[vector, scalar, at], ty) = (ed.operands(inst), ed.ty(inst)) else { return None };
    let cast = scalar
        .as_inst()
        .filter(|&cast| matches!(ed.opcode(cast), Opcode::BitCast | Opcode::ZExt | Opcode::SExt | Opcode::FPExt))?;
    let (opcode, source) = (ed.opcode(cast), ed.operand(cast, 0));
    let narrow = ed.ctx.with_scalar_type(ty, Some(ed.ty(source)).filter(|lane| lane.is_int() || lane.is_float())?);
    let base = match ed.defined_by(vector, opcode) {
        Some(other) if ed.has_one_use(other) => Some(ed.operand(other, 0)).filter(|&base| ed.ty(base) == narrow)?,
        None if opcode == Opcode::BitCast && ed.has_one_use(cast) && ed.ctx.is_undef_or_poison(vector) => {
            ed.before(inst).bitcast(vector, narrow)
        }
        _ => return None,
    };
    let mut build = ed.before(inst);
    let inserted = build.insert_element(base, source, at);
    Some(build.cast(opcode, Flags::NONE, inserted, ty).into())
}

/// The inserts that end in `inst`, last first, and the vector that they start from.
fn chain(ed: &Editor<'_>, inst: Inst, accepts: impl Fn(Value) -> bool) -> (SmallVec<[(Value, u32); 8]>, Value) {
    let (mut inserts, mut base) = (SmallVec::new(), Value::from(inst));
    while let Some((vector, scalar, lane)) =
        insert_of(ed, base).filter(|&(_, scalar, _)| accepts(scalar) && inserts.len() < MAX_LANES as usize)
    {
        inserts.push((scalar, lane));
        base = vector;
    }
    (inserts, base)
}

fn is_last(ed: &Editor<'_>, inst: Inst) -> bool {
    ed.single_user(inst).is_none_or(|user| ed.opcode(user) != Opcode::InsertElement)
}

/// Lanes that come from two vectors at most are a shuffle of those.
fn as_shuffle(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let (count, (first, _)) =
        (lane_count(ed, inst)?, extract_of(ed, ed.operand(inst, 1)).filter(|_| is_last(ed, inst))?);
    let (inserts, base) =
        chain(ed, inst, |scalar| extract_of(ed, scalar).is_some_and(|(from, _)| ed.ty(from) == ed.ty(first)));
    let width = lane_count(ed, first)?;
    let mut inputs: SmallVec<[Value; 2]> = SmallVec::new();
    let mut lane_of = |vector: Value, lane: u32| {
        let side = inputs.iter().position(|&input| input == vector).unwrap_or_else(|| {
            inputs.push(vector);
            inputs.len() - 1
        });
        (side < 2 && ed.ty(vector) == ed.ty(first)).then_some(Some(side as u32 * width + lane))
    };
    let source = |lane: u32| match inserts.iter().find(|&&(_, at)| at == lane) {
        Some(&(scalar, _)) => extract_of(ed, scalar).and_then(|(from, at)| lane_of(from, at)),
        None if ed.ctx.is_poison(base) => Some(None),
        None => lane_of(base, lane),
    };
    let mask = (0..count).map(source).collect::<Option<Mask>>().filter(|_| !inserts.is_empty())?;
    let second = inputs.get(1).copied().unwrap_or(poison_like(ed, first));
    Some(ed.before(inst).shuffle(inputs[0], second, &mask).into())
}

/// A scalar that a shuffle's operands hold, or a constant beside a constant operand, is one more lane of that shuffle.
fn into_shuffle(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let ((vector, scalar, lane), count) = (insert_of(ed, inst.into())?, lane_count(ed, inst)?);
    let mut shuffle = match (Shuffle::of(ed, vector), insert_of(ed, vector)) {
        (Some(shuffle), _) => shuffle,
        (_, Some((base, earlier, at))) if earlier.is_const() && scalar.is_const() && ed.has_one_use(vector) => {
            let (poison, place) = (poison_like(ed, vector), index_constant(ed, at));
            let constant = ed.before(inst).insert_element(poison, earlier, place);
            let mask = (0..count).map(|lane| Some(lane + if lane == at { count } else { 0 })).collect();
            Shuffle { inst, inputs: [base, constant], width: count, mask }
        }
        _ => return None,
    };
    let [first, second] = shuffle.inputs;
    let is_splat_of_it = shuffle.taken().all(|(_, from)| from == 0)
        && insert_of(ed, first).is_some_and(|(_, held, at)| (held, at) == (scalar, 0));
    shuffle.mask[lane as usize] = Some(match (scalar.as_const(), constant_lanes(ed, second)) {
        _ if is_splat_of_it => 0,
        _ if shuffle.is_resize() && extract_of(ed, scalar) == Some((first, lane)) => lane,
        (Some(constant), Some(mut lanes)) if shuffle.is_blend() && ed.has_one_use(vector) => {
            lanes[lane as usize] = constant;
            shuffle.inputs[1] = ed.ctx.aggregate(ed.ty(second), &lanes).into();
            count + lane
        }
        _ => return None,
    });
    Some(ed.before(inst).shuffle(first, shuffle.inputs[1], &shuffle.mask).into())
}

/// A constant is inserted before a variable, where it may fold.
fn constant_first(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let (vector, scalar, lane) = insert_of(ed, inst.into())?;
    let (base, earlier, at) = insert_of(ed, vector)
        .filter(|&(_, earlier, at)| !earlier.is_const() && at != lane && ed.has_one_use(vector))?;
    require(scalar.is_const() || at > lane)?;
    let [lane, at] = [lane, at].map(|lane| index_constant(ed, lane));
    let mut build = ed.before(inst);
    let inner = build.insert_element(base, scalar, lane);
    Some(build.insert_element(inner, earlier, at).into())
}

/// One scalar in several lanes is a splat.
fn as_splat(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let (count, scalar) = (lane_count(ed, inst)?, ed.operand(inst, 1));
    let (inserts, base) = chain(ed, inst, |other| other == scalar);
    let mask: Mask = (0..count).map(|lane| inserts.iter().any(|&(_, at)| at == lane).then_some(0)).collect();
    require(inserts.len() > 1 && is_last(ed, inst) && (ed.ctx.is_poison(base) || !mask.contains(&None)))?;
    let (poison, zero) = (poison_like(ed, base), index_constant(ed, 0));
    let mut build = ed.before(inst);
    let single = build.insert_element(poison, scalar, zero);
    Some(build.shuffle(single, poison, &mask).into())
}
