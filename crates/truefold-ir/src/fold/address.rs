//! Constant addresses: a base and an offset in bytes.

use super::Folder;
use crate::{
    Align, Const, ConstExpr, ConstKind, Context, Detail, Flags, Global, GlobalKind, Int, Linkage, Opcode, Operation,
    Type, Value,
};

/// A constant pointer, taken apart.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Address {
    /// What is left when no more constant offsets can be taken off.
    pub base: Const,
    /// The offset in bytes, as wide as an index.
    pub offset: Int,
    /// Whether every step was `inbounds`.
    pub in_bounds: bool,
}

/// Takes a constant pointer apart.
pub fn address(ctx: &Context, pointer: Const) -> Address {
    let width = ctx.index_width(ctx.const_type(pointer));
    let mut place = Address { base: pointer, offset: Int::zero(width), in_bounds: true };
    while let Some((gep, offset)) = constant_step(ctx, place.base) {
        let in_bounds = place.in_bounds && gep.op.flags.contains(Flags::INBOUNDS);
        place = Address { base: gep.operands[0], offset: place.offset + offset, in_bounds };
    }
    place
}

/// A `getelementptr` expression that adds a constant to one pointer, and that constant.
fn constant_step(ctx: &Context, pointer: Const) -> Option<(&ConstExpr, Int)> {
    let ConstKind::Expr(gep) = ctx.const_kind(pointer) else { return None };
    Some((gep, offset_of(ctx, &gep.op, gep.operands.get(1..)?)?))
}

/// The bytes that a `getelementptr` of one pointer adds, if its indices are plain numbers.
fn offset_of(ctx: &Context, op: &Operation, indices: &[Const]) -> Option<Int> {
    let (Detail::Gep(source), true) = (op.detail, op.ty.is_ptr()) else { return None };
    let indices: smallvec::SmallVec<[Value; 4]> = indices.iter().map(|&index| index.into()).collect();
    Some(Int::signed(ctx.index_width(op.ty), ctx.constant_gep_offset(op.ty, source, &indices)?))
}

impl Address {
    /// Whether it points into a global variable that is sure to exist, or with `or_end` just past it.
    pub fn is_inside_global(&self, ctx: &Context, or_end: bool) -> bool {
        let size = ctx.as_global(self.base).and_then(|global| ctx.global_size(global));
        size.zip(self.offset.to_u64()).is_some_and(|(size, offset)| offset < size || or_end && offset == size)
    }
}

impl Context {
    /// The bytes that a global variable is sure to have, unless it may be absent.
    pub fn global_size(&self, global: Global) -> Option<u64> {
        let data = self.global(global);
        data.variable().filter(|_| data.linkage != Linkage::ExternWeak).and_then(|_| self.store_size(data.ty))
    }

    /// The alignment that a global's address is sure to have.
    pub fn global_alignment(&self, global: Global) -> Align {
        let (data, one) = (self.global(global), Align::ONE);
        match &data.kind {
            GlobalKind::Function(_) => self.layout().function_pointer_align.map_or(one, |pointers| {
                pointers.align.max(data.align.filter(|_| pointers.follows_function).unwrap_or(one))
            }),
            GlobalKind::Variable(_) => {
                data.align.or_else(|| self.type_layout(data.ty).map(|layout| layout.abi)).unwrap_or(one)
            }
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => one,
        }
    }
}

