//! Verdicts on the steps that passes take in one function.
//!
//! Steps are judged in runs. What a whole pass did is tried first. A run that is not proved is halved until the steps that
//! are in the way stand alone, and the proofs of the others form a chain.

use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use truefold_check::{Callees, Validator, Verdict, Versions};
use truefold_ir::{Body, Context, Editor, Global};
use truefold_pipeline::{Observer, PipelineError, Step};

/// Any other function is not run whole for each pass, nor given whole to the solver: that takes long, and seldom gives a proof.
pub(super) fn is_small(body: &Body) -> bool {
    body.all_insts().nth(40).is_none()
}

/// How many steps of a pass got each verdict. One that is not proved has that of its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepCounts {
    /// Those that are right on every input.
    pub proved: usize,
    /// Those that were right on each input that was tried.
    pub tested: usize,
    /// The others.
    pub undecided: usize,
}

impl StepCounts {
    pub(super) fn add(&mut self, verdict: &Verdict, count: usize) {
        *match verdict {
            _ if verdict.is_proved() => &mut self.proved,
            Verdict::Tested(_) => &mut self.tested,
            _ => &mut self.undecided,
        } += count;
    }
}

/// Takes a function through some passes. It does the same each time.
pub(super) type Run<'a> = &'a dyn Fn(&mut Editor<'_>, &mut Observer<'_>) -> Result<(), PipelineError>;

/// A pass, and the numbers of the steps that it took.
pub(super) type PassSteps = (String, Range<usize>);

/// For each function that is being watched, each pass so far, with the length of the editor's log at its end.
#[derive(Default)]
pub(super) struct PassEnds(Mutex<FxHashMap<Global, Vec<(String, usize)>>>);

impl PassEnds {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<Global, Vec<(String, usize)>>> {
        self.0.lock().expect("no thread panics")
    }

    /// To be called after each pass.
    pub fn note(&self, pass: Step<'_>, editor: &Editor<'_>) {
        if let Some(ends) = self.lock().get_mut(&editor.function()) {
            ends.push((pass.name.into(), editor.changes().len()));
        }
    }

    /// Takes a function through `run`, and gives the passes that took steps.
    pub fn run(&self, editor: &mut Editor<'_>, run: Run<'_>) -> Result<Vec<PassSteps>, PipelineError> {
        let mut lengths = Vec::new();
        let mut watch = |_: Step<'_>, editor: &Editor<'_>| {
            lengths.push(editor.changes().len());
            ControlFlow::Continue(())
        };
        self.lock().insert(editor.function(), Vec::new());
        run(editor, &mut Observer::new(&mut watch))?;
        let (ends, mut start) = (self.lock().remove(&editor.function()).unwrap_or_default(), 0);
        let steps = |(pass, length)| {
            let end = lengths.partition_point(|&it| it <= length);
            (pass, std::mem::replace(&mut start, end)..end)
        };
        Ok(ends.into_iter().map(steps).filter(|pass| !pass.1.is_empty()).collect())
    }
}

/// The steps that `run` takes from `original` on.
pub(super) struct Chain<'a> {
    pub validator: &'a Validator,
    pub versions: &'a Versions<'a>,
    pub callees: &'a Callees<'a>,
    pub ctx: &'a Context,
    pub original: &'a Body,
    pub run: Run<'a>,
}

impl Chain<'_> {
    /// The passes, each with a verdict and the number of its steps that get it, given the verdict on all steps together.
    pub fn judge(&self, passes: Vec<PassSteps>, whole: &Verdict) -> Vec<(String, Verdict, usize)> {
        let runs: Vec<_> = passes.iter().map(|pass| pass.1.clone()).collect();
        let verdicts = match whole.is_proved() || runs.len() == 1 {
            true => vec![whole.clone(); runs.len()],
            false => self.across(&runs, |before, after| self.judge_pass(before, after, whole)),
        };
        // A pass of the user's may do less the second time.
        let missing = std::iter::repeat(Verdict::Unknown("the pass did not do the same again".into()));
        let verdicts: Vec<_> = verdicts.into_iter().chain(missing).take(runs.len()).collect();
        let mut open: Vec<_> = runs.into_iter().zip(&verdicts).filter(|it| !it.1.is_proved()).map(|it| it.0).collect();
        let (quick, mut alone) = (self.validator.without_solver(), Vec::new());
        while !open.is_empty() {
            alone.extend(open.extract_if(.., |run| run.len() == 1));
            let halves =
                |run: Range<usize>| [run.start..run.start.midpoint(run.end), run.start.midpoint(run.end)..run.end];
            open = self.unproved(&quick, open.into_iter().flat_map(halves).collect());
        }
        alone.sort_unstable_by_key(|step| step.start);
        let unproved: Vec<_> = self.unproved(self.validator, alone).into_iter().map(|step| step.start).collect();
        let counts = |((pass, run), verdict): (PassSteps, Verdict)| {
            let left = unproved.iter().filter(|step| run.contains(step)).count();
            [(pass.clone(), Verdict::Proved, run.len() - left), (pass, verdict, left)]
        };
        passes.into_iter().zip(verdicts).flat_map(counts).filter(|it| it.2 > 0).collect()
    }

    /// The runs that induction does not prove.
    fn unproved(&self, validator: &Validator, mut runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
        let proves =
            |before: &Body, after: &Body| validator.proves_with_callees(self.versions, self.callees, before, after);
        let mut proofs = self.across(&runs, proves).into_iter();
        runs.retain(|_| proofs.next() != Some(true));
        runs
    }

    /// The verdict on what one pass did. If that is not proved, it was still tested with all the others.
    fn judge_pass(&self, before: &Body, after: &Body, whole: &Verdict) -> Verdict {
        let is_proved = self.validator.without_solver().proves_with_callees(self.versions, self.callees, before, after)
            || is_small(before) && is_small(after) && self.validator.check_in(self.versions, before, after).is_proved();
        if is_proved { Verdict::Proved } else { whole.clone() }
    }

    /// Whether this many steps make all the change from the original to `result`.
    pub fn leads_to(&self, count: usize, result: &Body) -> bool {
        let all = 0..count;
        self.across(&[all], |_, last| self.versions.are_identical(last, result)) == [true]
    }

    /// What `judge` says of the function before and after each of some runs of steps, which are in order.
    fn across<T>(&self, runs: &[Range<usize>], judge: impl Fn(&Body, &Body) -> T) -> Vec<T> {
        let (mut found, mut taken, mut before) = (Vec::new(), 0, self.original.clone());
        let mut watch = |_: Step<'_>, editor: &Editor<'_>| {
            taken += 1;
            if runs[found.len()].end == taken {
                found.push(judge(&before, editor));
            }
            match runs.get(found.len()) {
                Some(next) if next.start == taken => before.clone_from(editor),
                Some(_) => {}
                None => return ControlFlow::Break(()),
            }
            ControlFlow::Continue(())
        };
        if !runs.is_empty() {
            // The same run has succeeded before.
            _ = (self.run)(&mut Editor::new(self.ctx, &mut self.original.clone()), &mut Observer::new(&mut watch));
        }
        found
    }
}
