//! Intervals that may wrap round: exactly the sets that one `icmp` with a constant, after an `add`, can test.

use truefold_ir::Int;

use super::{Known, Relation};

/// A run of integers of any width, counting upwards and wrapping from the greatest unsigned value to zero.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Range {
    /// No integer.
    Empty,
    /// Every integer.
    Full,
    /// From the first up to the second, which is left out and differs from the first.
    Run(Int, Int),
}

impl Range {
    /// From `start` up to `end`, which is left out. If they are equal it is empty.
    #[inline(always)]
    pub fn new(start: Int, end: Int) -> Self {
        if start == end { Self::Empty } else { Self::Run(start, end) }
    }

    /// From `first` to `last`, both included.
    #[inline]
    pub fn inclusive(first: Int, last: &Int) -> Self {
        Self::new(last + Int::one(last.width()), first).complement()
    }

    /// The integers that stand in `predicate`, which is that of some `icmp`, to `bound`.
    pub fn satisfying(predicate: Relation, bound: &Int) -> Self {
        let width = bound.width();
        match predicate {
            Relation::EQ => Self::inclusive(bound.clone(), bound),
            Relation::ULT => Self::new(Int::zero(width), bound.clone()),
            Relation::SLT => Self::new(Int::signed_min(width), bound.clone()),
            Relation::ULE => Self::inclusive(Int::zero(width), bound),
            Relation::SLE => Self::inclusive(Int::signed_min(width), bound),
            Relation::NE | Relation::UGE | Relation::SGE | Relation::UGT | Relation::SGT => {
                Self::satisfying(!predicate, bound).complement()
            }
            _ => unreachable!("{predicate:?} is no predicate"),
        }
    }

    /// A predicate, a bound and an offset such that `x` is a member exactly if `x + offset` stands in the predicate
    /// to the bound. The offset is zero if it can be. Empty and full ranges need no compare.
    pub fn as_compare(&self) -> Option<(Relation, Int, Int)> {
        let Self::Run(start, end) = self else { return None };
        let (zero, one) = (Int::zero(start.width()), Int::one(start.width()));
        Some(match end - start {
            size if size.is_one() => (Relation::EQ, start.clone(), zero),
            size if size.is_all_ones() => (Relation::NE, end.clone(), zero),
            _ if start.is_signed_min() => (Relation::SLT, end.clone(), zero),
            _ if start.is_zero() => (Relation::ULT, end.clone(), zero),
            _ if end.is_signed_min() => (Relation::SGT, start - one, zero),
            _ if end.is_zero() => (Relation::UGT, start - one, zero),
            size => (Relation::ULT, size, -start),
        })
    }

    /// The integers that are not members.
    pub fn complement(self) -> Self {
        match self {
            Self::Empty => Self::Full,
            Self::Full => Self::Empty,
            Self::Run(start, end) => Self::Run(end, start),
        }
    }

    /// Every member plus `offset`.
    pub fn shifted(self, offset: &Int) -> Self {
        match self {
            Self::Run(start, end) => Self::Run(start + offset, end + offset),
            other => other,
        }
    }

    /// Whether `value` is a member.
    pub fn contains(&self, value: &Int) -> bool {
        match self {
            Self::Run(start, end) => (value - start).ult(&(end - start)),
            other => *other == Self::Full,
        }
    }

    /// Whether the two have a member in common.
    pub fn intersects(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Run(start, _), Self::Run(other_start, _)) => self.contains(other_start) || other.contains(start),
            _ => *self != Self::Empty && *other != Self::Empty,
        }
    }

    /// Whether every member of `other` is one of this.
    pub fn includes(&self, other: &Self) -> bool {
        !other.intersects(&self.clone().complement())
    }

    /// The members of both, if they are one run.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            _ if self.includes(other) => Some(other.clone()),
            _ if other.includes(self) => Some(self.clone()),
            (Self::Run(a, b), Self::Run(c, d)) => match (self.contains(c), other.contains(a)) {
                (true, true) => None,
                (true, false) => Some(Self::new(c.clone(), b.clone())),
                (false, true) => Some(Self::new(a.clone(), d.clone())),
                (false, false) => Some(Self::Empty),
            },
            _ => unreachable!("an empty or full range includes the other or is included in it"),
        }
    }

    /// The members of either, if they are one run.
    pub fn union(&self, other: &Self) -> Option<Self> {
        Some(self.clone().complement().intersection(&other.clone().complement())?.complement())
    }
}

impl Known {
    /// The integers from `start` up to `end`, which is left out. If they are equal, every integer.
    pub fn from_run(width: u32, start: u128, end: u128) -> Self {
        let any = Self::any(width);
        let (first, last) = (start & any.umax, end.wrapping_sub(1) & any.umax);
        let (umin, umax) = if first <= last { (first, last) } else { (any.umin, any.umax) };
        let (first, last) = (any.signed(first), any.signed(last));
        let (smin, smax) = if first <= last { (first, last) } else { (any.smin, any.smax) };
        Self { umin, umax, smin, smax, ..any }.reduced()
    }

    /// The shorter of the two intervals.
    pub fn range(&self) -> Range {
        if self.is_empty() {
            Range::Empty
        } else if self.umax - self.umin <= self.smax.abs_diff(self.smin) {
            Range::inclusive(self.int(self.umin), &self.int(self.umax))
        } else {
            Range::inclusive(self.int(self.smin as u128), &self.int(self.smax as u128))
        }
    }
}
