//! The walk over the target, in step with the source.

use truefold_ir::{Block, Inst, Opcode, require};

use super::facts::{Claim, Point};
use super::graph::{Id, Ids};
use super::metadata::meaningful;
use super::source::{Counterpart, Course, Edge};
use super::values::{Role, role};
use super::{Proof, SOURCE, TARGET};

/// The most phis or choices of the source that one of the target is compared with.
const MAX_CANDIDATES: usize = 3;

impl Proof<'_> {
    pub(super) fn walk_target(&mut self) -> Option<()> {
        let [old, new] = self.codes.map(|code| code.body.entry());
        (self.partners[SOURCE][old.index()], self.partners[TARGET][new.index()]) = (Some(new), Some(old));
        for block in self.dominators.reverse_postorder().to_vec() {
            if let Some(partner) = self.partners[SOURCE][block.index()] {
                self.match_phis(block, partner)?;
                self.courses[block.index()].is_matched = true;
                self.match_block(block, partner)?;
            }
        }
        // In a cycle with two entries, a block may turn out to run only after its turn has passed.
        let is_done = |it: (&Option<Block>, &Course)| it.0.is_none() || it.1.is_matched;
        require(self.partners[SOURCE].iter().zip(&self.courses).all(is_done) && self.keeps_labels())
    }

    /// The value that a phi of either side gets by an edge of the source.
    fn incoming(&mut self, side: usize, phi: Inst, edge: &Edge) -> Option<Id> {
        let from = if side == SOURCE { edge.from } else { self.partners[SOURCE][edge.from.index()]? };
        self.value(side, self.codes[side].body.incoming_from(phi, from)?)
    }

    /// The values that a phi of the source and its counterpart get by an edge.
    fn values_on_edge(&mut self, (old, new): (Inst, Counterpart), edge: &Edge) -> Option<(Id, Id)> {
        let value = self.incoming(TARGET, new.phi, edge)?;
        let value = match new.user {
            Some(load) if self.codes[TARGET].body.opcode(load) == Opcode::Load => {
                self.load_on_edge(edge, load, value)?
            }
            Some(user) => {
                let mut operands = self.operands(TARGET, user)?;
                operands[0] = value;
                self.function_of(TARGET, user, operands)
            }
            None => value,
        };
        Some((self.incoming(SOURCE, old, edge)?, value))
    }

    fn refines_on_edge(&mut self, pair: (Inst, Counterpart), edge: &Edge) -> bool {
        let values = self.values_on_edge(pair, edge);
        values.is_some_and(|(old, new)| self.refines(old, new, edge.point))
    }

    fn match_phis(&mut self, block: Block, partner: Block) -> Option<()> {
        let after = self.codes[TARGET];
        let course = &self.courses[block.index()];
        let (edges, is_header, selector) = (course.edges.clone(), course.is_header, course.selector);
        for phi in after.body.phis(partner) {
            require(after.body.flags(phi).is_empty() && meaningful(after, phi).next().is_none())?;
            let own = if is_header {
                self.only_value(TARGET, phi)
            } else {
                let first = self.incoming(TARGET, phi, edges.iter().find(|edge| edge.is_live)?)?;
                let arms = edges.iter().map(|it| if it.is_live { self.incoming(TARGET, phi, it) } else { Some(first) });
                let arms = arms.collect::<Option<Ids>>()?;
                Some(selector.map_or(first, |selector| self.graph.phi(selector, &arms)))
            };
            let is_settled = own.is_some_and(|id| self.graph.is_old(id) || selector.is_none());
            let id = if is_settled { own } else { self.pair_phi(block, Counterpart { phi, user: None }).or(own) };
            let id = id.unwrap_or_else(|| self.unknown(TARGET, phi));
            self.define(TARGET, phi, id);
        }
        Some(())
    }

    /// A phi of the source that its counterpart refines on the edges so far. [`Self::close_cycle`] sees to the others.
    pub(super) fn pair_phi(&mut self, block: Block, new: Counterpart) -> Option<Id> {
        let edges = self.courses[block.index()].edges.clone();
        let [before, after] = self.codes.map(|code| code.body);
        let (live, mut candidates): (Vec<_>, _) = (edges.iter().filter(|edge| edge.is_live).collect(), Vec::new());
        for (at, old) in before.phis(block).enumerate() {
            let values = live.iter().map(|edge| self.values_on_edge((old, new), edge));
            let values = values.collect::<Option<Vec<_>>>()?;
            if values.iter().all(|&(old, new)| self.graph.are_related(old, new)) {
                let is_taken = self.courses[block.index()].paired_phis.iter().any(|pair| pair.0 == old);
                let changes = values.iter().filter(|(old, new)| old != new).count();
                candidates
                    .push(((is_taken, before.name(old) != after.name(new.user.unwrap_or(new.phi)), changes, at), old));
            }
        }
        candidates.sort_unstable_by_key(|candidate| candidate.0);
        let mut candidates = candidates.into_iter().map(|candidate| candidate.1).take(MAX_CANDIDATES);
        let old = candidates.find(|&old| live.iter().all(|edge| self.refines_on_edge((old, new), edge)))?;
        self.courses[block.index()].paired_phis.push((old, new));
        self.value(SOURCE, old)
    }

    /// At the head of a loop, an operation on a phi that has no partner may stand for a phi of such operations.
    fn pair_operation(&mut self, header: Block, inst: Inst) -> Option<Id> {
        let body = self.codes[TARGET].body;
        let (&first, rest) = body.operands(inst).split_first().filter(|_| self.courses[header.index()].is_header)?;
        let phi = body.defined_by(first, Opcode::Phi).filter(|&phi| body.block_of(phi) == body.block_of(inst))?;
        require(!body.opcode(inst).is_int_division() && rest.iter().all(|operand| operand.is_const()))?;
        self.value(TARGET, phi).filter(|&id| !self.graph.is_old(id))?;
        self.pair_phi(header, Counterpart { phi, user: Some(inst) })
    }

    /// The step of the induction: the phis that were paired stay so by the edge from this block.
    pub(super) fn close_cycle(&mut self, header: Block, from: Block) -> Option<()> {
        let course = &self.courses[header.index()];
        let (pairs, edge) = (course.paired_phis.clone(), *course.edges.iter().find(|edge| edge.from == from)?);
        require(pairs.into_iter().all(|pair| self.refines_on_edge(pair, &edge)))
    }

    fn match_block(&mut self, block: Block, partner: Block) -> Option<()> {
        let (code, effects) = (self.codes[TARGET], std::mem::take(&mut self.courses[block.index()].effects));
        let mut rest = &effects[..];
        for inst in self.instructions(TARGET, partner) {
            let next = rest.first()?;
            let (point, opcode) = (next.horizon, code.body.opcode(inst));
            let id = match role(code, inst) {
                _ if next.is_doomed => return Some(()),
                Role::Function => {
                    let id = self.function(TARGET, inst)?;
                    require(!opcode.is_int_division() || self.holds(Claim::Safe(id), point))?;
                    self.pair_operation(block, inst).unwrap_or(id)
                }
                Role::Choice => self.match_choice(block, point, inst)?,
                Role::Load => self.load_in_target(block, point, next.states[0], inst)?,
                Role::Assumption => {
                    let condition = self.value(TARGET, code.body.arguments(inst)[0])?;
                    require(meaningful(code, inst).next().is_none() && self.holds(Claim::Is(condition, 1), point))?;
                    continue;
                }
                Role::Effect if opcode.is_terminator() => {
                    let (last, skipped) = rest.split_last()?;
                    require(skipped.iter().all(|effect| effect.is_optional))?;
                    return self.match_terminator(block, last, inst);
                }
                Role::Effect => loop {
                    let effect = rest.split_off_first()?;
                    match self.match_effect(effect, inst) {
                        Some(result) => break result,
                        None => require(effect.is_optional)?,
                    }
                },
            };
            self.define(TARGET, inst, id);
        }
        None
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
                if self.shape(SOURCE, old.inst) != shape || !before.flags(old.inst).contains(after.flags(inst)) {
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
                        return Some(self.courses[block.index()].choices.remove(at).result);
                    }
                    attempts += 1;
                    require(attempts < 2 * MAX_CANDIDATES)?;
                }
            }
            let [only] = self.courses[block.index()].edges[..] else { return None };
            block = only.from;
        }
    }
}
