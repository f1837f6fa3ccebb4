//! Cutting a whole program into parts, so that a back end can compile them at the same time.
//!
//! Each part defines its share of the globals and declares those of the rest that it names. A local global that another
//! part uses becomes a hidden external one, so the parts must all go into one executable or library.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use truefold_analysis::{References, references_of_constant};
use truefold_ir::entity::EntitySet;
use truefold_ir::{ConstKind, Global, GlobalData, GlobalKind, Inst, Linkage, Module, Visibility};

use crate::linker::declaration_of;

/// Sets of globals that must be in one part.
struct Groups(Vec<usize>);

impl Groups {
    fn of(&mut self, global: Global) -> usize {
        let mut at = global.index();
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn unite(&mut self, first: Global, second: Global) {
        let (first, second) = (self.of(first), self.of(second));
        self.0[first] = second;
    }
}

/// Shows `visit` each of at most `count` parts in turn, the largest first. Afterwards the module is of no use.
pub fn for_each_part<E>(
    module: &mut Module,
    count: usize,
    mut visit: impl FnMut(&Module) -> Result<(), E>,
) -> Result<(), E> {
    let references = References::new(module);
    let parts = assign(module, &references, count);
    expose_shared(module, &references, &parts);
    let named = named_by_parts(module, &references, &parts);
    let (globals, asm) = (std::mem::take(&mut module.globals), std::mem::take(&mut module.asm));
    let definitions: Vec<GlobalData> = globals.iter().map(|&global| module.ctx.global(global).clone()).collect();
    let mut bodies = std::mem::take(&mut module.bodies);
    for (part, named) in named.iter().enumerate() {
        module.globals.clear();
        for (&global, data) in globals.iter().zip(&definitions).filter(|(global, _)| named.contains(**global)) {
            let is_own = parts[global.index()] == part || data.is_declaration();
            // A local one is only there for debug information to name.
            let dso_local = data.dso_local && !data.linkage.is_local();
            *module.ctx.global_mut(global) =
                if is_own { data.clone() } else { GlobalData { dso_local, ..declaration_of(data) } };
            module.globals.extend((is_own || data.linkage != Linkage::Appending).then_some(global));
        }
        module.bodies = bodies.extract_if(.., |body| parts[body.function().index()] == part).collect();
        module.asm = if part == 0 { asm.clone() } else { Vec::new() };
        visit(module)?;
    }
    Ok(())
}

/// For each part, its own globals and those that its code, its data or any metadata names.
fn named_by_parts(module: &Module, references: &References, parts: &[usize]) -> Vec<EntitySet<Global>> {
    let ctx = &*module.ctx;
    let globals_in = |constant| references_of_constant(ctx, constant).into_iter().map(|it| it.global);
    let mut in_metadata = EntitySet::default();
    ctx.addresses_in_metadata().flat_map(globals_in).for_each(|global| _ = in_metadata.insert(global));
    let last = module.globals.iter().map(|global| parts[global.index()]).max().unwrap_or(0);
    let mut named = vec![in_metadata; last + 1];
    for &user in &module.globals {
        let globals = references.used_by(user).chain([user]);
        globals.for_each(|global| _ = named[parts[user.index()]].insert(global));
    }
    for body in &module.bodies {
        let records = (0..body.slot_count()).map(Inst::new).filter(|&item| body.is_record(item));
        let constants = records.flat_map(|record| body.operands(record)).filter_map(|operand| operand.as_const());
        constants.flat_map(globals_in).for_each(|global| _ = named[parts[body.function().index()]].insert(global));
    }
    named
}

/// By global, the number of its part.
fn assign(module: &Module, references: &References, count: usize) -> Vec<usize> {
    let (ctx, mut comdats) = (&*module.ctx, FxHashMap::default());
    let mut groups = Groups((0..ctx.global_count()).collect());
    for (&global, used) in module.globals.iter().zip(&references.of_globals) {
        let data = ctx.global(global);
        data.comdat.inspect(|comdat| groups.unite(global, *comdats.entry(comdat.name).or_insert(global)));
        if matches!(data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_)) {
            used.iter().for_each(|target| groups.unite(global, target.global));
        }
    }
    // The address of a block is a local label.
    let has_labels = ctx.constants().any(|constant| matches!(ctx.const_kind(constant), ConstKind::BlockAddress(..)));
    let count = if has_labels { 1 } else { count };
    let mut sizes = vec![0; ctx.global_count()];
    module.bodies.iter().for_each(|body| sizes[groups.of(body.function())] += body.all_insts().count());
    let mut order: Vec<usize> = module.bodies.iter().map(|body| groups.of(body.function())).collect();
    order.sort_by_key(|&group| Reverse(sizes[group]));
    let (mut parts, mut loads) = (vec![None; ctx.global_count()], vec![0; count]);
    for group in order {
        parts[group].get_or_insert_with(|| {
            let lightest = (0..count).min_by_key(|&part| loads[part]).unwrap_or(0);
            loads[lightest] += sizes[group];
            lightest
        });
    }
    // Data goes with its first user, so that most of it can stay local.
    let users = module.bodies.iter().map(|body| body.function()).zip(&references.of_bodies);
    for (user, used) in users.chain(module.globals.iter().copied().zip(&references.of_globals).rev()) {
        let part = parts[groups.of(user)].unwrap_or(0);
        used.iter().for_each(|reference| _ = parts[groups.of(reference.global)].get_or_insert(part));
    }
    (0..ctx.global_count()).map(|index| parts[groups.of(Global::new(index))].unwrap_or(0)).collect()
}

/// Makes sure that a part emits each global that another part uses, under a name that the linker sees.
fn expose_shared(module: &mut Module, references: &References, parts: &[usize]) {
    let mut is_shared = vec![false; parts.len()];
    for &user in &module.globals {
        references.used_by(user).for_each(|used| is_shared[used.index()] |= parts[used.index()] != parts[user.index()]);
    }
    references.in_metadata.iter().for_each(|global| is_shared[global.index()] = true);
    let ctx = &mut *module.ctx;
    for (position, &global) in module.globals.iter().enumerate().filter(|(_, global)| is_shared[global.index()]) {
        if ctx.global(global).linkage == Linkage::Private || ctx.global(global).name.is_none() {
            let names =
                (0..).map(|number| [ctx.global_name(global), format!(".part.{position}.{number}").as_bytes()].concat());
            let name = names.into_iter().find(|name| ctx.find_global(name).is_none()).map(|name| ctx.symbol(name));
            ctx.rename_global(global, name).expect("the name is free");
        }
        let data = ctx.global_mut(global);
        match data.linkage {
            Linkage::Private | Linkage::Internal => {
                (data.linkage, data.visibility, data.dso_local) = (Linkage::External, Visibility::Hidden, true)
            }
            Linkage::LinkOnce => data.linkage = Linkage::Weak,
            Linkage::LinkOnceOdr => data.linkage = Linkage::WeakOdr,
            _ => {}
        }
    }
}
