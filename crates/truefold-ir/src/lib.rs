//! LLVM IR in flat tables, with its editor, constant folder and verifier.

mod attribute;
mod context;
mod handle;
mod intern;
mod intrinsic;
mod layout;
pub mod metadata;
mod num;
mod symbol;
mod types;
mod value;

/// Side tables indexed by handles.
pub use cranelift_entity as entity;

pub use attribute::*;
pub use context::Context;
pub use intrinsic::{Intrinsic, Overloads};
pub use layout::*;
pub use metadata::{Attachments, Md, MdKind};
pub use num::{Float, Int, Rounding};
pub use symbol::Symbol;
pub use types::{ArrayType, FloatFormat, FunctionType, StructType, TargetType, Type, TypeKind, VectorType};
pub use value::Const;
