//! `llvm.matrix.multiply`

use truefold_ir::pattern::{any, unary};
use truefold_ir::{Flags, Inst, Opcode, Position};
use truefold_transform::require;

use super::lanes::lane_count;
use crate::{Combiner, Rewrite};

/// Either factor may carry the sign. The product may only under `nsz`, since a sum that cancels is 0.0 either way.
pub(super) fn move_negation(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    require(ed.op(call).call()?.attrs.is_empty())?;
    let factors = [1, 2].map(|position| ed.operand(call, position));
    // The other users of a negation with `nsz` have seen the signs that it gave its zeros.
    let is_free = |negation| ed.has_one_use(negation) || !ed.flags(negation).contains(Flags::NSZ);
    let negated =
        factors.map(|it| ed.matches(it, unary(Opcode::FNeg, any)).filter(|_| it.as_inst().is_some_and(is_free)));
    if let [Some(a), Some(b)] = negated {
        ed.set_operand(call, 1, a);
        ed.set_operand(call, 2, b);
        return Some(Rewrite::Done);
    }
    let side = (0..2).find(|&side| negated[side].is_some() && ed.has_one_use(factors[side]))?;
    let (own, other, product) =
        (lane_count(ed, factors[side])?, lane_count(ed, factors[1 - side])?, lane_count(ed, call)?);
    if product < own.min(other) && ed.flags(call).contains(Flags::NSZ) {
        let copy = ed.insert_copy(Position::Before(call), call);
        ed.set_operand(copy, 1 + side, negated[side]?);
        return Some(ed.before(call).fneg(call, copy).into());
    }
    require(other < own)?;
    let opposite = ed.before(call).fneg(Flags::NONE, factors[1 - side]);
    ed.set_operand(call, 1 + side, negated[side]?);
    ed.set_operand(call, 2 - side, opposite);
    Some(Rewrite::Done)
}
