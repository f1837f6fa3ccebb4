//! The passes that make code smaller and faster, but for the combiner.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod cfg;
mod entry;
mod evident;
mod loops;
mod memory;
mod scalar;
mod tuning;
mod vector;

pub use entry::{Entry, Setup};
pub use tuning::{Level, Tuning};

/// Every pass of this crate.
pub fn passes() -> impl Iterator<Item = &'static Entry> {
    [scalar::PASSES, memory::PASSES, loops::PASSES, vector::PASSES].into_iter().flatten()
}
