//! What follows for an instruction from its operands, and the instructions that only pass values on.

use truefold_ir::{Editor, Flags, Inst, Opcode, Value};

use super::cache::{Aspect, Fact, Node, Point};
use super::poison::Taint;
use super::{Facts, condition, stated};

impl Facts {
    /// The fact that follows from those of an instruction's operands at a point.
    pub(super) fn transfer(&mut self, editor: &Editor<'_>, (value, aspect): Node, point: Point) -> Fact {
        let inst = value.as_inst().expect("an argument has no operands");
        if aspect == Aspect::Value
            && let Some(known) = self.plain_int_of(editor, inst, point)
        {
            return Fact::Int(known);
        }
        let stated = stated::of_definition(editor, value, aspect);
        let operands = editor.operands(inst);
        match (stated, editor.opcode(inst)) {
            (Fact::Opaque, _) => stated,
            (Fact::Taint(most), _) => Fact::Taint(self.taint_of(editor, inst, most, point)),
            (_, Opcode::Phi) => stated.meet(&passed_on(editor, inst, self.merge(editor, inst, &stated))),
            (_, Opcode::Select) => stated.meet(&passed_on(editor, inst, self.choose(editor, inst, point))),
            (_, Opcode::Freeze) if !self.taint(editor, operands[0], point).is_empty() => stated,
            (_, Opcode::Freeze) => self.fact(editor, operands[0], aspect, point),
            (_, Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector) => {
                let sources = lane_sources(editor, inst);
                sources.fold(stated.none(), |all, source| all.join(&self.fact(editor, source, aspect, point)))
            }
            (Fact::Int(stated), _) => Fact::Int(self.int_of(editor, inst, &stated, point)),
            (Fact::Float(stated), _) => Fact::Float(stated & self.classes_of(editor, inst, point)),
        }
    }

    /// What holds for the value on each edge into a phi.
    fn merge(&mut self, editor: &Editor<'_>, phi: Inst, any: &Fact) -> Fact {
        let mut all = any.none();
        for (value, from) in editor.incoming(phi).filter(|&(value, _)| value != phi.into()) {
            let at = editor.terminator(from).unwrap_or(phi);
            all = all.join(&self.on_edge(editor, value, phi, Point { at, depth: None }));
            if all == *any {
                break;
            }
        }
        all
    }

    /// What holds for a value when the terminator at a point leads to a phi's block.
    #[inline(always)]
    pub(super) fn on_edge(&mut self, editor: &Editor<'_>, value: Value, phi: Inst, point: Point) -> Fact {
        let fact = self.fact(editor, value, Aspect::Value, point);
        if self.guards.concern(value)
            && let Some((condition, yes, no)) = editor.conditional_branch(point.at)
            && yes != no
        {
            return condition::assuming(editor, &fact, value, condition, yes == editor.block_of(phi));
        }
        fact
    }

    /// What holds for each arm of a `select`, given that the condition picks it.
    fn choose(&mut self, editor: &Editor<'_>, select: Inst, point: Point) -> Fact {
        let condition = editor.operand(select, 0);
        let [yes, no] = [true, false].map(|truth| {
            let arm = editor.operand(select, if truth { 1 } else { 2 });
            let fact = self.fact(editor, arm, Aspect::Value, point);
            let narrowed =
                if arm.is_const() { fact } else { condition::assuming(editor, &fact, arm, condition, truth) };
            if narrowed == fact || self.taint(editor, arm, point).contains(Taint::UNDEF) {
                return fact;
            }
            condition::each_subject(editor, condition, |part| {
                part.as_inst().into_iter().for_each(|inst| self.cache.watch(inst))
            });
            narrowed
        });
        yes.join(&no)
    }
}

/// What holds of a value once an instruction has passed it on. With `nsz`, that may change the sign of a zero.
#[inline]
fn passed_on(editor: &Editor<'_>, inst: Inst, fact: Fact) -> Fact {
    match fact {
        Fact::Float(classes) if editor.flags(inst).contains(Flags::NSZ) => Fact::Float(classes.with_either_zero()),
        _ => fact,
    }
}

/// The operands that the lanes of a vector instruction's result come from.
fn lane_sources(editor: &Editor<'_>, inst: Inst) -> impl Iterator<Item = Value> {
    let (ctx, operands) = (editor.ctx, editor.operands(inst));
    let used = match editor.opcode(inst) {
        Opcode::ExtractElement => [true, false],
        Opcode::ShuffleVector => {
            let lanes = ctx.as_vector(editor.ty(operands[0])).map_or(0, |vector| vector.lanes);
            let picks = |second: bool| {
                let from_there = |lane| ctx.as_int(lane).is_some_and(|lane| (lane.clamped(lanes) == lanes) == second);
                operands[2].as_const().is_none_or(|mask| ctx.any_part(mask, from_there))
            };
            [picks(false), picks(true)]
        }
        _ => [true, true],
    };
    operands.iter().zip(used).filter_map(|(&operand, used)| used.then_some(operand))
}
