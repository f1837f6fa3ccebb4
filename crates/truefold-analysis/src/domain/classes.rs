//! Which kinds of floating-point number a value may be, and what each operation makes of them.
//!
//! Operations here treat denormals as IEEE does; [`Classes::flushed`] adds what a denormal mode may do.

use std::cmp::Ordering;
use std::ops::{BitAnd, BitOr};

use truefold_ir::{DenormalKind, Float, FloatFormat, FpClass};

use super::Known;
use super::known::active_bits;

/// A set of magnitudes, one bit each. Those of numbers are in ascending order.
type Sizes = u8;
const ZERO: Sizes = 1;
const TINY: Sizes = 2;
const NORMAL: Sizes = 4;
const INF: Sizes = 8;
const QNAN: Sizes = 16;
const SNAN: Sizes = 32;
const FINITE: Sizes = ZERO | TINY | NORMAL;
const NUMBER: Sizes = FINITE | INF;
const NAN: Sizes = QNAN | SNAN;

/// What IEEE calls each magnitude, when positive and when negative.
const NAMES: [(Sizes, FpClass, FpClass); 6] = [
    (ZERO, FpClass::POS_ZERO, FpClass::NEG_ZERO),
    (TINY, FpClass::POS_SUBNORMAL, FpClass::NEG_SUBNORMAL),
    (NORMAL, FpClass::POS_NORMAL, FpClass::NEG_NORMAL),
    (INF, FpClass::POS_INF, FpClass::NEG_INF),
    (QNAN, FpClass::QNAN, FpClass::QNAN),
    (SNAN, FpClass::SNAN, FpClass::SNAN),
];

/// A set of floating-point classes. Unlike an [`FpClass`], it also tells NaNs apart by their sign bit.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Classes {
    positive: Sizes,
    negative: Sizes,
}

impl From<FpClass> for Classes {
    fn from(classes: FpClass) -> Self {
        let part = |&(size, positive, negative)| Self {
            positive: if classes.contains(positive) { size } else { 0 },
            negative: if classes.contains(negative) { size } else { 0 },
        };
        NAMES.iter().map(part).fold(Self::EMPTY, Self::bitor)
    }
}

impl BitOr for Classes {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self { positive: self.positive | other.positive, negative: self.negative | other.negative }
    }
}

impl BitAnd for Classes {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self { positive: self.positive & other.positive, negative: self.negative & other.negative }
    }
}

#[expect(clippy::should_implement_trait, reason = "these are named after the instructions that they describe")]
impl Classes {
    /// Every value.
    pub const ANY: Self = Self::either(NUMBER | NAN);
    /// No value.
    pub const EMPTY: Self = Self::either(0);

    const fn either(sizes: Sizes) -> Self {
        Self { positive: sizes, negative: sizes }
    }

    /// These magnitudes with one sign. A NaN that arithmetic makes has either.
    fn signed(sizes: Sizes, negative: bool) -> Self {
        let numbers = Self { positive: sizes & NUMBER, negative: 0 };
        (if negative { numbers.neg() } else { numbers }) | Self::either(sizes & NAN)
    }

    /// The class of `value`.
    pub fn of(value: Float) -> Self {
        let size = match value {
            _ if value.is_zero() => ZERO,
            _ if value.is_signaling() => SNAN,
            _ if value.is_nan() => QNAN,
            _ if value.is_infinite() => INF,
            _ if value.is_denormal() => TINY,
            _ => NORMAL,
        };
        Self::either(size).with_sign(value.is_negative())
    }

    /// The set as `llvm.is.fpclass` and `nofpclass` name it.
    pub fn possible(self) -> FpClass {
        let when = |holds: bool, class| if holds { class } else { FpClass::empty() };
        NAMES.iter().fold(FpClass::empty(), |all, &(size, positive, negative)| {
            all | when(self.positive & size != 0, positive) | when(self.negative & size != 0, negative)
        })
    }

    /// Whether the value is in none of `classes`.
    pub fn never(self, classes: FpClass) -> bool {
        !self.possible().intersects(classes)
    }

    /// The members that are in none of `classes`.
    #[inline]
    pub fn without(self, classes: FpClass) -> Self {
        if classes.is_empty() {
            return self;
        }
        self & Self::from(!classes)
    }

