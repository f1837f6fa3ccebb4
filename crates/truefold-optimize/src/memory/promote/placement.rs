//! Where phis go: the iterated dominance frontier of the stores, within the blocks where the variable is live.
//!
//! The work for a variable is at most in proportion to its live range, and not to the function. Live ranges nest as
//! loops do, so in a large function the frontiers themselves are tried first.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_ir::{Block, BlockLists, Dominators, Editor, Inst, Opcode, Position, Value};

use super::Variable;

const MANY_BLOCKS: usize = 256;
/// How large the frontiers may be, for each block.
const MAX_FRONTIER: usize = 8;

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
    first_store: Option<Inst>,
    live_in: bool,
    has_phi: bool,
    searched: bool,
}

struct Placer<'d> {
    dominators: &'d Dominators,
    predecessors: BlockLists,
    /// The dominance frontier of each block, in a large function where those are small.
    frontiers: Option<BlockLists>,
    marks: Vec<Marks>,
    stamp: u32,
    pending: Vec<Block>,
    /// The blocks that define the variable, by depth and number.
    roots: BinaryHeap<(u32, usize)>,
}

pub(super) fn insert_phis(editor: &mut Editor<'_>, dominators: &Dominators, variables: &[Variable]) -> Vec<NewPhi> {
    let predecessors = BlockLists::predecessors(editor);
    let mut placer = Placer {
        dominators,
        frontiers: (editor.block_count() > MANY_BLOCKS).then(|| frontiers(editor, dominators, &predecessors)).flatten(),
        predecessors,
        marks: vec![Marks::default(); editor.block_count()],
        stamp: 0,
        pending: Vec::new(),
        roots: BinaryHeap::new(),
    };
    let (mut phis, mut blocks) = (Vec::new(), Vec::new());
    for (number, variable) in variables.iter().enumerate() {
        placer.find_blocks(editor, variable.alloca, &mut blocks);
        blocks.sort_unstable_by_key(|block| block.index());
        for (version, block) in blocks.drain(..).enumerate() {
            let poison = Value::from(editor.ctx.poison(variable.ty));
            let arms: SmallVec<[_; 4]> = placer.predecessors[block].iter().map(|&from| (poison, from)).collect();
            let phi = editor.builder(Position::Start(block), None).phi(variable.ty, &arms);
            if editor.name(variable.alloca).is_some() {
                editor.derive_name(phi, variable.alloca, &format!(".{version}"));
            }
            phis.push(NewPhi { phi, variable: number });
        }
    }
    phis
}

fn frontiers(editor: &Editor<'_>, dominators: &Dominators, predecessors: &BlockLists) -> Option<BlockLists> {
    let (mut pairs, mut latest) = (Vec::new(), vec![None; editor.block_count()]);
    for &join in dominators.reverse_postorder() {
        for &from in predecessors[join].iter().filter(|&&from| dominators.is_reachable(from)) {
            let above = std::iter::successors(Some(from), |&block| dominators.immediate(block));
            let is_new = |&block: &Block| {
                Some(block) != dominators.immediate(join) && latest[block.index()].replace(join) != Some(join)
            };
            pairs.extend(above.take_while(is_new).map(|block| (block, join)));
        }
        (pairs.len() <= MAX_FRONTIER * editor.block_count()).then_some(())?;
    }
    Some(BlockLists::new(editor.block_count(), &pairs))
}

impl Placer<'_> {
    fn marks(&mut self, block: Block) -> &mut Marks {
        let marks = &mut self.marks[block.index()];
        if marks.stamp != self.stamp {
            *marks = Marks { stamp: self.stamp, ..Marks::default() };
        }
        marks
    }

    fn find_blocks(&mut self, editor: &Editor<'_>, alloca: Inst, found: &mut Vec<Block>) {
        self.stamp += 1;
        self.roots.clear();
        let accesses = |opcode| editor.users(alloca).filter(move |&user| editor.opcode(user) == opcode);
        for store in accesses(Opcode::Store) {
            let block = editor.block_of(store);
            let earlier = self.marks(block).first_store;
            if earlier.is_none_or(|earlier| editor.comes_before(store, earlier)) {
                self.marks(block).first_store = Some(store);
            }
            if earlier.is_none() && self.dominators.is_reachable(block) {
                self.roots.push((self.dominators.depth(block), block.index()));
            }
        }
        for load in accesses(Opcode::Load) {
            let block = editor.block_of(load);
            let marks = self.marks(block);
            if !marks.live_in && marks.first_store.is_none_or(|store| editor.comes_before(load, store)) {
                marks.live_in = true;
                self.pending.push(block);
            }
        }
        if self.needs_no_phi() || self.place_at_loads(found).is_some() {
            return self.pending.clear();
        }
        self.spread_liveness();
        while let Some((depth, root)) = self.roots.pop() {
            self.search_frontier(editor, Block::new(root), depth, found);
        }
    }

    /// Most variables are stored in one block that dominates all other blocks that load them.
    fn needs_no_phi(&self) -> bool {
        match self.roots.as_slice() {
            &[(_, only)] => self
                .pending
                .iter()
                .all(|&block| block.index() != only && self.dominators.dominates(Block::new(only), block)),
            roots => roots.is_empty() || self.pending.is_empty(),
        }
    }

    /// Finds the blocks without the live range, if one store comes before all other accesses and each block of the
    /// frontier below it starts by loading the variable. A loop's counter is such.
    fn place_at_loads(&mut self, found: &mut Vec<Block>) -> Option<()> {
        let (frontiers, dominators) = (self.frontiers.as_ref()?, self.dominators);
        let top = Block::new(self.roots.iter().min()?.1);
        let is_below = |block: Block| block != top && dominators.dominates(top, block);
        let mut defining: Vec<Block> =
            self.roots.iter().map(|&(_, root)| Block::new(root)).filter(|&it| it != top).collect();
        defining.iter().chain(&self.pending).all(|&block| is_below(block)).then_some(())?;
        let mut phis = FxHashSet::default();
        while let Some(block) = defining.pop() {
            for &join in frontiers[block].iter().filter(|&&join| is_below(join)) {
                let marks = self.marks[join.index()];
                (marks.stamp == self.stamp && marks.live_in).then_some(())?;
                defining.extend(phis.insert(join).then_some(join));
            }
        }
        found.extend(phis);
        Some(())
    }

    fn spread_liveness(&mut self) {
        while let Some(block) = self.pending.pop() {
            for edge in 0..self.predecessors[block].len() {
                let from = self.predecessors[block][edge];
                let marks = self.marks(from);
                if !marks.live_in && marks.first_store.is_none() {
                    marks.live_in = true;
                    self.pending.push(from);
                }
            }
        }
    }

    /// Follows a definition along the edges where it is live. It needs a phi where it stops dominating.
    /// Deeper definitions come first, so no block is searched twice.
    fn search_frontier(&mut self, editor: &Editor<'_>, root: Block, depth: u32, found: &mut Vec<Block>) {
        self.pending.push(root);
        while let Some(block) = self.pending.pop() {
            for next in editor.successors(block) {
                let next_depth = self.dominators.depth(next);
                let marks = self.marks(next);
                let defines = marks.first_store.is_some();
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
