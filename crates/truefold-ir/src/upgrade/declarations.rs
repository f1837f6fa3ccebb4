//! Replaces old declarations of intrinsics, and adds missing ones.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Rewrite;
use super::names::{self, Upgrade};
use crate::{Body, Const, Context, Editor, Global, GlobalKind, Inst, Intrinsic, Module, Opcode, Type, Value};

/// A call of an intrinsic that the text does not declare.
pub struct UndeclaredCall<'a> {
    /// The name that it calls.
    pub name: Cow<'a, [u8]>,
    /// Its body's place in [`Module::bodies`].
    pub body: usize,
    /// The call, with any value as its callee.
    pub inst: Inst,
}

/// What becomes of the calls of one name and signature.
#[derive(Clone, Copy)]
struct Plan {
    signature: Type,
    callee: Option<Global>,
    rewrite: Rewrite,
}

impl Plan {
    fn new(module: &mut Module, signature: Type, upgrade: Upgrade) -> Self {
        let callee = upgrade.callee.map(|(intrinsic, signature)| declare(module, intrinsic, signature));
        Self { signature, callee, rewrite: upgrade.rewrite }
    }

    fn suits(&self, body: &Body, inst: Inst) -> bool {
        let is_plain = body.opcode(inst) == Opcode::Call || matches!(self.rewrite, Rewrite::Callee);
        is_plain && body.op(inst).call().is_some_and(|call| call.signature == self.signature)
    }
}

fn carry_out(ctx: &Context, body: &mut Body, mut calls: Vec<(Inst, Plan)>) {
    for (inst, plan) in calls.extract_if(.., |(_, plan)| matches!(plan.rewrite, Rewrite::Callee)) {
        plan.callee.inspect(|&callee| body.operands_mut(inst)[0] = ctx.global_address(callee).into());
    }
    if !calls.is_empty() {
        let mut editor = Editor::new(ctx, body);
        calls.into_iter().for_each(|(inst, plan)| plan.rewrite.apply(&mut editor, inst, plan.callee));
    }
}

/// The right name for a declaration, and whether it is only the start of one, to which a number must be added.
fn proper_name(ctx: &Context, intrinsic: Intrinsic, signature: Type) -> Option<(Vec<u8>, bool)> {
    Some(intrinsic.mangle(ctx, &intrinsic.match_type(ctx, signature)?))
}

/// Declares an intrinsic at the end of the module, unless it is declared. An impostor gives up the name.
fn declare(module: &mut Module, intrinsic: Intrinsic, signature: Type) -> Global {
    let ctx = &mut module.ctx;
    let (mut name, is_ambiguous) = proper_name(ctx, intrinsic, signature).expect("the upgrade checked the signature");
    let numbered = |ctx: &Context, base: &[u8], accepts: &dyn Fn(Global) -> bool| {
        let mut names = (0u32..).map(|number| [base, format!(".{number}").as_bytes()].concat());
        names.find(|name| ctx.find_global(name).is_none_or(accepts)).expect("names outnumber globals")
    };
    if is_ambiguous {
        name = numbered(ctx, &name, &|global| ctx.global(global).ty == signature);
    }
    match ctx.find_global(&name) {
        Some(global) if ctx.global(global).ty == signature => return global,
        Some(impostor) => {
            let free = ctx.symbol(numbered(ctx, &[&name[..], b".old"].concat(), &|_| false));
            ctx.rename_global(impostor, Some(free)).expect("the name is free");
        }
        None => {}
    }
    let global = ctx.declare_function(name, signature, intrinsic.attributes(ctx, signature));
    module.globals.push(global);
    global
}

