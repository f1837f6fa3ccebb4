//! Taking vectors and aggregates apart, and putting them together.

use super::{Consts, Folder};
use crate::{Const, ConstKind, Detail, Opcode, Operation};

impl Folder<'_> {
    /// A uniform constant with more members is not spelled out to change one.
    const MAX_MEMBERS: u64 = 1 << 16;

    pub(super) fn rearrange(self, op: &Operation, operands: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        match (op.opcode, operands, op.detail) {
            (Opcode::ExtractElement, &[vector, index], _) => self.extract_element(op, vector, index),
            (Opcode::InsertElement, &[vector, lane, index], _) => match ctx.as_int(index) {
                _ if ctx.is_undef_or_poison(index) => Some(ctx.poison(op.ty)),
                _ if ctx.is_zero(vector) && ctx.is_zero(lane) => Some(vector),
                Some(index) if index.clamped(u32::MAX) >= ctx.fixed_lanes(op.ty)? => Some(ctx.poison(op.ty)),
                index => self.with_member(vector, index?.clamped(u32::MAX), lane),
            },
            (Opcode::ShuffleVector, &[first, second, mask], _) => self.shuffle(op, first, second, mask),
            (Opcode::ExtractValue, &[whole], Detail::Indices(path)) => {
                ctx.indices(path).iter().try_fold(whole, |part, &index| ctx.member(part, index.into()))
            }
            (Opcode::InsertValue, &[whole, member], Detail::Indices(path)) => {
                let (path, mut enclosing) = (ctx.indices(path), Consts::new());
                path.iter().try_fold(whole, |part, &index| {
                    enclosing.push(part);
                    ctx.member(part, index.into())
                })?;
                enclosing.iter().zip(path).try_rfold(member, |new, (&part, &index)| self.with_member(part, index, new))
            }
            _ => None,
        }
    }

    fn with_member(self, whole: Const, index: u32, new: Const) -> Option<Const> {
        let (ctx, ty) = (self.ctx, self.ty(whole));
        let limit = if self.uses_layout { super::MAX_INSERTED_INTO } else { Self::MAX_MEMBERS };
        let count = ctx.member_count(ty).or(ctx.fixed_lanes(ty).map(u64::from)).filter(|&count| count <= limit)?;
        let member = |at| if at == u64::from(index) { Some(new) } else { ctx.member(whole, at) };
        Some(ctx.aggregate(ty, &(0..count).map(member).collect::<Option<Consts>>()?))
    }

    fn extract_element(self, op: &Operation, vector: Const, index: Const) -> Option<Const> {
        let ctx = self.ctx;
        if ctx.is_poison(vector) || ctx.is_undef_or_poison(index) {
            return Some(ctx.poison(op.ty));
        }
        if ctx.is_undef(vector) {
            return Some(ctx.undef(op.ty));
        }
        let (index, shape) = (ctx.as_int(index)?.clamped(u32::MAX), ctx.as_vector(self.ty(vector))?);
        if index >= shape.lanes {
            return (!shape.scalable).then(|| ctx.poison(op.ty));
        }
        ctx.member(vector, index.into()).or_else(|| ctx.splat_value(vector))
    }

    fn shuffle(self, op: &Operation, first: Const, second: Const, mask: Const) -> Option<Const> {
        let ctx = self.ctx;
        if ctx.is_undef_or_poison(mask) {
            return Some(ctx.poison(op.ty));
        }
        if ctx.is_zero(mask) {
            let inserted = self.expr(first, Opcode::InsertElement).filter(|insert| ctx.is_zero(insert.operands[2]));
            let lane = ctx.member(first, 0).or(inserted.map(|insert| insert.operands[1]))?;
            let is_plain = !matches!(ctx.const_kind(lane), ConstKind::Global(_) | ConstKind::Expr(_));
            return ctx.splat(op.ty, lane).filter(|_| is_plain || ctx.fixed_lanes(op.ty).is_some());
        }
        let count = u64::from(ctx.fixed_lanes(self.ty(first))?);
        let lane = |at: u32| match ctx.as_int(ctx.member(mask, at.into())?).and_then(|index| index.to_u64()) {
            Some(index) if index < count => ctx.member(first, index),
            Some(index) => ctx.member(second, index - count),
            // Readers make what LLVM's do, which is less than they may.
            None if !self.uses_layout => Some(ctx.undef(ctx.scalar_type(op.ty))),
            None => Some(ctx.poison(ctx.scalar_type(op.ty))),
        };
        Some(ctx.aggregate(op.ty, &(0..ctx.fixed_lanes(op.ty)?).map(lane).collect::<Option<Consts>>()?))
    }
}
