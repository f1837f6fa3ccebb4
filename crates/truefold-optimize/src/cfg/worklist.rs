//! The blocks in which a fold may fire.

use truefold_ir::entity::SecondaryMap;
use truefold_ir::{Block, Change, Editor, Value};

/// A visit to a block with more edges costs so much that it waits until no other block does.
const MANY_EDGES: usize = 32;
/// With fewer changed blocks, their neighbours are always looked for.
const MANY_BLOCKS: usize = 64;

#[derive(Default)]
pub(super) struct Worklist {
    first_batch: Option<Vec<Block>>,
    /// How much of the editor's log has been read.
    seen: usize,
    /// The blocks that have changed.
    touched: BlockSet,
    /// The blocks with many edges that have changed, and those that are only near a change.
    touched_wide: BlockSet,
    near_wide: BlockSet,
    batch: BlockSet,
}

#[derive(Default)]
struct BlockSet {
    members: SecondaryMap<Block, bool>,
    list: Vec<Block>,
}

impl BlockSet {
    fn insert(&mut self, block: Block) {
        self.list.extend((!std::mem::replace(&mut self.members[block], true)).then_some(block));
    }

    fn take(&mut self) -> Vec<Block> {
        self.list.iter().for_each(|&block| self.members[block] = false);
        std::mem::take(&mut self.list)
    }
}

fn is_wide(editor: &Editor<'_>, block: Block) -> bool {
    editor.edge_count(block) + editor.successors(block).take(MANY_EDGES + 1).count() > MANY_EDGES
}

impl Worklist {
    pub fn of_all_blocks(editor: &Editor<'_>) -> Self {
        Self { first_batch: Some(editor.blocks().collect()), seen: editor.changes().len(), ..Self::default() }
    }

    /// The blocks near what the editor's log tells from some place on.
    pub fn of_changes(since: usize) -> Self {
        Self { seen: since, ..Self::default() }
    }

    pub fn touch(&mut self, block: Block) {
        self.touched.insert(block);
    }

    /// The blocks near the changes since the last batch, in the order of their ranks.
    pub fn next_batch(&mut self, editor: &Editor<'_>, ranks: &SecondaryMap<Block, u32>) -> Option<Vec<Block>> {
        if self.first_batch.is_some() {
            return self.first_batch.take();
        }
        self.read_log(editor);
        let touched = self.touched.take();
        // Their neighbours would be nearly all blocks, and the layout's order is kinder to the cache.
        if touched.len() > MANY_BLOCKS.max(editor.block_count() / 2) {
            return Some(editor.blocks().collect());
        }
        for block in touched {
            if is_wide(editor, block) {
                self.touched_wide.insert(block);
            } else {
                self.add_neighbourhood(editor, block);
            }
        }
        if self.batch.list.is_empty() {
            self.touched_wide.take().into_iter().for_each(|block| self.add_neighbourhood(editor, block));
            self.near_wide.take().into_iter().for_each(|block| self.batch.insert(block));
        }
        let mut batch = self.batch.take();
        batch.sort_unstable_by_key(|&block| (ranks[block], block.index()));
        (!batch.is_empty()).then_some(batch)
    }

    fn read_log(&mut self, editor: &Editor<'_>) {
        let start = std::mem::replace(&mut self.seen, editor.changes().len());
        for &change in &editor.changes()[start..] {
            match change {
                // The log also tells of uses that debug records give up, which must not steer the pass.
                Change::Erased(inst) => {
                    let is_end = editor.opcode(inst).is_terminator();
                    let home =
                        |it: &Value| it.as_inst().map_or(it.as_block().filter(|_| is_end), |it| editor.parent(it));
                    editor.operands(inst).iter().filter_map(home).for_each(|block| self.touch(block));
                }
                Change::Inserted(inst) | Change::Modified(inst) | Change::Moved(inst) | Change::Gap(inst) => {
                    editor.parent(inst).into_iter().for_each(|block| self.touch(block));
                }
                _ => {}
            }
        }
    }

    /// A fold looks at the blocks before and after its own, and from the end of a diamond to its start.
    fn add_neighbourhood(&mut self, editor: &Editor<'_>, block: Block) {
        let beyond = editor.successors(block).filter_map(|next| editor.jump_target(editor.terminator(next)?));
        let all = editor.predecessors(block).chain(editor.successors(block)).chain(beyond).chain([block]);
        for near in all.filter(|&near| editor.is_placed(near)) {
            if is_wide(editor, near) { &mut self.near_wide } else { &mut self.batch }.insert(near);
        }
    }
}
