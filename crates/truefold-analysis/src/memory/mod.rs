//! What pointers point at, which accesses may overlap, and which cannot trap.

mod alias;
mod escape;
mod location;
mod pointer;
mod safety;
mod ssa;

pub use alias::{Aliases, across_iterations, is_identified, is_never_written};
pub use escape::{PointerUse, walk_uses};
pub use location::{Location, Region};
pub use pointer::{constant_offset, object_align, object_size, sole_object, underlying_object};
pub use safety::{can_load_at, is_dereferenceable, is_speculatable, null_is_valid};
pub use ssa::{MemorySsa, MemoryState};
