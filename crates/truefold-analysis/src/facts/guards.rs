//! An index from each value to the branches and assumptions whose conditions say something about it.
//!
//! An entry is only a hint of where to look. What it says is read from the instruction as it then is.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, compare};
use truefold_ir::{Block, Dominators, Editor, Inst, Intrinsic, Opcode, Value};

use super::cache::{Fact, Point, with_room};
use super::condition;
use crate::{Relation, low_mask};

/// The most guards that are tried for one value, and the most dominators that are tried when it has more.
const MAX_GUARDS: usize = 24;
/// How many users of a value profit from a change to a guard.
const MAX_USERS: usize = 32;
/// How far an assumption reaches back through its block.
const LOOK_AHEAD: usize = 15;

/// A branch or an assumption, and the value that its condition has.
pub(super) type Holding = SmallVec<[(Inst, bool); 4]>;

#[derive(Default)]
pub(super) struct Guards {
    /// By slot, one more than the place of a value's newest entry.
    heads: Vec<u32>,
    /// A guard, and the next older entry for the same value.
    entries: Vec<(Inst, u32)>,
    has_assumptions: bool,
    ignores_branches: bool,
    flow: Option<Flow>,
}

pub(super) struct Flow {
    pub tree: std::sync::Arc<Dominators>,
    /// For each block, whether it is first entered only from its immediate dominator.
    has_one_entry: Vec<bool>,
}

impl Flow {
    fn new(editor: &Editor<'_>) -> Self {
        let mut flow = Self { tree: editor.dominators(), has_one_entry: vec![true; editor.block_count()] };
        for from in editor.blocks() {
            for to in editor.successors(from) {
                flow.has_one_entry[to.index()] &= flow.keeps_one_entry(from, to);
            }
        }
        flow
    }

    fn keeps_one_entry(&self, from: Block, to: Block) -> bool {
        self.tree.immediate(to) == Some(from) || self.tree.dominates(to, from)
    }

    /// Whether all that is known stays true if this edge exists.
    fn allows(&self, from: Block, to: Block) -> bool {
        let same_dominators = self.tree.immediate(to).is_some_and(|above| self.tree.dominates(above, from));
        !self.tree.is_reachable(from)
            || same_dominators && (!self.has_one_entry[to.index()] || self.keeps_one_entry(from, to))
    }

    /// The value that the condition of the branch that ends `home` has whenever `block` runs.
    #[inline(always)]
    fn truth_in(&self, editor: &Editor<'_>, (branch, home): (Inst, Block), block: Block) -> Option<bool> {
        let (_, yes, no) = editor.conditional_branch(branch)?;
        let leads = |to: Block| {
            self.tree.dominates(to, block) && self.has_one_entry[to.index()] && self.tree.immediate(to) == Some(home)
        };
        if yes == no { None } else { leads(yes).then_some(true).or_else(|| leads(no).then_some(false)) }
    }
}

#[inline]
fn is_assumption(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.intrinsic_of(inst) == Some(Intrinsic::ASSUME)
}

/// The condition of a conditional branch or of an assumption.
#[inline]
pub(super) fn condition_of(editor: &Editor<'_>, guard: Inst) -> Value {
    editor.arguments(guard)[0]
}

impl Guards {
    pub fn ignoring_branches() -> Self {
        Self { ignores_branches: true, ..Self::default() }
    }

    /// Enters the guards that the function has now.
    pub fn index(&mut self, editor: &Editor<'_>) {
        self.grow(editor);
        if editor.may_call(Intrinsic::ASSUME) {
            editor.all_insts().for_each(|inst| self.register(editor, inst, None));
        } else if !self.ignores_branches {
            self.entries.reserve(2 * editor.block_count());
            let terminators = editor.blocks().filter_map(|block| editor.terminator(block));
            terminators.for_each(|inst| self.register(editor, inst, None));
        }
    }

    #[inline]
    pub fn grow(&mut self, editor: &Editor<'_>) {
        if self.heads.len() < editor.slot_count() {
            self.heads.resize(with_room(editor), 0);
        }
        self.flow.take_if(|flow| flow.has_one_entry.len() != editor.block_count());
    }

    #[inline]
    pub fn flow(&mut self, editor: &Editor<'_>) -> &Flow {
        self.flow.get_or_insert_with(|| Flow::new(editor))
    }

