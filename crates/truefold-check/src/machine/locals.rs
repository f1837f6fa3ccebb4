//! Names the objects that a run allocates, so that those of two runs which stand for each other get one address.
//!
//! An object is first named for the instruction that makes it. That fails when a pass adds, drops or inlines such
//! instructions; the runs are then repeated with the objects paired in the order in which they came into view.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Align, Detail, Inst, Intrinsic};

use super::{Code, Machine};
use crate::term::{Key, Side};

/// The instructions of a function that may allocate.
pub struct Locals {
    function: Key,
    /// What each allocates or calls, and its place among those that do the same.
    sites: FxHashMap<Inst, (Key, u32)>,
    starting_dead: FxHashSet<Inst>,
}

impl Locals {
    pub fn new(Code { ctx, body }: Code<'_>) -> Self {
        let (mut sites, mut starting_dead) = (FxHashMap::default(), FxHashSet::default());
        let mut counts = FxHashMap::<Key, u32>::default();
        for inst in body.all_insts() {
            if body.intrinsic(ctx, inst) == Some(Intrinsic::LIFETIME_START) {
                starting_dead.extend(body.arguments(inst)[0].as_inst());
            }
            let kind = match body.op(inst).detail {
                Detail::Alloca(_) => Key::new(body.allocated_size(ctx, inst)),
                Detail::Call(_) if body.op(inst).ty.is_ptr() => {
                    Key::new(("call", body.callee(ctx, inst).map(|callee| ctx.global_name(callee))))
                }
                _ => continue,
            };
            let count = counts.entry(kind).or_default();
            *count += 1;
            sites.insert(inst, (kind, *count));
        }
        Self { function: Key::new(ctx.global_name(body.function())), sites, starting_dead }
    }

    /// The name of an instruction, in a call at this depth.
    pub(super) fn name(&self, inst: Inst, depth: u32) -> Key {
        Key::new(((depth > 0).then_some(self.function), self.sites.get(&inst)))
    }

    /// Whether an alloca is dead until `llvm.lifetime.start`.
    pub(super) fn starts_dead(&self, alloca: Inst) -> bool {
        self.starting_dead.contains(&alloca)
    }
}

/// An object that a run has allocated.
#[derive(Clone, Copy)]
pub struct Allocation {
    pub id: u64,
    /// The name that its instruction gives it.
    pub first_name: u64,
    pub align: Align,
    pub size: Option<u64>,
    /// That of its allocator, unless it is on the stack.
    pub family: Option<Key>,
    /// When it came into view: after how many events, and as which of an event's pointers if it was passed to one.
    pub shown: Option<(u32, Option<usize>)>,
}

/// How the objects of two runs are paired.
#[derive(Default, PartialEq, Eq)]
pub struct Naming {
    /// For the target's objects that do not keep their first names.
    renamed: FxHashMap<u64, u64>,
    /// For the source's objects that are placed as their better aligned counterparts are.
    raised: FxHashMap<u64, Align>,
    /// The source's blocks on the heap that have no counterpart.
    dropped: FxHashSet<u64>,
}

/// What two runs say of the pairing.
pub struct Pairing {
    pub naming: Naming,
    /// The pairs that came into view.
    pub shown: Vec<u64>,
    /// Whether no other pairing could explain a difference.
    pub is_sure: bool,
    /// Whether each of the target's blocks on the heap has one from the same allocator.
    pub is_complete: bool,
}

impl Naming {
    pub(super) fn apply(&self, side: Side, name: u64, align: Align) -> (u64, Align) {
        match side {
            Side::Source => (name, self.raised.get(&name).copied().unwrap_or(align)),
            Side::Target => (self.renamed.get(&name).copied().unwrap_or(name), align),
        }
    }

    pub(super) fn never_fails(&self, id: u64, side: Side) -> bool {
        side == Side::Source && self.dropped.contains(&id)
    }
}

impl Pairing {
    pub fn new(machines: &[Machine<'_, '_>; 2]) -> Self {
        let [before, after] = machines.each_ref().map(|machine| &machine.objects.allocations);
        let in_view = [before, after].map(|all| {
            let mut shown: Vec<_> = all.iter().filter(|it| it.shown.is_some()).collect();
            shown.sort_by_key(|it| (it.shown, it.size));
            shown
        });
        let mut pairs: Vec<_> = in_view[0].iter().copied().zip(in_view[1].iter().copied()).collect();
        let (shown, mut naming) = (pairs.len(), Naming::default());
        let mut taken =
            [0, 1].map(|side| in_view[side][..shown].iter().map(|it| it.first_name).collect::<FxHashSet<_>>());
        let namesakes: FxHashMap<_, _> = before.iter().map(|old| (old.first_name, old)).collect();
        for by_name in [true, false] {
            for new in after {
                let is_free = |old: &&Allocation| !taken[0].contains(&old.first_name);
                let old = match by_name {
                    _ if taken[1].contains(&new.first_name) => None,
                    true => namesakes.get(&new.first_name).copied().filter(is_free),
                    false => new.family.and_then(|_| before.iter().filter(is_free).find(|it| it.family == new.family)),
                };
                if let Some(old) = old {
                    taken[0].insert(old.first_name);
                    taken[1].insert(new.first_name);
                    pairs.push((old, new));
                }
            }
        }
        let unpaired = |side: usize| {
            let taken = &taken[side];
            [before, after][side].iter().filter(move |it| !taken.contains(&it.first_name))
        };
        let moved = pairs.iter().map(|(old, new)| (new.first_name, old.first_name)).filter(|(from, to)| from != to);
        let displaced = unpaired(1).map(|new| new.first_name).filter(|name| namesakes.contains_key(name));
        naming.renamed = moved.chain(displaced.map(|name| (name, Key::new(name).number() | 1 << 63))).collect();
        let raised = pairs[..shown].iter().filter(|(old, new)| new.align > old.align);
        naming.raised = raised.map(|(old, new)| (old.first_name, new.align)).collect();
        naming.dropped = unpaired(0).filter(|old| old.family.is_some()).map(|old| old.first_name).collect();
        let is_complete =
            unpaired(1).all(|new| new.family.is_none()) && pairs.iter().all(|(old, new)| old.family == new.family);
        // An object may stand for two, or for the caller's memory, but not in an event that the other side lacks.
        let is_unanswered = |side: usize| {
            let events = machines[1 - side].events.iter().map(|event| event.range.1 + 1).max().unwrap_or(0);
            let has_failed = machines[1 - side].undefined().is_true();
            let is_late = |(at, position): (u32, Option<usize>)| at >= events && (position.is_some() || has_failed);
            in_view[side][shown..].iter().all(|it| it.shown.is_some_and(is_late))
        };
        let is_ordered =
            |all: &Vec<&Allocation>| all.len() < 2 || all.iter().all(|it| matches!(it.shown, Some((_, Some(_)))));
        // A local that is seen only by a volatile access or an intrinsic may be cut down to the part that this uses.
        let is_whole = |(old, new): &(&Allocation, &Allocation)| {
            old.size == new.size || old.family.is_some() || matches!(old.shown, Some((_, Some(_))))
        };
        let is_sure = is_complete
            && pairs[..shown].iter().all(is_whole)
            // A callee may be given a part of a larger object to write its result to.
            && pairs[..shown].iter().all(|(old, new)| new.size <= old.size)
            && (0..2).all(is_unanswered)
            && (in_view.iter().all(is_ordered) || naming.renamed.is_empty() && before.len() == after.len());
        Self { shown: pairs[..shown].iter().map(|(old, _)| old.first_name).collect(), naming, is_sure, is_complete }
    }
}
