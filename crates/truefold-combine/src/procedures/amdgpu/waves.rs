//! Operations across the lanes of a wave.

use truefold_ir::pattern::{any, binary, int};
use truefold_ir::{AttrKind, Detail, Editor, Flags, Inst, Opcode, Operation, Position, Predicate, Type, Value, fold};
use truefold_lower::Gpu;
use truefold_transform::require;

use super::{Arguments, call_again, name_of, number};
use crate::{Combiner, Rewrite};

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, call: Inst, name: &str) -> Option<Rewrite> {
    let (ctx, ty, args) = (cx.ctx, cx.ed.ty(call), Arguments::from_slice(cx.ed.arguments(call)));
    let wave_size = |ed| Gpu::of(ed)?.wave_size();
    match (name, &args[..]) {
        ("wavefrontsize", _) => Some(ctx.small_int(ty, wave_size(cx.ed)?.into()).into()),
        ("mbcnt.lo" | "mbcnt.hi", &[mask, sum]) if ctx.is_zero(mask) => Some(sum.into()),
        ("mbcnt.hi", &[_, sum]) => (wave_size(cx.ed)? == 32).then(|| sum.into()),
        ("ballot", &[vote]) if ctx.is_zero(vote) => Some(ctx.zero(ty).into()),
        ("ballot", _) if ty == Type::I64 && wave_size(cx.ed)? == 32 => {
            let votes = call_again(cx, call, Type::I32, &args)?;
            Some(cx.ed.before(call).zext(votes, ty).into())
        }
        ("wqm.vote", &[vote]) => ctx.as_int(vote).map(|_| vote.into()),
        ("icmp" | "fcmp", &[left, right, code]) => compare(cx, call, [left, right], number(cx.ed, code)?),
        ("readfirstlane" | "readlane" | "permlane64", &[value, ..]) if is_uniform(cx.ed, value, call) => {
            Some(value.into())
        }
        ("readfirstlane", _) => read_first(cx, call),
        ("readlane", _) => wrap_lane(cx.ed, call).or_else(|| read_first(cx, call)),
        ("writelane", _) => wrap_lane(cx.ed, call),
        _ => None,
    }
}

/// A compare across the wave has its constant last, and no votes if it is false of two constants.
fn compare(cx: &mut Combiner<'_, '_>, call: Inst, [left, right]: [Value; 2], code: u32) -> Option<Rewrite> {
    let (ctx, predicate) = (cx.ctx, Predicate::from_code(code.into())?);
    require(predicate.is_int() == cx.ed.ty(left).is_int())?;
    let (left, ty) = (left.as_const()?, cx.ed.ty(call));
    let Some(right) = right.as_const() else {
        cx.ed.swap_operands(call, 1, 2);
        cx.ed.set_operand(call, 3, ctx.small_int(Type::I32, predicate.swapped() as i64));
        return Some(Rewrite::Done);
    };
    let opcode = if predicate.is_int() { Opcode::ICmp } else { Opcode::FCmp };
    let op = Operation::new(opcode, Type::I1).with_detail(Detail::Compare(predicate));
    ctx.is_zero(fold::operation_in(ctx, cx.ed.function_attrs(), &op, &[left, right])?).then(|| ctx.zero(ty).into())
}

/// Whether a value is plainly the same in all the lanes that run `user`. One from another block may have been made in
/// different rounds of a loop.
fn is_uniform(ed: &Editor<'_>, value: Value, user: Inst) -> bool {
    if let Some(position) = value.as_arg() {
        return Gpu::is_kernel(ed) || ed.ctx.param_attrs(ed.function_attrs(), position).has(AttrKind::InReg);
    }
    value.as_inst().is_none_or(|inst| {
        let gives_one_result =
            matches!(name_of(ed, inst), Some("readfirstlane" | "readlane" | "ballot" | "icmp" | "fcmp"));
        gives_one_result && ed.parent(inst) == ed.parent(user)
    })
}

/// Only the low bits of a lane's number count.
fn wrap_lane(ed: &mut Editor<'_>, call: Inst) -> Option<Rewrite> {
    let lane = ed.arguments(call)[1];
    let masked = ed.matches(lane, binary(Opcode::And, any, int));
    require(lane.is_const() || masked.is_some())?;
    let last = Gpu::of(ed)?.wave_size().unwrap_or(64) - 1;
    let simpler = match masked {
        Some((inner, mask)) => (mask.low_word() as u32 & last == last).then_some(inner)?,
        None => ed.ctx.small_int(Type::I32, (number(ed, lane).filter(|&it| it > last)? & last).into()).into(),
    };
    ed.change_operand(call, 2, simpler);
    Some(Rewrite::Done)
}

/// Reads the lane first, so that the scalar unit does the operation once for the wave.
///
/// ```text
/// readfirstlane(%x + 7)    =>    readfirstlane(%x) + 7
/// ```
fn read_first(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let mut args = Arguments::from_slice(ed.arguments(call));
    let inst = args[0].as_inst().filter(|&inst| ed.has_one_use(inst) && ed.parent(inst) == ed.parent(call))?;
    let position = match (ed.opcode(inst), ed.operands(inst)) {
        (opcode, &[_]) if opcode.is_cast() || opcode == Opcode::FNeg => 0,
        // A lane that is not active may hold what a division traps on.
        (opcode, &[_, by]) if opcode.is_int_division() => ctx.as_int(by).filter(|it| !it.is_all_ones()).map(|_| 0)?,
        (opcode, &[_, right]) if opcode.is_binary() && is_uniform(ed, right, inst) => 0,
        (opcode, &[left, _]) if opcode.is_binary() && is_uniform(ed, left, inst) => 1,
        _ => return None,
    };
    args[0] = ed.operand(inst, position);
    let ty = Some(ed.ty(args[0])).filter(|&ty| fits_registers(ed, ty))?;
    let read = call_again(cx, call, ty, &args)?;
    cx.ed.set_flags(read, Flags::NONE);
    let copy = cx.ed.insert_copy(Position::Before(call), inst);
    cx.ed.set_operand(copy, position, read);
    Some(copy.into())
}

fn fits_registers(ed: &Editor<'_>, ty: Type) -> bool {
    let (lane, whole) = (ed.ctx.size_in_bits(ed.ctx.scalar_type(ty)), ed.ctx.size_in_bits(ty));
    matches!(lane, Some(16 | 32 | 64)) && whole.is_some_and(|bits| bits == 16 || bits % 32 == 0 && bits <= 1024)
}
