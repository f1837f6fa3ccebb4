//! Memory, as the effects between which it stays the same. A load of the target must be one that the source makes too.

use truefold_ir::{Block, Inst, MdKind, require};

use super::facts::Point;
use super::graph::{Id, Ids, Kind};
use super::source::Edge;
use super::{Proof, SOURCE, TARGET, metadata};
use crate::machine::Code;

/// The most states that the search for one load looks at.
const MAX_STATES: u32 = 40;
/// The most loads of one state that a load of the target is compared with.
const MAX_CANDIDATES: usize = 4;

/// The contents of memory, and which objects are alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct State(usize);

/// How a state came about.
#[derive(Clone, Copy)]
pub enum Change {
    Unknown,
    Stored {
        before: State,
        store: Inst,
        address: Id,
        value: Id,
    },
    /// It is that of the edge by which this block was entered.
    Joined(Block),
}

/// A load of the source.
#[derive(Clone, Copy)]
struct Load {
    inst: Inst,
    address: Id,
    /// What it finds, before its metadata counts.
    value: Id,
    is_matched: bool,
}

#[derive(Default)]
pub struct Memory(Vec<(Change, Vec<Load>)>);

impl Memory {
    pub fn add(&mut self, change: Change) -> State {
        self.0.push((change, Vec::new()));
        State(self.0.len() - 1)
    }
}

/// A load whose value is looked for.
#[derive(Clone, Copy)]
struct Wanted {
    side: usize,
    inst: Inst,
    address: Id,
    block: Block,
    point: Point,
    /// Whether it is looked for on an edge into a loop, to pair it with a phi.
    is_for_cycle: bool,
}

