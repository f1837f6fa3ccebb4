//! The distance between two addresses in one object.

use smallvec::SmallVec;
use truefold_analysis::memory::constant_offset;
use truefold_ir::pattern::{any, binary, unary};
use truefold_ir::{ConstKind, Detail, Editor, Flags, Inst, Opcode, Type, Value};
use truefold_transform::require;

use super::offset::{Step, steps};
use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// How many additions may be made that addresses with other users go on making too.
const MAX_REPEATED_SUMS: usize = 2;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // sub (ptrtoint (%p + 12)), (ptrtoint (%p + 4))  =>  8
        name: "constant_address_difference",
        about: "Two constant offsets from one base are a constant apart.",
        llvm: &["computePointerDifference"],
        on: On::Opcodes(&[Opcode::Sub]),
        stage: Stage::Simplify,
        run: |cx, inst| {
            let [(left, ahead), (right, behind)] =
                addresses(cx.ed, inst)?.map(|address| constant_offset(cx.ed, address));
            (left == right).then(|| cx.ctx.small_int(cx.ed.ty(inst), ahead.wrapping_sub(behind)).into())
        },
    },
    Procedure {
        // sub (ptrtoint (getelementptr i32, %p, %i)), (ptrtoint %p)  =>  mul %i, 4
        name: "address_difference",
        about: "The difference of two addresses with one base is that of their offsets.",
        llvm: &["OptimizePointerDifference"],
        on: On::Opcodes(&[Opcode::Sub]),
        stage: Stage::Normalize,
        run: address_difference,
    },
];

fn cast_pointer(ed: &Editor<'_>, integer: Value) -> Option<Value> {
    match ed.ctx.as_const(integer) {
        Some(ConstKind::Expr(expr)) if expr.op.opcode == Opcode::PtrToInt => Some(expr.operands[0].into()),
        _ => [Opcode::PtrToInt, Opcode::PtrToAddr].into_iter().find_map(|cast| ed.matches(integer, unary(cast, any))),
    }
}

/// The pointer that an integer is the address, or the low bits of the address, of.
fn address_in(ed: &Editor<'_>, integer: Value) -> Option<Value> {
    let pointer = cast_pointer(ed, integer)?;
    let ty = ed.ty(pointer);
    (ty.is_ptr() && ed.ty(integer).int_width()? <= ed.ctx.index_width(ty).min(64)).then_some(pointer)
}

#[inline]
fn addresses(ed: &Editor<'_>, difference: Inst) -> Option<[Value; 2]> {
    let truncated = ed.matches(difference, binary(Opcode::Sub, unary(Opcode::Trunc, any), unary(Opcode::Trunc, any)));
    let (left, right) = truncated.unwrap_or((ed.operand(difference, 0), ed.operand(difference, 1)));
    Some([address_in(ed, left)?, address_in(ed, right)?]).filter(|&[a, b]| ed.ty(a) == ed.ty(b))
}

/// The steps from the nearest base that two addresses share to each of them, the last first, and how far the first
/// base is past the second. Only constant bases can differ.
fn paths(ed: &Editor<'_>, addresses: [Value; 2]) -> Option<([SmallVec<[Step; 4]>; 2], i64)> {
    let mut paths = addresses.map(|address| steps(ed, address));
    let bases = |side: usize| std::iter::once(addresses[side]).chain(paths[side].iter().map(|step| step.base));
    let shared = bases(0).enumerate().find_map(|(left, base)| Some([left, bases(1).position(|other| other == base)?]));
    let Some(lengths) = shared else {
        let roots = [bases(0).last()?.as_const()?, bases(1).last()?.as_const()?];
        let [(left, ahead), (right, behind)] = roots.map(|root| constant_offset(ed, root.into()));
        return (left == right).then(|| (paths, ahead.wrapping_sub(behind)));
    };
    paths.iter_mut().zip(lengths).for_each(|(path, length)| path.truncate(length));
    Some((paths, 0))
}

/// The flags of arithmetic on offsets that hold if every one of some steps has its own.
fn sum_flags<'s>(steps: impl IntoIterator<Item = &'s Step>) -> Flags {
    let all = steps.into_iter().fold(Flags::all(), |flags, step| flags & step.flags);
    Flags::NSW.when(all.contains(Flags::INBOUNDS)) | all & Flags::NUW
}

