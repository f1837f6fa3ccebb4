//! `instnamer`: gives a name to each value that is only numbered, so that the text can be edited.
//!
//! ```text
//! %3 = add i32 %0, 1   =>   %i = add i32 %arg, 1
//! ```
//!
//! A value that has a name keeps it.

use truefold_ir::{Editor, Value};

pub(super) fn run(editor: &mut Editor<'_>) {
    let in_block =
        |block| std::iter::once((Value::from(block), "bb")).chain(editor.insts(block).map(|inst| (inst.into(), "i")));
    let all = editor.args().map(|argument| (argument, "arg")).chain(editor.blocks().flat_map(in_block));
    for (value, name) in all.filter(|&(value, _)| editor.name(value).is_none()).collect::<Vec<_>>() {
        editor.set_name(value, name);
    }
}
