//! Folds that are no local pattern, and so are written in Rust.

use truefold_ir::{Inst, Intrinsic, Opcode, Value};

use super::Combiner;
use crate::Step;

/// A named fold. One that returns `None` has changed nothing.
pub(super) struct Procedure {
    pub name: &'static str,
    pub about: &'static str,
    pub on: On,
    pub stage: Stage,
    pub run: fn(&mut Combiner<'_, '_>, Inst) -> Option<Rewrite>,
}

impl Procedure {
    pub fn step(&self) -> Step<'static> {
        Step { name: self.name, about: self.about }
    }
}

/// The instructions that a procedure is tried on. `Opcode::Call` includes every intrinsic.
pub(super) enum On {
    Opcodes(&'static [Opcode]),
    Intrinsics(&'static [Intrinsic]),
    Both(&'static [Opcode], &'static [Intrinsic]),
}

/// When a procedure is tried. Within a stage, the order is that of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Finds an existing value and changes nothing itself. `instsimplify` has these too.
    Simplify,
    /// Puts an instruction in the form that rules expect.
    Normalize,
    /// Comes after the rules.
    Combine,
    /// Comes when nothing else fires: adds flags, or moves the instruction.
    Finish,
}

/// What a procedure did.
pub(super) enum Rewrite {
    /// It found or built a value that is to replace the instruction.
    Replace(Value),
    /// It made its changes through the editor.
    Done,
}

impl<T: Into<Value>> From<T> for Rewrite {
    fn from(value: T) -> Self {
        Self::Replace(value.into())
    }
}
