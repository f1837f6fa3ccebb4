//! The facts that hold at each definition, and the solver that keeps them true.
//!
//! The invariant is that each cached fact follows from those of its operands. That is an induction over any run of
//! the function, so it may start from "no value at all" round a loop. After an edit only the changed instruction is
//! worked out again, and its users only if its fact changed. Each fact may change a bounded number of times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use truefold_ir::{Editor, Inst, Opcode, Value};

use super::poison::Taint;
use super::{Facts, stated};
use crate::{Classes, Known};

/// After this many changes a fact is no longer improved.
const MAX_IMPROVEMENTS: u8 = 16;
/// After this many changes a fact is given up.
const MAX_CHANGES: u8 = 40;
/// Working out an instruction with more operands counts as a change, whatever comes of it.
const MANY_OPERANDS: usize = 128;
/// How often the facts round a loop are worked out afresh, and how many instructions may lead to it or be on it.
const MAX_RESTARTS: u8 = 4;
const MAX_CYCLE: usize = 24;

/// The two things that are known of a value. Each is cached only once it is asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aspect {
    /// Which numbers it may be.
    Value,
    /// Whether it may be poison or `undef`.
    Taint,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fact {
    Int(Known),
    Float(Classes),
    Taint(Taint),
    /// Nothing is tracked for the value's type.
    Opaque,
}

impl Fact {
    /// What is true of every value of the same type.
    #[inline]
    pub fn any(editor: &Editor<'_>, value: Value, aspect: Aspect) -> Self {
        if aspect == Aspect::Taint {
            return Self::Taint(Taint::all());
        }
        let lane = editor.ctx.scalar_type(editor.ty(value));
        match lane.int_width().or_else(|| lane.is_ptr().then(|| editor.ctx.pointer_width(lane))) {
            Some(width) if width <= Known::MAX_WIDTH => Self::Int(Known::any(width)),
            _ if lane.is_float() => Self::Float(Classes::ANY),
            _ => Self::Opaque,
        }
    }

    /// The fact of the same kind that no value satisfies.
    pub fn none(&self) -> Self {
        match self {
            Self::Int(known) => Self::Int(Known::empty(known.width())),
            Self::Float(_) => Self::Float(Classes::EMPTY),
            Self::Taint(_) => Self::Taint(Taint::empty()),
            Self::Opaque => Self::Opaque,
        }
    }

    #[inline]
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) if a.width() == b.width() => Self::Int(a.join(b)),
            (Self::Float(a), Self::Float(b)) => Self::Float(*a | *b),
            (Self::Taint(a), Self::Taint(b)) => Self::Taint(*a | *b),
            _ => Self::Opaque,
        }
    }

    pub fn meet(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.meet(b)),
            (Self::Float(a), Self::Float(b)) => Self::Float(*a & *b),
            _ => *self,
        }
    }

    fn widen(&self, next: &Self) -> Self {
        match (self, next) {
            (Self::Int(a), Self::Int(b)) if a.width() == b.width() => Self::Int(a.widen(b)),
            _ => self.join(next),
        }
    }
}

/// Where a fact is wanted, and for whom.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub at: Inst,
    /// The solver reads what is cached so far. A query has it finish first, and then looks this many instructions up
    /// for operands that conditions say more about.
    pub depth: Option<u8>,
}

impl Point {
    pub fn query(at: Inst) -> Self {
        Self { at, depth: Some(2) }
    }
}

type Cycle = smallvec::SmallVec<[Inst; MAX_CYCLE]>;

pub(super) type Node = (Value, Aspect);

#[derive(Clone, Copy, Default)]
struct Slot {
    /// One more than the fact's place in the order of solving, in which operands come before their users.
    place: u32,
    changes: u8,
    /// It waits for its operands.
    open: bool,
    /// A user has read it, or its instruction's shape, without leaving the trace that a cached operand would.
    watched: bool,
    queued: bool,
    /// How often it may yet start again from no value at all. Only a fact that was found to depend on itself may.
    restarts: u8,
}

pub(super) struct Cache {
    slots: Vec<[Slot; 2]>,
    facts: Vec<(Fact, Node)>,
    /// Nodes that are wanted, and below them those that want them.
    pending: Vec<Node>,
    /// The places of facts that may no longer follow from their operands'.
    queue: BinaryHeap<Reverse<u32>>,
    pub improved: Vec<Value>,
    /// The changed instructions that have facts, once any fact has been found to depend on itself.
    changed: Option<Vec<Inst>>,
}

/// A size for a table of slots that leaves room for new instructions.
pub(super) fn with_room(editor: &Editor<'_>) -> usize {
    editor.slot_count() * 5 / 4 + 8
}

impl Cache {
    pub fn new(editor: &Editor<'_>) -> Self {
        let (facts, pending, queue, improved) =
            (Vec::with_capacity(editor.slot_count() / 2), Vec::new(), BinaryHeap::new(), Vec::new());
        Self { slots: vec![Default::default(); with_room(editor)], facts, pending, queue, improved, changed: None }
    }

