//! Folds that are no local pattern, and so are written in Rust.

use truefold_ir::{Editor, Inst, Intrinsic, Opcode, Type, Value};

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
    /// Those that have one of these kinds of operand. Saying so spares the others the call.
    Over(Operands, &'static On),
}

/// A set of kinds of operand. Only an instruction's first three arguments count.
///
/// A kind is the bit of an opcode. Those that give no value lend theirs, and a bit that is shared only costs a call.
#[derive(Clone, Copy)]
pub(super) struct Operands(u64);

impl Operands {
    pub const ANY: Self = Self(u64::MAX);
    /// Every instruction has this kind, so that one without operands has any.
    const NONE: Self = Self(1 << Opcode::Ret as u32);
    /// No argument is anything but a constant.
    pub const ONLY_CONSTANTS: Self = Self(1 << Opcode::Br as u32);
    /// The instruction or its first argument is a vector.
    pub const VECTOR: Self = Self(1 << Opcode::Switch as u32);
    /// The first argument is a pointer or a vector.
    pub const POINTER: Self = Self(1 << Opcode::IndirectBr as u32);
    /// The first argument is a boolean or a vector.
    pub const BOOLEAN: Self = Self(1 << Opcode::Resume as u32);
    /// The result has integers for lanes.
    pub const GIVES_INTEGERS: Self = Self(1 << Opcode::Unreachable as u32);
    /// The result is a pointer.
    pub const GIVES_POINTER: Self = Self(1 << Opcode::CleanupRet as u32);
    pub const PHI: Self = Self::made_by(&[Opcode::Phi]);
    pub const SELECT: Self = Self::made_by(&[Opcode::Select]);

    /// The results of these instructions.
    pub const fn made_by(mut opcodes: &[Opcode]) -> Self {
        let mut set = 0;
        while let [opcode, rest @ ..] = opcodes {
            (set, opcodes) = (set | 1 << (*opcode as u32 % 64), rest);
        }
        Self(set)
    }

    /// The kinds that an instruction has.
    #[inline]
    pub fn of(ed: &Editor<'_>, inst: Inst) -> Self {
        let arguments = ed.arguments(inst);
        let mut set = Self::NONE.0 | Self::ONLY_CONSTANTS.0;
        for argument in arguments.iter().take(3).filter(|argument| !argument.is_const()) {
            set =
                set & !Self::ONLY_CONSTANTS.0 | argument.as_inst().map_or(0, |made| 1 << (ed.opcode(made) as u32 % 64));
        }
        let first = arguments.first().map_or(Type::VOID, |&first| ed.ty(first));
        let when = |holds: bool, kinds: u64| if holds { kinds } else { 0 };
        set |= when(first.is_vector() || ed.ty(inst).is_vector(), Self::VECTOR.0 | Self::POINTER.0 | Self::BOOLEAN.0);
        set |= when(ed.ctx.scalar_type(ed.ty(inst)).is_int(), Self::GIVES_INTEGERS.0);
        set |= when(ed.ty(inst).is_ptr(), Self::GIVES_POINTER.0);
        Self(set | when(first.is_ptr(), Self::POINTER.0) | when(first == Type::I1, Self::BOOLEAN.0))
    }

    /// Whether the two have a kind in common.
    #[inline]
    pub fn meet(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// When a procedure is tried. Within a stage, the order is that of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Changes an instruction in place, once, before anything is known of the function. This is for the commonest
    /// changes of form, which then cost no second visit; a later stage must make the same change.
    Prepare,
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
    /// It added to the instruction something that no fold can make use of, and was the last to be tried.
    Noted,
}

impl<T: Into<Value>> From<T> for Rewrite {
    fn from(value: T) -> Self {
        Self::Replace(value.into())
    }
}
