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
    #[inline(always)]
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

    /// Turns "no value" into "any value", which is as true and spares every fold a case.
    #[inline]
    pub fn fill_if_empty(&mut self) {
        match self {
            Self::Int(known) if known.is_empty() => *known = Known::any(known.width()),
            Self::Float(classes @ Classes::EMPTY) => *classes = Classes::ANY,
            _ => {}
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

    #[inline]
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
    pub const DEPTH: u8 = 2;

    pub fn query(at: Inst) -> Self {
        Self { at, depth: Some(Self::DEPTH) }
    }
}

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
}

#[derive(Default)]
pub(super) struct Cache {
    slots: Vec<[Slot; 2]>,
    facts: Vec<(Fact, Node)>,
    /// Nodes that are wanted, and below them those that want them.
    pending: Vec<Node>,
    /// The places of facts that may no longer follow from their operands'.
    queue: BinaryHeap<Reverse<u32>>,
    pub improved: Vec<Value>,
    /// The values whose numbers were found to depend on themselves, each with the count of facts at that time. The facts
    /// round its loop have their places from there up to its own.
    loops: Vec<(Value, u32)>,
    /// The places of the facts that edits have reached since the first of those was found.
    edited: Vec<u32>,
}

/// A size for a table of slots that leaves room for new instructions.
pub(super) fn with_room(editor: &Editor<'_>) -> usize {
    editor.slot_count() * 5 / 4 + 8
}

impl Cache {
    pub fn new(editor: &Editor<'_>) -> Self {
        let facts = Vec::with_capacity(editor.slot_count() * 3 / 4);
        Self { slots: vec![Default::default(); with_room(editor)], facts, ..Self::default() }
    }

    /// Forgets all facts. Nothing may be pending or queued.
    fn clear(&mut self) {
        self.slots.fill(Default::default());
        self.facts.clear();
        self.improved.clear();
        self.loops.clear();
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

    fn recheck_users(&mut self, editor: &Editor<'_>, value: Value) {
        let (mut next, mut watched) = (Some(value), Vec::new());
        while let Some(value) = next {
            for user in editor.users(value) {
                if self.enqueue(user) {
                    watched.push(user.into());
                }
            }
            next = watched.pop();
        }
    }
}

impl Facts {
    /// What is known of a value at a point.
    #[inline(always)]
    pub(super) fn fact(&mut self, editor: &Editor<'_>, value: Value, aspect: Aspect, point: Point) -> Fact {
        let Some(index) = value.slot() else { return stated::of_constant(editor, value, aspect) };
        let mut fact = match self.cache.slots[index][aspect as usize].place {
            0 => self.uncached(editor, (value, aspect), point),
            place => self.cache.facts[place as usize - 1].0,
        };
        if aspect == Aspect::Value && self.guards.may_lie_between(editor, value, point.at) {
            self.add_guards(editor, &mut fact, value, point);
        }
        fact
    }

    #[inline(never)]
    fn add_guards(&mut self, editor: &Editor<'_>, fact: &mut Fact, value: Value, point: Point) {
        if let (Some(depth @ 1..), Some(inst)) = (point.depth, value.as_inst())
            && self.guards.may_tell_more(editor, inst, point, depth)
        {
            let nearer = Point { depth: Some(depth - 1), ..point };
            *fact = fact.meet(&self.transfer(editor, (value, Aspect::Value), nearer));
        }
        if self.guards.concern(value) {
            self.guards.narrow(editor, fact, value, point);
        }
    }

    #[inline(never)]
    fn uncached(&mut self, editor: &Editor<'_>, node: Node, point: Point) -> Fact {
        let is_leaf = node.0.as_inst().is_none_or(|inst| matches!(editor.opcode(inst), Opcode::Load | Opcode::Alloca));
        if is_leaf {
            self.store(node, stated::of_definition(editor, node.0, node.1));
            return self.cache.facts[self.cache.facts.len() - 1].0;
        }
        if self.cache.slot(node).open {
            if !std::mem::replace(&mut self.cache.slot(node).watched, true) && node.1 == Aspect::Value {
                self.cache.loops.push((node.0, self.cache.facts.len() as u32));
            }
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

    #[inline]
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

    #[inline]
    fn at_definition(&mut self, editor: &Editor<'_>, node: Node) -> Fact {
        match node.0.as_inst() {
            Some(at) if !editor.is_erased(at) => self.transfer(editor, node, Point { at, depth: None }),
            _ => Fact::any(editor, node.0, node.1),
        }
    }

    /// Empties the queue, which restores the invariant.
    #[inline]
    pub(super) fn settle(&mut self, editor: &Editor<'_>, follows_edits: bool) {
        while let Some(Reverse(place)) = self.cache.queue.pop() {
            self.cache.edited.extend((follows_edits && !self.cache.loops.is_empty()).then_some(place));
            self.revise(editor, place as usize - 1, follows_edits);
        }
    }

    /// Forgets all facts if edits may have made more true of a loop, and says whether they have. Facts that follow from
    /// each other outlast an edit, though stronger ones may then do so too.
    pub fn start_afresh(&mut self, editor: &Editor<'_>) -> bool {
        if self.cache.edited.is_empty() {
            return false;
        }
        self.catch_up(editor);
        let mut edited = std::mem::take(&mut self.cache.edited);
        edited.sort_unstable();
        let edited_loop = |&(head, first): &(Value, u32)| {
            let head = head.as_inst().filter(|&head| !editor.is_erased(head))?;
            let last = self.cache.slots[head.index()][Aspect::Value as usize].place;
            let next_edited = *edited.get(edited.partition_point(|&place| place <= first))?;
            (next_edited <= last).then(|| (head, self.cache.facts[last as usize - 1].0))
        };
        let heads: Vec<(Inst, Fact)> = self.cache.loops.iter().filter_map(edited_loop).collect();
        if heads.is_empty() {
            return false;
        }
        self.cache.clear();
        self.recent_keys.fill(None);
        heads.into_iter().any(|(at, kept)| {
            let fresh = self.fact(editor, at.into(), Aspect::Value, Point { at, depth: Some(0) });
            fresh.join(&kept) != fresh
        })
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
