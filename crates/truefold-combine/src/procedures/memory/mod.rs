//! Addresses, and what is done with the memory at them.

pub(super) mod addresses;
pub(super) mod allocas;
pub(super) mod atomics;
pub(super) mod bulk;
pub(super) mod choices;
pub(super) mod compares;
pub(super) mod distances;
pub(super) mod kernel_arguments;
pub(super) mod loads;
mod offset;
pub(super) mod pointers;
pub(super) mod stores;
pub(super) mod unused;

use truefold_analysis::memory::{null_is_valid, underlying_object};
use truefold_ir::{AttrKind, Editor, Flags, Inst, Opcode, Value};

/// Whether a pointer is into memory that nothing may write while the function runs.
#[inline(always)]
fn is_constant_memory(ed: &Editor<'_>, pointer: Value) -> bool {
    let object = underlying_object(ed, pointer);
    if let Some(position) = object.as_arg() {
        let attrs = ed.ctx.param_attrs(ed.function_attrs(), position);
        return attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly);
    }
    let global = ed.ctx.as_global(object);
    global.and_then(|global| ed.ctx.global(global).variable()).is_some_and(|variable| variable.constant)
}

/// Whether a pointer is null, or an offset from null, where nothing can be.
#[inline(always)]
fn is_based_on_null(ed: &Editor<'_>, pointer: Value) -> bool {
    let base = ed.defined_by(pointer, Opcode::GetElementPtr).map_or(pointer, |gep| ed.operand(gep, 0));
    ed.ctx.is_zero(base) && !null_is_valid(ed, ed.ty(base))
}

/// Takes the null arm out of a select whose result must not be null. With `is_accessed`, it must point to memory.
pub(super) fn drop_null_choice(ed: &mut Editor<'_>, user: Inst, position: usize, is_accessed: bool) -> Option<()> {
    const MAX_STEPS: usize = 3;
    let (mut user, mut position) = (user, position);
    for _ in 0..MAX_STEPS {
        let inst = ed.operand(user, position).as_inst()?;
        match (ed.opcode(inst), ed.operands(inst)) {
            (Opcode::Select, &[_, yes, no]) if !null_is_valid(ed, ed.ty(inst)) || !is_accessed => {
                let other = [(yes, no), (no, yes)].into_iter().find(|&(null, _)| ed.ctx.is_zero(null))?.1;
                ed.set_operand(user, position, other);
                return Some(());
            }
            // No offset from null is in any object, and one that is in bounds is null or poison.
            (Opcode::GetElementPtr, _)
                if ed.has_one_use(inst)
                    && !null_is_valid(ed, ed.ty(inst))
                    && (is_accessed || ed.flags(inst).contains(Flags::INBOUNDS)) =>
            {
                (user, position) = (inst, 0);
            }
            _ => return None,
        }
    }
    None
}
