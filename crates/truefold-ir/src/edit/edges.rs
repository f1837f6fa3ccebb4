//! Edits that remove edges, and keep phis and branch weights in step.

use smallvec::SmallVec;

use crate::{
    Attachments, Block, Body, Editor, Inst, MdKind, Opcode, Operation, Position, Type, Use, Value, reverse_postorder,
};

/// A phi with more arms is not searched from end to end for each edge, and its arms do not keep their order.
const FEW_ARMS: usize = 32;

impl Editor<'_> {
    /// The value that a phi takes on the edges from a block. The time does not grow with the phi's other arms.
    #[inline]
    pub fn incoming_from(&self, phi: Inst, block: Block) -> Option<Value> {
        if self.incoming(phi).len() <= FEW_ARMS {
            return Body::incoming_from(self, phi, block);
        }
        // Either list holds the arm, so the shorter one decides.
        self.incoming(phi).zip(self.arms_naming(block)).find_map(|((value, from), named)| match from == block {
            true => Some(value),
            false => (named.user == phi).then(|| self.operand(phi, named.position - 1)),
        })
    }

    /// Where among its operands a phi has the values of its arms for a block, in order.
    pub fn arms_from(&self, phi: Inst, from: Block) -> SmallVec<[usize; 2]> {
        self.positions_of(phi, from, self.arms_naming(from)).into_iter().map(|position| position - 1).collect()
    }

    /// Where an instruction names a block, found in its operands or in `mentions` of the block, whichever are fewer.
    fn positions_of(
        &self,
        inst: Inst,
        block: Block,
        mentions: impl Iterator<Item = Use> + Clone,
    ) -> SmallVec<[usize; 2]> {
        let operands = self.operands(inst);
        if operands.len() <= 2 * FEW_ARMS || mentions.clone().nth(operands.len()).is_some() {
            return (0..operands.len()).filter(|&at| operands[at] == block.into()).collect();
        }
        let mut positions: SmallVec<[usize; 2]> = mentions.filter(|it| it.user == inst).map(|it| it.position).collect();
        positions.sort_unstable();
        positions
    }

    /// Makes every edge from `from` to `old` go to `new`, and returns their number. The caller sees to the phis.
    pub fn retarget(&mut self, from: Block, old: Block, new: Block) -> usize {
        let end = self.terminator(from).expect("a finished block");
        let positions = self.positions_of(end, old, self.uses(old));
        positions.iter().for_each(|&position| self.set_operand(end, position, new));
        positions.len()
    }
    /// The one value that all arms of a phi have, not counting the phi itself.
    pub fn sole_incoming(&self, phi: Inst) -> Option<Value> {
        let mut values = self.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi.into());
        let first = values.next().unwrap_or_else(|| self.ctx.poison(self.ty(phi)).into());
        values.all(|value| value == first).then_some(first)
    }

    /// Removes one arm for `from` from each phi of `to`; the last arm takes its place. The caller changes the branch.
    pub fn remove_arms(&mut self, from: Block, to: Block) {
        for phi in self.phis(to).collect::<SmallVec<[Inst; 8]>>() {
            self.arms_from(phi, from).into_iter().take(1).for_each(|position| self.remove_arm(phi, position));
        }
    }

    fn remove_arm(&mut self, phi: Inst, position: usize) {
        let last = self.operands(phi).len() - 2;
        self.set_operand(phi, position, self.operand(phi, last));
        self.set_operand(phi, position + 1, self.operand(phi, last + 1));
        self.truncate_operands(phi, last);
    }

    /// [Folds](Self::fold_trivial_phis) the phis of a block that has lost an edge, once it has few left.
    fn fold_narrow_phis(&mut self, block: Block) {
        if self.phis(block).next().is_some_and(|phi| self.incoming(phi).len() <= FEW_ARMS) {
            self.fold_trivial_phis(block);
        }
    }

    /// Replaces each phi of a block that has only one value to give.
    pub fn fold_trivial_phis(&mut self, block: Block) {
        for phi in self.phis(block).collect::<SmallVec<[Inst; 8]>>() {
            if let Some(value) = self.sole_incoming(phi) {
                self.replace_uses(phi, value);
                self.erase(phi);
            }
        }
    }

    /// Tells the phis of `to` that an edge from `from` is going, and folds those that this leaves with one value.
    /// The caller changes the branch.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        self.remove_arms(from, to);
        self.fold_narrow_phis(to);
    }

    /// Gives the phis of `to` an arm for a new edge from `from`, with the values that they take from `like`.
    pub fn copy_edge(&mut self, from: Block, to: Block, like: Block) {
        for phi in self.phis(to).collect::<SmallVec<[Inst; 8]>>() {
            if let Some(value) = self.incoming_from(phi, like) {
                self.add_incoming(phi, value, from);
            }
        }
    }

    /// Replaces a block's terminator by one whose edges are some of the old ones. The others lose their arms, and
    /// what only the old terminator used is erased. The debug location and the loop's metadata carry over.
    pub fn narrow_terminator(&mut self, block: Block, opcode: Opcode, operands: &[Value]) -> Inst {
        let old = self.terminator(block).expect("a finished block");
        let mut lost: SmallVec<[Block; 4]> = self.successors(block).collect();
        lost.sort_unstable_by_key(|target| target.index());
        let new = self.insert(Position::End(block), Operation::new(opcode, Type::VOID), operands);
        self.set_location(new, self.location(old));
        let carries = |kind, _| opcode != Opcode::Unreachable && matches!(kind, MdKind::LOOP | MdKind::ANNOTATION);
        self.set_attachments(new, self.ctx.filter_attachments(self.attachments(old), carries));
        self.erase(old);
        let mut kept: SmallVec<[Block; 4]> = self.successors(block).collect();
        kept.sort_unstable_by_key(|target| target.index());
        for edges in lost.chunk_by(|a, b| a == b) {
            let first_kept = kept.partition_point(|target| target.index() < edges[0].index());
            let remaining = kept[first_kept..].iter().take_while(|&&target| target == edges[0]).count();
            if remaining < edges.len() {
                self.keep_arms(block, edges[0], remaining);
                self.fold_narrow_phis(edges[0]);
            }
        }
        if let Some(&condition) = self.operands(old).first() {
            self.erase_if_dead(condition);
        }
        new
    }

    /// Leaves each phi of `to` with `count` arms for `from`.
    pub fn keep_arms(&mut self, from: Block, to: Block, count: usize) {
        for phi in self.phis(to).collect::<SmallVec<[Inst; 8]>>() {
            if self.incoming(phi).len() > FEW_ARMS {
                self.arms_from(phi, from).into_iter().skip(count).rev().for_each(|arm| self.remove_arm(phi, arm));
                continue;
            }
            let mut seen = 0;
            self.retain_incoming(phi, |_, block| {
                seen += usize::from(block == from);
                block != from || seen <= count
            });
        }
    }

    /// Makes a block jump to one of its successors.
    pub fn jump_instead(&mut self, block: Block, target: Block) -> Inst {
        self.narrow_terminator(block, Opcode::Br, &[target.into()])
    }

    /// The only block that a `br` with a condition or a `switch` can go to, if there is only one.
    pub fn certain_target(&self, terminator: Inst) -> Option<Block> {
        match (self.opcode(terminator), self.operands(terminator)) {
            (Opcode::Br, &[_, yes, no]) if yes == no => yes.as_block(),
            (Opcode::Br, &[condition, yes, no]) => {
                if self.ctx.as_int(condition)?.is_zero() { no } else { yes }.as_block()
            }
            (Opcode::Switch, &[value, default, ..]) if self.ctx.as_int(value).is_some() => {
                self.cases(terminator).find(|&(case, _)| case == value).map(|(_, target)| target).or(default.as_block())
            }
            (Opcode::Switch, &[_, default, ..]) => {
                default.as_block().filter(|&default| self.cases(terminator).all(|(_, target)| target == default))
            }
            _ => None,
        }
    }

    /// Turns a terminator that can only go one way into a jump. Returns whether it did.
    pub fn fold_terminator(&mut self, block: Block) -> bool {
        let target = self.terminator(block).and_then(|terminator| self.certain_target(terminator));
        target.map(|target| self.jump_instead(block, target)).is_some()
    }

    /// Replaces an instruction, and the rest of its block, by `unreachable`.
    pub fn make_unreachable(&mut self, first: Inst) {
        let (block, location) = (self.block_of(first), self.location(first));
        let rest: SmallVec<[Inst; 8]> = std::iter::successors(Some(first), |&item| self.next_item(item)).collect();
        rest.into_iter().rev().skip(1).for_each(|item| self.erase(item));
        let end = self.narrow_terminator(block, Opcode::Unreachable, &[]);
        self.set_location(end, location);
    }

    /// Erases the blocks that no path from the entry reaches. Returns whether there were any.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let mut reached = vec![false; self.block_count()];
        reverse_postorder(self).into_iter().for_each(|block| reached[block.index()] = true);
        let dead: Vec<Block> = self.blocks().filter(|block| !reached[block.index()]).collect();
        let mut borders: Vec<Block> = dead.iter().flat_map(|&block| self.successors(block)).collect();
        borders.retain(|block| reached[block.index()]);
        borders.sort_unstable_by_key(|block| block.index());
        borders.dedup();
        for &block in &borders {
            for phi in self.phis(block).collect::<SmallVec<[Inst; 8]>>() {
                self.retain_incoming(phi, |_, from| reached[from.index()]);
            }
        }
        dead.iter().for_each(|&block| self.erase_block(block));
        borders.into_iter().for_each(|block| self.fold_trivial_phis(block));
        !dead.is_empty()
    }

    /// The branch weights of a `br`, a `switch` or a `select`: one for each way, in the order of the operands.
    pub fn weights(&self, inst: Inst) -> Option<SmallVec<[u64; 2]>> {
        let ctx = self.ctx;
        let node = ctx.node(ctx.attachment(self.attachments(inst), MdKind::PROF)?)?;
        if ctx.md_as_string(node.item(0)?)? != b"branch_weights" {
            return None;
        }
        let numbers = node.items().filter_map(|item| ctx.as_int(ctx.md_as_constant(item?)?)?.to_u64());
        let weights: SmallVec<[u64; 2]> = numbers.collect();
        let ways = if self.opcode(inst) == Opcode::Switch { self.cases(inst).len() + 1 } else { 2 };
        (weights.len() == ways).then_some(weights)
    }

    /// Sets branch weights, scaled down to fit 32 bits. Weights that are all zero, or none, say nothing.
    pub fn set_weights(&mut self, inst: Inst, weights: &[u64]) {
        let ctx = self.ctx;
        let largest = weights.iter().copied().max().unwrap_or(0);
        let excess = 32u32.saturating_sub(largest.leading_zeros());
        let number = |&weight: &u64| ctx.md_constant(ctx.small_int(Type::I32, (weight >> excess) as i64));
        let items = || std::iter::once(ctx.md_string("branch_weights")).chain(weights.iter().map(number));
        if largest != 0 || self.attachments(inst) != Attachments::NONE {
            let node = (largest != 0).then(|| ctx.md_tuple(items()));
            self.set_attachments(inst, ctx.with_attachment(self.attachments(inst), MdKind::PROF, node));
        }
    }

    /// Makes a conditional `br` or a `select` take the opposite ways, as it must when its condition is inverted.
    pub fn swap_ways(&mut self, inst: Inst) {
        self.swap_operands(inst, 1, 2);
        let ctx = self.ctx;
        let Some(node) = ctx.attachment(self.attachments(inst), MdKind::PROF).and_then(|md| ctx.node(md)) else {
            return;
        };
        let mut items: SmallVec<[_; 4]> = node.items().collect();
        if let [_, .., yes, no] = &mut items[..]
            && self.weights(inst).is_some()
        {
            std::mem::swap(yes, no);
            self.set_attachments(inst, ctx.with_attachment(self.attachments(inst), MdKind::PROF, ctx.md_tuple(items)));
        }
    }
}
