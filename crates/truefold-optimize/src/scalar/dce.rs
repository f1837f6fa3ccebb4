//! `dce`: erases the instructions whose results and effects nobody needs.

use truefold_ir::{Editor, Inst};

pub(super) fn run(editor: &mut Editor<'_>) {
    let dead: Vec<Inst> = editor.all_insts().filter(|&inst| editor.is_dead(inst)).collect();
    dead.into_iter().for_each(|inst| editor.erase_if_dead(inst));
}
