//! The ways to unroll a loop that has one latch and may be copied.

use smallvec::SmallVec;
use truefold_analysis::induction::Count;
use truefold_ir::{Block, Editor, MdKind, Opcode, Position, Predicate, Type, Value};
use truefold_transform::CloneMap;

use super::whole::End;
use crate::loops::shared::{LoopView, copy_iteration, expand_count, fold_constants};

/// The edge on which the next iteration begins.
#[derive(Clone, Copy)]
struct Link {
    from: Block,
    to: Block,
}

/// Puts copies of the iteration on an edge, one after the other. `values` are what the header's phis take on that edge,
/// and become what they take on the edge that is returned.
fn chain(
    editor: &mut Editor<'_>,
    view: &LoopView,
    latch: Block,
    mut link: Link,
    values: &mut [Value],
    count: u64,
) -> (Vec<CloneMap>, Link) {
    let copies: Vec<CloneMap> = (0..count).map(|_| copy_iteration(editor, view, latch, values)).collect();
    for copy in &copies {
        editor.retarget(link.from, link.to, copy.block(view.header));
        link = Link { from: copy.block(latch), to: copy.block(view.header) };
    }
    (copies, link)
}

fn fold_copies(editor: &mut Editor<'_>, view: &LoopView, copies: &[CloneMap]) {
    copies.iter().for_each(|copy| view.blocks().iter().for_each(|&block| fold_constants(editor, copy.block(block))));
}

/// Puts the first iterations in front of the loop.
fn copy_first(editor: &mut Editor<'_>, view: &LoopView, count: u64) -> Option<Vec<CloneMap>> {
    let (latch, preheader) = (view.latch(editor)?, view.make_preheader(editor)?);
    view.close(editor, view.blocks())?;
    let mut values = view.incoming(editor, preheader);
    let (copies, last) = chain(editor, view, latch, Link { from: preheader, to: view.header }, &mut values, count);
    editor.retarget(last.from, last.to, view.header);
    view.replace_incoming(editor, preheader, last.from, &values);
    Some(copies)
}

/// Puts the first iterations in front of the loop, and folds what is constant in them.
///
/// ```text
/// loop: %first = phi i1 [ true, %entry ], [ false, %loop ]        peeled: call void @f(i1 true)
///       call void @f(i1 %first)                              =>   loop:   call void @f(i1 false)
/// ```
pub(super) fn peel(editor: &mut Editor<'_>, view: &LoopView, count: u64) -> Option<()> {
    let copies = copy_first(editor, view, count)?;
    editor.fold_trivial_phis(view.header);
    fold_copies(editor, view, &copies);
    Some(())
}

/// Peels all the iterations, after which nothing leads to the loop.
pub(super) fn unroll_fully(editor: &mut Editor<'_>, view: &LoopView, end: &End) -> Option<()> {
    let (condition, ..) = editor.conditional_branch(editor.terminator(end.from)?)?;
    let is_only_test = editor.defined_by(condition, Opcode::ICmp).is_some();
    let copies = copy_first(editor, view, end.trips)?;
    let (last, others) = copies.split_last()?;
    for block in others.iter().filter(|_| is_only_test).map(|copy| copy.block(end.from)) {
        stay(editor, block, end.exit);
    }
    editor.jump_instead(last.block(end.from), end.exit);
    fold_copies(editor, view, &copies);
    Some(())
}

/// Makes a branch go its other way than to `exit`.
fn stay(editor: &mut Editor<'_>, block: Block, exit: Block) {
    let next = editor.successors(block).find(|&to| to != exit).expect("a branch has two ways");
    editor.jump_instead(block, next);
}

/// Puts more iterations on the back edge, each with its own tests.
///
/// ```text
/// loop: body; br i1 %c, label %loop, label %exit   =>   loop:   body; br i1 %c, label %loop.1, label %exit
///                                                       loop.1: body; br i1 %c.1, label %loop, label %exit
/// ```
pub(super) fn unroll_with_tests(editor: &mut Editor<'_>, view: &LoopView, factor: u64) -> Option<()> {
    let (latch, hints) = (view.latch(editor)?, view.hints(editor));
    view.close(editor, view.blocks())?;
    let mut values = view.incoming(editor, latch);
    let (_, last) = chain(editor, view, latch, Link { from: latch, to: view.header }, &mut values, factor - 1);
    editor.retarget(last.from, last.to, view.header);
    view.replace_incoming(editor, latch, last.from, &values);
    let end = editor.terminator(latch)?;
    editor.set_attachments(end, editor.ctx.with_attachment(editor.attachments(end), MdKind::LOOP, None));
    hints.rewrite(editor, editor.terminator(last.from)?, &["unroll."], &["unroll.disable"]);
    Some(())
}

