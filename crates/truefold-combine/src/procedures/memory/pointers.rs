//! Pointers as integers, and the intrinsics that give one pointer for another or ask about its object.

use truefold_analysis::memory::{constant_offset, null_is_valid, object_size, underlying_object};
use truefold_ir::pattern::{any, binary, intrinsic, one_use, unary};
use truefold_ir::{
    Align, AttrKind, Editor, Flags, Inst, Int, Intrinsic, Opcode, Operation, Place, Type, Use, Value, fold,
};
use truefold_transform::require;

use super::offset::Step;
use crate::procedures::library::duplicated_bytes;
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

const BARRIERS: On = On::Intrinsics(&[Intrinsic::LAUNDER_INVARIANT_GROUP, Intrinsic::STRIP_INVARIANT_GROUP]);
/// How many selects and phis deep an object is looked for, and how many arms of each.
const MAX_CHOICES: u32 = 3;
const MAX_ARMS: usize = 8;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // icmp eq (ptrtoint %p), (ptrtoint %q)  =>  icmp eq %p, %q
        name: "compare_without_casts",
        about: "Pointers compare as their addresses do, so casts between the two are left out of a compare.",
        llvm: &["foldICmpWithCastOp"],
        on: On::Over(
            Operands::made_by(&[Opcode::PtrToInt, Opcode::PtrToAddr, Opcode::IntToPtr]),
            &On::Opcodes(&[Opcode::ICmp]),
        ),
        stage: Stage::Combine,
        run: compare_without_casts,
    },
    Procedure {
        // icmp eq (inttoptr (ptrtoint %p)), %q  =>  icmp eq %p, %q
        name: "address_only",
        about: "A compare or a `ptrtoint` needs only a pointer's address, which a simpler pointer may have too.",
        llvm: &["simplifyIntToPtrRoundTripCast"],
        on: On::Over(Operands::POINTER, &On::Opcodes(&[Opcode::ICmp, Opcode::PtrToInt, Opcode::PtrToAddr])),
        stage: Stage::Combine,
        run: address_only,
    },
    Procedure {
        // llvm.ptrmask(%p, -1)  =>  %p
        name: "same_masked_pointer",
        about: "A `ptrmask` that clears no bit that may be set is its pointer.",
        llvm: &["simplifyBinaryIntrinsic"],
        on: On::Intrinsics(&[Intrinsic::PTRMASK]),
        stage: Stage::Simplify,
        run: same_masked_pointer,
    },
    Procedure {
        // llvm.ptrmask(llvm.ptrmask(%p, %m), %n)  =>  llvm.ptrmask(%p, (and %n, %m))
        name: "simpler_pointer_mask",
        about: "Two `ptrmask`s are one, an offset loses the bits that are masked, and the result states its alignment.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::PTRMASK]),
        stage: Stage::Combine,
        run: simpler_pointer_mask,
    },
    Procedure {
        // llvm.launder.invariant.group(null)  =>  null
        name: "barrier_of_nothing",
        about: "Null and `undef` belong to no invariant group.",
        llvm: &[],
        on: BARRIERS,
        stage: Stage::Simplify,
        run: |cx, call| {
            let pointer = cx.ed.operand(call, 1);
            let is_null = cx.ctx.is_zero(pointer) && !null_is_valid(cx.ed, cx.ed.ty(pointer));
            (is_null || cx.ctx.is_undef_or_poison(pointer)).then(|| pointer.into())
        },
    },
    Procedure {
        // llvm.strip.invariant.group(llvm.launder.invariant.group(%p))  =>  llvm.strip.invariant.group(%p)
        name: "last_barrier",
        about: "Of two invariant-group barriers in a row, the second is enough.",
        llvm: &["simplifyInvariantGroupIntrinsic"],
        on: BARRIERS,
        stage: Stage::Combine,
        run: |cx, call| {
            cx.ed.change_operand(call, 1, before_barrier(cx.ed, cx.ed.operand(call, 1))?);
            Some(Rewrite::Done)
        },
    },
    Procedure {
        // llvm.objectsize(alloca [10 x i8])  =>  10
        name: "known_object_size",
        about: "`llvm.objectsize` of a known object is a constant.",
        llvm: &["lowerObjectSizeCall"],
        on: On::Intrinsics(&[Intrinsic::OBJECTSIZE]),
        stage: Stage::Combine,
        run: known_object_size,
    },
];

/// Whether an integer type holds exactly the address that is all there is to a pointer type.
fn is_address_type(ed: &Editor<'_>, integer: Type, pointer: Type) -> bool {
    let ctx = ed.ctx;
    let space = ctx.scalar_type(pointer).address_space();
    integer == ctx.int_ptr_type(pointer)
        && integer == ctx.index_type(pointer)
        && space.is_some_and(|it| !ctx.layout().is_non_integral(it))
}