    /// The sign bit, if it is known, even of a NaN.
    pub fn sign(self) -> Option<bool> {
        if self.negative == 0 { Some(false) } else { (self.positive == 0).then_some(true) }
    }

    /// The members with this sign bit.
    pub fn with_sign(self, negative: bool) -> Self {
        if negative { Self { positive: 0, ..self } } else { Self { negative: 0, ..self } }
    }

    fn sizes(self) -> Sizes {
        self.positive | self.negative
    }

    /// The set in which a zero may have either sign, as under `nsz`.
    pub fn with_either_zero(self) -> Self {
        self | Self::either(self.sizes() & ZERO)
    }

    /// The set with the zeros that its denormals may become.
    pub fn flushed(self, kind: DenormalKind) -> Self {
        let same_sign = Self { positive: self.positive >> 1 & ZERO, negative: self.negative >> 1 & ZERO };
        match kind {
            DenormalKind::Ieee => self,
            DenormalKind::PreserveSign => self | same_sign,
            DenormalKind::PositiveZero => self | same_sign.abs(),
            DenormalKind::Dynamic => self | same_sign | same_sign.abs(),
        }
    }

    /// Each class of numbers in the set, as a magnitude and whether it is negative.
    fn numbers(self) -> impl Iterator<Item = (Sizes, bool)> {
        let mut left = self.positive & NUMBER | self.negative << 4;
        std::iter::from_fn(move || {
            let place = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some((1 << (place % 4), place >= 4))
        })
    }

    /// What arithmetic makes of the set's NaNs: the sign is lost, and a signaling one may stay so.
    fn nans(self) -> Self {
        Self::either(if self.sizes() & NAN == 0 { 0 } else { QNAN | self.sizes() & SNAN })
    }

    fn unary(self, result: impl Fn(Sizes, bool) -> Self) -> Self {
        self.numbers().fold(self.nans(), |all, (size, negative)| all | result(size, negative))
    }

    fn binary(self, other: Self, result: impl Fn((Sizes, bool), (Sizes, bool)) -> Self) -> Self {
        let mut all = self.nans() | other.nans();
        // No two numbers give more than this, and the commonest operands soon give it.
        let most = Self::either(NUMBER | QNAN);
        for a in self.numbers() {
            all = other.numbers().fold(all, |all, b| all | result(a, b));
            if all & most == most {
                break;
            }
        }
        all
    }

    /// An operation that keeps the sign and maps zeros, denormals, normal numbers and infinities to these magnitudes.
    fn resized(self, table: [Sizes; 4]) -> Self {
        self.unary(|size, negative| Self::signed(table[size.ilog2() as usize], negative))
    }

    /// `fneg`
    pub fn neg(self) -> Self {
        Self { positive: self.negative, negative: self.positive }
    }

    /// `llvm.fabs`
    pub fn abs(self) -> Self {
        Self { positive: self.sizes(), negative: 0 }
    }

    /// `llvm.copysign`
    pub fn copy_sign(self, from: Self) -> Self {
        let either = Self::either(self.sizes());
        from.sign().map_or(either, |negative| either.with_sign(negative))
    }

    /// `fadd`
    pub fn add(self, other: Self) -> Self {
        self.binary(other, |a, b| {
            let ((small, _), (large, negative), opposed) = (a.min(b), a.max(b), a.1 != b.1);
            match (small, large, opposed) {
                (INF, INF, true) => Self::either(QNAN),
                (ZERO, ZERO, true) => Self::signed(ZERO, false),
                (ZERO, ..) | (_, INF, _) => Self::signed(large, negative),
                (_, _, false) => Self::signed(large | small << 1, negative),
                (TINY, NORMAL, true) => Self::signed(TINY | NORMAL, negative),
                _ => Self::either(TINY | large) | Self::signed(ZERO, false),
            }
        })
    }

    /// `fmul`
    pub fn mul(self, other: Self) -> Self {
        self.binary(other, |(a, a_negative), (b, b_negative)| {
            let sizes = match (a.min(b), a.max(b)) {
                (ZERO, INF) => QNAN,
                (ZERO, _) => ZERO,
                (_, INF) => INF,
                (TINY, _) => FINITE,
                _ => NUMBER,
            };
            Self::signed(sizes, a_negative != b_negative)
        })
    }

