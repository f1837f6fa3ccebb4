//! Where a block's branch goes for those who come by one edge.

use rustc_hash::FxHashMap;
use truefold_analysis::{Facts, Range, Relation};
use truefold_ir::{Block, Comparison, Const, Detail, Editor, Inst, Opcode, Predicate, Value, require};

use crate::constants::{evaluate, known_target};
use truefold_analysis::evident::is_never_null;

/// How deep the tested expression is followed, and how many branches above the edge are read.
const MAX_DEPTH: u8 = 4;

/// What the analyses said of each edge before any changed. Threading only takes paths away from a block, so it stays true.
pub(super) struct Decisions(FxHashMap<(Block, Block), Block>);

impl Decisions {
    pub fn new(editor: &Editor<'_>, blocks: &[Block]) -> Self {
        let (mut facts, mut decided) = (None, FxHashMap::default());
        for &block in blocks {
            let end = editor.terminator(block).expect("a finished block");
            for from in editor.predecessors(block) {
                let edge = Edge { editor, from, to: block };
                decided.extend(edge.by_facts(&mut facts, end).map(|target| ((from, block), target)));
            }
        }
        Self(decided)
    }

    pub fn target(&self, editor: &Editor<'_>, from: Block, block: Block) -> Option<Block> {
        let edge = Edge { editor, from, to: block };
        let evident =
            || known_target(editor.ctx, editor, editor.terminator(block)?, |value| edge.evaluate(value, MAX_DEPTH));
        self.0.get(&(from, block)).copied().or_else(evident)
    }
}

#[derive(Clone, Copy)]
struct Edge<'e, 'a> {
    editor: &'e Editor<'a>,
    from: Block,
    to: Block,
}

