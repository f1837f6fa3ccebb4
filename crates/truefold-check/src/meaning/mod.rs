//! What each operation on scalars means, as terms. The interpreter, the validator and the prover all call this.

mod amdgpu;
mod float;
mod int;
mod lane;
#[cfg(test)]
mod tests;

use truefold_ir::{DenormalMode, Flags, FloatFormat, Intrinsic, Opcode, Operation, Type};

pub use float::is_in;
pub use int::compare;
pub use lane::{Kind, Lane};

use crate::term::{Choice, ChoiceKind, Rewriter, Side, Term, Terms};

/// One side's operations: it makes that side's choices, and gathers its undefined behaviour.
pub struct Meaning<'t> {
    pub terms: &'t Terms,
    pub side: Side,
    /// Whether an operation so far was undefined.
    pub undefined: Term<'t>,
    /// How denormals are treated, in every format but `float`.
    pub denormals: DenormalMode,
    /// How the denormals of `float` are treated.
    pub single_denormals: DenormalMode,
    /// Whether only `undef` is left open: every other choice is made in the plainest way.
    pub is_plain: bool,
    /// Whether two operations on the same number take the same liberties, as the copies of one instruction would.
    pub is_consistent: bool,
    /// The condition under which an `nsz` counts, for a rule that may have it or not.
    pub heeds_nsz: Term<'t>,
    choices: u32,
    /// The number of the instruction whose liberties are being taken, if that is counted.
    instruction: u32,
}

impl<'t> Meaning<'t> {
    /// An arena has at most one of these for each side.
    pub fn new(terms: &'t Terms, side: Side) -> Self {
        let (undefined, mode) = (terms.bool(false), DenormalMode::IEEE);
        Self {
            terms,
            side,
            undefined,
            denormals: mode,
            single_denormals: mode,
            is_plain: false,
            is_consistent: false,
            heeds_nsz: terms.bool(true),
            choices: 0,
            instruction: 0,
        }
    }

