//! The verifier. What it accepts, passes may rely on.
//!
//! Constants and metadata nodes are checked table by table, whether they are in use or not, which takes no marks and
//! no stack and splits evenly over threads. Only if one is bad does [`reach`] find out whether the module uses it.

#[macro_use]
mod fault;

mod attachment;
mod attribute;
mod body;
mod bundle;
mod call;
mod constant;
mod convergence;
mod debug_expression;
mod debug_node;
mod debug_use;
mod exception;
mod function;
mod function_attribute;
mod global;
mod inline_asm;
mod intrinsic;
mod named;
mod operation;
mod reach;
mod statepoint;
mod tail_call;
mod target_intrinsic;
mod tbaa;
mod uses;
mod vector_intrinsic;

use rayon::prelude::*;

pub use constant::{check as verify_constant, verify_expression};
pub use fault::VerifyError;
pub use global::check_one as verify_global;
pub use operation::{check as verify_operation, is_valid_cast};

use crate::{Body, Context, Module};
use fault::{Check, Locate};

/// Checks every rule of the language. The error is the same at any number of threads.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let ctx = &module.ctx;
    let (constants, all_constants_valid) = constant::survey(ctx);
    if !all_constants_valid {
        reach::check_all_in_use(module)?;
    }
    let check_nodes = || match ctx.par_nodes().any(|md| debug_node::check(ctx, md).is_err()) {
        true => reach::check_all_in_use(module),
        false => Ok(()),
    };
    let check_globals = || global::check_all(module).and_then(|()| named::check_all(module));
    // What is not in parallel runs beside what is, unless there is too little of either.
    let (globals, nodes) = match module.globals.len() < 256 {
        true => (check_globals(), check_nodes()),
        false => rayon::join(check_globals, check_nodes),
    };
    nodes.and(globals)?;
    body::check_all(ctx, &constants, &module.bodies)
}

/// Checks one body, while others may be changing. It leaves globals and the insides of constants and debug nodes to
/// [`verify`].
pub fn verify_body(ctx: &Context, body: &Body) -> Result<(), VerifyError> {
    body::check(&mut body::Memory::new(ctx, &[]), body)
}

/// Verifies a module that has just been read. As in `opt`, debug information that is invalid or of another version
/// is stripped, and then the result is a warning that says why.
pub fn verify_input(module: &mut Module) -> Result<Option<VerifyError>, VerifyError> {
    module.ctx.settle();
    let version = named::debug_info_version(module);
    if version != named::DEBUG_INFO_VERSION {
        let stripped = module.strip_debug_info();
        verify(module)?;
        return Ok(
            stripped.then(|| VerifyError::new(format_args!("debug information of version {version} is ignored")))
        );
    }
    match verify(module) {
        Err(warning) if warning.is_in_debug_info() => {
            module.strip_debug_info();
            verify(module).map(|()| Some(warning))
        }
        result => result.map(|()| None),
    }
}
