//! The passes that a back end needs, and the descriptions of their targets.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod address_spaces;
mod amdgpu;
mod atomic;
mod target;

pub use address_spaces::InferAddressSpaces;
pub use amdgpu::{AmdGpuOptions, CodegenPrepare};
pub use atomic::{AtomicExpand, LowerAtomic};
pub use target::TargetOptions;
pub use target::amdgpu::Gpu;
