//! `extractelement`

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Editor, Inst, Opcode, Operation, Type, Value};
use truefold_transform::require;

use super::lanes::{Shuffle, extract_of, index, index_constant, insert_of, lane_count, scalar_at, splat_of};
use crate::{Combiner, Rewrite};

pub(super) fn known_lane(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx, &[vector, at]) = (&*cx.ed, cx.ctx, cx.ed.operands(inst)) else { return None };
    let (ty, lane) = (ed.ty(inst), index(ed, at));
    if ctx.is_poison(vector)
        || ctx.is_undef_or_poison(at)
        || lane.zip(ctx.fixed_lanes(ed.ty(vector))).is_some_and(|(lane, count)| lane >= count)
    {
        return Some(ctx.poison(ty).into());
    }
    let inserted = ed.defined_by(vector, Opcode::InsertElement).filter(|&insert| ed.operand(insert, 2) == at);
    let by_index =
        || scalar_at(ed, vector, lane.filter(|&lane| ctx.as_vector(ed.ty(vector)).is_some_and(|ty| lane < ty.lanes))?);
    let found = inserted.map(|insert| ed.operand(insert, 1)).or_else(by_index).or_else(|| splat_of(ed, vector));
    found.or(ctx.is_undef(vector).then(|| ctx.undef(ty).into())).map(Rewrite::from)
}

/// Gives an index the type `i64`, so that equal ones are the same constant.
pub(super) fn widen_index(ed: &mut Editor<'_>, inst: Inst, position: usize) -> Option<Rewrite> {
    let at = ed.operand(inst, position);
    let lane = index(ed, at).filter(|&lane| lane < u32::MAX && ed.ty(at) != Type::I64)?;
    ed.set_operand(inst, position, index_constant(ed, lane));
    Some(Rewrite::Done)
}

/// Whether one lane of a vector can be had without an instruction more.
fn is_cheap(ed: &Editor<'_>, vector: Value, at: Value, depth: u32) -> bool {
    let Some(inst) = vector.as_inst() else {
        return vector.is_const() && (at.is_const() || splat_of(ed, vector).is_some());
    };
    match ed.opcode(inst) {
        Opcode::InsertElement => at.is_const() && insert_of(ed, vector).is_some(),
        _ if depth == 0 || !ed.has_one_use(inst) => false,
        Opcode::Load | Opcode::FNeg => true,
        opcode => {
            (opcode.is_binary() || opcode.is_compare())
                && ed.operands(inst).iter().any(|&operand| is_cheap(ed, operand, at, depth - 1))
        }
    }
}

pub(super) fn extract_first(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    if let Some(done) = widen_index(ed, inst, 1) {
        return Some(done);
    }
    let (&[vector, at], ty) = (ed.operands(inst), ed.ty(inst)) else { return None };
    let (source, lane) = (vector.as_inst()?, extract_of(ed, inst.into()).map(|(_, lane)| lane));
    let (op, is_single) = (*ed.op(source), ed.has_one_use(source));
    let (from, at) = match op.opcode {
        Opcode::InsertElement => (insert_of(ed, vector).filter(|_| at.is_const())?.0, at),
        Opcode::ShuffleVector => {
            let shuffle = Shuffle::of(ed, vector)?;
            let everywhere =
                shuffle.taken().next().filter(|&(_, first)| shuffle.taken().all(|(_, from)| from == first));
            let (from, lane) = shuffle.source(lane.or(everywhere.map(|(lane, _)| lane))?)?;
            (from, index_constant(ed, lane).into())
        }
        Opcode::BitCast => return from_bits(ed, inst, source, lane?),
        opcode => {
            let is_safe = lane.is_some() || is_speculatable(ed, source) && !opcode.is_int_division();
            let vectors =
                ed.operands(source).iter().filter(|&&it| ed.ty(it).is_vector() && splat_of(ed, it).is_none()).count();
            let pays = match opcode {
                Opcode::Select => {
                    !ed.ty(ed.operand(source, 0)).is_vector()
                        && at.is_const()
                        && ed.operands(source)[1..].iter().any(|arm| arm.is_const())
                        && is_single
                }
                Opcode::GetElementPtr => is_single && vectors <= 1 && lane.is_some(),
                Opcode::FNeg => is_single,
                _ if opcode.is_cast() => is_single,
                _ => (opcode.is_binary() || opcode.is_compare()) && is_cheap(ed, vector, at, 4),
            };
            require(pays && is_safe)?;
            let (mut operands, mut build) = (SmallVec::<[Value; 4]>::from_slice(ed.operands(source)), ed.before(inst));
            for operand in &mut operands {
                if build.ty(*operand).is_vector() {
                    let splat = operand.as_const().and_then(|constant| ctx.splat_value(constant));
                    *operand = splat.map_or_else(|| build.extract_element(*operand, at), Value::from);
                }
            }
            return Some(build.build(Operation { ty, ..op }, &operands).into());
        }
    };
    Some(ed.before(inst).extract_element(from, at).into())
}

