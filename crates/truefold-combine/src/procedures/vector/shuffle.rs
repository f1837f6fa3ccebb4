//! `shufflevector`

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_ir::{Const, Editor, Flags, Inst, Opcode, Operation, Value, fold};
use truefold_transform::require;

use super::lanes::{Mask, Shuffle, constant_lanes, index_constant, insert_of, poison_like, scalar_at};
use crate::{Combiner, Rewrite};

/// How many shuffles a lane is followed through.
const MAX_DEPTH: usize = 4;

pub(super) fn idle_shuffle(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ty) = (&*cx.ed, cx.ed.ty(inst));
    if ed.ctx.is_undef_or_poison(ed.operand(inst, 2)) {
        return Some(ed.ctx.poison(ty).into());
    }
    let shuffle = Shuffle::of(ed, inst)?;
    let constants = (0..shuffle.mask.len() as u32).map(|lane| scalar_at(ed, inst.into(), lane)?.as_const());
    if let Some(lanes) = constants.collect::<Option<SmallVec<[Const; 16]>>>() {
        return Some(ed.ctx.aggregate(ty, &lanes).into());
    }
    let first = shuffle.inputs[0];
    let is_splat = |inner: Shuffle| inner.mask.iter().all(|&from| from.is_some() && from == inner.mask[0]);
    if shuffle.is_unary() && ed.ty(first) == ty && Shuffle::of(ed, first).is_some_and(is_splat) {
        return Some(first.into());
    }
    let trail = |lane| {
        std::iter::successors(shuffle.source(lane), |&(vector, lane)| Shuffle::of(ed, vector)?.source(lane))
            .take(MAX_DEPTH)
    };
    let (start, _) = shuffle.taken().next()?;
    let mut roots = trail(start).filter(|&(root, lane)| lane == start && ed.ty(root) == ty);
    roots
        .find(|&(root, _)| shuffle.taken().all(|(lane, _)| trail(lane).any(|step| step == (root, lane))))
        .map(|(root, _)| root.into())
}

pub(super) fn of_select(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let &[condition, yes, no] = cx.ed.operands(inst) else { return None };
    let lanes = constant_lanes(cx.ed, condition)?;
    let pick = |(lane, &truth): (u32, &Const)| {
        Some(Some(lane + if cx.ctx.as_int(truth)?.is_one() { 0 } else { lanes.len() as u32 }))
    };
    let mask = (0..).zip(&lanes).map(pick).collect::<Option<Mask>>()?;
    Some(cx.ed.before(inst).shuffle(yes, no, &mask).into())
}

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    const FOLDS: [fn(&mut Editor<'_>, &Shuffle) -> Option<Value>; 8] = [
        order_inputs,
        of_insert,
        of_shuffles,
        blend_of_operators,
        of_unary_operators,
        narrow_select,
        as_truncation,
        super::reorder::of_built_vector,
    ];
    let shuffle = Shuffle::of(cx.ed, inst)?;
    if regroups_lanes(&shuffle) && !cx.facts.is_not_undef(cx.ed, shuffle.inputs[0], inst) {
        return None;
    }
    FOLDS.iter().find_map(|fold| fold(cx.ed, &shuffle)).map(Rewrite::from)
}

/// Whether both inputs are one instruction, and reading only one would part lanes that now come from the same use. A
/// lane that is taken again counts as another use, and may see another value of an `undef`.
fn regroups_lanes(shuffle: &Shuffle) -> bool {
    let ([first, second], width) = (shuffle.inputs, shuffle.width);
    let parts = || {
        let mut seen = FxHashSet::default();
        let firsts: Vec<_> = shuffle.taken().map(|(_, from)| from).filter(|&from| seen.insert(from)).collect();
        let is_group = [false, true].map(|side| firsts.iter().filter(|&&from| (from >= width) == side).count() > 1);
        seen.clear();
        firsts.iter().any(|&from| !seen.insert(from % width) && is_group[usize::from(from >= width)])
    };
    first == second && first.as_inst().is_some() && parts()
}

