//! The data layout that each target has when a module names none.

use super::{Arch, DataLayout, Environment, ObjectFormat, Os, Triple};

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
pub(super) const MIXED_POINTERS: &str = "-p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

impl DataLayout {
    /// The layout of a target, if LLVM knows one.
    pub fn for_triple(triple: &Triple) -> Option<Self> {
        let order = if triple.is_big_endian() { "E" } else { "e" };
        Self::parse(format!("{order}{}", after_byte_order(triple)?)).ok()
    }
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn mangling(triple: &Triple) -> &'static str {
    match triple.format {
        ObjectFormat::Goff => "-m:l",
        ObjectFormat::MachO => "-m:o",
        ObjectFormat::XCoff => "-m:a",
        ObjectFormat::Coff if matches!(triple.os, Os::Windows | Os::Uefi) => {
            if triple.arch == Arch::X86 {
                "-m:x"
            } else {
                "-m:w"
            }
        }
        _ => "-m:e",
    }
}

fn after_byte_order(triple: &Triple) -> Option<String> {
    use Arch::*;
    let m = mangling(triple);
    Some(match triple.arch {
        X86 | X86_64 => x86(triple),
        AArch64 | AArch64Ilp32 => aarch64(triple),
        Arm | Thumb => format!("{m}-p:32:32-Fi8{}", arm_abi(triple)),
        PowerPc | PowerPc64 => power_pc(triple),
        Spir | Spirv | Spirv32 | Spirv64 => spirv(triple),
        AmdGcn => format!(
            "-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48\
             -p9:192:256:256:32-i64:64{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        R600 => format!("-m:e-p:32:32-i64:64{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
        Mips64 => {
            let n32 = triple.component(0).starts_with("mipsn32")
                || matches!(triple.environment, Environment::GnuAbiN32 | Environment::MuslAbiN32);
            format!("-m:e{}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128", when(n32, "-p:32:32"))
        }
        RiscV32 => format!("{m}-p:32:32-i64:64-n32-S128"),
        SystemZ => {
            format!(
                "{m}{}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
                when(triple.os == Os::Zos, "-p1:32:32")
            )
        }
        Wasm32 | Wasm64 => format!(
            "-m:e{}-p10:8:8-p20:8:8-i64:64-i128:128{}-n32:64-S128-ni:1:10:20",
            if triple.arch == Wasm32 { "-p:32:32" } else { "-p:64:64" },
            when(triple.os == Os::Emscripten, "-f128:64"),
        ),
        arch => invariable(arch)?.into(),
    })
}

/// The layouts that depend on nothing but the processor.
fn invariable(arch: Arch) -> Option<&'static str> {
    use Arch::*;
    Some(match arch {
        Avr => "-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        Bpf | LoongArch64 | RiscV64 => "-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        Csky => "-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32",
        Dxil => {
            "-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32\
             -v192:64:64"
        }
        Hexagon => {
            "-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64\
             -v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        Lanai => "-m:e-p:32:32-i64:64-a:0:32-n32-S64",
        LoongArch32 => "-m:e-p:32:32-i64:64-n32-S128",
        M68k => "-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        Mips => "-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        Msp430 => "-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        Nvptx => "-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        Nvptx64 => "-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        Sparc => "-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        SparcV9 => "-m:e-i64:64-i128:128-n32:64-S128",
        Ve => {
            "-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64-v4096:64:64\
             -v8192:64:64-v16384:64:64"
        }
        XCore => "-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        Xtensa => "-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        _ => return None,
    })
}

fn x86(triple: &Triple) -> String {
    let x32 = matches!(triple.environment, Environment::GnuX32 | Environment::MuslX32);
    let rest = match triple.os {
        _ if triple.arch == Arch::X86_64 => "-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        _ if triple.is_windows_msvc() => "-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32",
        _ if triple.is_darwin() => "-i128:128-f64:32:64-f80:128-n8:16:32-S128",
        Os::Windows => "-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32",
        Os::ElfIamcu => "-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32",
        _ => "-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    };
    [mangling(triple), when(triple.arch == Arch::X86 || x32, "-p:32:32"), MIXED_POINTERS, rest].concat()
}

fn aarch64(triple: &Triple) -> String {
    let (mangling, narrow, small) = match triple.format {
        ObjectFormat::MachO => ("-m:o", triple.arch == Arch::AArch64Ilp32, ""),
        ObjectFormat::Coff => ("-m:w", false, "-p:64:64-i32:32"),
        _ => ("-m:e", triple.environment == Environment::GnuIlp32, "-i8:8:32-i16:16:32"),
    };
    [mangling, when(narrow, "-p:32:32"), MIXED_POINTERS, small, "-i64:64-i128:128-n32:64-S128-Fn32"].concat()
}

fn arm_abi(triple: &Triple) -> &'static str {
    const AAPCS: &str = "-i64:64-v128:64:128-a:0:32-n32-S64";
    const APCS: &str = "-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32";
    let name = triple.component(0);
    let microcontroller = name.ends_with('m') && name.contains('v') || name.contains("m.");
    match (triple.format, triple.environment) {
        (_, Environment::Eabi) => AAPCS,
        (ObjectFormat::MachO, _) if triple.os == Os::Unknown || microcontroller => AAPCS,
        (ObjectFormat::MachO, _) if name.ends_with("v7k") => "-i64:64-a:0:32-n32-S128",
        (ObjectFormat::MachO, _) => APCS,
        (_, Environment::Unknown | Environment::Gnu) if triple.os == Os::NetBsd => APCS,
        _ => AAPCS,
    }
}

fn power_pc(triple: &Triple) -> String {
    let (wide, aix) = (triple.arch == Arch::PowerPc64, triple.os == Os::Aix);
    let elf_v2 = !triple.is_big_endian()
        || triple.os == Os::OpenBsd
        || triple.os == Os::FreeBsd && !(1..13).contains(&triple.os_version()[0])
        || triple.environment == Environment::Musl;
    [
        mangling(triple),
        when(!wide || triple.os == Os::Lv2, "-p:32:32"),
        match (wide && !elf_v2, aix) {
            (true, _) => "-Fi64",
            (false, true) => "-Fi32",
            (false, false) => "-Fn32",
        },
        if wide { "-i64:64-i128:128-n32:64" } else { "-i64:64-n32" },
        when(aix, "-f64:32:64"),
        when(wide && (aix || triple.os == Os::Linux), "-S128-v256:256:256-v512:512:512"),
    ]
    .concat()
}

fn spirv(triple: &Triple) -> String {
    let rest = match (triple.arch, triple.component(1)) {
        (Arch::Spirv, _) => "-n8:16:32:64-G10",
        (Arch::Spirv64, "amd") if triple.os == Os::AmdHsa => "-n32:64-S32-G1-P4-A0",
        (Arch::Spirv64, "intel") => "-n8:16:32:64-G1-P9-A0",
        _ => "-n8:16:32:64-G1",
    };
    [when(triple.arch == Arch::Spirv32, "-p:32:32"), "-i64:64", GPU_VECTORS, rest].concat()
}
