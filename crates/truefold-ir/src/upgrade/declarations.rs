//! Replaces old declarations of intrinsics, and adds missing ones.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Rewrite;
use super::names::{self, Upgrade};
use crate::{AttrList, Body, Const, Context, Editor, Global, GlobalKind, Inst, Intrinsic, Module, Opcode, Type, Value};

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
    /// Its place among the plans.
    number: usize,
    signature: Type,
    callee: Option<Global>,
    rewrite: Rewrite,
}

/// A declaration that a plan needs, after the number of that plan.
type Need = (usize, Global);

impl Plan {
    fn new(ctx: &mut Context, signature: Type, upgrade: Upgrade, needs: &mut Vec<Need>, number: usize) -> Self {
        let callee = upgrade.callee.map(|(intrinsic, signature)| declare(ctx, intrinsic, signature));
        let declared = match (upgrade.rewrite, upgrade.callee) {
            // `opt` leaves this declaration, which nothing calls, and so the same text comes out.
            (Rewrite::Lifetime, Some((marker, _))) => {
                let size = &ctx.signature(signature).params()[..1];
                let ty = ctx.function_type(Type::VOID, size, false);
                Some(ctx.declare_function(marker.mangled_name(ctx, size), ty, AttrList::EMPTY))
            }
            _ => callee,
        };
        needs.extend(declared.map(|global| (number, global)));
        Self { number, signature, callee, rewrite: upgrade.rewrite }
    }

    fn suits(&self, ctx: &Context, body: &Body, inst: Inst) -> bool {
        let Some(call) = body.op(inst).call().filter(|call| call.signature == self.signature) else { return false };
        let has_arguments = call.arg_count as usize == ctx.signature(self.signature).params().len();
        matches!(self.rewrite, Rewrite::Callee) || body.opcode(inst) == Opcode::Call && has_arguments
    }
}

/// Changes the calls in a body, and returns the functions that the new code calls.
fn carry_out(ctx: &Context, body: &mut Body, mut calls: Vec<(Inst, Plan)>) -> Vec<Need> {
    for (inst, plan) in calls.extract_if(.., |(_, plan)| matches!(plan.rewrite, Rewrite::Callee)) {
        plan.callee.inspect(|&callee| body.operands_mut(inst)[0] = ctx.global_address(callee).into());
    }
    let mut needs = Vec::new();
    if !calls.is_empty() {
        let mut editor = Editor::new(ctx, body);
        for (inst, plan) in calls {
            let first_new = editor.slot_count();
            plan.rewrite.apply(&mut editor, inst, plan.callee);
            let called = (first_new..editor.slot_count()).filter_map(|new| editor.callee(ctx, Inst::new(new)));
            needs.extend(called.map(|callee| (plan.number, callee)));
        }
    }
    needs
}

/// Appends the declarations that the module lacks, in the order in which `opt` makes them: plan by plan, and for each
/// the calls from the last to the first.
fn place(module: &mut Module, mut needs: Vec<Need>, of_calls: Vec<Need>) {
    needs.extend(of_calls.into_iter().rev());
    needs.sort_by_key(|&(plan, _)| plan);
    let mut placed: FxHashSet<Global> = module.globals.iter().copied().collect();
    module.globals.extend(needs.into_iter().map(|(_, global)| global).filter(|&global| placed.insert(global)));
}

/// The right name for a declaration, and whether it is only the start of one, to which a number must be added.
fn proper_name(ctx: &Context, intrinsic: Intrinsic, signature: Type) -> Option<(Vec<u8>, bool)> {
    Some(intrinsic.mangle(ctx, &intrinsic.match_type(ctx, signature)?))
}

/// Declares an intrinsic, unless it is declared. An impostor gives up the name.
fn declare(ctx: &mut Context, intrinsic: Intrinsic, signature: Type) -> Global {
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
    ctx.declare_function(name, signature, intrinsic.attributes(ctx, signature))
}

