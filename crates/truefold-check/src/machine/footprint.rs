//! The accesses that a run has made, and what follows from several of them together: the promises of `noalias`,
//! `!tbaa` and alias scopes, and the target's right to touch memory at all.

use rustc_hash::FxHashMap;
use truefold_ir::{Align, AtomicOrdering, Attachments, AttrKind, Context, Md, MdKind};

use super::conduct::{Handling, Promises};
use super::event::{Sight, Vantage};
use super::object::{Class, provenance};
use super::scope::{Breach, Scope, is_dead_at};
use super::{Machine, Moment, Place, Run, Span};
use crate::meaning::Lane;
use crate::term::{Shape, Term};

/// What an instruction says of its accesses.
#[derive(Clone, Copy, Default)]
pub(super) struct Claims {
    pub metadata: Attachments,
    pub ordering: AtomicOrdering,
    /// The number of the call that it is in. Alias scopes hold within one.
    pub activation: u32,
}

impl Claims {
    pub fn are_of_aliasing(&self, ctx: &Context) -> bool {
        [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS]
            .iter()
            .any(|&kind| ctx.attachment(self.metadata, kind).is_some())
    }
}

/// One access.
#[derive(Clone, Copy)]
pub struct Touch<'t> {
    pub happens: Term<'t>,
    pub span: Span<'t>,
    pub writes: bool,
    /// Whether the memory may be read-only, or in use by another thread.
    pub is_exposed: Term<'t>,
    pub is_invariant: bool,
    pub ordering: AtomicOrdering,
    /// The number of events before it.
    pub events: Term<'t>,
    pub place: Place,
    claims: Claims,
    declarations: usize,
    /// Its address as a term and a distance, and its size, if that is known.
    extent: (Option<Term<'t>>, u64, Option<u64>),
}

/// A call to an unknown function that touches memory.
#[derive(Clone)]
pub(super) struct Reach<'t> {
    pub happens: Term<'t>,
    pub reads: Sight<'t>,
    pub writes: Sight<'t>,
    pub moment: Moment,
    pub claims: Claims,
    /// What tells it from the other calls.
    pub identity: Term<'t>,
}

#[derive(Default)]
pub struct Footprint<'t> {
    pub touches: Vec<Touch<'t>>,
    /// The stores that the source is known to be allowed, though it does not make them.
    pub rights: Vec<Touch<'t>>,
    pub(super) reaches: Vec<Reach<'t>>,
    /// Each time that an alias scope began anew, with the condition.
    pub(super) declarations: Vec<(Md, Term<'t>)>,
    /// The pairs of provenances that are assumed to have separate storage, each with the condition.
    pub(super) separations: Vec<(Term<'t>, [Term<'t>; 2])>,
}

impl<'t> Touch<'t> {
    /// Whether it plainly shares no byte with another.
    pub fn misses(&self, other: &Self) -> bool {
        let ((base, start, Some(size)), (other_base, other_start, Some(other_size))) = (self.extent, other.extent)
        else {
            return false;
        };
        let mask = u64::MAX >> (64 - self.span.pointer.bits.width());
        base == other_base
            && other_start.wrapping_sub(start) & mask >= size
            && start.wrapping_sub(other_start) & mask >= other_size
    }

