//! Each transfer function against the operation itself: on every set at three bits, and on samples at other widths.

use truefold_ir::Int;

use super::{Known, NoWrap, Overflow, Range, Relation, low_mask};

/// A set, with some or all of its members.
type Case = (Known, Vec<Int>);

fn hull(width: u32, members: &[Int]) -> Known {
    members.iter().fold(Known::empty(width), |set, member| set.join(&Known::of(member).unwrap()))
}

fn all_ints(width: u32) -> impl Iterator<Item = Int> + Clone {
    (0..1 << width).map(move |value| Int::new(width, value))
}

/// The tightest description of each set of integers of the width.
fn every_set(width: u32) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for subset in 1..1u32 << (1 << width) {
        let set = hull(width, &all_ints(width).filter(|x| subset >> x.low_word() & 1 != 0).collect::<Vec<_>>());
        if cases.iter().all(|case| case.0 != set) {
            cases.push((set, all_ints(width).filter(|x| set.contains(x.low_word().into())).collect()));
        }
    }
    cases
}

fn sampled_sets(width: u32) -> Vec<Case> {
    let mut rng = fastrand::Rng::with_seed(width.into());
    let mut case = || {
        let ends = [0, 0, 1 << (width - 1), 1 << rng.u32(..width), rng.u128(..)];
        let (base, spread) = (ends[rng.usize(..5)], low_mask(rng.choice([0, 1, 3, 6, width / 2, width]).unwrap()));
        let member = |_| Int::from_u128(width, base.wrapping_add(rng.u128(..) & spread).wrapping_sub(spread & 1));
        let members: Vec<_> = (0..3).map(member).collect();
        (hull(width, &members), members)
    };
    (0..30).map(|_| case()).collect()
}

fn families() -> impl Iterator<Item = Vec<Case>> {
    (1..=3).map(every_set).chain([8, 64, 127, 128].map(sampled_sets))
}

/// The part of a result that is the tightest possible, for operands of up to three bits.
#[derive(Clone, Copy)]
enum Tight {
    Nothing,
    Bits,
    UnsignedBounds,
    SignedBounds,
}

fn judge(result: Known, values: impl Iterator<Item = Int>, tight: Tight, operands: &[&Known]) {
    let best = hull(result.width(), &values.collect::<Vec<_>>());
    assert!(best.implies(&result), "{operands:?} give {best:?}, which is not within {result:?}");
    let part = |set: &Known| match tight {
        Tight::Nothing => (0, 0),
        Tight::Bits => (set.zeros(), set.ones()),
        Tight::UnsignedBounds => (set.umin(), set.umax()),
        Tight::SignedBounds => (set.smin() as u128, set.smax() as u128),
    };
    // Bits are claimed tight for operands that are described by their bits alone.
    let by_bits = operands.iter().all(|set| **set == Known::from_bits(set.width(), set.zeros(), set.ones()));
    if operands[0].width() <= 3 && (by_bits || !matches!(tight, Tight::Bits)) {
        assert!(part(&best) == part(&result), "{operands:?} give {best:?}, which is tighter than {result:?}");
    }
}

fn unary(tight: Tight, transfer: impl Fn(&Known) -> Known, concrete: impl Fn(&Int) -> Option<Int>) {
    for (set, members) in families().flatten() {
        judge(transfer(&set), members.iter().filter_map(&concrete), tight, &[&set]);
    }
}

fn each_pair(check: impl Fn(&Case, &Case)) {
    families().for_each(|cases| cases.iter().for_each(|a| cases.iter().for_each(|b| check(a, b))));
}

fn binary(tight: Tight, transfer: impl Fn(&Known, &Known) -> Known, concrete: impl Fn(&Int, &Int) -> Option<Int>) {
    each_pair(|(a, xs), (b, ys)| {
        let values = xs.iter().flat_map(|x| ys.iter().filter_map(|y| concrete(x, y)));
        judge(transfer(a, b), values, tight, &[a, b]);
    });
}

const FLAGS: [NoWrap; 4] = [NoWrap::NONE, NoWrap::UNSIGNED, NoWrap::SIGNED, NoWrap { unsigned: true, signed: true }];

type Checked = fn(&Int, &Int) -> (Int, bool);

fn wrapping(tight: Tight, transfer: fn(&Known, &Known, NoWrap) -> Known, unsigned: Checked, signed: Checked) {
    for flags in FLAGS {
        let concrete = |x: &Int, y: &Int| {
            let (result, overflow) = unsigned(x, y);
            (!(flags.unsigned && overflow || flags.signed && signed(x, y).1)).then_some(result)
        };
        binary(if flags == NoWrap::NONE { tight } else { Tight::Nothing }, |a, b| transfer(a, b, flags), concrete);
    }
}

fn amount(y: &Int) -> Option<u32> {
    Some(y.clamped(y.width())).filter(|&by| by < y.width())
}

#[test]
fn sums() {
    wrapping(Tight::Bits, Known::add, Int::uadd_overflow, Int::sadd_overflow);
    unary(Tight::Nothing, |a| a.bits_after_adding(5, 0b110), |x| Some(x + &Int::new(x.width(), 5)));
}

