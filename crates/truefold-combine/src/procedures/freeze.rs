//! Removing `freeze`, or moving it to where the poison comes from.

use smallvec::SmallVec;
use truefold_analysis::can_create_poison;
use truefold_ir::{Const, Inst, Opcode, Position, Use, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// A value with more uses than this keeps its other uses unfrozen.
const MAX_USES: usize = 256;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // freeze %x, where %x is `noundef`  =>  %x
        name: "freeze_of_defined",
        about: "A value that is neither `undef` nor poison needs no `freeze`.",
        llvm: &["simplifyFreezeInst"],
        on: On::Opcodes(&[Opcode::Freeze]),
        stage: Stage::Simplify,
        run: |cx, freeze| {
            let value = cx.ed.operand(freeze, 0);
            cx.facts.is_well_defined(cx.ed, value, freeze).then(|| value.into())
        },
    },
    Procedure {
        // freeze (add nsw %x, 1)  =>  add (freeze %x), 1
        name: "move_freeze",
        about: "A `freeze` picks a constant, goes to the one operand that needs it, or serves a value's other uses too.",
        llvm: &["pushFreezeToPreventPoisonFromPropagating", "freezeOtherUses"],
        on: On::Opcodes(&[Opcode::Freeze]),
        stage: Stage::Combine,
        run: |cx, freeze| {
            pick_constant(cx, freeze).or_else(|| push_to_operand(cx, freeze)).or_else(|| share(cx, freeze))
        },
    },
];

fn pick_constant(cx: &mut Combiner<'_, '_>, freeze: Inst) -> Option<Rewrite> {
    let (ed, ctx, ty) = (&*cx.ed, cx.ctx, cx.ed.ty(freeze));
    let constant = ed.operand(freeze, 0).as_const()?;
    // A shuffle of a frozen `undef` tells a back end that its lanes do not matter.
    require(ed.users(freeze).all(|user| ed.opcode(user) != Opcode::ShuffleVector))?;
    let wish = |Use { user, position }| match ed.opcode(user) {
        Opcode::Or => ctx.small_int(ty, -1),
        Opcode::Select if position == 0 && ed.operand(user, 1).is_const() => ctx.small_int(ty, -1),
        Opcode::Select if position > 0 => ed
            .operand(user, 3 - position)
            .as_const()
            .filter(|&other| ctx.is_well_defined(other))
            .unwrap_or(ctx.zero(ty)),
        _ => ctx.zero(ty),
    };
    if ctx.is_undef_or_poison(constant) {
        let mut wishes = ed.uses(freeze).map(wish);
        return Some(wishes.next().filter(|&first| wishes.all(|other| other == first)).unwrap_or(ctx.zero(ty)).into());
    }
    let lanes = ctx.const_operands(constant);
    let defined = || lanes.iter().copied().filter(|&lane| !ctx.is_undef_or_poison(lane));
    require(ty.is_vector() && !lanes.is_empty() && defined().all(|lane| ctx.is_well_defined(lane)))?;
    let filler =
        defined().next().filter(|&first| defined().all(|lane| lane == first)).unwrap_or(ctx.zero(ctx.scalar_type(ty)));
    let filled: SmallVec<[Const; 8]> =
        lanes.iter().map(|&lane| if ctx.is_undef_or_poison(lane) { filler } else { lane }).collect();
    Some(ctx.aggregate(ty, &filled).into())
}

fn push_to_operand(cx: &mut Combiner<'_, '_>, freeze: Inst) -> Option<Rewrite> {
    let inst = cx.ed.operand(freeze, 0).as_inst().filter(|&inst| cx.ed.has_one_use(inst))?;
    let is_phi = cx.ed.opcode(inst) == Opcode::Phi;
    require(
        is_phi
            || (cx.ed.opcode(inst).is_pure() || cx.ed.intrinsic_of(inst).is_some())
                && !can_create_poison(cx.ed, inst, false),
    )?;
    let mut doubtful: Option<(Value, Inst)> = None;
    for position in (0..cx.ed.operands(inst).len()).step_by(if is_phi { 2 } else { 1 }) {
        let operand = cx.ed.operand(inst, position);
        let at = if is_phi { cx.ed.terminator(cx.ed.operand(inst, position + 1).as_block()?)? } else { inst };
        let is_callee = position == 0 && cx.ed.opcode(inst) == Opcode::Call;
        if !is_callee
            && !cx.facts.is_well_defined(cx.ed, operand, at)
            && *doubtful.get_or_insert((operand, at)) != (operand, at)
        {
            return None;
        }
    }
    if let Some((operand, at)) = doubtful {
        let (from, block) = (cx.ed.block_of(at), cx.ed.block_of(inst));
        let is_safe_edge = operand != at.into()
            && cx.ed.jump_target(at).is_some()
            && !cx.facts.dominators(cx.ed).dominates(block, from);
        require(!is_phi || is_safe_edge)?;
        let frozen = cx.ed.before(at).freeze(operand);
        if frozen.as_inst().is_some() {
            cx.ed.derive_name(frozen, operand, ".fr");
        }
        for position in 0..cx.ed.operands(inst).len() {
            if cx.ed.operand(inst, position) == operand && (!is_phi || cx.ed.operand(inst, position + 1) == from.into())
            {
                cx.ed.set_operand(inst, position, frozen);
            }
        }
    }
    cx.ed.drop_promises(inst);
    Some(inst.into())
}

/// Every use of a value may as well see it frozen, and then they all agree.
fn share(cx: &mut Combiner<'_, '_>, freeze: Inst) -> Option<Rewrite> {
    let value = cx.ed.operand(freeze, 0);
    require(!value.is_const() && !cx.ed.has_one_use(value) && cx.ed.uses(value).nth(MAX_USES).is_none())?;
    let ed = &*cx.ed;
    let place = match value.as_inst() {
        None => {
            ed.insts(ed.entry()).find(|&inst| ed.opcode(inst) != Opcode::Alloca || !ed.operand(inst, 0).is_const())?
        }
        Some(phi) if ed.opcode(phi) == Opcode::Phi => ed.first_insertion_point(ed.block_of(phi))?,
        Some(inst) => ed.insts_after(inst).next()?,
    };
    // A pad stands above the first place that is open to the `freeze`.
    let is_above = |user| ed.opcode(user).is_pad() && ed.parent(user) == ed.parent(place);
    let others: SmallVec<[Use; 8]> =
        ed.uses(value).filter(|used| used.user != freeze && !is_above(used.user)).collect();
    others.first()?;
    cx.ed.move_to(freeze, Position::Before(place));
    others.into_iter().for_each(|used| cx.ed.set_operand(used.user, used.position, freeze));
    Some(Rewrite::Done)
}
