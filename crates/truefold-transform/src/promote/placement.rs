//! Where phis go: the iterated dominance frontier of the stores, within the blocks where the variable is live.
//!
//! There are two ways to find those blocks: from the live range, and from the frontiers. Either may be as large as the
//! function for each variable, so they take turns, and the work is in proportion to the smaller.

use std::cell::OnceCell;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use truefold_ir::{Block, BlockLists, Dominators, Editor, Inst, Position, Value};

use super::Variable;
use super::frontiers::{Accesses, Frontiers};
use super::survey::{Survey, drop_restarts};

/// How many edges the live range may have before the frontiers get their first turn.
const FIRST_TURN: usize = 64;
/// The arms that the phis of a variable may have for each of its accesses, and how many more all variables share.
/// A loop around a switch that sets N variables would need N * N; most of those are better off in memory.
const ARMS_PER_ACCESS: usize = 64;
const SHARED_ARMS: usize = 1 << 18;
const SHARED_ARMS_PER_BLOCK: usize = 64;

/// A phi that stands for a variable. Its arms are `poison` until renaming fills them in.
#[derive(Clone, Copy)]
pub(super) struct NewPhi {
    pub phi: Inst,
    pub variable: usize,
}

/// What is known of a block, for one variable.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// One more than the number of that variable, so that no marks need clearing.
    stamp: u32,
    stores: bool,
    live_in: bool,
    has_phi: bool,
    searched: bool,
}

struct Placer<'g> {
    dominators: &'g Dominators,
    predecessors: &'g BlockLists,
    frontiers: OnceCell<Option<Frontiers<'g>>>,
    marks: Vec<Marks>,
    stamp: u32,
    /// The reachable blocks that store the variable.
    stores: Vec<Block>,
    pending: Vec<Block>,
    /// The blocks that define the variable, by depth and number.
    roots: BinaryHeap<(u32, usize)>,
}

/// Takes out of `variables` those that would need too many arms.
pub(super) fn insert_phis(
    editor: &mut Editor<'_>,
    dominators: &Dominators,
    variables: &mut Vec<Variable>,
) -> Vec<NewPhi> {
    let predecessors = &BlockLists::predecessors(editor);
    let (frontiers, stamp, stores, pending, roots) = Default::default();
    let marks = vec![Marks::default(); editor.block_count()];
    let mut placer = Placer { dominators, predecessors, frontiers, marks, stamp, stores, pending, roots };
    let (mut phis, mut blocks, mut number) = (Vec::new(), Vec::new(), 0);
    let mut shared_arms = SHARED_ARMS + SHARED_ARMS_PER_BLOCK * dominators.preorder().len();
    variables.retain(|variable| {
        let own_arms = ARMS_PER_ACCESS * variable.survey.accesses;
        placer.turn_to(&variable.survey);
        blocks.clear();
        placer.find_blocks(editor, &variable.survey.loads, own_arms + shared_arms, &mut blocks);
        let arms: usize = blocks.iter().map(|&block| predecessors[block].len()).sum();
        let Some(left) = shared_arms.checked_sub(arms.saturating_sub(own_arms)) else {
            shared_arms = 0;
            drop_restarts(editor, variable.alloca);
            return false;
        };
        shared_arms = left;
        blocks.sort_unstable_by_key(|block| block.index());
        for (version, &block) in blocks.iter().enumerate() {
            let poison = Value::from(editor.ctx.poison(variable.ty));
            let arms: SmallVec<[_; 4]> = placer.predecessors[block].iter().map(|&from| (poison, from)).collect();
            let phi = editor.builder(Position::Start(block), None).phi(variable.ty, &arms);
            if editor.name(variable.alloca).is_some() {
                editor.derive_name(phi, variable.alloca, &format!(".{version}"));
            }
            phis.push(NewPhi { phi, variable: number });
        }
        number += 1;
        true
    });
    phis
}

impl Placer<'_> {
    fn marks(&mut self, block: Block) -> &mut Marks {
        let marks = &mut self.marks[block.index()];
        if marks.stamp != self.stamp {
            *marks = Marks { stamp: self.stamp, ..Marks::default() };
        }
        marks
    }

    /// Turns to another variable.
    fn turn_to(&mut self, survey: &Survey) {
        self.stamp += 1;
        survey.stores.iter().for_each(|&block| self.marks(block).stores = true);
        survey.loads.iter().for_each(|&block| self.marks(block).live_in = true);
        self.stores.clear();
        self.stores.extend(survey.stores.iter().filter(|&&block| self.dominators.is_reachable(block)));
    }

    /// Finds the blocks that need a phi, or some with more than `max_arms` edges into them.
    fn find_blocks(&mut self, editor: &Editor<'_>, loads: &[Block], max_arms: usize, found: &mut Vec<Block>) {
        if self.needs_no_phi(loads) {
            return;
        }
        loads.clone_into(&mut self.pending);
        let mut budget = FIRST_TURN + self.stores.len() + loads.len();
        while self.spread_liveness(editor, budget).is_none() {
            let accesses = Accesses { stores: &self.stores, loads };
            if let Some(frontiers) =
                self.frontiers.get_or_init(|| Frontiers::new(editor, self.dominators, self.predecessors))
                && let Some(joins) = frontiers.iterated(&accesses, budget)
            {
                return frontiers.prune(&accesses, &joins, max_arms, found);
            }
            budget *= 2;
        }
        self.roots.extend(self.stores.iter().map(|&block| (self.dominators.depth(block), block.index())));
        while let Some((depth, root)) = self.roots.pop() {
            self.search_frontier(editor, Block::new(root), depth, found);
        }
    }

    /// Most variables are stored in one block that dominates all other blocks that load them.
    fn needs_no_phi(&self, loads: &[Block]) -> bool {
        match self.stores[..] {
            [only] => loads.iter().all(|&block| block != only && self.dominators.dominates(only, block)),
            _ => self.stores.is_empty() || loads.is_empty(),
        }
    }

    /// Marks the blocks at whose start the variable is live. `None` if some are left after `budget` edges.
    fn spread_liveness(&mut self, editor: &Editor<'_>, mut budget: usize) -> Option<()> {
        while let Some(&block) = self.pending.last() {
            let sources = &self.predecessors[block];
            budget.checked_sub(sources.len())?;
            // The search that follows will take each edge out of them.
            let ways = |&from: &Block| editor.terminator(from).map_or(1, |end| editor.operands(end).len().div_ceil(2));
            budget = budget.checked_sub(sources.iter().map(ways).sum())?;
            self.pending.pop();
            for &from in sources {
                let marks = self.marks(from);
                if !marks.live_in && !marks.stores {
                    marks.live_in = true;
                    self.pending.push(from);
                }
            }
        }
        Some(())
    }

    /// Follows a definition along the edges where it is live. It needs a phi where it stops dominating.
    /// Deeper definitions come first, so no block is searched twice.
    fn search_frontier(&mut self, editor: &Editor<'_>, root: Block, depth: u32, found: &mut Vec<Block>) {
        self.pending.push(root);
        while let Some(block) = self.pending.pop() {
            for next in editor.successors(block) {
                let next_depth = self.dominators.depth(next);
                let marks = self.marks(next);
                let defines = marks.stores;
                if !marks.live_in || marks.has_phi {
                    continue;
                }
                if next_depth <= depth {
                    marks.has_phi = true;
                    found.push(next);
                    self.roots.extend((!defines).then_some((next_depth, next.index())));
                } else if !defines && !std::mem::replace(&mut marks.searched, true) {
                    self.pending.push(next);
                }
            }
        }
    }
}