fn compare_without_casts(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (cast, other) = (ed.operand(compare, 0).as_inst()?, ed.operand(compare, 1));
    let (opcode, source) = (ed.opcode(cast), *ed.operands(cast).first()?);
    let (inverse, integer, pointer) = match opcode {
        Opcode::PtrToInt | Opcode::PtrToAddr => (Opcode::IntToPtr, ed.ty(cast), ed.ty(source)),
        Opcode::IntToPtr => (Opcode::PtrToInt, ed.ty(source), ed.ty(cast)),
        _ => return None,
    };
    require(is_address_type(ed, integer, pointer))?;
    let other = match other.as_const() {
        Some(constant) => fold::operation(ctx, &Operation::new(inverse, ed.ty(source)), &[constant])?.into(),
        None => ed.matches(other, unary(opcode, any)).filter(|&other| ed.ty(other) == ed.ty(source))?,
    };
    require(opcode != Opcode::PtrToInt || !exposes_a_local(ed, [source, other]))?;
    let predicate = ed.op(compare).predicate()?;
    Some(ed.before(compare).icmp(predicate, source, other).into())
}

/// Whether the address of a private object is compared with that of another. If they are equal, a pointer that is made
/// from the other's integer may reach the object, and only the `ptrtoint` tells the analyses so.
fn exposes_a_local(ed: &Editor<'_>, pointers: [Value; 2]) -> bool {
    let is_local = |object: Value| match (object.as_inst(), object.as_arg()) {
        (Some(inst), _) => {
            ed.opcode(inst) == Opcode::Alloca
                || ed.opcode(inst).is_call() && ed.result_has(ed.ctx, inst, AttrKind::NoAlias)
        }
        (_, Some(position)) => {
            let attrs = ed.ctx.param_attrs(ed.function_attrs(), position);
            attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal)
        }
        _ => false,
    };
    let [first, second] = pointers.map(|pointer| underlying_object(ed, pointer));
    first != second && !ed.ctx.is_zero(second) && (is_local(first) || is_local(second))
}

fn before_barrier(ed: &Editor<'_>, pointer: Value) -> Option<Value> {
    let call = pointer.as_inst()?;
    matches!(ed.intrinsic_of(call)?, Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP)
        .then(|| ed.operand(call, 1))
}

/// A pointer that has the same address as another, and perhaps another object.
fn same_address_as(ed: &Editor<'_>, Use { user, position }: Use) -> Option<Value> {
    let pointer = ed.operand(user, position);
    let inst = pointer.as_inst()?;
    let address = unary(Opcode::PtrToInt, any);
    let (target, integer) = match ed.opcode(inst) {
        Opcode::GetElementPtr => {
            let step = Step::of(ed, inst).filter(|step| step.stride == 1)?;
            let (target, from) = ed.matches(step.index, binary(Opcode::Sub, address, address))?;
            (from == step.base).then_some((target, step.index))?
        }
        Opcode::IntToPtr => (ed.matches(ed.operand(inst, 0), address)?, ed.operand(inst, 0)),
        // A compare of two pointers could make one stand in for the other, across the barrier.
        Opcode::Call if ed.opcode(user) == Opcode::ICmp && ed.ctx.is_zero(ed.operand(user, 1)) => {
            return before_barrier(ed, pointer).filter(|_| !null_is_valid(ed, ed.ty(pointer)));
        }
        _ => return None,
    };
    (ed.ty(target) == ed.ty(pointer) && is_address_type(ed, ed.ty(integer), ed.ty(pointer))).then_some(target)
}

fn address_only(cx: &mut Combiner<'_, '_>, user: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let first = ed.operand(user, 0);
    require(cx.ctx.scalar_type(ed.ty(first)).is_ptr())?;
    let simpler = (0..ed.operands(user).len())
        .find_map(|position| Some((position, same_address_as(ed, Use { user, position })?)));
    if let Some((position, pointer)) = simpler {
        ed.set_operand(user, position, pointer);
        return Some(Rewrite::Done);
    }
    let [pointer, mask] = ed.matches(first, one_use(intrinsic(Intrinsic::PTRMASK)))?;
    let (opcode, ty) = (ed.opcode(user), ed.ty(user));
    require(opcode.is_cast() && ty == ed.ty(mask))?;
    let mut builder = ed.before(user);
    let address = builder.cast(opcode, Flags::NONE, pointer, ty);
    Some(builder.and(address, mask).into())
}

fn same_masked_pointer(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let &[pointer, mask] = ed.arguments(call) else { return None };
    if ctx.is_poison(pointer) || ctx.is_poison(mask) {
        return Some(ctx.poison(ed.ty(call)).into());
    }
    let is_masked = ed.matches(pointer, intrinsic(Intrinsic::PTRMASK)).is_some_and(|[_, earlier]| earlier == mask);
    let is_own = ed.matches(mask, unary(Opcode::PtrToInt, any)) == Some(pointer);
    let clears_nothing = |cx: &mut Combiner<'_, '_>| {
        let (address, mask) = (cx.facts.known(cx.ed, pointer, call)?, cx.facts.known(cx.ed, mask, call)?);
        Some(address.possible_ones() & mask.mask() & !mask.ones() == 0)
    };
    (is_masked || is_own || ctx.is_zero(pointer) || clears_nothing(cx)?).then(|| pointer.into())
}

