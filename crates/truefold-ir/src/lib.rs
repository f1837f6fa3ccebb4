//! LLVM IR in flat tables, with its editor, constant folder and verifier.

mod context;
mod handle;
mod intern;
mod num;
mod symbol;
mod types;

/// Side tables indexed by handles.
pub use cranelift_entity as entity;

pub use context::Context;
pub use num::{Float, Int, Rounding};
pub use symbol::Symbol;
pub use types::{ArrayType, FloatFormat, FunctionType, StructType, TargetType, Type, TypeKind, VectorType};