/// Builds the bytes that a path adds. An address on it that has other users takes one step for those before it that have
/// none, so that nothing is computed twice.
fn path_offset(ed: &mut Editor<'_>, path: &[Step], at: Inst) -> Option<Value> {
    let mut parts = SmallVec::<[Value; 4]>::new();
    let mut rest = path;
    while !rest.is_empty() {
        let shared = rest.iter().rposition(|step| !ed.has_one_use(step.gep));
        let run;
        (rest, run) = rest.split_at(shared.unwrap_or(0));
        let (last, first, flags) = (run[0], run[run.len() - 1], sum_flags(run));
        if run.len() == 1 {
            parts.push(last.shared_offset(ed));
            continue;
        }
        let offsets: SmallVec<[Value; 4]> = run.iter().rev().map(|step| step.offset(ed, last.gep)).collect();
        let sum = offsets.into_iter().reduce(|sum, term| ed.before(last.gep).binary(Opcode::Add, flags, sum, term))?;
        if shared.is_some() {
            let kept = (Flags::INBOUNDS | Flags::NUSW).when(flags.contains(Flags::NSW)) | flags & Flags::NUW;
            ed.set_op(last.gep, ed.op(last.gep).with_flags(kept).with_detail(Detail::Gep(Type::I8)));
            ed.set_operands(last.gep, &[first.base, sum]);
        }
        parts.push(sum);
    }
    parts.into_iter().reduce(|sum, term| ed.before(at).binary(Opcode::Add, sum_flags(path), sum, term))
}

fn address_difference(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let Some(addresses) = addresses(ed, inst) else { return wide_difference(ed, inst) };
    let (paths, head_start) = paths(ed, addresses)?;
    let is_shared_sum = |step: &&Step| !ed.has_one_use(step.gep) && !step.index.is_const();
    let repeated = paths.iter().map(|path| path.iter().filter(is_shared_sum).count().saturating_sub(1));
    require(repeated.sum::<usize>() <= MAX_REPEATED_SUMS)?;

    let (ty, to) = (ctx.index_type(ed.ty(addresses[0])), ed.ty(inst));
    let is_whole = ty == to && ctx.size_in_bits(ed.ty(addresses[0])) == ctx.size_in_bits(ty);
    let is_forwards = is_whole && head_start == 0 && ed.flags(inst).contains(Flags::NUW);
    if let ([step], []) = (&paths[0][..], &paths[1][..])
        && is_forwards
        && step.flags.contains(Flags::INBOUNDS)
        && ed.has_one_use(step.gep)
        && ed.has_one_use(ed.operand(inst, 0))
        && step.stride > 1
    {
        let stride = ctx.small_int(ty, step.stride as i64);
        return Some(ed.before(inst).binary(Opcode::Mul, Flags::NO_WRAP, step.index, stride).into());
    }
    let flags = sum_flags(paths.iter().flatten()) & (Flags::NSW.when(head_start == 0) | Flags::NUW.when(is_forwards));
    let [ahead, behind] = paths.map(|path| path_offset(ed, &path, inst));
    let mut build = ed.before(inst);
    let mut distance = ahead.unwrap_or(ctx.zero(ty).into());
    if let Some(behind) = behind {
        distance = build.named("gepdiff").binary(Opcode::Sub, flags, distance, behind);
    }
    if head_start != 0 {
        distance = ed.before(inst).add(distance, ctx.small_int(ty, head_start));
    }
    Some(ed.before(inst).trunc(distance, to).into())
}

/// The pointer whose whole address an integer is the zero extension of.
fn extended_address(ed: &Editor<'_>, integer: Value) -> Option<Value> {
    let address = ed.matches(integer, unary(Opcode::ZExt, any)).unwrap_or(integer);
    let pointer = cast_pointer(ed, address).filter(|&pointer| ed.ty(pointer).is_ptr())?;
    let (bits, kept) = (ed.ctx.pointer_width(ed.ty(pointer)), ed.ty(address).int_width()?);
    (bits == ed.ctx.index_width(ed.ty(pointer)) && bits <= kept && bits < ed.ty(integer).int_width()?)
        .then_some(pointer)
}

/// In a wider type, a step that does not wrap is still the distance that it goes.
fn wide_difference(ed: &mut Editor<'_>, inst: Inst) -> Option<Rewrite> {
    let step = Step::of(ed, extended_address(ed, ed.operand(inst, 0))?)?;
    require(
        extended_address(ed, ed.operand(inst, 1))? == step.base && step.flags.intersects(Flags::NUSW | Flags::NUW),
    )?;
    let (offset, ty) = (step.shared_offset(ed), ed.ty(inst));
    let (opcode, flags) = match step.flags.contains(Flags::NUW) {
        true => (Opcode::ZExt, Flags::NNEG.when(step.flags.contains(Flags::NUSW))),
        false => (Opcode::SExt, Flags::NONE),
    };
    Some(ed.before(inst).cast(opcode, flags, offset, ty).into())
}
