//! Why one rule did not fire in a function.

use truefold_analysis::Facts;
use truefold_ir::{Change, Editor, Inst, Value};
use truefold_pipeline::{Fit, Form, Nearness, Step};

use super::story::Narrator;

/// What can be said of a rule in one function. The greater tells more.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Finding {
    /// No instruction has the operator that its pattern begins with.
    Absent,
    /// It came so near to an instruction.
    Missed {
        nearness: Nearness,
        line: String,
        obstacle: String,
    },
    /// It applied to an instruction, but another step came first.
    Overtaken {
        line: String,
        step: String,
    },
    Fired,
}

impl Finding {
    pub fn sentence(&self, rule: &str) -> String {
        match self {
            Self::Absent => {
                format!("{rule} did not fire: no instruction has the operator that its pattern begins with")
            }
            Self::Missed { nearness: Nearness::Applies, line, .. } => {
                format!("{rule} did not fire: it applies to `{line}`, but is turned off, or no instcombine came after")
            }
            Self::Missed { line, obstacle, .. } => {
                format!("{rule} did not fire: it came nearest at `{line}`, where {obstacle}")
            }
            Self::Overtaken { line, step } => format!(
                "{rule} did not fire: it applied to `{line}`, but {step} changed that first. \
                 Write the pattern in the form that {step} leaves, or give the rule a higher priority"
            ),
            Self::Fired => format!("{rule} fired"),
        }
    }
}

/// Follows one rule through the steps in one function.
pub(super) struct Inquest<'a> {
    rule: &'a str,
    forms: &'a [&'a Form],
    /// The instructions that it applies to, as they were shown, each with the values that it matches there.
    chances: Vec<(String, Vec<Value>)>,
    /// How much of the editor's log has been read.
    read: usize,
    pub finding: Finding,
}

impl<'a> Inquest<'a> {
    pub fn new(rule: &'a str, forms: &'a [&'a Form]) -> Self {
        Self { rule, forms, chances: Vec::new(), read: 0, finding: Finding::Absent }
    }

    /// Tries the rule on each instruction.
    pub fn survey(&mut self, editor: &Editor<'_>, narrator: &mut Narrator<'_, '_>) {
        let mut facts = Facts::new(editor);
        for (inst, form) in editor.all_insts().flat_map(|inst| self.forms.iter().map(move |form| (inst, form))) {
            let Some(fit) = Fit::of(form, editor, &mut facts, inst, &mut |value| narrator.value(editor, value)) else {
                continue;
            };
            let line = narrator.line(editor, inst);
            if fit.nearness == Nearness::Applies {
                let parts = form.nodes.iter().zip(fit.matched).filter(|(node, _)| node.operator().is_some());
                self.chances.push((line.clone(), parts.map(|(_, value)| value).collect()));
            }
            self.note(Finding::Missed { nearness: fit.nearness, line, obstacle: fit.obstacle });
        }
    }

    /// To be called after each step.
    pub fn follow(&mut self, step: Step<'_>, editor: &Editor<'_>) {
        if step.name == self.rule {
            self.note(Finding::Fired);
        }
        let changes = &editor.changes()[std::mem::replace(&mut self.read, editor.changes().len())..];
        let is_changed =
            |inst: Inst| changes.contains(&Change::Modified(inst)) || changes.contains(&Change::Erased(inst));
        let lost =
            self.chances.iter().find(|(_, parts)| parts.iter().filter_map(|part| part.as_inst()).any(is_changed));
        if let Some((line, _)) = lost {
            self.note(Finding::Overtaken { line: line.clone(), step: step.name.into() });
            self.chances.clear();
        }
    }

    fn note(&mut self, finding: Finding) {
        if finding > self.finding {
            self.finding = finding;
        }
    }
}
