//! Allocas, their lifetimes and the stack pointer.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::is_dereferenceable;
use truefold_ir::{
    Alloca, AttrKind, Context, Detail, Editor, Inst, Intrinsic, MAX_NESTING, Opcode, Position, RecordKind, Type, Use,
    Value,
};
use truefold_transform::require;

use super::is_constant_memory;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

const ALLOCA: On = On::Opcodes(&[Opcode::Alloca]);
/// How many uses of an alloca, or instructions around a marker, are looked at.
const MAX_USES: usize = 256;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // #dbg_declare(%a); store %x, %a  =>  #dbg_value(%x); store %x, %a
        name: "follow_variable",
        about: "The debugger is told each value of a scalar variable, since its accesses may be folded away.",
        llvm: &["LowerDbgDeclare"],
        on: ALLOCA,
        stage: Stage::Normalize,
        run: follow_variable,
    },
    Procedure {
        // alloca i32, i32 4  =>  alloca [4 x i32]
        name: "alloca_of_one",
        about: "A constant number of elements is one array, and any other number has the index type.",
        llvm: &["simplifyAllocaArraySize"],
        on: ALLOCA,
        stage: Stage::Normalize,
        run: alloca_of_one,
    },
    Procedure {
        // %a = alloca {}; %b = alloca [0 x i8]  =>  %a = alloca {}, which %b's users take
        name: "share_empty_alloca",
        about: "Allocas of no bytes need no addresses of their own, and are one at the function's start.",
        llvm: &["visitAllocaInst"],
        on: ALLOCA,
        stage: Stage::Finish,
        run: share_empty_alloca,
    },
    Procedure {
        // memcpy(%a, @constant); load %a  =>  load @constant
        name: "read_original",
        about: "An alloca that only holds a copy of constant memory gives way to that.",
        llvm: &["isOnlyCopiedFromConstantMemory"],
        on: ALLOCA,
        stage: Stage::Combine,
        run: read_original,
    },
    Procedure {
        // llvm.lifetime.start(%a); llvm.lifetime.end(%a)  =>  nothing
        name: "empty_range",
        about: "A lifetime or a `va_list` that ends as soon as it starts need not start.",
        llvm: &["removeTriviallyEmptyRange"],
        on: On::Intrinsics(&[Intrinsic::LIFETIME_END, Intrinsic::VA_END]),
        stage: Stage::Combine,
        run: empty_range,
    },
    Procedure {
        // llvm.stackrestore(llvm.stacksave())  =>  nothing
        name: "needless_restore",
        about: "The stack pointer is not restored just after it was saved, or just before it is restored again.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::STACKRESTORE]),
        stage: Stage::Combine,
        run: needless_restore,
    },
];

fn detail(ed: &Editor<'_>, alloca: Inst) -> Option<Alloca> {
    if let Detail::Alloca(detail) = ed.op(alloca).detail { Some(detail) } else { None }
}

fn follow_variable(cx: &mut Combiner<'_, '_>, alloca: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let is_single = cx.ctx.as_int(ed.operand(alloca, 0)).is_some_and(|count| count.is_one());
    require(is_single && !detail(ed, alloca)?.allocated.is_aggregate())?;
    // Records are listed latest first, and those that this adds are no declares.
    ed.debug_uses(alloca).find_map(|used| ed.record(used.user)).filter(|record| record.kind == RecordKind::Declare)?;
    require(!ed.users(alloca).any(|user| ed.op(user).access().is_some_and(|access| access.volatile)))?;
    let uses: Vec<Use> = ed.uses(alloca).collect();
    for declare in ed.records_of(alloca, RecordKind::Declare) {
        for &Use { user, position } in &uses {
            match ed.opcode(user) {
                Opcode::Store if position == 1 => {
                    ed.describe_contents(declare, ed.operand(user, 0), Position::Before(user))
                }
                Opcode::Load => ed.describe_contents(declare, user.into(), Position::After(user)),
                Opcode::Call if !ed.is_lifetime_marker(cx.ctx, user) => {
                    ed.describe_in_memory(declare, Position::Before(user))
                }
                _ => {}
            }
        }
        ed.erase(declare);
    }
    cx.worklist.push(alloca);
    Some(Rewrite::Done)
}

