//! Getting rid of `not`.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, not};
use truefold_ir::{Detail, Editor, Inst, Opcode, Type, Use, Value};
use truefold_transform::require;

use crate::inversion::{self, logic_of};
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

/// A value with more users than this is not inverted for all of them.
const MAX_USERS: usize = 64;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // not (icmp ult %x, %y)  =>  icmp uge %x, %y
        name: "sink_not",
        about: "A `not` goes into an expression whose inverse costs nothing.",
        llvm: &["foldNot", "getFreelyInverted"],
        on: On::Opcodes(&[Opcode::Xor]),
        stage: Stage::Combine,
        run: sink_not,
    },
    Procedure {
        // br (and (not %c), (icmp eq %x, %y)), %a, %b  =>  br (or %c, (icmp ne %x, %y)), %b, %a
        name: "invert_logic",
        about: "Logic with a `not` in it is inverted whole, if its users and its other operand can take that.",
        llvm: &["sinkNotIntoOtherHandOfLogicalOp", "sinkNotIntoLogicalOp"],
        on: On::Over(Operands::made_by(&[Opcode::Xor]), &On::Opcodes(&[Opcode::And, Opcode::Or, Opcode::Select])),
        stage: Stage::Combine,
        run: |cx, inst| {
            let (_, operands) = logic_of(cx.ed, inst)?;
            operands.into_iter().find(|&operand| cx.ed.matches(operand, not(any)).is_some())?;
            cx.invert_logic(inst)
        },
    },
];

fn sink_not(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let inverted = cx.ed.matches(inst, not(any))?.as_inst()?;
    if cx.ed.opcode(inverted).is_compare() && users_can_invert(cx.ed, inverted.into()) {
        cx.invert_compare(inverted);
        return Some(Rewrite::Done);
    }
    if inversion::gain(cx.ed, inverted.into()).is_none() {
        return cx.invert_logic(inverted);
    }
    Some(inversion::invert(cx.ed, inverted.into(), inst).into())
}

/// Whether every user of a boolean can take its inverse at no cost.
pub(super) fn users_can_invert(ed: &Editor<'_>, value: Value) -> bool {
    let can_invert = |Use { user, position }| match ed.opcode(user) {
        // Exchanging the arms of a logical `and` or `or` would hide it from every fold.
        Opcode::Select => {
            let has_constant_arm = ed.operands(user)[1..].iter().any(|arm| arm.is_const());
            let is_logical = has_constant_arm && ed.ctx.scalar_type(ed.ty(user)) == Type::I1;
            position == 0 && !is_logical
        }
        Opcode::Xor => ed.matches(user, not(any)).is_some(),
        opcode => opcode == Opcode::Br,
    };
    ed.uses(value).enumerate().all(|(count, used)| count < MAX_USERS && can_invert(used))
}

impl Combiner<'_, '_> {
    /// Applies De Morgan's law, if the operands and the users can all be inverted at no cost.
    fn invert_logic(&mut self, inst: Inst) -> Option<Rewrite> {
        let ed = &*self.ed;
        let (opcode, [a, b]) = logic_of(ed, inst).filter(|(_, [a, b])| a != b && !a.is_const() && !b.is_const())?;
        let is_own = [a, b].map(|operand| inversion::gain(ed, operand).is_some());
        // A user that is no branch might be the other operand, or lead to it.
        let only_branches = |operand: Value| {
            let is_branch = |(count, user)| count < MAX_USERS && (user == inst || ed.opcode(user) == Opcode::Br);
            operand.as_inst().is_some_and(|it| ed.opcode(it).is_compare())
                && ed.users(operand).enumerate().all(is_branch)
        };
        require((is_own[0] || only_branches(a)) && (is_own[1] || only_branches(b)))?;
        require(users_can_invert(ed, inst.into()))?;
        let [a, b] = [(a, is_own[0]), (b, is_own[1])].map(|(operand, is_own)| match operand.as_inst() {
            Some(compare) if !is_own => {
                self.invert_compare_for(compare, Some(inst));
                operand
            }
            _ => inversion::invert(self.ed, operand, inst),
        });
        let inverse = inversion::dual(self.ed, inst, opcode, [a, b], inst);
        self.describe_as_inverse(inst);
        self.invert_users(inst.into(), None);
        self.ed.replace(inst, inverse);
        Some(Rewrite::Done)
    }

    /// Gives a compare the inverse predicate. It must pass [`users_can_invert`].
    pub(super) fn invert_compare(&mut self, compare: Inst) {
        self.invert_compare_for(compare, None);
    }

    fn invert_compare_for(&mut self, compare: Inst, wanting: Option<Inst>) {
        let op = *self.ed.op(compare);
        let Some(predicate) = op.predicate() else { return };
        self.describe_as_inverse(compare);
        self.ed.set_op(compare, op.with_detail(Detail::Compare(predicate.inverse())));
        self.invert_users(compare.into(), wanting);
    }

    /// Has the debug records of a boolean that is about to be inverted tell what they did before.
    fn describe_as_inverse(&mut self, inst: Inst) {
        if self.ed.debug_uses(inst).next().is_some() {
            let shadow = self.ed.after(inst).not(inst);
            self.ed.replace_debug_uses(inst.into(), shadow);
            self.ed.erase_if_dead(shadow);
        }
    }

    /// Has the users of a boolean that has been inverted, but for one, do what they did before.
    fn invert_users(&mut self, value: Value, except: Option<Inst>) {
        let users: SmallVec<[Inst; 4]> = self.ed.users(value).filter(|&user| Some(user) != except).collect();
        for user in users {
            if self.ed.opcode(user) == Opcode::Xor { self.ed.replace(user, value) } else { self.ed.swap_ways(user) }
        }
    }
}
