//! OpenCL's `fract`: `min(x - floor(x), c)`, where `c` is the last number below 1.
//!
//! The instruction gives a NaN for a NaN or an infinity, and `minnum` gives `c`. So both must be ruled out.
//!
//! ```text
//! %d = fsub float %x, (floor %x)
//! call nnan float @llvm.minnum.f32(float %d, float c)   =>   call nnan float @llvm.amdgcn.fract.f32(float %x)
//! ```

use truefold_ir::pattern::{any, compare, float, intrinsic, same, select};
use truefold_ir::{Editor, Flags, Float, FpClass, Inst, Intrinsic, Opcode, Predicate, Type, Value};

use super::lanes::{self, call};
use super::{Function, Step, Transform};

pub(super) const TESTED: Transform = Transform {
    step: Step { name: "fract_or_nan", about: "The fraction of what is tested for NaN is one instruction." },
    run: tested,
};

pub(super) const UNTESTED: Transform = Transform {
    step: Step { name: "fract", about: "The fraction of what is not a NaN is one instruction." },
    run: untested,
};

/// `isnan(x) ? x : fraction(x)`
fn tested(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let ((how, x, other), yes, no) = editor.matches(inst, select(compare(any, any), any, any))?;
    let minimum = match how.predicate {
        Predicate::FUno if yes == x => no.as_inst()?,
        Predicate::FOrd if no == x => yes.as_inst()?,
        _ => return None,
    };
    let flags = editor.flags(inst);
    let applies = source(function, editor, minimum)? == x
        && (other == x || function.is_never(editor, other, FpClass::NAN, inst))
        && (editor.intrinsic_of(minimum) == Some(Intrinsic::MINIMUM) && !flags.contains(Flags::NNAN)
            || infinity_is_moot(function, editor, x, minimum, inst));
    let fraction = applies.then(|| fract(editor, inst, flags, x))?;
    if !function.options.strict || flags.contains(Flags::NNAN) {
        return Some(fraction);
    }
    // The instruction may give another NaN than it gets, and the select gives the very same.
    let (test, [yes, no]) = (editor.operand(inst, 0), [yes, no].map(|arm| if arm == x { x } else { fraction }));
    Some(editor.before(inst).fast_select(flags, test, yes, no))
}

fn untested(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (x, flags) = (source(function, editor, inst)?, editor.flags(inst));
    if !flags.contains(Flags::NNAN) && !function.is_never(editor, x, FpClass::NAN, inst) {
        return None;
    }
    if infinity_is_moot(function, editor, x, inst, inst) {
        return Some(fract(editor, inst, flags | Flags::NNAN, x));
    }
    (editor.intrinsic_of(inst) == Some(Intrinsic::MINIMUM)).then(|| fract(editor, inst, flags - Flags::NINF, x))
}

fn fract(editor: &mut Editor<'_>, at: Inst, flags: Flags, x: Value) -> Value {
    lanes::map(&mut editor.before(at), x, |b, x| call(b, flags, Intrinsic::AMDGCN_FRACT, &[x]))
}

/// The `x` of which an instruction is the fraction.
fn source(function: &Function<'_>, editor: &Editor<'_>, minimum: Inst) -> Option<Value> {
    let (Intrinsic::MINNUM | Intrinsic::MINIMUM | Intrinsic::MINIMUMNUM) = editor.intrinsic_of(minimum)? else {
        return None;
    };
    let &[difference, bound] = editor.arguments(minimum) else { return None };
    let &[x, floor] = editor.operands(editor.defined_by(difference, Opcode::FSub)?) else { return None };
    let (ty, bound) = (editor.ty(x), editor.ctx.as_float(bound)?);
    let has_instruction = match editor.ctx.scalar_type(ty) {
        Type::HALF => function.gpu.has_16_bit_insts(),
        lane => matches!(lane, Type::FLOAT | Type::DOUBLE) && !function.gpu.has_fract_bug(),
    };
    let matches = editor.matches(floor, intrinsic(Intrinsic::FLOOR)) == Some([x])
        && bound.bits() + 1 == Float::one(bound.format()).bits();
    (matches && has_instruction && lanes::is_countable(editor.ctx, ty)).then_some(x)
}

/// Whether an infinite `x` may be ignored. Strictly, `result`, which comes from `minimum`, must be poison or unused then.
fn infinity_is_moot(function: &mut Function<'_>, editor: &Editor<'_>, x: Value, minimum: Inst, result: Inst) -> bool {
    let difference = editor.arguments(minimum)[0].as_inst().map_or(Flags::NONE, |inst| editor.flags(inst));
    !function.options.strict
        || editor.flags(minimum).contains(Flags::NNAN)
        || difference.intersects(Flags::NNAN | Flags::NINF)
        || function.is_never(editor, x, FpClass::INF, result)
        || editor.uses(result).all(|used| {
            editor.opcode(used.user) == Opcode::Select
                && answer_for_infinity(editor, editor.operand(used.user, 0), x) == Some(used.position == 2)
        })
}

/// What a condition gives when `x` is an infinity of either sign.
fn answer_for_infinity(editor: &Editor<'_>, condition: Value, x: Value) -> Option<bool> {
    if let Some([tested, classes]) = editor.matches(condition, intrinsic(Intrinsic::IS_FPCLASS)) {
        let classes = FpClass::from_bits_truncate(editor.ctx.as_int(classes)?.low_word() as u16);
        let answer = classes.contains(FpClass::INF);
        return (tested == x && answer == classes.intersects(FpClass::INF)).then_some(answer);
    }
    let (how, [magnitude], bound) = editor.matches(condition, compare(intrinsic(Intrinsic::FABS), float))?;
    editor.matches(magnitude, same(x))?;
    Some(how.predicate.holds(f64::INFINITY.partial_cmp(&bound.to_f64())))
}
