//! Building a vector in the order that a shuffle would give it.

use smallvec::SmallVec;
use truefold_ir::{Editor, Opcode, Operation, Value};

use super::lanes::{Shuffle, constant_lanes, index_constant, insert_of, lane_count, poison_like};

/// How many instructions may lie between the shuffle and a constant.
const MAX_DEPTH: u32 = 5;

/// A shuffle of what is computed from inserts and constants alone is that computation on other lanes.
pub(super) fn of_built_vector(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    (shuffle.is_unary() && can_reorder(ed, shuffle.inputs[0], shuffle, MAX_DEPTH))
        .then(|| reorder(ed, shuffle.inputs[0], shuffle))
}

fn can_reorder(ed: &Editor<'_>, value: Value, shuffle: &Shuffle, depth: u32) -> bool {
    let Some(inst) = value.as_inst().filter(|&inst| depth > 0 && ed.has_one_use(inst)) else {
        return constant_lanes(ed, value).is_some();
    };
    if let Some((base, _, lane)) = insert_of(ed, value) {
        return shuffle.taken().filter(|&(_, from)| from == lane).count() <= 1
            && can_reorder(ed, base, shuffle, depth - 1);
    }
    let opcode = ed.opcode(inst);
    let is_lanewise = match opcode {
        _ if opcode.is_int_division() => !shuffle.mask.contains(&None),
        Opcode::BitCast => false,
        _ => opcode.is_binary() || opcode.is_compare() || opcode.is_cast() || opcode == Opcode::GetElementPtr,
    };
    let can_follow = |&operand: &Value| !ed.ty(operand).is_vector() || can_reorder(ed, operand, shuffle, depth - 1);
    // The index of a field must stay a splat.
    let has_fields = opcode == Opcode::GetElementPtr && ed.operands(inst).len() > 2;
    is_lanewise
        && !has_fields
        && shuffle.mask.len() <= shuffle.width as usize
        && ed.operands(inst).iter().all(can_follow)
}

fn reorder(ed: &mut Editor<'_>, value: Value, shuffle: &Shuffle) -> Value {
    let Some(inst) = value.as_inst().filter(|_| lane_count(ed, value).is_some()) else {
        let (is_vector, poison) = (ed.ty(value).is_vector(), poison_like(ed, value));
        return if is_vector { ed.before(shuffle.inst).shuffle(value, poison, &shuffle.mask) } else { value };
    };
    if let Some((base, scalar, lane)) = insert_of(ed, value) {
        let base = reorder(ed, base, shuffle);
        let place = shuffle.taken().find(|&(_, from)| from == lane).map(|(to, _)| index_constant(ed, to));
        return place.map_or(base, |place| ed.before(inst).insert_element(base, scalar, place));
    }
    let (op, operands) = (*ed.op(inst), SmallVec::<[Value; 2]>::from_slice(ed.operands(inst)));
    let operands: SmallVec<[Value; 2]> = operands.into_iter().map(|operand| reorder(ed, operand, shuffle)).collect();
    let ty = ed.ctx.vector_type(ed.ctx.scalar_type(op.ty), shuffle.mask.len() as u32);
    ed.before(inst).build(Operation { ty, ..op }, &operands)
}
