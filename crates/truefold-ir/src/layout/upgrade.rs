//! Brings the data layout of older bitcode up to date. That of text is taken as it is written.

use super::defaults::MIXED_POINTERS;
use super::{Arch, DataLayout, Os, Triple};

impl DataLayout {
    /// The string that LLVM 22 reads in place of the one in a bitcode file for this target.
    pub fn upgrade(text: &str, triple: &Triple) -> String {
        use Arch::*;
        let mut parts = Parts(text.split('-').filter(|_| !text.is_empty()).collect());
        match triple.arch {
            Spir | Spirv32 | Spirv64 => parts.append_unless("G", "G1"),
            R600 | AmdGcn => parts.upgrade_amdgpu(triple.arch == AmdGcn),
            LoongArch64 | RiscV64 => parts.replace("n64", "n32:64"),
            AArch64 | AArch64Ilp32 if !text.is_empty() => {
                parts.append_unless("Fn32", "Fn32");
                parts.add_mixed_pointers();
            }
            Sparc | SparcV9 | PowerPc64 | Wasm32 | Wasm64 => parts.add_i128(),
            Mips64 if !parts.has("m:m") => parts.add_i128(),
            X86 | X86_64 => parts.upgrade_x86(triple),
            _ => {}
        }
        if triple.os == Os::Aix && !text.is_empty() && !parts.has("f64:32:64") {
            let at = parts.position("S128").unwrap_or(parts.0.len());
            parts.0.insert(at, "f64:32:64");
        }
        parts.0.join("-")
    }
}

struct Parts<'a>(Vec<&'a str>);

impl<'a> Parts<'a> {
    fn position(&self, prefix: &str) -> Option<usize> {
        self.0.iter().position(|part| part.starts_with(prefix))
    }

    fn has(&self, prefix: &str) -> bool {
        self.position(prefix).is_some()
    }

    fn append_unless(&mut self, prefix: &str, part: &'a str) {
        if !self.has(prefix) {
            self.0.push(part);
        }
    }

    fn replace(&mut self, old: &str, new: &'a str) {
        self.0.iter_mut().filter(|part| **part == old).for_each(|part| *part = new);
    }

    fn add_i128(&mut self) {
        if let (Some(at), false) = (self.position("i64:64"), self.has("i128:128")) {
            self.0.insert(at + 1, "i128:128");
        }
    }

    fn add_mixed_pointers(&mut self) {
        let at = if self.0.get(2) == Some(&"p:32:32") { 3 } else { 2 };
        if self.position("m:") == Some(1) && at < self.0.len() && !self.has("p270:") {
            self.0.splice(at..at, MIXED_POINTERS.split('-').skip(1));
        }
    }

    fn upgrade_x86(&mut self, triple: &Triple) {
        self.add_mixed_pointers();
        let is_leading = |part: &&str| part.starts_with(['m', 'p', 'i']);
        if triple.os != Os::ElfIamcu && self.0.first() == Some(&"e") && !self.has("i128:128") {
            let at = 1 + self.0[1..].iter().take_while(|part| is_leading(part)).count();
            if !self.0[at..].iter().any(is_leading) {
                self.0.insert(at, "i128:128");
            }
        }
        if triple.is_windows_msvc() && triple.arch == Arch::X86 {
            self.replace("f80:32", "f80:128");
        }
    }

    fn upgrade_amdgpu(&mut self, gcn: bool) {
        self.append_unless("G", "G1");
        if gcn {
            self.append_unless("ni", "ni:7:8:9");
            self.replace("ni:7", "ni:7:8:9");
            self.replace("ni:7:8", "ni:7:8:9");
            self.append_unless("p7", "p7:160:256:256:32");
            self.append_unless("p8", "p8:128:128:128:48");
            self.replace("p8:128:128", "p8:128:128:128:48");
            self.append_unless("p9", "p9:192:256:256:32");
        }
        self.append_unless("m:e", "m:e");
    }
}
