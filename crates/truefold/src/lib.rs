//! An optimizer for LLVM IR with proved rewrites and no LLVM inside.
