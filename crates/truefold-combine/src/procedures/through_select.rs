//! Doing an operation on each arm of a select.

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::pattern::{any, compare, not};
use truefold_ir::{Editor, Inst, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

/// The binary operators, the casts and the compares.
pub(super) const LANEWISE: &[Opcode] = {
    use Opcode::*;
    &[
        Add,
        Sub,
        Mul,
        UDiv,
        SDiv,
        URem,
        SRem,
        Shl,
        LShr,
        AShr,
        And,
        Or,
        Xor,
        FAdd,
        FSub,
        FMul,
        FDiv,
        FRem,
        Trunc,
        ZExt,
        SExt,
        FPToUI,
        FPToSI,
        UIToFP,
        SIToFP,
        FPTrunc,
        FPExt,
        PtrToInt,
        IntToPtr,
        BitCast,
        AddrSpaceCast,
        ICmp,
        FCmp,
    ]
};

pub(super) const LANEWISE_INTRINSICS: &[Intrinsic] = {
    use Intrinsic as I;
    &[
        I::UMIN,
        I::UMAX,
        I::SMIN,
        I::SMAX,
        I::ABS,
        I::CTLZ,
        I::CTTZ,
        I::CTPOP,
        I::BSWAP,
        I::BITREVERSE,
        I::UADD_SAT,
        I::SADD_SAT,
        I::USUB_SAT,
        I::SSUB_SAT,
        I::UCMP,
        I::SCMP,
        I::FSHL,
        I::FSHR,
        I::SQRT,
        I::FMA,
        I::FMULADD,
        I::COPYSIGN,
        I::MINNUM,
        I::MAXNUM,
        I::MINIMUM,
        I::MAXIMUM,
        I::FLOOR,
        I::CEIL,
        I::TRUNC,
        I::ROUND,
        I::ROUNDEVEN,
        I::RINT,
        I::NEARBYINT,
    ]
};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // and (select %c, %x, -1), %x  =>  %x
        name: "same_on_both_arms",
        about: "An operation that gives one value for both arms of a select is that value.",
        llvm: &["threadBinOpOverSelect"],
        on: On::Over(Operands::SELECT, &On::Opcodes(LANEWISE)),
        stage: Stage::Simplify,
        run: same_on_both_arms,
    },
    Procedure {
        // add (select %c, 1, %x), 10  =>  select %c, 11, (add %x, 10)
        name: "fold_into_select",
        about: "An operation goes into the arms of a select if one of them then simplifies.",
        llvm: &["FoldOpIntoSelect", "SimplifySelectsFeedingBinaryOp"],
        on: On::Over(Operands::SELECT, &On::Both(LANEWISE, LANEWISE_INTRINSICS)),
        stage: Stage::Combine,
        run: fold_into_select,
    },
    Procedure {
        // llvm.frexp(select %c, 1.0, %x)  =>  select %c, { 0.5, 1 }, (llvm.frexp(%x))
        name: "split_chosen_float",
        about: "`llvm.frexp` goes into the arms of a select if one of them is a constant.",
        llvm: &["foldFrexpOfSelect"],
        on: On::Over(Operands::SELECT, &On::Intrinsics(&[Intrinsic::FREXP])),
        stage: Stage::Combine,
        run: |cx, call| cx.ed.has_one_use(call).then(|| fold_into_select(cx, call))?,
    },
];

type Values = SmallVec<[Value; 4]>;

/// The selects among an instruction's operands.
#[inline]
fn selects(cx: &Combiner<'_, '_>, inst: Inst) -> impl Iterator<Item = Inst> + use<> {
    let mut found = cx.ed.operands(inst).iter().filter_map(|&operand| cx.ed.defined_by(operand, Opcode::Select));
    [found.next(), found.next()].into_iter().flatten()
}

fn is_or_negates(ed: &Editor<'_>, value: Value, condition: Value) -> bool {
    value == condition || ed.matches(value, not(any)) == Some(condition)
}

/// An instruction's operands where a condition has a truth value.
fn operands_when(cx: &Combiner<'_, '_>, inst: Inst, condition: Value, truth: bool) -> Values {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let equal = if truth { Predicate::Eq } else { Predicate::Ne };
    let equality = ed.matches(condition, compare(any, any)).filter(|&(how, _, constant)| {
        how.predicate == equal && ctx.as_int(constant).is_some() && !ed.opcode(inst).is_compare()
    });
    let specialize = |&operand: &Value| match operand.as_inst().map(|inst| (ed.opcode(inst), ed.operands(inst))) {
        Some((Opcode::Select, &[on, yes, no])) if on == condition => {
            if truth {
                yes
            } else {
                no
            }
        }
        Some((op @ (Opcode::ZExt | Opcode::SExt), &[of])) if is_or_negates(ed, of, condition) => {
            let is_set = truth == (of == condition);
            ctx.small_int(ed.ty(operand), i64::from(is_set) * if op == Opcode::ZExt { 1 } else { -1 }).into()
        }
        _ => equality.filter(|&(_, value, _)| value == operand).map_or(operand, |(.., constant)| constant),
    };
    ed.operands(inst).iter().map(specialize).collect()
}

