//! Shifts. One by a small literal or by all but one bit is exact. Any other is known by its masks and by lemmas.
//!
//! A shift by `n` pairs the positions under the mask `-1 >>u n` with those under `-1 << n`, in order. So words that are
//! shifted by one amount have the same columns of bits before and after, and keep their order.

use super::machine::Bit;
use super::unknown::{Unknowns, given};
use super::word::Word;

/// A shift by a literal no larger than this is exact.
pub(super) const MAX_EXACT: u32 = 8;
/// The columns of this many words that are shifted by one amount are compared, up to three at a time.
const MAX_MOVES: usize = 4;

/// How far to shift.
#[derive(Clone, Copy)]
pub(super) enum Distance<'m> {
    Literal(u32),
    AllButOne,
    Any(Amount<'m>),
}

/// A number of positions.
#[derive(Clone, Copy)]
pub(super) struct Amount<'m> {
    number: Word<'m>,
    /// `-1 << number`, or zero if that is too far.
    pub high: Word<'m>,
    index: usize,
}

/// The amounts so far.
#[derive(Default)]
pub(super) struct Shifts<'m>(Vec<Uses<'m>>);

struct Uses<'m> {
    amount: Amount<'m>,
    /// `-1 >>u number`, or zero if that is too far.
    low: Option<Word<'m>>,
    /// Words that have no bit outside `low`, each with itself shifted left.
    moves: Vec<[Word<'m>; 2]>,
    is_at_most_width: bool,
}

impl<'m> Amount<'m> {
    pub fn is_too_far(self) -> Bit<'m> {
        self.high.is_zero()
    }

    /// `1 << number`
    fn bit(self) -> Word<'m> {
        self.high & !self.high.above_lowest()
    }
}

impl<'m> Unknowns<'m> {
    pub fn amount(&mut self, number: Word<'m>) -> Amount<'m> {
        let known = &mut self.shifts.0;
        if let Some(uses) = known.iter().find(|uses| uses.amount.number == number) {
            return uses.amount;
        }
        let start = number.clock.any();
        let amount = Amount { number, high: start | start.above_lowest(), index: known.len() };
        known.push(Uses { amount, low: None, moves: Vec::new(), is_at_most_width: false });
        amount
    }

    /// Notes that an amount is too far only if it is the width.
    pub fn at_most_width(&mut self, amount: Amount<'m>) {
        self.shifts.0[amount.index].is_at_most_width = true;
    }

    /// `-1 >>u amount`, or zero if that is too far.
    pub fn low(&mut self, amount: Amount<'m>) -> Word<'m> {
        *self.shifts.0[amount.index].low.get_or_insert_with(|| {
            let end = amount.number.clock.any();
            let low = !(end | end.above_lowest());
            given(low.is_zero().iff(amount.is_too_far()));
            given((!low).is_zero().iff((!amount.high).is_zero()));
            low
        })
    }

    pub fn is_too_far(&mut self, x: Word<'m>, by: Distance<'m>) -> Bit<'m> {
        match by {
            Distance::Literal(count) => !x.clock.has_bits(count + 1),
            Distance::AllButOne => x.like(0).bit,
            Distance::Any(amount) => amount.is_too_far(),
        }
    }

    /// `-1 << by`
    pub fn high_mask(&mut self, x: Word<'m>, by: Distance<'m>) -> Word<'m> {
        match by {
            Distance::Literal(count) => x.clock.ones_from(count),
            Distance::AllButOne => x.clock.signed_min(),
            Distance::Any(amount) => amount.high,
        }
    }

