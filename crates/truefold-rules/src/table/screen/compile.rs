//! From a form to its screen.

use truefold_ir::{Float, FloatFormat, Intrinsic, Opcode, Predicate, require};

use super::{Code, IMMEDIATE, MAX_STEPS, SIGNED, Step};
use crate::table::variants::small_literal;
use crate::{Classes, Form, Id, Kind, LaneType, Literal, Operator, OperatorKind, Word};

/// The steps for as many of a form's conditions as fit, in their order.
pub(in crate::table) fn compile(form: &Form) -> Vec<Step> {
    let mut screen = Screen { form, steps: Vec::new(), skippable: 0 };
    let equals = (0..form.matched as Id).filter(|&id| form.node(id).kind == Kind::Equal);
    for id in equals.filter(|&id| small_literal(form, id).is_none()) {
        screen.attempt(|screen| {
            let operands = [screen.node(form.node(id).args[0])?, screen.step(Code::Constant, [id, 0, 0], 0)?, 0];
            screen.step(Code::RequireSame, operands, 0)
        });
    }
    form.conditions.iter().for_each(|&condition| screen.require(condition));
    screen.steps.push([Code::End as u8; 8]);
    screen.steps
}

struct Screen<'f> {
    form: &'f Form,
    steps: Vec<Step>,
    /// The steps that may have been left out by now, whose registers no later one can read.
    skippable: u64,
}

