//! What a pipeline does to one function, step by step.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::Facts;
use truefold_ir::{Body, Context, Editor, Inst, Type, Value};
use truefold_pipeline::{Observer, Pipeline, PipelineError, Step};
use truefold_text::LinePrinter;

use super::facts::describe;

/// A function's lines, each with what is known about its value.
pub type Listing = Vec<(String, String)>;

pub struct Story {
    pub name: String,
    pub before: Listing,
    pub steps: Vec<Change>,
    pub after: Listing,
    pub warnings: Vec<String>,
}

/// One step, and the instructions that it changed.
pub struct Change {
    pub name: String,
    pub about: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

impl Story {
    pub fn of(
        ctx: &Context,
        original: &Body,
        pipeline: &Pipeline,
        printer: &mut LinePrinter<'_>,
    ) -> Result<Self, PipelineError> {
        let mut body = with_numbers_as_names(ctx, original);
        let mut editor = Editor::new(ctx, &mut body);
        let heading = printer.heading(original);
        let mut narrator = Narrator { printer, heading, names: Names::default(), lines: FxHashMap::default(), read: 0 };
        let (before, mut steps) = (narrator.listing(&editor), Vec::new());
        let mut watch = |step: Step<'_>, editor: &Editor<'_>| {
            steps.push(narrator.change(step, editor));
            ControlFlow::Continue(())
        };
        let mut observer = Observer::new(&mut watch);
        pipeline.run_function(&mut editor, &mut observer)?;
        let warnings = observer.take_warnings(&editor);
        let name = String::from_utf8_lossy(ctx.global_name(original.function())).into_owned();
        Ok(Self { name, before, steps, after: narrator.listing(&editor), warnings })
    }
}

/// A copy in which each number is a name, so that a replacement takes it over as it does any name.
fn with_numbers_as_names(ctx: &Context, original: &Body) -> Body {
    let in_block = |block| std::iter::once(Value::from(block)).chain(original.insts(block).map(Value::from));
    let locals = original.args().chain(original.blocks().flat_map(in_block));
    let numbered = locals.filter(|&value| original.name(value).is_none() && original.type_of(ctx, value) != Type::VOID);
    let mut body = original.clone();
    numbered.enumerate().for_each(|(number, value)| body.set_name(value, number.to_string().as_bytes()));
    body
}

/// A value keeps the name that it was first shown with, and no two that are in the function share one.
#[derive(Default)]
struct Names {
    given: FxHashMap<Value, Vec<u8>>,
    holders: FxHashMap<Vec<u8>, Value>,
    made_up: usize,
}

impl Names {
    fn of(&mut self, editor: &Editor<'_>, value: Value) -> Vec<u8> {
        if let Some(name) = self.given.get(&value) {
            return name.clone();
        }
        let is_gone = |holder: &Value| holder.as_inst().is_some_and(|inst| editor.is_erased(inst));
        let made_up = std::iter::repeat_with(|| {
            self.made_up += 1;
            format!("new{}", self.made_up).into_bytes()
        });
        let mut candidates = editor.name(value).map(<[u8]>::to_vec).into_iter().chain(made_up);
        let name =
            candidates.find(|name| self.holders.get(name).is_none_or(is_gone)).expect("there is no end of names");
        self.holders.insert(name.clone(), value);
        self.given.insert(value, name.clone());
        name
    }
}

struct Narrator<'p, 'a> {
    printer: &'p mut LinePrinter<'a>,
    heading: String,
    names: Names,
    /// Each instruction as it was last shown.
    lines: FxHashMap<Inst, String>,
    /// How much of the editor's log has been read.
    read: usize,
}

impl Narrator<'_, '_> {
    fn line(&mut self, editor: &Editor<'_>, inst: Inst) -> String {
        // A string that a pass adds has no number until the module is written.
        self.printer.instruction(editor, inst, |value| self.names.of(editor, value)).replace("@<badref>", "@<new>")
    }

    fn listing(&mut self, editor: &Editor<'_>) -> Listing {
        let (mut facts, first) = (Facts::new(editor), editor.all_insts().next().expect("a function has a terminator"));
        let of_args = editor.args().filter_map(|arg| {
            let (name, known) = (self.names.of(editor, arg), describe(&mut facts, editor, arg, first));
            (!known.is_empty()).then(|| format!("{}: {known}", LinePrinter::local(&name)))
        });
        let mut listing = vec![(format!("{} {{", self.heading), of_args.collect::<Vec<_>>().join("; "))];
        for block in editor.blocks() {
            let label = LinePrinter::local(&self.names.of(editor, block.into()));
            listing.push((format!("{}:", &label[1..]), String::new()));
            for inst in editor.insts(block) {
                let line = self.line(editor, inst);
                listing.push((format!("  {line}"), describe(&mut facts, editor, inst.into(), inst)));
                self.lines.insert(inst, line);
            }
        }
        listing.push(("}".into(), String::new()));
        listing
    }

    fn change(&mut self, step: Step<'_>, editor: &Editor<'_>) -> Change {
        use truefold_ir::Change::*;
        let (mut removed, mut added, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for &entry in &editor.changes()[std::mem::replace(&mut self.read, editor.changes().len())..] {
            let (Inserted(inst) | Modified(inst) | Strengthened(inst) | Moved(inst) | Erased(inst)) = entry else {
                continue;
            };
            if !seen.insert(inst) {
                continue;
            }
            let new = (!editor.is_erased(inst)).then(|| self.line(editor, inst));
            let old = match &new {
                Some(new) => self.lines.insert(inst, new.clone()),
                None => self.lines.remove(&inst),
            };
            if old != new || matches!(entry, Moved(_)) {
                removed.extend(old.map(|line| (inst, line)));
                added.extend(new.map(|line| (inst, line)));
            }
        }
        // The log has no useful order. What has gone has no place left, so it goes by the order of its creation.
        removed.sort_unstable_by_key(|(inst, _)| inst.index());
        added.sort_by(|&(a, _), &(b, _)| {
            let [first, second] = [a, b].map(|inst| editor.block_of(inst).index());
            first.cmp(&second).then_with(|| editor.comes_before(b, a).cmp(&editor.comes_before(a, b)))
        });
        let [removed, added] = [removed, added].map(|lines| lines.into_iter().map(|(_, line)| line).collect());
        Change { name: step.name.into(), about: step.about.into(), removed, added }
    }
}