/// For a loop whose only exit is from its latch.
///
/// ```text
/// bulk = trips - trips % factor;
/// if (bulk != 0) { do { body; ...; body; } while ((done += factor) != bulk); if (bulk == trips) goto exit; }
/// the loop as it was
/// ```
pub(super) fn unroll_with_remainder(
    editor: &mut Editor<'_>,
    view: &LoopView,
    count: &Count,
    factor: u64,
) -> Option<()> {
    let (ctx, latch, hints) = (editor.ctx, view.latch(editor)?, view.hints(editor));
    let exit = view.exits(editor).next()?.1;
    let guard = view.make_preheader(editor)?;
    view.close(editor, view.blocks())?;
    let (starts, end) = (view.incoming(editor, guard), editor.terminator(latch)?);
    let location = editor.location(end);
    let [top, middle, rest] =
        ["unrolled", "unrolled.done", "remainder"].map(|it| editor.add_block(it, Some(view.header)));

    // If the trips wrap to zero, the original does them all. The loop may stop before its test, so that may be poison.
    editor.erase(editor.terminator(guard)?);
    let (ty, mut builder) = (Type::int(count.width.max(32)), editor.builder(Position::End(guard), location));
    let (zero, stride) = (Value::from(ctx.zero(ty)), ctx.small_int(ty, factor as i64));
    let mut trips = expand_count(&mut builder, count, 1, ty);
    if view.insts(builder.editor).any(|inst| builder.editor.opcode(inst).is_call())
        || !view.is_innermost(builder.editor)
    {
        trips = builder.freeze(trips);
    }
    let left = builder.urem(trips, stride);
    let bulk = builder.sub(trips, left);
    let is_short = builder.icmp(Predicate::Ult, trips, stride);
    builder.branch(is_short, rest, top);

    builder.position = Position::End(top);
    let mut carry = |&start: &Value| builder.phi(builder.ty(start), &[(start, guard)]);
    let carried: SmallVec<[_; 8]> = starts.iter().map(&mut carry).collect();
    let done = builder.phi(ty, &[(zero, guard)]);
    builder.jump(view.header);
    let mut values: SmallVec<[Value; 8]> = carried.iter().map(|&phi| phi.into()).collect();
    let (copies, last) = chain(editor, view, latch, Link { from: top, to: view.header }, &mut values, factor);
    [middle, rest].into_iter().for_each(|block| editor.move_block(block, Some(view.header)));

    let old_end = editor.terminator(last.from)?;
    editor.erase(old_end);
    let mut builder = editor.builder(Position::End(last.from), location);
    let advanced = builder.add(done, stride);
    let is_through = builder.icmp(Predicate::Eq, advanced, bulk);
    let back = builder.branch(is_through, middle, top);
    builder.position = Position::End(middle);
    let is_all = builder.icmp(Predicate::Eq, left, zero);
    builder.branch(is_all, exit, rest);
    builder.position = Position::End(rest);
    let mut resume = |(&start, &value): (&Value, &Value)| {
        Value::from(builder.phi(builder.ty(start), &[(start, guard), (value, middle)]))
    };
    let resumed: SmallVec<[Value; 8]> = starts.iter().zip(&values).map(&mut resume).collect();
    builder.jump(view.header);

    editor.add_incoming(done, advanced, last.from);
    carried.into_iter().zip(values).for_each(|(phi, value)| editor.add_incoming(phi, value, last.from));
    editor.rename_incoming(exit, last.from, middle);
    view.replace_incoming(editor, guard, rest, &resumed);
    editor.erase_if_dead(editor.operand(old_end, 0));
    copies[..copies.len() - 1].iter().for_each(|copy| stay(editor, copy.block(latch), exit));
    [back, end].into_iter().for_each(|end| hints.rewrite(editor, end, &["unroll."], &["unroll.disable"]));
    Some(())
}
