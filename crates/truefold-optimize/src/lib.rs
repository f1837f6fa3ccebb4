//! The passes that make code smaller and faster, but for the combiner.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod attrs;
mod cfg;
mod constants;
mod entry;
mod inline;
mod loops;
mod memory;
mod module;
mod scalar;
mod size;
mod tuning;
mod vector;

pub use attrs::call_sites::publish_attributes;
pub use entry::{Entry, Setup};
pub use inline::Inliner;
pub use module::{Callees, Finished, FunctionStore, MODULE_PASSES, ModuleEntry, is_discardable};
pub use tuning::{Level, Tuning};

/// Every pass of this crate.
pub fn passes() -> impl Iterator<Item = &'static Entry> {
    [attrs::PASSES, scalar::PASSES, memory::PASSES, loops::PASSES, vector::PASSES].into_iter().flatten()
}
