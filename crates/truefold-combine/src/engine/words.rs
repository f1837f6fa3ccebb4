//! The words of a condition, in the light of the form that they stand in.

use smallvec::{SmallVec, smallvec};
use truefold_ir::eval::{NoValue, Outcome};
use truefold_ir::{Int, Type, Value};
use truefold_rules::{Id, Kind, Node, Operator, OperatorKind, Word};

use super::{Match, oracle};
use crate::widths;

impl Match<'_, '_> {
    /// The answer of the word at node `id`, in one lane.
    pub(super) fn ask(&mut self, word: Word, id: Id, lane: usize) -> Outcome {
        let (ed, args) = (self.ed, &self.form.node(id).args[..]);
        let width = self.lane_type(id).int_width().unwrap_or(1);
        let truth = match word {
            Word::Width => {
                let ty = self.lane_type(args[0]);
                let bits = if ty.is_ptr() { Some(self.ctx.pointer_width(ty)) } else { self.ctx.lane_width(ty) };
                return count(width, bits.ok_or(NoValue::Unknown)?);
            }
            _ if word.is_bound() => {
                return self.operand(args[0], lane).map(|value| self.bound(word, value, width).into());
            }
            Word::Known if !self.form.is_matched(args[0]) || self.form.node(args[0]).is_constant => {
                self.is_known(args[0], lane)?
            }
            Word::Fits => self.fits(args[0], lane)?,
            Word::NotPoison if self.operand(args[0], lane).is_err() => false,
            Word::AsWritten => self.form.is_matched(args[0]) && self.is_as_written(args[0]),
            Word::NotUndef => self.is_not_undef(args[0]),
            Word::IsScalar if !self.form.is_matched(args[0]) => !ed.ty(self.value(0)).is_vector(),
            Word::IsScalar => !ed.ty(self.value(args[0])).is_vector(),
            Word::IsLegal => widths::is_legal(self.ctx, self.lane_type(args[0])),
            Word::WorthResizing => widths::worth_resizing(self.ctx, self.lane_type(args[0]), self.lane_type(args[1])),
            Word::NoGrowth => self.made_count() <= self.dying_count(),
            _ => {
                let mut numbers = [0; 2];
                for position in (0..args.len()).filter(|&position| word.takes_number(position)) {
                    numbers[position / 2] = self.int(args[position], lane)?.low_word();
                }
                let last = (0..args.len()).rfind(|&position| !word.takes_number(position)).ok_or(NoValue::Unknown)?;
                let values = self.operands(&[args[0], args[last]], lane)?;
                oracle::truth(ed, self.facts, self.at, word, values, numbers).ok_or(NoValue::Unknown)?
            }
        };
        Ok(truth.into())
    }

    fn bound(&mut self, word: Word, value: Value, width: u32) -> Int {
        match (self.facts.known(self.ed, value, self.at), word) {
            (Some(known), _) => known.int(oracle::bound(word, &known) & known.mask()),
            (None, Word::MaxUnsigned) => Int::all_ones(width),
            (None, Word::MinSigned) => Int::signed_min(width),
            (None, Word::MaxSigned) => Int::signed_max(width),
            (None, Word::SignBits) => Int::one(width),
            (None, _) => Int::zero(width),
        }
    }

    /// A matched value, or a constant with one lane of a constant node in all the lanes of `shape`.
    fn shaped_operand(&mut self, id: Id, lane: usize, shape: Type) -> Outcome<Value> {
        if !self.form.node(id).is_constant {
            return if self.form.is_matched(id) { Ok(self.value(id)) } else { Err(NoValue::Unknown) };
        }
        let constant = self.lane_as(id, lane, self.ctx.with_scalar_type(shape, self.lane_type(id)));
        constant.filter(|&constant| !self.ctx.is_poison(constant)).map(Value::from).ok_or(NoValue::Poison)
    }

    fn operand(&mut self, id: Id, lane: usize) -> Outcome<Value> {
        self.shaped_operand(id, lane, Type::I1)
    }

    fn operands(&mut self, ids: &[Id], lane: usize) -> Outcome<[Value; 2]> {
        let variable = ids.iter().find(|&&id| self.form.is_matched(id) && !self.form.node(id).is_constant);
        let shape = variable.map_or(Type::I1, |&id| self.ed.ty(self.value(id)));
        Ok([self.shaped_operand(ids[0], lane, shape)?, self.shaped_operand(ids[1], lane, shape)?])
    }

