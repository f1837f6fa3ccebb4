//! Who knows of an object. A private one is hidden until a pointer to it escapes.

use super::Machine;
use super::conduct::Handling;
use super::object::{Class, Object, Objects, WILD};
use crate::term::{Term, Terms};

/// That the rest of the program got a pointer to an object, if `condition` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Escape<'t> {
    id: u64,
    condition: Term<'t>,
    /// Whether it may write through it.
    writes: bool,
}

impl<'t> Objects<'t> {
    /// Whether an object is private, and had not escaped when there had been `escapes` escapes.
    pub fn is_hidden(&self, id: Term<'t>, escapes: usize) -> Term<'t> {
        self.is_hidden_from(id, escapes, false)
    }

    /// The same, but for a `writer` only those escapes count that allow writing.
    pub(super) fn is_hidden_from(&self, id: Term<'t>, escapes: usize, writer: bool) -> Term<'t> {
        let Some(number) = self.get(id).filter(|object| object.is_private()).and(id.small_value()) else {
            return id.terms().bool(false);
        };
        let own = self.escapes[..escapes].iter().filter(|escape| escape.id == number && (escape.writes || !writer));
        !id.terms().any(own.map(|escape| escape.condition))
    }

    /// Whether a private object or an argument has escaped: this one, or else any.
    pub(super) fn has_escaped(&self, terms: &'t Terms, id: Option<Term<'t>>) -> Term<'t> {
        let own = self.escapes.iter().filter(|escape| id.is_none_or(|id| id.small_value() == Some(escape.id)));
        terms.any(own.map(|escape| escape.condition))
    }
}

impl<'t> Machine<'t, '_> {
    /// The objects that a pointer may have and that `test` accepts, each with its condition.
    fn cases_where(&mut self, provenance: Term<'t>, test: fn(&Object<'t>) -> bool) -> Vec<(u64, Term<'t>)> {
        let cases = self.objects.cases(provenance);
        let accepted = cases.iter().filter(|case| self.objects.get(case.id).is_some_and(test));
        accepted.filter_map(|case| Some((case.id.small_value()?, case.condition))).collect()
    }

    pub(super) fn private_cases(&mut self, provenance: Term<'t>) -> Vec<(u64, Term<'t>)> {
        self.cases_where(provenance, Object::is_private)
    }

    /// Those whose escapes are noted.
    fn tracked_cases(&mut self, provenance: Term<'t>) -> Vec<(u64, Term<'t>)> {
        self.cases_where(provenance, |object| object.is_private() || object.class == Class::Argument)
    }

    /// The objects that can be reached from what was stored in that of a pointer. It may have been overwritten.
    fn contents(&mut self, provenance: Term<'t>) -> Vec<(u64, Term<'t>)> {
        let (mut found, mut next) = (self.private_cases(provenance), 0);
        let own = found.len();
        while let Some(&(holder, condition)) = found.get(next) {
            for &(_, held) in self.objects.holdings.iter().filter(|holding| holding.0 == holder) {
                let entry = (held, condition & self.presumably());
                if !found.iter().skip(own).any(|it| it.0 == held && (it.1 == entry.1 || it.1 == condition)) {
                    found.push(entry);
                }
            }
            next += 1;
        }
        found.split_off(own)
    }

    /// Lets the rest of the program know of a pointer, if `condition` holds.
    pub(super) fn escape(&mut self, provenance: Term<'t>, condition: Term<'t>) {
        self.escape_as(provenance, condition, true);
    }

    pub(super) fn escape_as(&mut self, provenance: Term<'t>, condition: Term<'t>, writes: bool) {
        if self.setup.is_program || condition.is_false() || provenance.small_value() == Some(WILD) {
            return;
        }
        self.heed_leak(provenance, condition);
        for (id, reached) in self.tracked_cases(provenance) {
            self.add_escape(id, condition & reached, writes);
        }
        for (id, reached) in self.contents(provenance) {
            self.add_escape(id, condition & reached, true);
        }
    }

    /// Lets the pointers escape that were stored in the object of this one.
    pub(super) fn escape_contents(&mut self, provenance: Term<'t>) {
        for (id, reached) in self.contents(provenance) {
            self.add_escape(id, reached, true);
        }
    }

    fn add_escape(&mut self, id: u64, condition: Term<'t>, writes: bool) {
        // No copy of an argument that the source promises to only read is written through.
        let own = self.source.as_deref().unwrap_or(self).own_scope.as_ref();
        let is_read_only = own.is_some_and(|scope| {
            scope
                .is_argument(self.terms.int(64, id), |at| !scope.promises.allow_handling(at, Handling::Write))
                .is_true()
        });
        let escape = Escape { id, condition: self.state.path & condition, writes: writes && !is_read_only };
        if !escape.condition.is_false() && !self.objects.escapes.contains(&escape) {
            self.heed_leak(self.terms.int(64, id), condition);
            self.show(self.terms.int(64, id), None);
            self.objects.escapes.push(escape);
        }
    }

    /// Notes that the address of an object comes into view, perhaps as one of the pointers of an event.
    pub(super) fn show(&mut self, provenance: Term<'t>, position: Option<usize>) {
        for (id, _) in self.cases_where(provenance, |object| object.is_allocated() && !object.base.is_false()) {
            if let Some(allocation) = self.objects.allocations.iter_mut().find(|it| it.id == id) {
                allocation.shown.get_or_insert((self.state.event_range.0, position));
            }
        }
    }

    /// Notes that a pointer was stored in the object of `holder`.
    pub(super) fn note_stored(&mut self, stored: Term<'t>, holder: Term<'t>) {
        if self.setup.is_program || stored.small_value() == Some(WILD) {
            return;
        }
        let held = self.tracked_cases(stored);
        for case in self.objects.cases(holder).iter() {
            // The caller will look into a `noalias` argument.
            let is_callers = self.objects.get(case.id).is_some_and(|object| object.class == Class::Unaliased);
            let is_hidden = self.objects.is_hidden(case.id, self.objects.escapes.len()) & self.terms.bool(!is_callers);
            // A pass may drop the store, if it is overwritten.
            self.escape(stored, case.condition & !is_hidden & self.presumably());
            for holding in held.iter().filter_map(|&(id, _)| Some((case.id.small_value()?, id))) {
                if !self.objects.holdings.contains(&holding) {
                    self.objects.holdings.push(holding);
                }
            }
        }
    }

    /// Notes that the pointers in one object may have been copied to another.
    pub(super) fn note_copied(&mut self, from: Term<'t>, to: Term<'t>) {
        for (held, _) in self.contents(from) {
            self.note_stored(self.terms.int(64, held), to);
        }
    }
}
