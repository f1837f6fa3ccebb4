//! Which of two instructions in a block comes first, in constant time.

use crate::{Block, Editor, Inst};

/// A place in a block.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    /// Just before an instruction, and so after the debug records that precede it.
    Before(Inst),
    /// Just after an instruction.
    After(Inst),
    /// Before everything in a block.
    Start(Block),
    /// After everything in a block.
    End(Block),
}

/// The distance between neighbours that were numbered together.
const WIDE: u64 = 1 << 32;
/// The distance that a new instruction keeps from its neighbour, so that a long run of them fits one wide gap.
const NARROW: u64 = 1 << 12;

/// The numbers that the items of a block start with.
pub(super) fn numbers() -> impl Iterator<Item = u64> {
    (1..).map(|rank| rank * WIDE)
}

impl Editor<'_> {
    /// Whether `first` stands before `second`. Both must be in the same block.
    #[inline]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        debug_assert_eq!(self.parent(first), self.parent(second));
        self.order[first.index()] < self.order[second.index()]
    }

    /// Links an instruction into a block and numbers it.
    #[inline(always)]
    pub(super) fn place(&mut self, inst: Inst, at: Position) {
        let (block, next) = match at {
            Position::Before(next) => (self.block_of(next), Some(next)),
            Position::After(prev) => (self.block_of(prev), self.next_item(prev)),
            Position::Start(block) => (block, self.first_item(block)),
            Position::End(block) => (block, None),
        };
        self.body.link_inst(inst, block, next);
        let low = self.prev_item(inst).map_or(0, |prev| self.order[prev.index()]);
        let Some(high) = next.map(|next| self.order[next.index()]) else {
            self.order[inst.index()] = low + WIDE;
            return;
        };
        // Insertions repeat at the same position, so leave the gap on the side that it names.
        let step = NARROW.min((high - low) / 2);
        let gap_stays_below = matches!(at, Position::After(_) | Position::Start(_));
        self.order[inst.index()] = if gap_stays_below { high - step } else { low + step };
        if step == 0 {
            self.spread_from(inst, low);
        }
    }

    /// Renumbers from an instruction on, ever more widely, until the old numbers are ahead again.
    fn spread_from(&mut self, first: Inst, mut last_number: u64) {
        let (mut item, mut stride) = (Some(first), NARROW);
        while let Some(inst) = item.filter(|&inst| inst == first || self.order[inst.index()] <= last_number) {
            last_number += stride;
            stride = (stride + NARROW).min(WIDE / 2);
            self.order[inst.index()] = last_number;
            item = self.next_item(inst);
        }
    }
}
