//! `dse`: dead store elimination, which erases writes that nothing reads.
//!
//! ```text
//! store i32 1, ptr %p
//! store i32 2, ptr %p   =>   store i32 2, ptr %p
//! ```
//!
//! A write is dead if each path from it kills it before any reads it: by writing the same bytes, freeing them, or
//! ending their lifetime. The pass also erases a store of what the memory holds already.
//!
//! It follows each write for a bounded number of accesses, and does not shorten one that is dead only in part.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::{Aliases, Location, MemorySsa, Region, across_iterations};
use truefold_ir::{AllocKind, AttrKind, Block, Dominators, Editor, Inst, Opcode, Value, require};

/// The accesses and blocks that are looked at after one write.
pub(super) const BUDGET: u32 = 100;

/// An instruction that may read, write, unwind or not return.
struct Event {
    inst: Inst,
    written: Option<Location>,
    read: Option<Location>,
}

struct Search<'s, 'a> {
    editor: &'s Editor<'a>,
    dominators: &'s Dominators,
    events: &'s [Event],
    /// By block, its events.
    spans: &'s [Range<usize>],
    aliases: &'s mut Aliases,
}

/// What an event does to the bytes in question.
#[derive(PartialEq)]
enum Effect {
    Reads,
    Kills,
    Neither,
}

pub(super) fn run(editor: &mut Editor<'_>, budget: u32) {
    let (ctx, dominators, mut aliases) = (editor.ctx, editor.dominators(), Aliases::default());
    if editor.policy().has_asynchronous_exceptions() {
        return;
    }
    erase_noop_stores(editor, &dominators, &mut aliases);
    let (mut events, mut spans) = (Vec::new(), vec![0..0; editor.block_count()]);
    // By base, how many instructions may kill what was written there.
    let mut killers: FxHashMap<Value, u32> = FxHashMap::default();
    for &block in dominators.reverse_postorder() {
        let start = events.len();
        for inst in editor.insts(block).filter(|&inst| !editor.opcode(inst).is_pure()) {
            if editor.may_read(ctx, inst) || editor.has_side_effects(ctx, inst) {
                let is_plain = editor.op(inst).access().is_none_or(|it| it.is_plain()) && !editor.is_volatile(inst);
                let locate = |region: Option<Region>| region.filter(|_| is_plain).map(|it| Location::new(editor, it));
                let (written, read) = (locate(Region::written_by(editor, inst)), locate(Region::read_by(editor, inst)));
                written
                    .map(|it| it.base)
                    .or_else(|| freed_by(editor, inst))
                    .inspect(|&it| *killers.entry(it).or_default() += 1);
                events.push(Event { inst, written, read });
            }
        }
        spans[block.index()] = start..events.len();
    }
    let mut search = Search { editor, dominators: &dominators, events: &events, spans: &spans, aliases: &mut aliases };
    let mut is_dead = |&index: &usize| {
        let may_be_killed =
            |location: &Location| killers[&location.base] > 1 || dies_at_return(editor, location.object);
        events[index].written.filter(may_be_killed).is_some_and(|location| search.is_dead(index, location, budget))
    };
    // A write that kills another is, if dead, killed in its turn. Only a local's writes can kill each other in a cycle.
    let dead: Vec<Inst> = (0..events.len()).filter(&mut is_dead).map(|index| events[index].inst).collect();
    for write in dead {
        editor.erase(write);
        editor.operands(write).to_vec().into_iter().for_each(|operand| editor.erase_if_dead(operand));
    }
}

/// Erases the stores of what was just loaded from the same address.
///
/// ```text
/// %x = load i32, ptr %p
/// store i32 %x, ptr %p     =>   (nothing, if no write lies between)
/// ```
fn erase_noop_stores(editor: &mut Editor<'_>, dominators: &Dominators, aliases: &mut Aliases) {
    let is_plain = |inst| editor.op(inst).access().is_some_and(|access| access.is_plain());
    let with_load = |store: Inst| {
        let load = editor.defined_by(
            *editor.operands(store).first().filter(|_| editor.opcode(store) == Opcode::Store)?,
            Opcode::Load,
        )?;
        (editor.address(load) == editor.address(store) && is_plain(load) && is_plain(store)).then_some([load, store])
    };
    let pairs: Vec<_> =
        dominators.reverse_postorder().iter().flat_map(|&block| editor.insts(block)).filter_map(with_load).collect();
    let mut memory = None;
    for [load, store] in pairs {
        // The store's own type would hide a write of another type, which the store then undoes.
        let region = Region { tags: Default::default(), ..Region::of(editor, store).expect("a store has an address") };
        let (memory, location) = (memory.get_or_insert_with(|| MemorySsa::new(editor)), Location::new(editor, region));
        if memory.is_unchanged(editor, aliases, [load, store], &location) {
            editor.erase(store);
            editor.erase_if_dead(load);
        }
    }
}

