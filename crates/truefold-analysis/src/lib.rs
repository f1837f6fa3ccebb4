//! What is known about the values of an LLVM IR function.
