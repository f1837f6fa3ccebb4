//! One `ret` and one `resume` for the whole function.

use smallvec::SmallVec;
use truefold_ir::{Block, Opcode, Position, Type, Value};

use super::Cfg;

impl Cfg<'_, '_> {
    /// ```text
    /// a: ret i32 %x        a: br label %common.ret
    /// b: ret i32 %y   =>   b: br label %common.ret
    ///                      common.ret: ret i32 (phi [%x, %a], [%y, %b])
    /// ```
    pub(super) fn merge_exits(&mut self) {
        if !self.settings.shares_code {
            return;
        }
        for (opcode, name) in [(Opcode::Ret, "common.ret"), (Opcode::Resume, "common.resume")] {
            let is_exit = |&block: &Block| self.ed.opcode(self.end(block)) == opcode && self.can_leave_by_jump(block);
            let exits: SmallVec<[Block; 4]> = self.ed.blocks().filter(is_exit).collect();
            if exits.len() > 1 {
                self.merge_ends(&exits, name);
            }
        }
    }

    /// Some calls must be followed by their `ret`.
    fn can_leave_by_jump(&self, block: Block) -> bool {
        let (ed, end) = (&*self.ed, self.end(block));
        let is_bound = |inst| ed.is_result_pinned(inst);
        !ed.insts_before(end).take(2).any(is_bound) && ed.operands(end).iter().all(|&value| ed.ty(value) != Type::TOKEN)
    }

    fn merge_ends(&mut self, exits: &[Block], name: &str) {
        let first = self.end(exits[0]);
        let common = self.ed.add_block(name, Some(exits[0]));
        let arm = |&block: &Block| Some((*self.ed.operands(self.end(block)).first()?, block));
        let arms: Vec<(Value, Block)> = exits.iter().filter_map(arm).collect();
        let locations = exits.iter().map(|&block| self.ed.location(self.end(block)));
        let location = locations.reduce(|first, second| self.ctx.merge_locations(first, second)).flatten();
        let merged = self.ed.insert_copy(Position::End(common), first);
        self.ed.set_location(merged, location);
        if let Some(&(value, _)) = arms.first() {
            let ty = self.ed.ty(value);
            let phi = self.ed.builder(Position::Start(common), None).phi(ty, &arms);
            self.ed.derive_name(phi, common, ".op");
            self.ed.set_operand(merged, 0, phi);
        }
        for &block in exits {
            let end = self.end(block);
            self.ed.before(end).jump(common);
            self.ed.erase(end);
        }
    }
}
