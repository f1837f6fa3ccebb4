//! Changing where a block goes, with the phis in step.

use smallvec::SmallVec;
use truefold_ir::{Block, Inst, MdKind, Opcode, Operation, Position, Type, Value};

use super::Cfg;

pub(super) type Blocks = SmallVec<[Block; 8]>;
pub(super) type Insts = SmallVec<[Inst; 8]>;

/// The values that stand for those of a block, in a copy of it.
#[derive(Default)]
pub(super) struct Copies(pub SmallVec<[(Value, Value); 8]>);

impl Copies {
    pub fn of(&self, value: Value) -> Value {
        self.0.iter().find(|&&(original, _)| original == value).map_or(value, |&(_, copy)| copy)
    }
}

/// Each block once, in the order of their creation.
pub(super) fn distinct(blocks: impl Iterator<Item = Block>) -> Blocks {
    let mut blocks: Blocks = blocks.collect();
    blocks.sort_unstable_by_key(|block| block.index());
    blocks.dedup();
    blocks
}

impl Cfg<'_, '_> {
    pub(super) fn phis(&self, block: Block) -> Insts {
        self.ed.phis(block).collect()
    }

    pub(super) fn has_phis(&self, block: Block) -> bool {
        self.ed.phis(block).next().is_some()
    }

    pub(super) fn goes_to(&self, from: Block, to: Block) -> bool {
        self.ed.successors(from).zip(self.ed.predecessors(to)).any(|(next, source)| next == to || source == from)
    }

    #[inline]
    pub(super) fn jump_target(&self, block: Block) -> Option<Block> {
        self.ed.jump_target(self.end(block))
    }

    #[inline]
    pub(super) fn branch(&self, block: Block) -> Option<(Value, Block, Block)> {
        self.ed.conditional_branch(self.end(block))
    }

    /// Whether a block holds nothing but its terminator and debug records.
    pub(super) fn is_bare(&self, block: Block) -> bool {
        self.ed.insts(block).next() == self.ed.last_item(block)
    }

    /// The instructions of a block, less its terminator.
    pub(super) fn contents(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.ed.insts(block).filter(|&inst| !self.ed.opcode(inst).is_terminator())
    }

    /// Whether the phis of `to` take the same values from two blocks.
    pub(super) fn phis_agree(&self, to: Block, first: Block, second: Block) -> bool {
        self.ed.phis(to).all(|phi| self.ed.incoming_from(phi, first) == self.ed.incoming_from(phi, second))
    }

    /// Whether a value of `block` is used only there, or by phis on the edges that leave it.
    pub(super) fn is_local(&self, inst: Inst, block: Block) -> bool {
        self.ed.uses(inst).all(|used| match self.ed.opcode(used.user) {
            Opcode::Phi => self.ed.operand(used.user, used.position + 1) == block.into(),
            _ => self.ed.parent(used.user) == Some(block),
        })
    }

    /// Gives `block` a new terminator. A block that it did not go to before is one that `via` goes to, and the phis
    /// there take the copies of what they take from `via`.
    pub(super) fn rewire(
        &mut self,
        block: Block,
        opcode: Opcode,
        operands: &[Value],
        via: Block,
        copies: &Copies,
    ) -> Inst {
        let old = self.end(block);
        let mut targets: Blocks = operands.iter().filter_map(|operand| operand.as_block()).collect();
        targets.sort_unstable_by_key(|target| target.index());
        for edges in targets.chunk_by(|a, b| a == b) {
            for phi in self.phis(edges[0]) {
                let present = self.ed.arms_from(phi, block).len();
                let own = self.ed.incoming_from(phi, block);
                if let Some(value) = own.or_else(|| Some(copies.of(self.ed.incoming_from(phi, via)?))) {
                    (present..edges.len()).for_each(|_| self.ed.add_incoming(phi, value, block));
                }
            }
        }
        let new = self.ed.narrow_terminator(block, opcode, operands);
        self.inherit_loop_hints(new, via);
        self.copy_attachment(new, old, MdKind::UNPREDICTABLE);
        new
    }

