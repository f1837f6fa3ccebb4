//! The promises of the function that is checked, and of the calls that it is in, held against what the run does.

use std::rc::Rc;

use truefold_ir::{Align, AttrKind, CaptureParts, Captures, Inst, MemoryAccess, MemoryKind, Opcode};

use super::conduct::{Deed, Handling, Parameter, Promises};
use super::event::{Sight, Vantage};
use super::memory::Content;
use super::object::{Class, provenance};
use super::{Byte, Code, Lanes, Machine, NO_OBJECT, Run, Span};
use crate::meaning::{Kind, Lane};
use crate::term::{Shape, Term};

/// The most bytes of an `initializes` that are followed one by one.
const MAX_INITIALIZED: usize = 256;

/// An execution of a function, with its promises.
pub(super) struct Scope<'t> {
    pub promises: Promises,
    /// What is known to hold, if that is not all: what the source promises, or what the callee was checked for.
    pub old: Option<Promises>,
    /// Whether it is the function that is checked. Only its arguments have provenances of their own; in a call, a
    /// pointer that is not based on an argument may look as if it were.
    pub is_own: bool,
    pub args: Vec<Lanes<'t>>,
    /// The pointers among the arguments, each with its position.
    pub pointers: Vec<(usize, Lane<'t>)>,
    /// How many objects, accesses and calls there were before it.
    first_object: usize,
    pub first_touch: usize,
    pub first_call: usize,
}

/// What it means that a promise is found broken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breach {
    /// The behaviour is undefined, on either side.
    Undefined,
    /// The target is wrong, if the promise is new.
    Wrong,
    /// The target may be wrong, if the promise is new.
    Possible,
}

/// The pointers among some arguments, each with its position.
pub(super) fn pointers_of<'t>(args: &[Lanes<'t>]) -> Vec<(usize, Lane<'t>)> {
    let lanes = args.iter().enumerate().flat_map(|(position, arg)| arg.iter().map(move |&lane| (position, lane)));
    lanes.filter(|(_, lane)| matches!(lane.kind, Kind::Pointer(_))).collect()
}

impl<'t> Scope<'t> {
    /// Whether a provenance is that of an argument at a position that `test` accepts.
    pub fn is_argument(&self, id: Term<'t>, test: impl Fn(usize) -> bool) -> Term<'t> {
        id.terms().any(self.pointers.iter().filter(|it| test(it.0)).map(|it| provenance(it.1).eq(id)))
    }
}

fn initialized_offsets(param: &Parameter) -> impl Iterator<Item = i64> {
    param.initializes.iter().flat_map(|&(start, end)| start..end)
}

impl<'t> Machine<'t, '_> {
    pub(super) fn open_scope(&mut self, promises: Promises, old: Option<Promises>, args: Vec<Lanes<'t>>) {
        let (first_touch, first_call) = self.footprint.len();
        self.scopes.push(Rc::new(Scope {
            old: old.filter(|old| *old != promises),
            promises,
            is_own: self.scopes.is_empty(),
            pointers: pointers_of(&args),
            args,
            first_object: self.objects.count(),
            first_touch,
            first_call,
        }));
    }

