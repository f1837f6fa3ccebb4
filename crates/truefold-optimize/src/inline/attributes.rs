//! Whether one function's code may run under another's attributes, and what those must then become.

use truefold_ir::{AttrKind, AttrList, AttrMask, Attrs, Context, Editor, Global, Place};

use super::features::Features;
use crate::module::Finished;

/// Instrumentation that covers a whole function or none of it.
const INSTRUMENTED: AttrMask = {
    use AttrKind::*;
    AttrMask::of(&[
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeThread,
        SanitizeType,
        SanitizeNumericalStability,
        SanitizeRealtime,
        SanitizeRealtimeBlocking,
        SanitizeAllocToken,
        DisableSanitizerInstrumentation,
        SafeStack,
        ShadowCallStack,
        NoProfile,
    ])
};
/// Restraints that the caller takes over.
const CONTAGIOUS: [AttrKind; 3] =
    [AttrKind::NoImplicitFloat, AttrKind::NullPointerIsValid, AttrKind::SpeculativeLoadHardening];
/// From the weakest to the strongest.
const STACK_PROTECTORS: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];
/// Liberties that the caller keeps only if the callee has them too.
const LIBERTIES: [&str; 7] = [
    "approx-func-fp-math",
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "no-trapping-math",
    "unsafe-fp-math",
];
/// Keys that the caller takes over if it lacks them.
const INHERITED: [&str; 2] = ["no-jump-tables", "probe-stack"];
const VECTOR_WIDTH: &str = "min-legal-vector-width";
/// Keys that describe a function's own entry or frame, or that are seen to below.
const HARMLESS: [&str; 14] = [
    "alloc-family",
    "alloc-variant-zeroed",
    "amdgpu-flat-work-group-size",
    "amdgpu-waves-per-eu",
    "disable-tail-calls",
    "frame-pointer",
    "patchable-function-entry",
    "stack-protector-buffer-size",
    "target-cpu",
    "target-features",
    "tune-cpu",
    "uniform-work-group-size",
    "warn-stack-size",
    VECTOR_WIDTH,
];

/// Whether a key changes what code means, so that neither side may have it alone.
fn is_mode(key: &[u8]) -> bool {
    key.starts_with(b"denormal-fp-math")
        || key.starts_with(b"aarch64_")
        || matches!(key, b"use-soft-float" | b"sign-return-address" | b"amdgpu-ieee" | b"amdgpu-dx10-clamp")
}

/// Whether a function has one of the calling conventions of AMD's graphics pipeline.
fn is_shader(ctx: &Context, function: Global) -> bool {
    ctx.global(function).function().is_some_and(|it| matches!(it.conv.0, 87..=90 | 93 | 95 | 96 | 104 | 105))
}

