//! `memcpy`, `memmove` and `memset`.

use truefold_analysis::memory::{Aliases, Region, constant_offset, null_is_valid};
use truefold_ir::{
    Access, Align, AtomicOrdering, Attachments, AttrKind, Attribute, ConstKind, Editor, Flags, Inst, Int, Intrinsic,
    MdKind, Opcode, Place, Position, Type, Value, fold,
};
use truefold_transform::require;

use super::is_constant_memory;
use super::loads::same_address;
use super::stores::is_fresh;
use crate::worklist::{ACCESS_REACH, is_copy};
use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// The longest copy that loads are taken out of.
const MAX_SHORT: u64 = 16;

const BULK: On = On::Intrinsics(&[
    Intrinsic::MEMCPY,
    Intrinsic::MEMCPY_INLINE,
    Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC,
    Intrinsic::MEMMOVE,
    Intrinsic::MEMMOVE_ELEMENT_UNORDERED_ATOMIC,
    Intrinsic::MEMSET,
    Intrinsic::MEMSET_INLINE,
    Intrinsic::MEMSET_ELEMENT_UNORDERED_ATOMIC,
]);

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // memcpy(%p, %q, 0)  =>  nothing
        name: "needless_transfer",
        about: "A copy or a fill goes if it has no length, or cannot change its target.",
        llvm: &["SimplifyAnyMemTransfer", "SimplifyAnyMemSet"],
        on: BULK,
        stage: Stage::Normalize,
        run: needless_transfer,
    },
    Procedure {
        // memset(align 1 %alloca, 0, %n)  =>  memset(align 8 %alloca, 0, %n)
        name: "align_transfer",
        about: "A copy or a fill states the alignment that its addresses are known to have.",
        llvm: &["SimplifyAnyMemTransfer", "SimplifyAnyMemSet"],
        on: BULK,
        stage: Stage::Normalize,
        run: align_transfer,
    },
    Procedure {
        // memset(%p, 1, 4)  =>  store i32 0x01010101, %p
        name: "transfer_at_once",
        about: "A fill of 1, 2, 4 or 8 bytes is a store, and so is a copy of one byte or of a value that is at hand.",
        llvm: &["SimplifyAnyMemTransfer", "SimplifyAnyMemSet"],
        on: BULK,
        stage: Stage::Combine,
        run: transfer_at_once,
    },
    Procedure {
        // memcpy(%to, %from, 8); load i32, %to  =>  load i32, %from; memcpy(%to, %from, 8)
        name: "read_before_copy",
        about: "A load of what a short copy has just written reads the copy's source.",
        llvm: &[],
        on: On::Opcodes(&[Opcode::Load]),
        stage: Stage::Combine,
        run: read_before_copy,
    },
    Procedure {
        // memmove(%p, @constant, %n)  =>  memcpy(%p, @constant, %n)
        name: "move_from_constant",
        about: "A `memmove` from constant memory cannot overlap, and so is a `memcpy`.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::MEMMOVE, Intrinsic::MEMMOVE_ELEMENT_UNORDERED_ATOMIC]),
        stage: Stage::Combine,
        run: move_from_constant,
    },
    Procedure {
        // memset(%p, 0, 32)  =>  memset(noundef nonnull dereferenceable(32) %p, 0, 32)
        name: "mark_transferred",
        about: "The addresses of a copy or a fill that has a length are dereferenceable.",
        llvm: &["annotateNonNullAndDereferenceable"],
        on: On::Intrinsics(&[Intrinsic::MEMCPY, Intrinsic::MEMMOVE, Intrinsic::MEMSET]),
        stage: Stage::Combine,
        run: mark_transferred,
    },
];

struct Transfer {
    target: Value,
    /// An address, or the byte to fill with.
    source: Value,
    length: Value,
    is_copy: bool,
    is_atomic: bool,
    is_volatile: bool,
}

impl Transfer {
    fn of(ed: &Editor<'_>, call: Inst) -> Option<Self> {
        let &[target, source, length, last] = ed.arguments(call) else { return None };
        let (is_copy, is_atomic) = (ed.ty(source).is_ptr(), ed.ty(last) != Type::I1);
        Some(Self { target, source, length, is_copy, is_atomic, is_volatile: !is_atomic && !ed.ctx.is_zero(last) })
    }

    /// The positions of the addresses among the arguments.
    fn sides(&self) -> std::ops::Range<usize> {
        0..1 + usize::from(self.is_copy)
    }
}

fn stated_align(ed: &Editor<'_>, call: Inst, side: usize) -> Option<Align> {
    ed.ctx.param_attrs(ed.op(call).call()?.attrs, side).align()
}

