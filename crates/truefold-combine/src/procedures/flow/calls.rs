//! What holds of any call: its attributes, its result, and whether it can happen at all.

use truefold_analysis::memory::null_is_valid;
use truefold_ir::{
    Align, AttrKind, AttrList, Attribute, ConstKind, Context, Editor, Inst, Intrinsic, Opcode, Place, Value,
};
use truefold_transform::require;

use crate::procedures::memory::drop_null_choice;
use crate::procedures::memory::pointers::allocated_bytes;
use crate::procedures::memory::unused::heap_role;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

const CALLS: On = On::Opcodes(&[Opcode::Call, Opcode::Invoke, Opcode::CallBr]);

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // %r = call @f(returned %x); ret %r  =>  call @f(returned %x); ret %x
        name: "returned_argument",
        about: "The result of a call is the argument that is marked `returned`.",
        llvm: &["visitCallBase"],
        on: CALLS,
        stage: Stage::Combine,
        run: returned_argument,
    },
    Procedure {
        // ret nonnull (select %c, %p, null)  =>  ret %p
        name: "returned_is_not_null",
        about: "A function whose result is `nonnull` does not return the null arm of a select.",
        llvm: &["simplifyNonNullOperand"],
        on: On::Opcodes(&[Opcode::Ret]),
        stage: Stage::Combine,
        run: |cx, ret| {
            let attrs = cx.ctx.result_attrs(cx.ed.function_attrs());
            let is_accessed = attrs.has(AttrKind::Dereferenceable);
            require(is_accessed || attrs.has(AttrKind::NonNull))?;
            drop_null_choice(cx.ed, ret, 0, is_accessed).map(|()| Rewrite::Done)
        },
    },
    Procedure {
        // call null()  =>  store i1 true, ptr poison
        name: "impossible_call",
        about: "A call of null or of `undef` is never reached.",
        llvm: &["visitCallBase"],
        on: On::FUNCTION_CALLS,
        stage: Stage::Combine,
        run: impossible_call,
    },
    Procedure {
        // call ptr @llvm.threadlocal.address(@g)  =>  call align 8 ptr @llvm.threadlocal.address(@g)
        name: "align_thread_local",
        about: "Each thread's copy of a variable is as aligned as the variable.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::THREADLOCAL_ADDRESS]),
        stage: Stage::Combine,
        run: |cx, call| {
            let align = cx.ctx.global_alignment(cx.ctx.as_global(cx.ed.arguments(call)[0])?);
            let attrs = with_result_align(cx.ctx, cx.ed.op(call).call()?.attrs, align)?;
            cx.ed.set_call_attrs(call, attrs);
            Some(Rewrite::Done)
        },
    },
    Procedure {
        // call @f(ptr %alloca)  =>  call @f(ptr nonnull %alloca)
        name: "infer_call_attributes",
        about: "A call states which pointers are not null, how much it allocates, and that it does not unwind.",
        llvm: &["visitCallBase", "annotateAnyAllocSite"],
        on: CALLS,
        stage: Stage::Finish,
        run: infer_call_attributes,
    },
    Procedure {
        // %r = call i32 null(); ret %r  =>  call i32 null(); ret poison
        name: "result_of_impossible_call",
        about: "A call of null or of `undef` gives no value.",
        llvm: &["simplifyCall"],
        on: On::FUNCTION_CALLS,
        stage: Stage::Simplify,
        run: |cx, call| goes_nowhere(cx.ed, call).then(|| cx.ctx.poison(cx.ed.ty(call)).into()),
    },
];

fn returned_argument(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    require(
        ed.is_used(call)
            && ed.call_attrs(ctx, call).iter().any(|&list| ctx.attr_kinds(list).contains(AttrKind::Returned)),
    )?;
    let position = (0..ed.arguments(call).len()).find(|&at| ed.param_has(ctx, call, at, AttrKind::Returned))?;
    let argument = ed.arguments(call)[position];
    let is_copied = ed.param_has(ctx, call, position, AttrKind::ByVal);
    require(ed.ty(argument) == ed.ty(call) && argument != call.into() && !is_copied)?;
    ed.replace_uses(call, argument);
    Some(Rewrite::Done)
}

fn goes_nowhere(ed: &Editor<'_>, call: Inst) -> bool {
    let (ctx, callee) = (ed.ctx, ed.operand(call, 0));
    let is_nowhere = ctx.is_undef_or_poison(callee) || ctx.is_zero(callee) && !null_is_valid(ed, ed.ty(callee));
    is_nowhere && ed.ty(call) != truefold_ir::Type::TOKEN
}

fn impossible_call(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    require(goes_nowhere(cx.ed, call))?;
    cx.mark_unreachable(call);
    cx.ed.erase(call);
    Some(Rewrite::Done)
}

