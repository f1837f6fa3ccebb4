//! `sroa`: cuts allocas where their accesses allow, and promotes the parts.
//!
//! For each alloca: [`prepare`] simplifies its users, [`slices`] finds the bytes that each one touches, [`partition`]
//! cuts the alloca, [`shape`] gives each part a type, and [`rewrite`] points the users at the parts.

mod bits;
mod describe;
mod origin;
mod partition;
mod poison;
mod prepare;
mod relay;
mod rewrite;
mod shadow;
mod shape;
mod slices;
mod speculate;
mod transfer;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use truefold_ir::{Alloca, Detail, Editor, Inst, Intrinsic, Opcode, Position};
use truefold_transform::Observer;

use partition::Partition;
use rewrite::Part;
use slices::Usage;
use truefold_transform::promote::{MAX_ROUNDS, drop_hint, is_promotable, promote};

/// How often, on average, the users of the first allocas may be looked at. Copies back and forth at an offset could
/// otherwise pass a cut along an array byte by byte.
const VISITS_PER_SLICE: usize = 256;

#[derive(Default)]
struct Sroa {
    may_add_blocks: bool,
    pending: Vec<Inst>,
    is_pending: FxHashSet<Inst>,
    /// Parts that [wait](poison) until nothing else is pending.
    waiting: VecDeque<Inst>,
    promotable: Vec<Inst>,
    /// The index from which instructions are this pass's own, and the older allocas that it has visited.
    first_new: usize,
    visited: FxHashSet<Inst>,
    /// How many slices may yet be looked at.
    budget: usize,
}

pub(super) fn run(editor: &mut Editor<'_>, may_add_blocks: bool, observer: &mut Observer<'_>) {
    let mut allocas: Vec<Inst> = editor.insts(editor.entry()).filter(|&i| editor.opcode(i) == Opcode::Alloca).collect();
    if allocas.is_empty() {
        return;
    }
    // A `convergence.loop` must stay in its loop's header.
    let may_add_blocks = may_add_blocks && !editor.may_call(Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP);
    let mut pass = Sroa { may_add_blocks, first_new: editor.slot_count(), ..Sroa::default() };
    for _ in 0..MAX_ROUNDS {
        allocas.into_iter().for_each(|alloca| pass.add(editor, alloca));
        while let Some((alloca, may_wait)) = pass.next() {
            pass.visit(editor, alloca, may_wait);
        }
        let mut ready = std::mem::take(&mut pass.promotable);
        ready.sort_unstable_by_key(|alloca| alloca.index());
        ready.dedup();
        ready.retain(|&alloca| !editor.is_erased(alloca));
        if ready.is_empty() {
            break;
        }
        allocas = promote(editor, &ready, observer);
    }
}

impl Sroa {
    /// Notes an alloca to promote or to cut. Most are scalars that are ready as they are.
    fn add(&mut self, editor: &Editor<'_>, alloca: Inst) {
        let Detail::Alloca(Alloca { allocated, .. }) = editor.op(alloca).detail else { return };
        let is_single = editor.ctx.as_int(editor.operand(alloca, 0)).is_some_and(|count| count.is_one());
        if editor.parent(alloca) != Some(editor.entry()) || !is_single && editor.is_used(alloca) {
            return;
        }
        if (!allocated.is_aggregate() || editor.ctx.is_scalable(allocated)) && is_promotable(editor, alloca) {
            self.promotable.push(alloca);
        } else {
            self.add_to_cut(alloca);
        }
    }

    fn add_to_cut(&mut self, alloca: Inst) {
        self.pending.extend(self.is_pending.insert(alloca).then_some(alloca));
    }

    /// The next alloca to visit, and whether its parts may wait.
    fn next(&mut self) -> Option<(Inst, bool)> {
        let pending = self.pending.pop().inspect(|alloca| _ = self.is_pending.remove(alloca));
        pending.map(|alloca| (alloca, true)).or_else(|| Some((self.waiting.pop_front()?, false)))
    }

