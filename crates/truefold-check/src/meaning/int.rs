//! Integer operators, compares, casts and intrinsics.

use truefold_ir::{Comparison, Flags, Intrinsic, Opcode, Operation, Predicate};

use super::{Lane, Meaning};
use crate::term::{Op, Term};

/// `broken` if the flag is among `flags`, and otherwise false.
pub(super) fn promise<'t>(like: Term<'t>, flags: Flags, flag: Flags, broken: impl FnOnce() -> Term<'t>) -> Term<'t> {
    if flags.contains(flag) { broken() } else { like.terms().bool(false) }
}

fn is_too_far(amount: Term<'_>) -> Term<'_> {
    !amount.ult(amount.like(amount.width().into()))
}

fn shift_overflows<'t>(x: Term<'t>, amount: Term<'t>, signed: bool) -> Term<'t> {
    x.shl(amount).shr(amount, signed).ne(x)
}

impl<'t> Meaning<'t> {
    /// An integer operator with two operands.
    pub fn int_binary(&mut self, opcode: Opcode, flags: Flags, a: Lane<'t>, b: Lane<'t>) -> Lane<'t> {
        let (x, y, never) = (a.bits, b.bits, self.terms.bool(false));
        let wraps = |overflows: &dyn Fn(bool) -> Term<'t>| {
            promise(x, flags, Flags::NUW, || overflows(false)) | promise(x, flags, Flags::NSW, || overflows(true))
        };
        let arithmetic = |op| (x.binary(op, y), wraps(&|signed| x.overflows(op, y, signed)));
        let (bits, poison) = match opcode {
            Opcode::Add => arithmetic(Op::Add),
            Opcode::Sub => arithmetic(Op::Sub),
            Opcode::Mul => arithmetic(Op::Mul),
            Opcode::And => (x & y, never),
            Opcode::Or => (x | y, promise(x, flags, Flags::DISJOINT, || !(x & y).is_zero())),
            Opcode::Xor => (x ^ y, never),
            Opcode::Shl => (x.shl(y), is_too_far(y) | wraps(&|signed| shift_overflows(x, y, signed))),
            Opcode::LShr | Opcode::AShr => {
                let bits = x.shr(y, opcode == Opcode::AShr);
                (bits, is_too_far(y) | promise(x, flags, Flags::EXACT, || bits.shl(y).ne(x)))
            }
            _ => {
                let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
                self.undefined_if(b.poison | y.is_zero());
                if signed {
                    self.undefined_if(y.eq(y.like(-1)) & (a.poison | x.eq(x.signed_min())));
                }
                let rest = x.binary(if signed { Op::SRem } else { Op::URem }, y);
                let bits = match opcode {
                    Opcode::UDiv => x.binary(Op::UDiv, y),
                    Opcode::SDiv => x.binary(Op::SDiv, y),
                    _ => rest,
                };
                (bits, promise(x, flags, Flags::EXACT, || !rest.is_zero()))
            }
        };
        Lane::int(bits).poisoned_by(&[a, b]).poisoned_if(poison)
    }
}

/// `icmp`
pub fn compare<'t>(how: Comparison, a: Lane<'t>, b: Lane<'t>) -> Lane<'t> {
    let (x, y, signed) = (a.bits, b.bits, how.predicate.is_signed());
    let holds = match how.predicate.with_signedness(false) {
        Predicate::Eq => x.eq(y),
        Predicate::Ne => x.ne(y),
        Predicate::Ult => x.less(y, signed),
        Predicate::Ugt => y.less(x, signed),
        Predicate::Uge => !x.less(y, signed),
        _ => !y.less(x, signed),
    };
    Lane::int(holds).poisoned_by(&[a, b]).poisoned_if(x.terms().bool(how.samesign) & x.sign().ne(y.sign()))
}

/// `trunc`, `zext` or `sext`.
pub fn cast<'t>(op: &Operation, width: u32, value: Lane<'t>) -> Lane<'t> {
    let x = value.bits;
    let poison = promise(x, op.flags, Flags::NNEG, || x.sign())
        | promise(x, op.flags, Flags::NUW, || !x.fits(width, false))
        | promise(x, op.flags, Flags::NSW, || !x.fits(width, true));
    Lane::int(x.resize(width, op.opcode == Opcode::SExt)).poisoned_if(value.poison | poison)
}

/// The value at which a result that overflowed saturates.
fn limit<'t>(like: Term<'t>, signed: bool, downwards: Term<'t>) -> Term<'t> {
    let least = if signed { like.signed_min() } else { like.like(0) };
    downwards.ite(least, !least)
}

