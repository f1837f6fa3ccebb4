//! The parts of particular instructions, by name.

use crate::{Block, Body, Context, Detail, Function, Global, Inst, Intrinsic, Opcode, RecordKind, Symbol, Value};

impl Body {
    /// The instruction that computes `value`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The blocks that a block's terminator may go to, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        let targets = self.terminator(block).map_or(&[][..], |terminator| {
            let passed = self.op(terminator).call().map_or(0, |call| call.arg_count as usize);
            &self.operands(terminator)[passed..]
        });
        targets.iter().filter_map(|operand| operand.as_block())
    }

    /// The condition of a conditional `br`, and where it goes if that is true and if it is false.
    #[inline]
    pub fn conditional_branch(&self, inst: Inst) -> Option<(Value, Block, Block)> {
        match (self.opcode(inst), self.operands(inst)) {
            (Opcode::Br, &[condition, yes, no]) => Some((condition, yes.as_block()?, no.as_block()?)),
            _ => None,
        }
    }

    /// The target of an unconditional `br`.
    #[inline]
    pub fn jump_target(&self, inst: Inst) -> Option<Block> {
        match (self.opcode(inst), self.operands(inst)) {
            (Opcode::Br, &[target]) => target.as_block(),
            _ => None,
        }
    }

    /// The arms of a phi.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl DoubleEndedIterator<Item = (Value, Block)> + ExactSizeIterator + Clone {
        pairs(self.operands(phi))
    }

    /// The value that a phi takes on the edges from a block.
    pub fn incoming_from(&self, phi: Inst, block: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, from)| from == block).map(|(value, _)| value)
    }

    /// The cases of a `switch`, without its default.
    #[inline]
    pub fn cases(&self, switch: Inst) -> impl DoubleEndedIterator<Item = (Value, Block)> + ExactSizeIterator + Clone {
        pairs(&self.operands(switch)[2..])
    }

    /// The address that a load, a store or an atomic accesses.
    #[inline(always)]
    pub fn address(&self, inst: Inst) -> Option<Value> {
        match self.opcode(inst) {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => Some(self.operand(inst, 0)),
            Opcode::Store => Some(self.operand(inst, 1)),
            _ => None,
        }
    }

    /// The arguments of a call, or the operands of any other instruction.
    #[inline]
    pub fn arguments(&self, inst: Inst) -> &[Value] {
        let operands = self.operands(inst);
        self.op(inst).call().map_or(operands, |call| &operands[1..1 + call.arg_count as usize])
    }

    /// The function that a call names, if it is called with its own signature.
    #[inline]
    pub fn callee(&self, ctx: &Context, inst: Inst) -> Option<Global> {
        self.called_function(ctx, inst).map(|(global, _)| global)
    }

    #[inline]
    pub(crate) fn called_function<'c>(&self, ctx: &'c Context, inst: Inst) -> Option<(Global, &'c Function)> {
        let call = &self.insts[inst.index()];
        let signature = call.op.call()?.signature;
        let global = ctx.as_global(*self.operands.get(call.first_operand as usize)?)?;
        let data = ctx.global(global);
        Some((global, data.function().filter(|_| data.ty == signature)?))
    }

    /// Whether an instruction is a `musttail` call, which must stay just before the `ret` of its value.
    pub fn is_must_tail(&self, inst: Inst) -> bool {
        self.op(inst).call().is_some_and(|call| call.tail == crate::TailKind::MustTail)
    }

    /// The intrinsic that a `call` calls.
    #[inline]
    pub fn intrinsic(&self, ctx: &Context, inst: Inst) -> Option<Intrinsic> {
        if self.opcode(inst) == Opcode::Call { self.called_intrinsic(ctx, inst) } else { None }
    }

    #[inline(never)]
    fn called_intrinsic(&self, ctx: &Context, call: Inst) -> Option<Intrinsic> {
        self.called_function(ctx, call)?.1.intrinsic
    }

    /// The operand bundles of a call: each one's tag and operands.
    #[inline]
    pub fn bundles<'a>(&'a self, ctx: &'a Context, inst: Inst) -> impl Iterator<Item = (Symbol, &'a [Value])> {
        let call = self.op(inst).call();
        let mut rest = call.map_or(&[][..], |call| &self.operands(inst)[1 + call.arg_count as usize..]);
        let bundles = ctx.bundles(call.and_then(|call| call.bundles));
        bundles.iter().map_while(move |bundle| Some((bundle.tag, rest.split_off(..bundle.len as usize)?)))
    }

    /// The values that a debug record gives as its variable's location.
    pub fn record_locations(&self, record: Inst) -> &[Value] {
        let operands = self.operands(record);
        let assigns = matches!(self.op(record).detail, Detail::Record(r) if r.kind == RecordKind::Assign);
        if assigns { &operands[..operands.len() - 3] } else { operands }
    }
}

#[inline]
fn pairs(operands: &[Value]) -> impl DoubleEndedIterator<Item = (Value, Block)> + ExactSizeIterator + Clone {
    operands.as_chunks().0.iter().map(|&[value, block]| (value, block.as_block().expect("every second is a block")))
}
