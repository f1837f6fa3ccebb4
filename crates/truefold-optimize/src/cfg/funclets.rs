//! Windows' cleanup pads that do nothing, or that only lead to one more.

use truefold_ir::{Block, Detail, Opcode};

use super::edges::distinct;
use super::{Cfg, require};

impl Cfg<'_, '_> {
    /// ```text
    /// invoke @f() to label %next unwind label %pad
    /// pad: %p = cleanuppad within none []            =>   invoke @f() to label %next unwind label %outer
    ///      cleanupret from %p unwind label %outer
    /// ```
    pub(super) fn bypass_idle_cleanup(&mut self, block: Block) -> Option<()> {
        let pad = self.ed.first_non_phi(block).filter(|&pad| self.ed.operand(self.end(block), 0) == pad.into())?;
        require(self.settings.shares_code && self.ed.has_one_use(pad) && self.does_nothing_after(pad))?;
        let (sources, outer) = (distinct(self.ed.predecessors(block)), self.ed.successors(block).next());
        require(outer != Some(block) && self.ed.phis(block).all(|phi| self.is_local(phi, block)))?;
        for from in sources {
            let Some(outer) = outer else {
                self.unwind_to_caller(from);
                continue;
            };
            for phi in self.phis(outer) {
                let value = self.ed.incoming_from(phi, block).expect("an arm for each edge");
                let inner = self.phi_of(block, value).and_then(|inner| self.ed.incoming_from(inner, from));
                self.ed.add_incoming(phi, inner.unwrap_or(value), from);
            }
            self.ed.retarget(from, block, outer);
            self.pass_header(block, outer);
        }
        self.ed.narrow_terminator(block, Opcode::Unreachable, &[]);
        self.ed.erase_block(block);
        Some(())
    }

    /// Drops the edge by which a block unwinds. The caller sees to the phis.
    fn unwind_to_caller(&mut self, block: Block) {
        let end = self.end(block);
        match self.ed.opcode(end) {
            Opcode::Invoke => return self.call_instead(block, false),
            Opcode::CatchSwitch => {
                self.ed.set_op(end, self.ed.op(end).with_detail(Detail::CatchSwitch { has_unwind_target: false }));
            }
            _ => {}
        }
        // Both a `catchswitch` and a `cleanupret` name a pad first, and then where they unwind to.
        let mut operands = self.ed.operands(end).to_vec();
        operands.remove(1);
        self.ed.set_operands(end, &operands);
    }

    /// A cleanup that only one other cleanup leads to becomes the rest of that one.
    ///
    /// ```text
    ///       cleanupret from %p unwind label %next   =>         br label %next
    /// next: %q = cleanuppad within none []               next: ; uses %p for %q
    /// ```
    pub(super) fn join_cleanups(&mut self, block: Block) -> Option<()> {
        let end = self.end(block);
        let next = self.ed.successors(block).next().filter(|&next| self.ed.single_predecessor(next).is_some())?;
        let later = self.ed.first_non_phi(next).filter(|&it| self.ed.opcode(it) == Opcode::CleanupPad)?;
        let earlier = self.ed.operand(end, 0).as_inst().filter(|&it| it != later)?;
        // Both must be within the same pad, and no other edge may unwind out of the first.
        require(self.settings.shares_code && self.ed.operands(earlier) == self.ed.operands(later))?;
        require(self.ed.users(earlier).all(|user| user == end || self.ed.opcode(user) == Opcode::Call))?;
        self.ed.replace_uses(later, earlier);
        self.ed.erase(later);
        self.ed.before(end).jump(next);
        self.ed.erase(end);
        Some(())
    }
}
