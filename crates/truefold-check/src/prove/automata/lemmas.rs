//! Proves the lemmas at narrow widths, by trying every input: with the true results, a machine must have a run in which
//! all its lemmas hold. `LEMMA_BITS=9` goes further.

use truefold_ir::{Int, Intrinsic};

use super::machine::Machine;
use super::shift::Distance;
use super::unknown::Unknowns;
use super::word::Word;

type Operations<const N: usize> = for<'m> fn(&mut Unknowns<'m>, [Word<'m>; N]) -> Vec<Word<'m>>;

/// Tries each width at which the inputs have few bits together. `truth` gives `None` for a result that is poison.
fn hold<const N: usize>(operations: Operations<N>, truth: fn([&Int; N]) -> Vec<Option<Int>>) {
    let bits = std::env::var("LEMMA_BITS").map_or(6, |bits| bits.parse().unwrap());
    for width in 1..=(bits / N as u32).min(bits - 2) {
        let (machine, mut unknowns) = (Machine::new(usize::MAX), Unknowns::default());
        let clock = machine.clock();
        let inputs = [(); N].map(|()| clock.any());
        let results = operations(&mut unknowns, inputs);
        machine.require(clock.has_bits(width) & !clock.has_bits(width + 1));
        machine.require(unknowns.width(clock, clock).equals(clock.number(width.into())));
        unknowns.relate();
        for case in 0..1u64 << (N as u32 * width) {
            let values: [_; N] = std::array::from_fn(|at| Int::new(width, case >> (at as u32 * width)));
            let expected = values.iter().cloned().map(Some).chain(truth(values.each_ref()));
            let known = inputs.iter().chain(&results).zip(expected).filter_map(|(word, value)| Some((word, value?)));
            let is_real = known
                .fold(machine.bool(true), |all, (word, value)| all & word.equals(word.like(value.low_word() as i64)));
            assert!(!machine.proves(!is_real), "a lemma fails for {values:?}");
            assert!(machine.step().is_some(), "the machine is too large");
        }
    }
}

fn shifted(x: &Int, by: &Int, shift: fn(&Int, u32) -> Int) -> Option<Int> {
    (by.low_word() < x.width().into()).then(|| shift(x, by.low_word() as u32))
}

fn shl(x: &Int, by: &Int) -> Option<Int> {
    shifted(x, by, |x, by| x.shl(by))
}

fn lshr(x: &Int, by: &Int) -> Option<Int> {
    shifted(x, by, |x, by| x.lshr(by))
}

#[test]
fn products() {
    hold(
        |unknowns, [x, y]| {
            let wraps = [false, true].map(|signed| x.like(1).or_else(unknowns.product_wraps(x, y, signed), x.like(0)));
            [unknowns.product(x, y, None)].into_iter().chain(wraps).collect()
        },
        |[x, y]| {
            let wraps = [Int::zext, Int::sext].map(|extend| {
                let wide = |value: &Int| extend(value, 2 * x.width());
                Int::new(x.width(), (wide(x) * wide(y) != wide(&(x * y))).into())
            });
            [x * y].into_iter().chain(wraps).map(Some).collect()
        },
    );
}

#[test]
fn quotients_and_remainders() {
    hold(
        |unknowns, [x, y]| {
            [false, true]
                .into_iter()
                .flat_map(|it| [unknowns.quotient(x, y, it), unknowns.remainder(x, y, it)])
                .collect()
        },
        |[x, y]| vec![x.udiv(y), x.urem(y), x.sdiv(y), x.srem(y)],
    );
}

#[test]
fn counts() {
    hold(
        |unknowns, [x]| [Intrinsic::CTPOP, Intrinsic::CTTZ, Intrinsic::CTLZ].map(|id| unknowns.count(id, x)).into(),
        |[x]| {
            [x.count_ones(), x.trailing_zeros(), x.leading_zeros()]
                .map(|it| Some(Int::new(x.width(), it.into())))
                .into()
        },
    );
}

#[test]
fn reversals() {
    hold(
        |unknowns, [x, y]| [x, y].map(|word| unknowns.reversal(Intrinsic::BITREVERSE, word)).into(),
        |words| words.map(|x| Some(Int::new(x.width(), x.low_word().reverse_bits() >> (64 - x.width())))).into(),
    );
}

#[test]
fn funnel_shifts() {
    hold(
        |unknowns, args @ [_, _, _]| [Intrinsic::FSHL, Intrinsic::FSHR].map(|id| unknowns.funnel(id, args)).into(),
        |[high, low, amount]| {
            let (both, width) = (high.concat(low), high.width());
            let by = amount.low_word() as u32 % width;
            vec![Some(both.extract(width - by, width)), Some(both.extract(by, width))]
        },
    );
}

#[test]
fn shifts_both_ways() {
    hold(
        |unknowns, [x, n]| {
            let by = Distance::Any(unknowns.amount(n));
            vec![unknowns.shl(x, by), unknowns.lshr(x, by), unknowns.ashr(x, by)]
        },
        |[x, n]| vec![shl(x, n), lshr(x, n), shifted(x, n, |x, by| x.ashr(by))],
    );
}

#[test]
fn shifts_of_a_sum_and_its_terms() {
    hold(
        |unknowns, [x, y, n]| {
            let by = Distance::Any(unknowns.amount(n));
            [x, y, x + y].map(|word| unknowns.shl(word, by)).into()
        },
        |[x, y, n]| [x, y, &(x + y)].map(|value| shl(value, n)).into(),
    );
}

#[test]
fn shifts_by_two_amounts() {
    hold(
        |unknowns, [x, m, n]| {
            let [m, n] = [m, n].map(|number| Distance::Any(unknowns.amount(number)));
            vec![unknowns.shl(x, m), unknowns.lshr(x, n)]
        },
        |[x, m, n]| vec![shl(x, m), lshr(x, n)],
    );
}

#[test]
fn shifts_as_products_and_quotients() {
    hold(
        |unknowns, [x, y, n]| {
            let by = Distance::Any(unknowns.amount(n));
            vec![
                unknowns.shl(x, by),
                unknowns.lshr(x, by),
                unknowns.product(x, y, None),
                unknowns.quotient(x, y, false),
            ]
        },
        |[x, y, n]| vec![shl(x, n), lshr(x, n), Some(x * y), x.udiv(y)],
    );
}
