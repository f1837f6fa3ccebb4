//! The shape of a function's control flow.

mod dominators;
mod graph;
mod loops;

pub use dominators::Dominators;
pub use graph::{BlockLists, reverse_postorder};
pub use loops::{Loop, LoopForest};
