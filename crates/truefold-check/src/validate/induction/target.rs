//! The walk over the target. It is driven by the source's blocks, and goes on only when it has to.

use truefold_ir::{AttrKind, Block, Inst, Opcode, require};

use super::control::is_branch;
use super::cursor::Cursor;
use super::effects::Effect;
use super::facts::{Claim, Point};
use super::graph::Id;
use super::memory::State;
use super::metadata::meaningful;
use super::values::{Role, role};
use super::{Proof, SOURCE, TARGET};

/// The most choices of the source that one of the target is compared with.
const MAX_CANDIDATES: usize = 6;

/// Where the source is.
#[derive(Clone, Copy)]
pub struct Site {
    pub block: Block,
    pub point: Point,
    pub state: State,
}

impl Proof<'_> {
    pub(super) fn walk_target(&mut self) -> Option<()> {
        for block in self.dominators.reverse_postorder().to_vec() {
            let is_entry = block == self.codes[SOURCE].body.entry();
            let cursors = if is_entry { vec![self.cursor.clone()] } else { self.join(block)? };
            self.courses[block.index()].is_matched = true;
            if !cursors.is_empty() {
                self.match_block(block, cursors)?;
            }
        }
        Some(())
    }

    fn match_block(&mut self, block: Block, mut cursors: Vec<Cursor>) -> Option<()> {
        let body = self.codes[SOURCE].body;
        let effects = std::mem::take(&mut self.courses[block.index()].effects);
        for effect in effects.iter().take_while(|effect| !effect.is_doomed) {
            let site = Site { block, point: effect.horizon, state: effect.states[0] };
            if is_branch(body.opcode(effect.inst)) {
                return self.follow_branch(site, effect, cursors);
            }
            // Which threads make such a call together is not modelled, so its place must be plain.
            require(cursors.len() == 1 || !self.is_convergent(effect.inst))?;
            for cursor in &mut cursors {
                self.cursor.clone_from(cursor);
                match self.do_effect(site, effect) {
                    Some(()) => cursor.clone_from(&self.cursor),
                    None => require(effect.is_optional)?,
                }
            }
            cursors = self.unite(cursors);
        }
        Some(())
    }

    fn is_convergent(&self, inst: Inst) -> bool {
        let code = self.codes[SOURCE];
        code.body.opcode(inst).is_call() && code.body.call_has(code.ctx, inst, AttrKind::Convergent)
    }

    /// Takes the cursor up to its next effect, which must be the source's, and past it.
    fn do_effect(&mut self, site: Site, effect: &Effect) -> Option<()> {
        while self.step(site).is_some() {}
        let (code, inst) = (self.codes[TARGET], self.cursor.next);
        require(!self.cursor.is_waiting && role(code, inst) == Role::Effect)?;
        require(!self.is_convergent(effect.inst) || self.convergent.insert(inst))?;
        let [horizon, after] = [effect.horizon, effect.after].map(|point| point.given(self.cursor.guard));
        let result = self.match_effect(&Effect { horizon, after, ..effect.clone() }, inst)?;
        self.define(TARGET, inst, result);
        match code.body.opcode(inst).is_terminator() {
            true => self.follow_edges(site.block),
            false => self.move_on(),
        }
    }

    fn move_on(&mut self) -> Option<()> {
        self.cursor.next = self.codes[TARGET].body.insts_after(self.cursor.next).next()?;
        Some(())
    }

    /// Takes the cursor past one instruction that has no effect, if that is shown to be safe and to lead one way.
    /// Otherwise the cursor stays as it is.
    pub(super) fn step(&mut self, site: Site) -> Option<()> {
        require(!self.cursor.is_waiting)?;
        let (code, inst, point) = (self.codes[TARGET], self.cursor.next, site.point.given(self.cursor.guard));
        let id = match role(code, inst) {
            Role::Function => {
                let id = self.function(TARGET, inst)?;
                require(!code.body.opcode(inst).is_int_division() || self.holds(Claim::Safe(id), point))?;
                self.pair_operation(inst).unwrap_or(id)
            }
            Role::Choice => self.match_choice(site.block, point, inst)?,
            Role::Load => self.load_in_target(site.block, point, site.state, inst)?,
            Role::Assumption => {
                let condition = self.value(TARGET, code.body.arguments(inst)[0])?;
                require(meaningful(code, inst).next().is_none() && self.holds(Claim::Is(condition, 1), point))?;
                return self.move_on();
            }
            Role::Effect if is_branch(code.body.opcode(inst)) => {
                require(meaningful(code, inst).next().is_none())?;
                let successor = self.way_taken(inst, point)?;
                return self.cross(successor);
            }
            Role::Effect if self.is_local(TARGET, inst) => return self.move_on(),
            Role::Effect => return None,
        };
        self.define(TARGET, inst, id);
        self.move_on()
    }

    /// The result of an instruction of the source that can choose as one of the target does. It is in the same block, or
    /// in one that runs once before each time that this does.
    fn match_choice(&mut self, mut block: Block, point: Point, inst: Inst) -> Option<Id> {
        let [before, after] = self.codes.map(|code| code.body);
        let (shape, mut orders) = (self.shape(TARGET, inst), vec![self.operands(TARGET, inst)?]);
        if matches!(after.opcode(inst), Opcode::FAdd | Opcode::FMul) {
            orders.push(orders[0].iter().rev().copied().collect());
        }
        let mut attempts = 0;
        loop {
            for at in 0..self.courses[block.index()].choices.len() {
                let old = self.courses[block.index()].choices[at].clone();
                if old.taker.is_some_and(|taker| taker != inst)
                    || self.shape(SOURCE, old.inst) != shape
                    || !before.flags(old.inst).contains(after.flags(inst))
                {
                    continue;
                }
                for operands in &orders {
                    let mut pairs = old.operands.iter().copied().zip(operands.iter().copied());
                    if old.operands.len() != operands.len()
                        || !pairs.clone().all(|it| self.graph.are_related(it.0, it.1))
                    {
                        continue;
                    }
                    if self.keeps_metadata(old.inst, inst) && pairs.all(|it| self.refines(it.0, it.1, point)) {
                        self.courses[block.index()].choices[at].taker = Some(inst);
                        return Some(old.result);
                    }
                    attempts += 1;
                    require(attempts < MAX_CANDIDATES)?;
                }
            }
            let [only] = self.courses[block.index()].edges[..] else { return None };
            block = only.from;
        }
    }
}
