//! Computing the `not` of a value without an instruction for it.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, logical, not};
use truefold_ir::{Detail, Editor, Flags, Inst, Intrinsic, Opcode, Position, Value};

/// How deep into an expression a `not` is pushed.
const MAX_DEPTH: u32 = 6;

/// What inverting a value costs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gain {
    /// The inverse has as many instructions.
    Even,
    /// The inverse does without a `not`.
    ShedsNot,
}

/// What is gained if the one user of a value takes its inverse, unless that costs an instruction.
pub(super) fn gain(ed: &Editor<'_>, value: Value) -> Option<Gain> {
    gain_within(ed, value, MAX_DEPTH)
}

/// Whether the inverse of a value does without a `not`.
#[inline]
pub(super) fn sheds_not(ed: &Editor<'_>, value: Value) -> bool {
    let may_have_one =
        |inst| ed.opcode(inst) == Opcode::Xor || ed.has_one_use(inst) && inverted_operands(ed, inst).is_some();
    value.as_inst().is_some_and(may_have_one) && gain(ed, value) == Some(Gain::ShedsNot)
}

fn gain_within(ed: &Editor<'_>, value: Value, depth: u32) -> Option<Gain> {
    if let Some(constant) = value.as_const() {
        return (!ed.ctx.may_be_poison_itself(constant) && is_plain(ed, value)).then_some(Gain::Even);
    }
    if ed.matches(value, not(any)).is_some() {
        return Some(Gain::ShedsNot);
    }
    let inst = value.as_inst().filter(|&inst| depth > 0 && ed.has_one_use(inst))?;
    let below = if ed.opcode(inst) == Opcode::Phi { 0 } else { depth - 1 };
    let operand = |position: usize| gain_within(ed, ed.operand(inst, position), below);
    match inverted_operands(ed, inst)? {
        Needs::Either => operand(1).or_else(|| operand(0)),
        Needs::All(mut positions) => {
            positions.try_fold(Gain::Even, |gain, position| Some(gain.max(operand(position)?)))
        }
    }
}

/// Whether each lane of a constant is a number, `undef` or poison, so that arithmetic on it folds.
pub(super) fn is_plain(ed: &Editor<'_>, constant: Value) -> bool {
    let is_lane = |lane: Value| ed.ctx.as_int(lane).is_some() || ed.ctx.is_undef_or_poison(lane);
    let lanes = constant.as_const().map_or(&[][..], |constant| ed.ctx.const_operands(constant));
    is_lane(constant)
        || ed.ty(constant).is_vector() && !lanes.is_empty() && lanes.iter().all(|&lane| is_lane(lane.into()))
}

/// The operands that must be inverted for an instruction's inverse.
enum Needs {
    Either,
    All(std::iter::StepBy<std::ops::Range<usize>>),
}

#[inline]
fn inverted_operands(ed: &Editor<'_>, inst: Inst) -> Option<Needs> {
    let (positions, step) = match ed.opcode(inst) {
        Opcode::Add | Opcode::Xor => return Some(Needs::Either),
        Opcode::ICmp | Opcode::FCmp => (0..0, 1),
        Opcode::Sub | Opcode::AShr | Opcode::SExt | Opcode::Trunc => (0..1, 1),
        Opcode::ZExt if ed.flags(inst).contains(Flags::NNEG) => (0..1, 1),
        Opcode::And | Opcode::Or => (0..2, 1),
        Opcode::Select if ed.matches(inst, logical(Opcode::And)).is_some() => (0..2, 1),
        Opcode::Select if ed.matches(inst, logical(Opcode::Or)).is_some() => (0..3, 2),
        Opcode::Select => (1..3, 1),
        Opcode::Phi => (0..ed.operands(inst).len(), 2),
        _ => (opposite_extreme(ed.intrinsic_of(inst)?).map(|_| 1..3)?, 1),
    };
    Some(Needs::All(positions.step_by(step)))
}

