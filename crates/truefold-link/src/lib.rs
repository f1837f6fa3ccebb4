//! Joining modules as a linker would, and cutting one into parts that can be compiled apart.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod flags;
mod import;
mod linker;
mod metadata;
mod resolve;
mod split;
mod types;

pub use linker::Linker;
pub use split::for_each_part;

/// Why two modules cannot be joined.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(String);
