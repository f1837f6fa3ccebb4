//! The value that an `atomicrmw` stores.

use truefold_ir::{AtomicOp, AttrKind, Builder, Flags, Intrinsic, Opcode, Predicate, Value};

/// Computes what the operation stores where it finds `old`.
pub(super) fn new_value(b: &mut Builder<'_, '_>, op: AtomicOp, old: Value, operand: Value) -> Value {
    use Intrinsic as I;
    let (ctx, ty) = (b.ctx(), b.ty(old));
    let keep_if = |b: &mut Builder<'_, '_>, predicate: Predicate| {
        let keep = b.icmp(predicate, old, operand);
        b.named("new").select(keep, old, operand)
    };
    let pair = [old, operand];
    match op {
        AtomicOp::Xchg => operand,
        AtomicOp::Add => b.named("new").add(old, operand),
        AtomicOp::Sub => b.named("new").sub(old, operand),
        AtomicOp::And => b.named("new").and(old, operand),
        AtomicOp::Or => b.named("new").or(old, operand),
        AtomicOp::Xor => b.named("new").xor(old, operand),
        AtomicOp::Nand => {
            let both = b.and(old, operand);
            b.named("new").not(both)
        }
        AtomicOp::Max => keep_if(b, Predicate::Sgt),
        AtomicOp::Min => keep_if(b, Predicate::Sle),
        AtomicOp::UMax => keep_if(b, Predicate::Ugt),
        AtomicOp::UMin => keep_if(b, Predicate::Ule),
        AtomicOp::UIncWrap => {
            let next = b.add(old, ctx.small_int(ty, 1));
            let wraps = b.icmp(Predicate::Uge, old, operand);
            b.named("new").select(wraps, ctx.zero(ty), next)
        }
        AtomicOp::UDecWrap => {
            let previous = b.sub(old, ctx.small_int(ty, 1));
            let at_zero = b.icmp(Predicate::Eq, old, ctx.zero(ty));
            let above = b.icmp(Predicate::Ugt, old, operand);
            let wraps = b.or(at_zero, above);
            b.named("new").select(wraps, operand, previous)
        }
        AtomicOp::USubCond => {
            let fits = b.icmp(Predicate::Uge, old, operand);
            let difference = b.sub(old, operand);
            b.named("new").select(fits, difference, old)
        }
        AtomicOp::USubSat => b.named("new").intrinsic(Flags::NONE, I::USUB_SAT, &[ty], &pair).into(),
        AtomicOp::FAdd => rounded(b, Opcode::FAdd, I::EXPERIMENTAL_CONSTRAINED_FADD, pair),
        AtomicOp::FSub => rounded(b, Opcode::FSub, I::EXPERIMENTAL_CONSTRAINED_FSUB, pair),
        AtomicOp::FMax => extreme(b, I::MAXNUM, I::EXPERIMENTAL_CONSTRAINED_MAXNUM, pair),
        AtomicOp::FMin => extreme(b, I::MINNUM, I::EXPERIMENTAL_CONSTRAINED_MINNUM, pair),
        AtomicOp::FMaximum => extreme(b, I::MAXIMUM, I::EXPERIMENTAL_CONSTRAINED_MAXIMUM, pair),
        AtomicOp::FMinimum => extreme(b, I::MINIMUM, I::EXPERIMENTAL_CONSTRAINED_MINIMUM, pair),
    }
}

/// A value frozen, unless it plainly is neither `undef` nor poison.
pub(super) fn frozen(b: &mut Builder<'_, '_>, value: Value) -> Value {
    let attrs = value.as_arg().map(|position| b.ctx().param_attrs(b.editor.function_attrs(), position));
    let is_defined = attrs.is_some_and(|it| it.has(AttrKind::NoUndef));
    if is_defined || b.editor.defined_by(value, Opcode::Freeze).is_some() { value } else { b.freeze(value) }
}

fn rounded(b: &mut Builder<'_, '_>, opcode: Opcode, constrained: Intrinsic, [x, y]: [Value; 2]) -> Value {
    if !b.editor.policy().is_strict_float() {
        return b.named("new").binary(opcode, Flags::NONE, x, y);
    }
    let (ty, args) = (b.ty(x), [x, y, word(b, "round.dynamic"), word(b, "fpexcept.strict")]);
    b.named("new").intrinsic(Flags::NONE, constrained, &[ty], &args).into()
}

fn extreme(b: &mut Builder<'_, '_>, plain: Intrinsic, constrained: Intrinsic, [x, y]: [Value; 2]) -> Value {
    let ty = b.ty(x);
    if b.editor.policy().is_strict_float() {
        b.intrinsic(Flags::NONE, constrained, &[ty], &[x, y, word(b, "fpexcept.strict")]).into()
    } else {
        b.intrinsic(Flags::NONE, plain, &[ty], &[x, y]).into()
    }
}

fn word(b: &Builder<'_, '_>, text: &str) -> Value {
    b.ctx().metadata_operand(b.ctx().md_string(text)).into()
}
