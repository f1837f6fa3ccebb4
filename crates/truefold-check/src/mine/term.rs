//! Small integer expressions, and their values on machine words.
//!
//! The search runs millions of these, so they have an evaluator of their own. Nothing rests on it: the prover judges each rule.

use std::sync::Arc;

use truefold_ir::{Flags, Intrinsic, Opcode, Predicate};
use truefold_rules::OperatorKind;

/// A value of at most 64 bits, or `None` for poison and undefined behaviour.
pub(super) type Word = Option<u64>;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) struct Term {
    pub width: u32,
    pub kind: Kind,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Kind {
    Variable(usize),
    /// Signed, so that -1 is -1 at any width.
    Number(i64),
    /// A constant that a rule leaves open.
    Symbol(usize),
    /// The width of the values that have this width. It changes when they are resized.
    WidthOf(u32),
    /// Whether an operation keeps the promise of its flags.
    Fits(Arc<Term>),
    Apply(OperatorKind, Flags, Arc<[Term]>),
}

pub(super) fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub(super) fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)).cast_signed() >> (64 - width)
}

impl Term {
    pub fn number(width: u32, value: u64) -> Self {
        Self { width, kind: Kind::Number(signed(value, width)) }
    }

    pub fn apply(op: OperatorKind, width: u32, args: &[&Self]) -> Self {
        Self { width, kind: Kind::Apply(op, Flags::NONE, args.iter().copied().cloned().collect()) }
    }

    pub fn binary(opcode: Opcode, left: &Self, right: &Self) -> Self {
        Self::apply(OperatorKind::Opcode(opcode), left.width, &[left, right])
    }

    pub fn with_flags(&self, flags: Flags) -> Self {
        let Kind::Apply(op, _, args) = &self.kind else { return self.clone() };
        Self { width: self.width, kind: Kind::Apply(*op, flags, args.clone()) }
    }

    pub fn args(&self) -> &[Self] {
        match &self.kind {
            Kind::Apply(_, _, args) => args,
            Kind::Fits(operation) => std::slice::from_ref(operation),
            _ => &[],
        }
    }

    pub fn is_operation(&self) -> bool {
        matches!(self.kind, Kind::Apply(..))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Number(_))
    }

    /// Each distinct part, after its operands.
    pub fn parts(&self) -> Vec<&Self> {
        fn visit<'t>(term: &'t Term, parts: &mut Vec<&'t Term>) {
            if !parts.contains(&term) {
                term.args().iter().for_each(|arg| visit(arg, parts));
                parts.push(term);
            }
        }
        let mut parts = Vec::new();
        visit(self, &mut parts);
        parts
    }

    /// A bit for each variable that it mentions.
    pub fn variables(&self) -> u32 {
        match self.kind {
            Kind::Variable(index) => 1 << index,
            _ => self.args().iter().fold(0, |set, arg| set | arg.variables()),
        }
    }

    /// Its widths in rising order, but for that of booleans.
    pub fn widths(&self) -> Vec<u32> {
        let mut widths: Vec<_> = self.parts().iter().map(|part| part.width).filter(|&width| width > 1).collect();
        widths.sort_unstable();
        widths.dedup();
        widths
    }

    /// Replaces the outermost parts for which `change` has something.
    pub fn replace(&self, change: &dyn Fn(&Self) -> Option<Self>) -> Self {
        change(self).unwrap_or_else(|| self.with_args(|arg| arg.replace(change)))
    }

    /// The same term, with each width of `from` changed to its fellow in `to`.
    pub fn resized(&self, from: &[u32], to: &[u32]) -> Self {
        let new = |width| from.iter().position(|&old| old == width).map_or(width, |rank| to[rank]);
        let kind = match self.kind {
            Kind::WidthOf(width) => Kind::WidthOf(new(width)),
            _ => self.with_args(|arg| arg.resized(from, to)).kind,
        };
        Self { width: new(self.width), kind }
    }

    fn with_args(&self, change: impl Fn(&Self) -> Self) -> Self {
        let kind = match &self.kind {
            Kind::Apply(op, flags, args) => Kind::Apply(*op, *flags, args.iter().map(change).collect()),
            Kind::Fits(operation) => Kind::Fits(change(operation).into()),
            leaf => leaf.clone(),
        };
        Self { width: self.width, kind }
    }

    pub fn evaluate(&self, variables: &[Word], symbols: &[u64]) -> Word {
        let value = |term: &Self| term.evaluate(variables, symbols);
        match &self.kind {
            Kind::Variable(index) => variables[*index],
            Kind::Number(number) => Some(number.cast_unsigned() & mask(self.width)),
            Kind::Symbol(index) => Some(symbols[*index]),
            Kind::WidthOf(width) => Some(u64::from(*width)).filter(|&width| width <= mask(self.width)),
            Kind::Fits(operation) => Some(value(operation).is_some().into()),
            Kind::Apply(OperatorKind::Opcode(Opcode::Select), _, args) => value(&args[2 - value(&args[0])? as usize]),
            Kind::Apply(op, flags, args) => {
                let (from, a) = (args[0].width, value(&args[0])?);
                let b = if args.len() > 1 { value(&args[1])? } else { 0 };
                let result = compute(*op, from, self.width, a, b)?;
                (*flags == Flags::NONE || keeps_promise(*op, *flags, from, self.width, [a, b, result]))
                    .then_some(result)
            }
        }
    }
}

