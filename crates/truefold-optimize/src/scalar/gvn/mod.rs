//! `gvn`: the walk of `early-cse`, in which loads also take their values from memory SSA.
//!
//! ```text
//! a:    store i32 %x, ptr %p              a:    store i32 %x, ptr %p
//! b:    call void @g()               =>   b:    call void @g()
//!                                               %y = load i32, ptr %p
//! join: %v = load i32, ptr %p             join: %v = phi [%x, %a], [%y, %b]
//! ```
//!
//! A load is replaced if each path brings its value, or all paths but one, which then gets the load. Other partly
//! redundant instructions stay. The search for one load has a budget.

mod edges;
mod forward;
mod joins;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::memory::{Aliases, Location, MemorySsa, MemoryState, Region};
use truefold_combine::Combiner;
use truefold_ir::entity::EntitySet;
use truefold_ir::{Block, Change, Dominators, Editor, Inst, MdKind, Opcode, Position, Type, Value};

use super::cse::{self, Subject};
use edges::EdgeLoad;
use forward::AvailableValue;

/// The writes and edges that the search for one load may pass.
pub(super) const BUDGET: u32 = 120;
/// How many of the latest loads of an address are tried.
const MAX_EARLIER_LOADS: usize = 8;

struct Gvn<'e, 'a> {
    combiner: Combiner<'e, 'a>,
    loads: Loads,
    /// If only those instructions are simplified whose operands the walk has replaced: those, and how much of the
    /// editor's log has been read.
    changed: Option<(EntitySet<Inst>, usize)>,
}

/// What `gvn` does besides reusing values.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub moves_loads: bool,
    /// Whether the function is taken to have been combined, so that only what changes may simplify.
    pub only_changed: bool,
    pub budget: u32,
}

struct Loads {
    dominators: Arc<Dominators>,
    memory: MemorySsa,
    aliases: Aliases,
    /// The loads so far that stay, by base and offset.
    seen: FxHashMap<(Value, i64), SmallVec<[Inst; 2]>>,
    budget: u32,
    /// Whether a load may be moved onto the one path that lacks its value.
    moves_loads: bool,
    /// The block being walked, if something in it so far may keep the next instruction from running.
    barrier_in: Option<Block>,
    /// The loads that belong on edges which are yet to be split.
    deferred: Vec<EdgeLoad>,
}

pub(super) fn run(combiner: Combiner<'_, '_>, Settings { moves_loads, only_changed, budget }: Settings) {
    let editor = &*combiner.ed;
    let loads = Loads {
        dominators: editor.dominators(),
        memory: MemorySsa::new(editor),
        aliases: Aliases::default(),
        seen: FxHashMap::default(),
        budget,
        moves_loads: moves_loads
            && editor.policy().may_speculate_loads()
            && !editor.policy().has_asynchronous_exceptions(),
        barrier_in: None,
        deferred: Vec::new(),
    };
    let changed = only_changed.then(|| (EntitySet::default(), editor.changes().len()));
    let mut gvn = Gvn { combiner, loads, changed };
    cse::run(&mut gvn);
    edges::insert_deferred(gvn.combiner.ed, gvn.loads.deferred);
}

impl<'a> Subject<'a> for Gvn<'_, 'a> {
    fn editor(&mut self) -> &mut Editor<'a> {
        self.combiner.ed
    }

    fn simpler(&mut self, inst: Inst) -> Option<Value> {
        let log = self.combiner.ed.changes();
        let may_simplify = self.changed.as_mut().is_none_or(|(changed, read)| {
            for &change in &log[std::mem::replace(read, log.len())..] {
                if let Change::Modified(inst) = change {
                    changed.insert(inst);
                }
            }
            changed.contains(inst)
        });
        may_simplify.then(|| self.combiner.simpler(inst)).flatten().or_else(|| self.loads.visit(self.combiner.ed, inst))
    }
}

impl Loads {
    fn visit(&mut self, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
        let opcode = editor.opcode(inst);
        if opcode != Opcode::Load || !editor.op(inst).access()?.is_plain() || !editor.is_used(inst) {
            if !opcode.is_pure() && !editor.always_continues(editor.ctx, inst) {
                self.barrier_in = editor.parent(inst);
            }
            return None;
        }
        let (state, location) = (self.memory.before(inst)?, Location::new(editor, Region::of(editor, inst)?));
        let (block, ty, mut budget) = (editor.block_of(inst), editor.ty(inst), self.budget);
        let is_invariant = editor.ctx.attachment(editor.attachments(inst), MdKind::INVARIANT_LOAD).is_some();
        let clobber = match self.search(editor, (block, state), &location, (ty, is_invariant), &mut budget) {
            Ok(source) => return Some(source.materialize(editor, inst, Position::Before(inst))),
            Err(clobber) => clobber,
        };
        // It may bring its own value round a loop.
        self.seen.entry((location.base, location.offset)).or_default().push(inst);
        self.join(editor, inst, &location, clobber, budget)
    }

    /// Finds what a location holds in a state that belongs to `block`, or else the state where the search ended.
    fn search(
        &mut self,
        editor: &Editor<'_>,
        (block, state): (Block, MemoryState),
        location: &Location,
        (ty, is_invariant): (Type, bool),
        budget: &mut u32,
    ) -> Result<AvailableValue, MemoryState> {
        let is_usable = |&earlier: &Inst| {
            editor.parent(earlier).is_some_and(|home| self.dominators.dominates(home, block))
                && forward::is_same_load(editor, earlier, ty)
        };
        let candidates = self.seen.get(&(location.base, location.offset)).into_iter().flatten();
        let earlier = candidates.copied().rev().take(MAX_EARLIER_LOADS).find(is_usable);
        let limit = earlier.and_then(|earlier| self.memory.before(earlier)).unwrap_or(MemoryState::Entry);
        let reached = if is_invariant {
            limit
        } else {
            self.memory.clobber(editor, &mut self.aliases, (state, limit), location, budget)
        };
        match (earlier, reached) {
            (Some(earlier), _) if reached == limit => Ok(AvailableValue::Load(earlier)),
            (_, MemoryState::After(write)) => AvailableValue::of_write(editor, write, location, ty).ok_or(reached),
            _ => Err(reached),
        }
    }
}
