//! `slp-vectorizer`: like operations that stand side by side in a block become one operation on vectors.
//!
//! ```text
//! %x = fmul double %a0, %k            ; %a0 and %a1 are loaded from neighbouring addresses
//! %y = fmul double %a1, %k                 %a = load <2 x double>, ptr %from
//! store double %x, ptr %to            =>   %v = fmul <2 x double> %a, splat (%k)
//! store double %y, ptr (%to + 8)           store <2 x double> %v, ptr %to
//! ```
//!
//! It starts from a *seed*: stores that fill a register, or a chain of `insertelement`s that fills a vector. [`tree`]
//! follows the operands up from there. It does not follow phis, mix two operations in one vector, or find reductions.

mod order;
mod tree;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use truefold_analysis::memory::{Aliases, constant_offset};
use truefold_ir::{Block, Editor, Inst, Opcode, Type, Value, require};

use super::machine::Machine;
use crate::{Level, Tuning};
use tree::{Bundle, Tree};

/// The instructions that a tree must save. A mere copy of two words saves fewer, and may stall on a recent store.
const MIN_GAIN: u32 = 3;
const MIN_BITS: u32 = 128;
const MAX_LANES: u32 = 32;

struct Slp {
    machine: Option<Option<Machine>>,
    min_gain: i32,
    aliases: Aliases,
    /// The vectors that earlier trees of the block have made.
    made: FxHashMap<Bundle, Inst>,
}

pub(super) fn run(editor: &mut Editor<'_>, tuning: Tuning) {
    let policy = editor.policy();
    if tuning.level_of(editor) == Level::Oz || policy.has_asynchronous_exceptions() || policy.is_memory_sanitized() {
        return;
    }
    let min_gain = tuning.threshold("slp-gain", MIN_GAIN) as i32;
    let mut slp = Slp { machine: None, min_gain, aliases: Aliases::default(), made: FxHashMap::default() };
    for block in editor.dominators().reverse_postorder().to_vec() {
        slp.made.clear();
        slp.visit(editor, block);
    }
}

/// The width of a type that may be a lane in memory.
fn lane_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::FLOAT => Some(32),
        Type::DOUBLE => Some(64),
        _ => ty.int_width().filter(|bits| matches!(bits, 8 | 16 | 32 | 64)),
    }
}

/// A plain load or store of one lane.
#[derive(Clone, Copy)]
struct Cell {
    inst: Inst,
    ty: Type,
    base: Value,
    offset: i64,
}

impl Cell {
    fn of(editor: &Editor<'_>, inst: Inst, opcode: Opcode) -> Option<Self> {
        require(editor.opcode(inst) == opcode && editor.op(inst).access()?.is_plain())?;
        let ty = editor.ty(if opcode == Opcode::Store { editor.operand(inst, 0) } else { inst.into() });
        let address = editor.address(inst).filter(|&it| lane_bits(ty).is_some() && editor.ty(it) == Type::PTR)?;
        let (base, offset) = constant_offset(editor, address);
        (editor.ty(base) == Type::PTR).then_some(Self { inst, ty, base, offset })
    }

    fn is_just_before(&self, next: &Self) -> bool {
        let end = lane_bits(self.ty).and_then(|bits| self.offset.checked_add((bits / 8).into()));
        (self.base, self.ty, end) == (next.base, next.ty, Some(next.offset))
    }
}

impl Slp {
    fn machine(&mut self, editor: &Editor<'_>) -> Option<Machine> {
        *self.machine.get_or_insert_with(|| Machine::of(editor).ok())
    }

    fn visit(&mut self, editor: &mut Editor<'_>, block: Block) {
        let inserts: Vec<Inst> = editor.insts(block).filter(|&it| editor.opcode(it) == Opcode::InsertElement).collect();
        inserts.into_iter().for_each(|insert| _ = self.try_inserts(editor, insert));

        // Bases are numbered as they are met, so that the order does not depend on how values are stored.
        let mut stores: Vec<Cell> = editor.insts(block).filter_map(|it| Cell::of(editor, it, Opcode::Store)).collect();
        if stores.len() < 2 {
            return;
        }
        let mut bases = FxHashMap::default();
        stores.iter().enumerate().for_each(|(place, store)| _ = bases.entry(store.base).or_insert(place));
        stores.sort_by_cached_key(|store| (bases[&store.base], store.offset));
        for mut run in stores.chunk_by(Cell::is_just_before) {
            while run.len() > 1 {
                let done = [2 * MIN_BITS, MIN_BITS].into_iter().find_map(|bits| self.try_stores(editor, run, bits));
                run = &run[done.unwrap_or(1)..];
            }
        }
    }

    /// Makes one store of `bits` from the first of some neighbours. Returns how many it took.
    fn try_stores(&mut self, editor: &mut Editor<'_>, run: &[Cell], bits: u32) -> Option<usize> {
        let stores = run.get(..(bits / lane_bits(run[0].ty)?) as usize)?;
        let machine = self.machine(editor).filter(|machine| bits <= machine.register_bits())?;
        let values: Bundle = stores.iter().map(|store| editor.operand(store.inst, 0)).collect();
        // The back end joins stores of constants by itself.
        require(!values.iter().all(|value| value.is_const()))?;
        let (first, last) = order::span(editor, stores);
        let mut tree = Tree::new(machine, last, &mut self.aliases, &mut self.made);
        let (root, cost) = tree.plan(editor, &values);
        require(stores.len() as i32 - 1 - cost >= self.min_gain)?;
        require(order::may_sink(editor, tree.aliases, stores, first))?;
        let (vector, access) = (tree.emit(editor, root), editor.op(stores[0].inst).access()?);
        let address = editor.operand(stores[0].inst, 1);
        editor.before(last).store(vector, address, access);
        for (store, value) in stores.iter().zip(values) {
            let address = editor.operand(store.inst, 1);
            editor.erase(store.inst);
            [value, address].into_iter().for_each(|operand| editor.erase_if_dead(operand));
        }
        Some(stores.len())
    }

    /// Replaces a chain that ends in `last`, if it sets each lane once.
    fn try_inserts(&mut self, editor: &mut Editor<'_>, last: Inst) -> Option<()> {
        require(!editor.is_erased(last))?;
        let count = editor.ctx.fixed_lanes(editor.ty(last)).filter(|count| (2..=MAX_LANES).contains(count))?;
        lane_bits(editor.ty(editor.operand(last, 1)))?;
        let (mut lanes, mut link): (smallvec::SmallVec<[_; 8]>, _) = (smallvec![None; count as usize], last.into());
        for _ in 0..count {
            let insert = editor.defined_by(link, Opcode::InsertElement)?;
            let &[vector, value, lane] = editor.operands(insert) else { return None };
            let lane = usize::try_from(editor.ctx.as_int(lane)?.to_u64()?).ok()?;
            require(lanes.get_mut(lane)?.replace(value).is_none() && (insert == last || editor.has_one_use(insert)))?;
            link = vector;
        }
        let (values, machine) = (lanes.into_iter().flatten().collect(), self.machine(editor)?);
        let mut tree = Tree::new(machine, last, &mut self.aliases, &mut self.made);
        let (root, cost) = tree.plan(editor, &values);
        require(tree::gathering_cost(&values) - cost >= self.min_gain.max(1))?;
        let vector = tree.emit(editor, root);
        editor.replace_uses(last, vector);
        editor.erase_if_dead(last);
        Some(())
    }
}
