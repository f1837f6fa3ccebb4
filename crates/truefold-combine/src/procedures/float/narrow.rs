//! Arithmetic that gives the same bits in a narrower format, or by a cheaper operator.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, unary};
use truefold_ir::{Const, DenormalMode, Flags, FloatFormat, Inst, Opcode, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite};

/// Whether every number of one format is one of another.
fn fits(narrow: FloatFormat, wide: FloatFormat) -> bool {
    narrow.precision() <= wide.precision() && narrow.max_exponent() <= wide.max_exponent()
}

/// The lanes of a constant, or the constant if they are all alike.
fn lanes(cx: &Combiner<'_, '_>, constant: Const) -> SmallVec<[Const; 4]> {
    let lanes = cx.ctx.const_operands(constant);
    if lanes.is_empty() { [constant][..].into() } else { lanes.into() }
}

/// Whether a value was widened from a format that fits `format`, or is a constant that does.
fn is_narrow(cx: &Combiner<'_, '_>, value: Value, format: FloatFormat) -> bool {
    let is_exact = |lane: &Const| {
        cx.ctx.as_float(*lane).map_or(cx.ctx.is_poison(*lane), |number| !number.is_nan() && number.convert(format).1)
    };
    match value.as_const() {
        Some(constant) => lanes(cx, constant).iter().all(is_exact),
        None => cx
            .ed
            .matches(value, unary(Opcode::FPExt, any))
            .and_then(|source| cx.format_of(source))
            .is_some_and(|own| fits(own, format)),
    }
}

fn narrowed(cx: &mut Combiner<'_, '_>, value: Value, to: Type, at: Inst) -> Value {
    match cx.ed.matches(value, unary(Opcode::FPExt, any)) {
        Some(source) => cx.ed.before(at).cast(Opcode::FPExt, Flags::NONE, source, to),
        None => value
            .as_const()
            .and_then(|constant| {
                let op = truefold_ir::Operation::new(Opcode::FPTrunc, to);
                truefold_ir::fold::operation_in(cx.ctx, cx.ed.function_attrs(), &op, &[constant])
            })
            .map_or_else(|| cx.ed.before(at).cast(Opcode::FPTrunc, Flags::NONE, value, to), Value::from),
    }
}

pub(super) fn narrow(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let (to, source) = (cx.ed.ty(cast), cx.ed.operand(cast, 0));
    let (narrow, wide, inst) = (cx.format_of(cast.into())?, cx.format_of(source)?, source.as_inst()?);
    let op = *cx.ed.op(inst);
    if op.opcode == Opcode::FPExt {
        let (value, own) = (cx.ed.operand(inst, 0), cx.format_of(cx.ed.operand(inst, 0))?);
        let opcode = if own.width() < narrow.width() { Opcode::FPExt } else { Opcode::FPTrunc };
        return (own.width() != narrow.width()).then(|| cx.ed.before(cast).cast(opcode, Flags::NONE, value, to).into());
    }
    require(
        cx.ed.has_one_use(inst) && [narrow, wide].iter().all(|&format| cx.denormal_mode(format) == DenormalMode::IEEE),
    )?;
    if let (Opcode::Select, &[condition, yes, no]) = (op.opcode, cx.ed.operands(inst)) {
        let is_widened =
            |arm| cx.ed.matches(arm, unary(Opcode::FPExt, any)).is_some_and(|source| cx.ed.ty(source) == to);
        require(is_widened(yes) || is_widened(no))?;
        let [yes, no] = [yes, no].map(|arm| {
            if is_narrow(cx, arm, narrow) {
                narrowed(cx, arm, to, cast)
            } else {
                cx.ed.before(cast).cast(Opcode::FPTrunc, Flags::NONE, arm, to)
            }
        });
        return Some(cx.ed.before(cast).fast_select(op.flags - Flags::NINF, condition, yes, no).into());
    }
    // Rounding twice is harmless with this much precision: Figueroa, "When is double rounding innocuous?", 1995.
    let needed = match op.opcode {
        Opcode::FAdd | Opcode::FSub => 2 * narrow.precision() + 1,
        Opcode::FMul | Opcode::FDiv => 2 * narrow.precision(),
        opcode => (opcode == Opcode::FRem).then_some(0)?,
    };
    let [a, b] = [0, 1].map(|position| cx.ed.operand(inst, position));
    require(wide.precision() >= needed && fits(narrow, wide) && is_narrow(cx, a, narrow) && is_narrow(cx, b, narrow))?;
    let [a, b] = [a, b].map(|operand| narrowed(cx, operand, to, cast));
    // A result that is finite when wide may not be when narrow.
    let flags = op.flags - Flags::NINF.when(!cx.ed.flags(cast).contains(Flags::NINF));
    Some(cx.ed.before(cast).binary(op.opcode, flags, a, b).into())
}

pub(super) fn multiply_by_inverse(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ctx, ty, divisor) = (cx.ctx, cx.ed.ty(inst), cx.ed.operand(inst, 1).as_const()?);
    cx.format_of(divisor.into())?;
    let invert = |&lane: &Const| {
        let number = ctx.as_float(lane).filter(|number| number.is_normal())?;
        Some(ctx.float(ctx.const_type(lane), number.exact_inverse().filter(|inverse| inverse.is_normal())?))
    };
    let inverses = lanes(cx, divisor).iter().map(invert).collect::<Option<SmallVec<[Const; 4]>>>()?;
    let (value, inverse) = (
        cx.ed.operand(inst, 0),
        if ctx.const_type(inverses[0]) == ty { inverses[0] } else { ctx.aggregate(ty, &inverses) },
    );
    Some(cx.ed.before(inst).fmul(inst, value, inverse).into())
}
