//! Stepping over a run of debug records at once.
//!
//! When code folds away, the records of its variables pile up side by side. A pass that looks at the few instructions
//! around another must not pay for those, nor stop at them, since `-g` may not change the code. So the two ends of
//! each run name each other.

use std::iter::successors;

use crate::{Body, Inst};

impl Body {
    #[inline]
    pub(crate) fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.inst_from(self.next_item(inst), Self::next_item)
    }

    /// An item if it is an instruction. If it is the near end of a run, the instruction beyond.
    #[inline]
    pub(super) fn inst_from(&self, item: Option<Inst>, step: impl Fn(&Self, Inst) -> Option<Inst>) -> Option<Inst> {
        let item = item?;
        if self.is_record(item) { step(self, self.other_end(item)) } else { Some(item) }
    }

    /// The first instruction that steps lead to from an item, which may be in the middle of a run.
    #[inline(always)]
    pub(super) fn nearest_inst(&self, item: Inst, step: impl Fn(&Self, Inst) -> Option<Inst>) -> Option<Inst> {
        if self.is_record(item) {
            return successors(Some(item), |&item| step(self, item)).find(|&item| !self.is_record(item));
        }
        self.inst_from(step(self, item), step)
    }

    fn other_end(&self, end: Inst) -> Inst {
        self.insts[end.index()].run_end.expect("it ends a run")
    }

    fn make_run(&mut self, first: Inst, last: Inst) {
        self.insts[first.index()].run_end = Some(last);
        self.insts[last.index()].run_end = Some(first);
    }

    /// The neighbours of an item that are records.
    #[inline]
    fn records_around(&self, item: Inst) -> (Option<Inst>, Option<Inst>) {
        let record = |neighbour: Option<Inst>| neighbour.filter(|&it| self.is_record(it));
        (record(self.prev_item(item)), record(self.next_item(item)))
    }

    /// Takes note of an item that has just been linked.
    #[inline]
    pub(super) fn enter_runs(&mut self, item: Inst) {
        match (self.is_record(item), self.records_around(item)) {
            (true, (None, None)) => self.make_run(item, item),
            (true, (Some(prev), None)) => self.make_run(self.other_end(prev), item),
            (true, (None, Some(next))) => self.make_run(item, self.other_end(next)),
            (false, (Some(prev), Some(next))) => self.split_run(prev, next),
            _ => {}
        }
    }

    /// Searches both ways at once, and so takes time in proportion to the shorter part.
    fn split_run(&mut self, prev: Inst, next: Inst) {
        let (mut up, mut down) = (prev, next);
        let (first, last) = loop {
            match (self.records_around(up).0, self.records_around(down).1) {
                (None, _) => break (up, self.other_end(up)),
                (_, None) => break (self.other_end(down), down),
                (Some(higher), Some(lower)) => (up, down) = (higher, lower),
            }
        };
        self.make_run(first, prev);
        self.make_run(next, last);
    }

    /// Takes note of an item that is about to be unlinked.
    #[inline]
    pub(super) fn leave_runs(&mut self, item: Inst) {
        match (self.is_record(item), self.records_around(item)) {
            (true, (Some(prev), None)) => self.make_run(self.other_end(item), prev),
            (true, (None, Some(next))) => self.make_run(next, self.other_end(item)),
            (false, (Some(prev), Some(next))) => self.make_run(self.other_end(prev), self.other_end(next)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Global, Inst, Opcode, Operation, Type};

    #[test]
    fn runs_follow_any_edits() {
        let mut body = Body::new(Global::new(0), &[]);
        let block = body.new_block();
        let mut state = 1u64;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        for _ in 0..4000 {
            let items: Vec<Inst> = body.items(block).collect();
            let place = items.get(below(items.len() + 1)).copied();
            match place.filter(|_| below(40) < items.len()) {
                Some(item) => body.unlink_inst(item),
                None => {
                    let opcode = if below(4) == 0 { Opcode::Fence } else { Opcode::DebugRecord };
                    let item = body.new_inst(Operation::new(opcode, Type::VOID), &[]);
                    body.link_inst(item, block, place);
                }
            }
            let items: Vec<Inst> = body.items(block).collect();
            let real = |items: &[Inst]| items.iter().copied().filter(|&it| !body.is_record(it)).collect::<Vec<_>>();
            assert!(body.insts(block).eq(real(&items)));
            for (at, &item) in items.iter().enumerate() {
                assert!(body.insts_after(item).eq(real(&items[at + 1..])));
                assert!(body.insts_before(item).eq(real(&items[..at]).into_iter().rev()));
            }
        }
    }
}
