//! Operators with two operands, and `select`.

use super::{Folder, address};
use crate::{Const, ConstKind, Flags, Float, Int, Opcode, Operation, Type, eval};

impl Folder<'_> {
    pub(super) fn binary(self, op: &Operation, a: Const, b: Const) -> Option<Const> {
        if let (Some(x), Some(y)) = (self.ctx.as_int(a), self.ctx.as_int(b)) {
            return self.outcome(op.ty, eval::int_binary(op.opcode, Flags::NONE, x, y).map(Into::into));
        }
        let lanes =
            self.lanewise(op.ty, &[a, b], |ty, lane| self.binary_lane(Operation { ty, ..*op }, lane[0], lane[1]));
        lanes.or_else(|| self.symbolic(*op, a, b))
    }

    fn binary_lane(self, op: Operation, a: Const, b: Const) -> Option<Const> {
        let ctx = self.ctx;
        if ctx.is_poison(a) || ctx.is_poison(b) {
            return Some(ctx.poison(op.ty));
        }
        match (self.scalar(a), self.scalar(b)) {
            (Some(x), Some(y)) => {
                self.outcome(op.ty, eval::operation(&op.with_flags(Flags::NONE), op.ty, self.mode, &[x, y]))
            }
            _ if ctx.is_undef(a) || ctx.is_undef(b) => Some(self.with_undef(op, a, b)),
            _ => self.symbolic(op, a, b),
        }
    }

    /// Each `undef` may be chosen, and the result stays `undef` only if some choice gives any value at all.
    fn with_undef(self, op: Operation, a: Const, b: Const) -> Const {
        let (ctx, ty) = (self.ctx, op.ty);
        let (other, undef) = if ctx.is_undef(a) { (b, a) } else { (a, b) };
        if let Some(format) = ty.float_format() {
            let zero = Float::zero(format).with_sign(op.opcode == Opcode::FAdd || b == undef);
            let keeps_or_negates =
                matches!(op.opcode, Opcode::FAdd | Opcode::FSub) && ctx.as_float(other) == Some(zero);
            return if a == b || keeps_or_negates { undef } else { ctx.float(ty, Float::nan(format)) };
        }
        let is = |test: fn(&Int) -> bool| ctx.as_int(other).is_some_and(test);
        match op.opcode {
            Opcode::Xor if a == b => ctx.zero(ty),
            Opcode::Add | Opcode::Sub | Opcode::Xor => undef,
            Opcode::And | Opcode::Or | Opcode::Mul if a == b => undef,
            Opcode::And if is(Int::is_all_ones) => undef,
            Opcode::Mul if is(|factor| factor.bit(0)) => undef,
            Opcode::Or if is(Int::is_zero) => undef,
            Opcode::Or => ctx.small_int(ty, -1),
            Opcode::And | Opcode::Mul => ctx.zero(ty),
            opcode if b == undef || opcode.is_int_division() && is(Int::is_zero) => ctx.poison(ty),
            Opcode::UDiv | Opcode::SDiv if is(Int::is_one) => undef,
            opcode if opcode.is_shift() && is(Int::is_zero) => undef,
            _ => ctx.zero(ty),
        }
    }

    /// An integer operator of which an operand is an expression.
    fn symbolic(self, op: Operation, a: Const, b: Const) -> Option<Const> {
        let (ctx, ty) = (self.ctx, op.ty);
        if !op.opcode.is_int_binary() {
            return None;
        }
        if op.opcode.is_commutative() && ctx.as_int(a).is_some() && ctx.as_int(b).is_none() {
            return self.symbolic(op.with_flags(Flags::NONE), b, a);
        }
        if let Some(right) = ctx.as_int(b) {
            match op.opcode {
                Opcode::Mul | Opcode::And if right.is_zero() => return Some(b),
                opcode if right.is_zero() => return Some(if opcode.is_int_division() { ctx.poison(ty) } else { a }),
                Opcode::Mul | Opcode::UDiv | Opcode::SDiv if right.is_one() => return Some(a),
                Opcode::URem | Opcode::SRem if right.is_one() => return Some(ctx.zero(ty)),
                Opcode::And | Opcode::Or if right.is_all_ones() => {
                    return Some(if op.opcode == Opcode::Or { b } else { a });
                }
                Opcode::And => return self.masked_address(a, right),
                _ => {}
            }
        }
        let plain = op.with_flags(Flags::NONE);
        match op.opcode {
            Opcode::Add | Opcode::Sub if ty == Type::I1 => self.symbolic(Operation::new(Opcode::Xor, ty), a, b),
            Opcode::Sub => self.distance(a, b).or_else(|| Some(self.unfolded(op, &[a, b]))),
            Opcode::Add | Opcode::Xor => match self.expr(a, op.opcode).map(|inner| &inner.operands[..]) {
                Some(&[base, first]) if ctx.as_int(first).and(ctx.as_int(b)).is_some() => {
                    Some(self.unless_identity(plain, base, self.binary(&plain, first, b)?))
                }
                _ => Some(self.unfolded(op, &[a, b])),
            },
            _ => None,
        }
    }

    fn unless_identity(self, op: Operation, base: Const, amount: Const) -> Const {
        if self.ctx.is_zero(amount) { base } else { self.unfolded(op, &[base, amount]) }
    }

    /// The pointer that an integer was made from.
    fn pointer_of(self, int: Const) -> Option<Const> {
        let cast = self.expr(int, Opcode::PtrToInt).or_else(|| self.expr(int, Opcode::PtrToAddr))?;
        (self.uses_layout && self.ty(int).is_int()).then_some(cast.operands[0])
    }

    /// The difference of two addresses in one global.
    fn distance(self, a: Const, b: Const) -> Option<Const> {
        let (to, from) = (address(self.ctx, self.pointer_of(a)?), address(self.ctx, self.pointer_of(b)?));
        let width = self.ty(a).int_width()?;
        let wraps_alike = width <= to.offset.width() || to.in_bounds && from.in_bounds;
        (to.base == from.base && wraps_alike).then(|| self.ctx.int(self.ty(a), (to.offset - from.offset).sext(width)))
    }

    /// An address under a mask that its global's alignment settles, or makes needless.
    fn masked_address(self, int: Const, mask: &Int) -> Option<Const> {
        let place = address(self.ctx, self.pointer_of(int)?);
        let known = self.ctx.global_alignment(self.ctx.as_global(place.base)?).log2().min(place.offset.width());
        let low = place.offset.zext(mask.width()) & Int::low_bits(mask.width(), known);
        if mask.active_bits() <= known {
            return Some(self.ctx.int(self.ty(int), low & mask));
        }
        ((!mask).active_bits() <= known && low.is_subset_of(mask)).then_some(int)
    }

    pub(super) fn select(self, ty: Type, condition: Const, yes: Const, no: Const) -> Option<Const> {
        let ctx = self.ctx;
        match ctx.const_kind(condition) {
            ConstKind::Int(truth) => Some(if truth.is_one() { yes } else { no }),
            ConstKind::Poison => Some(ctx.poison(ty)),
            ConstKind::Undef => Some(if ctx.is_undef_or_poison(yes) { yes } else { no }),
            _ if yes == no || ctx.is_poison(no) => Some(yes),
            ConstKind::Aggregate(_) => {
                self.lanewise(ty, &[condition, yes, no], |ty, lane| self.select(ty, lane[0], lane[1], lane[2]))
            }
            _ if ctx.is_poison(yes) || ctx.is_undef(yes) && ctx.is_well_defined(no) => Some(no),
            _ => (ctx.is_undef(no) && ctx.is_well_defined(yes)).then_some(yes),
        }
    }
}