/// How many operands an operator has, if [`compute`] knows it. The flag of `abs`, `ctlz` and `cttz` is taken to be false.
pub(super) fn arity(op: OperatorKind) -> Option<usize> {
    use {Intrinsic as I, Opcode::*, OperatorKind as K};
    match op {
        K::Opcode(Trunc | ZExt | SExt) | K::Intrinsic(I::ABS | I::CTLZ | I::CTTZ | I::CTPOP) => Some(1),
        K::Opcode(Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor) => Some(2),
        K::Intrinsic(I::UMIN | I::UMAX | I::SMIN | I::SMAX | I::USUB_SAT | I::UADD_SAT | I::UCMP | I::SCMP) => Some(2),
        K::Compare(predicate) if predicate.is_int() => Some(2),
        K::Opcode(Select) => Some(3),
        _ => None,
    }
}

/// An operator without flags, on operands of `from` bits, with a result of `to` bits.
pub(super) fn compute(op: OperatorKind, from: u32, to: u32, a: u64, b: u64) -> Word {
    use {Intrinsic as I, Opcode::*, OperatorKind as K, Predicate::*};
    let (sa, sb) = (signed(a, from), signed(b, from));
    let result = match op {
        K::Opcode(Add) => a.wrapping_add(b),
        K::Opcode(Sub) => a.wrapping_sub(b),
        K::Opcode(Mul) => a.wrapping_mul(b),
        K::Opcode(UDiv) => a.checked_div(b)?,
        K::Opcode(URem) => a.checked_rem(b)?,
        K::Opcode(SDiv | SRem) if sb == -1 && a == 1 << (from - 1) => return None,
        K::Opcode(SDiv) => sa.checked_div(sb)?.cast_unsigned(),
        K::Opcode(SRem) => sa.checked_rem(sb)?.cast_unsigned(),
        K::Opcode(Shl | LShr | AShr) if b >= from.into() => return None,
        K::Opcode(Shl) => a << b,
        K::Opcode(LShr) => a >> b,
        K::Opcode(AShr) => (sa >> b).cast_unsigned(),
        K::Opcode(And) => a & b,
        K::Opcode(Or) => a | b,
        K::Opcode(Xor) => a ^ b,
        K::Opcode(Trunc | ZExt) => a,
        K::Opcode(SExt) => sa.cast_unsigned(),
        K::Compare(Eq) => (a == b).into(),
        K::Compare(Ne) => (a != b).into(),
        K::Compare(Ult) => (a < b).into(),
        K::Compare(Ule) => (a <= b).into(),
        K::Compare(Ugt) => (a > b).into(),
        K::Compare(Uge) => (a >= b).into(),
        K::Compare(Slt) => (sa < sb).into(),
        K::Compare(Sle) => (sa <= sb).into(),
        K::Compare(Sgt) => (sa > sb).into(),
        K::Compare(Sge) => (sa >= sb).into(),
        K::Intrinsic(I::UMIN) => a.min(b),
        K::Intrinsic(I::UMAX) => a.max(b),
        K::Intrinsic(I::SMIN) => sa.min(sb).cast_unsigned(),
        K::Intrinsic(I::SMAX) => sa.max(sb).cast_unsigned(),
        K::Intrinsic(I::USUB_SAT) => a.saturating_sub(b),
        K::Intrinsic(I::UADD_SAT) => a.saturating_add(b).min(mask(from)),
        K::Intrinsic(I::UCMP) => (a.cmp(&b) as i64).cast_unsigned(),
        K::Intrinsic(I::SCMP) => (sa.cmp(&sb) as i64).cast_unsigned(),
        K::Intrinsic(I::ABS) => sa.unsigned_abs(),
        K::Intrinsic(I::CTLZ) => (a.leading_zeros() - (64 - from)).into(),
        K::Intrinsic(I::CTTZ) => a.trailing_zeros().min(from).into(),
        K::Intrinsic(I::CTPOP) => a.count_ones().into(),
        _ => return None,
    };
    Some(result & mask(to))
}

fn keeps_promise(op: OperatorKind, flags: Flags, from: u32, to: u32, [a, b, result]: [u64; 3]) -> bool {
    use Opcode::*;
    let [sa, sb, signed_result] = [signed(a, from), signed(b, from), signed(result, to)].map(i128::from);
    let OperatorKind::Opcode(opcode) = op else { return !flags.contains(Flags::SAMESIGN) || (sa < 0) == (sb < 0) };
    let is_exact = |a: i128, b: i128, result: i128| match opcode {
        Add => a + b == result,
        Sub => a - b == result,
        Mul => a.checked_mul(b) == Some(result),
        Shl => a << b == result,
        _ => a == result,
    };
    match opcode {
        Or => a & b == 0,
        ZExt => sa >= 0,
        LShr | AShr => u64::from(a.trailing_zeros()) >= b,
        UDiv => a.is_multiple_of(b),
        SDiv => sa % sb == 0,
        _ => {
            let amount = if opcode == Shl { b.into() } else { sb };
            (!flags.contains(Flags::NUW) || is_exact(a.into(), b.into(), result.into()))
                && (!flags.contains(Flags::NSW) || is_exact(sa, amount, signed_result))
        }
    }
}