/// One input is the first, and a blend takes its first lane from the first.
fn order_inputs(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    let ([first, second], width) = (shuffle.inputs, shuffle.width);
    let starts_second = shuffle.is_blend() && shuffle.mask[0] >= Some(width) && !ed.ctx.is_undef_or_poison(second);
    let (inputs, step) = match () {
        () if first == second && !ed.ctx.is_poison(second) => ([first, poison_like(ed, first)], width),
        () if ed.ctx.is_undef_or_poison(first) && !ed.ctx.is_undef_or_poison(second) || starts_second => {
            ([second, first], 2 * width)
        }
        () => return None,
    };
    let mask: Mask = shuffle.mask.iter().map(|from| from.map(|from| (from + width) % step)).collect();
    Some(ed.before(shuffle.inst).shuffle(inputs[0], inputs[1], &mask))
}

/// A shuffle that takes one inserted scalar is an insert, and a splat is of lane zero.
fn of_insert(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    let (inst, width) = (shuffle.inst, shuffle.width);
    (0..2).find_map(|side: u32| {
        let (input, other) = (shuffle.inputs[side as usize], shuffle.inputs[1 - side as usize]);
        let (base, scalar, at) = insert_of(ed, input)?;
        let inserted = side * width + at;
        if at != 0
            && side == 0
            && ed.has_one_use(input)
            && ed.ctx.is_poison(base)
            && shuffle.taken().all(|(_, from)| from == inserted)
            && shuffle.taken().count() > 1
        {
            let (poison, zero) = (poison_like(ed, inst.into()), index_constant(ed, 0));
            let mask: Mask = shuffle.mask.iter().map(|from| from.map(|_| 0)).collect();
            let mut build = ed.before(inst);
            let single = build.insert_element(poison, scalar, zero);
            return Some(build.shuffle(single, poison, &mask));
        }
        let mut moved = shuffle.taken().filter(|&(lane, from)| from != (1 - side) * width + lane);
        let (lane, _) = moved.next().filter(|&(_, from)| from == inserted && moved.next().is_none())?;
        let (lane, is_alone) = (index_constant(ed, lane), shuffle.taken().count() == 1);
        let into = if is_alone {
            poison_like(ed, inst.into())
        } else {
            Some(other).filter(|&other| ed.ty(other) == ed.ty(inst))?
        };
        Some(ed.before(inst).insert_element(into, scalar, lane))
    })
}

/// Shuffles join where the result is of a kind that one of them was: no new pattern of lanes is asked of a target.
fn of_shuffles(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    let inner = shuffle.inputs.map(|input| Shuffle::of(ed, input));
    let through = match &inner {
        [Some(first), Some(second)] if rejoins(shuffle, [first, second]) => [true, true],
        [Some(first), _] if shuffle.is_resize() && ed.has_one_use(first.inst) => [true, false],
        [Some(first), _]
            if shuffle.is_unary()
                && (first.is_resize() && first.mask.len() > first.width as usize
                    || is_splat(shuffle)
                    || is_splat(first)) =>
        {
            [true, false]
        }
        [Some(first), Some(second)]
            if [first, second].iter().all(|it| it.is_resize() && it.mask.len() > it.width as usize) =>
        {
            [true, true]
        }
        [Some(first), _] if shuffle.is_blend() && first.is_blend() && first.inputs.contains(&shuffle.inputs[1]) => {
            [true, false]
        }
        [_, Some(second)] if shuffle.is_blend() && second.is_blend() && second.inputs.contains(&shuffle.inputs[0]) => {
            [false, true]
        }
        _ => return None,
    };
    let source = |from: u32| {
        let (side, lane) = ((from / shuffle.width) as usize, from % shuffle.width);
        inner[side]
            .as_ref()
            .filter(|_| through[side])
            .map_or(Some((shuffle.inputs[side], lane)), |inner| inner.source(lane))
    };
    let sources: SmallVec<[_; 16]> = shuffle.mask.iter().map(|from| from.and_then(source)).collect();
    let (first, _) = sources.iter().find_map(|source| *source)?;
    let second = sources
        .iter()
        .flatten()
        .map(|&(input, _)| input)
        .find(|&input| input != first)
        .unwrap_or(poison_like(ed, first));
    let width = super::lanes::lane_count(ed, first).filter(|_| ed.ty(first) == ed.ty(second))?;
    require(sources.iter().flatten().all(|&(input, _)| input == first || input == second))?;
    let mask: Mask = sources
        .iter()
        .map(|source| source.map(|(input, lane)| lane + if input == first { 0 } else { width }))
        .collect();
    Some(ed.before(shuffle.inst).shuffle(first, second, &mask))
}

