//! `early-cse`: one walk down the dominator tree, which reuses what was computed or loaded above.

mod copies;
mod key;
mod memory;
mod scoped;

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use truefold_ir::{Block, Dominators, Editor, Inst, Intrinsic, Opcode, Use, Value, pattern};

use key::{Key, Reuse};
use memory::Memory;
use truefold_combine::Combiner;

/// How many uses of a condition, and how many of its parts, are looked at for each branch on it.
const MAX_CONDITION_WORK: usize = 64;

struct Cse {
    dominators: Arc<Dominators>,
    /// The latest instruction with each key, and half of that key's hash. The walk never returns to a subtree, so one that
    /// does not dominate the current block can be overwritten.
    computed: HashTable<(u32, Inst)>,
    /// The conditions that are settled in a block and below it.
    settled: FxHashMap<Inst, (Block, bool)>,
    memory: Memory,
}

/// A function, and perhaps a way to find simpler values for its instructions.
pub(super) trait Subject<'a> {
    /// Whether the walk may add loads and stores, of which an analysis of the subject's would not know.
    const ALLOWS_NEW_ACCESSES: bool = false;

    fn editor(&mut self) -> &mut Editor<'a>;
    fn simpler(&mut self, inst: Inst) -> Option<Value>;

    /// Whether a call of the library does nothing but give a constant.
    fn is_constant_call(&mut self, _: Inst) -> bool {
        false
    }
}

impl<'a> Subject<'a> for Editor<'a> {
    const ALLOWS_NEW_ACCESSES: bool = true;

    fn editor(&mut self) -> &mut Editor<'a> {
        self
    }

    fn simpler(&mut self, _: Inst) -> Option<Value> {
        None
    }
}

impl<'a> Subject<'a> for Combiner<'_, 'a> {
    const ALLOWS_NEW_ACCESSES: bool = true;

    fn editor(&mut self) -> &mut Editor<'a> {
        self.ed
    }

    fn simpler(&mut self, inst: Inst) -> Option<Value> {
        (self.ed.is_used(inst) && !self.ed.is_result_pinned(inst)).then(|| self.simplify(inst))?
    }

    fn is_constant_call(&mut self, inst: Inst) -> bool {
        Combiner::is_constant_call(self, inst)
    }
}

pub(super) fn run<'a, S: Subject<'a>>(subject: &mut S) {
    let dominators = subject.editor().dominators();
    let order = dominators.preorder().to_vec();
    let computed = HashTable::with_capacity(subject.editor().slot_count() / 2);
    let mut cse =
        Cse { dominators, computed, settled: FxHashMap::default(), memory: Memory::new(S::ALLOWS_NEW_ACCESSES) };
    for block in order {
        cse.enter(subject.editor(), block);
        let mut next = subject.editor().insts(block).next();
        while let Some(inst) = next {
            next = subject.editor().insts_after(inst).next();
            if let Some(value) = subject.simpler(inst) {
                subject.editor().replace_uses(inst, value);
                if value.is_const() && subject.is_constant_call(inst) {
                    subject.editor().erase(inst);
                    continue;
                }
            }
            cse.visit(subject.editor(), block, inst);
        }
        cse.memory.leave();
    }
}

impl Cse {
    fn enter(&mut self, editor: &mut Editor<'_>, block: Block) {
        let only = editor.single_predecessor(block);
        self.memory.enter(self.dominators.depth(block), only.is_none());
        let branch = only.and_then(|from| editor.conditional_branch(editor.terminator(from)?));
        if let Some((condition, yes, _)) = branch {
            self.settle(editor, condition, yes == block, block, true);
        }
    }

