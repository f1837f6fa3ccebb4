//! Operations on shuffled operands.

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Const, Editor, Inst, Opcode, Operation, Value};
use truefold_transform::require;

use super::lanes::{Shuffle, constant_lanes, poison_like};
use crate::{Combiner, Rewrite};

pub(super) fn shuffle_last(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (op, ed, ctx) = (*cx.ed.op(inst), &mut *cx.ed, cx.ctx);
    require(op.ty.is_vector())?;
    if let Some(joined) = of_pairs(ed, inst) {
        return Some(joined.into());
    }
    let shuffle = ed.arguments(inst).iter().find_map(|&operand| Shuffle::of(ed, operand)).filter(Shuffle::is_unary)?;
    let is_splat = shuffle.mask.iter().all(|&from| from == shuffle.mask[0]);
    let keeps_length = shuffle.mask.len() == shuffle.width as usize;
    let is_wanted = match op.opcode {
        Opcode::Trunc => is_splat && shuffle.mask.len() >= shuffle.width as usize,
        Opcode::FPTrunc | Opcode::FPToSI | Opcode::FPToUI => false,
        Opcode::BitCast => false,
        opcode if opcode.is_cast() => keeps_length && ctx.size_in_bits(op.ty) == ctx.size_in_bits(ed.ty(shuffle.inst)),
        // Lanes that the shuffle dropped are computed too.
        _ => is_speculatable(ed, inst) && op.call().is_none_or(|call| call.attrs == Default::default()),
    };
    let is_shuffle = |&&operand: &&Value| ed.defined_by(operand, Opcode::ShuffleVector).is_some();
    let pays =
        ed.arguments(inst).iter().filter(is_shuffle).any(|&operand| ed.users(operand).take(4).all(|user| user == inst));
    require(is_wanted && pays)?;
    let unshuffled = |&operand: &Value| match Shuffle::of(ed, operand) {
        Some(other) => (other.mask == shuffle.mask && other.width == shuffle.width).then_some(other.inputs[0]),
        None if !ed.ty(operand).is_vector() => Some(operand),
        None => constant_before(ed, operand, &shuffle, op.opcode)
            .filter(|_| is_splat || !op.opcode.is_compare())
            .map(Value::from),
    };
    let operands = ed.arguments(inst).iter().map(unshuffled).collect::<Option<SmallVec<[Value; 3]>>>()?;
    let ty = ctx.vector_type(ctx.scalar_type(op.ty), shuffle.width);
    let (intrinsic, mut build) = (ed.intrinsic_of(inst), ed.before(inst));
    let result = match intrinsic {
        Some(id) => {
            build.intrinsic(op.flags, id, &[ty, build.ty(operands[0])][..id.overload_count()], &operands).into()
        }
        None => build.build(Operation { ty, ..op }, &operands),
    };
    let poison = poison_like(ed, result);
    Some(ed.before(inst).shuffle(result, poison, &shuffle.mask).into())
}

/// The constant that the shuffle turns into this one.
fn constant_before(ed: &Editor<'_>, constant: Value, shuffle: &Shuffle, opcode: Opcode) -> Option<Const> {
    let (ctx, lanes) = (ed.ctx, constant_lanes(ed, constant)?);
    require(shuffle.width as usize <= lanes.len() || opcode.is_compare())?;
    let (poison, mut before) = (ctx.poison(ctx.const_type(lanes[0])), SmallVec::<[Option<Const>; 16]>::new());
    before.resize(shuffle.width as usize, None);
    for (lane, from) in shuffle.taken().filter(|&(lane, _)| lanes[lane as usize] != poison) {
        require(*before[from as usize].get_or_insert(lanes[lane as usize]) == lanes[lane as usize])?;
    }
    let filler = match opcode {
        _ if opcode.is_int_division() || opcode.is_compare() => before.iter().find_map(|lane| *lane)?,
        _ if opcode.is_shift() => ctx.zero(ctx.const_type(poison)),
        _ => poison,
    };
    let before: SmallVec<[Const; 16]> = before.iter().map(|lane| lane.unwrap_or(filler)).collect();
    Some(ctx.aggregate(ctx.vector_type(ctx.const_type(poison), shuffle.width), &before))
}

/// An operator on two shuffles with one mask: of two concatenations it is done on the halves, and of a blend and its
/// opposite on the blended vectors.
fn of_pairs(ed: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (op, &[a, b]) = (*ed.op(inst), ed.operands(inst)) else { return None };
    let (left, right) = Shuffle::of(ed, a).filter(|_| op.opcode.is_binary()).zip(Shuffle::of(ed, b))?;
    let [first, second] = left.inputs;
    let is_opposite = |lane| {
        [(left.source(lane), right.source(lane))].iter().all(|pair| {
        matches!(*pair, (Some((x, _)), Some((y, _))) if [x, y] == [first, second] || [y, x] == [first, second])
    })
    };
    if op.opcode.is_commutative() && left.is_blend() && right.is_blend() && (0..left.width).all(is_opposite) {
        return Some(ed.before(inst).build(op, &left.inputs));
    }
    let concatenates =
        left.mask.len() == 2 * left.width as usize && left.taken().all(|(lane, from)| lane == from) && !left.is_unary();
    require(
        concatenates
            && left.mask == right.mask
            && left.width == right.width
            && ed.has_one_use(a)
            && ed.has_one_use(b)
            && (!left.mask.contains(&None) || is_speculatable(ed, inst)),
    )?;
    let (ty, mut build) = (ed.ty(first), ed.before(inst));
    let [low, high] = [0, 1].map(|side| build.build(Operation { ty, ..op }, &[left.inputs[side], right.inputs[side]]));
    Some(build.shuffle(low, high, &left.mask))
}
