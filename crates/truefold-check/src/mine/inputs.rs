//! Inputs that tell expressions apart.
//!
//! Random words almost never make `(x >> 8) + 3 == 70` true. So an input starts out random, and is then steered: a part
//! of the expression is picked, and the value that it should have is pushed back through its operands to a variable.

use fastrand::Rng;
use truefold_ir::Opcode;
use truefold_rules::OperatorKind;

use super::term::{Kind, Term, Word, mask};

pub(super) const MAX_VARIABLES: usize = 4;
pub(super) type Input = [Word; MAX_VARIABLES];

/// A word of the kinds that programs have: small, near a power of two, or any.
pub(super) fn likely_word(rng: &mut Rng, width: u32) -> u64 {
    let bit = 1u64 << rng.u32(..width);
    let word = match rng.u8(..10) {
        0 | 1 => rng.u64(..3),
        2 => rng.u64(..=u64::from(width)),
        3 => bit,
        4 => bit - 1,
        5 => (1 << (width - 1)) - rng.u64(..2),
        6 => rng.u64(..) & (bit - 1),
        _ => rng.u64(..),
    };
    (if rng.u8(..4) == 0 { word.wrapping_neg() } else { word }) & mask(width)
}

/// Makes inputs for one pattern.
pub(super) struct Inputs<'t> {
    pattern: &'t Term,
    parts: Vec<&'t Term>,
    rng: Rng,
}

impl<'t> Inputs<'t> {
    pub fn new(pattern: &'t Term) -> Self {
        let mut parts = pattern.parts();
        parts.retain(|part| part.variables() != 0);
        Self { pattern, parts, rng: Rng::with_seed(1) }
    }

    pub fn next(&mut self, symbols: &[u64]) -> Input {
        let mut input = [Some(0); _];
        for part in &self.parts {
            if let Kind::Variable(index) = part.kind {
                input[index] = Some(likely_word(&mut self.rng, part.width));
            }
        }
        for _ in 0..self.rng.u8(..4) {
            let part = self.parts[self.rng.usize(..self.parts.len())];
            let wanted = likely_word(&mut self.rng, part.width);
            self.steer(part, wanted, &mut input, symbols);
        }
        input
    }

    /// Whether `result` gives the pattern's value on `count` inputs, some with poison. `None` if the pattern has none.
    pub fn agree(&mut self, result: &Term, symbols: &[u64], count: usize) -> Option<bool> {
        let mut verdict = None;
        for round in 0..count {
            let mut input = self.next(symbols);
            if round % 4 == 3 {
                input[self.rng.usize(..MAX_VARIABLES)] = None;
            }
            match self.pattern.evaluate(&input, symbols) {
                None if verdict.is_none() && round > count / 4 => break,
                None => {}
                value if value == result.evaluate(&input, symbols) => verdict = Some(true),
                _ => return Some(false),
            }
        }
        verdict
    }

    /// Changes a variable so that `term` is likely to be `wanted`.
    fn steer(&mut self, term: &Term, wanted: u64, input: &mut Input, symbols: &[u64]) -> Option<()> {
        use {Opcode::*, OperatorKind as K};
        let wanted = wanted & mask(term.width);
        let (op, args) = match &term.kind {
            Kind::Variable(index) => return input[*index].replace(wanted).map(drop),
            Kind::Apply(op, _, args) => (*op, args),
            _ => return None,
        };
        let mut side = self.rng.usize(..args.len());
        if args[side].variables() == 0 {
            side = args.iter().position(|arg| arg.variables() != 0)?;
        }
        let own = args[side].evaluate(input, symbols).unwrap_or(0);
        let other = if args.len() == 2 { args[1 - side].evaluate(input, symbols)? } else { 0 };
        let next = match (op, side) {
            (K::Opcode(Add), _) => wanted.wrapping_sub(other),
            (K::Opcode(Sub), 0) => wanted.wrapping_add(other),
            (K::Opcode(Sub), _) => other.wrapping_sub(wanted),
            (K::Opcode(Xor), _) => wanted ^ other,
            (K::Opcode(And | Or), _) if term.width == 1 => wanted,
            (K::Opcode(And), _) => wanted & other | own & !other,
            (K::Opcode(Or), _) => wanted & !other | own & other,
            (K::Opcode(Mul), _) => wanted.checked_div(other)?,
            (K::Opcode(UDiv | SDiv), 0) => wanted.wrapping_mul(other).wrapping_sub(self.rng.u64(..2)),
            (K::Opcode(Shl), 0) => wanted >> (other % 64),
            (K::Opcode(LShr | AShr), 0) => (wanted << (other % 64)).wrapping_sub(self.rng.u64(..2)),
            (K::Opcode(Shl | LShr | AShr), _) => self.rng.u64(..u64::from(term.width)),
            (K::Opcode(Trunc), _) => wanted | own & !mask(term.width),
            (K::Compare(_) | K::Intrinsic(_), _) if args.len() == 2 => {
                other.wrapping_add_signed([0, 0, 1, -1][self.rng.usize(..4)])
            }
            _ => wanted,
        };
        self.steer(&args[side], next, input, symbols)
    }
}
