//! `dce`: erases the instructions whose results and effects nobody needs.
//!
//! ```text
//! %a = add i32 %x, 1
//! %b = mul i32 %a, %a   =>   ret i32 %x
//! ret i32 %x
//! ```
//!
//! Instructions that use each other in a cycle stay; `adce` erases those.

use truefold_ir::{Editor, Inst};

pub(super) fn run(editor: &mut Editor<'_>) {
    let dead: Vec<Inst> = editor.all_insts().filter(|&inst| editor.is_dead(inst)).collect();
    dead.into_iter().for_each(|inst| editor.erase_if_dead(inst));
}
