//! Code that must not be reached. Within a block that is marked by a store to `poison`.

use truefold_ir::{Access, Align, Inst, Opcode, Type};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    name: "before_unreachable",
    about: "What is sure to go on to `unreachable` never runs.",
    on: On::Opcodes(&[Opcode::Unreachable]),
    stage: Stage::Combine,
    run: |cx, end| cx.erase_way_to(end).then_some(Rewrite::Done),
}];

impl Combiner<'_, '_> {
    /// Says that an instruction is never reached.
    pub(crate) fn mark_unreachable(&mut self, inst: Inst) {
        let ctx = self.ctx;
        self.ed.before(inst).store(ctx.bool(true), ctx.poison(Type::PTR), Access::plain(Align::ONE));
    }

    /// Erases what comes after a mark, and what is sure to lead to it.
    pub(crate) fn stop_at(&mut self, mark: Inst) -> Option<Rewrite> {
        let changes = self.ed.changes().len();
        self.erase_way_to(mark);
        let rest = self.ed.insts_after(mark).next();
        self.empty_from(rest);
        self.abandon_edges(self.ed.block_of(mark), None);
        (self.ed.changes().len() > changes).then_some(Rewrite::Done)
    }

    fn erase_way_to(&mut self, end: Inst) -> bool {
        let changes = self.ed.changes().len();
        while let Some(last) = { self.ed.insts_before(end).next() }
            && self.ed.always_continues(self.ctx, last)
            && !self.ed.opcode(last).is_pad()
            && self.ed.ty(last) != Type::TOKEN
        {
            self.ed.erase(last);
        }
        self.ed.changes().len() > changes
    }
}
