//! The distance between two addresses in one object.

use smallvec::SmallVec;
use truefold_analysis::memory::constant_offset;
use truefold_ir::pattern::{any, binary, unary};
use truefold_ir::{ConstKind, Detail, Editor, Flags, Inst, Opcode, Type, Value};

use crate::combine::{Combiner, On, Procedure, Rewrite, Stage};

/// How many `getelementptr` may lie between an address and the common base.
const MAX_STEPS: usize = 8;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        name: "constant_address_difference",
        about: "Two constant offsets from one base are a constant apart.",
        on: On::Opcodes(&[Opcode::Sub]),
        stage: Stage::Simplify,
        run: |cx, inst| {
            let [(left, ahead), (right, behind)] =
                addresses(cx.ed, inst)?.map(|address| constant_offset(cx.ed, address));
            (left == right).then(|| cx.ctx.small_int(cx.ed.ty(inst), ahead.wrapping_sub(behind)).into())
        },
    },
    Procedure {
        name: "address_difference",
        about: "The difference of two addresses with one base is that of their offsets.",
        on: On::Opcodes(&[Opcode::Sub]),
        stage: Stage::Normalize,
        run: address_difference,
    },
];

/// The pointer that an integer is the address, or the low bits of the address, of.
fn address_in(ed: &Editor<'_>, integer: Value) -> Option<Value> {
    let pointer = match ed.ctx.as_const(integer) {
        Some(ConstKind::Expr(expr)) if expr.op.opcode == Opcode::PtrToInt => expr.operands[0].into(),
        _ => {
            [Opcode::PtrToInt, Opcode::PtrToAddr].into_iter().find_map(|cast| ed.matches(integer, unary(cast, any)))?
        }
    };
    let ty = ed.ty(pointer);
    (ty.is_ptr() && ed.ty(integer).int_width()? <= ed.ctx.index_width(ty).min(64)).then_some(pointer)
}

#[inline]
fn addresses(ed: &Editor<'_>, difference: Inst) -> Option<[Value; 2]> {
    let truncated = ed.matches(difference, binary(Opcode::Sub, unary(Opcode::Trunc, any), unary(Opcode::Trunc, any)));
    let (left, right) = truncated.unwrap_or((ed.operand(difference, 0), ed.operand(difference, 1)));
    Some([address_in(ed, left)?, address_in(ed, right)?]).filter(|&[a, b]| ed.ty(a) == ed.ty(b))
}

/// An address, and each that it is computed from.
fn bases(ed: &Editor<'_>, address: Value) -> SmallVec<[Value; MAX_STEPS]> {
    let base = |&address: &Value| Some(ed.operand(ed.defined_by(address, Opcode::GetElementPtr)?, 0));
    std::iter::successors(Some(address), base).take(MAX_STEPS).collect()
}

type Scaled = SmallVec<[(Value, u64); 2]>;

/// The variable indices of a `getelementptr` with their strides, and the bytes that its constant ones add.
fn terms(ed: &Editor<'_>, gep: Inst) -> Option<(Scaled, i64)> {
    let Detail::Gep(source) = ed.op(gep).detail else { return None };
    let mut scaled = SmallVec::new();
    let constant = ed.ctx.gep_offset(source, &ed.operands(gep)[1..], |index, stride| {
        scaled.push((index, stride));
        Some(())
    })?;
    Some((scaled, constant))
}

/// Builds the bytes that a `getelementptr` adds. One with other users is rewritten to use them, so that nothing is
/// computed twice.
fn build_offset(ed: &mut Editor<'_>, gep: Inst) -> Value {
    let (ctx, op, (scaled, constant)) = (ed.ctx, *ed.op(gep), terms(ed, gep).unwrap_or_default());
    let ty = Type::int(ctx.index_width(op.ty));
    // The terms are added in another order than the indices, which only an unsigned sum is indifferent to.
    let product = Flags::NSW.when(op.flags.contains(Flags::NUSW)) | op.flags & Flags::NUW;
    let is_in_order =
        constant == 0 && ed.operands(gep)[1..].iter().all(|&index| !index.is_const() || ctx.is_zero(index));
    let sum = if is_in_order || ed.operands(gep).len() <= 3 { product } else { product & Flags::NUW };
    let mut build = ed.before(gep);
    let mut total = None;
    for &(index, stride) in &scaled {
        let mut term = build.resize(index, ty, true);
        if stride != 1 {
            term = build.binary(Opcode::Mul, product, term, ctx.small_int(ty, stride as i64));
        }
        total = Some(total.map_or(term, |total| build.binary(Opcode::Add, sum, total, term)));
    }
    let constant_part = ctx.small_int(ty, constant).into();
    let offset = total.map_or(constant_part, |total| {
        if constant == 0 { total } else { build.binary(Opcode::Add, sum, total, constant_part) }
    });
    if !ed.has_one_use(gep) && !scaled.is_empty() && op.detail != Detail::Gep(Type::I8) {
        ed.set_op(gep, op.with_detail(Detail::Gep(Type::I8)));
        ed.set_operands(gep, &[ed.operand(gep, 0), offset]);
    }
    offset
}

fn address_difference(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let [left, right] = addresses(ed, inst)?.map(|address| bases(ed, address));
    let common = *left.iter().find(|base| right.contains(base))?;
    let sides = [&left, &right].map(|chain| -> SmallVec<[Inst; MAX_STEPS]> {
        chain.iter().take_while(|&&base| base != common).filter_map(|step| step.as_inst()).collect()
    });
    sides.iter().flatten().try_for_each(|&gep| terms(ed, gep).map(drop))?;
    let is_shared_sum =
        |&&gep: &&Inst| !ed.has_one_use(gep) && !ed.operands(gep)[1..].iter().all(|index| index.is_const());
    (sides.iter().map(|side| side.iter().filter(is_shared_sum).count().saturating_sub(1)).sum::<usize>() <= 1)
        .then_some(())?;

    let ty = Type::int(ctx.index_width(ed.ty(common)));
    let promises = sides.each_ref().map(|side| side.iter().fold(Flags::all(), |flags, &gep| flags & ed.flags(gep)));
    let shared = promises[0] & promises[1];
    let is_whole = ty == ed.ty(inst) && ctx.size_in_bits(ed.ty(common)) == ctx.size_in_bits(ty);
    let exact = |flags: Flags| Flags::NSW.when(flags.contains(Flags::INBOUNDS)) | flags & Flags::NUW;
    let [ahead, behind] = [0, 1].map(|side| {
        let offsets: SmallVec<[Value; 4]> = sides[side].iter().rev().map(|&gep| build_offset(ed, gep)).collect();
        let add = |sum, offset| ed.before(inst).binary(Opcode::Add, exact(promises[side]), sum, offset);
        offsets.into_iter().reduce(add).unwrap_or(ctx.zero(ty).into())
    });
    let flags = exact(shared) & (Flags::NSW | ed.flags(inst) & Flags::NUW.when(is_whole));
    let to = ed.ty(inst);
    let mut build = ed.before(inst);
    let distance =
        if sides[1].is_empty() { ahead } else { build.named("gepdiff").binary(Opcode::Sub, flags, ahead, behind) };
    Some(build.trunc(distance, to).into())
}
