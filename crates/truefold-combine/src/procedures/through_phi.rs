//! Doing an operation on each arm of a phi.

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Block, Inst, Intrinsic, Opcode, Position, Type, Value};
use truefold_transform::require;

use super::through_select::{LANEWISE, LANEWISE_INTRINSICS};
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage, widths};

/// A phi with more arms than this is left alone unless it has one user: each user would walk all of them.
const MAX_SHARED_ARMS: usize = 64;
/// So is one with more users that are all alike: each would look at all the others.
const MAX_TWINS: usize = 64;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // and (phi [%x, %a], [-1, %b]), %x  =>  %x
        name: "same_on_all_arms",
        about: "An operation that gives one value for every arm of a phi is that value.",
        llvm: &["threadBinOpOverPHI", "threadCmpOverPHI"],
        on: On::Over(Operands::PHI, &On::Opcodes(LANEWISE)),
        stage: Stage::Simplify,
        run: same_on_all_arms,
    },
    Procedure {
        // add (phi [1, %a], [2, %b]), 10  =>  phi [11, %a], [12, %b]
        name: "fold_into_phi",
        about: "An operation goes into the arms of a phi if all but one of them then simplify.",
        llvm: &["foldOpIntoPhi", "foldBinopWithPhiOperands"],
        on: On::Over(Operands::PHI, &On::Both(LANEWISE, LANEWISE_INTRINSICS)),
        stage: Stage::Combine,
        run: |cx, inst| {
            let phi = first_phi(cx, inst)?;
            is_wanted(cx, inst, phi).then(|| cx.fold_into_phi(inst, phi))?
        },
    },
    Procedure {
        // select (phi [true, %a], [false, %b]), %x, %y  =>  phi [%x, %a], [%y, %b]
        name: "fold_select_into_phi",
        about: "A select on a phi goes into its arms if all but one of them then simplify.",
        llvm: &["foldOpIntoPhi"],
        on: On::Over(Operands::PHI, &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: |cx, select| {
            let phi = cx.ed.defined_by(cx.ed.operand(select, 0), Opcode::Phi)?;
            cx.ed.has_one_use(phi).then(|| cx.fold_into_phi(select, phi))?
        },
    },
];

#[inline]
fn first_phi(cx: &Combiner<'_, '_>, inst: Inst) -> Option<Inst> {
    let phi = cx.ed.operands(inst).iter().find_map(|&operand| cx.ed.defined_by(operand, Opcode::Phi))?;
    (cx.ed.operands(phi).len() <= 2 * MAX_SHARED_ARMS || cx.ed.has_one_use(phi)).then_some(phi)
}

fn is_wanted(cx: &Combiner<'_, '_>, inst: Inst, phi: Inst) -> bool {
    let (from, to) = (cx.ed.ty(phi), cx.ed.ty(inst));
    let is_local_phi = |value: Value| {
        cx.ed.defined_by(value, Opcode::Phi).is_some_and(|other| cx.ed.parent(other) == cx.ed.parent(phi))
    };
    let resizes_badly =
        cx.ed.opcode(inst).is_cast() && from.is_int() && to.is_int() && !widths::worth_resizing(cx.ctx, from, to);
    !resizes_badly && cx.ed.operands(inst).iter().all(|&operand| operand.is_const() || is_local_phi(operand))
}

impl Combiner<'_, '_> {
    /// Whether each operand is a phi of this block, or has its value before the block is entered.
    fn is_known_on_entry(&mut self, operands: &[Value], block: Block) -> bool {
        operands.iter().filter_map(|operand| operand.as_inst()).all(|inst| match self.ed.parent(inst) {
            Some(home) if home == block => self.ed.opcode(inst) == Opcode::Phi,
            home => home.is_some_and(|home| {
                !self.ed.opcode(inst).is_terminator() && self.facts.dominators(self.ed).dominates(home, block)
            }),
        })
    }

    /// An instruction's operands on the edge of one arm of a phi.
    fn operands_on_arm(&self, inst: Inst, phi: Inst, arm: usize) -> Option<SmallVec<[Value; 4]>> {
        let from = self.ed.operand(phi, 2 * arm + 1);
        let translate = |&operand: &Value| match self.ed.defined_by(operand, Opcode::Phi) {
            Some(other) if self.ed.parent(other) != self.ed.parent(phi) => Some(operand),
            Some(other) if self.ed.operand(other, 2 * arm + 1) == from => Some(self.ed.operand(other, 2 * arm)),
            Some(other) if self.ed.operands(other).len() <= 2 * MAX_SHARED_ARMS => {
                self.ed.incoming_from(other, from.as_block()?)
            }
            Some(_) => None,
            None => Some(operand),
        };
        self.ed.operands(inst).iter().map(translate).collect()
    }

    /// What an instruction simplifies to on the edge of one arm of a phi.
    fn simplify_on_arm(&mut self, inst: Inst, phi: Inst, arm: usize) -> Option<Value> {
        let (op, operands) = (*self.ed.op(inst), self.operands_on_arm(inst, phi, arm)?);
        let end = self.ed.terminator(self.ed.operand(phi, 2 * arm + 1).as_block()?)?;
        require(!operands.contains(&end.into()) && !self.is_dead_block(self.ed.block_of(end)))?;
        self.simplify_operation(op, &operands, end)
    }

