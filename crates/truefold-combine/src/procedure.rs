//! Folds that are no local pattern, and so are written in Rust.

use truefold_ir::{Editor, Inst, Intrinsic, Opcode, Type, Value};

use super::Combiner;
use truefold_transform::Step;

/// A named fold. One that returns `None` has changed nothing. Each opens with a comment that shows IR before and after it.
pub(super) struct Procedure {
    pub name: &'static str,
    pub about: &'static str,
    /// The functions or classes of LLVM that do the same job, for those who know the fold by them.
    pub llvm: &'static [&'static str],
    pub on: On,
    pub stage: Stage,
    pub run: Run,
}

pub(super) type Run = fn(&mut Combiner<'_, '_>, Inst) -> Option<Rewrite>;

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

impl On {
    /// Each `call` of something that is no intrinsic.
    pub const FUNCTION_CALLS: Self = Self::Over(Operands::NO_INTRINSIC, &Self::Opcodes(&[Opcode::Call]));

    pub fn includes(&self, opcode: Opcode, intrinsic: Option<Intrinsic>) -> bool {
        self.opcodes().contains(&opcode) || intrinsic.is_some_and(|id| self.intrinsics().contains(&id))
    }

    fn opcodes(&self) -> &[Opcode] {
        match self {
            Self::Opcodes(opcodes) | Self::Both(opcodes, _) => opcodes,
            Self::Intrinsics(_) => &[],
            Self::Over(_, on) => on.opcodes(),
        }
    }

    pub fn intrinsics(&self) -> &[Intrinsic] {
        match self {
            Self::Intrinsics(intrinsics) | Self::Both(_, intrinsics) => intrinsics,
            Self::Opcodes(_) => &[],
            Self::Over(_, on) => on.intrinsics(),
        }
    }

    pub fn operands(&self) -> Option<Operands> {
        if let Self::Over(wanted, _) = *self { Some(wanted) } else { None }
    }
}

/// A set of kinds of operand. Only an instruction's first three arguments count.
///
/// A kind is the bit of an opcode. Those that give no value lend theirs, and a bit that is shared only costs a call.
#[derive(Clone, Copy)]
pub(super) struct Operands(u64);

impl Operands {
    pub const KINDS: usize = u64::BITS as usize;
    /// The instruction is no call of an intrinsic.
    pub const NO_INTRINSIC: Self = Self(1 << Opcode::Ret as u32);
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
    /// The instruction calls an intrinsic of one target.
    pub const TARGET_INTRINSIC: Self = Self(1 << Opcode::CatchRet as u32);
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

    /// The number of each kind in the set.
    pub fn kinds(self) -> impl Iterator<Item = usize> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.checked_sub(1)?));
        rests.filter(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    }

    /// Visits the number of each kind that an instruction has.
    #[inline]
    pub fn each_kind_of(ed: &Editor<'_>, inst: Inst, mut visit: impl FnMut(usize)) {
        let (arguments, result) = (ed.arguments(inst), ed.ty(inst));
        let mut has_only_constants = true;
        for argument in &arguments[..arguments.len().min(3)] {
            has_only_constants &= argument.is_const();
            argument.as_inst().inspect(|&made| visit(ed.opcode(made) as usize % Self::KINDS));
        }
        let first = arguments.first().map_or(Type::VOID, |&first| ed.ty(first));
        let has_lanes = first.is_vector() | result.is_vector();
        let mut when = |holds: bool, kind: Self| {
            if holds {
                visit(kind.0.trailing_zeros() as usize);
            }
        };
        when(has_only_constants, Self::ONLY_CONSTANTS);
        when(ed.intrinsic_of(inst).is_none(), Self::NO_INTRINSIC);
        when(ed.intrinsic_of(inst).is_some_and(Intrinsic::is_target_specific), Self::TARGET_INTRINSIC);
        when(has_lanes, Self::VECTOR);
        when(has_lanes | first.is_ptr(), Self::POINTER);
        when(has_lanes | (first == Type::I1), Self::BOOLEAN);
        when(ed.ctx.scalar_type(result).is_int(), Self::GIVES_INTEGERS);
        when(result.is_ptr(), Self::GIVES_POINTER);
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
