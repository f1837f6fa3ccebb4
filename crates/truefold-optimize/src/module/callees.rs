//! The finished functions that one task may read.
//!
//! A task sees those that it waited for, and those that they saw and still use. All of these are sure to be finished,
//! and no others are looked at even if they happen to be. So timing cannot show in the output.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashSet;
use truefold_analysis::{CallGraph, References, references_of_body};
use truefold_ir::{AttrKind, AttrList, Body, Context, Editor, Global};

use crate::attrs::call_sites;
use crate::inline::Profile;

/// A function that has been through its passes.
pub struct Finished {
    /// Its body.
    pub body: Body,
    /// Its attributes, which the module does not show until all functions are finished.
    pub attrs: AttrList,
    /// The defined functions that it still uses.
    pub uses: Vec<u32>,
    /// Those of them that it could see.
    seen: Vec<u32>,
    /// How often in a row some of its code has moved up because a call was the only one.
    pub(crate) moves: u8,
    profile: OnceLock<Profile>,
}

impl Finished {
    pub(crate) fn profile(&self, ctx: &Context) -> &Profile {
        self.profile.get_or_init(|| Profile::new(ctx, &self.body, self.attrs))
    }
}

/// The functions of a module, as far as they are finished and still wanted.
pub struct FunctionStore<'a> {
    graph: &'a CallGraph,
    references: &'a References,
    /// For each function, whether a use of it stands in an `alwaysinline` function that will be copied several times.
    is_used_in_copies: Vec<bool>,
    places: Vec<RwLock<Option<Arc<Finished>>>>,
}

impl<'a> FunctionStore<'a> {
    /// An empty place for each function.
    pub fn new(ctx: &Context, bodies: &[Body], graph: &'a CallGraph, references: &'a References) -> Self {
        let mut is_used_in_copies = vec![false; bodies.len()];
        for node in graph.order.iter().rev().map(|&node| node as usize) {
            let function = bodies[node].function();
            if ctx.fn_attrs(call_sites::declared(ctx, function)).has(AttrKind::AlwaysInline)
                && (is_used_in_copies[node] || references.usage(function).calls > 1)
            {
                graph.uses[node].iter().for_each(|&used| is_used_in_copies[used as usize] = true);
            }
        }
        Self { graph, references, is_used_in_copies, places: bodies.iter().map(|_| RwLock::default()).collect() }
    }

    /// What the task for one function may see.
    pub fn callees_of(&self, node: u32) -> Callees<'_> {
        Callees { store: self, node, visible: self.graph.waits_for[node as usize].iter().copied().collect(), moves: 0 }
    }

    /// Puts a function in its place, or empties that. Returns what was there.
    pub fn replace(&self, node: u32, new: Option<Arc<Finished>>) -> Option<Arc<Finished>> {
        std::mem::replace(&mut self.places[node as usize].write().unwrap_or_else(PoisonError::into_inner), new)
    }
}

/// One task's view of the [`FunctionStore`].
pub struct Callees<'a> {
    store: &'a FunctionStore<'a>,
    node: u32,
    visible: FxHashSet<u32>,
    /// What [`Finished::moves`] will be.
    pub(crate) moves: u8,
}

impl Callees<'_> {
    pub(crate) fn finished(&self, function: Global) -> Option<Arc<Finished>> {
        let node = self.store.graph.node(function).filter(|node| self.visible.contains(node))?;
        self.store.places[node as usize].read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// All that the task has come to see.
    pub fn all(&self) -> impl Iterator<Item = Arc<Finished>> {
        let places = self.visible.iter().map(|&node| &self.store.places[node as usize]);
        places.filter_map(|place| place.read().unwrap_or_else(PoisonError::into_inner).clone())
    }

    /// Whether the module began with one call of a function and no other use, here or elsewhere, and `alwaysinline` will
    /// not make several calls of that one.
    pub(crate) fn has_one_call(&self, ctx: &Context, function: Global) -> bool {
        let FunctionStore { graph, references, is_used_in_copies, .. } = self.store;
        references.are_all_calls_known(ctx, function)
            && references.usage(function).calls == 1
            && graph.node(function).is_some_and(|node| !is_used_in_copies[node as usize])
    }

    pub(crate) fn is_caller_recursive(&self) -> bool {
        self.store.graph.is_recursive[self.node as usize]
    }

    pub(crate) fn note_inlined(&mut self, callee: &Finished, moves: bool) {
        self.visible.extend(&callee.seen);
        self.moves = self.moves.max(callee.moves + u8::from(moves));
    }

    /// Puts what has been inferred of each callee on its calls, where all passes will see it.
    pub fn annotate_calls(&self, editor: &mut Editor<'_>) {
        if !self.visible.is_empty() {
            call_sites::annotate(editor, |function| Some(self.finished(function)?.attrs));
        }
    }

    /// Makes the task's own result.
    pub fn finish(self, ctx: &Context, body: Body, attrs: AttrList) -> Finished {
        let used = references_of_body(ctx, &body).into_iter().filter_map(|it| self.store.graph.node(it.global));
        let uses: Vec<u32> = used.collect();
        let seen = uses.iter().copied().filter(|node| self.visible.contains(node)).collect();
        Finished { body, attrs, uses, seen, moves: self.moves, profile: OnceLock::new() }
    }
}
