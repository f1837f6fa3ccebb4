//! `ipsccp`: constants cross calls.
//!
//! ```text
//! define internal i32 @f(i32 %n) {        define internal i32 @f(i32 %n) {
//!   %x = shl i32 %y, %n              =>     %x = shl i32 %y, 3                  ; if every call passes 3
//! ```
//!
//! An argument that a function only hands on counts as whatever that function gets. A function that always returns
//! one constant gives it to its callers. What then folds is left to the function passes.
//!
//! Arguments cross only into an internal function whose address is not taken. It tracks no ranges, and makes no
//! specialized copies of functions.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_analysis::References;
use truefold_ir::{AttrKind, Body, Const, Context, Global, Inst, Module, Opcode, Value, require};

use super::edit_some;
use crate::attrs::call_sites::declared;

/// An argument of a function.
type Parameter = (Global, usize);

#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Constant(Const),
    /// Whatever the caller got.
    Same(Parameter),
    Unknown,
}

pub(super) fn run(module: &mut Module) -> bool {
    let (ctx, references) = (&*module.ctx, References::new(module));
    let passed: Vec<_> = module.bodies.par_iter().flat_map_iter(|body| passed_by(ctx, &references, body)).collect();
    let arguments = solve(passed);
    let returned = |body: &Body| Some((body.function(), result_of(ctx, body)?));
    let results: FxHashMap<Global, Const> = module.bodies.par_iter().filter_map(returned).collect();
    let is_affected = |(body, used): (&Body, &Vec<truefold_analysis::Reference>)| {
        !ctx.fn_attrs(declared(ctx, body.function())).has(AttrKind::OptNone)
            && ((0..body.args().len()).any(|position| arguments.contains_key(&(body.function(), position)))
                || used.iter().any(|it| it.calls > 0 && results.contains_key(&it.global)))
    };
    let affected: Vec<bool> = module.bodies.iter().zip(&references.of_bodies).map(is_affected).collect();
    edit_some(
        module,
        |position| affected[position],
        |editor| {
            for (position, argument) in editor.args().enumerate() {
                arguments
                    .get(&(editor.function(), position))
                    .inspect(|&&constant| editor.replace_uses(argument, constant));
            }
            let result = |call| {
                Some((
                    call,
                    *results
                        .get(&editor.callee(editor.ctx, call)?)
                        .filter(|_| !editor.is_must_tail(call) && editor.bundles(editor.ctx, call).next().is_none())?,
                ))
            };
            let calls: Vec<(Inst, Const)> = editor.all_insts().filter_map(result).collect();
            calls.into_iter().for_each(|(call, constant)| editor.replace_uses(call, constant));
        },
    );
    affected.contains(&true)
}

/// A constant that is the same wherever, and whenever, it is evaluated.
fn as_portable(ctx: &Context, value: Value) -> Option<Const> {
    let is_per_thread = |part| ctx.as_global(part).is_some_and(|global| ctx.global(global).thread_local.is_some());
    value
        .as_const()
        .filter(|&constant| !ctx.any_part(constant, |part| is_per_thread(part) || ctx.is_undef_or_poison(part)))
}

/// What the calls in a body pass to the functions whose calls are all known.
fn passed_by(ctx: &Context, references: &References, body: &Body) -> Vec<(Parameter, Passed)> {
    let mut passed = Vec::new();
    for call in body.all_insts() {
        let Some(callee) = body.callee(ctx, call).filter(|&it| references.are_all_calls_known(ctx, it)) else {
            continue;
        };
        let lists = body.call_attrs(ctx, call);
        let is_opaque = [AttrKind::Naked, AttrKind::OptNone].into_iter().any(|kind| body.call_has(ctx, call, kind));
        // What the function did through an argument, it would then do to a global.
        let limits_memory = body.call_has(ctx, call, AttrKind::Memory);
        for (position, &argument) in
            body.arguments(call).iter().enumerate().take(ctx.signature(ctx.global(callee).ty).params().len())
        {
            let is_special =
                |attrs: &truefold_ir::Attrs| attrs.pointee_type().is_some() || attrs.has(AttrKind::SwiftError);
            let value = match argument.as_arg() {
                _ if is_opaque || lists.iter().any(|&list| is_special(ctx.param_attrs(list, position))) => {
                    Passed::Unknown
                }
                _ if limits_memory && ctx.scalar_type(body.type_of(ctx, argument)).is_ptr() => Passed::Unknown,
                Some(own) if references.are_all_calls_known(ctx, body.function()) => {
                    Passed::Same((body.function(), own))
                }
                _ => as_portable(ctx, argument).map_or(Passed::Unknown, Passed::Constant),
            };
            passed.push(((callee, position), value));
        }
    }
    passed
}

/// The parameters that always get one constant. Each is taken to get nothing until a call shows otherwise.
fn solve(passed: Vec<(Parameter, Passed)>) -> FxHashMap<Parameter, Const> {
    let mut followers: FxHashMap<Parameter, Vec<Parameter>> = FxHashMap::default();
    let mut pending: Vec<(Parameter, Option<Const>)> = Vec::new();
    for (parameter, value) in passed {
        match value {
            Passed::Same(source) => followers.entry(source).or_default().push(parameter),
            Passed::Constant(constant) => pending.push((parameter, Some(constant))),
            Passed::Unknown => pending.push((parameter, None)),
        }
    }
    let mut values: FxHashMap<Parameter, Option<Const>> = FxHashMap::default();
    while let Some((parameter, arriving)) = pending.pop() {
        let new = arriving.filter(|_| values.get(&parameter).is_none_or(|&old| old == arriving));
        if values.insert(parameter, new) != Some(new) {
            pending.extend(followers.get(&parameter).into_iter().flatten().map(|&follower| (follower, new)));
        }
    }
    values.into_iter().filter_map(|(parameter, value)| Some((parameter, value?))).collect()
}

fn result_of(ctx: &Context, body: &Body) -> Option<Const> {
    let attrs = ctx.fn_attrs(declared(ctx, body.function()));
    let is_opaque =
        [AttrKind::Naked, AttrKind::OptNone, AttrKind::PresplitCoroutine].into_iter().any(|kind| attrs.has(kind));
    require(ctx.has_exact_definition(body.function()) && !is_opaque)?;
    let returns =
        body.blocks().filter_map(|block| body.terminator(block)).filter(|&end| body.opcode(end) == Opcode::Ret);
    let mut results = returns.map(|ret| body.operands(ret).first().copied());
    let first = results.next()??;
    as_portable(ctx, first).filter(|_| results.all(|result| result == Some(first)))
}
