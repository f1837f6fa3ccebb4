//! What is known about the values of an LLVM IR function.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod call_graph;
mod domain;
pub mod evident;
mod facts;
pub mod induction;
pub mod memory;
mod references;
mod uniformity;

pub use call_graph::{CallGraph, reversed};
pub use domain::{Classes, Known, NoWrap, Overflow, Range, Relation, low_mask};
pub use facts::{Facts, can_create_poison, propagates_poison};
pub use references::{Reference, References, Usage, references_of_body, references_of_constant};
pub use uniformity::{Spread, Uniformity};