    /// Holds `test`, which tells whether some promises are broken, against those of each scope.
    pub(super) fn heed(
        &mut self,
        breach: Breach,
        cause: &'static str,
        test: impl Fn(&mut Self, &Scope<'t>, &Promises) -> Term<'t>,
    ) {
        for index in 0..self.scopes.len() {
            self.heed_in(&self.scopes[index].clone(), breach, cause, &test);
        }
    }

    pub(super) fn heed_in(
        &mut self,
        scope: &Scope<'t>,
        breach: Breach,
        cause: &'static str,
        test: impl Fn(&mut Self, &Scope<'t>, &Promises) -> Term<'t>,
    ) {
        if scope.is_own && breach == Breach::Undefined {
            let is_broken = test(self, scope, &scope.promises);
            return self.fail_if(is_broken, cause);
        }
        let Some(old) = &scope.old else { return };
        let is_broken = test(self, scope, &scope.promises);
        if !is_broken.is_false() {
            let is_new = is_broken & !test(self, scope, old);
            if scope.is_own && breach == Breach::Wrong {
                self.fail_if(is_new, cause)
            } else {
                self.suspect(is_new, cause)
            }
        }
    }

    /// Whether promises forbid that a pointer is handled in some way: surely, or else possibly.
    pub(super) fn forbids(
        &mut self,
        scope: &Scope<'t>,
        promises: &Promises,
        pointer: Lane<'t>,
        how: Handling,
        surely: bool,
    ) -> Term<'t> {
        let (terms, cases) = (self.terms, self.objects.cases(provenance(pointer)));
        let denies = |kind| match how {
            Handling::Read => !promises.effects.access(kind).reads(),
            Handling::Write => !promises.effects.access(kind).writes(),
            Handling::Free => !promises.effects.access(kind).writes() || promises.has(AttrKind::NoFree),
            _ => false,
        };
        let forbids = |id: Term<'t>| {
            let as_other = match self.objects.get(id) {
                Some(object) if object.is_allocated() && object.serial >= scope.first_object => {
                    return terms.bool(false);
                }
                Some(object) if matches!(object.class, Class::Constant { .. }) && how == Handling::Read => {
                    terms.bool(false)
                }
                _ if !denies(MemoryKind::Other) || id.small_value() == Some(NO_OBJECT) => terms.bool(false),
                // It may be a copy of a pointer that escaped, or lead to a constant or to `errno`.
                None if surely => {
                    let is_constant =
                        terms.bool(how == Handling::Read) & terms.input("constant", Shape::Rare, 1, &[id]);
                    terms.bool(denies(MemoryKind::Errno)) & !self.objects.has_escaped(self.terms, None) & !is_constant
                }
                _ => terms.bool(true),
            };
            scope.is_argument(id, |at| !promises.allow_handling(at, how))
                | (as_other & !scope.is_argument(id, |_| true))
        };
        terms.any(cases.iter().map(|case| case.condition & forbids(case.id)))
    }

    /// Whether promises forbid a callee's deed: surely, or else possibly.
    pub(super) fn forbids_deed(
        &mut self,
        scope: &Scope<'t>,
        promises: &Promises,
        deed: Deed,
        pointers: &[(usize, Lane<'t>)],
        surely: bool,
    ) -> Term<'t> {
        match deed {
            Deed::With(_, Handling::Alias | Handling::Give(_)) => self.terms.bool(false),
            Deed::With(index, how) => self.forbids(scope, promises, pointers[index].1, how, surely),
            Deed::Read(_) | Deed::Write(_) | Deed::Free => self.terms.bool(!promises.allow(deed, |_| 0)),
            Deed::Synchronize => self.terms.bool(promises.has(AttrKind::NoSync)),
            Deed::Recurse => self.terms.bool(promises.has(AttrKind::NoRecurse)),
            Deed::CallBack => self.terms.bool(!scope.is_own && promises.has(AttrKind::NoCallback)),
            // These are held against the promises when they happen.
            Deed::Unwind | Deed::Hang | Deed::Idle | Deed::Return | Deed::ReturnOld => self.terms.bool(false),
        }
    }

    /// Holds a write or a `free`, which happens if `condition` holds, against the promises.
    pub(super) fn heed_handling(&mut self, pointer: Lane<'t>, how: Handling, condition: Term<'t>, cause: &'static str) {
        for (breach, surely) in [(Breach::Undefined, true), (Breach::Possible, false)] {
            self.heed(breach, cause, |it, scope, promises| {
                condition & it.forbids(scope, promises, pointer, how, surely)
            });
        }
    }

    /// Holds a read against the promises. Where writing is allowed it is not undefined, and gives poison.
    pub(super) fn heed_read(&mut self, pointer: Lane<'t>, condition: Term<'t>) {
        let cause = "it reads memory that is promised not to be read";
        self.heed(Breach::Undefined, cause, |machine, scope, promises| {
            let mut forbids = |how| machine.forbids(scope, promises, pointer, how, true);
            let unread = condition & forbids(Handling::Read);
            if scope.is_own && !unread.is_false() { unread & forbids(Handling::Write) } else { unread }
        });
        let is_known = self.object_is(pointer, |_| condition.terms().bool(true));
        self.heed(Breach::Possible, cause, |machine, scope, promises| {
            condition & !is_known & machine.forbids(scope, promises, pointer, Handling::Read, false)
        });
    }

    /// Holds a change of state that no pointer reaches against the promises.
    pub(super) fn heed_state(&mut self, breach: Breach, kind: MemoryKind) {
        self.heed(breach, "it changes state that is promised to stay", |machine, _, promises| {
            let access = promises.effects.access(kind);
            machine.terms.bool(!access.writes() || kind != MemoryKind::Errno && access != MemoryAccess::ReadWrite)
        });
    }

    /// Whether promises say that a byte is not read before it is written, and it has not been.
    pub(super) fn is_unwritten(&mut self, scope: &Scope<'t>, promises: &Promises, at: Lane<'t>) -> Term<'t> {
        let mut is_blind = self.forbids(scope, promises, at, Handling::Read, true);
        if !is_blind.is_false() {
            is_blind = is_blind & !self.was_written(scope.first_touch, None, at);
        }
        for &(position, base) in &scope.pointers {
            for &(start, end) in &promises.params[position].initializes {
                let offset = at.bits.resize(64, false) - base.bits.resize(64, false) - self.terms.int(64, start as u64);
                let is_inside = offset.ult(self.terms.int(64, end.wrapping_sub(start) as u64));
                let is_unwritten = !self.was_written(scope.first_touch, Some(provenance(base)), at);
                is_blind = is_blind | (provenance(at).eq(provenance(base)) & is_inside & is_unwritten);
            }
        }
        is_blind
    }

