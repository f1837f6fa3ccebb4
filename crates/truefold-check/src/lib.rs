//! What LLVM IR means: interpreter, translation validator and rule prover.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]
#![allow(clippy::mutable_key_type, reason = "a term is hashed by its number, not by its arena")]

mod decide;
mod generate;
mod interpret;
mod machine;
mod meaning;
mod mine;
mod prove;
mod sat;
mod show;
mod solver;
mod term;
mod validate;

pub use generate::{generate, generate_program};
pub use interpret::{Ending, Execution, interpret};
pub use machine::Code;
pub use mine::{MAX_MINED_SIZE, MinedRule, mine};
pub use prove::{Coverage, ProofStore, Prover, RuleVerdict, Standing};
pub use validate::{Callee, Callees, CheckOptions, Pair, Validator, Verdict, Versions};
