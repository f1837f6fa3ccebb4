//! Where phis go: the iterated dominance frontier of the stores, within the blocks where the variable is live.
//!
//! The work for a variable is in proportion to its live range, and not to the function.

use std::collections::BinaryHeap;

use smallvec::SmallVec;
use truefold_ir::{Block, BlockLists, Dominators, Editor, Inst, Opcode, Position, Value};

use super::Variable;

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
    marks: Vec<Marks>,
    stamp: u32,
    pending: Vec<Block>,
    /// The blocks that define the variable, by depth and number.
    roots: BinaryHeap<(u32, usize)>,
}

pub(super) fn insert_phis(editor: &mut Editor<'_>, dominators: &Dominators, variables: &[Variable]) -> Vec<NewPhi> {
    let mut placer = Placer {
        dominators,
        predecessors: BlockLists::predecessors(editor),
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
        if self.needs_no_phi() {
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