impl Folder<'_> {
    pub(super) fn gep(self, op: &Operation, operands: &[Const], in_range: Option<(Int, Int)>) -> Option<Const> {
        let (ctx, (&base, indices)) = (self.ctx, operands.split_first()?);
        if ctx.is_poison(base) || self.uses_layout && indices.iter().any(|&index| ctx.is_poison(index)) {
            return Some(ctx.poison(op.ty));
        }
        if ctx.is_undef(base) {
            return Some(ctx.undef(op.ty));
        }
        if in_range.is_none() && indices.iter().all(|&index| ctx.is_zero(index) || ctx.is_undef_or_poison(index)) {
            return if self.ty(base) == op.ty { Some(base) } else { ctx.splat(op.ty, base) };
        }
        if !self.uses_layout || matches!(op.detail, Detail::Gep(source) if ctx.is_scalable(source)) {
            return None;
        }
        Some(match offset_of(ctx, op, indices) {
            Some(offset) => self.byte_offset(base, offset, op.flags, in_range),
            None => {
                let mut expr = ConstExpr { op: *op, operands: operands.into(), in_range };
                self.spread_indices(&mut expr);
                ctx.constant(op.ty, ConstKind::Expr(Box::new(expr)))
            }
        })
    }

    /// Gives a `getelementptr` of many addresses a vector for each index, but a scalar for each field.
    pub(super) fn spread_indices(self, expr: &mut ConstExpr) {
        let (ctx, ty) = (self.ctx, expr.op.ty);
        let (Detail::Gep(source), true) = (expr.op.detail, ty.is_vector()) else { return };
        let mut outer: Option<Type> = None;
        for index in &mut expr.operands[1..] {
            let is_field = outer.is_some_and(Type::is_struct);
            *index = match (is_field, self.ty(*index).is_vector()) {
                (true, true) => ctx.splat_value(*index),
                (false, false) => ctx.splat(ctx.with_scalar_type(ty, self.ty(*index)), *index),
                _ => None,
            }
            .unwrap_or(*index);
            let step = ctx.as_int(*index).filter(|_| is_field).map_or(0, Int::low_word);
            outer = outer.map_or(Some(source), |outer| ctx.member_type(outer, step));
        }
    }

    /// The canonical form of an address: one `getelementptr` of `i8`, with all the flags that are sure to hold.
    fn byte_offset(self, mut base: Const, mut offset: Int, mut flags: Flags, in_range: Option<(Int, Int)>) -> Const {
        let (ctx, ty, width) = (self.ctx, self.ty(base), offset.width());
        let mut in_range = in_range.map(|(low, high)| (low.sext(width), high.sext(width)));
        while let Some((inner, step)) = constant_step(ctx, base) {
            let inner_range =
                inner.in_range.as_ref().map(|(low, high)| (low.sext(width) - &offset, high.sext(width) - &offset));
            let (sum, overflow) = offset.sadd_overflow(&step);
            flags &= inner.op.flags;
            if overflow && !flags.contains(Flags::INBOUNDS) {
                flags -= Flags::NUSW;
            }
            (base, offset, in_range) = (inner.operands[0], sum, in_range.or(inner_range));
        }
        let number = self.expr(base, Opcode::IntToPtr).and_then(|cast| ctx.as_int(cast.operands[0]));
        let is_integral = ty.address_space().is_some_and(|space| !ctx.layout().is_non_integral(space));
        if (number.is_some() || ctx.is_zero(base)) && is_integral && width == ctx.pointer_width(ty) {
            let sum = ctx.int(Type::int(width), number.map_or(offset.clone(), |number| number.zext(width) + &offset));
            return self.cast(Opcode::IntToPtr, sum, ty).expect("inttoptr is an expression");
        }
        if offset.is_zero() && in_range.is_none() {
            return base;
        }
        let place = Address { base, offset, in_bounds: false };
        flags |= (Flags::INBOUNDS | Flags::NUSW).when(!place.offset.is_negative() && place.is_inside_global(ctx, true));
        flags |= Flags::NUW.when(flags.contains(Flags::NUSW) && !place.offset.is_negative());
        let op = Operation::new(Opcode::GetElementPtr, ty).with_flags(flags).with_detail(Detail::Gep(Type::I8));
        let operands = [base, ctx.int(Type::int(width), place.offset)].into();
        ctx.constant(ty, ConstKind::Expr(Box::new(ConstExpr { op, operands, in_range })))
    }
}
