//! Tells the story of a counterexample.

use std::fmt::Write;

use truefold_text::with_printer;

use super::claim::{Difference, Runs};
use crate::machine::{Code, Machine};
use crate::show::{Viewer, one_line, place_text};
use crate::term::Model;

/// The most instructions of one side that are shown.
const MAX_STEPS: usize = 200;

/// The first difference, the inputs, and each instruction's value on both sides.
pub fn describe(runs: &Runs<'_, '_>, codes: [Code<'_>; 2], model: Model) -> String {
    let mut viewer = Viewer { model };
    let mut text = first_difference(runs, codes, &mut viewer);
    let Code { ctx, body } = codes[1];
    if !runs.args.is_empty() {
        text += "\ninputs:";
    }
    with_printer(ctx, body, |printer| {
        for (arg, lanes) in body.args().zip(&runs.args) {
            _ = write!(text, "\n  {} = {}", printer.typed_value(arg), viewer.lanes(ctx, body.type_of(ctx, arg), lanes));
        }
    });
    for (side, title) in ["before", "after"].into_iter().enumerate() {
        _ = write!(text, "\n{title}:");
        trace(&mut text, &runs.machines[side], codes[side], &mut viewer);
        if !runs.results[side].is_empty()
            && viewer.holds(runs.machines[side].is_here() & !runs.machines[side].undefined())
        {
            _ = write!(text, "\n  returns {}", result(runs, codes, side, &mut viewer));
        }
    }
    text
}

fn result(runs: &Runs<'_, '_>, codes: [Code<'_>; 2], side: usize, viewer: &mut Viewer) -> String {
    let Code { ctx, body } = codes[side];
    viewer.lanes(ctx, ctx.signature(ctx.global(body.function()).ty).result(), &runs.results[side])
}

fn trace(text: &mut String, machine: &Machine<'_, '_>, Code { ctx, body }: Code<'_>, viewer: &mut Viewer) {
    let steps: Vec<_> = machine.trace.iter().filter(|step| viewer.holds(step.path)).collect();
    let skipped = steps.len().saturating_sub(MAX_STEPS);
    if skipped > 0 {
        _ = write!(text, "\n  ({skipped} earlier steps)");
    }
    with_printer(ctx, body, |printer| {
        for step in &steps[skipped..] {
            let value = viewer.lanes(ctx, body.op(step.inst).ty, &step.value);
            let line = one_line(&printer.instruction(step.inst));
            _ = if value.is_empty() { write!(text, "\n  {line}") } else { write!(text, "\n  {line:<50} ; {value}") };
        }
    });
}

fn first_difference(runs: &Runs<'_, '_>, codes: [Code<'_>; 2], viewer: &mut Viewer) -> String {
    let text = |side: usize, place| {
        let code = runs.machines[side].code_at(place);
        match code.body.function() == codes[side].body.function() {
            true => place_text(code, place),
            false => format!("{} in @{}", place_text(code, place), code.ctx.global_name(place.0).escape_ascii()),
        }
    };
    if let Some(fault) = runs.machines[1].faults.iter().find(|fault| viewer.holds(fault.condition)) {
        return format!("behaviour is now undefined at {}: {}", text(1, fault.place), fault.cause);
    }
    match runs.checks.iter().find(|check| !viewer.holds(check.0)).map(|check| &check.1) {
        Some(Difference::Event(place)) => {
            format!("{} no longer happens at this point, or with these values", text(0, *place))
        }
        Some(Difference::ExtraEvent(place)) => format!("{} did not happen before", text(1, *place)),
        Some(Difference::Right(place, what)) => format!("{} {what}", text(1, *place)),
        Some(Difference::Object(at)) => {
            let at = at.map_or("the return".into(), |place| text(0, place));
            format!("at {at}, an object within reach is now smaller, or has another lifetime")
        }
        Some(Difference::Leak) => "a block that was freed is now leaked".into(),
        Some(Difference::Return) => "only one of the two returns".into(),
        Some(Difference::Memory { at, address, bytes }) => {
            let [before, after] = bytes.map(|byte| viewer.lane(codes[0].ctx, byte));
            let at = at.map_or("the return".into(), |place| text(0, place));
            format!("at {at}, the byte at 0x{:x} was {before} and is now {after}", viewer.value(*address))
        }
        Some(Difference::Result) | None => match [0, 1].map(|side| result(runs, codes, side, viewer)) {
            [before, after] if before == after => format!("the result {before} now points into another object"),
            [before, after] => format!("the result was {before} and is now {after}"),
        },
    }
}