    /// Whether its addresses include that of a pointer.
    pub fn covers(&self, at: Lane<'t>) -> Term<'t> {
        let width = at.bits.width().max(self.span.pointer.bits.width());
        (at.bits.zext(width) - self.span.pointer.bits.zext(width)).zext(64).ult(self.span.size)
    }

    fn is_through(&self, id: Term<'t>) -> Term<'t> {
        self.happens & provenance(self.span.pointer).eq(id)
    }
}

impl<'t> Footprint<'t> {
    /// The number of accesses, and that of calls.
    pub(super) fn len(&self) -> (usize, usize) {
        (self.touches.len(), self.reaches.len())
    }

    pub(super) fn has_writing_call(&self) -> bool {
        self.reaches.iter().any(|it| !it.writes.shared.is_false() || !it.writes.given.is_empty())
    }

    pub(super) fn has_written(&self, id: Term<'t>) -> Term<'t> {
        id.terms().any(self.touches.iter().filter(|touch| touch.writes).map(|touch| touch.is_through(id)))
    }
}

impl<'t> Machine<'t, '_> {
    pub(super) fn touch(&mut self, span: Span<'t>, writes: bool, condition: Term<'t>) -> Touch<'t> {
        let (terms, cases) = (self.terms, self.objects.cases(provenance(span.pointer)));
        let has_threads = terms.bool(!self.setup.single_thread);
        let is_exposed = |id| match self.objects.get(id).map(|object| object.class) {
            Some(Class::Local | Class::Copy | Class::Heap) => {
                has_threads & !self.objects.is_hidden(id, self.now().escapes) & self.presumably()
            }
            Some(Class::Global { .. }) => has_threads,
            Some(Class::Constant { .. }) => terms.bool(false),
            _ => terms.bool(true),
        };
        let (base, start) = span.pointer.bits.split_offset();
        Touch {
            happens: self.is_here() & condition,
            span,
            writes,
            is_exposed: terms.any(cases.iter().map(|case| case.condition & is_exposed(case.id))),
            is_invariant: self.ctx.attachment(self.claims.metadata, MdKind::INVARIANT_LOAD).is_some(),
            ordering: self.claims.ordering,
            events: self.state.events,
            place: self.place,
            claims: self.claims,
            declarations: self.footprint.declarations.len(),
            extent: (base, start.low_word(), span.size.small_value()),
        }
    }

    /// Holds an access, which happens if `condition` holds, against the promises, and notes it.
    pub(super) fn note_access(&mut self, span: Span<'t>, writes: bool, condition: Term<'t>) {
        if self.setup.is_program || condition.is_false() {
            return;
        }
        let (terms, pointer) = (self.terms, span.pointer);
        if writes {
            self.heed_handling(
                pointer,
                Handling::Write,
                condition,
                "it writes memory that is promised not to be written",
            );
        } else {
            self.heed_read(pointer, condition);
        }
        let is_spared = terms.any(self.spared.iter().map(|&id| provenance(pointer).eq(terms.int(64, id))));
        self.fail_if(condition & is_spared, "a tail call accesses a local of its caller");
        let touch = self.touch(span, writes, condition);
        self.footprint.touches.push(touch);
    }

    /// Notes that a store to a span would be harmless.
    pub(super) fn note_right(&mut self, span: Span<'t>) {
        let right = self.touch(span, true, self.terms.bool(true));
        self.footprint.rights.push(right);
    }

    /// Whether an access from the `first` on wrote a byte, through a pointer with this provenance or else any.
    pub(super) fn was_written(&self, first: usize, through: Option<Term<'t>>, at: Lane<'t>) -> Term<'t> {
        let writes = self.footprint.touches[first..].iter().filter(|touch| touch.writes);
        self.terms.any(writes.map(|it| it.is_through(through.unwrap_or(provenance(at))) & it.covers(at)))
    }

