//! Proofs by induction, for two functions with the same control flow and the same effects in the same order.
//!
//! The two run in lockstep. At each effect and each branch, the operands of the target must refine those of the source.
//! Then both have the same memory and get the same answers, so memory needs no model: a load, the result of a call and
//! a phi at the head of a loop are unknown values that both sides share. No loop is unrolled, and each question is about
//! a few instructions.
//!
//! Where a value of the target is shown to refine one of the source, that one takes its place. This only makes the target
//! less defined, so what is proved of it still holds.

mod attributes;
mod control;
mod effects;
mod facts;
mod formula;
mod goal;
mod graph;
mod invariants;
mod memory;
mod metadata;
mod slice;
mod source;
mod target;
#[cfg(test)]
mod tests;
mod undef;
mod values;

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Block, DenormalMode, Dominators, FloatFormat, Global, Value};

use super::versions::mentions;
use super::{CheckOptions, Digest, Versions, interface};
use crate::machine::Code;
use crate::sat::Validity;
use crate::solver::Solver;
use crate::term::Key;
use facts::{Facts, Point};
use graph::{Graph, Id};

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
    /// For each block of the source that can run, the target's, and the other way round.
    partners: [Vec<Option<Block>>; 2],
    /// Whether the second value was shown to refine the first, at a point.
    refinements: FxHashMap<(Id, Id, Point), bool>,
    /// How many questions were too hard.
    setbacks: u32,
}

/// Whether the second function is proved to refine the first. A failure says nothing.
pub fn proves<'m>(
    versions: &'m Versions<'m>,
    codes: [Code<'m>; 2],
    options: &'m CheckOptions,
    solver: Option<&'m mut Solver>,
) -> bool {
    if !have_one_setting(versions, codes) {
        return false;
    }
    let mut proof = Proof {
        versions,
        codes,
        options,
        solver,
        graph: Graph::default(),
        values: codes.map(values::Values::new),
        undefs: undef::undef_values(codes[SOURCE], options.undef_inputs),
        dominators: Dominators::new(codes[SOURCE].body),
        courses: Vec::new(),
        facts: Facts::default(),
        memory: memory::Memory::default(),
        invariants: invariants::Invariants::default(),
        metadata: metadata::Correspondence::default(),
        partners: codes.map(|code| vec![None; code.body.block_count()]),
        refinements: FxHashMap::default(),
        setbacks: 0,
    };
    proof.walk_source().and_then(|()| proof.walk_target()).is_some()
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
