//! An alloca that is read by callees, or at unknown offsets, must stay in memory, but its other loads need not.

use truefold_ir::{Access, Editor, Inst, Opcode, Position};

use super::partition::runs;
use super::slices::Usage;

/// For each field that is only loaded and stored as one type, repeats the stores into a new alloca and loads from
/// there. Returns the new allocas, which are promotable.
pub(super) fn forward_stores(editor: &mut Editor<'_>, alloca: Inst, usage: &Usage) -> Vec<Inst> {
    let mut shadows = Vec::new();
    let mut rest = &usage.slices[..];
    for run in runs(usage.slices.iter()) {
        let field;
        (field, rest) = rest.split_at(rest.partition_point(|slice| slice.start < run.end));
        let Some(ty) = field[0].ty else { continue };
        let is_uniform = field.iter().all(|slice| {
            let is_unordered = editor.op(slice.used.user).access().is_some_and(|access| access.is_unordered());
            run == (slice.start..slice.end) && slice.ty == Some(ty) && is_unordered
        });
        if !is_uniform || field.iter().all(|slice| slice.opcode == Opcode::Store) {
            continue;
        }
        let (align, space) = (editor.ctx.abi_align(ty), editor.ctx.layout().alloca_space);
        let shadow = editor.builder(Position::Before(alloca), None).alloca(ty, align, space);
        for slice in field {
            let user = slice.used.user;
            if slice.opcode == Opcode::Store {
                let value = editor.operand(user, 0);
                editor.before(user).store(value, shadow, Access::plain(align));
            } else {
                editor.set_operand(user, 0, shadow);
            }
        }
        shadows.push(shadow);
    }
    shadows
}
