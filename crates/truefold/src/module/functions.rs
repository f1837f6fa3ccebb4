//! Looking at the functions of a module, and changing them.

use rayon::prelude::*;
use truefold_analysis::{CallGraph, References};
use truefold_ir::{self as ir, Body, Editor};

use super::Module;
use crate::error::invalid;
use crate::{Function, GlobalId, GlobalRef, Result};

/// A defined function, as [`Module::call_graph`] describes it.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct CallGraphNode {
    /// The function.
    pub function: GlobalId,
    /// The functions that it calls by name, defined or not, each once.
    pub callees: Vec<GlobalId>,
    /// The globals whose addresses it uses in other ways.
    pub references: Vec<GlobalId>,
    /// Whether it lies on a cycle of functions that call or refer to each other.
    pub is_recursive: bool,
}

/// Analyses and passes of your own.
impl Module {
    /// Shows each defined function to `look`, on all cores. The results come in the order of the functions.
    ///
    /// ```
    /// let module = truefold::Module::read("define void @f() { ret void }")?;
    /// assert_eq!(module.inspect(|f| (f.name(), f.insts().len())), [("f".into(), 1)]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn inspect<T: Send>(&self, look: impl Fn(&Function<'_>) -> T + Sync) -> Vec<T> {
        self.inner.bodies.par_iter().map(|body| look(&Function::read(self.context(), body))).collect()
    }

    /// Shows one defined function to `look`. Finding it takes time in proportion to the number of functions.
    pub fn inspect_one<T>(&self, function: impl GlobalRef, look: impl FnOnce(&Function<'_>) -> T) -> Result<T> {
        Ok(look(&Function::read(self.context(), self.body_of(function)?)))
    }

    /// Who calls whom. Each function comes after those that it uses, but for recursion.
    ///
    /// ```
    /// let module = truefold::Module::read("define void @f() { call void @g() ret void } define void @g() { ret void }")?;
    /// let [g, f] = &module.call_graph()[..] else { panic!() };
    /// assert!(f.callees == [g.function] && !f.is_recursive);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn call_graph(&self) -> Vec<CallGraphNode> {
        let (context, references) = (self.context(), References::new(&self.inner));
        let graph = CallGraph::new(&self.inner, &references);
        let describe = |node: usize| {
            let used = || references.of_bodies[node].iter();
            CallGraphNode {
                function: context.lift_global(self.inner.bodies[node].function()),
                callees: used().filter(|it| it.calls > 0).map(|it| context.lift_global(it.global)).collect(),
                references: used().filter(|it| it.takes_address).map(|it| context.lift_global(it.global)).collect(),
                is_recursive: graph.is_recursive[node],
            }
        };
        graph.order.iter().map(|&node| describe(node as usize)).collect()
    }

    /// Runs a pass of your own on each defined function, `optnone` ones too, on all cores.
    ///
    /// If it fails on a function or leaves one invalid, the result is the error of the first such, and the whole module
    /// stays as it was.
    ///
    /// ```
    /// use truefold::{Flags, Module};
    ///
    /// let mut module = Module::read("define i8 @f(i8 %x) { %r = add nsw i8 %x, 1  ret i8 %r }")?;
    /// module.run_pass(|f| f.insts().into_iter().try_for_each(|inst| f.set_flags(inst, Flags::NONE)))?;
    /// assert!(module.to_string().contains("%r = add i8 %x, 1"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn run_pass(&mut self, pass: impl Fn(&mut Function<'_>) -> Result<()> + Sync) -> Result<()> {
        let edit = |body: &Body| {
            let mut copy = body.clone();
            let edited = Function::lend(self.id, &mut Editor::new(&self.inner.ctx, &mut copy), &pass);
            (edited.outcome.map(|has_changed| has_changed.then_some(copy)), edited.strings)
        };
        let (outcomes, strings): (Vec<_>, Vec<_>) = self.inner.bodies.par_iter().map(edit).unzip();
        let copies =
            outcomes.into_iter().collect::<Result<Vec<_>>>().inspect_err(|_| self.discard(&strings.concat()))?;
        for (body, copy) in self.change().bodies.iter_mut().zip(copies) {
            if let Some(copy) = copy {
                *body = copy;
            }
        }
        strings.into_iter().flatten().for_each(|string| self.list(string));
        self.inner.settle();
        Ok(())
    }

    pub(crate) fn body_of(&self, function: impl GlobalRef) -> Result<&Body> {
        let function = self.context().lower_global(function)?;
        self.inner.body(function).ok_or_else(|| invalid!("the module defines no function @{}", self.name_of(function)))
    }

    /// Disowns what a change that has failed made: these globals, and the addresses of its blocks.
    pub(super) fn discard(&mut self, globals: &[ir::Global]) {
        let ir::Module { ctx, bodies, .. } = &mut self.inner;
        globals.iter().for_each(|&global| ctx.retire_global(global));
        let labelled: Vec<&Body> = bodies.iter().filter(|body| body.has_labels()).collect();
        ctx.forget_blocks(|function, label| {
            !labelled.iter().any(|body| body.function() == function && body.labelled_block(label).is_some())
        });
    }
}
