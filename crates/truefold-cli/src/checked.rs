//! `truefold opt --check`: validates what a pipeline did, and finds the step at fault.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use truefold_check::{Code, Validator, Verdict, Versions};
use truefold_ir::{Body, Context, Editor, Module};
use truefold_pipeline::{Observer, Pipeline, Step};

use crate::check::summary;
use crate::{Failure, output};

/// Compares each function of `module` with what it was before `pipeline` ran. It fails if one is wrong.
pub fn validate(
    module: &Module,
    originals: &[Body],
    pipeline: &Pipeline,
    validator: &Validator,
) -> Result<(), Failure> {
    let versions = Versions::of_bodies(originals, module);
    let pairs = versions.pairs().into_iter().filter_map(|pair| Some((pair.name, pair.before, pair.after?)));
    let changed: Vec<_> = pairs.filter(|&(_, before, after)| !versions.are_identical(before, after)).collect();
    let check = |&(_, before, after): &_| match validator.check_in(&versions, before, after) {
        Verdict::Wrong(story) => Verdict::Wrong(blame(&module.ctx, before, pipeline, validator).unwrap_or(story)),
        verdict => verdict,
    };
    let verdicts = output::in_parallel(&changed, check);
    let mut is_wrong = false;
    for (pair, verdict) in changed.iter().zip(&verdicts).filter(|(_, verdict)| matches!(verdict, Verdict::Wrong(_))) {
        output::warn(&format!("@{}: {verdict}", pair.0.escape_debug()));
        is_wrong = true;
    }
    warn_of_solver(&verdicts);
    output::warn(&format!("{} of {} functions changed: {}", changed.len(), originals.len(), summary(verdicts.iter())));
    if is_wrong { Err(Failure::new("a function was changed wrongly, so nothing is written")) } else { Ok(()) }
}

/// Tells of each way in which the solver broke down, once.
pub fn warn_of_solver(verdicts: &[Verdict]) {
    let failures = verdicts.iter().filter_map(Verdict::detail).filter(|detail| detail.starts_with("the solver `"));
    for failure in failures.collect::<BTreeSet<_>>() {
        output::warn(&format!("truefold: warning: {failure}"));
    }
}

/// The function after at most `count` steps, the number that were taken, and the last of them.
fn after_steps(ctx: &Context, original: &Body, pipeline: &Pipeline, count: usize) -> (Body, usize, String) {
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
        _ = pipeline.run_function(&mut Editor::new(ctx, &mut body), &mut Observer::new(&mut watch));
    }
    (snapshot.unwrap_or(body), taken, last)
}

/// Finds by bisection a step that takes a function from right to wrong, and describes it.
pub fn blame(ctx: &Context, original: &Body, pipeline: &Pipeline, validator: &Validator) -> Option<String> {
    let story =
        |before: &Body, after: &Body| match validator.check(Code { ctx, body: before }, Code { ctx, body: after }) {
            Verdict::Wrong(story) => Some(story),
            _ => None,
        };
    let (mut right, mut wrong) = (0, after_steps(ctx, original, pipeline, usize::MAX).1);
    while right + 1 < wrong {
        let middle = right.midpoint(wrong);
        let body = after_steps(ctx, original, pipeline, middle).0;
        *if story(original, &body).is_some() { &mut wrong } else { &mut right } = middle;
    }
    let ((before, ..), (after, _, step)) =
        (after_steps(ctx, original, pipeline, right), after_steps(ctx, original, pipeline, wrong));
    let story = story(&before, &after).or_else(|| story(original, &after))?;
    Some(format!("step {wrong} is at fault: {step}\n{story}"))
}
