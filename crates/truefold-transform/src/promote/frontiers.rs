//! Placing phis without the live range: the iterated dominance frontier, less the phis that no load reaches.

use rustc_hash::FxHashSet;
use truefold_ir::{Block, BlockLists, Dominators, Editor, require};

/// How large the frontiers may be, for each block.
const MAX_FRONTIER: usize = 8;

pub(super) struct Frontiers<'g> {
    dominators: &'g Dominators,
    predecessors: &'g BlockLists,
    of: BlockLists,
}

/// Where a variable is used.
pub(super) struct Accesses<'v> {
    /// The reachable blocks that store it.
    pub stores: &'v [Block],
    /// The blocks that load it before any store.
    pub loads: &'v [Block],
}

/// A block that gives a variable a new value, at its start by a phi or later by a store.
struct Definition {
    block: Block,
    has_phi: bool,
    stores: bool,
}

impl<'g> Frontiers<'g> {
    /// `None` if they are large.
    pub fn new(editor: &Editor<'_>, dominators: &'g Dominators, predecessors: &'g BlockLists) -> Option<Self> {
        let (mut pairs, mut latest) = (Vec::new(), vec![None; editor.block_count()]);
        for &join in dominators.reverse_postorder() {
            for &from in predecessors[join].iter().filter(|&&from| dominators.is_reachable(from)) {
                let above = std::iter::successors(Some(from), |&block| dominators.immediate(block));
                let is_new = |&block: &Block| {
                    Some(block) != dominators.immediate(join) && latest[block.index()].replace(join) != Some(join)
                };
                pairs.extend(above.take_while(is_new).map(|block| (block, join)));
            }
            require(pairs.len() <= MAX_FRONTIER * editor.block_count())?;
        }
        Some(Self { dominators, predecessors, of: BlockLists::new(editor.block_count(), &pairs) })
    }

    /// The iterated frontier of the stores, unless finding it takes more than `budget` steps.
    pub fn iterated(&self, accesses: &Accesses<'_>, mut budget: usize) -> Option<FxHashSet<Block>> {
        let dominators = self.dominators;
        // Above a store that comes before all other accesses, as for a loop's counter, the variable is dead.
        let is_below = |top: Block, block: Block| block != top && dominators.dominates(top, block);
        let top = accesses.stores.iter().copied().min_by_key(|&block| dominators.depth(block)).filter(|&top| {
            accesses.stores.iter().filter(|&&it| it != top).chain(accesses.loads).all(|&block| is_below(top, block))
        });
        let (mut pending, mut joins) = (accesses.stores.to_vec(), FxHashSet::default());
        while let Some(block) = pending.pop() {
            budget = budget.checked_sub(self.of[block].len())?;
            let matters = |&&join: &&Block| top.is_none_or(|top| is_below(top, join));
            pending.extend(self.of[block].iter().filter(matters).filter(|&&join| joins.insert(join)));
        }
        Some(joins)
    }

    /// Adds to `found` the joins whose phis a load would use. It stops once they have more than `max_arms` arms.
    pub fn prune(&self, accesses: &Accesses<'_>, joins: &FxHashSet<Block>, max_arms: usize, found: &mut Vec<Block>) {
        let dominators = self.dominators;
        let stores: FxHashSet<Block> = accesses.stores.iter().copied().collect();
        let define =
            |&block: &Block| Definition { block, has_phi: joins.contains(&block), stores: stores.contains(&block) };
        let mut definitions: Vec<Definition> = stores.union(joins).map(define).collect();
        definitions.sort_unstable_by_key(|it| dominators.subtree(it.block).start);

        // Along the preorder of the dominator tree, the places from which another definition is the nearest above.
        let (mut changes, mut open) = (vec![(0, None)], Vec::<(usize, &Definition)>::new());
        for next in definitions.iter().map(Some).chain([None]) {
            let span = next.map_or(usize::MAX..usize::MAX, |it| dominators.subtree(it.block));
            while let Some((end, _)) = open.pop_if(|(end, _)| *end <= span.start) {
                changes.push((end, open.last().map(|&(_, outer)| outer)));
            }
            changes.push((span.start, next));
            open.extend(next.map(|next| (span.end, next)));
        }
        let nearest = |block: Block| {
            let place = dominators.is_reachable(block).then(|| dominators.subtree(block).start)?;
            changes[changes.partition_point(|&(from, _)| from <= place) - 1].1
        };
        let phi_at_end = |block: Block| nearest(block).filter(|it| it.has_phi && !it.stores).map(|it| it.block);
        let phi_at_start = |&block: &Block| match joins.contains(&block) {
            true => Some(block),
            false => phi_at_end(dominators.immediate(block)?),
        };
        let mut pending: Vec<Block> = accesses.loads.iter().filter_map(phi_at_start).collect();
        let (mut live, mut arms) = (FxHashSet::default(), 0);
        while let Some(join) = pending.pop().filter(|_| arms <= max_arms) {
            if live.insert(join) {
                found.push(join);
                arms += self.predecessors[join].len();
                let sources = self.predecessors[join].iter().take_while(|_| arms <= max_arms);
                pending.extend(sources.filter_map(|&from| phi_at_end(from)));
            }
        }
    }
}
