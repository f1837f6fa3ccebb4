//! Brings what older versions of LLVM wrote up to date.

mod strip;

use crate::{GlobalKind, Module};

/// Upgrades a module that has just been read. What cannot be mended is left for the verifier.
pub fn upgrade(module: &mut Module) {
    let ctx = &mut module.ctx;
    for &global in &module.globals {
        let ty = ctx.global(global).ty;
        let known = ctx.global(global).function().and_then(|function| function.intrinsic);
        if let Some(intrinsic) = known.filter(|intrinsic| intrinsic.match_type(ctx, ty).is_some()) {
            let attrs = intrinsic.attributes(ctx, ty);
            if let GlobalKind::Function(function) = &mut ctx.global_mut(global).kind {
                function.attrs = attrs;
            }
        }
    }
}
