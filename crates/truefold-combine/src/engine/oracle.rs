//! What the combiner answers to the words that ask about values. The prover assumes no more than is written at [`Word`].

use truefold_analysis::{Facts, Known};
use truefold_ir::{Editor, Flags, FpClass, Inst, Opcode, Value};
use truefold_rules::{Operator, Word};

use crate::{inversion, widths};

/// How many users of a value a hint looks at.
const MAX_USERS: usize = 16;

/// Whether a word holds at `at`. `None` if it gives no truth.
#[inline]
pub fn truth(
    ed: &Editor<'_>,
    facts: &mut Facts,
    at: Inst,
    word: Word,
    [a, b]: [Value; 2],
    numbers: [u64; 2],
) -> Option<bool> {
    Some(match word {
        Word::Known => {
            facts.known(ed, a, at).is_some_and(|known| known.is_non_zero()) || facts.truth_at(ed, a, at) == Some(true)
        }
        Word::Disjoint => ed.ty(a) == ed.ty(b) && facts.no_common_bits(ed, a, b, at),
        Word::Pow2 | Word::Pow2OrZero => facts.is_power_of_two(ed, a, word == Word::Pow2OrZero, at),
        Word::LowMask => facts.is_low_mask(ed, a, at),
        Word::HighMask => facts.is_high_mask(ed, a, at),
        Word::NotPoison => facts.is_not_poison(ed, a, at),
        Word::NotUndef => facts.is_not_undef(ed, a, at),
        Word::Implies => facts.implies(ed, a, numbers[0] != 0, b) == Some(numbers[1] != 0),
        Word::ImpliesPoison => facts.implies_poison(ed, a, b),
        Word::Never => facts.fp_classes(ed, a, at).never(FpClass::from_bits_truncate(numbers[0] as _)),
        Word::OneUse => !a.is_const() && ed.has_one_use(a),
        Word::FeedsPhi => !a.is_const() && ed.users(a).take(MAX_USERS).any(|user| ed.opcode(user) == Opcode::Phi),
        Word::IsConst => a.is_const(),
        Word::IsScalar => !ed.ty(a).is_vector(),
        Word::IsSame => a == b,
        Word::Is => Operator::from_literal(numbers[0] as i64).computes(ed, a),
        Word::IsLegal => widths::is_legal(ed.ctx, ed.ctx.scalar_type(ed.ty(a))),
        Word::FreeToInvert => inversion::gain(ed, a).is_some(),
        Word::ShedsNot => inversion::sheds_not(ed, a),
        _ => return None,
    })
}

/// Whether one flag never makes an operation poison. `to` is the width of its result.
#[inline(always)]
pub fn keeps_promise(
    ed: &Editor<'_>,
    facts: &mut Facts,
    at: Inst,
    opcode: Opcode,
    flag: Flags,
    [a, b]: [Value; 2],
    to: u32,
) -> bool {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl => facts.never_overflows(ed, opcode, flag == Flags::NSW, [a, b], at),
        Or => facts.no_common_bits(ed, a, b, at),
        ZExt | UIToFP => facts.is_non_negative(ed, a, at),
        Trunc => facts.known_in_place(ed, a, at).is_some_and(|known| {
            let spare = if flag == Flags::NSW { known.sign_bits() - 1 } else { known.leading_zeros() };
            spare + to >= known.width()
        }),
        LShr | AShr => (facts.known(ed, a, at).zip(facts.known(ed, b, at)))
            .is_some_and(|(value, amount)| amount.umax() <= value.trailing_zeros().into()),
        _ => false,
    }
}

/// What a word that gives a mask or a bound reads from what is known.
#[inline]
pub(super) fn bound(word: Word, known: &Known) -> u128 {
    match word {
        Word::Zeros => known.zeros(),
        Word::Ones => known.ones(),
        Word::MinUnsigned => known.umin(),
        Word::MaxUnsigned => known.umax(),
        Word::MinSigned => known.smin() as u128,
        Word::MaxSigned => known.smax() as u128,
        _ => known.sign_bits().into(),
    }
}
