//! Which blocks seldom run, by branch weights and by where they lead.

use truefold_ir::{AttrKind, Block, Body, Context, Editor, Inst, Loop, MdKind, Opcode};

/// An edge is unlikely if its weight is less than this part of the whole.
const UNLIKELY: u64 = 50;
/// How often a loop is taken to go round.
const TRIPS: f32 = 32.0;

/// How often a block runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Heat {
    /// It ends in `unreachable`, as the way to an abort or a throw does.
    Doomed,
    /// Every path to it takes an unlikely edge.
    Cold,
    /// It lies behind so many branches that few calls of its function are expected to reach it.
    Rare,
    Warm,
}

/// The heat of each block of a function, whose blocks `order` has in reverse postorder.
pub(super) fn estimate(ctx: &Context, body: &Body, order: &[Block]) -> Vec<Heat> {
    let end = |block| body.terminator(block).expect("a finished block");
    let is_dead_end = |block| body.opcode(end(block)) == Opcode::Unreachable;
    // The blocks that one would rather not go to: they land, call what is cold, or lead only to others like them.
    let mut is_shunned = vec![false; body.block_count()];
    for &block in order.iter().rev() {
        let is_sign = |inst: Inst| {
            body.opcode(inst).is_pad() || body.opcode(inst).is_call() && body.call_has(ctx, inst, AttrKind::Cold)
        };
        let mut successors = body.successors(block).peekable();
        is_shunned[block.index()] = is_dead_end(block)
            || successors.peek().is_some() && successors.all(|to| is_shunned[to.index()])
            || body.insts(block).any(is_sign);
    }
    let mut heats = vec![Heat::Cold; body.block_count()];
    // A function that only throws or aborts, and has no loop, is on the way to a dead end from its start.
    let returns = order.iter().any(|&block| body.opcode(end(block)) == Opcode::Ret);
    heats[body.entry().index()] = if returns || !is_shunned[body.entry().index()] { Heat::Warm } else { Heat::Cold };
    for &block in order {
        if heats[block.index()] == Heat::Warm {
            let weights = weights(ctx, body, end(block)).filter(|it| it.len() == body.successors(block).count());
            let total: u64 = weights.iter().flatten().sum();
            for (way, to) in body.successors(block).enumerate() {
                let is_unlikely = match &weights {
                    Some(weights) => weights[way] * UNLIKELY < total,
                    None => is_shunned[to.index()] && !is_shunned[block.index()],
                };
                if !is_unlikely && !body.first_non_phi(to).is_some_and(|first| body.opcode(first).is_pad()) {
                    heats[to.index()] = Heat::Warm;
                }
            }
        }
        let returns_to = body.successors(block).next().filter(|_| body.opcode(end(block)) == Opcode::Invoke);
        if is_dead_end(returns_to.unwrap_or(block)) {
            heats[block.index()] = Heat::Doomed;
        }
    }
    heats
}

/// Marks the warm blocks that are expected to run in less than one of `calls` calls of their function. The warm ways of
/// a branch share its frequency by their weights, or else evenly, and the exits of a loop share that of its entry.
pub(super) fn mark_rare(editor: &Editor<'_>, heats: &mut [Heat], calls: u32) {
    let (dominators, loops) = (editor.dominators(), editor.loops());
    if loops.has_irreducible_cycle() {
        return;
    }
    let order = || dominators.reverse_postorder().iter().copied().filter(|block| heats[block.index()] == Heat::Warm);
    let is_warm = |to: &Block| heats[to.index()] == Heat::Warm;
    let outermost_left = |from: Block, to: Block| {
        let around = std::iter::successors(loops.innermost(from), |&inner| loops.parent(inner));
        around.take_while(|&it| !loops.contains(it, to)).last()
    };
    let header = |this: Loop| loops.header(this).index();
    let mut exits = vec![0.0; heats.len()];
    for from in order() {
        let left = editor.successors(from).filter(is_warm).filter_map(|to| outermost_left(from, to));
        left.for_each(|this| exits[header(this)] += 1.0);
    }
    // A header's is that of its loop's entry.
    let mut frequencies = vec![0.0_f32; heats.len()];
    frequencies[editor.entry().index()] = 1.0;
    let mut rare = Vec::new();
    for from in order() {
        let frequency = frequencies[from.index()] * if loops.headed_by(from).is_some() { TRIPS } else { 1.0 };
        rare.extend((frequency * (calls as f32) < 1.0).then_some(from));
        let stated = weights(editor.ctx, editor, editor.terminator(from).expect("a finished block"));
        let weight = |way: usize| stated.as_ref().and_then(|it| it.get(way)).map_or(1.0, |&it| it.max(1) as f32);
        let ways = || editor.successors(from).enumerate().filter(|(_, to)| is_warm(to));
        let total: f32 = ways().filter(|&(_, to)| outermost_left(from, to).is_none()).map(|it| weight(it.0)).sum();
        for (way, to) in ways().filter(|&(_, to)| !dominators.dominates(to, from)) {
            frequencies[to.index()] += match outermost_left(from, to) {
                Some(this) => frequencies[header(this)] / exits[header(this)],
                None => frequency * weight(way) / total,
            };
        }
    }
    rare.into_iter().for_each(|block| heats[block.index()] = Heat::Rare);
}

fn weights(ctx: &Context, body: &Body, end: Inst) -> Option<Vec<u64>> {
    let node = ctx.node(ctx.attachment(body.attachments(end), MdKind::PROF)?)?;
    let weight = |item| Some(ctx.as_int(ctx.md_as_constant(item)?)?.clamped(u32::MAX).into());
    (ctx.md_as_string(node.item(0)?)? == b"branch_weights").then(|| node.items().flatten().filter_map(weight).collect())
}
