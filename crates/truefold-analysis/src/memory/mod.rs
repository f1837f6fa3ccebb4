//! What pointers point at, which accesses may overlap, and which cannot trap.

mod alias;
mod pointer;
mod safety;

pub use alias::{Aliases, Region};
pub use pointer::{constant_offset, object_align, object_size, underlying_object};
pub use safety::{can_load_at, is_dereferenceable, is_speculatable, null_is_valid};
