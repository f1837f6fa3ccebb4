//! Visiting the loops of a function, inner ones first.
//!
//! A pass adds or removes blocks only in the loop at hand and on its edges. That leaves the forest right for every loop
//! but those around it. So one *round* visits all the others with the same forest, and those wait for the next round.
//! A function thus costs a few dominator trees, however many loops it has.

use std::sync::Arc;

use smallvec::SmallVec;
use truefold_analysis::induction::{Increment, Induction};
use truefold_ir::{Block, Change, Dominators, Editor, Inst, Loop, LoopForest, Value};

/// A loop with more levels of loops inside it is left alone, so that no block is looked at more often than this.
const MAX_HEIGHT: u8 = 8;
const MAX_ROUNDS: u8 = MAX_HEIGHT + 4;

/// One loop, with the blocks that it had when its visit began.
pub(crate) struct LoopView {
    /// It knows no block that is newer than the round, and is sure to be right only within the loop.
    pub dominators: Arc<Dominators>,
    pub forest: Arc<LoopForest>,
    pub this: Loop,
    pub header: Block,
    /// Set by a pass that wants to see the loop again in the next round.
    pub comes_again: bool,
}

/// Calls `visit` on each loop. It may leave blocks unreachable, and returns `None` where it gives up.
pub(crate) fn each_loop(editor: &mut Editor<'_>, mut visit: impl FnMut(&mut Editor<'_>, &mut LoopView) -> Option<()>) {
    // Handlers of hardware faults see each access in its place, and a coroutine's frame may go at any suspension.
    if editor.next_block(editor.entry()).is_none()
        || editor.loops().loops().len() == 0
        || editor.policy().has_asynchronous_exceptions()
        || editor.policy().may_change_thread()
    {
        return;
    }
    if editor.dominators().reverse_postorder().len() != editor.blocks().count() {
        editor.remove_unreachable_blocks();
    }
    // By block, whether the loop that it heads is still to be visited.
    let mut waits = vec![true; editor.block_count()];
    for _ in 0..MAX_ROUNDS {
        let (dominators, forest) = (editor.dominators(), editor.loops());
        let (mut heights, mut is_stale) = (vec![0u8; forest.loops().len()], vec![false; forest.loops().len()]);
        let (mut has_changed, mut has_more) = (false, false);
        for this in forest.loops() {
            let (header, index) = (forest.header(this), this.index());
            if let Some(waits) = waits.get_mut(header.index()).filter(|waits| **waits && heights[index] <= MAX_HEIGHT) {
                if !is_stale[index] {
                    let (dominators, forest, seen) = (dominators.clone(), forest.clone(), editor.changes().len());
                    let mut view = LoopView { dominators, forest, this, header, comes_again: false };
                    visit(editor, &mut view);
                    *waits = view.comes_again;
                    is_stale[index] = editor.changes()[seen..].contains(&Change::ControlFlow);
                    has_changed |= is_stale[index];
                }
                has_more |= *waits;
            }
            if let Some(parent) = forest.parent(this) {
                heights[parent.index()] = heights[parent.index()].max(heights[index].saturating_add(1));
                is_stale[parent.index()] |= is_stale[index];
            }
        }
        if has_changed {
            editor.remove_unreachable_blocks();
        }
        if !has_more {
            break;
        }
    }
}

impl LoopView {
    /// The header, then each block before its successors but for back edges.
    pub fn blocks(&self) -> &[Block] {
        self.forest.blocks(self.this)
    }

    pub fn insts<'s>(&'s self, editor: &'s Editor<'_>) -> impl Iterator<Item = Inst> + 's {
        self.blocks().iter().flat_map(|&block| editor.insts(block))
    }

    /// The phis of the header.
    pub fn phis(&self, editor: &Editor<'_>) -> SmallVec<[Inst; 8]> {
        editor.phis(self.header).collect()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.forest.contains(self.this, block)
    }

    pub fn is_invariant(&self, editor: &Editor<'_>, value: Value) -> bool {
        self.forest.is_invariant(editor, self.this, value)
    }

    /// Whether no cycle lies within the loop.
    pub fn is_innermost(&self, editor: &Editor<'_>) -> bool {
        // A cycle with several entries has an edge that goes back, and not to the header.
        let goes_back = || {
            let mut passed = rustc_hash::FxHashSet::default();
            self.blocks()[1..].iter().any(|&block| {
                passed.insert(block);
                editor.successors(block).any(|to| passed.contains(&to))
            })
        };
        self.forest.is_innermost(self.this) && !(self.forest.has_irreducible_cycle() && goes_back())
    }

    /// The source of the only back edge.
    pub fn latch(&self, editor: &Editor<'_>) -> Option<Block> {
        self.forest.latch(editor, self.this)
    }

    /// The edges that leave the loop.
    pub fn exits<'s>(&'s self, editor: &'s Editor<'_>) -> impl Iterator<Item = (Block, Block)> + 's {
        self.forest.exits(editor, self.this)
    }

    /// The blocks that the loop is left for, each once.
    pub fn exit_blocks(&self, editor: &Editor<'_>) -> SmallVec<[Block; 4]> {
        let mut blocks: SmallVec<[Block; 4]> = self.exits(editor).map(|(_, to)| to).collect();
        blocks.sort_unstable_by_key(|block| block.index());
        blocks.dedup();
        blocks
    }

    /// Whether an instruction's result is used after the loop.
    pub fn is_live_out(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        editor.users(inst).any(|user| editor.parent(user).is_some_and(|block| !self.contains(block)))
    }

    /// The induction variables, if there are any. A loop with several edges into it gets a preheader for this.
    pub fn induction(&self, editor: &mut Editor<'_>) -> Option<Induction> {
        let latch = self.latch(editor)?;
        if editor.edge_count(self.header) > 2 {
            editor.phis(self.header).find_map(|phi| Increment::of(editor, phi, editor.incoming_from(phi, latch)?))?;
            self.make_preheader(editor)?;
        }
        Induction::new(editor, &self.dominators, &self.forest, self.this)
    }
}
