//! Loads whose value comes by several paths. A plan is made first, and nothing changes unless all of it works out.
//!
//! ```text
//! a:    store i32 %x, ptr %p
//! b:    store i32 %y, ptr %p
//! join: %v = load i32, ptr %p   =>   join: %v = phi i32 [ %x, %a ], [ %y, %b ]
//! ```

use smallvec::SmallVec;
use truefold_analysis::memory::{Location, MemoryState, across_iterations, constant_offset, sole_object};
use truefold_ir::{Block, Editor, Flags, Inst, Opcode, Position, Value, require};
use truefold_transform::can_split_edge;

use super::Loads;
use super::edges::{load_on, on_edge, translated_gep};
use super::forward::AvailableValue;

/// The most phis that may replace one load, and the most arms that each may have.
const MAX_PHIS: usize = 6;
const MAX_ARMS: usize = 16;
/// How many users of an operand are searched for an address that exists already.
const MAX_USERS: usize = 16;

#[derive(Clone, Copy)]
enum Arm {
    Found(AvailableValue),
    /// The phi at this place in the plan.
    Joined(usize),
    /// The load must be made on this edge.
    Missing,
    /// The edge is never taken.
    Dead,
}

/// A phi to be made, for what a location holds at the start of a block.
struct Join {
    block: Block,
    place: (Value, i64),
    arms: SmallVec<[(Arm, Block); 4]>,
}

struct Plan {
    load: Inst,
    joins: Vec<Join>,
    budget: u32,
}

impl Loads {
    /// The value of a load whose own search ended at `clobber`, from the predecessors of a join above it.
    pub(super) fn join(
        &mut self,
        editor: &mut Editor<'_>,
        load: Inst,
        location: &Location,
        clobber: MemoryState,
        budget: u32,
    ) -> Option<Value> {
        let own = editor.block_of(load);
        let block = match clobber {
            MemoryState::After(write) if editor.parent(write).is_none_or(|home| home == own) => return None,
            _ if editor.edge_count(own) > 1 => own,
            MemoryState::Join(block) => block,
            _ => return None,
        };
        let may_move = self.moves_loads && block == own && self.barrier_in != Some(own);
        let mut plan = Plan { load, joins: Vec::new(), budget };
        self.plan_join(editor, &mut plan, block, location, may_move)?;
        // Beside `undef`, a phi could be folded to a value that exists on one edge only.
        let arms = || plan.joins.iter().flat_map(|join| &join.arms).map(|arm| arm.0);
        let has_undef = arms().any(|arm| matches!(arm, Arm::Found(source) if source.is_undef(editor)));
        require(!has_undef || !arms().any(|arm| matches!(arm, Arm::Missing)))?;
        Some(self.apply(editor, &plan, location))
    }

    fn plan_join(
        &mut self,
        editor: &Editor<'_>,
        plan: &mut Plan,
        block: Block,
        location: &Location,
        mut may_move: bool,
    ) -> Option<usize> {
        let place = (location.base, location.offset);
        if let Some(known) = plan.joins.iter().position(|join| join.block == block) {
            return (plan.joins[known].place == place).then_some(known);
        }
        let home = location.base.as_inst().map(|inst| editor.block_of(inst));
        let is_above = home.is_none_or(|home| self.dominators.dominates(home, block));
        require(is_above && plan.joins.len() < MAX_PHIS && editor.edge_count(block) <= MAX_ARMS)?;
        let (index, mut brings_value) = (plan.joins.len(), false);
        plan.joins.push(Join { block, place, arms: SmallVec::new() });
        for from in editor.predecessors(block) {
            let (arms, planned) = (&plan.joins[index].arms, plan.joins.len());
            let arm = match arms.iter().find(|arm| arm.1 == from) {
                Some(&(arm, _)) => Some(arm),
                None if !self.dominators.is_reachable(from) => Some(Arm::Dead),
                None => self.plan_arm(editor, plan, (from, block), location),
            };
            brings_value |= matches!(arm, Some(Arm::Found(_) | Arm::Joined(_)));
            if arm.is_none() {
                plan.joins.truncate(planned);
                require(std::mem::take(&mut may_move) && self.may_load_on(editor, (from, block), location))?;
            }
            plan.joins[index].arms.push((arm.unwrap_or(Arm::Missing), from));
        }
        brings_value.then_some(index)
    }