/// Whether a shuffle puts two pieces of one vector back in their places.
fn rejoins(shuffle: &Shuffle, pieces: [&Shuffle; 2]) -> bool {
    let source = |from: u32| pieces[(from / shuffle.width) as usize].source(from % shuffle.width);
    shuffle.taken().all(|(lane, from)| source(from) == Some((pieces[0].inputs[0], lane)))
}

fn is_splat(shuffle: &Shuffle) -> bool {
    shuffle.mask.iter().all(|&from| from == shuffle.mask[0])
}

/// A value as one operator with a constant: the operation, the variable, the constant, and whether that is on the left.
fn with_constant(ed: &Editor<'_>, value: Value) -> Option<(Operation, Value, Value, bool)> {
    let inst = value.as_inst().filter(|&inst| ed.opcode(inst).is_binary())?;
    let (op, &[a, b]) = (*ed.op(inst), ed.operands(inst)) else { return None };
    if b.is_const() { Some((op, a, b, false)) } else { a.is_const().then_some((op, b, a, true)) }
}

/// The same, as the more general operator that a shift, a disjoint `or` or a negation is a case of.
fn as_general(
    ed: &Editor<'_>,
    (op, x, constant, is_left): (Operation, Value, Value, bool),
) -> Option<(Operation, Value, Value, bool)> {
    let number = |number| ed.ctx.small_int(op.ty, number);
    let is_zero =
        |lanes: SmallVec<[Const; 16]>| lanes.iter().all(|&lane| ed.ctx.is_zero(lane) || ed.ctx.is_poison(lane));
    let (opcode, flags, constant) = match op.opcode {
        Opcode::Shl if !is_left => {
            let factor = fold::operation(ed.ctx, &op.with_flags(Flags::NONE), &[number(1), constant.as_const()?])?;
            (Opcode::Mul, op.flags & Flags::NUW, factor.into())
        }
        Opcode::Or if op.flags.contains(Flags::DISJOINT) => (Opcode::Add, Flags::NO_WRAP, constant),
        Opcode::Sub if is_left && is_zero(constant_lanes(ed, constant)?) => {
            (Opcode::Mul, op.flags & Flags::NSW, number(-1).into())
        }
        _ => return None,
    };
    Some((Operation::new(opcode, op.ty).with_flags(flags), x, constant, false))
}

/// A blend of one operator with two constants is that operator with their blend. A bare value has the identity.
fn blend_of_operators(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    use Opcode::*;
    let (ctx, ty, [a, b]) = (ed.ctx, ed.ty(shuffle.inst), shuffle.inputs);
    require(shuffle.is_blend())?;
    let bare = |(op, x, _, is_left): (Operation, Value, Value, bool), value: Value| {
        let identity = match op.opcode {
            Add | Sub | Or | Xor | Shl | LShr | AShr => 0,
            Mul | UDiv | SDiv => 1,
            opcode => (opcode == And).then_some(-1)?,
        };
        (x == value && !is_left).then(|| (op, x, ctx.small_int(ty, identity).into(), false))
    };
    let (first, second) = (with_constant(ed, a), with_constant(ed, b));
    let pair = first.and_then(|it| Some((it, bare(it, b)?))).or(second.and_then(|it| Some((bare(it, a)?, it))));
    let (mut first, mut second) = pair.or(first.zip(second))?;
    if first.0.opcode != second.0.opcode {
        (first, second) =
            as_general(ed, first).map(|it| (it, second)).or_else(|| Some((first, as_general(ed, second)?)))?;
    }
    let ((op, x, left, is_left), (other, y, right, is_also_left)) = (first, second);
    let pays = x == y || ed.has_one_use(a) || ed.has_one_use(b);
    require(
        pays && (op.opcode, is_left) == (other.opcode, is_also_left)
            && constant_lanes(ed, left).and(constant_lanes(ed, right)).is_some(),
    )?;
    // A lane that was poison must not divide by poison.
    let mask: Mask =
        (0..).zip(&shuffle.mask).map(|(lane, from)| from.or(op.opcode.is_int_division().then_some(lane))).collect();
    let mut build = ed.before(shuffle.inst);
    let (constant, value) = (build.shuffle(left, right, &mask), if x == y { x } else { build.shuffle(x, y, &mask) });
    Some(
        build
            .build(op.with_flags(op.flags & other.flags), &if is_left { [constant, value] } else { [value, constant] }),
    )
}

