//! The AMDGPU intrinsics that expansions of division, square root and multiplication use.

use truefold_ir::{Flags, Float, FloatFormat, Intrinsic, Type};

use super::float::number;
use super::{Lane, Meaning};
use crate::term::{FloatOp, Number, Round};

/// The approximate instructions on `float` take a denormal for zero, whatever the mode.
fn without_denormals(x: Number<'_>) -> Number<'_> {
    let zero = x.like(Float::zero).with_sign(x.sign());
    if x.format == FloatFormat::Single { x.unless(x.is_subnormal(), zero) } else { x }
}

impl<'t> Meaning<'t> {
    /// An approximate instruction gives the correctly rounded result, and no counterexample may rest on that.
    pub(super) fn amdgpu(&mut self, id: Intrinsic, flags: Flags, ty: Type, args: &[Lane<'t>]) -> Option<Lane<'t>> {
        let name = id.name().strip_prefix("llvm.amdgcn.")?;
        if let ("mul.i24" | "mul.u24" | "mulhi.i24" | "mulhi.u24", &[a, b]) = (name, args) {
            let [x, y] = [a, b].map(|lane| lane.bits.trunc(24).resize(64, name.ends_with("i24")));
            let product = if name.starts_with("mulhi") { (x * y).extract(32, 32) } else { x * y };
            return Some(Lane::int(product.resize(ty.int_width()?, name.ends_with("i24"))));
        }
        let x = without_denormals(number(args[0])?);
        let reciprocal = |x: Number<'t>| x.like(Float::one).apply(FloatOp::Div, &[x.bits]);
        let approximation = match (name, args) {
            ("frexp.mant", &[a]) => return Some(self.frexp(a, 32, Some(self.terms.int(32, 0)))?[0]),
            ("frexp.exp", &[a]) => {
                let width = ty.int_width()?;
                return Some(self.frexp(a, width, Some(self.terms.int(width, 0)))?[1]);
            }
            ("fract", &[a]) => {
                let (x, one) = (self.operand(a)?, x.like(Float::one));
                let rest = x.apply(FloatOp::Add, &[x.apply(FloatOp::Integral(Round::Down), &[]).negated().bits]);
                let below_one = one.with_bits(one.bits - one.bits.like(1));
                return Some(self.arithmetic(flags, rest.unless(rest.bits.eq(one.bits), below_one), args));
            }
            ("fmad.ftz", &[_, b, c]) => {
                let [y, z] = [number(b)?, number(c)?].map(without_denormals);
                let product = without_denormals(x.apply(FloatOp::Mul, &[y.bits]));
                return Some(self.arithmetic(flags, without_denormals(product.apply(FloatOp::Add, &[z.bits])), args));
            }
            ("rcp", _) => reciprocal(x),
            ("sqrt", _) => x.apply(FloatOp::Sqrt, &[]),
            ("rsq", _) => reciprocal(x.apply(FloatOp::Sqrt, &[])),
            ("log", _) => self.approximate(Intrinsic::LOG2, x, None),
            ("exp2", _) => self.approximate(Intrinsic::EXP2, x, None),
            ("fdiv.fast", &[_, b]) => x.apply(FloatOp::Div, &[without_denormals(number(b)?).bits]),
            _ => return None,
        };
        Some(self.arithmetic(flags | Flags::AFN, without_denormals(approximation), args))
    }
}
