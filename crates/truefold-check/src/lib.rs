//! What LLVM IR means: interpreter, translation validator and rule prover.
#![allow(dead_code, unused_imports, reason = "the validator and the prover are being written")]

mod decide;
mod meaning;
mod prove;
mod solver;
mod term;

pub use prove::{Prover, RuleVerdict};
