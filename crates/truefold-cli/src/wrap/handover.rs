//! The work that needs LLVM's own passes, and so goes back to the compiler.

use std::ffi::OsString;

use truefold::Module;

use super::starts_with;

/// Flags of Clang's compiler proper that add passes, look at them, or want IR that the back end alone does not finish.
const FLAGS: &[&str] = &[
    "-Rpass",
    "-aux-triple",
    "-coverage-data-file",
    "-coverage-notes-file",
    "-disable-llvm-",
    "-fcoverage-mapping",
    "-fdebug-pass",
    "-fembed-bitcode",
    "-femit-coverage",
    "-fenable-matrix",
    "-ffat-lto",
    "-finstrument-",
    "-flto",
    "-fmemory-profile",
    "-fobjc-",
    "-fopenmp",
    "-fpass-plugin",
    "-fprofile-",
    "-fpseudo-probe",
    "-fsanitize",
    "-fsycl",
    "-fthinlto-",
    "-ftime-report",
    "-ftime-trace",
    "-fveclib",
    "-fwhole-program-vtables",
    "-fxray-",
    "-load",
    "-mlink-",
    "-mllvm",
    "-opt-record-file",
    "-pg",
    "-plugin",
];
/// How the triples begin whose targets add no passes of their own.
const PROCESSORS: &[&str] = &[
    "aarch64",
    "arm",
    "i386",
    "i486",
    "i586",
    "i686",
    "loongarch",
    "mips",
    "powerpc",
    "ppc",
    "riscv",
    "thumb",
    "wasm",
    "x86_64",
];
/// Intrinsics that only a pass of LLVM's can lower.
const INTRINSICS: &[&str] = &[
    "llvm.alloc.token",
    "llvm.allow.",
    "llvm.coro.",
    "llvm.instrprof.",
    "llvm.matrix.",
    "llvm.objc.",
    "llvm.preserve.",
    "llvm.public.type.",
    "llvm.type.",
];

/// Why a job with these arguments is not for truefold.
pub(super) fn by_flags(job: &[OsString]) -> Option<String> {
    let is_foreign =
        |word: &&OsString| *word != "-disable-llvm-verifier" && FLAGS.iter().any(|flag| starts_with(word, flag));
    job.iter().find(is_foreign).map(|word| format!("{} needs LLVM's passes", word.display()))
}

/// Why a module is not for truefold.
pub(super) fn by_contents(module: &Module) -> Option<String> {
    let is_foreign = |name: &String| INTRINSICS.iter().any(|prefix| name.starts_with(prefix));
    let needy = match module.target() {
        target if PROCESSORS.iter().any(|name| target.starts_with(name)) => {
            module.globals().map(|it| it.name).find(is_foreign)?
        }
        target => target,
    };
    Some(format!("{} needs LLVM's passes", needy.escape_debug()))
}