fn saturate<'t>(op: Op, x: Term<'t>, y: Term<'t>, signed: bool) -> Term<'t> {
    let downwards = if signed { x.sign() } else { x.terms().bool(op == Op::Sub) };
    x.overflows(op, y, signed).ite(limit(x, signed, downwards), x.binary(op, y))
}

/// An intrinsic on integers, whose arguments are taken not to be poison.
pub fn intrinsic<'t>(id: Intrinsic, width: u32, args: &[Lane<'t>]) -> Option<Lane<'t>> {
    use Intrinsic as I;
    let bits: Vec<_> = args.iter().map(|arg| arg.bits).collect();
    let mut poison = bits[0].terms().bool(false);
    let result = match (id, &bits[..]) {
        (I::ABS, &[x, strict]) => {
            poison = strict & x.eq(x.signed_min());
            x.sign().ite(-x, x)
        }
        (I::CTLZ | I::CTTZ, &[x, strict]) => {
            poison = strict & x.is_zero();
            x.count_zeros(id == I::CTLZ).resize(width, false)
        }
        (I::CTPOP, &[x]) => x.count_ones().resize(width, false),
        (I::BSWAP, &[x]) if width.is_multiple_of(16) => x.reverse(8),
        (I::BITREVERSE, &[x]) => x.reverse(1),
        (I::UMIN | I::SMIN, &[x, y]) => x.min(y, id == I::SMIN),
        (I::UMAX | I::SMAX, &[x, y]) => x.max(y, id == I::SMAX),
        (I::UCMP | I::SCMP, &[x, y]) => {
            let one = x.terms().int(width, 1);
            x.less(y, id == I::SCMP).ite(-one, x.eq(y).ite(one.like(0), one))
        }
        (I::UADD_SAT | I::SADD_SAT, &[x, y]) => saturate(Op::Add, x, y, id == I::SADD_SAT),
        (I::USUB_SAT | I::SSUB_SAT, &[x, y]) => saturate(Op::Sub, x, y, id == I::SSUB_SAT),
        (I::USHL_SAT | I::SSHL_SAT, &[x, y]) => {
            let signed = id == I::SSHL_SAT;
            poison = is_too_far(y);
            shift_overflows(x, y, signed).ite(limit(x, signed, x.sign() & x.terms().bool(signed)), x.shl(y))
        }
        (I::FSHL | I::FSHR, &[high, low, amount]) => {
            let (both, amount) = (high.concat(low), amount.binary(Op::URem, amount.like(width.into())).zext(2 * width));
            if id == I::FSHL { both.shl(amount).extract(width, width) } else { both.lshr(amount).trunc(width) }
        }
        (I::SMUL_FIX | I::UMUL_FIX | I::SMUL_FIX_SAT | I::UMUL_FIX_SAT, &[x, y, scale]) => {
            let signed = matches!(id, I::SMUL_FIX | I::SMUL_FIX_SAT);
            let (exact, scale) =
                (x.resize(2 * width, signed) * y.resize(2 * width, signed), scale.resize(2 * width, false));
            let product = exact.shr(scale, signed);
            let (fits, rounded) = (product.fits(width, signed), product.trunc(width));
            let beyond = match id {
                I::SMUL_FIX | I::UMUL_FIX => rounded.loose(),
                _ => limit(x, signed, product.sign() & x.terms().bool(signed)),
            };
            // The direction of rounding is the target's.
            fits.ite(product.shl(scale).eq(exact).ite(rounded, rounded.loose()), beyond)
        }
        _ => return None,
    };
    Some(Lane::int(result).poisoned_if(poison))
}

/// The result and the overflow bit of an intrinsic such as `llvm.uadd.with.overflow`.
pub fn with_overflow<'t>(id: Intrinsic, x: Term<'t>, y: Term<'t>) -> Option<[Lane<'t>; 2]> {
    let (op, signed) = match id {
        Intrinsic::UADD_WITH_OVERFLOW => (Op::Add, false),
        Intrinsic::SADD_WITH_OVERFLOW => (Op::Add, true),
        Intrinsic::USUB_WITH_OVERFLOW => (Op::Sub, false),
        Intrinsic::SSUB_WITH_OVERFLOW => (Op::Sub, true),
        Intrinsic::UMUL_WITH_OVERFLOW => (Op::Mul, false),
        Intrinsic::SMUL_WITH_OVERFLOW => (Op::Mul, true),
        _ => return None,
    };
    Some([x.binary(op, y), x.overflows(op, y, signed)].map(Lane::int))
}
