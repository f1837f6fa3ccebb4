//! Memory, as the list of what was written. A read goes back through the list.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{Align, Int};

use super::object::{Case, Class, provenance};
use super::{Machine, Run, Sight, WILD, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Key, Shape, Term};

/// The largest constant that is read at an unknown offset.
const MAX_TABLE: u64 = 1024;
/// How many copies of unknown length a byte is followed through.
const MAX_COPIES: u32 = 16;

/// A byte in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Byte<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// The provenance of the pointer that it is part of.
    pub object: Term<'t>,
}

impl<'t> Byte<'t> {
    /// A byte of an integer.
    pub fn of(bits: Term<'t>) -> Self {
        Self { bits, poison: bits.terms().bool(false), object: bits.terms().int(64, WILD) }
    }

    /// A byte that is passed to a call.
    pub(super) fn as_lane(self) -> Lane<'t> {
        Lane { bits: self.bits, poison: self.poison, kind: Kind::Pointer(self.object) }
    }

    /// Whether `target` may stand for it.
    pub fn is_refined_by(self, target: Self) -> Term<'t> {
        if self == target {
            return self.bits.terms().bool(true);
        }
        // Passes store a pointer as an integer, and the other way round.
        let is_wild = target.object.eq(self.bits.terms().int(64, WILD));
        // A store of the integer that was there may go.
        let is_kept = self.bits == target.bits && self.object.small_value() == Some(WILD) && !target.object.is_const();
        let is_wild = is_wild | self.bits.terms().bool(is_kept);
        let same_object = self.object.eq(target.object) | self.bits.is_zero() | is_wild | is_wild.like(0).loose();
        self.as_lane().is_refined_by(target.as_lane().poisoned_if(!same_object))
    }

    fn select(condition: Term<'t>, yes: Self, no: Self) -> Self {
        let (bits, poison) = (condition.ite(yes.bits, no.bits), condition.ite(yes.poison, no.poison));
        Self { bits, poison, object: condition.ite(yes.object, no.object) }
    }
}

/// Bytes in a row, at a pointer that has this alignment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span<'t> {
    pub pointer: Lane<'t>,
    pub size: Term<'t>,
    pub align: Align,
}

/// A point in a run, at which memory can be read.
#[derive(Clone, Copy)]
pub struct Moment {
    writes: usize,
    pub escapes: usize,
    pub(super) lives: usize,
    pub(super) frees: usize,
    pub(super) touches: usize,
    visit: u32,
}

impl Moment {
    pub(super) const ENTRY: Self = Self { writes: 0, escapes: 0, lives: 0, frees: 0, touches: 0, visit: 0 };
}

/// That an event writes anything to what it can reach.
pub(super) struct Havoc<'t> {
    pub event: Term<'t>,
    pub sight: Sight<'t>,
    /// Whether it both reads and writes all that is not hidden.
    pub is_total: bool,
    /// If it writes what it does not read, what was there may stay. The truth is loose if that is in doubt.
    pub may_keep: Option<Term<'t>>,
}

#[derive(Clone)]
pub(super) enum Content<'t> {
    Bytes(Rc<[Byte<'t>]>),
    Fill(Byte<'t>),
    Undef,
    /// What was at this pointer just before.
    Copy(Lane<'t>),
}

#[derive(Clone)]
enum Change<'t> {
    Store(Span<'t>, Content<'t>),
    /// It happens if the condition holds.
    Havoc(Rc<Havoc<'t>>, Term<'t>),
    Seen(Span<'t>, Rc<[Byte<'t>]>),
}

#[derive(Clone)]
struct Write<'t> {
    path: Term<'t>,
    before: Moment,
    change: Change<'t>,
}

#[derive(Default)]
pub(super) struct Memory<'t> {
    writes: Vec<Write<'t>>,
    /// In a whole program, where every address is known, the bytes take the place of the list.
    bytes: FxHashMap<u64, Byte<'t>>,
    /// How often each site has allocated.
    pub allocations: FxHashMap<Key, u32>,
    pub stack_top: u64,
}

