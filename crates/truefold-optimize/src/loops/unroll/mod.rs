//! `loop-unroll` and `loop-unroll-full`: copies of a loop's body in a row.
//!
//! - A loop with a small constant count becomes straight code. Its counter is then a constant in each copy, so that
//!   tables fold and `sroa` can make scalars of small arrays.
//! - A first iteration that is unlike the others is peeled off.
//! - `loop-unroll` also makes a tiny loop do several iterations for each test, and leaves the rest to the original.
//!
//! This file decides, and [`rewrite`] does it. `llvm.loop.unroll` hints come before the thresholds.

mod rewrite;

use rustc_hash::FxHashSet;
use truefold_analysis::induction::{Induction, Limit, View};
use truefold_analysis::memory::underlying_object;
use truefold_ir::{Arch, Editor, Inst, Opcode, Value, fold};

use super::shared::{Hints, LoopView, each_loop, is_gpu, is_real_call, size_of};
use crate::{Level, Tuning};

/// The most code that a hint gets.
const MAX_FORCED_SIZE: u64 = 16 * 1024;
/// A longer loop over memory waits for the vectorizer, which has no use for straight code.
const MIN_VECTOR_TRIPS: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub tuning: Tuning,
    /// Whether the vectorizer has had its turn.
    pub is_late: bool,
    pub peels: bool,
    pub unrolls_partly: bool,
    pub max_trips: u64,
}

/// The sizes that a loop may grow to.
struct Room {
    whole: u32,
    /// Where unrolling lets a local array live in registers.
    whole_with_array: u32,
    peeled: u32,
    partial: u32,
}

impl Settings {
    fn room(self, editor: &Editor<'_>) -> Room {
        let has_loop_buffer = matches!(editor.ctx.triple().arch, Arch::X86_64 | Arch::AArch64);
        let [whole, whole_with_array, peeled, partial] = match self.tuning.level_of(editor) {
            Level::Os | Level::Oz | Level::O0 => [0; 4],
            // There an array in memory costs far more than code does.
            _ if is_gpu(editor) => [300, 2700, 0, 0],
            Level::O3 => [300, 600, 100, 32],
            Level::O2 => [150, 400, 50, 24],
            Level::O1 => [75, 150, 0, 0],
        };
        Room {
            whole: self.tuning.threshold("unroll-full", whole),
            whole_with_array: self.tuning.threshold("unroll-array", whole_with_array),
            peeled: self.tuning.threshold("unroll-peel", if self.peels { peeled } else { 0 }),
            partial: self
                .tuning
                .threshold("unroll-partial", if self.unrolls_partly && has_loop_buffer { partial } else { 0 }),
        }
    }
}

pub(super) fn run(editor: &mut Editor<'_>, settings: Settings) {
    let mut room = None;
    each_loop(editor, |editor, view| {
        let (room, hints) = (room.get_or_insert_with(|| settings.room(editor)), view.hints(editor));
        let asked = hints.number("unroll.count").filter(|&count| count > 0);
        let is_forced = asked.is_some() || hints.has("unroll.full") || hints.has("unroll.enable");
        if hints.has("unroll.disable") || asked == Some(1) || hints.wants_only_forced() && !is_forced {
            return None;
        }
        let size =
            view.size_within(editor, if is_forced { MAX_FORCED_SIZE as u32 } else { room.whole_with_array.max(64) })?;
        view.latch(editor).filter(|_| view.may_copy(editor))?;
        let mut induction = view.induction(editor);
        if let Some(induction) = &mut induction
            && let Some((limit, trips)) = shortest_limit(induction)
            && trips <= settings.max_trips
            && asked.is_none_or(|asked| trips <= asked)
            && pays_in_full(editor, view, induction, trips, (!is_forced).then_some(&*room), settings.is_late)
        {
            return rewrite::unroll_fully(editor, view, &limit, trips);
        }
        if !is_forced && size <= room.peeled && has_odd_first_iteration(editor, view) && !view.is_convergent(editor) {
            return rewrite::peel(editor, view, 1);
        }
        settings.is_late.then_some(())?;
        let limit = induction.as_ref().and_then(|it| it.only_limit()).filter(|it| view.latch(editor) == Some(it.from));
        // A loop for the remainder would part threads that ran a convergent call together.
        let limit = limit.filter(|_| !view.is_convergent(editor) && !hints.has("unroll.runtime.disable"));
        match (asked.filter(|&asked| asked.saturating_mul(size.max(1).into()) <= MAX_FORCED_SIZE), limit) {
            (Some(factor), None) => rewrite::unroll_with_tests(editor, view, factor),
            (Some(factor), Some(limit)) => rewrite::unroll_with_remainder(editor, view, &limit.count, factor),
            (None, limit) => {
                let factor = partial_factor(editor, view, hints, size, room)?;
                let is_long = induction.as_ref()?.max_count().is_none_or(|count| count >= 4 * factor);
                let count = &limit.filter(|limit| is_long && limit.count.divisor.is_power_of_two())?.count;
                rewrite::unroll_with_remainder(editor, view, count, factor)
            }
        }
    });
}