#[test]
fn differences() {
    wrapping(Tight::Bits, Known::sub, Int::usub_overflow, Int::ssub_overflow);
}

#[test]
fn products() {
    wrapping(Tight::Nothing, Known::mul, Int::umul_overflow, Int::smul_overflow);
    unary(Tight::Nothing, |a| a.square(NoWrap::NONE), |x| Some(x * x));
    unary(Tight::Nothing, |a| a.square(NoWrap::SIGNED), |x| (!x.smul_overflow(x).1).then(|| x * x));
}

#[test]
fn saturation() {
    binary(Tight::UnsignedBounds, |a, b| a.add_sat(b, false), |x, y| Some(x.uadd_sat(y)));
    binary(Tight::UnsignedBounds, |a, b| a.sub_sat(b, false), |x, y| Some(x.usub_sat(y)));
    binary(Tight::SignedBounds, |a, b| a.add_sat(b, true), |x, y| Some(x.sadd_sat(y)));
    binary(Tight::SignedBounds, |a, b| a.sub_sat(b, true), |x, y| Some(x.ssub_sat(y)));
}

#[test]
fn overflows() {
    type Test = fn(&Known, &Known, bool) -> Overflow;
    type Case = (Test, fn(Int, Int) -> Int);
    let operations: [Case; 3] =
        [(Known::add_overflow, |x, y| x + y), (Known::sub_overflow, |x, y| x - y), (Known::mul_overflow, |x, y| x * y)];
    each_pair(|(a, xs), (b, ys)| {
        for (signed, extend) in [(false, Int::zext as fn(&Int, u32) -> Int), (true, Int::sext)] {
            for (test, operation) in operations {
                let (claim, wide) = (test(a, b, signed), 2 * a.width() + 2);
                for (x, y) in
                    xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))).filter(|_| claim != Overflow::Maybe)
                {
                    let truth = operation(extend(x, wide), extend(y, wide));
                    let side = if truth.is_negative() { Overflow::AlwaysLow } else { Overflow::AlwaysHigh };
                    assert_eq!(
                        claim,
                        if extend(&truth.trunc(a.width()), wide) == truth { Overflow::Never } else { side }
                    );
                }
            }
        }
    });
}

#[test]
fn quotients_and_remainders() {
    let defined = |x: &Int, y: &Int| !(x.is_signed_min() && y.is_all_ones());
    for exact in [false, true] {
        let allowed = |remainder: Option<Int>| remainder.is_some_and(|remainder| !exact || remainder.is_zero());
        binary(Tight::Nothing, |a, b| a.udiv(b, exact), |x, y| x.udiv(y).filter(|_| allowed(x.urem(y))));
        binary(
            Tight::Nothing,
            |a, b| a.sdiv(b, exact),
            |x, y| x.sdiv(y).filter(|_| defined(x, y) && allowed(x.srem(y))),
        );
    }
    binary(Tight::Nothing, Known::urem, Int::urem);
    binary(Tight::Nothing, Known::srem, |x, y| x.srem(y).filter(|_| defined(x, y)));
}

#[test]
fn logic() {
    binary(Tight::Bits, Known::and, |x, y| Some(x & y));
    binary(Tight::Bits, Known::or, |x, y| Some(x | y));
    binary(Tight::Bits, Known::xor, |x, y| Some(x ^ y));
    unary(Tight::SignedBounds, Known::not, |x| Some(!x));
}

#[test]
fn left_shifts() {
    for flags in FLAGS {
        let poison = |x: &Int, by| flags.unsigned && x.ushl_overflow(by).1 || flags.signed && x.sshl_overflow(by).1;
        let tight = if flags == NoWrap::NONE { Tight::Bits } else { Tight::Nothing };
        binary(tight, |a, b| a.shl(b, flags), |x, y| amount(y).filter(|&by| !poison(x, by)).map(|by| x.shl(by)));
    }
}

#[test]
fn right_shifts() {
    for (exact, tight) in [(false, Tight::Bits), (true, Tight::Nothing)] {
        let by = |x: &Int, y: &Int| amount(y).filter(|&by| !exact || by <= x.trailing_zeros());
        binary(tight, |a, b| a.lshr(b, exact), |x, y| Some(x.lshr(by(x, y)?)));
        binary(tight, |a, b| a.ashr(b, exact), |x, y| Some(x.ashr(by(x, y)?)));
    }
    binary(Tight::Bits, |a, b| a.funnel_left(b, 1), |x, y| Some(x.funnel_left(y, 1)));
}

#[test]
fn casts() {
    for width in [1, 2, 5, 100, 128] {
        unary(Tight::Bits, |a| a.zext(width), |x| Some(x.zext(width)));
        unary(Tight::Bits, |a| a.sext(width), |x| Some(x.sext(width)));
        for flags in FLAGS {
            let fits =
                |x: &Int| !(flags.unsigned && x.active_bits() > width || flags.signed && x.significant_bits() > width);
            unary(
                Tight::Nothing,
                |a| a.trunc(width.min(a.width()), flags),
                |x| fits(x).then(|| x.trunc(width.min(x.width()))),
            );
        }
    }
}

