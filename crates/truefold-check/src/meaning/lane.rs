//! A scalar, or one lane of a vector.

use truefold_ir::Type;

use crate::term::{Number, Term};

/// A scalar value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane<'t> {
    /// Its bits, which mean nothing if it is poison. A pointer's are its address.
    pub bits: Term<'t>,
    /// Whether it is poison.
    pub poison: Term<'t>,
    pub kind: Kind<'t>,
}

/// What a lane has besides its bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind<'t> {
    Int,
    /// The same number, but a NaN may be any other NaN. Arithmetic reads this, and so does not depend on the choice
    /// of earlier payloads.
    Float(Number<'t>),
    /// The object that it may access.
    Pointer(Term<'t>),
}

impl<'t> Lane<'t> {
    /// An integer that is not poison.
    pub fn int(bits: Term<'t>) -> Self {
        Self { bits, poison: bits.terms().bool(false), kind: Kind::Int }
    }

    /// A floating-point number that is not poison.
    pub fn float(number: Number<'t>) -> Self {
        Self { kind: Kind::Float(number), ..Self::int(number.bits) }
    }

    /// A floating-point number if `ty` is such a type, and otherwise an integer.
    pub fn of_type(ty: Type, bits: Term<'t>, poison: Term<'t>) -> Self {
        Self { bits, poison, kind: ty.float_format().map_or(Kind::Int, |format| Kind::Float(bits.as_number(format))) }
    }

    /// The same kind of value with other bits.
    pub fn with_bits(self, bits: Term<'t>) -> Self {
        let kind = if let Kind::Float(number) = self.kind { Kind::Float(number.with_bits(bits)) } else { self.kind };
        Self { bits, kind, ..self }
    }

    /// The number that it is, but for the bits of a NaN.
    pub fn number(self) -> Option<Number<'t>> {
        if let Kind::Float(number) = self.kind { Some(number) } else { None }
    }

    pub fn poisoned_if(self, condition: Term<'t>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }

    /// The same, but poison if any of the others is.
    pub fn poisoned_by(self, others: &[Self]) -> Self {
        self.poisoned_if(self.bits.terms().any(others.iter().map(|other| other.poison)))
    }

    /// `yes` if the condition holds, and otherwise `no`.
    pub fn select(condition: Term<'t>, yes: Self, no: Self) -> Self {
        let kind = match (yes.kind, no.kind) {
            (Kind::Float(yes), Kind::Float(no)) => Kind::Float(no.unless(condition, yes)),
            (Kind::Pointer(yes), Kind::Pointer(no)) => Kind::Pointer(condition.ite(yes, no)),
            _ => Kind::Int,
        };
        Self { bits: condition.ite(yes.bits, no.bits), poison: condition.ite(yes.poison, no.poison), kind }
    }

    /// Replaces each of its terms.
    pub fn map_terms(self, mut replace: impl FnMut(Term<'t>) -> Term<'t>) -> Self {
        let kind = match self.kind {
            Kind::Int => Kind::Int,
            Kind::Float(number) => Kind::Float(number.with_bits(replace(number.bits))),
            Kind::Pointer(object) => Kind::Pointer(replace(object)),
        };
        Self { bits: replace(self.bits), poison: replace(self.poison), kind }
    }

    /// Whether `target` may stand for this number.
    pub fn is_refined_by(self, target: Self) -> Term<'t> {
        self.poison | (!target.poison & self.bits.eq(target.bits))
    }
}
