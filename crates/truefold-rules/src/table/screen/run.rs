//! Running a screen.

use truefold_ir::{ConstKind, Editor, Float, FloatFormat, Predicate, Value};

use super::{Code, MAX_STEPS, Step};
use crate::{Judge, Word};

/// A value that is the same in every lane: an integer of at most 64 bits, or a float as the bits of an `f64`.
#[derive(Clone, Copy, PartialEq)]
struct Number {
    bits: u64,
    width: u32,
}

impl Number {
    const UNKNOWN: Self = Self { bits: 0, width: 0 };
    const FLOAT_WIDTH: u32 = u32::MAX;

    /// The low bits of a word. Any other width than 1 to 64 gives an unknown number.
    #[inline(always)]
    fn int(width: u32, bits: u64) -> Self {
        if (1..=64).contains(&width) { Self { bits: bits & u64::MAX >> (64 - width), width } } else { Self::UNKNOWN }
    }

    #[inline(always)]
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), width: 1 }
    }

    #[inline(always)]
    fn float(value: f64) -> Self {
        Self { bits: value.to_bits(), width: Self::FLOAT_WIDTH }
    }

    fn of_float(float: Float) -> Self {
        match float.format() {
            FloatFormat::Half | FloatFormat::BFloat | FloatFormat::Single | FloatFormat::Double => {
                Self::float(float.to_f64())
            }
            _ => Self::UNKNOWN,
        }
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        let spare = 64u32.wrapping_sub(self.width);
        (self.bits.wrapping_shl(spare) as i64).wrapping_shr(spare)
    }

    #[inline(always)]
    fn compare(self, predicate: Predicate, other: Self) -> Self {
        let order = match self.width {
            _ if self.width != other.width => return Self::UNKNOWN,
            0 => return Self::UNKNOWN,
            Self::FLOAT_WIDTH => f64::from_bits(self.bits).partial_cmp(&f64::from_bits(other.bits)),
            _ if predicate.is_signed() => Some(self.signed().cmp(&other.signed())),
            _ => Some(self.bits.cmp(&other.bits)),
        };
        Self::truth(predicate.holds(order))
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
        for (place, &[code, x, y, z, immediate @ ..]) in steps.iter().enumerate() {
            let register = |number: u8| self.0[usize::from(number) % MAX_STEPS];
            let (a, b, number) = (register(x), register(y), i64::from(i32::from_le_bytes(immediate)) as u64);
            let lane_width = |value| ed.ctx.lane_width(ed.ty(value)).unwrap_or(0);
            let of_both = |bits| Number::int(a.width.min(b.width), bits);
            self.0[place % MAX_STEPS] = match Code::of(code) {
                Code::End => break,
                Code::Require if a == Number::truth(false) => return false,
                Code::RequireSame if a.width == b.width && a.bits != b.bits => return false,
                Code::Require | Code::RequireSame | Code::Unknown => Number::UNKNOWN,
                Code::Constant => match ed.ctx.as_const(node(x)) {
                    Some(ConstKind::Int(int)) => Number::int(int.width(), int.low_word()),
                    Some(ConstKind::Float(float)) => Number::of_float(*float),
                    _ => Number::UNKNOWN,
                },
                Code::ZeroOf => Number::int(lane_width(node(x)), 0),
                Code::Fixed => Number::int(x.into(), number),
                Code::Literal => Number::int(a.width, number),
                Code::FromSignedMin => {
                    Number::int(a.width, 1u64.wrapping_shl(a.width.wrapping_sub(1)).wrapping_add(number))
                }
                Code::FloatLiteral => Number::float(f32::from_bits(number as u32).into()),
                Code::Width => match lane_width(node(y)) {
                    0 => Number::UNKNOWN,
                    width => Number::int(a.width, width.into()),
                },
                Code::HasFlags => {
                    let flags = node(x).as_inst().map_or(0, |inst| ed.flags(inst).bits());
                    Number::truth(u64::from(flags) & number == number)
                }
                Code::Ask => {
                    let given = |place: usize| immediate[place].checked_sub(1).map_or(Number::truth(false), register);
                    let (first, second) = (given(0), given(1));
                    let is_known = first.width != 0 && second.width != 0;
                    let ask = || judge.answer(Word::ALL[usize::from(z)], [node(x), node(y)], [first.bits, second.bits]);
                    is_known.then(ask).flatten().map_or(Number::UNKNOWN, |(width, bits)| Number::int(width, bits))
                }
                Code::Compare => Predicate::from_code(z.into()).map_or(Number::UNKNOWN, |how| a.compare(how, b)),
                Code::Select if a.width == 0 && b != register(z) => Number::UNKNOWN,
                Code::Select if a.bits == 0 => register(z),
                Code::Select => b,
                Code::Add => of_both(a.bits.wrapping_add(b.bits)),
                Code::Sub => of_both(a.bits.wrapping_sub(b.bits)),
                Code::Mul => of_both(a.bits.wrapping_mul(b.bits)),
                Code::And => of_both(a.bits & b.bits),
                Code::Or => of_both(a.bits | b.bits),
                Code::Xor => of_both(a.bits ^ b.bits),
                Code::Shl => of_both(a.bits.wrapping_shl(b.bits as u32)),
                Code::LShr => of_both(a.bits.wrapping_shr(b.bits as u32)),
                Code::AShr => of_both(a.signed().wrapping_shr(b.bits as u32) as u64),
                Code::ZExt | Code::SExt if a.width == 0 => Number::UNKNOWN,
                Code::ZExt => Number::int(b.width, a.bits),
                Code::SExt => Number::int(b.width, a.signed() as u64),
                Code::CountOnes => of_both(a.bits.count_ones().into()),
                Code::TrailingZeros => of_both(a.bits.trailing_zeros().min(a.width).into()),
                Code::LeadingZeros => of_both(a.bits.leading_zeros().wrapping_add(a.width).wrapping_sub(64).into()),
                Code::FAbs => Number { bits: a.bits & u64::MAX >> 1, ..a },
            };
        }
        true
    }
}
