//! The arithmetic instructions.

use truefold_ir::pattern::{any, intrinsic, one_use, unary};
use truefold_ir::{DenormalMode, Flags, Float, FloatFormat, FpClass, Inst, Intrinsic, Opcode, Type, Value};
use truefold_lower::Gpu;
use truefold_transform::require;

use super::{Arguments, call_again, call_like, first_lanes, number};
use crate::{Combiner, Rewrite};

/// Those whose result is poison if any argument is.
const ARITHMETIC: &str =
    "rcp rsq sqrt log exp2 fract frexp.mant frexp.exp class fmed3 fmul.legacy fma.legacy ubfe sbfe cvt.off.f32.i4";

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst, name: &str) -> Option<Rewrite> {
    let (ctx, ty, args) = (cx.ctx, cx.ed.ty(call), Arguments::from_slice(cx.ed.arguments(call)));
    let value = match (name, &args[..]) {
        _ if args.iter().any(|&arg| ctx.is_poison(arg)) && ARITHMETIC.split(' ').any(|it| it == name) => {
            ctx.poison(ty).into()
        }
        ("ubfe" | "sbfe", &[word, offset, width]) => bit_field(cx, call, word, [offset, width], name == "sbfe")?,
        ("cvt.off.f32.i4", &[nibble]) => {
            let nibble = if ctx.is_undef(nibble) { 0 } else { number(cx.ed, nibble)? };
            ctx.float(ty, Float::from_f64(FloatFormat::Single, f64::from((nibble << 28) as i32 >> 28) / 16.0)).into()
        }
        ("class", &[x, mask]) => {
            let classes = ctx.small_int(Type::I32, (number(cx.ed, mask)? & u32::from(FpClass::all().bits())).into());
            call_like(cx.ed, call, Intrinsic::IS_FPCLASS, ty, &[x, classes.into()]).into()
        }
        _ if name.starts_with("mfma.scale.") => without_idle_registers(cx, call)?,
        _ if cx.ed.policy().is_strict_float() => return None,
        ("rcp", &[x]) => reciprocal(cx, call, x)?,
        ("frexp.mant" | "frexp.exp", &[x]) => {
            let x = ctx.as_float(x).filter(|x| !x.is_denormal() && !x.is_nan())?;
            let exponent = if x.is_normal() { x.exponent()? + 1 } else { 0 };
            if ty.is_float() { ctx.float(ty, x.scale(-exponent)) } else { ctx.small_int(ty, exponent.into()) }.into()
        }
        ("fmul.legacy" | "fma.legacy", &[x, y, ref addend @ ..]) => product(cx, call, [x, y], addend.first().copied())?,
        ("fmed3", &[a, b, c]) => median(cx, call, [a, b, c])?,
        _ => return None,
    };
    Some(value.into())
}

/// A field at a constant place is two shifts. Only the low bits of the offset and the width count.
fn bit_field(cx: &mut Combiner<'_, '_>, call: Inst, word: Value, place: [Value; 2], signed: bool) -> Option<Value> {
    let (ctx, ty) = (cx.ctx, cx.ed.ty(call));
    // For 64 bits, the scalar and the vector unit disagree on a width that is too large.
    let bits = ty.int_width().filter(|&bits| bits == 32)?;
    let width = number(cx.ed, place[1])? % bits;
    if width == 0 {
        return Some(ctx.zero(ty).into());
    }
    let offset = number(cx.ed, place[0])? % bits;
    let above = bits.saturating_sub(offset + width);
    let mut build = cx.ed.before(call);
    let high = build.shl(word, ctx.small_int(ty, above.into()));
    let shift = if signed { Opcode::AShr } else { Opcode::LShr };
    Some(build.binary(shift, Flags::NONE, high, ctx.small_int(ty, (above + offset).into())))
}

fn reciprocal(cx: &mut Combiner<'_, '_>, call: Inst, x: Value) -> Option<Value> {
    let (ctx, ty) = (cx.ctx, cx.ed.ty(call));
    if let Some(x) = ctx.as_float(x) {
        // The instruction flushes denormals.
        let result = Some(Float::one(x.format()).div(x)).filter(|result| !result.is_denormal())?;
        return (!x.is_denormal() && !x.is_nan()).then(|| ctx.float(ty, result).into());
    }
    let [radicand] = cx.ed.matches(x, one_use(intrinsic(Intrinsic::AMDGCN_SQRT)))?;
    let flags = Some(cx.ed.flags(call) & cx.ed.flags(x.as_inst()?)).filter(|it| it.contains(Flags::CONTRACT))?;
    Some(cx.ed.before(call).intrinsic(flags, Intrinsic::AMDGCN_RSQ, &[ty], &[radicand]).into())
}

