//! What passes share: their interface, and the mechanics of changing code.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod clone;
mod edges;
mod parameters;
mod pass;
pub mod promote;
mod scopes;
mod ssa;
mod tags;

pub use clone::{CloneMap, clone_blocks, clone_insts};
pub use edges::{can_split_edge, move_loop_hints, split_edge, split_predecessors};
pub use parameters::Parameters;
pub use pass::{FunctionPass, Observer, PassError, Step};
pub use scopes::{ScopeRenewal, new_scope};
pub use ssa::{SsaUpdater, block_of_use, repair_ssa};
pub use tags::piece_tags;
pub use truefold_ir::require;
