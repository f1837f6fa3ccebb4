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

    /// Renumbers evenly the fewest items from `first` on that have the square of their count for room. By Dietz and
    /// Sleator, an insertion then costs logarithmic time on average, wherever it is.
    fn spread_from(&mut self, first: Inst, low: u64) {
        let (mut count, mut end) = (2, self.next_item(first));
        while let Some(item) = end.filter(|item| self.order[item.index()] - low <= count * count) {
            (count, end) = (count + 1, self.next_item(item));
        }
        let stride = end.map_or(WIDE, |end| (self.order[end.index()] - low) / count);
        let (mut item, mut number) = (Some(first), low);
        while let Some(inst) = item.filter(|_| item != end) {
            number += stride;
            self.order[inst.index()] = number;
            item = self.next_item(inst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Context, GlobalData, GlobalKind, Opcode, Operation, Type};

    #[test]
    fn the_order_holds_where_insertions_crowd() {
        let ctx = Context::default();
        let function = GlobalData::new(None, Type::VOID, GlobalKind::Function(Default::default()));
        let mut body = Body::new(ctx.add_global(function).unwrap(), &[]);
        let block = body.new_block();
        body.append_block(block);
        let (mut editor, fence) = (Editor::detached(&ctx, body), Operation::new(Opcode::Fence, Type::VOID));
        let mut last = editor.insert(Position::End(block), fence, &[]);
        for step in 0..1200 {
            let at = match step / 200 {
                0 => Position::After(last),
                1 | 4 => Position::Before(last),
                2 if step % 2 == 0 => Position::Start(block),
                2 => Position::After(last),
                _ => [Position::Before(last), Position::After(last)][step % 2],
            };
            last = editor.insert(at, fence, &[]);
            assert!(editor.items(block).is_sorted_by(|&a, &b| editor.comes_before(a, b)), "at step {step}");
        }
    }
}
