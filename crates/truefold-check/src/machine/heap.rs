//! Allocating and freeing. An allocation is no event, so one that nothing sees may go.

use truefold_ir::{Align, AllocKind, AttrKind, MemoryAccess, MemoryKind};

use super::call::Site;
use super::conduct::{Conduct, Deed, Handling};
use super::event::Sight;
use super::memory::Content;
use super::object::{Class, Object, provenance};
use super::scope::Breach;
use super::{Byte, Code, Lanes, Locals, Machine, NO_OBJECT, Run, Span, WILD};
use crate::meaning::{Kind, Lane};
use crate::term::{Key, Op, Shape, Term};

fn malloc_family() -> Key {
    Key::new(&b"malloc"[..])
}

impl<'t> Machine<'t, '_> {
    /// The result of a call to an allocator or a deallocator, if it is one that is modelled.
    pub(super) fn heap_call(&mut self, site: &Site<'t, '_>, locals: &Locals) -> Run<Option<Lanes<'t>>> {
        let Code { ctx, body } = site.code;
        let (ty, attrs) = (body.op(site.inst).ty, site.lists.map(|list| ctx.fn_attrs(list)));
        let marked = |kind| (0..site.args.len()).find(|&at| site.param_has(at, kind));
        let stated = attrs[0].alloc_kind() | attrs[1].alloc_kind();
        let (kind, sizes, align) = match (site.name.as_str(), site.args.len()) {
            ("malloc", 1) => (AllocKind::ALLOC | AllocKind::UNINITIALIZED, Some((0, None)), None),
            ("calloc", 2) => (AllocKind::ALLOC | AllocKind::ZEROED, Some((0, Some(1))), None),
            ("realloc", 2) if ty.is_ptr() => return self.reallocate(site, locals),
            ("free", 1) => (AllocKind::FREE, None, None),
            (name, 1..) if name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv") => (AllocKind::FREE, None, None),
            _ if !site.promises.has(AttrKind::NoUnwind) => return Ok(None),
            _ => (stated, attrs.iter().find_map(|it| it.alloc_size()), marked(AttrKind::AllocAlign)),
        };
        let family = match attrs.iter().find_map(|it| it.string(ctx, "alloc-family")) {
            _ if ["malloc", "calloc", "free"].contains(&site.name.as_str()) => malloc_family(),
            family => Key::new(family.unwrap_or(site.name.as_bytes())),
        };
        if kind == AllocKind::FREE && self.leaves(ty)?.is_empty() {
            let pointer = site.args.get(marked(AttrKind::AllocPtr).unwrap_or(0)).and_then(|arg| arg.first().copied());
            let pointer = pointer.filter(|lane| matches!(lane.kind, Kind::Pointer(_)));
            return Ok(pointer.map(|pointer| self.free(site, pointer, family)).map(|()| Vec::new()));
        }
        let number = |position: usize| site.args.get(position)?.first().filter(|it| it.kind == Kind::Int).copied();
        let align = align.map_or(Some(Align::ONE), |at| Align::from_bytes(number(at)?.bits.small_value()?));
        let factors = sizes.and_then(|(size, count)| {
            [Some(size), count].into_iter().flatten().map(|at| number(at as usize)).collect::<Option<Lanes<'t>>>()
        });
        match (factors, align) {
            (Some(factors), Some(align)) if kind.contains(AllocKind::ALLOC) && ty.is_ptr() => {
                let name = locals.name(site.inst, self.depth);
                self.heed_allocator(site);
                Ok(Some(vec![self.allocate_block(name, family, kind, &factors, self.width(ty), align)?]))
            }
            _ => Ok(None),
        }
    }

    /// Holds a change of the allocator's state against the promises. Passes believe what its own attributes say.
    fn heed_allocator(&mut self, site: &Site<'t, '_>) {
        let is_admitted = site.promises.effects.access(MemoryKind::Inaccessible) == MemoryAccess::ReadWrite;
        self.heed_state(if is_admitted { Breach::Wrong } else { Breach::Possible }, MemoryKind::Inaccessible);
    }

    fn allocate_block(
        &mut self,
        name: Key,
        family: Key,
        kind: AllocKind,
        factors: &[Lane<'t>],
        width: u32,
        align: Align,
    ) -> Run<Lane<'t>> {
        let terms = self.terms;
        self.require_defined(factors, "the size is poison or undef");
        let (mut size, mut is_vast) = (terms.int(width, 1), terms.bool(false));
        for factor in factors.iter().map(|lane| lane.bits) {
            is_vast =
                is_vast | !factor.fits(width, false) | size.overflows(Op::Mul, factor.resize(width, false), false);
            size = size * factor.resize(width, false);
        }
        let align = if self.setup.is_program { align.max(Align::from_trailing_zeros(4)) } else { align };
        let (id, mut object) = self.reserve(name, Class::Heap, size, align, Some(family));
        // Where the target does without the block, the source is lucky.
        if !self.setup.is_program && !self.naming.never_fails(id, self.setup.side) {
            let fails = is_vast | size.sign() | terms.input(("fails", id), Shape::Rare, 1, &[]);
            size = fails.ite(size.like(0), size);
            (object.base, object.size) = (fails.ite(size.like(0), object.base), Some(size));
        }
        object.is_blank = kind.intersects(AllocKind::UNINITIALIZED | AllocKind::ZEROED);
        let pointer = self.add_object(id, object);
        if kind.contains(AllocKind::ZEROED) {
            let span = Span { pointer, size: size.zext(64), align: Align::ONE };
            self.write(span, Content::Fill(Byte::of(terms.int(8, 0))))?;
        }
        Ok(pointer)
    }

    /// `realloc`, of null or of a block whose size is known.
    fn reallocate(&mut self, site: &Site<'t, '_>, locals: &Locals) -> Run<Option<Lanes<'t>>> {
        let (old, size) = (site.args[0][0], site.args[1][0]);
        let block = self.objects.get(provenance(old)).filter(|object| object.family == Some(malloc_family()));
        let old_size = if old.bits.is_false() { Some(old.bits) } else { block.and_then(|object| object.size) };
        let Some(old_size) = old_size.filter(|_| size.kind == Kind::Int && old.kind != Kind::Int) else {
            return Ok(None);
        };
        let (name, kind) = (locals.name(site.inst, self.depth), AllocKind::UNINITIALIZED);
        let new = self.allocate_block(name, malloc_family(), kind, &[size], old.bits.width(), Align::ONE)?;
        // C leaves it to each library whether a size of zero frees the block.
        if !(size.bits.is_zero() & !old.bits.is_zero()).is_false() {
            self.note_limit("realloc was not taken to treat a size of zero apart");
            self.doubt_if(size.bits.is_zero());
        }
        let (succeeds, kept) = (!new.bits.is_zero(), old_size.min(size.bits.resize(old_size.width(), false), false));
        self.copy(new, old, Lane::int(succeeds.ite(kept, kept.like(0))), true)?;
        self.free(site, old.with_bits(succeeds.ite(old.bits, old.bits.like(0))), malloc_family());
        Ok(Some(vec![new]))
    }

    fn free(&mut self, site: &Site<'t, '_>, pointer: Lane<'t>, family: Key) {
        let (terms, frees) = (self.terms, !pointer.bits.is_zero());
        self.require_defined(&[pointer], "the pointer is poison or undef");
        let is_invalid = |it: &Object<'t>| match it.class {
            Class::Heap => it.base.resize(pointer.bits.width(), false).ne(pointer.bits),
            class => terms.bool(!matches!(class, Class::Argument | Class::Unaliased)),
        };
        let is_invalid = self.object_is(pointer, is_invalid) | self.is_dead(pointer);
        self.fail_if(frees & is_invalid, "the pointer is not that of a live allocation");
        self.heed_allocator(site);
        self.heed_handling(pointer, Handling::Free, frees, "it frees memory, against a promise");
        let is_foreign = frees & !self.object_is(pointer, |it| terms.bool(it.family == Some(family)));
        if !self.setup.is_program {
            self.add_event(self.event(("free", site.key), site.args.concat()), is_foreign);
        }
        for case in self.objects.cases(provenance(pointer)).iter() {
            let condition = case.condition & frees;
            match self.objects.get(case.id).filter(|object| object.is_private()).and(case.id.small_value()) {
                Some(id) => self.end_life(id, self.state.path & condition),
                // Other pointers may lead into the same block.
                None => self.state.freeing = condition.ite(self.state.events, self.state.freeing),
            }
            // A null pointer leads into no object, so that of a null argument may as well be gone.
            let is_gone = self.objects.get(case.id).is_none_or(|it| !it.is_allocated()) && !self.null_is_valid;
            self.objects.freed.push((case.id, self.state.path & if is_gone { case.condition } else { condition }));
        }
    }

    /// Lets the event that has just happened free what it may write.
    pub(super) fn may_free(&mut self, conduct: &Conduct<'t>, pointers: &[(usize, Lane<'t>)], writes: &Sight<'t>) {
        let (terms, moment) = (self.terms, self.now());
        let mut sight = Sight { shared: writes.shared & conduct.may(Deed::Free), given: Vec::new(), ..writes.clone() };
        for (index, (_, pointer)) in pointers.iter().enumerate() {
            let (may, cases) =
                (conduct.may(Deed::With(index, Handling::Free)), self.objects.cases(provenance(*pointer)));
            sight.given.extend(cases.iter().map(|case| (case.id, case.condition & may)));
        }
        let is_public = |id| self.objects.get(id).is_none_or(|object| object.class == Class::Argument);
        let frees = sight.shared | terms.any(sight.given.iter().filter(|it| is_public(it.0)).map(|it| it.1));
        self.state.freeing = frees.ite(self.state.events, self.state.freeing);
        for id in self.objects.own(|object| matches!(object.class, Class::Heap | Class::Unaliased)) {
            let term = terms.int(64, id);
            let does = terms.input("frees", Shape::Rare, 1, &[self.state.events, term]);
            self.end_life(id, self.state.path & self.sees(&sight, moment, term) & does & !self.lasts(term));
        }
    }

    /// Whether the source has called an object `dereferenceable`, which holds to the end of the function.
    fn lasts(&self, id: Term<'t>) -> Term<'t> {
        let lasting = &self.source.as_deref().unwrap_or(self).objects.lasting;
        self.terms.any(lasting.iter().filter(|it| it.0 == id).map(|it| it.1))
    }

    /// Whether the object of a pointer has ended its life.
    pub(super) fn is_dead(&mut self, pointer: Lane<'t>) -> Term<'t> {
        let (terms, cases) = (self.terms, self.objects.cases(provenance(pointer)));
        let is_dead = |id: Term<'t>| match self.objects.get(id) {
            Some(object) if object.class != Class::Argument => !object.alive,
            _ if self.state.freeing.is_false() || matches!(id.small_value(), Some(WILD | NO_OBJECT)) => {
                terms.bool(false)
            }
            _ => {
                let last_event = terms.input("death", Shape::Rare, 16, &[id]);
                let is_gone = terms.input("mortal", Shape::Rare, 1, &[id]) & last_event.ult(self.state.freeing);
                (is_gone & !self.lasts(id)) | terms.any(self.objects.freed.iter().map(|it| it.1 & it.0.eq(id)))
            }
        };
        terms.any(cases.iter().map(|case| case.condition & is_dead(case.id)))
    }
}
