//! Getting rid of `not`.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, not};
use truefold_ir::{Detail, Editor, Inst, Opcode, Type, Use, Value};

use crate::combine::{Combiner, On, Procedure, Rewrite, Stage, inversion};

/// A value with more users than this is not inverted for all of them.
const MAX_USERS: usize = 64;

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    name: "sink_not",
    about: "A `not` goes into an expression whose inverse costs nothing.",
    on: On::Opcodes(&[Opcode::Xor]),
    stage: Stage::Combine,
    run: sink_not,
}];

fn sink_not(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let inverted = cx.ed.matches(inst, not(any))?.as_inst()?;
    if cx.ed.opcode(inverted).is_compare() && users_can_invert(cx.ed, inverted.into(), None) {
        cx.invert_compare(inverted);
        return Some(Rewrite::Done);
    }
    inversion::gain(cx.ed, inverted.into())?;
    Some(inversion::invert(cx.ed, inverted.into(), inst).into())
}

/// Whether every user of a boolean but one can take its inverse at no cost.
pub(super) fn users_can_invert(ed: &Editor<'_>, value: Value, except: Option<Inst>) -> bool {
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
    ed.uses(value).enumerate().all(|(count, used)| count < MAX_USERS && (Some(used.user) == except || can_invert(used)))
}

impl Combiner<'_, '_> {
    /// Gives a compare the inverse predicate. It must pass [`users_can_invert`].
    pub(super) fn invert_compare(&mut self, compare: Inst) {
        let op = *self.ed.op(compare);
        let Some(predicate) = op.predicate() else { return };
        if self.ed.debug_uses(compare).next().is_some() {
            let shadow = self.ed.after(compare).not(compare);
            self.ed.replace_debug_uses(compare.into(), shadow);
            self.ed.erase_if_dead(shadow);
        }
        self.ed.set_op(compare, op.with_detail(Detail::Compare(predicate.inverse())));
        self.invert_users(compare.into(), None);
    }

    /// Has the users of a boolean that has been inverted, but for one, do what they did before.
    pub(super) fn invert_users(&mut self, value: Value, except: Option<Inst>) {
        let users: SmallVec<[Inst; 4]> = self.ed.users(value).filter(|&user| Some(user) != except).collect();
        for user in users {
            if self.ed.opcode(user) == Opcode::Xor { self.ed.replace(user, value) } else { self.ed.swap_ways(user) }
        }
    }
}