fn alloca_of_one(cx: &mut Combiner<'_, '_>, alloca: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (count, one) = (ed.operand(alloca, 0), Value::from(ctx.small_int(Type::I32, 1)));
    let detail = detail(ed, alloca).filter(|_| count != one)?;
    let Some(constant) = ctx.as_int(count) else {
        let ty = Some(ctx.index_type(ed.ty(alloca))).filter(|&ty| ty != ed.ty(count))?;
        let resized = ed.before(alloca).resize(count, ty, false);
        ed.set_operand(alloca, 0, resized);
        return Some(Rewrite::Done);
    };
    if !constant.is_one() {
        let len =
            constant.to_u64().filter(|_| !ctx.is_scalable(detail.allocated) && can_nest(ctx, detail.allocated))?;
        let allocated = ctx.array_type(detail.allocated, len);
        ed.set_op(alloca, ed.op(alloca).with_detail(Detail::Alloca(Alloca { allocated, ..detail })));
    }
    ed.set_operand(alloca, 0, one);
    Some(Rewrite::Done)
}

/// Whether an array of a type is still shallow enough to be read back.
fn can_nest(ctx: &Context, ty: Type) -> bool {
    let members = |ty: Type| {
        let distinct = if ty.is_struct() { ctx.member_count(ty).unwrap_or(0) } else { ty.is_aggregate().into() };
        (0..distinct).filter_map(move |index| ctx.member_type(ty, index))
    };
    let below = |level: &FxHashSet<Type>| {
        Some(level.iter().copied().flat_map(members).collect::<FxHashSet<_>>()).filter(|next| !next.is_empty())
    };
    std::iter::successors(Some(FxHashSet::from_iter([ty])), below).nth(MAX_NESTING / 2).is_none()
}

fn share_empty_alloca(cx: &mut Combiner<'_, '_>, alloca: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let empty = |inst| detail(ed, inst).filter(|it| !it.inalloca && ed.allocated_size(cx.ctx, inst) == Some(0));
    let (own, first) = (empty(alloca)?, ed.insts(ed.entry()).next().filter(|&first| first != alloca)?);
    let Some(shared) = empty(first) else {
        ed.move_to(alloca, Position::Start(ed.entry()));
        return Some(Rewrite::Done);
    };
    require(ed.ty(first) == ed.ty(alloca))?;
    ed.set_op(first, ed.op(first).with_detail(Detail::Alloca(Alloca { align: shared.align.max(own.align), ..shared })));
    Some(first.into())
}

/// The one copy that fills an alloca, and its lifetime markers, if all else only reads it.
fn only_copy(ed: &Editor<'_>, alloca: Inst) -> Option<(Inst, SmallVec<[Inst; 4]>)> {
    let ctx = ed.ctx;
    let mut merges: SmallVec<[Inst; 4]> = SmallVec::new();
    let (mut copy, mut markers, mut budget) = (None, SmallVec::new(), 0..MAX_USES);
    let mut pending: SmallVec<[Inst; 8]> = smallvec![alloca];
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in ed.uses(pointer) {
            budget.next()?;
            let is_transfer = matches!(ed.intrinsic_of(user), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE));
            match ed.opcode(user) {
                Opcode::Load if ed.op(user).access()?.is_plain() => {}
                Opcode::GetElementPtr | Opcode::AddrSpaceCast => pending.push(user),
                Opcode::Phi | Opcode::Select if merges.contains(&user) => {}
                Opcode::Phi | Opcode::Select => {
                    merges.push(user);
                    pending.push(user);
                }
                Opcode::Call if ed.is_lifetime_marker(ctx, user) => markers.push(user),
                _ if ed.is_volatile(user) => return None,
                Opcode::Call if is_transfer && position == 1 => {
                    let is_first = pointer == alloca && copy.replace(user).is_none();
                    require(is_first && is_constant_memory(ed, ed.operand(user, 2)))?;
                }
                Opcode::Call | Opcode::Invoke if (1..=ed.arguments(user).len()).contains(&position) => {
                    let has = |kind| ed.param_has(ctx, user, position - 1, kind);
                    let only_reads = has(AttrKind::ByVal) || has(AttrKind::ReadOnly) || !ed.may_write(ctx, user);
                    require(only_reads && !ed.may_capture(ctx, user, position - 1) && !has(AttrKind::InAlloca))?;
                }
                _ => return None,
            }
        }
    }
    Some((copy?, markers))
}

