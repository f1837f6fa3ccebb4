//! Which values are the same in all the lanes of a GPU that compute them together.
//!
//! Divergence spreads in three ways: from an operand to its users; from a branch to the phis where its ways meet; and
//! from a branch that leaves a loop to the later users of the loop's values, since lanes leave at different times.
//!
//! ```text
//! %id = call i32 @llvm.amdgcn.workitem.id.x()          ; divergent at its source
//!       br (icmp eq %id, 0), label %a, label %b
//! join: %x = phi i32 [ 1, %a ], [ 2, %b ]              ; divergent, though both arms are uniform
//! ```

mod graph;

use rustc_hash::FxHashMap;
use truefold_ir::{Block, Dominators, Editor, Inst, Value};

use graph::{Budget, Graph};

/// What a target knows about an argument or an instruction by itself.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spread {
    /// It is the same in every lane, whatever its operands.
    Uniform,
    /// It may differ between lanes, whatever its operands.
    Divergent,
    /// It is uniform if its operands are.
    AsOperands,
}

/// The uniform values of a function, as it was when this was made.
pub struct Uniformity {
    /// By slot. It is empty if the analysis gave up.
    divergent: Vec<bool>,
}

/// The steps spent on control flow for each instruction, which keep the time linear.
const STEPS_PER_SLOT: usize = 256;

impl Uniformity {
    /// Analyses a function. If its control flow is too tangled, only constants count as uniform.
    pub fn new(editor: &Editor<'_>, spread: impl Fn(Value) -> Spread) -> Self {
        let mut solver = Solver {
            editor,
            spread: &spread,
            divergent: vec![false; editor.slot_count()],
            pending: Vec::new(),
            budget: Budget(STEPS_PER_SLOT * editor.slot_count()),
        };
        Self { divergent: if solver.solve().is_some() { solver.divergent } else { Vec::new() } }
    }

    /// Whether the value is surely the same in every lane, where it is defined.
    pub fn is_uniform(&self, value: impl Into<Value>) -> bool {
        value.into().slot().is_none_or(|slot| self.divergent.get(slot) == Some(&false))
    }
}

struct Solver<'s, 'a> {
    editor: &'s Editor<'a>,
    spread: &'s dyn Fn(Value) -> Spread,
    divergent: Vec<bool>,
    pending: Vec<Value>,
    budget: Budget,
}

impl Solver<'_, '_> {
    fn solve(&mut self) -> Option<()> {
        let (editor, spread) = (self.editor, self.spread);
        let values = editor.args().chain(editor.all_insts().map(Value::from));
        values.filter(|&value| spread(value) == Spread::Divergent).for_each(|value| self.mark(value));
        let mut flow = None;
        while let Some(value) = self.pending.pop() {
            editor.users(value).for_each(|user| self.mark(user.into()));
            let branch = value.as_inst().filter(|&inst| editor.opcode(inst).is_terminator());
            if let Some(block) = branch.map(|inst| editor.block_of(inst))
                && editor.successors(block).nth(1).is_some()
            {
                if flow.is_none() {
                    flow = Some((editor.dominators(), self.meeting_points()?));
                }
                let (dominators, meetings) = flow.as_ref()?;
                self.split(block, meetings[block.index()], dominators)?;
            }
        }
        Some(())
    }

    fn mark(&mut self, value: Value) {
        if let Some(slot) = value.slot()
            && !self.divergent[slot]
            && (self.spread)(value) != Spread::Uniform
        {
            self.divergent[slot] = true;
            self.pending.push(value);
        }
    }

    /// For each block, the nearest other that every way out of the function passes.
    fn meeting_points(&mut self) -> Option<Vec<Option<Block>>> {
        let (editor, mut reversed) = (self.editor, Graph::default());
        for _ in 0..=editor.block_count() {
            reversed.add_node();
        }
        for block in editor.blocks() {
            editor.successors(block).for_each(|next| reversed.add_edge(next.index() + 1, block.index() + 1));
            if editor.successors(block).next().is_none() {
                reversed.add_edge(0, block.index() + 1);
            }
        }
        let mut blocks = vec![None; editor.block_count() + 1];
        editor.blocks().for_each(|block| blocks[block.index() + 1] = Some(block));
        Some(reversed.dominators(&mut self.budget)?[1..].iter().map(|&node| blocks[node?]).collect())
    }

    /// Follows the lanes that go different ways at the end of `fork`, until they are all in `meeting`.
    fn split(&mut self, fork: Block, meeting: Option<Block>, dominators: &Dominators) -> Option<()> {
        let editor = self.editor;
        // The root is the end of the fork. If the fork is reached again, that is another node, with no way out.
        let (mut graph, mut nodes, mut blocks) = (Graph::default(), FxHashMap::default(), vec![fork]);
        let mut from = graph.add_node();
        while let Some(&block) = blocks.get(from) {
            for next in editor.successors(block).filter(|_| from == 0 || block != fork && Some(block) != meeting) {
                self.budget.step()?;
                let to = *nodes.entry(next).or_insert_with(|| {
                    blocks.push(next);
                    graph.add_node()
                });
                graph.add_edge(from, to);
            }
            from += 1;
        }

        let parents = graph.dominators(&mut self.budget)?;
        let cycle = nodes.get(&fork).map(|&node| graph.reaching(node));
        // Lanes that come back to a loop's header by different ways may be in different iterations from then on.
        let mut out_of_step = false;
        for (node, &block) in blocks.iter().enumerate().skip(1) {
            if parents[node] == Some(0) && graph.has_two_ways(node, &parents, &mut self.budget)? {
                out_of_step |= dominators.dominates(block, fork);
                for phi in editor.phis(block) {
                    self.budget.step()?;
                    if !self.has_one_value(phi) {
                        self.mark(phi.into());
                    }
                }
            }
        }

        let Some(cycle) = cycle else { return Some(()) };
        let in_cycle = |block| nodes.get(&block).is_some_and(|&node| cycle[node]);
        for inst in blocks[1..].iter().filter(|&&block| in_cycle(block)).flat_map(|&block| editor.insts(block)) {
            self.budget.step()?;
            if out_of_step && editor.may_read(editor.ctx, inst) {
                self.mark(inst.into());
            }
            for user in editor.users(inst) {
                self.budget.step()?;
                if !in_cycle(editor.block_of(user)) {
                    self.mark(user.into());
                }
            }
        }
        Some(())
    }

    fn has_one_value(&self, phi: Inst) -> bool {
        let matters = |&value: &Value| value != phi.into() && !self.editor.ctx.is_undef_or_poison(value);
        let mut values = self.editor.incoming(phi).map(|(value, _)| value).filter(matters);
        let first = values.next();
        values.all(|value| Some(value) == first)
    }
}
