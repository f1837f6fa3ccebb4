//! What attributes and metadata promise of a value.

use truefold_ir::{Align, AttrKind, Attribute, Attrs, Flags, Inst, Int, MdKind};

use super::{Code, Lanes, Machine, Span};
use crate::meaning::{Kind, Lane, is_in};
use crate::term::{Key, Op, Term};

/// The flags of an instruction, with `afn` if `!fpmath` lets it be inexact.
pub(super) fn flags_of(Code { ctx, body }: Code<'_>, inst: Inst) -> Flags {
    body.flags(inst) | Flags::AFN.when(ctx.attachment(body.attachments(inst), MdKind::FPMATH).is_some())
}

/// The type-based and scoped alias metadata of an instruction, if it has any.
pub(super) fn alias_claims(Code { ctx, body }: Code<'_>, inst: Inst) -> Option<Key> {
    let claims =
        [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS].map(|kind| ctx.attachment(body.attachments(inst), kind));
    claims.iter().any(Option::is_some).then(|| Key::new(claims))
}

impl<'t> Machine<'t, '_> {
    /// A value that has passed a place with these attributes.
    pub(super) fn keep_attributes(&mut self, attrs: &Attrs, mut lanes: Lanes<'t>) -> Lanes<'t> {
        for lane in &mut lanes {
            for attribute in attrs.iter() {
                let broken = match attribute {
                    Attribute::Flag(AttrKind::NonNull) => lane.bits.is_zero(),
                    Attribute::Int(AttrKind::Align, _) if !attrs.has(AttrKind::ByVal) => {
                        !self.is_aligned(*lane, attrs.align().unwrap_or(Align::ONE))
                    }
                    Attribute::Int(AttrKind::NoFpClass, _) if let Some(broken) = is_in(*lane, attrs.no_fp_class()) => {
                        broken
                    }
                    Attribute::Range(start, end) => !lane.bits.in_range(start, end),
                    _ => continue,
                };
                *lane = lane.poisoned_if(broken);
            }
            self.require_dereferenceable(*lane, attrs.dereferenceable(), false);
            self.require_dereferenceable(*lane, attrs.dereferenceable_or_null(), true);
        }
        if attrs.has(AttrKind::NoUndef) {
            self.require_defined(&lanes, "a noundef value is poison or undef");
        }
        lanes
    }

    pub(super) fn require_dereferenceable(&mut self, pointer: Lane<'t>, size: u64, or_null: bool) {
        if size > 0 {
            let is_excused = self.terms.bool(or_null) & pointer.bits.is_zero() & !pointer.poison;
            self.require_access(
                Span { pointer, size: self.terms.int(64, size), align: Align::ONE },
                false,
                !is_excused,
            );
        }
    }

    /// `allocsize`: the result is null or has as many bytes as the product of the arguments at these positions.
    pub(super) fn keep_allocation_size(
        &mut self,
        (size, count): (u32, Option<u32>),
        args: &[Lanes<'t>],
        result: &[Lane<'t>],
    ) {
        let number = |position: u32| Some(args.get(position as usize)?.first()?.bits.resize(64, false));
        let size = number(size).zip(count.map_or(Some(self.terms.int(64, 1)), number));
        let (Some((size, count)), &[pointer @ Lane { kind: Kind::Pointer(_), .. }]) = (size, result) else { return };
        let span = Span { pointer, size: size * count, align: Align::ONE };
        let is_exempt =
            (pointer.bits.is_zero() & !pointer.poison) | span.size.is_zero() | size.overflows(Op::Mul, count, false);
        self.require_access(span, false, !is_exempt);
    }

    /// The result of an instruction, under its metadata.
    pub(super) fn keep_metadata(&mut self, code: Code<'_>, inst: Inst, mut lanes: Lanes<'t>) -> Lanes<'t> {
        let (ctx, attachments) = (self.ctx, code.body.attachments(inst));
        if attachments.is_empty() {
            return lanes;
        }
        let numbers = |kind| -> Option<Vec<&Int>> {
            ctx.node(ctx.attachment(attachments, kind)?)?
                .items()
                .map(|item| ctx.as_int(ctx.md_as_constant(item?)?))
                .collect()
        };
        let number = |kind| numbers(kind).and_then(|numbers| numbers.first()?.to_u64());
        for lane in &mut lanes {
            let mut broken: Vec<Term<'t>> = Vec::new();
            if let Some(bounds) = numbers(MdKind::RANGE) {
                broken.push(!self.terms.any(bounds.chunks_exact(2).map(|pair| lane.bits.in_range(pair[0], pair[1]))));
            }
            broken.extend(numbers(MdKind::NONNULL).map(|_| lane.bits.is_zero()));
            broken
                .extend(number(MdKind::ALIGN).and_then(Align::from_bytes).map(|align| !self.is_aligned(*lane, align)));
            *lane = lane.poisoned_if(self.terms.any(broken));
            self.require_dereferenceable(*lane, number(MdKind::DEREFERENCEABLE).unwrap_or(0), false);
            self.require_dereferenceable(*lane, number(MdKind::DEREFERENCEABLE_OR_NULL).unwrap_or(0), true);
        }
        if numbers(MdKind::INVARIANT_LOAD).is_some() && self.setup.program.is_none() {
            self.has_invariants = true;
            lanes.iter_mut().for_each(|lane| *lane = lane.with_bits(lane.bits.loose()));
        }
        if numbers(MdKind::NOUNDEF).is_some() {
            self.require_defined(&lanes, "a !noundef value is poison or undef");
        }
        lanes
    }
}
