//! `indvars`: simplifies what a loop's induction variables decide.
//!
//! ```text
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
//! %in_bounds = icmp ult i32 %i, 100              =>   ; %in_bounds is true
//! %next = add i32 %i, 1                               %next = add nuw nsw i32 %i, 1
//! %more = icmp ult i32 %next, 100                     %more = icmp ne i32 %next, 100
//! ```
//!
//! - A compare that comes out the same in every iteration, such as a bounds check, becomes a constant.
//! - A use after the loop gets a closed form, also that of a sum such as `s += i`, where that lets the variable or the whole loop go.
//! - A variable that is extended to index memory becomes wide itself: see [`super::widen`].
//! - A load of what the iteration before stored becomes a phi: see [`super::forward`].
//! - The exit test becomes `!=`, which the back end can apply to any of the variables, and so drop the counter.
//!
//! It needs a loop with one latch, and a phi of at most 64 bits that advances by a constant.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::induction::{Induction, Linear, View};
use truefold_analysis::memory::Aliases;
use truefold_ir::{Block, Detail, Editor, Flags, Inst, Opcode, Predicate, Value, require};

use super::deletion::has_no_effect;
use super::forward::forward_stores;
use super::shared::{ClosedForm, LoopView, each_loop, expand_count};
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
        let mut maybe_dead = Vec::new();
        rewrite_exit_values(editor, view, &mut induction, &mut maybe_dead);
        forward_stores(editor, view, &mut induction, &mut aliases, &mut maybe_dead);
        let ends_exactly = ends_exactly(editor, view, &mut induction).is_some();
        widen(editor, view, &mut induction, &mut maybe_dead);
        if ends_exactly {
            test_for_equality(editor, view);
        }
        maybe_dead.into_iter().for_each(|inst| editor.erase_if_dead(inst));
        erase_unused_variables(editor, view);
        Some(())
    });
}

/// Marks a variable's step with the ways in which it does not wrap, so that this is known once the guards are gone.
///
/// ```text
/// %next = add i32 %i, 1   =>   %next = add nuw nsw i32 %i, 1      ; if %i stays below 100
/// ```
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

/// Folds the compares that come out the same in every iteration, and their branches. Returns whether there were any.
///
/// ```text
/// %ok = icmp ult i64 %i, %n
/// br i1 %ok, label %body, label %fail   =>   br label %body      ; if the loop ends before %i reaches %n
/// ```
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
fn unused_variable(editor: &Editor<'_>, view: &LoopView, phi: Inst) -> Option<[Inst; 2]> {
    let next = editor.incoming_from(phi, view.latch(editor)?)?.as_inst()?;
    let only_feeds = |inst: Inst, other: Inst| {
        editor.users(inst).all(|user| user == other || editor.parent(user).is_some_and(|block| !view.contains(block)))
    };
    let is_step = editor.opcode(next).is_pure() && !view.is_invariant(editor, next.into());
    (is_step && only_feeds(phi, next) && only_feeds(next, phi)).then_some([phi, next])
}

fn erase_unused_variables(editor: &mut Editor<'_>, view: &LoopView) {
    for phi in view.phis(editor) {
        let pair = Some(phi).filter(|&phi| !editor.is_erased(phi)).and_then(|phi| unused_variable(editor, view, phi));
        if let Some([phi, next]) = pair.filter(|pair| pair.iter().all(|&inst| !view.is_live_out(editor, inst))) {
            editor.erase(phi);
            editor.erase_if_dead(next);
        }
    }
}

/// Gives each use after the loop the closed form of its value.
///
/// ```text
/// loop: %x = phi i32 [ %a, %entry ], [ %y, %loop ]
///       %y = add i32 %x, 1                            ; %n iterations
/// exit: ret i32 %y                               =>   exit: %last = add i32 %a, %n
///                                                           ret i32 %last
/// ```
fn rewrite_exit_values(
    editor: &mut Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    maybe_dead: &mut Vec<Inst>,
) -> Option<()> {
    let limit = induction.only_limit()?.clone();
    let live: SmallVec<[Inst; 4]> = view.insts(editor).filter(|&inst| view.is_live_out(editor, inst)).collect();
    let with_form = |&inst: &Inst| Some((inst, ClosedForm::of(editor, view, induction, inst)?));
    let mut forms: Vec<(Inst, ClosedForm)> = live.iter().filter_map(with_form).collect();
    let is_all_it_does = forms.len() == live.len() && !live.is_empty() && has_no_effect(editor, view);
    if !is_all_it_does && limit.count.as_constant().is_none() {
        let unused: SmallVec<[Inst; 4]> =
            editor.phis(view.header).filter_map(|phi| unused_variable(editor, view, phi)).flatten().collect();
        forms.retain(|(inst, _)| unused.contains(inst) && limit.count.divisor.is_power_of_two());
    }
    let exit: Block = forms.first().and_then(|_| view.dedicate(editor, limit.exit))?;
    editor.fold_trivial_phis(exit);
    let at = editor.first_insertion_point(exit)?;
    let mut counts = FxHashMap::default();
    view.use_closed_forms(editor, &forms, at, |builder, ty| {
        *counts.entry(ty).or_insert_with(|| expand_count(builder, &limit.count, 0, ty))
    });
    maybe_dead.extend(forms.iter().map(|&(inst, _)| inst));
    Some(())
}

/// The compare that the latch alone branches on, and whether the loop goes on when it is true.
fn exit_test(editor: &Editor<'_>, view: &LoopView) -> Option<(Inst, bool)> {
    let (condition, yes, no) = editor.conditional_branch(editor.terminator(view.latch(editor)?)?)?;
    let compare = editor.defined_by(condition, Opcode::ICmp).filter(|&compare| editor.has_one_use(compare))?;
    (view.contains(yes) != view.contains(no)).then_some((compare, view.contains(yes)))
}

/// Whether the last test is of a variable that comes to its bound one by one, and does not start beyond it.
fn ends_exactly(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction) -> Option<()> {
    let (compare, stays) = exit_test(editor, view)?;
    let predicate = editor.op(compare).predicate().map(|it| if stays { it } else { it.inverse() })?;
    let (left, right): (Value, Value) = (editor.operand(compare, 0), editor.operand(compare, 1));
    require(!predicate.is_equality() && !predicate.holds_when_equal() && view.is_invariant(editor, right))?;
    let (exact, rises) = (View::exact(predicate.is_signed()), predicate.outcomes() == Predicate::LESS);
    require(induction.sum(editor, left, View::Wrapping)?.step() == if rises { 1 } else { -1 })?;
    let (first, bound): (Linear, Linear) =
        (induction.first(editor, left, exact)?, induction.sum(editor, right, exact)?);
    require(if rises { induction.is_ordered(&first, &bound) } else { induction.is_ordered(&bound, &first) })
}

/// A simple form of linear function test replacement, for a loop that [`ends_exactly`].
///
/// ```text
/// %more = icmp slt i32 %next, %n   =>   %more = icmp ne i32 %next, %n
/// ```
fn test_for_equality(editor: &mut Editor<'_>, view: &LoopView) {
    if let Some((compare, stays)) = exit_test(editor, view) {
        let predicate = if stays { Predicate::Ne } else { Predicate::Eq };
        editor.set_op(compare, editor.op(compare).with_flags(Flags::NONE).with_detail(Detail::Compare(predicate)));
    }
}
