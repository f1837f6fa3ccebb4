//! What is known about the values of an LLVM IR function.

mod domain;
pub mod memory;

pub use domain::{Classes, Known, NoWrap, Overflow, Range, Relation, low_mask};
