//! What attributes and metadata promise of a value.

use truefold_ir::{Align, AttrKind, Attribute, Attrs, Flags, Inst, Int, MdKind, Type, Value};

use super::object::provenance;
use super::{Code, Lanes, Machine, Run, Span};
use crate::meaning::{Kind, Lane, is_in};
use crate::term::{Op, Term};

/// The flags of an instruction, with `afn` if `!fpmath` lets it be inexact.
pub(super) fn flags_of(Code { ctx, body }: Code<'_>, inst: Inst) -> Flags {
    body.flags(inst) | Flags::AFN.when(ctx.attachment(body.attachments(inst), MdKind::FPMATH).is_some())
}

impl<'t> Machine<'t, '_> {
    /// A value of this type that has passed a place with these attributes.
    pub(super) fn keep_attributes(&mut self, ty: Type, attrs: &Attrs, mut lanes: Lanes<'t>) -> Lanes<'t> {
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
            self.require_dereferenceable(ty, *lane, attrs.dereferenceable(), false);
            self.require_dereferenceable(ty, *lane, attrs.dereferenceable_or_null(), true);
        }
        if attrs.has(AttrKind::NoUndef) {
            self.require_defined(&lanes, "a noundef value is poison or undef");
        }
        lanes
    }

    /// An argument, as its function gets it.
    pub(super) fn keep_parameter(&mut self, code: Code<'_>, position: usize, lanes: Lanes<'t>) -> Run<Lanes<'t>> {
        let attrs = self.ctx.param_attrs(code.attrs(), position);
        let own_type = code.body.type_of(self.ctx, Value::arg(position));
        let lanes = self.keep_attributes(own_type, attrs, lanes);
        // What a callee is promised ends with it.
        self.note_lasting(attrs, &lanes, if self.depth == 0 { self.terms.bool(true) } else { !self.presumably() });
        let pointee = attrs.pointee_type().filter(|_| !attrs.has(AttrKind::ByVal) && self.depth == 0);
        let size = pointee.map_or(Ok(0), |ty| self.store_size(ty).or_else(|_| self.stride(ty)))?;
        lanes.iter().for_each(|&lane| self.require_dereferenceable(own_type, lane, size, false));
        if attrs.has(AttrKind::Writable) && self.depth == 0 {
            let size = self.terms.int(64, size.max(attrs.dereferenceable()).max(attrs.dereferenceable_or_null()));
            let span = Span { pointer: lanes[0], size, align: Align::ONE };
            self.note_right(span);
            // It stands for a store of what is there, to which the source must give the right.
            let was_writable = |it: &Self| it.ctx.param_attrs(it.code.attrs(), position).has(AttrKind::Writable);
            if self.source.as_deref().is_some_and(|source| !was_writable(source)) {
                let store = self.touch(span, true, !span.pointer.bits.is_zero());
                self.footprint.touches.push(store);
            }
        }
        Ok(lanes)
    }

    /// Notes that no callee frees what attributes call dereferenceable, if `condition` holds.
    pub(super) fn note_lasting(&mut self, attrs: &Attrs, lanes: &[Lane<'t>], condition: Term<'t>) {
        let lasts =
            attrs.dereferenceable() > 0 || attrs.dereferenceable_or_null() > 0 || attrs.pointee_type().is_some();
        let lanes = lanes.iter().filter(|_| lasts && !self.setup.is_program);
        self.objects.lasting.extend(lanes.map(|&lane| (provenance(lane), self.state.path & condition)));
    }

    /// Notes the function's attributes that let passes bend its arithmetic.
    pub(super) fn note_modes(&mut self) {
        let ctx = self.ctx;
        let is_lax = |(key, value)| ctx.bytes(key).ends_with(b"-fp-math") && ctx.bytes(value) == b"true";
        self.doubt_if(self.terms.bool(ctx.fn_attrs(self.code.attrs()).strings().any(is_lax) && self.has_floats()));
    }

    fn has_floats(&self) -> bool {
        self.code.body.all_insts().any(|inst| self.code.body.op(inst).allowed_flags(self.ctx).contains(Flags::FAST))
    }

    pub(super) fn require_dereferenceable(&mut self, ty: Type, pointer: Lane<'t>, size: u64, or_null: bool) {
        if size > 0 {
            let is_excused = self.terms.bool(or_null) & pointer.bits.is_zero() & !pointer.poison;
            let span = Span { pointer, size: self.terms.int(64, size), align: Align::ONE };
            self.in_space_of(ty, |machine| machine.require_access(span, false, !is_excused));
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
        let (ctx, ty, attachments) = (self.ctx, code.body.op(inst).ty, code.body.attachments(inst));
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
            self.require_dereferenceable(ty, *lane, number(MdKind::DEREFERENCEABLE).unwrap_or(0), false);
            self.require_dereferenceable(ty, *lane, number(MdKind::DEREFERENCEABLE_OR_NULL).unwrap_or(0), true);
            if number(MdKind::DEREFERENCEABLE).or(number(MdKind::DEREFERENCEABLE_OR_NULL)).is_some()
                && !self.setup.is_program
            {
                self.objects.lasting.push((provenance(*lane), self.state.path));
            }
        }
        if numbers(MdKind::INVARIANT_LOAD).is_some() && !self.setup.is_program {
            self.has_invariants = true;
            lanes.iter_mut().for_each(|lane| *lane = lane.with_bits(lane.bits.loose()));
        }
        if numbers(MdKind::NOUNDEF).is_some() {
            self.require_defined(&lanes, "a !noundef value is poison or undef");
        }
        lanes
    }
}
