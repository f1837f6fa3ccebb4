//! Arithmetic, compares and casts on pointers.

use truefold_ir::{Detail, Flags, Opcode, Operation, Predicate, Type};

use super::object::provenance;
use super::{Machine, NO_OBJECT, Run, WILD, unsupported};
use crate::meaning::{Kind, Lane, compare};
use crate::term::{Op, Shape, Term, Terms};

/// The most provenances that a pointer which is made from an integer is known to have.
const MAX_EXPOSED: usize = 4;

/// Whether a pointer with the second provenance may stand for one with the first.
fn provenance_refines<'t>(source: Term<'t>, target: Term<'t>) -> Term<'t> {
    let is = |object: Term<'t>, id| object.eq(object.terms().int(64, id));
    source.eq(target)
        | is(target, WILD)
        | is(source, NO_OBJECT)
        | ((is(source, WILD) | is(target, NO_OBJECT)) & source.terms().bool(false).loose())
}

/// Whether the second scalar may stand for the first.
pub fn refines<'t>(source: Lane<'t>, target: Lane<'t>) -> Term<'t> {
    let same_object = match (source.kind, target.kind) {
        (Kind::Pointer(first), Kind::Pointer(second)) if first != second => {
            source.bits.is_zero() | provenance_refines(first, second)
        }
        _ => source.bits.terms().bool(true),
    };
    if source == target { same_object } else { source.is_refined_by(target.poisoned_if(!same_object)) }
}

/// The same for two lists of scalars, of any types.
pub fn all_refine<'t>(terms: &'t Terms, source: &[Lane<'t>], target: &[Lane<'t>]) -> Term<'t> {
    let width = |lane: &Lane<'t>| lane.bits.width();
    match source.iter().map(width).eq(target.iter().map(width)) {
        true => terms.all(source.iter().zip(target).map(|(&a, &b)| refines(a, b))),
        false => terms.bool(false),
    }
}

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
        if !how.predicate.is_equality() && provenance(a) != provenance(b) {
            [a, b].into_iter().for_each(|lane| self.show(provenance(lane), None));
        }
        if !how.predicate.is_equality() || !has_private || a.bits.is_false() || b.bits.is_false() {
            return result;
        }
        // A local can be placed so that it equals no pointer to anything else.
        let equal = a.bits.eq(b.bits) & (provenance(a).eq(provenance(b)) | self.presumably());
        result.with_bits(if how.predicate == Predicate::Eq { equal } else { !equal })
    }

    /// A pointer that is made from an integer.
    fn pointer_from(&self, address: Term<'t>, poison: Term<'t>) -> Lane<'t> {
        Lane { bits: address, poison, kind: Kind::Pointer(self.terms.int(64, WILD)) }
    }

    /// Lets pointers that are made from integers reach the object of this one.
    fn expose(&mut self, pointer: Lane<'t>) {
        let id = provenance(pointer);
        self.escape(id, self.presumably());
        let is_object = id.op() != Op::Ite && !matches!(id.small_value(), Some(WILD | NO_OBJECT));
        let exposed = &mut self.objects.exposed;
        if is_object && !self.setup.is_program && exposed.len() < MAX_EXPOSED && !exposed.contains(&id) {
            exposed.push(id);
        }
    }

    pub(super) fn cast_pointer(&mut self, opcode: Opcode, from: Type, to: Type, value: Lane<'t>) -> Lane<'t> {
        let bits = value.bits.resize(self.width(to), false);
        match opcode {
            Opcode::IntToPtr => self.pointer_from(bits, value.poison),
            Opcode::AddrSpaceCast if self.setup.is_program => Lane { bits, ..value },
            Opcode::AddrSpaceCast => {
                self.escape(provenance(value), self.presumably());
                let bits = self.terms.input(("cast", from, to), Shape::Pointer, bits.width(), &[value.bits]);
                self.pointer_from(bits.loose(), value.poison)
            }
            _ => {
                self.show(provenance(value), None);
                if opcode == Opcode::PtrToInt {
                    self.expose(value);
                }
                Lane::int(bits).poisoned_if(value.poison)
            }
        }
    }
}
