//! Calls. One to an unknown function is an event: the rest of the program sees it, and answers as it likes.

use truefold_ir::{AttrKind, ConstKind, Global, Inst, Intrinsic, MemoryEffects, MemoryKind, Opcode, Type};

use super::flow::Frame;
use super::object::{Class, provenance};
use super::{Code, Lanes, Locals, Machine, Moment, Place, Run, library, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Key, Shape, Term};
use crate::validate::Digest;

/// How deep calls nest in a whole program.
const MAX_DEPTH: u32 = 2000;

/// The memory that an event can reach.
#[derive(Clone)]
pub struct Sight<'t> {
    /// Whether it reaches all that is not hidden.
    pub(super) shared: bool,
    /// Whether it both reads and writes all of that.
    pub(super) is_total: bool,
    /// The provenances that it is given, each with a condition.
    pub(super) given: Vec<(Term<'t>, Term<'t>)>,
    /// Whether the function has returned, so that its locals are gone and its `noalias` arguments are not hidden.
    pub(super) is_after_return: bool,
}

impl Sight<'_> {
    pub(super) fn everything() -> Self {
        Self { shared: true, is_total: true, given: Vec::new(), is_after_return: false }
    }

    /// What the caller sees.
    pub fn of_caller() -> Self {
        Self { is_after_return: true, ..Self::everything() }
    }
}

/// Something that the rest of the program sees happen.
#[derive(Clone)]
pub struct Event<'t> {
    /// What kind of event it is.
    pub label: Key,
    /// What it promises of ordering, as a set.
    pub strength: u8,
    pub happens: Term<'t>,
    /// The number of events before it, and the least and the most that this can be.
    pub number: Term<'t>,
    pub range: (u32, u32),
    pub args: Lanes<'t>,
    pub sight: Option<Sight<'t>>,
    pub moment: Moment,
    /// Whether other arguments might mean the same to it.
    pub is_opaque: bool,
    pub place: Place,
}