/// An address of any address space, and a distance from it.
fn flat(address: Term<'_>, offset: u64) -> Term<'_> {
    (address + address.like(offset as i64)).zext(64)
}

impl<'t> Machine<'t, '_> {
    pub fn now(&self) -> Moment {
        Moment {
            writes: self.memory.writes.len(),
            escapes: self.objects.escapes.len(),
            lives: self.objects.lives.len(),
            frees: self.objects.freed.len(),
            touches: self.footprint.touches.len(),
            visit: self.state.visit,
        }
    }

    pub(super) fn undefined_byte(&mut self) -> Byte<'t> {
        Byte::of(self.meaning.undef(8))
    }

    pub(super) fn write(&mut self, span: Span<'t>, content: Content<'t>) -> Run<()> {
        if !self.setup.is_program {
            self.memory.writes.push(Write {
                path: self.state.path,
                before: self.now(),
                change: Change::Store(span, content),
            });
            return Ok(());
        }
        let (Some(start), Some(size)) = (span.pointer.bits.small_value(), span.size.small_value()) else {
            return unsupported("an address that depends on undef");
        };
        if self.state.path.is_false() {
            return Ok(());
        }
        self.steps = self.steps.saturating_add(size / 8);
        if self.steps > self.setup.max_steps {
            self.cut_if(self.terms.bool(true));
            self.state.path = self.terms.bool(false);
            return Ok(());
        }
        let bytes = match content {
            Content::Bytes(bytes) => bytes.to_vec(),
            Content::Fill(byte) => vec![byte; size as usize],
            Content::Undef => vec![self.undefined_byte(); size as usize],
            Content::Copy(from) => self.read(self.now(), from, size, Align::ONE)?,
        };
        self.memory.bytes.extend((0..size).map(|index| start.wrapping_add(index)).zip(bytes));
        Ok(())
    }

    pub(super) fn havoc(&mut self, havoc: Havoc<'t>) {
        let change = Change::Havoc(Rc::new(havoc), self.terms.bool(true).loose_if(self.has_invariants));
        self.memory.writes.push(Write { path: self.state.path, before: self.now(), change });
    }

    /// Notes that a volatile or an ordered load found these bytes. A pass may take it that they are still there, or that
    /// what was stored before is, so no counterexample rests on which of them is.
    pub(super) fn note_seen(&mut self, span: Span<'t>, bytes: Vec<Byte<'t>>) {
        let change = Change::Seen(span, bytes.into());
        self.memory.writes.push(Write { path: self.state.path, before: self.now(), change });
    }

    /// The stores that a moment may show, each with its condition. Stores to what is never hidden are left out if
    /// an event has seen them, and may have overwritten them.
    pub fn stores(&mut self, moment: Moment) -> Vec<(Term<'t>, Span<'t>)> {
        let (mut found, mut visit, mut is_seen) = (Vec::new(), moment.visit, false);
        for index in (0..moment.writes).rev() {
            if is_seen && !self.objects.has_private {
                break;
            }
            let Write { path, before, change } = self.memory.writes[index].clone();
            match change {
                Change::Seen(..) => {}
                Change::Havoc(havoc, _) => is_seen |= havoc.is_total && self.passes(&mut visit, before.visit),
                Change::Store(span, _) if is_seen && self.private_cases(provenance(span.pointer)).is_empty() => {}
                Change::Store(span, _) => found.push((path, span)),
            }
        }
        found
    }

    /// The number of events up to the last that may have written what `sight` shows, and a key for the stores that it
    /// shows. Where both are the same, so is all that it shows.
    pub(super) fn version(&mut self, sight: &Sight<'t>) -> (Term<'t>, Option<Key>) {
        let (terms, mut key, mut all) = (self.terms, None, Key::new(()));
        let mut stamp = terms.int(16, 0);
        for index in 0..self.memory.writes.len() {
            let Write { path, before, change } = self.memory.writes[index].clone();
            let (span, content) = match change {
                Change::Store(span, content) => (span, content),
                Change::Seen(..) => continue,
                Change::Havoc(havoc, certainty) => {
                    let meets = |first: &Sight<'t>, second: &Sight<'t>, moment| {
                        terms.any(first.given.iter().map(|it| it.1 & self.sees(second, moment, it.0)))
                    };
                    let writes = (sight.shared & havoc.sight.shared)
                        | (sight.inaccessible & havoc.sight.inaccessible)
                        | meets(sight, &havoc.sight, before)
                        | meets(&havoc.sight, sight, self.now());
                    stamp = (path & writes & certainty).ite(havoc.event + stamp.like(1), stamp);
                    all = Key::new((all, path, havoc.event));
                    key = key.map(|key| if writes.is_false() { key } else { Key::new((key, path, havoc.event)) });
                    continue;
                }
            };
            let place = (path, span.pointer.bits, provenance(span.pointer), span.size);
            let own = match content {
                Content::Bytes(bytes) => Key::new((place, bytes)),
                Content::Fill(byte) => Key::new((place, byte)),
                Content::Undef => Key::new(place),
                Content::Copy(from) => Key::new((place, from.bits, provenance(from), all)),
            };
            all = Key::new((all, own));
            if !self.can_see(sight, self.now(), span.pointer).is_false() {
                key = Some(Key::new((key, own)));
            }
        }
        (stamp, key)
    }

    /// Whether accesses through two pointers touch the same byte when their addresses are equal.
    pub fn may_share(&mut self, first: Lane<'t>, second: Lane<'t>) -> Term<'t> {
        let [first, second] = [first, second].map(|pointer| self.objects.cases(provenance(pointer)));
        let (terms, escapes) = (self.terms, self.objects.escapes.len());
        let pairs = first.iter().flat_map(|a| second.iter().map(move |b| (a, b)));
        terms.any(pairs.map(|(a, b)| a.condition & b.condition & self.share_memory(a.id, b.id, escapes)))
    }

    /// Whether accesses through two provenances touch the same byte when their addresses are equal.
    fn share_memory(&mut self, first: Term<'t>, second: Term<'t>, escapes: usize) -> Term<'t> {
        let class = |id| self.objects.get(id).map(|object| object.class);
        let is_public = |class| matches!(class, Class::Global { .. } | Class::Constant { .. });
        let is_confined = |id| self.objects.get(id).is_some_and(|object| object.is_confined);
        match (class(first), class(second)) {
            _ if first == second => self.terms.bool(true),
            (None | Some(Class::Argument), _) if is_confined(second) => self.presumably(),
            (_, None | Some(Class::Argument)) if is_confined(first) => self.presumably(),
            (Some(Class::Constant { .. }), _) | (_, Some(Class::Constant { .. })) => self.terms.bool(false),
            (Some(Class::Argument), Some(other)) | (Some(other), Some(Class::Argument)) => {
                self.terms.bool(other == Class::Argument || is_public(other))
            }
            (Some(_), Some(_)) => self.terms.bool(false),
            _ => match self.objects.is_hidden(first, escapes) | self.objects.is_hidden(second, escapes) {
                never if never.is_false() && [first, second].iter().all(|&id| self.private_cases(id).is_empty()) => {
                    !never
                }
                // The unknown pointer may be older than the escape.
                is_hidden => !is_hidden & self.presumably(),
            },
        }
    }

    /// The bytes at a pointer with this alignment.
    pub fn read(&mut self, moment: Moment, pointer: Lane<'t>, size: u64, align: Align) -> Run<Vec<Byte<'t>>> {
        let span = Span { pointer, size: self.terms.int(64, size), align };
        (0..size).map(|index| self.read_byte(moment, span, index, 0)).collect()
    }

    fn read_byte(&mut self, moment: Moment, span: Span<'t>, index: u64, depth: u32) -> Run<Byte<'t>> {
        self.check_size()?;
        let mut byte = None;
        for &Case { condition, id } in self.objects.cases(provenance(span.pointer)).iter() {
            let found = self.read_in_object(moment, id, span, index, depth)?;
            byte = Some(byte.map_or(found, |other| Byte::select(condition, found, other)));
        }
        Ok(byte.expect("a pointer has a provenance"))
    }

    fn read_in_object(
        &mut self,
        moment: Moment,
        id: Term<'t>,
        span: Span<'t>,
        index: u64,
        depth: u32,
    ) -> Run<Byte<'t>> {
        let (terms, address) = (self.terms, flat(span.pointer.bits, index));
        if let Some(&byte) = address.small_value().and_then(|address| self.memory.bytes.get(&address)) {
            return Ok(byte);
        }
        let is_constant = self.objects.get(id).is_some_and(|object| matches!(object.class, Class::Constant { .. }));
        let start = span.pointer.bits.split_offset();
        let (mut layers, mut visit, mut bottom) = (Vec::new(), moment.visit, None);
        for position in (0..if is_constant { 0 } else { moment.writes }).rev() {
            if let Change::Store(stored, _) = &self.memory.writes[position].change
                && misses(&start, index, stored)
            {
                continue;
            }
            let Write { path, before, change } = self.memory.writes[position].clone();
            let happened = if self.passes(&mut visit, before.visit) { terms.bool(true) } else { path };
            let (hit, byte) = match change {
                Change::Seen(seen, bytes) => {
                    let offset = address - flat(seen.pointer.bits, 0);
                    let is_there = terms.bool(provenance(seen.pointer) == id) & offset.ult(seen.size);
                    (is_there & !self.presumably(), table(offset, &bytes))
                }
                Change::Havoc(havoc, certainty) => match self.sees(&havoc.sight, before, id) & certainty {
                    seen if seen.is_false() => continue,
                    seen => {
                        let keeps = |may| may & terms.input("keeps", Shape::Rare, 1, &[havoc.event, address]);
                        let writes = havoc.may_keep.map_or(seen, |may| seen & !keeps(may));
                        (writes, self.outside_byte(havoc.event + havoc.event.like(1), address))
                    }
                },
                Change::Store(stored, content) => {
                    let cases = self.objects.cases(provenance(stored.pointer));
                    let shared =
                        terms.any(cases.iter().map(|it| it.condition & self.share_memory(id, it.id, moment.escapes)));
                    if shared.is_false() {
                        continue;
                    }
                    let width = span.pointer.bits.width().max(stored.pointer.bits.width());
                    let distance = span.pointer.bits.zext(width) - stored.pointer.bits.zext(width);
                    let size = stored.size.small_value().filter(|size| size.is_power_of_two());
                    let is_whole = span.size.small_value() == size
                        && size.is_some_and(|it| it <= span.align.min(stored.align).bytes());
                    // Two aligned accesses of one size are the same or apart.
                    let offset = if is_whole { terms.int(64, index) } else { flat(distance, index) };
                    let hit = shared & if is_whole { distance.is_zero() } else { offset.ult(stored.size.zext(64)) };
                    if hit.is_false() {
                        continue;
                    }
                    (hit, self.content_byte(before, content, offset, depth)?)
                }
            };
            if (hit & happened).is_true() {
                bottom = Some(byte);
                break;
            }
            layers.push((hit & happened, byte));
        }
        let bottom = match bottom {
            Some(byte) => byte,
            None => self.initial_byte(id, span.pointer.bits, index)?,
        };
        Ok(layers.into_iter().rfold(bottom, |below, (hit, byte)| Byte::select(hit, byte, below)))
    }

    fn content_byte(&mut self, before: Moment, content: Content<'t>, offset: Term<'t>, depth: u32) -> Run<Byte<'t>> {
        Ok(match content {
            Content::Bytes(bytes) => table(offset, &bytes),
            Content::Fill(byte) => byte,
            Content::Undef => self.undefined_byte(),
            Content::Copy(_) if depth == MAX_COPIES => return Err(super::Stop::TooLarge),
            Content::Copy(from) => {
                let pointer = Self::advanced(from, offset.trunc(from.bits.width()));
                self.read_byte(before, Span { pointer, size: offset.like(1), align: Align::ONE }, 0, depth + 1)?
            }
        })
    }

    /// A byte that the rest of the program wrote, after this many events.
    fn outside_byte(&self, events: Term<'t>, address: Term<'t>) -> Byte<'t> {
        let part = |name, shape, width| self.terms.input(("memory", name), shape, width, &[events, address]);
        let poison =
            part("poison", Shape::Rare, 1) & self.terms.bool(true).loose_if(!self.setup.certainties.poison_in_memory);
        Byte { bits: part("bits", Shape::Byte, 8), poison, object: part("object", Shape::Int, 16).zext(64) }
    }

    fn initial_byte(&mut self, id: Term<'t>, start: Term<'t>, index: u64) -> Run<Byte<'t>> {
        let known = self.objects.get(id).copied();
        let Some(object) = known.filter(|it| it.is_blank || it.contents.is_some()) else {
            // A new block has bytes of its own, wherever it lies.
            let is_new = known.is_some_and(|it| it.class == Class::Heap);
            let origin = if is_new { id.trunc(16) | self.terms.int(16, 1 << 15) } else { self.terms.int(16, 0) };
            let byte = self.outside_byte(origin, flat(start, index));
            return Ok(Byte { bits: byte.bits.loose_if(known.is_some_and(|it| it.is_confined)), ..byte });
        };
        let Some(contents) = object.contents else { return Ok(self.undefined_byte()) };
        let offset = flat(start - object.base.resize(start.width(), false), index);
        match (offset.small_value(), object.size.and_then(Term::small_value)) {
            (Some(offset), _) => self.constant_byte(contents, offset),
            _ if self.ctx.is_zero(contents) => Ok(Byte::of(self.terms.int(8, 0))),
            (_, Some(size @ 1..=MAX_TABLE)) => Ok(table(
                offset,
                &(0..size).map(|offset| self.constant_byte(contents, offset)).collect::<Run<Vec<_>>>()?,
            )),
            (_, Some(0)) => Ok(self.undefined_byte()),
            _ => Err(super::Stop::TooLarge),
        }
    }
}

/// Whether a byte at a distance from an address plainly lies outside a span.
fn misses<'t>((base, start): &(Option<Term<'t>>, Int), index: u64, span: &Span<'t>) -> bool {
    let (other_base, other_start) = span.pointer.bits.split_offset();
    let distance = || (start - &other_start + Int::new(start.width(), index)).low_word();
    *base == other_base
        && start.width() == other_start.width()
        && span.size.small_value().is_some_and(|size| distance() >= size)
}

/// The byte at an offset, which is taken to be in range.
fn table<'t>(offset: Term<'t>, bytes: &[Byte<'t>]) -> Byte<'t> {
    if let Some(&byte) = offset.small_value().and_then(|offset| bytes.get(offset as usize)) {
        return byte;
    }
    let (mut level, mut bit) = (bytes.to_vec(), 0);
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| Byte::select(offset.bit(bit), pair[pair.len() - 1], pair[0])).collect();
        bit += 1;
    }
    level[0]
}