fn needless_transfer(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let Transfer { target, source, length, is_copy, is_volatile, .. } = Transfer::of(ed, call)?;
    let size = ctx.as_int(length).and_then(Int::to_u64);
    let adds_nothing =
        ctx.is_poison(source) || ctx.is_undef(source) && is_fresh(ed, &mut cx.aliases, call, target, size);
    let is_idle = source == target || !is_copy && adds_nothing || is_constant_memory(ed, target);
    let is_null = |address| ed.ty(address).is_ptr() && ctx.is_zero(address) && !null_is_valid(ed, ed.ty(address));
    if !is_volatile && (is_null(target) || is_null(source)) {
        let zero = ctx.zero(ed.ty(length));
        let mut builder = ed.before(call);
        let is_empty = builder.icmp(truefold_ir::Predicate::Eq, length, zero);
        builder.intrinsic(Flags::NONE, Intrinsic::ASSUME, &[], &[is_empty]);
    } else {
        require(!is_volatile && (ctx.is_zero(length) || is_idle))?;
    }
    ed.erase(call);
    Some(Rewrite::Done)
}

fn align_transfer(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let old = cx.ed.op(call).call()?.attrs;
    let mut attrs = old;
    for side in Transfer::of(cx.ed, call)?.sides() {
        let zeros = cx.facts.known(cx.ed, cx.ed.arguments(call)[side], call).map_or(0, |known| known.trailing_zeros());
        let known = Align::from_trailing_zeros(zeros);
        if stated_align(cx.ed, call, side) < Some(known) {
            attrs = cx.ctx.with_attr(attrs, Place::Param(side), known);
        }
    }
    (attrs != old).then(|| cx.ed.set_call_attrs(call, attrs)).map(|()| Rewrite::Done)
}

fn transfer_at_once(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let transfer = Transfer::of(ed, call).filter(|transfer| !transfer.is_volatile)?;
    let size = ctx.as_int(transfer.length)?.to_u64().filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
    let [into, from] = [0, 1].map(|side| Access {
        ordering: if transfer.is_atomic { AtomicOrdering::Unordered } else { AtomicOrdering::NotAtomic },
        ..Access::plain(stated_align(ed, call, side).unwrap_or(Align::ONE))
    });
    let is_aligned = |side: usize| [into, from][side].align.bytes() >= size;
    require(!transfer.is_atomic || transfer.sides().all(is_aligned))?;
    let (ty, tags) = (Type::int(size as u32 * 8), truefold_transform::piece_tags(ed, call, 0..size, false));
    let tags = ctx.with_attachment(tags, MdKind::ANNOTATION, ctx.attachment(ed.attachments(call), MdKind::ANNOTATION));
    let value = if transfer.is_copy && size == 1 {
        let load = ed.before(call).load(ty, transfer.source, from);
        ed.set_attachments(load, tags);
        Value::from(load)
    } else if transfer.is_copy {
        // An integer load will not do: one byte of poison would spoil the others, and a pointer would lose its object.
        let stored = |aliases| stored_value(ed, aliases, call, transfer.source, size).filter(|_| !transfer.is_atomic);
        constant_value(ed, transfer.source, ty).or_else(|| stored(&mut cx.aliases))?
    } else {
        let byte = ctx.as_int(transfer.source)?.low_word() & 0xff;
        ctx.int(ty, Int::new(size as u32 * 8, byte * (u64::MAX >> (64 - size * 8)).div_euclid(0xff))).into()
    };
    let store = ed.before(call).store(value, transfer.target, into);
    let assignment = ctx.attachment(ed.attachments(call), MdKind::ASSIGN_ID);
    ed.set_attachments(store, ctx.with_attachment(tags, MdKind::ASSIGN_ID, assignment));
    ed.erase(call);
    Some(Rewrite::Done)
}

/// The number, or the pointer, that constant memory holds.
fn constant_value(ed: &Editor<'_>, address: Value, ty: Type) -> Option<Value> {
    let ctx = ed.ctx;
    let number = fold::load(ctx, ty, address.as_const()?)?;
    match ctx.const_kind(number) {
        ConstKind::Int(_) => Some(number.into()),
        ConstKind::Expr(cast) if cast.op.opcode == Opcode::PtrToInt => {
            fold::load(ctx, ed.ty(cast.operands[0]), address.as_const()?)
                .filter(|&it| it == cast.operands[0])
                .map(Value::from)
        }
        _ => None,
    }
}

