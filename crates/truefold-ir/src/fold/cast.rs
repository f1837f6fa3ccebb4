//! Casts.

use super::{Consts, Folder, address};
use crate::eval::{self, Scalar};
use crate::{Const, ConstKind, DenormalKind, Flags, FloatFormat, Int, Opcode, Operation, Type};

impl Folder<'_> {
    pub(super) fn cast(self, opcode: Opcode, value: Const, to: Type) -> Option<Const> {
        let (ctx, from) = (self.ctx, self.ty(value));
        let spreads = matches!(opcode, Opcode::ZExt | Opcode::SExt | Opcode::UIToFP | Opcode::SIToFP | Opcode::FPExt);
        let same_lanes = ctx.with_scalar_type(from, Type::I1) == ctx.with_scalar_type(to, Type::I1);
        let folded = match ctx.const_kind(value) {
            _ if from == to => Some(value),
            ConstKind::Poison => Some(ctx.poison(to)),
            ConstKind::Undef => Some(if spreads { ctx.zero(to) } else { ctx.undef(to) }),
            _ if ctx.is_zero(value) && opcode != Opcode::AddrSpaceCast && to != Type::X86_AMX => Some(ctx.zero(to)),
            ConstKind::Expr(inner) if inner.op.opcode.is_cast() => {
                self.cast_pair(inner.op.opcode, inner.operands[0], from, opcode, to)
            }
            _ if !same_lanes => self.regroup(value, to),
            _ if to.is_vector() => self.lanewise(to, &[value], |to, lane| self.cast(opcode, lane[0], to)),
            ConstKind::Expr(_) if self.uses_layout && matches!(opcode, Opcode::PtrToInt | Opcode::PtrToAddr) => {
                self.absolute_address(value).and_then(|int| self.resize(int, to))
            }
            ConstKind::Float(float) if float.is_denormal() && self.may_flush(opcode) => None,
            _ if opcode == Opcode::BitCast && (is_double_double(from) || is_double_double(to)) => None,
            _ => self.scalar(value).and_then(|scalar| self.outcome(to, eval::cast(opcode, Flags::NONE, &scalar, to))),
        };
        let is_expression = opcode == Opcode::Trunc || opcode >= Opcode::PtrToInt;
        folded.or_else(|| is_expression.then(|| self.unfolded(Operation::new(opcode, to), &[value])))
    }

    fn may_flush(self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::FPExt | Opcode::FPTrunc) && self.mode.input != DenormalKind::Ieee
    }

    /// Zero-extends or truncates.
    pub(super) fn resize(self, int: Const, to: Type) -> Option<Const> {
        let grows = self.ctx.lane_width(self.ty(int)) < self.ctx.lane_width(to);
        self.cast(if grows { Opcode::ZExt } else { Opcode::Trunc }, int, to)
    }

    /// `second(first(value))`, where the first cast gives a `middle`.
    fn cast_pair(self, first: Opcode, value: Const, middle: Type, second: Opcode, to: Type) -> Option<Const> {
        let (ctx, from) = (self.ctx, self.ty(value));
        // The result is not folded further, so that a chain of casts costs no recursion.
        let direct = |opcode| if from == to { value } else { self.unfolded(Operation::new(opcode, to), &[value]) };
        match (first, second) {
            (Opcode::BitCast, Opcode::BitCast) if !matches!(ctx.const_kind(value), ConstKind::Expr(_)) => {
                self.cast(first, value, to)
            }
            (Opcode::BitCast, Opcode::BitCast) | (Opcode::AddrSpaceCast, Opcode::AddrSpaceCast) => Some(direct(first)),
            (Opcode::Trunc | Opcode::PtrToInt, Opcode::Trunc) => Some(direct(first)),
            _ if !self.uses_layout => None,
            (Opcode::IntToPtr, Opcode::PtrToInt | Opcode::PtrToAddr) => {
                let kept = ctx.pointer_width(middle).min(ctx.lane_width(to)?);
                self.resize(self.resize(value, ctx.with_scalar_type(from, Type::int(kept)))?, to)
            }
            // `inttoptr (ptrtoint p)` stays: it may reach any object whose address was exposed, and `p` only its own.
            _ => None,
        }
    }

    /// The integer that a pointer is, if it is an offset from null.
    fn absolute_address(self, pointer: Const) -> Option<Const> {
        let place = address(self.ctx, pointer);
        self.ctx.is_zero(place.base).then(|| self.ctx.int(self.ctx.index_type(self.ty(pointer)), place.offset))
    }

    /// A `bitcast` that changes the number of lanes.
    fn regroup(self, value: Const, to: Type) -> Option<Const> {
        let (ctx, lane_type) = (self.ctx, self.ctx.scalar_type(to));
        if is_double_double(lane_type) || is_double_double(ctx.scalar_type(self.ty(value))) {
            return None;
        }
        let width = lane_type.int_width().or(lane_type.float_format().map(FloatFormat::width))?;
        if self.scalar(value).is_some_and(|scalar| scalar.bits().is_all_ones()) {
            return self.outcome(to, Ok(Scalar::from_bits(lane_type, Int::all_ones(width))));
        }
        let count = |ty: Type| if ty.is_vector() { ctx.fixed_lanes(ty) } else { Some(1) };
        let (old_count, new_count) = (count(self.ty(value))?, count(to)?);
        if !self.uses_layout && !self.ty(value).is_vector() && self.scalar(value).is_some() && new_count > 1 {
            let vector = ctx.splat(ctx.vector_type(self.ty(value), 1), value)?;
            return Some(self.unfolded(Operation::new(Opcode::BitCast, to), &[vector]));
        }
        if !self.uses_layout || u64::from(new_count) * u64::from(width) > 1 << 16 {
            return None;
        }
        // Lanes are numbered from the low end, so on a big-endian target both lists are reversed.
        let place = |index: u32, count: u32| if ctx.layout().big_endian { count - 1 - index } else { index };
        let old = |index| {
            if self.ty(value).is_vector() { ctx.member(value, place(index, old_count).into()) } else { Some(value) }
        };
        let old: Consts = (0..old_count).map(old).collect::<Option<_>>()?;
        let old_width = new_count * width / old_count;
        let lane = |index| self.bits_of_lanes(&old, old_width, place(index, new_count) * width, lane_type, width);
        let lanes: Consts = (0..new_count).map(lane).collect::<Option<_>>()?;
        Some(if to.is_vector() { ctx.aggregate(to, &lanes) } else { lanes[0] })
    }

    /// The number of type `ty` in the `width` bits from `start` of lanes that are laid end to end.
    fn bits_of_lanes(self, lanes: &[Const], lane_width: u32, start: u32, ty: Type, width: u32) -> Option<Const> {
        let first = start / lane_width;
        let covered = &lanes[first as usize..=((start + width - 1) / lane_width) as usize];
        if covered.iter().all(|&lane| self.ctx.is_undef_or_poison(lane)) {
            let is_poison = covered.iter().any(|&lane| self.ctx.is_poison(lane));
            return Some(if is_poison { self.ctx.poison(ty) } else { self.ctx.undef(ty) });
        }
        let mut bits = Int::zero(lane_width * covered.len() as u32);
        for (index, &lane) in (0..).zip(covered).filter(|&(_, &lane)| !self.ctx.is_undef_or_poison(lane)) {
            bits = self.scalar(lane)?.bits().zext(bits.width()).shl(index * lane_width) | bits;
        }
        self.outcome(ty, Ok(Scalar::from_bits(ty, bits.extract(start - first * lane_width, width))))
    }
}

/// The order of a `ppc_fp128`'s halves in an integer depends on the byte order.
pub(super) fn is_double_double(ty: Type) -> bool {
    ty.float_format() == Some(FloatFormat::PpcDoubleDouble)
}
