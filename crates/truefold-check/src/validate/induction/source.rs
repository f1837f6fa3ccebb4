//! The walk over the source, which notes its values, its facts and its effects.

use truefold_ir::{Align, AttrKind, Attrs, Block, BlockLists, Inst, MdKind, Opcode, Type, require};

use super::attributes::{self, Demand};
use super::cycles::Cycle;
use super::effects::Effect;
use super::facts::{Claim, Fact, Point};
use super::graph::{Id, Ids, Kind, Node};
use super::joins::Arrival;
use super::memory::{Change, State};
use super::target::Site;
use super::values::{Role, role};
use super::{Proof, SOURCE, metadata};
use crate::machine::Code;

/// The most facts on an edge that are looked at for the branches that lead there.
const MAX_DECIDING: usize = 256;

/// A way into a block.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: Block,
    pub point: Point,
    pub state: State,
    /// Whether the source was shown not to take it.
    pub is_dead: bool,
}

impl Edge {
    pub fn site(self) -> Site {
        Site { block: self.from, point: self.point, state: self.state }
    }
}

/// An instruction with [`Role::Choice`].
#[derive(Clone)]
pub struct Choice {
    pub inst: Inst,
    pub operands: Ids,
    pub result: Id,
    /// The instruction of the target that chooses the same.
    pub taker: Option<Inst>,
}

/// What the source does in one block.
#[derive(Clone, Default)]
pub struct Course {
    /// One for each predecessor, unless that plainly never comes here. Those that close a cycle come last.
    pub edges: Vec<Edge>,
    /// Whether an edge into it closes a cycle. Its phis are then unknowns.
    pub is_header: bool,
    /// For any other block with several edges, the number of the one that it was entered by.
    pub selector: Option<Id>,
    /// The last is the terminator, or a call that does not return.
    pub effects: Vec<Effect>,
    pub choices: Vec<Choice>,
    /// The facts on the way out, by any edge.
    pub exit: Point,
    /// The cursors that wait on its edges for its turn.
    pub arrivals: Vec<Arrival>,
    pub cycle: Option<Cycle>,
    /// Whether its turn has come.
    pub is_matched: bool,
}

