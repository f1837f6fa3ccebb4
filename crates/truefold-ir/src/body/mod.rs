//! The body of a function: flat tables of instructions, operands and blocks.

mod compact;
mod effects;
mod layout;
mod memory;
mod names;
mod runs;
mod shape;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Attachments, Block, BlockLabel, Context, Flags, Global, Inst, Md, Opcode, Operation, Type, Value};
use names::Name;

/// The instructions and blocks of one function. Handles stay valid for as long as the body lives.
///
/// Readers fill it through the methods here. It keeps no use lists: passes change it through an
/// [`Editor`](crate::Editor).
#[derive(Clone)]
pub struct Body {
    function: Global,
    arg_count: u32,
    /// The arguments, then the instructions in the order of their creation.
    pub(crate) insts: Vec<InstData>,
    pub(crate) operands: Vec<Value>,
    blocks: Vec<BlockData>,
    first_block: Option<Block>,
    last_block: Option<Block>,
    names: Vec<u8>,
    labels: FxHashMap<BlockLabel, Block>,
}

/// As large as a cache line, but seldom aligned to one. So the fields keep this order, in which those that most passes
/// read come first, and mostly share a line.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct InstData {
    pub op: Operation,
    pub first_operand: u32,
    pub operand_count: u32,
    block: Option<Block>,
    prev: Option<Inst>,
    next: Option<Inst>,
    /// In the first and the last of a run of debug records, the other of the two.
    run_end: Option<Inst>,
    name: Option<Name>,
    location: Option<Md>,
    attachments: Attachments,
}

#[derive(Clone, Default)]
struct BlockData {
    first: Option<Inst>,
    last: Option<Inst>,
    /// Where the search for the end of the phis starts. It is the last phi, unless phis have stood out of order.
    last_phi: Option<Inst>,
    prev: Option<Block>,
    next: Option<Block>,
    name: Option<Name>,
    placed: bool,
    address_taken: bool,
}

impl Body {
    /// A body with arguments of these types, and no blocks yet.
    pub fn new(function: Global, params: &[Type]) -> Self {
        let mut body = Self {
            function,
            arg_count: params.len() as u32,
            insts: Vec::new(),
            operands: Vec::new(),
            blocks: Vec::new(),
            first_block: None,
            last_block: None,
            names: Vec::new(),
            labels: FxHashMap::default(),
        };
        body.insts.reserve_exact(params.len());
        for &ty in params {
            body.new_inst(Operation::new(Opcode::Argument, ty), &[]);
        }
        body
    }

    /// Makes room for exactly so many more instructions, operands and blocks.
    pub fn reserve(&mut self, insts: usize, operands: usize, blocks: usize) {
        self.insts.reserve_exact(insts);
        self.operands.reserve_exact(operands);
        self.blocks.reserve_exact(blocks);
    }

    /// Gives back the room that the tables do not use, but for what a pass is likely to fill.
    pub fn trim(&mut self) {
        self.insts.shrink_to(self.insts.len() * 9 / 8 + 1);
        self.operands.shrink_to(self.operands.len() * 9 / 8 + 3);
        self.blocks.shrink_to_fit();
        self.names.shrink_to_fit();
    }

    /// Brings the start of the tables into the cache, many lines at a time. A walk would wait for each link in turn.
    pub fn prefetch(&self) {
        fn touch<T>(table: &[T], read: impl Fn(&T) -> bool) {
            const LINE_BYTES: usize = 64;
            const MAX_LINES: usize = 4096;
            let lines = table.iter().step_by((LINE_BYTES / size_of::<T>()).max(1)).take(MAX_LINES);
            std::hint::black_box(lines.fold(false, |all, entry| all ^ read(entry)));
        }
        touch(&self.blocks, |block| block.placed);
        touch(&self.operands, |operand| operand.is_const());
        touch(&self.insts, |inst| inst.next.is_some());
    }

    /// The function that this is the body of.
    #[inline]
    pub fn function(&self) -> Global {
        self.function
    }

    /// The function's arguments.
    pub fn args(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        (0..self.arg_count as usize).map(Value::arg)
    }