    /// `fmul` of a value by itself.
    pub fn square(self) -> Self {
        self.unary(|size, _| Self::signed(size, false).mul(Self::signed(size, false)))
    }

    /// `llvm.fma` or `llvm.fmuladd`, where this is what `fmul` would give. The exact product may lie past either end.
    pub fn fused_add(self, addend: Self) -> Self {
        let unrounded = self | self.resized([TINY, TINY, NORMAL, NORMAL]);
        let sum = unrounded.add(addend);
        sum | sum.resized([ZERO, ZERO | NORMAL, NORMAL | INF, INF])
    }

    /// `fdiv`
    pub fn div(self, other: Self) -> Self {
        self.binary(other, |(a, a_negative), (b, b_negative)| {
            let sizes = match (a, b) {
                (ZERO, ZERO) | (INF, INF) => QNAN,
                (ZERO, _) | (_, INF) => ZERO,
                (INF, _) | (_, ZERO) => INF,
                _ => NUMBER,
            };
            Self::signed(sizes, a_negative != b_negative)
        })
    }

    /// `frem`
    pub fn rem(self, other: Self) -> Self {
        self.binary(other, |(a, negative), (b, _)| match (a, b) {
            (INF, _) | (_, ZERO) => Self::either(QNAN),
            _ if a < b => Self::signed(a, negative),
            _ => Self::signed(b | (b - 1), negative),
        })
    }

    /// `llvm.sqrt`
    pub fn sqrt(self) -> Self {
        self.unary(|size, negative| match size {
            TINY | NORMAL | INF if negative => Self::either(QNAN),
            _ => Self::signed(if size == TINY { NORMAL } else { size }, negative),
        })
    }

    /// Any rounding to an integral value.
    pub fn integral(self) -> Self {
        self.resized([ZERO, ZERO | NORMAL, ZERO | NORMAL, INF])
    }

    /// `llvm.ldexp`, or any other operation that changes only the size of a number that is finite and not zero.
    pub fn scaled(self) -> Self {
        self.resized([ZERO, NUMBER, NUMBER, INF])
    }

    /// `llvm.canonicalize`
    pub fn canonical(self) -> Self {
        self.resized([ZERO, TINY, NORMAL, INF]).without(FpClass::SNAN)
    }

    /// `fpext` or `fptrunc`
    pub fn converted(self, from: FloatFormat, to: FloatFormat) -> Self {
        if to.precision() < from.precision() || to.max_exponent() < from.max_exponent() {
            return self.scaled();
        }
        let least = from.min_exponent() - from.precision() as i32;
        self.resized([ZERO, if to.min_exponent() <= least { NORMAL } else { TINY | NORMAL }, NORMAL, INF])
    }

    /// `sitofp` or `uitofp`
    pub fn from_int(int: &Known, signed: bool, format: FloatFormat) -> Self {
        let sizes = |most: u128| match active_bits(most) as i32 {
            0 => 0,
            bits if bits <= format.max_exponent() || most.is_power_of_two() && bits - 1 == format.max_exponent() => {
                NORMAL
            }
            _ => NORMAL | INF,
        };
        let (up, down) =
            if signed { (int.smax().max(0) as u128, int.smin().min(0).unsigned_abs()) } else { (int.umax(), 0) };
        Self { positive: sizes(up) | if int.is_non_zero() { 0 } else { ZERO }, negative: sizes(down) }
    }

    /// `llvm.sin` or `llvm.cos`
    pub fn sine(self) -> Self {
        self.unary(|size, _| Self::either(if size == INF { QNAN } else { FINITE }))
    }

    /// An exponential, to any base above one.
    pub fn exp(self) -> Self {
        self.unary(|_, negative| Self::signed(if negative { FINITE } else { NORMAL | INF }, false))
    }

    /// A logarithm, to any base above one.
    pub fn log(self) -> Self {
        self.unary(|size, negative| match size {
            ZERO => Self::signed(INF, true),
            _ if negative => Self::either(QNAN),
            INF => Self::signed(INF, false),
            _ => Self::either(TINY | NORMAL) | Self::signed(ZERO, false),
        })
    }

