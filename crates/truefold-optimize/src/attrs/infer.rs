//! `function-attrs`: what a function's body shows of it becomes its attributes.
//!
//! ```text
//! define i8 @get(ptr %p) {        define i8 @get(ptr readonly captures(none) %p)
//!   %x = load i8, ptr %p     =>       nofree norecurse nosync nounwind willreturn memory(argmem: read)
//!   ret i8 %x
//! ```
//!
//! A call of the function itself is taken to keep the promises. One of another function in the same recursion is not.
//! Nothing is inferred from a definition that the linker may exchange for another.

use std::ops::ControlFlow;

use truefold_analysis::memory::{PointerUse, is_identified, is_never_written, sole_object, walk_uses};
use truefold_ir::{
    AtomicOrdering, AttrKind, AttrList, AttrMask, CaptureParts, Captures, Detail, Editor, Inst, Intrinsic,
    MemoryAccess, MemoryEffects, MemoryKind, Opcode, Place, Value, require,
};

use truefold_analysis::evident::is_never_null;

/// The promises that hold until an instruction breaks them.
const PROMISES: AttrMask = {
    use AttrKind::*;
    AttrMask::of(&[NoFree, NoRecurse, NoReturn, NoSync, NoUnwind, WillReturn])
};
/// How many values are followed back from the results.
const MAX_RESULTS: usize = 32;

pub(crate) fn run(editor: &mut Editor<'_>) {
    let (ctx, mut list) = (editor.ctx, editor.function_attrs());
    let own = ctx.fn_attrs(list);
    if !ctx.has_exact_definition(editor.function()) || own.has(AttrKind::Naked) {
        return;
    }
    let (mut broken, mut effects, mut passed_to_self) = (AttrMask::EMPTY, MemoryEffects::NONE, MemoryEffects::NONE);
    for inst in editor.all_insts() {
        if editor.callee(ctx, inst) == Some(editor.function()) && editor.bundles(ctx, inst).next().is_none() {
            broken = broken | AttrKind::NoRecurse | AttrKind::WillReturn;
            passed_to_self = passed_to_self | through_arguments(editor, inst, MemoryAccess::ReadWrite);
            effects = effects | through_arguments(editor, inst, MemoryAccess::None);
        } else if !editor.opcode(inst).is_pure() {
            (broken, effects) = (broken | broken_by(editor, inst), effects | effects_of(editor, inst, effects));
        }
    }
    effects = (effects | passed_to_self & MemoryEffects::all(effects.access(MemoryKind::Argument))) & own.memory();
    if ctx.attr_kinds(list).contains(AttrKind::InAlloca) || ctx.attr_kinds(list).contains(AttrKind::Preallocated) {
        effects = effects.with(MemoryKind::Argument, own.memory().access(MemoryKind::Argument));
    }
    if !broken.contains(AttrKind::WillReturn) && editor.loops().has_cycle() {
        broken = broken | AttrKind::WillReturn;
    }
    if editor.policy().has_asynchronous_exceptions() {
        broken = broken | AttrKind::NoUnwind;
    }
    let mut kept = PROMISES & !broken;
    if own.has(AttrKind::MustProgress) && !effects.writes() {
        kept = kept | AttrKind::WillReturn;
    }
    if kept.contains(AttrKind::NoReturn) || own.has(AttrKind::NoReturn) {
        kept = kept & !AttrMask::from(AttrKind::WillReturn);
    }
    list = (kept & !own.kinds()).iter().fold(list, |list, kind| ctx.with_attr(list, Place::Function, kind));
    if effects != own.memory() {
        list = ctx.with_attr(list, Place::Function, effects);
    }
    for (position, argument) in editor.args().enumerate().filter(|&(_, argument)| editor.ty(argument).is_ptr()) {
        list = describe_argument(editor, list, position, argument);
        if !effects.access(MemoryKind::Argument).writes() && ctx.param_attrs(list, position).has(AttrKind::Writable) {
            list = ctx.without_attrs(list, Place::Param(position), AttrKind::Writable);
        }
    }
    if ctx.signature(ctx.global(editor.function()).ty).result().is_ptr() && !kept.contains(AttrKind::NoReturn) {
        list = describe_result(editor, list).unwrap_or(list);
    }
    editor.set_function_attrs(list);
}

