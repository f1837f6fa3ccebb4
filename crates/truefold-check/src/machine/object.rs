//! The objects that pointers may access: their bounds, their lifetimes, and who knows of them.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{Align, AttrKind, Const, Context, Detail, Global, GlobalKind, Inst, Linkage, Type};

use super::flow::Frame;
use super::{Lanes, Machine, Run, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Key, Op, Shape, Term};

/// The provenance of a pointer that may access nothing. Those of the objects that the run does not know are small.
pub const NO_OBJECT: u64 = 1 << 62;
/// The provenance of a pointer that was made from an integer.
pub const WILD: u64 = NO_OBJECT + 1;

/// The most objects that are stated to lie apart.
const MAX_APART: usize = 12;

/// What an object is to the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// What an argument points into: anything but a local.
    Argument,
    /// What a `noalias` argument points into.
    Unaliased,
    /// The copy that a `byval` argument points to.
    Copy,
    Local,
    /// A global, and whether another may have its address.
    Global {
        may_merge: bool,
    },
    Constant {
        may_merge: bool,
    },
}

/// An object that the run knows.
#[derive(Clone, Copy)]
pub struct Object<'t> {
    pub class: Class,
    /// Its address. For an argument, this is the argument.
    pub base: Term<'t>,
    /// Its size, unless it is the caller's.
    pub size: Option<Term<'t>>,
    pub align: Align,
    pub contents: Option<Const>,
    pub alive: Term<'t>,
    /// Whether the function has promised not to write through the argument that points to it.
    pub is_read_only: bool,
}

impl Object<'_> {
    /// Whether only pointers that come from its own can reach it, until one of those escapes.
    pub fn is_private(&self) -> bool {
        matches!(self.class, Class::Unaliased | Class::Copy | Class::Local)
    }
}

/// One of the objects that a pointer may have.
#[derive(Clone, Copy)]
pub struct Case<'t> {
    pub condition: Term<'t>,
    pub id: Term<'t>,
}

/// The objects of one run.
#[derive(Default)]
pub struct Objects<'t> {
    known: FxHashMap<u64, Object<'t>>,
    /// Those that this run has used itself.
    order: Vec<u64>,
    pub(super) has_private: bool,
    /// Each time that a private object escaped, with the condition.
    pub(super) escapes: Vec<(u64, Term<'t>)>,
    /// Pairs of a private object and another whose address was stored in it.
    holdings: Vec<(u64, u64)>,
    /// The provenance of each address that became an integer.
    pub(super) exposed: FxHashMap<Term<'t>, Term<'t>>,
    cases: FxHashMap<Term<'t>, Rc<[Case<'t>]>>,
}

