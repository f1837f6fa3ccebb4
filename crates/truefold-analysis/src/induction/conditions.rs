//! What the branches before a loop and in it say, and the compares that this decides.

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Opcode, Predicate, Value, require};

use super::forms::width_of;
use super::{Atom, Increment, Induction, Linear, View};

/// How many blocks upwards conditions are looked for, and how many parts of each are read.
const MAX_BLOCKS: usize = 24;
const MAX_PARTS: usize = 8;

/// A compare of integers or addresses.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub predicate: Predicate,
    pub samesign: bool,
    pub left: Value,
    pub right: Value,
}

type Tests = SmallVec<[Test; 8]>;

impl Test {
    fn of(editor: &Editor<'_>, compare: Inst, truth: bool) -> Option<Self> {
        let how = editor.op(compare).comparison().filter(|how| how.predicate.is_int())?;
        let (left, right) = (editor.operand(compare, 0), editor.operand(compare, 1));
        width_of(editor, editor.ty(left))?;
        let predicate = if truth { how.predicate } else { how.predicate.inverse() };
        Some(Self { predicate, samesign: how.samesign, left, right })
    }

    /// Whether it may say something of a value that has another use. Most tests are of what was just read for them.
    fn may_tell_of_more(self, editor: &Editor<'_>) -> bool {
        let masked = editor.defined_by(self.left, Opcode::And).filter(|&and| editor.operand(and, 1).is_const());
        let source = masked.map_or(self.left, |and| editor.operand(and, 0));
        let is_read = source.as_inst().is_some_and(|it| matches!(editor.opcode(it), Opcode::Load | Opcode::Call));
        let is_private = is_read && editor.has_one_use(source) && editor.has_one_use(self.left);
        !(is_private && self.right.is_const() && source.as_inst().is_some_and(|it| editor.intrinsic_of(it).is_none()))
    }

    pub fn swapped(self) -> Self {
        Self { predicate: self.predicate.swapped(), left: self.right, right: self.left, ..self }
    }

    /// The views in which it compares its operands as numbers.
    pub fn views(self) -> impl Iterator<Item = View> {
        let signed = self.predicate.is_signed();
        let both = self.samesign || self.predicate.is_equality();
        std::iter::once(View::exact(signed)).chain(both.then_some(View::exact(!signed)))
    }

    /// Whether it holds when the left is less.
    pub fn is_less(self) -> bool {
        self.predicate.outcomes() & Predicate::LESS != 0
    }

    /// A sum that is not negative exactly where a test of order holds.
    pub fn margin(self, left: &Linear, right: &Linear) -> Option<Linear> {
        let difference = if self.is_less() { right.minus(left) } else { left.minus(right) };
        difference?.plus(if self.predicate.holds_when_equal() { 0 } else { -1 })
    }
}

/// Adds the tests that all hold where a condition is `truth`. Returns whether it says nothing else.
pub(super) fn split_condition(editor: &Editor<'_>, condition: Value, truth: bool, tests: &mut Tests) -> bool {
    let (mut pending, mut is_whole) = (SmallVec::<[Value; 4]>::from_slice(&[condition]), true);
    let settled = Value::from(editor.ctx.bool(!truth));
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { break };
        match part.as_inst().map(|inst| (inst, editor.opcode(inst), editor.operands(inst))) {
            Some((_, opcode, &[a, b])) if opcode == if truth { Opcode::And } else { Opcode::Or } => {
                pending.extend([b, a]);
            }
            Some((_, Opcode::Select, &[a, yes, no])) if settled == if truth { no } else { yes } => {
                pending.extend([if truth { yes } else { no }, a]);
            }
            other => match other.and_then(|(inst, ..)| Test::of(editor, inst, truth)) {
                Some(test) => tests.push(test),
                None => is_whole = false,
            },
        }
    }
    is_whole && pending.is_empty()
}

impl Induction {
    /// Adds the tests that hold on an edge. Those of other loops are left out: such a loop may have been copied since
    /// the tree was made, and then the edge no longer dominates what it did.
    fn tests_on_edge(&self, editor: &Editor<'_>, from: Block, to: Block, tests: &mut Tests) {
        let is_around = |other| self.forest.contains(other, self.latch) || self.forest.contains(self.this, from);
        if let Some((condition, yes, no)) = editor.terminator(from).and_then(|end| editor.conditional_branch(end))
            && yes != no
            && self.forest.innermost(from).is_none_or(is_around)
        {
            split_condition(editor, condition, to == yes, tests);
        }
    }

    /// Adds the tests that hold in a block, the nearest first, as far up as the header.
    fn tests_above(&self, editor: &Editor<'_>, mut block: Block, tests: &mut Tests) {
        for _ in 0..MAX_BLOCKS {
            // What holds on the only edge into a loop around this one is of values that it does not change.
            let around = self.forest.headed_by(block).filter(|&around| self.forest.contains(around, self.latch));
            let is_entry = |&from: &Block| around.is_none_or(|around| !self.forest.contains(around, from));
            let mut entries = editor.predecessors(block).filter(is_entry);
            let above = match entries.next().filter(|_| entries.next().is_none()) {
                _ if block == self.forest.header(self.this) => None,
                Some(from) => Some(from).inspect(|&from| self.tests_on_edge(editor, from, block, tests)),
                None => self.dominators.immediate(block),
            };
            let Some(above) = above else { break };
            block = above;
        }
    }

