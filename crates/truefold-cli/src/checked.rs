//! `truefold opt --check`: validates what each stage of a pipeline did, and finds the step at fault.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

use truefold_check::{Code, Validator, Verdict, Versions};
use truefold_ir::{Body, Context, Editor, Module};
use truefold_pipeline::{Driver, Observer, Pipeline, PipelineError, Stage, Step, Trip};

use crate::check::summary;
use crate::{Failure, output};

/// Builds the pipeline that is being checked for any copy of the module.
pub type Rebuild<'a> = &'a dyn Fn(&Context) -> Result<Pipeline, PipelineError>;

/// The verdicts on the stages so far.
pub struct Checker<'a> {
    validator: Validator,
    rebuild: Rebuild<'a>,
    /// The functions that have been through a stage, each counted once for each stage.
    functions: usize,
    verdicts: Vec<Verdict>,
    /// The module passes that changed functions in ways which are right only in their module.
    unchecked: BTreeSet<&'static str>,
}

impl<'a> Checker<'a> {
    pub fn new(validator: Validator, rebuild: Rebuild<'a>) -> Self {
        Self { validator, rebuild, functions: 0, verdicts: Vec::new(), unchecked: BTreeSet::new() }
    }

    /// A copy of a module that shares nothing with it.
    pub fn snapshot(module: &Module) -> Result<Module, Failure> {
        let mut bytes = Vec::new();
        truefold_bitcode::write(module, &mut bytes)?;
        Ok(truefold_bitcode::read(&bytes)?)
    }

    pub fn leave_out(&mut self, pass: &'static str) {
        self.unchecked.insert(pass);
    }

    /// Compares each function with what it was before the stage at `position`. It fails if one is wrong.
    pub fn validate(&mut self, mut before: Module, after: &Module, position: usize) -> Result<(), Failure> {
        let versions = Versions::new(&before, after);
        let pairs = versions.pairs().into_iter().filter_map(|pair| Some((pair.name, pair.before, pair.after?)));
        let changed: Vec<_> = pairs.filter(|&(_, before, after)| !versions.are_identical(before, after)).collect();
        let verdicts =
            output::in_parallel(&changed, |&(_, before, after)| self.validator.check_in(&versions, before, after));
        let with_story = |((name, body, _), verdict): (&(String, &Body, _), &Verdict)| match verdict {
            Verdict::Wrong(story) => Some((name.clone(), body.function(), Mutex::new(story.clone()))),
            _ => None,
        };
        let wrong: Vec<_> = changed.iter().zip(&verdicts).filter_map(with_story).collect();
        self.functions += before.bodies.len();
        self.verdicts.extend(verdicts);
        if wrong.is_empty() {
            return Ok(());
        }
        if let Some(Stage::Functions(stage)) = (self.rebuild)(&before.ctx)?.stages().get(position) {
            let validator = &self.validator;
            stage.rehearse(&mut before, |module, run| {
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
            })?;
        }
        for (name, _, story) in wrong {
            output::warn(&format!("@{}: {}", name.escape_debug(), Verdict::Wrong(story.into_inner()?)));
        }
        self.report();
        Err(Failure::new("a function was changed wrongly, so nothing is written"))
    }

    /// Prints the counts of the verdicts.
    pub fn report(&self) {
        warn_of_solver(&self.verdicts);
        output::warn(&format!(
            "{} of {} functions changed: {}",
            self.verdicts.len(),
            self.functions,
            summary(self.verdicts.iter())
        ));
        if !self.unchecked.is_empty() {
            let names: Vec<_> = self.unchecked.iter().copied().collect();
            output::warn(&format!("not checked, since they rely on the whole module: {}", names.join(", ")));
        }
    }
}

/// Tells of each way in which the solver broke down, once.
pub fn warn_of_solver(verdicts: &[Verdict]) {
    let failures = verdicts.iter().filter_map(Verdict::detail).filter(|detail| detail.starts_with("the solver `"));
    for failure in failures.collect::<BTreeSet<_>>() {
        output::warn(&format!("truefold: warning: {failure}"));
    }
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
fn bisect(ctx: &Context, original: &Body, run: Run<'_>, check: &dyn Fn(&Body, &Body) -> Verdict) -> Option<String> {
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

/// [`bisect`] for one function on its own.
pub fn blame(ctx: &Context, original: &Body, pipeline: &Pipeline, validator: &Validator) -> Option<String> {
    let check = |before: &Body, after: &Body| validator.check(Code { ctx, body: before }, Code { ctx, body: after });
    bisect(ctx, original, &|editor, observer| pipeline.run_function(editor, observer), &check)
}
