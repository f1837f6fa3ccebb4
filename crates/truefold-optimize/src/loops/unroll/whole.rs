//! Whether a loop has a constant count, and is worth unrolling in full.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use truefold_analysis::induction::{Induction, View};
use truefold_analysis::memory::{Aliases, object_size, underlying_object};
use truefold_ir::{Block, Const, Editor, Inst, Opcode, Value, fold, require};

use super::{MAX_FORCED_SIZE, SizeLimits};
use crate::constants::{evaluate, known_target};
use crate::loops::shared::{LoopView, is_gpu, is_real_call, size_of};

/// A loop over memory with so many iterations waits for the vectorizer, which has no use for straight code.
const MIN_VECTOR_TRIPS: u64 = 8;
/// The bytes of the largest local array that may fit in registers, on a CPU and on a GPU.
const MAX_ARRAY: [u64; 2] = [128, 2048];
/// How many instructions a test may depend on, and for how many iterations they are run.
const MAX_SLICE: usize = 8;
const MAX_RUN: u64 = 64;

/// The edge by which a loop is left in a known iteration, unless that happens before.
pub(super) struct End {
    pub from: Block,
    pub exit: Block,
    /// The number of iterations that begin.
    pub trips: u64,
    /// Instructions that are known to be constants in each of them.
    constants: SmallVec<[Inst; MAX_SLICE]>,
}

impl End {
    pub fn of(editor: &Editor<'_>, view: &LoopView, induction: Option<&Induction>) -> Option<Self> {
        let counted = induction.into_iter().flat_map(Induction::limits).filter_map(|limit| {
            let trips = limit.count.as_constant()?.checked_add(1)?;
            Some(Self { from: limit.from, exit: limit.exit, trips, constants: SmallVec::new() })
        });
        counted.min_by_key(|end| end.trips).or_else(|| Self::by_running(editor, view))
    }

    /// Runs the last test, for a counter that is not a sum: `for (m = 32; m > 0; m >>= 1)`.
    fn by_running(editor: &Editor<'_>, view: &LoopView) -> Option<Self> {
        let (ctx, latch) = (editor.ctx, view.latch(editor)?);
        let (branch, exit) = (editor.terminator(latch)?, editor.successors(latch).find(|&to| !view.contains(to))?);
        let (mut slice, mut pending) = (SmallVec::<[Inst; MAX_SLICE]>::new(), SmallVec::<[Value; 8]>::new());
        pending.push(editor.conditional_branch(branch)?.0);
        while let Some(value) = pending.pop() {
            if value.is_const() || value.as_block().is_some() || slice.iter().any(|&inst| value == inst.into()) {
                continue;
            }
            let inst = value.as_inst().filter(|_| !view.is_invariant(editor, value) && slice.len() < MAX_SLICE)?;
            let is_carried = editor.opcode(inst) == Opcode::Phi && editor.parent(inst) == Some(view.header);
            require(editor.opcode(inst).is_pure() || is_carried && editor.incoming(inst).len() == 2)?;
            slice.push(inst);
            pending.extend_from_slice(editor.operands(inst));
        }
        let constants: SmallVec<[Inst; MAX_SLICE]> = view.insts(editor).filter(|inst| slice.contains(inst)).collect();
        let mut values = FxHashMap::<Value, Const>::default();
        for trips in 1..=MAX_RUN {
            let before = std::mem::take(&mut values);
            for &inst in &constants {
                let value = if editor.opcode(inst) == Opcode::Phi {
                    let (arm, _) = editor.incoming(inst).find(|&(_, from)| (from == latch) == (trips > 1))?;
                    arm.as_const().or_else(|| before.get(&arm).copied())
                } else {
                    evaluate(ctx, (editor, editor.function_attrs()), inst, |it| values.get(&it).copied())
                };
                values.insert(inst.into(), value.filter(|&it| ctx.is_well_defined(it))?);
            }
            if known_target(ctx, editor, branch, |it| values.get(&it).copied())? == exit {
                return Some(Self { from: latch, exit, trips, constants });
            }
        }
        None
    }
}