impl Edge<'_, '_> {
    fn local(self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.editor.parent(inst) == Some(self.to))
    }

    /// What a value of the block is on this edge, if something that exists there is that.
    fn translate(self, value: Value) -> Option<Value> {
        let (editor, Some(inst)) = (self.editor, self.local(value)) else { return Some(value) };
        match editor.op(inst).detail {
            _ if editor.opcode(inst) == Opcode::Phi => editor.incoming_from(inst, self.from),
            Detail::Indices(path) if editor.opcode(inst) == Opcode::ExtractValue => {
                let phi = self.local(editor.operand(inst, 0)).filter(|&it| editor.opcode(it) == Opcode::Phi)?;
                let mut aggregate = editor.incoming_from(phi, self.from)?;
                let &[index] = editor.ctx.indices(path) else { return None };
                for _ in 0..MAX_DEPTH {
                    let Some(insert) = editor.defined_by(aggregate, Opcode::InsertValue) else { break };
                    match editor.op(insert).detail {
                        Detail::Indices(other) if other == path => return Some(editor.operand(insert, 1)),
                        Detail::Indices(other) if editor.ctx.indices(other)[0] != index => {
                            aggregate = editor.operand(insert, 0)
                        }
                        _ => return None,
                    }
                }
                editor.ctx.member(aggregate.as_const()?, index.into()).map(Value::from)
            }
            _ => None,
        }
    }

    fn by_facts(self, facts: &mut Option<Facts>, end: Inst) -> Option<Block> {
        let editor = self.editor;
        let (condition, yes, no) = editor.conditional_branch(end)?;
        let at = editor.terminator(self.from).filter(|_| editor.dominators().is_reachable(self.from))?;
        // Only what differs by edge, or what is tested elsewhere too, can be known here and not in the whole block.
        let may_differ =
            |value: Value| !value.is_const() && (self.local(value).is_some() || !editor.has_one_use(value));
        let new_facts = || {
            let mut facts = Facts::new(editor);
            facts.limit_depth(1);
            facts
        };
        let truth = match self.translate(condition) {
            Some(value) if value.is_const() || value == at.into() || !may_differ(condition) => return None,
            Some(value) => facts.get_or_insert_with(new_facts).truth_at(editor, value, at)?,
            None => {
                let compare = editor.defined_by(condition, Opcode::ICmp)?;
                let [left, right] = [0, 1].map(|side| editor.operand(compare, side));
                let (a, b) = (self.translate(left)?, self.translate(right)?);
                require(may_differ(left) && ![a, b].contains(&at.into()) && !(a.is_const() && b.is_const()))?;
                facts.get_or_insert_with(new_facts).compare(editor, editor.op(compare).predicate()?, a, b, at)?
            }
        };
        Some(if truth { yes } else { no })
    }

    /// The constant that a value of the block is, or may be taken to be by a branch, on this edge.
    fn evaluate(self, value: Value, depth: u8) -> Option<Const> {
        let (editor, ctx) = (self.editor, self.editor.ctx);
        if let Some(earlier) = self.translate(value) {
            return earlier.as_const().or_else(|| self.by_branches(earlier));
        }
        let (inst, deeper) = (self.local(value)?, depth.checked_sub(1)?);
        let side = |position| editor.operand(inst, position);
        let absorbing =
            |truth| (0..2).find_map(|at| self.evaluate(side(at), deeper).filter(|&it| it == ctx.bool(truth)));
        let partly = match editor.opcode(inst) {
            // It makes a defined value of poison, about which the branches say nothing.
            Opcode::Freeze => return None,
            Opcode::And => absorbing(false),
            Opcode::Or => absorbing(true),
            Opcode::ICmp => self
                .translate(side(0))
                .zip(self.translate(side(1)))
                .and_then(|(a, b)| self.compare(editor.op(inst).predicate()?, a, b)),
            _ => None,
        };
        partly.or_else(|| {
            evaluate(ctx, (editor, editor.function_attrs()), inst, |operand| self.evaluate(operand, deeper))
        })
    }

    /// The terminators that every path by this edge has just passed, each with the block that it went to.
    fn branches(self) -> impl Iterator<Item = (Inst, Block)> {
        let editor = self.editor;
        let edges = std::iter::successors(Some((self.from, self.to)), |&(from, _)| {
            Some((editor.single_predecessor(from)?, from))
        });
        edges.take(MAX_DEPTH.into()).filter_map(|(from, to)| Some((editor.terminator(from)?, to)))
    }

    fn conditions(self) -> impl Iterator<Item = (Value, bool)> {
        self.branches().filter_map(move |(end, to)| {
            let (condition, yes, no) = self.editor.conditional_branch(end)?;
            (yes != no).then_some((condition, yes == to))
        })
    }

    fn by_branches(self, value: Value) -> Option<Const> {
        let (editor, ctx) = (self.editor, self.editor.ctx);
        let by_condition = |(condition, truth): (Value, bool)| {
            let equal = editor.defined_by(condition, Opcode::ICmp).filter(|&compare| {
                editor.operand(compare, 0) == value
                    && editor.op(compare).predicate() == Some(if truth { Predicate::Eq } else { Predicate::Ne })
            });
            let number = equal.map(|compare| editor.operand(compare, 1)).filter(|&it| ctx.as_int(it).is_some());
            if condition == value { Some(ctx.bool(truth)) } else { number?.as_const() }
        };
        let by_switch = |(end, to): (Inst, Block)| {
            let is_on_value = editor.opcode(end) == Opcode::Switch && editor.operand(end, 0) == value;
            require(is_on_value && editor.operand(end, 1) != to.into() && editor.cases(end).len() <= super::MAX_EDGES)?;
            let mut cases = editor.cases(end).filter(|&(_, target)| target == to);
            cases.next().filter(|_| cases.next().is_none())?.0.as_const()
        };
        let as_compare = || {
            let compare = editor.defined_by(value, Opcode::ICmp)?;
            self.compare(editor.op(compare).predicate()?, editor.operand(compare, 0), editor.operand(compare, 1))
        };
        self.conditions().find_map(by_condition).or_else(|| self.branches().find_map(by_switch)).or_else(as_compare)
    }

    fn compare(self, predicate: Predicate, a: Value, b: Value) -> Option<Const> {
        let (editor, ctx) = (self.editor, self.editor.ctx);
        require(!editor.ty(a).is_vector())?;
        if predicate.is_equality() && editor.ty(a).is_ptr() && ctx.is_zero(b) && is_never_null(editor, a) {
            return Some(ctx.bool(predicate == Predicate::Ne));
        }
        let asked = Relation::when(Comparison::from(predicate), true);
        let decide = |(condition, truth): (Value, bool)| {
            let earlier = editor.defined_by(condition, Opcode::ICmp).filter(|&it| editor.operand(it, 0) == a)?;
            let (known, bound) =
                (Relation::when(editor.op(earlier).predicate()?.into(), truth), editor.operand(earlier, 1));
            if bound == b {
                return known.decides(asked);
            }
            let (possible, wanted) =
                (Range::satisfying(known, ctx.as_int(bound)?), Range::satisfying(asked, ctx.as_int(b)?));
            if wanted.includes(&possible) { Some(true) } else { (!wanted.intersects(&possible)).then_some(false) }
        };
        self.conditions().find_map(decide).map(|truth| ctx.bool(truth))
    }
}
