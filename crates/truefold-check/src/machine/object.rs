//! The objects that pointers may access, with their bounds and their lifetimes.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{Align, AttrKind, Attrs, Const, Context, Detail, Global, GlobalKind, Inst, Linkage, Type};

use super::escape::Escape;
use super::flow::Frame;
use super::locals::Allocation;
use super::{Lanes, Machine, Moment, Run, unsupported};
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
    /// A block that the function has got from an allocator.
    Heap,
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
    /// How many objects the run had before it.
    pub serial: usize,
    pub global: Option<Global>,
    /// That of its allocator, if that is modelled.
    pub family: Option<Key>,
    /// Whether it starts as `undef`.
    pub is_blank: bool,
    /// Whether it is a variable that only its module can name, of which a pass may know more than the run does.
    pub is_confined: bool,
    /// Whether it is in an address space where an object may lie at zero.
    may_be_at_zero: bool,
    /// Whether only the other side has used it.
    is_adopted: bool,
}

impl<'t> Object<'t> {
    fn new(class: Class, base: Term<'t>) -> Self {
        Self {
            class,
            base,
            size: None,
            align: Align::ONE,
            contents: None,
            alive: base.terms().bool(true),
            serial: 0,
            global: None,
            family: None,
            is_blank: class == Class::Local,
            is_confined: false,
            may_be_at_zero: false,
            is_adopted: false,
        }
    }

    /// The same, in the address space of this pointer type.
    pub(super) fn in_space_of(self, ty: Type) -> Self {
        Self { may_be_at_zero: ty.address_space() != Some(0), ..self }
    }

    /// Whether only pointers that come from its own can reach it, until one of those escapes.
    pub fn is_private(&self) -> bool {
        matches!(self.class, Class::Unaliased | Class::Copy | Class::Local | Class::Heap)
    }