/// An instruction's operands on one arm of a select, and what it simplifies to there.
fn on_arm(cx: &mut Combiner<'_, '_>, inst: Inst, select: Inst, truth: bool) -> Option<(Values, Option<Value>)> {
    let (op, condition) = (*cx.ed.op(inst), cx.ed.operand(select, 0));
    let shape = cx.ed.ty(condition);
    require(!shape.is_vector() || cx.ctx.with_scalar_type(op.ty, Type::I1) == shape)?;
    let operands = operands_when(cx, inst, condition, truth);
    let value = cx.simplify_operation(op, &operands, inst);
    Some((operands, value))
}

fn same_on_both_arms(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    selects(cx, inst).find_map(|select| {
        let (yes, no) = (on_arm(cx, inst, select, true)?.1?, on_arm(cx, inst, select, false)?.1?);
        let arms = cx.ed.operands(select);
        let is = |value, truth: bool| cx.ctx.as_int(value).is_some_and(|int| int.width() == 1 && int.is_one() == truth);
        let value = match () {
            () if yes == no || cx.ctx.is_poison(no) => yes,
            () if cx.ctx.is_poison(yes) => no,
            () if arms[1..] == [yes, no] && cx.ed.flags(select).is_empty() => select.into(),
            () if is(yes, true) && is(no, false) && cx.ed.ty(arms[0]) == cx.ed.ty(inst) => arms[0],
            () => return None,
        };
        Some(value.into())
    })
}

fn fold_into_select(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    selects(cx, inst).find_map(|select| {
        let (op, condition) = (*cx.ed.op(inst), cx.ed.operand(select, 0));
        let is_this =
            |&operand: &Value| operand.is_const() || cx.ed.defined_by(operand, Opcode::Select) == Some(select);
        let is_unary = cx.ed.operands(inst).iter().all(is_this);
        let is_single = cx.ed.users(select).take(3).all(|user| user == inst);
        let on_same = |other: &Inst| cx.ed.operand(*other, 0) == condition;
        let is_pair = selects(cx, inst).filter(on_same).count() == 2;
        let all_single = selects(cx, inst).all(|other| cx.ed.has_one_use(other));
        let is_boolean = cx.ctx.scalar_type(cx.ed.ty(select)) == Type::I1;
        let has_constant_arms = cx.ed.operands(select)[1..].iter().all(|arm| arm.is_const());
        let pays_alone = is_unary && has_constant_arms && (op.opcode.is_int_division() || op.opcode.is_compare());
        require(is_single || is_pair || pays_alone)?;
        require(!(is_unary && (is_boolean || keeps_its_type(cx, inst, select) || picks_compared_float(cx, select))))?;
        let arms = [on_arm(cx, inst, select, true)?, on_arm(cx, inst, select, false)?];
        let may_copy = (is_unary && is_single || is_pair && all_single) && is_speculatable(cx.ed, inst);
        let simplified = arms.iter().filter(|(_, value)| value.is_some()).count();
        let extends_condition = || {
            cx.ed.operands(inst).iter().any(|&v| {
                v.as_inst().is_some_and(|cast| {
                    cx.ed.opcode(cast).is_cast() && is_or_negates(cx.ed, cx.ed.operand(cast, 0), condition)
                })
            })
        };
        let may_copy =
            may_copy || is_single && op.opcode.is_int_binary() && !op.opcode.is_int_division() && extends_condition();
        require(simplified == 2 || simplified == 1 && may_copy)?;
        let [yes, no] = arms.map(|(operands, value)| {
            value.unwrap_or_else(|| {
                let copy = cx.ed.before(inst).insert(op, &operands);
                cx.ed.speculate(copy);
                cx.ed.set_location(copy, cx.ed.location(inst));
                copy.into()
            })
        });
        let flags = if op.opcode.is_float_binary() && !is_unary { op.flags } else { truefold_ir::Flags::NONE };
        let result = cx.ed.before(inst).fast_select(flags, condition, yes, no);
        if let Some(new) = result.as_inst() {
            cx.ed.set_attachments(new, crate::engine::weights_of(cx.ed, select));
        }
        Some(result.into())
    })
}

/// Whether a cast would give a select another type than that of the values that its condition compares.
fn keeps_its_type(cx: &Combiner<'_, '_>, cast: Inst, select: Inst) -> bool {
    let (opcode, from) = (cx.ed.opcode(cast), cx.ed.ty(select));
    let narrows_well =
        opcode == Opcode::Trunc && from.is_int() && crate::widths::worth_resizing(cx.ctx, from, cx.ed.ty(cast));
    let compared = cx.ed.matches(cx.ed.operand(select, 0), compare(any, any));
    let has_same_lanes = |value| cx.ctx.scalar_type(cx.ed.ty(value)) == cx.ctx.scalar_type(from);
    opcode.is_cast() && !narrows_well && compared.is_some_and(|(_, value, _)| has_same_lanes(value))
}

/// Whether a select is a minimum or a maximum of floats, which back ends look for.
fn picks_compared_float(cx: &Combiner<'_, '_>, select: Inst) -> bool {
    let &[condition, yes, no] = cx.ed.operands(select) else { return false };
    let is_extreme = |test| [[yes, no], [no, yes]].iter().any(|arms| cx.ed.operands(test) == arms);
    cx.ed.defined_by(condition, Opcode::FCmp).is_some_and(|test| cx.ed.has_one_use(test) && is_extreme(test))
}
