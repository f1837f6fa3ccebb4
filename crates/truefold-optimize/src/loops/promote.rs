//! The part of `licm` that keeps a place in memory in a register while a loop runs.
//!
//! ```text
//! loop: %old = load i32, ptr %sum           preheader: %first = load i32, ptr %sum
//!       %new = add i32 %old, %x        =>   loop:      %old = phi i32 [ %first, %preheader ], [ %new, %loop ]
//!       store i32 %new, ptr %sum                       %new = add i32 %old, %x
//!                                           exit:      store i32 %new, ptr %sum
//! ```
//!
//! Nothing else in the loop may write the place. The stores stay in the loop if something else may read it, if the loop
//! may unwind or stop, or if the new store could be one that the program never made: another thread might see that.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::memory::{Region, constant_offset, is_dereferenceable, underlying_object};
use truefold_ir::{Access, Attachments, Block, Editor, Inst, MdKind, Opcode, Position, Type, Value, require};
use truefold_transform::SsaUpdater;

use super::licm::Motion;

/// How many places of one loop are promoted. Each costs a walk over the loop, and then a register.
const MAX_PLACES: usize = 24;

/// Promotes what it can. Returns whether there was anything.
pub(super) fn promote(editor: &mut Editor<'_>, motion: &mut Motion<'_>) -> bool {
    let view = motion.view;
    let place_of = |inst: Inst| {
        let address = editor.address(inst).filter(|&address| view.is_invariant(editor, address))?;
        matches!(editor.opcode(inst), Opcode::Load | Opcode::Store).then(|| constant_offset(editor, address))
    };
    if !view.insts(editor).any(|inst| editor.opcode(inst) == Opcode::Store && place_of(inst).is_some()) {
        return false;
    }
    let (mut numbers, mut places) = (FxHashMap::default(), Vec::<SmallVec<[Inst; 4]>>::new());
    for (inst, place) in view.insts(editor).filter_map(|inst| Some((inst, place_of(inst)?))) {
        let number = *numbers.entry(place).or_insert(places.len());
        places.resize_with(places.len().max(number + 1), SmallVec::new);
        places[number].push(inst);
    }
    // Each new store goes first in its exit, so this keeps their order.
    places.iter().rev().filter_map(|accesses| promote_place(editor, motion, accesses)).take(MAX_PLACES).count() > 0
}

fn accessed_type(editor: &Editor<'_>, inst: Inst) -> Type {
    if editor.opcode(inst) == Opcode::Store { editor.ty(editor.operand(inst, 0)) } else { editor.ty(inst) }
}

/// `accesses` are all those to one address, in the order of the loop's blocks.
fn promote_place(editor: &mut Editor<'_>, motion: &mut Motion<'_>, accesses: &[Inst]) -> Option<()> {
    let (ctx, view) = (editor.ctx, motion.view);
    let stores: SmallVec<[Inst; 4]> =
        accesses.iter().copied().filter(|&it| editor.opcode(it) == Opcode::Store).collect();
    let ty = accessed_type(editor, *stores.first()?);
    let plain = |&inst: &Inst| editor.op(inst).access().filter(|it| it.is_plain() && accessed_type(editor, inst) == ty);
    let align = accesses.iter().map(|inst| plain(inst).map(|access| access.align)).min()??;
    // The flags of another access's address might make it poison where this one is not.
    let sure = accesses.iter().copied().find(|&inst| motion.is_certain(editor, inst));
    let region = Region::of(editor, sure.unwrap_or(stores[0]))?;
    let address = region.address;
    if sure.is_none() {
        let may_load = motion.may_speculate && editor.policy().may_speculate_loads();
        require(may_load && is_dereferenceable(editor, address, region.size?, align))?;
    }
    let shared = |kind, md| accesses.iter().all(|&inst| ctx.attachment(editor.attachments(inst), kind) == Some(md));
    let is_tag = |kind| matches!(kind, MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS);
    let tags = ctx.filter_attachments(region.tags, |kind, md| is_tag(kind) && shared(kind, md));

    let precedes_exits =
        |&store: &Inst| view.exits(editor).all(|(from, _)| view.dominators.dominates(editor.block_of(store), from));
    let is_stored =
        stores.iter().any(|&store| motion.is_certain(editor, store)) || stores.iter().take(4).any(precedes_exits);
    let (effects, aliases) = motion.memory(editor);
    if effects.may_write(editor, aliases, Region { tags, ..region }, accesses) {
        return None;
    }
    let (object, tags) = (underlying_object(editor, address), effects.lasting_tags(editor, tags));
    let is_local = editor.defined_by(object, Opcode::Alloca).is_some();
    // Metadata promises nothing for an access that does not happen.
    let untagged = Region { tags: Attachments::NONE, ..region };
    let exits = view.exit_blocks(editor);
    let sinks = (is_local || !effects.may_stop)
        && (is_stored
            || is_local
                && aliases.is_private(editor, object)
                && !effects.may_write(editor, aliases, untagged, accesses))
        && !effects.may_read(editor, aliases, Region { tags, ..region }, accesses)
        && !exits.is_empty()
        && exits.iter().all(|&exit| view.can_dedicate(editor, exit) && editor.first_insertion_point(exit).is_some());
    require(sinks || stores.len() < accesses.len())?;

    let (entrance, access) = (view.make_entrance(editor)?, Access::plain(align));
    let first = editor.builder(Position::Before(entrance), None).load(ty, address, access);
    editor.derive_name(first, address, ".promoted");
    editor.set_attachments(first, if sure.is_some() { tags } else { Attachments::NONE });
    let mut updater = SsaUpdater::new(ty, Some(first.into()));
    updater.define(editor.block_of(entrance), first.into());
    stores.iter().for_each(|&store| updater.define(editor.block_of(store), editor.operand(store, 0)));
    if sinks {
        let location = stores.iter().map(|&it| editor.location(it)).reduce(|a, b| ctx.merge_locations(a, b))?;
        let exits: SmallVec<[Block; 4]> = exits.into_iter().filter_map(|exit| view.dedicate(editor, exit)).collect();
        for exit in exits {
            let value = updater.value_at_start(editor, exit);
            let at = Position::Before(editor.first_insertion_point(exit).expect("it was checked"));
            let store = editor.builder(at, location).store(value, address, access);
            editor.set_attachments(store, if is_stored { tags } else { Attachments::NONE });
        }
    }
    forward_to_loads(editor, &mut updater, accesses);
    stores.into_iter().filter(|_| sinks).for_each(|store| editor.erase(store));
    editor.erase_if_dead(first);
    Some(())
}

/// Replaces each load by what was last stored.
fn forward_to_loads(editor: &mut Editor<'_>, updater: &mut SsaUpdater, accesses: &[Inst]) {
    let (mut loaded, mut last) = (Vec::<(Inst, Value)>::new(), None::<(Block, Value)>);
    for &inst in accesses {
        let block = editor.block_of(inst);
        if editor.opcode(inst) == Opcode::Store {
            last = Some((block, editor.operand(inst, 0)));
        } else {
            let stored = last.filter(|last| last.0 == block);
            loaded.push((inst, stored.map_or_else(|| updater.value_at_start(editor, block), |last| last.1)));
        }
    }
    // What was stored may itself be one of the loads, which then is an earlier one.
    for (load, value) in loaded.into_iter().rev() {
        editor.replace_uses(load, value);
        editor.erase(load);
    }
}