    /// Takes note of a new or changed instruction, and reports the users that a guard may now tell more.
    #[inline]
    pub fn update(&mut self, editor: &Editor<'_>, inst: Inst, mut report: impl FnMut(Inst)) {
        if editor.opcode(inst).is_terminator() {
            let from = editor.block_of(inst);
            self.flow.take_if(|flow| !editor.successors(from).all(|to| flow.allows(from, to)));
        }
        self.register(editor, inst, Some(&mut report));
        if self.concern(inst.into()) && condition::is_looked_through(editor, inst) {
            let guards: SmallVec<[Inst; 4]> = self.of(inst.into()).take(MAX_GUARDS).collect();
            guards.into_iter().for_each(|guard| self.register(editor, guard, Some(&mut report)));
        }
    }

    #[inline(always)]
    fn register(&mut self, editor: &Editor<'_>, guard: Inst, report: Option<&mut dyn FnMut(Inst)>) {
        let assumes = is_assumption(editor, guard);
        if assumes || !self.ignores_branches && editor.conditional_branch(guard).is_some() {
            self.add_subjects(editor, guard, assumes, report);
        }
    }

    #[inline(always)]
    fn add_subjects(
        &mut self,
        editor: &Editor<'_>,
        guard: Inst,
        assumes: bool,
        mut report: Option<&mut dyn FnMut(Inst)>,
    ) {
        let Some(home) = editor.parent(guard) else { return };
        self.has_assumptions |= assumes;
        let mut add = |subject: Value| {
            let Some(slot) = subject.slot() else { return };
            // While the index is made, a guard's entries are the newest.
            if !self.of(subject).take(if report.is_some() { MAX_GUARDS } else { 1 }).any(|old| old == guard) {
                self.entries.push((guard, self.heads[slot]));
                self.heads[slot] = self.entries.len() as u32;
            }
            let Some(report) = &mut report else { return };
            let is_below = |block| block != home && self.flow.as_ref().is_none_or(|it| it.tree.dominates(home, block));
            let may_profit =
                |&user: &Inst| assumes || editor.opcode(user) == Opcode::Phi || is_below(editor.block_of(user));
            editor.users(subject).take(MAX_USERS).filter(may_profit).for_each(report);
        };
        condition::each_subject(editor, condition_of(editor, guard), &mut add);
        editor.bundles(editor.ctx, guard).filter_map(|(_, operands)| operands.first().copied()).for_each(add);
    }

    /// The block of `at`, if the same guards hold throughout it, or else `at` itself.
    #[inline]
    pub fn extent(&self, editor: &Editor<'_>, at: Inst) -> Value {
        editor.parent(at).filter(|_| !self.has_assumptions).map_or(at.into(), Value::from)
    }

    /// Whether any guard may stand between the definition of a value and `at`. A branch ends its block.
    #[inline]
    pub fn may_lie_between(&self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        let is_near = value.as_inst().is_some_and(|inst| editor.parent(inst) == editor.parent(at));
        !self.entries.is_empty() && (self.has_assumptions || !is_near)
    }

    /// Whether any guard may say something about a value.
    #[inline]
    pub fn concern(&self, value: Value) -> bool {
        value.slot().is_some_and(|slot| self.heads[slot] != 0)
    }

    fn of(&self, value: Value) -> impl Iterator<Item = Inst> {
        let entry = |link: u32| link.checked_sub(1).map(|index| self.entries[index as usize]);
        let first = value.slot().and_then(|slot| entry(self.heads[slot]));
        std::iter::successors(first, move |&(_, next)| entry(next)).map(|(guard, _)| guard)
    }

    /// Whether a guard holds at a point that concerns what `inst` is computed from.
    pub fn may_tell_more(&mut self, editor: &Editor<'_>, inst: Inst, point: Point, depth: u8) -> bool {
        (editor.opcode(inst).is_pure() || editor.intrinsic_of(inst).is_some())
            && editor.arguments(inst).iter().take(3).any(|&operand| {
                !self.holding(editor, operand, point).is_empty()
                    || operand.as_inst().is_some_and(|it| depth > 1 && self.may_tell_more(editor, it, point, depth - 1))
            })
    }

