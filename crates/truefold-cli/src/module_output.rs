//! The flags that say where a module is written, and in which form.

use std::io::{self, IsTerminal, stdout};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use truefold::{Error, LLVM_VERSIONS, Module};

use crate::{Failure, output};

#[derive(clap::Args)]
#[group(id = "module output")]
pub struct Flags {
    /// Write to this file
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Write for this version of LLVM, from 19 to 22. Before 22, that needs -S
    #[arg(long, value_name = "VERSION", default_value_t = *LLVM_VERSIONS.end())]
    llvm_version: u8,
    /// Accept an input with a ThinLTO summary, which the output will lack
    #[arg(long)]
    drop_summary: bool,
}

impl Flags {
    /// Refuses an input that cannot be written as these flags ask.
    pub fn admit(&self, module: &Module, file: &Path) -> Result<(), Failure> {
        let version = self.llvm_version;
        if !LLVM_VERSIONS.contains(&version) {
            Err(Failure::new(format!("cannot write for LLVM {version}; the versions are 19 to 22")))
        } else if version < *LLVM_VERSIONS.end() && !self.text {
            Err(Failure::new(format!(
                "only text is written for LLVM {version}: add -S. Clang and llc read text as they do bitcode"
            )))
        } else if module.had_summary() && !self.drop_summary && !self.disable_output && !self.text {
            Err(Failure(format!(
                "{}: error: it has a ThinLTO summary, which the output would lack, so that nothing would be inlined across modules; \
                 --drop-summary accepts that",
                file.display()
            )))
        } else {
            Ok(())
        }
    }

    /// Writes the module, as the last work of the process.
    pub fn write(&self, mut module: Module, identifier: &[u8]) -> Result<(), Failure> {
        module.set_identifier(identifier);
        // Freeing each table would only delay the end.
        let module = ManuallyDrop::new(module);
        if self.disable_output {
            return Ok(());
        } else if !self.text && !self.force && self.output.as_os_str() == "-" && stdout().is_terminal() {
            output::warn("truefold: warning: bitcode is not written to a terminal; use -S for text, -o FILE, or -f");
            return Ok(());
        }
        output::write_to(&self.output, |out| {
            let written = match self.text {
                false => module.write_bitcode(out),
                true if self.llvm_version == *LLVM_VERSIONS.end() => module.write_text(out),
                true => ManuallyDrop::into_inner(module).write_text_for(self.llvm_version, out),
            };
            written.map_err(|error| if let Error::Io(error) = error { error } else { io::Error::other(error) })
        })
    }
}
