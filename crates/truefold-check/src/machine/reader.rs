//! The state of memory as an argument of a call that only reads it.
//!
//! A state is two terms: the last event that could have changed what the call sees, and a token for the stores. A call
//! takes the token of an earlier one, of either side, on the condition that their bytes are the same.

use truefold_ir::Align;

use super::event::Sight;
use super::unknown::Record;
use super::{Byte, Machine, Moment, Run, Span};
use crate::term::{Key, Term};

/// The most earlier calls that one is compared with, and the most bytes in one comparison.
const MAX_EARLIER: usize = 4;
const MAX_BYTES: u64 = 128;

/// What a call reads.
#[derive(Clone)]
pub(super) struct Reading<'t> {
    pub stamp: Term<'t>,
    pub token: Term<'t>,
    /// Whether another token surely stands for other bytes.
    pub is_exact: bool,
    version: Option<Key>,
    sight: Sight<'t>,
    moment: Moment,
}

impl<'t> Machine<'t, '_> {
    /// What a call with this sight reads here.
    pub(super) fn reading(&mut self, record: &Record<'t>, sight: &Sight<'t>) -> Run<Reading<'t>> {
        let (stamp, version) = self.version(sight);
        let number = 2 * (self.records.len() as u64 + 1) + u64::from(self.source.is_some());
        let token = self.terms.int(32, version.map_or(0, |_| number));
        let mut own = Reading { stamp, token, is_exact: false, version, sight: sight.clone(), moment: self.now() };
        let kin = |machine: &Self, is_source| {
            let records =
                machine.records.iter().rev().filter(|it| (it.callee, it.label) == (record.callee, record.label));
            records.filter_map(|it| Some((is_source, it.reading.clone()?))).collect::<Vec<_>>()
        };
        let mut earlier =
            [self.source.as_ref().map_or(Vec::new(), |source| kin(source, true)), kin(self, false)].concat();
        let is_plain = |sight: &Sight<'t>| sight.given.iter().all(|it| it.0.is_const() && it.1.is_true());
        let mut is_exact = earlier.iter().all(|it| it.1.sight == *sight || is_plain(&it.1.sight) && is_plain(sight));
        earlier.retain(|it| it.1.sight == *sight);
        if let Some((_, same)) = earlier.iter().find(|it| it.1.version == version) {
            return Ok(Reading { token: same.token, is_exact: is_exact && same.is_exact, ..own });
        }
        is_exact &= earlier.len() <= MAX_EARLIER;
        for (is_source, other) in earlier.iter().take(MAX_EARLIER).rev() {
            match self.reads_the_same(&own, other, *is_source)? {
                Some(is_same) => own.token = is_same.ite(other.token, own.token),
                None => is_exact = false,
            }
        }
        Ok(Reading { is_exact, ..own })
    }

    /// Does something on the source's machine, or else on this one.
    fn on<T>(&mut self, is_source: bool, act: impl FnOnce(&mut Self) -> T) -> T {
        match self.source.as_deref_mut().filter(|_| is_source) {
            Some(source) => act(source),
            None => act(self),
        }
    }

    /// Whether the stores that two calls see have left the same bytes, if those are few and none is `undef`.
    fn reads_the_same(&mut self, own: &Reading<'t>, other: &Reading<'t>, is_source: bool) -> Run<Option<Term<'t>>> {
        if let Some(source) = &mut self.source {
            source.objects.adopt(&self.objects);
            self.objects.adopt(&source.objects);
        }
        let (mut is_same, mut budget) = (self.terms.bool(true), MAX_BYTES);
        for (side, reading) in [(false, own), (is_source, other)] {
            for (path, Span { pointer, size, .. }) in self.on(side, |it| it.stores(reading.moment)) {
                let is_shown = path & self.on(side, |it| it.can_see(&reading.sight, reading.moment, pointer));
                if is_shown.is_false() {
                    continue;
                }
                let Some(size) = size.small_value().filter(|&size| size <= budget) else { return Ok(None) };
                budget -= size;
                let new = self.read(own.moment, pointer, size, Align::ONE)?;
                let old = self.on(is_source, |it| it.read(other.moment, pointer, size, Align::ONE))?;
                if old.iter().chain(&new).any(|byte| byte.bits.taint().undef) {
                    return Ok(None);
                }
                let agree = |(a, b): (Byte<'t>, Byte<'t>)| {
                    if is_source { a.is_refined_by(b) } else { a.is_refined_by(b) & b.is_refined_by(a) }
                };
                is_same = is_same & (!is_shown | self.terms.all(old.into_iter().zip(new).map(agree)));
            }
        }
        Ok(Some(is_same))
    }
}
