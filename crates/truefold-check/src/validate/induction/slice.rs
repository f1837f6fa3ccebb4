//! The part of the graph that one question is about. All beyond it is unknown, which can only hinder a proof.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Proof;
use super::facts::{Claim, Fact, Point};
use super::graph::{Graph, Id, Kind};

/// How much a slice takes in.
pub struct Reach {
    /// The levels of what both sides compute alike.
    margin: u32,
    /// The most nodes that are opened for the goal.
    nodes: usize,
    /// The most facts, and how often they are looked for: each time, also those about the nodes of the earlier ones.
    facts: usize,
    rounds: u32,
    has_invariants: bool,
}

/// The slices that are tried, in order.
pub const REACHES: [Reach; 4] = [
    Reach { margin: 0, nodes: 32, facts: 0, rounds: 0, has_invariants: false },
    Reach { margin: 0, nodes: 32, facts: 8, rounds: 1, has_invariants: false },
    Reach { margin: 3, nodes: 64, facts: 16, rounds: 1, has_invariants: true },
    Reach { margin: 8, nodes: 160, facts: 48, rounds: 2, has_invariants: true },
];

/// How far below a fact's subject a node of the slice may lie.
const MAX_FACT_DEPTH: u32 = 5;
/// How many levels of a guard are opened.
const GUARD_DEPTH: u32 = 4;
/// The most facts that are looked at in one walk towards the entry.
const MAX_WALK: usize = 2000;
/// The most facts about accesses, whose circuits are large.
const MAX_ACCESSES: usize = 4;

pub enum Premise {
    Holds(Claim),
    /// The selector is the number of one of these cases, and its premises hold.
    Cases(Id, Vec<(usize, Vec<Premise>)>),
}

pub struct Slice {
    pub goal: Claim,
    pub premises: Vec<Premise>,
    /// The nodes that are computed from their operands.
    pub open: FxHashSet<Id>,
}

struct Builder<'p, 'm> {
    proof: &'p Proof<'m>,
    graph: &'p Graph,
    reach: &'p Reach,
    open: FxHashSet<Id>,
    /// The nodes in the slice that are no constants, and those that make a fact relevant in this round.
    seen: FxHashSet<Id>,
    relevant: FxHashSet<Id>,
    support: u64,
    facts: usize,
    accesses: usize,
}

impl Proof<'_> {
    pub(super) fn slice(&mut self, goal: Claim, point: Point, reach: &Reach) -> Slice {
        let (open, seen, relevant) = Default::default();
        let mut builder =
            Builder { proof: self, graph: &self.graph, reach, open, seen, relevant, support: 0, facts: 0, accesses: 0 };
        builder.add_goal(goal);
        let guard = point.guard.filter(|_| reach.rounds > 0);
        guard.inspect(|&guard| builder.unfold(guard, GUARD_DEPTH));
        let mut premises = Vec::new();
        for _ in 0..reach.rounds {
            builder.relevant.clone_from(&builder.seen);
            builder.support = builder.seen.iter().fold(0, |all, &id| all | self.graph[id].support);
            (builder.facts, builder.accesses) = (0, 0);
            premises = builder.premises(Point::default(), point);
        }
        premises.extend(guard.map(|guard| Premise::Holds(Claim::Is(guard, 1))));
        let Builder { mut open, seen, .. } = builder;
        let mut seen: Vec<_> = seen.into_iter().filter(|_| reach.has_invariants).collect();
        seen.sort_unstable();
        for id in seen {
            for constrained in self.invariants_of(id) {
                open.insert(constrained);
                premises.push(Premise::Holds(Claim::Refines(id, constrained)));
            }
        }
        Slice { goal, premises, open }
    }
}

impl Builder<'_, '_> {
    fn see(&mut self, id: Id) {
        if self.graph[id].support != 0 {
            self.seen.insert(id);
        }
    }

