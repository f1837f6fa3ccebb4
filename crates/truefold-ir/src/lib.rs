//! LLVM IR in flat tables, with its editor, constant folder and verifier.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod attribute;
mod body;
mod constant;
mod context;
pub mod debug;
mod edit;
pub mod eval;
mod flow;
pub mod fold;
mod global;
mod handle;
mod inst;
mod intern;
mod intrinsic;
mod layout;
pub mod metadata;
mod module;
mod num;
pub mod pattern;
mod policy;
mod prune;
mod symbol;
mod table;
mod types;
mod upgrade;
mod value;
mod verify;

/// Side tables indexed by handles.
pub use cranelift_entity as entity;

pub use attribute::*;
pub use body::Body;
pub use constant::{BlockLabel, ConstExpr, ConstKind, InlineAsm};
pub use context::Context;
pub use edit::{Builder, Change, Editor, FastMath, Position, Use};
pub use flow::*;
pub use global::*;
pub use inst::*;
pub use intrinsic::{Intrinsic, Overloads};
pub use layout::*;
pub use metadata::{Attachments, Md, MdKind};
pub use module::Module;
pub use num::{Float, Int, Rounding};
pub use policy::{ModuleFlags, Policy};
pub use symbol::Symbol;
pub use types::{ArrayType, FloatFormat, FunctionType, StructType, TargetType, Type, TypeKind, VectorType};
pub use upgrade::{UndeclaredCall, declare_called_intrinsics, upgrade};
pub use value::{Block, Const, Inst, Value, ValueKind, ValueMap};
pub use verify::{
    VerifyError, is_valid_cast, verify, verify_body, verify_constant, verify_expression, verify_global, verify_input,
    verify_operation,
};

/// How deep the readers let types and constants nest. Code that walks one may recurse.
pub const MAX_NESTING: usize = 256;

/// The guard of a function that returns an `Option`: `require(condition)?` gives up unless the condition holds.
#[inline]
pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