    pub(super) fn is_not_undef(&mut self, id: Id) -> bool {
        self.form.node(id).is_constant
            || self.form.is_matched(id) && self.facts.is_not_undef(self.ed, self.value(id), self.at)
    }

    fn is_as_written(&self, id: Id) -> bool {
        let (ed, node, value) = (self.ed, self.form.node(id), self.value(id));
        let is_bare = |inst| {
            ed.op(inst)
                .call()
                .is_none_or(|call| call.attrs == Default::default() && ed.attachments(inst) == Default::default())
        };
        match node.kind {
            Kind::Equal => value.as_const().is_some_and(|constant| self.ctx.is_well_defined(constant)),
            Kind::Match { .. } => {
                value.as_inst().is_some_and(is_bare) && node.args.iter().all(|&arg| self.is_as_written(arg))
            }
            _ => true,
        }
    }

    fn is_known(&mut self, id: Id, lane: usize) -> Outcome<bool> {
        let node = self.form.node(id);
        if node.is_constant {
            return self.truth(id, lane);
        }
        let predicate = node.operator().and_then(Operator::predicate).ok_or(NoValue::Unknown)?;
        let [a, b] = self.operands(&node.args, lane)?;
        // If the result uses neither value, the pattern may be taken to have seen one value for each `undef`.
        let is_reused = |&arg: &Id| self.form.contains(self.form.result, arg);
        let is_last_use = !a.is_const() && !b.is_const() && !node.args.iter().any(is_reused);
        let relation = match is_last_use {
            true => self.facts.relation_to_fold(self.ed, predicate.into(), a, b, self.at),
            false => self.facts.relation(self.ed, a, b, self.at),
        };
        Ok(relation.decides(predicate.into()) == Some(true))
    }

    fn fits(&mut self, id: Id, lane: usize) -> Outcome<bool> {
        let Node { kind: Kind::Apply { op, flags }, args, is_constant, .. } = self.form.node(id) else {
            return Err(NoValue::Unknown);
        };
        if *is_constant {
            args.iter().try_for_each(|&arg| self.evaluate(arg, lane).map(drop))?;
            return match self.evaluate(id, lane) {
                Err(NoValue::Poison) => Ok(false),
                outcome => outcome.map(|_| true),
            };
        }
        let OperatorKind::Opcode(opcode) = op.kind() else { return Ok(false) };
        let operands = self.operands(&[args[0], args[args.len() - 1]], lane)?;
        let to = self.lane_type(id).int_width().unwrap_or(0);
        Ok(self
            .flags(flags)
            .iter()
            .all(|flag| oracle::keeps_promise(self.ed, self.facts, self.at, opcode, flag, operands, to)))
    }

    /// How many instructions the result makes, less its casts to the type that their operand has.
    fn made_count(&self) -> usize {
        let is_idle_cast = |id: Id| {
            let node = self.form.node(id);
            let casts = matches!(node.operator().map(Operator::kind), Some(OperatorKind::Opcode(op)) if op.is_cast());
            casts && self.lane_type(id) == self.lane_type(node.args[0])
        };
        let reached = self.form.reachable(self.form.result, Node::is_built);
        (0..reached.len())
            .filter(|&id| reached[id] && self.form.nodes[id].is_built() && !is_idle_cast(id as Id))
            .count()
    }

    /// How many matched instructions the rewrite leaves dead.
    fn dying_count(&self) -> usize {
        let reused = self.form.reachable(self.form.result, Node::is_built);
        let mut dying: SmallVec<[Value; 8]> = smallvec![self.value(0)];
        let candidates = (1..self.form.matched).filter(|&id| !reused[id] && self.form.nodes[id].operator().is_some());
        // An instruction that the pattern names twice may come before one of its users.
        for value in candidates.clone().chain(candidates).map(|id| self.values[id]) {
            if !dying.contains(&value) && self.ed.users(value).all(|user| dying.contains(&user.into())) {
                dying.push(value);
            }
        }
        dying.len()
    }
}

/// A number at a width, or poison if it does not fit as unsigned.
fn count(width: u32, number: u32) -> Outcome {
    if width < 32 && number >> width != 0 { Err(NoValue::Poison) } else { Ok(Int::new(width, number.into()).into()) }
}
