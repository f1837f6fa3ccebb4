//! Proofs by induction, for two functions that have the same effects in the same order, and the same loops.
//!
//! The two run in lockstep. At each effect, the operands of the target must refine those of the source. Then both have
//! the same memory and get the same answers, so memory needs no model: a load, the result of a call and a phi at the head
//! of a loop are unknown values that both sides share. No loop is unrolled, and each question is about a few instructions.
//!
//! The source is walked first. Then the target is taken along the source's blocks, as a set of [cursors](cursor::Cursor):
//! the places where it may be when the source is there. Between effects a cursor may lag behind or run ahead, so the two
//! need not have the same blocks.
//!
//! Where a value of the target is shown to refine one of the source, that one takes its place. This only makes the target
//! less defined, so what is proved of it still holds.

mod attributes;
mod control;
mod cursor;
mod cycles;
mod effects;
mod facts;
mod formula;
mod frame;
mod goal;
mod graph;
mod invariants;
mod joins;
mod memory;
mod metadata;
mod phis;
mod prepare;
mod slice;
mod source;
mod target;
#[cfg(test)]
mod tests;
mod undef;
mod values;

use std::cell::OnceCell;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Block, DenormalMode, Dominators, FloatFormat, Global, Inst, Value};

use super::versions::mentions;
use super::{CheckOptions, Digest, Versions, interface};
use crate::machine::Code;
use crate::sat::Validity;
use crate::solver::Solver;
use crate::term::Key;
use cursor::{Cursor, Outline, Slots};
use facts::{Facts, Point};
use graph::{Graph, Id};
pub use prepare::{Callee, Callees};

/// The two sides, as indices.
const SOURCE: usize = 0;
const TARGET: usize = 1;

/// The answers so far, by the shape of the question.
pub type Answers = Mutex<FxHashMap<Key, Validity>>;

/// One attempt at a proof. A method that returns `None` has found none.
struct Proof<'m> {
    versions: &'m Versions<'m>,
    codes: [Code<'m>; 2],
    options: &'m CheckOptions,
    solver: Option<&'m mut Solver>,
    graph: Graph,
    values: [values::Values; 2],
    /// The values of the source that may be `undef`.
    undefs: FxHashSet<Value>,
    dominators: Dominators,
    /// By block of the source.
    courses: Vec<source::Course>,
    facts: Facts,
    memory: memory::Memory,
    invariants: invariants::Invariants,
    metadata: metadata::Correspondence,
    /// The nodes of the source's values.
    nodes: Slots,
    /// The place of the target that is being looked at.
    cursor: Cursor,
    outline: Outline<'m>,
    /// The phis of the source that something stands for.
    paired: FxHashSet<Inst>,
    /// The values that a loop of the target carries and that stand for no phi, each with the head of the source's loop.
    unpaired: FxHashMap<Id, (Inst, Block)>,
    /// Where each value is first used, if the order of phis says nothing because the source's are newly made.
    first_uses: Option<[Vec<usize>; 2]>,
    /// The convergent calls of the target that stand for one of the source.
    convergent: FxHashSet<Inst>,
    /// The instructions of the target that may reach its frame.
    reaching_frame: OnceCell<FxHashSet<Inst>>,
    /// Whether the second value was shown to refine the first, at a point.
    refinements: FxHashMap<(Id, Id, Point), bool>,
    /// How many questions were too hard.
    setbacks: u32,
}

/// Whether the second function is proved to refine the first. A failure says nothing.
pub fn proves(
    versions: &Versions<'_>,
    callees: &Callees<'_>,
    codes @ [before, after]: [Code<'_>; 2],
    options: &CheckOptions,
    mut solver: Option<&mut Solver>,
) -> bool {
    have_one_setting(versions, codes)
        && (prepare::prepared(versions, callees, codes).is_some_and(|body| {
            let first_uses = Some([&body, after.body].map(phis::first_uses));
            let proof = Proof::new(versions, [Code { body: &body, ..before }, after], options, solver.as_deref_mut());
            Proof { first_uses, ..proof }.holds_throughout()
        }) || Proof::new(versions, codes, options, solver).holds_throughout())
}

impl<'m> Proof<'m> {
    fn new(
        versions: &'m Versions<'m>,
        codes @ [before, Code { body, .. }]: [Code<'m>; 2],
        options: &'m CheckOptions,
        solver: Option<&'m mut Solver>,
    ) -> Self {
        let next = body.first_non_phi(body.entry()).expect("a block has a terminator");
        Self {
            versions,
            codes,
            options,
            solver,
            graph: Graph::default(),
            values: Default::default(),
            undefs: undef::undef_values(before, options.undef_inputs),
            dominators: Dominators::new(before.body),
            courses: Vec::new(),
            facts: Facts::default(),
            memory: memory::Memory::default(),
            invariants: invariants::Invariants::default(),
            metadata: metadata::Correspondence::default(),
            nodes: Slots::new(before.body),
            cursor: Cursor { next, is_waiting: false, must_progress: false, values: Slots::new(body), guard: None },
            outline: Outline::new(body),
            paired: FxHashSet::default(),
            unpaired: FxHashMap::default(),
            first_uses: None,
            convergent: FxHashSet::default(),
            reaching_frame: OnceCell::new(),
            refinements: FxHashMap::default(),
            setbacks: 0,
        }
    }

    fn holds_throughout(mut self) -> bool {
        self.walk_source().and_then(|()| self.walk_target()).is_some()
    }
}

/// Whether both make the same promises, and the globals that the target names are as they were.
fn have_one_setting(versions: &Versions<'_>, codes @ [before, after]: [Code<'_>; 2]) -> bool {
    let [source, target] = &versions.units;
    let is_unchanged = |new: Global| match target.counterpart(new, source) {
        Some(old) => Digest::of_storage(source, old) == Digest::of_storage(target, new),
        None => after.ctx.global(new).function().is_some(),
    };
    // In any other mode, even a compare of floats has a choice.
    let is_exact = |format| before.ctx.denormal_mode(before.attrs(), format) == DenormalMode::IEEE;
    [FloatFormat::Single, FloatFormat::Double].into_iter().all(is_exact)
        && before.ctx.layout().text() == after.ctx.layout().text()
        && Digest::of_header(source, before.body.function()) == Digest::of_header(target, after.body.function())
        && interface::changed_header(&versions.units, codes).is_none()
        && (std::ptr::eq(before.ctx, after.ctx) || mentions(after.ctx, after.body).into_iter().all(is_unchanged))
}
