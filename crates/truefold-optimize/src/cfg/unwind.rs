//! Invokes that need not be invokes, and landing pads that do nothing.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Block, Detail, Inst, MdKind, Opcode, Operation, Place, Position, Value};

use super::edges::{Blocks, distinct};
use super::{Cfg, require};

/// How many other ways into a block are searched for an equal landing pad.
const MAX_SIBLINGS: usize = 256;

impl Cfg<'_, '_> {
    /// The blocks that an `invoke` goes to when it returns and when it unwinds.
    fn invoke_targets(&self, block: Block) -> Option<(Block, Block)> {
        let mut targets = self.ed.successors(block);
        require(self.ed.opcode(self.end(block)) == Opcode::Invoke)?;
        targets.next().zip(targets.next())
    }

    /// Drops the edges that an `invoke` cannot take.
    ///
    /// ```text
    /// invoke void @f() nounwind to label %next unwind label %pad   =>   call void @f()
    ///                                                                   br label %next
    /// ```
    pub(super) fn simplify_invoke(&mut self, block: Block) {
        let Some((normal, _)) = self.invoke_targets(block) else { return };
        let invoke = self.end(block);
        if self.ed.call_has(self.ctx, invoke, AttrKind::NoReturn) && !(self.is_bare(normal) && self.is_dead_end(normal))
        {
            let dead_end = self.add_dead_end("", normal);
            self.ed.derive_name(dead_end, normal, ".unreachable");
            self.ed.retarget(block, normal, dead_end);
            self.ed.remove_edge(block, normal);
        }
        if !self.ed.may_throw(self.ctx, invoke) {
            self.call_instead(block, false);
            let call = self.ed.insts_before(self.end(block)).next();
            call.filter(|&call| self.ed.is_dead(call)).into_iter().for_each(|call| self.ed.erase(call));
        }
    }

    /// Turns the `invoke` that ends a block into a call and a jump.
    pub(super) fn call_instead(&mut self, block: Block, never_unwinds: bool) {
        let Some((normal, _)) = self.invoke_targets(block) else { return };
        let (ctx, invoke) = (self.ctx, self.end(block));
        let operands: SmallVec<[Value; 8]> = self.ed.operands(invoke).into();
        let op = Operation { opcode: Opcode::Call, ..*self.ed.op(invoke) };
        let call = self.ed.insert(Position::Before(invoke), op, &operands[..operands.len() - 2]);
        if let Some(&detail) = op.call().filter(|_| never_unwinds) {
            self.ed.set_call_attrs(call, ctx.with_attr(detail.attrs, Place::Function, AttrKind::NoUnwind));
        }
        self.ed.set_location(call, self.ed.location(invoke));
        self.ed.set_attachments(call, ctx.with_attachment(self.ed.attachments(invoke), MdKind::LOOP, None));
        if let Some(weights) = self.ed.weights(invoke) {
            self.ed.set_weights(call, &[weights[0].saturating_add(weights[1])]);
        }
        self.ed.take_name(call, invoke);
        self.ed.replace_uses(invoke, call);
        self.ed.jump_instead(block, normal);
    }

    /// The landing pad of a block that holds nothing else but phis, ends of lifetimes and its terminator.
    fn idle_pad(&self, block: Block) -> Option<Inst> {
        let pad = self.ed.first_non_phi(block)?;
        let only_cleans =
            self.ed.op(pad).detail == Detail::LandingPad { cleanup: true } && self.ed.operands(pad).is_empty();
        (only_cleans && self.does_nothing_after(pad)).then_some(pad)
    }

    pub(super) fn does_nothing_after(&self, inst: Inst) -> bool {
        let ed = &*self.ed;
        ed.insts_after(inst).all(|next| ed.opcode(next).is_terminator() || ed.is_lifetime_marker(self.ctx, next))
    }

    /// An exception that is only caught to be resumed need not be caught.
    ///
    /// ```text
    ///      invoke void @f() to label %next unwind label %pad        call void @f()
    /// pad: %e = landingpad { ptr, i32 } cleanup                =>   br label %next
    ///      resume { ptr, i32 } %e
    /// ```
    pub(super) fn drop_idle_landing_pads(&mut self, block: Block) -> Option<()> {
        let resumed = self.ed.operand(self.end(block), 0);
        let pads: Blocks = match self.phi_of(block, resumed) {
            Some(phi) if self.does_nothing_after(self.ed.phis(block).last()?) => {
                let is_idle = |&(value, from): &(Value, Block)| {
                    self.jump_target(from).is_some() && self.idle_pad(from).map(Value::from) == Some(value)
                };
                self.ed.incoming(phi).filter(is_idle).map(|(_, from)| from).collect()
            }
            _ => self.idle_pad(block).filter(|&pad| resumed == pad.into()).map(|_| block).into_iter().collect(),
        };
        let sources = distinct(pads.iter().flat_map(|&pad| self.ed.predecessors(pad)));
        sources.iter().for_each(|&from| self.call_instead(from, false));
        require(!sources.is_empty())
    }

    /// Of two blocks that only land and go on to the same place, one is enough.
    pub(super) fn merge_landing_pads(&mut self, block: Block) -> Option<()> {
        let only_pad = |block| {
            let pad = self.contents(block).next().filter(|&pad| self.ed.opcode(pad) == Opcode::LandingPad)?;
            require(self.contents(block).nth(1).is_none() && !self.ed.is_used(pad))?;
            Some((self.ed.op(pad), self.ed.operands(pad), self.jump_target(block)?))
        };
        let own = only_pad(block).filter(|own| !self.has_phis(own.2))?;
        let twin = self
            .ed
            .predecessors(own.2)
            .take(MAX_SIBLINGS)
            .find(|&other| other != block && only_pad(other) == Some(own))?;
        self.ed.replace_uses(block, twin);
        self.pass_header(block, twin);
        self.ed.erase_block(block);
        Some(())
    }
}
