//! What each instruction makes of the floating-point classes of its operands.

use truefold_ir::{DenormalMode, Editor, Flags, FloatFormat, FpClass, Inst, Intrinsic, Opcode, Predicate, Value};

use super::Facts;
use super::cache::{Aspect, Fact, Point};
use super::poison::Taint;
use super::stated::ruled_out_by;
use crate::{Classes, Known, low_mask};

/// Whether a `bitcast` between a format and integers of a width pairs the sign bits.
pub(super) fn sign_is_top_bit(format: FloatFormat, width: u32) -> bool {
    format.width() == width && format != FloatFormat::PpcDoubleDouble
}

/// The bits of the floats in some classes, in a format whose top bit is the sign.
pub(super) fn bits_of_classes(classes: Classes, format: FloatFormat) -> Known {
    let any = Known::any(format.width());
    let signed = classes.sign().map_or(any, |sign| any.with_sign(sign));
    if format == FloatFormat::X86Fp80 || classes == Classes::EMPTY {
        return signed;
    }
    let fraction = low_mask(format.precision() - 1);
    let exponent = any.mask() >> 1 & !fraction;
    let only = |allowed: FpClass, bits: u128| if classes.never(!allowed) { bits } else { 0 };
    let zeros = only(FpClass::ZERO | FpClass::INF, fraction) | only(FpClass::ZERO | FpClass::SUBNORMAL, exponent);
    signed.with_bits(zeros, only(FpClass::INF | FpClass::NAN, exponent))
}

fn of_any_int() -> Classes {
    Classes::ANY.without(FpClass::NAN | FpClass::SUBNORMAL | FpClass::NEG_ZERO)
}

fn format_of(editor: &Editor<'_>, value: Value) -> Option<FloatFormat> {
    editor.ctx.scalar_type(editor.ty(value)).float_format()
}

fn mode_of(editor: &Editor<'_>, value: Value) -> DenormalMode {
    format_of(editor, value)
        .map_or(DenormalMode::DYNAMIC, |format| editor.ctx.denormal_mode(editor.function_attrs(), format))
}

impl Facts {
    pub(super) fn classes(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> Classes {
        if let Fact::Float(classes) = self.fact(editor, value, Aspect::Value, point) { classes } else { Classes::ANY }
    }

    /// An operand as an instruction with these flags sees it.
    fn operand_classes(&mut self, editor: &Editor<'_>, value: Value, flags: Flags, point: Point) -> Classes {
        let classes = self.classes(editor, value, point).without(ruled_out_by(flags));
        if flags.contains(Flags::NSZ) { classes.with_either_zero() } else { classes }
    }

    pub(super) fn classes_of(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Classes {
        let (op, args, id) = (editor.op(inst), editor.arguments(inst), editor.intrinsic_of(inst));
        let mut arg = |position: usize| self.operand_classes(editor, args[position], op.flags, point);
        let classes = match (op.opcode, id) {
            (Opcode::FNeg, _) => arg(0).neg(),
            (_, Some(Intrinsic::FABS)) => arg(0).abs(),
            (_, Some(Intrinsic::COPYSIGN)) => arg(0).copy_sign(arg(1)),
            (_, Some(Intrinsic::ARITHMETIC_FENCE | Intrinsic::VECTOR_REVERSE)) => arg(0),
            (Opcode::SIToFP | Opcode::UIToFP | Opcode::BitCast, _) => {
                self.made_from_int(editor, inst, point).unwrap_or(Classes::ANY)
            }
            // The direction of rounding decides no more than whether a large integer becomes infinite.
            (_, Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_SITOFP)) => of_any_int(),
            (_, Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_UITOFP)) => of_any_int().with_sign(false),
            _ => self
                .arithmetic(editor, inst, point)
                .map_or(Classes::ANY, |exact| exact.flushed(mode_of(editor, inst.into()).output)),
        };
        if op.flags.contains(Flags::NSZ) { classes.with_either_zero() } else { classes }
    }

