//! Whether a loop can be vectorized, and what its vector form computes in which order.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::induction::{Assumption, Count, Induction};
use truefold_analysis::memory::{Aliases, is_speculatable};
use truefold_ir::{Block, Editor, Inst, Opcode, Type, Value};

use super::accesses::{self, Access};
use super::carried::{Carried, Kind};
use super::dependences::Dependences;
use super::machine::Machine;
use super::widths::Widths;
use super::{Refusal, require};
use crate::loops::shared::{LoopView, Recurrence, is_note, is_real_call};

const MAX_INSTS: usize = 500;

pub(super) struct Plan {
    pub latch: Block,
    /// The loop ends at the least of these.
    pub counts: Vec<Count>,
    pub max_count: Option<u64>,
    /// Whether the last iteration must be left to the scalar loop, which then takes care of the exits.
    pub leaves_last: bool,
    /// Whether the one before must be left too: it is the last that surely makes all its loads, which shows that the
    /// bytes before them are there.
    pub leaves_two: bool,
    pub carried: Vec<Carried>,
    pub accesses: Vec<Access>,
    pub dependences: Dependences,
    /// What must be tested before the loop, besides the dependences.
    pub assumptions: Vec<Assumption>,
    /// The values that are used after the loop and have a formula. If the scalar loop may be skipped, all others are
    /// the results of reductions.
    pub formulas: Vec<(Inst, Recurrence)>,
    /// The instructions that need vectors, and the blocks that need masks, each after all that it depends on.
    pub schedule: Vec<Value>,
    pub widths: Widths,
}

pub(super) fn is_lane_type(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE | Type::PTR)
}

impl Plan {
    pub fn new(
        editor: &mut Editor<'_>,
        view: &LoopView,
        aliases: &mut Aliases,
        machine: Machine,
    ) -> Result<Self, Refusal> {
        let latch = view.latch(editor).ok_or("it has several back edges")?;
        check_instructions(editor, view, machine)?;
        let mut induction = view.induction(editor);
        induction.iter_mut().for_each(|induction| induction.assume_no_wrapping(editor));
        let induction = induction.filter(Induction::is_counted);
        let (editor, mut induction) =
            (&*editor, induction.ok_or("its number of iterations is not known when it starts")?);
        let carried = editor.phis(view.header).map(|phi| Carried::new(editor, view, &mut induction, phi));
        let carried: Vec<Carried> = carried.collect::<Option<_>>().expect("one entry and one latch");
        let (accesses, reads_ahead) = accesses::find(editor, view, &mut induction, machine)?;
        let schedule = Scheduler::run(editor, view, latch, &carried, &accesses)?;
        let dependences = Dependences::new(editor, aliases, &accesses)?;
        let mut leaves_last = reads_ahead || induction.only_limit().is_none_or(|limit| limit.from != latch);
        let leaves_two = reads_ahead && view.exits(editor).any(|(from, _)| from != latch);
        let mut formulas = Vec::new();
        let is_result = |inst: Inst| carried.iter().any(|it| it.reduction().is_some() && it.next == inst.into());
        for inst in view.insts(editor).filter(|&inst| view.is_live_out(editor, inst) && !is_result(inst)) {
            match Recurrence::of(editor, view, &mut induction, inst.into()) {
                Some(recurrence) => formulas.push((inst, recurrence)),
                None => leaves_last = true,
            }
        }
        let assumptions = induction.assumptions().to_vec();
        let counts = induction.limits().iter().map(|limit| limit.count.clone()).collect();
        let (widths, max_count) = (Widths::new(editor, &schedule, &carried), induction.max_count());
        Ok(Self {
            latch,
            counts,
            max_count,
            leaves_last,
            leaves_two,
            carried,
            accesses,
            dependences,
            assumptions,
            formulas,
            schedule,
            widths,
        })
    }

    pub fn carried_by(&self, phi: Inst) -> Option<&Carried> {
        self.carried.iter().find(|it| it.phi == phi)
    }

    /// The place among the phis of the reduction whose result a value is.
    pub fn result_of(&self, value: Value) -> Option<usize> {
        self.carried.iter().position(|it| it.reduction().is_some() && it.next == value)
    }

    /// An access, with its number.
    pub fn access(&self, inst: Inst) -> Option<(usize, &Access)> {
        self.accesses.iter().enumerate().find(|(_, it)| it.inst == inst)
    }

    /// The number of compares before the loop.
    pub fn check_count(&self) -> u32 {
        self.dependences.check_count() + self.assumptions.len() as u32
    }

    /// How many iterations the vector loops may do, if that is a constant.
    pub fn constant_trips(&self) -> Option<u64> {
        let count = self.counts.iter().map(Count::as_constant).min()??;
        count.saturating_sub(self.leaves_two.into()).checked_add((!self.leaves_last).into())
    }
}

