//! What LLVM IR means: interpreter, translation validator and rule prover.