    /// The guards of a value that have been passed, or are sure to be, when a point is reached.
    #[inline]
    pub fn holding(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> Holding {
        let may_hold = self.concern(value) && self.may_lie_between(editor, value, point.at);
        if may_hold { self.find_holding(editor, value, point) } else { Holding::new() }
    }

    fn find_holding(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> Holding {
        let mut holding = Holding::new();
        let Some(block) = editor.parent(point.at) else { return holding };
        self.flow(editor);
        let Some(flow) = self.flow.as_ref().filter(|flow| flow.tree.is_reachable(block)) else { return holding };
        let mut guards = self.of(value);
        for guard in guards.by_ref().take(MAX_GUARDS) {
            let truth = match editor.parent(guard) {
                Some(home) if editor.opcode(guard) != Opcode::Br => {
                    let before = if home == block {
                        editor.comes_before(guard, point.at)
                    } else {
                        flow.tree.dominates(home, block)
                    };
                    let holds = before || home == block && point.depth.is_some() && leads_to(editor, point.at, guard);
                    (holds && is_assumption(editor, guard)).then_some(true)
                }
                Some(home) if home != block && flow.tree.dominates(home, block) => {
                    flow.truth_in(editor, (guard, home), block)
                }
                _ => None,
            };
            if let Some(truth) = truth {
                holding.push((guard, truth));
            }
        }
        if guards.next().is_some() {
            let above = std::iter::successors(flow.tree.immediate(block), |&below| flow.tree.immediate(below));
            let branches = above.take(MAX_GUARDS).filter_map(|home| Some((editor.terminator(home)?, home)));
            holding.extend(branches.filter_map(|branch| Some((branch.0, flow.truth_in(editor, branch, block)?))));
        }
        holding
    }

    /// How two values stand at a point, by the guards that compare just those two.
    #[inline]
    pub fn order(&mut self, editor: &Editor<'_>, a: Value, b: Value, point: Point) -> Relation {
        if !self.concern(a) || !self.concern(b) {
            return Relation::all();
        }
        let stated = self.holding(editor, a, point).into_iter().filter_map(|(guard, truth)| {
            let (how, x, y) = editor.matches(condition_of(editor, guard), compare(any, any))?;
            let relation = how.predicate.is_int().then(|| Relation::when(how, truth))?;
            if (x, y) == (a, b) { Some(relation) } else { ((y, x) == (a, b)).then(|| relation.swapped()) }
        });
        stated.fold(Relation::all(), |all, relation| all & relation)
    }

    /// Adds to a fact about `value` what its guards say at a point.
    pub fn narrow(&mut self, editor: &Editor<'_>, fact: &mut Fact, value: Value, point: Point) {
        for (guard, truth) in self.holding(editor, value, point) {
            *fact = condition::assuming(editor, fact, value, condition_of(editor, guard), truth);
            let (Fact::Int(known), Opcode::Call) = (&mut *fact, editor.opcode(guard)) else { continue };
            for (tag, operands) in
                editor.bundles(editor.ctx, guard).filter(|(_, operands)| operands.first() == Some(&value))
            {
                match (editor.ctx.bytes(tag), operands) {
                    (b"nonnull", _) => *known = known.non_zero(),
                    (b"align", &[_, align]) => {
                        let align = editor.ctx.as_int(align).filter(|align| align.is_power_of_two());
                        *known = known.with_bits(low_mask(align.map_or(0, |align| align.trailing_zeros())), 0);
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Whether `at` is sure to be followed by an assumption in its block, and does more than compute that one's condition.
/// An assumption must not be used to fold itself away.
fn leads_to(editor: &Editor<'_>, at: Inst, assumption: Inst) -> bool {
    let mut serving = SmallVec::<[Inst; 8]>::from_slice(&[assumption]);
    for inst in editor.insts_before(assumption).take(LOOK_AHEAD) {
        if !editor.always_continues(editor.ctx, inst) {
            return false;
        }
        let only_serves = editor.is_used(inst) && editor.users(inst).all(|user| serving.contains(&user));
        if only_serves || condition_of(editor, assumption) == inst.into() {
            serving.push(inst);
        }
        if inst == at {
            return serving.last() != Some(&at);
        }
    }
    false
}