    /// One more than the largest [`Value::slot`]: the size for a table of arguments and instructions.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.insts.len()
    }

    /// One more than the largest index of a block, removed ones included.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Creates an instruction that is in no block yet.
    #[inline(always)]
    pub fn new_inst(&mut self, op: Operation, operands: &[Value]) -> Inst {
        if self.insts.len() == self.insts.capacity() {
            // Most bodies that grow at all gain a few instructions, for which doubling would waste much.
            self.insts.reserve_exact(self.insts.len() / 4 + 8);
        }
        self.insts.push(InstData {
            op,
            first_operand: self.operands.len() as u32,
            operand_count: operands.len() as u32,
            block: None,
            prev: None,
            next: None,
            run_end: None,
            name: None,
            location: None,
            attachments: Attachments::default(),
        });
        self.operands.extend_from_slice(operands);
        Inst::new(self.insts.len() - 1)
    }

    /// Creates a block that is not in the function's order of blocks yet.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::new(self.blocks.len() - 1)
    }

    /// What an instruction does.
    #[inline]
    pub fn op(&self, inst: Inst) -> &Operation {
        &self.insts[inst.index()].op
    }

    /// What an instruction does, to change.
    #[inline]
    pub fn op_mut(&mut self, inst: Inst) -> &mut Operation {
        &mut self.insts[inst.index()].op
    }

    /// The opcode of an instruction.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.op(inst).opcode
    }

    /// The flags of an instruction.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.op(inst).flags
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, ctx: &Context, value: impl Into<Value>) -> Type {
        let value = value.into();
        match value.slot() {
            Some(slot) => self.insts[slot].op.ty,
            None => value.as_const().map_or(Type::LABEL, |constant| ctx.const_type(constant)),
        }
    }

    #[inline]
    pub(crate) fn operand_range(&self, inst: Inst) -> std::ops::Range<usize> {
        let data = &self.insts[inst.index()];
        data.first_operand as usize..data.first_operand as usize + data.operand_count as usize
    }

    /// The operands of an instruction, laid out as its [`Opcode`] says.
    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.operand_range(inst)]
    }

    /// The operands of an instruction, to change.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        let range = self.operand_range(inst);
        &mut self.operands[range]
    }

    /// One operand of an instruction.
    #[inline]
    pub fn operand(&self, inst: Inst, position: usize) -> Value {
        self.operands(inst)[position]
    }

    /// The debug location of an instruction.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Md> {
        self.insts[inst.index()].location
    }

    /// Sets the debug location of an instruction.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Md>) {
        self.insts[inst.index()].location = location;
    }

    /// The metadata of an instruction, but for its debug location.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> Attachments {
        self.insts[inst.index()].attachments
    }

    /// Sets the metadata of an instruction.
    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        self.insts[inst.index()].attachments = attachments;
    }

    /// Lets `blockaddress` constants with this label name a block.
    pub fn label_block(&mut self, label: BlockLabel, block: Block) {
        self.blocks[block.index()].address_taken = true;
        self.labels.insert(label, block);
    }

    /// A label of a block, which gets one if it has none. Takes time in proportion to the number of labels.
    pub(crate) fn label_of(&mut self, block: Block) -> BlockLabel {
        let own = self.labels.iter().filter(|entry| *entry.1 == block).map(|entry| entry.0.0).min();
        let unused = || (block.index() as u32..).find(|&number| !self.labels.contains_key(&BlockLabel(number)));
        let label = BlockLabel(own.or_else(unused).expect("there are fewer labels than numbers"));
        self.label_block(label, block);
        label
    }

    /// The block that a `blockaddress` names.
    pub fn labelled_block(&self, label: BlockLabel) -> Option<Block> {
        self.labels.get(&label).copied()
    }

    /// Whether a `blockaddress` names a block.
    #[inline]
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block.index()].address_taken
    }

    pub(crate) fn take_removed_labels(&mut self) -> FxHashSet<BlockLabel> {
        self.labels.extract_if(|_, block| !self.blocks[block.index()].placed).map(|(label, _)| label).collect()
    }
}
