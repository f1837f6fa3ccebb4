//! Use lists, threaded through a table that runs beside the operands.

use super::with_room;
use crate::{Block, Body, Editor, Inst, Opcode, Value, handle};

/// One place where a value is an operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// Which of its operands.
    pub position: usize,
}

handle! {
    /// An entry of the body's table of operands.
    struct Operand;
}

#[derive(Clone, Copy, Default)]
struct Link {
    user: Option<Inst>,
    prev: Option<Operand>,
    next: Option<Operand>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    uses: Option<Operand>,
    debug_uses: Option<Operand>,
    /// How many operands fit where the instruction's now stand; zero if it has never grown.
    capacity: u32,
}

#[derive(Clone, Copy, Default)]
struct BlockSlot {
    uses: Option<Operand>,
    /// The arms of phis that name the block.
    arms: Option<Operand>,
    /// How many of its uses are by terminators. To count them on the list would miss the cache at each.
    edges: u32,
}

pub(super) struct UseLists {
    links: Vec<Link>,
    slots: Vec<Slot>,
    blocks: Vec<BlockSlot>,
}

impl UseLists {
    /// Lists with room for a body, of which nothing is linked yet.
    pub fn new(body: &Body) -> Self {
        let blocks = vec![BlockSlot::default(); body.block_count()];
        Self { links: with_room(body.operands.len()), slots: with_room(body.slot_count()), blocks }
    }

    pub fn add_inst(&mut self, body: &Body, inst: Inst) {
        self.links.resize(body.operands.len(), Link::default());
        self.slots.push(Slot::default());
        self.link_all(body, inst);
    }

    pub fn add_block(&mut self) {
        self.blocks.push(BlockSlot::default());
    }

    /// The list that a use of `value` by an instruction with this opcode is in. A phi does not use its blocks.
    #[inline]
    fn head(&mut self, user: Opcode, value: Value) -> Option<&mut Option<Operand>> {
        if let Some(slot) = value.slot() {
            let slot = &mut self.slots[slot];
            return Some(if user.is_pseudo() { &mut slot.debug_uses } else { &mut slot.uses });
        }
        let slot = &mut self.blocks[value.as_block()?.index()];
        Some(if user == Opcode::Phi { &mut slot.arms } else { &mut slot.uses })
    }

    #[inline]
    pub fn link_all(&mut self, body: &Body, user: Inst) {
        let (opcode, range) = (body.opcode(user), body.operand_range(user));
        range.clone().zip(&body.operands[range]).for_each(|(at, &value)| self.link_at(user, opcode, at, value));
    }

    #[inline(always)]
    fn link_at(&mut self, user: Inst, opcode: Opcode, at: usize, value: Value) {
        let Some(head) = self.head(opcode, value) else { return };
        let next = head.replace(Operand::new(at));
        self.links[at] = Link { user: Some(user), prev: None, next };
        if let Some(next) = next {
            self.links[next.index()].prev = Some(Operand::new(at));
        }
        if let Some(target) = value.as_block() {
            self.blocks[target.index()].edges += u32::from(opcode.is_terminator());
        }
    }

    pub fn link(&mut self, body: &Body, user: Inst, position: usize) {
        let at = body.operand_range(user).start + position;
        self.link_at(user, body.opcode(user), at, body.operands[at]);
    }

    #[inline(always)]
    pub fn unlink(&mut self, body: &Body, user: Inst, position: usize) {
        let at = body.operand_range(user).start + position;
        let Link { user: Some(_), prev, next } = std::mem::take(&mut self.links[at]) else { return };
        if let Some(next) = next {
            self.links[next.index()].prev = prev;
        }
        if let Some(prev) = prev {
            self.links[prev.index()].next = next;
        } else if let Some(head) = self.head(body.opcode(user), body.operands[at]) {
            *head = next;
        }
        if let Some(target) = body.operands[at].as_block() {
            self.blocks[target.index()].edges -= u32::from(body.opcode(user).is_terminator());
        }
    }

    pub fn push_operands(&mut self, body: &mut Body, inst: Inst, new: &[Value]) {
        let Some(&filler) = new.first() else { return };
        let old = body.operand_range(inst);
        let count = old.len() + new.len();
        if count > self.slots[inst.index()].capacity as usize {
            // The operands move to the table's end, with as much room again.
            (0..old.len()).for_each(|position| self.unlink(body, inst, position));
            let (start, capacity) = (body.operands.len(), count + old.len());
            body.operands.extend_from_within(old.clone());
            body.operands.resize(start + capacity, filler);
            self.links.resize(body.operands.len(), Link::default());
            body.insts[inst.index()].first_operand = start as u32;
            self.slots[inst.index()].capacity = capacity as u32;
            self.link_all(body, inst);
        }
        body.insts[inst.index()].operand_count = count as u32;
        body.operands_mut(inst)[old.len()..].copy_from_slice(new);
        (old.len()..count).for_each(|position| self.link(body, inst, position));
    }

    #[inline]
    fn first_use(&self, value: Value) -> Option<Operand> {
        match value.slot() {
            Some(slot) => self.slots[slot].uses,
            None => self.blocks[value.as_block()?.index()].uses,
        }
    }

    #[inline]
    fn walk(&self, first: Option<Operand>) -> impl Iterator<Item = (Inst, usize)> + Clone {
        let operands = std::iter::successors(first, |operand| self.links[operand.index()].next);
        operands.filter_map(|operand| Some((self.links[operand.index()].user?, operand.index())))
    }
}

impl Editor<'_> {
    #[inline]
    fn walk_uses(&self, first: Option<Operand>) -> impl Iterator<Item = Use> + Clone {
        self.uses.walk(first).map(|(user, at)| Use { user, position: at - self.operand_range(user).start })
    }

    /// The uses of an argument, an instruction or a block, the latest first. Those of constants are not tracked.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone {
        self.walk_uses(self.uses.first_use(value.into()))
    }

    /// The instructions that use a value, once for each use.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone {
        self.uses.walk(self.uses.first_use(value.into())).map(|(user, _)| user)
    }

    /// The places where debug records and wrapped metadata mention a value. They do not count as uses.
    #[inline]
    pub fn debug_uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone {
        self.walk_uses(value.into().slot().and_then(|slot| self.uses.slots[slot].debug_uses))
    }

    /// The places where phis name a block, the latest first. They do not count as uses.
    #[inline]
    pub fn arms_naming(&self, block: Block) -> impl Iterator<Item = Use> + Clone {
        self.walk_uses(self.uses.blocks[block.index()].arms)
    }

    /// How many edges go into a block.
    #[inline]
    pub fn edge_count(&self, block: Block) -> usize {
        self.uses.blocks[block.index()].edges as usize
    }

    /// Whether a value has a use.
    #[inline]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.uses.first_use(value.into()).is_some()
    }

    /// Whether a value has exactly one use.
    #[inline]
    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.uses.first_use(value.into()).is_some_and(|first| self.uses.links[first.index()].next.is_none())
    }

    /// The instruction that has all of a value's uses, which may be more than one.
    #[inline(always)]
    pub fn single_user(&self, value: impl Into<Value>) -> Option<Inst> {
        let mut users = self.users(value);
        users.next().filter(|&first| users.all(|user| user == first))
    }
}
