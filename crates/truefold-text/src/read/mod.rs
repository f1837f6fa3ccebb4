//! The reader.
//!
//! [`outline`] finds the top-level entities, and [`module`] reads them in stages, each of which only needs the stages
//! before it. The stages that hold most of the text, metadata and function bodies, run on all threads.

mod attributes;
mod body;
mod calls;
mod constants;
mod error;
mod globals;
mod instructions;
mod lexer;
mod locate;
mod memo;
mod metadata;
mod module;
mod names;
mod outline;
mod parser;
mod settle;
#[cfg(test)]
mod tests;
mod token;
mod types;
mod typing;

use truefold_ir::{Attribute, Context, DataLayout, Module, Triple, VerifyError};

pub use error::ReadError;

use module::Reader;

/// The longest text that can be read, in bytes.
const MAX_SOURCE_BYTES: usize = u32::MAX as usize - 16;

/// How to read a module.
#[derive(Clone, Default, Debug)]
pub struct ReadOptions {
    /// The name of the file: for messages, and as the `source_filename` of a module that states none.
    pub name: String,
    /// The target, whatever the module says.
    pub triple: Option<Triple>,
    /// The data layout, whatever the module says. A module with none gets that of its target.
    pub layout: Option<DataLayout>,
}

/// Reads a module, upgrades what older versions of LLVM wrote, and verifies it.
///
/// As in `opt`, debug information that is invalid is dropped. The module then comes with a warning that says why.
pub fn read(source: &[u8], options: &ReadOptions) -> Result<(Module, Option<VerifyError>), ReadError> {
    let error = |offset, cause| ReadError::new(&options.name, source, offset, cause);
    if source.len() > MAX_SOURCE_BYTES {
        return Err(error(None, format!("a text can have at most {MAX_SOURCE_BYTES} bytes")));
    }
    let start = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let guessed = outline::guess(source, start).and_then(|entities| Reader::read(source, entities, options).ok());
    let reader = guessed.map_or_else(|| Reader::read(source, outline::scan(source, start), options), Ok);
    let mut reader = reader.map_err(|fault| error(Some(fault.offset), fault.message))?;
    truefold_ir::upgrade(&mut reader.module);
    match truefold_ir::verify_input(&mut reader.module) {
        Ok(warning) => Ok((reader.module, warning)),
        Err(fault) => Err(error(reader.locate(&fault), fault.to_string())),
    }
}

/// [`read`] with no options, and without its warning.
pub fn parse(source: impl AsRef<[u8]>) -> Result<Module, ReadError> {
    read(source.as_ref(), &ReadOptions { name: "<string>".into(), ..ReadOptions::default() }).map(|(module, _)| module)
}

/// Reads one attribute that has a keyword, such as `memory(read)`. The error says what is wrong with it.
pub fn parse_attribute(ctx: &Context, text: &str) -> Result<Attribute, String> {
    let scope = parser::Scope::default();
    parser::Parser::new(text.as_bytes(), 0, ctx, &scope).lone_attribute().map_err(|fault| fault.message)
}
