//! The blocks around the vector loops.
//!
//! ```text
//! guard:   too few iterations? ---------------.
//! check:   indices wrap, or arrays overlap? --|
//!          a vector loop                      |
//!          perhaps one with fewer lanes       |
//! done:    no iteration left? --> exit        |
//! rest:    the scalar loop, from there on  <--'
//! ```

use smallvec::SmallVec;
use truefold_analysis::induction::{Assumption, Linear};
use truefold_ir::{Block, Builder, Editor, Flags, Inst, Intrinsic, Position, Predicate, Type, Value};

use super::body::{Progress, build_loop};
use super::carried::Kind;
use super::plan::Plan;
use crate::loops::shared::{LoopView, expand, expand_count, expand_value};

const SPENT_HINTS: &[&str] = &["vectorize.", "interleave."];
const NEW_HINTS: &[&str] = &["isvectorized", "unroll.runtime.disable"];

/// `stages` are the lanes of each vector loop: powers of two, the most first.
pub(super) fn build(editor: &mut Editor<'_>, view: &LoopView, plan: &Plan, stages: &[u32]) -> Option<()> {
    let (ctx, hints, guard) = (editor.ctx, view.hints(editor), view.make_preheader(editor)?);
    view.close(editor, view.blocks())?;
    let (starts, end) = (view.incoming(editor, guard), editor.terminator(plan.latch)?);
    let (number, location) = (|it: u32| Value::from(ctx.small_int(Type::I64, it.into())), editor.location(end));
    let rest = editor.add_block("scalar.preheader", Some(view.header));
    editor.erase(editor.terminator(guard)?);

    let builder = &mut editor.builder(Position::End(guard), location);
    let mut trips = count_trips(builder, plan);
    if plan.leaves_two {
        trips = builder.intrinsic(Flags::NONE, Intrinsic::USUB_SAT, &[Type::I64], &[trips, number(1)]).into();
    }
    let mut bypasses = SmallVec::<[Block; 2]>::new();
    let is_short = builder.icmp(Predicate::Ult, trips, number(*stages.last()?));
    bypasses.extend(leave_if(builder, is_short, rest, "vector.check"));
    let wraps = test_wrapping(builder, plan, trips);
    bypasses.extend(leave_if(builder, wraps, rest, "vector.check"));
    let conflict = plan.dependences.build_test(builder, trips, stages[0]);
    bypasses.extend(leave_if(builder, conflict, rest, "vector.preheader"));

    let mut progress = Progress { done: number(0), values: starts.clone() };
    for &lanes in stages {
        let bulk = builder.and(trips, ctx.small_int(Type::I64, -i64::from(lanes)));
        let (before, join) =
            (progress.clone(), (stages.len() > 1).then(|| builder.editor.add_block("vector.next", Some(rest))));
        let skip = join.and_then(|join| {
            let is_idle = builder.icmp(Predicate::Eq, bulk, before.done);
            leave_if(builder, is_idle, join, "vector.preheader")
        });
        let (after, back_edge) = build_loop(builder, view, plan, lanes, &starts, &before, bulk, join.unwrap_or(rest));
        hints.rewrite(builder.editor, back_edge, SPENT_HINTS, NEW_HINTS);
        progress = after;
        if let Some(join) = join {
            let middle = block_of(builder);
            builder.jump(join);
            builder.position = Position::End(join);
            for (value, &old) in progress.values.iter_mut().zip(&before.values) {
                *value = merge(builder, (*value, middle), old, skip.as_slice());
            }
        }
    }

    let (done, last) = (progress.done, block_of(builder));
    let resumed =
        plan.carried.iter().zip(&starts).zip(&progress.values).map(|((carried, &start), &kept)| match &carried.kind {
            Kind::Counter(stream) => expand_value(builder, stream, Some(done)),
            &Kind::Stride(step) => advance(builder, start, step, done),
            Kind::Reduction(_) | Kind::Previous => kept,
        });
    let resumed: SmallVec<[Value; 8]> = resumed.collect();
    if plan.leaves_last {
        builder.jump(rest);
    } else {
        let exit = view.exits(builder.editor).next()?.1;
        for phi in builder.editor.phis(exit).collect::<SmallVec<[Inst; 8]>>() {
            let value = last_value(builder, plan, &progress, builder.editor.incoming_from(phi, plan.latch)?);
            builder.editor.add_incoming(phi, value, last);
        }
        let is_all = builder.icmp(Predicate::Eq, done, trips);
        builder.branch(is_all, exit, rest);
    }
    builder.position = Position::End(rest);
    let entering = resumed.iter().zip(&starts).map(|(&value, &start)| merge(builder, (value, last), start, &bypasses));
    let entering: SmallVec<[Value; 8]> = entering.collect();
    builder.jump(view.header);
    view.replace_incoming(editor, guard, rest, &entering);
    hints.rewrite(editor, end, SPENT_HINTS, NEW_HINTS);
    editor.fold_terminator(last);
    Some(())
}

