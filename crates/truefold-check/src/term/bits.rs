//! Integer operations on terms.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use truefold_ir::Int;

use super::{Op, Term};

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl $trait for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.terms.build(Op::Not, self.width(), &[self])
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl Term<'_> {
    /// An operation whose result is as wide as its operands.
    pub fn binary(self, op: Op, other: Self) -> Self {
        debug_assert_eq!(self.width(), other.width());
        self.terms.build(op, self.width(), &[self, other])
    }

    pub(super) fn compare(self, op: Op, other: Self) -> Self {
        debug_assert_eq!(self.width(), other.width());
        self.terms.build(op, 1, &[self, other])
    }

    pub fn shl(self, amount: Self) -> Self {
        self.binary(Op::Shl, amount)
    }

    pub fn lshr(self, amount: Self) -> Self {
        self.binary(Op::LShr, amount)
    }

    /// A shift to the right that copies the sign if `signed`.
    pub fn shr(self, amount: Self, signed: bool) -> Self {
        self.binary(if signed { Op::AShr } else { Op::LShr }, amount)
    }

    pub fn eq(self, other: Self) -> Self {
        self.compare(Op::Eq, other)
    }

    pub fn ne(self, other: Self) -> Self {
        !self.eq(other)
    }

    pub fn is_zero(self) -> Self {
        self.eq(self.like(0))
    }

    pub fn less(self, other: Self, signed: bool) -> Self {
        self.compare(if signed { Op::Slt } else { Op::Ult }, other)
    }

    pub fn ult(self, other: Self) -> Self {
        self.less(other, false)
    }

    pub fn ule(self, other: Self) -> Self {
        !other.ult(self)
    }

    pub fn min(self, other: Self, signed: bool) -> Self {
        let (a, b) = if self.id < other.id { (self, other) } else { (other, self) };
        a.less(b, signed).ite(a, b)
    }

    pub fn max(self, other: Self, signed: bool) -> Self {
        let (a, b) = if self.id < other.id { (self, other) } else { (other, self) };
        a.less(b, signed).ite(b, a)
    }

    /// `yes` if this holds, and otherwise `no`.
    pub fn ite(self, yes: Self, no: Self) -> Self {
        debug_assert_eq!((self.width(), yes.width()), (1, no.width()));
        self.terms.build(Op::Ite, yes.width(), &[self, yes, no])
    }

    /// These bits above those of `low`.
    pub fn concat(self, low: Self) -> Self {
        self.terms.build(Op::Concat, self.width() + low.width(), &[self, low])
    }

    /// The parts in one term, the first lowest. The tree is balanced, which keeps [`Self::extract`] shallow.
    pub fn join(parts: &[Self]) -> Self {
        match parts.split_at(parts.len() / 2) {
            ([], [only]) => *only,
            (low, high) => Self::join(high).concat(Self::join(low)),
        }
    }

    pub fn extract(self, start: u32, width: u32) -> Self {
        debug_assert!(width > 0 && start + width <= self.width());
        self.terms.build(Op::Extract(start), width, &[self])
    }

    pub fn bit(self, index: u32) -> Self {
        self.extract(index, 1)
    }

    pub fn sign(self) -> Self {
        self.bit(self.width() - 1)
    }

    pub fn trunc(self, width: u32) -> Self {
        self.extract(0, width)
    }

    pub fn zext(self, width: u32) -> Self {
        if width == self.width() { self } else { self.terms.int(width - self.width(), 0).concat(self) }
    }

    pub fn sext(self, width: u32) -> Self {
        self.terms.build(Op::SExt, width, &[self])
    }

    /// Truncated or extended to `width`.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        match (width <= self.width(), signed) {
            (true, _) => self.trunc(width),
            (false, true) => self.sext(width),
            (false, false) => self.zext(width),
        }
    }

    /// Whether its value needs no more than `width` bits.
    pub fn fits(self, width: u32, signed: bool) -> Self {
        match self.width().saturating_sub(width) {
            0 => self.terms.bool(true),
            _ if signed => self.trunc(width).sext(self.width()).eq(self),
            spare => self.extract(width, spare).is_zero(),
        }
    }

    /// The least signed value of its width.
    pub fn signed_min(self) -> Self {
        self.terms.constant(Int::signed_min(self.width()))
    }

    /// Whether `op`, which adds, subtracts or multiplies, wraps.
    pub fn overflows(self, op: Op, other: Self, signed: bool) -> Self {
        let width = self.width();
        match (op, signed) {
            (Op::Add, false) if self.is_false() || other.is_false() => self.terms.bool(false),
            (Op::Add, false) => (self + other).ult(if self.id < other.id { self } else { other }),
            (Op::Sub, false) => self.ult(other),
            (Op::Add, true) => self.sign().eq(other.sign()) & (self + other).sign().ne(self.sign()),
            (Op::Sub, true) => self.sign().ne(other.sign()) & (self - other).sign().ne(self.sign()),
            _ => !(self.resize(2 * width, signed) * other.resize(2 * width, signed)).fits(width, signed),
        }
    }

    /// Whether it lies in the range from `start` up to `end`, which may wrap.
    pub fn in_range(self, start: &Int, end: &Int) -> Self {
        (self - self.terms.constant(start.clone())).ult(self.terms.constant(end - start))
    }

    /// Its pieces of `size` bits in the opposite order.
    pub fn reverse(self, size: u32) -> Self {
        let pieces = (0..self.width() / size).rev().map(|index| self.extract(index * size, size));
        Self::join(&pieces.collect::<Vec<_>>())
    }

    /// The number of its bits that are set, in as few bits as hold it.
    pub fn count_ones(self) -> Self {
        let (width, half) = (self.width(), self.width() / 2);
        if width == 1 {
            return self;
        }
        let count = |part: Self| part.count_ones().zext(width.ilog2() + 1);
        count(self.trunc(half)) + count(self.extract(half, width - half))
    }

    /// The number of clear bits at its top or at its bottom, in as few bits as hold it.
    pub fn count_zeros(self, leading: bool) -> Self {
        let (width, half) = (self.width(), self.width() / 2);
        if width == 1 {
            return !self;
        }
        let (low, high) = (self.trunc(half), self.extract(half, width - half));
        let (near, far) = if leading { (high, low) } else { (low, high) };
        let count = |part: Self| part.count_zeros(leading).zext(width.ilog2() + 1);
        let beyond = count(far);
        near.is_zero().ite(beyond + beyond.like(near.width().into()), count(near))
    }

    /// A sum as its variable part, if it has one, and its constant part.
    pub fn split_offset(self) -> (Option<Self>, Int) {
        match (self.value(), self.op()) {
            (Some(value), _) => (None, value),
            (_, Op::Add) if let Some(offset) = self.arg(1).value() => (Some(self.arg(0)), offset),
            _ => (Some(self), Int::zero(self.width())),
        }
    }
}
