//! Operations that no automaton computes. Each gives a word that may be any, but for some things that are true of it.
//!
//! A proof may rest on these lemmas, and a failure says nothing. Each must hold at every width, one bit too.

use truefold_ir::Intrinsic;

use super::machine::{Bit, Clock};
use super::word::Word;

/// A product by a literal no larger than this is a sum of shifts.
const MAX_FACTOR: i64 = 8;

type Signed = bool;

#[derive(Clone, Copy, PartialEq)]
enum Function {
    Product,
    ProductWraps(Signed),
    Quotient(Signed),
    Remainder(Signed),
    Intrinsic(Intrinsic),
}

struct Call<'m> {
    function: Function,
    args: Vec<Word<'m>>,
    result: Word<'m>,
}

/// The unknown results so far.
#[derive(Default)]
pub(super) struct Unknowns<'m> {
    calls: Vec<Call<'m>>,
    /// The width of one type as a word of another.
    widths: Vec<(Clock<'m>, Word<'m>)>,
    halves: Vec<[Word<'m>; 2]>,
    pub shifts: super::shift::Shifts<'m>,
}

/// States a lemma.
pub(super) fn given(lemma: Bit<'_>) {
    lemma.machine.assume(lemma);
}

impl<'m> Unknowns<'m> {
    /// A result that is the same for the same arguments. `describe` states the lemmas of a new one.
    fn call(&mut self, function: Function, args: &[Word<'m>], describe: impl FnOnce(&mut Self, Word<'m>)) -> Word<'m> {
        let swapped: Vec<_> = args.iter().rev().copied().collect();
        let commutes = matches!(function, Function::Product | Function::ProductWraps(_));
        let orders = &[args, &swapped][..1 + usize::from(commutes)];
        let clock = args[0].clock;
        let earlier = || self.calls.iter().filter(|call| call.function == function && call.result.clock == clock);
        if let Some(same) = earlier().find(|call| orders.contains(&&call.args[..])) {
            return same.result;
        }
        let result = if let Function::ProductWraps(_) = function {
            clock.word(clock.is_over.machine.guess())
        } else {
            clock.any()
        };
        for (call, args) in earlier().flat_map(|call| orders.iter().map(move |args| (call, args))) {
            let same = call.args.iter().zip(*args).fold(clock.splat(true).bit, |all, (&a, &b)| all & a.equals(b));
            given(same.implies(call.result.equals(result)));
        }
        self.calls.push(Call { function, args: args.to_vec(), result });
        describe(self, result);
        result
    }

    /// The width of the type `of`, if it fits the type `clock`.
    pub fn width(&mut self, of: Clock<'m>, clock: Clock<'m>) -> Word<'m> {
        if let Some(&(_, known)) = self.widths.iter().find(|(other, word)| *other == of && word.clock == clock) {
            return known;
        }
        let width = clock.any();
        self.widths.push((of, width));
        if of == clock {
            given(!width.is_zero());
        }
        width
    }

    /// The width of a type as a word of its own, if the rule speaks of it.
    pub fn known_width(&self, clock: Clock<'m>) -> Option<Word<'m>> {
        self.widths.iter().find(|(of, word)| *of == clock && word.clock == clock).map(|&(_, word)| word)
    }

    /// `x >>u 1`, guessed once.
    pub fn halved(&mut self, x: Word<'m>) -> Word<'m> {
        let half = self.halves.iter().find(|pair| pair[0] == x).map_or_else(|| x.halved(), |pair| pair[1]);
        self.halves.push([x, half]);
        half
    }

    pub fn product(&mut self, x: Word<'m>, y: Word<'m>, literal: Option<i64>) -> Word<'m> {
        if let Some(factor @ 0..=MAX_FACTOR) = literal {
            let shifted = |place| (0..place).fold(x, |word, _| word.doubled());
            return (0..4).filter(|place| factor >> place & 1 == 1).fold(x.like(0), |sum, place| sum + shifted(place));
        }
        self.call(Function::Product, &[x, y], |_, product| {
            for (x, y) in [(x, y), (y, x)] {
                given(y.is_zero().implies(product.is_zero()));
                given(y.equals(y.like(1)).implies(product.equals(x)));
                given((!y).is_zero().implies(product.equals(-x)));
                given(y.is_odd().implies(product.is_zero().iff(x.is_zero())));
            }
            given(product.is_odd().iff(x.is_odd() & y.is_odd()));
        })
    }

    pub fn product_wraps(&mut self, x: Word<'m>, y: Word<'m>, signed: bool) -> Bit<'m> {
        let product = self.product(x, y, None);
        let describe = |_: &mut Self, Word { bit: wraps, .. }| {
            given((x.is_zero() | y.is_zero()).iff(!wraps & product.is_zero()));
            for (x, y) in [(x, y), (y, x)] {
                if signed {
                    given(wraps | product.is_zero() | product.sign().iff(x.sign() ^ y.sign()));
                    // At one bit, a one is negative.
                    given((y.equals(y.like(1)) & !y.sign()).implies(!wraps));
                    given((!y).is_zero().implies(wraps.iff(x.equals(x.clock.signed_min()))));
                } else {
                    given(y.equals(y.like(1)).implies(!wraps));
                    given(wraps | y.is_zero() | !product.less(x, false));
                }
            }
        };
        self.call(Function::ProductWraps(signed), &[x, y], describe).bit
    }

    /// Nothing is said of a division that is undefined.
    pub fn quotient(&mut self, x: Word<'m>, y: Word<'m>, signed: bool) -> Word<'m> {
        self.call(Function::Quotient(signed), &[x, y], |_, quotient| {
            let given = |lemma| given(is_undefined(x, y, signed) | lemma);
            let [size, divisor] = [x, y].map(|word| magnitude(word, signed));
            given(y.equals(y.like(1)).implies(quotient.equals(x)));
            given(size.less(divisor, false).iff(quotient.is_zero()));
            given(x.equals(y).implies(quotient.equals(x.like(1))));
            given(quotient.equals(x).implies(x.is_zero() | y.equals(y.like(1))));
            if signed {
                given((!y).is_zero().implies(quotient.equals(-x)));
                given((x.equals(-y) & !x.equals(y)).implies((!quotient).is_zero()));
                given(quotient.is_zero() | quotient.sign().iff(x.sign() ^ y.sign()));
                given(!size.less(magnitude(quotient, true), false));
            } else {
                given(!x.less(quotient, false));
                given((y.sign() & !x.less(y, false)).implies(quotient.equals(x.like(1))));
            }
        })
    }

    pub fn remainder(&mut self, x: Word<'m>, y: Word<'m>, signed: bool) -> Word<'m> {
        self.call(Function::Remainder(signed), &[x, y], |_, rest| {
            let given = |lemma| given(is_undefined(x, y, signed) | lemma);
            let [size, divisor, left] = [x, y, rest].map(|word| magnitude(word, signed));
            given(left.less(divisor, false));
            given(size.less(divisor, false).iff(rest.equals(x)));
            given(!size.less(left, false));
            given(size.equals(divisor).implies(rest.is_zero()));
            let below = !y & !y.above_lowest();
            given(((rest ^ x) & below).is_zero());
            given(divisor.has_one_bit().implies(left.equals(size & below)));
            given(match signed {
                true => rest.is_zero() | rest.sign().iff(x.sign()),
                false => (y.sign() & !x.less(y, false)).implies(rest.equals(x - y)),
            });
        })
    }

    /// States how the unknown results so far bear on each other.
    pub fn relate(&mut self) {
        let calls = |function| self.calls.iter().filter(move |call| call.function == function);
        let alike = |a: &Call<'m>, b: &Call<'m>| a.result.clock == b.result.clock;
        for (signed, unsigned) in [Function::Quotient, Function::Remainder].map(|it| (it(true), it(false))) {
            for (a, b) in calls(signed).flat_map(|a| calls(unsigned).filter(move |b| alike(a, b)).map(move |b| (a, b)))
            {
                let is_same = |at: usize| a.args[at].equals(b.args[at]) & !a.args[at].sign();
                given((is_same(0) & is_same(1) & !a.args[1].is_zero()).implies(a.result.equals(b.result)));
            }
        }
        for call in &self.calls {
            // By a power of two, a product or an unsigned quotient is a shift.
            let ways: &[_] = match call.function {
                Function::Product => &[(0, 1, 0), (1, 0, 0)],
                Function::Quotient(false) => &[(0, 1, 1)],
                _ => &[],
            };
            for &(value, power, side) in ways {
                self.shifts.equate([call.args[value], call.args[power], call.result], side);
            }
            if let (Function::Intrinsic(Intrinsic::CTPOP), Some(width)) =
                (call.function, self.known_width(call.result.clock))
            {
                given(!width.less(call.result, false));
                given(width.equals(call.result).iff((!call.args[0]).is_zero()));
            }
        }
        self.relate_shifts();
    }

    /// `ctpop`, `cttz` or `ctlz`, which gives the width for zero.
    pub fn count(&mut self, id: Intrinsic, x: Word<'m>) -> Word<'m> {
        self.call(Function::Intrinsic(id), &[x], |this, count| match id {
            Intrinsic::CTPOP => {
                given(count.is_zero().iff(x.is_zero()));
                given(count.equals(x.like(1)).iff(x.has_one_bit()));
            }
            Intrinsic::CTTZ => {
                let amount = this.amount(count);
                given(amount.high.equals(x | x.above_lowest()));
                this.at_most_width(amount);
            }
            _ => {
                let amount = this.amount(count);
                let low = this.low(amount);
                given((x & !low).is_zero());
                given((low.doubled() & !low & !x.doubled()).is_zero());
                given(low.sign().iff(x.sign()));
                this.at_most_width(amount);
            }
        })
    }

    /// `bswap` or `bitreverse`, which moves bits and is its own inverse.
    pub fn reversal(&mut self, id: Intrinsic, x: Word<'m>) -> Word<'m> {
        let function = Function::Intrinsic(id);
        if let Some(inverse) = self.calls.iter().find(|call| call.function == function && call.result == x) {
            return inverse.args[0];
        }
        self.call(function, &[x], |this, result| {
            let all = x.like(-1);
            super::shift::same_columns([all, all], &[[x, result]]).into_iter().for_each(given);
            for other in this
                .calls
                .iter()
                .filter(|call| call.function == function && call.result.clock == x.clock && call.result != result)
            {
                for pair in [[other.args[0], other.result], [other.result, other.args[0]]] {
                    super::shift::same_columns([all, all], &[[x, result], pair]).into_iter().for_each(given);
                }
            }
        })
    }

    /// `fshl` or `fshr`.
    pub fn funnel(&mut self, id: Intrinsic, args @ [high, low, amount]: [Word<'m>; 3]) -> Word<'m> {
        self.call(Function::Intrinsic(id), &args, |_, result| {
            given(amount.is_zero().implies(result.equals(if id == Intrinsic::FSHL { high } else { low })));
            let is_rotation = high.equals(low);
            given(
                is_rotation.implies(result.is_zero().iff(high.is_zero()) & (!result).is_zero().iff((!high).is_zero())),
            );
        })
    }
}

/// Whether a division of these words is undefined behaviour.
pub(super) fn is_undefined<'m>(x: Word<'m>, y: Word<'m>, signed: bool) -> Bit<'m> {
    if signed { y.is_zero() | (!y).is_zero() & x.equals(x.clock.signed_min()) } else { y.is_zero() }
}

pub(super) fn magnitude(x: Word<'_>, signed: bool) -> Word<'_> {
    if signed { (-x).or_else(x.sign(), x) } else { x }
}
