//! `tailcallelim`: marks the calls that need nothing of their caller's frame, and turns tail recursion into a loop.
//!
//! ```text
//! %r = call i32 @sum(i32 %m)        again: %n = phi [%n0, %entry], [%m, %body]
//! %s = add i32 %r, %n          =>          %total = phi [0, %entry], [%s, %body]
//! ret i32 %s                        body:  %s = add i32 %total, %n
//!                                          br label %again
//! ```
//!
//! Only a `ret` may follow the recursive call, or one `add`, `mul`, `and`, `or` or `xor` of its result with another
//! value, which becomes an accumulator. A call that may reach the caller's allocas is left alone, and so is a function
//! that is variadic or calls `setjmp`.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_analysis::memory::{PointerUse, is_speculatable, walk_uses};
use truefold_ir::{
    AttrKind, Block, Call, Detail, Editor, Flags, Inst, Intrinsic, Opcode, Position, TailKind, Type, Value, require,
};

/// A call of the function itself that only a `ret` follows, but for one operator on its result.
struct Recursion {
    call: Inst,
    accumulator: Option<Inst>,
}

pub(super) fn run(editor: &mut Editor<'_>, marks: bool) {
    let (ctx, function) = (editor.ctx, editor.function());
    let is_worth_asking =
        |&inst: &Inst| editor.opcode(inst) == Opcode::Call && (marks || editor.callee(ctx, inst) == Some(function));
    let mut calls: Vec<Inst> = editor.all_insts().filter(is_worth_asking).collect();
    let is_forbidden = ctx.fn_attrs(editor.function_attrs()).string(ctx, "disable-tail-calls") == Some(b"true");
    if calls.is_empty() || is_forbidden || ctx.signature(ctx.global(function).ty).is_variadic() {
        return;
    }
    let Some(frame) = Frame::new(editor) else { return };
    calls.retain(|&call| frame.is_left_alone_by(editor, call));
    let recursions: Vec<Recursion> = calls.iter().filter_map(|&call| as_recursion(editor, call)).collect();
    if frame.can_be_reused && !recursions.is_empty() {
        make_loop(editor, recursions);
    }
    for call in calls.into_iter().filter(|_| marks) {
        if let Some(&detail) = editor.op(call).call().filter(|_| !editor.is_erased(call)) {
            editor.set_op(call, editor.op(call).with_detail(Detail::Call(Call { tail: TailKind::Tail, ..detail })));
        }
    }
}

/// Which calls may reach the function's allocas, and its arguments in memory.
struct Frame {
    /// The instructions that are handed a pointer into the frame, or that follow an escape in their block.
    users: FxHashSet<Inst>,
    /// By block, whether such a pointer may have escaped at its start.
    has_escaped: Vec<bool>,
    can_be_reused: bool,
}

impl Frame {
    fn new(editor: &Editor<'_>) -> Option<Self> {
        let ctx = editor.ctx;
        let in_memory = |position| {
            [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
                .map(|kind| ctx.param_attrs(editor.function_attrs(), position).has(kind))
        };
        let mut locals: Vec<Value> =
            editor.args().enumerate().filter(|&(at, _)| in_memory(at).contains(&true)).map(|it| it.1).collect();
        let mut can_be_reused =
            locals.is_empty() && !ctx.attr_kinds(editor.function_attrs()).contains(AttrKind::SwiftError);
        for inst in editor.all_insts() {
            if editor.opcode(inst) == Opcode::Alloca {
                can_be_reused &= editor.block_of(inst) == editor.entry() && editor.operand(inst, 0).is_const();
                locals.push(inst.into());
            } else if editor.opcode(inst).is_call() {
                use Intrinsic as I;
                let shows_frame = matches!(
                    editor.intrinsic_of(inst),
                    Some(I::FRAMEADDRESS | I::ADDRESSOFRETURNADDRESS | I::LOCALESCAPE | I::GCROOT)
                );
                require(!shows_frame && !editor.call_has(ctx, inst, AttrKind::ReturnsTwice))?;
                can_be_reused &= !editor.is_convergent(inst) && !editor.is_must_tail(inst);
            }
        }
        let (mut users, mut escapes) = (FxHashSet::default(), Vec::new());
        for local in locals {
            _ = walk_uses(editor, local, |user, how| {
                users.insert(user);
                escapes.extend((how == PointerUse::Escape).then_some(user));
                ControlFlow::Continue(())
            });
        }
        let (mut has_escaped, mut passed) = (vec![false; editor.block_count()], FxHashSet::default());
        let mut pending: Vec<Block> = Vec::new();
        for escape in escapes {
            let later = editor.insts_after(escape).take_while(|&inst| passed.insert(inst));
            users.extend(later);
            pending.extend(editor.successors(editor.block_of(escape)));
        }
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut has_escaped[block.index()], true) {
                pending.extend(editor.successors(block));
            }
        }
        Some(Self { users, has_escaped, can_be_reused })
    }

    fn is_left_alone_by(&self, editor: &Editor<'_>, call: Inst) -> bool {
        let is_real = editor
            .intrinsic_of(call)
            .is_none_or(|it| matches!(it, Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET));
        is_real
            && editor
                .op(call)
                .call()
                .is_some_and(|it| matches!(it.tail, TailKind::None | TailKind::Tail) && it.bundles.is_none())
            && !self.users.contains(&call)
            && !self.has_escaped[editor.block_of(call).index()]
    }
}

