//! Memory that is allocated, perhaps written, and never read.

use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::{null_is_valid, underlying_object};
use truefold_ir::{
    AllocKind, AttrKind, Editor, Flags, Inst, Intrinsic, Opcode, Place, Position, Predicate, RecordKind, Type, Use,
    Value,
};
use truefold_transform::require;

use crate::worklist::is_copy;
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

/// An allocation with more uses stays.
const MAX_USES: usize = 1024;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // %p = malloc(8); store %x, %p; free(%p)  =>  nothing
        name: "unread_allocation",
        about: "Memory that nothing reads, or nothing writes, is not allocated, written or freed.",
        llvm: &["visitAllocSite", "isAllocSiteRemovable"],
        on: On::Over(Operands::GIVES_POINTER, &On::Opcodes(&[Opcode::Alloca, Opcode::Call, Opcode::Invoke])),
        stage: Stage::Combine,
        run: unread_allocation,
    },
    Procedure {
        // free(null)  =>  nothing
        name: "free_nothing",
        about: "Freeing null does nothing.",
        llvm: &["visitFree"],
        on: On::FUNCTION_CALLS,
        stage: Stage::Combine,
        run: free_nothing,
    },
];

/// What a call does to the heap, and the family of functions that it belongs to.
pub(in crate::procedures) fn heap_role<'a>(ed: &Editor<'a>, call: Inst) -> Option<(AllocKind, &'a [u8])> {
    let ctx = ed.ctx;
    let attrs = ed.call_attrs(ctx, call).map(|list| ctx.fn_attrs(list));
    let has = |kind| attrs.iter().any(|attrs| attrs.has(kind));
    require(!has(AttrKind::NoBuiltin) || has(AttrKind::Builtin))?;
    if let Some(stated) = attrs.iter().find(|attrs| attrs.has(AttrKind::AllocKind)) {
        return Some((stated.alloc_kind(), stated.string(ctx, "alloc-family").unwrap_or_default()));
    }
    // The replaceable `new` and `delete` of the Itanium C++ ABI, of single objects and of arrays.
    let callee = ed.callee(ctx, call)?;
    let name = ctx.global_name(callee);
    let (kind, family, rest): (_, &[u8], _) = match name.split_at_checked(4)? {
        (b"_Znw", [b'm' | b'j', rest @ ..]) => (AllocKind::ALLOC, b"new", rest),
        (b"_Zna", [b'm' | b'j', rest @ ..]) => (AllocKind::ALLOC, b"new[]", rest),
        (b"_Zdl", [b'P', b'v', rest @ ..]) => (AllocKind::FREE, b"new", rest),
        (b"_Zda", [b'P', b'v', rest @ ..]) => (AllocKind::FREE, b"new[]", rest),
        _ => return None,
    };
    let rest = [b"m", b"j"]
        .iter()
        .find_map(|size| rest.strip_prefix(*size).filter(|_| kind == AllocKind::FREE))
        .unwrap_or(rest);
    let rest = rest.strip_prefix(b"St11align_val_t").unwrap_or(rest);
    let is_standard = matches!(rest, b"" | b"RKSt9nothrow_t") && !ctx.global(callee).linkage.is_local();
    (is_standard && !ed.arguments(call).is_empty() && ed.policy().knows_library(str::from_utf8(name).ok()?))
        .then_some((kind, family))
}

/// The position among the arguments of the pointer that a call frees or moves.
fn released_argument(ed: &Editor<'_>, call: Inst) -> usize {
    (0..ed.arguments(call).len()).find(|&at| ed.param_has(ed.ctx, call, at, AttrKind::AllocPtr)).unwrap_or(0)
}

