//! What a pass is, and how it reports its steps.

use std::ops::ControlFlow;

use truefold_ir::Editor;

/// A transformation of one function at a time. Functions go through it on many threads at once.
pub trait FunctionPass: Send + Sync {
    /// Transforms one function. A pass that works in named steps reports each to `observer`.
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError>;

    /// Transforms a function that this pass has been through before, when the editor's log was `_since` entries long.
    fn resume(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, _since: usize) -> Result<(), PassError> {
        self.run(editor, observer)
    }

    /// Whether it must run even on an `optnone` function, as a lowering must.
    fn is_required(&self) -> bool {
        false
    }
}

/// Why a pass could not do its work on a function.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PassError(pub String);

/// A change that a pass has just made.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The name of the rule or procedure, or else of the pass.
    pub name: &'a str,
    /// What it does, in a sentence.
    pub about: &'a str,
}

type Watch<'a> = &'a mut dyn FnMut(Step<'_>, &Editor<'_>) -> ControlFlow<()>;

/// Watches the steps that passes take on one function, and may stop them. The default watches nothing.
#[derive(Default)]
pub struct Observer<'a> {
    watch: Option<Watch<'a>>,
    stopped: bool,
    /// The length of the editor's log at the last step.
    seen: usize,
    warnings: Vec<String>,
    remarks: Option<Vec<String>>,
}

impl<'a> Observer<'a> {
    /// An observer that calls `watch` after each step, when the function is valid IR.
    pub fn new(watch: Watch<'a>) -> Self {
        Self { watch: Some(watch), ..Self::default() }
    }

    /// Reports a step, if the function has changed since the last.
    #[inline]
    pub fn report(&mut self, step: Step<'_>, editor: &Editor<'_>) {
        if let Some(watch) = &mut self.watch
            && std::mem::replace(&mut self.seen, editor.changes().len()) != self.seen
            && !self.stopped
        {
            self.stopped = watch(step, editor).is_break();
        }
    }

    /// Whether anyone listens to reports.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    /// Notes that a pass did less than it should have. The function is right all the same.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Has remarks kept from now on.
    pub fn keep_remarks(&mut self) {
        self.remarks.get_or_insert_default();
    }

    /// Says why a pass did or did not do something. The sentence is made only if someone listens.
    pub fn remark(&mut self, sentence: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(sentence());
        }
    }

    /// The remarks since they were last taken.
    pub fn take_remarks(&mut self) -> Vec<String> {
        self.remarks.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The warnings so far, each with the name of the editor's function.
    pub fn take_warnings(&mut self, editor: &Editor<'_>) -> Vec<String> {
        let name = || String::from_utf8_lossy(editor.ctx.global_name(editor.function()));
        self.warnings.drain(..).map(|warning| format!("in function @{}: {warning}", name())).collect()
    }

    /// Whether no more steps are wanted.
    #[inline]
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }
}
