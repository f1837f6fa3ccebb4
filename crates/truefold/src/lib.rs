//! An optimizer for LLVM IR with solver-checked rewrites and no LLVM inside.
//!
//! ```
//! let mut module = truefold::Module::read("define i8 @f(i8 %x) {\n  %r = mul i8 %x, 4\n  ret i8 %r\n}")?;
//! module.optimize("instcombine")?;
//! assert!(module.to_string().contains("%r = shl i8 %x, 2"));
//! # Ok::<(), truefold::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | read and write text or bitcode | [`Module::read`], [`Module::write_text`], [`Module::write_bitcode`] |
//! | build functions and globals | [`Module::define`], [`Module::define_all`], [`Module::add_variable`], [`Properties`] |
//! | make and read types, constants and metadata | [`Context`], [`debug`] |
//! | walk functions, on all cores | [`Module::inspect`], [`Function`] |
//! | match values, and ask for their known bits | [`pattern`], [`Function::known`] |
//! | run built-in passes, and your own | [`Module::optimize`], [`Module::run_pass`], the module `passes` |
//! | validate, interpret, and prove rules | the module `check` |
//!
//! The feature `passes`, which is on by default, has the optimizer. The feature `check` has the validator, the interpreter
//! and rules of your own.
//!
//! # Misuse is a compile error or an `Err`
//!
//! No [`Module`] that is not valid IR is ever written. An edit with the wrong types is refused at once. What only a whole function shows,
//! such as a use that its definition does not dominate, is refused when your closure returns, and its edits are undone.
//!
//! ```
//! use truefold::{Module, Opcode, Signature, Type};
//!
//! let mut module = Module::new();
//! let outcome = module.define("f", Signature::new(Type::I32, [Type::I32, Type::I8]), |f| {
//!     let sum = f.binary(Opcode::Add, f.arg(0)?, f.arg(1)?)?;
//!     f.ret(sum)
//! });
//! assert!(outcome.unwrap_err().to_string().contains("'add' of (i32, i8)"));
//! assert_eq!(module.globals().count(), 0);
//! ```
//!
//! The lifetime `'f` of a [`Value`], an [`Inst`] or a [`Block`] ties it to the one [`Function`] that it came from. It
//! cannot leave the closure:
//!
//! ```compile_fail,E0521
//! # use truefold::{Module, Signature, Type};
//! let mut kept = Vec::new();
//! Module::new().define("f", Signature::new(Type::Void, [Type::I32]), |f| {
//!     kept.push(f.arg(0)?);
//!     f.ret_void()
//! });
//! ```
//!
//! Nor can another function take it:
//!
//! ```compile_fail,E0521
//! # use truefold::{Module, Signature, Type};
//! Module::new().define("f", Signature::new(Type::I32, [Type::I32]), |f| {
//!     let x = f.arg(0)?;
//!     Module::new().define("g", Signature::new(Type::I32, [Type::I32]), |g| g.ret(x))?;
//!     f.ret(x)
//! });
//! ```
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

#[cfg(feature = "check")]
pub mod check;
mod context;
pub mod debug;
mod error;
mod function;
mod module;
mod opcode;
mod operation;
#[cfg(feature = "passes")]
pub mod passes;
pub mod pattern;

pub use context::{
    Attribute, Attributes, Constant, ConstantKind, Context, Convention, DebugNode, Field, GlobalId, GlobalRef, Layout,
    Location, Metadata, ModuleType, Node, Signature, Type, TypeKind,
};
pub use error::{Error, Result};
pub use function::{Block, Function, Inst, Known, Loop, Record, Value, Variable};
pub use module::{
    CallGraphNode, Global, GlobalKind, LLVM_VERSIONS, Linker, Module, Properties, ReadOptions, is_bitcode,
};
pub use opcode::{Flags, Opcode, Predicate};
pub use operation::{Access, Call, Detail, Operation};
pub use truefold_ir::{
    AtomicOp, AtomicOrdering, CodeModel, ComdatKind, DllStorage, Linkage, RecordKind, Sanitizer, TailKind, TlsModel,
    UnnamedAddr, Visibility,
};

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