    fn plan_arm(
        &mut self,
        editor: &Editor<'_>,
        plan: &mut Plan,
        (from, to): (Block, Block),
        location: &Location,
    ) -> Option<Arm> {
        plan.budget = plan.budget.checked_sub(1)?;
        let (base, skipped) = constant_offset(editor, self.existing_base(editor, (from, to), location.base)?);
        let (offset, tags) = (location.offset.checked_add(skipped)?, across_iterations(editor, location.tags));
        let (start, kind) = ((from, self.memory.at_end(from)), (editor.ty(plan.load), false));
        // The object is the one at hand on this edge. It matters only if there is a write to compare it with.
        let object = if start.1 == MemoryState::Entry { base } else { sole_object(editor, base) };
        let location = Location { base, offset, object, tags, ..*location };
        match self.search(editor, start, &location, kind, &mut plan.budget) {
            Ok(source) => Some(Arm::Found(source)),
            Err(MemoryState::Join(above)) => self.plan_join(editor, plan, above, &location, false).map(Arm::Joined),
            Err(_) => None,
        }
    }

    /// The value that a base has on an edge, if one exists there.
    fn existing_base(&self, editor: &Editor<'_>, (from, to): (Block, Block), base: Value) -> Option<Value> {
        if let Some(value) = on_edge(editor, (from, to), base) {
            return Some(value);
        }
        let (gep, operands) = translated_gep(editor, (from, to), base)?;
        let is_equal = |&other: &Inst| {
            editor.op(other).with_flags(Flags::NONE) == editor.op(gep).with_flags(Flags::NONE)
                && editor.operands(other) == &operands[..]
                && self.dominators.dominates(editor.block_of(other), from)
        };
        editor.users(*operands.iter().rfind(|it| !it.is_const())?).take(MAX_USERS).find(is_equal).map(Value::from)
    }

    fn may_load_on(&self, editor: &Editor<'_>, (from, to): (Block, Block), location: &Location) -> bool {
        // An `invoke` writes on its way to the edge, and a load before a back edge is no gain.
        let end = editor.terminator(from).expect("a finished block");
        matches!(editor.opcode(end), Opcode::Br | Opcode::Switch)
            && can_split_edge(editor, from, to)
            && !self.dominators.dominates(to, from)
            && self.dominators.subtree(from).start < self.dominators.subtree(to).start
            && (on_edge(editor, (from, to), location.base).is_some()
                || translated_gep(editor, (from, to), location.base).is_some())
    }

    fn apply(&mut self, editor: &mut Editor<'_>, plan: &Plan, location: &Location) -> Value {
        let (ty, place) = (editor.ty(plan.load), editor.location(plan.load));
        let phis: SmallVec<[Inst; MAX_PHIS]> =
            plan.joins.iter().map(|join| editor.builder(Position::Start(join.block), place).phi(ty, &[])).collect();
        for (join, &phi) in plan.joins.iter().zip(&phis) {
            for &(arm, from) in &join.arms {
                let end = editor.terminator(from).expect("a finished block");
                let value = editor.incoming_from(phi, from).unwrap_or_else(|| match arm {
                    Arm::Found(source) => source.materialize(editor, plan.load, Position::Before(end)),
                    Arm::Joined(index) => phis[index].into(),
                    Arm::Missing => load_on(editor, plan.load, (from, join.block), location, &mut self.deferred),
                    Arm::Dead => editor.ctx.poison(ty).into(),
                });
                editor.add_incoming(phi, value, from);
            }
        }
        editor.take_name(phis[0], plan.load);
        editor.replace_uses(plan.load, phis[0]);
        let mut result = phis[0].into();
        for &phi in phis.iter().rev() {
            let is_available = |&value: &Value| self.dominators.is_available(editor, value, phi);
            if let Some(value) = editor.sole_incoming(phi).filter(is_available) {
                result = if result == phi.into() { value } else { result };
                editor.replace_uses(phi, value);
                editor.erase(phi);
            }
        }
        result
    }
}