impl<'t> Objects<'t> {
    pub fn get(&self, id: Term<'t>) -> Option<&Object<'t>> {
        self.known.get(&id.small_value()?)
    }

    /// Learns of the objects that only the other side has used.
    pub fn adopt(&mut self, other: &Self) {
        for id in &other.order {
            if !self.known.contains_key(id) {
                self.known.insert(*id, Object { contents: None, ..other.known[id] });
            }
        }
    }

    /// Whether an object is private, and had not escaped when there had been `escapes` escapes.
    pub fn is_hidden(&self, id: Term<'t>, escapes: usize) -> Term<'t> {
        let Some(number) = self.get(id).filter(|object| object.is_private()).and(id.small_value()) else {
            return id.terms().bool(false);
        };
        !id.terms().any(self.escapes[..escapes].iter().filter(|escape| escape.0 == number).map(|escape| escape.1))
    }

    /// The objects that a provenance chooses between.
    pub fn cases(&mut self, provenance: Term<'t>) -> Rc<[Case<'t>]> {
        let terms = provenance.terms();
        let find = || {
            let mut reach = FxHashMap::from_iter([(provenance, terms.bool(true))]);
            let mut pending = std::collections::BTreeMap::from([(provenance.index(), provenance)]);
            let mut cases = Vec::new();
            while let Some((_, id)) = pending.pop_last() {
                let condition = reach[&id];
                if id.op() != Op::Ite {
                    cases.push(Case { condition, id });
                    continue;
                }
                for (arm, taken) in [(id.arg(1), id.arg(0)), (id.arg(2), !id.arg(0))] {
                    let old = reach.entry(arm).or_insert(terms.bool(false));
                    *old = *old | (condition & taken);
                    pending.insert(arm.index(), arm);
                }
            }
            cases.into()
        };
        self.cases.entry(provenance).or_insert_with(find).clone()
    }

    /// What is always so of the addresses that `is_relevant` accepts: objects are not at zero, do not wrap, and lie apart.
    pub fn layout(&self, is_relevant: impl Fn(Term<'t>) -> bool) -> Vec<Term<'t>> {
        let objects: Vec<_> = self.order.iter().map(|id| &self.known[id]).filter(|it| is_relevant(it.base)).collect();
        let mut facts = Vec::new();
        for (index, object) in objects.iter().enumerate() {
            let Some(size) = object.size else { continue };
            let (base, is_weak) = (object.base, object.base.op() == Op::Ite);
            facts.push((!base.is_zero() | base.terms().bool(is_weak)) & !base.overflows(Op::Add, size, false));
            let may_merge = |it: &Object<'t>| {
                matches!(it.class, Class::Global { may_merge: true } | Class::Constant { may_merge: true })
            };
            for (other_index, other) in objects.iter().enumerate().filter(|(_, it)| it.base.width() == base.width()) {
                let is_apart = match other.size {
                    Some(_) => {
                        other_index != index
                            && (object.is_private() || other.is_private() || !may_merge(object) && !may_merge(other))
                    }
                    None => object.is_private(),
                };
                if is_apart && (objects.len() <= MAX_APART || base.is_const()) {
                    let is_empty = other.size.map_or(base.terms().bool(false), Term::is_zero);
                    facts.push(is_empty | !(other.base - base).ult(size));
                } else if is_apart && other_index + 1 == index {
                    facts.push(base.terms().bool(true).loose());
                }
            }
        }
        facts
    }
}

/// The provenance of a pointer.
pub(super) fn provenance(pointer: Lane<'_>) -> Term<'_> {
    if let Kind::Pointer(object) = pointer.kind { object } else { pointer.bits.terms().int(64, WILD) }
}

/// The alignment of a global. A definition that states none gets that which the back ends prefer.
fn alignment(ctx: &Context, global: Global) -> Align {
    let (data, sure) = (ctx.global(global), ctx.global_alignment(global));
    if data.align.is_some() || data.variable().is_none() || data.is_declaration() || data.linkage.is_interposable() {
        return sure;
    }
    let is_large = ctx.alloc_size(data.ty).is_some_and(|size| size > 16);
    ctx.preferred_align(data.ty).max(if is_large { Align::from_trailing_zeros(4) } else { sure })
}

fn id_of(name: impl Hash) -> u64 {
    Key::new(name).number() | 1 << 63
}

impl<'t> Machine<'t, '_> {
    fn add_object(&mut self, id: u64, object: Object<'t>) -> Lane<'t> {
        self.objects.has_private |= object.is_private();
        if self.objects.known.insert(id, object).is_none() {
            self.objects.order.push(id);
        }
        Lane { kind: Kind::Pointer(self.terms.int(64, id)), ..Lane::int(object.base) }
    }

    /// A live object at an unknown address.
    fn placed(&self, id: u64, class: Class, size: Term<'t>, align: Align) -> Object<'t> {
        let (width, zeros) = (size.width(), align.log2().min(size.width() - 1));
        let any = self.terms.input(("base", id), Shape::Base, width, &[]);
        let base = if zeros == 0 { any } else { any.extract(zeros, width - zeros).concat(self.terms.int(zeros, 0)) };
        Object {
            class,
            base,
            size: Some(size),
            align,
            contents: None,
            alive: self.terms.bool(true),
            is_read_only: false,
        }
    }

    /// Gives a pointer argument an object of its own. Only its bounds are its own: it may overlap others.
    pub fn argument_object(&mut self, name: impl Hash, attrs: &truefold_ir::Attrs, pointer: Lane<'t>) -> Run<Lane<'t>> {
        let id = id_of(("argument", name));
        if let Some(ty) = attrs.ty(AttrKind::ByVal) {
            let size = self.terms.int(pointer.bits.width(), self.stride(ty)?);
            let align = attrs.align().unwrap_or(self.ctx.abi_align(ty));
            return Ok(self.add_object(id, self.placed(id, Class::Copy, size, align)));
        }
        let class = if attrs.has(AttrKind::NoAlias) { Class::Unaliased } else { Class::Argument };
        let (base, alive) = (pointer.bits, self.terms.bool(true));
        let is_read_only = attrs.has(AttrKind::ReadOnly) || attrs.has(AttrKind::ReadNone);
        let object = Object { class, base, size: None, align: Align::ONE, contents: None, alive, is_read_only };
        Ok(self.add_object(id, object).poisoned_if(pointer.poison))
    }

    pub fn global_address(&mut self, global: Global) -> Run<Lane<'t>> {
        let (ctx, data) = (self.ctx, self.ctx.global(global));
        if let GlobalKind::Alias(target) = data.kind {
            return match data.linkage.is_interposable() {
                true => unsupported("an alias that may be replaced"),
                false => Ok(self.constant(target)?[0]),
            };
        }
        let name = ctx.global_name(global);
        let id = id_of(("global", name, data.name.is_none().then_some(global)));
        let width = ctx.pointer_width(Type::ptr(data.address_space));
        let variable = data.variable();
        let mut size = self.terms.int(width, variable.map_or(Some(1), |_| ctx.alloc_size(data.ty)).unwrap_or(0));
        let is_definite = !data.is_declaration() && !data.linkage.is_interposable();
        if variable.is_some() && !is_definite {
            size = size + self.terms.input(("excess", id), Shape::Int, (width - 2).min(40), &[]).zext(width);
        }
        // A pass may raise the alignment of a definition.
        let other = self.setup.other.find_global(name).filter(|_| is_definite);
        let raised = other.map_or(Align::ONE, |other| alignment(self.setup.other, other));
        let align = alignment(ctx, global).max(raised);
        let may_merge = data.unnamed_addr == Some(truefold_ir::UnnamedAddr::Global) || data.linkage.is_interposable();
        let is_constant = variable.is_none_or(|variable| variable.constant);
        let class = if is_constant { Class::Constant { may_merge } } else { Class::Global { may_merge } };
        let mut object = self.placed(id, class, size, align);
        let is_known = self.setup.program.is_some() || is_constant && is_definite;
        object.contents = variable.filter(|it| is_known && !it.externally_initialized).and_then(|it| it.initializer);
        if data.linkage == Linkage::ExternWeak {
            let is_missing = self.terms.input(("missing", id), Shape::Rare, 1, &[]);
            let (base, size) = (is_missing.ite(size.like(0), object.base), is_missing.ite(size.like(0), size));
            object = Object { base, size: Some(size), ..object };
        }
        Ok(self.add_object(id, object))
    }

    /// A new object on the stack or the heap.
    pub(super) fn allocate(&mut self, name: impl Hash + Copy, size: Term<'t>, align: Align) -> (u64, Lane<'t>) {
        let count = self.memory.allocations.entry(Key::new(name)).or_default();
        *count += 1;
        let id = id_of(("local", name, *count));
        let mut object = self.placed(id, Class::Local, size, align);
        if self.setup.program.is_some() {
            let start = self.memory.stack_top.max(1 << 12).next_multiple_of(align.bytes());
            self.memory.stack_top =
                start.saturating_add(size.small_value().unwrap_or(0)).saturating_add(16) % (1 << 62);
            object.base = size.like(start as i64);
        }
        (id, self.add_object(id, object))
    }

    pub(super) fn alloca(&mut self, frame: &mut Frame<'t, '_>, inst: Inst, count: Lane<'t>) -> Run<Lanes<'t>> {
        let op = frame.code.body.op(inst);
        let Detail::Alloca(alloca) = op.detail else { unreachable!("it is an alloca") };
        let (local, width) = (frame.locals.get(inst), self.width(op.ty));
        self.fail_if(count.poison, "its size is poison");
        let (count, stride) = (count.bits.resize(width, false), self.terms.int(width, self.stride(alloca.allocated)?));
        // No stack is that large.
        self.fail_if(count.overflows(Op::Mul, stride, false) | (count * stride).sign(), "its size is too large");
        let (id, pointer) = self.allocate((local.escapes, local.number), count * stride, local.align);
        frame.objects.push(id);
        if local.starts_dead {
            self.set_alive(id, false);
        }
        Ok(vec![pointer])
    }

    pub(super) fn set_alive(&mut self, id: u64, alive: bool) {
        let path = self.state.path;
        let object = self.objects.known.get_mut(&id).expect("it is known");
        object.alive = path.ite(self.terms.bool(alive), object.alive);
    }

    /// The private objects that a pointer may have, each with its condition.
    pub(super) fn private_cases(&mut self, provenance: Term<'t>) -> Vec<(u64, Term<'t>)> {
        let cases = self.objects.cases(provenance);
        let private = cases.iter().filter(|case| self.objects.get(case.id).is_some_and(Object::is_private));
        private.filter_map(|case| Some((case.id.small_value()?, case.condition))).collect()
    }

    /// The private objects that can be reached from a pointer. Those that were stored in it may have been overwritten.
    pub(super) fn reachable(&mut self, provenance: Term<'t>) -> Vec<(u64, Term<'t>)> {
        let (mut found, mut next) = (self.private_cases(provenance), 0);
        while let Some(&(holder, condition)) = found.get(next) {
            for &(_, held) in self.objects.holdings.iter().filter(|holding| holding.0 == holder) {
                let entry = (held, condition & self.presumably());
                if !found.contains(&entry) {
                    found.push(entry);
                }
            }
            next += 1;
        }
        found
    }

    /// Lets the rest of the program know of a pointer, if `condition` holds.
    pub(super) fn escape(&mut self, provenance: Term<'t>, condition: Term<'t>) {
        for (id, reached) in self.reachable(provenance) {
            let escape = (id, self.state.path & condition & reached);
            if !escape.1.is_false() && !self.objects.escapes.contains(&escape) {
                self.objects.escapes.push(escape);
            }
        }
    }

    /// Notes that a pointer was stored in the object of `holder`.
    pub(super) fn note_stored(&mut self, stored: Term<'t>, holder: Term<'t>) {
        let held = self.private_cases(stored);
        if held.is_empty() || self.setup.program.is_some() {
            return;
        }
        for case in self.objects.cases(holder).iter() {
            let is_hidden = self.objects.is_hidden(case.id, self.objects.escapes.len());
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
        let own = self.private_cases(from).len();
        for (held, _) in self.reachable(from).split_off(own) {
            self.note_stored(self.terms.int(64, held), to);
        }
    }

    /// Whether `size` bytes at an address lie inside one object.
    fn is_inside_case(&mut self, id: Term<'t>, address: Term<'t>, size: Term<'t>) -> Term<'t> {
        let (terms, width) = (self.terms, address.width());
        match (id.small_value(), self.objects.get(id).and_then(|object| Some((object.base, object.size?)))) {
            (_, Some((base, whole))) => {
                let (offset, whole) = (address - base.resize(width, false), whole.resize(width, false));
                size.ule(whole) & offset.ule(whole - size)
            }
            (Some(NO_OBJECT), _) => terms.bool(false),
            (Some(WILD), _) => {
                let is_invalid = terms.input("unmapped", Shape::Rare, 1, &[address, size]);
                (!is_invalid & (terms.bool(self.null_is_valid) | !address.is_zero())) & self.presumably()
            }
            _ => {
                let start = terms.input("start", Shape::Start, width, &[id]);
                let end = terms.input("end", Shape::End, width, &[id]);
                let is_object = !(end - start).sign() & (terms.bool(self.null_is_valid) | !start.is_zero());
                let fits = if size.is_false() { is_object } else { is_object & size.ule(end - address) };
                start.ule(address) & address.ule(end) & fits
            }
        }
    }

    /// Whether `size` bytes at a pointer lie inside its object, which need not be alive.
    pub(super) fn is_inside(&mut self, pointer: Lane<'t>, size: Term<'t>) -> Term<'t> {
        let (cases, size) = (self.objects.cases(provenance(pointer)), size.resize(pointer.bits.width(), false));
        let terms = self.terms;
        terms.any(cases.iter().map(|case| case.condition & self.is_inside_case(case.id, pointer.bits, size)))
    }

    /// Whether `test` holds of a pointer's object. It does not, of an object that is not known.
    pub(super) fn object_is(&mut self, pointer: Lane<'t>, test: impl Fn(&Object<'t>) -> Term<'t>) -> Term<'t> {
        let cases = self.objects.cases(provenance(pointer));
        self.terms.any(cases.iter().filter_map(|case| Some(case.condition & test(self.objects.get(case.id)?))))
    }

    pub(super) fn is_aligned(&mut self, pointer: Lane<'t>, align: Align) -> Term<'t> {
        let object = self.objects.get(provenance(pointer));
        let base = object.filter(|object| object.align >= align && object.base.width() == pointer.bits.width());
        let address = base.map_or(pointer.bits, |object| pointer.bits - object.base);
        if align == Align::ONE {
            self.terms.bool(true)
        } else {
            address.trunc(align.log2().min(address.width())).is_zero()
        }
    }
}
