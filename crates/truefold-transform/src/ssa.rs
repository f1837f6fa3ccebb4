//! Repairing SSA form for a value that has come to have several definitions.
//!
//! ```text
//! a:    %x = ...          a:    %x = ...
//! b:    %y = ...     =>   b:    %y = ...
//! join: use %x            join: %z = phi [%x, %a], [%y, %b]
//!                               use %z
//! ```
//!
//! A question walks backwards until it meets definitions. It assumes that the blocks on the way need no phi, and
//! corrects that until nothing changes. So it needs no dominators, and works in the middle of an edit.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Opcode, Position, Type, Use, Value};

/// One variable: its values at the ends of some blocks, from which those elsewhere follow.
pub struct SsaUpdater {
    ty: Type,
    /// The value that new phis are named after.
    namesake: Option<Value>,
    at_end: FxHashMap<Block, Value>,
    /// A block stands for the phi that it will get, and `None` for what is not known yet.
    at_start: FxHashMap<Block, Option<Value>>,
}

impl SsaUpdater {
    /// A variable with no definition yet. On a path that passes none, it is poison.
    pub fn new(ty: Type, namesake: Option<Value>) -> Self {
        Self { ty, namesake, at_end: FxHashMap::default(), at_start: FxHashMap::default() }
    }

    /// Sets the value at the end of a block. All definitions come before the first question.
    pub fn define(&mut self, block: Block, value: Value) {
        debug_assert!(self.at_start.is_empty());
        self.at_end.insert(block, value);
    }

    /// The value at the end of a block.
    pub fn value_at_end(&mut self, editor: &mut Editor<'_>, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.value_at_start(editor, block))
    }

    /// The value at the start of a block, before any definition in it.
    pub fn value_at_start(&mut self, editor: &mut Editor<'_>, block: Block) -> Value {
        if !self.at_start.contains_key(&block) {
            let region = self.region_above(editor, block);
            self.solve(editor, &region);
            self.place_phis(editor, &region);
        }
        self.at_start[&block].expect("the block is solved")
    }

    /// The value at the end of a block, if finding it takes no new phi.
    pub fn known_at_end(&self, block: Block) -> Option<Value> {
        self.at_end.get(&block).or_else(|| self.at_start.get(&block)?.as_ref()).copied()
    }

    /// Makes an operand the value that reaches it. Its user must come before any definition in its own block.
    pub fn rewrite(&mut self, editor: &mut Editor<'_>, used: Use) {
        let value = match editor.opcode(used.user) {
            Opcode::Phi => self.value_at_end(editor, block_of_use(editor, used)),
            _ => self.value_at_start(editor, editor.block_of(used.user)),
        };
        editor.set_operand(used.user, used.position, value);
    }

    /// The unsolved blocks whose start the value passes on its way to `block`, mostly each after its predecessors.
    fn region_above(&mut self, editor: &Editor<'_>, block: Block) -> Vec<Block> {
        let (mut region, mut stack) = (Vec::new(), vec![(block, editor.predecessors(block))]);
        self.at_start.insert(block, None);
        while let Some((top, predecessors)) = stack.last_mut() {
            match predecessors.find(|from| !self.at_end.contains_key(from) && !self.at_start.contains_key(from)) {
                Some(from) => {
                    self.at_start.insert(from, None);
                    stack.push((from, editor.predecessors(from)));
                }
                None => {
                    region.push(*top);
                    stack.pop();
                }
            }
        }
        region
    }

    fn solve(&mut self, editor: &Editor<'_>, region: &[Block]) {
        let poison = Value::from(editor.ctx.poison(self.ty));
        let mut pending: std::collections::VecDeque<Block> = region.iter().copied().collect();
        let mut is_waiting: FxHashMap<Block, bool> = region.iter().map(|&block| (block, true)).collect();
        while let Some(block) = pending.pop_front() {
            is_waiting.insert(block, false);
            let (old, own_phi) = (self.at_start[&block], Some(Value::from(block)));
            let mut arriving = editor.predecessors(block).filter_map(|from| self.known_at_end(from));
            let new = match arriving.next() {
                _ if old == own_phi => continue,
                None => (editor.edge_count(block) == 0).then_some(poison),
                Some(first) if arriving.all(|value| value == first) => Some(first),
                Some(_) => own_phi,
            };
            if new != old {
                self.at_start.insert(block, new);
                for to in editor.successors(block).filter(|_| !self.at_end.contains_key(&block)) {
                    if is_waiting.get_mut(&to).is_some_and(|waits| !std::mem::replace(waits, true)) {
                        pending.push_back(to);
                    }
                }
            }
        }
    }

