//! Calls. The machine models the callee, or runs its body, or else takes it as unknown.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{Align, AttrKind, AttrList, AttrMask, Body, Context, Global, Inst, Opcode, TailKind, Type};

use super::conduct::Promises;
use super::flow::Frame;
use super::object::{Class, provenance};
use super::scope::Breach;
use super::unwind::Unwinding;
use super::vocabulary::{Clause, clauses};
use super::{Code, Following, Lanes, Machine, Run, library, unsupported};
use crate::meaning::Lane;
use crate::term::{Key, Side};
use crate::validate::Digest;

/// How deep calls nest in a whole program, and in a function that is checked.
const MAX_PROGRAM_DEPTH: u32 = 2000;
const MAX_DEPTH: u32 = 24;

/// The clauses of the calls with these attributes and this marker.
pub(super) type ClauseCache = FxHashMap<([AttrList; 2], Option<TailKind>), Rc<[Clause]>>;

/// One execution of a call.
pub(super) struct Site<'t, 'm> {
    pub code: Code<'m>,
    pub inst: Inst,
    /// The callee, if the run knows it, with its key and its name.
    pub callee: Option<Global>,
    pub key: Option<Key>,
    pub name: String,
    /// The attributes of the call and of the callee.
    pub lists: [AttrList; 2],
    /// Those of the callee on the other side, if both define it. It is checked for them itself.
    borrowed: Option<(&'m Context, AttrList)>,
    pub promises: Promises,
    /// What holds of every call to the callee, whatever this side says.
    pub granted: Promises,
    /// The attributes that are not modelled: all, and the callee's.
    pub clauses: Rc<[Clause]>,
    pub declared_clauses: Rc<[Clause]>,
    pub args: Vec<Lanes<'t>>,
    pub is_intrinsic: bool,
    pub is_library: bool,
    /// Whether the module has the callee's definition.
    pub is_defined: bool,
    /// Whether the sides declare the callee with other attributes.
    pub is_redeclared: bool,
    pub unwinding: Unwinding,
}

impl<'m> Site<'_, 'm> {
    pub fn has(&self, kind: AttrKind) -> bool {
        self.lists.iter().any(|&list| self.code.ctx.fn_attrs(list).has(kind))
    }

    pub fn param_has(&self, position: usize, kind: AttrKind) -> bool {
        self.lists.iter().any(|&list| self.code.ctx.param_attrs(list, position).has(kind))
    }

    fn all_lists(&self) -> Vec<(&'m Context, AttrList)> {
        self.lists.iter().map(|&list| (self.code.ctx, list)).chain(self.borrowed).collect()
    }
}

impl<'t, 'm> Machine<'t, 'm> {
    /// The function that a call names, or that its pointer is known to be.
    fn callee(&mut self, Code { ctx, body }: Code<'_>, inst: Inst, pointer: Option<Lane<'t>>) -> Option<Global> {
        let is_function = |&global: &Global| ctx.global(global).function().is_some();
        let named = ctx.as_global(body.operand(inst, 0)).filter(is_function);
        named.or_else(|| self.objects.global_at(pointer?).filter(is_function))
    }

