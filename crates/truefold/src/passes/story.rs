//! What a pipeline does to one function, step by step.

use std::collections::hash_map::Entry;
use std::ops::ControlFlow;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::Facts;
use truefold_ir::{Block, Body, Context, Editor, Global, Inst, Module, Type, Value};
use truefold_pipeline::{Driver, Observer, PipelineError, Stage, Step, Trip};
use truefold_text::{LinePrinter, ModuleNumbers};

use super::facts::describe;
use super::inquest::{Finding, Inquest};
use super::{Pipeline, no_builtins};
use crate::Result;
use crate::error::invalid;

/// A function's lines, each with what is known about its value.
pub type Listing = Vec<(String, String)>;

/// What a pipeline does to one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Story {
    /// The function's name.
    pub name: String,
    /// What it was.
    pub before: Listing,
    /// Each step, in order.
    pub steps: Vec<Change>,
    /// What it has become.
    pub after: Listing,
    /// Why passes did or did not do something.
    pub remarks: Vec<String>,
}

/// One step, and the instructions that it changed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The name of the rule, the procedure or the pass.
    pub name: String,
    /// What that does, in a sentence.
    pub about: String,
    /// The instructions that are gone or have changed, as they were.
    pub removed: Vec<String>,
    /// Those that are new or have changed. One that has moved says from where to where, in a comment.
    pub added: Vec<String>,
}

impl crate::Module {
    /// Runs a pipeline, and tells what it does to each function, or to the one of this name.
    ///
    /// ```
    /// let mut module = truefold::Module::read("define i8 @f(i8 %x) { %r = mul i8 %x, 4  ret i8 %r }")?;
    /// let stories = module.explain(&truefold::passes::Pipeline::new("instcombine"), None)?;
    /// assert_eq!(stories[0].steps[0].added, ["%r = shl i8 %x, 2"]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn explain(&mut self, pipeline: &Pipeline, function: Option<&str>) -> Result<Vec<Story>> {
        self.stories(pipeline, function, None)
    }

    /// As [`Self::explain`]. The last remark of each story says whether a rule fired, and if not, why.
    ///
    /// ```
    /// let mut module = truefold::Module::read("define i8 @f(i8 %x, i8 %y) { %r = add i8 %x, %y  ret i8 %r }")?;
    /// let stories = module.explain_rule(&truefold::passes::Pipeline::new("instcombine"), None, "add_of_negation")?;
    /// assert!(stories[0].remarks[0].contains("is not sub(0, "));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn explain_rule(&mut self, pipeline: &Pipeline, function: Option<&str>, rule: &str) -> Result<Vec<Story>> {
        self.stories(pipeline, function, Some(rule))
    }

    fn stories(&mut self, pipeline: &Pipeline, function: Option<&str>, rule: Option<&str>) -> Result<Vec<Story>> {
        self.verify()?;
        let missing = |name| invalid!("the module defines no function @{name}");
        let chosen =
            function.map(|name| self.body_of(name).map(Body::function).map_err(|_| missing(name))).transpose()?;
        let marked = if pipeline.ignores_library { no_builtins::mark(self.rework()) } else { Vec::new() };
        let stories = tell(self, pipeline, chosen, rule);
        no_builtins::unmark(&mut self.inner, &marked);
        pipeline.check_rules().and(stories)
    }
}

fn tell(
    module: &mut crate::Module,
    pipeline: &Pipeline,
    chosen: Option<Global>,
    rule: Option<&str>,
) -> Result<Vec<Story>> {
    let forms = rule.map(|rule| pipeline.catalogue.forms_of(rule)).unwrap_or_default();
    if let Some(rule) = rule.filter(|_| forms.is_empty()) {
        return Err(invalid!(
            "there is no rule named `{rule}` to explain; procedures and the rules that work in place have none"
        ));
    }
    let stages = pipeline.build(module.id, &module.inner.ctx)?;
    let Module { ctx, bodies, .. } = module.rework();
    let order: Vec<Global> = bodies.iter().map(Body::function).collect();
    let stories: Mutex<FxHashMap<Global, (Story, Finding)>> = Mutex::default();
    bodies.iter_mut().for_each(|body| name_by_numbers(ctx, body));
    for stage in stages.stages() {
        let stage = match stage {
            Stage::Module(stage) => {
                stage.run(module.rework())?;
                continue;
            }
            Stage::Own(name) => {
                pipeline.run_own(name, module)?;
                continue;
            }
            Stage::Functions(stage) => stage,
        };
        // Lines are printed with the numbers that the module has, so it must hold still.
        stage.rehearse(module.rework(), |module, run| {
            let numbers = ModuleNumbers::new(module);
            let visit = |trip: &Trip<'_>, editor: &mut Editor<'_>| {
                if chosen.is_some_and(|chosen| chosen != editor.function()) {
                    return trip.run(editor, &mut Observer::default()).map(|()| Vec::new());
                }
                let mut inquest = Inquest::new(rule.unwrap_or_default(), &forms);
                let chapter = Story::of(trip, editor, &mut numbers.printer(), &mut inquest)?;
                match stories.lock().expect("no thread panics").entry(editor.function()) {
                    Entry::Occupied(place) => {
                        let (story, finding) = place.into_mut();
                        story.append(chapter);
                        *finding = inquest.finding.max(finding.clone());
                    }
                    Entry::Vacant(place) => _ = place.insert((chapter, inquest.finding)),
                }
                Ok(Vec::new())
            };
            run(Driver { visit: &visit, ..Driver::default() })
        })?;
        let warnings = stage.run(module.rework(), Driver::default())?.warnings;
        module.warnings.extend(warnings);
    }
    let mut stories = stories.into_inner().expect("no thread panics");
    let conclude = |(mut story, finding): (Story, Finding)| {
        story.remarks.extend(rule.map(|rule| finding.sentence(rule)));
        story
    };
    Ok(order.into_iter().filter_map(|function| stories.remove(&function)).map(conclude).collect())
}

