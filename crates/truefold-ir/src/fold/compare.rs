//! Compares, of numbers and of addresses.

use super::{Address, Folder, address};
use crate::eval::{self, Scalar};
use crate::{Const, ConstKind, Flags, GlobalKind, Linkage, Opcode, Predicate, Type, UnnamedAddr};

impl Folder<'_> {
    pub(super) fn compare(self, predicate: Predicate, ty: Type, a: Const, b: Const) -> Option<Const> {
        if let (Some(x), Some(y)) = (self.ctx.as_int(a), self.ctx.as_int(b)) {
            return self.outcome(ty, eval::icmp(predicate, x, y).map(Scalar::from));
        }
        self.lanewise(ty, &[a, b], |_, lane| self.compare_lane(predicate, lane[0], lane[1]))
    }

    fn compare_lane(self, predicate: Predicate, a: Const, b: Const) -> Option<Const> {
        let ctx = self.ctx;
        let truth = match (ctx.const_kind(a), ctx.const_kind(b)) {
            _ if matches!(predicate, Predicate::FFalse | Predicate::FTrue) => predicate == Predicate::FTrue,
            (ConstKind::Poison, _) | (_, ConstKind::Poison) => return Some(ctx.poison(Type::I1)),
            (ConstKind::Undef, _) | (_, ConstKind::Undef) => match predicate.is_int() {
                true if predicate.is_equality() || a == b => return Some(ctx.undef(Type::I1)),
                true => predicate.holds_when_equal(),
                false => predicate.holds(None),
            },
            (ConstKind::Int(x), ConstKind::Int(y)) => eval::icmp(predicate, x, y).ok()?,
            (ConstKind::Float(x), ConstKind::Float(y)) => eval::fcmp(predicate, Flags::NONE, self.mode, *x, *y).ok()?,
            _ if !predicate.is_int() => return None,
            _ if a == b => predicate.holds_when_equal(),
            _ => self.compare_symbols(predicate, a, b).or_else(|| self.compare_symbols(predicate.swapped(), b, a))?,
        };
        Some(ctx.bool(truth))
    }

    fn compare_symbols(self, predicate: Predicate, a: Const, b: Const) -> Option<bool> {
        let ctx = self.ctx;
        if ctx.is_zero(b) && matches!(predicate, Predicate::Uge | Predicate::Ult) {
            return Some(predicate == Predicate::Uge);
        }
        if self.ty(a).is_int() {
            let pointer = |int| self.expr(int, Opcode::PtrToInt).map(|cast| cast.operands[0]);
            let left = pointer(a).filter(|&left| ctx.int_ptr_type(self.ty(left)) == self.ty(a))?;
            let right = if ctx.is_zero(b) { ctx.zero(self.ty(left)) } else { pointer(b)? };
            return self.compare_addresses(
                predicate,
                left,
                Some(right).filter(|&right| self.ty(right) == self.ty(left))?,
            );
        }
        let int_type = ctx.int_ptr_type(self.ty(a));
        let number = |pointer| ctx.as_int(self.cast(Opcode::PtrToInt, pointer, int_type)?);
        match (number(a), number(b)) {
            (Some(x), Some(y)) => eval::icmp(predicate, x, y).ok(),
            _ => self.compare_addresses(predicate, a, b),
        }
    }

    fn compare_addresses(self, predicate: Predicate, a: Const, b: Const) -> Option<bool> {
        let (left, right) = (address(self.ctx, a), address(self.ctx, b));
        if predicate.is_signed() {
            return None;
        }
        if left.base == right.base && (predicate.is_equality() || left.in_bounds && right.in_bounds) {
            return eval::icmp(predicate.with_signedness(true), &left.offset, &right.offset).ok();
        }
        if self.ctx.is_zero(b) && left.in_bounds && self.is_never_null(left.base) {
            return Some(predicate.outcomes() & Predicate::GREATER != 0);
        }
        let is_label = |constant| matches!(self.ctx.const_kind(constant), ConstKind::BlockAddress(..));
        let apart = self.has_own_address(&right) && (self.has_own_address(&left) || is_label(a));
        (apart && predicate.is_equality()).then_some(predicate == Predicate::Ne)
    }

    fn is_never_null(self, base: Const) -> bool {
        let exists = match self.ctx.const_kind(base) {
            ConstKind::Global(global) => {
                let data = self.ctx.global(*global);
                let is_absolute = data.metadata.iter().any(|&(kind, _)| kind == crate::MdKind::ABSOLUTE_SYMBOL);
                data.linkage != Linkage::ExternWeak && !matches!(data.kind, GlobalKind::Alias(_)) && !is_absolute
            }
            kind => matches!(kind, ConstKind::BlockAddress(..)),
        };
        exists && self.ty(base).address_space() == Some(0)
    }

    /// Whether an address lies in a global that can be neither replaced by another nor merged with one.
    fn has_own_address(self, place: &Address) -> bool {
        let Some(global) = self.ctx.as_global(place.base) else { return false };
        let data = self.ctx.global(global);
        let inside = place.is_inside_global(self.ctx, false) || data.function().is_some() && place.offset.is_zero();
        inside && !self.ctx.is_interposable(global) && data.unnamed_addr != Some(UnnamedAddr::Global)
    }
}
