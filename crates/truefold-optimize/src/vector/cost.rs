//! How many lanes a loop gets: those with which a run of it takes the fewest instructions, remainder included.

use smallvec::{SmallVec, smallvec};
use truefold_ir::{Editor, Inst, Opcode, Type};

use super::accesses::{Access, Shape};
use super::carried::Kind;
use super::machine::{Machine, scalar_cost};
use super::plan::Plan;
use super::{Refusal, require};
use crate::loops::shared::LoopView;

/// No value takes more registers than this, or they would run out.
const MAX_REGISTERS: u32 = 4;
/// A vector loop of more instructions spends little on its test, so more lanes would only make it larger.
const LONG_BODY: u32 = 48;
/// With so many lanes, a second loop with a quarter of them does most of the remainder.
const LANES_FOR_EPILOGUE: u32 = 16;
/// An iteration that adds to a float takes as long as this many instructions, however few it has.
const FLOAT_LATENCY: u32 = 12;

/// What the hints and the level ask for.
pub(super) struct Wishes {
    pub is_asked: bool,
    pub width: Option<u32>,
    pub interleaving: Option<u32>,
    /// Whether the scalar loop may stay beside the new one.
    pub may_grow: bool,
    pub max_checks: u32,
    /// How long a loop is taken to be if nothing tells.
    pub usual_trips: u32,
    /// What percentage of the scalar loop's cost the vector loop must stay below.
    pub worth: u32,
}

struct Model<'m, 'a> {
    editor: &'m Editor<'a>,
    view: &'m LoopView,
    plan: &'m Plan,
    machine: Machine,
}

/// The lanes of each vector loop to make, the most first.
pub(super) fn choose(
    editor: &Editor<'_>,
    view: &LoopView,
    plan: &Plan,
    machine: Machine,
    wishes: &Wishes,
) -> Result<SmallVec<[u32; 2]>, Refusal> {
    let (model, checks, exact) = (Model { editor, view, plan, machine }, plan.check_count(), plan.constant_trips());
    require(checks <= wishes.max_checks, "too much would have to be tested for overlap or wrapping")?;
    require(!plan.schedule.is_empty(), "it computes nothing but counters")?;
    let at_most = plan.max_count.map_or(u64::MAX, |count| count.saturating_add((!plan.leaves_last).into()));
    let max_lanes = u64::from(plan.dependences.max_lanes).min(exact.unwrap_or(at_most)) as u32;
    require(max_lanes >= 2, "it has too few iterations")?;
    let max_lanes = 1 << max_lanes.ilog2();
    if let Some(width) = wishes.width {
        return Ok(smallvec![max_lanes.min(width * wishes.interleaving.unwrap_or(1))]);
    }
    let mut max_lanes = max_lanes.min(model.most_lanes(wishes.interleaving));
    while wishes.interleaving.is_none()
        && max_lanes > model.most_lanes(Some(1)).max(2)
        && model.vector(max_lanes) > LONG_BODY
    {
        max_lanes /= 2;
    }
    let trips = exact.unwrap_or((at_most / 2).clamp(2, wishes.usual_trips.into())).min(1 << 20);
    let scalar = u64::from(model.scalar());
    let candidate = |lanes: u32| {
        let (rounds, left) = match exact {
            Some(_) => (trips / u64::from(lanes) * 64, trips % u64::from(lanes) * 64),
            None => (
                (trips * 64).saturating_sub(32 * u64::from(lanes - 1)) / u64::from(lanes),
                (32 * u64::from(lanes - 1)).min(trips * 64),
            ),
        };
        let (mut stages, mut rest): (SmallVec<[u32; 2]>, _) = (smallvec![lanes], left * scalar);
        if lanes >= LANES_FOR_EPILOGUE && wishes.may_grow {
            let (few, each) = (u64::from(lanes / 4), u64::from(model.vector(lanes / 4)));
            let last = if exact.is_some() { left % (64 * few) } else { left.min(32 * (few - 1)) };
            // A second loop is more code, so it must gain something.
            let with_epilogue = (left - last) / few * each + last * scalar + 64 * 8;
            if with_epilogue < rest {
                stages.push(lanes / 4);
                rest = with_epilogue;
            }
        }
        let replaces_scalar = exact.is_some() && left == 0 && checks == 0 && !plan.leaves_last;
        let setup = 64 * u64::from(4 * checks + if exact.is_some() { 0 } else { 6 } + model.gathering(lanes));
        (wishes.may_grow || replaces_scalar).then(|| (rounds * u64::from(model.vector(lanes)) + rest + setup, stages))
    };
    let best = (1..=max_lanes.max(2).ilog2()).filter_map(|log| candidate(1 << log)).min_by_key(|it| it.0);
    let (cost, stages) = best.ok_or("the code would grow, and is meant to be small")?;
    // Unrolling alone saves the cost of the test, so some gain is no gain.
    let unrolled = 64 * trips * scalar.saturating_sub(1);
    require(wishes.is_asked || 100 * cost < unrolled * u64::from(wishes.worth), "vectors would not be faster")?;
    Ok(stages)
}