/// In the legacy product a zero of either sign times anything, even a NaN, is `+0`.
fn product(cx: &mut Combiner<'_, '_>, call: Inst, [x, y]: [Value; 2], addend: Option<Value>) -> Option<Value> {
    let (ty, zero) = (cx.ed.ty(call), Value::from(cx.ctx.zero(cx.ed.ty(call))));
    if [x, y].iter().any(|&factor| cx.ctx.as_float(factor).is_some_and(Float::is_zero)) {
        return Some(addend.map_or(zero, |addend| cx.ed.before(call).fadd(call, addend, zero)));
    }
    let mut never = |value, classes| cx.facts.fp_classes(cx.ed, value, call).never(classes);
    // A denormal may count as a zero.
    let (zeros, special) = (FpClass::ZERO | FpClass::SUBNORMAL, FpClass::INF | FpClass::NAN);
    let ignores_sign = cx.ed.flags(call).contains(Flags::NSZ) || addend.is_some_and(|it| never(it, zeros));
    let has_same_zero = ignores_sign || never(x, FpClass::NEGATIVE) && never(y, FpClass::NEGATIVE);
    let mut is_ordinary = |factor, other| never(factor, zeros) || has_same_zero && never(other, special);
    require(is_ordinary(x, y) && is_ordinary(y, x))?;
    Some(match addend {
        Some(addend) => cx.ed.before(call).intrinsic(call, Intrinsic::FMA, &[ty], &[x, y, addend]).into(),
        None => cx.ed.before(call).fmul(call, x, y),
    })
}

/// The median of constants is one, and that of widened `half`s is taken narrow. The arguments keep their order unless
/// none is a NaN, since it matters for a signalling one.
fn median(cx: &mut Combiner<'_, '_>, call: Inst, mut args: [Value; 3]) -> Option<Value> {
    let (ctx, ty) = (cx.ctx, cx.ed.ty(call));
    if let [Some(a), Some(b), Some(c)] = args.map(|arg| ctx.as_float(arg).filter(|x| x.is_normal() || ctx.is_zero(arg)))
    {
        let mut sorted = [a, b, c];
        sorted.sort_by(|a, b| a.to_f64().total_cmp(&b.to_f64()));
        return Some(ctx.float(ty, sorted[1]).into());
    }
    let is_number =
        |arg| cx.ed.flags(call).contains(Flags::NNAN) || cx.facts.fp_classes(cx.ed, arg, call).never(FpClass::NAN);
    if !args.is_sorted_by_key(|arg| arg.is_const()) && args.into_iter().all(is_number) {
        args.sort_by_key(|arg| arg.is_const());
        return call_again(cx, call, ty, &args).map(Value::from);
    }
    let keeps_denormals = ctx.denormal_mode(cx.ed.function_attrs(), FloatFormat::Half) == DenormalMode::IEEE;
    require(ty == Type::FLOAT && keeps_denormals && !args.iter().all(|arg| arg.is_const()))?;
    let narrow = |&arg: &Value| match ctx.as_float(arg).map(|wide| (wide, wide.convert(FloatFormat::Half).0)) {
        Some((wide, half)) => {
            (!wide.is_nan() && half.to_f64() == wide.to_f64()).then(|| ctx.float(Type::HALF, half).into())
        }
        None => cx.ed.matches(arg, one_use(unary(Opcode::FPExt, any))).filter(|&it| cx.ed.ty(it) == Type::HALF),
    };
    let halves: Arguments = args.iter().map(narrow).collect::<Option<_>>()?;
    require(Gpu::of(cx.ed)?.has_half_median())?;
    let median = call_again(cx, call, Type::HALF, &halves)?;
    Some(cx.ed.before(call).cast(Opcode::FPExt, Flags::NONE, median, ty))
}

/// A matrix of 6-bit or 4-bit floats fills only six or four of its eight registers.
fn without_idle_registers(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Value> {
    const FORMATS: usize = 3;
    let mut args = Arguments::from_slice(cx.ed.arguments(call));
    let (side, needed) = (0..2).find_map(|side| {
        let needed = *[8, 8, 6, 6, 4].get(number(cx.ed, args[FORMATS + side])? as usize)?;
        (cx.ctx.fixed_lanes(cx.ed.ty(args[side]))? > needed).then_some((side, needed))
    })?;
    args[side] = first_lanes(cx.ed, call, args[side], needed);
    call_again(cx, call, cx.ed.ty(call), &args).map(Value::from)
}
