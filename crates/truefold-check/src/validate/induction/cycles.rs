//! Loops. Each round of the source's goes with one of the target's, so both end or neither does.

use truefold_ir::{Block, Inst, Opcode, require};

use super::cursor::Cursor;
use super::graph::Id;
use super::joins::Arrival;
use super::metadata::must_progress;
use super::phis::Counterpart;
use super::{Proof, SOURCE, TARGET};

/// The hypothesis of the induction: what holds each time that the source enters the head of a loop.
#[derive(Clone)]
pub struct Cycle {
    /// The target is here, with these values.
    start: Cursor,
    /// Those that may be others in each round.
    carried: Vec<Inst>,
    /// The phis of the source that stand for some of them.
    pairs: Vec<(Inst, Counterpart)>,
    /// The edges that have been followed so far.
    arrivals: Vec<Arrival>,
}

impl Proof<'_> {
    /// Takes cursors to the head of a loop of the target, which must be the same for all. Gives one for each edge.
    fn await_loop(&mut self, mut arrivals: Vec<Arrival>) -> Option<Vec<Arrival>> {
        let code = self.codes[SOURCE];
        for arrival in &mut arrivals {
            self.cursor.clone_from(&arrival.cursor);
            while !self.cursor.is_waiting {
                self.step(arrival.edge.site())?;
            }
            require(!self.cursor.must_progress || must_progress(code, code.body.terminator(arrival.edge.from)?))?;
            arrival.cursor.clone_from(&self.cursor);
        }
        require(arrivals.iter().all(|it| it.cursor.next == arrivals[0].cursor.next))?;
        Some(self.unite_on_edges(arrivals))
    }

    /// The base of the induction. Gives the cursor at the start of any round.
    pub(super) fn enter_loop(&mut self, header: Block, arrivals: Vec<Arrival>) -> Option<Cursor> {
        let (body, arrivals) = (self.codes[TARGET].body, self.await_loop(arrivals)?);
        let (cursor, mut carried) = self.common_part(&arrivals);
        let phis: Vec<_> = body.phis(body.block_of(cursor.next)).collect();
        carried.retain(|inst| !phis.contains(inst));
        carried.extend(&phis);
        self.order_by_use(TARGET, &mut carried);
        self.cursor = Cursor { is_waiting: false, must_progress: false, guard: None, ..cursor };
        carried.iter().for_each(|inst| self.cursor.values.set(inst.index(), None));
        let (start, pairs) = (self.cursor.clone(), Vec::new());
        self.courses[header.index()].cycle = Some(Cycle { start, carried: carried.clone(), pairs, arrivals });
        for value in carried {
            let only = phis.contains(&value).then(|| self.only_value(TARGET, value)).flatten();
            let id =
                only.or_else(|| self.pair_in_cycle(header, Counterpart { value, user: None })).unwrap_or_else(|| {
                    let id = self.unknown(TARGET, value);
                    self.unpaired.insert(id, (value, header));
                    id
                });
            self.define(TARGET, value, id);
        }
        self.courses[header.index()].cycle.as_mut()?.start.clone_from(&self.cursor);
        Some(self.cursor.clone())
    }

    /// The step of the induction, on one edge that closes a cycle.
    pub(super) fn close_cycle(&mut self, header: Block, arrivals: Vec<Arrival>) -> Option<()> {
        for arrival in self.await_loop(arrivals)? {
            let Cycle { start, carried, pairs, arrivals } = self.courses[header.index()].cycle.as_mut()?;
            let may_differ = |inst| carried.contains(&inst) || !self.outline.is_available(inst, start.next);
            require(
                arrival.cursor.next == start.next && start.values.differences(&arrival.cursor.values).all(may_differ),
            )?;
            arrivals.push(arrival.clone());
            require(pairs.clone().into_iter().all(|pair| self.refines_on_edge(pair, &arrival)))?;
        }
        Some(())
    }

    /// A phi of the source that a counterpart refines on the edges so far. [`Self::close_cycle`] sees to the others.
    fn pair_in_cycle(&mut self, header: Block, new: Counterpart) -> Option<Id> {
        let arrivals = self.courses[header.index()].cycle.as_ref()?.arrivals.clone();
        let (old, id) = self.pair_phi(header, &arrivals, new)?;
        self.courses[header.index()].cycle.as_mut()?.pairs.push((old, new));
        Some(id)
    }

    /// At the head of a loop, an operation on a phi that has no partner may stand for a phi of such operations.
    pub(super) fn pair_operation(&mut self, inst: Inst) -> Option<Id> {
        let body = self.codes[TARGET].body;
        let (&first, rest) = body.operands(inst).split_first()?;
        let phi = body.defined_by(first, Opcode::Phi).filter(|&phi| body.block_of(phi) == body.block_of(inst))?;
        require(!body.opcode(inst).is_int_division() && rest.iter().all(|operand| operand.is_const()))?;
        let id = self.value(TARGET, phi)?;
        let &(_, header) = self.unpaired.get(&id).filter(|it| it.0 == phi)?;
        self.pair_in_cycle(header, Counterpart { value: phi, user: Some(inst) })
    }

    /// In the memory at the head of a loop, a load through a phi may stand for a phi of loads.
    pub(super) fn pair_load(&mut self, header: Block, load: Inst, address: Id) -> Option<Id> {
        let (body, cycle) = (self.codes[TARGET].body, self.courses[header.index()].cycle.as_ref()?);
        let phi = body.operand(load, 0).as_inst().filter(|phi| cycle.carried.contains(phi))?;
        require(cycle.start.values.get(phi.index()) == Some(address))?;
        self.pair_in_cycle(header, Counterpart { value: phi, user: Some(load) })
    }
}
