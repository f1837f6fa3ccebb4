//! The vocabulary of instructions, apart from any function.

mod atomic;
mod flags;
mod opcode;
mod operation;
mod predicate;

pub use atomic::{AtomicOp, AtomicOrdering, SyncScope};
pub use flags::Flags;
pub use opcode::Opcode;
pub use operation::{
    Access, Alloca, Bundle, Bundles, Call, CallingConv, DebugRecord, Detail, Indices, Operation, RecordKind, TailKind,
};
pub use predicate::{Comparison, Predicate};