    fn made_from_int(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Option<Classes> {
        let (opcode, format) = (editor.opcode(inst), format_of(editor, inst.into())?);
        let Fact::Int(int) = self.fact(editor, editor.operand(inst, 0), Aspect::Value, point) else {
            return (opcode != Opcode::BitCast)
                .then(|| if opcode == Opcode::UIToFP { of_any_int().with_sign(false) } else { of_any_int() });
        };
        if int.is_empty() {
            return Some(Classes::EMPTY);
        }
        if opcode != Opcode::BitCast {
            return Some(Classes::from_int(&int, opcode == Opcode::SIToFP, format));
        }
        if !sign_is_top_bit(format, int.width()) {
            return None;
        }
        let exponent = int.mask() >> 1 & !low_mask(format.precision() - u32::from(format != FloatFormat::X86Fp80));
        let mut classes = Classes::ANY;
        if format != FloatFormat::X86Fp80 {
            let finite = if int.zeros() & exponent != 0 { FpClass::NAN | FpClass::INF } else { FpClass::empty() };
            let large = if int.ones() & exponent != 0 { FpClass::ZERO | FpClass::SUBNORMAL } else { FpClass::empty() };
            classes = classes.without(finite | large);
        }
        Some(if int.is_negative() || int.is_non_negative() { classes.with_sign(int.is_negative()) } else { classes })
    }

    /// The operations that denormal modes apply to.
    fn arithmetic(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Option<Classes> {
        let (op, args, id) = (editor.op(inst), editor.arguments(inst), editor.intrinsic_of(inst));
        let format = format_of(editor, *args.first().filter(|_| op.opcode.is_pure() || id.is_some())?)?;
        let is_square = args.get(1) == args.first() && !self.taint(editor, args[0], point).contains(Taint::UNDEF);
        let flush = mode_of(editor, args[0]).input;
        let mut arg = |position: usize| self.operand_classes(editor, args[position], op.flags, point).flushed(flush);
        let mut product = || if is_square { arg(0).square() } else { arg(0).mul(arg(1)) };
        Some(match op.opcode {
            Opcode::FMul => product(),
            _ if matches!(id, Some(Intrinsic::FMA | Intrinsic::FMULADD)) => product().fused_add(arg(2)),
            Opcode::FAdd => arg(0).add(arg(1)),
            Opcode::FSub => arg(0).add(arg(1).neg()),
            Opcode::FDiv => arg(0).div(arg(1)),
            Opcode::FRem => arg(0).rem(arg(1)),
            Opcode::FPExt | Opcode::FPTrunc => arg(0).converted(format, format_of(editor, inst.into())?),
            _ => match id? {
                Intrinsic::SQRT | Intrinsic::EXPERIMENTAL_CONSTRAINED_SQRT => arg(0).sqrt(),
                Intrinsic::SIN | Intrinsic::COS => arg(0).sine(),
                Intrinsic::EXP | Intrinsic::EXP2 | Intrinsic::EXP10 => arg(0).exp(),
                Intrinsic::LOG | Intrinsic::LOG2 | Intrinsic::LOG10 => arg(0).log(),
                Intrinsic::CANONICALIZE => arg(0).canonical(),
                Intrinsic::LDEXP | Intrinsic::FPTRUNC_ROUND => arg(0).scaled() | arg(0).integral(),
                Intrinsic::MINIMUM => arg(0).min(arg(1), false),
                Intrinsic::MAXIMUM => arg(0).max(arg(1), false),
                Intrinsic::MINNUM | Intrinsic::MINIMUMNUM => arg(0).min(arg(1), true),
                Intrinsic::MAXNUM | Intrinsic::MAXIMUMNUM => arg(0).max(arg(1), true),
                Intrinsic::VECTOR_REDUCE_FMINIMUM => arg(0) | arg(0).min(arg(0), false),
                Intrinsic::VECTOR_REDUCE_FMAXIMUM => arg(0) | arg(0).max(arg(0), false),
                Intrinsic::VECTOR_REDUCE_FMIN => arg(0) | arg(0).min(arg(0), true),
                Intrinsic::VECTOR_REDUCE_FMAX => arg(0) | arg(0).max(arg(0), true),
                Intrinsic::POWI
                    if arg(0).never(FpClass::NEGATIVE) || editor.ctx.as_int(args[1]).is_some_and(|n| !n.bit(0)) =>
                {
                    Classes::ANY.without(FpClass::NEGATIVE)
                }
                Intrinsic::FLOOR
                | Intrinsic::CEIL
                | Intrinsic::TRUNC
                | Intrinsic::RINT
                | Intrinsic::NEARBYINT
                | Intrinsic::ROUND
                | Intrinsic::ROUNDEVEN => arg(0).integral(),
                _ => return None,
            },
        })
    }

    /// The outcomes, as the bits of a predicate, that an `fcmp` with these flags can have without being poison.
    pub fn float_outcomes(&mut self, editor: &Editor<'_>, flags: Flags, a: Value, b: Value, at: Inst) -> u8 {
        let flush = mode_of(editor, a).input;
        let [left, right] =
            [a, b].map(|value| self.fp_classes(editor, value, at).without(ruled_out_by(flags)).flushed(flush));
        let exact = editor.ctx.as_float(b).filter(|&bound| Classes::of(bound) == right);
        let outcomes = exact.map_or(left.outcomes(right), |bound| left.outcomes_with(bound));
        if a == b { outcomes & (Predicate::EQUAL | Predicate::UNORDERED) } else { outcomes }
    }
}
