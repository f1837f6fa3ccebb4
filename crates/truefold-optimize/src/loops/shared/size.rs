//! What the heuristics ask of an instruction, a loop or the target.

use truefold_ir::{Arch, Editor, Inst, Intrinsic};

use super::LoopView;
use crate::size::{INSTRUCTION, cost_of};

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

/// In plain instructions, of which a vector takes one for each 128 bits.
pub(crate) fn size_of(editor: &Editor<'_>, inst: Inst) -> u32 {
    let bits = Some(editor.ty(inst)).filter(|ty| ty.is_vector()).and_then(|ty| editor.ctx.size_in_bits(ty));
    (cost_of(editor.ctx, editor, inst) / INSTRUCTION) as u32
        * bits.map_or(1, |bits| bits.div_ceil(128).clamp(1, 64) as u32)
}

impl LoopView {
    /// The size of the loop, if it is at most `limit`.
    pub fn size_within(&self, editor: &Editor<'_>, limit: u32) -> Option<u32> {
        self.insts(editor).try_fold(0, |size, inst| Some(size + size_of(editor, inst)).filter(|&size| size <= limit))
    }
}
