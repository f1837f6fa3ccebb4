//! Walks over the graph of blocks.

use crate::{Block, Body};

/// A list of blocks for each block, all in one table.
pub struct BlockLists {
    /// Where each list starts, and then where the last one ends.
    starts: Vec<u32>,
    entries: Vec<Block>,
}

impl BlockLists {
    /// Groups `(owner, entry)` pairs by owner, keeping their order.
    pub fn new(block_count: usize, pairs: &[(Block, Block)]) -> Self {
        let mut starts = vec![0u32; block_count + 1];
        pairs.iter().for_each(|(owner, _)| starts[owner.index()] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut entries = vec![Block::new(0); pairs.len()];
        for &(owner, entry) in pairs.iter().rev() {
            starts[owner.index()] -= 1;
            entries[starts[owner.index()] as usize] = entry;
        }
        Self { starts, entries }
    }

    /// The predecessors of each block, once for each edge, in the order of the blocks.
    pub fn predecessors(body: &Body) -> Self {
        let mut edges = Vec::with_capacity(2 * body.block_count());
        body.blocks().for_each(|from| edges.extend(body.successors(from).map(|to| (to, from))));
        Self::new(body.block_count(), &edges)
    }
}

impl std::ops::Index<Block> for BlockLists {
    type Output = [Block];

    #[inline]
    fn index(&self, block: Block) -> &[Block] {
        &self.entries[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

/// Searches depth-first from the entry, calling `edge(from, to, is_first_visit)` on each edge.
/// Returns the reachable blocks in reverse postorder.
pub(super) fn search(body: &Body, mut edge: impl FnMut(Block, Block, bool)) -> Vec<Block> {
    let mut order = Vec::with_capacity(body.block_count());
    let mut seen = vec![false; body.block_count()];
    seen[body.entry().index()] = true;
    let mut stack = Vec::with_capacity(body.block_count().min(64));
    let (mut block, mut successors) = (body.entry(), body.successors(body.entry()));
    loop {
        if let Some(next) = successors.next() {
            let first_visit = !std::mem::replace(&mut seen[next.index()], true);
            edge(block, next, first_visit);
            if first_visit {
                stack.push((block, successors));
                (block, successors) = (next, body.successors(next));
            }
        } else {
            order.push(block);
            let Some(outer) = stack.pop() else { break };
            (block, successors) = outer;
        }
    }
    order.reverse();
    order
}

/// The reachable blocks, each before its successors but for loops' back edges.
pub fn reverse_postorder(body: &Body) -> Vec<Block> {
    search(body, |_, _, _| {})
}