fn freed_by(editor: &Editor<'_>, call: Inst) -> Option<Value> {
    let ctx = editor.ctx;
    let frees = |list| ctx.fn_attrs(list).alloc_kind() == AllocKind::FREE;
    require(editor.opcode(call).is_call() && editor.call_attrs(ctx, call).into_iter().any(frees))?;
    require(!editor.call_has(ctx, call, AttrKind::NoBuiltin))?;
    (0..editor.arguments(call).len())
        .find(|&at| editor.param_has(ctx, call, at, AttrKind::AllocPtr))
        .map(|at| editor.arguments(call)[at])
}

fn is_argument_with(editor: &Editor<'_>, object: Value, kind: AttrKind) -> bool {
    object.as_arg().is_some_and(|position| editor.ctx.param_attrs(editor.function_attrs(), position).has(kind))
}

fn is_local(editor: &Editor<'_>, object: Value) -> bool {
    editor.defined_by(object, Opcode::Alloca).is_some() || is_argument_with(editor, object, AttrKind::ByVal)
}

fn dies_at_return(editor: &Editor<'_>, object: Value) -> bool {
    is_local(editor, object) || is_argument_with(editor, object, AttrKind::DeadOnReturn)
}

impl Search<'_, '_> {
    fn is_dead(&mut self, index: usize, mut location: Location, mut budget: u32) -> bool {
        let (editor, start) = (self.editor, self.editor.block_of(self.events[index].inst));
        for event in &self.events[index + 1..self.spans[start.index()].end] {
            match effect(editor, self.aliases, event, &location, &mut budget) {
                Effect::Neither => event.written.inspect(|later| trim(&mut location, later)),
                effect => return effect == Effect::Kills,
            };
        }
        let is_local = is_local(editor, location.object);
        location.tags = across_iterations(editor, location.tags);
        // Where its address is computed anew, or not at all, the write may have gone anywhere in its object.
        let whole = Location { base: location.object, offset: 0, size: None, ..location };
        let is_fixed_in = |pointer: Value, block: Block| {
            pointer
                .as_inst()
                .map(|inst| editor.block_of(inst))
                .is_none_or(|home| home != block && self.dominators.dominates(home, block))
        };
        let (mut pending, mut seen): (SmallVec<[_; 8]>, SmallVec<[_; 16]>) =
            (smallvec![(start, true)], SmallVec::new());
        while let Some((from, is_exact)) = pending.pop() {
            let end = editor.terminator(from).expect("a finished block");
            if editor.opcode(end) == Opcode::Ret && !dies_at_return(editor, location.object) {
                return false;
            }
            for to in editor.successors(from) {
                let is_exact = is_exact && is_fixed_in(location.base, to);
                // A loop may never end, and then others see the write.
                let goes_back = self.dominators.subtree(to).start <= self.dominators.subtree(from).start;
                if budget == 0 || !is_local && goes_back || !is_exact && !is_fixed_in(location.object, to) {
                    return false;
                }
                budget -= 1;
                if !seen.contains(&(to, is_exact)) {
                    seen.push((to, is_exact));
                    let (events, bytes) =
                        (&self.events[self.spans[to.index()].clone()], if is_exact { &location } else { &whole });
                    let mut effects =
                        events.iter().map(|event| effect(editor, self.aliases, event, bytes, &mut budget));
                    match effects.find(|effect| *effect != Effect::Neither) {
                        Some(Effect::Reads) => return false,
                        Some(_) => {}
                        None => pending.push((to, is_exact)),
                    }
                }
            }
        }
        true
    }
}

fn effect(editor: &Editor<'_>, aliases: &mut Aliases, event: &Event, location: &Location, budget: &mut u32) -> Effect {
    let (ctx, inst) = (editor.ctx, event.inst);
    if *budget == 0 {
        return Effect::Reads;
    }
    *budget -= 1;
    if editor.is_lifetime_marker(ctx, inst) {
        return if editor.arguments(inst)[0] == location.object { Effect::Kills } else { Effect::Neither };
    } else if event.read.is_some_and(|read| aliases.may_alias(editor, &read, location)) {
        return Effect::Reads;
    } else if event.read.is_some() || event.written.is_some() {
        return if event.written.is_some_and(|later| later.offset_of(location).is_some()) {
            Effect::Kills
        } else {
            Effect::Neither
        };
    } else if freed_by(editor, inst) == Some(location.object) {
        return Effect::Kills;
    }
    let leaves = !editor.will_return(ctx, inst)
        || editor.may_throw(ctx, inst) && !is_argument_with(editor, location.object, AttrKind::DeadOnUnwind);
    if leaves && !is_local(editor, location.object) || aliases.may_read_at(editor, inst, location) {
        Effect::Reads
    } else {
        Effect::Neither
    }
}

/// Takes off either end of a location what a later write covers.
fn trim(location: &mut Location, later: &Location) {
    let bounds = |it: &Location| Some((it.offset, it.offset.checked_add_unsigned(it.size?)?));
    if let Some(((start, end), (from, to))) =
        bounds(location).zip(bounds(later)).filter(|_| location.base == later.base)
    {
        let (start, end) = if from <= start {
            (start.max(to), end)
        } else if end <= to {
            (start, end.min(from))
        } else {
            (start, end)
        };
        (location.offset, location.size) = (start, Some(end.abs_diff(start)));
    }
}
