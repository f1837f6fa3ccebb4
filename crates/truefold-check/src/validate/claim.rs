//! Runs two functions on the same inputs, and states that the second refines the first.

use rustc_hash::FxHashSet;
use truefold_ir::{AttrKind, Type};

use crate::machine::{Code, Event, Lanes, Locals, Machine, Moment, NO_OBJECT, Place, Run, Setup, Sight, Span, WILD};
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
    locals_correspond: bool,
    /// Whether a function that is not modelled gets other arguments, after which nothing is sure.
    opaque_differs: Term<'t>,
    /// Whether it is known from a run on all inputs that both sides use the same things that are not modelled.
    pub is_comparable: bool,
}

/// Whether a pointer with the second provenance may stand for one with the first.
fn provenance_refines<'t>(source: Term<'t>, target: Term<'t>) -> Term<'t> {
    let is = |object: Term<'t>, id| object.eq(object.terms().int(64, id));
    if source == target {
        return source.terms().bool(true);
    }
    source.eq(target)
        | is(target, WILD)
        | is(source, NO_OBJECT)
        | ((is(source, WILD) | is(target, NO_OBJECT)) & source.terms().bool(false).loose())
}

fn refines<'t>(source: Lane<'t>, target: Lane<'t>) -> Term<'t> {
    let same_object = match (source.kind, target.kind) {
        (Kind::Pointer(first), Kind::Pointer(second)) if first != second => {
            source.bits.is_zero() | provenance_refines(first, second)
        }
        _ => source.bits.terms().bool(true),
    };
    if source == target { same_object } else { source.is_refined_by(target.poisoned_if(!same_object)) }
}

impl<'t, 'm> Runs<'t, 'm> {
    pub fn new(terms: &'t Terms, codes: [Code<'m>; 2], setup: Setup<'m>, undef_inputs: bool) -> Run<Self> {
        let [source, target] = codes;
        let mut machines = [
            Machine::new(terms, source, Setup { side: Side::Source, other: target.ctx, ..setup }),
            Machine::new(terms, target, Setup { side: Side::Target, other: source.ctx, ..setup }),
        ];
        let [mut source_locals, target_locals] = codes.map(Locals::new);
        let locals_correspond = source_locals.follow(&target_locals);
        let (mut results, mut args, mut undefs) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        for (side, locals) in [source_locals, target_locals].iter().enumerate() {
            let (machine, code) = (&mut machines[side], codes[side]);
            args.clear();
            for (position, arg) in code.body.args().enumerate() {
                let attrs = source.ctx.param_attrs(source.attrs(), position);
                let ty = code.body.type_of(code.ctx, arg);
                let mut lanes = machine.outside_value(("argument", position), ty, &[])?;
                for (index, lane) in lanes.iter_mut().enumerate() {
                    if let Kind::Pointer(_) = lane.kind {
                        *lane = machine.argument_object(
                            (position, index),
                            code.ctx.param_attrs(code.attrs(), position),
                            *lane,
                        )?;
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
            results[side] = machine.run(code, locals, args.clone())?;
        }
        let mut runs = Self {
            machines,
            args,
            results,
            checks: Vec::new(),
            undefs,
            locals_correspond,
            opaque_differs: terms.bool(false),
            is_comparable: false,
        };
        if !runs.cut().is_true() {
            runs.compare()?;
        }
        Ok(runs)
    }

    fn compare(&mut self) -> Run<()> {
        let [source, target] = &mut self.machines;
        source.objects.adopt(&target.objects);
        target.objects.adopt(&source.objects);
        let (terms, before, after) = (source.terms, source.events.clone(), target.events.clone());
        for event in &before {
            let mut matches = Vec::new();
            for (together, other) in counterparts(event, &after) {
                let is_like = event.label == other.label && event.strength & !other.strength == 0;
                let args = || terms.all(event.args.iter().zip(&other.args).map(|(&a, &b)| refines(a, b)));
                let same = if is_like { args() } else { terms.bool(false) };
                matches.push(together & same);
                self.opaque_differs = self.opaque_differs
                    | (terms.bool(event.is_opaque && other.is_opaque) & event.happens & together & !same);
                if let Some(sight) = event.sight.as_ref().filter(|_| is_like && !same.is_false()) {
                    self.compare_memory(
                        event.happens & together,
                        sight,
                        [event.moment, other.moment],
                        Some(event.place),
                    )?;
                }
            }
            self.checks.push((!event.happens | terms.any(matches), Difference::Event(event.place)));
            self.machines[0].check_size()?;
        }
        for event in &after {
            let is_expected = terms.any(counterparts(event, &before).into_iter().map(|(together, _)| together));
            self.checks.push((!event.happens | is_expected, Difference::ExtraEvent(event.place)));
            self.machines[0].check_size()?;
        }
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
        self.compare_memory(returns, &Sight::of_caller(), moments, None)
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
                let bytes = [source.meaning.another_use(old), new];
                // Passes store a pointer as an integer, and the other way round.
                let same_object = a.object.eq(b.object)
                    | a.bits.is_zero()
                    | b.object.eq(terms.int(64, WILD))
                    | terms.bool(false).loose();
                let same = bytes[0].is_refined_by(bytes[1].poisoned_if(!same_object));
                let address = pointer.bits + pointer.bits.like(index);
                self.checks.push((!is_shown | same, Difference::Memory { at, address, bytes }));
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
        let agrees = !target.undefined() & source.terms.all(self.checks.iter().map(|check| check.0));
        let agrees = if is_bounded { agrees | self.cut() } else { agrees & !self.cut() };
        let claim = source.undefined() | agrees;
        let parts: FxHashSet<_> = Term::parts(&[claim], |_| true).into_iter().collect();
        let is_relevant = |base: Term<'t>| {
            base.is_const()
                || Term::parts(&[base], |_| true).iter().any(|it| it.symbol().is_some() && parts.contains(it))
        };
        let layout =
            source.terms.all([source, target].into_iter().flat_map(|machine| machine.objects.layout(is_relevant)));
        let is_inexact = source.is_inexact
            || target.is_inexact
            || !self.locals_correspond
            || !self.is_comparable && self.opaque_difference().is_some();
        let is_inexact = source.terms.bool(is_inexact) | self.opaque_differs;
        !layout | claim | (is_inexact & source.terms.bool(false).loose())
    }
}

fn difference<'a>(first: &'a [String], second: &'a [String]) -> Option<&'a str> {
    let mut balance = std::collections::BTreeMap::<&str, i64>::new();
    for (names, step) in [(first, 1), (second, -1)] {
        names.iter().for_each(|name| *balance.entry(name).or_default() += step);
    }
    balance.into_iter().find(|entry| entry.1 != 0).map(|entry| entry.0)
}

/// The events of the other side that may happen in the place of this one, each with the condition that it does.
fn counterparts<'t, 'e>(event: &Event<'t>, others: &'e [Event<'t>]) -> Vec<(Term<'t>, &'e Event<'t>)> {
    let near = || others.iter().filter(|other| other.range.0 <= event.range.1 && event.range.0 <= other.range.1);
    match near().find(|other| (other.happens, other.number) == (event.happens, event.number)) {
        Some(twin) => vec![(event.number.terms().bool(true), twin)],
        None => near()
            .map(|other| (other.happens & other.number.eq(event.number), other))
            .filter(|it| !it.0.is_false())
            .collect(),
    }
}