fn as_recursion(editor: &Editor<'_>, call: Inst) -> Option<Recursion> {
    const MAX_AFTER: usize = 8;
    let (ctx, block) = (editor.ctx, editor.block_of(call));
    let conv = ctx.global(editor.function()).function()?.conv;
    require(editor.callee(ctx, call) == Some(editor.function()) && editor.op(call).call()?.conv == conv)?;
    let end = editor.terminator(block)?;
    let (exit, later) = match editor.jump_target(end) {
        Some(exit) => (exit, Some(editor.insts(exit).filter(|&it| editor.opcode(it) != Opcode::Phi))),
        None => (block, None),
    };
    let ret = editor.terminator(exit).filter(|&it| editor.opcode(it) == Opcode::Ret)?;
    let returned = editor.operands(ret).first().map(|&value| {
        let phi = editor.defined_by(value, Opcode::Phi).filter(|&phi| editor.block_of(phi) == exit && exit != block);
        phi.and_then(|phi| editor.incoming_from(phi, block)).unwrap_or(value)
    });
    let accumulator = returned.and_then(|value| value.as_inst()).filter(|&inst| inst != call);
    let accumulates = |inst: Inst| {
        editor.opcode(inst).is_commutative()
            && editor.opcode(inst).is_int_binary()
            && editor.has_one_use(call)
            && editor.single_user(call) == Some(inst)
            && editor.block_of(inst) == block
    };
    require(returned.is_none_or(|value| value.as_inst().is_some()) && accumulator.is_none_or(accumulates))?;
    let is_harmless = |inst: Inst| {
        [Some(end), Some(ret), accumulator].contains(&Some(inst))
            || editor.is_lifetime_marker(ctx, inst)
            || editor.opcode(inst).is_pure()
                && is_speculatable(editor, inst)
                && !editor.operands(inst).contains(&call.into())
    };
    let mut after = editor.insts_after(call).chain(later.into_iter().flatten());
    (after.by_ref().take(MAX_AFTER).all(is_harmless) && after.next().is_none())
        .then_some(Recursion { call, accumulator })
}

fn make_loop(editor: &mut Editor<'_>, mut recursions: Vec<Recursion>) {
    let (ctx, entry) = (editor.ctx, editor.entry());
    let operator = recursions.iter().find_map(|it| Some(*editor.op(it.accumulator?)));
    recursions.retain(|it| it.accumulator.is_none_or(|inst| Some(editor.opcode(inst)) == operator.map(|op| op.opcode)));
    let allocas: Vec<Inst> = editor.insts(entry).filter(|&inst| editor.opcode(inst) == Opcode::Alloca).collect();
    let header = editor.split_block(editor.first_item(entry).expect("a finished block"), "");
    editor.set_name(header, "tailrecurse");
    allocas.into_iter().for_each(|alloca| editor.move_to(alloca, Position::End(entry)));
    editor.builder(Position::End(entry), None).jump(header);
    let carry = |editor: &mut Editor<'_>, ty: Type, first: Value| {
        editor.builder(Position::Start(header), None).phi(ty, &[(first, entry)])
    };
    let mut arguments: SmallVec<[Inst; 8]> = SmallVec::new();
    for argument in editor.args() {
        let phi = carry(editor, editor.ty(argument), ctx.poison(editor.ty(argument)).into());
        editor.replace_uses(argument, phi);
        editor.set_operand(phi, 0, argument);
        editor.derive_name(phi, argument, ".tr");
        arguments.push(phi);
    }
    let total = operator.map(|op| {
        let identity = match op.opcode {
            Opcode::Mul => 1,
            Opcode::And => -1,
            _ => 0,
        };
        (op.opcode, carry(editor, op.ty, ctx.small_int(op.ty, identity).into()))
    });
    for Recursion { call, accumulator } in recursions {
        let block = editor.block_of(call);
        let end = editor.terminator(block).expect("a finished block");
        if let Some(exit) = editor.jump_target(end) {
            editor.remove_arms(block, exit);
        }
        arguments.iter().enumerate().for_each(|(at, &phi)| editor.add_incoming(phi, editor.arguments(call)[at], block));
        if let Some((_, total)) = total {
            if let Some(inst) = accumulator {
                editor.set_operand(inst, usize::from(editor.operand(inst, 1) == call.into()), total);
                editor.set_flags(inst, Flags::NONE);
            }
            editor.add_incoming(total, accumulator.unwrap_or(total), block);
        }
        editor.builder(Position::End(block), editor.location(call)).jump(header);
        editor.erase(end);
        editor.erase(call);
    }
    editor.remove_unreachable_blocks();
    if let Some((opcode, total)) = total.filter(|&(_, total)| !editor.is_erased(total)) {
        for ret in editor.all_insts().filter(|&inst| editor.opcode(inst) == Opcode::Ret).collect::<Vec<_>>() {
            let last = editor.operand(ret, 0);
            let result = editor.before(ret).binary(opcode, Flags::NONE, total, last);
            editor.set_operand(ret, 0, result);
        }
    }
    editor.fold_trivial_phis(header);
}
