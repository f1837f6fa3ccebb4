//! Which functions are known, their prototypes, and which targets have them.

use smallvec::SmallVec;
use truefold_ir::{
    Arch, AttrKind, AttrList, Attribute, CallingConv, Context, Editor, Global, Inst, MemoryAccess, MemoryEffects,
    MemoryKind, Os, Place, TailKind, Triple, Type,
};

macro_rules! prototypes {
    ($($prototype:literal: $($name:literal)*,)*) => {
        /// A function's name and prototype. The result comes first: `i` is `int`, `z` is `size_t`, `l` is a longer
        /// integer, `p` a pointer, `f` the call's float type, `v` nothing, and `.` any further arguments.
        fn find(name: &str) -> Option<(&'static str, &'static str)> {
            match name {
                $($($name => Some(($name, $prototype)),)*)*
                _ => None,
            }
        }
    };
}

prototypes! {
    "zp": "strlen",
    "zpz": "strnlen",
    "zpp": "strspn" "strcspn",
    "ppi": "strchr" "strrchr",
    "ppiz": "memchr" "memrchr" "memset",
    "ppp": "strstr" "strpbrk" "strcpy" "stpcpy" "strcat",
    "ipp": "strcmp" "fputs",
    "ippz": "strncmp" "memcmp" "bcmp",
    "pppz": "memcpy" "memmove" "mempcpy" "strncpy" "stpncpy" "strncat" "__strcpy_chk" "__stpcpy_chk" "__strcat_chk",
    "pppzz": "__memcpy_chk" "__memmove_chk" "__mempcpy_chk" "__strncpy_chk" "__stpncpy_chk" "__strncat_chk",
    "ppizz": "__memset_chk",
    "zppz": "strlcpy" "strlcat",
    "zppzz": "__strlcpy_chk" "__strlcat_chk",
    "pppiz": "memccpy",
    "pppizz": "__memccpy_chk",
    "ippp": "vsprintf" "vfprintf",
    "ipizpp": "__vsprintf_chk",
    "ipzpp": "vsnprintf",
    "ipzizpp": "__vsnprintf_chk",
    "vi": "exit" "_Exit",
    "vp": "perror",
    "fp": "nan",
    "zpz": "__strlen_chk",
    "vppz": "bcopy",
    "pp": "strdup",
    "ppz": "strndup",
    "ip.": "printf",
    "ipp.": "sprintf" "fprintf",
    "ipzp.": "snprintf",
    "ipizp.": "__sprintf_chk",
    "ipzizp.": "__snprintf_chk",
    "ip": "puts" "atoi",
    "iip": "fputc",
    "zpzzp": "fwrite",
    "ii": "putchar" "abs" "ffs" "fls" "isdigit" "isascii" "toascii",
    "il": "ffsl" "ffsll" "flsl" "flsll",
    "ll": "labs" "llabs",
    "lp": "atol" "atoll",
    "lppi": "strtol" "strtoll" "strtoul" "strtoull",
    "ff": "acos" "acosh" "asin" "asinh" "atan" "atanh" "cbrt" "ceil" "cos" "cosh" "erf" "exp" "exp10" "exp2" "expm1" "fabs"
        "floor" "log" "log10" "log1p" "log2" "logb" "nearbyint" "rint" "round" "roundeven" "sin" "sinh" "sqrt" "tan" "tanh"
        "trunc",
    "fff": "atan2" "cabs" "copysign" "fdim" "fmax" "fmin" "fmod" "pow" "remainder",
    "ffi": "ldexp",
}

/// The target's `int`.
pub(super) fn int_type(ctx: &Context) -> Type {
    if matches!(ctx.triple().arch, Arch::Avr | Arch::Msp430) { Type::I16 } else { Type::I32 }
}

/// What follows the name of a math function for a float type.
fn suffix(float: Type) -> Option<&'static str> {
    match float.float_format()?.width() {
        16 => None,
        32 => Some("f"),
        64 => Some(""),
        _ => Some("l"),
    }
}

