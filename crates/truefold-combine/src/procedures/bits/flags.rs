//! Writing down what the analyses know, as flags and attributes that later passes can read.

use truefold_analysis::Known;
use truefold_ir::pattern::{any, binary, intrinsic, same};
use truefold_ir::{AttrKind, Attribute, Flags, Inst, Intrinsic, MdKind, Opcode, Place};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // add i32 (zext i8 %x), 1  =>  add nuw nsw i32 (zext i8 %x), 1
        name: "infer_no_wrap",
        about: "Arithmetic that cannot overflow is `nsw` or `nuw`.",
        llvm: &["willNotOverflowSignedAdd", "willNotOverflowUnsignedAdd", "setShiftFlags"],
        on: On::Opcodes(&[Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl]),
        stage: Stage::Finish,
        run: infer_no_wrap,
    },
    Procedure {
        // lshr (and %x, -8), 2  =>  lshr exact (and %x, -8), 2
        name: "infer_exact",
        about: "A right shift that drops only zeros is `exact`.",
        llvm: &["setShiftFlags"],
        on: On::Opcodes(&[Opcode::LShr, Opcode::AShr]),
        stage: Stage::Finish,
        run: infer_exact,
    },
    Procedure {
        // or (shl %x, 1), 1  =>  or disjoint (shl %x, 1), 1
        name: "infer_disjoint",
        about: "An `or` whose operands share no bit is `disjoint`.",
        llvm: &["haveNoCommonBitsSet"],
        on: On::Opcodes(&[Opcode::Or]),
        stage: Stage::Finish,
        run: infer_disjoint,
    },
    Procedure {
        // zext (lshr %x, 1)  =>  zext nneg (lshr %x, 1)
        name: "infer_cast_flags",
        about: "A `trunc` that loses nothing is `nsw` or `nuw`, and a cast of what is not negative is `nneg`.",
        llvm: &["visitTrunc", "visitZExt", "visitUIToFP"],
        on: On::Opcodes(&[Opcode::Trunc, Opcode::ZExt, Opcode::UIToFP]),
        stage: Stage::Finish,
        run: infer_cast_flags,
    },
    Procedure {
        // call i32 @llvm.ctpop(%x)  =>  call range(i32 0, 33) i32 @llvm.ctpop(%x)
        name: "infer_count_range",
        about: "A count of bits states the range that it lies in.",
        llvm: &["foldCttzCtlz", "foldCtpop"],
        on: On::Intrinsics(&[Intrinsic::CTLZ, Intrinsic::CTTZ, Intrinsic::CTPOP]),
        stage: Stage::Finish,
        run: infer_count_range,
    },
];

/// Adds those of the `wanted` flags that the instruction lacks and that hold.
#[inline]
fn infer(
    cx: &mut Combiner<'_, '_>,
    inst: Inst,
    wanted: Flags,
    mut holds: impl FnMut(&mut Combiner<'_, '_>, Flags) -> bool,
) -> Option<Rewrite> {
    let missing = wanted - cx.ed.flags(inst);
    let candidates = [Flags::NUW, Flags::NSW, Flags::EXACT, Flags::DISJOINT, Flags::NNEG];
    let found = candidates
        .into_iter()
        .filter(|&flag| missing.contains(flag) && holds(cx, flag))
        .fold(Flags::NONE, Flags::union);
    (!found.is_empty()).then(|| {
        cx.ed.add_flags(inst, found);
        Rewrite::Done
    })
}

fn infer_no_wrap(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, operands) = (cx.ed.opcode(inst), [cx.ed.operand(inst, 0), cx.ed.operand(inst, 1)]);
    let is_signed_product = matches!(opcode, Opcode::Mul) && cx.ed.flags(inst).contains(Flags::NSW);
    infer(cx, inst, Flags::NO_WRAP, |cx, flag| {
        cx.facts.never_overflows(cx.ed, opcode, flag == Flags::NSW, operands, inst)
            || is_signed_product && operands.iter().all(|&factor| cx.facts.is_non_negative(cx.ed, factor, inst))
    })
}

fn infer_exact(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (value, amount) = (cx.ed.operand(inst, 0), cx.ed.operand(inst, 1));
    infer(cx, inst, Flags::EXACT, |cx, _| {
        let by_bits = cx.facts.known(cx.ed, value, inst).zip(cx.facts.known(cx.ed, amount, inst));
        let undone = cx.ed.matches(value, binary(Opcode::Shl, any, same(amount))).map(|_| amount);
        let counted = cx.ed.matches(amount, intrinsic(Intrinsic::CTTZ)).filter(|&[of, _]| of == value).map(|_| value);
        by_bits.is_some_and(|(value, by)| by.umax().min((by.width() - 1).into()) <= value.trailing_zeros().into())
            || undone.or(counted).is_some_and(|shared| cx.facts.is_not_undef(cx.ed, shared, inst))
    })
}

fn infer_disjoint(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (a, b) = (cx.ed.operand(inst, 0), cx.ed.operand(inst, 1));
    infer(cx, inst, Flags::DISJOINT, |cx, _| cx.facts.no_common_bits(cx.ed, a, b, inst))
}

fn infer_cast_flags(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (source, kept) = (cx.ed.operand(inst, 0), cx.ctx.lane_width(cx.ed.ty(inst)).unwrap_or(0));
    infer(cx, inst, cx.ed.opcode(inst).allowed_flags() & (Flags::NO_WRAP | Flags::NNEG), |cx, flag| {
        cx.facts.known(cx.ed, source, inst).is_some_and(|known| match flag {
            Flags::NUW => known.width() - known.leading_zeros() <= kept,
            Flags::NSW => known.width() - known.sign_bits() < kept,
            _ => known.is_non_negative(),
        })
    })
}

fn infer_count_range(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, id, attrs) = (cx.ctx, cx.ed.intrinsic_of(call)?, cx.ed.op(call).call()?.attrs);
    let operand = cx.facts.known(cx.ed, cx.ed.arguments(call)[0], call).filter(|known| known.width() > 1)?;
    let stated = ctx.result_attrs(attrs).range();
    let count = match (id, stated) {
        (Intrinsic::CTPOP, None) => operand.count_ones(),
        (Intrinsic::CTPOP, Some((start, end))) => {
            let (start, end) = (start.to_u128()?, end.to_u128()?);
            let both = operand.count_ones().meet(&Known::from_run(operand.width(), start, end));
            Some(both).filter(|both| !both.is_empty() && (both.umin(), both.umax() + 1) != (start, end))?
        }
        _ if stated.is_some() || ctx.attachment(cx.ed.attachments(call), MdKind::RANGE).is_some() => return None,
        (Intrinsic::CTLZ, _) => {
            Known::from_bits(operand.width(), operand.zeros(), operand.ones()).count_leading_zeros(false)
        }
        _ => Known::from_bits(operand.width(), operand.zeros(), operand.ones()).count_trailing_zeros(false),
    };
    let range = Attribute::Range(count.int(count.umin()), count.int(count.umax() + 1));
    let others = ctx.without_attrs(attrs, Place::Result, AttrKind::Range);
    cx.ed.set_call_attrs(call, ctx.with_attr(others, Place::Result, range));
    Some(Rewrite::Done)
}