pub(super) fn check(editor: &Editor<'_>, callee: &Finished, is_mandatory: bool) -> Result<(), &'static str> {
    let (ctx, profile) = (editor.ctx, callee.profile(editor.ctx));
    let (own, theirs) = (ctx.fn_attrs(editor.function_attrs()), ctx.fn_attrs(callee.attrs));
    let [is_strict, is_callee_strict] = [own, theirs].map(|attrs| attrs.has(AttrKind::StrictFp));
    if is_strict != is_callee_strict && profile.may_use_floats {
        return Err("only one of the two has strict floats");
    } else if !is_mandatory && own.kinds() & INSTRUMENTED != theirs.kinds() & INSTRUMENTED {
        return Err("it is instrumented in another way");
    } else if !is_mandatory && theirs.has(AttrKind::NullPointerIsValid) && !own.has(AttrKind::NullPointerIsValid) {
        return Err("it may use the null pointer");
    } else if theirs.has(AttrKind::VScaleRange) && theirs.vscale_range() != own.vscale_range() {
        return Err("it assumes another vscale");
    } else if theirs.string(ctx, "instrument-function-entry").is_some() {
        return Err("its entry is yet to be instrumented");
    } else if theirs.strings().any(|(key, _)| ctx.bytes(key).starts_with(b"aarch64_new_")) {
        return Err("it sets up matrix state of its own");
    } else if profile.may_use_floats && is_shader(ctx, editor.function()) != is_shader(ctx, callee.body.function()) {
        return Err("only one of the two is a shader, which has other float modes");
    } else if own.strings().eq(theirs.strings()) {
        return Ok(());
    }
    let lacks = |attrs: &Attrs, pair| !attrs.strings().any(|other| other == pair);
    let matters = |key: &[u8]| {
        let is_harmless = HARMLESS.iter().chain(&LIBERTIES).chain(&INHERITED).any(|it| it.as_bytes() == key);
        is_mode(key) || !is_mandatory && !is_harmless && !key.starts_with(b"amdgpu-no-")
    };
    let follows_caller = |key: &[u8]| {
        let mode = |key| theirs.string(ctx, key);
        key.starts_with(b"denormal-fp-math")
            && mode("denormal-fp-math") == Some(b"dynamic,dynamic")
            && mode("denormal-fp-math-f32").is_none_or(|mode| mode == b"dynamic,dynamic")
    };
    let differing = theirs.strings().filter(|&it| lacks(own, it) && matters(ctx.bytes(it.0)));
    let mut differing = differing.chain(own.strings().filter(|&it| lacks(theirs, it) && is_mode(ctx.bytes(it.0))));
    if differing.any(|(key, _)| !follows_caller(ctx.bytes(key))) {
        return Err("it has an attribute that differs from the caller's");
    }
    let [own, theirs] = [own, theirs].map(|attrs| Features::of(ctx, attrs));
    if own == theirs || !profile.passes_vectors && own.cover(theirs) {
        Ok(())
    } else {
        Err("it is compiled for other target features")
    }
}

/// Gives the caller the attributes that hold for its own code and the callee's.
pub(super) fn merge(editor: &mut Editor<'_>, callee: AttrList) {
    let (ctx, mut list) = (editor.ctx, editor.function_attrs());
    let (own, theirs) = (ctx.fn_attrs(list), ctx.fn_attrs(callee));
    for kind in CONTAGIOUS.into_iter().filter(|&kind| theirs.has(kind) && !own.has(kind)) {
        list = ctx.with_attr(list, Place::Function, kind);
    }
    // A caller with no protector has asked for none.
    let [level, needed] = [own, theirs].map(|attrs| STACK_PROTECTORS.iter().rposition(|&kind| attrs.has(kind)));
    if let Some((level, needed)) = level.zip(needed).filter(|(level, needed)| level < needed) {
        list = ctx.with_attr(
            ctx.without_attrs(list, Place::Function, STACK_PROTECTORS[level]),
            Place::Function,
            STACK_PROTECTORS[needed],
        );
    }
    if own.has(AttrKind::MustProgress) && !theirs.has(AttrKind::MustProgress) && !theirs.has(AttrKind::WillReturn) {
        list = ctx.without_attrs(list, Place::Function, AttrKind::MustProgress);
    }
    if !own.strings().eq(theirs.strings()) {
        for key in LIBERTIES
            .into_iter()
            .filter(|key| own.string(ctx, key).is_some_and(|it| Some(it) != theirs.string(ctx, key)))
        {
            list = ctx.without_string_attr(list, Place::Function, key);
        }
        for key in INHERITED.into_iter().filter(|key| own.string(ctx, key).is_none()) {
            theirs
                .string(ctx, key)
                .inspect(|value| list = ctx.with_attr(list, Place::Function, ctx.string_attr(key, value)));
        }
        // No width at all means any.
        let width = |attrs: &Attrs| str::from_utf8(attrs.string(ctx, VECTOR_WIDTH)?).ok()?.parse::<u32>().ok();
        match (width(own), width(theirs)) {
            (Some(_), None) => list = ctx.without_string_attr(list, Place::Function, VECTOR_WIDTH),
            (Some(own), Some(wider)) if own < wider => {
                list = ctx.with_attr(list, Place::Function, ctx.string_attr(VECTOR_WIDTH, wider.to_string()))
            }
            _ => {}
        }
    }
    editor.set_function_attrs(list);
}
