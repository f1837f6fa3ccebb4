//! `loop-simplify`: gives a loop a preheader, one latch, and dedicated exits, which only the loop leads to.
//!
//! ```text
//! entry: br i1 %c, label %loop, label %exit        entry:          br i1 %c, label %loop.preheader, label %exit
//!                                                  loop.preheader: br label %loop
//! loop:  br i1 %d, label %loop, label %exit   =>   loop:           br i1 %d, label %loop, label %exit.loopexit
//!                                                  exit.loopexit:  br label %exit
//! ```
//!
//! Other passes ask for the part that they need. An edge that unwinds or goes to a computed address is not split.

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, require};
use truefold_transform::{can_split_edge, move_loop_hints, split_predecessors};

use super::LoopView;

type Blocks = SmallVec<[Block; 4]>;

impl LoopView {
    /// The predecessors of a block that are in the loop, or else those that are not; each once.
    pub fn predecessors(&self, editor: &Editor<'_>, block: Block, inside: bool) -> Blocks {
        let mut blocks: Blocks = editor.predecessors(block).filter(|&from| self.contains(from) == inside).collect();
        blocks.sort_unstable_by_key(|block| block.index());
        blocks.dedup();
        blocks
    }

    /// The block that every way into the loop passes last, which ends in a jump. It is made if need be.
    pub fn make_preheader(&self, editor: &mut Editor<'_>) -> Option<Block> {
        self.forest
            .preheader(editor, self.this)
            .or_else(|| split(editor, self.header, &self.predecessors(editor, self.header, false), ".preheader"))
    }

    /// The jump at the end of the preheader.
    pub fn make_entrance(&self, editor: &mut Editor<'_>) -> Option<Inst> {
        self.make_preheader(editor).and_then(|preheader| editor.terminator(preheader))
    }

    /// Leads all back edges through one block. The view does not know that block, so this is its last use.
    pub fn merge_latches(&self, editor: &mut Editor<'_>) -> Option<()> {
        require(self.latch(editor).is_none())?;
        let latches = self.predecessors(editor, self.header, true);
        let merged = split(editor, self.header, &latches, ".backedge")?;
        editor.move_block(merged, editor.next_block(*latches.last()?));
        for latch in latches.into_iter().filter(|&latch| self.forest.innermost(latch) == Some(self.this)) {
            move_loop_hints(editor, editor.terminator(latch)?, editor.terminator(merged)?);
        }
        Some(())
    }

    pub fn is_dedicated(&self, editor: &Editor<'_>, exit: Block) -> bool {
        editor.predecessors(exit).all(|from| self.contains(from))
    }

    pub fn can_dedicate(&self, editor: &Editor<'_>, exit: Block) -> bool {
        self.is_dedicated(editor, exit)
            || editor.predecessors(exit).all(|from| !self.contains(from) || can_split_edge(editor, from, exit))
    }

    /// A block that the loop's edges to an exit go through, and no others. It is made if need be.
    pub fn dedicate(&self, editor: &mut Editor<'_>, exit: Block) -> Option<Block> {
        if self.is_dedicated(editor, exit) {
            return Some(exit);
        }
        let sources = self.predecessors(editor, exit, true);
        let middle = split(editor, exit, &sources, ".loopexit")?;
        // Where the exit is the header of a loop around this one, the new block holds that loop's back edge.
        for source in sources {
            if editor.successors(source).all(|to| !self.contains(to) || !self.dominators.dominates(to, source)) {
                move_loop_hints(editor, editor.terminator(source)?, editor.terminator(middle)?);
            }
        }
        Some(middle)
    }
}

fn split(editor: &mut Editor<'_>, block: Block, sources: &[Block], suffix: &str) -> Option<Block> {
    let can_split = !sources.is_empty() && sources.iter().all(|&from| can_split_edge(editor, from, block));
    can_split.then(|| split_predecessors(editor, block, sources, suffix))
}
