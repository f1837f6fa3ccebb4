//! The writer, whose output is that of `opt -S`, byte for byte.
//!
//! Threads first [`survey`] the functions for what the module must number. One thread merges their findings, in the
//! order of the functions, into a [`numbering`]. Then threads write the pieces of the [`module`] side by side.

mod attributes;
mod call;
mod constants;
mod excerpt;
mod function;
mod globals;
mod instruction;
mod lines;
mod locals;
mod metadata;
mod module;
mod numbering;
mod snippet;
mod structs;
mod survey;
mod text;
mod types;

pub use excerpt::{
    Printer, attribute_text, constant_text, describe_fault, function_text, instruction_text, module_text, type_text,
    with_printer,
};
pub use lines::{LinePrinter, ModuleNumbers};
pub(crate) use module::write_as;
pub use module::write_module;

/// Stands for what has neither a name nor a number, which only an excerpt or an invalid module refers to.
const UNKNOWN: &str = "<badref>";
