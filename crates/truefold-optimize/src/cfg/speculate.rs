//! Small conditional blocks become straight code and selects.

use smallvec::SmallVec;
use truefold_ir::{Block, Detail, Flags, Inst, Intrinsic, MdKind, Opcode, Position, Type, Value, pattern};

use super::cost::{predictable_way, speculation_cost};
use super::edges::Insts;
use super::{Cfg, require};

/// What both sides of a diamond may cost together, and how many phis it may end in.
const DIAMOND_BUDGET: usize = 4;
const MAX_DIAMOND_PHIS: usize = 3;
const MAX_DIAMOND_INSTS: usize = 16;
/// What the instruction of a side block may cost, and how many selects it may need.
const SIDE_BUDGET: usize = 2;
/// How far back a store is looked for that shows a conditional one to be harmless.
const STORE_SCAN: usize = 9;
/// How many instructions a side block may have, with those that only serve an assumption.
const MAX_SIDE_INSTS: usize = 8;

impl Cfg<'_, '_> {
    /// Turns the phis of a block that joins the two ways of one branch into selects.
    ///
    /// ```text
    ///       br i1 %c, label %side, label %join            %y = add i32 %x, 1
    /// side: %y = add i32 %x, 1                       =>   %v = select i1 %c, i32 %y, i32 %x
    /// join: %v = phi i32 [%y, %side], [%x, %entry]
    /// ```
    pub(super) fn select_for_phis(&mut self, block: Block) -> Option<()> {
        let first = self.ed.phis(block).next().filter(|_| self.settings.speculates)?;
        let &[_, left, _, right] = self.ed.operands(first) else { return None };
        let sources = [left.as_block()?, right.as_block()?];
        require(sources.iter().any(|&from| self.ed.edge_count(from) == 1))?;
        let is_side = |from| self.jump_target(from).is_some() && !self.ed.is_address_taken(from);
        let head_of = |from| if is_side(from) { self.ed.single_predecessor(from) } else { Some(from) };
        let head = head_of(sources[0]).filter(|&head| Some(head) == head_of(sources[1]) && head != block)?;
        let (branch, (condition, yes, no)) = (self.end(head), self.branch(head)?);
        require(yes != no && !condition.is_const() && self.phi_of(block, condition).is_none())?;
        let ways = [yes, no].map(|way| if way == block { head } else { way });
        let sides: SmallVec<[Block; 2]> = ways.into_iter().filter(|&way| way != head).collect();
        require(predictable_way(self.ed, branch).is_none_or(|way| sides.len() == 1 && ways[way] != head))?;
        require(self.ed.phis(block).nth(MAX_DIAMOND_PHIS).is_none())?;
        if self.ed.phis(block).any(|phi| self.ed.sole_incoming(phi).is_some()) {
            self.ed.fold_trivial_phis(block);
            return Some(());
        }

        let moved: Insts = sides.iter().flat_map(|&side| self.contents(side)).take(MAX_DIAMOND_INSTS + 1).collect();
        let costs = moved.iter().map(|&inst| speculation_cost(self.ed, inst).filter(|_| self.ed.is_used(inst)));
        let cost: usize = costs.sum::<Option<usize>>()?;
        require(moved.len() <= MAX_DIAMOND_INSTS && (cost <= DIAMOND_BUDGET || moved.len() == 1))?;
        let phis = self.phis(block);
        require(phis.iter().all(|&phi| self.ed.incoming(phi).all(|(value, _)| self.phi_of(block, value).is_none())))?;
        require(!self.is_logic_in_branches(first, condition))?;

        moved.into_iter().for_each(|inst| self.speculate_before(inst, branch));
        for phi in phis {
            let [yes, no] = ways.map(|way| self.ed.incoming_from(phi, way).expect("an arm for each edge"));
            let select = self.select_like(branch, self.ed.flags(phi), [condition, yes, no]);
            self.ed.replace(phi, select);
        }
        self.ed.before(branch).jump(block);
        self.ed.erase(branch);
        sides.into_iter().for_each(|side| self.ed.erase_block(side));
        Some(())
    }

    /// A chain of `&&` and `||` is better left to the folds that merge branches, which may find a switch.
    fn is_logic_in_branches(&self, phi: Inst, condition: Value) -> bool {
        let is_logic = |value: Value| {
            value.as_inst().is_some_and(|inst| match self.ed.opcode(inst) {
                Opcode::Select => self.ed.operands(inst)[1..].iter().any(|way| way.is_const()),
                opcode => opcode.is_binary(),
            })
        };
        let is_not = |value| self.ed.matches(value, pattern::not(pattern::any)).is_some();
        let (a, b) = (self.ed.operand(phi, 0), self.ed.operand(phi, 2));
        let shares_not = [(a, b), (b, a)].into_iter().any(|(a, b)| is_not(a) && (is_not(b) || b.is_const()));
        self.ed.ty(phi) == Type::I1 && [a, b, condition].into_iter().any(is_logic) && !shares_not
    }

    fn speculate_before(&mut self, inst: Inst, branch: Inst) {
        self.ed.move_to(inst, Position::Before(branch));
        self.ed.speculate(inst);
    }

