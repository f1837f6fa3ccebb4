//! `loop-vectorize`: makes an innermost loop do several iterations at once, in the lanes of vectors.
//!
//! ```text
//! loop: %x = load i32, ptr %at                vector.body: %xs = load <8 x i32>, ptr %at
//!       %y = add i32 %x, 1                                 %ys = add <8 x i32> %xs, splat (i32 1)
//!       store i32 %y, ptr %at            =>                store <8 x i32> %ys, ptr %at
//!       %next = add i64 %i, 1                              %index.next = add i64 %index, 8
//!                                             loop:        ; as before, for the remainder
//! ```
//!
//! [`plan`] finds out whether that is legal, [`cost`] how many lanes pay, and [`skeleton`] and [`body`] write the new
//! loop. A vector may be wider than a register: the back end splits it, which interleaves the loop.
//!
//! It stops at a loop whose trip count is not known when it starts, and at calls, `switch`es, volatile or atomic
//! accesses, and addresses that do not advance by a constant. Each refusal is a remark that `truefold explain` shows.

mod accesses;
mod body;
mod carried;
mod cost;
mod dependences;
mod machine;
mod plan;
mod skeleton;
mod slp;
mod widths;

use truefold_analysis::memory::Aliases;
use truefold_ir::Editor;
use truefold_ir::metadata::Field;
use truefold_transform::Observer;

use crate::entry::{Entry, pass};
use crate::loops::shared::{LoopView, each_loop};
use crate::{Level, Tuning};
use cost::Wishes;
use machine::Machine;
use plan::Plan;

/// Whether the function runs on a vector unit that is known, and may use it.
pub(crate) fn has_vector_unit(editor: &Editor<'_>) -> bool {
    Machine::of(editor).is_ok()
}

pub(crate) const PASSES: &[Entry] = &[
    Entry {
        name: "loop-vectorize",
        about: "Makes innermost loops do several iterations at once, with vectors.",
        parameters: &["interleave-forced-only", "vectorize-forced-only"],
        build: |setup| {
            let settings = Settings {
                tuning: setup.tuning,
                only_if_asked: setup.parameters.is_on("vectorize-forced-only", false),
                interleaves: !setup.parameters.is_on("interleave-forced-only", false),
            };
            pass(move |editor, observer| run(editor, observer, settings))
        },
    },
    Entry {
        name: "slp-vectorizer",
        about: "Makes one operation on vectors of like operations that stand side by side.",
        parameters: &[],
        build: |setup| {
            let tuning = setup.tuning;
            pass(move |editor, _| slp::run(editor, tuning))
        },
    },
];

/// Why a loop stays as it is: the end of a sentence.
type Refusal = &'static str;

fn require(condition: bool, refusal: Refusal) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(refusal) }
}

#[derive(Clone, Copy)]
struct Settings {
    tuning: Tuning,
    only_if_asked: bool,
    interleaves: bool,
}

fn run(editor: &mut Editor<'_>, observer: &mut Observer<'_>, settings: Settings) {
    let (mut aliases, mut machine) = (Aliases::default(), None);
    each_loop(editor, |editor, view| {
        truefold_ir::require(view.forest.is_innermost(view.this) && !view.hints(editor).has("isvectorized"))?;
        let machine = *machine.get_or_insert_with(|| Machine::of(editor));
        let outcome = machine.and_then(|machine| vectorize(editor, view, &mut aliases, machine, settings));
        observer.remark(|| match outcome {
            Ok(lanes) => format!("{} was vectorized with {lanes} lanes", describe(editor, view)),
            Err(refusal) => format!("{} was not vectorized: {refusal}", describe(editor, view)),
        });
        Some(())
    });
}

fn describe(editor: &Editor<'_>, view: &LoopView) -> String {
    let line = |inst| Some(editor.ctx.node(editor.location(inst)?)?.number(Field::Line)).filter(|&line| line != 0);
    match (view.insts(editor).filter_map(line).min(), editor.name(view.header)) {
        (Some(line), _) => format!("the loop at line {line}"),
        (None, Some(name)) => format!("the loop at %{}", String::from_utf8_lossy(name)),
        (None, None) => "a loop".to_owned(),
    }
}

/// Returns the number of lanes.
fn vectorize(
    editor: &mut Editor<'_>,
    view: &LoopView,
    aliases: &mut Aliases,
    machine: Machine,
    settings: Settings,
) -> Result<u32, Refusal> {
    let (hints, level) = (view.hints(editor), settings.tuning.level_of(editor));
    let number = |name| hints.number(name).filter(|&it| it.is_power_of_two() && it <= 64).map(|it| it as u32);
    let (width, interleaving) = (number("vectorize.width"), number("interleave.count"));
    let is_asked = hints.has("vectorize.enable") || width.is_some();
    require(hints.number("vectorize.enable") != Some(0) && width != Some(1), "a hint forbids it")?;
    let only_if_asked = settings.only_if_asked || hints.wants_only_forced() || matches!(level, Level::O0 | Level::Oz);
    require(is_asked || !only_if_asked, "only loops with a hint are, at this level")?;
    let plan = Plan::new(editor, view, aliases, machine)?;
    let wishes = Wishes {
        is_asked,
        width,
        interleaving: interleaving.or((!settings.interleaves).then_some(1)),
        may_grow: level != Level::Os || is_asked,
        max_checks: settings.tuning.threshold("vectorize-checks", if is_asked { 64 } else { 10 }),
        usual_trips: settings.tuning.threshold("vectorize-trips", 256).max(4),
        worth: settings.tuning.threshold("vectorize-worth", 100),
    };
    let stages = cost::choose(editor, view, &plan, machine, &wishes)?;
    skeleton::build(editor, view, &plan, &stages).ok_or("it cannot be given a preheader")?;
    Ok(stages[0])
}
