//! Calls to functions that are neither modelled nor followed. One that may write is an event: the rest of the program
//! sees it, and answers as it likes. Any other is a function of its arguments and of the memory that it reads.

use truefold_ir::{Align, AttrKind, CaptureParts, ConstKind, Intrinsic, MemoryEffects, MemoryKind, Type};

use super::call::Site;
use super::conduct::{Conduct, Deed, Handling, Promises, WRITE_PROVENANCE};
use super::event::{Event, Sight, Vantage};
use super::flow::Frame;
use super::footprint::Reach;
use super::memory::{Content, Havoc};
use super::object::{Class, provenance};
use super::reader::Reading;
use super::scope::{Breach, pointers_of};
use super::unwind::Unwinding;
use super::vocabulary::{Clause, clauses};
use super::{Code, Lanes, Machine, NO_OBJECT, Run, Span, all_refine, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Key, Shape, Term};
use crate::validate::Digest;

/// The largest `byval` argument that is passed as its bytes.
const MAX_BY_VALUE: u64 = 256;

/// One execution of such a call.
#[derive(Clone)]
pub(super) struct Record<'t> {
    pub callee: Option<Key>,
    pub label: Key,
    pub happens: Term<'t>,
    /// The callee, the arguments and the bundles' operands.
    passed: Lanes<'t>,
    /// Its place among the events, if it is one.
    event: Option<usize>,
    conduct: Conduct<'t>,
    promises: Promises,
    spared: Vec<u64>,
    /// The object of a `noalias` result.
    fresh: Option<u64>,
    pub reading: Option<Reading<'t>>,
}

/// The source's calls that one of the target may stand for, each with the condition that it does.
type Originals<'t> = Vec<(Term<'t>, Record<'t>)>;

/// What the results of a call are a function of, and whether they are in doubt.
struct Outcome<'t> {
    name: Key,
    inputs: Vec<Term<'t>>,
    is_loose: Term<'t>,
}

impl<'t> Outcome<'t> {
    fn blur(&self, term: Term<'t>) -> Term<'t> {
        self.is_loose.ite(term.loose(), term)
    }

    fn happens(&self, what: &str) -> Term<'t> {
        self.blur(self.is_loose.terms().input((self.name, what), Shape::Rare, 1, &self.inputs))
    }
}

