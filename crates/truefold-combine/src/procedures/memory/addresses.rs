//! `getelementptr`. Its canonical form has one index, of the index type; a constant offset counts bytes.

use smallvec::SmallVec;
use truefold_analysis::memory::{constant_offset, is_dereferenceable, underlying_object};
use truefold_ir::pattern::{any, binary, either, flagged, int, one_use, unary};
use truefold_ir::{Align, Detail, Editor, Flags, Inst, Int, Opcode, Operation, Type, Value};
use truefold_transform::require;

use super::offset::{Step, steps};
use crate::in_place::{ptradd, try_rule};
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

const GEP: On = On::Opcodes(&[Opcode::GetElementPtr]);
const SECOND_STEP: On = On::Over(Operands::made_by(&[Opcode::GetElementPtr]), &GEP);
const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // getelementptr i32, %p, 0  =>  %p
        name: "same_address",
        about: "An address that adds nothing, or the distance to another in its object, is one that exists.",
        llvm: &["simplifyGEPInst"],
        on: GEP,
        stage: Stage::Simplify,
        run: same_address,
    },
    try_rule!(count_in_bytes, Stage::Prepare, GEP),
    Procedure {
        // getelementptr [4 x i32], %p, %i, %j  =>  getelementptr i32, (getelementptr [4 x i32], %p, %i), %j
        name: "one_index",
        about: "An address takes one step at a time, with an index of the index type, and a constant one in bytes.",
        llvm: &["visitGetElementPtrInst"],
        on: GEP,
        stage: Stage::Normalize,
        run: one_index,
    },
    try_rule!(join_offsets, Stage::Combine, SECOND_STEP),
    Procedure {
        // getelementptr i32, (getelementptr i32, %p, %i), (sub %j, %i)  =>  getelementptr i32, %p, %j
        name: "join_steps",
        about: "Two steps from one base become one if their offsets add up to something simple.",
        llvm: &["visitGEPOfGEP"],
        on: SECOND_STEP,
        stage: Stage::Combine,
        run: join_steps,
    },
    Procedure {
        // getelementptr i32, %p, (add %i, 1)  =>  getelementptr i32, (getelementptr i32, %p, %i), 1
        name: "simpler_index",
        about: "A sum as an index becomes two steps, and a product or an exact quotient joins the stride.",
        llvm: &["visitGetElementPtrInst"],
        on: On::Over(
            Operands::made_by(&[
                Opcode::Add,
                Opcode::Sub,
                Opcode::Mul,
                Opcode::UDiv,
                Opcode::SDiv,
                Opcode::URem,
                Opcode::SRem,
                Opcode::Shl,
                Opcode::LShr,
                Opcode::AShr,
                Opcode::And,
                Opcode::Or,
                Opcode::Xor,
                Opcode::SExt,
                Opcode::ZExt,
            ]),
            &GEP,
        ),
        stage: Stage::Combine,
        run: simpler_index,
    },
    Procedure {
        // getelementptr i8, (alloca i64), 4  =>  getelementptr inbounds i8, (alloca i64), 4
        name: "infer_address_flags",
        about: "An offset within a known object is `inbounds`.",
        llvm: &["visitGetElementPtrInst"],
        on: GEP,
        stage: Stage::Finish,
        run: infer_address_flags,
    },
    try_rule!(infer_forward_step, Stage::Finish, GEP),
];

/// The number of bytes that an address adds, if it is written just so. Most are.
#[inline]
fn byte_offset<'a>(ed: &Editor<'a>, gep: Inst) -> Option<&'a Int> {
    let (_, [_, index]) = ptradd(ed, gep.into())?;
    ed.ctx.as_int(index).filter(|_| ed.ty(gep).is_ptr())
}

fn source_type(ed: &Editor<'_>, gep: Inst) -> Option<Type> {
    if let Detail::Gep(source) = ed.op(gep).detail { Some(source) } else { None }
}

