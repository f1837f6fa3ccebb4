//! Integer division and remainder, which the hardware lacks.
//!
//! ```text
//! %q = udiv i32 %x, %y   =>   %r = call float @llvm.amdgcn.rcp.f32(float (uitofp %y))
//!                             ; an estimate of the quotient from %x and %r, and then corrections
//! ```
//!
//! Division by a constant, and of operands with more than 32 significant bits, is left to the back end.

use truefold_analysis::Known;
use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, Opcode, Predicate, Type, Value};

use super::lanes::{self, call, number, word};
use super::{Function, Step, Transform};

pub(super) const DIVIDE: Transform = Transform {
    step: Step { name: "expand_division", about: "Divides integers by way of a floating-point reciprocal." },
    run: expand,
};

/// A multiply-add that rounds twice.
const MAD: Intrinsic = Intrinsic::named("llvm.amdgcn.fmad.ftz");
/// A `float` holds every integer of this many bits.
const EXACT_BITS: u32 = 24;
/// The bits of magnitude that a dividend may have for one multiplication to give the quotient. With a reciprocal that
/// is one ulp off, the product's relative error stays under 2^-22, so it never reaches the next integer too soon.
const DIVIDEND_BITS: u32 = 22;

/// One of the four operations.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub signed: bool,
    pub remainder: bool,
}

fn expand(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, op) = (editor.ctx, *editor.op(inst));
    let width = ctx.lane_width(op.ty)?;
    if width > 64 || function.options.disable_idiv_expansion || !lanes::is_countable(ctx, op.ty) {
        return None;
    }
    let division = Division::of(op.opcode);
    let operands = [0, 1].map(|position| editor.operand(inst, position));
    let b = &mut editor.before(inst);
    let Some(count) = ctx.fixed_lanes(op.ty) else { return division.scalar(function, b, operands, inst) };
    let (operands, mut result) = (operands.map(|operand| lanes::untied(b, operand)), ctx.poison(op.ty).into());
    for index in 0..count {
        let [x, y] = operands.map(|operand| lanes::lane(b, operand, index));
        let lane = division.scalar(function, b, [x, y], inst).unwrap_or_else(|| b.binary(op.opcode, op.flags, x, y));
        result = lanes::with_lane(b, result, index, lane);
    }
    Some(result)
}

/// Whether the back end turns a division by this into shifts or a multiplication.
fn is_easy_divisor(editor: &Editor<'_>, divisor: Value) -> bool {
    let is_power = |value| editor.ctx.as_int(value).is_some_and(|int| int.count_ones() <= 1);
    divisor.is_const() && editor.ty(divisor).int_width() <= Some(32)
        || is_power(divisor)
        || editor.defined_by(divisor, Opcode::Shl).is_some_and(|shift| is_power(editor.operand(shift, 0)))
}

impl Division {
    pub fn of(opcode: Opcode) -> Self {
        Self {
            signed: matches!(opcode, Opcode::SDiv | Opcode::SRem),
            remainder: matches!(opcode, Opcode::URem | Opcode::SRem),
        }
    }

    fn scalar(self, function: &mut Function<'_>, b: &mut Builder<'_, '_>, pair: [Value; 2], at: Inst) -> Option<Value> {
        let ty = b.ty(pair[0]);
        let width = ty.int_width()?;
        let loops = width > 32 && function.options.expand_div64;
        if !loops && is_easy_divisor(b.editor, pair[1]) {
            return None;
        }
        let known = [function.known(b.editor, pair[0], at)?, function.known(b.editor, pair[1], at)?];
        let [dividend_bits, divisor_bits] = known.map(|known| self.bits(&known));
        let bits = dividend_bits.max(divisor_bits);
        if bits > 32 {
            return None;
        }
        // The lowest number divided by -1 needs one more bit than its operands. In the full width it is undefined.
        let grows = self.signed
            && !self.remainder
            && bits < width
            && known[0].smin() == -1 << (bits - 1)
            && known[1].contains(known[1].mask());
        let pair = pair.map(|operand| function.freeze_if_undef(b, operand, at));
        let words = pair.map(|operand| b.resize(operand, Type::I32, self.signed));
        if bits <= EXACT_BITS && dividend_bits <= DIVIDEND_BITS + u32::from(self.signed) {
            let mad = if function.gpu.has_mad() { MAD } else { Intrinsic::FMA };
            let result = self.through_floats(b, words, mad, Flags::FAST.when(width <= 32));
            let result = self.state_width(b, result, bits + u32::from(grows));
            return Some(b.resize(result, ty, self.signed));
        }
        let result = if self.signed {
            self.signed_words(b, words, known, if grows && bits == 32 { ty } else { Type::I32 })
        } else {
            self.unsigned_words(b, words)
        };
        Some(b.resize(result, ty, self.signed))
    }

    /// The bits that an operand needs.
    fn bits(self, known: &Known) -> u32 {
        known.width() - if self.signed { known.sign_bits() - 1 } else { known.leading_zeros() }
    }

