//! Where the target is, and what its values are, at some place of the source.

use std::rc::Rc;

use truefold_ir::{Block, Body, Dominators, Inst};

use super::graph::Id;

const CHUNK: usize = 64;

/// A node for each argument and instruction that has one. A copy shares what neither changes.
#[derive(Clone)]
pub struct Slots(Vec<Rc<[Option<Id>; CHUNK]>>);

impl Slots {
    pub fn new(body: &Body) -> Self {
        let empty = Rc::new([None; CHUNK]);
        Self(vec![empty; body.slot_count().div_ceil(CHUNK)])
    }

    pub fn get(&self, slot: usize) -> Option<Id> {
        self.0[slot / CHUNK][slot % CHUNK]
    }

    pub fn set(&mut self, slot: usize, id: Option<Id>) {
        Rc::make_mut(&mut self.0[slot / CHUNK])[slot % CHUNK] = id;
    }

    /// The instructions that have a node here, and another or none there.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Inst> + 'a {
        let chunks = (0..self.0.len()).filter(|&at| !Rc::ptr_eq(&self.0[at], &other.0[at]));
        let slots = chunks.flat_map(|at| at * CHUNK..(at + 1) * CHUNK);
        slots.filter(|&slot| self.get(slot).is_some() && self.get(slot) != other.get(slot)).map(Inst::new)
    }
}

/// One place where the target may be. It has done the same effects as the source, and no more.
#[derive(Clone)]
pub struct Cursor {
    /// The instruction that it does next, which is no phi.
    pub next: Inst,
    /// Whether it has just entered the head of a loop. It stays there until the source enters one too.
    pub is_waiting: bool,
    /// Whether it did so by a branch that makes an endless loop undefined.
    pub must_progress: bool,
    pub values: Slots,
    /// Unless this is the only place, a node that is 1 if the target is here, and else 0.
    pub guard: Option<Id>,
}

impl Cursor {
    pub fn place(&self) -> (Inst, bool) {
        (self.next, self.is_waiting)
    }
}

/// The order of the target's code.
pub struct Outline<'m> {
    body: &'m Body,
    dominators: Dominators,
    /// For each instruction, its number in reverse postorder.
    ranks: Vec<usize>,
    /// For each block, whether an edge into it closes a cycle.
    headers: Vec<bool>,
    /// For each block, the number of edges into it.
    entries: Vec<usize>,
}

impl<'m> Outline<'m> {
    pub fn new(body: &'m Body) -> Self {
        let (dominators, count) = (Dominators::new(body), body.block_count());
        let (mut ranks, mut numbers) = (vec![0; body.slot_count()], 0..);
        let (mut headers, mut entries, mut is_passed) = (vec![false; count], vec![0; count], vec![false; count]);
        for &block in dominators.reverse_postorder() {
            body.insts(block).zip(&mut numbers).for_each(|(inst, number)| ranks[inst.index()] = number);
            is_passed[block.index()] = true;
            for successor in body.successors(block).map(Block::index) {
                headers[successor] |= is_passed[successor];
                entries[successor] += 1;
            }
        }
        Self { body, dominators, ranks, headers, entries }
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.headers[block.index()]
    }

    /// Whether a cursor is at the start of a block with several edges.
    pub fn is_at_join(&self, cursor: &Cursor) -> bool {
        let block = self.body.block_of(cursor.next);
        self.entries[block.index()] > 1 && self.body.first_non_phi(block) == Some(cursor.next)
    }

    /// How far a cursor has come. One that waits is ahead of all that do not.
    pub fn progress(&self, cursor: &Cursor) -> usize {
        if cursor.is_waiting { usize::MAX } else { self.ranks[cursor.next.index()] }
    }

    /// Whether the result of one instruction may be used from another on.
    pub fn is_available(&self, result: Inst, at: Inst) -> bool {
        self.ranks[result.index()] < self.ranks[at.index()]
            && self.dominators.dominates(self.body.block_of(result), self.body.block_of(at))
    }
}
