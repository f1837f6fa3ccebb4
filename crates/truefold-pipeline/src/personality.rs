//! A function that inlines a landing pad needs its callee's personality routine.
//!
//! Declarations cannot change while functions are optimized in parallel. So each function that has none borrows one
//! from its callees beforehand, and gives it back afterwards unless it has come to need it.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use truefold_analysis::CallGraph;
use truefold_ir::{Body, Const, Context, Global, GlobalKind, Module, Opcode};

fn set(ctx: &mut Context, global: Global, personality: Option<Const>) {
    if let GlobalKind::Function(function) = &mut ctx.global_mut(global).kind {
        function.personality = personality;
    }
}

/// Returns the functions that have borrowed one.
pub(crate) fn lend(module: &mut Module, graph: &CallGraph) -> FxHashSet<Global> {
    let mut borrowers = FxHashSet::default();
    for &node in &graph.order {
        let function = |node: u32| module.bodies[node as usize].function();
        let personality = |node: u32| module.ctx.global(function(node)).function()?.personality;
        let offered = graph.waits_for[node as usize].iter().find_map(|&callee| personality(callee));
        if offered.is_some() && personality(node).is_none() {
            borrowers.insert(function(node));
            set(&mut module.ctx, function(node), offered);
        }
    }
    borrowers
}

pub(crate) fn take_back(module: &mut Module, borrowers: &FxHashSet<Global>) {
    let unwinds =
        |body: &Body| body.all_insts().any(|inst| body.opcode(inst).is_pad() || body.opcode(inst) == Opcode::Resume);
    let idle = module.bodies.par_iter().filter(|body| borrowers.contains(&body.function()) && !unwinds(body));
    idle.map(Body::function).collect::<Vec<_>>().into_iter().for_each(|function| set(&mut module.ctx, function, None));
}