    /// Notes that a condition and its parts are settled from here on. If that is so in all of `block`, their uses
    /// there and below become constants.
    fn settle(&mut self, editor: &mut Editor<'_>, condition: Value, truth: bool, block: Block, in_all: bool) {
        let mut pending: SmallVec<[Value; 8]> = smallvec![condition];
        for _ in 0..MAX_CONDITION_WORK {
            let Some(condition) = pending.pop() else { break };
            let Some(inst) = condition.as_inst().filter(|&inst| key::reuse(editor, inst) == Reuse::Always) else {
                continue;
            };
            let parts = editor.matches(condition, pattern::logical(if truth { Opcode::And } else { Opcode::Or }));
            pending.extend(parts.into_iter().flat_map(<[Value; 2]>::from));
            if self.truth(inst, block).is_none() {
                self.settled.insert(inst, (block, truth));
            }
            let is_below = |used: &Use| {
                let is_phi = editor.opcode(used.user) == Opcode::Phi;
                let edge = is_phi.then(|| editor.operand(used.user, used.position + 1).as_block()).flatten();
                in_all && self.dominators.dominates(block, edge.unwrap_or(editor.block_of(used.user)))
            };
            let below: SmallVec<[Use; 4]> = editor.uses(inst).take(MAX_CONDITION_WORK).filter(is_below).collect();
            below.into_iter().for_each(|used| editor.set_operand(used.user, used.position, editor.ctx.bool(truth)));
        }
    }

    fn truth(&self, condition: Inst, block: Block) -> Option<bool> {
        let &(scope, truth) = self.settled.get(&condition)?;
        self.dominators.dominates(scope, block).then_some(truth)
    }

    fn visit(&mut self, editor: &mut Editor<'_>, block: Block, inst: Inst) {
        if editor.is_dead(inst) {
            return editor.erase(inst);
        }
        match editor.intrinsic_of(inst) {
            Some(Intrinsic::ASSUME) => return self.settle(editor, editor.operand(inst, 1), true, block, false),
            Some(Intrinsic::EXPERIMENTAL_GUARD) => return self.guard(editor, block, inst),
            Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL | Intrinsic::SIDEEFFECT | Intrinsic::PSEUDOPROBE) => return,
            Some(Intrinsic::INVARIANT_START) => return self.memory.start_invariant(editor, inst),
            _ => {}
        }
        match key::reuse(editor, inst) {
            Reuse::Always => {
                // Whoever catches an exception can read what has been stored.
                if editor.opcode(inst) == Opcode::Call && !editor.always_continues(editor.ctx, inst) {
                    self.memory.observe();
                }
                self.reuse(editor, block, inst);
            }
            reuse => self.memory.visit(editor, inst, reuse),
        }
    }

    /// A guard reads all memory and writes none.
    fn guard(&mut self, editor: &mut Editor<'_>, block: Block, guard: Inst) {
        let condition = editor.operand(guard, 1);
        if condition.as_inst().and_then(|condition| self.truth(condition, block)) == Some(true) {
            return editor.erase(guard);
        }
        self.settle(editor, condition, true, block, false);
        self.memory.observe();
    }

    fn reuse(&mut self, editor: &mut Editor<'_>, block: Block, inst: Inst) {
        let key = Key::of(editor, inst);
        let entry = (FxBuildHasher.hash_one(&key) as u32, inst);
        let hash = |&(half, _): &(u32, Inst)| u64::from(half) << 32 | u64::from(half);
        let has_key = |&(half, other): &(u32, Inst)| half == entry.0 && Key::of(editor, other) == key;
        let (_, latest) = self.computed.entry(hash(&entry), has_key, hash).or_insert(entry).into_mut();
        let earlier = *latest;
        let is_above = || editor.parent(earlier).is_some_and(|home| self.dominators.dominates(home, block));
        if earlier == inst || !is_above() || !editor.may_merge(earlier, inst) {
            *latest = inst;
            return;
        }
        if let Some(truth) = self.truth(earlier, block) {
            return editor.replace(inst, editor.ctx.bool(truth));
        }
        take_over(editor, earlier, inst);
    }
}

/// Erases an instruction that an earlier one repeats.
fn take_over(editor: &mut Editor<'_>, earlier: Inst, inst: Inst) {
    editor.stand_in(earlier, inst);
    editor.replace_uses(inst, earlier);
    editor.erase(inst);
}
