//! Validating what each stage of a pipeline did, and finding the step at fault.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;

use rustc_hash::FxHashMap;
use truefold_check::{Callee, Pair, Verdict, Versions};
use truefold_ir::{self as ir, Body, Context, Editor, Global};
use truefold_pipeline::{Driver, Observer, Stage, Step, Trip};

use super::Validator;
use super::steps::{Chain, PassEnds, PassSteps, Run, StepCounts, is_small};
use crate::passes::{Listener, Pipeline, in_parallel};
use crate::{Error, Module, Result};

/// What the validator found while a pipeline ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Validation {
    /// The functions that have been through a stage, each counted once for each stage.
    pub function_count: usize,
    /// The verdict on each function that a stage changed, with its name. One that is wrong names the step at fault.
    pub verdicts: Vec<(String, Verdict)>,
    /// For each pass, what was found of its steps. One of a module pass is all that it did to a function.
    pub steps: BTreeMap<String, StepCounts>,
}

/// Watches the stages of one run.
pub(crate) struct Checker<'a> {
    validator: &'a truefold_check::Validator,
    pipeline: &'a Pipeline,
    progress: Option<Listener<'a>>,
    found: Validation,
}

impl<'a> Checker<'a> {
    pub fn new(validator: &'a Validator, pipeline: &'a Pipeline, progress: Option<Listener<'a>>) -> Self {
        Self { validator: &validator.0, pipeline, progress, found: Validation::default() }
    }

    pub fn finish(self) -> Validation {
        self.found
    }

    /// Has `run` take the module through the stage at `position`, and validates that. `run` says whether it may have changed.
    pub fn around(
        &mut self,
        stage: &Stage,
        position: usize,
        module: &mut Module,
        run: impl FnOnce(&mut Module) -> Result<bool>,
    ) -> Result<()> {
        // Such a pass changes no body.
        if matches!(stage, Stage::Module(stage) if stage.keeps_meanings()) {
            return run(module).map(drop);
        }
        let mut before = snapshot(&module.inner)?;
        if !run(module)? {
            return Ok(());
        }
        self.found.function_count += before.inner.bodies.len();
        let mut changes = self.compare(&before.inner, &module.inner, matches!(stage, Stage::Functions(_)));
        match stage {
            Stage::Module(stage) => self.count_whole(stage.step().name, &changes),
            Stage::Own(name) => self.count_whole(name, &changes),
            Stage::Functions(_) if changes.is_empty() => {}
            Stage::Functions(_) => self.retrace(&mut before, &module.inner, position, &mut changes)?,
        }
        let is_wrong = changes.iter().any(|change| matches!(change.verdict, Verdict::Wrong(_)));
        self.found.verdicts.extend(changes.into_iter().map(|change| (change.name, change.verdict)));
        if is_wrong { Err(Error::Wrong(Box::new(std::mem::take(&mut self.found)))) } else { Ok(()) }
    }

    /// Compares each function that has changed with what it was.
    fn compare(&self, before: &ir::Module, after: &ir::Module, keeps_globals: bool) -> Vec<Change> {
        let versions = Versions::new(before, after);
        let is_changed = |pair: &Pair<'_>| pair.after.is_some_and(|after| !versions.are_identical(pair.before, after));
        let changed: Vec<_> = versions.pairs().into_iter().filter(is_changed).collect();
        // The solver does more for a large function when it is asked about single steps.
        let quick = self.validator.without_solver();
        let check = |pair: &Pair<'_>| {
            let validator = if keeps_globals && !is_small(pair.before) { &quick } else { self.validator };
            Some(validator.check_in(&versions, pair.before, pair.after?))
        };
        let mut verdicts: Vec<_> = in_parallel(&changed, self.progress, check).into_iter().flatten().collect();
        if !keeps_globals {
            verdicts = versions.findings(&changed, verdicts).into_iter().map(|finding| finding.1).collect();
        }
        let change = |(pair, verdict): (Pair<'_>, _)| {
            let (function, result) = (pair.before.function(), pair.after.map(Body::function));
            Change { name: pair.name, function, result, verdict, has_gap: false }
        };
        changed.into_iter().zip(verdicts).map(change).collect()
    }

    /// Counts each function that a module pass has changed as one step.
    fn count_whole(&mut self, pass: &str, changes: &[Change]) {
        changes.iter().for_each(|change| self.found.steps.entry(pass.into()).or_default().add(&change.verdict, 1));
    }

    /// Runs the stage at `position` again on `before`, to judge its steps. That may prove a function, or find the step at
    /// fault. It also adds the functions that changed and then went, since their code lives on in their callers.
    fn retrace(
        &mut self,
        before: &mut Module,
        after: &ir::Module,
        position: usize,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let stages = self.pipeline.build(before.id, &before.inner.ctx)?;
        let Some(Stage::Functions(stage)) = stages.stages().get(position) else { return Ok(()) };
        let (validator, counts) = (self.validator, Mutex::new(&mut self.found.steps));
        let results: FxHashMap<_, _> = after.bodies.iter().map(|body| (body.function(), body)).collect();
        let pairs = Versions::new(&before.inner, after).pairs().into_iter();
        let gone: FxHashMap<_, _> =
            pairs.filter(|pair| pair.after.is_none()).map(|pair| (pair.before.function(), pair.name)).collect();
        let kept: FxHashMap<_, _> = changes.iter_mut().map(|it| (it.function, Mutex::new(it))).collect();
        let added = Mutex::new(Vec::new());
        let ends = PassEnds::default();
        // If a pass of the user's fails on the copy, the verdicts stay as they are.
        _ = stage.rehearse(&mut before.inner, |module, run| {
            let (versions, across) = (Versions::of_bodies(&module.bodies, module), Versions::new(module, after));
            let visit = |trip: &Trip<'_>, editor: &mut Editor<'_>| {
                let run: Run<'_> = &|editor, observer| trip.run(editor, observer);
                let function = editor.function();
                if !kept.contains_key(&function) && !gone.contains_key(&function) {
                    return run(editor, &mut Observer::default()).map(|()| Vec::new());
                }
                let (original, passes) = (Body::clone(editor), ends.run(editor, run)?);
                let finished = trip.callees();
                let callees =
                    finished.iter().map(|it| (it.body.function(), Callee { body: &it.body, attrs: it.attrs }));
                let (versions, callees) = (&versions, &callees.collect());
                let chain = Chain { validator, versions, callees, ctx: &module.ctx, original: &original, run };
                let found = if let Some(change) = kept.get(&function) {
                    let mut change = change.lock().expect("no thread panics");
                    let is_final = change.result.is_some_and(|result| across.are_identical(editor, results[&result]));
                    change.follow(&chain, passes, editor, is_final)
                } else if passes.is_empty() {
                    Vec::new()
                } else {
                    let quick = validator.without_solver();
                    let verdict =
                        if is_small(&original) { validator } else { &quick }.check_in(versions, &original, editor);
                    let mut change =
                        Change { name: gone[&function].clone(), function, result: None, verdict, has_gap: false };
                    let found = change.follow(&chain, passes, editor, true);
                    added.lock().expect("no thread panics").push(change);
                    found
                };
                let mut counts = counts.lock().expect("no thread panics");
                found
                    .iter()
                    .for_each(|(pass, verdict, count)| counts.entry(pass.clone()).or_default().add(verdict, *count));
                Ok(Vec::new())
            };
            run(Driver {
                visit: &visit,
                after_pass: Some(&|pass, editor| ends.note(pass, editor)),
                ..Driver::default()
            })
        });
        let mut added = added.into_inner().expect("no thread panics");
        added.sort_unstable_by_key(|change| change.function.index());
        changes.extend(added);
        Ok(())
    }
}