    fn place_phis(&mut self, editor: &mut Editor<'_>, region: &[Block]) {
        let poison = Value::from(editor.ctx.poison(self.ty));
        // By the marker of each phi, the value that it comes to.
        let mut settled: FxHashMap<Value, Value> = FxHashMap::default();
        let resolve = |settled: &FxHashMap<Value, Value>, value: Option<Value>| {
            std::iter::successors(value, |value| settled.get(value).copied()).last().unwrap_or(poison)
        };
        let mut joins: Vec<Block> =
            region.iter().copied().filter(|&it| self.at_start[&it] == Some(it.into())).collect();
        // A block may have seen two values only because one of them was out of date.
        loop {
            let count = joins.len();
            joins.retain(|&join| {
                let arriving = editor.predecessors(join).map(|from| resolve(&settled, self.known_at_end(from)));
                let mut others = arriving.filter(|&value| value != join.into());
                let first = others.next().unwrap_or(poison);
                let is_needed = others.any(|value| value != first);
                drop(others);
                settled.extend((!is_needed).then_some((join.into(), first)));
                is_needed
            });
            if joins.len() == count {
                break;
            }
        }
        let new_phi = |&join: &Block| {
            let phi = editor.builder(Position::Start(join), None).phi(self.ty, &[]);
            self.namesake.inspect(|&namesake| editor.derive_name(phi, namesake, ""));
            settled.insert(join.into(), phi.into());
            phi
        };
        let phis: Vec<Inst> = joins.iter().map(new_phi).collect();
        region.iter().for_each(|block| _ = self.at_start.insert(*block, Some(resolve(&settled, self.at_start[block]))));
        for (phi, join) in phis.into_iter().zip(joins) {
            let arm = |from: Block| [self.known_at_end(from).unwrap_or(poison), from.into()];
            let operands: SmallVec<[Value; 8]> = editor.predecessors(join).flat_map(arm).collect();
            editor.push_operands(phi, &operands);
        }
    }
}

/// The block in which an operand is needed. A phi needs each of its own at the end of a predecessor.
pub fn block_of_use(editor: &Editor<'_>, used: Use) -> Block {
    match editor.opcode(used.user) {
        Opcode::Phi => editor.operand(used.user, used.position + 1).as_block().expect("a block follows each value"),
        _ => editor.block_of(used.user),
    }
}

/// Gives each use of `original` the definition that reaches it, now that other blocks end with a copy of it. The
/// uses in its own block stay as they are. Debug records never cause a phi: they follow only where there is one.
///
/// Returns the number of blocks that it had to look at.
pub fn repair_ssa(editor: &mut Editor<'_>, original: Inst, copies: &[(Block, Value)]) -> usize {
    let home = editor.block_of(original);
    // Wrapped metadata is in no block.
    let is_elsewhere = |used: &Use| editor.parent(used.user).is_some() && block_of_use(editor, *used) != home;
    let uses: SmallVec<[Use; 8]> = editor.uses(original).filter(is_elsewhere).collect();
    let records: SmallVec<[Use; 2]> = editor.debug_uses(original).filter(is_elsewhere).collect();
    if uses.is_empty() && records.is_empty() {
        return 0;
    }
    let mut updater = SsaUpdater::new(editor.ty(original), Some(original.into()));
    updater.define(home, original.into());
    copies.iter().for_each(|&(block, copy)| updater.define(block, copy));
    uses.into_iter().for_each(|used| updater.rewrite(editor, used));
    for record in records {
        let known = updater.at_start.get(&editor.block_of(record.user)).copied().flatten();
        editor.set_operand(record.user, record.position, known.unwrap_or(editor.ctx.poison(updater.ty).into()));
    }
    updater.at_start.len()
}