    /// The bytes that an instruction reads. Those that `writeonly` or `initializes` keeps it from are poison.
    pub(super) fn fetch_bytes(&mut self, pointer: Lane<'t>, size: u64, align: Align) -> Run<Vec<Byte<'t>>> {
        let mut bytes = self.read(self.now(), pointer, size, align)?;
        let Some(scope) = self.scopes.first().cloned() else { return Ok(bytes) };
        let initializes = scope.promises.params.iter().any(|param| !param.initializes.is_empty());
        if !initializes && self.forbids(&scope, &scope.promises, pointer, Handling::Read, true).is_false() {
            return Ok(bytes);
        }
        for (index, byte) in (0..).zip(&mut bytes) {
            let at = Self::advanced(pointer, pointer.bits.like(index));
            if self.footprint.has_writing_call() {
                let cause = "it may read what it promises to write first";
                self.heed_in(&scope, Breach::Possible, cause, |it, scope, promises| {
                    it.is_unwritten(scope, promises, at)
                });
            } else {
                byte.poison = byte.poison | self.is_unwritten(&scope, &scope.promises, at);
            }
        }
        Ok(bytes)
    }

    /// Holds a read of any bytes of an object against `initializes`.
    pub(super) fn heed_bulk_read(&mut self, breach: Breach, pointer: Lane<'t>, condition: Term<'t>) {
        self.heed(breach, "it may read what it promises to write first", |machine, scope, promises| {
            let mut is_unwritten = machine.terms.bool(false);
            for &(position, base) in &scope.pointers {
                let reads = condition & provenance(pointer).eq(provenance(base));
                for offset in initialized_offsets(&promises.params[position]).take(MAX_INITIALIZED) {
                    let at = Self::advanced(base, base.bits.like(offset));
                    is_unwritten =
                        is_unwritten | (reads & !machine.was_written(scope.first_touch, Some(provenance(base)), at));
                }
            }
            is_unwritten
        });
    }

    /// The run loses track of a pointer that escapes, so no new promise about it can be shown.
    pub(super) fn heed_leak(&mut self, id: Term<'t>, condition: Term<'t>) {
        for scope in self.scopes.clone() {
            let Some(old) = &scope.old else { continue };
            let is_new = |at: usize| {
                let (param, earlier) = (&scope.promises.params[at], &old.params[at]);
                let is_barred = |how| old.allow_handling(at, how) && !scope.promises.allow_handling(at, how);
                // Where nothing but the arguments may be touched, every use of a copy is found.
                let may_be_used = scope.promises.effects.access(MemoryKind::Other) != MemoryAccess::None;
                may_be_used && [Handling::Read, Handling::Write, Handling::Free].into_iter().any(is_barred)
                    || earlier.captures.bits() & !param.captures.bits() != 0
                    || param.initializes != earlier.initializes && !param.initializes.is_empty()
            };
            self.suspect(
                condition & scope.is_argument(id, is_new),
                "an argument escapes, so a new promise may be broken",
            );
        }
    }

    /// Holds a compare of pointers, or a cast of one to an integer, against `captures`.
    pub(super) fn heed_inspection(&mut self, code @ Code { ctx, body }: Code<'_>, inst: Inst, operands: &[Lanes<'t>]) {
        if self.scopes.iter().all(|scope| scope.old.is_none()) {
            return;
        }
        let shows = |user| {
            let is_choice = body.conditional_branch(user).is_some_and(|(_, yes, no)| yes != no);
            (is_choice || matches!(body.opcode(user), Opcode::Ret | Opcode::Store))
                && body.operands(user).contains(&inst.into())
        };
        let pointers = pointers_of(operands);
        for &(position, pointer) in &pointers {
            let (id, other) = (provenance(pointer), operands.get(1 - position).and_then(|lanes| lanes.first()));
            let is_equality = body.op(inst).predicate().is_some_and(|it| it.is_equality());
            let is_null_test = is_equality && other.is_some_and(|other| other.bits.is_false());
            let part = if is_null_test { CaptureParts::ADDRESS_IS_NULL } else { CaptureParts::ADDRESS };
            let tells = other.filter(|_| is_equality).map_or(self.terms.bool(true), |other| provenance(*other).ne(id));
            // Passes take it that a pointer which is null or valid tells nothing by being null.
            let is_bare = body.operand(inst, position).as_arg().is_some_and(|at| {
                let attrs = ctx.param_attrs(code.attrs(), at);
                !attrs.has(AttrKind::NonNull) && attrs.dereferenceable() + attrs.dereferenceable_or_null() == 0
            });
            let is_sure = (!is_null_test || is_bare) && body.all_insts().any(shows);
            let breach = if is_sure { Breach::Wrong } else { Breach::Possible };
            self.heed(breach, "it captures the address of an argument, against captures", |_, scope, promises| {
                tells & scope.is_argument(id, |at| !promises.params[at].captures.other.contains(part))
            });
        }
    }

