//! What is known about the values of an LLVM IR function.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod domain;
mod facts;
pub mod memory;
mod uniformity;

pub use domain::{Classes, Known, NoWrap, Overflow, Range, Relation, low_mask};
pub use facts::{Facts, can_create_poison, propagates_poison};
pub use uniformity::{Spread, Uniformity};
