//! Branches. The target must go where the source does, which pairs their blocks.

use rustc_hash::FxHashMap;
use truefold_ir::{Block, Inst, Opcode, Type, require};

use super::effects::Effect;
use super::facts::Claim;
use super::graph::{Id, Ids, Kind, Node};
use super::source::Edge;
use super::{Proof, SOURCE, TARGET};
use crate::machine::{Code, block_addresses};
use crate::term::Key;
use crate::validate::Digest;

/// For each successor, the first position that has the same block.
fn first_positions(successors: &[Block]) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    successors.iter().enumerate().map(|(at, block)| *firsts.entry(block).or_insert(at)).collect()
}

impl Proof<'_> {
    fn route(&mut self, operands: Ids, numbers: &[usize]) -> Id {
        let sort = self.sort(SOURCE, Type::int(32));
        self.graph.add(Node::new(Kind::Route(numbers.into()), sort, Key::new(("route", numbers)), operands))
    }

    /// Notes the edges out of a block of the source.
    pub(super) fn note_edges(&mut self, block: Block, terminator: &Effect) -> Option<()> {
        let body = self.codes[SOURCE].body;
        let (opcode, successors) = (body.opcode(terminator.inst), body.successors(block).collect::<Vec<_>>());
        let numbers = first_positions(&successors);
        let is_choice = matches!(opcode, Opcode::Br | Opcode::Switch) && successors.len() > 1;
        let route = is_choice.then(|| self.route(terminator.operands.clone(), &numbers));
        for (at, successor) in successors.into_iter().enumerate().filter(|it| numbers[it.0] == it.0) {
            let mut point = if opcode == Opcode::Invoke && at == 0 { terminator.after } else { terminator.horizon };
            route.into_iter().for_each(|route| self.note(&mut point, Claim::Is(route, at)));
            let edge = Edge { from: block, point, state: terminator.states[1], is_live: false };
            self.courses[successor.index()].edges.push(edge);
        }
        Some(())
    }

    /// Shows that the terminator `inst` of the target goes where that of `block` does.
    pub(super) fn match_terminator(&mut self, block: Block, effect: &Effect, inst: Inst) -> Option<()> {
        let [before, after] = self.codes.map(|code| code.body);
        let olds: Vec<_> = before.successors(block).collect();
        let news: Vec<_> = after.successors(after.block_of(inst)).collect();
        let is_branch = |opcode| matches!(opcode, Opcode::Br | Opcode::Switch);
        let pairs = if is_branch(before.opcode(effect.inst)) && is_branch(after.opcode(inst)) {
            require(self.keeps_metadata(effect.inst, inst))?;
            self.match_branch(effect, inst, &olds, &news)?
        } else {
            let result = self.match_effect(effect, inst)?;
            self.define(TARGET, inst, result);
            require(olds.len() == news.len())?;
            olds.into_iter().zip(news).collect()
        };
        for (old, new) in pairs {
            require(self.can_pair(old, new))?;
            (self.partners[SOURCE][old.index()], self.partners[TARGET][new.index()]) = (Some(new), Some(old));
            let edge = self.courses[old.index()].edges.iter_mut().find(|edge| edge.from == block)?;
            if !std::mem::replace(&mut edge.is_live, true) {
                self.close_cycle(old, block)?;
            }
        }
        Some(())
    }

    fn can_pair(&self, old: Block, new: Block) -> bool {
        self.partners[SOURCE][old.index()].is_none_or(|it| it == new)
            && self.partners[TARGET][new.index()].is_none_or(|it| it == old)
    }

    /// The successors of two branches that stand for each other. Those that neither takes are left out.
    fn match_branch(
        &mut self,
        effect: &Effect,
        inst: Inst,
        olds: &[Block],
        news: &[Block],
    ) -> Option<Vec<(Block, Block)>> {
        let Code { ctx, body } = self.codes[TARGET];
        let numbers = first_positions(olds);
        let route = self.route(effect.operands.clone(), &numbers);
        let settled = |(condition, yes, no)| Some(if ctx.as_int(condition)?.is_zero() { no } else { yes });
        if let Some(new) = body.jump_target(inst).or_else(|| settled(body.conditional_branch(inst)?)) {
            let at = (0..olds.len()).find(|&at| {
                numbers[at] == at
                    && self.can_pair(olds[at], new)
                    && (olds.len() == 1 || self.holds(Claim::Is(route, at), effect.horizon))
            })?;
            return Some(vec![(olds[at], new)]);
        }
        require(olds.len() == news.len() && !effect.operands.is_empty())?;
        let operands = self.operands(TARGET, inst)?;
        let mut orders = vec![(0..olds.len()).collect::<Vec<_>>()];
        if body.opcode(inst) == Opcode::Br {
            // Passes keep the order of blocks.
            let is_swapped = (olds[0].index() < olds[1].index()) != (news[0].index() < news[1].index());
            orders.insert(usize::from(!is_swapped), vec![1, 0]);
        }
        // To branch on `undef` is undefined even where each choice leads the same way.
        let is_telling = body.opcode(inst) == Opcode::Br && olds[0] != olds[1];
        let (old, new) = (effect.operands[0], operands[0]);
        require(
            is_telling
                || old == new
                || self.holds(Claim::Narrows(old, new), effect.horizon)
                || self.holds(Claim::Defined(new), effect.horizon),
        )?;
        orders.into_iter().find_map(|order| {
            let pairs: Vec<_> = order.iter().map(|&at| olds[at]).zip(news.iter().copied()).collect();
            require(pairs.iter().all(|&(old, new)| self.can_pair(old, new)))?;
            let taken = self.route(operands.clone(), &order.iter().map(|&at| numbers[at]).collect::<Vec<_>>());
            self.refines(route, taken, effect.horizon).then_some(pairs)
        })
    }

    /// Whether each address of a block leads to partners.
    pub(super) fn keeps_labels(&self) -> bool {
        let [olds, news] = [SOURCE, TARGET].map(|side| {
            let addresses = block_addresses(self.codes[side].ctx, self.codes[side].body).into_iter();
            addresses
                .map(|it| (Digest::of_constant(&self.versions.units[side], it.0), it.2))
                .collect::<FxHashMap<_, _>>()
        });
        olds.len() == news.len()
            && olds.iter().all(|(key, &old)| news.get(key).is_some_and(|&new| self.can_pair(old, new)))
    }
}
