//! Leaving out what only gives lanes that nothing reads.

use truefold_ir::{Editor, Inst, Opcode, Value};

use super::super::amdgpu::trim_load;
use super::super::through_select::{LANEWISE, LANEWISE_INTRINSICS};
use super::lanes::{Mask, Shuffle, constant_lanes, extract_of, insert_of, lane_count, poison_like};
use crate::{Combiner, Rewrite};

/// How far above an instruction operands are changed.
const MAX_DEPTH: u32 = 10;

/// A set of lanes, one bit each.
pub(super) type Lanes = u128;

fn all(count: u32) -> Lanes {
    Lanes::MAX >> (Lanes::BITS - count)
}

pub(super) fn demanded_lanes(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let changed = match extract_of(cx.ed, inst.into()) {
        Some((_, lane)) => narrow_operand(cx.ed, inst, 0, 1 << lane, MAX_DEPTH),
        None if cx.ed.opcode(inst) == Opcode::ExtractElement => false,
        None => narrow_operands(cx.ed, inst, all(lane_count(cx.ed, inst)?), MAX_DEPTH),
    };
    changed.then_some(Rewrite::Done)
}

/// Simplifies an argument of a call that reads only some of its lanes, and says whether anything changed.
pub(super) fn narrow_lanes(ed: &mut Editor<'_>, call: Inst, argument: usize, demanded: Lanes) -> bool {
    !ed.param_has(ed.ctx, call, argument, truefold_ir::AttrKind::NoUndef)
        && narrow_operand(ed, call, 1 + argument, demanded, MAX_DEPTH)
}

/// The lanes of a vector that any of its few users reads.
fn read_by_users(ed: &Editor<'_>, vector: Value) -> Option<Lanes> {
    ed.users(vector).enumerate().try_fold(0, |read, (count, user)| {
        let of_shuffle = |shuffle: Shuffle| {
            let sources = (0..shuffle.mask.len() as u32).filter_map(|lane| shuffle.source(lane));
            sources.filter(|&(input, _)| input == vector).fold(0, |read: Lanes, (_, lane)| read | 1 << lane)
        };
        let own =
            extract_of(ed, user.into()).map(|(_, lane)| 1 << lane).or_else(|| Shuffle::of(ed, user).map(of_shuffle));
        own.filter(|_| count < 16).map(|own| read | own)
    })
}

/// Simplifies an operand of which only some lanes are read, and says whether anything changed.
fn narrow_operand(ed: &mut Editor<'_>, user: Inst, position: usize, demanded: Lanes, depth: u32) -> bool {
    let value = ed.operand(user, position);
    let Some(count) = lane_count(ed, value) else { return false };
    if let Some(simpler) = stand_in(ed, value, demanded & all(count)).filter(|&simpler| simpler != value) {
        ed.set_operand(user, position, simpler);
        return true;
    }
    let Some(inst) = value.as_inst().filter(|_| depth > 0) else { return false };
    let demanded =
        if ed.has_one_use(inst) { Some(demanded) } else { read_by_users(ed, value).filter(|&read| read != all(count)) };
    demanded.is_some_and(|demanded| narrow_operands(ed, inst, demanded, depth - 1))
}

/// An existing value, or a constant, that agrees with a value in the demanded lanes.
fn stand_in(ed: &Editor<'_>, value: Value, demanded: Lanes) -> Option<Value> {
    let is_demanded = |lane: u32| demanded >> lane & 1 == 1;
    if demanded == 0 {
        return Some(poison_like(ed, value));
    }
    if let Some(mut lanes) = constant_lanes(ed, value) {
        let poison = ed.ctx.poison(ed.ctx.scalar_type(ed.ty(value)));
        (0..).zip(&mut lanes).filter(|&(lane, _)| !is_demanded(lane)).for_each(|(_, lane)| *lane = poison);
        return Some(ed.ctx.aggregate(ed.ty(value), &lanes).into());
    }
    if let Some((base, scalar, lane)) = insert_of(ed, value) {
        let is_all_that_matters =
            |&(from, at): &(Value, u32)| demanded == 1 << lane && at == lane && ed.ty(from) == ed.ty(value);
        return if is_demanded(lane) {
            extract_of(ed, scalar).filter(is_all_that_matters).map(|(from, _)| from)
        } else {
            Some(base)
        };
    }
    let shuffle = Shuffle::of(ed, value)
        .filter(|shuffle| shuffle.mask.len() == shuffle.width as usize && ed.has_one_use(value))?;
    let is_kept =
        |side: u32| shuffle.taken().all(|(lane, from)| !is_demanded(lane) || from == lane + side * shuffle.width);
    (0..2).find(|&side| is_kept(side)).map(|side| shuffle.inputs[side as usize])
}

