//! The optimization and lowering passes of truefold.

mod combine;
mod pipeline;

pub use combine::{Catalogue, RULE_SOURCES, procedure_names};
pub use pipeline::{FunctionPass, Observer, Options, PassError, Pipeline, PipelineError, Step, pass_names};