fn simpler_pointer_mask(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let &[pointer, mask] = ed.arguments(call) else { return None };
    let (attrs, ty) = (ed.op(call).call()?.attrs, ed.ty(mask));
    let set = |ed: &mut Editor<'_>, pointer: Value, mask: Value| {
        ed.change_operand(call, 1, pointer);
        ed.change_operand(call, 2, mask);
        Some(Rewrite::Done)
    };
    if let Some([inner, earlier]) = ed.matches(pointer, one_use(intrinsic(Intrinsic::PTRMASK))) {
        let both = ed.before(call).and(mask, earlier);
        return set(ed, inner, both);
    }
    let (address, bits) = (cx.facts.known(ed, pointer, call)?, cx.facts.known(ed, mask, call)?);
    if let Some(constant) = ctx.as_int(mask) {
        let needed = constant & &bits.int(address.possible_ones() & bits.mask());
        if needed != *constant {
            return set(ed, pointer, ctx.int(ty, needed).into());
        }
        if let Some(step) = Step::of(ed, pointer).filter(|step| step.stride == 1)
            && let Some(offset) = ctx.as_int(step.index)
        {
            // Below the base's alignment the offset's bits are the address's own.
            let aligned = cx.facts.known(ed, step.base, call)?.trailing_zeros().min(offset.width());
            let rounded = offset & &(constant | &!&Int::low_bits(offset.width(), aligned));
            if rounded != *offset {
                let flags = step.flags.when(!offset.is_negative());
                let nearer = ed.before(call).gep(flags, Type::I8, step.base, &[ctx.int(ty, rounded).into()]);
                return set(ed, nearer, mask);
            }
        }
    }
    let both = address.possible_ones() & bits.possible_ones();
    let (align, stated) =
        (Align::from_trailing_zeros(both.trailing_zeros().min(bits.width())), ctx.result_attrs(attrs));
    let mut new = attrs;
    if stated.align().unwrap_or(Align::ONE) < align {
        new = ctx.with_attr(new, Place::Result, align);
    }
    if address.ones() & bits.ones() != 0 && ed.ty(call).is_ptr() {
        new = ctx.with_attr(new, Place::Result, AttrKind::NonNull);
    }
    (new != attrs).then(|| ed.set_call_attrs(call, new)).map(|()| Rewrite::Done)
}

/// The bytes that a call with `allocsize` and constant arguments allocates.
pub(in crate::procedures) fn allocated_bytes(ed: &Editor<'_>, call: Inst) -> Option<u64> {
    let ctx = ed.ctx;
    let (size, count) = ed.call_attrs(ctx, call).into_iter().find_map(|list| ctx.fn_attrs(list).alloc_size())?;
    let number = |position: u32| ctx.as_int(*ed.arguments(call).get(position as usize)?)?.to_u64();
    number(size)?.checked_mul(count.map_or(Some(1), number)?)
}

/// The least or the most bytes from `offset` past a pointer to the end of its object.
fn bytes_left(ed: &Editor<'_>, pointer: Value, offset: i64, is_least: bool, depth: u32) -> Option<u64> {
    let (object, own) = constant_offset(ed, pointer);
    let offset = offset.checked_add(own)?;
    let choices: smallvec::SmallVec<[Value; 4]> = match object.as_inst().map(|inst| (inst, ed.opcode(inst))) {
        Some((select, Opcode::Select)) => ed.operands(select)[1..].into(),
        Some((phi, Opcode::Phi)) if ed.incoming(phi).len() <= MAX_ARMS => ed.incoming(phi).map(|arm| arm.0).collect(),
        Some((call, opcode)) if opcode.is_call() => {
            let bytes = allocated_bytes(ed, call).or_else(|| duplicated_bytes(ed, call))?;
            return Some(bytes.saturating_sub(offset.try_into().ok()?));
        }
        _ => return Some(object_size(ed, object)?.saturating_sub(offset.try_into().ok()?)),
    };
    let sizes = choices.into_iter().map(|choice| bytes_left(ed, choice, offset, is_least, depth.checked_sub(1)?));
    sizes.reduce(|a, b| Some(if is_least { a?.min(b?) } else { a?.max(b?) }))?
}

fn known_object_size(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let &[pointer, least, null_is_unknown, _] = ed.arguments(call) else { return None };
    let is_nothing = ctx.is_undef_or_poison(pointer)
        || ctx.is_zero(pointer) && ctx.is_zero(null_is_unknown) && ed.ty(pointer) == Type::PTR;
    let bytes = if is_nothing { 0 } else { bytes_left(ed, pointer, 0, !ctx.is_zero(least), MAX_CHOICES)? };
    let width = ed.ty(call).int_width().filter(|&width| bytes.checked_shr(width).unwrap_or(0) == 0)?;
    Some(ctx.int(ed.ty(call), Int::new(width, bytes)).into())
}