fn exists(triple: &Triple, name: &str, suffix: &str) -> bool {
    let is_gpu = triple.is_amdgpu()
        || matches!(
            triple.arch,
            Arch::Nvptx | Arch::Nvptx64 | Arch::Dxil | Arch::Spirv | Arch::Spirv32 | Arch::Spirv64
        );
    let is_linux = triple.os == Os::Linux;
    let environment = triple.component(3);
    let version = |prefix| environment.strip_prefix(prefix)?.split('.').next()?.parse::<u32>().ok();
    let is_c89 = matches!(
        name,
        "acos"
            | "asin"
            | "atan"
            | "atan2"
            | "ceil"
            | "cos"
            | "cosh"
            | "exp"
            | "fabs"
            | "floor"
            | "fmod"
            | "ldexp"
            | "log"
            | "log10"
            | "pow"
            | "sin"
            | "sinh"
            | "sqrt"
            | "tan"
            | "tanh"
    );
    match name {
        _ if is_gpu => false,
        "bcmp" => {
            is_linux && (environment.starts_with("gnu") || environment.starts_with("musl"))
                || matches!(triple.os, Os::FreeBsd | Os::Solaris)
        }
        "stpcpy" | "stpncpy" => {
            !matches!(triple.os, Os::Windows | Os::Ps4 | Os::Ps5) && version("android").is_none_or(|level| level >= 21)
        }
        "ffs" | "bcopy" => !triple.is_windows_msvc(),
        "ldexp" if triple.os == Os::Windows => suffix.is_empty(),
        "ffsl" | "ffsll" => is_linux || triple.is_darwin() || triple.os == Os::FreeBsd,
        "fls" | "flsl" | "flsll" => triple.os == Os::FreeBsd,
        "exp10" => match triple.os {
            _ if suffix == "l" => false,
            Os::MacOs => triple.os_version() >= [10, 9, 0],
            Os::Ios => triple.os_version() >= [7, 0, 0],
            Os::TvOs | Os::WatchOs | Os::XrOs => true,
            _ => false,
        },
        _ if !triple.is_windows_msvc() || find(name).is_none_or(|(_, prototype)| !prototype.starts_with('f')) => true,
        // Microsoft's library has these only as macros or inline functions, and before version 19 nothing of C99.
        _ if suffix == "l" || suffix == "f" && name == "fabs" => false,
        _ if is_c89 => suffix.is_empty() || triple.arch != Arch::X86,
        _ => version("msvc").is_none_or(|major| major >= 19),
    }
}

/// Whether the function that is being edited may take a name to mean the library's function.
pub(super) fn is_available(ed: &Editor<'_>, name: &str, suffix: &str) -> bool {
    let is_refused = |key: &[u8]| {
        let refused = key.strip_prefix(b"no-builtin-").and_then(|rest| rest.strip_prefix(name.as_bytes()));
        key == b"no-builtins" || refused == Some(suffix.as_bytes())
    };
    exists(ed.ctx.triple(), name, suffix)
        && !ed.ctx.fn_attrs(ed.function_attrs()).strings().any(|(key, _)| is_refused(ed.ctx.bytes(key)))
}

/// Whether a math function exists for the lanes of a type.
pub(super) fn has_math(ed: &Editor<'_>, name: &str, ty: Type) -> bool {
    suffix(ed.ctx.scalar_type(ty)).is_some_and(|suffix| is_available(ed, name, suffix))
}

fn signature(ctx: &Context, prototype: &str, other: Type) -> Type {
    let part = |letter| match letter {
        b'i' => int_type(ctx),
        b'z' => ctx.index_type(Type::ptr(0)),
        b'p' => Type::ptr(0),
        b'v' => Type::VOID,
        _ => other,
    };
    let types: SmallVec<[Type; 6]> = prototype.trim_end_matches('.').bytes().map(part).collect();
    ctx.function_type(types[0], &types[1..], prototype.ends_with('.'))
}

