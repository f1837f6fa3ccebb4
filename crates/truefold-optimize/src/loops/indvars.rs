//! `indvars`: simplifies what a loop's induction variables decide.
//!
//! - A compare that comes out the same in every iteration, such as a bounds check, becomes a constant.
//! - A use after the loop gets a formula, where that lets the variable or the whole loop go.
//! - A variable that is extended to index memory becomes wide itself: see [`super::widen`].
//! - A load of what the iteration before stored becomes a phi: see [`super::forward`].
//! - The last test becomes `!=`, which the back end can apply to any of the variables, and so drop the counter.

use smallvec::SmallVec;
use truefold_analysis::induction::{Induction, Linear, View};
use truefold_analysis::memory::Aliases;
use truefold_ir::{Block, Detail, Editor, Flags, Inst, Opcode, Position, Predicate, Type, Use, Value, require};

use super::deletion::is_idle;
use super::forward::forward_stores;
use super::shared::{LoopView, Stream, each_loop, expand_count, expand_value};
use super::widen::widen;

pub(super) fn run(editor: &mut Editor<'_>) {
    let mut aliases = Aliases::default();
    each_loop(editor, |editor, view| {
        let mut induction = view.induction(editor)?;
        view.phis(editor).into_iter().for_each(|phi| _ = infer_flags(editor, &mut induction, phi));
        if decide_compares(editor, view, &mut induction) {
            // With fewer exits, more is known.
            view.comes_again = true;
            return Some(());
        }
        // Nothing is erased while the analysis is in use: its sums may name any value.
        let mut spent = Vec::new();
        rewrite_exit_values(editor, view, &mut induction, &mut spent);
        forward_stores(editor, view, &mut induction, &mut aliases, &mut spent);
        let ends_exactly = ends_exactly(editor, view, &mut induction).is_some();
        widen(editor, view, &mut induction, &mut spent);
        if ends_exactly {
            test_for_equality(editor, view);
        }
        spent.into_iter().for_each(|inst| editor.erase_if_dead(inst));
        erase_idle_variables(editor, view);
        Some(())
    });
}

/// Marks a variable's step with the ways in which it does not wrap, so that this is known once the guards are gone.
fn infer_flags(editor: &mut Editor<'_>, induction: &mut Induction, phi: Inst) -> Option<()> {
    let next = editor.defined_by(induction.arms(editor, phi)?.1, Opcode::Add)?;
    let step = editor.ctx.as_int(editor.operand(next, 1)).filter(|_| editor.operand(next, 0) == phi.into())?;
    for (flag, signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
        if !editor.flags(next).contains(flag)
            && (signed || !step.is_negative())
            && let Some(sum) = induction.sum(editor, phi.into(), View::exact(signed))
            && induction.fits(&sum.plus(step.to_i128()?)?, step.width(), signed)
        {
            editor.add_flags(next, flag);
        }
    }
    Some(())
}

/// Returns whether any compare was decided.
fn decide_compares(editor: &mut Editor<'_>, view: &LoopView, induction: &mut Induction) -> bool {
    let compares = view.insts(editor).filter(|&inst| editor.opcode(inst) == Opcode::ICmp && editor.is_used(inst));
    let decided: Vec<(Inst, bool)> = compares.filter_map(|it| Some((it, induction.decide(editor, it)?))).collect();
    for &(compare, truth) in &decided {
        let users: SmallVec<[Inst; 2]> = editor.users(compare).collect();
        editor.replace_uses(compare, editor.ctx.bool(truth));
        editor.erase_if_dead(compare);
        for user in users {
            if let Some(block) =
                editor.parent(user).filter(|&it| view.contains(it) && editor.opcode(user) == Opcode::Br)
            {
                editor.fold_terminator(block);
            }
        }
    }
    !decided.is_empty()
}

/// The phi and the step of a variable that the loop uses for nothing but its own advance.
fn idle_variable(editor: &Editor<'_>, view: &LoopView, phi: Inst) -> Option<[Inst; 2]> {
    let next = editor.incoming_from(phi, view.latch(editor)?)?.as_inst()?;
    let only_feeds = |inst: Inst, other: Inst| {
        editor.users(inst).all(|user| user == other || editor.parent(user).is_some_and(|block| !view.contains(block)))
    };
    let is_step = editor.opcode(next).is_pure() && !view.is_invariant(editor, next.into());
    (is_step && only_feeds(phi, next) && only_feeds(next, phi)).then_some([phi, next])
}

