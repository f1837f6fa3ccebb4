//! Floating-point operations on terms. Whatever needs no rounding is plain logic on the bit pattern.

use truefold_ir::{Float, FloatFormat, FpClass, Predicate};

use super::{Op, Term, Terms};

/// An operation that rounds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Rem,
    Fma,
    Sqrt,
    /// Times two to the power of a signed integer, whose magnitude is less than twice the number of exponents.
    Scale,
    Integral(Round),
    /// From this format.
    Convert(FloatFormat),
    FromInt {
        signed: bool,
    },
    /// Towards zero. The result is of no use if it does not fit.
    ToInt {
        signed: bool,
    },
}

/// A direction of rounding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Round {
    Even,
    Away,
    Up,
    Down,
    Zero,
}

/// A term, read as a floating-point number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number<'t> {
    pub bits: Term<'t>,
    pub format: FloatFormat,
}

impl Terms {
    /// A floating-point constant.
    pub fn number(&self, value: Float) -> Number<'_> {
        self.constant(value.to_int_bits()).as_number(value.format())
    }
}

impl<'t> Term<'t> {
    pub fn as_number(self, format: FloatFormat) -> Number<'t> {
        Number { bits: self, format }
    }

    /// Applies an operation that gives a number of `format` to this term and the others.
    pub fn float_op(self, op: FloatOp, format: FloatFormat, others: &[Self]) -> Number<'t> {
        let build = |args: &[Self]| self.terms.build(Op::Float(op, format), format.width(), args).as_number(format);
        let signed = |magnitude: Number<'t>, sign: Self| magnitude.with_sign(sign & !magnitude.is_nan());
        let x = |format| self.as_number(format);
        match (op, others) {
            _ if !self.terms.splits_signs => build(&[&[self], others].concat()),
            (FloatOp::Mul | FloatOp::Div, &[y]) => {
                signed(build(&[x(format).abs().bits, y.as_number(format).abs().bits]), self.sign() ^ y.sign())
            }
            (FloatOp::Fma, &[y, z]) => {
                build(&[x(format).with_sign(self.sign() ^ y.sign()).bits, y.as_number(format).abs().bits, z])
            }
            (FloatOp::Convert(from), _) => signed(build(&[x(from).abs().bits]), self.sign()),
            // All NaNs give the same sum, which a solver that takes it for an unknown function must be told.
            (FloatOp::Add, &[y]) => {
                let (x, y, nan) = (x(format), y.as_number(format), x(format).like(Float::nan));
                build(&[x.bits, y.bits]).unless(x.is_nan() | y.is_nan(), nan)
            }
            (FloatOp::Scale, &[power]) => signed(build(&[x(format).abs().bits, power]), self.sign()),
            _ => build(&[&[self], others].concat()),
        }
    }
}

impl<'t> Number<'t> {
    pub fn with_bits(self, bits: Term<'t>) -> Self {
        Self { bits, ..self }
    }

    /// A constant of the same format.
    pub fn like(self, make: impl FnOnce(FloatFormat) -> Float) -> Self {
        self.bits.terms.number(make(self.format))
    }

    /// Applies an operation whose operands and result have this format.
    pub fn apply(self, op: FloatOp, others: &[Term<'t>]) -> Self {
        self.bits.float_op(op, self.format, others)
    }

    /// `other` if `condition` holds, and otherwise this.
    pub fn unless(self, condition: Term<'t>, other: Self) -> Self {
        self.with_bits(condition.ite(other.bits, self.bits))
    }

    pub fn sign(self) -> Term<'t> {
        self.bits.sign()
    }

    pub fn with_sign(self, sign: Term<'t>) -> Self {
        self.with_bits(sign.concat(self.bits.trunc(self.bits.width() - 1)))
    }

    pub fn negated(self) -> Self {
        self.with_sign(!self.sign())
    }

    pub fn abs(self) -> Self {
        self.with_sign(self.bits.terms.bool(false))
    }

    /// The number of bits of an exponent.
    pub fn exponent_width(format: FloatFormat) -> u32 {
        format.max_exponent().ilog2() + 2
    }

