//! Which functions are known, and their prototypes. The [policy](truefold_ir::Policy) says who may call them.

use smallvec::SmallVec;
use truefold_ir::{
    Arch, AttrKind, AttrList, Attribute, CallingConv, Context, Editor, Environment, FloatFormat, Function, Global,
    Inst, Linkage, MemoryAccess, MemoryEffects, MemoryKind, Os, Place, TailKind, Triple, Type,
};
use truefold_transform::require;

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
    "zp": "strlen" "wcslen",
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

/// Whether a math function may be called for the lanes of a type.
pub(super) fn has_math(ed: &Editor<'_>, name: &str, ty: Type) -> bool {
    suffix(ed.ctx.scalar_type(ty)).is_some_and(|suffix| ed.policy().may_call_library(&[name, suffix].concat()))
}

/// Whether the function that is being edited is this math function, which the back end may call for its intrinsic.
pub(super) fn is_own_math(ed: &Editor<'_>, name: &str, ty: Type) -> bool {
    suffix(ed.ctx.scalar_type(ty)).is_some_and(|suffix| ed.policy().implements(&[name, suffix].concat()))
}

/// The target's `long double`, if it is wider than `double`.
fn long_double(triple: &Triple) -> Option<FloatFormat> {
    use Arch::*;
    let is_android = triple.environment == Environment::Android;
    match triple.arch {
        _ if triple.is_windows_msvc() => None,
        X86 if is_android => None,
        X86_64 if is_android => Some(FloatFormat::Quad),
        X86 | X86_64 | Unknown => Some(FloatFormat::X86Fp80),
        AArch64 if triple.is_darwin() || triple.os == Os::Windows => None,
        PowerPc | PowerPc64 => Some(FloatFormat::PpcDoubleDouble).filter(|_| triple.environment == Environment::Gnu),
        AArch64 | RiscV32 | RiscV64 | LoongArch32 | LoongArch64 | Mips64 | SparcV9 | SystemZ | Wasm32 | Wasm64 | Ve => {
            Some(FloatFormat::Quad)
        }
        _ => None,
    }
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
    require(!data.linkage.is_local() && data.function()?.intrinsic.is_none())?;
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
    (matches && is_plain && ed.policy().knows_library(full)).then_some(name)
}

/// A library function that a new call may call, declared if need be. `ty` is the float type of a math function.
pub(super) fn declare(ed: &Editor<'_>, name: &str, ty: Type) -> Option<Global> {
    let (ctx, (_, prototype)) = (ed.ctx, find(name)?);
    let ending = if prototype.starts_with('f') { suffix(ty)? } else { "" };
    require(ed.policy().may_call_library(&[name, ending].concat()))?;
    let prefix = if name == "exp10" && ctx.triple().is_darwin() { "__" } else { "" };
    let (symbol, signature) = ([prefix, name, ending].concat(), signature(ctx, prototype, ty));
    // Only one type may ever declare a name, or the first thread to ask would decide it.
    let function = if ending == "l" && ty.float_format() != long_double(ctx.triple()) {
        ctx.find_global(symbol)?
    } else {
        ctx.declare_function(symbol, signature, attributes(ctx, name, prototype))
    };
    let data = ctx.global(function);
    let is_plain = |it: &Function| it.conv == CallingConv::C && !ctx.attr_kinds(it.attrs).contains(AttrKind::InReg);
    let is_usable = data.ty == signature && is_plain(data.function()?) && !data.linkage.is_local();
    (is_usable && data.linkage != Linkage::ExternWeak && function != ed.function()).then_some(function)
}

/// A function of the C library that has no floats in its prototype, if the editor's function may call it. It is declared if
/// need be. One that the module defines does not count, since that may call the editor's function.
pub fn library_function(ed: &Editor<'_>, name: &str) -> Option<Global> {
    declare(ed, name, Type::VOID).filter(|&function| ed.ctx.global(function).is_declaration())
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
