//! What the rest of the program sees happen, and the memory that it can then reach.

use truefold_ir::AtomicOrdering;

use super::object::{Class, provenance};
use super::{Lanes, Machine, Moment, Place};
use crate::meaning::Lane;
use crate::term::{Key, Term, Terms};

/// When memory is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vantage {
    /// By a callee or another thread, which reads it.
    Reader,
    /// By one that writes it.
    Writer,
    /// By the caller, when the locals are gone and `noalias` arguments are not hidden.
    Return,
    Unwind,
}

/// The memory that an event can reach.
#[derive(Clone, PartialEq, Eq)]
pub struct Sight<'t> {
    pub(super) vantage: Vantage,
    /// Whether it reaches all that is not hidden.
    pub(super) shared: Term<'t>,
    /// Whether it reaches state that no pointer does.
    pub(super) inaccessible: Term<'t>,
    /// The provenances that it is given, each with a condition.
    pub(super) given: Vec<(Term<'t>, Term<'t>)>,
    /// The locals that a tail call leaves alone.
    pub(super) spared: Vec<u64>,
}

impl<'t> Sight<'t> {
    pub fn everything(terms: &'t Terms, vantage: Vantage) -> Self {
        let (given, spared) = Default::default();
        Self { vantage, shared: terms.bool(true), inaccessible: terms.bool(true), given, spared }
    }
}

/// What an ordering promises, as a set: a stronger one may stand for it.
#[derive(Clone, Copy, Default)]
pub struct Strength(u8);

impl Strength {
    /// That of an access with one ordering if it succeeds, and another if it fails.
    pub(super) fn new(success: AtomicOrdering, failure: AtomicOrdering) -> Self {
        let parts = |it: AtomicOrdering| {
            [it == AtomicOrdering::SeqCst, it >= AtomicOrdering::Monotonic, it.releases(), it.acquires()]
        };
        Self([failure, success].into_iter().flat_map(parts).fold(0, |set, part| set << 1 | u8::from(part)))
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn acquires(self) -> bool {
        self.0 & 0x11 != 0
    }

    pub fn releases(self) -> bool {
        self.0 & 2 != 0
    }
}

/// Something that the rest of the program sees happen.
#[derive(Clone)]
pub struct Event<'t> {
    /// What kind of event it is.
    pub label: Key,
    pub strength: Strength,
    pub happens: Term<'t>,
    /// The number of events before it, and the least and the most that this can be.
    pub number: Term<'t>,
    pub range: (u32, u32),
    pub args: Lanes<'t>,
    pub reads: Option<Sight<'t>>,
    pub writes: Option<Sight<'t>>,
    pub moment: Moment,
    /// Whether other arguments might mean the same to it.
    pub is_opaque: bool,
    /// Whether it touches only what it is given, and so might change places with another.
    pub is_quiet: bool,
    pub place: Place,
}

impl<'t> Event<'t> {
    /// The places in `others` of those that may happen in the place of this one, each with the condition that it does.
    pub fn counterparts(&self, others: &[Self]) -> Vec<(Term<'t>, usize)> {
        let near = || others.iter().zip(0..).filter(|(it, _)| it.range.0 <= self.range.1 && self.range.0 <= it.range.1);
        match near().find(|(other, _)| (other.happens, other.number) == (self.happens, self.number)) {
            Some((_, twin)) => vec![(self.number.terms().bool(true), twin)],
            None => near()
                .map(|(other, index)| (other.happens & other.number.eq(self.number), index))
                .filter(|it| !(it.0 & self.happens).is_false())
                .collect(),
        }
    }
}

impl<'t> Machine<'t, '_> {
    /// An event that would happen here, and reach no memory.
    pub(super) fn event(&self, label: impl std::hash::Hash, args: Lanes<'t>) -> Event<'t> {
        Event {
            label: Key::new((label, args.iter().map(|lane| lane.bits.width()).collect::<Vec<_>>())),
            strength: Strength::default(),
            happens: self.is_here(),
            number: self.state.events,
            range: self.state.event_range,
            args,
            reads: None,
            writes: None,
            moment: self.now(),
            is_opaque: false,
            is_quiet: false,
            place: self.place,
        }
    }

    /// Lets an event happen, if `condition` holds.
    pub(super) fn add_event(&mut self, event: Event<'t>, condition: Term<'t>) {
        if condition.is_false() {
            return;
        }
        self.state.events = event.number + condition.zext(event.number.width());
        self.state.event_range = (event.range.0 + u32::from(condition.is_true()), event.range.1 + 1);
        self.events.push(Event { happens: event.happens & condition, ..event });
    }

    /// Whether an event reaches the object with this provenance.
    pub fn sees(&self, sight: &Sight<'t>, moment: Moment, id: Term<'t>) -> Term<'t> {
        let (terms, object) = (self.terms, self.objects.get(id));
        let class = object.map(|object| object.class);
        let is_known = !self.objects.is_hidden_from(id, moment.escapes, sight.vantage == Vantage::Writer);
        if matches!(sight.vantage, Vantage::Return | Vantage::Unwind) {
            return match class {
                Some(Class::Local | Class::Copy) => terms.bool(false),
                Some(Class::Heap) => is_known,
                _ => terms.bool(true),
            };
        }
        if id.small_value().is_some_and(|id| sight.spared.contains(&id)) {
            return terms.bool(false);
        }
        let through =
            |&(given, condition): &(Term<'t>, Term<'t>)| match (class, self.objects.get(given).map(|it| it.class)) {
                _ if given == id => condition,
                (None | Some(Class::Argument), None | Some(Class::Argument | Class::Global { .. })) => condition,
                (Some(Class::Global { .. }), None | Some(Class::Argument)) => condition,
                (Some(_), None) => condition & is_known & self.presumably(),
                (None, Some(_)) => condition & !self.objects.is_hidden(given, moment.escapes) & self.presumably(),
                _ => terms.bool(false),
            };
        let is_seen = (sight.shared & is_known) | terms.any(sight.given.iter().map(through));
        if object.is_some_and(|object| object.is_confined) { is_seen & self.presumably() } else { is_seen }
    }

    /// Whether an event reaches the object of a pointer.
    pub fn can_see(&mut self, sight: &Sight<'t>, moment: Moment, pointer: Lane<'t>) -> Term<'t> {
        let (cases, terms) = (self.objects.cases(provenance(pointer)), self.terms);
        terms.any(cases.iter().map(|case| case.condition & self.sees(sight, moment, case.id)))
    }
}
