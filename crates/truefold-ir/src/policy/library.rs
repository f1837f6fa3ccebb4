//! Which functions the C library of each system has.

use crate::{Arch, Environment, Os, Triple};

const C89_MATH: &str = "acos asin atan atan2 ceil cos cosh exp fabs floor fmod frexp ldexp log log10 modf pow sin sinh \
    sqrt tan tanh";
const C99_MATH: &str = "acosh asinh atanh cabs cbrt copysign erf exp2 expm1 fdim fma fmax fmin ilogb log1p log2 logb \
    nearbyint nan remainder rint round scalbn tgamma trunc";
const OTHER_MATH: &str = "exp10 roundeven";
/// What ISO C lacks, apart from math and the checking functions.
const EXTENSIONS: &str = "bcmp bcopy bzero ffs ffsl ffsll fls flsl flsll isascii memccpy mempcpy memrchr stpcpy stpncpy \
    strdup strlcat strlcpy strndup strnlen toascii";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

/// The name of a math function for `double`, and the `f` or `l` that follows it in `name`.
fn split_math(name: &str) -> Option<(&str, &str)> {
    let is_math = |base: &&str| [C89_MATH, C99_MATH, OTHER_MATH].iter().any(|list| is_among(list, base));
    let base = Some(name).filter(is_math).or_else(|| name.strip_suffix(['f', 'l']).filter(is_math))?;
    Some((base, &name[base.len()..]))
}

/// The number that follows the environment's name, such as Android's API level.
fn version(triple: &Triple, environment: &str) -> Option<u32> {
    let rest = triple.component(3).strip_prefix(environment)?.trim_start_matches("eabi");
    rest.split('.').next()?.parse().ok()
}

/// Whether a function with this name is the library's, if a program for the target calls it.
pub(super) fn exists(triple: &Triple, name: &str) -> bool {
    use Arch::*;
    let is_gpu = triple.is_amdgpu() || matches!(triple.arch, Nvptx | Nvptx64 | Dxil | Spirv | Spirv32 | Spirv64);
    let (is_linux, environment) = (triple.os == Os::Linux, triple.component(3));
    let is_windows = triple.os == Os::Windows && triple.environment != Environment::Cygnus;
    match name {
        _ if is_gpu => false,
        _ if matches!(triple.os, Os::Ps4 | Os::Ps5) && (is_among(EXTENSIONS, name) || name.ends_with("_chk")) => false,
        "bcmp" => {
            is_linux && (environment.starts_with("gnu") || environment.starts_with("musl"))
                || matches!(triple.os, Os::FreeBsd | Os::Solaris)
        }
        "stpcpy" | "stpncpy" => !is_windows && version(triple, "android").is_none_or(|level| level >= 21),
        "ffs" | "bcopy" | "bzero" | "memccpy" | "ldexpf" | "frexpf" if is_windows => false,
        "memrchr" => !(is_windows || triple.is_darwin() || triple.os == Os::Aix),
        "ffsl" | "ffsll" => is_linux || triple.is_darwin() || triple.os == Os::FreeBsd,
        "fls" | "flsl" | "flsll" => triple.os == Os::FreeBsd,
        "memset_pattern16" => triple.is_darwin(),
        "exp10l" => false,
        "exp10" | "exp10f" => match triple.os {
            Os::MacOs => triple.os_version() >= [10, 9, 0],
            Os::Ios => triple.os_version() >= [7, 0, 0],
            os => matches!(os, Os::TvOs | Os::WatchOs | Os::XrOs),
        },
        _ if is_windows && triple.environment != Environment::Gnu => microsoft_has(triple, name),
        _ => true,
    }
}

/// Microsoft's library has some math only as macros or inline functions, and before version 19 nothing of C99.
fn microsoft_has(triple: &Triple, name: &str) -> bool {
    match split_math(name) {
        None => true,
        Some((_, "l") | ("fabs", "f")) => false,
        Some((base, suffix)) if is_among(C89_MATH, base) => suffix.is_empty() || triple.arch != Arch::X86,
        Some((base, suffix)) => {
            let is_macro = suffix == "f" && triple.arch == Arch::X86 && matches!(base, "fdim" | "remainder");
            !is_macro && version(triple, "msvc").is_none_or(|major| major >= 19)
        }
    }
}

/// Whether a function that [exists] can be relied on even by a program that never named it.
pub(super) fn is_sure_to_link(triple: &Triple, name: &str) -> bool {
    let is_bare = triple.arch != Arch::Unknown && matches!(triple.os, Os::Unknown | Os::Uefi);
    let is_old_android = version(triple, "android").is_some_and(|level| level < 18);
    match name {
        _ if triple.arch == Arch::Bpf => false,
        "log2" | "log2f" | "log2l" => !is_old_android,
        "roundeven" | "roundevenf" | "roundevenl" | "mempcpy" => {
            matches!(triple.os, Os::Linux | Os::Unknown) && triple.environment != Environment::Android && !is_bare
        }
        _ => !(is_bare && is_among(EXTENSIONS, name)),
    }
}