/// A negation or a narrowing conversion of both inputs comes after the shuffle.
fn of_unary_operators(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    use Opcode::*;
    let first = shuffle.inputs[0].as_inst()?;
    let (op, source) = (*ed.op(first), *ed.operands(first).first()?);
    let widens =
        ed.ctx.size_in_bits(ed.ctx.scalar_type(ed.ty(source))) <= ed.ctx.size_in_bits(ed.ctx.scalar_type(op.ty));
    let is_conversion = matches!(op.opcode, FPToSI | FPToUI | SIToFP | UIToFP)
        && widens
        && shuffle.mask.len() <= shuffle.width as usize;
    let drops_lanes = shuffle.is_unary() && shuffle.mask.len() < shuffle.width as usize;
    require(op.opcode == FNeg || is_conversion || matches!(op.opcode, ZExt | SExt) && drops_lanes)?;
    let (other, flags) = match ed.defined_by(shuffle.inputs[1], op.opcode) {
        Some(second)
            if ed.ty(ed.operand(second, 0)) == ed.ty(source) && (ed.has_one_use(first) || ed.has_one_use(second)) =>
        {
            // An instruction that stays has chosen the signs of its zeros for all its users.
            let has_chosen = |inst| !ed.has_one_use(inst) && ed.flags(inst).contains(Flags::NSZ);
            require(!has_chosen(first) && !has_chosen(second))?;
            (ed.operand(second, 0), op.flags & ed.flags(second))
        }
        None if shuffle.is_unary()
            && ed.has_one_use(first)
            && (op.opcode == FNeg || shuffle.mask.len() < shuffle.width as usize) =>
        {
            (poison_like(ed, source), op.flags)
        }
        _ => return None,
    };
    let (ty, mut build) = (ed.ty(shuffle.inst), ed.before(shuffle.inst));
    let shuffled = build.shuffle(source, other, &shuffle.mask);
    Some(build.build(Operation { ty, flags, ..op }, &[shuffled]))
}

/// A select on a condition that was padded is made on the lanes that are kept.
fn narrow_select(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    let select = ed
        .defined_by(shuffle.inputs[0], Opcode::Select)
        .filter(|&select| shuffle.is_resize() && ed.has_one_use(select))?;
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let padded = Shuffle::of(ed, condition)
        .filter(|it| it.is_resize() && it.width as usize == shuffle.mask.len() && ed.has_one_use(condition))?;
    let (poison, mut build) = (poison_like(ed, yes), ed.before(shuffle.inst));
    let [yes, no] = [yes, no].map(|arm| build.shuffle(arm, poison, &shuffle.mask));
    Some(build.select(padded.inputs[0], yes, no))
}

/// The low part of each lane of a `bitcast` is a truncation.
fn as_truncation(ed: &mut Editor<'_>, shuffle: &Shuffle) -> Option<Value> {
    let (source, ty) = (ed.operand(ed.defined_by(shuffle.inputs[0], Opcode::BitCast)?, 0), ed.ty(shuffle.inst));
    let count = super::lanes::lane_count(ed, source)
        .filter(|&count| count as usize == shuffle.mask.len() && count < shuffle.width)?;
    let parts = ed
        .ctx
        .lane_width(ed.ty(source))?
        .checked_div(ed.ctx.lane_width(ty)?)
        .filter(|parts| parts * count == shuffle.width)?;
    let low = if ed.ctx.layout().big_endian { parts - 1 } else { 0 };
    shuffle
        .taken()
        .all(|(lane, from)| from == lane * parts + low)
        .then(|| ed.before(shuffle.inst).cast(Opcode::Trunc, Flags::NONE, source, ty))
}

pub(super) fn select_before_blend(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let &[condition, yes, no] = ed.operands(select) else { return None };
    let (arm, blend, shared) = [(yes, no), (no, yes)].into_iter().enumerate().find_map(|(arm, (blend, other))| {
        let blend =
            Shuffle::of(ed, blend).filter(|it| it.is_blend() && !it.mask.contains(&None) && ed.has_one_use(it.inst))?;
        let shared = blend.inputs.iter().position(|&input| input == other)?;
        Some((arm, blend, shared))
    })?;
    require(!condition.is_const() && !blend.inputs[1 - shared].is_const())?;
    let (mut arms, mut inputs, mut build) = ([yes, no], blend.inputs, ed.before(select));
    arms[arm] = inputs[1 - shared];
    inputs[1 - shared] = build.select(condition, arms[0], arms[1]);
    Some(build.shuffle(inputs[0], inputs[1], &blend.mask).into())
}