    /// One lane of an operator, a compare, a cast between numbers, a `select` or a `freeze`. `ty` is the type of that
    /// lane of the result. `None` if it is not modelled.
    pub fn operation(&mut self, op: &Operation, ty: Type, operands: &[Lane<'t>]) -> Option<Lane<'t>> {
        match (op.opcode, operands) {
            (Opcode::Select, &[condition, yes, no]) => {
                let chosen = Lane::select(condition.bits, yes, no).poisoned_if(condition.poison);
                Some(self.with_fast_math(op.flags, chosen))
            }
            (Opcode::Freeze, &[value]) => Some(self.freeze(value)),
            (Opcode::BitCast, &[value]) => Some(Lane::of_type(ty, value.bits, value.poison)),
            (Opcode::ICmp, &[a, b]) => Some(int::compare(op.comparison()?, a, b)),
            (Opcode::Trunc | Opcode::ZExt | Opcode::SExt, &[value]) => Some(int::cast(op, ty.int_width()?, value)),
            (opcode, &[a, b]) if opcode.is_int_binary() => Some(self.int_binary(opcode, op.flags, a, b)),
            _ => self.float_operation(op, ty, operands),
        }
    }

    /// One lane of a call to an intrinsic that returns one value. Arguments that must be literals are passed too.
    pub fn intrinsic(&mut self, id: Intrinsic, flags: Flags, ty: Type, args: &[Lane<'t>]) -> Option<Lane<'t>> {
        let result = match args.first()?.kind {
            _ if id.is_target_specific() => self.amdgpu(id, flags, ty, args)?,
            Kind::Int => int::intrinsic(id, ty.int_width()?, args)?,
            Kind::Float(_) => self.float_intrinsic(id, flags, ty, args)?,
            Kind::Pointer(_) => return None,
        };
        Some(result.poisoned_by(args))
    }

    /// One lane of a call to an intrinsic that returns two values. `second` is the type of that lane of the second.
    pub fn intrinsic_pair(&mut self, id: Intrinsic, second: Type, args: &[Lane<'t>]) -> Option<[Lane<'t>; 2]> {
        let pair = match (id, args) {
            (Intrinsic::FREXP, &[value]) => self.frexp(value, second.int_width()?, None)?,
            (Intrinsic::SINCOS, _) => {
                let sine = self.intrinsic(Intrinsic::SIN, Flags::NONE, second, args)?;
                [sine, self.intrinsic(Intrinsic::COS, Flags::NONE, second, args)?]
            }
            (_, &[a, b]) => int::with_overflow(id, a.bits, b.bits)?,
            _ => return None,
        };
        Some(pair.map(|lane| lane.poisoned_by(args)))
    }

    /// Takes the operations up to the next call of this for one instruction, with one flag or another. The source then
    /// takes its liberties once for all of them, which leaves fewer choices to guess.
    pub fn start_instruction(&mut self) {
        self.instruction += 1;
        self.is_consistent = self.side == Side::Source;
    }

    /// How many choices it has made.
    pub fn choice_count(&self) -> u32 {
        self.choices
    }

    /// A new choice of this side.
    pub fn choose(&mut self, kind: ChoiceKind, width: u32, subject: Term<'t>) -> Term<'t> {
        if self.is_plain && kind != ChoiceKind::Undef {
            return self.terms.int(width, 0);
        }
        // What is chosen about an `undef` is chosen anew with it.
        let kind = if subject.taint().undef && kind != ChoiceKind::Frozen { ChoiceKind::Undef } else { kind };
        let choice = Choice { side: self.side, kind, subject };
        if self.is_consistent && matches!(kind, ChoiceKind::Liberty | ChoiceKind::Nan) {
            return self.terms.choice((kind, subject, self.instruction), width, choice);
        }
        self.choices += 1;
        self.terms.choice(self.choices, width, choice)
    }

    /// The bits of an `undef`. Pass a value that holds them through [`Self::another_use`] for each use.
    pub fn undef(&mut self, width: u32) -> Term<'t> {
        self.choose(ChoiceKind::Undef, width, self.terms.int(width, 0))
    }

    /// A value as one more use sees it: each `undef` in it is chosen anew.
    pub fn another_use(&mut self, value: Lane<'t>) -> Lane<'t> {
        self.choose_again(value, ChoiceKind::Undef, &mut Rewriter::default())
    }

    /// The same for all the lanes of a value. Those that depend on one `undef` see one choice of it.
    pub fn another_use_of_all(&mut self, lanes: &mut [Lane<'t>]) {
        let mut rewriter = Rewriter::default();
        lanes.iter_mut().for_each(|lane| *lane = self.choose_again(*lane, ChoiceKind::Undef, &mut rewriter));
    }

    /// Fixes one choice of each `undef` that the lanes of a value depend on, which is half of a `freeze`.
    pub fn fix_undefs(&mut self, lanes: &mut [Lane<'t>]) {
        let mut rewriter = Rewriter::default();
        lanes.iter_mut().for_each(|lane| *lane = self.choose_again(*lane, ChoiceKind::Frozen, &mut rewriter));
    }

    fn choose_again(&mut self, value: Lane<'t>, kind: ChoiceKind, rewriter: &mut Rewriter<'t>) -> Lane<'t> {
        value.map_terms(|term| {
            let again = |part: Term<'t>| match part.as_choice() {
                Some(old) => self.choose(kind, part.width(), old.subject),
                None => part,
            };
            rewriter.rewrite(term, |part| part.taint().undef, again)
        })
    }

    /// `freeze`
    pub fn freeze(&mut self, value: Lane<'t>) -> Lane<'t> {
        let value = self.choose_again(value, ChoiceKind::Frozen, &mut Rewriter::default());
        if value.poison.is_false() {
            return value;
        }
        let any = value.with_bits(self.choose(ChoiceKind::Frozen, value.bits.width(), value.bits));
        Lane { poison: self.terms.bool(false), ..Lane::select(value.poison, any, value) }
    }

    /// Whether a value is poison, or two uses of it can differ.
    pub fn is_ill_defined(&mut self, value: Lane<'t>) -> Term<'t> {
        value.poison | self.another_use(value).bits.ne(value.bits)
    }

    /// Makes the behaviour undefined if `condition` holds.
    pub fn undefined_if(&mut self, condition: Term<'t>) {
        self.undefined = self.undefined | condition;
    }

    fn mode(&self, format: FloatFormat) -> DenormalMode {
        if format == FloatFormat::Single { self.single_denormals } else { self.denormals }
    }
}