    /// A select just before a branch, with its weights.
    pub(super) fn select_like(&mut self, branch: Inst, flags: Flags, [condition, yes, no]: [Value; 3]) -> Value {
        let select = self.ed.before(branch).named("spec.select").fast_select(flags, condition, yes, no);
        if let Some(select) = select.as_inst().filter(|_| select != yes && select != no) {
            for kind in [MdKind::PROF, MdKind::UNPREDICTABLE, MdKind::ANNOTATION] {
                self.copy_attachment(select, branch, kind);
            }
        }
        select
    }

    /// Runs the one instruction of a block that a branch may skip on both ways.
    ///
    /// ```text
    ///       store i32 %x, ptr %p                      store i32 %x, ptr %p
    ///       br i1 %c, label %side, label %join   =>   %v = select i1 %c, i32 %y, i32 %x
    /// side: store i32 %y, ptr %p                      store i32 %v, ptr %p
    /// ```
    pub(super) fn speculate_side_block(&mut self, block: Block) -> Option<()> {
        let (branch, (condition, yes, no)) = (self.end(block), self.branch(block)?);
        let is_side = |&(side, join, _): &(Block, Block, usize)| {
            self.jump_target(side) == Some(join) && self.ed.single_predecessor(side).is_some() && side != block
        };
        let (side, join, way) = [(yes, no, 0), (no, yes, 1)].into_iter().find(is_side)?;
        require(self.settings.speculates && self.ed.defined_by(condition, Opcode::FCmp).is_none())?;
        require(
            self.contents(side).nth(MAX_SIDE_INSTS).is_none() && predictable_way(self.ed, branch) != Some(1 - way),
        )?;
        let assumptions = self.assumptions_in(side);
        let work: Insts = self.contents(side).filter(|inst| !assumptions.contains(inst)).collect();
        require(work.len() <= 1)?;
        let inst = work.first().copied();
        let overwritten = inst.and_then(|store| self.overwritten_store(store, branch));
        if let Some(inst) = inst {
            require(overwritten.is_some() || speculation_cost(self.ed, inst)? <= SIDE_BUDGET)?;
            // An operand that only this instruction needs could sink into the side block instead.
            let could_sink = |operand: Inst| {
                self.ed.parent(operand) == Some(block)
                    && !self.ed.has_side_effects(self.ctx, operand)
                    && self.ed.users(operand).all(|user| user == inst)
            };
            require(!self.ed.operands(inst).iter().filter_map(|operand| operand.as_inst()).any(could_sink))?;
        }
        let arms = |phi| Some((phi, self.ed.incoming_from(phi, side)?, self.ed.incoming_from(phi, block)?));
        let differing: SmallVec<[_; 4]> = self.ed.phis(join).filter_map(arms).filter(|(_, a, b)| a != b).collect();
        require(differing.len() <= SIDE_BUDGET && (overwritten.is_some() || !differing.is_empty()))?;
        require(!differing.iter().any(|&(phi, a, b)| self.is_undefined_as(phi, a) || self.is_undefined_as(phi, b)))?;

        assumptions.into_iter().for_each(|inst| self.ed.erase(inst));
        let choose = |cfg: &mut Self, taken, skipped| {
            let [yes, no] = if way == 0 { [taken, skipped] } else { [skipped, taken] };
            cfg.select_like(branch, Flags::NONE, [condition, yes, no])
        };
        if let Some((store, earlier)) = inst.zip(overwritten) {
            let value = choose(self, self.ed.operand(store, 0), self.ed.operand(earlier, 0));
            self.ed.set_operand(store, 0, value);
            self.ed.move_to(store, Position::Before(branch));
            self.ed.merge_into(store, earlier);
        } else if let Some(inst) = inst {
            self.speculate_before(inst, branch);
        }
        for (phi, taken, skipped) in differing {
            let value = choose(self, taken, skipped);
            self.set_arms(phi, block, value);
            self.set_arms(phi, side, value);
        }
        Some(())
    }

    /// The `assume`s of a block and what only they use, the last first. They are not worth a branch.
    fn assumptions_in(&self, block: Block) -> Insts {
        let (ed, mut found) = (&*self.ed, Insts::new());
        for inst in ed.insts_before(self.end(block)) {
            let only_serves =
                ed.opcode(inst).is_pure() && ed.is_used(inst) && ed.users(inst).all(|it| found.contains(&it));
            found.extend((only_serves || ed.intrinsic_of(inst) == Some(Intrinsic::ASSUME)).then_some(inst));
        }
        found
    }

    /// A store just before `branch` to the address of `store`. Writing its value again changes nothing.
    fn overwritten_store(&self, store: Inst, branch: Inst) -> Option<Inst> {
        let ed = &*self.ed;
        let plain = |inst| match (ed.opcode(inst), ed.op(inst).detail) {
            (Opcode::Store, Detail::Access(access)) if access.is_plain() => Some(access.align),
            _ => None,
        };
        let align = plain(store)?;
        let earlier = ed.insts_before(branch).take(STORE_SCAN).find(|&inst| ed.may_write(self.ctx, inst))?;
        let place = |inst| (ed.operand(inst, 1), ed.ty(ed.operand(inst, 0)));
        (plain(earlier)? >= align && place(earlier) == place(store)).then_some(earlier)
    }
}
