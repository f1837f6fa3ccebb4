//! Loads.

use truefold_analysis::memory::{
    Region, can_load_at, constant_offset, is_dereferenceable, object_size, underlying_object,
};
use truefold_ir::{
    Access, Align, AtomicOrdering, Attachments, Context, Editor, Flags, Inst, Intrinsic, MdKind, Opcode, Operation,
    Position, Type, Value, fold,
};
use truefold_transform::require;

use super::offset::Step;
use super::{drop_null_choice, is_based_on_null};
use crate::worklist::ACCESS_REACH;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

const LOAD: On = On::Opcodes(&[Opcode::Load]);
/// The most members of an aggregate that is accessed member by member.
const MAX_MEMBERS: u64 = 1024;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // load i8, @text, where @text is the constant "abc"  =>  97
        name: "load_constant",
        about: "A load from a constant global is a constant.",
        llvm: &["simplifyLoadInst", "ConstantFoldLoadFromConstPtr"],
        on: LOAD,
        stage: Stage::Simplify,
        run: load_constant,
    },
    Procedure {
        // bitcast (load i32, %p) to float  =>  load float, %p
        name: "load_as_used",
        about: "A load has the type that it is cast to, and an aggregate is loaded member by member.",
        llvm: &["combineLoadToOperationType", "unpackLoadToAggregate"],
        on: LOAD,
        stage: Stage::Combine,
        run: load_as_used,
    },
    Procedure {
        // store %x, %p; load %p  =>  store %x, %p; %x
        name: "forward_to_load",
        about: "A load takes the value that was just stored to its address, or loaded from it.",
        llvm: &["FindAvailableLoadedValue"],
        on: LOAD,
        stage: Stage::Combine,
        run: forward_to_load,
    },
    Procedure {
        // load (select %c, @a, @b)  =>  select %c, (load @a), (load @b)
        name: "simpler_load_address",
        about: "A load is not from null, nor from beyond the only element of an object, and goes into a safe select.",
        llvm: &["visitLoadInst", "replaceGEPIdxWithZero"],
        on: LOAD,
        stage: Stage::Combine,
        run: simpler_load_address,
    },
];

fn load_constant(cx: &mut Combiner<'_, '_>, load: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let address = ed.operand(load, 0);
    let object =
        underlying_object(ed, address).as_const().filter(|_| ed.op(load).access().is_some_and(|it| !it.volatile))?;
    let value = match address.as_const() {
        Some(constant) => fold::load(ctx, ed.ty(load), constant)?,
        None => {
            let contents = fold::constant_initializer(ctx, ctx.as_global(object)?)?;
            let (base, offset) = constant_offset(ed, address);
            fold::load_from(ctx, ed.ty(load), contents, (base == object.into()).then_some(offset))?
        }
    };
    // A sanitizer reports a read beyond the constant.
    let is_inside = || is_dereferenceable(ed, address, ctx.store_size(ed.ty(load)).unwrap_or(u64::MAX), Align::ONE);
    (!ed.policy().is_memory_sanitized() || is_inside()).then(|| fold::constant(ctx, value).into())
}

/// Whether an access with this ordering can have a type.
pub(in crate::procedures) fn suits(access: Access, ty: Type) -> bool {
    ty != Type::X86_AMX && (access.ordering == AtomicOrdering::NotAtomic || ty.is_int() || ty.is_ptr() || ty.is_float())
}

/// The metadata of an access that says nothing about its type or its size.
pub(super) fn untyped_tags(ed: &Editor<'_>, access: Inst) -> Attachments {
    use MdKind as K;
    let holds = |kind, _| {
        matches!(kind, K::TBAA | K::TBAA_STRUCT | K::ALIAS_SCOPE | K::NOALIAS | K::NOALIAS_ADDRSPACE | K::MMRA)
            || matches!(kind, K::INVARIANT_LOAD | K::NONTEMPORAL | K::ACCESS_GROUP | K::MEM_PARALLEL_LOOP_ACCESS)
            || matches!(kind, K::NOUNDEF | K::PROF | K::ASSIGN_ID | K::NOSANITIZE | K::ANNOTATION | K::PCSECTIONS)
    };
    ed.ctx.filter_attachments(ed.attachments(access), holds)
}