pub(super) fn block_of(builder: &Builder<'_, '_>) -> Block {
    let Position::End(block) = builder.position else { unreachable!("blocks are built at their ends") };
    block
}

/// How many iterations the vector loops may do. It wraps to zero if that is all 2^64 of them.
fn count_trips(builder: &mut Builder<'_, '_>, plan: &Plan) -> Value {
    if let [count] = &plan.counts[..] {
        return expand_count(builder, count, (!plan.leaves_last).into(), Type::I64);
    }
    // A test that is never reached may be of poison.
    let counts = plan.counts.iter().map(|count| {
        let count = expand_count(builder, count, 0, Type::I64);
        builder.freeze(count)
    });
    let least = counts
        .collect::<SmallVec<[Value; 4]>>()
        .into_iter()
        .reduce(|a, b| builder.intrinsic(Flags::NONE, Intrinsic::UMIN, &[Type::I64], &[a, b]).into());
    least.expect("a counted loop has a limit")
}

/// Computes whether some assumption fails. A sum moves one way, so its two ends tell, and 64 bits hold them.
fn test_wrapping(builder: &mut Builder<'_, '_>, plan: &Plan, trips: Value) -> Value {
    let ctx = builder.ctx();
    if plan.assumptions.is_empty() {
        return ctx.bool(false).into();
    }
    // The counts rest on the iteration in which the loop ends, too.
    let number = |it: i128| ctx.small_int(Type::I64, it as i64);
    let last = builder.add(trips, number(i128::from(plan.leaves_last) - 1));
    let mut fails = builder.icmp(Predicate::Ugt, last, number(u32::MAX.into()));
    for Assumption { sum, least, greatest } in &plan.assumptions {
        let first = expand(builder, &Linear { constant: sum.constant - least, ..sum.clone() }, Type::I64);
        let first = builder.freeze(first);
        let end = advance(builder, first, number(sum.step()).into(), last);
        let both = builder.or(first, end);
        let is_outside = builder.icmp(Predicate::Ugt, both, number(greatest - least));
        fails = builder.or(fails, is_outside);
    }
    fails
}

/// Branches to `target` on a condition, and goes on in a new block. Returns the block that branches.
fn leave_if(builder: &mut Builder<'_, '_>, condition: Value, target: Block, name: &str) -> Option<Block> {
    let from = Some(block_of(builder)).filter(|_| !builder.ctx().is_zero(condition))?;
    let onward = builder.editor.add_block(name, Some(target));
    builder.branch(condition, target, onward);
    builder.position = Position::End(onward);
    Some(from)
}

/// What is `value` if it comes from its block, and `old` if from one of `others`.
fn merge(builder: &mut Builder<'_, '_>, arm: (Value, Block), old: Value, others: &[Block]) -> Value {
    let arms: SmallVec<[(Value, Block); 3]> = others.iter().map(|&from| (old, from)).chain([arm]).collect();
    if others.is_empty() || arm.0 == old { arm.0 } else { builder.phi(builder.ty(old), &arms).into() }
}

/// `start + step * times`
pub(super) fn advance(builder: &mut Builder<'_, '_>, start: Value, step: Value, times: Value) -> Value {
    if builder.ctx().is_zero(times) {
        return start;
    }
    let times = builder.resize(times, builder.ty(start), false);
    let moved = builder.mul(step, times);
    builder.add(start, moved)
}

/// What the loop would have left in a value, where the vector loops have done all of it.
fn last_value(builder: &mut Builder<'_, '_>, plan: &Plan, progress: &Progress, value: Value) -> Value {
    if let Some((_, stream)) = plan.formulas.iter().find(|it| value == it.0.into()) {
        let last = builder.add(progress.done, builder.ctx().small_int(Type::I64, -1));
        return expand_value(builder, stream, Some(last));
    }
    plan.result_of(value).map_or(value, |position| progress.values[position])
}
