//! Identities of intrinsics that the rule language has no operator for.

use truefold_ir::pattern::intrinsic;
use truefold_ir::{Flags, Float, Inst, Int, Intrinsic, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // llvm.smul.fix(%x, 4, 2)  =>  %x
        name: "fixed_point_identity",
        about: "A fixed-point product by zero is zero, and by one the other factor.",
        llvm: &["simplifyIntrinsic"],
        on: On::Intrinsics(&[Intrinsic::SMUL_FIX, Intrinsic::SMUL_FIX_SAT]),
        stage: Stage::Simplify,
        run: fixed_point_identity,
    },
    Procedure {
        // reassoc llvm.exp(llvm.log(%x))  =>  %x
        name: "inverse_functions",
        about: "With `reassoc`, a logarithm and a power of the same base undo each other.",
        llvm: &["simplifyUnaryIntrinsic"],
        on: On::Intrinsics({
            use Intrinsic as I;
            &[I::EXP, I::EXP2, I::EXP10, I::LOG, I::LOG2, I::LOG10]
        }),
        stage: Stage::Simplify,
        run: inverse_functions,
    },
    Procedure {
        // llvm.powi(%x, 1)  =>  %x
        name: "trivial_integer_power",
        about: "A power of zero is one, and a power of one is its base.",
        llvm: &["simplifyBinaryIntrinsic"],
        on: On::Intrinsics(&[Intrinsic::POWI]),
        stage: Stage::Simplify,
        run: trivial_integer_power,
    },
    Procedure {
        // llvm.vector.reverse(llvm.vector.reverse(%v))  =>  %v
        name: "reverse_twice",
        about: "A vector that is reversed twice is as it was.",
        llvm: &["simplifyUnaryIntrinsic"],
        on: On::Intrinsics(&[Intrinsic::VECTOR_REVERSE]),
        stage: Stage::Simplify,
        run: |cx, call| {
            let [vector] = cx.ed.matches(cx.ed.arguments(call)[0], intrinsic(Intrinsic::VECTOR_REVERSE))?;
            Some(vector.into())
        },
    },
    Procedure {
        // ninf llvm.minimum(%x, FLT_MAX)  =>  %x
        name: "extreme_of_largest",
        about: "Without infinities, nothing is beyond the largest number.",
        llvm: &["simplifyBinaryIntrinsic"],
        on: On::Intrinsics({
            use Intrinsic as I;
            &[I::MINNUM, I::MAXNUM, I::MINIMUM, I::MAXIMUM, I::MINIMUMNUM, I::MAXIMUMNUM]
        }),
        stage: Stage::Simplify,
        run: extreme_of_largest,
    },
    Procedure {
        // llvm.frexp(extractvalue (%r = llvm.frexp(%x)), 0)  =>  insertvalue %r, 0, 1
        name: "split_fraction",
        about: "The fraction that `llvm.frexp` gives is its own fraction.",
        llvm: &["visitCallInst"],
        on: On::Intrinsics(&[Intrinsic::FREXP]),
        stage: Stage::Combine,
        run: split_fraction,
    },
];

/// Each power with its logarithm, and their base if `llvm.pow` can have it exactly.
const INVERSES: [(Intrinsic, Intrinsic, Option<f64>); 3] = [
    (Intrinsic::EXP, Intrinsic::LOG, None),
    (Intrinsic::EXP2, Intrinsic::LOG2, Some(2.0)),
    (Intrinsic::EXP10, Intrinsic::LOG10, Some(10.0)),
];

fn fixed_point_identity(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, &[x, y, scale]) = (cx.ctx, cx.ed.arguments(call)) else { return None };
    let scale = ctx.as_int(scale)?.clamped(u32::MAX);
    let is_one = |factor: &Int| !factor.is_negative() && factor.count_ones() == 1 && factor.trailing_zeros() == scale;
    let by = |value: Value, factor: Value| match ctx.as_int(factor) {
        _ if ctx.is_undef(factor) || ctx.is_zero(factor) => Some(ctx.zero(cx.ed.ty(call)).into()),
        known => known.is_some_and(is_one).then_some(value.into()),
    };
    by(x, y).or_else(|| by(y, x))
}

fn inverse_functions(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &*cx.ed;
    let inner =
        ed.arguments(call)[0].as_inst().filter(|&it| (ed.flags(it) & ed.flags(call)).contains(Flags::REASSOC))?;
    let (pair, args) = ((ed.intrinsic_of(call)?, ed.intrinsic_of(inner)?), ed.arguments(inner));
    let undoes = |&(power, logarithm, base): &(Intrinsic, Intrinsic, Option<f64>)| {
        let has_base =
            || cx.ctx.as_float(args[0]).zip(base).is_some_and(|(x, it)| x == Float::from_f64(x.format(), it));
        pair == (power, logarithm) || pair == (logarithm, power) || pair == (logarithm, Intrinsic::POW) && has_base()
    };
    INVERSES.iter().any(undoes).then(|| args[args.len() - 1].into())
}

fn trivial_integer_power(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, ty, &[base, power]) = (cx.ctx, cx.ed.ty(call), cx.ed.arguments(call)) else { return None };
    match ctx.as_int(power)?.to_i64()? {
        0 => Some(ctx.float(ty, Float::one(ctx.scalar_type(ty).float_format()?)).into()),
        1 => Some(base.into()),
        _ => None,
    }
}

fn extreme_of_largest(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    use Intrinsic as I;
    let (id, flags, &[value, bound]) = (cx.ed.intrinsic_of(call)?, cx.ed.flags(call), cx.ed.arguments(call)) else {
        return None;
    };
    let number = cx.ctx.as_float(bound).filter(|_| flags.contains(Flags::NINF) && cx.keeps_denormals)?;
    require(number.abs() == Float::largest(number.format()))?;
    let bound_wins = number.is_negative() == matches!(id, I::MINNUM | I::MINIMUM | I::MINIMUMNUM);
    // Beside a NaN, `minimum` and `maximum` give that, and the others the bound.
    require(flags.contains(Flags::NNAN) || bound_wins != matches!(id, I::MINIMUM | I::MAXIMUM))?;
    Some(if bound_wins { bound } else { value }.into())
}

fn split_fraction(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ty, ed) = (cx.ed.ty(call), &mut *cx.ed);
    let parts = ed.operand(ed.defined_by(ed.arguments(call)[0], Opcode::ExtractValue)?, 0);
    require(ed.matches(parts, intrinsic::<1>(Intrinsic::FREXP)).is_some() && ed.ty(parts) == ty && cx.keeps_denormals)?;
    let zero = cx.ctx.zero(cx.ctx.member_type(ty, 1)?);
    Some(ed.before(call).insert_value(parts, zero, &[1]).into())
}