    /// The lesser of two values, where -0 is below +0. With `skips_nan`, a NaN may give way to the other operand.
    pub fn min(self, other: Self, skips_nan: bool) -> Self {
        let least = self.binary(other, |a, b| {
            let rank = |(size, negative)| (Self::signed(size, negative).on_line(), !negative);
            let (size, negative) = if rank(a) <= rank(b) { a } else { b };
            Self::signed(size, negative)
        });
        if !skips_nan {
            return least;
        }
        let instead = |nan: Self, other: Self| if nan.sizes() & NAN == 0 { Self::EMPTY } else { other };
        let may_be_nan = self.sizes() & NAN != 0 && other.sizes() & NAN != 0 || (self | other).sizes() & SNAN != 0;
        (least | instead(self, other) | instead(other, self))
            & Self::either(if may_be_nan { NUMBER | NAN } else { NUMBER })
    }

    /// The greater of two values. See [`Classes::min`].
    pub fn max(self, other: Self, skips_nan: bool) -> Self {
        self.neg().min(other.neg(), skips_nan).neg()
    }

    /// The ways in which a member can compare with one of `other`, as the bits of an `fcmp` predicate.
    pub fn outcomes(self, other: Self) -> u8 {
        let unordered = if (self | other).sizes() & NAN == 0 { 0 } else { outcome(None) };
        let (a, b) = (self.on_line(), other.on_line());
        // The numbers of a class of more than one stand to each other in every way.
        let within = a & b & Self::either(TINY | NORMAL).on_line() != 0;
        let reaches_above = |a: u8, b: u8| b != 0 && a >> b.trailing_zeros() > 1;
        let when = |holds: bool, order| if holds { outcome(Some(order)) } else { 0 };
        unordered
            | when(a & b != 0, Ordering::Equal)
            | when(within || reaches_above(a, b), Ordering::Greater)
            | when(within || reaches_above(b, a), Ordering::Less)
    }

    /// The classes whose bits [`Self::on_line`] would set.
    fn from_line(line: u8) -> Self {
        Self { positive: line >> 3 & NUMBER, negative: (line << 4).reverse_bits() & NUMBER }
    }

    /// A bit for each class of numbers, from the least up. The zeros share one.
    fn on_line(self) -> u8 {
        (self.positive & NUMBER) << 3 | (self.negative & NUMBER).reverse_bits() >> 4
    }

    /// As [`Classes::outcomes`], but closer, since the other operand is known exactly.
    pub fn outcomes_with(self, bound: Float) -> u8 {
        let class = Self::of(bound);
        let outside = Self { positive: self.positive & !class.positive, negative: self.negative & !class.negative };
        let within = if self & class == Self::EMPTY { 0 } else { class.outcomes(class) & !beyond_class(bound, class) };
        within | outside.outcomes(class)
    }

    /// The classes in the set in which some number may give one of the `wanted` outcomes when it is compared with `bound`.
    pub fn passing(self, wanted: u8, bound: Float, flush: DenormalKind) -> Self {
        let class = Self::of(bound);
        let when = |order: Option<Ordering>, classes| if wanted & outcome(order) != 0 { classes } else { Self::EMPTY };
        if class.sizes() & NAN != 0 {
            return when(None, self);
        }
        let place = class.on_line();
        let own = if class.outcomes(class) & !beyond_class(bound, class) & wanted != 0 { place } else { 0 };
        let passing = when(None, Self::either(NAN))
            | when(Some(Ordering::Less), Self::from_line(place - 1))
            | when(Some(Ordering::Greater), Self::from_line(!(place | (place - 1))))
            | Self::from_line(own);
        let as_zero = flush != DenormalKind::Ieee && passing.sizes() & ZERO != 0;
        self & if as_zero { passing | Self::either(TINY) } else { passing }
    }

    /// The classes in the set, taken one at a time, that `keep` accepts.
    pub fn filter(self, keep: impl Fn(Self) -> bool) -> Self {
        let singles = (0..16)
            .map(|bit| (1u16 << bit).to_le_bytes())
            .map(|[positive, negative]| self & Self { positive, negative });
        singles.filter(|&single| single != Self::EMPTY && keep(single)).fold(Self::EMPTY, Self::bitor)
    }
}

