//! Reading and writing text and bitcode.

use std::io::Write;

use truefold_ir as ir;

use super::Module;
use crate::error::{ensure, invalid};
use crate::{Error, Result};

/// The versions of LLVM that [`Module::write_text_for`] writes for.
pub const LLVM_VERSIONS: std::ops::RangeInclusive<u8> = truefold_text::LLVM_VERSIONS;

/// Whether these bytes begin as bitcode does.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    truefold_bitcode::is_bitcode(bytes)
}

/// How a module is read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The name of the file. Messages begin with it, and text that names no source file takes it as that.
    pub name: Option<String>,
    /// The target triple, whatever the module says.
    pub target: Option<String>,
    /// The data layout, whatever the module says.
    pub data_layout: Option<String>,
}

/// Reading and writing.
impl Module {
    /// Reads and verifies text or bitcode of LLVM 15 to 22. Invalid debug info is dropped, with a [warning](Self::take_warnings).
    ///
    /// ```
    /// let error = truefold::Module::read("define i8 @f() {\n  ret i16 0\n}").unwrap_err();
    /// assert!(error.to_string().contains(":2:"));
    /// ```
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        Self::read_with(input, &ReadOptions::default())
    }

    /// The same, with options. An input that is given by value is freed as early as it can be.
    pub fn read_with(input: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Self> {
        let layout = options.data_layout.as_deref().map(ir::DataLayout::parse).transpose();
        let (triple, layout) =
            (options.target.as_deref().map(ir::Triple::normalize), layout.map_err(|it| invalid!("{it}"))?);
        let (inner, warning) = if is_bitcode(input.as_ref()) {
            let place = options.name.as_ref().map(|name| format!("{name}: error: ")).unwrap_or_default();
            let refusal = |cause: String| Error::Read(format!("{place}{cause}"));
            let mut inner = truefold_bitcode::read(input.as_ref()).map_err(|error| refusal(error.to_string()))?;
            drop(input);
            inner.ctx.retarget(triple, layout);
            let warning =
                ir::verify_input(&mut inner).map_err(|it| refusal(truefold_text::describe_fault(&inner, &it)))?;
            (inner, warning)
        } else {
            let name = options.name.clone().unwrap_or_else(|| "<string>".into());
            truefold_text::read(input.as_ref(), &truefold_text::ReadOptions { name, triple, layout })
                .map_err(|error| Error::Read(error.to_string()))?
        };
        let warnings = warning.iter().map(|warning| format!("ignoring invalid debug info: {warning}")).collect();
        Ok(Self { warnings, ..Self::around(inner) })
    }

    /// Whether it was read with a ThinLTO summary. That is not kept, so what is written lacks it.
    pub fn had_summary(&self) -> bool {
        self.inner.had_summary
    }

    /// Sets the `ModuleID` in the first line of its text, which is otherwise the name of its source file.
    pub fn set_identifier(&mut self, identifier: impl Into<Vec<u8>>) {
        self.identifier = Some(identifier.into());
    }

    /// Writes the text that LLVM 22 reads.
    ///
    /// ```
    /// let mut text = Vec::new();
    /// truefold::Module::read("@n=global i32 00")?.write_text(&mut text)?;
    /// assert!(text.ends_with(b"@n = global i32 0\n"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn write_text(&self, mut out: impl Write + Send) -> Result<()> {
        self.verify()?;
        truefold_text::write_module(
            &self.inner,
            self.identifier.as_ref().unwrap_or(&self.inner.source_filename),
            &mut out,
        )?;
        Ok(out.flush()?)
    }

    /// Writes the text that an older LLVM reads, which uses the module up. What that version cannot say is an error.
    pub fn write_text_for(mut self, version: u8, mut out: impl Write + Send) -> Result<()> {
        ensure!(LLVM_VERSIONS.contains(&version), "cannot write for LLVM {version}; the versions are 19 to 22");
        self.verify()?;
        let identifier = self.identifier.take().unwrap_or_else(|| self.inner.source_filename.clone());
        truefold_text::write_module_for(&mut self.inner, version, &identifier, &mut out)?;
        Ok(out.flush()?)
    }

    /// Writes the bitcode that LLVM 22 reads.
    ///
    /// ```
    /// use truefold::Module;
    ///
    /// let mut bitcode = Vec::new();
    /// Module::read("@counter = global i32 7")?.write_bitcode(&mut bitcode)?;
    /// assert!(Module::read(bitcode)?.to_string().contains("@counter = global i32 7"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn write_bitcode(&self, mut out: impl Write) -> Result<()> {
        self.verify()?;
        truefold_bitcode::write(&self.inner, &mut out)?;
        Ok(out.flush()?)
    }
}
