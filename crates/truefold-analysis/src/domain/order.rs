//! How two integers compare, and what a comparison says about them. Operands are never empty.

use super::Known;

bitflags::bitflags! {
    /// A set of the five ways in which two integers can stand to each other.
    ///
    /// Every `icmp` predicate is such a set, so one implies another exactly when it is a subset.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Relation: u8 {
        /// Equal.
        const EQ = 1;
        /// Less, with the same sign.
        const LESS = 2;
        /// Greater, with the same sign.
        const GREATER = 4;
        /// Only the left is negative.
        const LEFT_NEGATIVE = 8;
        /// Only the right is negative.
        const RIGHT_NEGATIVE = 16;
    }
}

impl Relation {
    /// `ult`
    pub const ULT: Self = Self::LESS.union(Self::RIGHT_NEGATIVE);
    /// `ugt`
    pub const UGT: Self = Self::GREATER.union(Self::LEFT_NEGATIVE);
    /// `slt`
    pub const SLT: Self = Self::LESS.union(Self::LEFT_NEGATIVE);
    /// `sgt`
    pub const SGT: Self = Self::GREATER.union(Self::RIGHT_NEGATIVE);
    /// `ule`
    pub const ULE: Self = Self::UGT.complement();
    /// `uge`
    pub const UGE: Self = Self::ULT.complement();
    /// `sle`
    pub const SLE: Self = Self::SGT.complement();
    /// `sge`
    pub const SGE: Self = Self::SLT.complement();
    /// `ne`
    pub const NE: Self = Self::EQ.complement();
    /// Where a `samesign` compare is not poison.
    pub const SAME_SIGN: Self = Self::EQ.union(Self::LESS).union(Self::GREATER);

    /// How the right operand stands to the left.
    #[inline]
    pub fn swapped(self) -> Self {
        let bits = self.bits();
        Self::from_bits_retain(bits & 1 | (bits & 0b01010) << 1 | (bits & 0b10100) >> 1)
    }

    /// Whether `predicate` holds of operands that stand in this relation, if that settles it.
    #[inline]
    pub fn decides(self, predicate: Self) -> Option<bool> {
        if predicate.contains(self) { Some(true) } else { (!predicate.intersects(self)).then_some(false) }
    }

    /// How `a` stands to `c`, if it stands to `b` in this relation and `b` stands to `c` in `next`.
    pub fn then(self, next: Self) -> Self {
        let both = self | next;
        let chain = |order: Self| match (order | Self::EQ).contains(both) {
            true if (self & next).contains(Self::EQ) => order | Self::EQ,
            true => order,
            false => Self::all(),
        };
        match (self, next) {
            (Self::EQ, other) | (other, Self::EQ) => other,
            _ => chain(Self::ULT) & chain(Self::UGT) & chain(Self::SLT) & chain(Self::SGT),
        }
    }
}

impl Known {
    /// The ways in which a member can stand to a member of `other`.
    #[inline]
    pub fn relation(&self, other: &Self) -> Relation {
        let unless = |excluded: bool, relation: Relation| if excluded { !relation } else { Relation::all() };
        let apart = self.differs_in_a_bit(other)
            || self.umax < other.umin
            || other.umax < self.umin
            || self.smax < other.smin
            || other.smax < self.smin
            || self.single_bit && other.ones & other.ones.wrapping_sub(1) != 0;
        unless(apart, Relation::EQ)
            & unless(self.umin >= other.umax, Relation::ULT)
            & unless(self.umax <= other.umin, Relation::UGT)
            & unless(self.smin >= other.smax, Relation::SLT)
            & unless(self.smax <= other.smin, Relation::SGT)
            & unless(self.smin >= 0 || other.smax < 0, Relation::LEFT_NEGATIVE)
            & unless(self.smax < 0 || other.smin >= 0, Relation::RIGHT_NEGATIVE)
    }

    /// The members that stand in `relation` to some member of `other`.
    pub fn constrained(&self, relation: Relation, other: &Self) -> Self {
        let relation = relation & self.relation(other);
        if relation.is_empty() {
            return Self::empty(self.width);
        }
        if relation == Relation::EQ {
            return self.meet(other);
        }
        let strict = !relation.contains(Relation::EQ);
        let mut result = *self;
        if !relation.intersects(Relation::UGT) {
            result.umax = result.umax.min(other.umax.saturating_sub(strict.into()));
        }
        if !relation.intersects(Relation::ULT) {
            result.umin = result.umin.max(other.umin.saturating_add(strict.into()));
        }
        if !relation.intersects(Relation::SGT) {
            result.smax = result.smax.min(other.smax.saturating_sub(strict.into()));
        }
        if !relation.intersects(Relation::SLT) {
            result.smin = result.smin.max(other.smin.saturating_add(strict.into()));
        }
        if strict && other.constant().is_some() {
            result.umin = result.umin.saturating_add((result.umin == other.umin).into());
            result.umax = result.umax.saturating_sub((result.umax == other.umin).into());
            result.smin = result.smin.saturating_add((result.smin == other.smin).into());
            result.smax = result.smax.saturating_sub((result.smax == other.smin).into());
        }
        result.reduced()
    }

    /// Whichever of the two stands in `order` to the other: `ULE` gives `llvm.umin`, `SGE` gives `llvm.smax`.
    pub fn extreme(&self, other: &Self, order: Relation) -> Self {
        self.constrained(order, other).join(&other.constrained(order, self))
    }
}
