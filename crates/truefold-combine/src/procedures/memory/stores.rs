//! Stores.

use truefold_analysis::memory::{Aliases, Region, underlying_object};
use truefold_ir::{AllocKind, Attachments, Block, Editor, Inst, Intrinsic, Opcode, Position, Value};
use truefold_transform::require;

use super::loads::{copy_for_member, drop_only_index, members, same_address, suits};
use super::unused::heap_role;
use super::{drop_null_choice, is_based_on_null, is_constant_memory};
use crate::procedures::flow::start_of_code;
use crate::worklist::ACCESS_REACH;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

const STORE: On = On::Opcodes(&[Opcode::Store]);
/// How far a store may be moved past instructions that touch no memory.
const MAX_DISTANCE: usize = 32;
/// How far before a write of `undef` its object's life may have begun.
const MAX_LIFE: usize = 128;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // store (bitcast float %x to i32), %p  =>  store float %x, %p
        name: "store_as_computed",
        about: "A value is stored without its cast, and an aggregate member by member.",
        llvm: &["combineStoreToValueType", "unpackStoreToAggregate"],
        on: STORE,
        stage: Stage::Combine,
        run: store_as_computed,
    },
    Procedure {
        // store %x, %p; store %y, %p  =>  store %y, %p
        name: "needless_store",
        about: "A store goes if it is overwritten at once, or writes poison or what is there already.",
        llvm: &["visitStoreInst"],
        on: STORE,
        stage: Stage::Combine,
        run: needless_store,
    },
    Procedure {
        // store %x, (select %c, %p, null)  =>  store %x, %p
        name: "simpler_store_address",
        about: "A store is not to null, nor beyond the only element of an object.",
        llvm: &["visitStoreInst", "replaceGEPIdxWithZero"],
        on: STORE,
        stage: Stage::Combine,
        run: simpler_store_address,
    },
    Procedure {
        // store %x, %p at the end of %a, and store %y, %p at the end of %b  =>  store (phi [%x, %a], [%y, %b]), %p
        name: "merge_stores",
        about: "Stores to one address on both ways into a block become one store of a phi.",
        llvm: &["mergeStoreIntoSuccessor"],
        on: STORE,
        stage: Stage::Combine,
        run: merge_stores,
    },
];

fn store_as_computed(cx: &mut Combiner<'_, '_>, store: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (value, access) = (ed.operand(store, 0), ed.op(store).access()?);
    if ed.ty(value).is_aggregate() && access.is_plain() {
        // The whole makes its padding `undef`, where the members would leave what is there, poison included.
        let members = members(ctx, ed.ty(value))?;
        require(members.iter().all(|&(ty, _)| ctx.store_size(ty) == ctx.alloc_size(ty)))?;
        for (index, (_, offset)) in (0..).zip(members) {
            let part = copy_for_member(ed, store, offset, access);
            let member = ed.before(part).extract_value(value, &[index]);
            ed.set_operand(part, 0, member);
        }
        ed.erase(store);
        return Some(Rewrite::Done);
    }
    let source = ed.operand(ed.defined_by(value, Opcode::BitCast)?, 0);
    require(access.is_unordered() && suits(access, ed.ty(source)) && suits(access, ed.ty(value)))?;
    ed.set_operand(store, 0, source);
    Some(Rewrite::Done)
}

/// Whether a store cannot be moved past an instruction.
#[inline]
fn is_barrier(ed: &Editor<'_>, inst: Inst) -> bool {
    !ed.opcode(inst).is_pure() && (ed.may_read(ed.ctx, inst) || ed.has_side_effects(ed.ctx, inst))
}

fn is_unordered(ed: &Editor<'_>, inst: Inst) -> bool {
    ed.op(inst).access().is_some_and(|access| access.is_unordered())
}

/// Whether a write is to memory that has not been written since its life began. Elsewhere `undef` may hide poison.
pub(super) fn is_fresh(ed: &Editor<'_>, aliases: &mut Aliases, write: Inst, address: Value, size: Option<u64>) -> bool {
    let region = Region { address, size, tags: Attachments::default() };
    let is_blank =
        |call| heap_role(ed, call).is_some_and(|it| it.0.contains(AllocKind::ALLOC | AllocKind::UNINITIALIZED));
    let is_own = |&inst: &Inst| ed.opcode(inst) == Opcode::Alloca || ed.opcode(inst).is_call() && is_blank(inst);
    let Some(object) = underlying_object(ed, address).as_inst().filter(is_own) else { return false };
    let begins = |inst| {
        inst == object
            || ed.intrinsic_of(inst) == Some(Intrinsic::LIFETIME_START) && ed.operand(inst, 1) == object.into()
    };
    let previous = |&inst: &Inst| {
        ed.insts_before(inst).next().or_else(|| ed.terminator(ed.single_predecessor(ed.block_of(inst))?))
    };
    let mut earlier = std::iter::successors(previous(&write), previous).take(MAX_LIFE);
    earlier.find(|&inst| begins(inst) || aliases.may_clobber(ed, inst, region)).is_some_and(begins)
}

