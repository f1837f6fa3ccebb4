//! Casts whose types rules cannot speak of: those that change the lanes, or the width of a pointer.

use truefold_ir::{Flags, Inst, Intrinsic, Opcode};
use truefold_transform::require;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // bitcast (bitcast i32 %x to float) to i32  =>  %x
        name: "cast_round_trip",
        about: "Casts that keep every bit and end at the type that they started from change nothing.",
        llvm: &["simplifyCastInst"],
        on: On::Opcodes(&[Opcode::BitCast, Opcode::AddrSpaceCast]),
        stage: Stage::Simplify,
        run: cast_round_trip,
    },
    Procedure {
        // bitcast (bitcast i64 %x to double) to <2 x i32>  =>  bitcast i64 %x to <2 x i32>
        name: "reinterpret_once",
        about: "Two `bitcast`s, or two `addrspacecast`s, are one.",
        llvm: &["isEliminableCastPair"],
        on: On::Opcodes(&[Opcode::BitCast, Opcode::AddrSpaceCast]),
        stage: Stage::Normalize,
        run: reinterpret_once,
    },
    Procedure {
        // ptrtoint %p to i32  =>  trunc (ptrtoint %p to i64) to i32
        name: "cast_at_pointer_width",
        about: "A pointer is cast to and from the integer of its own width, which is resized apart.",
        llvm: &["visitPtrToInt", "visitIntToPtr"],
        on: On::Opcodes(&[Opcode::PtrToInt, Opcode::IntToPtr]),
        stage: Stage::Normalize,
        run: cast_at_pointer_width,
    },
    Procedure {
        // zext (llvm.vscale.i32()) to i64  =>  llvm.vscale.i64()
        name: "resize_vscale",
        about: "`llvm.vscale` is asked for in the type that it is cast to, if both types hold it.",
        llvm: &[],
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::Trunc, Opcode::ZExt])),
        stage: Stage::Combine,
        run: resize_vscale,
    },
];

/// `inttoptr (ptrtoint %p)` is not among these: it may reach any object whose address was exposed, and `%p` only its own.
fn cast_round_trip(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let (ed, opcode, between) = (&*cx.ed, cx.ed.opcode(cast), cx.ed.operand(cast, 0));
    if ed.ty(between) == ed.ty(cast) {
        return Some(between.into());
    }
    let start = ed.operand(ed.defined_by(between, opcode)?, 0);
    (ed.ty(start) == ed.ty(cast)).then(|| start.into())
}

fn reinterpret_once(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let first = cx.ed.defined_by(cx.ed.operand(cast, 0), cx.ed.opcode(cast))?;
    cx.ed.set_operand(cast, 0, cx.ed.operand(first, 0));
    Some(Rewrite::Done)
}

fn cast_at_pointer_width(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let (source, to_int) = (cx.ed.operand(cast, 0), cx.ed.opcode(cast) == Opcode::PtrToInt);
    let (from, to) = (cx.ed.ty(source), cx.ed.ty(cast));
    let (pointer, int) = if to_int { (from, to) } else { (to, from) };
    let whole = Some(cx.ctx.int_ptr_type(pointer)).filter(|&whole| whole != int)?;
    let mut builder = cx.ed.before(cast);
    Some(Rewrite::Replace(if to_int {
        let address = builder.ptrtoint(source, whole);
        builder.resize(address, to, false)
    } else {
        let address = builder.resize(source, whole, false);
        builder.inttoptr(address, to)
    }))
}

fn resize_vscale(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let call = cx.ed.operand(cast, 0).as_inst().filter(|&call| cx.ed.intrinsic_of(call) == Some(Intrinsic::VSCALE))?;
    let (most, to) = (cx.ctx.fn_attrs(cx.ed.function_attrs()).vscale_range()?.1?, cx.ed.ty(cast));
    require(most.checked_ilog2()? < to.int_width()?.min(cx.ed.ty(call).int_width()?))?;
    Some(cx.ed.before(cast).intrinsic(Flags::NONE, Intrinsic::VSCALE, &[to], &[]).into())
}
