//! Code that must not be reached. Within a block that is marked by a store to `poison`.

use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Access, Align, Detail, Inst, Intrinsic, Opcode, Type};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // store %x, %p; unreachable  =>  unreachable
    name: "before_unreachable",
    about: "What is sure to go on to `unreachable` never runs.",
    llvm: &["removeInstructionsBeforeUnreachable"],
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

    /// Whether the module would not be valid without an instruction, even if that never runs.
    pub(crate) fn must_stay(&self, inst: Inst) -> bool {
        let ed = &*self.ed;
        let is_required_slot = |user| ed.intrinsic_of(user) == Some(Intrinsic::LOCALESCAPE);
        match ed.op(inst).detail {
            Detail::Alloca(alloca) => alloca.swifterror || alloca.inalloca || ed.users(inst).any(is_required_slot),
            _ => ed.ty(inst) == Type::TOKEN || ed.is_must_tail(inst) || is_required_slot(inst),
        }
    }

    fn erase_way_to(&mut self, end: Inst) -> bool {
        let changes = self.ed.changes().len();
        while let Some(last) = { self.ed.insts_before(end).next() }
            && self.ed.always_continues(self.ctx, last)
            && !self.ed.opcode(last).is_pad()
            && !self.must_stay(last)
            // A fault or a device may end the program, or take it elsewhere, before it gets there.
            && !self.ed.is_volatile(last)
            && (!self.ed.policy().has_asynchronous_exceptions() || is_speculatable(self.ed, last))
        {
            self.ed.erase(last);
        }
        self.ed.changes().len() > changes
    }
}
