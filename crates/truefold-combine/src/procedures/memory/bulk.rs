//! `memcpy`, `memmove` and `memset`.

use truefold_analysis::memory::null_is_valid;
use truefold_ir::{
    Access, Align, AtomicOrdering, AttrKind, Attribute, Editor, Inst, Int, Intrinsic, MdKind, Opcode, Place, Type,
    Value, fold,
};

use super::is_constant_memory;
use super::stores::is_fresh;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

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
        name: "needless_transfer",
        about: "A copy or a fill goes if it has no length, or cannot change its target.",
        on: BULK,
        stage: Stage::Normalize,
        run: needless_transfer,
    },
    Procedure {
        name: "align_transfer",
        about: "A copy or a fill states the alignment that its addresses are known to have.",
        on: BULK,
        stage: Stage::Normalize,
        run: align_transfer,
    },
    Procedure {
        name: "transfer_at_once",
        about: "A copy or a fill of 1, 2, 4 or 8 bytes is a store.",
        on: BULK,
        stage: Stage::Combine,
        run: transfer_at_once,
    },
    Procedure {
        name: "move_from_constant",
        about: "A `memmove` from constant memory cannot overlap, and so is a `memcpy`.",
        on: On::Intrinsics(&[Intrinsic::MEMMOVE, Intrinsic::MEMMOVE_ELEMENT_UNORDERED_ATOMIC]),
        stage: Stage::Combine,
        run: move_from_constant,
    },
    Procedure {
        name: "mark_transferred",
        about: "The addresses of a copy or a fill that has a length are dereferenceable.",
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
        builder.intrinsic(truefold_ir::Flags::NONE, Intrinsic::ASSUME, &[], &[is_empty]);
    } else {
        (ctx.is_zero(length) || !is_volatile && is_idle).then_some(())?;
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
    let transfer = Transfer::of(ed, call)?;
    let size = ctx.as_int(transfer.length)?.to_u64().filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
    let [into, from] = [0, 1].map(|side| Access {
        volatile: transfer.is_volatile,
        ordering: if transfer.is_atomic { AtomicOrdering::Unordered } else { AtomicOrdering::NotAtomic },
        ..Access::plain(stated_align(ed, call, side).unwrap_or(Align::ONE))
    });
    let is_aligned = |side: usize| [into, from][side].align.bytes() >= size;
    (!transfer.is_atomic || transfer.sides().all(is_aligned)).then_some(())?;
    let (ty, tags) = (Type::int(size as u32 * 8), truefold_transform::piece_tags(ed, call, 0..size, false));
    let value = if transfer.is_copy {
        // One byte of poison would spoil a whole integer, and only its own lane of a vector.
        let is_plain = size == 1 || is_constant_memory(ed, transfer.source) && holds_no_poison(ed, transfer.source, ty);
        (is_plain || !transfer.is_atomic).then_some(())?;
        let ty = if is_plain { ty } else { ctx.vector_type(Type::I8, size as u32) };
        let load = ed.before(call).load(ty, transfer.source, from);
        ed.set_attachments(load, tags);
        Value::from(load)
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

fn holds_no_poison(ed: &Editor<'_>, address: Value, ty: Type) -> bool {
    address.as_const().and_then(|address| fold::load(ed.ctx, ty, address)).is_some_and(|it| ed.ctx.is_well_defined(it))
}

fn move_from_constant(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let transfer = Transfer::of(ed, call).filter(|it| !it.is_volatile && is_constant_memory(ed, it.source))?;
    let copy = if transfer.is_atomic { Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC } else { Intrinsic::MEMCPY };
    let types = [transfer.target, transfer.source, transfer.length].map(|value| ed.ty(value));
    let arguments = ed.arguments(call).to_vec();
    let model = ed.before(call).intrinsic(truefold_ir::Flags::NONE, copy, &types, &arguments);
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