impl Proof<'_> {
    /// What a load of the source finds: a value that is known to be there, or else a new unknown.
    pub(super) fn load_in_source(&mut self, block: Block, state: State, inst: Inst) -> Option<Id> {
        let address = self.value(SOURCE, self.codes[SOURCE].body.operand(inst, 0))?;
        let wanted = Wanted { side: SOURCE, inst, address, block, point: Point::default(), is_for_cycle: false };
        let value = self.search(wanted, state, &mut { MAX_STATES }).unwrap_or_else(|| self.unknown(SOURCE, inst));
        self.memory.0[state.0].1.push(Load { inst, address, value, is_matched: false });
        Some(value)
    }

    /// The result of a load of the target, if on each way here the source makes the same one in the same memory.
    pub(super) fn load_in_target(&mut self, block: Block, point: Point, state: State, inst: Inst) -> Option<Id> {
        let address = self.value(TARGET, self.codes[TARGET].body.operand(inst, 0))?;
        let wanted = Wanted { side: TARGET, inst, address, block, point, is_for_cycle: false };
        let value = self.search(wanted, state, &mut { MAX_STATES })?;
        Some(self.graph.constrained(value, metadata::constraints(self.codes[TARGET], inst)))
    }

    fn search(&mut self, wanted: Wanted, state: State, budget: &mut u32) -> Option<Id> {
        *budget = budget.checked_sub(1)?;
        if let Some(value) = self.same_load(wanted, state) {
            return Some(value);
        }
        match self.memory.0[state.0].0 {
            Change::Unknown => None,
            Change::Stored { before, store, address, value } => {
                if self.is_apart(wanted, store, address, value) {
                    return self.search(wanted, before, budget);
                }
                let sort = self.sort(wanted.side, self.codes[wanted.side].body.op(wanted.inst).ty);
                let is_same = self.graph.place(address) == self.graph.place(wanted.address);
                (wanted.side == SOURCE && is_same && sort.key == self.graph[value].sort.key).then_some(value)
            }
            Change::Joined(block) if self.courses[block.index()].is_header => {
                let may_pair = wanted.side == TARGET && !wanted.is_for_cycle;
                may_pair.then(|| self.pair_load(block, wanted.inst, wanted.address)).flatten()
            }
            Change::Joined(block) => self.search_edges(wanted, block, budget),
        }
        .or_else(|| self.search_own_edges(wanted, state, budget))
    }

    /// What a load of the target would find at this address on an edge.
    pub(super) fn load_on_edge(&mut self, edge: &Edge, inst: Inst, address: Id) -> Option<Id> {
        let wanted = Wanted { side: TARGET, inst, address, block: edge.from, point: edge.point, is_for_cycle: true };
        self.search(wanted, edge.state, &mut { MAX_STATES })
    }

    /// A load of a phi may stand for one on each edge, though nothing was stored on any.
    fn search_own_edges(&mut self, wanted: Wanted, state: State, budget: &mut u32) -> Option<Id> {
        let course = &self.courses[wanted.block.index()];
        require(wanted.side == TARGET && course.edges.iter().all(|edge| edge.state == state))?;
        self.search_edges(wanted, wanted.block, budget)
    }

    fn search_edges(&mut self, wanted: Wanted, block: Block, budget: &mut u32) -> Option<Id> {
        let (selector, mut arms) = (self.courses[block.index()].selector?, Ids::new());
        let edges = self.courses[block.index()].edges.clone();
        // Any value will do for an edge that is never taken.
        let live = edges.iter().position(|edge| !edge.is_dead)?;
        for number in (0..edges.len()).map(|number| if edges[number].is_dead { live } else { number }) {
            let edge = edges[number];
            let address = self.graph.arms(wanted.address, selector).map_or(wanted.address, |arms| arms[number]);
            arms.push(self.search(
                Wanted { address, block: edge.from, point: edge.point, ..wanted },
                edge.state,
                budget,
            )?);
        }
        Some(self.graph.phi(selector, &arms))
    }

    /// The value of a load that the source is sure to make in this state, at the same address and of the same type.
    fn same_load(&mut self, wanted: Wanted, state: State) -> Option<Id> {
        let sort = self.sort(wanted.side, self.codes[wanted.side].body.op(wanted.inst).ty);
        let (graph, body, loads) = (&self.graph, self.codes[SOURCE].body, &self.memory.0[state.0].1);
        let place = graph.place(wanted.address);
        let is_made = |load: &Load| {
            graph[load.value].sort.key == sort.key && self.dominators.dominates(body.block_of(load.inst), wanted.block)
        };
        if wanted.side == SOURCE {
            return loads.iter().find(|it| graph.place(it.address) == place && is_made(it)).map(|load| load.value);
        }
        let rank = |(at, load): (usize, &Load)| {
            let other = graph.place(load.address);
            let is_likely = other == place || other.0 != place.0 && graph.are_related(load.address, wanted.address);
            require(is_likely && is_made(load))?;
            Some((other != place, load.is_matched, graph[load.address].support != graph[wanted.address].support, at))
        };
        let mut candidates: Vec<_> = loads.iter().enumerate().filter_map(rank).collect();
        candidates.sort_unstable();
        candidates.into_iter().take(MAX_CANDIDATES).find_map(|(.., at)| {
            let load = self.memory.0[state.0].1[at];
            let address = self.realigned(load.inst, wanted.inst, wanted.address);
            require(self.keeps_metadata(load.inst, wanted.inst) && self.refines(load.address, address, wanted.point))?;
            self.memory.0[state.0].1[at].is_matched = true;
            Some(load.value)
        })
    }

    /// Whether a store of the source plainly leaves alone what is wanted.
    fn is_apart(&self, wanted: Wanted, store: Inst, address: Id, value: Id) -> bool {
        let (Code { ctx, body }, graph) = (self.codes[wanted.side], &self.graph);
        let ((base, start), (other_base, other_start)) = (graph.place(wanted.address), graph.place(address));
        if base == other_base {
            let (stored, unused) = (graph[value].sort, 64u32.saturating_sub(ctx.index_width(graph[base].sort.ty)));
            let ends_before = |size: Option<u64>, distance: i64| {
                size.is_some_and(|size| size <= (distance << unused) as u64 >> unused)
            };
            return ends_before(ctx.store_size(body.op(wanted.inst).ty), other_start.wrapping_sub(start))
                && ends_before(self.codes[stored.side].ctx.store_size(stored.ty), start.wrapping_sub(other_start));
        }
        let types = |inst| ctx.filter_attachments(body.attachments(inst), |kind, _| kind == MdKind::TBAA);
        [base, other_base].iter().all(|&id| matches!(graph[id].kind, Kind::Local(..)))
            || wanted.side == SOURCE && ctx.are_marked_apart(types(wanted.inst), types(store))
    }
}
