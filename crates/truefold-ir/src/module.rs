//! A whole module.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    BlockLabel, Body, Const, ConstExpr, ConstKind, Context, Editor, Global, Md, Opcode, Operation, Symbol, Type, Value,
};

/// A module: its shared tables, and the bodies of its functions.
#[derive(Default)]
pub struct Module {
    /// What its functions share. It is boxed because each move of it would touch pages of a short run's stack.
    pub ctx: Box<Context>,
    /// Its globals. Those of one kind are in the order that they are written in.
    pub globals: Vec<Global>,
    /// The bodies of the functions that it defines, in the order of [`Self::globals`].
    pub bodies: Vec<Body>,
    /// The name of the source file that it came from.
    pub source_filename: Vec<u8>,
    /// Its file-level inline assembly.
    pub asm: Vec<u8>,
    /// Its named metadata, in order.
    pub named_metadata: Vec<(Symbol, Vec<Md>)>,
    /// Whether it was read with a ThinLTO summary, which is not kept.
    pub had_summary: bool,
}

impl Module {
    /// The body of a function. Takes time in proportion to the number of bodies.
    pub fn body(&self, function: Global) -> Option<&Body> {
        self.bodies.iter().find(|body| body.function() == function)
    }

    /// Opens each body in an editor and calls `edit`, on all threads. The results are in the order of the bodies.
    pub fn edit_bodies<T: Send>(&mut self, edit: impl Fn(&mut Editor<'_>) -> T + Sync) -> Vec<T> {
        self.ctx.settle();
        let ctx = &self.ctx;
        // The largest go first, so that no thread is left alone with one at the end.
        let mut bodies: Vec<_> = self.bodies.iter_mut().enumerate().collect();
        bodies.sort_by_key(|(_, body)| Reverse(body.slot_count() / 256));
        let edit_one = |(position, body)| (position, edit(&mut Editor::new(ctx, body)));
        let mut results: Vec<_> = bodies.into_iter().par_bridge().map(edit_one).collect();
        results.sort_unstable_by_key(|&(position, _)| position);
        self.settle();
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Does what editors on separate threads must leave undone: places the globals that they added, and gives a
    /// value to the addresses of the blocks that they removed.
    pub fn settle(&mut self) {
        self.ctx.settle();
        self.read_flags();
        self.place_new_globals();
        self.forget_removed_blocks();
    }

    /// Appends the unplaced globals that are in use, in order of first use, which does not depend on timing.
    fn place_new_globals(&mut self) {
        let ctx = &self.ctx;
        let mut placed = vec![false; ctx.global_count()];
        self.globals.iter().for_each(|global| placed[global.index()] = true);
        if !placed.contains(&false) {
            return;
        }
        let may_hold_one = |constant| match ctx.as_global(constant) {
            Some(global) => !placed[global.index()],
            None => !ctx.const_operands(constant).is_empty(),
        };
        // All other values share the first entry, so that nothing branches on the kind of an operand.
        let suspects: Vec<bool> =
            [false].into_iter().chain((0..ctx.const_count()).map(Const::new).map(may_hold_one)).collect();
        let is_suspect = |operand: &Value| suspects[operand.as_const().map_or(0, |constant| constant.index() + 1)];
        let unplaced_in = |body: &Body| {
            let mut found = Vec::new();
            if !body.operands.iter().any(is_suspect) {
                return found;
            }
            let mut seen = FxHashSet::default();
            let mut pending: Vec<Const> = Vec::new();
            for inst in body.blocks().flat_map(|block| body.items(block)) {
                pending.extend(
                    body.operands(inst)
                        .iter()
                        .rev()
                        .filter(|it| is_suspect(it))
                        .filter_map(|operand| operand.as_const()),
                );
                while let Some(constant) = pending.pop() {
                    let new = ctx.as_global(constant).filter(|global| !placed[global.index()]);
                    found.extend(new);
                    pending.extend(new.and_then(|global| ctx.global(global).variable()?.initializer));
                    let parts = ctx.const_operands(constant);
                    if !parts.is_empty() && seen.insert(constant) {
                        pending.extend(parts.iter().rev());
                    }
                }
            }
            found
        };
        let used: Vec<Global> = self.bodies.par_iter().flat_map_iter(unplaced_in).collect();
        self.globals.extend(used.into_iter().filter(|global| !std::mem::replace(&mut placed[global.index()], true)));
    }

    fn forget_removed_blocks(&mut self) {
        let removed: FxHashMap<_, FxHashSet<_>> = (self.bodies.iter_mut())
            .map(|body| (body.function(), body.take_removed_labels()))
            .filter(|(_, labels)| !labels.is_empty())
            .collect();
        if !removed.is_empty() {
            self.ctx.forget_blocks(|function, label| removed.get(&function).is_some_and(|set| set.contains(&label)));
        }
    }
}

impl Context {
    /// Turns the address of each block that is gone into `inttoptr (i32 1)`, as LLVM does.
    pub fn forget_blocks(&mut self, is_gone: impl Fn(Global, BlockLabel) -> bool) {
        let ctx = self;
        let is_removed = |&constant: &Const| match *ctx.const_kind(constant) {
            ConstKind::BlockAddress(function, label) => is_gone(function, label),
            _ => false,
        };
        for constant in ctx.constants().filter(is_removed).collect::<Vec<_>>() {
            let op = Operation::new(Opcode::IntToPtr, ctx.const_type(constant));
            let expr = ConstExpr { op, operands: [ctx.small_int(Type::I32, 1)].into(), in_range: None };
            ctx.constants.get_mut(constant.index()).kind = ConstKind::Expr(Box::new(expr));
        }
    }
}