/// Gives each call its callee. The error is the place of a call whose name and type are those of no intrinsic.
pub fn declare_called_intrinsics(module: &mut Module, calls: &[UndeclaredCall<'_>]) -> Result<(), usize> {
    if calls.is_empty() {
        return Ok(());
    }
    // This is the order in which `opt` adds the declarations.
    let mut order: Vec<usize> = (0..calls.len()).rev().collect();
    order.sort_by_key(|&index| &calls[index].name);
    let (mut plans, mut needs, mut work) = (FxHashMap::default(), Vec::new(), vec![Vec::new(); module.bodies.len()]);
    for (number, index) in order.into_iter().enumerate() {
        let UndeclaredCall { ref name, body, inst } = calls[index];
        let (ctx, caller) = (&mut module.ctx, &module.bodies[body]);
        let signature = caller.op(inst).call().ok_or(index)?.signature;
        let known = plans.entry((name, signature)).or_insert_with(|| {
            names::upgrade(ctx, name, signature).map(|upgrade| Plan::new(ctx, signature, upgrade, &mut needs, number))
        });
        work[body].push((inst, known.filter(|plan| plan.suits(ctx, caller, inst)).ok_or(index)?));
    }
    let ctx = &module.ctx;
    let of_calls = module.bodies.par_iter_mut().zip(work).flat_map_iter(|(body, calls)| carry_out(ctx, body, calls));
    let of_calls = of_calls.collect();
    place(module, needs, of_calls);
    let is_unresolved = |call: &UndeclaredCall| {
        let body = &module.bodies[call.body];
        body.parent(call.inst).is_some() && body.callee(&module.ctx, call.inst).is_none()
    };
    calls.iter().position(is_unresolved).map_or(Ok(()), Err)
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
    let (ctx, mut needs) = (&mut module.ctx, Vec::new());
    let plan = |(number, (old, ty, upgrade))| {
        (ctx.global_address(old).into(), Plan::new(ctx, ty, upgrade, &mut needs, number))
    };
    let plans: FxHashMap<Value, Plan> = outdated.into_iter().enumerate().map(plan).collect();
    let ctx = &module.ctx;
    let (of_calls, in_use): (Vec<_>, Vec<_>) =
        module.bodies.par_iter_mut().map(|body| upgrade_calls(ctx, body, &plans)).unzip();
    let mut in_use: FxHashSet<Value> = in_use.into_iter().flatten().collect();
    in_use.extend(constants_in_use(module).map(Value::from).filter(|value| plans.contains_key(value)));
    // What is left over stays declared, for the verifier to refuse.
    let dropped: FxHashSet<Global> =
        plans.keys().filter(|old| !in_use.contains(old)).filter_map(|&old| ctx.as_global(old)).collect();
    module.globals.retain(|global| !dropped.contains(global));
    dropped.into_iter().for_each(|global| module.ctx.rename_global(global, None).expect("no name is never taken"));
    place(module, needs, of_calls.concat());
}

/// Carries out the plans in a body, and returns also the old functions that it still uses.
fn upgrade_calls(ctx: &Context, body: &mut Body, plans: &FxHashMap<Value, Plan>) -> (Vec<Need>, Vec<Value>) {
    let (mut calls, mut other_uses) = (Vec::new(), Vec::new());
    for inst in body.all_insts() {
        for (position, operand) in body.operands(inst).iter().enumerate().filter(|(_, operand)| operand.is_const()) {
            match plans.get(operand) {
                Some(plan) if position == 0 && plan.suits(ctx, body, inst) => calls.push((inst, *plan)),
                Some(_) => other_uses.push(*operand),
                None => {}
            }
        }
    }
    let needs = carry_out(ctx, body, calls.clone());
    let left =
        calls.into_iter().filter(|&(inst, _)| body.parent(inst).is_some()).map(|(inst, _)| body.operand(inst, 0));
    other_uses.extend(left.filter(|callee| plans.contains_key(callee)));
    (needs, other_uses)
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