    /// Holds the pointers that lie in the memory that `sight` shows against `captures`.
    pub(super) fn heed_stored(&mut self, sight: &Sight<'t>) -> Run<()> {
        let Some(scope) = self.scopes.first().filter(|scope| scope.old.is_some()).cloned() else { return Ok(()) };
        if scope.pointers.iter().all(|it| scope.promises.params[it.0].captures.other.is_all()) {
            return Ok(());
        }
        // `!captures` may limit what a store gives away.
        let Code { ctx, body } = self.code;
        let is_limit = |&(kind, _): &(_, _)| ctx.md_kind_name(kind) == b"captures";
        let is_limited = body.all_insts().any(|inst| ctx.attachments(body.attachments(inst)).iter().any(is_limit));
        let is_withheld = |promises: &Promises, at: usize| match promises.params[at].captures.other {
            parts if is_limited => parts.is_empty(),
            parts => !parts.is_all(),
        };
        let moment = self.now();
        for (path, Span { pointer, size, .. }) in self.stores(moment) {
            let is_shown = path & !size.is_zero() & self.can_see(sight, moment, pointer);
            let byte = self.read(moment, pointer, 1, Align::ONE)?[0];
            self.heed_in(
                &scope,
                Breach::Wrong,
                "an argument is left in memory, against captures",
                |_, scope, promises| {
                    is_shown & !byte.poison & scope.is_argument(byte.object, |at| is_withheld(promises, at))
                },
            );
        }
        Ok(())
    }

    /// Holds the stores so far against `dead_on_return` and `dead_on_unwind`, if the function ends on `condition`.
    pub(super) fn heed_exit(&mut self, condition: Term<'t>, vantage: Vantage) {
        let scope = self.scopes[0].clone();
        self.heed_in(&scope, Breach::Wrong, "what it wrote is called dead", |machine, scope, promises| {
            let dead = scope.pointers.iter().filter(|it| is_dead_at(&promises.params[it.0], vantage));
            condition & machine.terms.any(dead.map(|it| machine.footprint.has_written(provenance(it.1))))
        });
    }

