//! Finding the phi of the source that a value of the target refines on each edge.

use truefold_ir::{Block, Body, Inst, Opcode};

use super::graph::Id;
use super::joins::Arrival;
use super::{Proof, SOURCE, TARGET};

/// The most phis that one value is compared with.
const MAX_CANDIDATES: usize = 3;

/// What stands for a phi of the source in the target.
#[derive(Clone, Copy)]
pub struct Counterpart {
    /// What has another value on each edge. That is mostly a phi.
    pub value: Inst,
    /// A user of that, if the user stands for the source's phi: an operation with constants, or a load before anything is
    /// stored.
    pub user: Option<Inst>,
}

/// For each value, the number of the first instruction that uses it and is no phi.
pub fn first_uses(body: &Body) -> Vec<usize> {
    let mut firsts = vec![usize::MAX; body.slot_count()];
    let users = body.all_insts().filter(|&inst| body.opcode(inst) != Opcode::Phi);
    let uses = users.flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.slot());
    uses.enumerate().for_each(|(number, slot)| firsts[slot] = firsts[slot].min(number));
    firsts
}

impl Proof<'_> {
    /// Puts values in an order that is likely to be that of their partners.
    pub(super) fn order_by_use(&self, side: usize, values: &mut [Inst]) {
        if let Some(firsts) = &self.first_uses {
            values.sort_by_key(|value| firsts[side][value.index()]);
        }
    }

    /// The values that a phi of the source and its counterpart get by an edge.
    fn values_on_edge(&mut self, (old, new): (Inst, Counterpart), arrival: &Arrival) -> Option<(Id, Id)> {
        let value = arrival.cursor.values.get(new.value.index())?;
        let value = match new.user {
            Some(load) if self.codes[TARGET].body.opcode(load) == Opcode::Load => {
                self.load_on_edge(&arrival.edge, load, value)?
            }
            Some(user) => {
                let constants = self.codes[TARGET].body.operands(user)[1..].iter().map(|&it| self.value(TARGET, it));
                let operands = std::iter::once(Some(value)).chain(constants).collect::<Option<_>>()?;
                self.function_of(TARGET, user, operands)
            }
            None => value,
        };
        Some((self.value(SOURCE, self.codes[SOURCE].body.incoming_from(old, arrival.edge.from)?)?, value))
    }

    pub(super) fn refines_on_edge(&mut self, pair: (Inst, Counterpart), arrival: &Arrival) -> bool {
        let values = self.values_on_edge(pair, arrival);
        values.is_some_and(|(old, new)| self.refines(old, new, arrival.edge.point.given(arrival.cursor.guard)))
    }

    /// A phi of a block of the source that a counterpart refines on each of these edges, and its node.
    pub(super) fn pair_phi(&mut self, block: Block, arrivals: &[Arrival], new: Counterpart) -> Option<(Inst, Id)> {
        let [before, after] = self.codes.map(|code| code.body);
        let (mut olds, mut candidates): (Vec<_>, _) = (before.phis(block).collect(), Vec::new());
        self.order_by_use(SOURCE, &mut olds);
        for old in olds {
            let values = arrivals.iter().map(|arrival| self.values_on_edge((old, new), arrival));
            let values = values.collect::<Option<Vec<_>>>()?;
            if values.iter().all(|&(old, new)| self.graph.are_related(old, new)) {
                let is_renamed =
                    before.name(old).is_some_and(|it| Some(it) != after.name(new.user.unwrap_or(new.value)));
                let changes = values.iter().filter(|(old, new)| old != new).count();
                candidates.push(((self.paired.contains(&old), is_renamed, changes), old));
            }
        }
        candidates.sort_by_key(|candidate| candidate.0);
        let mut candidates = candidates.into_iter().map(|candidate| candidate.1).take(MAX_CANDIDATES);
        let old = candidates.find(|&old| arrivals.iter().all(|arrival| self.refines_on_edge((old, new), arrival)))?;
        self.paired.insert(old);
        Some((old, self.value(SOURCE, old)?))
    }
}
