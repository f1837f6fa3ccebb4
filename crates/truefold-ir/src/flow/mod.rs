//! The shape of a function's control flow.

mod dominators;
mod graph;

pub use dominators::Dominators;
pub use graph::{BlockLists, reverse_postorder};