    /// Ends the innermost scope, whose function returns `result` here.
    pub(super) fn close_scope(&mut self, result: &[Lane<'t>]) -> Run<()> {
        let (terms, scope) = (self.terms, self.scopes.last().cloned().expect("a scope is open"));
        self.heed_in(
            &scope,
            Breach::Undefined,
            "the result is not the returned argument",
            |machine, scope, promises| {
                let pairs = promises.returned().into_iter().flat_map(|at| scope.args[at].iter().zip(result));
                let comparable = pairs.filter(|(a, b)| a.bits.width() == b.bits.width() && !a.bits.taint().undef);
                terms.any(comparable.map(|(&a, &b)| {
                    let is_elsewhere = !a.bits.is_zero() & provenance(a).ne(provenance(b)) & machine.presumably();
                    !b.poison & (a.poison | a.bits.ne(b.bits) | (is_elsewhere & terms.bool(machine.source.is_some())))
                }))
            },
        );
        for (_, pointer) in pointers_of(&[result.to_vec()]) {
            let (id, is_real) = (provenance(pointer), !pointer.poison & !pointer.bits.is_zero());
            let cause = "it returns an argument, against captures";
            self.heed_in(&scope, Breach::Undefined, cause, |_, scope, promises| {
                is_real & scope.is_argument(id, |at| promises.params[at].captures == Captures::NONE)
            });
            self.heed_in(&scope, Breach::Wrong, cause, |_, scope, promises| {
                is_real & scope.is_argument(id, |at| promises.params[at].captures.result != CaptureParts::all())
            });
            self.heed_in(&scope, Breach::Wrong, "the noalias result is known elsewhere", |machine, scope, promises| {
                let is_new =
                    machine.object_is(pointer, |it| terms.bool(it.is_allocated() && it.serial >= scope.first_object));
                let cases = machine.objects.cases(id);
                let is_hidden =
                    cases.iter().map(|it| it.condition & machine.objects.is_hidden(it.id, machine.now().escapes));
                terms.bool(promises.is_fresh) & is_real & !(is_new & terms.any(is_hidden))
            });
        }
        self.regardless(|machine| machine.heed_exclusive(&scope));
        self.finish_initializing(&scope)?;
        if scope.is_own {
            self.heed_stored(&Sight::everything(terms, Vantage::Return))?;
            self.heed_exit(terms.bool(true), Vantage::Return);
        }
        self.scopes.pop();
        Ok(())
    }

    /// What `initializes` covers and the function has not written becomes `undef`.
    fn finish_initializing(&mut self, scope: &Scope<'t>) -> Run<()> {
        for &(position, base) in &scope.pointers {
            let param = &scope.promises.params[position];
            let is_new = scope.old.as_ref().is_some_and(|old| old.params[position].initializes != param.initializes);
            let is_exact = scope.is_own && !self.footprint.has_writing_call();
            let is_vast = initialized_offsets(param).nth(MAX_INITIALIZED).is_some();
            self.suspect(self.terms.bool(is_new && (is_vast || !scope.is_own)), "initializes is not followed here");
            for offset in initialized_offsets(param).take(MAX_INITIALIZED).filter(|_| is_exact || is_new) {
                let at = Self::advanced(base, base.bits.like(offset));
                let is_unwritten = !self.was_written(scope.first_touch, Some(provenance(base)), at);
                if is_exact && !is_unwritten.is_false() {
                    self.write(Span { pointer: at, size: is_unwritten.zext(64), align: Align::ONE }, Content::Undef)?;
                } else {
                    self.suspect(is_unwritten, "it may not write what it promises to");
                }
            }
        }
        Ok(())
    }
}

/// Whether what was written through a parameter is poison to one who looks from here.
pub(super) fn is_dead_at(param: &Parameter, vantage: Vantage) -> bool {
    match vantage {
        Vantage::Unwind => param.has(AttrKind::DeadOnReturn) || param.has(AttrKind::DeadOnUnwind),
        vantage => vantage == Vantage::Return && param.has(AttrKind::DeadOnReturn),
    }
}
