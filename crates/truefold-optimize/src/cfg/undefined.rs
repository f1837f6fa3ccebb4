//! Paths that end in undefined behaviour are never taken.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use truefold_analysis::memory::null_is_valid;
use truefold_ir::{AttrKind, Block, Change, Flags, Inst, Intrinsic, Opcode, Use, Value};

use super::edges::distinct;
use super::{Cfg, require};

/// How many instructions after a phi, and how many of its uses, are searched for undefined behaviour.
const MAX_SCAN: usize = 32;

impl Cfg<'_, '_> {
    /// Ends each block where it cannot go on, and erases what is then out of reach.
    ///
    /// ```text
    /// store i32 0, ptr null   =>   unreachable
    /// ret void
    /// ```
    pub(super) fn cut_dead_ends(&mut self) {
        let mut is_reached = vec![false; self.ed.block_count()];
        // The oldest block goes first, so that the walk mostly follows memory.
        let mut pending = BinaryHeap::from([Reverse(self.ed.entry().index())]);
        while let Some(block) = pending.pop().map(|Reverse(index)| Block::new(index)) {
            self.cut_dead_end(block);
            self.ed.fold_terminator(block);
            is_reached.resize(self.ed.block_count(), false);
            let is_new = |next: &Block| !std::mem::replace(&mut is_reached[next.index()], true);
            pending.extend(self.ed.successors(block).filter(is_new).map(|next| Reverse(next.index())));
        }
        if self.ed.blocks().skip(1).any(|block| !is_reached[block.index()]) {
            self.ed.remove_unreachable_blocks();
        }
    }

    /// The same for the blocks in which a call or a store has changed from some place in the log on.
    pub(super) fn cut_new_dead_ends(&mut self, since: usize) {
        let changed = self.ed.changes()[since..].iter().filter_map(|&change| match change {
            Change::Inserted(inst) | Change::Modified(inst) => Some(inst),
            _ => None,
        });
        let ends_path = |inst: Inst| self.ed.opcode(inst) == Opcode::Invoke || self.first_impossible(inst).is_some();
        let has_effect = |&inst: &Inst| !self.ed.is_erased(inst) && ends_path(inst);
        for block in distinct(changed.filter(has_effect).map(|inst| self.ed.block_of(inst))) {
            self.cut_dead_end(block);
        }
    }

    fn cut_dead_end(&mut self, block: Block) {
        let impossible = self.ed.insts(block).find_map(|inst| self.first_impossible(inst));
        if let Some(first) = impossible {
            self.ed.make_unreachable(first);
        }
        self.simplify_invoke(block);
    }

    fn is_invalid_address(&self, address: Value) -> bool {
        address.is_const()
            && self.settings.cuts_undefined_paths
            && (self.ctx.is_undef_or_poison(address)
                || self.ctx.is_zero(address) && !null_is_valid(self.ed, self.ed.ty(address)))
    }

    /// The instruction itself if it is undefined, or the next if it does not return.
    #[inline]
    fn first_impossible(&self, inst: Inst) -> Option<Inst> {
        let (ed, ctx) = (&*self.ed, self.ctx);
        match ed.opcode(inst) {
            Opcode::Store => (self.is_invalid_address(ed.operand(inst, 1)) && !ed.is_volatile(inst)).then_some(inst),
            Opcode::Call | Opcode::Invoke if self.is_invalid_address(ed.operand(inst, 0)) => Some(inst),
            Opcode::Call => {
                let is_false = || ctx.is_zero(ed.operand(inst, 1));
                let stops = match ed.intrinsic_of(inst) {
                    Some(Intrinsic::ASSUME) => {
                        return (is_false() || ctx.is_undef_or_poison(ed.operand(inst, 1))).then_some(inst);
                    }
                    Some(Intrinsic::EXPERIMENTAL_GUARD) => is_false(),
                    _ => ed.call_has(ctx, inst, AttrKind::NoReturn) && !ed.is_result_pinned(inst),
                };
                require(stops)?;
                ed.insts_after(inst).next().filter(|&next| ed.opcode(next) != Opcode::Unreachable)
            }
            _ => None,
        }
    }

    /// Whether the block of a phi has undefined behaviour if the phi is this value.
    pub(super) fn is_undefined_as(&self, phi: Inst, value: Value) -> bool {
        let is_suspect = value.is_const() && (self.ctx.is_zero(value) || self.ctx.is_undef_or_poison(value));
        if !is_suspect || !self.settings.cuts_undefined_paths {
            return false;
        }
        let ed = &*self.ed;
        let is_null = self.ctx.is_zero(value);
        let mut carriers: smallvec::SmallVec<[Value; 4]> = smallvec::smallvec![phi.into()];
        for user in ed.insts_after(phi).take(MAX_SCAN) {
            for position in
                (0..ed.operands(user).len().min(MAX_SCAN)).filter(|&at| carriers.contains(&ed.operand(user, at)))
            {
                if self.is_undefined_use(Use { user, position }, is_null) {
                    return true;
                }
            }
            // An offset from null that stays in bounds is null or poison.
            let keeps_null = || ed.flags(user).contains(Flags::INBOUNDS) && !null_is_valid(ed, ed.ty(user));
            if ed.opcode(user) == Opcode::GetElementPtr
                && carriers.contains(&ed.operand(user, 0))
                && ed.ty(user).is_ptr()
            {
                let stays = ed.operands(user)[1..].iter().all(|&index| self.ctx.is_zero(index));
                carriers.extend((stays || !is_null || keeps_null()).then_some(Value::from(user)));
            }
            if !ed.always_continues(self.ctx, user) {
                break;
            }
        }
        false
    }

