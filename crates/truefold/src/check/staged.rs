//! Validating what each stage of a pipeline did, and finding the step at fault.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

use truefold_check::{Verdict, Versions};
use truefold_ir::{self as ir, Body, Context, Editor};
use truefold_pipeline::{Driver, Observer, PipelineError, Stage, Step, Trip};

use super::Validator;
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
    /// The module passes that were not checked, since their changes are right only in their module.
    pub unchecked: BTreeSet<&'static str>,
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
        if let Stage::Module(stage) = stage {
            let is_unchecked = run(module)? && !stage.keeps_meanings();
            self.found.unchecked.extend(is_unchecked.then_some(stage.step().name));
            return Ok(());
        }
        let before = snapshot(&module.inner)?;
        run(module)?;
        self.validate(before, &module.inner, position)
    }

    /// Compares each function with what it was before the stage at `position`. It fails if one is wrong.
    fn validate(&mut self, mut before: Module, after: &ir::Module, position: usize) -> Result<()> {
        let versions = Versions::new(&before.inner, after);
        let pairs = versions.pairs().into_iter().filter_map(|pair| Some((pair.name, pair.before, pair.after?)));
        let changed: Vec<_> = pairs.filter(|&(_, before, after)| !versions.are_identical(before, after)).collect();
        let check = |&(_, before, after): &(_, _, _)| self.validator.check_in(&versions, before, after);
        let mut wrong = Vec::new();
        for (verdict, (name, body, _)) in in_parallel(&changed, self.progress, check).into_iter().zip(changed) {
            match verdict {
                Verdict::Wrong(story) => wrong.push((name, body.function(), Mutex::new(story))),
                verdict => self.found.verdicts.push((name, verdict)),
            }
        }
        self.found.function_count += before.inner.bodies.len();
        if wrong.is_empty() {
            return Ok(());
        }
        let stages = self.pipeline.build(before.id, &before.inner.ctx)?;
        if let Some(Stage::Functions(stage)) = stages.stages().get(position) {
            let validator = self.validator;
            // If a pass of the user's fails on the copy, the stories stay as they are.
            _ = stage.rehearse(&mut before.inner, |module, run| {
                let versions = Versions::of_bodies(&module.bodies, module);
                let visit = |trip: &Trip<'_>, editor: &mut Editor<'_>| {
                    let original =
                        wrong.iter().find(|it| it.1 == editor.function()).map(|it| (Body::clone(editor), &it.2));
                    trip.run(editor, &mut Observer::default())?;
                    if let Some((original, story)) = original {
                        let check = |before: &Body, after: &Body| validator.check_in(&versions, before, after);
                        let found =
                            bisect(&module.ctx, &original, &|editor, observer| trip.run(editor, observer), &check);
                        if let Some(found) = found {
                            *story.lock().expect("no thread panics") = found;
                        }
                    }
                    Ok(Vec::new())
                };
                run(Driver { visit: &visit, ..Driver::default() })
            });
        }
        let told = wrong
            .into_iter()
            .map(|(name, _, story)| (name, Verdict::Wrong(story.into_inner().expect("no thread panics"))));
        self.found.verdicts.extend(told);
        Err(Error::Wrong(Box::new(std::mem::take(&mut self.found))))
    }
}

/// A copy of a module that shares nothing with it.
fn snapshot(module: &ir::Module) -> Result<Module> {
    let mut bytes = Vec::new();
    truefold_bitcode::write(module, &mut bytes)?;
    truefold_bitcode::read(&bytes).map(Module::around).map_err(|error| Error::Read(error.to_string()))
}

type Run<'a> = &'a dyn Fn(&mut Editor<'_>, &mut Observer<'_>) -> Result<(), PipelineError>;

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
