//! Reader and writer for LLVM bitcode.
