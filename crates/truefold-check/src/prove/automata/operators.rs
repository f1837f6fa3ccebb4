//! The operators of rules on words of any width, with their poison and undefined behaviour.

use truefold_ir::{Flags, Intrinsic, Opcode, Predicate};
use truefold_rules::{Operator, OperatorKind};

use super::machine::{Bit, Clock};
use super::shift::{Distance, MAX_EXACT};
use super::unknown::{Unknowns, is_undefined, magnitude};
use super::word::Word;

/// What the rule's text says of an operand.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Literal(i64),
    WidthLessOne,
    Other,
}

/// An operation that is no `select` or `freeze`, on operands that are not poison.
pub(super) struct Operation<'o, 'm> {
    pub op: Operator,
    pub args: &'o [Word<'m>],
    /// How the second operand is written.
    pub second: Spelling,
    /// Each flag that it may have, and whether it does.
    pub flags: &'o [(Flags, Bit<'m>)],
}

/// What an operation gives.
pub(super) struct Outcome<'m> {
    pub word: Word<'m>,
    pub poison: Bit<'m>,
    /// The second field of a pair.
    pub overflow: Bit<'m>,
    pub undefined: Bit<'m>,
}

impl<'m> Operation<'_, 'm> {
    /// Whether it has a flag whose promise is broken.
    fn breaks(&self, flag: Flags, is_broken: impl FnOnce() -> Bit<'m>) -> Bit<'m> {
        let never = self.args[0].like(0).bit;
        let has = self.flags.iter().filter(|(given, _)| *given == flag).fold(never, |any, &(_, has)| any | has);
        if has.is(false) { has } else { has & is_broken() }
    }

    fn wraps(&self, mut overflows: impl FnMut(bool) -> Bit<'m>) -> Bit<'m> {
        self.breaks(Flags::NUW, || overflows(false)) | self.breaks(Flags::NSW, || overflows(true))
    }

    fn distance(&self, unknowns: &mut Unknowns<'m>) -> Distance<'m> {
        match self.second {
            Spelling::Literal(count) if (0..=MAX_EXACT.into()).contains(&count) => Distance::Literal(count as u32),
            Spelling::WidthLessOne => Distance::AllButOne,
            _ => Distance::Any(unknowns.amount(self.args[1])),
        }
    }

    /// The truth of a compare, and whether it is poison.
    pub fn compare(&self, predicate: Predicate) -> [Bit<'m>; 2] {
        let (x, y, signed) = (self.args[0], self.args[1], predicate.is_signed());
        let holds = match predicate.with_signedness(false) {
            Predicate::Eq => x.equals(y),
            Predicate::Ne => !x.equals(y),
            Predicate::Ult => x.less(y, signed),
            Predicate::Ugt => y.less(x, signed),
            Predicate::Uge => !x.less(y, signed),
            _ => !y.less(x, signed),
        };
        [holds, self.breaks(Flags::SAMESIGN, || x.sign() ^ y.sign())]
    }

    /// Any other operation, whose result has the type `to`.
    pub fn apply(&self, to: Clock<'m>, unknowns: &mut Unknowns<'m>) -> Option<Outcome<'m>> {
        use Opcode::*;
        let (x, y) = (self.args[0], self.args[1.min(self.args.len() - 1)]);
        let (never, mut undefined) = (x.like(0).bit, x.like(0).bit);
        let (word, poison) = match self.op.kind() {
            OperatorKind::Opcode(Add) => (x + y, self.wraps(|signed| x.overflows(false, y, signed))),
            OperatorKind::Opcode(Sub) => (x - y, self.wraps(|signed| x.overflows(true, y, signed))),
            OperatorKind::Opcode(And) => (x & y, never),
            OperatorKind::Opcode(Or) => (x | y, self.breaks(Flags::DISJOINT, || !(x & y).is_zero())),
            OperatorKind::Opcode(Xor) => (x ^ y, never),
            OperatorKind::Opcode(Mul) => {
                let literal = if let Spelling::Literal(factor) = self.second { Some(factor) } else { None };
                (unknowns.product(x, y, literal), self.wraps(|signed| unknowns.product_wraps(x, y, signed)))
            }
            OperatorKind::Opcode(Shl) => {
                let by = self.distance(unknowns);
                (
                    unknowns.shl(x, by),
                    unknowns.is_too_far(x, by) | self.wraps(|signed| unknowns.shl_wraps(x, by, signed)),
                )
            }
            OperatorKind::Opcode(opcode @ (LShr | AShr)) => {
                let by = self.distance(unknowns);
                let loses = self.breaks(Flags::EXACT, || !(x & !unknowns.high_mask(x, by)).is_zero());
                (
                    if opcode == LShr { unknowns.lshr(x, by) } else { unknowns.ashr(x, by) },
                    unknowns.is_too_far(x, by) | loses,
                )
            }
            OperatorKind::Opcode(opcode @ (UDiv | SDiv | URem | SRem)) => {
                let signed = matches!(opcode, SDiv | SRem);
                undefined = is_undefined(x, y, signed);
                let word = if matches!(opcode, UDiv | SDiv) {
                    unknowns.quotient(x, y, signed)
                } else {
                    unknowns.remainder(x, y, signed)
                };
                (word, self.breaks(Flags::EXACT, || !unknowns.remainder(x, y, signed).is_zero()))
            }
            // A cast that does not go the way that it names has no flags.
            OperatorKind::Opcode(ZExt) => {
                (x.resize(to, false), self.breaks(Flags::NNEG, || x.sign() & to.is_wider_than(x.clock)))
            }
            OperatorKind::Opcode(SExt) => (x.resize(to, true), never),
            OperatorKind::Opcode(Trunc | BitCast) => (x.resize(to, false), self.wraps(|signed| !x.fits(to, signed))),
            OperatorKind::Intrinsic(id) if self.op.gives_pair() => {
                let (word, overflow) = with_overflow(id, x, y, unknowns);
                return Some(Outcome { word, poison: never, overflow, undefined });
            }
            OperatorKind::Intrinsic(id) => self.intrinsic(id, to, unknowns)?,
            _ => return None,
        };
        Some(Outcome { word, poison, overflow: never, undefined })
    }

    fn intrinsic(&self, id: Intrinsic, to: Clock<'m>, unknowns: &mut Unknowns<'m>) -> Option<(Word<'m>, Bit<'m>)> {
        use Intrinsic as I;
        let (x, y) = (self.args[0], self.args[1.min(self.args.len() - 1)]);
        let mut poison = x.like(0).bit;
        let signed_limit = || x.clock.signed_min().or_else(x.sign(), !x.clock.signed_min());
        let word = match id {
            I::ABS => {
                poison = if y.bit.is(false) { y.bit } else { y.bit & x.equals(x.clock.signed_min()) };
                magnitude(x, true)
            }
            I::CTLZ | I::CTTZ => {
                poison = y.bit & x.is_zero();
                unknowns.count(id, x)
            }
            I::CTPOP => unknowns.count(id, x),
            I::BSWAP | I::BITREVERSE => unknowns.reversal(id, x),
            I::FSHL | I::FSHR => unknowns.funnel(id, [x, y, self.args[2]]),
            I::UMIN | I::SMIN => x.or_else(x.less(y, id == I::SMIN), y),
            I::UMAX | I::SMAX => y.or_else(x.less(y, id == I::SMAX), x),
            I::UCMP | I::SCMP => {
                to.number(-1).or_else(x.less(y, id == I::SCMP), to.number(0).or_else(x.equals(y), to.number(1)))
            }
            I::UADD_SAT => x.like(-1).or_else(x.overflows(false, y, false), x + y),
            I::USUB_SAT => x.like(0).or_else(x.less(y, false), x - y),
            I::SADD_SAT => signed_limit().or_else(x.overflows(false, y, true), x + y),
            I::SSUB_SAT => signed_limit().or_else(x.overflows(true, y, true), x - y),
            I::USHL_SAT | I::SSHL_SAT => {
                let (by, signed) = (self.distance(unknowns), id == I::SSHL_SAT);
                poison = unknowns.is_too_far(x, by);
                let limit = if signed { signed_limit() } else { x.like(-1) };
                limit.or_else(unknowns.shl_wraps(x, by, signed), unknowns.shl(x, by))
            }
            _ => return None,
        };
        Some((word, poison))
    }
}

fn with_overflow<'m>(id: Intrinsic, x: Word<'m>, y: Word<'m>, unknowns: &mut Unknowns<'m>) -> (Word<'m>, Bit<'m>) {
    use Intrinsic as I;
    let signed = matches!(id, I::SADD_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW | I::SMUL_WITH_OVERFLOW);
    match id {
        I::UADD_WITH_OVERFLOW | I::SADD_WITH_OVERFLOW => (x + y, x.overflows(false, y, signed)),
        I::USUB_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW => (x - y, x.overflows(true, y, signed)),
        _ => (unknowns.product(x, y, None), unknowns.product_wraps(x, y, signed)),
    }
}