impl Proof<'_> {
    pub(super) fn walk_source(&mut self) -> Option<()> {
        let code @ Code { ctx, body } = self.codes[SOURCE];
        self.courses = vec![Course::default(); body.block_count()];
        self.pair_locals()?;
        let mut entry = Point::default();
        for (position, arg) in body.args().enumerate() {
            let (attrs, sort) = (ctx.param_attrs(code.attrs(), position), self.sort(SOURCE, body.type_of(ctx, arg)));
            let given = self.graph.unknown(sort, self.undefs.contains(&arg));
            let id = self.pass(&mut entry, given, &[attrs], Demand::default());
            (0..2).for_each(|side| self.define(side, arg, id));
        }
        let predecessors = BlockLists::predecessors(body);
        let mut is_passed = vec![false; body.block_count()];
        for block in self.dominators.reverse_postorder().to_vec() {
            let is_late = |from: &Block| self.dominators.is_reachable(*from) && !is_passed[from.index()];
            self.courses[block.index()].is_header = predecessors[block].iter().any(is_late);
            is_passed[block.index()] = true;
            let (point, state) = match self.dominators.immediate(block).filter(|_| block != body.entry()) {
                Some(_) if self.courses[block.index()].edges.is_empty() => continue,
                Some(dominator) => self.enter(block, self.courses[dominator.index()].exit)?,
                None => (entry, self.memory.add(Change::Unknown)),
            };
            self.walk_block(block, point, state)?;
        }
        self.graph.end_source();
        Some(())
    }

    pub(super) fn note(&mut self, point: &mut Point, claim: Claim) {
        if self.graph[claim.subject()].support != 0 {
            *point = self.facts.after(*point, Fact::Holds(claim));
        }
    }

    /// A value that has passed a place with these attributes, which also makes this demand.
    pub(super) fn pass(&mut self, point: &mut Point, value: Id, sets: &[&Attrs], demand: Demand) -> Id {
        let id = self.graph.constrained(value, sets.iter().flat_map(|attrs| attributes::constraints(attrs)));
        match sets.iter().fold(demand, |demand, attrs| demand.and(Demand::of(attrs))) {
            Demand { bytes: bytes @ 1.., .. } if self.graph[id].sort.ty.is_ptr() => {
                self.note(point, Claim::Accessible(id, bytes, Align::ONE));
            }
            Demand { is_defined: true, .. } => self.note(point, Claim::Defined(id)),
            _ => {}
        }
        id
    }

    /// The result of an instruction, under its metadata.
    pub(super) fn annotated(&mut self, point: &mut Point, inst: Inst, value: Id) -> Id {
        let code @ Code { ctx, body } = self.codes[SOURCE];
        let id = self.graph.constrained(value, metadata::constraints(code, inst));
        if ctx.attachment(body.attachments(inst), MdKind::NOUNDEF).is_some() {
            self.note(point, Claim::Defined(id));
        }
        id
    }

    /// The number of the edge that is taken. It depends on the branches since `dominator`.
    fn selector(&mut self, dominator: Point, edges: &[Edge]) -> Id {
        let facts = edges.iter().flat_map(|edge| self.facts.since(dominator, edge.point).take(MAX_DECIDING));
        let deciding = facts.filter_map(|(fact, _)| match fact {
            Fact::Holds(Claim::Is(route, _)) => Some(route),
            Fact::Holds(_) => None,
            Fact::Joined(block) => self.courses[block.index()].selector,
        });
        let support = deciding.fold(0, |all, id| all | self.graph[id].support);
        let sort = self.sort(SOURCE, Type::int(32));
        self.graph.fresh(Node { support, ..Node::new(Kind::Unknown, sort, sort.key, Ids::new()) })
    }

    /// Defines the phis of a block, and gives the facts and the memory at its start.
    fn enter(&mut self, block: Block, dominator: Point) -> Option<(Point, State)> {
        let body = self.codes[SOURCE].body;
        let (edges, is_header) = (self.courses[block.index()].edges.clone(), self.courses[block.index()].is_header);
        let selector = (!is_header && edges.len() > 1).then(|| self.selector(dominator, &edges));
        self.courses[block.index()].selector = selector;
        for phi in body.phis(block) {
            // A flag may make it poison, or change the sign of a zero.
            require(body.flags(phi).is_empty())?;
            let id = if !is_header {
                let arms = edges.iter().map(|edge| self.value(SOURCE, body.incoming_from(phi, edge.from)?));
                let arms = arms.collect::<Option<Ids>>()?;
                selector.map_or(arms[0], |selector| self.graph.phi(selector, &arms))
            } else if let Some(id) = self.only_value(SOURCE, phi) {
                id
            } else {
                let id = self.unknown(SOURCE, phi);
                self.invariants.add_phi(phi, id);
                id
            };
            self.define(SOURCE, phi, id);
        }
        Some(match edges[..] {
            _ if is_header => (dominator, self.memory.add(Change::Joined(block))),
            [only] => (only.point, only.state),
            _ => {
                let is_settled = edges.iter().all(|edge| edge.state == edges[0].state);
                let state = if is_settled { edges[0].state } else { self.memory.add(Change::Joined(block)) };
                (self.facts.after(dominator, Fact::Joined(block)), state)
            }
        })
    }

    fn walk_block(&mut self, block: Block, mut point: Point, mut state: State) -> Option<()> {
        let code @ Code { ctx, body } = self.codes[SOURCE];
        let mut effects = Vec::new();
        for inst in body.insts(block).filter(|&inst| body.opcode(inst) != Opcode::Phi) {
            let id = match role(code, inst) {
                _ if self.is_local(SOURCE, inst) => continue,
                Role::Function => {
                    let id = self.function(SOURCE, inst)?;
                    if body.opcode(inst).is_int_division() {
                        self.note(&mut point, Claim::Safe(id));
                    }
                    id
                }
                Role::Choice => {
                    let (operands, result) = (self.operands(SOURCE, inst)?, self.unknown(SOURCE, inst));
                    self.courses[block.index()].choices.push(Choice { inst, operands, result, taker: None });
                    if body.opcode(inst) == Opcode::Freeze {
                        self.note(&mut point, Claim::Defined(result));
                    }
                    result
                }
                Role::Load => {
                    self.note_access(&mut point, inst, body.op(inst).ty)?;
                    let found = self.load_in_source(block, state, inst)?;
                    self.annotated(&mut point, inst, found)
                }
                Role::Assumption => {
                    let condition = self.value(SOURCE, body.arguments(inst)[0])?;
                    self.note(&mut point, Claim::Is(condition, 1));
                    continue;
                }
                Role::Effect => {
                    // A second return is an edge that the control flow does not show.
                    require(!body.opcode(inst).is_call() || !body.call_has(ctx, inst, AttrKind::ReturnsTwice))?;
                    let effect = self.note_effect(inst, point, state)?;
                    let result = effect.result;
                    (point, state) = (effect.after, effect.states[1]);
                    effects.push(effect);
                    result
                }
            };
            self.define(SOURCE, inst, id);
            if body.opcode(inst) == Opcode::Call && body.call_has(ctx, inst, AttrKind::NoReturn) {
                break;
            }
        }
        let last = effects.last()?.clone();
        // What the source is sure to do next tells of the present too.
        let (mut horizon, mut is_doomed) = (last.horizon, body.opcode(last.inst) == Opcode::Unreachable);
        for effect in effects.iter_mut().rev() {
            if !body.always_continues(ctx, effect.inst) {
                (horizon, is_doomed) = (effect.horizon, is_doomed && effect.inst == last.inst);
            }
            (effect.horizon, effect.is_doomed) = (horizon, is_doomed);
        }
        (self.courses[block.index()].effects, self.courses[block.index()].exit) = (effects, last.horizon);
        if body.opcode(last.inst).is_terminator() {
            self.note_edges(block, &last);
        }
        Some(())
    }

    /// Notes what follows from a plain load or store of a value of this type.
    pub(super) fn note_access(&mut self, point: &mut Point, inst: Inst, ty: Type) -> Option<()> {
        let Code { ctx, body } = self.codes[SOURCE];
        let address = self.value(SOURCE, body.address(inst)?)?;
        let size = ctx.store_size(ty).filter(|&size| size > 0)?;
        self.note(point, Claim::Accessible(address, size, body.op(inst).access()?.align));
        Some(())
    }
}
