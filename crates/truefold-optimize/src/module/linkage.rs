//! `elim-avail-extern` and `internalize`, which change how globals are linked.

use rustc_hash::FxHashSet;
use truefold_analysis::references_of_constant;
use truefold_ir::{DllStorage, Function, Global, GlobalKind, Linkage, Module, Visibility};
use truefold_transform::Parameters;

/// `elim-avail-extern`: drops the definitions that were only there to be inlined.
///
/// ```text
/// define available_externally void @f() { ... }   =>   declare void @f()
/// ```
pub(super) fn drop_available_externally(module: &mut Module) -> bool {
    let ctx = &mut *module.ctx;
    // An alias and the address of a block need a definition.
    let mut needed: FxHashSet<Global> =
        module.bodies.iter().filter(|body| body.has_labels()).map(|body| body.function()).collect();
    for &global in &module.globals {
        if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = ctx.global(global).kind {
            needed.extend(references_of_constant(ctx, target).into_iter().map(|it| it.global).chain([global]));
        }
    }
    let mut has_changed = false;
    for &global in module.globals.iter().filter(|global| !needed.contains(global)) {
        let data = ctx.global_mut(global);
        if data.linkage == Linkage::AvailableExternally {
            (data.linkage, data.comdat, has_changed) = (Linkage::External, None, true);
            data.metadata.clear();
            match &mut data.kind {
                GlobalKind::Variable(variable) => variable.initializer = None,
                GlobalKind::Function(function) => {
                    *function =
                        Function { conv: function.conv, attrs: function.attrs, gc: function.gc, ..Function::default() };
                }
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
            }
        }
    }
    module.bodies.retain(|body| !ctx.global(body.function()).is_declaration());
    has_changed
}

/// `internalize`: hides definitions from other modules, so that the other passes know all their uses.
///
/// ```text
/// define void @f() { ... }   =>   define internal void @f() { ... }
/// ```
///
/// It spares the names given as `preserve-gv=NAME`, what `llvm.used` lists, exports, and what the back end refers to.
pub(super) fn internalize(module: &mut Module, parameters: &Parameters<'_>) -> bool {
    let ctx = &mut *module.ctx;
    let named = parameters.0.iter().filter_map(|parameter| parameter.strip_prefix("preserve-gv="));
    let named = named.chain(["__stack_chk_fail", "__stack_chk_guard", "__ssp_canary_word"]);
    let mut spared: FxHashSet<Global> = named.filter_map(|name| ctx.find_global(name)).collect();
    if let Some(list) = ctx.find_global("llvm.used").and_then(|used| ctx.global(used).variable()?.initializer) {
        spared.extend(references_of_constant(ctx, list).into_iter().map(|reference| reference.global));
    }
    let stays_visible = |&global: &Global| {
        let data = ctx.global(global);
        !data.linkage.is_local()
            && (spared.contains(&global)
                || data.is_declaration()
                || matches!(data.linkage, Linkage::AvailableExternally | Linkage::Appending)
                || data.dll_storage == Some(DllStorage::Export)
                || data.variable().is_some_and(|variable| variable.externally_initialized)
                || ctx.global_name(global).starts_with(b"llvm."))
    };
    let (visible, mut hidden): (Vec<Global>, Vec<Global>) = module.globals.iter().copied().partition(stays_visible);
    let open_comdats: FxHashSet<_> = visible.iter().filter_map(|&global| ctx.global(global).comdat).collect();
    hidden.retain(|&global| ctx.global(global).comdat.is_none_or(|comdat| !open_comdats.contains(&comdat)));
    let mut has_changed = false;
    for global in hidden {
        let data = ctx.global_mut(global);
        // The linker must not replace the group by another module's.
        has_changed |= data.comdat.take().is_some() || !data.linkage.is_local();
        if !data.linkage.is_local() {
            (data.linkage, data.visibility, data.dso_local) = (Linkage::Internal, Visibility::Default, true);
        }
    }
    has_changed
}
