//! Computing a rule's constants and conditions, one lane at a time.

use smallvec::SmallVec;
use truefold_ir::eval::{self, NoValue, Outcome, Scalar};
use truefold_ir::{Const, ConstKind, DenormalMode, Flags, Int, Opcode, Operation, Type};
use truefold_rules::{FlagTerm, Id, Kind, Operator, OperatorKind};

use super::Match;

impl Match<'_, '_> {
    /// Whether the pattern's constants have the values that it asks for, and the conditions hold.
    pub(super) fn holds(&mut self) -> bool {
        self.unequal_constant().is_none() && self.form.conditions.iter().all(|&condition| self.is_true(condition))
    }

    /// A constant that lacks the value which the pattern asks for.
    pub(super) fn unequal_constant(&mut self) -> Option<Id> {
        let form = self.form;
        let mut equals = (0..form.matched as Id).filter(|&id| matches!(form.node(id).kind, Kind::Equal));
        equals.find(|&id| !self.in_every_lane(|this, lane| this.is_equal(id, lane)))
    }

    fn is_equal(&mut self, id: Id, lane: usize) -> bool {
        let expected = self.evaluate(id, lane);
        expected.is_ok() && self.matched_lane(id, lane).ok().is_none_or(|actual| Ok(actual) == expected)
    }

    pub(super) fn is_true(&mut self, condition: Id) -> bool {
        self.in_every_lane(|this, lane| this.truth(condition, lane) == Ok(true))
    }

    #[inline]
    fn in_every_lane(&mut self, mut test: impl FnMut(&mut Self, usize) -> bool) -> bool {
        (0..self.lanes).all(|lane| self.is_poison_anyway(lane) || test(self, lane))
    }

    /// Whether a constant's poison makes this lane of the root poison, so that any result will do there.
    #[inline]
    fn is_poison_anyway(&self, lane: usize) -> bool {
        let absorbs = |id: Id| self.form.node(id).kind == Kind::Constant { absorbs: true };
        self.lanes > 1 && (0..self.form.matched as Id).any(|id| absorbs(id) && self.matched_lane(id, lane).is_err())
    }

    fn matched_lane(&self, id: Id, lane: usize) -> Outcome {
        let kind = match self.ctx.as_const(self.value(id)) {
            Some(ConstKind::Aggregate(lanes)) => Some(self.ctx.const_kind(lanes[lane])),
            kind => kind,
        };
        match kind {
            Some(ConstKind::Int(int)) => Ok(int.clone().into()),
            Some(ConstKind::Float(float)) => Ok((*float).into()),
            _ => Err(NoValue::Poison),
        }
    }

    pub(super) fn truth(&mut self, id: Id, lane: usize) -> Outcome<bool> {
        self.int(id, lane).map(|int| !int.is_zero())
    }

    pub(super) fn int(&mut self, id: Id, lane: usize) -> Outcome<Int> {
        if let Scalar::Int(int) = self.evaluate(id, lane)? { Ok(int) } else { Err(NoValue::Unknown) }
    }

    /// One lane of a constant node.
    pub(super) fn evaluate(&mut self, id: Id, lane: usize) -> Outcome {
        let (node, ty) = (self.form.node(id), self.lane_type(id));
        match &node.kind {
            Kind::Constant { .. } => self.matched_lane(id, lane),
            Kind::Equal => self.evaluate(node.args[0], lane),
            Kind::Literal(literal) => Ok(match ty.float_format() {
                Some(format) => literal.float(format).into(),
                None => literal.int(ty.int_width().ok_or(NoValue::Unknown)?).into(),
            }),
            Kind::HasFlags(bits) => Ok(node.args.iter().all(|&arg| self.flags_of(arg).bits() & bits == *bits).into()),
            Kind::Apply { op, .. } if *op == Operator::of_opcode(Opcode::Select) => {
                let arm = if self.truth(node.args[0], lane)? { 1 } else { 2 };
                self.evaluate(node.args[arm], lane)
            }
            Kind::Apply { op, flags } => {
                let mut args = SmallVec::<[_; 3]>::new();
                for &arg in &node.args {
                    args.push(self.evaluate(arg, lane)?);
                }
                let from = self.lane_type(node.args[0]);
                compute(*op, self.flags(flags), from, ty, &args)
            }
            Kind::Word(word) => {
                if let Some((.., answer)) = self.answers.iter().find(|&&(asked, at, _)| (asked, at) == (id, lane)) {
                    return answer.clone();
                }
                let answer = self.ask(*word, id, lane);
                self.answers.push((id, lane, answer.clone()));
                answer
            }
            Kind::Value | Kind::Match { .. } | Kind::Special(_) => Err(NoValue::Unknown),
        }
    }

    /// A constant node as a constant of type `ty`.
    pub(super) fn materialize(&mut self, id: Id, ty: Type) -> Option<Const> {
        if self.lanes == 1 {
            return self.lane_as(id, 0, ty);
        }
        let ctx = self.ctx;
        let (scalar, count) = (ctx.scalar_type(ty), self.lanes);
        let lane =
            |lane| if self.is_poison_anyway(lane) { Some(ctx.poison(scalar)) } else { self.lane_as(id, lane, scalar) };
        let lanes = (0..count).map(lane).collect::<Option<SmallVec<[Const; 16]>>>()?;
        if ty.is_vector() {
            Some(ctx.aggregate(ty, &lanes))
        } else {
            lanes.iter().all(|&l| l == lanes[0]).then(|| lanes[0])
        }
    }

    /// A constant of type `ty` that has one lane of a constant node in all its lanes.
    pub(super) fn lane_as(&mut self, id: Id, lane: usize, ty: Type) -> Option<Const> {
        match self.evaluate(id, lane) {
            Ok(Scalar::Int(int)) => Some(self.ctx.int(ty, int)),
            Ok(Scalar::Float(float)) => Some(self.ctx.float(ty, float)),
            Err(NoValue::Unknown) => None,
            Err(_) => Some(self.ctx.poison(ty)),
        }
    }

    pub(super) fn flags_of(&self, id: Id) -> Flags {
        self.value(id).as_inst().map_or(Flags::NONE, |inst| self.ed.flags(inst))
    }

    /// The flags that a rule gives a new instruction.
    pub(super) fn flags(&mut self, terms: &[FlagTerm]) -> Flags {
        let mut all = Flags::NONE;
        for term in terms {
            let flags = term.flags(|id| self.flags_of(id));
            if !all.contains(flags) && term.when.is_none_or(|condition| self.is_true(condition)) {
                all |= flags;
            }
        }
        all | Flags::NUSW.when(all.contains(Flags::INBOUNDS))
    }
}

/// An operator on numbers. What would be undefined behaviour in IR is poison in a rule's constants.
fn compute(op: Operator, flags: Flags, from: Type, to: Type, args: &[Scalar]) -> Outcome {
    let outcome = match (op.operation(flags, from, to), op.kind()) {
        (_, OperatorKind::Intrinsic(id)) => eval::intrinsic(id, flags, to, DenormalMode::IEEE, args),
        (Some(Operation { opcode, .. }), _) if opcode.is_cast() && from == to => Ok(args[0].clone()),
        (Some(operation), _) => eval::operation(&operation, to, DenormalMode::IEEE, args),
        (None, _) => Err(NoValue::Unknown),
    };
    outcome.map_err(|why| if why == NoValue::Undefined { NoValue::Poison } else { why })
}
