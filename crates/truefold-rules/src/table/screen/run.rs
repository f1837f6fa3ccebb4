//! Running a screen.

use truefold_ir::{ConstKind, Editor, Float, FloatFormat, Predicate, Value, require};

use super::{Code, IMMEDIATE, MAX_STEPS, SIGNED, Step};
use crate::{Judge, Word};

/// A value that is the same in every lane: an integer of at most 64 bits, or a float as the bits of an `f64`.
#[derive(Clone, Copy, PartialEq)]
struct Number {
    bits: u64,
    /// All the bits of its width.
    mask: u64,
}

impl Number {
    const UNKNOWN: Self = Self { bits: 0, mask: 0 };
    /// This is the mask of no width.
    const FLOAT_MASK: u64 = !1;

    /// The low bits of a word. Any other width than 1 to 64 gives an unknown number.
    #[inline]
    fn int(width: u32, bits: u64) -> Self {
        Self { bits: 0, mask: u64::MAX.unbounded_shr(64u32.wrapping_sub(width)) }.with_bits(bits)
    }

    /// Another integer of the same width.
    #[inline]
    fn with_bits(self, bits: u64) -> Self {
        Self { bits: bits & self.mask, ..self }
    }

    #[inline]
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), mask: 1 }
    }

    #[inline]
    fn float(value: f64) -> Self {
        Self { bits: value.to_bits(), mask: Self::FLOAT_MASK }
    }

    #[inline(never)]
    fn of_float(float: Float) -> Self {
        match float.format() {
            FloatFormat::Half | FloatFormat::BFloat | FloatFormat::Single | FloatFormat::Double => {
                Self::float(float.to_f64())
            }
            _ => Self::UNKNOWN,
        }
    }

    #[inline]
    fn sign_bit(self) -> u64 {
        self.mask ^ self.mask >> 1
    }

    #[inline]
    fn signed(self) -> i64 {
        (self.bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i64
    }

    #[inline]
    fn compare(self, outcomes: u8, other: Self) -> Option<bool> {
        require(self.mask == other.mask && self.mask != 0)?;
        let bias = if outcomes & SIGNED != 0 { self.sign_bit() } else { 0 };
        let order = match self.mask {
            Self::FLOAT_MASK => f64::from_bits(self.bits).partial_cmp(&f64::from_bits(other.bits)),
            _ => Some((self.bits ^ bias).cmp(&(other.bits ^ bias))),
        };
        Some(outcomes & Predicate::outcome(order) != 0)
    }
}

/// Room for a screen to work in.
pub(in crate::table) struct Registers([Number; MAX_STEPS]);

impl Default for Registers {
    fn default() -> Self {
        Self([Number::UNKNOWN; MAX_STEPS])
    }
}

