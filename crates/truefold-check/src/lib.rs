//! What LLVM IR means: interpreter, translation validator and rule prover.

mod decide;
mod generate;
mod interpret;
mod machine;
mod meaning;
mod prove;
mod show;
mod solver;
mod term;
mod validate;

pub use generate::generate;
pub use interpret::{Ending, Execution, interpret};
pub use machine::Code;
pub use prove::{Prover, RuleVerdict};
pub use validate::{CheckOptions, Validator, Verdict};
