//! The optimization and lowering passes of truefold.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod amdgpu;
mod atomic;
mod cleanup;
mod combine;
mod pipeline;
mod target;

pub use amdgpu::AmdGpuOptions;
pub use combine::{Catalogue, RULE_SOURCES, procedure_names};
pub use pipeline::{FunctionPass, Observer, Options, PassError, Pipeline, PipelineError, Step, pass_names};
pub use target::TargetOptions;
