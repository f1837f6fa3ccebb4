//! What a value's own definition shows, for the passes that run before any analysis is worth its cost.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, ConstKind, Editor, Flags, GlobalData, Inst, Linkage, MdKind, Opcode, Value, ValueKind};

use crate::memory::null_is_valid;

/// How many of the values that one is computed from are looked at.
const MAX_SOURCES: usize = 16;

/// Whether an argument or a call has an attribute, or a load has the metadata that means the same.
fn is_marked(editor: &Editor<'_>, value: Value, attribute: AttrKind, metadata: MdKind) -> bool {
    let ctx = editor.ctx;
    match value.kind() {
        ValueKind::Arg(position) => ctx.param_attrs(editor.function_attrs(), position).has(attribute),
        ValueKind::Inst(inst) if editor.opcode(inst).is_call() => editor.result_has(ctx, inst, attribute),
        ValueKind::Inst(inst) => ctx.attachment(editor.attachments(inst), metadata).is_some(),
        _ => false,
    }
}

/// Whether a value cannot be poison.
pub fn is_never_poison(editor: &Editor<'_>, value: Value) -> bool {
    use ConstKind::{Float, Global, Int, Undef, Zero};
    matches!(editor.ctx.as_const(value), Some(Int(_) | Float(_) | Zero | Global(_) | Undef))
        || value.as_inst().is_some_and(|inst| matches!(editor.opcode(inst), Opcode::Alloca | Opcode::Freeze))
        || is_marked(editor, value, AttrKind::NoUndef, MdKind::NOUNDEF)
}

/// Whether no bit of a value can be `undef`. It may be poison.
pub fn is_never_undef(editor: &Editor<'_>, value: Value) -> bool {
    let mut seen = SmallVec::<[Value; MAX_SOURCES]>::from_slice(&[value]);
    let mut next = 0;
    while let Some(&value) = seen.get(next) {
        next += 1;
        if !editor.ctx.is_undef(value) && is_never_poison(editor, value) {
            continue;
        }
        let passes_on = |&inst: &Inst| editor.opcode(inst).is_pure() || editor.opcode(inst) == Opcode::Phi;
        let Some(inst) = value.as_inst().filter(passes_on) else { return false };
        for &operand in editor.operands(inst).iter().filter(|operand| operand.as_block().is_none()) {
            if editor.ctx.as_int(operand).is_none() && !seen.contains(&operand) {
                if seen.len() == MAX_SOURCES {
                    return false;
                }
                seen.push(operand);
            }
        }
    }
    true
}

/// Whether a value may take the place of `undef`. A sanitizer must still see which bits were never written.
pub fn can_replace_undef(editor: &Editor<'_>, value: Value) -> bool {
    is_never_poison(editor, value) && !editor.policy().tracks_uninitialized()
}

/// Whether a pointer cannot be null.
pub fn is_never_null(editor: &Editor<'_>, pointer: Value) -> bool {
    let ctx = editor.ctx;
    let in_bounds = |&pointer: &Value| {
        let gep = editor.defined_by(pointer, Opcode::GetElementPtr)?;
        editor.flags(gep).contains(Flags::INBOUNDS).then(|| editor.operand(gep, 0))
    };
    // The linker may give an absolute symbol any value, zero included.
    let has_an_address = |global: &GlobalData| {
        global.linkage != Linkage::ExternWeak
            && global.metadata.iter().all(|&(kind, _)| kind != MdKind::ABSOLUTE_SYMBOL)
    };
    let is_object = |base: Value| {
        editor.defined_by(base, Opcode::Alloca).is_some()
            || ctx.as_global(base).is_some_and(|global| has_an_address(ctx.global(global)))
            || is_marked(editor, base, AttrKind::NonNull, MdKind::NONNULL)
            || is_marked(editor, base, AttrKind::Dereferenceable, MdKind::DEREFERENCEABLE)
    };
    !null_is_valid(editor, editor.ty(pointer)) && std::iter::successors(Some(pointer), in_bounds).take(6).any(is_object)
}