fn erase_idle_variables(editor: &mut Editor<'_>, view: &LoopView) {
    for phi in view.phis(editor) {
        let pair = Some(phi).filter(|&phi| !editor.is_erased(phi)).and_then(|phi| idle_variable(editor, view, phi));
        if let Some([phi, next]) = pair.filter(|pair| pair.iter().all(|&inst| !view.is_live_out(editor, inst))) {
            editor.erase(phi);
            editor.erase_if_dead(next);
        }
    }
}

/// ```text
/// for (i = 0; i < n; i++) length++;       for (i = 0; i < n; i++);
/// use(length);                       =>   use(length + n);
/// ```
fn rewrite_exit_values(
    editor: &mut Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    spent: &mut Vec<Inst>,
) -> Option<()> {
    let limit = induction.only_limit()?.clone();
    let live: SmallVec<[Inst; 4]> = view.insts(editor).filter(|&inst| view.is_live_out(editor, inst)).collect();
    let with_stream = |&inst: &Inst| Some((inst, Stream::of(editor, view, induction, inst.into())?));
    let mut streams: Vec<(Inst, Stream)> = live.iter().filter_map(with_stream).collect();
    let is_all_it_does = streams.len() == live.len() && !live.is_empty() && is_idle(editor, view);
    if !is_all_it_does && limit.count.as_constant().is_none() {
        let idle: SmallVec<[Inst; 4]> =
            editor.phis(view.header).filter_map(|phi| idle_variable(editor, view, phi)).flatten().collect();
        streams.retain(|(inst, _)| idle.contains(inst) && limit.count.divisor.is_power_of_two());
    }
    let exit: Block = streams.first().and_then(|_| view.dedicate(editor, limit.exit))?;
    editor.fold_trivial_phis(exit);
    let at = editor.first_insertion_point(exit)?;
    let count = expand_count(&mut editor.builder(Position::Before(at), None), &limit.count, 0, Type::I64);
    for (inst, stream) in streams {
        let mut builder = editor.builder(Position::Before(at), None);
        let count = if stream.ty == Type::I64 { count } else { expand_count(&mut builder, &limit.count, 0, stream.ty) };
        let value = expand_value(&mut builder, &stream, Some(count));
        let is_after = |used: &Use| editor.parent(used.user).is_some_and(|block| !view.contains(block));
        // Debug records that stand before the formula cannot name it.
        let can_see = |used: &Use| editor.parent(used.user) != Some(exit) || editor.comes_before(at, used.user);
        let uses = editor.uses(inst).filter(is_after).chain(editor.debug_uses(inst).filter(is_after).filter(can_see));
        uses.collect::<SmallVec<[Use; 4]>>().into_iter().for_each(|it| editor.set_operand(it.user, it.position, value));
        spent.push(inst);
    }
    spent.extend(count.as_inst());
    Some(())
}

/// The compare that the latch alone branches on, and whether the loop goes on when it is true.
fn last_test(editor: &Editor<'_>, view: &LoopView) -> Option<(Inst, bool)> {
    let (condition, yes, no) = editor.conditional_branch(editor.terminator(view.latch(editor)?)?)?;
    let compare = editor.defined_by(condition, Opcode::ICmp).filter(|&compare| editor.has_one_use(compare))?;
    (view.contains(yes) != view.contains(no)).then_some((compare, view.contains(yes)))
}

/// Whether the last test is of a variable that comes to its bound one by one, and does not start beyond it.
fn ends_exactly(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction) -> Option<()> {
    let (compare, stays) = last_test(editor, view)?;
    let predicate = editor.op(compare).predicate().map(|it| if stays { it } else { it.inverse() })?;
    let (left, right): (Value, Value) = (editor.operand(compare, 0), editor.operand(compare, 1));
    require(!predicate.is_equality() && !predicate.holds_when_equal() && view.is_invariant(editor, right))?;
    let (exact, rises) = (View::exact(predicate.is_signed()), predicate.outcomes() == Predicate::LESS);
    require(induction.sum(editor, left, View::Wrapping)?.step() == if rises { 1 } else { -1 })?;
    let (first, bound): (Linear, Linear) =
        (induction.first(editor, left, exact)?, induction.sum(editor, right, exact)?);
    require(if rises { induction.is_ordered(&first, &bound) } else { induction.is_ordered(&bound, &first) })
}

fn test_for_equality(editor: &mut Editor<'_>, view: &LoopView) {
    if let Some((compare, stays)) = last_test(editor, view) {
        let predicate = if stays { Predicate::Ne } else { Predicate::Eq };
        editor.set_op(compare, editor.op(compare).with_flags(Flags::NONE).with_detail(Detail::Compare(predicate)));
    }
}