impl Story {
    fn of(
        trip: &Trip<'_>,
        editor: &mut Editor<'_>,
        printer: &mut LinePrinter<'_>,
        inquest: &mut Inquest<'_>,
    ) -> Result<Self, PipelineError> {
        let heading = printer.heading(&signature_of(editor));
        let mut narrator = Narrator { printer, heading, names: Names::default(), lines: FxHashMap::default(), read: 0 };
        let (before, mut steps) = (narrator.listing(editor), Vec::new());
        inquest.survey(editor, &mut narrator);
        let mut watch = |step: Step<'_>, editor: &Editor<'_>| {
            inquest.follow(step, editor);
            steps.push(narrator.change(step, editor));
            ControlFlow::Continue(())
        };
        let mut observer = Observer::new(&mut watch);
        observer.keep_remarks();
        trip.run(editor, &mut observer)?;
        let remarks = observer.take_remarks();
        inquest.survey(editor, &mut narrator);
        let name = String::from_utf8_lossy(editor.ctx.global_name(editor.function())).into_owned();
        Ok(Self { name, before, steps, after: narrator.listing(editor), remarks })
    }

    fn append(&mut self, later: Self) {
        self.steps.extend(later.steps);
        self.remarks.extend(later.remarks);
        self.after = later.after;
    }
}

/// Makes each number a name, so that a replacement takes it over as it does any name.
fn name_by_numbers(ctx: &Context, body: &mut Body) {
    let in_block = |block| std::iter::once(Value::from(block)).chain(body.insts(block).map(Value::from));
    let locals = body.args().chain(body.blocks().flat_map(in_block));
    let numbered: Vec<_> =
        locals.filter(|&value| body.name(value).is_none() && body.type_of(ctx, value) != Type::VOID).collect();
    numbered.into_iter().enumerate().for_each(|(number, value)| body.set_name(value, number.to_string().as_bytes()));
}

/// A body with only the arguments, of which those that are named by numbers are numbered again.
fn signature_of(editor: &Editor<'_>) -> Body {
    let mut body = Body::new(editor.function(), &editor.args().map(|arg| editor.ty(arg)).collect::<Vec<_>>());
    for arg in editor.args() {
        editor.name(arg).filter(|name| !name.iter().all(u8::is_ascii_digit)).inspect(|name| body.set_name(arg, name));
    }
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

pub(super) struct Narrator<'p, 'a> {
    printer: &'p mut LinePrinter<'a>,
    heading: String,
    names: Names,
    /// Each instruction as it was last shown, and its block then.
    lines: FxHashMap<Inst, (String, Block)>,
    /// How much of the editor's log has been read.
    read: usize,
}

impl Narrator<'_, '_> {
    pub fn value(&mut self, editor: &Editor<'_>, value: Value) -> String {
        value
            .as_const()
            .map_or_else(|| LinePrinter::local(&self.names.of(editor, value)), |it| self.printer.constant(it))
    }

    pub fn line(&mut self, editor: &Editor<'_>, inst: Inst) -> String {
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
                self.lines.insert(inst, (line, block));
            }
        }
        listing.push(("}".into(), String::new()));
        listing
    }

    /// A comment on an instruction that has moved from a block.
    fn move_note(&mut self, editor: &Editor<'_>, inst: Inst, from: Block) -> String {
        let to = editor.block_of(inst);
        let mut name = |value: Value| LinePrinter::local(&self.names.of(editor, value));
        let place = match editor.insts_after(inst).next() {
            Some(next) if editor.ty(next) != Type::VOID => format!(", before {}", name(next.into())),
            Some(next) => format!(", before the {}", editor.opcode(next)),
            None => String::new(),
        };
        match from == to {
            true => format!(" ; moved within {}{place}", name(to.into())),
            false => format!(" ; moved from {} to {}{place}", name(from.into()), name(to.into())),
        }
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
            let new = editor.parent(inst).map(|block| (self.line(editor, inst), block));
            let old = match &new {
                Some(new) => self.lines.insert(inst, new.clone()),
                None => self.lines.remove(&inst),
            };
            if old != new || matches!(entry, Moved(_)) {
                let way = old.as_ref().zip(new.as_ref()).map(|(old, new)| (old.1, new.1));
                let way = way.filter(|(from, to)| from != to || matches!(entry, Moved(_)));
                let note = way.map(|(from, _)| self.move_note(editor, inst, from)).unwrap_or_default();
                removed.extend(old.map(|(line, _)| (inst, line)));
                added.extend(new.map(|(line, _)| (inst, line + &note)));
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
