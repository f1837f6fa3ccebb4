//! Deciding all of a rule's result before anything is changed, and then building it.

use smallvec::SmallVec;
use truefold_ir::{Attachments, Editor, Flags, Inst, MdKind, Opcode, Type, Value};
use truefold_rules::{Id, Kind, Operator, Word};

use super::Match;

const SELECT: Operator = Operator::of_opcode(Opcode::Select);

/// The instructions of a result, operands first, and its value.
pub(super) struct Plan {
    steps: Vec<Planned>,
    result: Operand,
}

struct Planned {
    node: Id,
    op: Operator,
    flags: Flags,
    ty: Type,
    operands: SmallVec<[Operand; 3]>,
    /// A matched select on the same condition, whose branch weights still hold.
    weighted_like: Option<Inst>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Existing(Value),
    Step(usize),
}

impl Match<'_, '_> {
    /// What the rule would build, if it applies.
    #[inline]
    pub(super) fn plan(&mut self) -> Option<Plan> {
        if !self.holds() {
            return None;
        }
        let mut steps = Vec::new();
        let result = self.plan_node(self.form.result, self.ed.ty(self.value(0)), &mut steps)?;
        Some(Plan { steps, result })
    }

    /// Plans a node with the lanes of `shape`. Shapes differ only under the scalar condition of a vector select.
    fn plan_node(&mut self, id: Id, shape: Type, steps: &mut Vec<Planned>) -> Option<Operand> {
        let (node, ty) = (self.form.node(id), self.ctx.with_scalar_type(shape, self.lane_type(id)));
        if let Some(earlier) = steps.iter().position(|step| (step.node, step.ty) == (id, ty)) {
            return Some(Operand::Step(earlier));
        }
        let (op, flags) = match &node.kind {
            _ if node.is_constant => return Some(Operand::Existing(self.materialize(id, ty)?.into())),
            Kind::Special(special) => return Some(Operand::Existing(special.at(self.ctx, ty).into())),
            Kind::Apply { op, flags } => (*op, self.flags(flags)),
            Kind::Word(Word::Pinned) if self.is_not_undef(node.args[0]) => {
                return self.plan_node(node.args[0], shape, steps);
            }
            Kind::Word(_) => (Operator::of_opcode(Opcode::Freeze), Flags::NONE),
            _ => {
                let (value, is_pair) = (self.value(id), node.operator().is_some_and(Operator::gives_pair));
                let own = if is_pair { self.ctx.member_type(self.ed.ty(value), 0)? } else { self.ed.ty(value) };
                return (own == ty).then_some(Operand::Existing(value));
            }
        };
        let mut operands = SmallVec::<[Operand; 3]>::new();
        for (position, &arg) in node.args.iter().enumerate() {
            operands.push(if op.takes_literal(position) && self.form.node(arg).is_constant {
                Operand::Existing(self.lane_as(arg, 0, Type::I1)?.into())
            } else {
                let scalar = op.takes_literal(position) || op == SELECT && position == 0 && self.is_scalar(arg);
                self.plan_node(arg, if scalar { Type::I1 } else { shape }, steps)?
            });
        }
        let weighted_like = if op == SELECT { self.select_on(operands[0]) } else { None };
        steps.push(Planned { node: id, op, flags, ty, operands, weighted_like });
        Some(Operand::Step(steps.len() - 1))
    }

    /// Whether a node is computed from a matched value that is no vector.
    fn is_scalar(&self, id: Id) -> bool {
        let node = self.form.node(id);
        match node.args.iter().find(|&&arg| !self.form.node(arg).is_constant) {
            _ if self.form.is_matched(id) => !self.ed.ty(self.value(id)).is_vector(),
            Some(&arg) => self.is_scalar(arg),
            None => false,
        }
    }

    fn select_on(&self, condition: Operand) -> Option<Inst> {
        let mut selects = self.values.iter().filter_map(|&value| self.ed.defined_by(value, Opcode::Select));
        selects.find(|&select| Operand::Existing(self.ed.operand(select, 0)) == condition)
    }
}

impl Plan {
    /// Builds the result before an instruction.
    pub(super) fn carry_out(self, editor: &mut Editor<'_>, at: Inst) -> Value {
        let mut built = SmallVec::<[Value; 8]>::new();
        let resolve = |operand, built: &[Value]| match operand {
            Operand::Existing(value) => value,
            Operand::Step(step) => built[step],
        };
        for step in &self.steps {
            let operands: SmallVec<[Value; 3]> =
                step.operands.iter().map(|&operand| resolve(operand, &built)).collect();
            let value = step.op.build(&mut editor.before(at), step.flags, step.ty, &operands);
            if let (Some(new), Some(old)) = (value.as_inst(), step.weighted_like) {
                editor.set_attachments(new, weights_of(editor, old));
            }
            built.push(value);
        }
        resolve(self.result, &built)
    }
}

/// The metadata of a select that holds for another on the same condition.
pub(crate) fn weights_of(editor: &Editor<'_>, select: Inst) -> Attachments {
    editor
        .ctx
        .filter_attachments(editor.attachments(select), |kind, _| matches!(kind, MdKind::PROF | MdKind::UNPREDICTABLE))
}
