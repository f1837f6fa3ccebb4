//! Code that all ways of a branch begin with goes before the branch.

use smallvec::SmallVec;
use truefold_ir::{Block, Detail, Editor, Flags, Inst, Opcode, Position, Type, Value};

use super::edges::{Copies, Insts, distinct};
use super::{Cfg, require};

/// Whether two instructions differ only in what [`Editor::merge_into`] reconciles, and in their operands.
pub(super) fn does_the_same(editor: &Editor<'_>, first: Inst, second: Inst) -> bool {
    let (a, b) = (editor.op(first), editor.op(second));
    let same_detail = match (a.detail, b.detail) {
        (Detail::Call(a), Detail::Call(b)) => {
            truefold_ir::Call { attrs: b.attrs, ..a } == b
                && editor.may_merge(first, second)
                && editor.may_duplicate(first)
        }
        (Detail::Access(a), Detail::Access(b)) if a.is_plain() => b.is_plain(),
        (a, b) => a == b,
    };
    (a.opcode, a.ty) == (b.opcode, b.ty)
        && same_detail
        && a.ty != Type::TOKEN
        && !matches!(a.opcode, Opcode::Phi | Opcode::Alloca)
        && editor.operands(first).len() == editor.operands(second).len()
}

impl Cfg<'_, '_> {
    /// Unless the settings ask for more, this happens only if the blocks are alike to their ends.
    ///
    /// ```text
    ///    br i1 %c, label %a, label %b        %x = load i32, ptr %p
    /// a: %x = load i32, ptr %p          =>   br i1 %c, label %a, label %b
    /// b: %y = load i32, ptr %p
    /// ```
    pub(super) fn hoist_common_code(&mut self, block: Block) -> Option<()> {
        let is_own =
            |way: Block| self.ed.single_predecessor(way).is_some() && !self.ed.is_address_taken(way) && way != block;
        require(self.settings.shares_code && self.ed.successors(block).all(is_own))?;
        let ways: SmallVec<[Block; 2]> = self.ed.successors(block).collect();
        let (&first, others) = ways.split_first().filter(|(_, others)| !others.is_empty())?;
        let common = others.iter().map(|&other| self.common_prefix(first, other)).min()?;
        require(common > 0)?;
        let is_whole = self.ed.insts(first).nth(common).is_none();
        let end = self.end(first);
        let can_end =
            is_whole && matches!(self.ed.opcode(end), Opcode::Br | Opcode::Switch | Opcode::Unreachable | Opcode::Ret);
        require(can_end || self.settings.hoists && common > usize::from(is_whole))?;
        let joins = distinct(self.ed.successors(first));
        let agree = others.iter().all(|&other| joins.iter().all(|&join| self.phis_agree(join, first, other)));
        // A select would hide that a way is never taken.
        let is_undefined = |phi| {
            ways.iter().filter_map(|&way| self.ed.incoming_from(phi, way)).any(|value| self.is_undefined_as(phi, value))
        };
        let can_select =
            || self.branch(block).is_some() && !joins.iter().flat_map(|&join| self.ed.phis(join)).any(is_undefined);
        let can_end = can_end && (agree || can_select()) && !joins.iter().any(|join| ways.contains(join));
        let hoisted = common - usize::from(is_whole);
        require(can_end || hoisted > 0)?;

        let branch = self.end(block);
        for _ in 0..hoisted {
            let twins: Insts = ways.iter().filter_map(|&way| self.ed.insts(way).next()).collect();
            self.ed.move_to(twins[0], Position::Before(branch));
            for &twin in &twins[1..] {
                self.ed.merge_into(twins[0], twin);
                self.ed.replace_uses(twin, twins[0]);
                self.ed.erase(twin);
            }
        }
        if can_end {
            for phi in joins.iter().flat_map(|&join| self.ed.phis(join)).collect::<Insts>() {
                let [yes, no] =
                    [first, others[0]].map(|way| self.ed.incoming_from(phi, way).expect("an arm for each edge"));
                if yes != no {
                    let select = self.select_like(branch, Flags::NONE, [self.ed.operand(branch, 0), yes, no]);
                    self.set_arms(phi, first, select);
                }
            }
            let operands: SmallVec<[Value; 4]> = self.ed.operands(end).into();
            let new = self.rewire(block, self.ed.opcode(end), &operands, first, &Copies::default());
            self.ed.set_attachments(new, self.ed.attachments(end));
            self.ed.set_location(new, self.ed.location(end));
            others.iter().for_each(|&other| self.ed.merge_into(new, self.end(other)));
        }
        Some(())
    }

    /// How many instructions two blocks begin with that are the same.
    fn common_prefix(&self, first: Block, second: Block) -> usize {
        let mut twins = rustc_hash::FxHashMap::default();
        let is_twin = |&(a, b): &(Inst, Inst)| {
            let mut operands = self.ed.operands(a).iter().zip(self.ed.operands(b));
            let same = does_the_same(self.ed, a, b) && operands.all(|(a, b)| a == b || twins.get(a) == Some(b));
            same && twins.insert(Value::from(a), Value::from(b)).is_none()
        };
        self.ed.insts(first).zip(self.ed.insts(second)).take_while(is_twin).count()
    }
}
