//! Two conditional stores in a row to one address become one, so that their branches can become selects.

use smallvec::SmallVec;
use truefold_ir::{Block, Inst, Opcode, Position, Value};

use super::cost::speculation_cost;
use super::edges::distinct;
use super::{Cfg, require};

/// What the rest of a side block may cost.
const SIDE_BUDGET: usize = 2;
/// How many instructions a side block, or the block between the two stores, may have.
const MAX_INSTS: usize = 16;

/// A branch whose two ways meet again at once, and of which one holds a store.
struct ConditionalStore {
    condition: Value,
    /// For each way, the block from which it enters the join.
    ends: [Block; 2],
    join: Block,
    store: Inst,
    /// The way, 0 or 1, that stores.
    way: usize,
}

impl Cfg<'_, '_> {
    /// ```text
    /// if (%a) store i32 %x, ptr %p        %v = select i1 %b, i32 %y, i32 %x
    /// if (%b) store i32 %y, ptr %p   =>   if (%a || %b) store i32 %v, ptr %p
    /// ```
    pub(super) fn merge_conditional_stores(&mut self, block: Block) -> Option<()> {
        require(self.settings.speculates && self.settings.cuts_undefined_paths)?;
        let first = self.conditional_store(block)?;
        let middle = first.join;
        require(self.ed.edge_count(middle) <= 2)?;
        let second = self.conditional_store(middle)?;
        let place = |store| (self.ed.operand(store, 1), self.ed.ty(self.ed.operand(store, 0)));
        require(place(first.store) == place(second.store) && !self.has_convergent_calls())?;
        let is_quiet = |(index, inst): (usize, Inst)| {
            index < MAX_INSTS && (self.ed.opcode(inst).is_pure() || self.ed.opcode(inst) == Opcode::Phi)
        };
        require(self.contents(middle).enumerate().all(is_quiet))?;

        let earlier = self.stored_value(&first, None);
        let meeting = self.meet_before_join(&second);
        let value = self.stored_value(&ConditionalStore { join: meeting, ..second }, Some(earlier));
        let (jump, writing) = (self.end(meeting), self.ed.add_block("condstore", Some(second.join)));
        let location = self.ed.location(jump);
        let onward = self.ed.builder(Position::End(writing), location).jump(second.join);
        self.ed.copy_edge(writing, second.join, meeting);
        let mut builder = self.ed.before(jump);
        let [a, b] = [&first, &second].map(|it| if it.way == 0 { it.condition } else { builder.not(it.condition) });
        let either = builder.or(a, b);
        let branch = builder.branch(either, writing, second.join);
        for end in [onward, branch] {
            self.inherit_loop_hints(end, second.ends[second.way]);
        }
        self.ed.erase(jump);
        self.ed.set_operand(second.store, 0, value);
        self.ed.move_to(second.store, Position::Before(onward));
        self.ed.merge_into(second.store, first.store);
        self.ed.erase(first.store);
        Some(())
    }

    /// Only where the store is all that keeps the branch from becoming selects.
    fn conditional_store(&self, head: Block) -> Option<ConditionalStore> {
        let (condition, yes, no) = self.branch(head)?;
        let beyond = |side| self.jump_target(side).filter(|_| self.ed.single_predecessor(side) == Some(head));
        let (ends, join) = match (beyond(yes), beyond(no)) {
            (Some(join), _) if join == no => ([yes, head], join),
            (_, Some(join)) if join == yes => ([head, no], join),
            (Some(join), Some(other)) if join == other => ([yes, no], join),
            _ => return None,
        };
        require(distinct([ends[0], ends[1], join].into_iter()).len() == 3 && join != head)?;
        let mut found = None;
        for (way, side) in ends.into_iter().enumerate().filter(|&(_, side)| side != head) {
            let mut cost = 0;
            for (index, inst) in self.contents(side).enumerate() {
                if self.ed.opcode(inst) == Opcode::Store && self.ed.op(inst).access()?.is_plain() {
                    require(found.replace((inst, way)).is_none())?;
                } else {
                    require(index < MAX_INSTS && self.ed.opcode(inst).is_pure())?;
                    cost += speculation_cost(self.ed, inst)?;
                }
            }
            require(cost <= SIDE_BUDGET)?;
        }
        found.map(|(store, way)| ConditionalStore { condition, ends, join, store, way })
    }

    /// In the join, the value that has been stored, or else `otherwise`. With none, any value will do there.
    fn stored_value(&mut self, at: &ConditionalStore, otherwise: Option<Value>) -> Value {
        let value = self.ed.operand(at.store, 0);
        if otherwise.is_none() {
            let side = at.ends[at.way];
            if value.as_inst().is_none_or(|inst| self.ed.parent(inst) != Some(side)) {
                return value;
            }
            if let Some(phi) = self.ed.phis(at.join).find(|&phi| self.ed.incoming_from(phi, side) == Some(value)) {
                return phi.into();
            }
        }
        let ty = self.ed.ty(value);
        let otherwise = otherwise.unwrap_or_else(|| self.ctx.poison(ty).into());
        let arms = [(value, at.ends[at.way]), (otherwise, at.ends[1 - at.way])];
        self.ed.builder(Position::Start(at.join), None).phi(ty, &arms).into()
    }

    /// Leads the two ways through a new block, which no other way into the join enters.
    fn meet_before_join(&mut self, &ConditionalStore { ends, join, .. }: &ConditionalStore) -> Block {
        let meeting = self.ed.add_block("", Some(join));
        for phi in self.phis(join) {
            let arm = |from| Some((self.ed.incoming_from(phi, from)?, from));
            let (arms, ty): (SmallVec<[_; 2]>, _) = (ends.into_iter().filter_map(arm).collect(), self.ed.ty(phi));
            let met = self.ed.builder(Position::End(meeting), None).phi(ty, &arms);
            self.ed.add_incoming(phi, met, meeting);
        }
        for from in ends {
            self.ed.retarget(from, join, meeting);
            self.ed.keep_arms(from, join, 0);
        }
        let location = self.ed.location(self.end(ends[0]));
        self.ed.builder(Position::End(meeting), location).jump(join);
        meeting
    }
}
