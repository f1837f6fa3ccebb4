//! The loop that takes one function to its fixed point.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::Facts;
use truefold_analysis::memory::Aliases;
use truefold_ir::{
    Block, ConstKind, Context, DenormalMode, Editor, FloatFormat, Inst, Opcode, Operation, Value, reverse_postorder,
};
use truefold_rules::Scratch;

use super::procedure::Run;
use super::procedures::{Scopes, StringEnds};
use super::worklist::{Visit, Worklist};
use super::{Catalogue, Procedure, Rewrite, Stage};
use crate::procedures::traps_or_converts;
use truefold_transform::{Observer, Step, require};

/// After this many rewrites in a row of one instruction, besides one for each operand, folds are going in circles.
const MAX_AGE: u32 = 500;
/// But one change may travel through the whole function, so until a circle is seen each instruction allows a few more.
const AGE_PER_INST: u32 = 4;
/// The same for a whole function, for each instruction that it starts with.
const REWRITES_PER_INST: usize = 100;
/// How often a function is gone through again because more has become true of a loop.
const MAX_FRESH_STARTS: u8 = 4;
/// How many of the last rewrites before a limit are named.
const NAMED_REWRITES: u32 = 24;

const DEAD_EDGES: Step<'static> = Step {
    name: "many_dead_edges",
    about: "A block with many edges into it takes poison from those that are never taken.",
};
const START: Step<'static> =
    Step { name: "first_sweep", about: "Dead and unreachable code goes, and constant expressions are folded." };
const ERASE: Step<'static> = Step { name: "dead_code", about: "An instruction with no use and no effect goes." };

/// How far the combiner goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// As [`Self::Simplify`], but does not look at branches, and asks what is known only for a fold that needs it.
    Glance,
    /// Only replaces instructions by values that exist.
    Simplify,
    /// Uses every fold.
    Combine,
}

/// One function while it is being combined.
pub struct Combiner<'e, 'a> {
    pub(crate) ctx: &'a Context,
    /// The function.
    pub ed: &'e mut Editor<'a>,
    /// What is known of its values.
    pub facts: Facts,
    pub(crate) aliases: Aliases,
    pub(super) catalogue: &'e Catalogue,
    pub(super) worklist: Worklist,
    /// Edges that are never taken. The blocks stay, since the combiner keeps the control flow as it is.
    pub(super) dead_edges: FxHashSet<(Block, Block)>,
    /// Blocks that have lost edges and not been looked at since.
    pub(super) crowded_blocks: Vec<Block>,
    /// How often each instruction has sunk.
    pub(super) sinkings: FxHashMap<Inst, u32>,
    /// By block, whether it never runs.
    pub(super) dead_blocks: Vec<bool>,
    pub(super) scopes: Scopes,
    pub(super) string_ends: StringEnds,
    pub(super) keeps_denormals: bool,
    pub(super) scratch: Scratch,
    pub(super) goal: Goal,
    pub(super) is_hurried: bool,
    fresh_starts_left: u8,
}

impl<'e, 'a> Combiner<'e, 'a> {
    /// Starts on a function, which it leaves as it is for now.
    pub fn new(ed: &'e mut Editor<'a>, catalogue: &'e Catalogue, goal: Goal) -> Self {
        Self {
            ctx: ed.ctx,
            keeps_denormals: keeps_denormals(ed),
            facts: if goal == Goal::Glance { Facts::ignoring_branches(ed) } else { Facts::new(ed) },
            aliases: Aliases::default(),
            ed,
            catalogue,
            worklist: Worklist::default(),
            dead_edges: FxHashSet::default(),
            crowded_blocks: Vec::new(),
            sinkings: FxHashMap::default(),
            dead_blocks: Vec::new(),
            scopes: Scopes::default(),
            string_ends: StringEnds::default(),
            scratch: Scratch::default(),
            goal,
            is_hurried: false,
            fresh_starts_left: MAX_FRESH_STARTS,
        }
    }