    /// Tells the prover what the branches on the way to the loop say.
    pub(super) fn read_guards(&mut self, editor: &Editor<'_>, entry: Block) {
        let mut tests = Tests::new();
        self.tests_on_edge(editor, entry, self.forest.header(self.this), &mut tests);
        self.tests_above(editor, entry, &mut tests);
        tests.retain(|test| test.may_tell_of_more(editor));
        for test in &tests {
            let Some(bound) = editor.ctx.as_int(test.right) else { continue };
            let is_non_negative = match test.predicate {
                Predicate::Sgt => !bound.is_negative() || bound.is_all_ones(),
                Predicate::Sge | Predicate::Ult | Predicate::Ule => !bound.is_negative(),
                _ => false,
            };
            if is_non_negative && self.invariants.get(&test.left) != Some(&true) {
                self.describe(editor, test.left, bound.width(), true);
            }
        }
        for &test in tests.iter().rev() {
            self.facts_of(editor, test).into_iter().for_each(|fact| self.prover.assume(fact));
        }
        // Sums that were made on the way knew less.
        self.sums.clear();
    }

    /// The counter of a loop around this one is below its bound, if it starts there and goes on only while it stays
    /// there. `atoms` are the counter as an unsigned and as a signed integer.
    pub(super) fn bound_outer_counter(&mut self, editor: &Editor<'_>, phi: Inst, atoms: [Atom; 2]) -> Option<()> {
        let header =
            editor.parent(phi).filter(|_| editor.opcode(phi) == Opcode::Phi && editor.incoming(phi).len() == 2)?;
        let outer = self.forest.headed_by(header).filter(|&outer| self.forest.contains(outer, self.latch))?;

        let (next, latch) = editor.incoming(phi).find(|&(_, from)| self.forest.contains(outer, from))?;
        // What is newer than the forest may be anywhere.
        let is_fixed = |value: Value| {
            let home = value.as_inst().and_then(|inst| editor.parent(inst));
            home.is_none_or(|home| self.dominators.is_reachable(home) && !self.forest.contains(outer, home))
        };
        let (start, _) = editor.incoming(phi).find(|&(value, from)| from != latch && is_fixed(value))?;
        let (condition, yes, no) = editor.conditional_branch(editor.terminator(latch)?)?;
        let test = Test::of(editor, condition.as_inst()?, yes == header)?;
        let stays_below = match test.predicate {
            Predicate::Ne => Increment::of(editor, phi, next)?.step == 1,
            predicate => predicate.outcomes() == Predicate::LESS,
        };
        require(stays_below && test.left == next && is_fixed(test.right) && yes != no)?;
        for view in test.views() {
            let (atom, last) =
                (atoms[usize::from(view == View::Signed)], self.sum(editor, test.right, view)?.plus(-1)?);
            if self.sum(editor, start, view).is_some_and(|start| self.is_ordered(&start, &last)) {
                self.prover.facts.push((Some(atom), last.minus(&atom.into())?));
            }
        }
        Some(())
    }

    /// Sums that are not negative where a test holds.
    fn facts_of(&mut self, editor: &Editor<'_>, test: Test) -> SmallVec<[Linear; 2]> {
        let mut facts = SmallVec::new();
        for view in test.views() {
            let Some(left) = self.sum(editor, test.left, view) else { continue };
            let Some(right) = self.sum(editor, test.right, view) else { continue };
            let differences = || [left.minus(&right), right.minus(&left)].into_iter().flatten();
            match test.predicate {
                Predicate::Eq => facts.extend(differences()),
                Predicate::Ne => {
                    facts.extend(
                        differences().filter(|it| self.prover.is_non_negative(it)).filter_map(|it| it.plus(-1)),
                    );
                }
                _ => facts.extend(test.margin(&left, &right)),
            }
        }
        facts
    }

    /// The value of an `icmp` in the loop, if its operands advance and it is the same in every iteration.
    pub fn decide(&mut self, editor: &Editor<'_>, compare: Inst) -> Option<bool> {
        let test = Test::of(editor, compare, true)?;
        let (left, right) =
            (self.sum(editor, test.left, View::Wrapping)?, self.sum(editor, test.right, View::Wrapping)?);
        require(left.step() != 0 || right.step() != 0)?;
        let both = |view| Some((self.sum(editor, test.left, view)?, self.sum(editor, test.right, view)?));
        let operands: SmallVec<[(Linear, Linear); 2]> = test.views().filter_map(both).collect();
        let mut tests = Tests::new();
        self.tests_above(editor, editor.block_of(compare), &mut tests);
        // These hold only here, so no sum may be made while the prover has them.
        let local: Vec<Linear> = tests.into_iter().flat_map(|test| self.facts_of(editor, test)).collect();
        let count = local.len();
        self.prover.facts.extend(local.into_iter().map(|fact| (None, fact)));
        let holds = |predicate: Predicate| {
            let margin = |(left, right): &(Linear, Linear)| Test { predicate, ..test }.margin(left, right);
            operands.iter().filter_map(margin).any(|margin| self.prover.is_non_negative(&margin))
        };
        let truth = match test.predicate {
            predicate if predicate.is_equality() => {
                (holds(Predicate::Slt) || holds(Predicate::Sgt)).then_some(predicate == Predicate::Ne)
            }
            predicate if holds(predicate) => Some(true),
            predicate => holds(predicate.inverse()).then_some(false),
        };
        self.prover.facts.truncate(self.prover.facts.len() - count);
        truth
    }
}
