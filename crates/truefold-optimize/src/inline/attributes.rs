//! Whether one function's code may run under another's attributes, and what those must then become.

use truefold_ir::{Arch, AttrKind, AttrList, AttrMask, Attrs, Context, Editor, Place};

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
        || matches!(key, b"use-soft-float" | b"amdgpu-ieee" | b"amdgpu-dx10-clamp")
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
    let is_same = |key| own.string(ctx, key) == theirs.string(ctx, key);
    if is_same("target-cpu") && is_same("target-features")
        || !profile.passes_vectors && has_all_features(ctx, own, theirs)
    {
        return Ok(());
    }
    Err("it is compiled for other target features")
}

/// Whether the caller's processor can do all that the callee's can.
fn has_all_features(ctx: &Context, own: &Attrs, theirs: &Attrs) -> bool {
    let arch = ctx.triple().arch;
    // Elsewhere a feature may select a mode, and not only add instructions.
    let only_add =
        matches!(arch, Arch::X86 | Arch::X86_64 | Arch::AArch64 | Arch::RiscV32 | Arch::RiscV64 | Arch::AmdGcn);
    let features = |attrs: &Attrs| attrs.string(ctx, "target-features").unwrap_or_default().split(|&byte| byte == b',');
    let sign = |attrs, name: &[u8]| features(attrs).rfind(|it| it.get(1..) == Some(name)).map(|it| it[0]);
    let is_covered = |name: &[u8]| match (sign(own, name), sign(theirs, name)) {
        (own, theirs) if own == theirs => true,
        _ if name == b"soft-float" || name.ends_with(b"-mode") || name.starts_with(b"reserve") => false,
        (own, theirs) => own == Some(b'+') || theirs == Some(b'-') && arch != Arch::AArch64,
    };
    let processor = theirs.string(ctx, "target-cpu");
    let is_baseline = processor.is_none_or(|name| matches!(name, b"x86-64" | b"generic"));
    let names_none = processor.is_none() && theirs.string(ctx, "target-features").is_none() && arch == Arch::AmdGcn;
    names_none
        || only_add
            && (is_baseline || processor == own.string(ctx, "target-cpu"))
            && features(own).chain(features(theirs)).filter_map(|it| it.get(1..)).all(is_covered)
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
