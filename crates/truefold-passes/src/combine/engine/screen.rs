//! A quick look at a form's conditions, in machine words.
//!
//! Most forms that match in shape fail on their constants. This finds that out without building a number or asking an
//! analysis more than it must. It only ever turns a form down: one that it lets through is checked in full.

use truefold_analysis::Known;
use truefold_ir::{Intrinsic, Opcode};
use truefold_rules::{Id, Kind, Literal, Operator, OperatorKind, Word};

use super::Match;
use crate::combine::inversion::{self, Gain};

impl Match<'_, '_> {
    /// Whether a constant of the pattern or a condition is sure to fail.
    #[inline]
    pub(super) fn is_ruled_out(&mut self) -> bool {
        let form = self.form;
        let mut differs = |id: Id| {
            let node = form.node(id);
            node.kind == Kind::Equal && self.matched_word(id).zip(self.word(node.args[0])).is_some_and(|(a, b)| a != b)
        };
        (1..form.matched as Id).any(&mut differs)
            || form.conditions.iter().any(|&condition| self.word(condition) == Some(0))
    }

    #[inline]
    fn matched_word(&self, id: Id) -> Option<u64> {
        self.ctx.as_int(self.value(id)).filter(|int| int.width() <= 64).map(|int| int.low_word())
    }

    /// The value of a constant node in every lane. `None` if it is wide, differs by lane, or takes more to find out.
    fn word(&mut self, id: Id) -> Option<u64> {
        let (node, width) = (self.form.node(id), self.lane_type(id).int_width().filter(|&width| width <= 64)?);
        let value = match &node.kind {
            Kind::Constant { .. } => return self.matched_word(id),
            Kind::Equal => return self.word(node.args[0]),
            Kind::Literal(Literal::Int(number)) => *number as u64,
            Kind::Literal(Literal::SignedMin) => 1 << (width - 1),
            Kind::Literal(Literal::SignedMax) => (1 << (width - 1)) - 1,
            Kind::HasFlags(bits) => node.args.iter().all(|&arg| self.flags_of(arg).bits() & bits == *bits).into(),
            Kind::Apply { op, .. } => self.apply_to_words(*op, &node.args)?,
            Kind::Word(word) => self.ask_for_word(*word, *node.args.first()?)?,
            _ => return None,
        };
        Some(value & u64::MAX >> (64 - width))
    }

    /// What would be poison may be given any value, since a condition that is poison fails.
    fn apply_to_words(&mut self, op: Operator, args: &[Id]) -> Option<u64> {
        use Opcode::*;
        let kind = op.kind();
        if kind == OperatorKind::Opcode(Select) {
            let Some(condition) = self.word(args[0]) else {
                // `a && b` is false if `b` is, whatever `a` may be.
                return self.word(args[2]).filter(|&no| self.word(args[1]) == Some(no));
            };
            return self.word(args[if condition != 0 { 1 } else { 2 }]);
        }
        let (a, spare) = (self.word(args[0])?, 64 - self.lane_type(args[0]).int_width()?);
        let b = args.get(1).map_or(Some(0), |&arg| self.word(arg))?;
        let signed = |word: u64| (word << spare) as i64 >> spare;
        Some(match kind {
            OperatorKind::Compare(p) => {
                p.holds(Some(if p.is_signed() { signed(a).cmp(&signed(b)) } else { a.cmp(&b) })).into()
            }
            OperatorKind::Opcode(Add) => a.wrapping_add(b),
            OperatorKind::Opcode(Sub) => a.wrapping_sub(b),
            OperatorKind::Opcode(Mul) => a.wrapping_mul(b),
            OperatorKind::Opcode(And) => a & b,
            OperatorKind::Opcode(Or) => a | b,
            OperatorKind::Opcode(Xor) => a ^ b,
            OperatorKind::Opcode(Shl) => a.wrapping_shl(b as u32),
            OperatorKind::Opcode(LShr) => a.wrapping_shr(b as u32),
            OperatorKind::Opcode(AShr) => signed(a).wrapping_shr(b as u32) as u64,
            OperatorKind::Opcode(ZExt | Trunc) => a,
            OperatorKind::Opcode(SExt) => signed(a) as u64,
            OperatorKind::Intrinsic(Intrinsic::CTPOP) => a.count_ones().into(),
            OperatorKind::Intrinsic(Intrinsic::CTTZ) => a.trailing_zeros().min(64 - spare).into(),
            OperatorKind::Intrinsic(Intrinsic::CTLZ) => (a.leading_zeros() - spare).into(),
            _ => return None,
        })
    }

    fn ask_for_word(&mut self, word: Word, arg: Id) -> Option<u64> {
        if word == Word::Width {
            return self.ctx.lane_width(self.lane_type(arg)).map(u64::from);
        }
        let value = (self.form.is_matched(arg) && !self.form.node(arg).is_constant).then(|| self.value(arg))?;
        let mut bound = |read: fn(&Known) -> u128| Some(read(&self.facts.known(self.ed, value, self.at)?) as u64);
        match word {
            Word::Zeros => bound(Known::zeros),
            Word::Ones => bound(Known::ones),
            Word::MinUnsigned => bound(Known::umin),
            Word::MaxUnsigned => bound(Known::umax),
            Word::SignBits => bound(|known| known.sign_bits().into()),
            Word::MinSigned => bound(|known| known.smin() as u128),
            Word::MaxSigned => bound(|known| known.smax() as u128),
            Word::ShedsNot => Some((inversion::gain(self.ed, value) == Some(Gain::ShedsNot)).into()),
            Word::FreeToInvert => Some(inversion::gain(self.ed, value).is_some().into()),
            Word::IsScalar => Some((!self.ed.ty(value).is_vector()).into()),
            Word::IsConst => Some(value.is_const().into()),
            Word::OneUse => Some((!value.is_const() && self.ed.has_one_use(value)).into()),
            _ => None,
        }
    }
}