    /// Leaves out the searches that find the least for their cost: going through the function again when more has
    /// become true of a loop, applying a condition to what was computed before it, asking whether every bit of a
    /// sum or the like is known, and asking whether an operation gives one value on all arms of a phi.
    pub fn hurry(&mut self) {
        (self.fresh_starts_left, self.is_hurried) = (0, true);
        self.facts.limit_depth(0);
    }

    /// Applies folds until none fires. If that last ended when the editor's log was `since` entries long, it starts
    /// from what has changed.
    pub fn run_since(&mut self, observer: &mut Observer<'_>, since: Option<usize>) {
        self.start(observer, since);
        observer.report(START, self.ed);
        if observer.has_stopped() {
            return;
        }
        let mut budget = (self.ed.slot_count() + 100) * REWRITES_PER_INST;
        let (mut circling, mut slack) = (Vec::new(), AGE_PER_INST.saturating_mul(self.ed.slot_count() as u32));
        while let Some(Visit { inst, age, is_settled }) = self.worklist.pop().or_else(|| self.resume(observer)) {
            if self.ed.parent(inst).is_none_or(|block| self.is_dead_block(block)) {
                continue;
            }
            let left = slack.saturating_add(MAX_AGE + self.ed.operands(inst).len() as u32).saturating_sub(age);
            if left == 0 {
                slack = 0;
            }
            let fired = if left > 0 { self.visit(inst, is_settled) } else { None };
            if let Some((fold, rewrite)) = fired {
                self.worklist.catch_up(self.ed, age + 1);
                // The change may lie too far above the instruction for the log to bring that back.
                if matches!(rewrite, Rewrite::Done) && !self.ed.is_erased(inst) {
                    self.worklist.push(inst);
                }
                budget -= 1;
                if left <= NAMED_REWRITES || budget <= NAMED_REWRITES as usize {
                    circling.push(self.step(fold).name);
                }
                if observer.is_watching() {
                    observer.report(self.step(fold), self.ed);
                }
                if budget == 0 || observer.has_stopped() {
                    break;
                }
            }
            self.revisit_improved();
        }
        if !circling.is_empty() {
            circling.sort_unstable();
            circling.dedup();
            observer.warn(format!("stopped folds that undo each other: {}", circling.join(", ")));
        }
    }

    /// Does what has waited for the worklist to empty, and gives the next instruction if that leaves any.
    fn resume(&mut self, observer: &mut Observer<'_>) -> Option<Visit> {
        while self.settle_crowded_blocks() {
            self.worklist.catch_up(self.ed, 0);
            observer.report(DEAD_EDGES, self.ed);
            self.revisit_improved();
        }
        if self.worklist.is_empty() {
            self.revisit_scopes();
        }
        if self.worklist.is_empty() && self.fresh_starts_left > 0 && self.facts.start_afresh(self.ed) {
            self.fresh_starts_left -= 1;
            for block in reverse_postorder(self.ed).into_iter().rev() {
                let end = self.ed.terminator(block).into_iter();
                end.flat_map(|end| std::iter::once(end).chain(self.ed.insts_before(end)))
                    .for_each(|inst| self.worklist.push_with_users(inst));
            }
        }
        self.worklist.pop().filter(|_| !observer.has_stopped())
    }