    /// Opens what only one of the goal's nodes depends on, and a margin below that.
    fn add_goal(&mut self, goal: Claim) {
        const BOTH: u8 = 3;
        let mut pending = match goal.nodes()[..] {
            [old, new] if old != new => BTreeMap::from([(old, (1, self.reach.margin)), (new, (2, self.reach.margin))]),
            _ => BTreeMap::from([(goal.subject(), (BOTH, self.reach.margin + 1))]),
        };
        while let Some((id, (sides, margin))) = pending.pop_last() {
            self.see(id);
            let node = &self.graph[id];
            let is_own = sides != BOTH || !self.graph.is_old(id) || node.support == 0;
            if node.operands.is_empty() || self.open.len() >= self.reach.nodes || !is_own && margin == 0 {
                continue;
            }
            self.open.insert(id);
            let is_free = is_own || matches!(node.kind, Kind::Constrained(_) | Kind::Route(_));
            for &operand in &node.operands {
                let entry = pending.entry(operand).or_default();
                *entry = (entry.0 | sides, entry.1.max(margin - u32::from(!is_free)));
            }
        }
    }

    /// The relevant facts that hold at `point` and not yet at `earlier`.
    fn premises(&mut self, earlier: Point, point: Point) -> Vec<Premise> {
        let (mut premises, mut taken) = (Vec::new(), FxHashSet::default());
        for (fact, before) in self.proof.facts.since(earlier, point).take(MAX_WALK) {
            match fact {
                _ if self.facts >= self.reach.facts => break,
                Fact::Holds(claim) => {
                    if !taken.contains(&claim) && self.add_fact(claim) {
                        taken.insert(claim);
                        premises.push(Premise::Holds(claim));
                    }
                }
                Fact::Joined(block) => {
                    let course = &self.proof.courses[block.index()];
                    if let Some(selector) = course.selector.filter(|selector| self.relevant.contains(selector)) {
                        let live = course.edges.iter().enumerate().filter(|it| !it.1.is_dead);
                        let cases = live.map(|(at, edge)| (at, self.premises(before, edge.point))).collect();
                        premises.push(Premise::Cases(selector, cases));
                    }
                }
            }
        }
        premises
    }

    fn add_fact(&mut self, claim: Claim) -> bool {
        let subject = claim.subject();
        let is_relevant = match claim {
            Claim::Defined(_) => self.connect(subject, 2, false),
            Claim::Accessible(..) => self.accesses < MAX_ACCESSES && self.connect(subject, MAX_FACT_DEPTH, true),
            _ => self.connect(subject, MAX_FACT_DEPTH, false),
        };
        if is_relevant {
            self.facts += usize::from(!matches!(claim, Claim::Defined(_)));
            self.accesses += usize::from(matches!(claim, Claim::Accessible(..)));
            if let Claim::Safe(_) = claim {
                self.unfold(subject, 1);
            }
        }
        is_relevant
    }

    /// Whether a node depends on a relevant one, perhaps only as a pointer. If so, the way there is opened.
    fn connect(&mut self, id: Id, depth: u32, by_pointers: bool) -> bool {
        let node = &self.graph[id];
        if node.support & self.support == 0 || by_pointers && !node.sort.ty.is_ptr() {
            return false;
        }
        let is_relevant = self.relevant.contains(&id);
        let is_wide = matches!(node.kind, Kind::Phi) && node.operands.len() > 8;
        if is_relevant || depth == 0 || is_wide {
            return is_relevant;
        }
        let ways = node.operands.iter().filter(|&&operand| self.connect(operand, depth - 1, by_pointers)).count();
        if ways > 0 {
            self.unfold(id, 1 + if by_pointers { 0 } else { self.reach.margin / 3 });
        }
        ways > 0
    }

    /// Opens this many levels, from a node down.
    fn unfold(&mut self, id: Id, levels: u32) {
        self.see(id);
        if levels > 0 && !self.graph[id].operands.is_empty() {
            self.open.insert(id);
            self.graph[id].operands.iter().for_each(|&operand| self.unfold(operand, levels - 1));
        }
    }
}