fn opposite_extreme(id: Intrinsic) -> Option<Intrinsic> {
    Some(match id {
        Intrinsic::UMIN => Intrinsic::UMAX,
        Intrinsic::UMAX => Intrinsic::UMIN,
        Intrinsic::SMIN => Intrinsic::SMAX,
        Intrinsic::SMAX => Intrinsic::SMIN,
        _ => return None,
    })
}

/// `and` or `or` of two conditions, in either spelling.
pub(super) fn logic_of(ed: &Editor<'_>, inst: Inst) -> Option<(Opcode, [Value; 2])> {
    [Opcode::And, Opcode::Or].into_iter().find_map(|opcode| Some((opcode, ed.matches(inst, logical(opcode))?.into())))
}

/// De Morgan's law: builds, before `at`, the inverse of `inst`, which is a `join`, from the inverses of its operands.
pub(super) fn dual(ed: &mut Editor<'_>, inst: Inst, join: Opcode, [a, b]: [Value; 2], at: Inst) -> Value {
    let (ctx, ty, is_select) = (ed.ctx, ed.ty(inst), ed.opcode(inst) == Opcode::Select);
    let mut build = ed.before(at);
    match join {
        Opcode::And if is_select => build.select(a, ctx.small_int(ty, -1), b),
        _ if is_select => build.select(a, b, ctx.zero(ty)),
        Opcode::And => build.or(a, b),
        _ => build.and(a, b),
    }
}

/// Builds, before `at`, the inverse of a value that has a gain.
pub(super) fn invert(ed: &mut Editor<'_>, value: Value, at: Inst) -> Value {
    invert_within(ed, value, at, MAX_DEPTH)
}

fn invert_within(ed: &mut Editor<'_>, value: Value, at: Inst, depth: u32) -> Value {
    if let Some(inverse) = ed.matches(value, not(any)) {
        return inverse;
    }
    let Some((inst, needs)) = value.as_inst().and_then(|inst| Some((inst, inverted_operands(ed, inst)?))) else {
        return ed.before(at).not(value);
    };
    let (op, mut operands) = (*ed.op(inst), SmallVec::<[Value; 4]>::from_slice(ed.operands(inst)));
    let below = depth.saturating_sub(1);
    let positions = match needs {
        Needs::All(positions) => positions,
        Needs::Either => {
            if gain_within(ed, operands[1], below).is_some() {
                operands.swap(0, 1);
            }
            (0..1).step_by(1)
        }
    };
    let join = logic_of(ed, inst).map(|(join, _)| join);
    positions.for_each(|position| operands[position] = invert_within(ed, operands[position], at, below));
    let intrinsic = ed.intrinsic_of(inst).and_then(opposite_extreme);
    let mut build = ed.before(at);
    match (op.opcode, &operands[..]) {
        (Opcode::Add, &[a, b]) => build.sub(a, b),
        (Opcode::Sub, &[a, b]) => build.add(a, b),
        (Opcode::And | Opcode::Or, &[a, b]) => dual(ed, inst, op.opcode, [a, b], at),
        (Opcode::ZExt, &[a]) => build.sext(a, op.ty),
        (Opcode::Select, &[a, b, _]) if join == Some(Opcode::And) => dual(ed, inst, Opcode::And, [a, b], at),
        (Opcode::Select, &[a, _, b]) if join == Some(Opcode::Or) => dual(ed, inst, Opcode::Or, [a, b], at),
        (Opcode::Phi, _) => ed.builder(Position::Before(inst), ed.location(inst)).insert(op, &operands).into(),
        _ if let Some(id) = intrinsic => build.intrinsic(Flags::NONE, id, &[op.ty], &operands[1..]).into(),
        _ if let Some(predicate) = op.predicate() => {
            build.build(op.with_detail(Detail::Compare(predicate.inverse())), &operands)
        }
        _ => build.build(op.with_flags(Flags::NONE), &operands),
    }
}