    /// Whether the run has made it.
    pub fn is_allocated(&self) -> bool {
        matches!(self.class, Class::Local | Class::Heap)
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
    pub(super) escapes: Vec<Escape<'t>>,
    /// Pairs of an object and another whose address was stored in it.
    pub(super) holdings: Vec<(u64, u64)>,
    /// The provenances of the addresses that were cast to integers.
    pub(super) exposed: Vec<Term<'t>>,
    /// The provenance of each address that was loaded as an integer.
    pub(super) carried: FxHashMap<Term<'t>, Term<'t>>,
    pub(super) allocations: Vec<Allocation>,
    /// The locals that `llvm.stackrestore` can end.
    pub(super) dynamic: Vec<u64>,
    /// For each change of an object's life, whether it was alive before.
    pub(super) lives: Vec<(u64, Term<'t>)>,
    /// The provenances that were given to `free`, and those that no callee frees, each with its condition.
    pub(super) freed: Vec<(Term<'t>, Term<'t>)>,
    pub(super) lasting: Vec<(Term<'t>, Term<'t>)>,
    cases: FxHashMap<Term<'t>, Rc<[Case<'t>]>>,
}

impl<'t> Objects<'t> {
    pub fn get(&self, id: Term<'t>) -> Option<&Object<'t>> {
        self.known.get(&id.small_value()?)
    }

    /// Learns of the objects that only the other side has used.
    pub fn adopt(&mut self, other: &Self) {
        for id in &other.order {
            if self.known.get(id).is_none_or(|object| object.is_adopted) {
                self.known.insert(*id, Object { contents: None, global: None, is_adopted: true, ..other.known[id] });
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.order.len()
    }

    /// The objects of this run that `test` accepts.
    pub fn own(&self, test: impl Fn(&Object<'t>) -> bool) -> Vec<u64> {
        self.order.iter().copied().filter(|id| test(&self.known[id])).collect()
    }

    /// The global that a pointer is known to lead to the start of.
    pub(super) fn global_at(&self, pointer: Lane<'t>) -> Option<Global> {
        let is_there = |object: &&Object<'t>| object.base == pointer.bits;
        match provenance(pointer).small_value()? {
            WILD => self.order.iter().map(|id| &self.known[id]).filter(is_there).find_map(|object| object.global),
            id => self.known.get(&id).filter(is_there)?.global,
        }
    }

    /// Whether an object was dead at some moment.
    pub fn has_ended(&self, id: Term<'t>, moment: Moment) -> Term<'t> {
        let Some(object) = self.get(id).filter(|object| !object.is_adopted) else { return id.terms().bool(false) };
        let later = self.lives[moment.lives..].iter().find(|change| Some(change.0) == id.small_value());
        !later.map_or(object.alive, |change| change.1)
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
            let (base, is_weak) =
                (object.base, object.base.op() == Op::Ite || size.is_false() || object.may_be_at_zero);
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
    pub(super) fn add_object(&mut self, id: u64, object: Object<'t>) -> Lane<'t> {
        self.objects.has_private |= object.is_private();
        let old = self.objects.known.insert(id, Object { serial: self.objects.count(), ..object });
        if old.is_none_or(|old| old.is_adopted) {
            self.objects.order.push(id);
        }
        Lane { kind: Kind::Pointer(self.terms.int(64, id)), ..Lane::int(object.base) }
    }

    /// A live object at an unknown address.
    pub(super) fn placed(&self, id: u64, class: Class, size: Term<'t>, align: Align) -> Object<'t> {
        let (width, zeros) = (size.width(), align.log2().min(size.width() - 1));
        let any = self.terms.input(("base", id), Shape::Base, width, &[]);
        let base = if zeros == 0 { any } else { any.extract(zeros, width - zeros).concat(self.terms.int(zeros, 0)) };
        Object { size: Some(size), align, ..Object::new(class, base) }
    }

    /// Gives a pointer argument an object of its own. Only its bounds are its own: it may overlap others.
    pub fn argument_object(
        &mut self,
        name: impl Hash,
        attrs: &Attrs,
        is_unaliased: bool,
        pointer: Lane<'t>,
    ) -> Run<Lane<'t>> {
        let id = id_of(("argument", name));
        if let Some(ty) = attrs.ty(AttrKind::ByVal) {
            let size = self.terms.int(pointer.bits.width(), self.stride(ty)?);
            let align = attrs.align().unwrap_or(self.ctx.abi_align(ty));
            return Ok(self.add_object(id, self.placed(id, Class::Copy, size, align)));
        }
        let class = if is_unaliased { Class::Unaliased } else { Class::Argument };
        Ok(self.add_object(id, Object::new(class, pointer.bits)).poisoned_if(pointer.poison))
    }

    pub fn global_address(&mut self, global: Global) -> Run<Lane<'t>> {
        let (ctx, data) = (self.ctx, self.ctx.global(global));
        if let GlobalKind::Alias(target) = data.kind {
            return match ctx.is_interposable(global) {
                true => unsupported("an alias that may be replaced"),
                false => Ok(self.constant(target)?[0]),
            };
        }
        let (unit, other) = (self.setup.unit, self.setup.other);
        let id = id_of(("global", unit.key(global)));
        let width = ctx.pointer_width(Type::ptr(data.address_space));
        let variable = data.variable();
        let mut size = self.terms.int(width, variable.map_or(Some(1), |_| ctx.alloc_size(data.ty)).unwrap_or(0));
        let is_definite = !data.is_declaration() && !ctx.is_interposable(global);
        if variable.is_some() && !is_definite {
            size = size + self.terms.input(("excess", id), Shape::Int, (width - 2).min(40), &[]).zext(width);
        }
        // A pass may raise the alignment of a definition.
        let counterpart = unit.counterpart(global, other).filter(|_| is_definite);
        let raised = counterpart.map_or(Align::ONE, |counterpart| alignment(other.ctx, counterpart));
        let align = alignment(ctx, global).max(raised);
        let may_merge = data.unnamed_addr == Some(truefold_ir::UnnamedAddr::Global) || data.linkage.is_interposable();
        let is_confined = data.linkage.is_local() && !self.setup.is_program;
        let is_unwritten =
            is_confined && !unit.usage(global).is_written && variable.is_some_and(|it| !it.externally_initialized);
        let is_constant = is_unwritten || variable.is_none_or(|variable| variable.constant);
        let class = if is_constant { Class::Constant { may_merge } } else { Class::Global { may_merge } };
        let mut object = self.placed(id, class, size, align).in_space_of(Type::ptr(data.address_space));
        (object.global, object.is_confined) = (Some(global), is_confined && !is_constant);
        // A pass may drop the stores to a variable that nothing reads.
        let is_unread = object.is_confined && counterpart.is_some_and(|it| !other.usage(it).is_read);
        self.regardless(|machine| machine.doubt_if(machine.terms.bool(is_unread)));
        if unit.is_reshaped(global) {
            self.hint_if(self.terms.bool(true), || {
                format!("@{} was changed or merged", ctx.global_name(global).escape_ascii())
            });
            self.regardless(|machine| machine.doubt_if(machine.terms.bool(true)));
        }
        let is_known = self.setup.is_program || is_constant && is_definite;
        object.contents = variable.filter(|it| is_known && !it.externally_initialized).and_then(|it| it.initializer);
        if data.linkage == Linkage::ExternWeak {
            let is_missing = self.terms.input(("missing", id), Shape::Rare, 1, &[]);
            let (base, size) = (is_missing.ite(size.like(0), object.base), is_missing.ite(size.like(0), size));
            object = Object { base, size: Some(size), ..object };
        }
        Ok(self.add_object(id, object))
    }

    /// The name of the next object that an instruction makes.
    pub(super) fn fresh_name(&mut self, site: Key) -> u64 {
        let count = self.memory.allocations.entry(site).or_default();
        *count += 1;
        id_of(("local", site, *count))
    }

    /// A new object on the stack or the heap, which is not added yet.
    pub(super) fn reserve(
        &mut self,
        site: Key,
        class: Class,
        size: Term<'t>,
        align: Align,
        family: Option<Key>,
    ) -> (u64, Object<'t>) {
        let first_name = self.fresh_name(site);
        let (id, raised) = self.naming.apply(self.setup.side, first_name, align);
        let mut object = Object { family, ..self.placed(id, class, size, raised) };
        if self.setup.is_program {
            let start = self.memory.stack_top.max(1 << 12).next_multiple_of(align.bytes());
            self.memory.stack_top =
                start.saturating_add(size.small_value().unwrap_or(0)).saturating_add(16) % (1 << 62);
            object.base = size.like(start as i64);
        } else {
            self.objects.allocations.push(Allocation {
                id,
                first_name,
                align,
                size: size.small_value(),
                family,
                shown: None,
            });
        }
        (id, object)
    }

    /// Makes the `noalias` result of an unknown call an object, and gives its provenance.
    pub(super) fn foreign_block(&mut self, id: u64, pointer: Lane<'t>) -> Term<'t> {
        provenance(self.add_object(id, Object::new(Class::Heap, pointer.bits)))
    }

    pub(super) fn alloca(&mut self, frame: &mut Frame<'t, '_>, inst: Inst, count: Lane<'t>) -> Run<Lanes<'t>> {
        let op = frame.code.body.op(inst);
        let Detail::Alloca(alloca) = op.detail else { unreachable!("it is an alloca") };
        let width = self.width(op.ty);
        self.fail_if(count.poison, "its size is poison");
        let (count, stride) = (count.bits.resize(width, false), self.terms.int(width, self.stride(alloca.allocated)?));
        // No stack is that large.
        self.fail_if(count.overflows(Op::Mul, stride, false) | (count * stride).sign(), "its size is too large");
        let (id, object) =
            self.reserve(frame.locals.name(inst, self.depth), Class::Local, count * stride, alloca.align, None);
        frame.objects.push(id);
        let body = frame.code.body;
        if body.block_of(inst) != body.entry() || !body.operand(inst, 0).is_const() {
            self.objects.dynamic.push(id);
        }
        let alive = self.terms.bool(!frame.locals.starts_dead(inst));
        Ok(vec![self.add_object(id, Object { alive, ..object.in_space_of(op.ty) })])
    }

    /// Makes an object alive or dead on the paths where `condition` holds.
    pub(super) fn set_alive(&mut self, id: u64, condition: Term<'t>, alive: bool) {
        let object = self.objects.known.get_mut(&id).expect("it is known");
        self.objects.lives.extend((!self.setup.is_program).then_some((id, object.alive)));
        object.alive = condition.ite(self.terms.bool(alive), object.alive);
    }

    pub(super) fn end_life(&mut self, id: u64, condition: Term<'t>) {
        self.set_alive(id, condition, false);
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
                let exposed = self.objects.exposed.clone().into_iter();
                let is_exposed = terms.any(exposed.map(|id| self.is_inside_case(id, address, size)));
                (!is_invalid | is_exposed).loose_if(!self.setup.is_program)
                    & (terms.bool(self.null_is_valid) | !address.is_zero())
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
    pub fn object_is(&mut self, pointer: Lane<'t>, test: impl Fn(&Object<'t>) -> Term<'t>) -> Term<'t> {
        let cases = self.objects.cases(provenance(pointer));
        self.terms.any(cases.iter().filter_map(|case| Some(case.condition & test(self.objects.get(case.id)?))))
    }

    pub fn is_aligned(&mut self, pointer: Lane<'t>, align: Align) -> Term<'t> {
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
