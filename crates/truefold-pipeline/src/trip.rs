//! One function's way through the passes of a stage.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use truefold_ir::{AttrKind, Editor, Inst};
use truefold_optimize::{Callees, Finished, FunctionStore};
use truefold_transform::Observer;

use crate::PipelineError;
use crate::stage::{Action, AfterPass, FunctionStage, Pass};

/// The passes that know to keep a coroutine as LLVM's passes need it, until those have split it.
const COROUTINE_SAFE: [&str; 9] = [
    "dce",
    "early-cse",
    "instcombine",
    "instsimplify",
    "lower-constant-intrinsics",
    "lower-expect",
    "mem2reg",
    "simplifycfg",
    "sroa",
];

/// The nanoseconds that each pass of a stage has taken.
pub(crate) struct Clock(Vec<AtomicU64>);

impl Clock {
    pub fn new(stage: &FunctionStage) -> Self {
        Self(stage.passes.iter().map(|_| AtomicU64::new(0)).collect())
    }

    pub fn read(self, stage: &FunctionStage) -> Vec<(&'static str, Duration)> {
        stage
            .passes
            .iter()
            .zip(self.0)
            .map(|(pass, time)| (pass.step.name, Duration::from_nanos(time.into_inner())))
            .collect()
    }
}

/// The passes of a stage, and what they may see of other functions while they work on one.
pub struct Trip<'a> {
    pub(crate) stage: &'a FunctionStage,
    pub(crate) store: Option<(&'a FunctionStore<'a>, u32)>,
    pub(crate) clock: Option<&'a Clock>,
    pub(crate) after_pass: Option<&'a AfterPass<'a>>,
    /// What the first run came to see.
    pub(crate) callees: OnceCell<Callees<'a>>,
    /// Whether a pass was skipped because the function is expected to move into its caller.
    pub(crate) is_draft: Cell<bool>,
}

impl<'a> Trip<'a> {
    /// The trip of a function that sees no other, and is not watched.
    pub(crate) fn alone(stage: &'a FunctionStage) -> Self {
        Self { stage, store: None, clock: None, after_pass: None, callees: OnceCell::new(), is_draft: Cell::new(false) }
    }

    /// Takes the function through the passes. It may be run again on a copy, and then does the same.
    pub fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PipelineError> {
        let mut callees = self.store.map(|(store, node)| store.callees_of(node));
        // For each kind of pass, the length of the log when it last ended.
        let mut last_runs = vec![None; self.stage.passes.len()];
        let mut will_move = false;
        for round in 0..=self.stage.repeats {
            callees.iter().for_each(|callees| callees.annotate_calls(editor));
            let mut indirect = Vec::new();
            for (position, pass) in self.stage.passes.iter().enumerate() {
                if will_move && pass.skips_drafts {
                    self.is_draft.set(true);
                    continue;
                }
                let last_run = &mut last_runs[pass.first_alike];
                if *last_run == Some(editor.changes().len()) || observer.has_stopped() || !applies(pass, editor) {
                    continue;
                }
                let start = self.clock.map(|clock| (&clock.0[position], Instant::now()));
                match (&pass.action, *last_run) {
                    (Action::Transform(pass), None) => pass.run(editor, observer),
                    (Action::Transform(pass), Some(since)) => pass.resume(editor, observer, since),
                    (Action::Inline(inliner), _) => {
                        callees.iter_mut().for_each(|callees| inliner.run(editor, callees, observer));
                        will_move = callees.as_ref().is_some_and(|callees| inliner.expects_to_move(editor, callees));
                        indirect = if round < self.stage.repeats { indirect_calls(editor) } else { Vec::new() };
                        Ok(())
                    }
                }
                .map_err(|error| PipelineError::in_function(editor, error))?;
                *last_run = Some(editor.changes().len());
                start.inspect(|(total, start)| {
                    _ = total.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed)
                });
                observer.report(pass.step, editor);
                self.after_pass.inspect(|show| show(pass.step, editor));
            }
            let is_direct = |&call: &Inst| {
                editor.callee(editor.ctx, call).is_some_and(|it| !editor.ctx.global(it).is_declaration())
            };
            if !indirect.iter().any(is_direct) {
                break;
            }
        }
        callees.map(|callees| self.callees.set(callees));
        Ok(())
    }

    /// The finished functions that the passes could see, once they have run.
    pub fn callees(&self) -> Vec<Arc<Finished>> {
        self.callees.get().into_iter().flat_map(Callees::all).collect()
    }
}

fn applies(pass: &Pass, editor: &Editor<'_>) -> bool {
    let attrs = editor.ctx.fn_attrs(editor.function_attrs());
    match &pass.action {
        // It heeds `optnone` itself, since `alwaysinline` outranks that.
        Action::Inline(_) => true,
        Action::Transform(transform) if transform.is_required() => true,
        _ if attrs.has(AttrKind::PresplitCoroutine) && !COROUTINE_SAFE.contains(&pass.step.name) => false,
        _ => !attrs.has(AttrKind::OptNone),
    }
}

fn indirect_calls(editor: &Editor<'_>) -> Vec<Inst> {
    editor.all_insts().filter(|&inst| editor.opcode(inst).is_call() && !editor.operand(inst, 0).is_const()).collect()
}
