//! Runs two functions on the same inputs, and states that the second refines the first.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use truefold_ir::{AttrKind, Type};

use crate::machine::{
    Byte, Class, Code, Event, Lanes, Machine, Moment, Naming, Pairing, Place, Run, Setup, Sight, Span, Vantage,
    all_refine, refines,
};
use crate::meaning::{Kind, Lane};
use crate::term::{ChoiceKind, Shape, Side, Term, Terms};

/// A store of up to this many bytes is compared byte by byte, and a larger one at an unknown offset.
const SMALL_STORE: u64 = 64;

/// A way in which the target can differ from the source.
pub enum Difference<'t> {
    /// The target lacks this event of the source, or gives it other values.
    Event(Place),
    /// The source lacks this event of the target.
    ExtraEvent(Place),
    /// Only one of them returns.
    Return,
    Result,
    /// An object that an event can reach, or else the caller, is smaller or has another lifetime.
    Object(Option<Place>),
    /// A block is no longer freed.
    Leak,
    /// The target does this with an access, and has no right to.
    Right(Place, &'static str),
    /// A byte differs at an event, or else at the return.
    Memory {
        at: Option<Place>,
        address: Term<'t>,
        bytes: [Lane<'t>; 2],
    },
}

/// The runs of the source and the target.
pub struct Runs<'t, 'm> {
    pub machines: [Machine<'t, 'm>; 2],
    pub args: Vec<Lanes<'t>>,
    pub results: [Lanes<'t>; 2],
    /// Each difference, with the condition under which there is none.
    pub checks: Vec<(Term<'t>, Difference<'t>)>,
    /// The value that each argument which may be `undef` has if it is not.
    undefs: Vec<Term<'t>>,
    /// The pairs of objects that came into view.
    shown: Vec<u64>,
    is_paired_surely: bool,
    /// Whether something differs that a pass may know more of, after which nothing is sure.
    doubt: Term<'t>,
    /// Whether it is known from a run on all inputs that both sides use the same things that are not modelled.
    pub is_comparable: bool,
}

/// The arguments of a function on one side, and the value that each which may be `undef` has if it is not. What the
/// source's attributes say of them is assumed on both sides.
fn arguments<'t>(
    machine: &mut Machine<'t, '_>,
    [source, own]: [Code<'_>; 2],
    undef_inputs: bool,
) -> Run<(Vec<Lanes<'t>>, Vec<Term<'t>>)> {
    let (terms, mut args, mut undefs) = (machine.terms, Vec::new(), Vec::new());
    for (position, arg) in own.body.args().enumerate() {
        let [attrs, own_attrs] = [source, own].map(|code| code.ctx.param_attrs(code.attrs(), position));
        let mut lanes = machine.outside_value(("argument", position), own.body.type_of(own.ctx, arg), &[])?;
        for (index, lane) in lanes.iter_mut().enumerate() {
            if let Kind::Pointer(_) = lane.kind {
                *lane = machine.argument_object((position, index), own_attrs, attrs.has(AttrKind::NoAlias), *lane)?;
            }
            if attrs.has(AttrKind::NoUndef) || attrs.has(AttrKind::ByVal) {
                lane.poison = terms.bool(false);
            } else if undef_inputs {
                let any = machine.meaning.choose(ChoiceKind::Undef, lane.bits.width(), lane.bits);
                undefs.push(lane.bits);
                *lane = Lane::select(
                    terms.input(("undef", position, index), Shape::Rare, 1, &[]),
                    lane.with_bits(any),
                    *lane,
                );
            }
        }
        args.push(lanes);
    }
    Ok((args, undefs))
}

impl<'t, 'm> Runs<'t, 'm> {
    /// Runs the source with `setup`, and then the target.
    pub fn new(
        terms: &'t Terms,
        codes: [Code<'m>; 2],
        setup: Setup<'m>,
        naming: &Rc<Naming>,
        undef_inputs: bool,
    ) -> Run<Self> {
        let mut source = Machine::new(terms, codes[0], setup, naming.clone());
        let args = arguments(&mut source, [codes[0]; 2], undef_inputs)?.0;
        let before = source.start(args)?;
        let setup = Setup { side: Side::Target, unit: setup.other, other: setup.unit, ..setup };
        let mut target = Machine::new(terms, codes[1], setup, naming.clone());
        target.source = Some(Box::new(source));
        let (args, undefs) = arguments(&mut target, codes, undef_inputs)?;
        let after = target.start(args.clone())?;
        Ok(Self {
            machines: [*target.source.take().expect("it was put there"), target],
            args,
            results: [before, after],
            checks: Vec::new(),
            undefs,
            shown: Vec::new(),
            is_paired_surely: true,
            doubt: terms.bool(false),
            is_comparable: false,
        })
    }

    /// States what must be the same in both runs.
    pub fn compare(&mut self, pairing: &Pairing) -> Run<()> {
        if self.cut().is_true() {
            return Ok(());
        }
        let [source, target] = &mut self.machines;
        source.objects.adopt(&target.objects);
        target.objects.adopt(&source.objects);
        (self.shown, self.is_paired_surely) = (pairing.shown.clone(), pairing.is_sure && pairing.is_complete);
        let terms = source.terms;
        let lists = [[source.events.clone(), target.events.clone()], [source.exits.clone(), target.exits.clone()]];
        self.checks.push((terms.bool(pairing.is_complete), Difference::Object(None)));
        lists.iter().try_for_each(|[before, after]| self.compare_events(before, after))?;
        let [source, target] = &mut self.machines;
        let (returns, moments) = (source.is_here(), [source.now(), target.now()]);
        self.checks.push((source.halted.eq(target.halted), Difference::Return));
        for (&a, &b) in self.results[0].iter().zip(&self.results[1]) {
            let mut same = refines(a, b);
            // The caller may use the result twice.
            if a.bits.taint().fixed_choice && b.bits.taint().undef {
                same = same & refines(source.meaning.another_use(a), target.meaning.another_use(b));
            }
            self.checks.push((!returns | same, Difference::Result));
        }
        let sight = Sight::everything(terms, Vantage::Return);
        self.compare_objects(returns, &[&sight], moments, None);
        self.compare_leaks(returns, moments);
        self.compare_memory(returns, &sight, moments, None)?;
        self.compare_rights()
    }

    fn compare_events(&mut self, before: &[Event<'t>], after: &[Event<'t>]) -> Run<()> {
        let terms = self.machines[0].terms;
        for event in before {
            let mut matches = Vec::new();
            for (together, other) in event.counterparts(after).into_iter().map(|(together, at)| (together, &after[at]))
            {
                let is_like = event.label == other.label && other.strength.includes(event.strength);
                let same = if is_like { all_refine(terms, &event.args, &other.args) } else { terms.bool(false) };
                matches.push(together & same);
                let has_moved = || after.iter().any(|it| it.label == event.label && it.args == event.args);
                let may_differ = event.is_opaque && other.is_opaque || event.is_quiet && other.is_quiet && has_moved();
                self.doubt = self.doubt | (terms.bool(may_differ) & event.happens & together & !same);
                if let Some(reads) = event.reads.as_ref().filter(|_| !same.is_false()) {
                    let (when, moments) = (event.happens & together, [event.moment, other.moment]);
                    self.compare_objects(
                        when,
                        &[reads, event.writes.as_ref().unwrap_or(reads)],
                        moments,
                        Some(event.place),
                    );
                    // A pass may know how little of it a library function reads.
                    let when = if event.is_opaque { when & terms.bool(true).loose() } else { when };
                    self.compare_memory(when, reads, moments, Some(event.place))?;
                }
            }
            self.checks.push((!event.happens | terms.any(matches), Difference::Event(event.place)));
            self.machines[0].check_size()?;
        }
        for event in after {
            let is_expected = terms.any(event.counterparts(before).into_iter().map(|(together, _)| together));
            self.checks.push((!event.happens | is_expected, Difference::ExtraEvent(event.place)));
            self.machines[0].check_size()?;
        }
        Ok(())
    }

    /// What can be reached of the objects that the function has made must be there in the target too.
    fn compare_objects(&mut self, when: Term<'t>, sights: &[&Sight<'t>], moments: [Moment; 2], at: Option<Place>) {
        let ([source, target], terms) = (&self.machines, when.terms());
        let blocks = source.objects.own(|object| object.class == Class::Heap && object.size.is_none());
        for id in self.shown.iter().chain(&blocks).map(|&id| terms.int(64, id)) {
            let Some((old, new)) = source.objects.get(id).zip(target.objects.get(id)) else { continue };
            let is_seen = when & terms.any(sights.iter().map(|sight| source.sees(sight, moments[0], id)));
            let (was_dead, is_dead) =
                (source.objects.has_ended(id, moments[0]), target.objects.has_ended(id, moments[1]));
            let fits = old.size.zip(new.size).map_or(terms.bool(true), |(old, new)| old.zext(64).ule(new.zext(64)));
            let lives = if old.class == Class::Heap { was_dead.eq(is_dead) } else { was_dead | !is_dead };
            self.checks.push((!is_seen | (lives & (was_dead | fits)), Difference::Object(at)));
        }
    }

    /// A block that the target still allocates must be freed if the source's is, though nothing can reach it.
    fn compare_leaks(&mut self, returns: Term<'t>, moments: [Moment; 2]) {
        let ([source, target], terms) = (&self.machines, returns.terms());
        for number in target.objects.own(|object| object.family.is_some()) {
            let id = terms.int(64, number);
            let (Some(block), was_freed) = (target.objects.get(id), source.objects.has_ended(id, moments[0])) else {
                continue;
            };
            let leaks = returns & was_freed & !block.base.is_zero() & !target.objects.has_ended(id, moments[1]);
            // One that never came into view may stand for another.
            let leaks = leaks & terms.bool(true).loose_if(!self.shown.contains(&number));
            self.checks.push((!leaks, Difference::Leak));
        }
    }

    /// Compares the bytes that either side has stored, as far as `sight` shows them.
    fn compare_memory(
        &mut self,
        when: Term<'t>,
        sight: &Sight<'t>,
        moments: [Moment; 2],
        at: Option<Place>,
    ) -> Run<()> {
        if when.is_false() {
            return Ok(());
        }
        let [source, target] = &mut self.machines;
        let (terms, mut done) = (source.terms, FxHashSet::default());
        let stores = [source.stores(moments[0]), target.stores(moments[1])].concat();
        for (path, span @ Span { mut pointer, size, mut align }) in stores {
            let mut is_shown = when & path & source.can_see(sight, moments[0], pointer);
            if is_shown.is_false() || !done.insert((path, span)) {
                continue;
            }
            let count = size.small_value().filter(|&size| size <= SMALL_STORE).unwrap_or_else(|| {
                let offset = terms.input(("probe", at.is_some()), Shape::Int, 64, &[]);
                (pointer, align) =
                    (Machine::advanced(pointer, offset.trunc(pointer.bits.width())), truefold_ir::Align::ONE);
                is_shown = is_shown & offset.ult(size);
                1
            });
            let (before, after) =
                (source.read(moments[0], pointer, count, align)?, target.read(moments[1], pointer, count, align)?);
            for (index, (a, b)) in (0..).zip(before.into_iter().zip(after)).filter(|(_, (a, b))| a != b) {
                let [old, new] = [a, b].map(|byte| Lane::of_type(Type::I8, byte.bits, byte.poison));
                // Whoever loads a byte chooses each `undef` in it anew, so a copy need not agree with its original.
                let old = source.meaning.another_use(old);
                let place = Machine::advanced(pointer, pointer.bits.like(index));
                let same = Byte { bits: old.bits, poison: old.poison, ..a }.is_refined_by(b)
                    | source.is_discarded(moments[0], sight, place);
                self.checks.push((!is_shown | same, Difference::Memory { at, address: place.bits, bytes: [old, new] }));
            }
        }
        Ok(())
    }

    /// Whether a run was abandoned.
    pub fn cut(&self) -> Term<'t> {
        self.machines[0].cut | self.machines[1].cut
    }

    /// Something that one side does more often than the other, and that means more than the model knows.
    pub fn opaque_difference(&self) -> Option<&str> {
        difference(&self.machines[0].opaque, &self.machines[1].opaque)
    }

    /// What is likely to be in the way, where the runs differ but no counterexample is sure.
    pub fn hint(&self) -> Option<String> {
        let opaque = self
            .opaque_difference()
            .map(|name| format!("they differ in their use of {name}, which is not fully modelled"));
        let unpaired =
            || (!self.is_paired_surely).then(|| "it is not sure which of their objects stand for each other".into());
        opaque.or_else(|| self.machines.iter().rev().find_map(|machine| machine.hint.clone())).or_else(unpaired)
    }

    /// Why a proof would cover less than everything.
    pub fn limit(&self) -> Option<String> {
        let [source, target] = &self.machines;
        let errno = difference(&source.partial, &target.partial)
            .map(|name| format!("whether @{name} sets errno is not modelled"));
        source.limit.or(target.limit).map(str::to_owned).or(errno)
    }

    /// Whether the target sees an `undef` argument in more than one way, in a claim.
    pub fn repeats_undef(&self, claim: Term<'t>) -> bool {
        let choices = Term::parts(&[claim], |part| part.taint().undef || part.taint().fixed_choice)
            .into_iter()
            .filter_map(Term::as_choice);
        let mut seen = FxHashSet::default();
        choices
            .filter(|it| it.side == Side::Target && self.undefs.contains(&it.subject))
            .any(|it| !seen.insert(it.subject))
    }

    /// That the target refines the source. A run that was abandoned counts for it if `is_bounded`, and else against it.
    pub fn claim(&self, is_bounded: bool) -> Term<'t> {
        let [source, target] = &self.machines;
        let terms = source.terms;
        // Where the source has the same fault, the claim holds in any case.
        let shared: FxHashSet<_> = source.faults.iter().map(|fault| fault.condition).collect();
        let is_undefined =
            terms.any(target.faults.iter().map(|fault| fault.condition).filter(|it| !shared.contains(it)));
        let agrees = !is_undefined & terms.all(self.checks.iter().map(|check| check.0));
        let agrees = if is_bounded { agrees | self.cut() } else { agrees & !self.cut() };
        let claim = if target.must_be_total() { agrees & !target.undefined() } else { source.undefined() | agrees };
        let is_vague = !self.is_paired_surely || !self.is_comparable && self.opaque_difference().is_some();
        let doubt = terms.bool(is_vague) | self.doubt | source.doubt | target.doubt;
        self.in_any_layout(claim) | (doubt & terms.bool(false).loose())
    }

    /// That the source is undefined on every input, unless it plainly is not.
    pub fn vacuity(&self) -> Option<Term<'t>> {
        let undefined = self.machines[0].undefined();
        (!undefined.is_false()).then(|| self.in_any_layout(undefined))
    }

    /// That a claim holds wherever the objects can lie.
    fn in_any_layout(&self, claim: Term<'t>) -> Term<'t> {
        let parts: FxHashSet<_> = Term::parts(&[claim], |_| true).into_iter().collect();
        let is_relevant = |base: Term<'t>| {
            base.is_const()
                || Term::parts(&[base], |_| true).iter().any(|it| it.symbol().is_some() && parts.contains(it))
        };
        !claim.terms().all(self.machines.iter().flat_map(|machine| machine.objects.layout(is_relevant))) | claim
    }
}

fn difference<'a>(first: &'a [String], second: &'a [String]) -> Option<&'a str> {
    let mut balance = std::collections::BTreeMap::<&str, i64>::new();
    for (names, step) in [(first, 1), (second, -1)] {
        names.iter().for_each(|name| *balance.entry(name).or_default() += step);
    }
    balance.into_iter().find(|entry| entry.1 != 0).map(|entry| entry.0)
}