/// Turns down a loop with an instruction that has no vector form. That is most loops, and needs no analysis.
fn check_instructions(editor: &Editor<'_>, view: &LoopView, machine: Machine) -> Result<(), Refusal> {
    for (position, inst) in view.insts(editor).enumerate() {
        require(position < MAX_INSTS, "it is too large")?;
        match editor.opcode(inst) {
            Opcode::Br | Opcode::Phi => {}
            Opcode::Load | Opcode::Store => {
                require(
                    editor.op(inst).access().is_some_and(|it| it.is_plain()),
                    "it has a volatile or atomic access",
                )?;
            }
            Opcode::Switch => return Err("it has a switch"),
            _ if is_real_call(editor, inst) => return Err("it calls a function"),
            Opcode::Call if is_note(editor, inst) => {}
            Opcode::Call if editor.bundles(editor.ctx, inst).next().is_some() => {
                return Err("a call has an operand bundle");
            }
            _ => require(machine.operation_cost(editor, inst, 32).is_some(), "an instruction has no vector form")?,
        }
    }
    require(view.is_innermost(editor), "it holds a cycle")
}

/// The condition on which an edge within the loop is taken, and its value then. An exit is never taken.
pub(super) fn condition_of(editor: &Editor<'_>, view: &LoopView, from: Block, to: Block) -> Option<(Value, bool)> {
    let (condition, yes, no) = editor.conditional_branch(editor.terminator(from)?)?;
    (yes != no && view.contains(yes) && view.contains(no)).then_some((condition, to == yes))
}

/// Orders the work by a depth-first search from the accesses. It is no deeper than the loop is long.
struct Scheduler<'s, 'a> {
    editor: &'s Editor<'a>,
    view: &'s LoopView,
    latch: Block,
    carried: &'s [Carried],
    /// The accesses that may be done now: the loads before the next store, or that store.
    allowed: &'s [Access],
    /// By value that has been met, whether it is in the schedule.
    is_done: FxHashMap<Value, bool>,
    schedule: Vec<Value>,
}

impl<'s, 'a> Scheduler<'s, 'a> {
    fn run(
        editor: &'s Editor<'a>,
        view: &'s LoopView,
        latch: Block,
        carried: &'s [Carried],
        accesses: &'s [Access],
    ) -> Result<Vec<Value>, Refusal> {
        let (is_done, schedule) = Default::default();
        let mut scheduler = Self { editor, view, latch, carried, allowed: &[], is_done, schedule };
        for run in accesses.split_inclusive(|access| access.is_store) {
            scheduler.allowed = run;
            run.iter().try_for_each(|access| scheduler.visit(access.inst.into()))?;
        }
        for it in carried.iter().filter(|it| matches!(it.kind, Kind::Reduction(_) | Kind::Previous)) {
            scheduler.visit(it.phi.into()).and_then(|()| scheduler.visit(it.next))?;
        }
        Ok(scheduler.schedule)
    }

    fn visit(&mut self, value: Value) -> Result<(), Refusal> {
        let (editor, view) = (self.editor, self.view);
        let is_given = match value.as_block() {
            Some(block) => view.dominators.dominates(block, self.latch),
            None => view.is_invariant(editor, value),
        };
        if is_given {
            return Ok(());
        }
        match self.is_done.get(&value) {
            Some(true) => return Ok(()),
            Some(false) if editor.ty(value).is_float() => {
                return Err("it carries a float that is no reduction, or whose flags do not let it be reordered");
            }
            Some(false) => return Err("it carries a value that is neither a counter nor a reduction"),
            None => self.is_done.insert(value, false),
        };
        self.inputs(value)?.into_iter().try_for_each(|input| self.visit(input))?;
        self.is_done.insert(value, true);
        self.schedule.push(value);
        Ok(())
    }

    fn inputs(&self, value: Value) -> Result<SmallVec<[Value; 6]>, Refusal> {
        let (editor, view) = (self.editor, self.view);
        let edges_into = |block: Block| {
            let condition = move |from| condition_of(editor, view, from, block).map(|it| it.0);
            editor.predecessors(block).flat_map(move |from| std::iter::once(from.into()).chain(condition(from)))
        };
        let Some(inst) = value.as_inst() else { return Ok(edges_into(value.as_block().expect("a block")).collect()) };
        let (block, operands) = (editor.block_of(inst), editor.arguments(inst));
        if editor.address(inst).is_some() {
            let access = self.allowed.iter().find(|access| access.inst == inst);
            let access = access.ok_or("a store needs a value that the iteration before loaded after it")?;
            let mask = matches!(access.shape, accesses::Shape::Masked).then_some(block.into());
            return Ok(access.is_store.then(|| operands[0]).into_iter().chain(mask).collect());
        }
        let has_lanes = |value: &Value| value.as_block().is_some() || is_lane_type(editor.ty(*value));
        require(has_lanes(&value) && operands.iter().all(has_lanes), "it computes with a type that has no vectors")?;
        Ok(match self.carried.iter().find(|it| it.phi == inst) {
            Some(it) => matches!(it.kind, Kind::Previous).then_some(it.next).into_iter().collect(),
            None if editor.opcode(inst) == Opcode::Phi => {
                editor.incoming(inst).map(|it| it.0).chain(edges_into(block)).collect()
            }
            None => {
                let may_trap = editor.opcode(inst).is_int_division() && !is_speculatable(editor, inst);
                require(!may_trap || view.dominators.dominates(block, self.latch), "only some iterations divide")?;
                operands.into()
            }
        })
    }
}