    fn visit(&mut self, editor: &mut Editor<'_>, alloca: Inst, may_wait: bool) {
        if editor.is_erased(alloca) {
            return;
        }
        if !editor.is_used(alloca) {
            return self.promotable.push(alloca);
        }
        let Some(size) = editor.allocated_size(editor.ctx, alloca).filter(|&size| size != 0) else { return };
        let usage = Usage::of(editor, alloca, size).filter(|usage| !usage.may_simplify).or_else(|| {
            prepare::simplify_users(editor, alloca);
            Usage::of(editor, alloca, size)
        });
        let Some(mut usage) = usage else { return };
        if usage.is_read_anywhere {
            return self.promotable.extend(shadow::forward_stores(editor, alloca, &usage));
        }
        if alloca.index() < self.first_new && self.visited.insert(alloca) {
            self.budget += VISITS_PER_SLICE * (usage.slices.len() + 16);
        }
        let Some(left) = self.budget.checked_sub(usage.slices.len()) else { return };
        self.budget = left;
        let Some(partitions) = partition::cut(&mut usage) else { return };
        usage.dead_users.iter().for_each(|&user| self.erase_access(editor, user, alloca));
        for used in usage.dead_operands.iter().filter(|used| !editor.is_erased(used.user)).copied().collect::<Vec<_>>()
        {
            let old = editor.operand(used.user, used.position);
            editor.set_operand(used.user, used.position, editor.ctx.poison(editor.ty(old)));
        }
        let parts: Vec<Part> = partitions.iter().map(|it| Part::new(editor, alloca, it, may_wait)).collect();
        self.split(editor, alloca, size, &usage, &partitions, &parts);
    }

    fn split(
        &mut self,
        editor: &mut Editor<'_>,
        alloca: Inst,
        size: u64,
        usage: &Usage,
        partitions: &[Partition],
        parts: &[Part],
    ) {
        let stays = parts.iter().any(|part| part.alloca == alloca);
        let was_aggregate = matches!(editor.op(alloca).detail, Detail::Alloca(whole) if whole.allocated.is_aggregate());
        let mut rewriter = rewrite::Rewriter::new(alloca);
        let users: Vec<_> =
            parts.iter().zip(partitions).map(|(part, it)| rewriter.rewrite(editor, part, &it.slices)).collect();
        rewriter.finish(editor);
        if !stays {
            usage.hints.iter().for_each(|&used| drop_hint(editor, used));
        }
        usage.pointers.iter().rev().for_each(|&pointer| erase_if_unused(editor, pointer));
        if !stays {
            describe::split_declares(editor, alloca, size, parts);
        }
        for (part, users) in parts.iter().zip(users) {
            let speculated = speculate::through_merges(editor, part.alloca, &users.merges, self.may_add_blocks);
            if !stays {
                copy_markers(editor, usage, part.alloca);
            }
            // A merge may have gone with another of its arms, and a hint may keep a derived pointer.
            let is_unclear = !users.merges.is_empty() || stays && !usage.hints.is_empty();
            debug_assert!(is_unclear || users.are_promotable == is_promotable(editor, part.alloca));
            let is_ready = if is_unclear { is_promotable(editor, part.alloca) } else { users.are_promotable };
            if is_ready {
                self.promotable.push(part.alloca);
                continue;
            }
            // A type with padding may take all the bytes again, which only a scalar or a vector may be promoted from.
            let is_smaller = editor.allocated_size(editor.ctx, part.alloca).is_some_and(|bytes| bytes < size);
            if speculated || is_smaller || !stays && was_aggregate && !part.ty.is_aggregate() {
                self.add_to_cut(part.alloca);
            } else if part.waits {
                self.waiting.push_back(part.alloca);
            }
        }
        if !stays {
            usage.markers.iter().for_each(|&marker| editor.erase(marker));
            editor.erase(alloca);
        }
        rewriter.copied_with.into_iter().for_each(|other| self.add(editor, other));
    }

    /// Erases an access that does nothing or is undefined. The other side of a copy may then be easier to cut.
    fn erase_access(&mut self, editor: &mut Editor<'_>, access: Inst, alloca: Inst) {
        editor.erase(access);
        if editor.opcode(access) == Opcode::Store
            && let Some(member) = editor.defined_by(editor.operand(access, 0), Opcode::ExtractValue)
        {
            erase_if_unused(editor, member);
        }
        for position in 0..editor.operands(access).len() {
            let object = truefold_analysis::memory::underlying_object(editor, editor.operand(access, position));
            if let Some(other) = object.as_inst().filter(|&other| other != alloca) {
                self.add(editor, other);
            }
        }
    }
}

fn erase_if_unused(editor: &mut Editor<'_>, pointer: Inst) {
    if !editor.is_used(pointer) {
        editor.erase(pointer);
    }
}

/// Gives a part the lifetime of the whole.
fn copy_markers(editor: &mut Editor<'_>, usage: &Usage, part: Inst) {
    for &marker in &usage.markers {
        let copy = editor.insert_copy(Position::Before(marker), marker);
        editor.set_operand(copy, 1, part);
    }
}
