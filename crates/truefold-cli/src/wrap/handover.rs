//! The work that needs LLVM's own passes, and so goes back to the compiler.

use std::ffi::OsString;

use truefold_ir::{Arch, Module};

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
    use Arch::*;
    let (ctx, triple) = (&module.ctx, module.ctx.triple());
    // The other targets add passes of their own.
    let is_processor = matches!(
        triple.arch,
        X86 | X86_64
            | AArch64
            | Arm
            | Thumb
            | RiscV32
            | RiscV64
            | PowerPc
            | PowerPc64
            | Mips
            | Mips64
            | LoongArch32
            | LoongArch64
            | Wasm32
            | Wasm64
    );
    let is_foreign = |name: &&[u8]| INTRINSICS.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    let needy = if is_processor {
        module.globals.iter().map(|&global| ctx.global_name(global)).find(is_foreign)?
    } else {
        triple.text()
    };
    Some(format!("{} needs LLVM's passes", needy.escape_ascii()))
}