fn bits_of(editor: &Editor<'_>, ty: Type) -> u32 {
    editor.ctx.size_in_bits(ty).unwrap_or(0) as u32
}

impl Model<'_, '_> {
    fn insts(&self) -> impl Iterator<Item = Inst> {
        self.plan.schedule.iter().filter_map(|value| value.as_inst())
    }

    fn bits(&self, inst: Inst) -> u32 {
        bits_of(self.editor, self.plan.widths.lane_type(self.editor, inst))
    }

    /// Two registers of the widest lanes. There may be more to fill one register with the narrowest access, or to hide
    /// the latency of a sum.
    fn most_lanes(&self, interleaving: Option<u32>) -> u32 {
        let accessed = self.plan.accesses.iter().map(|it| 8 * it.size as u32);
        let widest = self.insts().map(|inst| self.bits(inst)).chain(accessed.clone()).fold(8, u32::max);
        let wanted = if self.least() > 0 { MAX_REGISTERS } else { widest / accessed.fold(widest, u32::min) };
        interleaving.unwrap_or(wanted.clamp(2, MAX_REGISTERS)) * self.machine.register_bits() / widest
    }

    fn least(&self) -> u32 {
        let sums_floats =
            self.plan.carried.iter().any(|it| it.reduction().is_some() && self.editor.ty(it.phi).is_float());
        if sums_floats { FLOAT_LATENCY } else { 0 }
    }

    /// Of one iteration of the scalar loop. What only forms addresses is left out: the back end folds it.
    fn scalar(&self) -> u32 {
        let editor = self.editor;
        let branches = self.view.blocks().iter().filter(|&&block| editor.successors(block).nth(1).is_some());
        (self.insts().map(|inst| scalar_cost(editor, inst)).sum::<u32>() + 2 * branches.count() as u32)
            .max(self.least())
    }

    /// Of one iteration of a vector loop.
    fn vector(&self, lanes: u32) -> u32 {
        let masks = self.plan.schedule.iter().filter(|value| value.as_block().is_some()).count() as u32;
        let work: u32 = self.insts().map(|inst| self.inst(inst, lanes)).sum();
        (work + masks * self.machine.registers(32, lanes) + 2).max(self.least())
    }

    /// Of combining the lanes of the reductions.
    fn gathering(&self, lanes: u32) -> u32 {
        self.plan.carried.iter().filter(|it| it.reduction().is_some()).count() as u32 * (2 * lanes.ilog2() + 1)
    }

    fn inst(&self, inst: Inst, lanes: u32) -> u32 {
        let (editor, machine, own) = (self.editor, self.machine, self.bits(inst));
        if let Some((_, access)) = self.plan.access(inst) {
            return self.access(access, lanes);
        }
        let registers = machine.registers(own.max(8), lanes);
        match self.plan.carried_by(inst).map(|it| &it.kind) {
            Some(Kind::Counter(_) | Kind::Stride(_)) => return registers,
            Some(Kind::Reduction(_)) => return 0,
            Some(Kind::Previous) => return 2 * registers,
            None if editor.opcode(inst) == Opcode::Phi => {
                return (editor.incoming(inst).len() as u32 - 1) * machine.select_cost() * registers;
            }
            None => {}
        }
        let varying = editor.arguments(inst).iter().filter(|&&it| !self.view.is_invariant(editor, it));
        let inputs: SmallVec<[u32; 3]> = varying.filter_map(|it| it.as_inst()).map(|it| self.bits(it)).collect();
        let is_cast = editor.opcode(inst).is_cast();
        let bits = match editor.opcode(inst) {
            Opcode::ICmp | Opcode::FCmp => bits_of(editor, editor.ty(editor.operand(inst, 0))),
            _ if is_cast => inputs.iter().copied().fold(own, u32::max),
            _ => own,
        };
        let resizing = |&input: &u32| match is_cast {
            true => machine.resize_cost(input, own, lanes),
            false => machine.resize_cost(input, bits, lanes) * u32::from(input > 1),
        };
        let each = machine.operation_cost(editor, inst, bits.max(8)).expect("the loop was screened");
        each * machine.registers(bits.max(8), lanes) + inputs.iter().map(resizing).sum::<u32>()
    }

    fn access(&self, access: &Access, lanes: u32) -> u32 {
        let (machine, bits) = (self.machine, 8 * access.size as u32);
        let registers = machine.registers(bits, lanes);
        match access.shape {
            Shape::Uniform => 0,
            Shape::Whole if access.step() < 0 => registers * (1 + machine.reversal_cost(bits)),
            Shape::Whole => registers,
            Shape::Masked => registers * if access.is_store { 4 } else { 2 },
            Shape::Lanes => lanes * if bits < 16 && machine == Machine::Sse2 { 3 } else { 2 },
            Shape::Field { sharers, .. } => {
                (registers * access.factor()).div_ceil(sharers)
                    + registers * machine.interleaving_cost(bits, access.factor())
            }
            Shape::Record(_) => registers * (1 + machine.interleaving_cost(bits, access.factor())),
        }
    }
}