fn needless_store(cx: &mut Combiner<'_, '_>, store: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (value, address) = (ed.operand(store, 0), ed.operand(store, 1));
    require(is_unordered(ed, store))?;
    let is_marker = ctx.is_undef_or_poison(address) || is_based_on_null(ed, address);
    let earlier = ed.insts_before(store).take(ACCESS_REACH).find(|&inst| is_barrier(ed, inst));
    let earlier = earlier.filter(|&inst| ed.address(inst).is_some_and(|other| same_address(ed, other, address)));
    let needless = match earlier {
        _ if ctx.is_poison(value) && !is_marker || is_constant_memory(ed, address) => store,
        _ if ctx.is_undef(value) && is_fresh(ed, &mut cx.aliases, store, address, ctx.store_size(ed.ty(value))) => {
            store
        }
        Some(load) if value == load.into() && ed.opcode(load) == Opcode::Load && is_unordered(ed, load) => store,
        Some(old)
            if ed.opcode(old) == Opcode::Store
                && is_unordered(ed, old)
                && ed.ty(ed.operand(old, 0)) == ed.ty(value) =>
        {
            old
        }
        _ => return None,
    };
    ed.erase(needless);
    Some(Rewrite::Done)
}

fn simpler_store_address(cx: &mut Combiner<'_, '_>, store: Inst) -> Option<Rewrite> {
    let (value, address) = (cx.ed.operand(store, 0), cx.ed.operand(store, 1));
    require(is_unordered(cx.ed, store))?;
    if cx.ctx.is_undef_or_poison(address) {
        return cx.stop_at(store);
    }
    if is_based_on_null(cx.ed, address) {
        // The store stays, for `simplifycfg` to end the block there.
        require(!cx.ctx.is_poison(value))?;
        cx.ed.set_operand(store, 0, cx.ctx.poison(cx.ed.ty(value)));
        return Some(Rewrite::Done);
    }
    drop_null_choice(cx.ed, store, 1, true).map(|()| Rewrite::Done).or_else(|| drop_only_index(cx.ed, store))
}

fn merge_stores(cx: &mut Combiner<'_, '_>, store: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (block, join) = (ed.block_of(store), ed.jump_target(ed.insts_after(store).next()?)?);
    let mut sources = ed.predecessors(join);
    let other: Block = match (sources.next()?, sources.next()?, sources.next()) {
        (first, second, None) => {
            if first == block {
                second
            } else {
                first
            }
        }
        _ => return None,
    };
    drop(sources);
    let end = ed.terminator(other).filter(|&end| ed.opcode(end) == Opcode::Br && join != block && join != other)?;
    let twin = if let Some((_, yes, no)) = ed.conditional_branch(end) {
        // The other store must be overwritten unseen on the way through this block.
        let is_clear =
            ed.insts_before(store).enumerate().all(|(count, inst)| count < MAX_DISTANCE && !is_barrier(ed, inst));
        require(is_clear && (yes == block || no == block) && ed.single_predecessor(block).is_some())?;
        ed.insts_before(end).take(MAX_DISTANCE).find(|&inst| is_barrier(ed, inst))?
    } else {
        ed.insts_before(end).next()?
    };
    let place = |store| (ed.op(store), ed.operand(store, 1), ed.ty(ed.operand(store, 0)));
    require(ed.opcode(twin) == Opcode::Store && is_unordered(ed, store) && place(twin) == place(store))?;
    require(!ed.policy().has_asynchronous_exceptions())?;
    require(!cx.dead_blocks[other.index()] && !ctx.is_undef_or_poison(ed.operand(store, 1)))?;
    let first = ed.first_insertion_point(join)?;
    let (own, theirs) = (ed.operand(store, 0), ed.operand(twin, 0));
    ed.merge_into(store, twin);
    if own != theirs {
        let (ty, location) = (ed.ty(own), ed.location(store));
        let phi =
            ed.builder(Position::Start(join), location).named("storemerge").phi(ty, &[(own, block), (theirs, other)]);
        ed.set_operand(store, 0, Value::from(phi));
    }
    ed.move_to(store, start_of_code(ed, first));
    ed.erase(twin);
    Some(Rewrite::Done)
}
