//! Reader and writer for the text form of LLVM IR.

mod conventions;
mod write;

pub use write::*;