    /// Replaces an instruction on a phi by a phi of its results. One arm at most gets a copy of it.
    pub(crate) fn fold_into_phi(&mut self, inst: Inst, phi: Inst) -> Option<Rewrite> {
        let (op, block) = (*self.ed.op(inst), self.ed.block_of(phi));
        let is_twin = |user: Inst| *self.ed.op(user) == op && self.ed.operands(user) == self.ed.operands(inst);
        require(self.ed.users(phi).enumerate().all(|(count, user)| count < MAX_TWINS && is_twin(user)))?;
        require(self.is_known_on_entry(&SmallVec::<[Value; 4]>::from_slice(self.ed.operands(inst)), block))?;
        let mut arms: SmallVec<[(Value, Block); 4]> = self.ed.incoming(phi).collect();
        let (mut copied, mut is_paid) = (SmallVec::<[usize; 2]>::new(), false);
        for (arm, (value, from)) in arms.iter_mut().enumerate() {
            match self.simplify_on_arm(inst, phi, arm).or_else(|| self.truth_on_edge(inst, phi, *value, *from)) {
                Some(simpler) if simpler != phi.into() && simpler != inst.into() => *value = simpler,
                _ if self.will_absorb(*value, inst) => copied.push(arm),
                _ if !std::mem::replace(&mut is_paid, true) && self.can_copy_into(inst, *from, block) => {
                    copied.push(arm)
                }
                _ => return None,
            }
        }
        let place = |arm: usize| Some((arm, self.operands_on_arm(inst, phi, arm)?, self.ed.terminator(arms[arm].1)?));
        for (arm, operands, end) in copied.into_iter().map(place).collect::<Option<SmallVec<[_; 2]>>>()? {
            let copy = self.ed.builder(Position::Before(end), None).insert(op, &operands);
            self.ed.speculate(copy);
            arms[arm].0 = copy.into();
        }
        let location = self.ed.location(phi);
        let merged = self.ed.builder(Position::Before(phi), location).phi(op.ty, &arms);
        self.ed.take_name(merged, phi);
        let twins: SmallVec<[Inst; 2]> = self.ed.users(phi).filter(|&user| user != inst).collect();
        twins.into_iter().for_each(|twin| self.ed.replace(twin, merged));
        Some(merged.into())
    }

    /// Whether a compare with a constant and the arm of a phi that it is copied to will fold into one instruction.
    fn will_absorb(&self, arm: Value, compare: Inst) -> bool {
        let ed = &*self.ed;
        let has_few_values = |source: Inst| match ed.opcode(source) {
            Opcode::ZExt => ed.ty(ed.operand(source, 0)) == Type::I1 && self.ctx.is_zero(ed.operand(compare, 1)),
            _ => matches!(ed.intrinsic_of(source), Some(Intrinsic::UCMP | Intrinsic::SCMP)),
        };
        ed.opcode(compare) == Opcode::ICmp
            && self.ctx.as_int(ed.operand(compare, 1)).is_some()
            && arm.as_inst().is_some_and(|source| has_few_values(source) && ed.has_one_use(source))
    }

    /// The value of a compare of a phi with a constant on an edge whose branch decides it.
    fn truth_on_edge(&mut self, inst: Inst, phi: Inst, value: Value, from: Block) -> Option<Value> {
        let op = *self.ed.op(inst);
        let (condition, yes, no) = self.ed.conditional_branch(self.ed.terminator(from)?)?;
        require(op.opcode == Opcode::ICmp && op.ty.is_int() && yes != no && self.ed.operand(inst, 1).is_const())?;
        let probe = self.ed.probe(op, &[value, self.ed.operand(inst, 1)]);
        let truth = self.facts.implies(self.ed, condition, Some(yes) == self.ed.parent(phi), probe.into())?;
        Some(self.ctx.bool(truth).into())
    }

    /// Whether the end of `from` runs only on the way into `block`, and is no part of a loop through it.
    fn can_copy_into(&mut self, inst: Inst, from: Block, block: Block) -> bool {
        self.ed.terminator(from).is_some_and(|end| self.ed.jump_target(end).is_some())
            && !self.is_dead_block(from)
            && is_speculatable(self.ed, inst)
            && !self.facts.dominators(self.ed).dominates(block, from)
    }
}

fn same_on_all_arms(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let phi = first_phi(cx, inst).filter(|_| !cx.is_hurried && !cx.ed.opcode(inst).is_cast())?;
    let block = cx.ed.block_of(phi);
    // Arithmetic with a constant tells its operands apart, or else the analyses know its value.
    let is_arithmetic = cx.ed.opcode(inst).is_int_binary() && cx.ed.operand(inst, 1).is_const();
    require(!is_arithmetic)?;
    // The same goes for a compare with a constant, unless the arms lie on both sides of it.
    let is_test = cx.ed.opcode(inst) == Opcode::ICmp && cx.ed.operand(inst, 1).is_const();
    require(!is_test || cx.ed.op(inst).predicate()?.is_equality() && !cx.ctx.is_zero(cx.ed.operand(inst, 1)))?;
    require(cx.is_known_on_entry(&SmallVec::<[Value; 4]>::from_slice(cx.ed.operands(inst)), block))?;
    let mut common = None;
    for arm in 0..cx.ed.operands(phi).len() / 2 {
        let value = cx.simplify_on_arm(inst, phi, arm)?;
        require(*common.get_or_insert(value) == value)?;
    }
    // A value of the block itself would be that of the round before.
    let common = common.filter(|value| value.as_inst().is_none_or(|inst| cx.ed.parent(inst) != Some(block)))?;
    cx.is_known_on_entry(&[common], block).then(|| common.into())
}
