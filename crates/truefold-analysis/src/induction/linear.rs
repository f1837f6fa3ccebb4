//! Sums of multiples of values.

use smallvec::{SmallVec, smallvec};
use truefold_ir::Value;

/// A longer sum is of no use to a proof, and too dear to compute.
const MAX_TERMS: usize = 6;

/// A number that a sum does not look into.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Atom {
    /// How often the loop has gone round: zero in its first iteration.
    Iteration,
    /// An integer or an address that the loop does not change.
    Invariant {
        /// The value.
        value: Value,
        /// Its number of bits.
        width: u8,
        /// Whether its highest bit counts as negative.
        signed: bool,
    },
}

/// `constant + factor * atom + ...`, in integers that do not wrap. Whatever would overflow gives `None`.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// The constant.
    pub constant: i128,
    /// Each atom once, with a factor that is not zero, in the order in which they were met.
    pub terms: SmallVec<[(Atom, i128); 2]>,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl From<Atom> for Linear {
    fn from(atom: Atom) -> Self {
        Self { constant: 0, terms: smallvec![(atom, 1)] }
    }
}

impl Linear {
    /// The number, if the sum has no terms.
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The factor of an atom.
    pub fn factor(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    /// What each iteration adds.
    pub fn step(&self) -> i128 {
        self.factor(Atom::Iteration)
    }

    /// The sum in the first iteration.
    pub fn start(&self) -> Self {
        let terms = self.terms.iter().copied().filter(|term| term.0 != Atom::Iteration).collect();
        Self { constant: self.constant, terms }
    }

    /// `self + factor * other`
    pub fn plus_times(mut self, factor: i128, other: &Self) -> Option<Self> {
        self.constant = self.constant.checked_add(factor.checked_mul(other.constant)?)?;
        for &(atom, own) in &other.terms {
            self.add_term(atom, factor.checked_mul(own)?)?;
        }
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    fn add_term(&mut self, atom: Atom, factor: i128) -> Option<()> {
        match self.terms.iter_mut().find(|term| term.0 == atom) {
            Some(term) => term.1 = term.1.checked_add(factor)?,
            None => self.terms.push((atom, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
        Some(())
    }

    /// `self - other`
    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.clone().plus_times(-1, other)
    }

    /// `self + constant`
    pub fn plus(mut self, constant: i128) -> Option<Self> {
        self.constant = self.constant.checked_add(constant)?;
        Some(self)
    }

    /// `factor * self`
    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus_times(factor, self)
    }

    /// `self / divisor`, if that divides the constant and each factor.
    pub fn divided(&self, divisor: i128) -> Option<Self> {
        let part = |number: i128| (number % divisor == 0).then_some(number / divisor);
        let terms = self.terms.iter().map(|&(atom, factor)| Some((atom, part(factor)?))).collect::<Option<_>>()?;
        Some(Self { constant: part(self.constant)?, terms })
    }

    /// The simplest sum that has the same lowest bits, of which there are at most 64.
    pub fn wrapped(&self, bits: u32) -> Self {
        let reduce = |number: i128| number << (128 - bits) >> (128 - bits);
        let mut sum = Self::from(reduce(self.constant));
        for &(mut atom, factor) in &self.terms {
            if let Atom::Invariant { width, signed, .. } = &mut atom {
                *signed |= u32::from(*width) >= bits;
            }
            let old = sum.factor(atom);
            sum.add_term(atom, reduce(old.wrapping_add(factor)) - old);
        }
        sum
    }
}