/// The scalar that a store just before a copy has filled its source with.
fn stored_value(ed: &Editor<'_>, aliases: &mut Aliases, copy: Inst, source: Value, size: u64) -> Option<Value> {
    let region = Region { address: source, size: Some(size), tags: Attachments::NONE };
    let store = ed.insts_before(copy).take(ACCESS_REACH).find(|&inst| aliases.may_clobber(ed, inst, region))?;
    require(ed.opcode(store) == Opcode::Store && same_address(ed, ed.operand(store, 1), source))?;
    let (value, ty) = (ed.operand(store, 0), ed.ty(ed.operand(store, 0)));
    let is_scalar = ty.is_int() || ty.is_ptr() || ty.is_float() && ed.policy().may_use_floats();
    (is_scalar && ed.ctx.size_in_bits(ty) == Some(8 * size) && !ed.is_volatile(store)).then_some(value)
}

/// ```text
/// memcpy(%to, %from, 8)              %x = load i32, (%from + 4)
/// %x = load i32, (%to + 4)     =>    memcpy(%to, %from, 8)
/// ```
fn read_before_copy(cx: &mut Combiner<'_, '_>, load: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let copy = ed.insts_before(load).take(ACCESS_REACH).find(|&inst| is_copy(ed, inst))?;
    let transfer = Transfer::of(ed, copy).filter(|it| !it.is_volatile && ed.policy().may_speculate_loads())?;
    let length = ctx.as_int(transfer.length)?.to_u64().filter(|&length| length <= MAX_SHORT)?;
    let region = Region::of(ed, load).filter(|_| ed.op(load).access().is_some_and(Access::is_plain))?;
    let [(base, start), (same, at)] = [transfer.target, region.address].map(|pointer| constant_offset(ed, pointer));
    let offset = u64::try_from(at.checked_sub(start)?).ok()?;
    require(base == same && offset.checked_add(region.size?)? <= length)?;
    let mut between = ed.insts_before(load).take_while(|&inst| inst != copy);
    require(between.all(|inst| !cx.aliases.may_clobber(ed, inst, region)))?;
    drop(between);
    // Where misaligned loads are slow, one that the program had aligned stays so.
    let align = stated_align(ed, copy, 1).unwrap_or(Align::ONE).at_offset(offset);
    require(align >= ed.op(load).access()?.align || ed.defined_by(base, Opcode::Alloca).is_some())?;
    let (ty, distance) = (ed.ty(load), ctx.small_int(ctx.index_type(ed.ty(transfer.source)), offset as i64));
    let mut build = ed.builder(Position::Before(copy), ed.location(load));
    let address = match offset {
        0 => transfer.source,
        _ => build.gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, transfer.source, &[distance.into()]),
    };
    Some(build.load(ty, address, Access::plain(align)).into())
}

fn move_from_constant(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let transfer = Transfer::of(ed, call).filter(|it| !it.is_volatile && is_constant_memory(ed, it.source))?;
    let copy = if transfer.is_atomic { Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC } else { Intrinsic::MEMCPY };
    let types = [transfer.target, transfer.source, transfer.length].map(|value| ed.ty(value));
    let arguments = ed.arguments(call).to_vec();
    let model = ed.before(call).intrinsic(Flags::NONE, copy, &types, &arguments);
    ed.set_operand(call, 0, ed.operand(model, 0));
    ed.erase(model);
    Some(Rewrite::Done)
}

fn mark_transferred(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ctx, transfer) = (cx.ctx, Transfer::of(cx.ed, call).filter(|transfer| !transfer.is_volatile)?);
    let bytes = |length| ctx.as_int(length)?.to_u64();
    let of_select = |select| bytes(cx.ed.operand(select, 1)).min(bytes(cx.ed.operand(select, 2)));
    let least =
        bytes(transfer.length).or_else(|| cx.ed.defined_by(transfer.length, Opcode::Select).and_then(of_select));
    // As in opt, a length that only a branch shows not to be zero does not count.
    let source = transfer.length.as_inst().or_else(|| cx.ed.insts(cx.ed.entry()).next())?;
    let least =
        least.or_else(|| cx.facts.is_non_zero(cx.ed, transfer.length, source).then_some(1)).filter(|&it| it != 0)?;
    let old = cx.ed.op(call).call()?.attrs;
    let mut attrs = old;
    for side in transfer.sides() {
        let (place, own) = (Place::Param(side), ctx.param_attrs(old, side));
        let may_be_null = null_is_valid(cx.ed, cx.ed.ty(cx.ed.arguments(call)[side]));
        let mut add = |is_missing: bool, attribute: Attribute| {
            if is_missing {
                attrs = ctx.with_attr(attrs, place, attribute);
            }
        };
        add(!own.has(AttrKind::NoUndef), AttrKind::NoUndef.into());
        add(!own.has(AttrKind::NonNull) && !may_be_null, AttrKind::NonNull.into());
        add(own.dereferenceable() < least, Attribute::Int(AttrKind::Dereferenceable, least));
    }
    (attrs != old).then(|| cx.ed.set_call_attrs(call, attrs)).map(|()| Rewrite::Done)
}
