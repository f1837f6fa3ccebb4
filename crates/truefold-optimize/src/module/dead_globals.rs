//! `globaldce`: removes the functions, variables and declarations that nothing reaches.
//!
//! ```text
//! @table = internal constant ptr @helper
//! define internal void @helper() { ... }
//! define i32 @main() { ret i32 0 }         =>   define i32 @main() { ret i32 0 }
//! ```
//!
//! What other modules may use is kept, and so is all that it refers to. `llvm.used` is such a global. The members of a
//! comdat stay or go together.

use rustc_hash::FxHashMap;
use truefold_analysis::References;
use truefold_ir::{Global, GlobalData, Linkage, Module, Symbol};

/// Whether a global may go once this module has no use for it.
pub fn is_discardable(data: &GlobalData) -> bool {
    data.is_declaration()
        || data.linkage.is_local()
        || matches!(data.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

pub(super) fn run(module: &mut Module) -> bool {
    let (ctx, references) = (&*module.ctx, References::new(module));
    let mut comdats: FxHashMap<Symbol, Vec<Global>> = FxHashMap::default();
    for &global in &module.globals {
        ctx.global(global).comdat.inspect(|comdat| comdats.entry(comdat.name).or_default().push(global));
    }
    let roots = module.globals.iter().filter(|&&global| !is_discardable(ctx.global(global)));
    let mut pending: Vec<Global> = roots.chain(&references.in_metadata).copied().collect();
    let mut is_live = vec![false; ctx.global_count()];
    while let Some(global) = pending.pop() {
        if !std::mem::replace(&mut is_live[global.index()], true) {
            pending.extend(references.used_by(global));
            pending.extend(
                ctx.global(global).comdat.and_then(|comdat| comdats.remove(&comdat.name)).into_iter().flatten(),
            );
        }
    }
    let dead: Vec<Global> = module.globals.iter().copied().filter(|global| !is_live[global.index()]).collect();
    module.remove_globals(&dead);
    !dead.is_empty()
}
