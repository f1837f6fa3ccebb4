//! `constmerge` and `mergefunc`: of local globals that are alike, and whose addresses do not matter, one is enough.
//!
//! ```text
//! @a = private unnamed_addr constant i8 7                @a = private unnamed_addr constant i8 7
//! @b = private unnamed_addr constant i8 7           =>
//! define internal ptr @f() unnamed_addr { ret @a }       define internal ptr @f() unnamed_addr { ret @a }
//! define internal ptr @g() unnamed_addr { ret @b }
//! ```
//!
//! A global is looked at after those that it uses, so twins are found through any depth of calls and tables. Unlike
//! LLVM's passes, these leave alone what other modules can see, and make no thunks or aliases.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use truefold_analysis::{References, references_of_constant};
use truefold_ir::entity::EntitySet;
use truefold_ir::{
    AttrKind, Body, Const, ConstExpr, ConstKind, Context, Global, GlobalKind, Inst, Linkage, MdKind, Module, Place,
};

use super::likeness::Likeness;

/// Which global stands in for which.
#[derive(Default)]
pub(super) struct Survivors {
    of: FxHashMap<Global, Global>,
    /// An entry may be older than a merge, which can only hide a likeness.
    constants: FxHashMap<Const, Const>,
}

impl Survivors {
    /// A constant in terms of the globals that stay.
    pub fn constant(&mut self, ctx: &Context, constant: Const) -> Const {
        match ctx.const_kind(constant) {
            ConstKind::Global(global) => self.of.get(global).map_or(constant, |&survivor| ctx.global_address(survivor)),
            kind @ (ConstKind::Aggregate(_) | ConstKind::Expr(_)) => {
                if let Some(&known) = self.constants.get(&constant) {
                    return known;
                }
                let operands = ctx.const_operands(constant).iter().map(|&part| self.constant(ctx, part)).collect();
                let new = match kind {
                    ConstKind::Expr(old) => ConstKind::Expr(Box::new(ConstExpr { operands, ..(**old).clone() })),
                    _ => ConstKind::Aggregate(operands),
                };
                *self.constants.entry(constant).or_insert(ctx.constant(ctx.const_type(constant), new))
            }
            _ => constant,
        }
    }
}

pub(super) fn run(module: &mut Module, merges_functions: bool) -> bool {
    let (ctx, references) = (&*module.ctx, References::new(module));
    let pinned = pinned(module, &references);
    let bodies: FxHashMap<Global, &Body> = module.bodies.iter().map(|body| (body.function(), body)).collect();
    let is_candidate = |&global: &Global| {
        let data = ctx.global(global);
        let is_nameless = data.unnamed_addr.is_some() || references.are_all_calls_known(ctx, global);
        let is_value = match &data.kind {
            GlobalKind::Variable(it) => it.constant && !it.externally_initialized && data.thread_local.is_none(),
            GlobalKind::Function(it) => merges_functions && it.prefix.is_none() && it.prologue.is_none(),
            _ => false,
        };
        let is_unplaced = data.section.is_none() && data.comdat.is_none() && data.partition.is_none();
        data.linkage.is_local() && is_nameless && is_value && is_unplaced && !pinned.contains(global)
    };
    let (mut survivors, mut first_by_hash, mut removed) = (Survivors::default(), FxHashMap::default(), Vec::new());
    for global in used_first(module, &references).into_iter().filter(is_candidate) {
        let mut likeness = |global| Likeness::of(ctx, global, bodies.get(&global).copied(), &mut survivors);
        let own = likeness(global);
        let first = *first_by_hash.entry(FxBuildHasher.hash_one(&own)).or_insert(global);
        if first != global && likeness(first) == own {
            survivors.of.insert(global, first);
            removed.push(global);
        }
    }
    if !removed.is_empty() {
        redirect(module, &removed, &mut survivors);
        module.remove_globals(&removed);
    }
    !removed.is_empty()
}

/// The globals that something names as more than a value: metadata, `llvm.used`, an alias or a special constant.
fn pinned(module: &Module, references: &References) -> EntitySet<Global> {
    use ConstKind::{BlockAddress, DsoLocalEquivalent, NoCfi, PtrAuth};
    let ctx = &*module.ctx;
    let pins = |global: Global| {
        let data = ctx.global(global);
        data.linkage == Linkage::Appending || matches!(data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_))
    };
    let held = module.globals.iter().zip(&references.of_globals).filter(|(global, _)| pins(**global));
    let is_special =
        |&it: &Const| matches!(ctx.const_kind(it), BlockAddress(..) | DsoLocalEquivalent(_) | NoCfi(_) | PtrAuth(_));
    let special = ctx.constants().filter(is_special).flat_map(|it| references_of_constant(ctx, it));
    let all = held.flat_map(|(_, used)| used).copied().chain(special).map(|it| it.global);
    let mut pinned = EntitySet::default();
    all.chain(references.in_metadata.iter().copied()).for_each(|global| _ = pinned.insert(global));
    pinned
}

/// Each global after those that it uses, as far as cycles allow.
fn used_first(module: &Module, references: &References) -> Vec<Global> {
    let (mut order, mut seen) = (Vec::new(), EntitySet::default());
    let mut pending: Vec<_> = module.globals.iter().rev().map(|&global| (global, false)).collect();
    while let Some((global, is_done)) = pending.pop() {
        if is_done {
            order.push(global);
        } else if seen.insert(global) {
            pending.push((global, true));
            pending.extend(references.used_by(global).rev().map(|used| (used, false)));
        }
    }
    order
}

/// Makes every use of a removed global one of its survivor.
fn redirect(module: &mut Module, removed: &[Global], survivors: &mut Survivors) {
    survivors.constants.clear();
    let ctx = &mut *module.ctx;
    let old: Vec<Const> = ctx.constants().collect();
    let new: FxHashMap<Const, Const> =
        old.into_iter().map(|old| (old, survivors.constant(ctx, old))).filter(|(old, new)| old != new).collect();
    let renew = |constant: &mut Const| *constant = new.get(constant).copied().unwrap_or(*constant);
    module.bodies.par_iter_mut().for_each(|body| {
        for item in (0..body.slot_count()).map(Inst::new) {
            for operand in body.operands_mut(item) {
                operand.as_const().and_then(|old| new.get(&old)).inspect(|&&new| *operand = new.into());
            }
        }
    });
    for &global in &module.globals {
        match &mut ctx.global_mut(global).kind {
            GlobalKind::Variable(it) => it.initializer.iter_mut().for_each(renew),
            GlobalKind::Function(it) => {
                [&mut it.prefix, &mut it.prologue, &mut it.personality].into_iter().flatten().for_each(renew)
            }
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
        }
    }
    for global in removed {
        let survivor = survivors.of[global];
        let mut data = ctx.global(survivor).clone();
        match &mut data.kind {
            // One twin may have run inside the other.
            GlobalKind::Function(it) => it.attrs = ctx.without_attrs(it.attrs, Place::Function, AttrKind::NoRecurse),
            _ => data.metadata.extend(ctx.global(*global).metadata.iter().filter(|it| it.0 == MdKind::DBG)),
        }
        *ctx.global_mut(survivor) = data;
    }
}
