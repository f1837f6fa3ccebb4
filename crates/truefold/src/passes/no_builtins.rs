//! Keeping the passes from taking any function to be the C library's, in the way that a front end would.

use truefold_ir::{AttrList, Context, Global, GlobalKind, Module, Place};

const NO_BUILTINS: &str = "no-builtins";

/// Gives each defined function the attribute. Returns those that did not have it.
pub(super) fn mark(module: &mut Module) -> Vec<Global> {
    let ctx = &module.ctx;
    let lacks = |&it: &Global| {
        ctx.global(it).function().is_some_and(|it| ctx.fn_attrs(it.attrs).string(ctx, NO_BUILTINS).is_none())
    };
    let marked: Vec<Global> = module.bodies.iter().map(|body| body.function()).filter(lacks).collect();
    change(module, &marked, |ctx, attrs| ctx.with_attr(attrs, Place::Function, ctx.string_attr(NO_BUILTINS, "")));
    marked
}

pub(super) fn unmark(module: &mut Module, marked: &[Global]) {
    change(module, marked, |ctx, attrs| ctx.without_string_attr(attrs, Place::Function, NO_BUILTINS));
}

fn change(module: &mut Module, functions: &[Global], change: impl Fn(&Context, AttrList) -> AttrList) {
    for &global in functions {
        let attrs = module.ctx.global(global).function().map(|function| change(&module.ctx, function.attrs));
        if let (GlobalKind::Function(function), Some(attrs)) = (&mut module.ctx.global_mut(global).kind, attrs) {
            function.attrs = attrs;
        }
    }
}