/// The limit with the least constant count, and the number of iterations that begin.
fn shortest_limit(induction: &Induction) -> Option<(Limit, u64)> {
    let trips = induction.limits().iter().filter_map(|limit| Some((limit, limit.count.as_constant()?.checked_add(1)?)));
    trips.min_by_key(|&(_, trips)| trips).map(|(limit, trips)| (limit.clone(), trips))
}

/// Whether what is left of all the copies, once their constants are folded, fits the room. A hint sets none.
fn pays_in_full(
    editor: &Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    trips: u64,
    room: Option<&Room>,
    is_late: bool,
) -> bool {
    let ctx = editor.ctx;
    // The values that are constants in each copy.
    let mut constants = FxHashSet::<Value>::default();
    let (mut size, mut count, mut left, mut has_array, mut is_plain) = (0u64, 0u64, 0u64, false, true);
    let mut accesses = 0;
    for inst in view.insts(editor) {
        let is_known = |value: &Value| value.is_const() || value.as_block().is_some() || constants.contains(value);
        let operands = editor.operands(inst);
        let folds = match editor.opcode(inst) {
            Opcode::Phi => {
                induction.sum(editor, inst.into(), View::Wrapping).is_some_and(|it| it.start().terms.is_empty())
            }
            Opcode::Load => {
                let table = ctx.as_global(underlying_object(editor, operands[0]));
                is_known(&operands[0]) && table.is_some_and(|table| fold::constant_initializer(ctx, table).is_some())
            }
            opcode => {
                (opcode.is_pure() || matches!(opcode, Opcode::Br | Opcode::Switch)) && operands.iter().all(is_known)
            }
        };
        if let Some(address) = editor.address(inst).filter(|&address| !view.is_invariant(editor, address) && !folds) {
            has_array |= editor.defined_by(underlying_object(editor, address), Opcode::Alloca).is_some()
                && induction.sum(editor, address, View::Wrapping).is_some_and(|sum| sum.start().terms.len() == 1);
            accesses += 1;
        }
        is_plain &= !is_real_call(editor, inst);
        constants.extend(folds.then_some(Value::from(inst)));
        let own = u64::from(size_of(editor, inst));
        (size, count, left) = (size + own, count + 1, left + if folds { 0 } else { own });
    }
    // Even what folds has to be copied first.
    let (total, work) = (left.max(1).saturating_mul(trips), count.saturating_mul(trips));
    let Some(room) = room else { return total <= MAX_FORCED_SIZE && work <= 8 * MAX_FORCED_SIZE };
    let is_innermost = view.forest.is_innermost(view.this);
    let suits_vectors =
        trips >= MIN_VECTOR_TRIPS && accesses > 0 && is_plain && induction.is_counted() && !is_gpu(editor);
    let allowed = match () {
        _ if has_array && (trips <= 2 * MIN_VECTOR_TRIPS || is_gpu(editor)) => room.whole_with_array,
        _ if !is_innermost || suits_vectors && !is_late => 0,
        // Beside a call, the test and the step are nothing.
        _ if !is_plain || !induction.is_counted() => room.whole / 2,
        _ => room.whole,
    };
    trips == 1 || total <= size.max(allowed.into()) && work <= 8 * size.max(allowed.into())
}

/// Whether a branch or a select goes one way in the first iteration and the other way ever after.
fn has_odd_first_iteration(editor: &Editor<'_>, view: &LoopView) -> bool {
    let decides = |user: Inst| matches!(editor.opcode(user), Opcode::Br | Opcode::Select | Opcode::Switch);
    let is_flag = |phi: Inst| {
        let is_tested = |user: Inst| editor.opcode(user) == Opcode::ICmp && editor.operand(user, 1).is_const();
        editor.incoming(phi).all(|(value, from)| value.is_const() || !view.contains(from))
            && editor.uses(phi).any(|used| used.position == 0 && (decides(used.user) || is_tested(used.user)))
    };
    view.forest.is_innermost(view.this) && editor.phis(view.header).any(is_flag)
}

/// How many iterations of a loop to do for each test.
fn partial_factor(editor: &Editor<'_>, view: &LoopView, hints: Hints<'_>, size: u32, room: &Room) -> Option<u64> {
    let is_enabled = hints.has("unroll.enable");
    let is_straight = || {
        let is_simple = |inst| !is_real_call(editor, inst) && !editor.ty(inst).is_vector();
        view.insts(editor).all(is_simple)
            && view.blocks().iter().filter(|&&block| editor.successors(block).nth(1).is_some()).count() == 1
    };
    let factor = (if is_enabled { room.whole } else { room.partial } / size.max(1)).min(4);
    (factor >= 2 && !hints.has("isvectorized") && (is_enabled || is_straight())).then(|| 1 << factor.ilog2())
}