/// A lane of a `bitcast` is some bits of the integer that was cast, or of the lane that was inserted.
fn from_bits(ed: &mut Editor<'_>, inst: Inst, cast: Inst, lane: u32) -> Option<Rewrite> {
    let (ctx, ty, source, count) = (ed.ctx, ed.ty(inst), ed.operand(cast, 0), lane_count(ed, cast)?);
    let parts =
        lane_count(ed, source).map_or(Some(count), |fewer| count.is_multiple_of(fewer).then(|| count / fewer))?;
    if let Some((base, _, inserted)) = insert_of(ed, source)
        && inserted != lane / parts
        && ed.has_one_use(source)
        && ed.has_one_use(cast)
    {
        let (lanes, at, mut build) = (ed.ty(cast), ed.operand(inst, 1), ed.before(inst));
        let lanes = build.bitcast(base, lanes);
        return Some(build.extract_element(lanes, at).into());
    }
    let whole = if ed.ty(source).is_vector() { scalar_at(ed, source, lane / parts)? } else { source };
    let (width, total) = (ctx.size_in_bits(ty)? as u32, ctx.size_in_bits(ed.ty(whole))? as u32);
    require(!ty.is_ptr() && !ed.ty(whole).is_ptr())?;
    if parts == 1 {
        return Some(ed.before(inst).bitcast(whole, ty).into());
    }
    let place = if ctx.layout().big_endian { parts - 1 - lane % parts } else { lane % parts };
    let is_usual = matches!(total, 8 | 16 | 32) || ctx.layout().legal_ints().contains(&total);
    let pays = match (whole == source, ed.ty(whole).is_float(), ty.is_float()) {
        (true, is_float, _) => !is_float && ed.has_one_use(cast) && (place == 0 || is_usual),
        (_, false, false) => place == 0 || ed.has_one_use(cast),
        (_, from_float, to_float) => from_float != to_float && ed.has_one_use(cast) && ed.has_one_use(source),
    };
    require(pays)?;
    let mut build = ed.before(inst);
    let mut bits = build.bitcast(whole, Type::int(total));
    if place > 0 {
        bits = build.lshr(bits, ctx.small_int(Type::int(total), (place * width).into()));
    }
    let bits = build.trunc(bits, Type::int(width));
    Some(build.bitcast(bits, ty).into())
}

pub(super) fn of_recurrence(cx: &mut Combiner<'_, '_>, extract: Inst) -> Option<Rewrite> {
    /// A vector with more readers stays one.
    const MAX_USERS: usize = 8;
    let ed = &mut *cx.ed;
    let (vector, lane) = extract_of(ed, extract.into())?;
    let phi = ed.defined_by(vector, Opcode::Phi).filter(|&phi| ed.users(phi).nth(MAX_USERS).is_none())?;
    let (readers, others): (Vec<_>, Vec<_>) =
        ed.users(phi).partition(|&user| extract_of(ed, user.into()) == Some((vector, lane)));
    let (&[next], &[a, from_a, b, from_b]) = (&others[..], ed.operands(phi)) else { return None };
    require(ed.opcode(next).is_binary() && ed.single_user(next) == Some(phi) && a != b)?;
    let (start, entry, latch) = if b == next.into() { (a, from_a, from_b) } else { (b, from_b, from_a) };
    let (entry, latch) = (entry.as_block()?, latch.as_block()?);
    let end = ed.terminator(entry).filter(|&end| matches!(ed.opcode(end), Opcode::Br | Opcode::Switch))?;
    let (op, ty, at) = (*ed.op(next), ed.ty(extract), ed.operand(extract, 1));
    let position = usize::from(ed.operand(next, 0) == vector);
    let step = Some(ed.operand(next, position)).filter(|&step| is_cheap(ed, step, at, 1))?;

    let first = ed.before(end).extract_element(start, at);
    let scalar = ed.before(phi).phi(ty, &[(first, entry)]);
    let mut operands = [scalar.into(); 2];
    operands[position] = ed.before(next).extract_element(step, at);
    let stepped = ed.before(next).build(Operation { ty, ..op }, &operands);
    ed.add_incoming(scalar, stepped, latch);
    readers.into_iter().for_each(|reader| ed.replace(reader, scalar));
    Some(Rewrite::Done)
}