    /// Truncates `x * rcp(y)`, which is the quotient or one short of it, and then looks at what is left.
    fn through_floats(self, b: &mut Builder<'_, '_>, [x, y]: [Value; 2], mad: Intrinsic, fast: Flags) -> Value {
        let ctx = b.ctx();
        let mut step = word(ctx, 1);
        if self.signed {
            let signs = b.xor(x, y);
            let sign = b.ashr(signs, word(ctx, 30));
            step = b.or(sign, step);
        }
        let [to_float, to_int] =
            if self.signed { [Opcode::SIToFP, Opcode::FPToSI] } else { [Opcode::UIToFP, Opcode::FPToUI] };
        let [dividend, divisor] = [x, y].map(|operand| b.cast(to_float, Flags::NONE, operand, Type::FLOAT));
        let reciprocal = call(b, fast, Intrinsic::AMDGCN_RCP, &[divisor]);
        let product = b.fmul(fast, dividend, reciprocal);
        let estimate = call(b, fast, Intrinsic::TRUNC, &[product]);
        let negated = b.fneg(fast, estimate);
        let left = call(b, fast, mad, &[negated, divisor, dividend]);
        let estimate = b.cast(to_int, Flags::NONE, estimate, Type::I32);
        let [left, divisor] = [left, divisor].map(|value| call(b, fast, Intrinsic::FABS, &[value]));
        let is_short = b.fcmp(fast, Predicate::FOge, left, divisor);
        let correction = b.select(is_short, step, word(ctx, 0));
        let quotient = b.add(estimate, correction);
        if !self.remainder {
            return quotient;
        }
        let multiple = b.mul(quotient, y);
        b.sub(x, multiple)
    }

    /// Lets later passes see that a result has only so many bits.
    fn state_width(self, b: &mut Builder<'_, '_>, result: Value, bits: u32) -> Value {
        if bits == 0 {
            return result;
        }
        if !self.signed {
            return b.and(result, word(b.ctx(), (1 << bits) - 1));
        }
        let spare = word(b.ctx(), (32 - bits).into());
        let high = b.shl(result, spare);
        b.ashr(high, spare)
    }

    /// Divides the magnitudes, and applies the sign in the type `ty`.
    fn signed_words(self, b: &mut Builder<'_, '_>, words: [Value; 2], known: [Known; 2], ty: Type) -> Value {
        let signs = [0, 1].map(|i| match (known[i].is_negative(), known[i].is_non_negative()) {
            (true, _) => word(b.ctx(), -1),
            (_, true) => word(b.ctx(), 0),
            _ => b.ashr(words[i], word(b.ctx(), 31)),
        });
        let sign = if self.remainder { signs[0] } else { b.xor(signs[0], signs[1]) };
        let lowered = [0, 1].map(|i| b.add(words[i], signs[i]));
        let magnitudes = [0, 1].map(|i| b.xor(lowered[i], signs[i]));
        let magnitude = self.unsigned_words(b, magnitudes);
        let (magnitude, sign) = (b.zext(magnitude, ty), b.sext(sign, ty));
        let flipped = b.xor(magnitude, sign);
        b.sub(flipped, sign)
    }

    /// Estimates `2^32 / y` from below, and improves that by one Newton step. The quotient is then at most two short.
    fn unsigned_words(self, b: &mut Builder<'_, '_>, [x, y]: [Value; 2]) -> Value {
        let ctx = b.ctx();
        let divisor = b.uitofp(y, Type::FLOAT);
        let reciprocal = call(b, Flags::FAST, Intrinsic::AMDGCN_RCP, &[divisor]);
        let scaled = b.fmul(Flags::FAST, reciprocal, number(ctx, Type::FLOAT, 4_294_967_296.0 - 512.0));
        let inverse = b.fptoui(scaled, Type::I32);
        let negated = b.neg(y);
        let error = b.mul(negated, inverse);
        let correction = high_product(b, inverse, error);
        let inverse = b.add(inverse, correction);

        let mut quotient = high_product(b, x, inverse);
        let multiple = b.mul(quotient, y);
        let mut left = b.sub(x, multiple);
        for last in [false, true] {
            let is_short = b.icmp(Predicate::Uge, left, y);
            if !self.remainder {
                let next = b.add(quotient, word(ctx, 1));
                quotient = b.select(is_short, next, quotient);
            }
            if self.remainder || !last {
                let less = b.sub(left, y);
                left = b.select(is_short, less, left);
            }
        }
        if self.remainder { left } else { quotient }
    }
}

/// The high word of a product. The low one is made too, as opt makes it, and left for the back end to drop.
fn high_product(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|factor| b.zext(factor, Type::I64));
    let product = b.mul(x, y);
    b.trunc(product, Type::I32);
    let high = b.lshr(product, b.ctx().small_int(Type::I64, 32));
    b.trunc(high, Type::I32)
}
