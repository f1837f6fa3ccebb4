//! The order of commutative operands.

use truefold_ir::pattern::{any, neg, not};
use truefold_ir::{Detail, Editor, Inst, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // icmp ult 5, %x  =>  icmp ugt %x, 5
        name: "order_operands",
        about: "The simpler operand of a commutative operator or a compare goes on the right.",
        llvm: &["SimplifyAssociativeOrCommutative", "getComplexity"],
        on: On::Opcodes({
            use Opcode::*;
            &[Add, Mul, And, Or, Xor, FAdd, FMul, ICmp, FCmp]
        }),
        stage: Stage::Normalize,
        run: order_operands,
    },
    Procedure {
        // llvm.umin(5, %x)  =>  llvm.umin(%x, 5)
        name: "order_arguments",
        about: "A constant argument of a commutative intrinsic goes on the right.",
        llvm: &["canonicalizeConstantArg0ToArg1"],
        on: On::Opcodes(&[Opcode::Call]),
        stage: Stage::Normalize,
        run: order_arguments,
    },
];

/// Undefined values, then other constants, then operations on one value, then everything else.
#[inline]
pub(super) fn complexity(ed: &Editor<'_>, value: Value) -> u8 {
    let Some(inst) = value.as_inst() else {
        return if value.is_const() { u8::from(!ed.ctx.is_undef_or_poison(value)) } else { 3 };
    };
    let is_unary = match ed.opcode(inst) {
        Opcode::Xor => ed.matches(value, not(any)).is_some(),
        Opcode::Sub => ed.matches(value, neg(any)).is_some(),
        opcode => opcode.is_cast() || opcode == Opcode::FNeg,
    };
    if is_unary { 2 } else { 3 }
}

fn order_operands(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let &[left, right] = cx.ed.operands(inst) else { return None };
    let out_of_order = if right.is_const() { cx.ctx.is_undef_or_poison(left) } else { true };
    require(out_of_order && complexity(cx.ed, left) < complexity(cx.ed, right))?;
    cx.ed.swap_operands(inst, 0, 1);
    if let Some(predicate) = cx.ed.op(inst).predicate() {
        cx.ed.set_op(inst, cx.ed.op(inst).with_detail(Detail::Compare(predicate.swapped())));
    }
    Some(Rewrite::Done)
}

fn order_arguments(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let &[left, right, ..] = cx.ed.arguments(call) else { return None };
    require(left.is_const() && !right.is_const() && cx.ed.intrinsic_of(call)?.is_commutative())?;
    cx.ed.swap_operands(call, 1, 2);
    Some(Rewrite::Done)
}
