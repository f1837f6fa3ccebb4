//! Reader and writer for the text form of LLVM IR.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod conventions;
mod older;
mod read;
mod write;

pub use conventions::{convention_name, convention_named};
pub use older::{LLVM_VERSIONS, write_module_for};
pub use read::{ReadError, ReadOptions, parse, parse_attribute, read};
pub use write::*;
