//! The order of blocks, and of the instructions in each.

use std::iter::successors;

use crate::{Block, Body, Inst, Opcode};

impl Body {
    /// The block where the function starts.
    ///
    /// # Panics
    /// If the body has no block yet.
    #[inline]
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has a block")
    }

    /// The blocks in order.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        successors(self.first_block, |&block| self.next_block(block))
    }

    /// The block that is written after this one.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].next
    }

    /// Whether a block is in the function's order of blocks.
    #[inline]
    pub fn is_placed(&self, block: Block) -> bool {
        self.blocks[block.index()].placed
    }

    /// The block of an instruction; `None` once it has been erased.
    #[inline]
    pub fn parent(&self, inst: Inst) -> Option<Block> {
        self.insts[inst.index()].block
    }

    /// The block of an instruction.
    ///
    /// # Panics
    /// If it is in none.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.parent(inst).expect("the instruction is in a block")
    }

    /// The first instruction or debug record of a block.
    #[inline]
    pub fn first_item(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].first
    }

    /// The last instruction or debug record of a block.
    #[inline]
    pub fn last_item(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].last
    }

    /// The next instruction or debug record in the block.
    #[inline]
    pub fn next_item(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].next
    }

    /// The previous instruction or debug record in the block.
    #[inline]
    pub fn prev_item(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst.index()].prev
    }

    /// The instructions and debug records of a block, in order.
    #[inline]
    pub fn items(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        successors(self.first_item(block), |&inst| self.next_item(inst))
    }

    /// Whether an item of a block is a debug record.
    #[inline]
    pub fn is_record(&self, item: Inst) -> bool {
        self.opcode(item) == Opcode::DebugRecord
    }

    /// The instructions of a block, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        successors(self.inst_from(self.first_item(block), Self::next_item), |&inst| self.next_inst(inst))
    }

    /// The instructions of every block, in order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        // One cursor, since `flat_map` costs a call for each instruction that is asked for with `next`.
        let (mut block, mut item) = (self.first_block, None);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                loop {
                    if let Some(inst) = self.inst_from(item, Self::next_item) {
                        item = self.next_item(inst);
                        return Some(inst);
                    }
                    (item, block) = (self.first_item(block?), self.next_block(block?));
                }
            },
        )
    }

    /// The instructions that follow one in its block, in order.
    #[inline]
    pub fn insts_after(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.nearest_inst(inst, Self::next_item), |&inst| self.next_inst(inst))
    }

    /// The instructions that precede one in its block, nearest first.
    #[inline]
    pub fn insts_before(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.nearest_inst(inst, Self::prev_item), |&inst| {
            self.inst_from(self.prev_item(inst), Self::prev_item)
        })
    }

    /// The phis of a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.items(block).take_while(|&inst| self.opcode(inst) == Opcode::Phi)
    }

    /// The first instruction of a block that is no phi.
    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.inst_from(self.item_after_phis(block), Self::next_item)
    }

    fn item_after_phis(&self, block: Block) -> Option<Inst> {
        let start = self.blocks[block.index()].last_phi.or(self.first_item(block));
        successors(start, |&item| self.next_item(item)).find(|&item| self.opcode(item) != Opcode::Phi)
    }

    /// The first item of a block that ordinary code may go before: past the phis and the pad.
    /// A block that holds a `catchswitch` has none.
    pub fn first_insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block)?;
        if self.opcode(first).is_pad() {
            return self.next_item(first);
        }
        self.item_after_phis(block)
    }

    /// The terminator of a block, unless the block is unfinished.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last_item(block).filter(|&last| self.opcode(last).is_terminator())
    }

    /// Puts an instruction that is in no block at the end of one.
    #[inline]
    pub fn append_inst(&mut self, block: Block, inst: Inst) {
        self.link_inst(inst, block, None);
    }

    #[inline]
    pub(crate) fn link_inst(&mut self, inst: Inst, block: Block, before: Option<Inst>) {
        let prev = self.prev_link(block, before).replace(inst);
        *self.next_link(block, prev) = Some(inst);
        let data = &mut self.insts[inst.index()];
        debug_assert!(data.block.is_none());
        (data.block, data.prev, data.next) = (Some(block), prev, before);
        if self.opcode(inst) == Opcode::Phi && before.is_none_or(|next| self.opcode(next) != Opcode::Phi) {
            self.blocks[block.index()].last_phi = Some(inst);
        }
        self.enter_runs(inst);
    }

    #[inline(always)]
    pub(crate) fn unlink_inst(&mut self, inst: Inst) {
        self.leave_runs(inst);
        let data = &mut self.insts[inst.index()];
        if let (Some(block), prev, next) = (data.block.take(), data.prev.take(), data.next.take()) {
            *self.next_link(block, prev) = next;
            *self.prev_link(block, next) = prev;
            if self.blocks[block.index()].last_phi == Some(inst) {
                self.blocks[block.index()].last_phi = prev.filter(|&prev| self.opcode(prev) == Opcode::Phi);
            }
        }
    }

    #[inline]
    fn next_link(&mut self, block: Block, of: Option<Inst>) -> &mut Option<Inst> {
        of.map_or(&mut self.blocks[block.index()].first, |inst| &mut self.insts[inst.index()].next)
    }

    #[inline]
    fn prev_link(&mut self, block: Block, of: Option<Inst>) -> &mut Option<Inst> {
        of.map_or(&mut self.blocks[block.index()].last, |inst| &mut self.insts[inst.index()].prev)
    }

    /// Puts a block that is not placed yet at the end of the function.
    #[inline]
    pub fn append_block(&mut self, block: Block) {
        self.link_block(block, None);
    }

    pub(crate) fn link_block(&mut self, block: Block, before: Option<Block>) {
        let prev = self.prev_block_link(before).replace(block);
        *self.next_block_link(prev) = Some(block);
        let data = &mut self.blocks[block.index()];
        debug_assert!(!data.placed);
        (data.placed, data.prev, data.next) = (true, prev, before);
    }

    pub(crate) fn unlink_block(&mut self, block: Block) {
        let data = &mut self.blocks[block.index()];
        if let (true, prev, next) = (std::mem::take(&mut data.placed), data.prev.take(), data.next.take()) {
            *self.next_block_link(prev) = next;
            *self.prev_block_link(next) = prev;
        }
    }

    fn next_block_link(&mut self, of: Option<Block>) -> &mut Option<Block> {
        of.map_or(&mut self.first_block, |block| &mut self.blocks[block.index()].next)
    }

    fn prev_block_link(&mut self, of: Option<Block>) -> &mut Option<Block> {
        of.map_or(&mut self.last_block, |block| &mut self.blocks[block.index()].prev)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Global, Inst, Opcode, Operation, Type};

    #[test]
    fn the_end_of_the_phis_follows_edits() {
        let mut body = Body::new(Global::new(0), &[]);
        let (block, mut state) = (body.new_block(), 1u64);
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        for _ in 0..2000 {
            let (items, phis): (Vec<Inst>, _) = (body.items(block).collect(), body.phis(block).count());
            assert_eq!(body.blocks[block.index()].last_phi, body.phis(block).last());
            assert_eq!(body.first_non_phi(block), items.get(phis).copied());
            let (opcode, at) = match below(12) {
                doomed if doomed < items.len() => {
                    body.unlink_inst(items[doomed]);
                    continue;
                }
                _ if below(2) == 0 => (Opcode::Phi, below(phis + 1)),
                _ => (Opcode::Fence, phis + below(items.len() - phis + 1)),
            };
            let inst = body.new_inst(Operation::new(opcode, Type::VOID), &[]);
            body.link_inst(inst, block, items.get(at).copied());
        }
    }
}
