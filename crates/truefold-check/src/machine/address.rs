//! Arithmetic, compares and casts on pointers.

use truefold_ir::{Detail, Flags, Opcode, Operation, Predicate, Type};

use super::object::provenance;
use super::{Machine, Run, WILD, unsupported};
use crate::meaning::{Kind, Lane, compare};
use crate::term::{Op, Shape, Term};

impl<'t> Machine<'t, '_> {
    /// A pointer moved by an offset as wide as an index.
    pub fn advanced(pointer: Lane<'t>, offset: Term<'t>) -> Lane<'t> {
        let (whole, low) = (pointer.bits.width(), offset.width());
        let sum = pointer.bits.trunc(low) + offset;
        Lane { bits: if low == whole { sum } else { pointer.bits.extract(low, whole - low).concat(sum) }, ..pointer }
    }

    /// One lane of a `getelementptr`.
    pub(super) fn element_address(&mut self, op: &Operation, ty: Type, operands: &[Lane<'t>]) -> Run<Lane<'t>> {
        let Detail::Gep(mut indexed) = op.detail else { unreachable!("it is a getelementptr") };
        let (ctx, terms, base, width) = (self.ctx, self.terms, operands[0], self.ctx.index_width(ty));
        let wraps = |test: &dyn Fn(bool) -> Term<'t>| {
            let flags = [(Flags::NUSW, true), (Flags::NUW, false)].into_iter();
            terms.any(flags.filter(|&(flag, _)| op.flags.contains(flag)).map(|(_, signed)| test(signed)))
        };
        let zero = terms.int(width, 0);
        let (mut total, mut poison, mut moves, mut stays) =
            (zero, terms.bool(false), terms.bool(false), terms.bool(true));
        // Staying inside an object that the run has placed rules out wrapping.
        let is_placed = self.objects.get(provenance(base)).is_some_and(|object| object.size.is_some());
        let null_was_valid = self.null_is_valid;
        self.null_is_valid = self.allows_null(ty);
        for (position, index) in operands[1..].iter().map(|lane| lane.bits).enumerate() {
            let offset = if position > 0 && indexed.is_struct() {
                let field = index.small_value().unwrap_or(0);
                let Some(offset) = ctx.field_offset(indexed, field as usize) else {
                    return unsupported("a scalable struct");
                };
                indexed = ctx.member_type(indexed, field).expect("the index is verified");
                terms.int(width, offset)
            } else {
                let is_packed = position > 0 && indexed.is_vector();
                if position > 0 {
                    indexed = ctx.member_type(indexed, 0).unwrap_or(ctx.scalar_type(indexed));
                }
                let stride = if is_packed { self.store_size(indexed)? } else { self.stride(indexed)? };
                let (narrow, stride) = (index.resize(width, true), terms.int(width, stride));
                poison =
                    poison | wraps(&|signed| !index.fits(width, signed) | narrow.overflows(Op::Mul, stride, signed));
                narrow * stride
            };
            if offset.is_false() {
                continue;
            }
            let address = Self::advanced(base, total).bits.trunc(width);
            poison = poison
                | wraps(&|signed| match signed {
                    true if is_placed && op.flags.contains(Flags::INBOUNDS) => total.overflows(Op::Add, offset, true),
                    true => total.overflows(Op::Add, offset, true) | (address + offset).ult(address).ne(offset.sign()),
                    false => total.overflows(Op::Add, offset, false) | address.overflows(Op::Add, offset, false),
                });
            total = total + offset;
            if op.flags.contains(Flags::INBOUNDS) {
                moves = moves | !offset.is_zero();
                stays = stays & self.is_inside(Self::advanced(base, total), zero);
            }
        }
        if !moves.is_false() {
            poison = poison | (moves & !(stays & self.is_inside(base, zero)));
        }
        self.null_is_valid = null_was_valid;
        Ok(Self::advanced(base, total).poisoned_by(operands).poisoned_if(poison))
    }

    pub(super) fn compare_pointers(&mut self, op: &Operation, a: Lane<'t>, b: Lane<'t>) -> Lane<'t> {
        let how = op.comparison().expect("it is an icmp");
        let result = compare(how, a, b);
        let has_private = [a, b].into_iter().any(|lane| !self.private_cases(provenance(lane)).is_empty());
        if !how.predicate.is_equality() || !has_private {
            return result;
        }
        // A local can be placed so that it equals no pointer to anything else.
        let equal = a.bits.eq(b.bits) & (provenance(a).eq(provenance(b)) | self.presumably());
        result.with_bits(if how.predicate == Predicate::Eq { equal } else { !equal })
    }

    /// A pointer that is made from an integer. One that was just made from a pointer is that pointer again.
    pub(super) fn pointer_from(&self, address: Term<'t>, poison: Term<'t>) -> Lane<'t> {
        let object = self.objects.exposed.get(&address).copied().unwrap_or(self.terms.int(64, WILD));
        Lane { bits: address, poison, kind: Kind::Pointer(object) }
    }

    pub(super) fn cast_pointer(&mut self, opcode: Opcode, from: Type, to: Type, value: Lane<'t>) -> Lane<'t> {
        let bits = value.bits.resize(self.width(to), false);
        match opcode {
            Opcode::IntToPtr => self.pointer_from(bits, value.poison),
            Opcode::AddrSpaceCast if self.setup.program.is_some() => Lane { bits, ..value },
            Opcode::AddrSpaceCast => {
                self.escape(provenance(value), self.presumably());
                let bits = self.terms.input(("cast", from, to), Shape::Pointer, bits.width(), &[value.bits]);
                self.pointer_from(bits.loose(), value.poison)
            }
            _ => {
                if opcode == Opcode::PtrToInt && !value.bits.is_false() {
                    self.escape(provenance(value), self.presumably());
                    self.objects.exposed.insert(value.bits, provenance(value));
                }
                Lane::int(bits).poisoned_if(value.poison)
            }
        }
    }
}
