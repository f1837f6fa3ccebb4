//! Intrinsics that give a result and whether it overflowed.

use truefold_analysis::Overflow;
use truefold_ir::pattern::{any, binary, flagged, int};
use truefold_ir::{Flags, Inst, Int, Intrinsic, Opcode, Value};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

const CHECKED: [Intrinsic; 6] = {
    use Intrinsic as I;
    [
        I::UADD_WITH_OVERFLOW,
        I::SADD_WITH_OVERFLOW,
        I::USUB_WITH_OVERFLOW,
        I::SSUB_WITH_OVERFLOW,
        I::UMUL_WITH_OVERFLOW,
        I::SMUL_WITH_OVERFLOW,
    ]
};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // llvm.usub.with.overflow(%x, %x)  =>  { 0, false }
        name: "constant_overflow_pair",
        about: "A checked operation on one value twice, on `undef`, or a product with zero, is constant.",
        llvm: &["simplifyBinaryIntrinsic"],
        on: On::Intrinsics(&CHECKED),
        stage: Stage::Simplify,
        run: constant_pair,
    },
    Procedure {
        // llvm.uadd.with.overflow((lshr %x, 1), 1)  =>  { (add nuw (lshr %x, 1), 1), false }
        name: "known_overflow",
        about: "A checked operation that always or never overflows is the plain one.",
        llvm: &["OptimizeOverflowCheck", "foldIntrinsicWithOverflowCommon"],
        on: On::Intrinsics(&CHECKED),
        stage: Stage::Combine,
        run: |cx, call| known_overflow(cx, call).or_else(|| combine_constants(cx, call)),
    },
];

/// A checked operation's operator, whether it is signed, and its operands.
fn parts(cx: &Combiner<'_, '_>, call: Inst) -> Option<(Opcode, bool, [Value; 2])> {
    let index = CHECKED.iter().position(|&id| cx.ed.intrinsic_of(call) == Some(id))?;
    Some(([Opcode::Add, Opcode::Sub, Opcode::Mul][index / 2], index % 2 == 1, cx.ed.arguments(call).try_into().ok()?))
}

fn constant_pair(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, ty, (opcode, _, operands)) = (cx.ctx, cx.ed.ty(call), parts(cx, call)?);
    let has = |test: &dyn Fn(Value) -> bool| operands.into_iter().any(test);
    let is_undef = has(&|operand| ctx.is_undef(operand));
    let value = match opcode {
        _ if has(&|operand| ctx.is_poison(operand)) => return Some(ctx.poison(ty).into()),
        Opcode::Add if is_undef => -1,
        Opcode::Sub if is_undef || operands[0] == operands[1] => 0,
        Opcode::Mul if is_undef || has(&|operand| ctx.is_zero(operand)) => 0,
        _ => return None,
    };
    Some(ctx.aggregate(ty, &[ctx.small_int(ctx.member_type(ty, 0)?, value), ctx.zero(ctx.member_type(ty, 1)?)]).into())
}

fn known_overflow(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, ty, (opcode, signed, [a, b])) = (cx.ctx, cx.ed.ty(call), parts(cx, call)?);
    let is_identity =
        |int: &Int| if opcode == Opcode::Mul { int.is_one() && !(signed && int.width() == 1) } else { int.is_zero() };
    let overflows = match cx.facts.overflow(cx.ed, opcode, signed, [a, b], call) {
        _ if ctx.as_int(b).is_some_and(is_identity) => false,
        Overflow::Maybe => return None,
        outcome => outcome != Overflow::Never,
    };
    let flags = if signed { Flags::NSW } else { Flags::NUW }.when(!overflows);
    let pair = ctx.aggregate(ty, &[ctx.poison(cx.ed.ty(a)), ctx.small_int(ctx.member_type(ty, 1)?, overflows.into())]);
    let mut build = cx.ed.before(call);
    let result = build.binary(opcode, flags, a, b);
    Some(build.insert_value(pair, result, &[0]).into())
}

/// A signed difference with a constant is a sum, and a sum takes in a constant that was added without overflow.
fn combine_constants(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (opcode, signed, [a, b]) = parts(cx, call)?;
    let (ty, outer) = (cx.ed.ty(a), cx.ctx.as_int(b)?);
    let (value, constant) = match opcode {
        Opcode::Sub if signed && !outer.is_signed_min() => (a, -outer),
        Opcode::Add => {
            let exact = flagged(if signed { Flags::NSW } else { Flags::NUW }, binary(Opcode::Add, any, int));
            let (value, inner) =
                cx.ed.matches(a, exact).or(cx.ed.matches(a, flagged(Flags::DISJOINT, binary(Opcode::Or, any, int))))?;
            let (sum, overflows) = if signed { inner.sadd_overflow(outer) } else { inner.uadd_overflow(outer) };
            (!overflows).then_some((value, sum))?
        }
        _ => return None,
    };
    let operands = [value, cx.ctx.int(ty, constant).into()];
    Some(cx.ed.before(call).intrinsic(Flags::NONE, CHECKED[usize::from(signed)], &[ty], &operands).into())
}
