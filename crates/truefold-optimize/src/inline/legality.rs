//! Whether a call can be inlined at all.

use truefold_ir::{AttrKind, AttrMask, Editor, Inst, Opcode};

use super::copy::Caller;
use super::{attributes, unwind};
use crate::module::Finished;

/// Arguments that live in a place which the call's convention fixes.
const PINNED_ARGUMENTS: AttrMask = AttrMask::of(&[AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftAsync]);

/// Gives the reason if inlining would be wrong, or needs what this inliner does not do.
pub(super) fn check(
    editor: &Editor<'_>,
    caller: &Caller,
    call: Inst,
    callee: &Finished,
    is_mandatory: bool,
) -> Result<(), &'static str> {
    let (ctx, function, profile) = (editor.ctx, callee.body.function(), callee.profile(editor.ctx));
    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    let [own, theirs] = [editor.function(), function].map(|it| ctx.global(it).function().expect("it has a body"));
    let (site, attrs) = (editor.op(call).call().expect("it is a call"), ctx.fn_attrs(callee.attrs));
    profile.obstacle.map_or(Ok(()), Err)?;
    require(!ctx.is_interposable(function), "the linker may replace it")?;
    require(!attrs.has(AttrKind::PresplitCoroutine), "it is a coroutine")?;
    require(!attrs.has(AttrKind::Naked) && !attrs.has(AttrKind::ReturnsTwice), "it is naked or returns twice")?;
    require(theirs.prologue.is_none() || is_mandatory, "it has prologue data")?;
    require(editor.opcode(call) != Opcode::CallBr && site.conv == theirs.conv, "the call has another convention")?;
    let passing = ctx.attr_kinds(site.attrs) | ctx.attr_kinds(callee.attrs);
    require((passing & PINNED_ARGUMENTS).is_empty(), "an argument is inalloca, preallocated or swiftasync")?;
    if passing.contains(AttrKind::ByVal) {
        for (position, &argument) in editor.arguments(call).iter().enumerate().take(callee.body.args().len()) {
            let [passed, taken] =
                [site.attrs, callee.attrs].map(|it| ctx.param_attrs(it, position).ty(AttrKind::ByVal));
            let is_on_stack = editor.ty(argument).address_space() == Some(ctx.layout().alloca_space);
            require(passed.is_none() || passed == taken, "the call and the callee disagree on byval")?;
            require(
                taken.is_none_or(|ty| is_on_stack && ctx.alloc_size(ty).is_some()),
                "a byval argument cannot be copied",
            )?;
        }
    }
    require(is_mandatory || !profile.has_dynamic_alloca, "it has a dynamic alloca")?;
    require(theirs.gc.is_none() || theirs.gc == own.gc, "it has another garbage collector")?;
    require(!profile.has_convergent_call || editor.is_convergent(call), "it has convergent calls, and this is none")?;
    let is_understood = |tag| matches!(ctx.bytes(tag), b"funclet" | b"kcfi");
    require(editor.bundles(ctx, call).all(|(tag, _)| is_understood(tag)), "the call has an operand bundle")?;

    let has_pads = profile.pad_type.is_some() || profile.has_funclets;
    require(!has_pads || theirs.personality == own.personality, "it has another personality")?;
    require(profile.pad_type.zip(caller.pad_type).is_none_or(|(a, b)| a == b), "its landing pads have another type")?;
    let is_invoke = editor.opcode(call) == Opcode::Invoke;
    let is_in_funclet = unwind::funclet_of(editor, call).is_some();
    require(!profile.has_funclets || !is_invoke && !is_in_funclet, "its funclets would have to nest in the caller's")?;
    if is_invoke {
        require(!editor.policy().has_asynchronous_exceptions(), "the call also catches faults")?;
        require(!profile.has_unwinding_intrinsic, "it has an intrinsic that unwinds")?;
    }
    attributes::check(editor, callee, is_mandatory)
}