fn read_original(cx: &mut Combiner<'_, '_>, alloca: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let (copy, markers) = only_copy(ed, alloca)?;
    let original = ed.operand(copy, 2);
    let is_enough = is_dereferenceable(ed, original, ed.allocated_size(cx.ctx, alloca)?, detail(ed, alloca)?.align);
    require(original.as_inst().is_none() && ed.ty(original) == ed.ty(alloca) && is_enough)?;
    markers.into_iter().chain([copy]).for_each(|inst| ed.erase(inst));
    // A copy of the copy is now one of the original.
    let copies = ed.users(alloca).filter(|&user| ed.intrinsic_of(user).is_some());
    copies.filter_map(|copy| ed.defined_by(ed.operand(copy, 1), Opcode::Alloca)).for_each(|it| cx.worklist.push(it));
    Some(original.into())
}

fn empty_range(cx: &mut Combiner<'_, '_>, end: Inst) -> Option<Rewrite> {
    let (kind, ed) = (cx.ed.intrinsic_of(end)?, &mut *cx.ed);
    let starts = |inst| match ed.intrinsic_of(inst) {
        Some(Intrinsic::LIFETIME_START) => kind == Intrinsic::LIFETIME_END,
        Some(Intrinsic::VA_START | Intrinsic::VA_COPY) => kind == Intrinsic::VA_END,
        _ => false,
    };
    let markers =
        ed.insts_before(end).take(MAX_USES).take_while(|&inst| starts(inst) || ed.intrinsic_of(inst) == Some(kind));
    let start = markers.into_iter().find(|&inst| ed.arguments(inst).contains(&ed.operand(end, 1)))?;
    // A sanitizer reports the accesses that come after the end.
    let is_watched = ed.policy().is_memory_sanitized();
    require(starts(start) && ed.operand(start, 1) == ed.operand(end, 1) && !is_watched)?;
    let next = ed.insts_after(end).next()?;
    ed.erase(start);
    ed.erase(end);
    cx.worklist.push(next);
    Some(Rewrite::Done)
}

fn needless_restore(cx: &mut Combiner<'_, '_>, restore: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let is = |inst, intrinsic| ed.intrinsic_of(inst) == Some(intrinsic);
    let matters = |&inst: &Inst| match ed.opcode(inst) {
        Opcode::Call => {
            ed.intrinsic_of(inst).is_none() || is(inst, Intrinsic::STACKRESTORE) || is(inst, Intrinsic::STACKSAVE)
        }
        opcode => opcode == Opcode::Alloca || opcode.is_terminator(),
    };
    let (before, after) =
        (ed.insts_before(restore).take(MAX_USES).find(matters), ed.insts_after(restore).take(MAX_USES).find(matters));
    let is_unchanged =
        before.is_some_and(|save| is(save, Intrinsic::STACKSAVE) && ed.operand(restore, 1) == save.into());
    let is_redone = after
        .is_some_and(|it| is(it, Intrinsic::STACKRESTORE) || matches!(ed.opcode(it), Opcode::Ret | Opcode::Resume));
    require(is_unchanged || is_redone)?;
    ed.erase(restore);
    Some(Rewrite::Done)
}
