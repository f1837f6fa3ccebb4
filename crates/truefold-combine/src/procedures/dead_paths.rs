//! Code that never runs. Its blocks and edges stay, emptied, for `simplifycfg` to remove.

use smallvec::SmallVec;
use truefold_ir::{Block, Inst, Opcode, Type};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// A block with more edges into it waits until nothing else is to do, so that its phis are not searched for each.
const MANY_EDGES: usize = 32;

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    // phi [%x, %a], [%y, %b], after `br true, %a, %b`  =>  phi [%x, %a], [poison, %b]
    name: "branch_on_constant",
    about: "What lies behind an edge that is never taken is emptied, and phis take poison from it.",
    llvm: &["handlePotentiallyDeadSuccessors"],
    on: On::Opcodes(&[Opcode::Br, Opcode::Switch]),
    stage: Stage::Normalize,
    run: branch_on_constant,
}];

fn branch_on_constant(cx: &mut Combiner<'_, '_>, branch: Inst) -> Option<Rewrite> {
    let condition = cx.ed.operand(branch, 0);
    condition.as_const()?;
    let taken = if cx.ctx.is_undef_or_poison(condition) { None } else { Some(cx.ed.certain_target(branch)?) };
    let changes = cx.ed.changes().len();
    cx.abandon_edges(cx.ed.block_of(branch), taken);
    (cx.ed.changes().len() > changes).then_some(Rewrite::Done)
}

impl Combiner<'_, '_> {
    /// Empties the blocks that no path reaches.
    pub(crate) fn empty_unreachable_blocks(&mut self) {
        let unreachable: Vec<Block> = self.ed.blocks().filter(|&block| self.is_dead_block(block)).collect();
        for block in unreachable {
            self.empty_from(self.ed.first_item(block));
            self.abandon_edges(block, None);
        }
    }

    /// Learns that a block goes nowhere but to `taken`, and empties the blocks that then never run.
    pub(crate) fn abandon_edges(&mut self, block: Block, taken: Option<Block>) {
        let edges = self.ed.successors(block).filter(|&to| Some(to) != taken).map(|to| (block, to)).collect();
        self.abandon(edges);
    }

    fn abandon(&mut self, mut edges: Vec<(Block, Block)>) {
        while let Some((from, to)) = edges.pop() {
            if !self.dead_edges.insert((from, to)) || self.is_dead_block(to) {
                continue;
            }
            if self.ed.edge_count(to) > MANY_EDGES {
                self.crowded_blocks.push(to);
            } else {
                self.notice_dead_edges(to, &mut edges);
            }
        }
    }

    /// Deals with the blocks that have lost some of very many edges, all of those at once. Says whether there were any.
    pub(crate) fn settle_crowded_blocks(&mut self) -> bool {
        let (mut blocks, mut edges) = (std::mem::take(&mut self.crowded_blocks), Vec::new());
        blocks.sort_unstable_by_key(|block| block.index());
        blocks.dedup();
        blocks.iter().for_each(|&block| self.notice_dead_edges(block, &mut edges));
        self.abandon(edges);
        !blocks.is_empty()
    }

    /// Gives a block's phis poison from its dead edges. If it then never runs, it is emptied and its edges are added.
    fn notice_dead_edges(&mut self, to: Block, edges: &mut Vec<(Block, Block)>) {
        for phi in self.ed.phis(to).collect::<SmallVec<[Inst; 8]>>() {
            let poison = self.ctx.poison(self.ed.ty(phi));
            for position in (0..self.ed.operands(phi).len()).step_by(2) {
                if self
                    .ed
                    .operand(phi, position + 1)
                    .as_block()
                    .is_some_and(|from| self.dead_edges.contains(&(from, to)))
                {
                    self.ed.set_operand(phi, position, poison);
                }
            }
        }
        let dominators = self.facts.dominators(self.ed);
        let is_idle = |other| self.dead_edges.contains(&(other, to)) || dominators.dominates(to, other);
        if self.ed.predecessors(to).all(is_idle) {
            self.dead_blocks[to.index()] = true;
            self.empty_from(self.ed.first_item(to));
            edges.extend(self.ed.successors(to).map(|next| (to, next)));
        }
    }

    /// Erases an item and the rest of its block, but for what the block's shape needs: pads, tokens and the terminator.
    pub(crate) fn empty_from(&mut self, first: Option<Inst>) {
        let items: Vec<Inst> = std::iter::successors(first, |&item| self.ed.next_item(item)).collect();
        for &item in items.iter().rev() {
            let (opcode, ty) = (self.ed.opcode(item), self.ed.ty(item));
            if self.must_stay(item) {
                continue;
            }
            if !opcode.is_terminator() && !opcode.is_pad() {
                self.ed.erase(item);
            } else if ty != Type::VOID {
                self.ed.replace_uses(item, self.ctx.poison(ty));
            }
            if opcode.is_terminator() {
                self.release_operands(item);
            }
        }
    }

    fn release_operands(&mut self, terminator: Inst) {
        for position in 0..self.ed.operands(terminator).len() {
            let operand = self.ed.operand(terminator, position);
            if operand.as_inst().is_some_and(|inst| !self.must_stay(inst)) {
                self.ed.set_operand(terminator, position, self.ctx.poison(self.ed.ty(operand)));
            }
        }
    }
}