fn same_address(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let (&base, indices) = ed.operands(gep).split_first()?;
    require(base.is_const() || byte_offset(ed, gep).is_none_or(Int::is_zero))?;
    if ed.operands(gep).iter().any(|&operand| ctx.is_poison(operand)) {
        return Some(ctx.poison(ed.ty(gep)).into());
    }
    if ctx.is_undef(base) {
        return Some(ctx.undef(ed.ty(gep)).into());
    }
    require(ed.ty(base) == ed.ty(gep))?;
    if indices.iter().all(|&index| ctx.is_zero(index)) {
        return Some(base.into());
    }
    let &[index] = indices else { return None };
    let stride = ctx.alloc_size(source_type(ed, gep)?)?;
    if stride == 0 {
        return Some(base.into());
    }
    let address = either(unary(Opcode::PtrToInt, any), unary(Opcode::PtrToAddr, any));
    let (target, from) = ed.matches(unscaled(ed, index, stride)?, binary(Opcode::Sub, address, address))?;
    let is_whole = ed.ty(target) == ed.ty(gep) && ctx.lane_width(ed.ty(index)) == Some(ctx.pointer_width(ed.ty(gep)));
    (from == base && is_whole && underlying_object(ed, target) == underlying_object(ed, base)).then(|| target.into())
}

/// The number of bytes that an index was found from, by dividing exactly by the stride.
fn unscaled(ed: &Editor<'_>, index: Value, stride: u64) -> Option<Value> {
    if stride == 1 {
        return Some(index);
    }
    let (bytes, divisor) = exact_quotient(ed, index)?;
    (divisor == stride).then_some(bytes)
}

fn exact_quotient(ed: &Editor<'_>, value: Value) -> Option<(Value, u64)> {
    let inst = value.as_inst().filter(|&inst| ed.flags(inst).contains(Flags::EXACT))?;
    let amount = ed.ctx.as_int(ed.operand(inst, 1)).filter(|amount| amount.is_positive())?.to_u64()?;
    let divisor = if ed.opcode(inst).is_shift() { 1u64.checked_shl(amount.try_into().ok()?)? } else { amount };
    Some((ed.operand(inst, 0), divisor))
}

fn one_index(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    require(byte_offset(ed, gep).is_none_or(|offset| offset.width() != ctx.index_width(ed.ty(gep))))?;
    let (source, ty, flags) = (source_type(ed, gep)?, ed.ty(gep), ed.flags(gep));
    let index_type = ctx.index_type(ctx.scalar_type(ty));
    let (&base, indices) = ed.operands(gep).split_first()?;
    if let &[index] = indices
        && source != Type::I8
        && ed.ty(index) == index_type
        && ctx.is_scalable(source)
    {
        let least = ctx.small_int(index_type, ctx.type_layout(source)?.min_alloc_size()? as i64);
        let mut builder = ed.before(gep);
        let scale = builder.intrinsic(Flags::NONE, truefold_ir::Intrinsic::VSCALE, &[index_type], &[]);
        let stride = builder.binary(Opcode::Mul, Flags::NUW, scale, least);
        let offset = builder.binary(Opcode::Mul, Step::wrap_flags(flags), index, stride);
        return Some(builder.gep(flags, Type::I8, base, &[offset]).into());
    }
    if let &[index] = indices
        && ed.ty(index) == index_type
        && (source == Type::I8 || !index.is_const())
    {
        return None;
    }
    let indices: SmallVec<[Value; 4]> = indices.into();
    if let Some(done) = sum_constant_indices(ed, gep) {
        return Some(done);
    }
    let mut outer = None::<Type>;
    for (position, &index) in indices.iter().enumerate() {
        let field = outer.filter(|outer| outer.is_struct()).map(|_| ctx.as_int(index)?.to_u64());
        let wanted = ctx.with_scalar_type(ed.ty(index), index_type);
        if field.is_none() && ed.ty(index) != wanted {
            let narrows = ctx.lane_width(ed.ty(index)) > index_type.int_width();
            let (opcode, flags) = match narrows {
                true => (Opcode::Trunc, Step::wrap_flags(flags)),
                false => (Opcode::SExt, Flags::NONE),
            };
            let resized = ed.before(gep).cast(opcode, flags, index, wanted);
            ed.set_operand(gep, 1 + position, resized);
            return Some(Rewrite::Done);
        }
        outer = Some(outer.map_or(Some(source), |outer| ctx.member_type(outer, field.unwrap_or(Some(0))?))?);
    }
    require(indices.len() > 1)?;
    split_steps(ed, gep, source, &indices).map(Rewrite::from)
}