/// Gives each call its callee. The error is the place of a call whose name and type are those of no intrinsic.
pub fn declare_called_intrinsics(module: &mut Module, calls: &[UndeclaredCall<'_>]) -> Result<(), usize> {
    if calls.is_empty() {
        return Ok(());
    }
    // This is the order in which `opt` adds the declarations.
    let mut order: Vec<usize> = (0..calls.len()).rev().collect();
    order.sort_by_key(|&index| &calls[index].name);
    let (mut plans, mut work) = (FxHashMap::default(), vec![Vec::new(); module.bodies.len()]);
    for index in order {
        let UndeclaredCall { ref name, body, inst } = calls[index];
        let signature = module.bodies[body].op(inst).call().ok_or(index)?.signature;
        let known = plans.entry((name, signature)).or_insert_with(|| {
            names::upgrade(&module.ctx, name, signature).map(|upgrade| Plan::new(module, signature, upgrade))
        });
        work[body].push((inst, known.filter(|plan| plan.suits(&module.bodies[body], inst)).ok_or(index)?));
    }
    let ctx = &module.ctx;
    module.bodies.par_iter_mut().zip(work).for_each(|(body, calls)| carry_out(ctx, body, calls));
    module.settle();
    Ok(())
}

/// Gives each intrinsic its present name, signature and attributes.
pub(super) fn upgrade_intrinsics(module: &mut Module) {
    let mut outdated = Vec::new();
    for &global in &module.globals {
        let (ctx, data, name) = (&module.ctx, module.ctx.global(global), module.ctx.global_name(global));
        if !name.starts_with(b"llvm.") || data.function().is_none_or(|function| function.defined) {
            continue;
        }
        let Some(upgrade) = names::upgrade(ctx, name, data.ty) else { continue };
        let is_proper =
            |(proper, is_ambiguous): (Vec<u8>, bool)| name == proper || is_ambiguous && name.starts_with(&proper);
        match upgrade.callee {
            Some((intrinsic, ty)) if ty == data.ty && proper_name(ctx, intrinsic, ty).is_some_and(is_proper) => {
                let attrs = intrinsic.attributes(ctx, ty);
                if let GlobalKind::Function(function) = &mut module.ctx.global_mut(global).kind {
                    function.attrs = attrs;
                }
            }
            _ => outdated.push((global, data.ty, upgrade)),
        }
    }
    if outdated.is_empty() {
        return;
    }
    let plan = |(old, ty, upgrade)| (module.ctx.global_address(old).into(), Plan::new(module, ty, upgrade));
    let plans: FxHashMap<Value, Plan> = outdated.into_iter().map(plan).collect();
    let ctx = &module.ctx;
    let mut in_use: FxHashSet<Value> =
        module.bodies.par_iter_mut().flat_map_iter(|body| upgrade_calls(ctx, body, &plans)).collect();
    in_use.extend(constants_in_use(module).map(Value::from).filter(|value| plans.contains_key(value)));
    // What is left over stays declared, for the verifier to refuse.
    let dropped: FxHashSet<Global> =
        plans.keys().filter(|old| !in_use.contains(old)).filter_map(|&old| ctx.as_global(old)).collect();
    module.globals.retain(|global| !dropped.contains(global));
    dropped.into_iter().for_each(|global| module.ctx.rename_global(global, None).expect("no name is never taken"));
    module.settle();
}

/// Carries out the plans in a body, and returns the old functions that it uses in some other way.
fn upgrade_calls(ctx: &Context, body: &mut Body, plans: &FxHashMap<Value, Plan>) -> Vec<Value> {
    let (mut calls, mut other_uses) = (Vec::new(), Vec::new());
    for inst in body.all_insts() {
        for (position, operand) in body.operands(inst).iter().enumerate().filter(|(_, operand)| operand.is_const()) {
            match plans.get(operand) {
                Some(plan) if position == 0 && plan.suits(body, inst) => calls.push((inst, *plan)),
                Some(_) => other_uses.push(*operand),
                None => {}
            }
        }
    }
    carry_out(ctx, body, calls);
    other_uses
}

/// The constants that other constants and globals are made of.
fn constants_in_use(module: &Module) -> impl Iterator<Item = Const> {
    let ctx = &module.ctx;
    let held = module.globals.iter().flat_map(|&global| match &ctx.global(global).kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
    });
    held.flatten().chain(ctx.constants().flat_map(|constant| ctx.const_operands(constant)).copied())
}
