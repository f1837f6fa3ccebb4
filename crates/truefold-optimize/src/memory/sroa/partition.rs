//! Where to cut an alloca.

use std::ops::Range;

use super::slices::{Slice, Usage};

/// Cutting may multiply the users of an alloca by this much, and add so many more.
const MAX_GROWTH: usize = 16;
const MAX_EXTRA: usize = 4096;

/// Bytes that will be an alloca of their own.
pub(super) struct Partition {
    pub start: u64,
    pub end: u64,
    /// The slices that overlap it. A divisible one may reach beyond it.
    pub slices: Vec<Slice>,
}

impl Partition {
    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    /// Whether a slice is of exactly these bytes.
    pub fn matches(&self, slice: &Slice) -> bool {
        (slice.start, slice.end) == (self.start, self.end)
    }

    /// Whether a slice has all these bytes, and perhaps more.
    pub fn is_covered_by(&self, slice: &Slice) -> bool {
        self.share(slice) == (0..self.size())
    }

    /// Whether something writes only some of its bytes.
    pub fn is_written_in_pieces(&self) -> bool {
        self.slices.iter().any(|slice| slice.writes() && !self.is_covered_by(slice))
    }

    /// The bytes of a slice that are in the partition, counted from its start.
    pub fn share(&self, slice: &Slice) -> Range<u64> {
        slice.start.max(self.start) - self.start..slice.end.min(self.end) - self.start
    }
}

/// The partitions, in order. `None` if they would need too many accesses.
pub(super) fn cut(usage: &mut Usage) -> Option<Vec<Partition>> {
    keep_inner_integers_whole(usage);
    let slices = &usage.slices;
    let solid = runs(slices.iter().filter(|slice| !slice.divisible));
    let mut ranges = solid.clone();
    for run in runs(slices.iter().filter(|slice| slice.divisible)) {
        let mut start = run.start;
        let first = solid.partition_point(|range| range.end <= run.start);
        for range in solid[first..].iter().take_while(|range| range.start < run.end) {
            ranges.push(start..range.start);
            start = range.end;
        }
        ranges.push(start..run.end);
    }
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);

    let mut partitions: Vec<_> =
        ranges.into_iter().map(|Range { start, end }| Partition { start, end, slices: Vec::new() }).collect();
    let mut budget = 0..slices.len() * MAX_GROWTH + MAX_EXTRA;
    for slice in slices {
        let first = partitions.partition_point(|partition| partition.end <= slice.start);
        for partition in partitions[first..].iter_mut().take_while(|partition| partition.start < slice.end) {
            budget.next()?;
            partition.slices.push(*slice);
        }
    }
    Some(partitions)
}

/// The unions of slices that overlap, which come in the order of their starts.
pub(super) fn runs<'s>(slices: impl Iterator<Item = &'s Slice>) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    for slice in slices {
        match runs.last_mut() {
            Some(run) if slice.start < run.end => run.end = run.end.max(slice.end),
            _ => runs.push(slice.start..slice.end),
        }
    }
    runs
}

/// An integer access that begins or ends inside another use is a field, and so a reason to cut there. One that
/// encloses all that it overlaps is more likely a copy, and may itself be cut.
fn keep_inner_integers_whole(usage: &mut Usage) {
    // The padding of an odd integer, such as an `i40`, is no field.
    let whole = [Range { start: 0, end: usage.slices.iter().map(|slice| slice.end).max().unwrap_or(0) }];
    let runs = if usage.markers.is_empty() { &runs(usage.slices.iter())[..] } else { &whole };
    for slice in usage.slices.iter_mut().filter(|slice| slice.ty.is_some()) {
        let run = &runs[runs.partition_point(|run| run.end <= slice.start)];
        slice.divisible &= *run == (slice.start..slice.end);
    }
}
