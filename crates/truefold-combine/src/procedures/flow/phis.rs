//! Phis that are not needed.

use smallvec::{SmallVec, smallvec};
use truefold_ir::{Block, Editor, Inst, Opcode, Position, Type, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

const PHI: On = On::Opcodes(&[Opcode::Phi]);
/// The most phis in a web that is followed, and before a phi that are compared with it.
pub(super) const MAX_PHIS: usize = 16;
const MAX_TWIN_SCAN: usize = 64;
/// A phi with more arms is only checked for a single value, since each change to an arm brings it up again.
pub(super) const MAX_ARMS: usize = 256;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // phi [%x, %a], [%x, %b]  =>  %x
        name: "phi_of_one_value",
        about: "A phi that only ever takes one defined value is that value.",
        llvm: &["simplifyPHINode"],
        on: PHI,
        stage: Stage::Simplify,
        run: phi_of_one_value,
    },
    Procedure {
        // %p = phi [%x, %a], [%q, %b], with %q = phi [%p, %c], [%x, %d]  =>  %x
        name: "phi_web",
        about: "Phis that only feed each other are dead, and those that pass round one value are that value.",
        llvm: &["foldDeadPhiWeb", "PHIsEqualValue"],
        on: PHI,
        stage: Stage::Combine,
        run: phi_web,
    },
    Procedure {
        // phi [%y, %b], [%x, %a], after %p = phi [%x, %a], [%y, %b]  =>  %p
        name: "same_phi",
        about: "The phis of a block list their arms in one order, and two with the same arms are one.",
        llvm: &["visitPHINode"],
        on: PHI,
        stage: Stage::Combine,
        run: same_phi,
    },
    Procedure {
        // phi [true, %a], [false, %b], after `br %c, %a, %b`  =>  %c
        name: "phi_of_condition",
        about: "A phi of constants that tells which way a branch went is its condition.",
        llvm: &["simplifyUsingControlFlow"],
        on: PHI,
        stage: Stage::Combine,
        run: phi_of_condition,
    },
    Procedure {
        // icmp eq (phi [(or %x, 1), %a], [%y, %b]), 0  =>  icmp eq (phi [1, %a], [%y, %b]), 0
        name: "phi_tested_for_zero",
        about: "If a phi is only compared with zero, any arm that is not zero may be the same constant.",
        llvm: &["visitPHINode"],
        on: PHI,
        stage: Stage::Combine,
        run: phi_tested_for_zero,
    },
    Procedure {
        // phi [%c, %a], where %a comes here if %c is true  =>  phi [true, %a]
        name: "phi_of_edge_condition",
        about: "An arm of a phi that is the condition of the branch it comes from is a constant.",
        llvm: &[],
        on: PHI,
        stage: Stage::Combine,
        run: phi_of_edge_condition,
    },
];

fn phi_of_one_value(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let (mut only, mut has_undef, mut has_poison) = (None, false, false);
    for (value, _) in ed.incoming(phi).filter(|&(value, _)| value != phi.into()) {
        if ctx.is_undef_or_poison(value) {
            *if ctx.is_undef(value) { &mut has_undef } else { &mut has_poison } = true;
        } else if only.replace(value).is_some_and(|other| other != value) {
            return None;
        }
    }
    let Some(value) = only else {
        return Some(if has_undef { ctx.undef(ed.ty(phi)) } else { ctx.poison(ed.ty(phi)) }.into());
    };
    if has_undef || has_poison {
        let is_above = value.as_inst().is_none_or(|inst| ed.parent(inst) != ed.parent(phi));
        require(is_above && cx.facts.dominators(ed).is_available(ed, value, phi))?;
        require(!has_undef || cx.facts.is_not_poison(ed, value, phi))?;
    }
    Some(value.into())
}

fn phi_web(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    if let Some(web) = dead_web(cx.ed, phi) {
        web.into_iter().for_each(|inst| cx.ed.erase(inst));
        return Some(Rewrite::Done);
    }
    let ed = &*cx.ed;
    let mut inner = ed.incoming(phi).take(MAX_PHIS).filter(|&(value, _)| ed.defined_by(value, Opcode::Phi).is_some());
    inner.clone().next()?;
    // The one value may be a phi itself.
    let passed = passed_value(ed, phi, None).or_else(|| {
        let is_above = |value: Value| value.as_inst().is_some_and(|inst| ed.parent(inst) != ed.parent(phi));
        require(ed.incoming(phi).all(|(value, _)| ed.defined_by(value, Opcode::Phi).is_some()))?;
        inner.find_map(|(value, _)| passed_value(ed, phi, Some(value).filter(|&it| is_above(it))))
    });
    passed.filter(|&value| value != phi.into()).map(Rewrite::from)
}

/// The only value that comes into the web of phis behind `phi`. It must be `only`, if that is given.
fn passed_value(ed: &Editor<'_>, phi: Inst, mut only: Option<Value>) -> Option<Value> {
    let (mut web, mut next): (SmallVec<[Inst; MAX_PHIS]>, _) = (smallvec![phi], 0);
    let end = only;
    while let Some(&member) = web.get(next) {
        next += 1;
        require(ed.incoming(member).len() <= MAX_ARMS)?;
        for (value, _) in ed.incoming(member) {
            match ed.defined_by(value, Opcode::Phi) {
                Some(other) if web.contains(&other) || Some(value) == end => {}
                Some(other) => (web.len() < MAX_PHIS).then(|| web.push(other))?,
                None => require(only.replace(value).is_none_or(|other| other == value))?,
            }
        }
    }
    only
}

