//! What it costs to run an instruction on a path that did not need it.

use truefold_analysis::memory::{constant_offset, is_speculatable};
use truefold_ir::{Detail, Editor, Inst, Intrinsic, MdKind, Opcode};

const FREE: usize = 0;
const BASIC: usize = 1;
const EXPENSIVE: usize = 4;

/// The cost in simple operations, on a typical processor. `None` if the instruction must stay where it is.
pub(super) fn speculation_cost(editor: &Editor<'_>, inst: Inst) -> Option<usize> {
    let ctx = editor.ctx;
    let opcode = editor.opcode(inst);
    if !is_speculatable(editor, inst) {
        return None;
    }
    // What the source of an address promises holds only on its own path.
    let base = editor.address(inst).and_then(|address| constant_offset(editor, address).0.as_inst());
    if base.is_some_and(|base| editor.parent(base) == editor.parent(inst)) {
        return None;
    }
    let is_legal = |ty: truefold_ir::Type| ty.int_width().is_some_and(|width| ctx.is_legal_int(width));
    Some(match opcode {
        Opcode::Freeze | Opcode::ExtractValue => FREE,
        Opcode::BitCast if editor.ty(inst).is_ptr() => FREE,
        Opcode::Trunc | Opcode::PtrToInt if is_legal(editor.ty(inst)) => FREE,
        Opcode::IntToPtr if is_legal(editor.ty(editor.operand(inst, 0))) => FREE,
        Opcode::GetElementPtr if fits_addressing_mode(editor, inst) => FREE,
        Opcode::FDiv | Opcode::FRem => EXPENSIVE,
        _ if opcode.is_int_division() => EXPENSIVE,
        Opcode::Call => match editor.intrinsic_of(inst) {
            Some(Intrinsic::EXPECT | Intrinsic::IS_CONSTANT | Intrinsic::OBJECTSIZE) => FREE,
            Some(Intrinsic::SCMP | Intrinsic::UCMP) => 3 * BASIC,
            Some(_) => BASIC,
            None => BASIC + editor.arguments(inst).len(),
        },
        _ => BASIC,
    })
}

/// Whether an address adds to its base only a constant and one index with a small scale.
fn fits_addressing_mode(editor: &Editor<'_>, gep: Inst) -> bool {
    let Detail::Gep(source) = editor.op(gep).detail else { return false };
    let mut has_index = false;
    let fits = |_, scale| (matches!(scale, 1 | 2 | 4 | 8) && !std::mem::replace(&mut has_index, true)).then_some(());
    editor.ctx.gep_offset(source, &editor.operands(gep)[1..], fits).is_some()
}

/// The way, 0 or 1, that a branch takes so nearly always that a processor will predict it.
pub(super) fn predictable_way(editor: &Editor<'_>, branch: Inst) -> Option<usize> {
    let weights = editor.weights(branch)?;
    let total: u128 = weights.iter().map(|&weight| u128::from(weight)).sum();
    let is_unpredictable = editor.ctx.attachment(editor.attachments(branch), MdKind::UNPREDICTABLE).is_some();
    weights.iter().position(|&weight| total != 0 && !is_unpredictable && u128::from(weight) * 100 >= total * 99)
}