fn broken_by(editor: &Editor<'_>, inst: Inst) -> AttrMask {
    use AttrKind::*;
    let (ctx, op) = (editor.ctx, editor.op(inst));
    let when = |holds: bool, kind: AttrKind| if holds { kind.into() } else { AttrMask::EMPTY };
    let mut broken = when(op.opcode == Opcode::Ret, NoReturn)
        | when(editor.may_throw(ctx, inst) && !is_caught(editor, inst), NoUnwind)
        | when(!editor.will_return(ctx, inst), WillReturn)
        | when(
            editor.is_volatile(inst) || op.access().is_some_and(|it| it.ordering > AtomicOrdering::Unordered),
            NoSync,
        );
    if op.opcode.is_call() {
        let has = |kind| editor.call_has(ctx, inst, kind);
        let is_bulk =
            matches!(editor.intrinsic_of(inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET));
        let is_leaf = has(NoCallback) && editor.callee(ctx, inst).is_some_and(|it| ctx.global(it).is_declaration());
        // A declaration's `norecurse` allows it to call this function. An inferred one, which stands on the call, does not.
        let is_closed = ctx.fn_attrs(editor.call_attrs(ctx, inst)[0]).has(AttrKind::NoRecurse);
        broken = broken
            | when(!has(NoFree) && editor.may_write(ctx, inst), NoFree)
            | when(!has(NoSync) && !is_bulk || has(Convergent), NoSync)
            | when(!is_leaf && !is_closed, NoRecurse);
    }
    broken
}

/// Whether an instruction is an `invoke` whose pad catches everything.
fn is_caught(editor: &Editor<'_>, inst: Inst) -> bool {
    let block =
        editor.operands(inst).last().and_then(|last| last.as_block()).filter(|_| editor.opcode(inst) == Opcode::Invoke);
    block.and_then(|block| editor.first_non_phi(block)).is_some_and(|pad| {
        editor.op(pad).detail == Detail::LandingPad { cleanup: false }
            && editor.operands(pad).iter().any(|&clause| editor.ty(clause).is_ptr() && editor.ctx.is_zero(clause))
    })
}

/// What callers see of an access through a pointer.
fn through(editor: &Editor<'_>, pointer: Value, access: MemoryAccess) -> MemoryEffects {
    let (object, all) = (sole_object(editor, pointer), MemoryEffects::NONE);
    let elsewhere = all.with(MemoryKind::Other, access).with(MemoryKind::Errno, access);
    match object.as_arg() {
        Some(_) => all.with(MemoryKind::Argument, access),
        None if editor.defined_by(object, Opcode::Alloca).is_some() => all,
        None if !access.writes() && is_never_written(editor, object) => all,
        None if is_identified(editor, object) => elsewhere,
        None => elsewhere.with(MemoryKind::Argument, access),
    }
}

fn through_arguments(editor: &Editor<'_>, call: Inst, allowed: MemoryAccess) -> MemoryEffects {
    let ctx = editor.ctx;
    let pointers =
        editor.arguments(call).iter().enumerate().filter(|&(_, &it)| ctx.scalar_type(editor.ty(it)).is_ptr());
    pointers.fold(MemoryEffects::NONE, |effects, (position, &pointer)| {
        effects | through(editor, pointer, access_of_argument(editor, call, position, allowed))
    })
}

/// What a call does through one argument, if it may do `allowed` through any.
fn access_of_argument(editor: &Editor<'_>, call: Inst, position: usize, allowed: MemoryAccess) -> MemoryAccess {
    let has = |kind| editor.param_has(editor.ctx, call, position, kind);
    let reads = has(AttrKind::ByVal) || allowed.reads() && !has(AttrKind::WriteOnly) && !has(AttrKind::ReadNone);
    let writes = allowed.writes() && ![AttrKind::ByVal, AttrKind::ReadOnly, AttrKind::ReadNone].into_iter().any(has);
    access(reads, writes)
}

fn access(reads: bool, writes: bool) -> MemoryAccess {
    MemoryAccess::ALL[usize::from(reads) | usize::from(writes) << 1]
}

