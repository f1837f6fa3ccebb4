//! Induction variables: the integers and addresses of one loop as linear expressions, called *sums* here, and the
//! iteration in which it ends. This does the job of LLVM's scalar evolution.
//!
//! ```text
//! loop: %i    = phi i32 [ 1, %entry ], [ %next, %loop ]      1 + k
//!       %j    = add nsw i32 %i, %row                         1 + row + k
//!       %at   = getelementptr float, ptr %a, i32 %j          4 + a + 4 row + 4 k
//!       %next = add nsw i32 %i, 1                            2 + k
//!       %more = icmp slt i32 %next, %n                       false at k = n - 2, given that n > 1 on entry
//! ```
//!
//! A sum says what a value is *unless it is poison*, so flags such as `nsw` can be taken at their word. Steps are
//! constants, and no integer is wider than 64 bits.

mod conditions;
mod counts;
mod forms;
mod linear;
mod prover;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use truefold_ir::{Block, Dominators, Editor, Inst, Loop, LoopForest, Value};

pub use counts::{Count, Limit};
pub use forms::Increment;
pub use linear::{Atom, Linear};
use prover::Prover;

/// How a sum stands for the bits of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum View {
    /// They are its lowest bits.
    Wrapping,
    /// It is their value as a signed integer.
    Signed,
    /// It is their value as an unsigned integer.
    Unsigned,
}

impl View {
    /// One of the two views that are not [`Self::Wrapping`].
    pub fn exact(signed: bool) -> Self {
        if signed { Self::Signed } else { Self::Unsigned }
    }
}

/// That a sum stays within an integer type. It is of invariants of at most 32 bits, with factors of at most 2^24.
#[derive(Clone, Debug)]
pub struct Assumption {
    /// The sum, which has a step.
    pub sum: Linear,
    /// The least integer of the type.
    pub least: i128,
    /// The greatest.
    pub greatest: i128,
}

/// What is known of one loop. It stays true as long as the loop computes what it did.
pub struct Induction {
    dominators: Arc<Dominators>,
    forest: Arc<LoopForest>,
    this: Loop,
    latch: Block,
    /// The sums so far, by value, view, and whether they are for the first iteration only.
    sums: FxHashMap<(Value, View, bool), Option<Linear>>,
    is_at_start: bool,
    depth: u32,
    /// For each invariant whose definition has been read, whether it is known not to be negative.
    invariants: FxHashMap<Value, bool>,
    prover: Prover,
    limits: Vec<Limit>,
    is_counted: bool,
    assumptions: Option<Vec<Assumption>>,
}

impl Induction {
    /// Analyses a loop that has one latch, one edge into it, and a phi that advances by a constant. Since the tree and
    /// the forest were made, only loops that neither hold this one nor lie in it may have changed their edges.
    pub fn new(
        editor: &Editor<'_>,
        dominators: &Arc<Dominators>,
        forest: &Arc<LoopForest>,
        this: Loop,
    ) -> Option<Self> {
        let (header, latch) = (forest.header(this), forest.latch(editor, this)?);
        let mut entries = editor.predecessors(header).filter(|&from| from != latch);
        let entry = entries.next().filter(|_| entries.next().is_none())?;
        editor.phis(header).find_map(|phi| Increment::of(editor, phi, editor.incoming_from(phi, latch)?))?;
        let mut induction = Self {
            dominators: dominators.clone(),
            forest: forest.clone(),
            this,
            latch,
            sums: FxHashMap::default(),
            is_at_start: false,
            depth: 0,
            invariants: FxHashMap::default(),
            prover: Prover::default(),
            limits: Vec::new(),
            is_counted: false,
            assumptions: None,
        };
        induction.read_guards(editor, entry);
        induction.count_exits(editor);
        Some(induction)
    }

    /// From now on, takes it that narrow arithmetic does not wrap where that cannot be shown. All answers then hold only
    /// for the iterations in which the [`Self::assumptions`] do, and the caller must test those. Where there are
    /// several limits, a count may then also be too low.
    pub fn assume_no_wrapping(&mut self, editor: &Editor<'_>) {
        self.assumptions.get_or_insert_default();
        self.sums.retain(|_, sum| sum.is_some());
        if !self.is_counted {
            self.limits.clear();
            self.count_exits(editor);
        }
    }

    /// What the answers so far rest on.
    pub fn assumptions(&self) -> &[Assumption] {
        self.assumptions.as_deref().unwrap_or_default()
    }

    /// The tests that end the loop at a known iteration, unless it has ended before.
    pub fn limits(&self) -> &[Limit] {
        &self.limits
    }

    /// Whether no edge leaves the loop before the first of its limits is reached.
    pub fn is_counted(&self) -> bool {
        self.is_counted
    }

    /// The limit of a loop that has one edge out of it, and one test for that.
    pub fn only_limit(&self) -> Option<&Limit> {
        self.limits.first().filter(|_| self.is_counted && self.limits.len() == 1)
    }

    /// A number that the back edge is not taken more often than.
    pub fn max_count(&self) -> Option<u64> {
        self.prover.greatest(&Atom::Iteration.into())?.try_into().ok()
    }

    /// Whether a sum is always an integer of some width.
    pub fn fits(&self, sum: &Linear, width: u32, signed: bool) -> bool {
        self.prover.fits(sum, width, signed)
    }

    /// Whether `low <= high` throughout the loop.
    pub fn is_ordered(&self, low: &Linear, high: &Linear) -> bool {
        self.prover.is_ordered(low, high)
    }

    /// What a phi of the header is on entry, and on the back edge.
    pub fn arms(&self, editor: &Editor<'_>, phi: Inst) -> Option<(Value, Value)> {
        let start = editor.incoming(phi).find(|&(_, from)| from != self.latch)?.0;
        Some((start, editor.incoming_from(phi, self.latch)?))
    }

    fn is_invariant(&self, editor: &Editor<'_>, value: Value) -> bool {
        self.forest.is_invariant(editor, self.this, value)
    }
}
