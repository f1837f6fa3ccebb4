//! Attributes of function definitions that LLVM rewrites only when it reads bitcode.

use truefold_ir::{AtomicOp, AttrKind, AttrList, Body, Context, Detail, GlobalKind, Module, Place};

const SECTION: &str = "implicit-section-name";
const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";

/// `lists` are all the module's attribute lists. They mostly show that there is nothing to do.
pub fn upgrade(module: &mut Module, lists: &[AttrList]) {
    let Module { ctx, bodies, .. } = module;
    let has_strict = lists.iter().any(|&list| ctx.fn_attrs(list).has(AttrKind::StrictFp));
    if !has_strict && [SECTION, UNSAFE_ATOMICS].iter().all(|key| ctx.find_symbol(key).is_none()) {
        return;
    }
    for body in bodies {
        let Some(attrs) = ctx.global(body.function()).function().map(|function| function.attrs) else { continue };
        let own = ctx.fn_attrs(attrs);
        if has_strict && !own.has(AttrKind::StrictFp) {
            relax_strict_calls(ctx, body);
        }
        if own.string(ctx, UNSAFE_ATOMICS) == Some(b"true") {
            mark_float_atomics(ctx, body);
        }
        let section = own.string(ctx, SECTION).map(|name| (!name.is_empty()).then(|| ctx.symbol(name)));
        let remove = |attrs, key| ctx.without_string_attr(attrs, Place::Function, key);
        let attrs = [SECTION, UNSAFE_ATOMICS].into_iter().fold(attrs, remove);
        let data = ctx.global_mut(body.function());
        data.section = section.unwrap_or(data.section);
        if let GlobalKind::Function(function) = &mut data.kind {
            function.attrs = attrs;
        }
    }
}

/// In a function that is not `strictfp`, a `strictfp` call only meant that it must not be folded.
fn relax_strict_calls(ctx: &Context, body: &mut Body) {
    let is_constrained = |call| body.intrinsic(ctx, call).is_some_and(|it| it.name().contains(".constrained."));
    let is_strict = |&inst: &_| {
        body.opcode(inst).is_call() && body.call_has(ctx, inst, AttrKind::StrictFp) && !is_constrained(inst)
    };
    for inst in body.all_insts().filter(is_strict).collect::<Vec<_>>() {
        if let Detail::Call(call) = &mut body.op_mut(inst).detail {
            let relaxed = ctx.without_attrs(call.attrs, Place::Function, AttrKind::StrictFp);
            call.attrs = ctx.with_attr(relaxed, Place::Function, AttrKind::NoBuiltin);
        }
    }
}

/// What the function's attribute promised, each atomic now promises for itself.
fn mark_float_atomics(ctx: &Context, body: &mut Body) {
    const PROMISES: [&str; 3] =
        ["amdgpu.no.fine.grained.host.memory", "amdgpu.no.remote.memory.access", "amdgpu.ignore.denormal.mode"];
    let is_float = |&inst: &_| matches!(body.op(inst).detail, Detail::AtomicRmw(op, _) if AtomicOp::is_float(op));
    for inst in body.all_insts().filter(is_float).collect::<Vec<_>>() {
        for kind in PROMISES.map(|name| ctx.md_kind(name)) {
            ctx.rank_md_kind(kind);
            let empty = ctx.md_tuple([None; 0]);
            body.set_attachments(inst, ctx.with_attachment(body.attachments(inst), kind, empty));
        }
    }
}