/// Passes the lanes that are read of an instruction on to its operands.
fn narrow_operands(ed: &mut Editor<'_>, inst: Inst, demanded: Lanes, depth: u32) -> bool {
    let opcode = ed.opcode(inst);
    let is_whole = lane_count(ed, inst).is_none_or(|count| demanded == all(count));
    match opcode {
        Opcode::InsertElement => {
            let kept = insert_of(ed, inst.into()).map_or(demanded, |(.., lane)| demanded & !(1 << lane));
            narrow_operand(ed, inst, 0, kept, depth)
        }
        Opcode::ShuffleVector => {
            Shuffle::of(ed, inst).is_some_and(|shuffle| narrow_shuffle(ed, &shuffle, demanded, depth))
        }
        Opcode::Select => {
            let lanes = constant_lanes(ed, ed.operand(inst, 0)).unwrap_or_default();
            let picks = |truth: bool| {
                (0..).zip(&lanes).fold(0, |set: Lanes, (lane, &picked): (u32, _)| {
                    set | Lanes::from(ed.ctx.as_int(picked).is_some_and(|int| int.is_one() == truth)) << lane
                })
            };
            let reads = [demanded, demanded & !picks(false), demanded & !picks(true)];
            (0..3).any(|position| {
                (!is_whole || reads[position] != demanded) && narrow_operand(ed, inst, position, reads[position], depth)
            })
        }
        // A poison lane would make a division undefined, and back ends want a shift's amount to stay a splat.
        _ if is_whole || opcode.is_int_division() || opcode.is_shift() => false,
        Opcode::BitCast => lane_count(ed, inst).zip(lane_count(ed, ed.operand(inst, 0))).is_some_and(|(to, from)| {
            let under = |lane: u32| all(((lane + 1) * from).div_ceil(to)) & Lanes::MAX << (lane * from / to);
            let read = (0..to).filter(|lane| demanded >> lane & 1 == 1).fold(0, |read, lane| read | under(lane));
            narrow_operand(ed, inst, 0, read, depth)
        }),
        Opcode::Call if trim_load(ed, inst, demanded).is_some() => true,
        Opcode::Call => {
            let is_plain = ed.op(inst).call().is_some_and(|call| call.attrs == Default::default());
            let is_lanewise = ed.intrinsic_of(inst).is_some_and(|id| LANEWISE_INTRINSICS.contains(&id));
            is_plain
                && is_lanewise
                && (1..ed.operands(inst).len()).any(|position| narrow_operand(ed, inst, position, demanded, depth))
        }
        // The index of a field must stay a splat.
        Opcode::GetElementPtr if ed.operands(inst).len() > 2 => false,
        _ if opcode.is_binary()
            || matches!(opcode, Opcode::FNeg | Opcode::GetElementPtr)
            || opcode.is_cast() && LANEWISE.contains(&opcode) =>
        {
            (0..ed.operands(inst).len()).any(|position| narrow_operand(ed, inst, position, demanded, depth))
        }
        _ => false,
    }
}

fn narrow_shuffle(ed: &mut Editor<'_>, shuffle: &Shuffle, demanded: Lanes, depth: u32) -> bool {
    let is_poison = |(input, lane): (Value, u32)| {
        super::lanes::scalar_at(ed, input, lane).is_some_and(|scalar| ed.ctx.is_poison(scalar))
    };
    let is_splat = shuffle.mask.iter().all(|&from| from == Some(0));
    let is_needed = |lane: u32| is_splat || demanded >> lane & 1 == 1 && !shuffle.source(lane).is_some_and(is_poison);
    let mask: Mask = (0..).zip(&shuffle.mask).map(|(lane, from)| from.filter(|_| is_needed(lane))).collect();
    if mask != shuffle.mask {
        let lane = |from: &Option<u32>| {
            from.map_or(ed.ctx.poison(truefold_ir::Type::I32), |from| {
                ed.ctx.small_int(truefold_ir::Type::I32, from.into())
            })
        };
        let mask = ed.ctx.aggregate(ed.ty(ed.operand(shuffle.inst, 2)), &mask.iter().map(lane).collect::<Vec<_>>());
        ed.set_operand(shuffle.inst, 2, mask);
        return true;
    }
    (0..2).any(|side| {
        let read = shuffle
            .taken()
            .filter(|&(_, from)| from / shuffle.width == side)
            .fold(0, |read: Lanes, (_, from)| read | 1 << (from % shuffle.width));
        narrow_operand(ed, shuffle.inst, side as usize, read, depth)
    })
}