    #[inline]
    pub fn grow(&mut self, editor: &Editor<'_>) {
        if self.slots.len() < editor.slot_count() {
            self.slots.resize(with_room(editor), Default::default());
        }
    }

    #[inline]
    fn slot(&mut self, (value, aspect): Node) -> &mut Slot {
        &mut self.slots[value.slot().expect("constants are not cached")][aspect as usize]
    }

    /// Notes that a fact depends on the operands or flags of an operand's instruction.
    pub fn watch(&mut self, inst: Inst) {
        self.slot((inst.into(), Aspect::Value)).watched = true;
    }

    /// Queues an instruction's facts, and says whether it was watched.
    #[inline]
    fn enqueue(&mut self, inst: Inst) -> bool {
        let slots = &mut self.slots[inst.index()];
        for slot in slots.iter_mut().filter(|slot| slot.place != 0 && !slot.queued) {
            slot.queued = true;
            self.queue.push(Reverse(slot.place));
        }
        std::mem::take(&mut slots[Aspect::Value as usize].watched)
    }

    /// Has an instruction's facts worked out again.
    #[inline]
    pub fn recheck(&mut self, editor: &Editor<'_>, inst: Inst) {
        if self.enqueue(inst) {
            self.recheck_users(editor, inst.into());
        }
    }

    /// Like [`Self::recheck`], where an edit may have made more true of a loop that the instruction is on.
    #[inline]
    pub fn note_edit(&mut self, editor: &Editor<'_>, inst: Inst) {
        if let Some(changed) =
            self.changed.as_mut().filter(|_| self.slots[inst.index()][Aspect::Value as usize].place != 0)
        {
            changed.push(inst);
        }
        self.recheck(editor, inst);
    }

    /// The instructions with facts that lie on a cycle through `start`, or through a user that it leads to.
    fn cycle_after(&self, editor: &Editor<'_>, start: Inst) -> Cycle {
        let slot = |inst: Inst| self.slots[inst.index()][Aspect::Value as usize];
        let (mut reached, mut next) = (Cycle::from_slice(&[start]), 0);
        while let Some(&inst) = reached.get(next) {
            next += 1;
            for user in editor.users(inst).take(MAX_CYCLE).filter(|&user| slot(user).place != 0) {
                if reached.len() < MAX_CYCLE && !reached.contains(&user) {
                    reached.push(user);
                }
            }
        }
        // What is known not to be negative has little left to gain.
        let may_gain =
            |inst| !matches!(self.facts[slot(inst).place as usize - 1].0, Fact::Int(it) if it.is_non_negative());
        let mut cycle: Cycle =
            reached.iter().copied().filter(|&inst| slot(inst).restarts > 0 && may_gain(inst)).collect();
        next = 0;
        while let Some(&inst) = cycle.get(next) {
            next += 1;
            for operand in editor.operands(inst).iter().take(MANY_OPERANDS).filter_map(|operand| operand.as_inst()) {
                if reached.contains(&operand) && !cycle.contains(&operand) {
                    cycle.push(operand);
                }
            }
        }
        cycle
    }

    fn recheck_users(&mut self, editor: &Editor<'_>, value: Value) {
        let mut values = smallvec::SmallVec::<[Value; 4]>::from_slice(&[value]);
        while let Some(value) = values.pop() {
            values.extend(editor.users(value).filter(|&user| self.enqueue(user)).map(Value::from));
        }
    }

    /// Lets a bounded number of users profit from a new condition on a value.
    pub fn recheck_some_users(&mut self, editor: &Editor<'_>, value: Value) {
        editor.users(value).take(32).for_each(|user| self.note_edit(editor, user));
    }
}

impl Facts {
    /// What is known of a value at a point.
    #[inline]
    pub(super) fn fact(&mut self, editor: &Editor<'_>, value: Value, aspect: Aspect, point: Point) -> Fact {
        let Some(index) = value.slot() else { return stated::of_constant(editor, value, aspect) };
        let mut fact = match self.cache.slots[index][aspect as usize].place {
            0 => self.uncached(editor, (value, aspect), point),
            place => self.cache.facts[place as usize - 1].0,
        };
        if aspect == Aspect::Value && self.guards.may_lie_between(editor, value, point.at) {
            if let (Some(depth @ 1..), Some(inst)) = (point.depth, value.as_inst())
                && self.guards.may_tell_more(editor, inst, point, depth)
            {
                fact = fact.meet(&self.transfer(editor, (value, aspect), Point { depth: Some(depth - 1), ..point }));
            }
            if self.guards.concern(value) {
                self.guards.narrow(editor, &mut fact, value, point);
            }
        }
        fact
    }