fn sum_constant_indices(ed: &mut Editor<'_>, gep: Inst) -> Option<Rewrite> {
    let (ctx, source, pointer) = (ed.ctx, source_type(ed, gep)?, ed.ctx.scalar_type(ed.ty(gep)));
    let (&base, indices) = ed.operands(gep).split_first()?;
    require(indices.iter().all(|&index| index.is_const() && !ed.ty(index).is_vector()))?;
    // A step that overflows by itself gives poison, which any offset refines.
    let offset = ctx.small_int(ctx.index_type(pointer), ctx.constant_gep_offset(pointer, source, indices)?);
    ed.set_op(gep, ed.op(gep).with_detail(Detail::Gep(Type::I8)));
    ed.set_operands(gep, &[base, offset.into()]);
    Some(Rewrite::Done)
}

/// Builds one address for each index that adds something.
fn split_steps(ed: &mut Editor<'_>, gep: Inst, source: Type, indices: &[Value]) -> Option<Value> {
    let (ctx, flags) = (ed.ctx, ed.flags(gep));
    let index_type = ctx.index_type(ctx.scalar_type(ed.ty(gep)));
    let mut steps: SmallVec<[(Type, Value); 4]> = SmallVec::new();
    let mut ty = source;
    steps.push((ty, indices[0]));
    for &index in &indices[1..] {
        let outer = ty;
        if outer.is_struct() {
            let field = ctx.as_int(index)?.to_u64()?;
            let offset = ctx.field_offset(outer, field as usize)? as i64;
            ty = ctx.member_type(outer, field)?;
            steps.push((Type::I8, ctx.small_int(ctx.with_scalar_type(ed.ty(index), index_type), offset).into()));
        } else {
            ty = ctx.member_type(outer, 0)?;
            require(!outer.is_vector() || ctx.size_in_bits(ty)? == ctx.alloc_size(ty)? * 8)?;
            steps.push((ty, index));
        }
    }
    steps.retain(|&mut (_, index)| !ctx.is_zero(index) || ed.ty(index).is_vector());
    let base = ed.operand(gep, 0);
    let mut builder = ed.before(gep);
    Some(steps.into_iter().fold(base, |address, (ty, index)| builder.gep(flags, ty, address, &[index])))
}

/// The flags of one step that does the work of two.
fn joint_flags(first: Flags, second: Flags) -> Flags {
    let both = first & second;
    both - Flags::NUSW.when(!both.contains(Flags::INBOUNDS))
}

fn join_steps(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    cx.ed.defined_by(cx.ed.operand(gep, 0), Opcode::GetElementPtr)?;
    let outer = Step::of(cx.ed, gep)?;
    let inner = Step::of(cx.ed, outer.base)?;
    if cx.ctx.as_int(outer.index).is_some()
        && let Some(joined) = join_constants(cx, outer)
    {
        return Some(joined);
    }
    if let Some(cancelled) = cancel_constants(cx, inner, outer) {
        return Some(cancelled);
    }
    require(inner.element == outer.element)?;
    let sum =
        cx.simplify_operation(Operation::new(Opcode::Add, cx.ed.ty(outer.index)), &[outer.index, inner.index], gep)?;
    Some(cx.ed.before(gep).gep(joint_flags(inner.flags, outer.flags), outer.element, inner.base, &[sum]).into())
}

/// A constant offset takes over the constant that the next index adds.
fn cancel_constants(cx: &mut Combiner<'_, '_>, inner: Step, outer: Step) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let first = ctx.as_int(inner.index).filter(|_| inner.stride == 1)?;
    let (index, term) = ed.matches(outer.index, binary(Opcode::Add, any, int))?;
    require((first + &(term * &Int::new(term.width(), outer.stride))).is_zero())?;
    Some(ed.before(outer.gep).gep(Flags::NONE, outer.element, inner.base, &[index]).into())
}

/// Adds a constant offset to an earlier one, past the variable steps between them.
fn join_constants(cx: &mut Combiner<'_, '_>, outer: Step) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let chain = steps(ed, outer.base);
    let found = chain.iter().position(|step| ctx.as_int(step.index).is_some())?;
    let (between, first) = (&chain[..found], chain[found]);
    require(between.iter().all(|step| ed.has_one_use(step.gep)))?;
    require(found == 0 || ed.has_one_use(first.gep))?;
    require(first.element == Type::I8 && outer.element == Type::I8)?;
    let all = between.iter().fold(first.flags & outer.flags, |flags, step| flags & step.flags);
    // Steps in another order stay in bounds only if none of them goes backwards.
    let flags = joint_flags(all, all).when(found == 0 || all.contains(Flags::NUW));
    let sum = ctx.int(ed.ty(outer.index), ctx.as_int(first.index)? + ctx.as_int(outer.index)?);
    let mut builder = ed.before(outer.gep);
    let start = if ctx.is_zero(sum) { first.base } else { builder.gep(flags, Type::I8, first.base, &[sum.into()]) };
    Some(between.iter().rev().fold(start, |base, step| builder.gep(flags, step.element, base, &[step.index])).into())
}