impl<'t> Machine<'t, '_> {
    /// Adds an event, and gives its number.
    pub(super) fn add_event(
        &mut self,
        label: Key,
        strength: u8,
        args: Lanes<'t>,
        sight: Option<Sight<'t>>,
        is_opaque: bool,
    ) -> Term<'t> {
        let (number, range) = (self.state.events, self.state.event_range);
        let label = Key::new((label, args.iter().map(|lane| lane.bits.width()).collect::<Vec<_>>()));
        let (happens, moment, place) = (self.is_here(), self.now(), self.place);
        self.events.push(Event { label, strength, happens, number, range, args, sight, moment, is_opaque, place });
        self.state.events = number + number.like(1);
        self.state.event_range = (range.0 + 1, range.1 + 1);
        number
    }

    /// Whether an event reaches the object with this provenance.
    pub(super) fn sees(&mut self, sight: &Sight<'t>, moment: Moment, id: Term<'t>) -> Term<'t> {
        let class = self.objects.get(id).map(|object| object.class);
        if sight.is_after_return {
            return self.terms.bool(!matches!(class, Some(Class::Local | Class::Copy)));
        }
        let is_known = !self.objects.is_hidden(id, moment.escapes);
        let through =
            |&(given, condition): &(Term<'t>, Term<'t>)| match (class, self.objects.get(given).map(|it| it.class)) {
                _ if given == id => condition,
                (None | Some(Class::Argument), None | Some(Class::Argument | Class::Global { .. })) => condition,
                (Some(Class::Global { .. }), None | Some(Class::Argument)) => condition,
                (Some(_), None) => condition & is_known & self.presumably(),
                (None, Some(_)) => condition & !self.objects.is_hidden(given, moment.escapes) & self.presumably(),
                _ => self.terms.bool(false),
            };
        (self.terms.bool(sight.shared) & is_known) | self.terms.any(sight.given.iter().map(through))
    }

    /// Whether an event reaches the object of a pointer.
    pub fn can_see(&mut self, sight: &Sight<'t>, moment: Moment, pointer: Lane<'t>) -> Term<'t> {
        let (cases, terms) = (self.objects.cases(provenance(pointer)), self.terms);
        terms.any(cases.iter().map(|case| case.condition & self.sees(sight, moment, case.id)))
    }

    pub(super) fn resume(&mut self, exception: &[Lane<'t>]) -> Run<()> {
        if self.setup.program.is_some() {
            return unsupported("resume");
        }
        self.opaque.push("resume".into());
        self.add_event(Key::new("resume"), 0, exception.to_vec(), Some(Sight::of_caller()), false);
        self.halted = self.halted | self.state.path;
        Ok(())
    }

    /// A `call` or an `invoke`: its result, and whether it unwinds to the invoke's block.
    pub(super) fn call(
        &mut self,
        frame: &mut Frame<'t, '_>,
        inst: Inst,
        operands: &[Lanes<'t>],
    ) -> Run<(Lanes<'t>, Term<'t>)> {
        let (code, ctx) = (frame.code, self.ctx);
        let (body, lists) = (code.body, code.body.call_attrs(ctx, inst));
        let call = body.op(inst).call().expect("it is a call");
        let callee = ctx.as_global(body.operand(inst, 0)).filter(|&callee| ctx.global(callee).function().is_some());
        let name = callee.map(|callee| String::from_utf8_lossy(ctx.global_name(callee))).unwrap_or_default();
        let is_intrinsic = name.starts_with("llvm.");
        let is_library = library::is_known(code, inst, &name);
        let presumably = self.presumably();
        if is_library {
            self.certainty = presumably;
        }
        let mut args = operands[1..=call.arg_count as usize].to_vec();
        for (position, arg) in args.iter_mut().enumerate() {
            let plain = arg.clone();
            for list in lists {
                *arg = self.keep_attributes(ctx.param_attrs(list, position), std::mem::take(arg));
            }
            // Passes add what they know of a library function's arguments.
            for (lane, plain) in arg.iter_mut().zip(plain).filter(|_| is_library) {
                lane.poison = plain.poison | (lane.poison & self.presumably());
                let varies = self.meaning.another_use(plain).bits.ne(plain.bits);
                self.fail_if(varies, "C does not allow an indeterminate argument");
            }
        }
        self.certainty = self.terms.bool(true);
        let modelled = match body.intrinsic(ctx, inst) {
            Some(id) => self.intrinsic(code, inst, id, &args, operands)?,
            None if is_library => self.library_call(code, inst, &name, &args)?,
            None => None,
        };
        let (mut result, unwinds) = match (modelled, self.setup.program) {
            (Some(result), _) => (result, self.terms.bool(false)),
            (None, Some(_)) => (
                self.follow(code, callee, operands[0].first().copied(), call.signature, args.clone())?,
                self.terms.bool(false),
            ),
            (None, None) => {
                let function = callee.map(|callee| ctx.global(callee));
                let is_opaque = is_intrinsic || is_library || function.is_some_and(|it| it.ty != call.signature);
                if is_opaque {
                    self.opaque.push(format!("@{name}"));
                }
                let differs = function.and_then(|it| it.function()).is_some_and(|it| it.conv != call.conv);
                self.fail_if(self.terms.bool(differs && !is_intrinsic) & presumably, "the calling conventions differ");
                self.unknown_call(code, inst, operands, &args, is_opaque)?
            }
        };
        // What is promised of a result holds only if there is one.
        let path = self.state.path;
        self.state.path = path & !unwinds;
        self.fail_if(self.terms.bool(body.call_has(ctx, inst, AttrKind::NoReturn)), "a noreturn function returns");
        result
            .iter_mut()
            .for_each(|lane| *lane = self.meaning.with_fast_math(body.flags(inst).when(!is_intrinsic), *lane));
        if is_library {
            self.keep_allocation(&name, &args, &result);
        }
        if let Some(positions) = lists.into_iter().find_map(|list| ctx.fn_attrs(list).alloc_size()) {
            self.keep_allocation_size(positions, &args, &result);
        }
        for list in lists {
            result = self.keep_attributes(ctx.result_attrs(list), result);
        }
        if body.opcode(inst) == Opcode::Invoke {
            result = self.keep_metadata(code, inst, result);
        }
        if !unwinds.is_false() {
            self.state.path = path;
        }
        Ok((result, unwinds))
    }

    /// Runs the callee, in a whole program.
    fn follow(
        &mut self,
        caller: Code<'_>,
        callee: Option<Global>,
        pointer: Option<Lane<'t>>,
        signature: Type,
        mut args: Vec<Lanes<'t>>,
    ) -> Run<Lanes<'t>> {
        let (ctx, module) = (self.ctx, self.setup.program.expect("it is a whole program"));
        let Some(pointer) = pointer else { return unsupported("inline assembly") };
        self.require_defined(&[pointer], "the callee is poison or undef");
        let mut functions = module.globals.iter().copied().filter(|&global| ctx.global(global).function().is_some());
        let callee =
            callee.or_else(|| functions.find(|&it| self.global_address(it).is_ok_and(|it| it.bits == pointer.bits)));
        let Some(callee) = callee.filter(|&callee| ctx.global(callee).ty == signature) else {
            self.fail_if(self.terms.bool(true), "the callee is no function of this type");
            return Ok(Vec::new());
        };
        let Some(body) = module.body(callee) else {
            return unsupported(format!(
                "a call to @{}, which has no body",
                String::from_utf8_lossy(ctx.global_name(callee))
            ));
        };
        if self.depth == MAX_DEPTH {
            return unsupported(format!("calls nested more than {MAX_DEPTH} deep"));
        }
        let (code, place) = (Code { ctx, body }, self.place);
        args.truncate(body.args().len());
        for (position, arg) in args.iter_mut().enumerate() {
            let attrs = ctx.param_attrs(code.attrs(), position);
            if let Some(ty) = attrs.ty(AttrKind::ByVal) {
                let size = self.terms.int(arg[0].bits.width(), self.stride(ty)?);
                let copy = self.allocate("byval", size, attrs.align().unwrap_or(ctx.abi_align(ty))).1;
                self.copy(copy, arg[0], Lane::int(size), true)?;
                arg[0] = copy;
            }
        }
        self.depth += 1;
        self.enter(code);
        let result = self.run(code, &Locals::new(code), args)?;
        self.enter(caller);
        (self.depth, self.place) = (self.depth - 1, place);
        Ok(result)
    }

    /// What a call reads, or else writes. The pointers that it may keep escape.
    fn sight_of(
        &mut self,
        code: Code<'_>,
        inst: Inst,
        args: &[Lanes<'t>],
        effects: MemoryEffects,
        writes: bool,
    ) -> Sight<'t> {
        let Code { ctx, body } = code;
        let reaches = |kind| if writes { effects.access(kind).writes() } else { effects.access(kind).reads() };
        let mut given = Vec::new();
        for (position, lane) in
            args.iter().enumerate().flat_map(|(position, arg)| arg.iter().map(move |it| (position, it)))
        {
            let has = |kind| body.param_has(ctx, inst, position, kind);
            let is_barred = has(AttrKind::ReadNone)
                || if writes { has(AttrKind::ReadOnly) || has(AttrKind::ByVal) } else { has(AttrKind::WriteOnly) };
            if let (Kind::Pointer(object), false) = (lane.kind, is_barred || !reaches(MemoryKind::Argument)) {
                given.extend(self.objects.cases(object).iter().map(|case| (case.id, case.condition)));
            }
        }
        let other = effects.access(MemoryKind::Other);
        Sight {
            shared: reaches(MemoryKind::Other),
            is_total: other.reads() && other.writes(),
            given,
            is_after_return: false,
        }
    }

    fn unknown_call(
        &mut self,
        code: Code<'_>,
        inst: Inst,
        operands: &[Lanes<'t>],
        args: &[Lanes<'t>],
        is_opaque: bool,
    ) -> Run<(Lanes<'t>, Term<'t>)> {
        let (Code { ctx, body }, terms) = (code, self.terms);
        let (ty, effects) = (body.op(inst).ty, body.call_effects(ctx, inst));
        let has = |kind| body.call_has(ctx, inst, kind);
        // Whether a call is an event hangs on its own attributes, which a pass may drop.
        let [own, declared] = body.call_attrs(ctx, inst).map(|list| ctx.fn_attrs(list).memory());
        if !own.writes() && declared.writes() {
            self.opaque.push("a call that is marked as not writing".into());
        }
        if has(AttrKind::ReturnsTwice) {
            self.note_limit("a function that may return twice was taken to return once");
        }
        let is_direct = ctx.as_global(body.operand(inst, 0)).is_some();
        for &callee in operands[0].iter().filter(|_| !is_direct) {
            self.require_defined(&[callee], "the callee is poison or undef");
            self.fail_if(callee.bits.is_zero() & terms.bool(!self.null_is_valid), "the callee is null");
        }
        let bundled = operands[1 + args.len()..].concat();
        let passed = [&operands[0][..], &args.concat(), &bundled].concat();
        let label = Digest::of_call(code, inst);
        // The callee can load the pointers that were stored in what it is given.
        for (position, lane) in
            args.iter().enumerate().flat_map(|(position, arg)| arg.iter().map(move |it| (position, it)))
        {
            let own = self.private_cases(provenance(*lane)).len();
            for (held, condition) in self.reachable(provenance(*lane)).split_off(own) {
                self.escape(terms.int(64, held), condition);
            }
            let is_limited = body.param_has(ctx, inst, position, AttrKind::Captures) || !effects.writes();
            let is_kept = terms.bool(body.may_capture(ctx, inst, position));
            self.escape(provenance(*lane), if is_limited { is_kept & self.presumably() } else { is_kept });
        }
        bundled.iter().for_each(|&lane| self.escape(provenance(lane), self.presumably()));
        let mut reads = self.sight_of(code, inst, args, effects, false);
        let asm =
            if let Some(ConstKind::InlineAsm(asm)) = ctx.as_const(body.operand(inst, 0)) { Some(asm) } else { None };
        let is_asm = asm.is_some_and(|asm| asm.side_effects);
        let may_unwind = !has(AttrKind::NoUnwind) && asm.is_none_or(|asm| asm.unwinds);
        let (name, inputs, is_loose) = if effects.writes() && !has(AttrKind::Speculatable) || is_asm {
            reads.shared |= may_unwind;
            let number = self.add_event(label, 0, passed, Some(reads), is_opaque);
            // A call that reads nothing does the same when it is repeated, and may then have no effect.
            if let [earlier @ .., last] = &self.events[..]
                && !effects.reads()
                && earlier.iter().any(|event| event.label == last.label && event.args == last.args)
            {
                self.opaque.push("a repeated call that only writes".into());
            }
            // These claim to write only so that they stay in place.
            let id = body.intrinsic(ctx, inst);
            self.is_inexact |= id == Some(Intrinsic::INVARIANT_START);
            if !matches!(id, Some(Intrinsic::EXPERIMENTAL_GUARD | Intrinsic::INVARIANT_START)) {
                let writes = self.sight_of(code, inst, args, effects, true);
                self.havoc(number, writes);
            }
            (Key::new("event"), vec![number], terms.bool(false))
        } else {
            // A call that writes nothing is a function of its arguments, and of the memory that it reads.
            let version = if effects.reads() { self.version(&reads) } else { None };
            let plain = |lane: &Lane<'t>| [lane.poison.ite(lane.bits.like(0), lane.bits), lane.poison];
            let mut inputs: Vec<_> = passed.iter().flat_map(plain).collect();
            inputs.extend(effects.reads().then_some(self.state.events));
            let is_vague = is_opaque || version.is_some() || effects.reads() && !self.state.events.is_false();
            let name = Key::new((label, version));
            let is_loose = terms.bool(is_vague) | terms.any(passed.iter().map(|lane| lane.poison));
            let is_undefined = terms.input((name, "undefined"), Shape::Rare, 1, &inputs) & self.presumably();
            self.fail_if(
                is_undefined & terms.bool(!has(AttrKind::Speculatable)),
                "the callee's behaviour is undefined",
            );
            (name, inputs, is_loose)
        };
        let blur = |term: Term<'t>| is_loose.ite(term.loose(), term);
        let happens = |what| blur(terms.input((name, what), Shape::Rare, 1, &inputs));
        let is_sure = has(AttrKind::WillReturn) || has(AttrKind::Speculatable);
        let throws = if may_unwind { happens("throws") } else { terms.bool(false) };
        let hangs = if has(AttrKind::NoReturn) { !throws } else { terms.bool(!is_sure) & !throws & happens("hangs") };
        let unwinds = throws & terms.bool(body.opcode(inst) == Opcode::Invoke);
        if ctx.fn_attrs(code.attrs()).has(AttrKind::NoUnwind) {
            self.fail_if(throws & !unwinds, "a nounwind function unwinds");
        }
        self.halted = self.halted | (self.state.path & (hangs | (throws & !unwinds)));
        let returned = (0..args.len()).find(|&position| body.param_has(ctx, inst, position, AttrKind::Returned));
        if let Some(position) = returned.filter(|&it| body.type_of(ctx, body.arguments(inst)[it]) == ty) {
            return Ok((args[position].iter().map(|&lane| self.meaning.another_use(lane)).collect(), unwinds));
        }
        // Passes know more of these results than the model does.
        let is_known = body.intrinsic(ctx, inst).is_some()
            || body.result_has(ctx, inst, AttrKind::NoAlias)
            || is_opaque && (ty.is_ptr() || ty.is_float());
        // Its model might pass an argument's poison on.
        let may_spread = terms.bool(is_opaque) & terms.any(args.iter().flatten().map(|lane| lane.poison));
        let may_spread = may_spread & !self.presumably();
        let result = self.outside_value(name, ty, &inputs)?.into_iter().map(|lane| {
            let lane = lane.with_bits(blur(lane.bits).loose_if(is_known));
            Lane { poison: blur(lane.poison) & if is_opaque { self.presumably() } else { terms.bool(true) }, ..lane }
                .poisoned_if(may_spread)
        });
        Ok((result.collect(), unwinds))
    }
}