    fn site(&mut self, frame: &Frame<'t, 'm>, inst: Inst, operands: &[Lanes<'t>]) -> Site<'t, 'm> {
        let (code @ Code { ctx, body }, unit, other) = (frame.code, self.setup.unit, self.setup.other);
        let call = body.op(inst).call().expect("it is a call");
        let callee = self.callee(code, inst, operands[0].first().copied());
        let fitting = callee.filter(|&it| ctx.global(it).ty == call.signature);
        let attrs_of = |ctx: &Context, global| ctx.global(global).function().map(|function| function.attrs);
        let lists = [call.attrs, fitting.and_then(|it| attrs_of(ctx, it)).unwrap_or_default()];
        let name = callee.map(|it| String::from_utf8_lossy(ctx.global_name(it)).into_owned()).unwrap_or_default();
        let (is_intrinsic, is_defined) = (name.starts_with("llvm."), callee.is_some_and(|it| unit.defines(it)));
        let counterpart = fitting.filter(|_| !is_intrinsic).and_then(|it| unit.counterpart(it, other));
        let is_alike = |&it: &Global| {
            std::ptr::eq(ctx, other.ctx)
                || Digest::of_type(unit, call.signature) == Digest::of_type(other, other.ctx.global(it).ty)
        };
        let counterpart = counterpart.filter(is_alike);
        let theirs = counterpart.and_then(|it| Some((other.ctx, attrs_of(other.ctx, it)?)));
        let borrowed = theirs.filter(|_| is_defined && counterpart.is_some_and(|it| other.defines(it)));
        let (count, own) = (call.arg_count as usize, Some((ctx, lists[1])));
        let original = if is_intrinsic || self.setup.side == Side::Source { own } else { theirs };
        let promised = |lists: &[Option<(&Context, AttrList)>]| {
            Promises::new(&lists.iter().flatten().copied().collect::<Vec<_>>(), count)
        };
        let mut promises = promised(&[Some((ctx, lists[0])), own, borrowed]);
        let mut granted = promised(&[original, borrowed, borrowed.and(own)]);
        if call.bundles.is_some() {
            let effects = body.call_effects(ctx, inst);
            (promises.effects, granted.effects) = (effects, granted.effects | effects);
        }
        // That a function ends does not follow from its own calls' ending.
        if callee == Some(self.code.body.function()) {
            use AttrKind::*;
            let unproved =
                AttrMask::of(&[WillReturn, MustProgress, NoRecurse, Speculatable]) & !promised(&[original]).kinds;
            (promises.kinds, granted.kinds) = (promises.kinds & !unproved, granted.kinds & !unproved);
        }
        let declared = if is_intrinsic || is_defined { AttrList::EMPTY } else { lists[1] };
        let binding_tail = Some(call.tail).filter(|it| matches!(it, TailKind::MustTail | TailKind::NoTail));
        let mut clauses_of = |lists: [AttrList; 2], tail: Option<TailKind>| {
            let make = || clauses(unit, &lists).into_iter().chain(tail.map(|it| Clause::named(it.keyword()))).collect();
            Rc::clone(self.clauses.entry((lists, tail)).or_insert_with(make))
        };
        let is_redeclared = !is_defined
            && !std::ptr::eq(ctx, other.ctx)
            && fitting
                .zip(counterpart)
                .is_some_and(|it| Digest::of_header(unit, it.0) != Digest::of_header(other, it.1));
        let is_library =
            library::is_library(ctx, callee, &name, lists) || is_redeclared && library::has_known_attributes(&name);
        let unwinding = match () {
            _ if promises.has(AttrKind::NoUnwind) => Unwinding::Forbidden,
            _ if body.opcode(inst) == Opcode::Invoke => Unwinding::Caught,
            _ => frame.unwinding,
        };
        Site {
            clauses: clauses_of([lists[0], declared], binding_tail),
            declared_clauses: clauses_of([AttrList::EMPTY, declared], None),
            is_library,
            is_redeclared,
            key: callee.map(|it| unit.key(it)),
            args: operands[1..=count].to_vec(),
            code,
            inst,
            callee,
            name,
            lists,
            borrowed,
            promises,
            granted,
            is_intrinsic,
            is_defined,
            unwinding,
        }
    }

    /// The result of a `call` or an `invoke`. The machine is then where it has returned.
    pub(super) fn call(&mut self, frame: &mut Frame<'t, 'm>, inst: Inst, operands: &[Lanes<'t>]) -> Run<Lanes<'t>> {
        let Code { ctx, body } = frame.code;
        let mut site = self.site(frame, inst, operands);
        self.pass_arguments(&mut site);
        let (spared, is_tail) = (
            self.spared.len(),
            body.op(inst).call().is_some_and(|it| matches!(it.tail, TailKind::Tail | TailKind::MustTail)),
        );
        let copies = self.copy_arguments(&site)?;
        if !self.setup.is_program {
            self.mark_call(&site);
            self.spared.extend(frame.objects.iter().filter(|_| is_tail));
        }
        let mut result = match self.known_call(frame, &site, operands, &copies)? {
            Some(result) => result,
            None => self.unknown_call(frame, &site, operands, &copies)?,
        };
        self.spared.truncate(spared);
        self.fail_if(self.terms.bool(site.promises.has(AttrKind::NoReturn)), "a noreturn function returns");
        for lane in &mut result {
            *lane = self.meaning.with_fast_math(body.flags(inst).when(!site.is_intrinsic), *lane);
        }
        if site.is_library {
            self.keep_allocation(&site.name, &site.args, &result);
        }
        if let Some(positions) = site.lists.into_iter().find_map(|list| ctx.fn_attrs(list).alloc_size()) {
            self.keep_allocation_size(positions, &site.args, &result);
        }
        for (ctx, list) in site.all_lists() {
            result = self.keep_attributes(body.op(inst).ty, ctx.result_attrs(list), result);
            self.note_lasting(ctx.result_attrs(list), &result, self.terms.bool(true));
        }
        Ok(result)
    }

    /// Puts the arguments under their attributes.
    fn pass_arguments(&mut self, site: &mut Site<'t, 'm>) {
        let lists = site.all_lists();
        if site.is_library {
            self.certainty = self.presumably();
        }
        for (position, arg) in site.args.iter_mut().enumerate() {
            let (plain, Code { ctx, body }) = (arg.clone(), site.code);
            let ty = body.type_of(ctx, body.arguments(site.inst)[position]);
            for &(ctx, list) in &lists {
                *arg = self.keep_attributes(ty, ctx.param_attrs(list, position), std::mem::take(arg));
            }
            // Passes add what they know of a library function's arguments.
            for (lane, plain) in arg.iter_mut().zip(plain).filter(|_| site.is_library) {
                lane.poison = plain.poison | (lane.poison & self.presumably());
                let varies = self.meaning.another_use(plain).bits.ne(plain.bits);
                self.fail_if(varies, "C does not allow an indeterminate argument");
            }
        }
        self.certainty = self.terms.bool(true);
    }

    /// The copies that `byval` makes, each with its position.
    fn copy_arguments(&mut self, site: &Site<'t, 'm>) -> Run<Vec<(usize, Lane<'t>)>> {
        let mut copies = Vec::new();
        for (position, arg) in site.args.iter().enumerate() {
            let attrs = site.lists.map(|list| self.ctx.param_attrs(list, position));
            let Some(ty) = attrs.iter().find_map(|attrs| attrs.ty(AttrKind::ByVal)) else { continue };
            let size = self.terms.int(arg[0].bits.width(), self.stride(ty)?);
            let align = attrs.iter().filter_map(|attrs| attrs.align()).max();
            let is_aligned = self.is_aligned(arg[0], align.unwrap_or(Align::ONE));
            self.fail_if(!is_aligned & self.presumably(), "the address is not aligned");
            let (id, object) =
                self.reserve(Key::new("byval"), Class::Local, size, align.unwrap_or(self.ctx.abi_align(ty)), None);
            let copy = self.add_object(id, object);
            let space = site.code.body.type_of(self.ctx, site.code.body.arguments(site.inst)[position]);
            self.in_space_of(space, |machine| machine.copy(copy, arg[0], Lane::int(size), true))?;
            copies.push((position, copy));
        }
        Ok(copies)
    }

    /// The result of a call whose callee is modelled or followed, under the promises that the call adds to the callee's.
    fn known_call(
        &mut self,
        frame: &Frame<'t, 'm>,
        site: &Site<'t, 'm>,
        operands: &[Lanes<'t>],
        copies: &[(usize, Lane<'t>)],
    ) -> Run<Option<Lanes<'t>>> {
        let (Code { ctx, body }, mut args) = (site.code, site.args.clone());
        let callee = self.body_to_follow(site, operands[0].first().copied())?;
        if callee.is_none() && !site.is_intrinsic && !site.is_library {
            return Ok(None);
        }
        copies.iter().for_each(|&(position, copy)| args[position] = vec![copy]);
        let mut granted = site.granted.clone();
        if callee.is_some() {
            // What `noalias` asks of the arguments is the caller's to keep.
            granted.params.iter_mut().for_each(|it| it.kinds = it.kinds & !AttrMask::from(AttrKind::NoAlias));
        }
        if !self.setup.is_program {
            self.open_scope(site.promises.clone(), Some(granted), args.clone());
        }
        let types = body.arguments(site.inst).iter().map(|&arg| ctx.scalar_type(body.type_of(ctx, arg)));
        let space = types.max_by_key(|ty| ty.address_space()).unwrap_or(Type::VOID);
        let mut result = match body.intrinsic(ctx, site.inst) {
            Some(id) => self.in_space_of(space, |it| it.intrinsic(site.code, site.inst, id, &args, operands))?,
            None if site.is_library => self.in_space_of(space, |it| it.library_call(site, &frame.locals))?,
            None => None,
        };
        if let (None, Some(body)) = (&result, callee) {
            result = Some(self.follow(site, Code { ctx, body }, args, copies)?);
        }
        match &result {
            _ if self.setup.is_program => {}
            Some(result) => self.close_scope(result)?,
            None => _ = self.scopes.pop(),
        }
        Ok(result)
    }

    fn body_to_follow(&mut self, site: &Site<'t, 'm>, pointer: Option<Lane<'t>>) -> Run<Option<&'m Body>> {
        let (Code { ctx, body }, own) = (site.code, self.code.body);
        let call = body.op(site.inst).call().expect("it is a call");
        let callee = site.callee.filter(|&callee| ctx.global(callee).ty == call.signature);
        let found = callee.and_then(|it| if it == own.function() { Some(own) } else { self.setup.unit.body(it) });
        if self.setup.is_program {
            let Some(pointer) = pointer else { return unsupported("inline assembly") };
            self.require_defined(&[pointer], "the callee is poison or undef");
            self.fail_if(self.terms.bool(callee.is_none()), "the callee is no function of this type");
            return Ok(found);
        }
        let differs = site.callee.and_then(|it| ctx.global(it).function()).is_some_and(|it| it.conv != call.conv);
        self.fail_if(
            self.terms.bool(differs && !site.is_intrinsic) & self.presumably(),
            "the calling conventions differ",
        );
        let is_wanted = match self.setup.following {
            Following::All => true,
            Following::Only(keys) => {
                site.key.is_some_and(|key| keys.contains(&key)) && !self.stack.iter().any(|&it| Some(it) == callee)
            }
        };
        let is_plain =
            call.bundles.is_none() && !ctx.signature(call.signature).is_variadic() && !site.has(AttrKind::Naked);
        Ok(found.filter(|_| is_wanted && is_plain && site.is_defined))
    }

    /// Runs the callee.
    fn follow(
        &mut self,
        site: &Site<'t, 'm>,
        code: Code<'m>,
        mut args: Vec<Lanes<'t>>,
        copies: &[(usize, Lane<'t>)],
    ) -> Run<Lanes<'t>> {
        let (terms, function, place) = (self.terms, code.body.function(), self.place);
        if self.depth == MAX_PROGRAM_DEPTH {
            return unsupported(format!("calls nested more than {MAX_PROGRAM_DEPTH} deep"));
        }
        if !self.setup.is_program {
            let repeats = self.stack.iter().filter(|&&it| it == function).count() as u32;
            let is_endless = repeats > self.setup.unroll && !self.state.path.is_true();
            if is_endless || self.depth == MAX_DEPTH || self.steps > self.setup.max_steps {
                self.cut_if(terms.bool(true));
                self.state.path = terms.bool(false);
            }
            if function == self.code.body.function() {
                self.heed(Breach::Undefined, "a norecurse function recurses", |_, scope, promises| {
                    terms.bool(scope.is_own && promises.has(AttrKind::NoRecurse))
                });
            }
            self.suspect(
                terms.bool(self.claims.are_of_aliasing(self.ctx)),
                "a callee breaks the call's alias metadata",
            );
            // The callee may have been optimized by these, which are not followed into calls.
            let licences = AttrMask::of(&[AttrKind::Writable, AttrKind::DeadOnReturn, AttrKind::DeadOnUnwind]);
            self.doubt_if(terms.bool(site.promises.params.iter().any(|it| !(it.kinds & licences).is_empty())));
        }
        args.truncate(code.body.args().len());
        self.activations += 1;
        self.depth += 1;
        let copies = copies.iter().filter_map(|copy| provenance(copy.1).small_value()).collect();
        let result = self.run(code, args, copies, site.unwinding)?;
        self.enter(site.code);
        (self.depth, self.place) = (self.depth - 1, place);
        Ok(result)
    }
}