    fn uncached(&mut self, editor: &Editor<'_>, node: Node, point: Point) -> Fact {
        let is_leaf = node.0.as_inst().is_none_or(|inst| editor.opcode(inst) == Opcode::Load);
        if is_leaf {
            let fact = stated::of_definition(editor, node.0, node.1);
            self.store(node, fact);
            return fact;
        }
        if self.cache.slot(node).open {
            let slot = self.cache.slot(node);
            (slot.watched, slot.restarts) = (true, MAX_RESTARTS);
            self.cache.changed.get_or_insert_default();
        } else {
            self.cache.pending.push(node);
        }
        if point.depth.is_none() {
            return Fact::any(editor, node.0, node.1).none();
        }
        self.solve_pending(editor);
        self.settle(editor, false);
        let place = self.cache.slot(node).place;
        self.cache.facts[place as usize - 1].0
    }

    fn store(&mut self, node: Node, fact: Fact) {
        self.cache.facts.push((fact, node));
        self.cache.slot(node).place = self.cache.facts.len() as u32;
    }

    /// Works out the pending nodes, each after its operands, but for those that lead back to it.
    fn solve_pending(&mut self, editor: &Editor<'_>) {
        while let Some(&node) = self.cache.pending.last() {
            if self.cache.slot(node).place == 0 {
                let waiting = self.cache.pending.len();
                self.cache.slot(node).open = true;
                let fact = self.at_definition(editor, node);
                if self.cache.pending.len() > waiting {
                    continue;
                }
                self.store(node, fact);
                if std::mem::take(&mut self.cache.slot(node).watched) {
                    self.cache.recheck_users(editor, node.0);
                }
            }
            self.cache.pending.pop();
        }
    }

    fn at_definition(&mut self, editor: &Editor<'_>, node: Node) -> Fact {
        match node.0.as_inst() {
            Some(at) if !editor.is_erased(at) => self.transfer(editor, node, Point { at, depth: None }),
            _ => Fact::any(editor, node.0, node.1),
        }
    }

    /// Empties the queue, which restores the invariant.
    #[inline]
    pub(super) fn settle(&mut self, editor: &Editor<'_>, reports: bool) {
        while let Some(Reverse(place)) = self.cache.queue.pop() {
            self.revise(editor, place as usize - 1, reports);
        }
    }

    /// Works out afresh the loops that edits have reached. Facts that follow from each other stay as they are, though
    /// stronger ones may now do so too.
    #[inline]
    pub(super) fn restart_loops(&mut self, editor: &Editor<'_>) {
        while let Some(inst) = self.cache.changed.as_mut().and_then(Vec::pop) {
            if !editor.is_erased(inst) {
                self.restart(editor, self.cache.cycle_after(editor, inst));
            }
        }
    }

    fn restart(&mut self, editor: &Editor<'_>, cycle: Cycle) {
        let mut before = smallvec::SmallVec::<[(usize, Fact); 4]>::new();
        for &inst in &cycle {
            let slot = self.cache.slot((inst.into(), Aspect::Value));
            (slot.changes, slot.restarts) = (0, slot.restarts.saturating_sub(1));
            let index = slot.place as usize - 1;
            let fact = &mut self.cache.facts[index].0;
            before.push((index, std::mem::replace(fact, fact.none())));
            self.cache.recheck(editor, inst);
        }
        self.cache.changed.iter_mut().for_each(|changed| changed.retain(|inst| !cycle.contains(inst)));
        self.settle(editor, true);
        for (index, old) in before {
            let (new, (value, _)) = self.cache.facts[index];
            if new.join(&old) != new {
                self.cache.improved.push(value);
            }
        }
    }

    fn revise(&mut self, editor: &Editor<'_>, index: usize, reports: bool) {
        let (old, node) = self.cache.facts[index];
        let inst = node.0.as_inst().expect("only instructions are queued");
        let slot = self.cache.slot(node);
        slot.queued = false;
        slot.changes = slot.changes.saturating_add((editor.operands(inst).len() > MANY_OPERANDS).into());
        let changes = slot.changes;
        let mut new =
            if changes < MAX_CHANGES { self.at_definition(editor, node) } else { Fact::any(editor, node.0, node.1) };
        if !self.cache.pending.is_empty() {
            self.solve_pending(editor);
            self.cache.slot(node).queued = true;
            return self.cache.queue.push(Reverse(index as u32 + 1));
        }
        let improves = new.join(&old) == old;
        if new == old || improves && changes >= MAX_IMPROVEMENTS {
            return;
        }
        if improves && reports {
            self.cache.improved.push(node.0);
        } else if !improves && changes > 0 && editor.opcode(inst) == Opcode::Phi {
            new = old.widen(&new);
            self.cache.recheck(editor, inst);
        }
        self.cache.facts[index].0 = new;
        self.cache.slot(node).changes = changes.saturating_add((old != old.none()).into());
        self.cache.recheck_users(editor, node.0);
    }
}
