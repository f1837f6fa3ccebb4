//! Whether the accesses of several iterations may be done side by side.
//!
//! The vector loop does one access for all lanes before it does the next. So for two accesses `first` and `second`,
//! of which one is a store, only this order changes: `first` in a later iteration now precedes `second` in an earlier
//! one. If those two can overlap, either the lanes are too few to hold both, or a test before the loop rules it out.

use truefold_analysis::induction::Linear;
use truefold_analysis::memory::Aliases;
use truefold_ir::{Builder, Editor, Predicate, Type, Value};

use super::accesses::Access;
use super::{Refusal, require};
use crate::loops::shared::expand;

pub(super) const MAX_LANES: u32 = 64;

/// The numbers from `symbol + low` up to `symbol + high`, which is left out, and which each iteration moves by `step`.
#[derive(Clone)]
struct Span {
    symbol: Linear,
    step: i128,
    low: i128,
    high: i128,
}

pub(super) struct Dependences {
    pub max_lanes: u32,
    /// For accesses that move together: none of these may hold zero in any lane.
    distances: Vec<Span>,
    /// For those that do not: the bytes that they reach, and which pairs must stay apart over the whole loop.
    ranges: Vec<Span>,
    pairs: Vec<[usize; 2]>,
    /// Whether a test looks at an address that the program may never use, and that may so be poison.
    needs_freeze: bool,
}

/// Adds a span to a list, or widens one that differs only by a constant. Returns its place.
fn merge(list: &mut Vec<Span>, sum: &Linear, step: i128, low: i128, high: i128) -> usize {
    let (symbol, low, high) = (Linear { constant: 0, ..sum.start() }, sum.constant + low, sum.constant + high);
    let is_alike = |it: &Span| it.step == step && it.symbol.minus(&symbol).is_some_and(|rest| rest.terms.is_empty());
    let place = list.iter().position(is_alike).unwrap_or_else(|| {
        list.push(Span { symbol, step, low, high });
        list.len() - 1
    });
    (list[place].low, list[place].high) = (list[place].low.min(low), list[place].high.max(high));
    place
}

impl Dependences {
    pub fn new(editor: &Editor<'_>, aliases: &mut Aliases, accesses: &[Access]) -> Result<Self, Refusal> {
        let (distances, ranges, pairs) = Default::default();
        let mut all = Self { max_lanes: MAX_LANES, distances, ranges, pairs, needs_freeze: false };
        for (later, b) in accesses.iter().enumerate() {
            for (earlier, a) in accesses[..later].iter().enumerate().filter(|(_, a)| a.is_store || b.is_store) {
                // A store that waits for the rest of its record also changes places within its own iteration.
                let (first, second, nearest) = if a.place(earlier) > b.place(later) { (b, a, 0) } else { (a, b, 1) };
                all.add(editor, aliases, first, second, nearest).ok_or("its addresses are too complex to compare")?;
            }
        }
        require(all.max_lanes >= 2, "an iteration depends on what the one before does to memory")?;
        let is_small = |span: &Span| span.high - span.low < 1 << 48;
        require(all.distances.iter().chain(&all.ranges).all(is_small), "its addresses are too far apart to compare")?;
        Ok(all)
    }

    /// `first` may be `nearest` or more iterations ahead of `second`.
    fn add(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut Aliases,
        first: &Access,
        second: &Access,
        nearest: i128,
    ) -> Option<()> {
        let step = first.step();
        if let Some(distance) = second.distance_from(first) {
            let overlaps = |ahead: &i128| (1 - second.size..first.size).contains(&(distance - step * ahead));
            if let Some(ahead) = (nearest..MAX_LANES.into()).find(overlaps) {
                // A load that straddles two recent stores would stall for longer than the vectors gain.
                let lanes = if second.is_store && ahead > 0 { 1 << ahead.trailing_zeros() } else { ahead as u32 };
                self.max_lanes = self.max_lanes.min(lanes);
            }
            return Some(());
        }
        if !aliases.may_overlap(editor, first.address.region(first.tags)?, second.address.region(second.tags)?) {
            return Some(());
        }
        self.needs_freeze |= first.is_conditional || second.is_conditional;
        if step == second.step() {
            // They overlap where `first - second + step * ahead` is above `-first.size` and below `second.size`.
            let lead = first.address.sum.minus(&second.address.sum)?.wrapped(64);
            let skipped = step * nearest;
            merge(&mut self.distances, &lead, step, 1 - second.size + skipped.max(0), first.size + skipped.min(0));
        } else {
            let pair = [first, second].map(|it| merge(&mut self.ranges, &it.address.sum, it.step(), 0, it.size));
            if !self.pairs.contains(&pair) && !self.pairs.contains(&[pair[1], pair[0]]) {
                self.pairs.push(pair);
            }
        }
        Some(())
    }

    /// The number of compares before the loop.
    pub fn check_count(&self) -> u32 {
        (self.distances.len() + 2 * self.pairs.len()) as u32
    }

    /// Computes whether a loop of at most `trips` iterations, which are not zero, must not run with so many lanes.
    /// All is computed modulo the size of memory, so it does not matter if an address that is never used wraps.
    pub fn build_test(&self, builder: &mut Builder<'_, '_>, trips: Value, lanes: u32) -> Value {
        let number = |builder: &Builder<'_, '_>, it: i128| Value::from(builder.ctx().small_int(Type::I64, it as i64));
        let mut conflicts = Vec::new();
        for span in &self.distances {
            let reach = span.step * i128::from(lanes - 1);
            let (low, high) = (span.low + reach.min(0), span.high + reach.max(0));
            let last = expand(builder, &Linear { constant: high - 1, ..span.symbol.clone() }, Type::I64);
            conflicts.push(builder.icmp(Predicate::Ult, last, number(builder, high - low)));
        }
        let mut extent = |span: &Span| {
            let steps = builder.add(trips, number(builder, -1));
            let reach = builder.mul(steps, number(builder, span.step.abs()));
            let low = expand(builder, &Linear { constant: span.low, ..span.symbol.clone() }, Type::I64);
            let start = if span.step < 0 { builder.sub(low, reach) } else { low };
            (start, builder.add(reach, number(builder, span.high - span.low)))
        };
        let extents: Vec<(Value, Value)> = self.ranges.iter().map(&mut extent).collect();
        for [inner, outer] in self.pairs.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            let offset = builder.sub(extents[inner].0, extents[outer].0);
            conflicts.push(builder.icmp(Predicate::Ult, offset, extents[outer].1));
        }
        conflicts.into_iter().fold(builder.ctx().bool(false).into(), |any, conflict| {
            let conflict = if self.needs_freeze { builder.freeze(conflict) } else { conflict };
            if builder.ctx().is_zero(any) { conflict } else { builder.or(any, conflict) }
        })
    }
}
