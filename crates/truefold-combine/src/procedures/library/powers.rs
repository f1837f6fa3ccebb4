//! `pow` and `exp2` with a special base or exponent.

use truefold_ir::{Flags, Float, FpClass, Inst, Intrinsic, Opcode, Predicate, Rounding, Type, Value};
use truefold_transform::require;

use super::{LibraryCall, functions};

impl LibraryCall<'_, '_, '_> {
    /// A constant that a `double` holds exactly.
    fn as_number(&self, value: Value) -> Option<f64> {
        self.ctx
            .as_float(value)
            .filter(|float| Float::from_f64(float.format(), float.to_f64()).bits() == float.bits())
            .map(Float::to_f64)
    }

    /// The base, as a value that can be used twice. C does not allow an indeterminate argument.
    fn pinned_base(&mut self) -> Value {
        let base = self.args[0];
        if !self.is_intrinsic() || self.cx.facts.is_not_undef(self.cx.ed, base, self.inst) {
            base
        } else {
            self.build().freeze(base)
        }
    }

    pub fn power(&mut self) -> Option<Value> {
        let (like, base, exponent, one) = (self.inst, self.args[0], self.args[1], self.float(1.0));
        if self.as_number(base) == Some(1.0) {
            return Some(one);
        }
        if let Some(exponential) = self.power_of_exponential().or_else(|| self.power_of_constant()) {
            return Some(exponential);
        }
        match self.as_number(exponent) {
            Some(0.0) => Some(one),
            Some(1.0) => Some(base),
            Some(-1.0)
                if self.stays_in_range(base) && (self.may_lose_errno(like) || self.is_never(base, FpClass::ZERO)) =>
            {
                Some(self.build().fdiv(like, one, base))
            }
            Some(2.0) if self.stays_in_range(base) => {
                let base = self.pinned_base();
                Some(self.build().fmul(like, base, base))
            }
            Some(0.5) => self.root(),
            Some(-0.5) if self.flags().intersects(Flags::AFN | Flags::REASSOC) && self.may_lose_errno(like) => {
                let root = self.root()?;
                Some(self.build().fdiv(like, one, root))
            }
            _ => self.flags().contains(Flags::AFN).then(|| self.integer_power())?,
        }
    }

    /// Whether no range error is lost if the square or the reciprocal of the base is computed in place. There is none
    /// if the base was converted from a type with less than half the range.
    fn stays_in_range(&self, base: Value) -> bool {
        let (ctx, ed) = (self.ctx, &*self.cx.ed);
        let is_narrow = |cast: Inst| {
            let from = || ed.ty(ed.operand(cast, 0));
            match ed.opcode(cast) {
                Opcode::FPExt => from() == Type::HALF || self.ty != Type::FLOAT && from() == Type::FLOAT,
                Opcode::SIToFP | Opcode::UIToFP => {
                    ctx.lane_width(from()) <= Some(if self.ty == Type::FLOAT { 32 } else { 128 })
                }
                _ => false,
            }
        };
        self.may_lose_errno(self.inst) || base.as_inst().is_some_and(is_narrow)
    }

    fn power_of_exponential(&mut self) -> Option<Value> {
        let (inner, _) = self.inner_call(0, Flags::FAST).filter(|(_, name)| matches!(*name, "exp" | "exp2"))?;
        let (like, first, second) = (self.inst, self.cx.ed.arguments(inner)[0], self.args[1]);
        let product = self.build().fmul(like, first, second);
        Some(self.in_stead_of(inner, product))
    }

    fn power_of_constant(&mut self) -> Option<Value> {
        let (like, exponent) = (self.inst, self.args[1]);
        let base = self.as_number(self.args[0]).filter(|base| base.is_normal() && *base > 0.0)?;
        let exists = |this: &Self, name| functions::has_math(this.cx.ed, name, this.ty) && this.can_apply(name);
        if let Some(scaled) = (base == 2.0).then(|| self.power_of_two(exponent)).flatten() {
            return Some(scaled);
        }
        if base == 10.0 && exists(self, "exp10") {
            return self.apply("exp10", &[exponent]);
        }
        let base = self.ctx.as_float(self.args[0])?;
        let whole = base.exact_inverse().and_then(|_| base.exponent());
        // The product with the exponent is exact only if the logarithm is itself a power of two.
        // If it overflows, `exp2` of an infinity is no error.
        let is_exact = |log: &i32| match log.unsigned_abs() {
            1 => true,
            size => size.is_power_of_two() && self.is_pure() || self.flags().contains(Flags::AFN),
        };
        let log = match whole.filter(is_exact) {
            Some(log) if exists(self, "exp2") => self.float(log.into()),
            _ if self.flags().contains(Flags::AFN | Flags::NNAN) && self.can_apply("exp2") => {
                self.ctx.float(self.ty, truefold_ir::eval::library_call(b"log2", &[base])?).into()
            }
            _ => return None,
        };
        let scaled = self.build().fmul(like, exponent, log);
        self.apply("exp2", &[scaled])
    }

    /// The integer that a float is converted from, if the target's `int` holds it, and whether it is signed.
    fn converted_integer(&self, float: Value) -> Option<(Value, bool)> {
        let (ed, cast) = (&*self.cx.ed, float.as_inst()?);
        require(matches!(ed.opcode(cast), Opcode::SIToFP | Opcode::UIToFP))?;
        let (integer, signed) =
            (ed.operand(cast, 0), ed.opcode(cast) == Opcode::SIToFP || ed.flags(cast).contains(Flags::NNEG));
        let needed = self.ctx.lane_width(ed.ty(integer))? + u32::from(!signed);
        (needed <= functions::int_type(self.ctx).int_width()?).then_some((integer, ed.opcode(cast) == Opcode::SIToFP))
    }

    fn as_int_exponent(&mut self, (integer, signed): (Value, bool)) -> Value {
        let ty = self.ctx.with_scalar_type(self.cx.ed.ty(integer), functions::int_type(self.ctx));
        self.build().resize(integer, ty, signed)
    }

    /// Two to the power of an integer only sets the exponent.
    pub fn power_of_two(&mut self, exponent: Value) -> Option<Value> {
        let integer = self.converted_integer(exponent).filter(|_| self.can_apply("ldexp"))?;
        let args = [self.float(1.0), self.as_int_exponent(integer)];
        self.apply("ldexp", &args)
    }

    /// The power one half, which differs from `sqrt` for negative zero and negative infinity.
    fn root(&mut self) -> Option<Value> {
        let (like, ty, flags) = (self.inst, self.ty, self.flags());
        let is_finite =
            flags.contains(Flags::NINF) && self.may_lose_errno(like) || self.is_never(self.args[0], FpClass::NEG_INF);
        require((self.is_pure() || is_finite) && self.can_apply("sqrt"))?;
        let base = if is_finite { self.args[0] } else { self.pinned_base() };
        let mut root = self.apply("sqrt", &[base])?;
        if !flags.contains(Flags::NSZ) {
            root = self.intrinsic(Intrinsic::FABS, &[ty], &[root]);
        }
        if is_finite {
            return Some(root);
        }
        let (lowest, highest) = (self.float(f64::NEG_INFINITY), self.float(f64::INFINITY));
        let is_lowest = self.build().fcmp(like, Predicate::FOeq, base, lowest);
        Some(self.build().fast_select(like, is_lowest, highest, root))
    }

    /// An approximate power by an integer, or by an integer and a half.
    fn integer_power(&mut self) -> Option<Value> {
        let (like, ty, int) = (self.inst, self.ty, functions::int_type(self.ctx));
        let Some(exponent) = self.ctx.as_float(self.args[1]) else {
            let integer = self.converted_integer(self.args[1]).filter(|_| !ty.is_vector())?;
            let args = [self.args[0], self.as_int_exponent(integer)];
            return Some(self.intrinsic(Intrinsic::POWI, &[ty, int], &args));
        };
        let whole = exponent.round_to_integral(Rounding::TowardNegative);
        let (count, rest) = (self.ctx.int(int, whole.to_int(int.int_width()?, true)?).into(), exponent.sub(whole));
        if rest.is_zero() {
            return Some(self.intrinsic(Intrinsic::POWI, &[ty, int], &[self.args[0], count]));
        }
        require(self.as_number(self.args[1])?.abs().fract() == 0.5 && self.can_apply("sqrt"))?;
        let base = self.pinned_base();
        let (root, power) = (self.apply("sqrt", &[base])?, self.intrinsic(Intrinsic::POWI, &[ty, int], &[base, count]));
        Some(self.build().fmul(like, power, root))
    }
}
