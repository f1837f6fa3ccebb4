//! Writing down what the analyses know, as flags and attributes that later passes can read.

use truefold_analysis::Known;
use truefold_ir::pattern::{any, binary, intrinsic, same};
use truefold_ir::{AttrKind, Attribute, Flags, Inst, Intrinsic, MdKind, Opcode, Place, require};

use crate::in_place::try_rule;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[
    try_rule!(infer_no_wrap, Stage::Finish, On::Opcodes(&[Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl])),
    Procedure {
        // lshr (and %x, -8), 2  =>  lshr exact (and %x, -8), 2
        name: "infer_exact",
        about: "A right shift that drops only zeros is `exact`.",
        llvm: &["setShiftFlags"],
        on: On::Opcodes(&[Opcode::LShr, Opcode::AShr]),
        stage: Stage::Finish,
        run: infer_exact,
    },
    try_rule!(infer_disjoint, Stage::Finish, On::Opcodes(&[Opcode::Or])),
    try_rule!(infer_cast_flags, Stage::Finish, On::Opcodes(&[Opcode::Trunc, Opcode::ZExt, Opcode::UIToFP])),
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

fn infer_exact(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    require(!cx.ed.flags(inst).contains(Flags::EXACT))?;
    let (value, amount) = (cx.ed.operand(inst, 0), cx.ed.operand(inst, 1));
    let by_bits = cx.facts.known(cx.ed, value, inst).zip(cx.facts.known(cx.ed, amount, inst));
    let undone = cx.ed.matches(value, binary(Opcode::Shl, any, same(amount))).map(|_| amount);
    let counted = cx.ed.matches(amount, intrinsic(Intrinsic::CTTZ)).filter(|&[of, _]| of == value).map(|_| value);
    require(
        by_bits.is_some_and(|(value, by)| by.umax().min((by.width() - 1).into()) <= value.trailing_zeros().into())
            || undone.or(counted).is_some_and(|shared| cx.facts.is_not_undef(cx.ed, shared, inst)),
    )?;
    cx.ed.add_flags(inst, Flags::EXACT);
    Some(Rewrite::Done)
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
