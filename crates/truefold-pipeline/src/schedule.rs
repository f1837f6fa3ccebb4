//! Which function is worked on when. The choice never shows in the output.
//!
//! By the call graph, a function is ready once all that it waits for are finished. Of those that are ready, the one with
//! the most work waiting behind it goes first. A function that nothing uses any more, as after its last call has been
//! inlined, is freed at once.
//!
//! A function that is expected to move into its only caller is left a *draft*: it skips the passes that its code will
//! meet there. The few drafts that stay are finished last.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_analysis::{CallGraph, References, reversed};
use truefold_ir::{AttrList, Body, Context, Editor, Global, Module};
use truefold_optimize::{FunctionStore, is_discardable, publish_attributes};

use crate::stage::{Driver, FunctionStage, Outcome};
use crate::trip::{Clock, Trip};

/// What is worked out before a stage that goes by the call graph.
pub(crate) struct Plan {
    pub graph: CallGraph,
    references: References,
    /// For each function, whether it stays even if no other uses it in the end.
    is_pinned: Vec<bool>,
}

impl Plan {
    pub fn new(module: &Module, removes_unused: bool) -> Self {
        let (ctx, references) = (&*module.ctx, References::new(module));
        let mut comdat_sizes: FxHashMap<_, u32> = FxHashMap::default();
        module
            .globals
            .iter()
            .filter_map(|&it| ctx.global(it).comdat)
            .for_each(|it| *comdat_sizes.entry(it.name).or_default() += 1);
        let may_go = |body: &Body| {
            let (data, usage) = (ctx.global(body.function()), references.usage(body.function()));
            // A use in a table, which a pass may make of any address, would go unseen.
            let is_only_called = usage.calls > 0 && !usage.is_held && !usage.is_operand;
            removes_unused
                && is_discardable(data)
                && is_only_called
                && data.comdat.is_none_or(|it| comdat_sizes[&it.name] == 1)
        };
        let is_pinned = module.bodies.iter().map(|body| !may_go(body)).collect();
        Self { graph: CallGraph::new(module, &references), references, is_pinned }
    }

    pub fn longest_chain(&self, times: &[Duration]) -> Duration {
        let mut ends = times.to_vec();
        for node in self.graph.order.iter().map(|&node| node as usize) {
            ends[node] =
                times[node] + self.graph.waits_for[node].iter().map(|&it| ends[it as usize]).max().unwrap_or_default();
        }
        ends.into_iter().max().unwrap_or_default()
    }
}

/// The functions after a stage.
#[derive(Default)]
pub(crate) struct Results {
    bodies: Vec<Body>,
    attrs: FxHashMap<Global, AttrList>,
    removed: Vec<Global>,
    /// For each body, whether it has yet to go through all the passes.
    is_unfinished: Vec<bool>,
}

impl Results {
    pub fn of_unfinished(bodies: Vec<Body>) -> Self {
        Self { is_unfinished: vec![true; bodies.len()], bodies, ..Self::default() }
    }

    fn set_attrs(&mut self, ctx: &Context, function: Global, attrs: AttrList) {
        if ctx.global(function).function().is_some_and(|declared| declared.attrs != attrs) {
            self.attrs.insert(function, attrs);
        } else {
            self.attrs.remove(&function);
        }
    }

    pub fn commit(self, module: &mut Module) {
        module.bodies = self.bodies;
        module.remove_globals(&self.removed);
        publish_attributes(module, &self.attrs);
        module.settle();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub ctx: &'a Context,
    pub stage: &'a FunctionStage,
    pub driver: Driver<'a>,
    pub clock: Option<&'a Clock>,
}

impl<'a> Work<'a> {
    /// Takes a function that has these attributes on a trip, and returns its new ones too.
    fn visit(self, trip: &Trip<'_>, body: &mut Body, attrs: Option<AttrList>) -> (Outcome, AttrList) {
        let (start, mut editor) = (Instant::now(), Editor::new(self.ctx, body));
        attrs.inspect(|&attrs| editor.set_function_attrs(attrs));
        let (warnings, attrs) = ((self.driver.visit)(trip, &mut editor), editor.function_attrs());
        let has_changed = !editor.changes().is_empty();
        drop(editor);
        if has_changed && (self.stage.is_followed || self.stage.by_call_graph) {
            *body = body.compacted(self.ctx);
        }
        ((warnings, start.elapsed()), attrs)
    }

    fn trip(self, store: Option<(&'a FunctionStore<'a>, u32)>) -> Trip<'a> {
        Trip { store, clock: self.clock, after_pass: self.driver.after_pass, ..Trip::alone(self.stage) }
    }

    /// Finishes the functions that are not, each without a look at any other.
    pub fn in_any_order(self, results: &mut Results) -> Vec<Outcome> {
        let visit = |(position, body): (usize, &mut Body)| {
            let attrs = results.attrs.get(&body.function()).copied();
            (position, self.visit(&self.trip(None), body, attrs))
        };
        let mut queue: Vec<_> =
            results.bodies.iter_mut().enumerate().filter(|it| results.is_unfinished[it.0]).collect();
        let mut outcomes: Vec<_> = if self.driver.is_serial {
            queue.into_iter().map(visit).collect()
        } else {
            // The largest go first, so that no thread is left alone with one at the end.
            queue.sort_by_key(|(_, body)| Reverse(body.slot_count() / 256));
            queue.into_iter().par_bridge().map(visit).collect()
        };
        outcomes.sort_unstable_by_key(|&(position, _)| position);
        if self.stage.by_call_graph {
            outcomes
                .iter()
                .for_each(|&(at, (_, attrs))| results.set_attrs(self.ctx, results.bodies[at].function(), attrs));
        }
        outcomes.into_iter().map(|(_, (outcome, _))| outcome).collect()
    }

