//! Edits to blocks and edges.

use smallvec::SmallVec;

use crate::{Block, Const, ConstKind, Editor, Inst, Position, Type, Value};

impl Editor<'_> {
    /// Adds an empty block, written before another or else last.
    pub fn add_block(&mut self, name: impl AsRef<[u8]>, before: Option<Block>) -> Block {
        let block = self.body.new_block();
        self.uses.add_block();
        self.body.link_block(block, before);
        self.set_name(block, name);
        self.note_control_flow();
        block
    }

    /// `blockaddress`
    pub fn block_address(&mut self, block: Block) -> Const {
        let (function, label) = (self.function(), self.body.label_of(block));
        self.ctx.constant(Type::ptr(self.ctx.global(function).address_space), ConstKind::BlockAddress(function, label))
    }

    /// Changes where a block is written: before another, or else last.
    pub fn move_block(&mut self, block: Block, before: Option<Block>) {
        if before != Some(block) {
            self.body.unlink_block(block);
            self.body.link_block(block, before);
            self.note_control_flow();
        }
    }

    /// Erases a block and what it holds. The caller sees to the branches and phis that name it.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(last) = self.last_item(block) {
            self.erase(last);
        }
        self.body.unlink_block(block);
        self.note_control_flow();
    }

    /// Moves `first` and all after it to a new block, which is written next and which the successors' phis now name.
    /// The old block is left without a terminator.
    pub fn split_block(&mut self, first: Inst, name: impl AsRef<[u8]>) -> Block {
        let head = self.block_of(first);
        let tail = self.add_block(name, self.next_block(head));
        let mut item = Some(first);
        while let Some(inst) = item {
            item = self.next_item(inst);
            self.move_to(inst, Position::End(tail));
        }
        self.rename_edges_from(tail, head);
        tail
    }

    /// Makes the phis of the successors of `block` name it where they named `old`.
    pub fn rename_edges_from(&mut self, block: Block, old: Block) {
        let mut successors: SmallVec<[Block; 4]> = self.successors(block).collect();
        successors.sort_unstable_by_key(|successor| successor.index());
        successors.dedup();
        successors.into_iter().for_each(|successor| self.rename_incoming(successor, old, block));
    }

    /// Makes the phis of `block` name `new` where they named `old`.
    pub fn rename_incoming(&mut self, block: Block, old: Block, new: Block) {
        for phi in self.phis(block).collect::<SmallVec<[Inst; 8]>>() {
            self.arms_from(phi, old).into_iter().for_each(|arm| self.set_operand(phi, arm + 1, new));
        }
    }

    /// Adds an arm to a phi.
    pub fn add_incoming(&mut self, phi: Inst, value: impl Into<Value>, from: Block) {
        self.push_operands(phi, &[value.into(), from.into()]);
    }

    /// Keeps only the arms of a phi that `keep` accepts, in their order.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let mut kept = 0;
        for arm in 0..self.operands(phi).len() / 2 {
            let (value, block) = (self.operand(phi, 2 * arm), self.operand(phi, 2 * arm + 1));
            if block.as_block().is_some_and(|block| keep(value, block)) {
                self.set_operand(phi, kept, value);
                self.set_operand(phi, kept + 1, block);
                kept += 2;
            }
        }
        if kept < self.operands(phi).len() {
            self.truncate_operands(phi, kept);
        }
    }
}