/// A phi and the phis and operators that use it, if nothing else uses any of them.
fn dead_web(ed: &Editor<'_>, phi: Inst) -> Option<SmallVec<[Inst; MAX_PHIS]>> {
    let (mut web, mut next): (SmallVec<[Inst; MAX_PHIS]>, _) = (smallvec![phi], 0);
    while let Some(&member) = web.get(next) {
        next += 1;
        for (count, user) in ed.users(member).enumerate() {
            require(
                count < MAX_ARMS
                    && (ed.opcode(user) == Opcode::Phi || ed.opcode(user).is_pure() && ed.has_one_use(user)),
            )?;
            if !web.contains(&user) {
                (web.len() < MAX_PHIS).then(|| web.push(user))?;
            }
        }
    }
    Some(web)
}

fn same_phi(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let block = ed.block_of(phi);
    require(ed.phis(block).nth(1).is_some() && ed.incoming(phi).len() <= MAX_ARMS)?;
    let sources = |phi| ed.incoming(phi).map(|(_, from)| from);
    // The oldest phi sets the order, so that new ones do not disturb it.
    let model = ed.phis(block).take(MAX_TWIN_SCAN).min_by_key(|other| other.index())?;
    if !sources(model).eq(sources(phi)) {
        let arm = |from: Block| Some([ed.incoming_from(phi, from)?, from.into()]);
        let operands: SmallVec<[Value; 16]> = sources(model).filter_map(arm).flatten().collect();
        ed.set_operands(phi, &operands);
        return Some(Rewrite::Done);
    }
    let is_twin = |&other: &Inst| other != phi && ed.operands(other) == ed.operands(phi) && ed.op(other) == ed.op(phi);
    let twin = ed.phis(block).take(MAX_TWIN_SCAN).find(is_twin)?;
    ed.replace_uses(phi, twin);
    Some(Rewrite::Done)
}

fn phi_of_condition(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    require(ed.incoming(phi).len() <= MAX_ARMS && ed.incoming(phi).all(|(value, _)| ctx.as_int(value).is_some()))?;
    let (block, dominators) = (ed.block_of(phi), cx.facts.dominators(ed));
    let head = dominators.immediate(block)?;
    let end = ed.terminator(head).filter(|&end| matches!(ed.opcode(end), Opcode::Br | Opcode::Switch))?;
    let condition = Some(ed.operand(end, 0)).filter(|&condition| ed.ty(condition) == ed.ty(phi))?;
    require(ed.operands(end).len() <= 2 * MAX_ARMS)?;
    let way_for = |value: Value| match ed.conditional_branch(end) {
        Some((_, yes, no)) => Some(if ctx.is_zero(value) { no } else { yes }),
        None => ed.cases(end).find(|&(case, _)| case == value).map(|(_, target)| target),
    };
    let tells = |value: Value, from: Block| {
        let way = way_for(value).filter(|&way| ed.successors(head).filter(|&next| next == way).count() == 1);
        way.is_some_and(|way| (from, block) == (head, way) || dominators.edge_dominates(ed, (head, way), from))
    };
    if ed.incoming(phi).all(|(value, from)| tells(value, from)) {
        return Some(condition.into());
    }
    let inverse = |value| ctx.as_int(value).map_or(value, |int| ctx.int(ed.ty(phi), !int).into());
    require(ed.incoming(phi).all(|(value, from)| tells(inverse(value), from)))?;
    let (first, location) = (ed.first_insertion_point(block)?, ed.location(phi));
    Some(cx.ed.builder(Position::Before(first), location).not(condition).into())
}

fn phi_tested_for_zero(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let is_test = |(count, user): (usize, Inst)| {
        // An `or` is not zero either if the phi is not.
        let is_join = ed.opcode(user) == Opcode::Or && ed.has_one_use(user) && ed.flags(user).is_empty();
        let user = ed.users(user).next().filter(|_| is_join).unwrap_or(user);
        count < 2
            && ed.opcode(user) == Opcode::ICmp
            && ed.op(user).predicate().is_some_and(|it| it.is_equality())
            && ctx.is_zero(ed.operand(user, 1))
            && ed.flags(user).is_empty()
    };
    require(ed.ty(phi).is_int() && ed.incoming(phi).len() <= MAX_ARMS && ed.users(phi).enumerate().all(is_test))?;
    let is_set = |&value: &Value| ctx.as_int(value).is_some_and(|int| !int.is_zero());
    let constant = ed.incoming(phi).map(|(value, _)| value).find(is_set).unwrap_or(ctx.small_int(ed.ty(phi), 1).into());
    let mut changing: SmallVec<[usize; 4]> = SmallVec::new();
    for (arm, (value, from)) in ed.incoming(phi).enumerate().filter(|(_, (value, _))| *value != constant) {
        changing.extend(cx.facts.is_non_zero(ed, value, ed.terminator(from)?).then_some(arm));
    }
    changing.first()?;
    ed.replace_debug_uses(phi.into(), ctx.poison(ed.ty(phi)).into());
    changing.into_iter().for_each(|arm| ed.set_operand(phi, 2 * arm, constant));
    Some(Rewrite::Done)
}

fn phi_of_edge_condition(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    require(ed.ty(phi) == Type::I1 && ed.incoming(phi).len() <= MAX_ARMS)?;
    let (arm, truth) = ed.incoming(phi).enumerate().find_map(|(arm, (value, from))| {
        let (condition, yes, no) = ed.conditional_branch(ed.terminator(from)?)?;
        (condition == value && !value.is_const() && yes != no).then(|| (arm, yes == ed.block_of(phi)))
    })?;
    ed.set_operand(phi, 2 * arm, cx.ctx.bool(truth));
    Some(Rewrite::Done)
}