    /// Whether a shift to the left that is not too far changes the value.
    pub fn shl_wraps(&mut self, x: Word<'m>, by: Distance<'m>, signed: bool) -> Bit<'m> {
        let kept = self.lshr(x.like(-1), by);
        !(!kept & if signed { x.edges() } else { x }).is_zero()
    }

    pub fn shl(&mut self, x: Word<'m>, by: Distance<'m>) -> Word<'m> {
        match by {
            Distance::Literal(count) => (0..count).fold(x, |word, _| word.doubled()),
            Distance::AllButOne => x.clock.signed_min().or_else(x.is_odd(), x.like(0)),
            _ if x.bit.is(false) => x,
            Distance::Any(amount) if x.bit.is(true) => amount.high,
            Distance::Any(amount) if x == x.like(1) => amount.bit(),
            Distance::Any(amount) => {
                let kept = x & self.low(amount);
                self.moved(amount, 0, kept, amount.high)
            }
        }
    }

    pub fn lshr(&mut self, x: Word<'m>, by: Distance<'m>) -> Word<'m> {
        match by {
            Distance::Literal(count) => (0..count).fold(x, |word, _| self.halved(word)),
            Distance::AllButOne => x.like(1).or_else(x.sign(), x.like(0)),
            _ if x.bit.is(false) => x,
            Distance::Any(amount) if x.bit.is(true) => self.low(amount),
            Distance::Any(amount) => {
                let low = self.low(amount);
                self.moved(amount, 1, x & amount.high, low)
            }
        }
    }

    pub fn ashr(&mut self, x: Word<'m>, by: Distance<'m>) -> Word<'m> {
        if let Distance::AllButOne = by {
            return x.like(-1).or_else(x.sign(), x.like(0));
        }
        self.lshr(x, by) | (!self.lshr(x.like(-1), by)).or_else(x.sign(), x.like(0))
    }

    /// The other end of the move that has `known` on this side. It lies under `mask`.
    fn moved(&mut self, amount: Amount<'m>, side: usize, known: Word<'m>, mask: Word<'m>) -> Word<'m> {
        let moves = &mut self.shifts.0[amount.index].moves;
        if let Some(pair) = moves.iter().find(|pair| pair[side] == known) {
            return pair[1 - side];
        }
        let other = known.clock.any() & mask;
        moves.push(if side == 0 { [known, other] } else { [other, known] });
        other
    }

    /// States what is true of the shifts so far.
    pub fn relate_shifts(&mut self) {
        let all = &self.shifts.0;
        for (index, uses @ Uses { amount, low, moves, .. }) in all.iter().enumerate() {
            let Amount { number, high, .. } = *amount;
            given(number.is_zero().iff((!high).is_zero()));
            if let Some(width) = self.known_width(number.clock) {
                given(number.less(width, false).iff(!amount.is_too_far()));
                given(!uses.at_most_width(number) | !width.less(number, false));
                given(number.equals(width + width.like(-1)).iff(high.equals(high.clock.signed_min())));
            }
            given(number.sign().implies(amount.is_too_far()));
            for other in all[..index].iter().filter(|other| other.amount.number.clock == number.clock) {
                uses.relate(other);
            }
            let Some(low) = *low else { continue };
            given(low.equals(low.like(1)).iff(high.equals(high.clock.signed_min())));
            for group in (1..1u32 << moves.len().min(MAX_MOVES)).filter(|group| group.count_ones() <= 3) {
                let group: Vec<_> = moves
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| *at < MAX_MOVES && group >> at & 1 == 1)
                    .map(|it| *it.1)
                    .collect();
                same_columns([low, high], &group).into_iter().for_each(given);
                for [a, b, sum] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]].into_iter().filter(|_| group.len() == 3) {
                    let adds_up =
                        |side: usize| ((group[a][side] + group[b][side]) & [low, high][side]).equals(group[sum][side]);
                    given(adds_up(0).iff(adds_up(1)));
                }
            }
            for (position, &[before, after]) in moves.iter().enumerate() {
                given(number.is_zero().implies(before.equals(after)));
                given(before.is_odd().iff(!(after & amount.bit()).is_zero()));
                given(after.sign().iff(low.sign().ite(before.sign(), !(before.doubled() & low.edges()).is_zero())));
                given(!after.less(before, false));
                given(before.equals(after).implies(number.is_zero() | before.is_zero()));
                given((before & before.like(-2)).is_zero().iff((after & high.above_lowest()).is_zero()));
                for &[other_before, other_after] in &moves[..position] {
                    given(before.less(other_before, false).iff(after.less(other_after, false)));
                    given(other_before.less(before, false).iff(other_after.less(after, false)));
                }
            }
        }
    }
}

impl<'m> Shifts<'m> {
    /// States that `result` is what any shift so far makes of `value`, where `power` is two to its amount. The shift goes
    /// to the left if `side` is 0.
    pub fn equate(&self, [value, power, result]: [Word<'m>; 3], side: usize) {
        for Uses { amount, low, moves, .. } in self.0.iter().filter(|uses| uses.amount.number.clock == value.clock) {
            let Some(low) = *low else { continue };
            let is_power = power.equals(amount.bit()) & !amount.is_too_far();
            for pair in moves {
                let is_shifted = (value & [low, amount.high][side]).equals(pair[side]);
                given((is_power & is_shifted).implies(result.equals(pair[1 - side])));
            }
        }
    }
}

impl<'m> Uses<'m> {
    fn at_most_width(&self, like: Word<'m>) -> Bit<'m> {
        like.clock.splat(self.is_at_most_width).bit
    }

    /// A greater amount has smaller masks, and an equal one moves bits alike.
    fn relate(&self, other: &Self) {
        let (a, b) = (self.amount, other.amount);
        let (is_same, both_out) = (a.number.equals(b.number), a.is_too_far() & b.is_too_far());
        for (mine, theirs) in [(Some(a.high), Some(b.high)), (self.low, other.low)] {
            let Some((mine, theirs)) = mine.zip(theirs) else { continue };
            given(both_out | is_same.iff(mine.equals(theirs)));
            given(both_out | a.number.less(b.number, false).iff(!(mine & !theirs).is_zero()));
        }
        given((both_out & self.at_most_width(a.number) & other.at_most_width(a.number)).implies(is_same));
        for (mine, theirs) in self.moves.iter().flat_map(|mine| other.moves.iter().map(move |theirs| (mine, theirs))) {
            given(is_same.implies(mine[0].equals(theirs[0]).iff(mine[1].equals(theirs[1]))));
        }
    }
}

/// That each column of bits which some words have under the first mask, they have under the second once they are moved.
pub(super) fn same_columns<'m>(masks: [Word<'m>; 2], moves: &[[Word<'m>; 2]]) -> Vec<Bit<'m>> {
    let lacks = |column: usize, side: usize| {
        let bits =
            moves.iter().enumerate().map(|(row, pair)| if column >> row & 1 == 1 { pair[side] } else { !pair[side] });
        bits.fold(masks[side], |all, bit| all & bit).is_zero()
    };
    (0..1 << moves.len()).map(|column| lacks(column, 0).iff(lacks(column, 1))).collect()
}
