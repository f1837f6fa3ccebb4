//! Reader and writer for the text form of LLVM IR.