/// The outcomes that no number of its own class gives against a bound, because that is at an end of the class.
fn beyond_class(bound: Float, class: Classes) -> u8 {
    let (format, size) = (bound.format(), bound.abs());
    let (least, most) = match class.sizes() {
        TINY => (size == Float::smallest(format), size.next_up() == Float::smallest_normal(format)),
        NORMAL => (size == Float::smallest_normal(format), size == Float::largest(format)),
        _ => return 0,
    };
    let outward = outcome(Some(if bound.is_negative() { Ordering::Less } else { Ordering::Greater }));
    let inward = outward ^ 6;
    (if least { inward } else { 0 }) | if most { outward } else { 0 }
}

/// The bit that an `fcmp` predicate has for an outcome.
fn outcome(order: Option<Ordering>) -> u8 {
    match order {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    }
}

#[cfg(test)]
mod tests {
    use truefold_ir::FloatFormat::{BFloat, Half, Single};
    use truefold_ir::{Int, Rounding};

    use super::*;

    /// Both ends of each class, and values around one.
    fn samples() -> impl Iterator<Item = Float> + Clone {
        let sizes = [0, 1, 2, 0x200, 0x3ff, 0x400, 0x401, 0x3800, 0x3c00, 0x4200, 0x7bff, 0x7c00, 0x7c01, 0x7e00];
        sizes.into_iter().flat_map(|bits| [bits, bits | 0x8000]).map(|bits| Float::from_bits(Half, bits))
    }

    #[track_caller]
    fn holds(claim: Classes, value: Float, operands: &[Float]) {
        assert_eq!(claim | Classes::of(value), claim, "{operands:?} give {value:?}");
    }

    #[test]
    fn the_passing_classes_are_those_with_a_wanted_outcome() {
        for (bound, wanted, &flush) in samples()
            .flat_map(|x| (0..16).flat_map(move |set| DenormalKind::ALL.iter().map(move |kind| (x, set, kind))))
        {
            let expected = Classes::ANY.filter(|class| class.flushed(flush).outcomes_with(bound) & wanted != 0);
            assert_eq!(Classes::ANY.passing(wanted, bound, flush), expected, "{bound:?} {wanted} {flush}");
        }
    }

    #[test]
    fn unary_operations_are_sound_for_every_half() {
        for x in (0..=0xffff).map(|bits| Float::from_bits(Half, bits)) {
            let a = Classes::of(x);
            holds(a.square(), x.mul(x), &[x]);
            holds(a.integral(), x.round_to_integral(Rounding::TowardPositive), &[x]);
            holds(a.converted(Half, Single), x.convert(Single).0, &[x]);
            holds(a.converted(Half, BFloat), x.convert(BFloat).0, &[x]);
        }
    }

    #[test]
    fn functions_are_sound_at_the_ends_of_each_class() {
        for x in samples() {
            let (a, host) = (Classes::of(x), |function: fn(f64) -> f64| Float::from_f64(Half, function(x.to_f64())));
            holds(a.sqrt(), x.sqrt(), &[x]);
            holds(a.sine(), host(f64::sin), &[x]);
            holds(a.exp(), host(f64::exp), &[x]);
            holds(a.log(), host(f64::ln), &[x]);
            holds(a.possible().into(), x, &[x]);
        }
        for (value, signed) in [0, 1, 0x8000, 0xffff].into_iter().flat_map(|value| [(value, false), (value, true)]) {
            let result = Float::from_int(Half, &Int::new(16, value), signed).0;
            holds(Classes::from_int(&Known::exactly(16, value.into()), signed, Half), result, &[]);
        }
    }

    #[test]
    fn binary_operations_are_sound_at_the_ends_of_each_class() {
        for (x, y) in samples().flat_map(|x| samples().map(move |y| (x, y))) {
            let (a, b) = (Classes::of(x), Classes::of(y));
            holds(a.add(b), x.add(y), &[x, y]);
            holds(a.mul(b), x.mul(y), &[x, y]);
            holds(a.div(b), x.div(y), &[x, y]);
            holds(a.rem(b), x.rem(y), &[x, y]);
            holds(a.copy_sign(b), x.with_sign(y.is_negative()), &[x, y]);
            if x.is_nan() || x.compare(y) == Some(Ordering::Greater) {
                holds(a.min(b, true), y, &[x, y]);
            }
            assert_ne!(a.outcomes(b) & a.outcomes_with(y) & outcome(x.compare(y)), 0, "{x:?} and {y:?}");
            samples().for_each(|z| holds(a.mul(b).fused_add(Classes::of(z)), x.mul_add(y, z), &[x, y, z]));
        }
    }
}
