//! Plain loads, stores, fills and copies.

use std::ops::Range;

use truefold_ir::{Align, MdKind, Type, TypeKind};

use super::conduct::Handling;
use super::memory::Content;
use super::object::{Class, provenance};
use super::scope::Breach;
use super::{Byte, Lanes, Machine, Moment, Run, Span, WILD, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Side, Term};

/// A copy of up to this many bytes reads them at once.
const SMALL_COPY: u64 = 64;
/// The most bytes in one value.
const MAX_BYTES: u64 = 1 << 16;

impl<'t> Machine<'t, '_> {
    pub(super) fn store_size(&mut self, ty: Type) -> Run<u64> {
        match self.ctx.type_layout(ty).and_then(|layout| layout.min_store_size()) {
            Some(size @ ..=MAX_BYTES) => Ok(size * self.scale(ty)),
            _ => unsupported(format!("a value of more than {MAX_BYTES} bytes")),
        }
    }

    /// The scalars and vectors in a value, each with its offset.
    fn parts(&mut self, ty: Type) -> Run<Vec<(Type, usize)>> {
        let (mut parts, mut pending) = (Vec::new(), vec![(ty, 0)]);
        self.leaves(ty)?;
        while let Some((ty, offset)) = pending.pop() {
            match self.ctx.type_kind(ty) {
                TypeKind::Array(array) => {
                    let stride = self.stride(array.element)?;
                    pending.extend((0..array.len).rev().map(|index| (array.element, offset + index * stride)));
                }
                TypeKind::Struct(Some(_)) if self.ctx.is_scalable(ty) => return unsupported("a scalable struct"),
                TypeKind::Struct(Some(body)) => {
                    let start = |field| offset + self.ctx.field_offset(ty, field).unwrap_or(0);
                    pending.extend(body.fields.iter().enumerate().rev().map(|(field, &ty)| (ty, start(field))));
                }
                TypeKind::Vector(vector) if self.width(vector.element).is_multiple_of(8) => {
                    let (lanes, size) = (self.leaves(ty)?.len() as u64, u64::from(self.width(vector.element) / 8));
                    pending.extend((0..lanes).rev().map(|index| (vector.element, offset + index * size)));
                }
                _ => parts.push((ty, offset as usize)),
            }
        }
        Ok(parts)
    }

    /// The bytes, from the least significant, that one of several packed lanes has bits in.
    fn bytes_under(&self, lane: usize, count: usize, width: u32) -> Range<usize> {
        let place = if self.ctx.layout().big_endian { count - 1 - lane } else { lane };
        place * width as usize / 8..((place + 1) * width as usize).div_ceil(8)
    }

    /// A value as it lies in memory.
    pub(super) fn bytes_of(&mut self, ty: Type, mut lanes: &[Lane<'t>]) -> Run<Vec<Byte<'t>>> {
        let mut bytes = Vec::new();
        for (part, offset) in self.parts(ty)? {
            let own = lanes.split_off(..self.leaves(part)?.len()).expect("a value has its type's lanes");
            let lane = match own {
                &[lane] => lane,
                _ => {
                    if own.iter().any(|lane| lane.poison != own[0].poison) {
                        self.note_limit("lanes that share a byte were taken to be poison together");
                    }
                    self.regroup(own, &[Type::int(own.len() as u32 * own[0].bits.width())])[0]
                }
            };
            bytes.resize_with(offset, || self.undefined_byte());
            let size = lane.bits.width().div_ceil(8);
            let (bits, object) = (lane.bits.zext(8 * size), provenance(lane));
            bytes.extend((0..size).map(|index| Byte {
                bits: bits.extract(8 * index, 8),
                poison: self.terms.bool(false),
                object,
            }));
            for (index, packed) in own.iter().enumerate() {
                let under = &mut bytes[offset..][self.bytes_under(index, own.len(), packed.bits.width())];
                under.iter_mut().for_each(|byte| byte.poison = byte.poison | packed.poison);
            }
            if self.ctx.layout().big_endian {
                bytes[offset..].reverse();
            }
            // What is stored above an integer's own bits is not specified.
            if 8 * size != lane.bits.width() && !self.setup.is_program {
                let last = if self.ctx.layout().big_endian { offset } else { bytes.len() - 1 };
                let (own, spare) = (lane.bits.width() % 8, 8 * size - lane.bits.width());
                bytes[last].bits = self.terms.int(spare, 0).loose().concat(bytes[last].bits.trunc(own));
            }
        }
        bytes.resize_with(self.store_size(ty)? as usize, || self.undefined_byte());
        Ok(bytes)
    }

    fn value_of_bytes(&mut self, ty: Type, bytes: &[Byte<'t>]) -> Run<Lanes<'t>> {
        let mut lanes = Vec::new();
        for (part, offset) in self.parts(ty)? {
            let leaves = self.leaves(part)?;
            let width = leaves.len() as u32 * self.width(leaves[0]);
            let mut own = bytes[offset..][..width.div_ceil(8) as usize].to_vec();
            let object = own[0].object;
            if self.ctx.layout().big_endian {
                own.reverse();
            }
            let bits = Term::join(&own.iter().map(|byte| byte.bits).collect::<Vec<_>>()).trunc(width);
            let poison = self.terms.any(own.iter().map(|byte| byte.poison));
            let lane = match part.is_ptr() {
                true if object.small_value() == Some(WILD) => {
                    let carried = self.objects.carried.get(&bits).copied();
                    Lane { bits, poison, kind: Kind::Pointer(carried.unwrap_or(object)) }
                }
                true => Lane { bits, poison, kind: Kind::Pointer(object) },
                false => {
                    self.escape(object, self.presumably());
                    if object.small_value() != Some(WILD) && !bits.is_false() && !self.setup.is_program {
                        self.objects.carried.insert(bits, object);
                    }
                    Lane::of_type(part, bits, poison)
                }
            };
            let mut unpacked = if part.is_vector() { self.regroup(&[lane], &leaves) } else { vec![lane] };
            for (index, lane) in unpacked.iter_mut().enumerate() {
                let under = &own[self.bytes_under(index, leaves.len(), lane.bits.width())];
                lane.poison = self.terms.any(under.iter().map(|byte| byte.poison));
            }
            self.meaning.another_use_of_all(&mut unpacked);
            lanes.extend(unpacked);
        }
        Ok(lanes)
    }

    /// Makes the behaviour undefined if `condition` holds and a span may not be accessed.
    pub(super) fn require_access(&mut self, span: Span<'t>, writes: bool, condition: Term<'t>) {
        let Span { pointer, size, align } = span;
        let ill_defined = self.is_ill_defined(pointer);
        self.fail_if(condition & ill_defined, "the pointer is poison or undef");
        let is_outside =
            !size.fits(pointer.bits.width(), false) | !(self.is_inside(pointer, size) | self.is_in_word(span));
        self.fail_if(condition & is_outside, "the access is outside its object");
        let is_dead = self.is_dead(pointer);
        self.fail_if(condition & is_dead, "the object is not alive");
        let is_aligned = self.is_aligned(pointer, align);
        self.fail_if(condition & !is_aligned, "the address is not aligned");
        let terms = self.terms;
        let is_constant =
            self.object_is(pointer, |it| terms.bool(writes && matches!(it.class, Class::Constant { .. })));
        self.fail_if(condition & is_constant, "it writes to a constant");
    }

    /// Makes an access, which must be allowed, if `condition` holds.
    pub(super) fn make_access(&mut self, span: Span<'t>, writes: bool, condition: Term<'t>) {
        self.require_access(span, writes, condition);
        self.note_access(span, writes, condition);
    }

    /// The span of an access to a value, which must be allowed.
    pub(super) fn checked_span(&mut self, ty: Type, pointer: Lane<'t>, align: Align, writes: bool) -> Run<Span<'t>> {
        let span = Span { pointer, size: self.terms.int(64, self.store_size(ty)?), align };
        self.make_access(span, writes, !span.size.is_zero());
        Ok(span)
    }

    pub(super) fn load(&mut self, ty: Type, span: Span<'t>) -> Run<Lanes<'t>> {
        if let Some(&first) = self.leaves(ty)?.first() {
            self.terms.expect(Self::shape(first), self.width(first));
        }
        let size = self.store_size(ty)?;
        let bytes = self.fetch_bytes(span.pointer, size, span.align)?;
        self.assume_invariant(span, &bytes)?;
        self.value_of_bytes(ty, &bytes)
    }

    /// What the source loads with `!invariant.load` has been there from the start.
    fn assume_invariant(&mut self, span: Span<'t>, bytes: &[Byte<'t>]) -> Run<()> {
        let is_old = self.objects.get(provenance(span.pointer)).is_some_and(|object| !object.is_allocated());
        let is_invariant = self.ctx.attachment(self.claims.metadata, MdKind::INVARIANT_LOAD).is_some();
        if is_invariant && is_old && self.setup.side == Side::Source {
            let first = self.read(Moment::ENTRY, span.pointer, bytes.len() as u64, span.align)?;
            let differs =
                first.iter().zip(bytes).map(|(a, b)| a.bits.ne(b.bits) | a.poison.ne(b.poison) | a.object.ne(b.object));
            self.fail_if(self.terms.any(differs), "invariant memory has changed");
        }
        Ok(())
    }

    pub(super) fn store(&mut self, ty: Type, span: Span<'t>, value: &[Lane<'t>]) -> Run<()> {
        let bytes = self.bytes_of(ty, value)?;
        self.store_bytes(span, bytes)
    }

    pub(super) fn store_bytes(&mut self, span: Span<'t>, bytes: Vec<Byte<'t>>) -> Run<()> {
        for run in bytes.chunk_by(|a, b| a.object == b.object) {
            self.note_stored(run[0].object, provenance(span.pointer));
        }
        if bytes.is_empty() { Ok(()) } else { self.write(span, Content::Bytes(bytes.into())) }
    }

    /// The span of a fill or a copy, which must be allowed unless it is empty.
    fn block_span(&mut self, pointer: Lane<'t>, length: Lane<'t>, writes: bool) -> Span<'t> {
        self.require_defined(&[length], "the length is poison or undef");
        self.fail_if(!length.bits.fits(64, false), "the access is outside its object");
        let span = Span { pointer, size: length.bits.resize(64, false), align: Align::ONE };
        self.make_access(span, writes, !span.size.is_zero());
        span
    }

    /// `memset`
    pub(super) fn fill(&mut self, to: Lane<'t>, value: Lane<'t>, length: Lane<'t>) -> Run<()> {
        let span = self.block_span(to, length, true);
        self.write(span, Content::Fill(Byte { poison: value.poison, ..Byte::of(value.bits.trunc(8)) }))
    }

    /// Makes the behaviour undefined if two blocks of this size overlap, and are not the same.
    pub(super) fn require_apart(&mut self, to: Lane<'t>, from: Lane<'t>, size: Term<'t>) {
        let distance = to.bits.zext(64) - from.bits.zext(64);
        let overlaps = !distance.is_zero() & (distance.ult(size) | (-distance).ult(size));
        let is_shared = self.may_share(to, from);
        self.fail_if(overlaps & is_shared, "the two blocks overlap");
    }

    /// `memmove`, or `memcpy`, whose spans must be the same or apart.
    pub(super) fn copy(&mut self, to: Lane<'t>, from: Lane<'t>, length: Lane<'t>, may_overlap: bool) -> Run<()> {
        self.block_span(from, length, false);
        // The bytes are read before any is written.
        let size = length.bits.small_value().filter(|&size| size <= SMALL_COPY);
        let bytes = size.map(|size| self.fetch_bytes(from, size, Align::ONE)).transpose()?;
        if bytes.is_none() {
            self.heed_bulk_read(Breach::Possible, from, !length.bits.is_zero());
            self.heed(Breach::Possible, "it reads memory that is promised not to be read", |it, scope, promises| {
                it.forbids(scope, promises, from, Handling::Read, true)
            });
        }
        let span = self.block_span(to, length, true);
        if !may_overlap {
            self.require_apart(to, from, span.size);
        }
        if let Some(bytes) = bytes {
            return self.store_bytes(span, bytes);
        }
        self.note_copied(provenance(from), provenance(to));
        self.write(span, Content::Copy(from))
    }
}