/// All that is done with an allocation, each after what it uses, if none of it keeps the memory, or it is only written
/// or only read. To write `undef` is not to write. Also whether it is read.
fn idle_users(ed: &Editor<'_>, site: Inst, family: Option<&[u8]>) -> Option<(SmallVec<[Use; 8]>, bool)> {
    let ctx = ed.ctx;
    let (mut users, mut pending): (SmallVec<[Use; 8]>, SmallVec<[Inst; 8]>) = (SmallVec::new(), smallvec![site]);
    // `aligned_alloc` must fail if its alignment is invalid, or does not divide its size.
    let may_have_to_fail = || {
        let number = |at: usize| ctx.as_int(*ed.arguments(site).get(at)?)?.to_u64();
        let is_valid =
            number(0).zip(number(1)).is_some_and(|(align, size)| align.is_power_of_two() && size % align == 0);
        ed.callee(ctx, site).is_some_and(|callee| ctx.global_name(callee) == b"aligned_alloc") && !is_valid
    };
    let (mut is_loaded, mut is_written) = (false, false);
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in ed.uses(pointer) {
            let is_idle = match ed.opcode(user) {
                Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => {
                    pending.push(user);
                    true
                }
                Opcode::Load => ed.op(user).access()?.is_unordered(),
                Opcode::Store => position == 1 && !ed.op(user).access()?.volatile,
                Opcode::ICmp => {
                    let other = ed.operand(user, 1 - position);
                    let is_null_test = pointer == site && ctx.is_zero(other) && !null_is_valid(ed, ed.ty(other));
                    ed.op(user).predicate()?.is_equality() && is_null_test && !may_have_to_fail()
                }
                Opcode::Call => match ed.intrinsic_of(user) {
                    Some(Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE) => {
                        ctx.is_zero(ed.operand(user, 4))
                    }
                    Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END | Intrinsic::INVARIANT_END) => true,
                    Some(Intrinsic::INVARIANT_START) => true,
                    Some(Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP) => {
                        pending.push(user);
                        true
                    }
                    Some(_) => false,
                    None => match heap_role(ed, user)
                        .filter(|role| Some(role.1) == family && position == 1 + released_argument(ed, user))
                    {
                        Some((kind, _)) => {
                            pending.extend(kind.contains(AllocKind::REALLOC).then_some(user));
                            kind.intersects(AllocKind::FREE | AllocKind::REALLOC)
                        }
                        None => only_writes_through(ed, user, position),
                    },
                },
                _ => false,
            };
            require(is_idle && users.len() < MAX_USES && !ed.is_result_pinned(user))?;
            let frees = || heap_role(ed, user).is_some_and(|(kind, _)| kind == AllocKind::FREE);
            let reads = ed.opcode(user) == Opcode::Load || is_copy(ed, user) && position == 2;
            is_loaded |= reads;
            let leaves_no_value = || {
                writes_undef(ed, user) || ed.is_lifetime_marker(ctx, user) || ed.opcode(user) == Opcode::Call && frees()
            };
            is_written |= !reads && ed.may_write(ctx, user) && !leaves_no_value();
            require(!is_loaded || !is_written)?;
            users.push(Use { user, position });
        }
    }
    Some((users, is_loaded))
}

fn writes_undef(ed: &Editor<'_>, inst: Inst) -> bool {
    ed.opcode(inst) == Opcode::Store && ed.ctx.is_undef(ed.operand(inst, 0))
        || ed.intrinsic_of(inst) == Some(Intrinsic::MEMSET) && ed.ctx.is_undef(ed.operand(inst, 2))
}

/// Builds a fill of what a copy writes, and returns the object that it is in.
fn fill_instead(ed: &mut Editor<'_>, copy: Inst, byte: Value) -> Option<Inst> {
    let (ctx, &[target, _, length, volatile]) = (ed.ctx, ed.arguments(copy)) else { return None };
    let (types, attrs) = ([ed.ty(target), ed.ty(length)], ed.op(copy).call()?.attrs);
    let fill = ed.before(copy).intrinsic(Flags::NONE, Intrinsic::MEMSET, &types, &[target, byte, length, volatile]);
    ed.set_call_attrs(
        fill,
        ctx.with_attr_set(Default::default(), Place::Param(0), ctx.attr_set_at(attrs, Place::Param(0))),
    );
    underlying_object(ed, target).as_inst()
}

/// Whether all that a call does is to write through one argument.
fn only_writes_through(ed: &Editor<'_>, call: Inst, position: usize) -> bool {
    let (ctx, arguments) = (ed.ctx, ed.arguments(call));
    let is_read_only =
        |at| [AttrKind::ReadOnly, AttrKind::ReadNone].into_iter().any(|kind| ed.param_has(ctx, call, at, kind));
    let is_harmless = |(at, &other): (usize, &Value)| {
        other == ed.operand(call, position) || !ctx.scalar_type(ed.ty(other)).is_ptr() || is_read_only(at)
    };
    (1..=arguments.len()).contains(&position)
        && !ed.is_used(call)
        && ed.always_continues(ctx, call)
        && ed.call_effects(ctx, call).touches_only(truefold_ir::MemoryKind::Argument)
        && arguments.iter().enumerate().all(is_harmless)
}