    /// A terminator that takes over a back edge of `latch` gets its `!llvm.loop`.
    pub(super) fn inherit_loop_hints(&mut self, end: Inst, latch: Block) {
        if let Some(hints) = self.ctx.attachment(self.ed.attachments(self.end(latch)), MdKind::LOOP)
            && (self.has_loop_hints(self.end(latch)) || !self.has_loop_hints(end))
        {
            self.ed.set_attachments(end, self.ctx.with_attachment(self.ed.attachments(end), MdKind::LOOP, hints));
        }
    }

    /// Whether a terminator's `!llvm.loop` has more than the source locations that `-g` adds.
    pub(super) fn has_loop_hints(&self, end: Inst) -> bool {
        let ctx = self.ctx;
        let node = ctx.attachment(self.ed.attachments(end), MdKind::LOOP).and_then(|md| ctx.node(md));
        node.is_some_and(|node| node.items().skip(1).flatten().any(|item| ctx.location_parts(item).is_none()))
    }

    /// Gives a conditional branch, a switch or a select one kind of metadata of another.
    pub(super) fn copy_attachment(&mut self, to: Inst, from: Inst, kind: MdKind) {
        let md = self.ctx.attachment(self.ed.attachments(from), kind);
        if md.is_some() && self.ed.operands(to).len() > 1 {
            self.ed.set_attachments(to, self.ctx.with_attachment(self.ed.attachments(to), kind, md));
        }
    }

    /// Puts a block on the edges from `from` to `to`.
    pub(super) fn split_edges(&mut self, from: Block, to: Block, name: &str) -> Block {
        let middle = self.ed.add_block(name, Some(to));
        self.ed.retarget(from, to, middle);
        self.ed.keep_arms(from, to, 1);
        self.ed.rename_incoming(to, from, middle);
        let location = self.ed.location(self.end(from));
        let jump = self.ed.builder(Position::End(middle), location).jump(to);
        if self.is_header(to) {
            self.inherit_loop_hints(jump, from);
        }
        middle
    }

    /// A new block that holds only `unreachable`.
    pub(super) fn add_dead_end(&mut self, name: &str, before: Block) -> Block {
        let block = self.ed.add_block(name, Some(before));
        self.ed.insert(Position::End(block), Operation::new(Opcode::Unreachable, Type::VOID), &[]);
        block
    }

    pub(super) fn is_dead_end(&self, block: Block) -> bool {
        self.ed.first_non_phi(block).is_some_and(|first| self.ed.opcode(first) == Opcode::Unreachable)
    }

    /// Copies what a block holds between its phis and its terminator to a place, folding constants on the way.
    pub(super) fn copy_contents(&mut self, block: Block, at: Inst, copies: &mut Copies) -> Insts {
        let is_content = |&item: &Inst| self.ed.opcode(item) != Opcode::Phi && !self.ed.opcode(item).is_terminator();
        let mut made = Insts::new();
        for item in self.ed.items(block).filter(is_content).collect::<Insts>() {
            let operands: SmallVec<[Value; 4]> = self.ed.operands(item).iter().map(|&value| copies.of(value)).collect();
            let constants: Option<SmallVec<[_; 4]>> = operands.iter().map(|value| value.as_const()).collect();
            let folded = constants.filter(|_| self.ed.opcode(item).is_pure()).and_then(|constants| {
                truefold_ir::fold::operation_in(self.ctx, self.ed.function_attrs(), self.ed.op(item), &constants)
            });
            let copy = folded.map(Value::from).unwrap_or_else(|| {
                let copy = self.ed.insert_copy(Position::Before(at), item);
                operands.iter().enumerate().for_each(|(position, &value)| self.ed.set_operand(copy, position, value));
                self.ed.take_name(copy, item);
                made.extend((!self.ed.is_record(copy)).then_some(copy));
                copy.into()
            });
            if !self.ed.is_record(item) {
                copies.0.push((item.into(), copy));
            }
        }
        made
    }
}
