//! Compares in the light of the analyses and of their users.

use smallvec::SmallVec;
use truefold_analysis::{Range, Relation};
use truefold_ir::pattern::{any, compare, int, same};
use truefold_ir::{Block, Detail, Editor, Inst, Opcode, Position, Predicate, Type, Value, fold};
use truefold_transform::require;

use crate::inversion::is_plain;
use crate::procedures::sink_not::users_can_invert;
use crate::{Combiner, Rewrite};

/// A phi with more arms than this is not copied for each compare of it.
const MAX_ARMS: usize = 256;

pub(super) fn known_compare(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, left, right) = cx.ed.matches(inst, compare(any, any))?;
    // The rules make more of these.
    require(!cx.ctx.is_undef_or_poison(left) && !cx.ctx.is_undef_or_poison(right))?;
    let truth = cx.facts.relation_to_fold(cx.ed, how, left, right, inst).decides(how.predicate.into())?;
    Some(cx.ctx.small_int(cx.ed.ty(inst), truth.into()).into())
}

/// Whether a compare is `ne`, or an order that only its inverse makes strict. One with a number changes the number.
#[inline]
fn wants_inverse(ed: &Editor<'_>, compare: Inst) -> bool {
    let is_loose = |predicate: Predicate| predicate != predicate.strict() && !is_plain(ed, ed.operand(compare, 1));
    ed.op(compare).predicate().is_some_and(|predicate| predicate == Predicate::Ne || is_loose(predicate))
}

pub(super) fn user_wanting_inverse(ed: &Editor<'_>, compare: Inst) -> Option<Inst> {
    wants_inverse(ed, compare).then(|| ed.single_user(compare))?
}

pub(super) fn canonical_predicate(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    require(wants_inverse(cx.ed, inst) && users_can_invert(cx.ed, inst.into()))?;
    cx.invert_compare(inst);
    Some(Rewrite::Done)
}

/// The one user of a `ne` with a constant that is unlikely to fold in any other way.
pub(super) fn user_of_lasting_compare(ed: &Editor<'_>, compare: Inst) -> Option<Inst> {
    let &[value, bound] = ed.operands(compare) else { return None };
    require(ed.op(compare).predicate() == Some(Predicate::Ne) && bound.is_const() && !value.is_const())?;
    let is_opaque = |made| matches!(ed.opcode(made), Opcode::Load | Opcode::Call | Opcode::Phi);
    require(value.as_inst().is_none_or(is_opaque) && ed.ty(value) != Type::I1)?;
    ed.single_user(compare)
}

pub(super) fn last_value_left(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, value, bound) =
        cx.ed.matches(inst, compare(any, int)).filter(|(how, ..)| !how.predicate.is_equality())?;
    let (predicate, only) = cx.facts.conditions_on(cx.ed, value, inst).find_map(|(condition, truth)| {
        let (given, (), limit) = cx.ed.matches(condition, compare(same(value), int))?;
        let passing = Range::satisfying(how.predicate.into(), bound);
        let possible = Range::satisfying(if truth { given } else { given.inverse() }.predicate.into(), limit);
        [(Predicate::Eq, passing.clone()), (Predicate::Ne, passing.complement())].into_iter().find_map(
            |(predicate, side)| match possible.intersection(&side)?.as_compare()? {
                (Relation::EQ, only, _) => Some((predicate, only)),
                _ => None,
            },
        )
    })?;
    // Targets branch well on a sign, and a select between the compared values is a minimum or a maximum.
    let tests_sign = matches!(how.predicate, Predicate::Slt if bound.is_zero())
        || matches!(how.predicate, Predicate::Sgt if bound.is_all_ones());
    let wants_order = |user| match cx.ed.opcode(user) {
        Opcode::Br => tests_sign,
        opcode => opcode == Opcode::Select && cx.ed.operands(user)[1..].contains(&value),
    };
    require(!cx.ed.users(inst).any(wants_order))?;
    let only = cx.ctx.int(cx.ed.ty(value), only);
    Some(cx.ed.before(inst).icmp(predicate, value, only).into())
}

pub(super) fn exchange_succeeded(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (_, a, b) = cx.ed.matches(inst, compare(any, any)).filter(|(how, ..)| how.predicate == Predicate::Eq)?;
    let exchange = [(a, b), (b, a)].into_iter().find_map(|(found, expected)| {
        let field = cx.ed.defined_by(found, Opcode::ExtractValue)?;
        let exchange = cx.ed.defined_by(cx.ed.operand(field, 0), Opcode::CmpXchg)?;
        (cx.ed.operand(exchange, 1) == expected
            && matches!(cx.ed.op(exchange).detail, Detail::CmpXchg { weak: false, .. }))
        .then_some(exchange)
    })?;
    Some(cx.ed.before(inst).extract_value(exchange, &[1]).into())
}

pub(super) fn compare_phi_of_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (phi, bound) = (cx.ed.defined_by(cx.ed.operand(inst, 0), Opcode::Phi)?, cx.ed.operand(inst, 1).as_const()?);
    require(cx.ed.operands(phi).len() <= 2 * MAX_ARMS)?;
    let op = *cx.ed.op(inst);
    let outcome =
        |(value, from): (Value, Block)| Some((fold::operation(cx.ctx, &op, &[value.as_const()?, bound])?.into(), from));
    let arms: SmallVec<[(Value, Block); 8]> = cx.ed.incoming(phi).map(outcome).collect::<Option<_>>()?;
    let location = cx.ed.location(phi);
    Some(cx.ed.builder(Position::Before(phi), location).phi(op.ty, &arms).into())
}
