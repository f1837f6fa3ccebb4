//! `simple-loop-unswitch`: takes a branch whose condition does not change out of a loop.
//!
//! In *trivial* unswitching, a branch that leaves the loop before any effect simply moves in front of it:
//!
//! ```text
//! entry: br label %loop                           entry: br i1 %c, label %exit, label %loop
//! loop:  br i1 %c, label %exit, label %body  =>   loop:  br label %body
//! ```
//!
//! In *nontrivial* unswitching, a small innermost loop is copied, and the condition chooses between the two:
//!
//! ```text
//! entry: br label %loop                           entry:  %f = freeze i1 %c
//!                                                         br i1 %f, label %loop.1, label %loop
//! loop:  br i1 %c, label %a, label %b        =>   loop.1: br label %a.1
//!                                                 loop:   br label %b
//! ```
//!
//! A loop is never copied on a GPU, where lanes that disagree would run both loops, nor if it has a call. A `switch`
//! stays where it is.

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, MdKind, Opcode, Position, Use, Value, require};
use truefold_transform::{CloneMap, split_predecessors};

use super::shared::{Certain, LoopView, copy_loop, each_loop, is_gpu, is_note, is_real_call};

/// How many blocks from the header a branch that leaves is looked for.
const MAX_BLOCKS: usize = 32;

/// `max_size` is that of the largest loop that may be copied.
pub(super) fn run(editor: &mut Editor<'_>, trivial: bool, max_size: u32) {
    each_loop(editor, |editor, view| {
        if trivial && unswitch_trivial(editor, view) {
            // The blocks that the loop has may have changed.
            view.comes_again = max_size > 0;
            return Some(());
        }
        unswitch_nontrivial(editor, view, max_size)
    });
}

fn invariant_branch(editor: &Editor<'_>, view: &LoopView, block: Block) -> Option<(Value, Block, Block)> {
    let branch = editor.conditional_branch(editor.terminator(block)?);
    branch.filter(|&(condition, ..)| !condition.is_const() && view.is_invariant(editor, condition))
}

/// Follows the only way from the header while it has no effect. Returns whether it moved a branch.
fn unswitch_trivial(editor: &mut Editor<'_>, view: &LoopView) -> bool {
    let (mut block, mut has_moved) = (view.header, false);
    for _ in 0..MAX_BLOCKS {
        let Some(end) = editor.terminator(block) else { break };
        let jump = editor.jump_target(end);
        let has_no_effect =
            |inst| is_note(editor, inst) || !editor.has_side_effects(editor.ctx, inst) && !editor.is_convergent(inst);
        if jump.is_none() && invariant_branch(editor, view, block).is_none() || !editor.insts(block).all(has_no_effect)
        {
            break;
        }
        let Some(next) = jump.or_else(|| hoist_exit(editor, view, block)) else { break };
        has_moved |= jump.is_none();
        if next == view.header || !view.contains(next) {
            break;
        }
        block = next;
    }
    has_moved
}

/// Moves a block's branch in front of the loop. Returns the block that it now always goes to.
fn hoist_exit(editor: &mut Editor<'_>, view: &LoopView, block: Block) -> Option<Block> {
    let (condition, yes, no) = invariant_branch(editor, view, block)?;
    let (stay, exit) = if view.contains(yes) { (yes, no) } else { (no, yes) };
    require(!view.contains(exit))?;
    let guard = view.make_preheader(editor)?;
    view.close(editor, view.blocks())?;
    // If the loop is left this way, that is in its first iteration.
    let first_value = |phi: Inst| {
        let value = editor.incoming_from(phi, block)?;
        match editor.defined_by(value, Opcode::Phi).filter(|&phi| editor.parent(phi) == Some(view.header)) {
            Some(carried) => Some((phi, editor.incoming_from(carried, guard)?)),
            None => view.is_invariant(editor, value).then_some((phi, value)),
        }
    };
    let arms: SmallVec<[(Inst, Value); 4]> = editor.phis(exit).map(first_value).collect::<Option<_>>()?;
    let preheader = split_predecessors(editor, view.header, &[guard], ".preheader");
    let ways = if exit == yes { [exit, preheader] } else { [preheader, exit] };
    branch_like(editor, guard, editor.terminator(block)?, condition, ways);
    arms.into_iter().for_each(|(phi, value)| editor.add_incoming(phi, value, guard));
    editor.jump_instead(block, stay);
    replace_condition(editor, condition, stay == yes, |block| view.contains(block));
    Some(stay)
}

/// Replaces the jump at the end of a block by a branch with the place and the weights of another.
fn branch_like(editor: &mut Editor<'_>, block: Block, model: Inst, condition: Value, [yes, no]: [Block; 2]) {
    editor.erase(editor.terminator(block).expect("a finished block"));
    let branch = editor.builder(Position::End(block), editor.location(model)).branch(condition, yes, no);
    editor.set_attachments(
        branch,
        editor.ctx.filter_attachments(editor.attachments(model), |kind, _| kind == MdKind::PROF),
    );
}

/// Puts a condition's value in its place in some blocks.
fn replace_condition(editor: &mut Editor<'_>, condition: Value, truth: bool, is_within: impl Fn(Block) -> bool) {
    // A condition that thousands of loops test must not cost each of them all its uses.
    let uses = editor.uses(condition).take(64).filter(|used| editor.parent(used.user).is_some_and(&is_within));
    for Use { user, position } in uses.collect::<SmallVec<[Use; 4]>>() {
        editor.set_operand(user, position, editor.ctx.bool(truth));
    }
}

fn unswitch_nontrivial(editor: &mut Editor<'_>, view: &LoopView, max_size: u32) -> Option<()> {
    require(max_size > 0 && view.forest.is_innermost(view.this) && !is_gpu(editor))?;
    let (block, (condition, ..)) =
        view.blocks().iter().find_map(|&it| Some((it, invariant_branch(editor, view, it)?)))?;
    view.size_within(editor, max_size)?;
    let hints = view.hints(editor);
    // Beside a call that returns, one branch is nothing.
    if view.insts(editor).any(|inst| is_real_call(editor, inst))
        || hints.wants_only_forced()
        || hints.has("unswitch.nontrivial.disable")
        || !view.may_copy(editor)
        || view.is_convergent(editor)
    {
        return None;
    }
    let model = editor.terminator(block)?;
    let is_certain = Certain::new(editor, view).includes(editor, model);
    // The program may never have branched on this condition, which may be poison or never set. An exit, which is
    // predicted well, is not worth a `freeze`: that would hide the condition from later passes.
    let stays = editor.successors(block).all(|to| view.contains(to));
    require(is_certain || stays && !editor.policy().tracks_uninitialized())?;
    let guard = view.make_preheader(editor)?;
    view.close(editor, view.blocks())?;
    let mut map = CloneMap::default();
    map.insert(condition, editor.ctx.bool(true));
    copy_loop(editor, view, &mut map);
    let tested = if is_certain { condition } else { editor.before(editor.terminator(guard)?).freeze(condition) };
    branch_like(editor, guard, model, tested, [map.block(view.header), view.header]);
    // The copy's phis took the condition for true on entry, which it is.
    editor.set_operand(model, 0, editor.ctx.bool(false));
    replace_condition(editor, condition, false, |block| view.contains(block));
    for &block in view.blocks() {
        editor.fold_terminator(block);
        editor.fold_terminator(map.block(block));
    }
    Some(())
}
