//! The optimization and lowering passes of truefold.

mod pipeline;

pub use pipeline::{FunctionPass, Observer, Options, PassError, Pipeline, PipelineError, Step, pass_names};
