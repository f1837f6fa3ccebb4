//! Memory in SSA form: all of memory is one variable, which each write defines anew.
//!
//! ```text
//! entry: store %p          ; 1 = write(entry)
//!        br %c, then, join
//! then:  store %q          ; 2 = write(1)
//! join:                    ; join = 1 or 2
//!        load %p           ; reads join. If %q is apart from %p, its clobber is 1.
//! ```
//!
//! So a search for what a load reads steps from write to write, and past whole diamonds and loops.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use truefold_ir::{Block, Dominators, Editor, Inst, Opcode, require};

use super::alias::{Aliases, across_iterations, is_never_written};
use super::location::{Location, Region};

/// The contents of all memory at some point.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MemoryState {
    /// As the function finds it.
    Entry,
    /// As an instruction leaves it.
    After(Inst),
    /// As it is at the start of a block whose predecessors may leave it differently.
    Join(Block),
}

/// The states of memory in a function as it was when this was made. Writes may be erased or changed in place, but
/// none may be added or moved.
pub struct MemorySsa {
    dominators: Arc<Dominators>,
    /// By slot.
    before: Vec<MemoryState>,
    /// By block.
    at_end: Vec<MemoryState>,
    /// By slot, one more than the place in `stored` of what a plain store writes, once that has been asked.
    places: Vec<u32>,
    stored: Vec<Location>,
}

impl MemorySsa {
    /// Numbers the writes, in one pass.
    pub fn new(editor: &Editor<'_>) -> Self {
        let dominators = editor.dominators();
        let mut before = vec![MemoryState::Entry; editor.slot_count()];
        let mut at_end = vec![None; editor.block_count()];
        let mut writes = false;
        for &block in dominators.reverse_postorder() {
            let reachable = editor.predecessors(block).filter(|&from| dominators.is_reachable(from));
            let mut arriving = reachable.map(|from| at_end[from.index()]);
            let mut state = match arriving.next() {
                None => MemoryState::Entry,
                Some(Some(first)) if arriving.all(|other| other == Some(first)) => first,
                Some(_) => MemoryState::Join(block),
            };
            for inst in editor.insts(block) {
                before[inst.index()] = state;
                if editor.may_write(editor.ctx, inst) {
                    (state, writes) = (MemoryState::After(inst), true);
                }
            }
            at_end[block.index()] = Some(state);
        }
        if !writes {
            // No cycle can change anything, so a search need not look into any.
            before.fill(MemoryState::Entry);
            at_end.fill(None);
        }
        let at_end = at_end.into_iter().map(|state| state.unwrap_or(MemoryState::Entry)).collect();
        Self { dominators, before, at_end, places: vec![0; editor.slot_count()], stored: Vec::new() }
    }

    /// The state just before an instruction, unless that is newer than this analysis.
    pub fn before(&self, inst: Inst) -> Option<MemoryState> {
        self.before.get(inst.index()).copied()
    }

    /// The state at the end of a reachable block.
    pub fn at_end(&self, block: Block) -> MemoryState {
        self.at_end[block.index()]
    }

    /// Goes back from a state, along the blocks that dominate it, for as long as a location surely holds the same.
    /// It also stops at `limit`, and when `budget` is spent.
    pub fn clobber(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut Aliases,
        (mut state, limit): (MemoryState, MemoryState),
        location: &Location,
        budget: &mut u32,
    ) -> MemoryState {
        while state != limit {
            let earlier = match state {
                MemoryState::Entry => None,
                MemoryState::After(write) => {
                    (!self.may_write(editor, aliases, write, location, budget)).then(|| self.before[write.index()])
                }
                MemoryState::Join(block) => self.past_join(editor, aliases, block, location, budget),
            };
            let Some(earlier) = earlier else { break };
            state = earlier;
        }
        state
    }

    /// Whether a location holds the same before two instructions, of which the first dominates the second.
    pub fn is_unchanged(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut Aliases,
        [first, second]: [Inst; 2],
        location: &Location,
    ) -> bool {
        const BUDGET: u32 = 64;
        self.before(second).zip(self.before(first)).is_some_and(|(from, limit)| {
            self.clobber(editor, aliases, (from, limit), location, &mut { BUDGET }) == limit
        })
    }

    fn may_write(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut Aliases,
        write: Inst,
        location: &Location,
        budget: &mut u32,
    ) -> bool {
        if *budget == 0 {
            return true;
        }
        *budget -= 1;
        if editor.is_erased(write) {
            return false;
        }
        if editor.opcode(write) != Opcode::Store || !editor.op(write).access().is_some_and(|access| access.is_plain()) {
            return aliases.may_write_at(editor, write, location);
        }
        let is_live = |known: &Location| {
            [known.base, known.object].iter().all(|it| it.as_inst().is_none_or(|it| !editor.is_erased(it)))
        };
        let known = self.stored.get((self.places[write.index()] as usize).wrapping_sub(1)).copied().filter(is_live);
        let stored = known.unwrap_or_else(|| {
            self.stored.push(Location::new(editor, Region::of(editor, write).expect("a store has an address")));
            self.places[write.index()] = self.stored.len() as u32;
            self.stored[self.stored.len() - 1]
        });
        aliases.may_alias(editor, &stored, location) && !is_never_written(editor, location.object)
    }

    /// The state at the end of a join's immediate dominator, if no path from there changes a location.
    fn past_join(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut Aliases,
        join: Block,
        location: &Location,
        budget: &mut u32,
    ) -> Option<MemoryState> {
        let above = self.dominators.immediate(join)?;
        // An address that is computed later names other bytes, or none, up there.
        let home = location.base.as_inst().and_then(|inst| editor.parent(inst));
        require(home.is_none_or(|home| self.dominators.dominates(home, above)))?;
        let (goal, mut location) = (self.at_end(above), *location);
        let mut pending: SmallVec<[MemoryState; 16]> = smallvec![MemoryState::Join(join)];
        let mut seen: SmallVec<[MemoryState; 32]> = SmallVec::new();
        while let Some(state) = pending.pop() {
            if state == goal || seen.contains(&state) {
                continue;
            }
            seen.push(state);
            match state {
                MemoryState::Entry => return None,
                MemoryState::After(write) => {
                    require(!self.may_write(editor, aliases, write, &location, budget))?;
                    pending.push(self.before[write.index()]);
                }
                MemoryState::Join(block) => {
                    for from in editor.predecessors(block).filter(|&from| self.dominators.is_reachable(from)) {
                        *budget = budget.checked_sub(1)?;
                        if self.dominators.dominates(block, from) || editor.loops().has_irreducible_cycle() {
                            location.tags = across_iterations(editor, location.tags);
                        }
                        pending.push(self.at_end(from));
                    }
                }
            }
        }
        Some(goal)
    }
}