/// A function that a stage has changed.
struct Change {
    name: String,
    function: Global,
    /// Its handle after the stage, unless it is gone.
    result: Option<Global>,
    verdict: Verdict,
    /// Whether a step of one of its trips is not proved.
    has_gap: bool,
}

impl Change {
    /// Judges the steps of a trip that has led to `end`, and learns from them. `is_final` if the stage leaves it so.
    fn follow(
        &mut self,
        chain: &Chain<'_>,
        passes: Vec<PassSteps>,
        end: &Body,
        is_final: bool,
    ) -> Vec<(String, Verdict, usize)> {
        let found = chain.judge(passes, &self.verdict);
        let count = found.iter().map(|(.., count)| count).sum();
        if let Verdict::Wrong(story) = &mut self.verdict {
            let check = |before: &Body, after: &Body| chain.validator.check_in(chain.versions, before, after);
            *story = bisect(chain.ctx, chain.original, chain.run, &check).unwrap_or(std::mem::take(story));
        } else if !self.verdict.is_proved() && count > 0 {
            self.has_gap |= !found.iter().all(|(_, verdict, _)| verdict.is_proved()) || !chain.leads_to(count, end);
            if is_final && !self.has_gap {
                self.verdict = Verdict::Proved;
            }
        }
        found
    }
}

/// A copy of a module that shares nothing with it.
fn snapshot(module: &ir::Module) -> Result<Module> {
    let mut bytes = Vec::new();
    truefold_bitcode::write(module, &mut bytes)?;
    let mut copy = truefold_bitcode::read(&bytes).map_err(|error| Error::Read(error.to_string()))?;
    // Reading bitcode upgrades an old data layout, and functions under two layouts cannot be compared.
    copy.ctx.retarget(None, Some(module.ctx.layout().clone()));
    Ok(Module::around(copy))
}

/// The function after at most `count` steps, the number that were taken, and the last of them.
fn after_steps(ctx: &Context, original: &Body, run: Run<'_>, count: usize) -> (Body, usize, String) {
    let (mut body, mut snapshot, mut taken, mut last) = (original.clone(), None, 0, String::new());
    let mut watch = |step: Step<'_>, editor: &Editor<'_>| {
        taken += 1;
        if taken < count {
            return ControlFlow::Continue(());
        }
        (snapshot, last) = (Some(Body::clone(editor)), format!("{} ({})", step.name, step.about.trim_end_matches('.')));
        ControlFlow::Break(())
    };
    if count > 0 {
        // The same run has succeeded before.
        _ = run(&mut Editor::new(ctx, &mut body), &mut Observer::new(&mut watch));
    }
    (snapshot.unwrap_or(body), taken, last)
}

/// Finds a step that takes a function from right to wrong, and describes it.
pub(super) fn bisect(
    ctx: &Context,
    original: &Body,
    run: Run<'_>,
    check: &dyn Fn(&Body, &Body) -> Verdict,
) -> Option<String> {
    let story =
        |before: &Body, after: &Body| if let Verdict::Wrong(story) = check(before, after) { Some(story) } else { None };
    let (mut right, mut wrong) = (0, after_steps(ctx, original, run, usize::MAX).1);
    while right + 1 < wrong {
        let middle = right.midpoint(wrong);
        let body = after_steps(ctx, original, run, middle).0;
        *if story(original, &body).is_some() { &mut wrong } else { &mut right } = middle;
    }
    let ((before, ..), (after, _, step)) =
        (after_steps(ctx, original, run, right), after_steps(ctx, original, run, wrong));
    let story = story(&before, &after).or_else(|| story(original, &after))?;
    Some(format!("step {wrong} is at fault: {step}\n{story}"))
}
