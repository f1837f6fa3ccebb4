//! Which instructions can run where the program would not have run them.

use truefold_ir::{
    Align, AttrKind, AttrMask, Editor, Inst, Intrinsic, Linkage, MdKind, Opcode, Type, Value, ValueKind,
};

use super::pointer::{attached_number, constant_offset, object_align, object_size};

/// How far back a block is searched for an access that shows an address to be good.
const MAX_SCAN: usize = 32;

/// Whether the function may access memory at the null pointer of this type.
#[inline]
pub fn null_is_valid(editor: &Editor<'_>, pointer: Type) -> bool {
    editor.ctx.scalar_type(pointer) != Type::PTR
        || editor.ctx.fn_attrs(editor.function_attrs()).has(AttrKind::NullPointerIsValid)
}

/// How many bytes can be read from a pointer, by its own definition.
fn dereferenceable_bytes(editor: &Editor<'_>, base: Value) -> Option<u64> {
    let ctx = editor.ctx;
    match base.kind() {
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            let is_never_null = attrs.has(AttrKind::NonNull) && attrs.has(AttrKind::NoUndef);
            let unless_null = if is_never_null { attrs.dereferenceable_or_null() } else { 0 };
            let in_memory = attrs.pointee_type().and_then(|ty| ctx.store_size(ty));
            in_memory.max(Some(attrs.dereferenceable().max(unless_null)))
        }
        ValueKind::Inst(inst) if editor.opcode(inst).is_call() => {
            editor.call_attrs(ctx, inst).iter().map(|&list| ctx.result_attrs(list).dereferenceable()).max()
        }
        ValueKind::Inst(_) => {
            object_size(editor, base).or_else(|| attached_number(editor, base, MdKind::DEREFERENCEABLE))
        }
        _ => {
            let global = ctx.global(ctx.as_global(base)?);
            global.variable().filter(|_| global.linkage != Linkage::ExternWeak)?;
            ctx.store_size(global.ty)
        }
    }
}

/// Whether `size` bytes can be loaded from a pointer with this alignment, wherever the pointer is available.
pub fn is_dereferenceable(editor: &Editor<'_>, pointer: Value, size: u64, align: Align) -> bool {
    let (base, offset) = constant_offset(editor, pointer);
    let Ok(offset) = u64::try_from(offset) else { return false };
    dereferenceable_bytes(editor, base).is_some_and(|bytes| offset.saturating_add(size) <= bytes)
        && object_align(editor, base).at_offset(offset) >= align
}

/// Whether a load may be added just before `at`: no sanitizer watches, and its address is dereferenceable or has just
/// been accessed.
pub fn can_load_at(editor: &Editor<'_>, pointer: Value, ty: Type, align: Align, at: Inst) -> bool {
    let ctx = editor.ctx;
    let Some(size) = ctx.store_size(ty).filter(|_| editor.policy().may_speculate_loads()) else { return false };
    let may_free =
        |inst| editor.opcode(inst).is_call() && editor.may_write(ctx, inst) && !editor.is_lifetime_marker(ctx, inst);
    let covers = |inst| {
        let accessed = if editor.opcode(inst) == Opcode::Store { editor.operand(inst, 0) } else { Value::from(inst) };
        matches!(editor.opcode(inst), Opcode::Load | Opcode::Store)
            && editor.address(inst) == Some(pointer)
            && editor.op(inst).access().is_some_and(|access| !access.volatile && access.align >= align)
            && ctx.store_size(editor.ty(accessed)) >= Some(size)
    };
    is_dereferenceable(editor, pointer, size, align)
        || editor.insts_before(at).take(MAX_SCAN).take_while(|&inst| !may_free(inst)).any(covers)
}

/// Whether an instruction has no effect and no undefined behaviour, wherever its operands are available, once
/// [`Editor::speculate`] has readied it.
pub fn is_speculatable(editor: &Editor<'_>, inst: Inst) -> bool {
    let ctx = editor.ctx;
    match editor.opcode(inst) {
        opcode if opcode.is_int_division() => {
            let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
            let may_be_least = ctx.as_int(editor.operand(inst, 0)).is_none_or(|dividend| dividend.is_signed_min());
            let divisor = ctx.as_int(editor.operand(inst, 1));
            divisor.is_some_and(|divisor| !(divisor.is_zero() || signed && divisor.is_all_ones() && may_be_least))
        }
        Opcode::Load => {
            let access = editor.op(inst).access().filter(|access| access.is_unordered());
            editor.policy().may_speculate_loads()
                && access.zip(ctx.store_size(editor.ty(inst))).is_some_and(|(access, size)| {
                    is_dereferenceable(editor, editor.operand(inst, 0), size, access.align)
                })
        }
        Opcode::Call => is_speculatable_call(editor, inst),
        opcode if editor.policy().is_strict_float() && may_raise_float_exception(opcode) => false,
        opcode => opcode.is_pure(),
    }
}

fn may_raise_float_exception(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.is_float_binary() || matches!(opcode, FCmp | FPTrunc | FPExt | FPToSI | FPToUI | SIToFP | UIToFP)
}

fn is_speculatable_call(editor: &Editor<'_>, call: Inst) -> bool {
    let (ctx, [_, declared]) = (editor.ctx, editor.call_attrs(editor.ctx, call));
    // What the callee itself demands of its arguments, or promises in return, cannot be dropped from the call.
    let makes_demands =
        || !(ctx.attr_kinds(declared) & AttrMask::UB_IMPLYING).is_empty() && !editor.arguments(call).is_empty();
    let may_depend_on_thread = || editor.intrinsic_of(call).is_none_or(|it| it == Intrinsic::THREADLOCAL_ADDRESS);
    ctx.fn_attrs(declared).has(AttrKind::Speculatable)
        && !(makes_demands()
            || editor.is_convergent(call)
            || editor.is_volatile(call)
            || editor.is_must_tail(call)
            || editor.ty(call) == Type::TOKEN
            || editor.bundles(ctx, call).next().is_some()
            || editor.call_has(ctx, call, AttrKind::StrictFp) && editor.intrinsic_of(call).is_none()
            || editor.policy().may_change_thread() && may_depend_on_thread())
}
