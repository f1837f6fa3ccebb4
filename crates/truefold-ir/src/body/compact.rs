//! Reclaiming the slots of what has been erased.

use super::Body;
use crate::{Block, Context, Inst, Opcode, Value};

impl Body {
    /// The same function in tables that hold nothing else, in the order of its text.
    pub fn compacted(&self, ctx: &Context) -> Self {
        self.with_arguments(ctx, |_| true)
    }

    /// Like [`Self::compacted`], with only the arguments that `keep` accepts. Any use of another becomes poison.
    pub fn with_arguments(&self, ctx: &Context, keep: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<Value> = self.args().enumerate().filter(|&(at, _)| keep(at)).map(|(_, arg)| arg).collect();
        let mut new = Self::new(self.function, &kept.iter().map(|&arg| self.type_of(ctx, arg)).collect::<Vec<_>>());
        let items = || self.blocks().flat_map(|block| self.items(block));
        let mut values: Vec<Option<Value>> = vec![None; self.slot_count()];
        for (&old, arg) in kept.iter().zip(new.args()) {
            values[old.slot().expect("an argument has a slot")] = Some(arg);
            self.name(old).inspect(|name| new.set_name(arg, name));
        }
        let (mut slots, mut operands) = (kept.len(), 0);
        for item in items() {
            values[item.index()] = Some(Inst::new(slots).into());
            (slots, operands) = (slots + 1, operands + self.operands(item).len());
        }
        new.reserve(slots - kept.len(), operands, self.blocks().count());
        let mut blocks: Vec<Option<Block>> = vec![None; self.block_count()];
        self.blocks().for_each(|block| blocks[block.index()] = Some(new.new_block()));

        // Wrapped metadata stands in no block, so it goes last.
        let mut wrappers = Vec::new();
        let mut map = |old: Value, wrappers: &mut Vec<Inst>| match (old.slot(), old.as_block()) {
            (Some(slot), _) => *values[slot].get_or_insert_with(|| match self.defined_by(old, Opcode::LocalMetadata) {
                Some(wrapper) => {
                    wrappers.push(wrapper);
                    Inst::new(slots + wrappers.len() - 1).into()
                }
                None => ctx.poison(self.type_of(ctx, old)).into(),
            }),
            (_, Some(block)) => blocks[block.index()].expect("only a placed block is named").into(),
            _ => old,
        };
        for (block, copy) in self.blocks().zip((0..).map(Block::new)) {
            new.append_block(copy);
            self.name(block).inspect(|name| new.set_name(copy, name));
            for item in self.items(block) {
                let inst = new.new_inst(*self.op(item), self.operands(item));
                new.operands_mut(inst).iter_mut().for_each(|operand| *operand = map(*operand, &mut wrappers));
                new.append_inst(copy, inst);
                new.set_location(inst, self.location(item));
                new.set_attachments(inst, self.attachments(item));
                self.name(item).inspect(|name| new.set_name(inst, name));
            }
        }
        for wrapper in std::mem::take(&mut wrappers) {
            let inst = new.new_inst(*self.op(wrapper), self.operands(wrapper));
            new.operands_mut(inst).iter_mut().for_each(|operand| *operand = map(*operand, &mut wrappers));
        }
        // The label of a removed block stays, so that the module can give its address a value.
        for (&label, block) in &self.labels {
            let copy = blocks[block.index()].unwrap_or_else(|| new.new_block());
            new.label_block(label, copy);
        }
        new.names.shrink_to_fit();
        new
    }

    /// Makes it the body of another function, which has the same signature.
    pub fn set_function(&mut self, function: crate::Global) {
        self.function = function;
    }

    /// Whether the address of any block has been taken.
    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }
}
