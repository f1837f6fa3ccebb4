//! Whether the target may make its accesses, though they change no value. Memory may be read-only, or in use by another
//! thread, wherever the source does not show that it is not.

use truefold_ir::AtomicOrdering;

use super::claim::{Difference, Runs};
use crate::machine::{Class, Machine, Run, Touch};
use crate::term::{Shape, Term};

/// An access of up to this many bytes is looked at byte by byte, and a larger one at an unknown offset.
const SMALL_ACCESS: u64 = 16;

impl<'t> Runs<'t, '_> {
    pub(super) fn compare_rights(&mut self) -> Run<()> {
        let [source, target] = &self.machines;
        let (terms, new) = (source.terms, target.footprint.touches.clone());
        let (old, rights) = (source.footprint.touches.clone(), source.footprint.rights.clone());
        let orders: Vec<_> =
            source.events.iter().filter(|it| it.strength.acquires() || it.strength.releases()).cloned().collect();
        let (always, perhaps) = (terms.bool(true), terms.bool(false).loose());
        let has_unordered = old.iter().any(|it| it.ordering == AtomicOrdering::Unordered);
        let has_invariants = old.iter().any(|it| it.is_invariant);
        for touch in new.iter().filter(|it| it.ordering <= AtomicOrdering::Unordered) {
            self.machines[0].check_size()?;
            let require = |runs: &mut Self, condition: Term<'t>, holds: Term<'t>, what| {
                runs.checks.push((!(touch.happens & condition) | holds, Difference::Right(touch.place, what)));
            };
            let among = |test: &dyn Fn(&Touch<'t>) -> Term<'t>| old.iter().map(|it| (test(it), it)).collect::<Vec<_>>();
            if touch.is_invariant {
                let is_constant = self.machines[1]
                    .object_is(touch.span.pointer, |it| terms.bool(matches!(it.class, Class::Constant { .. })));
                let was = self.covered(touch, among(&|it| terms.bool(it.is_invariant)));
                require(
                    self,
                    !is_constant,
                    if has_invariants { was | perhaps } else { was },
                    "calls memory invariant that was not",
                );
            }
            if touch.is_exposed.is_false() {
                continue;
            }
            let granted = || rights.iter().map(|it| (always, it));
            if touch.writes {
                let was =
                    self.covered(touch, among(&|it| terms.bool(it.writes)).into_iter().chain(granted()).collect());
                require(
                    self,
                    touch.is_exposed,
                    was,
                    "writes memory that was not written, and may be read-only or shared",
                );
            }
            if !orders.is_empty() {
                // An access may move into a critical section, but not out of it.
                let stays = |it: &Touch<'t>| {
                    let is_between = |number: Term<'t>, first: &Touch<'t>, last: &Touch<'t>| {
                        first.events.ule(number) & number.ult(last.events)
                    };
                    let leaves = orders.iter().map(|order| {
                        let rises = terms.bool(order.strength.acquires()) & is_between(order.number, touch, it);
                        order.happens
                            & (rises | (terms.bool(order.strength.releases()) & is_between(order.number, it, touch)))
                    });
                    terms.bool(it.writes || !touch.writes) & !terms.any(leaves)
                };
                let was = self.covered(touch, among(&stays));
                require(self, touch.is_exposed, was | perhaps, "has moved past an ordering");
            }
            if has_unordered {
                let is_whole = |it: &Touch<'t>| touch.ordering == it.ordering && touch.span.size == it.span.size;
                let was = self
                    .covered(touch, among(&|it| terms.bool(it.ordering == AtomicOrdering::NotAtomic || is_whole(it))));
                require(self, touch.is_exposed, was | perhaps, "is no longer atomic");
            }
        }
        Ok(())
    }

    /// Whether each byte of an access of the target is in one of these of the source, whose condition holds.
    fn covered(&mut self, touch: &Touch<'t>, mut candidates: Vec<(Term<'t>, &Touch<'t>)>) -> Term<'t> {
        let (source, span) = (&mut self.machines[0], touch.span);
        let terms = source.terms;
        candidates.retain(|(condition, it)| !condition.is_false() && !it.misses(touch));
        let is_same = |it: &Touch<'t>| {
            (it.span.pointer.bits, it.span.pointer.kind, it.span.size)
                == (span.pointer.bits, span.pointer.kind, span.size)
        };
        let mut same = candidates.iter().filter(|it| is_same(it.1)).map(|it| it.0 & it.1.happens);
        if same.any(|happens| (touch.happens & !happens).is_false()) {
            return terms.bool(true);
        }
        for (condition, it) in &mut candidates {
            *condition = *condition & it.happens & source.may_share(it.span.pointer, span.pointer);
        }
        let offsets = match span.size.small_value().filter(|&size| size <= SMALL_ACCESS) {
            Some(size) => (0..size).map(|offset| terms.int(64, offset)).collect(),
            None => vec![terms.input(("probe", false), Shape::Int, 64, &[])],
        };
        terms.all(offsets.into_iter().map(|offset| {
            let at = Machine::advanced(span.pointer, offset.trunc(span.pointer.bits.width()));
            !offset.ult(span.size) | terms.any(candidates.iter().map(|(condition, it)| *condition & it.covers(at)))
        }))
    }
}