impl Screen<'_> {
    /// Keeps the steps that `add` makes only if it gives a register.
    fn attempt(&mut self, add: impl FnOnce(&mut Self) -> Option<u8>) -> Option<u8> {
        let (before, skippable) = (self.steps.len(), self.skippable);
        add(self).or_else(|| {
            self.steps.truncate(before);
            self.skippable = skippable;
            None
        })
    }

    /// The register of a step, which is added unless it is there.
    fn step(&mut self, code: Code, [x, y, z]: [u8; 3], immediate: i32) -> Option<u8> {
        let [a, b, c, d] = immediate.to_le_bytes();
        let step = [code as u8, x, y, z, a, b, c, d];
        let is_there = |&place: &usize| self.steps[place] == step && self.skippable >> place & 1 == 0;
        let place = (0..self.steps.len()).find(is_there).unwrap_or(self.steps.len());
        require(place < MAX_STEPS)?;
        self.steps.extend((place == self.steps.len()).then_some(step));
        Some(place as u8)
    }

    /// Adds the steps that turn the form down if a condition is false, as far as they can be had.
    fn require(&mut self, condition: Id) {
        let form = self.form;
        if let Some((first, second, false)) = self.as_join(condition) {
            self.require(first);
            return self.require(second);
        }
        self.attempt(|screen| match form.node(condition).kind {
            Kind::Apply { op, .. } if let Some(predicate) = op.predicate() => {
                screen.binary(Code::RequireCompare, &form.node(condition).args, outcomes(predicate))
            }
            _ => screen.node(condition).and_then(|truth| screen.step(Code::Require, [truth, 0, 0], 0)),
        });
    }

    /// The operands of `&&` or `||`, and the value of the first that settles it.
    fn as_join(&self, id: Id) -> Option<(Id, Id, bool)> {
        let node = self.form.node(id);
        let (Kind::Apply { op, .. }, &[first, yes, no]) = (&node.kind, &node.args[..]) else { return None };
        let is_boolean = self.form.types[usize::from(node.ty)].fixed == Some(LaneType::Int(1));
        require(is_boolean && *op == Operator::of_opcode(Opcode::Select))?;
        match (self.immediate(yes), self.immediate(no)) {
            (_, Some(0)) => Some((first, yes, false)),
            (Some(-1), _) => Some((first, no, true)),
            _ => None,
        }
    }

    /// `a && b` is false if either is, whatever the other may be.
    fn join(&mut self, first: Id, second: Id, settling: bool) -> Option<u8> {
        let first = self.node_or_unknown(first)?;
        let settle = self.step(Code::Settle, [first, 0, settling.into()], -1)?;
        let second = self.node_or_unknown(second)?;
        // An equal step from before the jump would not be where it lands.
        let join = self.step(Code::Join, [first, second, settling.into()], settle.into())?;
        self.steps[usize::from(settle)][4..].copy_from_slice(&i32::from(join).to_le_bytes());
        self.skippable |= (1 << join) - (1 << settle);
        Some(join)
    }

    fn node_or_unknown(&mut self, id: Id) -> Option<u8> {
        self.attempt(|screen| screen.node(id)).or_else(|| self.step(Code::Unknown, [0; 3], 0))
    }

    /// The value of a node that is a small integer literal.
    fn immediate(&self, id: Id) -> Option<i32> {
        let Kind::Literal(Literal::Int(number)) = self.form.node(id).kind else { return None };
        number.try_into().ok().filter(|_| !self.may_be_float(id))
    }

    fn may_be_float(&self, id: Id) -> bool {
        let ty = &self.form.types[usize::from(self.form.node(id).ty)];
        ty.classes.contains(Classes::FLOAT) && !matches!(ty.fixed, Some(LaneType::Int(_)))
    }

    /// A step on two nodes of one type.
    fn binary(&mut self, code: Code, args: &[Id], z: u8) -> Option<u8> {
        let first = self.node(args[0])?;
        match self.immediate(args[1]) {
            Some(number) => self.step(code, [first, IMMEDIATE, z], number),
            None => self.node(args[1]).and_then(|second| self.step(code, [first, second, z], 0)),
        }
    }

    /// A register that is as wide as a node.
    fn sized_like(&mut self, id: Id) -> Option<u8> {
        let ty = self.form.node(id).ty;
        if let Some(LaneType::Int(width)) = self.form.types[usize::from(ty)].fixed {
            return self.step(Code::Fixed, [fixed_width(width)?, 0, 0], 0);
        }
        let mut same = (0..self.form.matched as Id).filter(|&other| self.form.node(other).ty == ty);
        match same.clone().find(|&other| matches!(self.form.node(other).kind, Kind::Constant { .. })) {
            Some(constant) => self.step(Code::Constant, [constant, 0, 0], 0),
            None => same.next().and_then(|matched| self.step(Code::ZeroOf, [matched, 0, 0], 0)),
        }
    }

    /// The register of a constant node, unless a screen cannot compute it.
    fn node(&mut self, id: Id) -> Option<u8> {
        let node = self.form.node(id);
        match node.kind {
            Kind::Constant { .. } => self.step(Code::Constant, [id, 0, 0], 0),
            Kind::Equal => self.node(node.args[0]),
            Kind::Literal(literal) => self.literal(id, literal),
            Kind::HasFlags(bits) if node.args.len() == 1 => {
                self.step(Code::HasFlags, [node.args[0], 0, 0], bits.into())
            }
            Kind::Apply { op, .. } => self.apply(id, op, &node.args),
            Kind::Word(word) => self.word(id, word, &node.args),
            _ => None,
        }
    }

    fn literal(&mut self, id: Id, literal: Literal) -> Option<u8> {
        let (code, immediate) = match literal {
            Literal::Int(number) => (Code::Literal, number.try_into().ok()?),
            Literal::SignedMin => (Code::FromSignedMin, 0),
            Literal::SignedMax => (Code::FromSignedMin, -1),
            Literal::Float(bits) => {
                // A literal stands for the nearest float of each format, so it must be exact in all of them.
                let value = f64::from_bits(bits);
                let is_exact = |format| Float::from_f64(format, value).to_f64() == value;
                require(is_exact(FloatFormat::Half) && is_exact(FloatFormat::BFloat))?;
                return self.step(Code::FloatLiteral, [0; 3], (value as f32).to_bits() as i32);
            }
        };
        match self.form.types[usize::from(self.form.node(id).ty)].fixed {
            Some(LaneType::Int(width)) if code == Code::Literal => {
                self.step(Code::Fixed, [fixed_width(width)?, 0, 0], immediate)
            }
            _ if self.may_be_float(id) => None,
            _ => self.sized_like(id).and_then(|like| self.step(code, [like, 0, 0], immediate)),
        }
    }

    fn apply(&mut self, id: Id, op: Operator, args: &[Id]) -> Option<u8> {
        let code = match op.kind() {
            _ if let Some((first, second, settling)) = self.as_join(id) => return self.join(first, second, settling),
            OperatorKind::Opcode(Opcode::Select) => {
                let mut part = |position: usize| self.node_or_unknown(args[position]);
                let parts = [part(0)?, part(1)?, part(2)?];
                return self.step(Code::Select, parts, 0);
            }
            OperatorKind::Compare(_) => Code::Compare,
            OperatorKind::Opcode(Opcode::Add) => Code::Add,
            OperatorKind::Opcode(Opcode::Sub) => Code::Sub,
            OperatorKind::Opcode(Opcode::Mul) => Code::Mul,
            OperatorKind::Opcode(Opcode::And) => Code::And,
            OperatorKind::Opcode(Opcode::Or) => Code::Or,
            OperatorKind::Opcode(Opcode::Xor) => Code::Xor,
            OperatorKind::Opcode(Opcode::Shl) => Code::Shl,
            OperatorKind::Opcode(Opcode::LShr) => Code::LShr,
            OperatorKind::Opcode(Opcode::AShr) => Code::AShr,
            OperatorKind::Opcode(Opcode::ZExt | Opcode::Trunc) => Code::ZExt,
            OperatorKind::Opcode(Opcode::SExt) => Code::SExt,
            OperatorKind::Intrinsic(Intrinsic::CTPOP) => Code::CountOnes,
            OperatorKind::Intrinsic(Intrinsic::CTTZ) => Code::TrailingZeros,
            OperatorKind::Intrinsic(Intrinsic::CTLZ) => Code::LeadingZeros,
            OperatorKind::Intrinsic(Intrinsic::FABS) => Code::FAbs,
            _ => return None,
        };
        let like = match code {
            Code::ZExt | Code::SExt => self.sized_like(id)?,
            Code::CountOnes | Code::TrailingZeros | Code::LeadingZeros | Code::FAbs => 0,
            _ => return self.binary(code, args, op.predicate().map_or(0, outcomes)),
        };
        self.node(args[0]).and_then(|first| self.step(code, [first, like, 0], 0))
    }

    /// Whether the bounds of a matched value settle its compare with a constant.
    fn known_compare(&mut self, compare: Id) -> Option<u8> {
        let (form, node) = (self.form, self.form.node(compare));
        let (predicate, &[value, bound]) = (node.operator()?.predicate()?, &node.args[..]) else { return None };
        let word = match predicate.strict() {
            Predicate::Eq if form.node(bound).kind == Kind::Literal(Literal::Int(0)) => Word::MaxUnsigned,
            Predicate::Ult => Word::MaxUnsigned,
            Predicate::Ugt => Word::MinUnsigned,
            Predicate::Slt => Word::MaxSigned,
            Predicate::Sgt => Word::MinSigned,
            _ => return None,
        };
        require(form.is_matched(value) && !form.node(value).is_constant)?;
        let (bound, end) = (self.node(bound)?, self.step(Code::Bound, [value, 0, word as u8], 0)?);
        self.step(Code::Compare, [end, bound, outcomes(predicate)], 0)
    }

    fn word(&mut self, id: Id, word: Word, args: &[Id]) -> Option<u8> {
        let form = self.form;
        if word == Word::Width {
            let typed = (0..form.matched as Id).find(|&other| form.node(other).ty == form.node(args[0]).ty)?;
            return self.sized_like(id).and_then(|like| self.step(Code::Width, [like, typed, 0], 0));
        }
        if word == Word::Known && !form.is_matched(args[0]) {
            return self.known_compare(args[0]);
        }
        require(word.asks_about_values())?;
        let (mut values, mut numbers) = (Vec::new(), Vec::new());
        for (position, &arg) in args.iter().enumerate() {
            match word.takes_number(position) {
                true => numbers.push(self.node(arg)?),
                false => values.push((form.is_matched(arg) && !form.node(arg).is_constant).then_some(arg)?),
            }
        }
        let registers = numbers.iter().rev().fold(0, |all, &register| all << 8 | i32::from(register + 1));
        self.step(
            if word.is_bound() { Code::Bound } else { Code::Ask },
            [*values.first()?, *values.last()?, word as u8],
            registers,
        )
    }
}

fn fixed_width(width: u32) -> Option<u8> {
    (width <= 64).then_some(width as u8)
}

fn outcomes(predicate: Predicate) -> u8 {
    predicate.outcomes() | if predicate.is_signed() { SIGNED } else { 0 }
}
