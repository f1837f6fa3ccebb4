//! The canonical forms of `br` and `switch`.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, logical, not, one_use};
use truefold_ir::{Detail, Editor, Flags, Inst, Int, Opcode, Predicate, Type, Use, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage, widths};

/// How many uses of a condition are looked at for each branch on it.
const MAX_USES: usize = 64;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // br (not %c), %a, %b  =>  br %c, %b, %a
        name: "canonical_branch",
        about: "A branch exchanges its ways rather than test a negation, and tests nothing if they are one.",
        llvm: &["visitBranchInst"],
        on: On::Opcodes(&[Opcode::Br]),
        stage: Stage::Combine,
        run: canonical_branch,
    },
    Procedure {
        // zext %c, in the first way of `br %c`  =>  zext true
        name: "condition_behind_branch",
        about: "Behind a branch, its condition is a constant.",
        llvm: &["visitBranchInst"],
        on: On::Opcodes(&[Opcode::Br]),
        stage: Stage::Combine,
        run: condition_behind_branch,
    },
    Procedure {
        // switch (add %x, 1) [5, %a]  =>  switch %x [4, %a]
        name: "switch_on_operand",
        about: "A switch on an operation that can be undone is on its operand, with other cases.",
        llvm: &["visitSwitchInst"],
        on: On::Opcodes(&[Opcode::Switch]),
        stage: Stage::Combine,
        run: switch_on_operand,
    },
    Procedure {
        // switch (and i32 %x, 255) [5, %a]  =>  switch (trunc %x to i8) [5, %a]
        name: "narrow_switch",
        about: "A switch leaves out the high bits on which its value and all its cases agree.",
        llvm: &["visitSwitchInst"],
        on: On::Opcodes(&[Opcode::Switch]),
        stage: Stage::Combine,
        run: narrow_switch,
    },
];

fn canonical_branch(cx: &mut Combiner<'_, '_>, branch: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (condition, yes, no) = ed.conditional_branch(branch).filter(|(condition, ..)| !condition.is_const())?;
    if yes == no {
        ed.set_operand(branch, 0, ctx.bool(false));
        return Some(Rewrite::Done);
    }
    let inst = condition.as_inst()?;
    let inverse = match (ed.opcode(inst), ed.op(inst).predicate()) {
        (Opcode::Xor, _) => ed.matches(inst, not(any))?,
        (Opcode::Select, _) => {
            let (first, second) = ed.matches(inst, one_use(logical(Opcode::And)))?;
            let second = ed.matches(second, one_use(not(any)))?;
            let mut builder = ed.before(branch);
            let first = builder.not(first);
            builder.select(first, ctx.bool(true), second)
        }
        (_, Some(predicate @ (Predicate::FOne | Predicate::FOle | Predicate::FOge))) if ed.has_one_use(inst) => {
            ed.salvage(inst);
            ed.set_op(inst, ed.op(inst).with_detail(Detail::Compare(predicate.inverse())));
            condition
        }
        _ => return None,
    };
    ed.set_operand(branch, 0, inverse);
    ed.swap_ways(branch);
    Some(Rewrite::Done)
}

fn condition_behind_branch(cx: &mut Combiner<'_, '_>, branch: Inst) -> Option<Rewrite> {
    let (condition, yes, no) = cx.ed.conditional_branch(branch)?;
    require(!condition.is_const() && !cx.ed.has_one_use(condition) && yes != no)?;
    let (ed, from) = (&*cx.ed, cx.ed.block_of(branch));
    let dominators = cx.facts.dominators(ed);
    let truth_at = |used @ Use { user, position }: Use| {
        let arm = (ed.opcode(user) == Opcode::Phi).then(|| ed.operand(user, position + 1).as_block()).flatten();
        let place = arm.unwrap_or(ed.block_of(user));
        let is_behind =
            |to| arm == Some(from) && ed.parent(user) == Some(to) || dominators.edge_dominates(ed, (from, to), place);
        let way =
            [yes, no].into_iter().find(|&to| user != branch && dominators.is_reachable(place) && is_behind(to))?;
        Some((used, way == yes))
    };
    let known: SmallVec<[_; 4]> = ed.uses(condition).take(MAX_USES).filter_map(truth_at).collect();
    if known.is_empty() {
        // The branch above was looked at before this one came to have the same condition.
        let is_above = |&other: &Inst| {
            ed.opcode(other) == Opcode::Br && other != branch && dominators.dominates(ed.block_of(other), from)
        };
        let truth = ed.users(condition).take(MAX_USES).filter(is_above).find_map(|above| {
            let (_, yes, no) = ed.conditional_branch(above).filter(|(_, yes, no)| yes != no)?;
            let way = [yes, no].into_iter().find(|&to| dominators.edge_dominates(ed, (ed.block_of(above), to), from));
            Some(way? == yes)
        })?;
        cx.ed.set_operand(branch, 0, cx.ctx.bool(truth));
    }
    known.into_iter().for_each(|(used, truth)| cx.ed.set_operand(used.user, used.position, cx.ctx.bool(truth)));
    cx.worklist.push(branch);
    Some(Rewrite::Done)
}