/// The type and offset of each member of an aggregate, unless there is padding between them.
pub(super) fn members(ctx: &Context, ty: Type) -> Option<Vec<(Type, u64)>> {
    let count = ctx.member_count(ty).filter(|&count| ty.is_aggregate() && (1..=MAX_MEMBERS).contains(&count))?;
    let mut end = 0;
    let member = |index| {
        let (member, start) = (ctx.member_type(ty, index)?, end);
        end += ctx.alloc_size(member)?;
        Some((member, start))
    };
    let members = (0..count).map(member).collect::<Option<Vec<_>>>()?;
    (count == 1 || Some(end) == ctx.alloc_size(ty)).then_some(members)
}

/// Copies a load or a store for one member of its aggregate. The caller sets its type or its value.
pub(super) fn copy_for_member(ed: &mut Editor<'_>, inst: Inst, offset: u64, access: Access) -> Inst {
    let (ctx, position) = (ed.ctx, ed.operands(inst).len() - 1);
    let base = ed.operand(inst, position);
    let index = ctx.small_int(ctx.index_type(ed.ty(base)), offset as i64).into();
    let address =
        if offset == 0 { base } else { ed.before(inst).gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, base, &[index]) };
    let copy = ed.insert_copy(Position::Before(inst), inst);
    let access = Access { align: access.align.at_offset(offset), ..access };
    ed.set_op(copy, ed.op(inst).with_detail(truefold_ir::Detail::Access(access)));
    ed.set_operand(copy, position, address);
    ed.set_attachments(copy, ctx.with_attachment(untyped_tags(ed, inst), MdKind::TBAA_STRUCT, None));
    copy
}

fn load_as_used(cx: &mut Combiner<'_, '_>, load: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (ty, access) = (ed.ty(load), ed.op(load).access()?);
    if ty.is_aggregate() && access.is_plain() {
        let mut whole = Value::from(ctx.poison(ty));
        for (index, (member, offset)) in (0..).zip(members(ctx, ty)?) {
            let part = copy_for_member(ed, load, offset, access);
            ed.set_op(part, Operation { ty: member, ..*ed.op(part) });
            whole = ed.before(load).insert_value(whole, part, &[index]);
        }
        return Some(whole.into());
    }
    let cast = ed.users(load).next().filter(|&user| ed.opcode(user) == Opcode::BitCast && ed.has_one_use(load))?;
    let wanted = ed.ty(cast);
    require(access.is_unordered() && suits(access, wanted) && suits(access, ty) && !ty.is_ptr())?;
    let retyped = retyped_load(ed, load, wanted);
    ed.replace(cast, retyped);
    Some(Rewrite::Done)
}

/// A new load of the same bytes as another type.
pub(in crate::procedures) fn retyped_load(ed: &mut Editor<'_>, load: Inst, ty: Type) -> Inst {
    let retyped = ed.insert_copy(Position::Before(load), load);
    ed.set_op(retyped, Operation { ty, ..*ed.op(load) });
    ed.set_attachments(retyped, untyped_tags(ed, load));
    retyped
}

#[inline]
pub(super) fn same_address(ed: &Editor<'_>, first: Value, second: Value) -> bool {
    let twins = |(a, b): (Inst, Inst)| {
        ed.opcode(a).is_pure()
            && ed.opcode(a) != Opcode::Freeze
            && ed.op(a).with_flags(Flags::NONE) == ed.op(b).with_flags(Flags::NONE)
            && ed.operands(a) == ed.operands(b)
    };
    first == second || first.as_inst().zip(second.as_inst()).is_some_and(twins)
}