/// What callers see of an instruction. It may include what they see `so_far`.
fn effects_of(editor: &Editor<'_>, inst: Inst, so_far: MemoryEffects) -> MemoryEffects {
    let ctx = editor.ctx;
    if editor.is_volatile(inst) {
        return MemoryEffects::UNKNOWN;
    } else if editor.opcode(inst).is_call() {
        let effects = editor.call_effects(ctx, inst);
        // What the callee reaches by other ways may have come from an argument of this function.
        let captured = effects.with(MemoryKind::Argument, effects.access(MemoryKind::Other));
        return captured | through_arguments(editor, inst, effects.access(MemoryKind::Argument));
    }
    let how = access(editor.may_read(ctx, inst), editor.may_write(ctx, inst));
    match editor.address(inst).zip(editor.op(inst).access()) {
        Some((address, access)) if access.ordering <= AtomicOrdering::Monotonic => {
            let kinds = [MemoryKind::Argument, MemoryKind::Other, MemoryKind::Errno];
            let most = kinds.into_iter().fold(MemoryEffects::NONE, |effects, kind| effects.with(kind, how));
            if so_far | most == so_far { most } else { through(editor, address, how) }
        }
        _ => MemoryEffects::all(how),
    }
}

fn describe_argument(editor: &Editor<'_>, mut list: AttrList, position: usize, argument: Value) -> AttrList {
    let (ctx, place) = (editor.ctx, Place::Param(position));
    let (mut captures, mut reads, mut writes) = (Captures::NONE, false, false);
    let escapes = walk_uses(editor, argument, |user, how| {
        let used = match how {
            PointerUse::Access => access(editor.opcode(user) != Opcode::Store, editor.opcode(user) != Opcode::Load),
            PointerUse::Argument(at) => {
                access_of_argument(editor, user, at, editor.call_effects(ctx, user).access(MemoryKind::Argument))
            }
            PointerUse::Compare => {
                captures.other = CaptureParts::ADDRESS;
                MemoryAccess::None
            }
            PointerUse::Return => {
                captures.result = CaptureParts::all();
                MemoryAccess::None
            }
            PointerUse::Escape => return ControlFlow::Break(()),
        };
        (reads, writes) = (reads || used.reads(), writes || used.writes());
        ControlFlow::Continue(())
    });
    let attrs = ctx.param_attrs(list, position);
    if escapes.is_break() || attrs.has(AttrKind::InAlloca) || attrs.has(AttrKind::Preallocated) {
        return list;
    }
    if !attrs.has(AttrKind::Captures) {
        captures.result |= captures.other;
        list = ctx.with_attr(list, place, captures);
    }
    use AttrKind::{ByVal, Initializes, ReadNone, ReadOnly, Writable, WriteOnly};
    let kind = match (reads, writes) {
        _ if [ReadNone, ReadOnly, WriteOnly, Initializes, ByVal].into_iter().any(|kind| attrs.has(kind)) => {
            return list;
        }
        (true, true) => return list,
        (false, true) => return ctx.with_attr(list, place, WriteOnly),
        (true, false) => ReadOnly,
        (false, false) => ReadNone,
    };
    ctx.with_attr(ctx.without_attrs(list, place, Writable), place, kind)
}

fn describe_result(editor: &Editor<'_>, mut list: AttrList) -> Option<AttrList> {
    let ctx = editor.ctx;
    let returns =
        editor.blocks().filter_map(|block| editor.terminator(block)).filter(|&end| editor.opcode(end) == Opcode::Ret);
    let mut results: Vec<Value> = returns.map(|ret| editor.operand(ret, 0)).collect();
    let (mut is_new, mut is_non_null, mut next) = (true, true, 0);
    while let Some(&result) = results.get(next) {
        require(results.len() <= MAX_RESULTS)?;
        next += 1;
        if let Some(join) = result.as_inst().filter(|&it| matches!(editor.opcode(it), Opcode::Phi | Opcode::Select)) {
            for &arm in editor.operands(join).iter().take(4 * MAX_RESULTS).filter(|&&it| editor.ty(it).is_ptr()) {
                results.extend((!results.contains(&arm)).then_some(arm));
            }
            require(editor.operands(join).len() <= 4 * MAX_RESULTS)?;
            continue;
        }
        let stays_inside =
            |_, how| if how == PointerUse::Escape { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let is_allocation =
            result.as_inst().is_some_and(|it| editor.opcode(it).is_call()) && is_identified(editor, result);
        is_new =
            is_new && (ctx.is_zero(result) || is_allocation && walk_uses(editor, result, stays_inside).is_continue());
        is_non_null &= is_never_null(editor, result);
    }
    for (holds, kind) in [(is_new, AttrKind::NoAlias), (is_non_null, AttrKind::NonNull)] {
        list = if holds { ctx.with_attr(list, Place::Result, kind) } else { list };
    }
    Some(list)
}