    pub fn callees_first(self, plan: &Plan, bodies: Vec<Body>) -> (Results, Vec<Outcome>) {
        let (graph, store) = (&plan.graph, FunctionStore::new(self.ctx, &bodies, &plan.graph, &plan.references));
        let functions: Vec<Global> = bodies.iter().map(Body::function).collect();
        let scheduler = Scheduler::new(self, plan, &store, bodies);
        if self.driver.is_serial {
            graph.order.iter().for_each(|&node| scheduler.finish(node));
        } else {
            let leaves = (0..functions.len() as u32).filter(|&node| graph.waits_for[node as usize].is_empty());
            rayon::in_place_scope(|scope| scheduler.offer(scope, &mut { leaves }));
        }
        let outcomes =
            scheduler.outcomes.into_iter().map(|it| it.into_inner().expect("the order has no cycle")).collect();
        let mut results = Results::default();
        for (node, function) in (0..).zip(functions) {
            match store.replace(node, None).and_then(Arc::into_inner) {
                Some(finished) => {
                    results.set_attrs(self.ctx, function, finished.attrs);
                    results.bodies.push(finished.body);
                    results.is_unfinished.push(scheduler.is_draft[node as usize].load(Ordering::Relaxed));
                }
                None => results.removed.push(function),
            }
        }
        (results, outcomes)
    }
}

struct Scheduler<'a> {
    work: Work<'a>,
    graph: &'a CallGraph,
    store: &'a FunctionStore<'a>,
    /// The bodies that have not been begun.
    bodies: Vec<Mutex<Option<Body>>>,
    outcomes: Vec<OnceLock<Outcome>>,
    is_draft: Vec<AtomicBool>,
    waiters: Vec<Vec<u32>>,
    /// For each function, how many of those that it waits for are not finished.
    unfinished: Vec<AtomicUsize>,
    /// For each function, the instructions on the longest chain of those that wait for it.
    urgencies: Vec<usize>,
    ready: Mutex<BinaryHeap<(usize, u32)>>,
    /// For each function, the bodies that use it, finished or not. It also holds itself until it is finished.
    holds: Vec<AtomicUsize>,
}

impl<'a> Scheduler<'a> {
    fn new(work: Work<'a>, plan: &'a Plan, store: &'a FunctionStore<'a>, bodies: Vec<Body>) -> Self {
        let (graph, waiters) = (&plan.graph, reversed(&plan.graph.waits_for));
        let mut urgencies = graph.sizes.clone();
        for node in graph.order.iter().rev().map(|&node| node as usize) {
            urgencies[node] += waiters[node].iter().map(|&waiter| urgencies[waiter as usize]).max().unwrap_or(0);
        }
        let mut holds: Vec<usize> = plan.is_pinned.iter().map(|&is_pinned| 1 + usize::from(is_pinned)).collect();
        graph.uses.iter().flatten().for_each(|&used| holds[used as usize] += 1);
        Self {
            work,
            graph,
            store,
            outcomes: bodies.iter().map(|_| OnceLock::new()).collect(),
            is_draft: bodies.iter().map(|_| false.into()).collect(),
            bodies: bodies.into_iter().map(|body| Mutex::new(Some(body))).collect(),
            waiters,
            unfinished: graph.waits_for.iter().map(|callees| callees.len().into()).collect(),
            urgencies,
            ready: Mutex::default(),
            holds: holds.into_iter().map(AtomicUsize::new).collect(),
        }
    }

    /// Queues functions, and for each a job that takes whichever is then the most urgent.
    fn offer<'s>(&'s self, scope: &rayon::Scope<'s>, nodes: &mut dyn Iterator<Item = u32>) {
        let queue = || self.ready.lock().expect("no thread panics");
        let count = nodes.map(|node| queue().push((self.urgencies[node as usize], node))).count();
        for _ in 0..count {
            scope.spawn(move |scope| {
                let (_, node) = queue().pop().expect("each job has a function");
                self.finish(node);
                let is_last = |waiter: &u32| self.unfinished[*waiter as usize].fetch_sub(1, Ordering::AcqRel) == 1;
                self.offer(scope, &mut self.waiters[node as usize].iter().copied().filter(is_last));
            });
        }
    }

    fn finish(&self, node: u32) {
        let mut body = self.bodies[node as usize].lock().expect("no thread panics").take().expect("each is begun once");
        let trip = self.work.trip(Some((self.store, node)));
        let (outcome, attrs) = self.work.visit(&trip, &mut body, None);
        self.outcomes[node as usize].get_or_init(|| outcome);
        self.is_draft[node as usize].store(trip.is_draft.get(), Ordering::Relaxed);
        let callees = trip.callees.into_inner().unwrap_or_else(|| self.store.callees_of(node));
        let finished = callees.finish(self.work.ctx, body, attrs);
        finished.uses.iter().for_each(|&used| _ = self.holds[used as usize].fetch_add(1, Ordering::Relaxed));
        self.store.replace(node, Some(Arc::new(finished)));

        let mut released = [&self.graph.uses[node as usize][..], &[node]].concat();
        while let Some(used) = released.pop() {
            if self.holds[used as usize].fetch_sub(1, Ordering::AcqRel) == 1 {
                released.extend(self.store.replace(used, None).iter().flat_map(|unused| &unused.uses));
            }
        }
    }
}
