//! `lower-switch`: a `switch` becomes a binary search.
//!
//! ```text
//! switch i8 %x, label %other [i8 1, label %a      br (icmp slt %x, 5), label %low, label %high
//!                             i8 5, label %b]  => low:  br (icmp eq %x, 1), label %a, label %other
//!                                                 high: br (icmp eq %x, 5), label %b, label %other
//! ```
//!
//! Neighbouring cases with one target are tested as a range. It makes no jump tables, and drops branch weights.

use rustc_hash::FxHashMap;
use truefold_ir::{Block, Editor, Inst, Int, Opcode, Position, Predicate, Value};

/// The cases from one number to another, which all go to one block.
struct Run {
    first: Int,
    last: Int,
    target: Block,
}

pub(super) fn run(editor: &mut Editor<'_>) {
    let ends = editor.blocks().filter_map(|block| editor.terminator(block));
    for switch in ends.filter(|&end| editor.opcode(end) == Opcode::Switch).collect::<Vec<_>>() {
        lower(editor, switch);
    }
}

fn runs_of(editor: &Editor<'_>, switch: Inst) -> Vec<Run> {
    let as_run = |(case, target)| editor.ctx.as_int(case).map(|it| Run { first: it.clone(), last: it.clone(), target });
    let mut runs: Vec<Run> = editor.cases(switch).filter_map(as_run).collect();
    runs.sort_by(|a, b| a.first.cmp_signed(&b.first));
    runs.dedup_by(|next, run| {
        let follows = next.target == run.target && run.last.uadd_overflow(&Int::one(run.last.width())).0 == next.first;
        follows.then(|| run.last = next.last.clone()).is_some()
    });
    runs
}

fn lower(editor: &mut Editor<'_>, switch: Inst) {
    let (ctx, home, location, runs) =
        (editor.ctx, editor.block_of(switch), editor.location(switch), runs_of(editor, switch));
    let (tested, default) =
        (editor.operand(switch, 0), editor.operand(switch, 1).as_block().expect("a switch has a default"));
    let (after, ty) = (editor.next_block(home), editor.ty(tested));
    if runs.is_empty() {
        editor.jump_instead(home, default);
        return;
    }
    editor.erase(switch);
    // By target, the blocks that now go to it.
    let mut sources: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    let mut targets = Vec::new();
    let mut pending = vec![(home, &runs[..])];
    while let Some((block, runs)) = pending.pop() {
        let number = |int: &Int| Value::from(ctx.int(ty, int.clone()));
        if let [Run { first, last, target }] = runs {
            let mut builder = editor.builder(Position::End(block), location);
            let holds = if first == last {
                builder.icmp(Predicate::Eq, tested, number(first))
            } else {
                let distance = builder.sub(tested, number(first));
                builder.icmp(Predicate::Ule, distance, number(&last.usub_overflow(first).0))
            };
            builder.branch(holds, *target, default);
            for to in [*target, default] {
                sources
                    .entry(to)
                    .or_insert_with(|| {
                        targets.push(to);
                        Vec::new()
                    })
                    .push(block);
            }
        } else {
            let (low, high) = runs.split_at(runs.len() / 2);
            let [below, above] = ["low", "high"].map(|name| editor.add_block(name, after));
            let mut builder = editor.builder(Position::End(block), location);
            let is_below = builder.icmp(Predicate::Slt, tested, number(&high[0].first));
            builder.branch(is_below, below, above);
            pending.extend([(above, high), (below, low)]);
        }
    }
    for target in targets {
        for phi in editor.phis(target).collect::<Vec<_>>() {
            let value = editor.incoming_from(phi, home).expect("an arm for each edge");
            editor.retain_incoming(phi, |_, from| from != home);
            sources[&target].iter().for_each(|&from| editor.add_incoming(phi, value, from));
        }
    }
}
