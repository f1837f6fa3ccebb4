//! What a pipeline does to one function, step by step.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::Facts;
use truefold_ir::{Editor, Inst, Value};
use truefold_passes::{Observer, Pipeline, PipelineError, Step};
use truefold_text::{Printer, with_printer};

/// A function's lines, each with what is known about its value.
pub type Listing = Vec<(String, String)>;

pub struct Story {
    pub name: String,
    pub before: Listing,
    pub steps: Vec<Change>,
    pub after: Listing,
}

/// One step, and the instructions that it changed.
pub struct Change {
    pub name: String,
    pub about: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

impl Story {
    pub fn of(editor: &mut Editor<'_>, pipeline: &Pipeline) -> Result<Self, PipelineError> {
        let mut narrator = Narrator::default();
        let (before, mut steps) = (narrator.listing(editor), Vec::new());
        narrator.has_begun = true;
        let mut watch = |step: Step<'_>, editor: &Editor<'_>| {
            steps.push(narrator.change(step, editor));
            ControlFlow::Continue(())
        };
        pipeline.run_function(editor, &mut Observer::new(&mut watch))?;
        let name = String::from_utf8_lossy(editor.ctx.global_name(editor.function())).into_owned();
        Ok(Self { name, before, steps, after: narrator.listing(editor) })
    }
}

/// Spells instructions so that a value with no name keeps its number from step to step.
#[derive(Default)]
struct Narrator {
    /// Whether the function has left the form that the user wrote.
    has_begun: bool,
    numbers: FxHashMap<Value, String>,
    /// Each instruction as it was last shown.
    lines: FxHashMap<Inst, String>,
    /// How much of the editor's log has been read.
    read: usize,
}

impl Narrator {
    fn spelling(&mut self, printer: &mut Printer<'_>, editor: &Editor<'_>, value: Value) -> String {
        if editor.name(value).is_some() {
            return printer.value(value);
        }
        let fresh = if self.has_begun { format!("%new{}", self.numbers.len()) } else { printer.value(value) };
        self.numbers.entry(value).or_insert(fresh).clone()
    }

    fn line(&mut self, printer: &mut Printer<'_>, editor: &Editor<'_>, inst: Inst) -> String {
        let result = (editor.ty(inst) != truefold_ir::Type::VOID).then_some(inst.into());
        let unnamed =
            editor.operands(inst).iter().copied().chain(result).filter(|&v| !v.is_const() && editor.name(v).is_none());
        let renamed: FxHashMap<_, _> =
            unnamed.map(|value| (printer.value(value), self.spelling(printer, editor, value))).collect();
        let text = printer.instruction(inst);
        let words = text.split_inclusive([' ', ',', ')', ']', '(', '\n']).map(|word| {
            let (name, end) = word.split_at(word.trim_end_matches([' ', ',', ')', ']', '(', '\n']).len());
            renamed.get(name).map_or(word.into(), |stable| format!("{stable}{end}"))
        });
        // Metadata is numbered anew at each step, so its numbers would only show changes that are none.
        let line: String = words.collect();
        line.split(", !").next().unwrap_or_default().into()
    }

    fn listing(&mut self, editor: &Editor<'_>) -> Listing {
        let mut facts = Facts::new(editor);
        with_printer(editor.ctx, editor, |printer| {
            let mut listing = Listing::new();
            for block in editor.blocks() {
                listing.push((format!("{}:", &self.spelling(printer, editor, block.into())[1..]), String::new()));
                for inst in editor.insts(block) {
                    let line = self.line(printer, editor, inst);
                    listing.push((format!("  {line}"), super::facts::describe(&mut facts, editor, inst)));
                    self.lines.insert(inst, line);
                }
            }
            listing
        })
    }

    fn change(&mut self, step: Step<'_>, editor: &Editor<'_>) -> Change {
        use truefold_ir::Change::*;
        let mut change =
            Change { name: step.name.into(), about: step.about.into(), removed: Vec::new(), added: Vec::new() };
        let log = &editor.changes()[std::mem::replace(&mut self.read, editor.changes().len())..];
        let mut seen = FxHashSet::default();
        with_printer(editor.ctx, editor, |printer| {
            for &entry in log {
                let (Inserted(inst) | Modified(inst) | Strengthened(inst) | Moved(inst) | Erased(inst)) = entry else {
                    continue;
                };
                if !seen.insert(inst) {
                    continue;
                }
                let new = (!editor.is_erased(inst)).then(|| self.line(printer, editor, inst));
                let old = match &new {
                    Some(new) => self.lines.insert(inst, new.clone()),
                    None => self.lines.remove(&inst),
                };
                if old != new || matches!(entry, Moved(_)) {
                    change.removed.extend(old);
                    change.added.extend(new);
                }
            }
        });
        change
    }
}