impl<'t, 'm> Machine<'t, 'm> {
    pub(super) fn unknown_call(
        &mut self,
        frame: &Frame<'t, 'm>,
        site: &Site<'t, 'm>,
        operands: &[Lanes<'t>],
        copies: &[(usize, Lane<'t>)],
    ) -> Run<Lanes<'t>> {
        let (Code { ctx, body }, terms) = (site.code, self.terms);
        if self.setup.is_program {
            return match self.state.path.is_false() {
                true => Ok(Vec::new()),
                false => unsupported(format!("a call to @{}, which has no body", site.name)),
            };
        }
        let signature = body.op(site.inst).call().expect("it is a call").signature;
        let traps = matches!(
            body.intrinsic(ctx, site.inst),
            Some(Intrinsic::TRAP | Intrinsic::DEBUGTRAP | Intrinsic::UBSANTRAP)
        );
        let is_opaque = site.is_intrinsic && !traps
            || site.is_library
            || site.callee.is_some_and(|it| ctx.global(it).ty != signature);
        self.note_ignorance(site, &operands[0], is_opaque);
        let (mut args, mut by_value) = (site.args.clone(), Vec::new());
        for &(position, copy) in copies {
            args[position] = vec![copy];
            if let Some(bytes) = self.bytes_passed(copy)? {
                args[position].clear();
                by_value.extend(bytes);
            }
        }
        let (pointers, bundled) = (pointers_of(&args), operands[1 + args.len()..].concat());
        let passed = [&operands[0][..], &args.concat(), &by_value, &bundled].concat();
        let label = self.label(site, &passed);
        let mut record = Record {
            callee: site.key,
            label,
            happens: self.is_here(),
            passed,
            event: None,
            conduct: self.conduct(site, &site.promises, &pointers),
            promises: site.promises.clone(),
            spared: self.spared.clone(),
            fresh: None,
            reading: None,
        };
        if self.source.is_none() {
            self.assume_own_promises(site, &mut record.conduct, &pointers);
        }
        record.conduct.limit_captures(body.op(site.inst).ty != Type::VOID);
        let is_event = self.is_event(site, &record);
        let originals = self.originals(&record, is_event);
        self.note_repeat(&record, is_event);
        if self.source.is_some() {
            self.certainty = if is_opaque { self.presumably() } else { terms.bool(true) };
            self.hold_to_originals(site, &mut record, &originals, &pointers);
            self.certainty = terms.bool(true);
            self.doubt_poison_pointers(&record, &originals);
        }
        self.let_callee_initialize(&record, &pointers)?;
        self.hand_over(&record.conduct, &pointers, is_event, is_event && !is_opaque);
        bundled.iter().for_each(|&lane| self.escape(provenance(lane), self.presumably()));
        let [reads, writes] = [Vantage::Reader, Vantage::Writer].map(|vantage| self.sight(&record, &pointers, vantage));
        self.heed_reach(&record, &pointers, [&reads, &writes], is_opaque)?;
        let outcome = match is_event {
            true => self.call_as_event(site, &mut record, &pointers, [&reads, &writes], is_opaque),
            false => self.call_as_function(site, &mut record, &pointers, &reads, is_opaque)?,
        };
        let identity = terms.input((outcome.name, "identity"), Shape::Pointer, 64, &outcome.inputs);
        let (happens, moment, claims) = (record.happens, self.now(), self.claims);
        self.footprint.reaches.push(Reach { happens, reads, writes, moment, claims, identity });
        let (throws, returns) =
            (record.conduct.may(Deed::Unwind) & outcome.happens("throws"), record.conduct.may(Deed::Return));
        let ends = !record.conduct.may(Deed::Hang);
        let throws = throws | (record.conduct.may(Deed::Unwind) & !returns & ends);
        let hangs = !ends & (!returns | outcome.happens("hangs"));
        self.doubt_if(hangs & !record.conduct.may(Deed::Idle) & !record.conduct.writes());
        // Loose conditions with one value are one term, so two of them in a row could contradict each other for sure.
        self.doubt_if(outcome.is_loose & !ends & record.conduct.may(Deed::Unwind));
        self.raise(site.unwinding, throws, Lane::int(outcome.blur(identity)));
        self.hang(hangs);
        self.fail_if(!returns, "a noreturn function returns");
        let result = self.unknown_result(frame, site, &mut record, &originals, &outcome, is_opaque)?;
        self.records.push(record);
        Ok(result)
    }

    /// Notes the ways in which a pass may know more of a callee than the run does.
    fn note_ignorance(&mut self, site: &Site<'t, 'm>, pointer: &[Lane<'t>], is_opaque: bool) {
        let terms = self.terms;
        if is_opaque {
            self.opaque.push(format!("@{}", site.name));
        }
        if site.is_defined {
            self.skips_bodies = true;
            self.hint_if(terms.bool(true), || format!("the body of @{} may explain the difference", site.name));
        }
        self.hint_if(terms.bool(site.is_library && site.is_redeclared), || {
            format!("@{} has new attributes, and is not fully modelled", site.name)
        });
        self.doubt_if(terms.bool(site.is_defined || site.is_library && site.is_redeclared));
        if site.has(AttrKind::ReturnsTwice) {
            self.note_limit("a function that may return twice was taken to return once");
        }
        for &callee in pointer.iter().filter(|_| site.callee.is_none()) {
            self.require_defined(&[callee], "the callee is poison or undef");
            self.fail_if(callee.bits.is_zero() & terms.bool(!self.null_is_valid), "the callee is null");
            let is_known = self.object_is(callee, |object| terms.bool(object.global.is_some()));
            self.doubt_if(is_known);
        }
    }

    /// A call that reads nothing does the same when it is repeated, and may then have no effect. Passes also take it for the
    /// same as one with its arguments that only reads.
    fn note_repeat(&mut self, record: &Record<'t>, is_event: bool) {
        let only_writes = |it: &Record<'t>, is_event| is_event && it.conduct.reads().is_false();
        let mut earlier = self.records.iter().filter(|it| (it.label, &it.passed) == (record.label, &record.passed));
        if earlier.any(|it| only_writes(record, is_event) || !is_event && only_writes(it, it.event.is_some())) {
            self.opaque.push("a repeated call that only writes".into());
        }
    }

    /// The bytes of the copy that `byval` made, if they are few.
    fn bytes_passed(&mut self, copy: Lane<'t>) -> Run<Option<Lanes<'t>>> {
        let size = self.objects.get(provenance(copy)).and_then(|object| object.size?.small_value());
        let Some(size) = size.filter(|&size| size <= MAX_BY_VALUE) else { return Ok(None) };
        self.escape_contents(provenance(copy));
        let bytes = self.read(self.now(), copy, size, Align::ONE)?.into_iter();
        Ok(Some(bytes.map(|it| self.meaning.another_use(it.as_lane())).collect()))
    }

    /// What tells one kind of call from another, besides the values that it passes.
    fn label(&self, site: &Site<'t, 'm>, passed: &[Lane<'t>]) -> Key {
        let (Code { ctx, body }, unit) = (site.code, self.setup.unit);
        let conv = body.op(site.inst).call().map(|call| call.conv);
        // A function that only its own module calls may get another convention, together with its calls.
        let is_own = site.is_intrinsic || site.callee.is_some_and(|it| ctx.global(it).linkage.is_local());
        let conventions = |list: &[Clause]| Key::new(list.iter().filter(|it| it.passes_argument).collect::<Vec<_>>());
        let convention =
            if site.is_defined { conventions(&clauses(unit, &site.lists)) } else { conventions(&site.clauses) };
        let widths: Vec<_> = passed.iter().map(|lane| lane.bits.width()).collect();
        Key::new((Digest::of_call(unit, body, site.inst), conv.filter(|_| !is_own), convention, widths))
    }

    /// What a callee that keeps some promises may do with these pointers.
    fn conduct(&mut self, site: &Site<'t, 'm>, promises: &Promises, pointers: &[(usize, Lane<'t>)]) -> Conduct<'t> {
        let (Code { ctx, body }, terms) = (site.code, self.terms);
        let ty = body.op(site.inst).ty;
        let asm = if let Some(ConstKind::InlineAsm(asm)) = ctx.as_const(body.operand(site.inst, 0)) {
            Some(asm)
        } else {
            None
        };
        let allow = |deed| promises.allow(deed, |index| pointers[index].0);
        let (has_result, writes) = (ty != Type::VOID, promises.effects.writes());
        let mut can = |deed| match deed {
            Deed::Free if site.is_intrinsic || site.is_library => self.presumably(),
            Deed::Synchronize if promises.effects == MemoryEffects::NONE => self.presumably(),
            Deed::Unwind => terms.bool(asm.is_none_or(|asm| asm.unwinds)),
            Deed::ReturnOld => terms.bool(ty.is_ptr()),
            Deed::With(index, how) => {
                let pointer = pointers[index].1;
                let mut is = |test: fn(Class) -> bool| self.object_is(pointer, |object| terms.bool(test(object.class)));
                let can = match how {
                    Handling::Read => terms.bool(true),
                    Handling::Write => !is(|class| matches!(class, Class::Constant { .. })),
                    Handling::Free => !is(|class| !matches!(class, Class::Argument | Class::Unaliased | Class::Heap)),
                    Handling::Give(_) => terms.bool(has_result),
                    Handling::Keep(_) => terms.bool(true),
                    Handling::Alias => {
                        let is_shared = allow(Deed::Read(MemoryKind::Other)) || allow(Deed::Write(MemoryKind::Other));
                        let is_known = self.can_see(&Sight::everything(terms, Vantage::Reader), self.now(), pointer);
                        let others = pointers.iter().enumerate().filter(|it| it.0 != index);
                        let meets = terms.any(others.map(|(_, other)| self.may_share(pointer, other.1)));
                        let is_constant =
                            self.object_is(pointer, |it| terms.bool(matches!(it.class, Class::Constant { .. })));
                        terms.bool(writes) & !is_constant & ((terms.bool(is_shared) & is_known) | meets)
                    }
                };
                can & terms.bool(provenance(pointer).small_value() != Some(NO_OBJECT))
            }
            _ => terms.bool(true),
        };
        Conduct(
            Deed::all(pointers.len())
                .map(|deed| (deed, if allow(deed) { can(deed) } else { terms.bool(false) }))
                .collect(),
        )
    }

    /// In the source, a callee does not do what would break the promises of the function that is checked.
    fn assume_own_promises(&mut self, site: &Site<'t, 'm>, conduct: &mut Conduct<'t>, pointers: &[(usize, Lane<'t>)]) {
        let (terms, scope) = (self.terms, self.scopes[0].clone());
        let must_return = self.scopes.iter().any(|scope| scope.promises.has(AttrKind::WillReturn));
        // Through a copy of a pointer it may touch what the function may.
        let has_copies = !self.objects.has_escaped(terms, None).is_false() || !self.objects.holdings.is_empty();
        let perhaps = if has_copies { self.presumably() } else { terms.bool(false) };
        for (deed, may) in conduct.0.iter_mut().filter(|entry| !entry.1.is_false()) {
            *may = *may
                & match *deed {
                    Deed::Unwind => terms.bool(site.unwinding != Unwinding::Forbidden),
                    Deed::Hang | Deed::Idle => terms.bool(!must_return),
                    deed @ (Deed::Read(MemoryKind::Other) | Deed::Write(MemoryKind::Other)) => {
                        !self.forbids_deed(&scope, &scope.promises, deed, pointers, true) | perhaps
                    }
                    deed => !self.forbids_deed(&scope, &scope.promises, deed, pointers, true),
                };
        }
    }

    /// Whether a call is an event. The target follows the source, whose attributes it may have dropped.
    fn is_event(&self, site: &Site<'t, 'm>, record: &Record<'t>) -> bool {
        let Code { ctx, body } = site.code;
        let is_asm =
            matches!(ctx.as_const(body.operand(site.inst, 0)), Some(ConstKind::InlineAsm(asm)) if asm.side_effects);
        let own = is_asm || !record.conduct.writes().is_false();
        let Some(source) = &self.source else { return own };
        let kin: Vec<_> =
            source.records.iter().filter(|it| (it.callee, it.label) == (record.callee, record.label)).collect();
        let twins = || kin.iter().filter(|it| (it.happens, &it.passed) == (record.happens, &record.passed));
        let twin = twins().find(|it| it.event.is_some() == own).or(twins().next());
        match twin.or(kin.first().filter(|first| kin.iter().all(|it| it.event.is_some() == first.event.is_some()))) {
            Some(original) => original.event.is_some(),
            None => {
                own || kin.is_empty() && site.granted.effects.writes() && !site.promises.has(AttrKind::Speculatable)
            }
        }
    }

    fn originals(&self, record: &Record<'t>, is_event: bool) -> Originals<'t> {
        let Some(source) = &self.source else { return Vec::new() };
        let is_like =
            |it: &&Record<'t>| it.label == record.label && it.callee.zip(record.callee).is_none_or(|(a, b)| a == b);
        let kin = source.records.iter().filter(is_like);
        if is_event {
            let counterparts = self.event((), Vec::new()).counterparts(&source.events);
            let condition =
                |it: &Record<'t>| counterparts.iter().find(|entry| Some(entry.1) == it.event).map(|entry| entry.0);
            return kin.filter_map(|it| Some((condition(it)?, it.clone()))).collect();
        }
        let kin: Vec<_> = kin.filter(|it| it.event.is_none()).collect();
        let twins = || kin.iter().filter(|it| (it.happens, &it.passed) == (record.happens, &record.passed));
        match twins().find(|it| it.promises == record.promises).or(twins().next()) {
            Some(&twin) => vec![(self.terms.bool(true), twin.clone())],
            None => {
                let with_condition =
                    |it: &Record<'t>| (it.happens & all_refine(self.terms, &it.passed, &record.passed), it.clone());
                kin.into_iter().map(with_condition).filter(|it| !it.0.is_false()).collect()
            }
        }
    }

    /// Gives a call of the target the conduct of the source's, and holds its own promises against that.
    fn hold_to_originals(
        &mut self,
        site: &Site<'t, 'm>,
        record: &mut Record<'t>,
        originals: &Originals<'t>,
        pointers: &[(usize, Lane<'t>)],
    ) {
        let (terms, own) = (self.terms, record.promises.clone());
        let granted = self.conduct(site, &site.granted, pointers);
        for (index, &(deed, is_granted)) in granted.0.iter().enumerate() {
            let of = |original: &Record<'t>| original.conduct.0.get(index).map_or(terms.bool(true), |entry| entry.1);
            let may = match &originals[..] {
                [] => is_granted,
                [first, rest @ ..] if rest.iter().all(|it| of(&it.1) == of(&first.1)) => of(&first.1),
                _ => terms.any(originals.iter().map(|it| it.0 & of(&it.1))),
            };
            let may = may & terms.bool(site.granted.allow(deed, |index| pointers[index].0));
            record.conduct.0[index].1 = may;
            if may.is_false() {
                continue;
            }
            let does = match deed {
                Deed::With(index, _) => {
                    may & !pointers[index].1.poison
                        & (!pointers[index].1.bits.is_zero() | terms.bool(self.null_is_valid))
                }
                _ => may,
            };
            // To unwind or to return is undefined only when it happens, and the source may be undefined then too.
            let is_barred = !matches!(deed, Deed::Unwind | Deed::Return) && !own.allow(deed, |index| pointers[index].0);
            self.fail_if(does & terms.bool(is_barred), deed.complaint());
            for (breach, surely) in [(Breach::Wrong, true), (Breach::Possible, false)] {
                self.heed(breach, deed.complaint(), |it, scope, promises| {
                    does & it.forbids_deed(scope, promises, deed, pointers, surely)
                });
            }
        }
        let lacks = |has: &dyn Fn(&Promises) -> bool| match originals.is_empty() {
            _ if has(&site.granted) => terms.bool(false),
            true => terms.bool(true),
            false => terms.any(originals.iter().filter(|it| !has(&it.1.promises)).map(|it| it.0)),
        };
        if own.returned().is_some() {
            self.fail_if(lacks(&|it| it.returned() == own.returned()), "the callee need not return its argument");
        }
        for (position, param) in own.params.iter().enumerate() {
            for &(start, end) in &param.initializes {
                let covers = |it: &Promises| {
                    it.params[position].initializes.iter().any(|range| range.0 <= start && end <= range.1)
                };
                self.fail_if(lacks(&covers), "the callee need not initialize its argument");
            }
        }
        if let [first, rest @ ..] = &originals[..] {
            record.spared = first.1.spared.clone();
            record.spared.retain(|id| rest.iter().all(|it| it.1.spared.contains(id)));
            if rest.iter().all(|it| it.1.promises == first.1.promises) {
                record.promises = first.1.promises.clone();
            }
        }
    }

    /// A callee cannot use a pointer that is poison, but the run lets it reach the object that lies under the poison.
    fn doubt_poison_pointers(&mut self, record: &Record<'t>, originals: &Originals<'t>) {
        for (is_original, original) in originals {
            for (&old, &new) in original.passed.iter().zip(&record.passed) {
                self.doubt_if(*is_original & old.poison & provenance(old).ne(provenance(new)));
            }
        }
    }

    /// What a callee `initializes` is dead before the call, unless it can be read by another way.
    fn let_callee_initialize(&mut self, record: &Record<'t>, pointers: &[(usize, Lane<'t>)]) -> Run<()> {
        for (index, &(position, pointer)) in pointers.iter().enumerate() {
            for &(start, end) in &record.promises.params[position].initializes {
                let (terms, id) = (self.terms, provenance(pointer));
                let at = Self::advanced(pointer, pointer.bits.like(start));
                let span = Span { pointer: at, size: terms.int(64, end.wrapping_sub(start) as u64), align: Align::ONE };
                let is_alone = pointers
                    .iter()
                    .enumerate()
                    .all(|(at, other)| at == index || self.may_share(pointer, other.1).is_false());
                let is_seen = self.can_see(&Sight::everything(terms, Vantage::Reader), self.now(), pointer)
                    & record.conduct.may(Deed::Read(MemoryKind::Other));
                if is_alone && is_seen.is_false() && record.conduct.may(Deed::Unwind).is_false() {
                    self.write(span, Content::Undef)?;
                } else {
                    self.doubt_if(self.footprint.has_written(id));
                }
                let touch = self.touch(span, true, terms.bool(true));
                self.footprint.touches.push(touch);
            }
        }
        Ok(())
    }

    /// Lets the pointers that a callee may keep escape. One that `uses_all` may use any part of their objects.
    fn hand_over(&mut self, conduct: &Conduct<'t>, pointers: &[(usize, Lane<'t>)], is_event: bool, uses_all: bool) {
        for (index, &(_, pointer)) in pointers.iter().enumerate() {
            let id = provenance(pointer);
            self.show(id, uses_all.then_some(index));
            // The callee can load the pointers that were stored in what it is given.
            self.escape_contents(id);
            for (part, writes) in [(CaptureParts::READ_PROVENANCE, false), (WRITE_PROVENANCE, true)] {
                let [keeps, gives] =
                    [Handling::Keep(part), Handling::Give(part)].map(|how| conduct.may(Deed::With(index, how)));
                let condition = if is_event && keeps.is_true() { keeps } else { (keeps | gives) & self.presumably() };
                self.escape_as(id, condition, writes);
            }
        }
    }

    /// What a call reads, or else writes.
    fn sight(&mut self, record: &Record<'t>, pointers: &[(usize, Lane<'t>)], vantage: Vantage) -> Sight<'t> {
        let (reach, how): (fn(MemoryKind) -> Deed, _) =
            if vantage == Vantage::Writer { (Deed::Write, Handling::Write) } else { (Deed::Read, Handling::Read) };
        let mut given = Vec::new();
        for (index, (_, pointer)) in pointers.iter().enumerate() {
            let (may, cases) = (record.conduct.may(Deed::With(index, how)), self.objects.cases(provenance(*pointer)));
            given.extend(cases.iter().map(|case| (case.id, case.condition & may)).filter(|it| !it.1.is_false()));
        }
        let may = |kind| record.conduct.may(reach(kind));
        let other = may(MemoryKind::Other);
        Sight {
            vantage,
            // Any pointer may lead to `errno`.
            shared: if other.is_true() { other } else { other | (may(MemoryKind::Errno) & self.presumably()) },
            inaccessible: self.terms.any([MemoryKind::Inaccessible, MemoryKind::Target0, MemoryKind::Target1].map(may)),
            given,
            spared: record.spared.clone(),
        }
    }

    /// Holds what a call of the target can reach against `tail`, `captures` and `initializes`.
    fn heed_reach(
        &mut self,
        record: &Record<'t>,
        pointers: &[(usize, Lane<'t>)],
        sights: [&Sight<'t>; 2],
        is_opaque: bool,
    ) -> Run<()> {
        let terms = self.terms;
        if self.source.is_none() {
            // A pass may know that the callee uses the local, whatever `tail` says.
            let is_spared = |id: Term<'t>| id.small_value().is_some_and(|id| self.spared.contains(&id));
            self.doubt_if(terms.bool(pointers.iter().any(|it| is_spared(provenance(it.1)))));
            return Ok(());
        }
        self.certainty = if is_opaque { self.presumably() } else { terms.bool(true) };
        for id in self.spared.clone().into_iter().map(|id| terms.int(64, id)) {
            let is_seen = terms.any(sights.map(|sight| self.sees(sight, self.now(), id)));
            self.fail_if(
                is_seen & !self.objects.has_ended(id, self.now()),
                "a tail call may access a local of its caller",
            );
        }
        for (index, &(_, pointer)) in pointers.iter().enumerate() {
            self.heed_bulk_read(Breach::Wrong, pointer, record.conduct.may(Deed::With(index, Handling::Read)));
        }
        if !record.conduct.writes().is_false() {
            self.heed_stored(sights[0])?;
        }
        self.certainty = terms.bool(true);
        Ok(())
    }

    fn call_as_event(
        &mut self,
        site: &Site<'t, 'm>,
        record: &mut Record<'t>,
        pointers: &[(usize, Lane<'t>)],
        [reads, writes]: [&Sight<'t>; 2],
        is_opaque: bool,
    ) -> Outcome<'t> {
        let (terms, conduct) = (self.terms, &record.conduct);
        let is_loud = conduct.may_any(|deed| matches!(deed, Deed::Write(_) | Deed::Unwind | Deed::Hang));
        let (is_quiet, event) = (is_loud.is_false(), self.event(record.label, record.passed.clone()));
        let is_private = |id| self.objects.get(id).is_some_and(|object| object.is_private());
        if is_quiet && writes.given.iter().all(|it| is_private(it.0)) {
            self.opaque.push("a call that writes only locals".into());
        }
        let number = event.number;
        record.event = Some(self.events.len());
        let event = Event { reads: Some(reads.clone()), writes: Some(writes.clone()), is_opaque, is_quiet, ..event };
        self.add_event(event, terms.bool(true));
        // These claim to write only so that they stay in place.
        let id = site.code.body.intrinsic(site.code.ctx, site.inst);
        let stays = matches!(id, Some(Intrinsic::EXPERIMENTAL_GUARD | Intrinsic::INVARIANT_START));
        self.doubt_if(terms.bool(stays));
        if !stays {
            let is_read = (reads.shared.is_true() || writes.shared.is_false())
                && writes.given.iter().all(|it| reads.given.contains(it));
            self.havoc(Havoc {
                event: number,
                is_total: reads.shared.is_true() && writes.shared.is_true(),
                may_keep: (!is_read).then(|| terms.bool(true).loose_if(is_opaque)),
                sight: writes.clone(),
            });
            self.may_free(conduct, pointers, writes);
        }
        Outcome { name: Key::new("event"), inputs: vec![number], is_loose: terms.bool(false) }
    }

    fn call_as_function(
        &mut self,
        site: &Site<'t, 'm>,
        record: &mut Record<'t>,
        pointers: &[(usize, Lane<'t>)],
        reads: &Sight<'t>,
        is_opaque: bool,
    ) -> Run<Outcome<'t>> {
        let terms = self.terms;
        let plain = |lane: &Lane<'t>| [lane.poison.ite(lane.bits.like(0), lane.bits), lane.poison];
        let mut inputs: Vec<_> = record.passed.iter().flat_map(plain).collect();
        let mut is_loose = terms.bool(is_opaque) | terms.any(record.passed.iter().map(|lane| lane.poison));
        if !record.conduct.reads().is_false() {
            let reading = self.reading(record, reads)?;
            inputs.extend(pointers.iter().flat_map(|it| [provenance(it.1), self.is_dead(it.1)]));
            inputs.extend([reading.stamp, reading.token, reads.shared.ite(self.state.freeing, terms.int(16, 0))]);
            is_loose = is_loose | terms.bool(!reading.is_exact);
            record.reading = Some(reading);
        }
        let outcome = Outcome { name: record.label, inputs, is_loose };
        if !site.granted.has(AttrKind::Speculatable) {
            self.fail_if(outcome.happens("undefined"), "the callee's behaviour may be undefined");
        }
        Ok(outcome)
    }

    fn unknown_result(
        &mut self,
        frame: &Frame<'t, 'm>,
        site: &Site<'t, 'm>,
        record: &mut Record<'t>,
        originals: &Originals<'t>,
        outcome: &Outcome<'t>,
        is_opaque: bool,
    ) -> Run<Lanes<'t>> {
        let (Code { ctx, body }, terms) = (site.code, self.terms);
        let ty = body.op(site.inst).ty;
        let returned = record.promises.returned().or(site.promises.returned());
        if let Some(position) = returned.filter(|&it| body.type_of(ctx, body.arguments(site.inst)[it]) == ty) {
            return Ok(site.args[position].iter().map(|&lane| self.meaning.another_use(lane)).collect());
        }
        let is_fresh = ty.is_ptr() && record.conduct.may(Deed::ReturnOld).is_false();
        // Passes know more of these results than the model does.
        let is_known =
            site.is_intrinsic || is_fresh && record.event.is_none() || is_opaque && (ty.is_ptr() || ty.is_float());
        // Its model might pass an argument's poison on.
        let may_spread = terms.bool(is_opaque) & terms.any(site.args.iter().flatten().map(|lane| lane.poison));
        let may_spread = may_spread & !self.presumably();
        let certainty = if is_opaque { self.presumably() } else { terms.bool(true) };
        let result = self.outside_value(outcome.name, ty, &outcome.inputs)?.into_iter().map(|lane| {
            let lane = lane.with_bits(outcome.blur(lane.bits).loose_if(is_known));
            Lane { poison: outcome.blur(lane.poison) & certainty, ..lane }.poisoned_if(may_spread)
        });
        let mut result: Lanes<'t> = result.collect();
        if is_fresh && record.event.is_some() {
            let own = self.fresh_name(frame.locals.name(site.inst, self.depth));
            let mut names: Vec<_> = originals.iter().filter_map(|it| Some((it.0, it.1.fresh?))).collect();
            names.extend(names.is_empty().then_some((terms.bool(true), own)));
            record.fresh = Some(names[0].1);
            let objects: Vec<_> = names.into_iter().map(|it| (it.0, self.foreign_block(it.1, result[0]))).collect();
            result[0].kind = Kind::Pointer(objects[1..].iter().fold(objects[0].1, |rest, it| it.0.ite(it.1, rest)));
        }
        Ok(result)
    }
}
