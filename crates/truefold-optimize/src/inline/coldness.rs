//! Which blocks seldom run, by branch weights and by where they lead.

use truefold_ir::{AttrKind, Block, Body, Context, Inst, MdKind, Opcode};

/// An edge is unlikely if its weight is less than this part of the whole.
const UNLIKELY: u64 = 50;

/// How often a block runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Heat {
    /// It ends in `unreachable`, as the way to an abort or a throw does.
    Doomed,
    /// Every path to it takes an unlikely edge.
    Cold,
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
    heats[body.entry().index()] = Heat::Warm;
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

fn weights(ctx: &Context, body: &Body, end: Inst) -> Option<Vec<u64>> {
    let node = ctx.node(ctx.attachment(body.attachments(end), MdKind::PROF)?)?;
    let weight = |item| Some(ctx.as_int(ctx.md_as_constant(item)?)?.clamped(u32::MAX).into());
    (ctx.md_as_string(node.item(0)?)? == b"branch_weights").then(|| node.items().flatten().filter_map(weight).collect())
}
