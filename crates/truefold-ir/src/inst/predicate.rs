//! The predicates of `icmp` and `fcmp`.

use std::cmp::Ordering;

/// A compare's predicate, numbered as in bitcode.
///
/// The number of a floating-point predicate is a set of outcomes: 1 equal, 2 greater, 4 less, 8 unordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(u8)]
#[expect(missing_docs, reason = "each is the predicate that it spells; those that begin with F are fcmp's")]
pub enum Predicate {
    FFalse,
    FOeq,
    FOgt,
    FOge,
    FOlt,
    FOle,
    FOne,
    FOrd,
    FUno,
    FUeq,
    FUgt,
    FUge,
    FUlt,
    FUle,
    FUne,
    FTrue,
    Eq = 32,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

use Predicate::*;

impl Predicate {
    /// The predicates of `icmp`.
    pub const INT: [Self; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
    /// The predicates of `fcmp`, by number.
    pub const FLOAT: [Self; 16] =
        [FFalse, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne, FTrue];

    /// The outcome that the operands are equal.
    pub const EQUAL: u8 = 1;
    /// The outcome that the first operand is greater.
    pub const GREATER: u8 = 2;
    /// The outcome that the first operand is less.
    pub const LESS: u8 = 4;
    /// The outcome that an operand is a NaN.
    pub const UNORDERED: u8 = 8;

    /// The predicate with this number.
    #[inline]
    pub fn from_code(code: u64) -> Option<Self> {
        let code = usize::try_from(code).ok()?;
        Self::FLOAT.get(code).or_else(|| Self::INT.get(code.checked_sub(Eq as usize)?)).copied()
    }

    /// The spelling in the text form.
    pub fn keyword(self) -> &'static str {
        const INT: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
        const FLOAT: [&str; 16] = [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
            "true",
        ];
        if self.is_int() { INT[self as usize - Eq as usize] } else { FLOAT[self as usize] }
    }

    /// The `icmp` predicate that is spelled `word`.
    pub fn int_from_keyword(word: &[u8]) -> Option<Self> {
        Self::INT.into_iter().find(|p| p.keyword().as_bytes() == word)
    }

    /// The `fcmp` predicate that is spelled `word`.
    pub fn float_from_keyword(word: &[u8]) -> Option<Self> {
        Self::FLOAT.into_iter().find(|p| p.keyword().as_bytes() == word)
    }

    /// Whether it is a predicate of `icmp`.
    #[inline]
    pub fn is_int(self) -> bool {
        self >= Eq
    }

    /// `eq` or `ne`.
    #[inline]
    pub fn is_equality(self) -> bool {
        matches!(self, Eq | Ne)
    }

    /// Whether it orders integers as signed.
    #[inline]
    pub fn is_signed(self) -> bool {
        self >= Sgt
    }

    /// Whether it orders integers as unsigned.
    #[inline]
    pub fn is_unsigned(self) -> bool {
        (Ugt..=Ule).contains(&self)
    }

    /// The set of outcomes for which it is true.
    #[inline]
    pub fn outcomes(self) -> u8 {
        if self.is_int() { [1, 6, 2, 3, 4, 5, 2, 3, 4, 5][self as usize - Eq as usize] } else { self as u8 }
    }

    /// The `icmp` predicate that is true for a set of outcomes, unless that is none or all of them.
    #[inline]
    pub fn int_from_outcomes(outcomes: u8, signed: bool) -> Option<Self> {
        let table = if signed { [Eq, Sgt, Sge, Slt, Sle, Ne] } else { [Eq, Ugt, Uge, Ult, Ule, Ne] };
        table.get(usize::from(outcomes).wrapping_sub(1)).copied()
    }

    #[inline]
    fn with_outcomes(self, outcomes: u8) -> Self {
        if self.is_int() {
            Self::int_from_outcomes(outcomes & 7, self.is_signed()).unwrap_or(self)
        } else {
            Self::FLOAT[usize::from(outcomes & 15)]
        }
    }