#[test]
fn counts_and_rearrangements() {
    for poison in [false, true] {
        let count = |x: &Int, count: u32| (!poison || !x.is_zero()).then(|| Int::new(x.width(), count.into()));
        unary(Tight::Nothing, |a| a.count_leading_zeros(poison), |x| count(x, x.leading_zeros()));
        unary(Tight::Nothing, |a| a.count_trailing_zeros(poison), |x| count(x, x.trailing_zeros()));
        unary(Tight::Nothing, |a| a.abs(poison), |x| (!poison || !x.is_signed_min()).then(|| x.abs()));
    }
    unary(Tight::Nothing, Known::count_ones, |x| Some(Int::new(x.width(), x.count_ones().into())));
    unary(Tight::Bits, Known::reverse_bits, |x| Some(x.reverse_bits()));
    unary(Tight::Nothing, Known::permuted, |x| Some(x.funnel_left(x, 1)));
}

fn stands(x: &Int, y: &Int) -> Relation {
    match (x.ult(y), x.slt(y)) {
        _ if x == y => Relation::EQ,
        (true, true) => Relation::LESS,
        (false, false) => Relation::GREATER,
        (false, true) => Relation::LEFT_NEGATIVE,
        (true, false) => Relation::RIGHT_NEGATIVE,
    }
}

fn predicates() -> impl Iterator<Item = Relation> {
    [Relation::EQ, Relation::ULT, Relation::UGT, Relation::SLT, Relation::SGT].into_iter().flat_map(|p| [p, !p])
}

#[test]
fn comparisons() {
    each_pair(|(a, xs), (b, ys)| assert!(xs.iter().all(|x| ys.iter().all(|y| a.relation(b).contains(stands(x, y))))));
    for relation in predicates().chain([Relation::LESS, Relation::GREATER | Relation::EQ]) {
        binary(
            Tight::Nothing,
            |a, b| a.constrained(relation, b),
            |x, y| relation.contains(stands(x, y)).then(|| x.clone()),
        );
    }
}

#[test]
fn extremes() {
    for (order, tight) in [(Relation::ULE, Tight::UnsignedBounds), (Relation::SGE, Tight::SignedBounds)] {
        binary(
            tight,
            |a, b| a.extreme(b, order),
            |x, y| Some(if order.contains(stands(x, y)) { x } else { y }.clone()),
        );
    }
}

#[test]
fn relations_chain_and_swap() {
    for (x, y) in all_ints(3).flat_map(|x| all_ints(3).map(move |y| (x.clone(), y))) {
        assert_eq!(stands(&x, &y).swapped(), stands(&y, &x));
        for z in all_ints(3) {
            for first in predicates().filter(|first| first.contains(stands(&x, &y))) {
                let mut seconds = predicates().filter(|second| second.contains(stands(&y, &z)));
                assert!(seconds.all(|second| first.then(second).contains(stands(&x, &z))));
            }
        }
    }
}

#[test]
fn the_lattice() {
    binary(Tight::Nothing, Known::meet, |x, y| (x == y).then(|| x.clone()));
    binary(Tight::Nothing, Known::widen, |x, _| Some(x.clone()));
    binary(Tight::Nothing, Known::widen, |_, y| Some(y.clone()));
    for (set, members) in families().flatten() {
        assert!(members.iter().all(|x| set.range().contains(x) && x.sign_bits() >= set.sign_bits()));
    }
}

#[test]
fn ranges_are_exact() {
    let members = |range: &Range| all_ints(3).filter(|x| range.contains(x)).fold(0u8, |set, x| set | 1 << x.low_word());
    let runs = all_ints(3).flat_map(|start| all_ints(3).map(move |end| Range::new(start.clone(), end)));
    let ranges: Vec<_> = runs.chain([Range::Full]).collect();
    let run_of = |set: u8| ranges.iter().find(|range| members(range) == set).cloned();
    for a in &ranges {
        for b in &ranges {
            assert_eq!(a.intersection(b), run_of(members(a) & members(b)));
            assert_eq!(a.union(b), run_of(members(a) | members(b)));
        }
        if let (Some((predicate, bound, offset)), Range::Run(start, end)) = (a.as_compare(), a) {
            assert_eq!(Range::satisfying(predicate, &bound).shifted(&-offset), *a);
            let set = Known::from_run(3, start.low_word().into(), end.low_word().into());
            assert!(all_ints(3).all(|x| !a.contains(&x) || set.contains(x.low_word().into())));
        }
    }
    for (predicate, bound) in predicates().flat_map(|predicate| all_ints(3).map(move |bound| (predicate, bound))) {
        let range = Range::satisfying(predicate, &bound);
        assert!(all_ints(3).all(|x| range.contains(&x) == predicate.contains(stands(&x, &bound))));
    }
}
