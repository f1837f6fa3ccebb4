//! An optimizer for LLVM IR with solver-checked rewrites and no LLVM inside.
//!
//! [`read`] takes text or bitcode, [`optimize`] runs passes on all cores, and [`write_text`] and [`write_bitcode`] give
//! what LLVM 22 reads.
//!
//! ```
//! let text = "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 4\n  ret i8 %r\n}";
//! let mut module = truefold::read(text)?;
//! truefold::optimize(&mut module, "instcombine")?;
//!
//! let mut out = Vec::new();
//! truefold::write_text(&module, &mut out)?;
//! assert!(String::from_utf8_lossy(&out).contains("%r = shl i8 %x, 2"));
//! # Ok::<(), truefold::Error>(())
//! ```
//!
//! [`define`] builds a function, [`ir`] walks and edits one, [`ir::pattern`] matches values, [`Facts`] knows their bits,
//! and a [`FunctionPass`] of your own goes in a [`Pipeline`] beside the built-in ones. The crate's `examples` show each.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

use std::io::Write;

pub use truefold_analysis::{Facts, Known};
pub use truefold_ir as ir;
pub use truefold_passes::{FunctionPass, Observer, Options, PassError, Pipeline, PipelineError, Step};

use ir::{Body, Builder, Editor, Global, GlobalData, GlobalKind, Module, Position, Type};

/// Why a module could not be read, built, optimized or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is no valid text or bitcode. The message gives the place and the cause.
    #[error("{0}")]
    Read(String),
    /// The module breaks a rule of LLVM IR. The message names the function and shows the instruction.
    #[error("{0}")]
    Invalid(String),
    /// A pipeline could not be built or run.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Reads and verifies a module, from text or bitcode of LLVM 15 to 22. Invalid debug info is dropped, as `opt` does.
///
/// ```
/// let error = truefold::read("define i8 @f() {\n  ret i16 0\n}").err().unwrap();
/// assert!(error.to_string().contains(":2:"));
/// ```
pub fn read(input: impl AsRef<[u8]>) -> Result<Module, Error> {
    let input = input.as_ref();
    if !truefold_bitcode::is_bitcode(input) {
        return truefold_text::parse(input).map_err(|error| Error::Read(error.to_string()));
    }
    let mut module = truefold_bitcode::read(input).map_err(|error| Error::Read(error.to_string()))?;
    ir::verify_input(&mut module).map_err(|fault| Error::Read(truefold_text::describe_fault(&module, &fault)))?;
    Ok(module)
}

/// Checks that a module is valid IR. [`optimize`] and the writers do so themselves.
pub fn verify(module: &Module) -> Result<(), Error> {
    ir::verify(module).map_err(|fault| Error::Invalid(truefold_text::describe_fault(module, &fault)))
}

/// Adds a function to a module. `build` gets a builder at the end of the entry block; [`ir::Value::arg`] names the
/// arguments. It is an error if the name is taken.
///
/// ```
/// use truefold::ir::{Module, Type, Value};
///
/// let mut module = Module::default();
/// truefold::define(&mut module, "square", Type::I32, &[Type::I32], |build| {
///     let square = build.mul(Value::arg(0), Value::arg(0));
///     build.ret(Some(square));
/// })?;
/// truefold::verify(&module)?;
/// # Ok::<(), truefold::Error>(())
/// ```
pub fn define(
    module: &mut Module,
    name: &str,
    result: Type,
    params: &[Type],
    build: impl FnOnce(&mut Builder<'_, '_>),
) -> Result<Global, Error> {
    let ctx = &module.ctx;
    let kind = GlobalKind::Function(ir::Function { defined: true, ..ir::Function::default() });
    let data = GlobalData::new(Some(ctx.symbol(name)), ctx.function_type(result, params, false), kind);
    let function = ctx.add_global(data).map_err(|_| Error::Invalid(format!("there is already a global @{name}")))?;
    let mut body = Body::new(function, params);
    let mut editor = Editor::new(ctx, &mut body);
    let entry = editor.add_block("entry", None);
    build(&mut editor.builder(Position::End(entry), None));
    drop(editor);
    module.globals.push(function);
    module.bodies.push(body);
    module.settle();
    Ok(function)
}

/// Verifies a module and runs passes on it, given as in opt's `-passes=`.
pub fn optimize(module: &mut Module, passes: &str) -> Result<(), Error> {
    verify(module)?;
    Pipeline::parse(passes, &module.ctx, &Options::default())?.run(module)?;
    Ok(())
}

/// Verifies a module and writes it as text.
pub fn write_text(module: &Module, mut out: impl Write + Send) -> Result<(), Error> {
    verify(module)?;
    Ok(truefold_text::write_module(module, &module.source_filename, &mut out)?)
}

/// Verifies a module and writes it as bitcode.
///
/// ```
/// let mut bitcode = Vec::new();
/// truefold::write_bitcode(&truefold::read("@counter = global i32 0")?, &mut bitcode)?;
/// assert!(truefold::read(bitcode)?.ctx.find_global("counter").is_some());
/// # Ok::<(), truefold::Error>(())
/// ```
pub fn write_bitcode(module: &Module, mut out: impl Write) -> Result<(), Error> {
    verify(module)?;
    Ok(truefold_bitcode::write(module, &mut out)?)
}
