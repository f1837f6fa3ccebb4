//! Target triples: `arch-vendor-os-environment`.

/// Declares an enum with the words that spell each variant, and a default for all other words.
macro_rules! component {
    ($(#[$doc:meta])* $name:ident by $test:expr; $($variant:ident = $($word:literal)|+,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
        pub enum $name {
            /// Missing, or not known to LLVM.
            #[default]
            Unknown,
            $($(#[doc = concat!("`", $word, "`")])+ $variant,)*
        }

        impl $name {
            fn find(text: &str) -> Self {
                let words = [$($(($word, Self::$variant),)+)*];
                words.into_iter().find(|(word, _)| $test(text, *word)).map_or(Self::Unknown, |(_, found)| found)
            }
        }
    };
}

/// Whether an architecture's name is `word`, in which a final `*` stands for any text.
fn names_arch(text: &str, word: &str) -> bool {
    word.strip_suffix('*').map_or(text == word, |prefix| text.starts_with(prefix))
}

component! {
    /// A processor family, in either byte order.
    Arch by names_arch;
    X86 = "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986",
    X86_64 = "x86_64" | "amd64" | "x86_64h",
    AArch64 = "aarch64" | "aarch64_be" | "aarch64_lfi" | "arm64" | "arm64e" | "arm64ec",
    AArch64Ilp32 = "aarch64_32" | "arm64_32",
    Arm = "arm" | "armeb" | "armv*" | "armebv*" | "xscale" | "xscaleeb",
    Thumb = "thumb" | "thumbeb" | "thumbv*" | "thumbebv*",
    AmdGcn = "amdgcn",
    R600 = "r600",
    Avr = "avr",
    Bpf = "bpf" | "bpfel" | "bpfeb" | "bpf_le" | "bpf_be",
    Csky = "csky",
    Dxil = "dxil" | "dxilv*",
    Hexagon = "hexagon",
    Lanai = "lanai",
    LoongArch32 = "loongarch32",
    LoongArch64 = "loongarch64",
    M68k = "m68k",
    Mips64 = "mips64*" | "mipsisa64*" | "mipsn32*",
    Mips = "mips" | "mipseb" | "mipsel" | "mipsr6" | "mipsr6el" | "mipsisa32*" | "mipsallegrex*",
    Msp430 = "msp430",
    Nvptx = "nvptx",
    Nvptx64 = "nvptx64",
    PowerPc = "powerpc" | "powerpcspe" | "powerpcle" | "ppc" | "ppc32" | "ppcle" | "ppc32le",
    PowerPc64 = "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu",
    RiscV32 = "riscv32" | "riscv32be",
    RiscV64 = "riscv64" | "riscv64be",
    Sparc = "sparc" | "sparcel",
    SparcV9 = "sparcv9" | "sparc64",
    Spir = "spir" | "spir64",
    Spirv = "spirv" | "spirv1.*",
    Spirv32 = "spirv32" | "spirv32v*",
    Spirv64 = "spirv64" | "spirv64v*",
    SystemZ = "s390x" | "systemz",
    Ve = "ve",
    Wasm32 = "wasm32",
    Wasm64 = "wasm64",
    XCore = "xcore",
    Xtensa = "xtensa",
    Other = "arc" | "tce" | "tcele" | "amdil*" | "hsail*" | "kalimba*" | "shave" | "renderscript*",
}

component! {
    /// An operating system. A version may follow its name.
    Os by str::starts_with;
    Linux = "linux",
    Darwin = "darwin",
    MacOs = "macos",
    Ios = "ios",
    TvOs = "tvos",
    WatchOs = "watchos",
    XrOs = "xros" | "visionos",
    DriverKit = "driverkit",
    BridgeOs = "bridgeos",
    Windows = "windows" | "win32",
    Uefi = "uefi",
    FreeBsd = "freebsd",
    NetBsd = "netbsd",
    OpenBsd = "openbsd",
    Fuchsia = "fuchsia",
    Solaris = "solaris",
    Aix = "aix",
    Zos = "zos",
    Lv2 = "lv2",
    Ps4 = "ps4",
    Ps5 = "ps5",
    ElfIamcu = "elfiamcu",
    Cuda = "cuda",
    AmdHsa = "amdhsa",
    AmdPal = "amdpal",
    Mesa3d = "mesa3d",
    Wasi = "wasi",
    Emscripten = "emscripten",
    Vulkan = "vulkan",
    Other = "dragonfly" | "kfreebsd" | "haiku" | "rtems" | "nvcl" | "hermit" | "hurd" | "shadermodel" | "liteos"
        | "serenity" | "managarm" | "cheriotrtos",
}

component! {
    /// A C library or an ABI. A version may follow its name.
    Environment by str::starts_with;
    Eabi = "eabi",
    GnuEabi = "gnueabi",
    GnuAbiN32 = "gnuabin32",
    GnuX32 = "gnux32",
    GnuIlp32 = "gnu_ilp32",
    Gnu = "gnu",
    MuslEabi = "musleabi",
    MuslAbiN32 = "muslabin32",
    MuslX32 = "muslx32",
    Musl = "musl",
    Android = "android",
    Msvc = "msvc",
    Itanium = "itanium",
    Cygnus = "cygnus",
    Other = "code16" | "coreclr" | "simulator" | "macabi" | "pixel" | "vertex" | "geometry" | "hull" | "domain"
        | "compute" | "library" | "raygeneration" | "intersection" | "anyhit" | "closesthit" | "miss" | "callable"
        | "mesh" | "amplification" | "rootsignature" | "opencl" | "ohos" | "pauthtest" | "llvm" | "mlibc" | "mtia",
}

component! {
    /// The format of object files.
    ObjectFormat by str::ends_with;
    XCoff = "xcoff",
    Coff = "coff",
    Elf = "elf",
    Goff = "goff",
    MachO = "macho",
    Wasm = "wasm",
    Spirv = "spirv",
}

const VENDORS: &str = "apple pc scei sie fsl ibm img mti nvidia csr amd mesa suse oe intel meta";

/// A module's target. The default is that of the empty string.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Triple {
    text: Box<[u8]>,
    /// The processor.
    pub arch: Arch,
    /// The operating system.
    pub os: Os,
    /// The C library or ABI.
    pub environment: Environment,
    /// The format that is named, or else the usual one for the system.
    pub format: ObjectFormat,
}

impl Triple {
    /// Reads the string of `target triple`, whose components are known by their positions.
    pub fn parse(text: impl AsRef<[u8]>) -> Self {
        let mut triple = Self { text: text.as_ref().into(), ..Self::default() };
        (triple.arch, triple.os) = (Arch::find(triple.component(0)), Os::find(triple.component(2)));
        triple.environment = Environment::find(triple.component(3));
        triple.format = match (ObjectFormat::find(triple.component(3)), triple.os) {
            (ObjectFormat::Unknown, Os::Windows | Os::Uefi) => ObjectFormat::Coff,
            (ObjectFormat::Unknown, Os::Aix) => ObjectFormat::XCoff,
            (ObjectFormat::Unknown, Os::Zos) => ObjectFormat::Goff,
            (ObjectFormat::Unknown, _) if triple.is_darwin() => ObjectFormat::MachO,
            (ObjectFormat::Unknown, _) if matches!(triple.arch, Arch::Wasm32 | Arch::Wasm64) => ObjectFormat::Wasm,
            (ObjectFormat::Unknown, _) => ObjectFormat::Elf,
            (named, _) => named,
        };
        triple
    }

    /// Reads the value of `-mtriple`, in which components may be left out: `x86_64-linux` is `x86_64-unknown-linux`.
    pub fn normalize(text: &str) -> Self {
        let mut parts: Vec<&str> = text.split('-').collect();
        let mut settled = [0, 1, 2, 3].map(|at| parts.get(at).is_some_and(|part| fits(part, at)));
        for at in 0..settled.len() {
            let movable = |from: usize| !settled[at] && settled.get(from) != Some(&true) && fits(parts[from], at);
            if let Some(from) = (0..parts.len()).find(|&from| movable(from)) {
                move_component(&mut parts, &settled, from, at);
                settled[at] = true;
            }
        }
        if let [_, "none", "", _] = parts[..] {
            parts.swap(1, 2);
        }
        parts.iter_mut().filter(|part| part.is_empty()).for_each(|part| *part = "unknown");
        spell_out_windows(&mut parts);
        Self::parse(parts.join("-"))
    }

    /// The string that this was parsed from.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The architecture (0), vendor (1), system (2) or all the rest (3), as written.
    pub fn component(&self, index: usize) -> &str {
        self.text.splitn(4, |&byte| byte == b'-').nth(index).and_then(|part| str::from_utf8(part).ok()).unwrap_or("")
    }

    /// The major, minor and patch numbers that follow the system's name. Those that are missing are zero.
    pub fn os_version(&self) -> [u32; 3] {
        let mut numbers = self.component(2).trim_start_matches(|c: char| c.is_ascii_alphabetic()).split('.');
        [(); 3].map(|()| numbers.next().and_then(|digits| digits.parse().ok()).unwrap_or(0))
    }

    /// Whether the system is one of Apple's.
    pub fn is_darwin(&self) -> bool {
        use Os::*;
        matches!(self.os, Darwin | MacOs | Ios | TvOs | WatchOs | XrOs | DriverKit | BridgeOs)
    }

    /// Whether this is Windows with Microsoft's C library, as it is unless another is named.
    pub fn is_windows_msvc(&self) -> bool {
        self.os == Os::Windows && matches!(self.environment, Environment::Unknown | Environment::Msvc)
    }

    /// Whether this is one of AMD's GPUs.
    pub fn is_amdgpu(&self) -> bool {
        matches!(self.arch, Arch::AmdGcn | Arch::R600)
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        use Arch::*;
        let name = self.component(0);
        match self.arch {
            Lanai | M68k | SparcV9 | SystemZ => true,
            Mips | Mips64 | Sparc => !name.ends_with("el"),
            PowerPc | PowerPc64 => !name.ends_with("le"),
            _ => name.ends_with("be") || name.ends_with("eb") || name.contains("ebv"),
        }
    }
}

/// Whether a word is known as the component at this position.
fn fits(word: &str, position: usize) -> bool {
    match position {
        0 => Arch::find(word) != Arch::Unknown,
        1 => VENDORS.split(' ').any(|vendor| vendor == word),
        2 => Os::find(word) != Os::Unknown || ["mingw", "cygwin", "msys"].iter().any(|name| word.starts_with(name)),
        _ => Environment::find(word) != Environment::Unknown || ObjectFormat::find(word) != ObjectFormat::Unknown,
    }
}

/// Brings a component to its position, pushing right those in its way that are not settled.
fn move_component(parts: &mut Vec<&str>, settled: &[bool], from: usize, to: usize) {
    let free = |start: usize| (start..).filter(|&at| settled.get(at) != Some(&true));
    let insert = |parts: &mut Vec<_>, start, mut carried| {
        for at in free(start) {
            parts.resize(parts.len().max(at + 1), "");
            carried = std::mem::replace(&mut parts[at], carried);
            if carried.is_empty() {
                break;
            }
        }
    };
    if to < from {
        let word = std::mem::take(&mut parts[from]);
        insert(parts, to, word);
    }
    free(from).take_while(|&at| at < to).for_each(|at| insert(parts, at, ""));
}

/// Gives Windows its one name, and an environment.
fn spell_out_windows(parts: &mut Vec<&str>) {
    let (os, last) = (parts.get(2).copied().unwrap_or(""), parts.get(3).copied().unwrap_or(""));
    let environment = if os.starts_with("mingw") {
        "gnu"
    } else if os.starts_with("cygwin") || os.starts_with("msys") {
        "cygnus"
    } else if Os::find(os) == Os::Windows {
        if fits(last, 3) && last != "coff" { last } else { "msvc" }
    } else {
        return;
    };
    parts.splice(2..parts.len().min(4), ["windows", environment]);
}
