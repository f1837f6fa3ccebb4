//! `globalopt`: what all the uses of an internal variable show of it.
//!
//! ```text
//! @limit = internal global i32 8     =>   @limit = internal unnamed_addr constant i32 8     ; if nothing writes it
//! store i32 %n, ptr @statistic       =>   (nothing)                                        ; if nothing reads it
//! ```
//!
//! It does not cut variables into fields, or run constructors.

use bitflags::bitflags;
use rayon::prelude::*;
use truefold_analysis::{References, references_of_constant};
use truefold_ir::{
    AttrKind, Body, Const, ConstKind, Context, Global, GlobalKind, Inst, Intrinsic, Module, Opcode, UnnamedAddr, Value,
    reverse_postorder,
};

use super::edit_some;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Uses: u8 {
        const READ = 1;
        /// With something other than what it holds at first.
        const WRITTEN = 2;
        /// By something that cannot be erased. A stored pointer counts: a leak checker may look for it.
        const WRITTEN_FOR_GOOD = 4;
        const COMPARED = 8;
    }
}

pub(super) fn run(module: &mut Module) -> bool {
    let (ctx, references) = (&*module.ctx, References::new(module));
    let is_candidate = |global: Global| {
        let data = ctx.global(global);
        data.linkage.is_local()
            && data.section.is_none()
            && !references.usage(global).is_held
            && data.variable().is_some_and(|it| {
                !(it.externally_initialized || it.constant && data.unnamed_addr == Some(UnnamedAddr::Global))
            })
    };
    let survey =
        |(body, used): (&Body, &Vec<truefold_analysis::Reference>)| match used.iter().any(|it| is_candidate(it.global))
        {
            true => uses_in(ctx, body),
            false => Vec::new(),
        };
    let found: Vec<Vec<(Global, Inst, Uses)>> =
        module.bodies.par_iter().zip(&references.of_bodies).map(survey).collect();
    let mut uses = vec![Uses::all(); ctx.global_count()];
    module
        .globals
        .iter()
        .filter(|&&global| is_candidate(global))
        .for_each(|global| uses[global.index()] = Uses::empty());
    found.iter().flatten().for_each(|&(global, _, how)| uses[global.index()] |= how);

    let is_idle = |&(global, inst, how): &(Global, Inst, Uses), body: &Body| {
        let all = uses[global.index()];
        let is_write = how.contains(Uses::WRITTEN) || how.is_empty() && body.opcode(inst) == Opcode::Store;
        is_write && (!all.contains(Uses::WRITTEN) || !all.intersects(Uses::READ | Uses::WRITTEN_FOR_GOOD))
    };
    let idle_in = |(body, found): (&Body, &Vec<_>)| {
        (body.function(), found.iter().filter(|it| is_idle(it, body)).map(|it| it.1).collect::<Vec<_>>())
    };
    let idle: Vec<(Global, Vec<Inst>)> = module.bodies.iter().zip(&found).map(idle_in).collect();
    let by_function: rustc_hash::FxHashMap<_, _> =
        idle.iter().filter(|it| !it.1.is_empty()).map(|(function, writes)| (*function, writes)).collect();
    edit_some(
        module,
        |position| !idle[position].1.is_empty(),
        |editor| {
            by_function[&editor.function()].iter().for_each(|&write| editor.erase(write));
        },
    );

    let mut has_changed = !by_function.is_empty();
    for &global in &module.globals {
        let is_only_called = references.are_all_calls_known(&module.ctx, global);
        let (data, uses) = (module.ctx.global_mut(global), uses[global.index()]);
        if !uses.contains(Uses::COMPARED) || is_only_called && data.function().is_some() {
            has_changed |= data.unnamed_addr.replace(UnnamedAddr::Global) != Some(UnnamedAddr::Global);
        }
        if let GlobalKind::Variable(variable) = &mut data.kind
            && !uses.contains(Uses::WRITTEN)
        {
            has_changed |= !std::mem::replace(&mut variable.constant, true);
        }
    }
    has_changed
}

/// The global that a constant address points into.
fn root_of(ctx: &Context, mut constant: Const) -> Option<Global> {
    while let ConstKind::Expr(expr) = ctx.const_kind(constant) {
        let is_step =
            expr.op.opcode == Opcode::GetElementPtr && expr.operands[1..].iter().all(|&it| ctx.as_int(it).is_some());
        constant = *expr.operands.first().filter(|_| is_step)?;
    }
    ctx.as_global(constant)
}

/// Each use of a global in the reachable part of a body.
fn uses_in(ctx: &Context, body: &Body) -> Vec<(Global, Inst, Uses)> {
    let (mut found, mut roots) = (Vec::new(), vec![None; body.slot_count()]);
    let order = reverse_postorder(body);
    let insts = || order.iter().flat_map(|&block| body.insts(block));
    let root = |roots: &[Option<Global>], value: Value| {
        value.slot().map_or_else(|| root_of(ctx, value.as_const()?), |slot| roots[slot])
    };
    let derives = |inst| {
        body.opcode(inst) == Opcode::GetElementPtr || body.intrinsic(ctx, inst) == Some(Intrinsic::THREADLOCAL_ADDRESS)
    };
    for inst in insts().filter(|&inst| derives(inst)) {
        roots[inst.index()] = root(&roots, body.arguments(inst)[0]);
    }
    for inst in insts() {
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            match (root(&roots, operand), operand.as_const()) {
                (Some(global), _) if roots[inst.index()] == Some(global) => {}
                (Some(global), _) if ctx.global(global).variable().is_some() => {
                    found.push((global, inst, classify(ctx, body, inst, position)))
                }
                (None, Some(constant)) if !matches!(ctx.const_kind(constant), ConstKind::Int(_)) => {
                    found.extend(
                        references_of_constant(ctx, constant).into_iter().map(|it| (it.global, inst, Uses::all())),
                    );
                }
                _ => {}
            }
        }
    }
    found
}

fn classify(ctx: &Context, body: &Body, inst: Inst, position: usize) -> Uses {
    let (op, operands) = (body.op(inst), body.operands(inst));
    let is_plain = op.access().is_some_and(|access| access.is_plain());
    match (op.opcode, position) {
        (Opcode::Load, _) if is_plain => Uses::READ,
        (Opcode::Store, 1) if is_plain => {
            let initializer = ctx.as_global(operands[1]).and_then(|global| ctx.global(global).variable()?.initializer);
            let ty = body.type_of(ctx, operands[0]);
            match initializer.map(Value::from) == Some(operands[0]) {
                true => Uses::empty(),
                false if ty.is_int() || ty.is_float() => Uses::WRITTEN,
                false => Uses::WRITTEN | Uses::WRITTEN_FOR_GOOD,
            }
        }
        (Opcode::ICmp, _) => Uses::COMPARED,
        (Opcode::Call | Opcode::Invoke, 1..)
            if position <= body.arguments(inst).len() && !body.may_capture(ctx, inst, position - 1) =>
        {
            let has = |kind| body.param_has(ctx, inst, position - 1, kind);
            let is_copy = matches!(body.intrinsic(ctx, inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE));
            let is_plain =
                if is_copy { ctx.is_zero(body.arguments(inst)[3]) } else { body.intrinsic(ctx, inst).is_none() };
            let only_reads = (has(AttrKind::ReadOnly) || has(AttrKind::ByVal)) && is_plain;
            if only_reads { Uses::READ } else { Uses::READ | Uses::WRITTEN | Uses::WRITTEN_FOR_GOOD }
        }
        _ => Uses::all(),
    }
}