    fn start(&mut self, observer: &mut Observer<'_>, since: Option<usize>) {
        let order = reverse_postorder(self.ed);
        self.dead_blocks = vec![true; self.ed.block_count()];
        order.iter().for_each(|block| self.dead_blocks[block.index()] = false);
        if self.goal == Goal::Combine {
            self.empty_unreachable_blocks();
        }
        let touched = since.map(|since| Worklist::of_changes(self.ed, since));
        // Dead code goes first, users before operands, so that it spoils no test for a single use.
        self.worklist.prepare(self.ed);
        for &block in order.iter().rev() {
            let mut next = self.ed.last_item(block);
            while let Some(inst) = next {
                next = self.ed.prev_item(inst);
                if self.ed.is_record(inst) {
                    continue;
                } else if self.ed.is_dead(inst) {
                    self.ed.erase(inst);
                    continue;
                } else if touched.as_ref().is_some_and(|touched| !touched.holds(inst)) {
                    continue;
                } else if self.goal == Goal::Combine {
                    self.fold_constant_operands(inst);
                    self.prepare(inst, observer);
                }
                if touched.is_some() { self.worklist.push(inst) } else { self.worklist.push_with_users(inst) }
            }
        }
        self.worklist.skip_log(self.ed);
    }

    #[inline]
    fn prepare(&mut self, inst: Inst, observer: &mut Observer<'_>) {
        if let Some(procedure) = self.catalogue.procedures(self.ed.opcode(inst), None).preparing {
            observer.report(START, self.ed);
            if !observer.has_stopped() && (procedure.run)(self, inst).is_some() {
                observer.report(procedure.step(), self.ed);
            }
        }
    }

    /// Folds the constant expressions among an instruction's operands, which a reader cannot do without the layout.
    #[inline]
    fn fold_constant_operands(&mut self, inst: Inst) {
        let has_parts =
            |operand: &Value| matches!(self.ctx.as_const(*operand), Some(ConstKind::Expr(_) | ConstKind::Aggregate(_)));
        let Some(first) = self.ed.operands(inst).iter().position(has_parts) else { return };
        for position in first..self.ed.operands(inst).len() {
            if let Some(constant) = self.ed.operand(inst, position).as_const() {
                self.ed.set_operand(inst, position, truefold_ir::fold::constant(self.ctx, constant));
            }
        }
    }

    #[inline]
    fn revisit_improved(&mut self) {
        while let Some(improved) = self.facts.next_improved(self.ed) {
            self.worklist.push_users(self.ed, improved);
        }
        while let Some(guarded) = self.facts.next_guarded() {
            self.worklist.push(guarded);
        }
    }

    /// Whether a block never runs.
    #[inline]
    pub(super) fn is_dead_block(&self, block: Block) -> bool {
        self.dead_blocks.get(block.index()).is_some_and(|&dead| dead)
    }