impl Registers {
    /// Whether a screen lets its form through. `node` gives what each node of the pattern matched.
    #[inline]
    pub fn admit(
        &mut self,
        steps: &[Step],
        ed: &Editor<'_>,
        node: impl Fn(u8) -> Value,
        judge: &mut impl Judge,
    ) -> bool {
        let mut place = 0;
        loop {
            let step = &steps[place];
            // Each of these is read only by the steps that need it.
            let ([x, y, z], immediate) = ([1, 2, 3].map(|at| move || step[at]), || step.as_chunks().0[1]);
            let number = || i64::from(i32::from_le_bytes(immediate())) as u64;
            let register = |number: u8| self.0[usize::from(number) % MAX_STEPS];
            let a = register(x());
            let b = || if y() == IMMEDIATE { a.with_bits(number()) } else { register(y()) };
            let lane_width = |id| ed.ctx.lane_width(ed.ty(node(id))).unwrap_or(0);
            let of_both = |apply: fn(u64, u64) -> u64| {
                Number { bits: 0, mask: a.mask & b().mask }.with_bits(apply(a.bits, b().bits))
            };
            let result = match Code::of(step[0]) {
                Code::End => return true,
                Code::Require if a == Number::truth(false) => return false,
                Code::RequireSame if a.mask == b().mask && a.bits != b().bits => return false,
                Code::RequireCompare if a.compare(z(), b()) == Some(false) => return false,
                Code::Settle if a == Number::truth(z() != 0) => {
                    place = number() as usize;
                    a
                }
                Code::Require | Code::RequireSame | Code::RequireCompare | Code::Settle | Code::Unknown => {
                    Number::UNKNOWN
                }
                Code::Constant => match ed.ctx.as_const(node(x())) {
                    Some(ConstKind::Int(int)) => Number::int(int.width(), int.low_word()),
                    Some(ConstKind::Float(float)) => Number::of_float(*float),
                    _ => Number::UNKNOWN,
                },
                Code::ZeroOf => Number::int(lane_width(x()), 0),
                Code::Fixed => Number::int(x().into(), number()),
                Code::Literal => a.with_bits(number()),
                Code::FromSignedMin => a.with_bits(a.sign_bit().wrapping_add(number())),
                Code::FloatLiteral => Number::float(f32::from_bits(number() as u32).into()),
                Code::Width => match lane_width(y()) {
                    0 => Number::UNKNOWN,
                    width => a.with_bits(width.into()),
                },
                Code::HasFlags => {
                    let flags = node(x()).as_inst().map_or(0, |inst| ed.flags(inst).bits());
                    Number::truth(u64::from(flags) & number() == number())
                }
                Code::Bound => judge
                    .bound(Word::ALL[usize::from(z())], node(x()))
                    .map_or(Number::UNKNOWN, |(width, bits)| Number::int(width, bits)),
                Code::Ask => {
                    let given = |place: usize| immediate()[place].checked_sub(1).map_or(Number::truth(false), register);
                    let (first, second, word) = (given(0), given(1), Word::ALL[usize::from(z())]);
                    let ask = || judge.truth(word, [node(x()), node(y())], [first.bits, second.bits]);
                    (first.mask != 0 && second.mask != 0).then(ask).flatten().map_or(Number::UNKNOWN, Number::truth)
                }
                Code::Compare => a.compare(z(), b()).map_or(Number::UNKNOWN, Number::truth),
                Code::Select if a.mask == 0 && b() != register(z()) => Number::UNKNOWN,
                Code::Select if a.bits == 0 => register(z()),
                Code::Select => b(),
                // The first operand has not settled it.
                Code::Join if a.mask != 0 || b() == Number::truth(z() != 0) => b(),
                Code::Join => Number::UNKNOWN,
                Code::Add => of_both(u64::wrapping_add),
                Code::Sub => of_both(u64::wrapping_sub),
                Code::Mul => of_both(u64::wrapping_mul),
                Code::And => of_both(|a, b| a & b),
                Code::Or => of_both(|a, b| a | b),
                Code::Xor => of_both(|a, b| a ^ b),
                Code::Shl => of_both(|a, b| a.wrapping_shl(b as u32)),
                Code::LShr => of_both(|a, b| a.wrapping_shr(b as u32)),
                Code::AShr => of_both(|a, _| a).with_bits(a.signed().wrapping_shr(b().bits as u32) as u64),
                Code::ZExt | Code::SExt if a.mask == 0 => Number::UNKNOWN,
                Code::ZExt => b().with_bits(a.bits),
                Code::SExt => b().with_bits(a.signed() as u64),
                Code::CountOnes => a.with_bits(a.bits.count_ones().into()),
                Code::TrailingZeros => a.with_bits((a.bits | !a.mask).trailing_zeros().into()),
                Code::LeadingZeros => a.with_bits(a.bits.leading_zeros().wrapping_sub(a.mask.leading_zeros()).into()),
                Code::FAbs => Number { bits: a.bits & u64::MAX >> 1, ..a },
            };
            self.0[place % MAX_STEPS] = result;
            place += 1;
        }
    }
}