fn unread_allocation(cx: &mut Combiner<'_, '_>, site: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (kind, family) = match ed.op(site).detail {
        truefold_ir::Detail::Alloca(_) => (AllocKind::UNINITIALIZED, None),
        _ => heap_role(ed, site)
            .filter(|(kind, _)| kind.contains(AllocKind::ALLOC))
            .map(|(kind, it)| (kind, Some(it)))?,
    };
    let ((users, is_read), declares) = (idle_users(ed, site, family)?, ed.records_of(site, RecordKind::Declare));
    let has_known_contents = kind.intersects(AllocKind::UNINITIALIZED | AllocKind::ZEROED);
    require(has_known_contents || !is_read)?;
    // A sanitizer reports a read of what was never written, and an access beyond a heap block or after its end.
    let is_watched = |used: &Use| {
        is_read || family.is_some() && (ed.address(used.user).is_some() || ed.intrinsic_of(used.user).is_some())
    };
    require(!ed.policy().is_memory_sanitized() || !users.iter().any(is_watched))?;
    let contents = |ty| Value::from(if kind.contains(AllocKind::ZEROED) { ctx.zero(ty) } else { ctx.undef(ty) });
    for &Use { user, position } in users.iter().rev() {
        if ed.opcode(user) == Opcode::Load {
            ed.replace_uses(user, contents(ed.ty(user)));
        } else if is_copy(ed, user) && position == 2 {
            fill_instead(ed, user, contents(Type::I8)).into_iter().for_each(|object| cx.worklist.push(object));
        } else if ed.opcode(user) == Opcode::ICmp {
            ed.replace_uses(user, ctx.bool(ed.op(user).predicate() == Some(Predicate::Ne)));
        } else if ed.opcode(user) == Opcode::Store && ed.operand(user, 1) == site.into() {
            declares.iter().for_each(|&it| ed.describe_contents(it, ed.operand(user, 0), Position::Before(user)));
        }
        ed.erase(user);
    }
    let records: SmallVec<[Inst; 4]> = ed.debug_uses(site).map(|used| used.user).collect();
    let is_of_memory = |record: truefold_ir::DebugRecord| {
        record.kind == RecordKind::Declare
            || truefold_ir::debug::Expression::read(ctx, record.expression).starts_with_deref()
    };
    records.into_iter().for_each(|item| {
        if ed.record(item).is_some_and(is_of_memory) {
            ed.erase(item)
        }
    });
    if ed.opcode(site) == Opcode::Invoke {
        // The edges stay, so an invoke of nothing takes its place.
        let (ways, location) =
            (ed.successors(ed.block_of(site)).map(Value::from).collect::<Vec<_>>(), ed.location(site));
        let idle = ed.before(site).intrinsic(Flags::NONE, Intrinsic::DONOTHING, &[], &[]);
        let op = truefold_ir::Operation { opcode: Opcode::Invoke, ..*ed.op(idle) };
        let invoke = ed.insert(Position::Before(site), op, &[ed.operand(idle, 0), ways[0], ways[1]]);
        ed.set_location(invoke, location);
        ed.erase(idle);
    }
    ed.erase(site);
    Some(Rewrite::Done)
}

fn free_nothing(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    ed.arguments(call).iter().find(|&&it| it.is_const() && ed.ty(it).is_ptr() && cx.ctx.as_global(it).is_none())?;
    heap_role(ed, call).filter(|&(kind, _)| kind == AllocKind::FREE && !ed.is_used(call))?;
    let pointer = ed.arguments(call)[released_argument(ed, call)];
    if cx.ctx.is_undef_or_poison(pointer) {
        cx.mark_unreachable(call);
    } else if !cx.ctx.is_zero(pointer) {
        return None;
    }
    cx.ed.erase(call);
    Some(Rewrite::Done)
}