/// What the copies of a loop come to.
#[derive(Default)]
pub(super) struct Estimate {
    /// The size of the loop.
    size: u64,
    /// That of all copies, once their constants are folded.
    total: u64,
    /// The number of instructions to copy.
    work: u64,
    trips: u64,
    /// Whether the counter indexes a small local array.
    has_array: bool,
    /// Whether it indexes any memory.
    indexes_memory: bool,
    /// Whether the loop has a call, or an exit without a count.
    is_irregular: bool,
}

impl Estimate {
    pub fn new(
        editor: &Editor<'_>,
        view: &LoopView,
        mut induction: Option<&mut Induction>,
        aliases: &mut Aliases,
        end: &End,
    ) -> Self {
        let ctx = editor.ctx;
        let is_irregular = !induction.as_ref().is_some_and(|it| it.is_counted()) && view.exits(editor).nth(1).is_some();
        let mut estimate = Self { trips: end.trips, is_irregular, ..Self::default() };
        let mut constants: FxHashSet<Value> = end.constants.iter().map(|&inst| inst.into()).collect();
        // The addresses that are a constant away from an invariant in each copy.
        let mut places = FxHashSet::<Value>::default();
        for inst in view.insts(editor) {
            let is_known = |value: &Value| value.is_const() || value.as_block().is_some() || constants.contains(value);
            let (opcode, operands) = (editor.opcode(inst), editor.operands(inst));
            let is_table = || {
                ctx.as_global(underlying_object(editor, operands[0])).and_then(|it| fold::constant_initializer(ctx, it))
            };
            let sum = induction
                .as_mut()
                .filter(|_| opcode == Opcode::Phi)
                .and_then(|it| it.sum(editor, inst.into(), View::Wrapping));
            let folds = match opcode {
                Opcode::Phi => is_known(&inst.into()) || sum.as_ref().is_some_and(|sum| sum.start().terms.is_empty()),
                Opcode::Load => is_known(&operands[0]) && is_table().is_some(),
                _ => {
                    (opcode.is_pure() || matches!(opcode, Opcode::Br | Opcode::Switch)) && operands.iter().all(is_known)
                }
            };
            let is_place = |base: &Value| view.is_invariant(editor, *base) || places.contains(base);
            if sum.is_some()
                || opcode == Opcode::GetElementPtr && is_place(&operands[0]) && operands[1..].iter().all(is_known)
            {
                places.insert(inst.into());
            }
            if let Some(address) = editor.address(inst).filter(|&address| !view.is_invariant(editor, address) && !folds)
            {
                let object = underlying_object(editor, address);
                let is_small =
                    object_size(editor, object).is_some_and(|size| size <= MAX_ARRAY[usize::from(is_gpu(editor))]);
                // On a GPU, an index that an outer loop's counter has a share in is worth it too.
                estimate.has_array |=
                    is_small && (places.contains(&address) || is_gpu(editor)) && aliases.is_private(editor, object);
                estimate.indexes_memory = true;
            }
            constants.extend(folds.then_some(Value::from(inst)));
            let size = u64::from(size_of(editor, inst));
            estimate.is_irregular |= is_real_call(editor, inst);
            estimate.size += size;
            estimate.total += if folds { 0 } else { size };
            estimate.work += 1;
        }
        [estimate.total, estimate.work] = [estimate.total, estimate.work].map(|it| it.saturating_mul(end.trips));
        estimate
    }

    /// Whether the copies fit the limits. A loop with a hint has none.
    pub fn fits(&self, editor: &Editor<'_>, view: &LoopView, limits: Option<&SizeLimits>, is_late: bool) -> bool {
        let suits_vectors =
            self.trips >= MIN_VECTOR_TRIPS && self.indexes_memory && !self.is_irregular && !is_gpu(editor);
        let allowed = match limits {
            None => MAX_FORCED_SIZE,
            Some(limits) if self.has_array => limits.whole_with_array.into(),
            Some(_) if !view.forest.is_innermost(view.this) || suits_vectors && !is_late => 0,
            // Beside a call, the test and the step are nothing.
            Some(limits) if self.is_irregular => (limits.whole / 2).into(),
            Some(limits) => limits.whole.into(),
        }
        .max(self.size);
        // Even what folds has to be copied first.
        self.trips == 1 || self.total <= allowed && self.work <= 8 * allowed
    }
}