/// The library function that a plain call calls, less any `f` or `l` suffix.
pub(super) fn called(ed: &Editor<'_>, inst: Inst) -> Option<&'static str> {
    let (ctx, callee, call) = (ed.ctx, ed.callee(ed.ctx, inst)?, ed.op(inst).call()?);
    let data = ctx.global(callee);
    (!data.linkage.is_local() && data.function()?.intrinsic.is_none()).then_some(())?;
    let full = str::from_utf8(Some(ctx.global_name(callee)).filter(|name| name.len() <= 16)?).ok()?;
    let math = || find(full.strip_suffix(['f', 'l'])?).filter(|(_, prototype)| prototype.starts_with('f'));
    let (name, prototype) = find(full).or_else(math)?;
    let (declared, ending) = (ctx.signature(data.ty), &full[name.len()..]);
    let other = if prototype.starts_with(['f', 'l']) { declared.result() } else { *declared.params().first()? };
    let fits = match prototype.as_bytes() {
        [b'f', ..] => suffix(other) == Some(ending) || ending == "l" && other.float_format()?.width() == 64,
        [b'l', ..] | [_, b'l'] => other.int_width() >= int_type(ctx).int_width() && other.int_width()? <= 64,
        _ => true,
    };
    let is_plain = call.conv == CallingConv::C
        && call.bundles.is_none()
        && matches!(call.tail, TailKind::None | TailKind::Tail)
        && !ed.call_attrs(ctx, inst).iter().any(|&list| ctx.attr_kinds(list).contains(AttrKind::InReg))
        && (!ed.call_has(ctx, inst, AttrKind::NoBuiltin) || ed.call_has(ctx, inst, AttrKind::Builtin));
    let matches = fits && call.signature == data.ty && data.ty == signature(ctx, prototype, other);
    (matches && is_plain && is_available(ed, name, ending)).then_some(name)
}

/// A library function that a new call may call, declared if need be. `ty` is the float type of a math function.
pub(super) fn declare(ed: &Editor<'_>, name: &str, ty: Type) -> Option<Global> {
    let (ctx, (_, prototype)) = (ed.ctx, find(name)?);
    let ending = if prototype.starts_with('f') { suffix(ty)? } else { "" };
    is_available(ed, name, ending).then_some(())?;
    let prefix = if name == "exp10" && ctx.triple().is_darwin() { "__" } else { "" };
    let signature = signature(ctx, prototype, ty);
    let function = ctx.declare_function([prefix, name, ending].concat(), signature, attributes(ctx, name, prototype));
    let data = ctx.global(function);
    // A function that is written in terms of another must not be turned into a call of itself.
    let is_usable = data.ty == signature && data.function()?.conv == CallingConv::C && !data.linkage.is_local();
    (is_usable && function != ed.function()).then_some(function)
}

fn attributes(ctx: &Context, name: &str, prototype: &str) -> AttrList {
    let mut function = vec![Attribute::Flag(AttrKind::NoUnwind)];
    if matches!(name, "strlen" | "strchr" | "memchr" | "memrchr" | "strncmp" | "memcmp" | "bcmp") {
        let reads = MemoryEffects::only(MemoryKind::Argument, MemoryAccess::Read);
        function.extend([Attribute::Flag(AttrKind::WillReturn), Attribute::Int(AttrKind::Memory, reads.bits())]);
    }
    let list = ctx.with_attr_set(AttrList::default(), Place::Function, ctx.attr_set(function));
    // These pass an `int` in a whole register.
    let extends = matches!(
        ctx.triple().arch,
        Arch::SystemZ | Arch::PowerPc64 | Arch::SparcV9 | Arch::RiscV64 | Arch::Mips64 | Arch::LoongArch64
    );
    let ints = prototype
        .match_indices('i')
        .filter(|_| extends)
        .map(|(at, _)| at.checked_sub(1).map_or(Place::Result, Place::Param));
    ints.fold(list, |list, place| ctx.with_attr(list, place, Attribute::Flag(AttrKind::SignExt)))
}
