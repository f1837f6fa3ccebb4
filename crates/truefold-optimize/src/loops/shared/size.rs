//! About how much machine code an instruction makes.

use truefold_ir::{Arch, Editor, Inst, Intrinsic, Opcode};

use super::LoopView;

/// Whether the target runs many threads in step, so that a branch on which they differ runs both ways.
pub(crate) fn is_gpu(editor: &Editor<'_>) -> bool {
    use Arch::*;
    matches!(editor.ctx.triple().arch, AmdGcn | R600 | Nvptx | Nvptx64 | Spir | Spirv | Spirv32 | Spirv64 | Dxil)
}

/// Whether an instruction only tells the optimizer something, so that it can always be dropped.
pub(crate) fn is_note(editor: &Editor<'_>, inst: Inst) -> bool {
    matches!(editor.intrinsic_of(inst), Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
}

/// Whether an instruction calls something other than an intrinsic.
pub(crate) fn is_real_call(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.opcode(inst).is_call() && editor.intrinsic_of(inst).is_none()
}

pub(crate) fn size_of(editor: &Editor<'_>, inst: Inst) -> u32 {
    use Opcode::*;
    let operands = editor.operands(inst);
    match editor.opcode(inst) {
        Phi | Trunc | BitCast | PtrToInt | IntToPtr | Freeze | ExtractValue | Unreachable => 0,
        GetElementPtr => operands[1..].iter().filter(|index| !index.is_const()).count().saturating_sub(1) as u32,
        ZExt | SExt if editor.defined_by(operands[0], Load).is_some() => 0,
        Br => u32::from(operands.len() > 1),
        Switch => operands.len() as u32 / 2,
        UDiv | SDiv | URem | SRem => 3,
        Call if is_note(editor, inst) || editor.is_lifetime_marker(editor.ctx, inst) => 0,
        Call if editor.intrinsic_of(inst).is_some() && !editor.may_write(editor.ctx, inst) => 1,
        Call | Invoke | CallBr => 1 + editor.arguments(inst).len() as u32,
        _ => 1,
    }
}

impl LoopView {
    /// The size of the loop, if it is at most `limit`.
    pub fn size_within(&self, editor: &Editor<'_>, limit: u32) -> Option<u32> {
        self.insts(editor).try_fold(0, |size, inst| Some(size + size_of(editor, inst)).filter(|&size| size <= limit))
    }
}