fn infer_call_attributes(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ctx = cx.ctx;
    let [old, declared] = cx.ed.call_attrs(ctx, call);
    let (mut attrs, mut leads_further) = (old, false);
    for position in 0..cx.ed.arguments(call).len() {
        let argument = cx.ed.arguments(call)[position];
        if !cx.ed.ty(argument).is_ptr() {
            continue;
        }
        let stated = ctx.param_attrs(old, position).kinds() | ctx.param_attrs(declared, position).kinds();
        let is_accessed = stated.contains(AttrKind::Dereferenceable) && !null_is_valid(cx.ed, cx.ed.ty(argument));
        if is_accessed || stated.contains(AttrKind::NonNull) {
            if drop_null_choice(cx.ed, call, 1 + position, is_accessed).is_some() {
                return Some(Rewrite::Done);
            }
        } else if cx.facts.is_non_zero(cx.ed, argument, call) && !is_release(cx.ed, call) {
            attrs = ctx.with_attr(attrs, Place::Param(position), AttrKind::NonNull);
            leads_further |= is_chosen(cx.ed, argument) || null_is_valid(cx.ed, cx.ed.ty(argument));
        }
    }
    // These kinds can only be on the call or the function as a whole.
    let anywhere = ctx.attr_kinds(old) | ctx.attr_kinds(declared);
    let has = |kind| anywhere.contains(kind);
    let is_plain_asm =
        || matches!(ctx.as_const(cx.ed.operand(call, 0)), Some(ConstKind::InlineAsm(asm)) if !asm.unwinds);
    if !has(AttrKind::NoUnwind)
        && (cx.ed.opcode(call) == Opcode::Call && ctx.fn_attrs(cx.ed.function_attrs()).has(AttrKind::NoUnwind)
            || is_plain_asm())
    {
        attrs = ctx.with_attr(attrs, Place::Function, AttrKind::NoUnwind);
        leads_further |= has(AttrKind::WillReturn);
    }
    if has(AttrKind::AllocSize) && cx.ed.ty(call).is_ptr() {
        attrs = with_allocated_size(cx.ed, call, attrs).unwrap_or(attrs);
        attrs = with_allocated_align(cx.ed, call, attrs).unwrap_or(attrs);
        leads_further = true;
    }
    (attrs != old).then(|| cx.ed.set_call_attrs(call, attrs))?;
    Some(if leads_further { Rewrite::Done } else { Rewrite::Noted })
}

/// Whether a pointer is a `select`, or a few steps from one.
fn is_chosen(ed: &Editor<'_>, pointer: Value) -> bool {
    let base = |&address: &Value| ed.defined_by(address, Opcode::GetElementPtr).map(|gep| ed.operand(gep, 0));
    std::iter::successors(Some(pointer), base).take(4).any(|it| ed.defined_by(it, Opcode::Select).is_some())
}

/// opt says nothing of a pointer that is given up.
fn is_release(ed: &Editor<'_>, call: Inst) -> bool {
    match ed.intrinsic_of(call) {
        Some(intrinsic) => intrinsic == Intrinsic::VA_END,
        None => heap_role(ed, call).is_some_and(|(kind, _)| kind == truefold_ir::AllocKind::FREE),
    }
}

fn with_allocated_size(ed: &Editor<'_>, call: Inst, attrs: AttrList) -> Option<AttrList> {
    let ctx = ed.ctx;
    let bytes = allocated_bytes(ed, call).filter(|&bytes| bytes != 0)?;
    let is_never_null = ed.result_has(ctx, call, AttrKind::NonNull);
    let kind = if is_never_null { AttrKind::Dereferenceable } else { AttrKind::DereferenceableOrNull };
    (ctx.result_attrs(attrs).int(kind) < Some(bytes))
        .then(|| ctx.with_attr(attrs, Place::Result, Attribute::Int(kind, bytes)))
}

fn with_allocated_align(ed: &Editor<'_>, call: Inst, attrs: AttrList) -> Option<AttrList> {
    let ctx = ed.ctx;
    let stated = (0..ed.arguments(call).len()).find(|&at| ed.param_has(ctx, call, at, AttrKind::AllocAlign));
    let of_aligned_new = || {
        let name = ctx.global_name(ed.callee(ctx, call)?);
        (name.starts_with(b"_Zn") && name.get(5..)?.starts_with(b"St11align_val_t"))
            .then(|| heap_role(ed, call))?
            .and(Some(1))
    };
    let align = Align::from_bytes(ctx.as_int(*ed.arguments(call).get(stated.or_else(of_aligned_new)?)?)?.to_u64()?)?;
    with_result_align(ctx, attrs, align)
}

/// The list with a result that is so aligned, unless it says as much already.
fn with_result_align(ctx: &Context, attrs: AttrList, align: Align) -> Option<AttrList> {
    (ctx.result_attrs(attrs).align().unwrap_or(Align::ONE) < align).then(|| ctx.with_attr(attrs, Place::Result, align))
}