    /// Whether a byte is of no interest to one who looks at some moment: it was freed, or promised to be dead.
    pub fn is_discarded(&self, moment: Moment, sight: &Sight<'t>, at: Lane<'t>) -> Term<'t> {
        let terms = self.terms;
        let written = |id| {
            let writes = self.footprint.touches[..moment.touches].iter().filter(|touch| touch.writes);
            terms.any(writes.map(|touch| touch.is_through(id) & touch.covers(at)))
        };
        // A pointer that the run came by later may lead into a new block at the same place.
        let is_old = terms.bool(self.objects.get(provenance(at)).is_some_and(|object| !object.is_private()));
        let freed = self.objects.freed[..moment.frees].iter();
        let freed = freed.map(|&(id, condition)| condition & (provenance(at).eq(id) | (is_old & written(id))));
        let dead = self.own_scope.iter().filter(|_| matches!(sight.vantage, Vantage::Return | Vantage::Unwind));
        let dead = dead.flat_map(|scope| {
            scope.pointers.iter().filter(|it| is_dead_at(&scope.promises.params[it.0], sight.vantage))
        });
        let ended = self.objects.has_ended(provenance(at), moment);
        terms.any(freed.chain(dead.map(|it| written(provenance(it.1)))).chain([ended]))
    }

    /// Whether two accesses both happen, share a byte, and are not both reads.
    fn conflict(&mut self, first: &Touch<'t>, second: &Touch<'t>) -> Term<'t> {
        if !first.writes && !second.writes || first.misses(second) {
            return self.terms.bool(false);
        }
        let (a, b) = (first.span, second.span);
        let shared = self.may_share(a.pointer, b.pointer);
        if shared.is_false() {
            return shared;
        }
        let meet = (first.covers(b.pointer) & !b.size.is_zero()) | (second.covers(a.pointer) & !a.size.is_zero());
        first.happens & second.happens & shared & meet
    }

    /// Holds the accesses of a scope against its new `noalias` parameters.
    pub(super) fn heed_exclusive(&mut self, scope: &Scope<'t>) {
        let Some(old) = &scope.old else { return };
        let (terms, cause) = (self.terms, "memory is reached both through a noalias argument and by another way");
        let touches = self.footprint.touches[scope.first_touch..].to_vec();
        let reaches = self.footprint.reaches[scope.first_call..].to_vec();
        for (index, &(position, pointer)) in scope.pointers.iter().enumerate() {
            if !scope.promises.params[position].has(AttrKind::NoAlias) || old.params[position].has(AttrKind::NoAlias) {
                continue;
            }
            let id = provenance(pointer);
            let twins =
                scope.pointers.iter().enumerate().filter(|it| it.0 != index).map(|(_, it)| provenance(it.1).eq(id));
            let (mut sure, mut possible) = (terms.bool(false), terms.any(twins));
            let others_of = |sight: &Sight<'t>| Sight {
                given: sight.given.iter().map(|&(other, given)| (other, given & other.ne(id))).collect(),
                ..sight.clone()
            };
            for reach in &reaches {
                let is_given = |sight: &Sight<'t>| terms.any(sight.given.iter().map(|it| it.1 & it.0.eq(id)));
                let (reads, writes) = (reach.happens & is_given(&reach.reads), reach.happens & is_given(&reach.writes));
                let [else_reads, else_writes] = [&reach.reads, &reach.writes]
                    .map(|sight| reach.happens & self.can_see(&others_of(sight), reach.moment, pointer));
                possible = possible | reads | writes;
                sure = sure | (writes & else_reads) | ((reads | writes) & else_writes);
                for touch in &touches {
                    sure = sure | (touch.is_through(id) & (else_writes | (else_reads & terms.bool(touch.writes))));
                }
            }
            for first in touches.iter().filter(|touch| !touch.is_through(id).is_false()) {
                for second in touches.iter().filter(|touch| provenance(touch.span.pointer) != id) {
                    sure = sure | (first.is_through(id) & !second.is_through(id) & self.conflict(first, second));
                }
            }
            // After an escape, the other way may be a copy of the argument.
            let is_traced = !self.objects.has_escaped(terms, Some(id)) | self.presumably();
            let is_new = |promises: &Promises| terms.bool(promises.params[position].has(AttrKind::NoAlias));
            self.heed_in(scope, Breach::Wrong, cause, |_, _, promises| sure & is_traced & is_new(promises));
            self.heed_in(scope, Breach::Possible, cause, |_, _, promises| possible & is_new(promises));
        }
    }

    /// Makes it undefined that accesses conflict which their metadata calls apart.
    pub(super) fn heed_alias_metadata(&mut self) -> Run<()> {
        let (ctx, terms, cause) = (self.ctx, self.terms, "it touches memory that its metadata says it does not");
        let touches: Vec<_> =
            self.footprint.touches.iter().filter(|it| it.claims.are_of_aliasing(ctx)).copied().collect();
        let reaches: Vec<_> =
            self.footprint.reaches.iter().filter(|it| it.claims.are_of_aliasing(ctx)).cloned().collect();
        // Passes give metadata to the accesses that they split, merge or move, by what they know of the source's.
        let is_sure = self.source.as_ref().is_none_or(|source| {
            let is_plain = source.footprint.touches.iter().all(|it| it.claims.metadata.is_empty());
            source.activations == 0 && (is_plain || source.footprint.touches.len() == self.footprint.touches.len())
        });
        let certainty = if is_sure { terms.bool(true) } else { self.presumably() };
        let mut relations = FxHashMap::default();
        let mut relation = |first: Claims, second: Claims| {
            let (a, b) = (first.metadata, second.metadata);
            let (by_type, by_scope) = *relations.entry((a, b)).or_insert_with(|| {
                let [x, y] = [a, b].map(|list| ctx.filter_attachments(list, |kind, _| kind == MdKind::TBAA));
                (ctx.are_marked_apart(x, y), ctx.have_other_scopes(a, b))
            });
            (by_type, by_scope && first.activation == second.activation)
        };
        for (index, second) in touches.iter().enumerate() {
            self.check_size()?;
            self.place = second.place;
            for first in
                touches[..index].iter().filter(|first| (first.writes || second.writes) && !first.misses(second))
            {
                let are_apart = match relation(first.claims, second.claims) {
                    (true, _) => terms.bool(true),
                    (_, true) => !self.scope_restarts(first, second),
                    _ => continue,
                };
                let conflict = are_apart & self.conflict(first, second);
                self.fail_if(conflict & certainty, cause);
            }
        }
        // What a callee touches is not known by address, so its metadata is only carried along.
        for (index, reach) in reaches.iter().enumerate() {
            self.check_size()?;
            let accesses = touches.iter().map(|it| (it.claims, it.happens, it.span.pointer.bits.zext(64), it.writes));
            let calls = reaches[..index].iter().map(|it| (it.claims, it.happens, it.identity, true));
            for (claims, happens, other, writes) in accesses.chain(calls) {
                if relation(reach.claims, claims) != (false, false) {
                    let both = reach.happens & happens;
                    let meet = terms.input(("meet", writes), Shape::Rare, 1, &[reach.identity, other]);
                    self.fail_if(both & meet & self.presumably(), cause);
                    self.doubt_if(both);
                }
            }
        }
        Ok(())
    }

    /// Makes it undefined that accesses conflict whose arguments are assumed to have separate storage.
    pub(super) fn heed_separations(&mut self) {
        for (is_assumed, ids) in self.footprint.separations.clone() {
            let is_argument = |id| self.objects.get(id).is_some_and(|object| object.class == Class::Argument);
            let [firsts, seconds] = ids.map(|id| {
                let touches =
                    self.footprint.touches.iter().filter(|it| provenance(it.span.pointer) == id && is_argument(id));
                touches.copied().collect::<Vec<_>>()
            });
            for (first, second) in firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
                let conflict = is_assumed & ids[0].ne(ids[1]) & self.conflict(first, second);
                self.fail_if(conflict, "the storage is not separate");
            }
        }
    }

    /// Whether a scope of two accesses began anew between them.
    fn scope_restarts(&self, first: &Touch<'t>, second: &Touch<'t>) -> Term<'t> {
        let scopes =
            |touch: &Touch<'t>| self.ctx.node(self.ctx.attachment(touch.claims.metadata, MdKind::ALIAS_SCOPE)?);
        let has =
            |scope| [first, second].into_iter().filter_map(scopes).any(|list| list.items().any(|it| it == Some(scope)));
        let between = &self.footprint.declarations[first.declarations..second.declarations];
        self.terms.any(between.iter().filter(|it| has(it.0)).map(|it| it.1))
    }

    /// The span of the aligned word around an atomic access to part of it, which a machine may have to update whole.
    pub(super) fn word_around(&self, at: Lane<'t>) -> Span<'t> {
        let pointer = Lane { bits: at.bits & at.bits.like(-4), ..at };
        Span { pointer, size: self.terms.int(64, 4), align: Align::ONE }
    }

    /// Whether the source shows that a span of the target may be accessed, though it may leave its object.
    pub(super) fn is_in_word(&self, span: Span<'t>) -> Term<'t> {
        let words = self.source.iter().flat_map(|source| &source.footprint.rights);
        let words = words.filter(|right| right.ordering != AtomicOrdering::NotAtomic && right.span.size == span.size);
        self.terms.any(words.map(|word| {
            word.is_through(provenance(span.pointer)) & word.span.pointer.bits.zext(64).eq(span.pointer.bits.zext(64))
        }))
    }
}