fn case_values<'a>(ed: &Editor<'a>, switch: Inst) -> impl Iterator<Item = &'a Int> {
    let ctx = ed.ctx;
    ed.cases(switch).filter_map(move |(case, _)| ctx.as_int(case))
}

/// Makes a switch test another value. `undo` gives that value for each of the old one.
fn retest(ed: &mut Editor<'_>, switch: Inst, value: Value, undo: impl Fn(&Int) -> Int) -> Option<Rewrite> {
    let (ctx, ty) = (ed.ctx, ed.ty(value));
    for position in (2..ed.operands(switch).len()).step_by(2) {
        ed.set_operand(switch, position, ctx.int(ty, undo(ctx.as_int(ed.operand(switch, position))?)));
    }
    ed.set_operand(switch, 0, value);
    Some(Rewrite::Done)
}

fn switch_on_operand(cx: &mut Combiner<'_, '_>, switch: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let inst = ed.operand(switch, 0).as_inst()?;
    let (&first, second) = (ed.operands(inst).first()?, ed.operands(inst).get(1).copied());
    match (ed.opcode(inst), second.and_then(|second| ctx.as_int(second))) {
        (Opcode::Add, Some(term)) => retest(ed, switch, first, |case| case - term),
        (Opcode::Xor, Some(mask)) if ed.has_one_use(inst) => retest(ed, switch, first, |case| case ^ mask),
        (Opcode::Sub, _) => ctx.as_int(first).and_then(|whole| retest(ed, switch, second?, |case| whole - case)),
        (Opcode::Shl, Some(amount)) => {
            let (width, flags) = (amount.width(), ed.flags(inst));
            let amount = Some(amount.clamped(width)).filter(|&amount| amount < width)?;
            require(case_values(ed, switch).all(|case| case.trailing_zeros() >= amount))?;
            let value = if flags.is_empty() {
                let mask = ed.has_one_use(inst).then(|| ctx.int(ed.ty(inst), Int::low_bits(width, width - amount)))?;
                ed.before(switch).and(first, mask)
            } else {
                first
            };
            retest(
                ed,
                switch,
                value,
                |case| if flags.contains(Flags::NSW) { case.ashr(amount) } else { case.lshr(amount) },
            )
        }
        (opcode @ (Opcode::ZExt | Opcode::SExt), _) => {
            let width = ed.ty(first).int_width()?;
            let needed = |case: &Int| if opcode == Opcode::ZExt { case.active_bits() } else { case.significant_bits() };
            require(case_values(ed, switch).all(|case| needed(case) <= width))?;
            retest(ed, switch, first, |case| case.trunc(width))
        }
        _ => None,
    }
}

fn narrow_switch(cx: &mut Combiner<'_, '_>, switch: Inst) -> Option<Rewrite> {
    let value = Some(cx.ed.operand(switch, 0)).filter(|value| !value.is_const())?;
    let known = cx.facts.known(cx.ed, value, switch)?;
    let own = (known.leading_zeros(), known.int(known.ones()).leading_ones());
    require(own != (0, 0))?;
    let agree =
        |(zeros, ones): (u32, u32), case: &Int| (zeros.min(case.leading_zeros()), ones.min(case.leading_ones()));
    let (zeros, ones) = case_values(cx.ed, switch).fold(own, agree);
    let width = Some(known.width() - zeros.max(ones)).filter(|width| (1..known.width()).contains(width))?;
    require(widths::worth_resizing(cx.ctx, cx.ed.ty(value), Type::int(width)))?;
    let narrow = cx.ed.before(switch).named("trunc").trunc(value, Type::int(width));
    retest(cx.ed, switch, narrow, |case| case.trunc(width))
}