    pub fn exponent(self) -> Term<'t> {
        let width = Self::exponent_width(self.format);
        self.bits.extract(self.format.width() - 1 - width, width)
    }

    pub fn fraction(self) -> Term<'t> {
        self.bits.trunc(self.format.precision() - 1)
    }

    /// The bit before the point, which only `x86_fp80` stores.
    fn leading_bit(self) -> Term<'t> {
        if self.format == FloatFormat::X86Fp80 { self.bits.bit(63) } else { !self.exponent().is_zero() }
    }

    fn has_top_exponent(self) -> Term<'t> {
        self.exponent().eq(self.exponent().like(-1))
    }

    pub fn is_nan(self) -> Term<'t> {
        let unnormal = !self.exponent().is_zero() & !self.leading_bit();
        (self.has_top_exponent() & !self.fraction().is_zero()) | unnormal
    }

    pub fn is_infinite(self) -> Term<'t> {
        self.has_top_exponent() & !self.is_nan()
    }

    pub fn is_zero(self) -> Term<'t> {
        self.exponent().is_zero() & !self.leading_bit() & self.fraction().is_zero()
    }

    pub fn is_subnormal(self) -> Term<'t> {
        self.exponent().is_zero() & !self.leading_bit() & !self.fraction().is_zero()
    }

    /// Whether it is in one of the classes.
    pub fn is_in(self, classes: FpClass) -> Term<'t> {
        let terms = self.bits.terms;
        let has = |class| terms.bool(classes.contains(class));
        let signed = |negative, positive| self.sign().ite(has(negative), has(positive));
        let normal = !self.has_top_exponent() & self.leading_bit();
        terms.any([
            self.is_nan() & self.fraction().sign().ite(has(FpClass::QNAN), has(FpClass::SNAN)),
            self.is_infinite() & signed(FpClass::NEG_INF, FpClass::POS_INF),
            normal & signed(FpClass::NEG_NORMAL, FpClass::POS_NORMAL),
            self.is_subnormal() & signed(FpClass::NEG_SUBNORMAL, FpClass::POS_SUBNORMAL),
            self.is_zero() & signed(FpClass::NEG_ZERO, FpClass::POS_ZERO),
        ])
    }

    /// An unsigned integer that orders the magnitudes.
    fn magnitude(self) -> Term<'t> {
        let exponent = self.exponent();
        let pseudo_denormal = exponent.is_zero() & self.leading_bit();
        pseudo_denormal.ite(exponent.like(1), exponent).concat(self.fraction())
    }

    /// Whether it is less than `other`, if neither is a NaN and -0 is less than +0.
    pub fn precedes(self, other: Self) -> Term<'t> {
        let (a, b) = (self.magnitude(), other.magnitude());
        self.sign().ite(!other.sign() | b.ult(a), !other.sign() & a.ult(b))
    }

    /// `fcmp`
    pub fn compare(self, predicate: Predicate, other: Self) -> Term<'t> {
        let terms = self.bits.terms;
        let wanted = |outcome| terms.bool(predicate.outcomes() & outcome != 0);
        let zeros = self.is_zero() & other.is_zero();
        let equal = zeros | (self.sign().eq(other.sign()) & self.magnitude().eq(other.magnitude()));
        let unequal = self.precedes(other).ite(wanted(Predicate::LESS), wanted(Predicate::GREATER));
        let ordered = equal.ite(wanted(Predicate::EQUAL), unequal);
        (self.is_nan() | other.is_nan()).ite(wanted(Predicate::UNORDERED), ordered)
    }

    /// The value rounded towards zero, and whether an integer of `width` bits holds that.
    pub fn to_int(self, width: u32, signed: bool) -> (Term<'t>, Term<'t>) {
        let terms = self.bits.terms;
        let limit = self.like(|format| Float::one(format).scale((width - u32::from(signed)) as i32));
        let whole = self.apply(FloatOp::Integral(Round::Zero), &[]);
        let above_least = match signed {
            true => whole.compare(Predicate::FOge, limit.negated()) & !self.is_infinite(),
            false => self.compare(Predicate::FOgt, self.like(Float::one).negated()),
        };
        let value = terms.build(Op::Float(FloatOp::ToInt { signed }, self.format), width, &[self.bits]);
        (value, above_least & self.compare(Predicate::FOlt, limit))
    }

    /// This value times two to the power of a signed integer of any width.
    pub fn scale(self, exponent: Term<'t>) -> Self {
        let width = Self::exponent_width(self.format);
        let wide = exponent.sext(exponent.width().max(width + 3));
        let limit = wide.like((2 << width) - 1);
        self.apply(FloatOp::Scale, &[wide.min(limit, true).max(-limit, true).trunc(width + 3)])
    }
}
