//! Reader and writer for the text form of LLVM IR.

mod conventions;
mod read;
mod write;

pub use read::{ReadError, ReadOptions, parse, read};
pub use write::*;
