//! When two instructions compute the same.

use smallvec::SmallVec;
use truefold_ir::{
    AttrKind, Call, Detail, Editor, Flags, Inst, Opcode, Operation, Predicate, TailKind, Type, Value, ValueKind,
    pattern,
};

/// When an instruction's result can be taken from an earlier one with the same [`Key`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reuse {
    Always,
    /// A call that only reads memory, or only writes it.
    UntilWrite,
    Never,
}

#[inline]
pub(super) fn reuse(editor: &Editor<'_>, inst: Inst) -> Reuse {
    match editor.opcode(inst) {
        Opcode::Call => call_reuse(editor, inst),
        opcode if opcode.is_pure() => Reuse::Always,
        _ => Reuse::Never,
    }
}

fn call_reuse(editor: &Editor<'_>, call: Inst) -> Reuse {
    let ctx = editor.ctx;
    let effects = editor.call_effects(ctx, call);
    let modes =
        editor.arguments(call).iter().rev().take(2).filter_map(|&mode| ctx.md_as_string(ctx.as_metadata(mode)?));
    if effects.reads() && effects.writes() {
        // A constrained operation is a function of its operands, unless it depends on the environment or shows in it.
        let is_constrained = editor.intrinsic_of(call).is_some() && modes.clone().any(|m| m.starts_with(b"fpexcept."));
        let is_free =
            is_constrained && !modes.clone().any(|mode| matches!(mode, b"fpexcept.strict" | b"round.dynamic"));
        return if is_free { Reuse::Always } else { Reuse::Never };
    }
    let is_unique = editor.policy().may_change_thread()
        || editor.result_has(ctx, call, AttrKind::NoAlias)
        || editor.call_has(ctx, call, AttrKind::ReturnsTwice);
    match editor.ty(call) {
        _ if is_unique => Reuse::Never,
        Type::TOKEN => Reuse::Never,
        _ if effects.reads() || effects.writes() => Reuse::UntilWrite,
        Type::VOID => Reuse::UntilWrite,
        // A call with effects may change the rounding mode, or which lanes are active.
        _ if editor.call_has(ctx, call, AttrKind::StrictFp) || editor.is_convergent(call) => Reuse::UntilWrite,
        _ => Reuse::Always,
    }
}

/// An instruction less its flags and attributes, with operands that commute in one order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    op: Operation,
    operands: SmallVec<[Value; 4]>,
    /// What a `getelementptr` with constant indices adds, which then stands for them.
    offset: i64,
}

/// Any order will do, since keys are only compared for equality.
fn rank(value: Value) -> (bool, usize) {
    match value.kind() {
        ValueKind::Const(constant) => (true, constant.index()),
        _ => (false, value.slot().unwrap_or(0)),
    }
}

impl Key {
    pub fn of(editor: &Editor<'_>, inst: Inst) -> Self {
        let mut op = editor.op(inst).with_flags(Flags::NONE);
        let mut operands = SmallVec::from_slice(editor.operands(inst));
        let mut sort = |at: usize| {
            let swaps = rank(operands[at]) > rank(operands[at + 1]);
            operands.swap(at, at + usize::from(swaps));
            swaps
        };
        match op.detail {
            Detail::Compare(predicate) if sort(0) => op.detail = Detail::Compare(predicate.swapped()),
            Detail::Gep(source) => {
                if let Some(offset) = plain_offset(editor, source, op.ty, &operands[1..]) {
                    op.detail = Detail::Gep(Type::I8);
                    operands.truncate(1);
                    return Self { op, operands, offset };
                }
            }
            Detail::Call(call) => {
                op.detail = Detail::Call(Call { attrs: Default::default(), tail: TailKind::None, ..call });
                editor.intrinsic_of(inst).filter(|intrinsic| intrinsic.is_commutative()).map(|_| sort(1));
            }
            Detail::None if op.opcode.is_commutative() => _ = sort(0),
            Detail::None if op.opcode == Opcode::Select => return Self::of_select(editor, op, &operands),
            _ => {}
        }
        Self { op, operands, offset: 0 }
    }

    /// Looks through a negated condition, and into a compare whose flags add no poison.
    fn of_select(editor: &Editor<'_>, mut op: Operation, operands: &[Value]) -> Self {
        let (mut condition, mut yes, mut no) = (operands[0], operands[1], operands[2]);
        if editor.ty(condition) == Type::I1
            && let Some(inner) = editor.matches(condition, pattern::not(pattern::any))
        {
            (condition, yes, no) = (inner, no, yes);
        }
        let compare = condition.as_inst().filter(|&compare| editor.flags(compare).is_empty());
        let Some((compare, mut predicate)) = compare.and_then(|c| Some((c, editor.op(c).predicate()?))) else {
            return Self { op, operands: SmallVec::from_slice(&[condition, yes, no]), offset: 0 };
        };
        let (mut left, mut right) = (editor.operand(compare, 0), editor.operand(compare, 1));
        if rank(left) > rank(right) {
            (left, right, predicate) = (right, left, Predicate::swapped(predicate));
        }
        if predicate.inverse() < predicate {
            (yes, no, predicate) = (no, yes, predicate.inverse());
        }
        op.detail = Detail::Compare(predicate);
        Self { op, operands: SmallVec::from_slice(&[left, right, yes, no]), offset: 0 }
    }
}

/// The offset of constant indices that all step forwards, so that flags say the same of each way to write it.
fn plain_offset(editor: &Editor<'_>, source: Type, ty: Type, indices: &[Value]) -> Option<i64> {
    let is_small =
        |&index: &Value| editor.ctx.as_int(index).is_some_and(|int| !int.is_negative() && int.active_bits() < 24);
    let fits = ty.is_ptr() && indices.iter().all(is_small) && editor.ctx.alloc_size(source)? < 1 << 32;
    let offset = fits.then(|| editor.ctx.gep_offset(source, indices, |_, _| None))??;
    (offset.checked_shr(editor.ctx.index_width(ty) - 1).unwrap_or(0) == 0).then_some(offset)
}