fn simpler_index(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    let index = cx.ed.operands(gep).get(1)?.as_inst()?;
    let opcode = cx.ed.opcode(index);
    let extends = opcode == Opcode::SExt || opcode == Opcode::ZExt && cx.ed.flags(index).contains(Flags::NNEG);
    require(opcode.is_int_binary() || extends)?;
    let (ctx, step) = (cx.ctx, Step::of(cx.ed, gep)?);
    if step.element != Type::I8 {
        let is_scaled = matches!(opcode, Opcode::Mul | Opcode::Shl) && ctx.as_int(cx.ed.operand(index, 1)).is_some();
        if is_scaled && cx.ed.has_one_use(index) {
            let offset = step.offset(cx.ed, gep);
            return Some(cx.ed.before(gep).gep(step.flags, Type::I8, step.base, &[offset]).into());
        }
        let divides = |&(_, divisor): &(Value, u64)| {
            step.stride > 1
                && divisor.is_multiple_of(step.stride)
                && (divisor == step.stride || cx.ed.has_one_use(index))
        };
        if let Some((mut bytes, divisor)) = exact_quotient(cx.ed, step.index).filter(divides) {
            let is_signed = matches!(opcode, Opcode::AShr | Opcode::SDiv);
            let flags = if is_signed { step.flags } else { step.flags & Flags::NUW };
            let rest = divisor / step.stride;
            let amount =
                ctx.small_int(cx.ed.ty(index), if opcode.is_shift() { rest.ilog2().into() } else { rest as i64 });
            let mut builder = cx.ed.before(gep);
            if rest != 1 {
                bytes = builder.binary(opcode, Flags::EXACT, bytes, amount);
            }
            return Some(builder.gep(flags, Type::I8, step.base, &[bytes]).into());
        }
    }
    let sum = |flags| {
        either(flagged(flags, binary(Opcode::Add, any, any)), flagged(Flags::DISJOINT, binary(Opcode::Or, any, any)))
    };
    let (first, second, sum_flags) = if extends {
        let (first, second) = cx.ed.matches(index, one_use(unary(opcode, one_use(sum(Flags::NSW)))))?;
        cx.ed.matches(second, int)?;
        (first, second, Flags::NSW)
    } else {
        let (first, second) = cx.ed.matches(index, one_use(sum(Flags::NONE)))?;
        (first, second, if opcode == Opcode::Or { Flags::NO_WRAP } else { cx.ed.flags(index) })
    };
    let is_forwards =
        |cx: &mut Combiner<'_, '_>| [first, second].into_iter().all(|part| cx.facts.is_non_negative(cx.ed, part, gep));
    let keeps_flags = (sum_flags & step.flags).contains(Flags::NUW)
        || sum_flags.contains(Flags::NSW) && step.flags.contains(Flags::NUSW) && is_forwards(cx);
    let (flags, ty) = (step.flags.when(keeps_flags), cx.ed.ty(index));
    let mut builder = cx.ed.before(gep);
    let take = |base, part| {
        let part = builder.sext(part, ty);
        builder.gep(flags, step.element, base, &[part])
    };
    Some([first, second].into_iter().fold(step.base, take).into())
}

fn infer_address_flags(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    require(!cx.ed.flags(gep).contains(Flags::INBOUNDS) && is_within_object(cx.ed, gep))?;
    cx.ed.add_flags(gep, IN_BOUNDS);
    Some(Rewrite::Done)
}

/// Whether an address and its base are both constant offsets into an object that cannot be freed.
fn is_within_object(ed: &Editor<'_>, gep: Inst) -> bool {
    let [(object, end), (same, start)] = [gep.into(), ed.operand(gep, 0)].map(|pointer| constant_offset(ed, pointer));
    let lasts = object.as_inst().is_none_or(|inst| ed.opcode(inst) == Opcode::Alloca);
    let is_inside = object == same && lasts && ed.operands(gep).len() == 2 && start >= 0 && end >= 0;
    is_inside && start.max(end) > 0 && is_dereferenceable(ed, object, start.max(end) as u64, Align::ONE)
}