    fn step(&self, fold: Fold) -> Step<'e> {
        match fold {
            Fold::Erase => ERASE,
            Fold::Procedure(procedure) => procedure.step(),
            Fold::Rule(rank) => {
                let (name, about) = self.catalogue.rules.heading(rank);
                Step { name, about }
            }
        }
    }

    /// Applies the first fold that fires on an instruction.
    #[inline]
    fn visit(&mut self, inst: Inst, is_settled: bool) -> Option<(Fold, Rewrite)> {
        if self.ed.is_dead(inst) {
            self.ed.erase(inst);
            return Some((Fold::Erase, Rewrite::Done));
        }
        let (fold, rewrite) = self.first_fold(inst, self.goal, is_settled)?;
        if let Rewrite::Noted = rewrite {
            self.worklist.skip_log(self.ed);
        } else if let Rewrite::Replace(value) = rewrite {
            // Only unreachable code can be its own value.
            let value = if value == inst.into() { self.ctx.poison(self.ed.ty(inst)).into() } else { value };
            let only_knows_value = matches!(fold, Fold::Procedure(procedure) if procedure.stage == Stage::Simplify);
            if !only_knows_value || self.ed.is_removable(self.ctx, inst) || traps_or_converts(self.ed, inst) {
                self.ed.replace(inst, value);
            } else {
                self.ed.replace_uses(inst, value);
            }
        }
        Some((fold, rewrite))
    }

    #[inline(always)]
    fn first_fold(&mut self, inst: Inst, goal: Goal, is_settled: bool) -> Option<(Fold, Rewrite)> {
        let (opcode, intrinsic) = (self.ed.opcode(inst), self.ed.intrinsic_of(inst));
        if matches!(opcode, Opcode::Call | Opcode::Invoke | Opcode::Ret) && self.is_pinned(inst) {
            return None;
        }
        let stages = self.catalogue.procedures(opcode, intrinsic);
        // What stays for its effects is not simplified again.
        let (is_used, suiting) = (self.ed.is_used(inst), stages.suiting(self.ed, inst));
        let simplifying = if is_used && !is_settled { stages.simplifying } else { 0 };
        let normalizing = if goal == Goal::Combine { stages.normalizing } else { 0 };
        if let Some(found) = self.first_procedure(stages.each(suiting & (simplifying | normalizing)), inst) {
            return Some(found);
        }
        // Only a user's rule may ask how its root is used.
        if stages.has_rules
            && (opcode != Opcode::Call || intrinsic.is_some())
            && is_used
            && (!is_settled || self.catalogue.own.is_some())
            && let Some((rank, value)) = self.apply_rule(inst, inst, goal)
        {
            return Some((Fold::Rule(rank), value.into()));
        }
        (goal == Goal::Combine).then(|| self.first_procedure(stages.each(suiting & stages.after_rules), inst))?
    }

    /// Whether an instruction is a call whose result must be used as it is, or the `ret` of one.
    fn is_pinned(&self, inst: Inst) -> bool {
        let returned = || self.ed.operands(inst).first()?.as_inst();
        let call = if self.ed.opcode(inst) == Opcode::Ret { returned() } else { Some(inst) };
        call.is_some_and(|call| self.ed.is_result_pinned(call))
    }

    #[inline]
    fn first_procedure(
        &mut self,
        among: impl Iterator<Item = (Run, &'static Procedure)>,
        inst: Inst,
    ) -> Option<(Fold, Rewrite)> {
        for (run, procedure) in among {
            let changes = self.ed.changes().len();
            let rewrite = run(self, inst);
            let may_change = rewrite.is_some() && procedure.stage != Stage::Simplify;
            debug_assert!(may_change || self.ed.changes().len() == changes, "{} made a stray change", procedure.name);
            if let Some(rewrite) = rewrite {
                return Some((Fold::Procedure(procedure), rewrite));
            }
        }
        None
    }

    /// An existing value that can replace an instruction. Nothing is changed.
    pub fn simplify(&mut self, inst: Inst) -> Option<Value> {
        match self.first_fold(inst, Goal::Simplify, false)? {
            (_, Rewrite::Replace(value)) if value != inst.into() => Some(value),
            _ => None,
        }
    }

    /// An existing value that an operation would give, if it were created before `at`. Nothing is changed.
    /// The operation is pure, or the call of an intrinsic that is.
    pub(super) fn simplify_operation(&mut self, op: Operation, operands: &[Value], at: Inst) -> Option<Value> {
        if operands.iter().all(|operand| operand.is_const()) {
            return super::procedures::constants::folded(self.ed, &op, operands).map(Value::from);
        }
        require(operands.len() <= 3)?;
        let probe = self.ed.probe(op, operands);
        if let Some((_, value)) = self.apply_rule(probe, at, Goal::Simplify) {
            return Some(value);
        }
        let predicate = op.predicate().filter(|_| op.opcode == Opcode::ICmp)?;
        let truth = self.facts.compare(self.ed, predicate, operands[0], operands[1], at)?;
        Some(self.ctx.small_int(op.ty, truth.into()).into())
    }
}

/// Whether a function keeps denormals, as the proofs of rules assume.
pub(super) fn keeps_denormals(ed: &Editor<'_>) -> bool {
    let is_ieee = |format| ed.ctx.denormal_mode(ed.function_attrs(), format) == DenormalMode::IEEE;
    is_ieee(FloatFormat::Single) && is_ieee(FloatFormat::Double)
}

#[derive(Clone, Copy)]
enum Fold {
    Erase,
    Procedure(&'static Procedure),
    Rule(usize),
}