/// What a load would read just after an earlier instruction, if that one shows it.
fn value_after(ed: &Editor<'_>, earlier: Inst, load: Inst) -> Option<Value> {
    let (ctx, ty, address) = (ed.ctx, ed.ty(load), ed.operand(load, 0));
    let is_atomic = |inst| ed.op(inst).access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
    if ed.intrinsic_of(earlier) == Some(Intrinsic::MEMSET) && !is_atomic(load) {
        let &[target, byte, length, _] = ed.arguments(earlier) else { return None };
        let [(base, start), (same, offset)] = [target, address].map(|pointer| constant_offset(ed, pointer));
        let size = ctx.store_size(ty).filter(|&size| size <= 64 && base == same)?;
        let end = u64::try_from(offset.checked_sub(start)?).ok()? + size;
        require(end <= ctx.as_int(length)?.to_u64()?)?;
        let bytes = ctx.byte_array(&vec![ctx.as_int(byte)?.low_word() as u8; size as usize]);
        return Some(fold::load_from(ctx, ty, bytes, Some(0))?.into());
    }
    let value = match ed.opcode(earlier) {
        Opcode::Load => earlier.into(),
        Opcode::Store => ed.operand(earlier, 0),
        _ => return None,
    };
    require(same_address(ed, ed.address(earlier)?, address) && is_atomic(earlier) >= is_atomic(load))?;
    let from = ed.ty(value);
    // A pointer does not become an integer, nor an integer a pointer, by being stored.
    let is_plain = |ty| ctx.scalar_type(ty).is_int() || ctx.scalar_type(ty).is_float();
    if from == ty
        || is_plain(from)
            && is_plain(ty)
            && ctx.size_in_bits(from)? == ctx.size_in_bits(ty)?
            && !spreads_poison(ctx, from, ty)
    {
        return Some(value);
    }
    require(ctx.size_in_bits(ty)? <= ctx.size_in_bits(from)?)?;
    Some(fold::load_from(ctx, ty, value.as_const()?, Some(0))?.into())
}

/// Whether a value that was loaded as one type may be poison in lanes that would be good as another.
fn spreads_poison(ctx: &Context, from: Type, to: Type) -> bool {
    !ctx.fixed_lanes(from).unwrap_or(1).is_multiple_of(ctx.fixed_lanes(to).unwrap_or(1))
}

fn forward_to_load(cx: &mut Combiner<'_, '_>, load: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    ed.op(load).access().filter(|access| access.is_unordered())?;
    let found = |(distance, earlier)| Some((distance, earlier, value_after(ed, earlier, load)?));
    let (distance, earlier, value) = ed.insts_before(load).take(ACCESS_REACH).enumerate().find_map(found)?;
    let region = Region::of(ed, load)?;
    require(!ed.insts_before(load).take(distance).any(|inst| cx.aliases.may_clobber(ed, inst, region)))?;
    if ed.opcode(earlier) == Opcode::Load {
        ed.stand_in(earlier, load);
    }
    let ty = ed.ty(load);
    let value = ed.before(load).bitcast(value, ty);
    // The uses that it gains may show that it is not poison.
    if ed.users(value).nth(ACCESS_REACH).is_none() {
        cx.worklist.push_users(ed, value);
    }
    ed.replace_uses(load, value);
    Some(Rewrite::Done)
}

/// Makes the index zero where any other would leave the object that is accessed.
#[inline(always)]
pub(super) fn drop_only_index(ed: &mut Editor<'_>, access: Inst) -> Option<Rewrite> {
    let gep = ed.defined_by(ed.address(access)?, Opcode::GetElementPtr)?;
    require(!ed.operands(gep).get(1)?.is_const() && ed.flags(gep).contains(Flags::INBOUNDS))?;
    let step = Step::of(ed, gep).filter(|_| !ed.policy().is_memory_sanitized())?;
    require(object_size(ed, step.base)? <= step.stride && Region::of(ed, access)?.size? > 0)?;
    ed.set_operand(access, ed.operands(access).len() - 1, step.base);
    Some(Rewrite::Done)
}

fn simpler_load_address(cx: &mut Combiner<'_, '_>, load: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (address, ty) = (ed.operand(load, 0), ed.ty(load));
    let access = ed.op(load).access().filter(|access| access.is_unordered())?;
    if ctx.is_undef_or_poison(address) || is_based_on_null(ed, address) {
        cx.mark_unreachable(load);
        return Some(ctx.poison(ty).into());
    }
    if drop_null_choice(ed, load, 0, true).is_some() {
        return Some(Rewrite::Done);
    }
    let Some(select) = ed.defined_by(address, Opcode::Select) else { return drop_only_index(ed, load) };
    let arms = [1, 2].map(|arm| ed.operand(select, arm));
    require(ed.has_one_use(select) && arms.iter().all(|&arm| can_load_at(ed, arm, ty, access.align, load)))?;
    let [yes, no] = arms.map(|arm| {
        let copy = ed.insert_copy(Position::Before(load), load);
        ed.set_operand(copy, 0, arm);
        ed.speculate(copy);
        ed.set_location(copy, ed.location(load));
        copy
    });
    let condition = ed.operand(select, 0);
    Some(ed.before(load).select(condition, yes, no).into())
}