    /// Whether it is true of operands that compare so; `None` is unordered.
    #[inline]
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        self.outcomes() & Self::outcome(ordering) != 0
    }

    /// The outcome of a comparison, as in [`Self::outcomes`].
    #[inline]
    pub fn outcome(ordering: Option<Ordering>) -> u8 {
        match ordering {
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            Some(Ordering::Less) => Self::LESS,
            None => Self::UNORDERED,
        }
    }

    /// Whether it is true of equal operands.
    #[inline]
    pub fn holds_when_equal(self) -> bool {
        self.outcomes() & Self::EQUAL != 0
    }

    /// The predicate that is true exactly when this one is false.
    #[inline]
    pub fn inverse(self) -> Self {
        self.with_outcomes(!self.outcomes())
    }

    /// The predicate that says the same of exchanged operands.
    #[inline]
    pub fn swapped(self) -> Self {
        let set = self.outcomes();
        self.with_outcomes(set & !6 | (set & Self::GREATER) << 1 | (set & Self::LESS) >> 1)
    }

    fn is_order(self) -> bool {
        matches!(self.outcomes() & 6, Self::GREATER | Self::LESS)
    }

    /// `lt` for `le` and `gt` for `ge`; any other predicate itself.
    #[inline]
    pub fn strict(self) -> Self {
        if self.is_order() { self.with_outcomes(self.outcomes() & !Self::EQUAL) } else { self }
    }

    /// `le` for `lt` and `ge` for `gt`; any other predicate itself.
    #[inline]
    pub fn non_strict(self) -> Self {
        if self.is_order() { self.with_outcomes(self.outcomes() | Self::EQUAL) } else { self }
    }

    /// The signed or unsigned form of an integer order; any other predicate itself.
    #[inline]
    pub fn with_signedness(self, signed: bool) -> Self {
        Self::int_from_outcomes(self.outcomes(), signed).filter(|_| self.is_int()).unwrap_or(self)
    }
}

/// A predicate together with its compare's `samesign` flag.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The predicate as written.
    pub predicate: Predicate,
    /// Whether the compare is poison for operands of different signs.
    pub samesign: bool,
}

impl Comparison {
    /// Whether the compare may be read as `predicate`: `samesign ult` is also `slt`.
    #[inline]
    pub fn is(self, predicate: Predicate) -> bool {
        self.predicate == predicate
            || self.samesign && self.predicate.with_signedness(predicate.is_signed()) == predicate
    }

    /// The comparison that is true exactly when this one is false.
    #[inline]
    pub fn inverse(self) -> Self {
        Self { predicate: self.predicate.inverse(), ..self }
    }

    /// The comparison that says the same of exchanged operands.
    #[inline]
    pub fn swapped(self) -> Self {
        Self { predicate: self.predicate.swapped(), ..self }
    }
}

impl From<Predicate> for Comparison {
    #[inline]
    fn from(predicate: Predicate) -> Self {
        Self { predicate, samesign: false }
    }
}

impl PartialEq<Predicate> for Comparison {
    #[inline]
    fn eq(&self, predicate: &Predicate) -> bool {
        self.is(*predicate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverse_and_swapped_mean_what_they_say() {
        let orderings = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
        for p in Predicate::INT.into_iter().chain(Predicate::FLOAT) {
            assert_eq!(Predicate::from_code(p as u64), Some(p));
            assert_eq!((p.inverse().is_signed(), p.swapped().is_signed()), (p.is_signed(), p.is_signed()));
            for ordering in orderings.into_iter().filter(|o| o.is_some() || !p.is_int()) {
                assert_ne!(p.inverse().holds(ordering), p.holds(ordering));
                assert_eq!(p.swapped().holds(ordering.map(Ordering::reverse)), p.holds(ordering));
            }
        }
    }

    #[test]
    fn samesign_joins_signed_and_unsigned() {
        let flagged = Comparison { predicate: Ult, samesign: true };
        assert!(flagged == Slt && flagged == Ult && flagged != Sle);
        assert!(Comparison::from(Ult) != Slt);
    }
}
