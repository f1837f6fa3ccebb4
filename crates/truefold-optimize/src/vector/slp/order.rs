//! Whether the accesses of one vector can happen at the same place: loads at the first, and stores at the last.

use truefold_analysis::memory::{Aliases, Location, Region};
use truefold_ir::{Editor, Inst};

use super::Cell;

/// How many instructions may lie between the first access and the last.
const MAX_DISTANCE: usize = 400;

/// The first and the last of some accesses in one block.
pub(super) fn span(editor: &Editor<'_>, cells: &[Cell]) -> (Inst, Inst) {
    cells.iter().fold((cells[0].inst, cells[0].inst), |(first, last), &Cell { inst, .. }| {
        (
            if editor.comes_before(inst, first) { inst } else { first },
            if editor.comes_before(last, inst) { inst } else { last },
        )
    })
}

/// Whether each load gives the same just before the first. It must also be sure to run.
pub(super) fn may_hoist(editor: &Editor<'_>, aliases: &mut Aliases, loads: &[Cell], last: Inst) -> bool {
    may_cross(editor, loads, last, editor.insts_before(last), |inst, location| {
        editor.may_write(editor.ctx, inst) && aliases.may_write_at(editor, inst, location)
    })
}

/// Whether nothing can tell if each store waits for the last.
pub(super) fn may_sink(editor: &Editor<'_>, aliases: &mut Aliases, stores: &[Cell], first: Inst) -> bool {
    may_cross(editor, stores, first, editor.insts_after(first), |inst, location| {
        editor.may_write(editor.ctx, inst) && aliases.may_write_at(editor, inst, location)
            || editor.may_read(editor.ctx, inst) && aliases.may_read_at(editor, inst, location)
    })
}

/// Walks from one end of some accesses to the other, taking along those that it meets.
fn may_cross(
    editor: &Editor<'_>,
    cells: &[Cell],
    start: Inst,
    way: impl Iterator<Item = Inst>,
    mut conflicts: impl FnMut(Inst, &Location) -> bool,
) -> bool {
    let mut moving = Vec::new();
    for inst in [start].into_iter().chain(way).take(MAX_DISTANCE) {
        if cells.iter().any(|cell| cell.inst == inst) {
            moving.extend(Region::of(editor, inst).map(|region| Location::new(editor, region)));
            if moving.len() == cells.len() {
                return true;
            }
        } else if !editor.always_continues(editor.ctx, inst) || moving.iter().any(|it| conflicts(inst, it)) {
            break;
        }
    }
    false
}
