//! `adce`: keeps only what an effect needs, so that cycles which only feed themselves go too.
//!
//! ```text
//! loop: %i = phi [0, %entry], [%next, %loop]
//!       %next = add i32 %i, 1                  =>   (nothing, if no one else uses either)
//! ```
//!
//! It leaves branches to `simplifycfg` and `loop-deletion`.

use truefold_ir::{Editor, Inst};

pub(super) fn run(editor: &mut Editor<'_>) {
    let mut is_needed = vec![false; editor.slot_count()];
    let mut pending: Vec<Inst> = editor.all_insts().filter(|&inst| !editor.is_removable(editor.ctx, inst)).collect();
    pending.iter().for_each(|inst| is_needed[inst.index()] = true);
    while let Some(inst) = pending.pop() {
        let operands = editor.operands(inst).iter().filter_map(|operand| operand.as_inst());
        pending.extend(operands.filter(|operand| !std::mem::replace(&mut is_needed[operand.index()], true)));
    }
    let dead: Vec<Inst> = editor.all_insts().filter(|inst| !is_needed[inst.index()]).collect();
    // Users go first, so that debug records can be put in terms of what is left.
    dead.into_iter().rev().for_each(|inst| editor.erase(inst));
}