    /// Whether an operand must not be zero, if `is_null`, or else must not be undefined.
    fn is_undefined_use(&self, Use { user, position }: Use, is_null: bool) -> bool {
        let (ed, ctx) = (&*self.ed, self.ctx);
        let is_bad_address = || !null_is_valid(ed, ed.ty(ed.operand(user, position)));
        let is_refused = |has: &dyn Fn(AttrKind) -> bool| {
            has(AttrKind::NoUndef) && (!is_null || has(AttrKind::NonNull))
                || has(AttrKind::Dereferenceable) && (!is_null || is_bad_address())
        };
        match ed.opcode(user) {
            opcode @ (Opcode::Load | Opcode::Store) => {
                position == usize::from(opcode == Opcode::Store) && !ed.is_volatile(user) && is_bad_address()
            }
            Opcode::Ret => is_refused(&|kind| ctx.result_attrs(ed.function_attrs()).has(kind)),
            Opcode::Call | Opcode::Invoke if position == 0 => is_bad_address(),
            Opcode::Call if ed.intrinsic_of(user) == Some(Intrinsic::ASSUME) => position == 1,
            Opcode::Call | Opcode::Invoke => {
                position <= ed.arguments(user).len() && is_refused(&|kind| ed.param_has(ctx, user, position - 1, kind))
            }
            opcode => opcode.is_int_division() && position == 1,
        }
    }

    /// Removes the edges on which a phi takes a value that its block must not get.
    ///
    /// ```text
    /// a:    br i1 %c, label %join, label %b          a:    br label %b
    /// join: %p = phi ptr [null, %a], [%q, %b]   =>   join: load i32, ptr %q
    ///       load i32, ptr %p
    /// ```
    pub(super) fn cut_undefined_edges(&mut self, block: Block) -> Option<()> {
        let is_cuttable = |from| matches!(self.ed.opcode(self.end(from)), Opcode::Br | Opcode::Switch) && from != block;
        let bad_sources = |phi| {
            let mut verdict = None;
            let mut is_bad = |value: Value| match verdict {
                Some((last, is_bad)) if last == value => is_bad,
                _ => verdict.insert((value, self.is_undefined_as(phi, value))).1,
            };
            let bad =
                self.ed.incoming(phi).filter(|&(value, from)| value.is_const() && is_bad(value) && is_cuttable(from));
            Some(distinct(bad.map(|(_, from)| from))).filter(|sources| !sources.is_empty())
        };
        let sources = self.ed.phis(block).find_map(bad_sources)?;
        for from in sources {
            if self.ends_in_switch(from) {
                let dead_end = self.add_dead_end("unreachable", block);
                self.ed.retarget(from, block, dead_end);
                self.ed.keep_arms(from, block, 0);
            } else {
                self.avoid(from, block);
            }
        }
        self.ed.fold_trivial_phis(block);
        Some(())
    }

    /// Makes a `br` never go to a block. What that says of its condition is kept as an assumption.
    fn avoid(&mut self, from: Block, block: Block) -> Option<()> {
        let branch = self.end(from);
        match self.branch(from).filter(|&(_, yes, no)| yes != no) {
            Some((condition, yes, no)) => {
                let mut builder = self.ed.before(branch);
                let holds = if yes == block { builder.not(condition) } else { condition };
                builder.intrinsic(Flags::NONE, Intrinsic::ASSUME, &[], &[holds]);
                self.ed.jump_instead(from, if yes == block { no } else { yes })
            }
            None => self.ed.narrow_terminator(from, Opcode::Unreachable, &[]),
        };
        Some(())
    }

    /// Erases what is sure to reach an `unreachable`, and then the edges to a block that holds nothing else.
    ///
    /// ```text
    ///        br i1 %c, label %next, label %never   =>   call void @llvm.assume(i1 %c)
    /// never: unreachable                                br label %next
    /// ```
    pub(super) fn retreat_from_unreachable(&mut self, block: Block) -> Option<()> {
        let (end, before) = (self.end(block), self.ed.changes().len());
        while let Some(last) = { self.ed.insts_before(end).next() }
            && self.ed.always_continues(self.ctx, last)
            && !matches!(self.ed.opcode(last), Opcode::CatchPad | Opcode::CleanupPad)
            && !self.ed.is_volatile(last)
            && (self.settings.cuts_undefined_paths || self.ed.opcode(last).is_pure())
        {
            if self.ed.opcode(last) == Opcode::LandingPad {
                distinct(self.ed.predecessors(block)).into_iter().for_each(|from| self.call_instead(from, true));
            }
            self.ed.erase(last);
        }
        if self.is_bare(block) {
            for from in distinct(self.ed.predecessors(block)) {
                match self.ed.opcode(self.end(from)) {
                    Opcode::Br => self.avoid(from, block),
                    Opcode::Switch => {
                        let is_dead = |&target: &Block| self.is_bare(target) && self.is_dead_end(target);
                        let dead: FxHashSet<Block> = self.ed.successors(from).filter(is_dead).collect();
                        self.retain_cases(from, |_, target| !dead.contains(&target))
                    }
                    _ => None,
                };
            }
        }
        require(self.ed.changes().len() != before)
    }
}
