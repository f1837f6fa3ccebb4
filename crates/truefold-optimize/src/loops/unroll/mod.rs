//! `loop-unroll` and `loop-unroll-full`: copies of a loop's body in a row.
//!
//! ```text
//! loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]        call void @f(i32 0)
//!       call void @f(i32 %i)                           =>   call void @f(i32 1)
//!       %next = add i32 %i, 1        ; 3 iterations         call void @f(i32 2)
//! ```
//!
//! - *Full unrolling* makes straight code of a loop with a small constant trip count. Its counter is then a constant in
//!   each copy, so that tables fold and `sroa` can make scalars of small arrays.
//! - *Peeling* takes off a first iteration that is unlike the others.
//! - *Runtime unrolling*, in `loop-unroll` only, makes a tiny loop do several iterations for each test, and leaves the
//!   remainder to the original.
//!
//! It stops at a loop that has several latches, may not be duplicated, or would outgrow its [`SizeLimits`].
//! `llvm.loop.unroll` hints come before those. This file and [`whole`] decide, and [`rewrite`] does the work.

mod rewrite;
mod whole;

use truefold_analysis::memory::Aliases;
use truefold_ir::{Arch, Editor, Inst, Opcode, require};

use super::shared::{Hints, LoopView, each_loop, is_gpu, is_real_call};
use crate::{Level, Tuning};
use whole::{End, Estimate};

/// The most code that a hint gets.
const MAX_FORCED_SIZE: u64 = 16 * 1024;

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
struct SizeLimits {
    whole: u32,
    /// Where unrolling lets a local array live in registers.
    whole_with_array: u32,
    peeled: u32,
    partial: u32,
}

impl Settings {
    fn limits(self, editor: &Editor<'_>) -> SizeLimits {
        let has_loop_buffer = matches!(editor.ctx.triple().arch, Arch::X86_64 | Arch::AArch64);
        let [whole, whole_with_array, peeled, partial] = match self.tuning.level_of(editor) {
            Level::Os | Level::Oz | Level::O0 => [0; 4],
            // There an array in memory costs far more than code does.
            _ if is_gpu(editor) => [300, 2700, 0, 0],
            Level::O3 => [300, 600, 100, 32],
            Level::O2 => [150, 400, 50, 24],
            Level::O1 => [75, 150, 0, 0],
        };
        SizeLimits {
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
    let (mut limits, mut aliases) = (None, Aliases::default());
    each_loop(editor, |editor, view| {
        let (limits, hints) = (limits.get_or_insert_with(|| settings.limits(editor)), view.hints(editor));
        let asked = hints.number("unroll.count").filter(|&count| count > 0);
        let is_forced = asked.is_some() || hints.has("unroll.full") || hints.has("unroll.enable");
        if hints.has("unroll.disable") || asked == Some(1) || hints.wants_only_forced() && !is_forced {
            return None;
        }
        let size =
            view.size_within(editor, if is_forced { MAX_FORCED_SIZE as u32 } else { limits.whole_with_array.max(64) })?;
        view.latch(editor).filter(|_| view.may_copy(editor))?;
        let mut induction = view.induction(editor);
        if let Some(end) = End::of(editor, view, induction.as_ref())
            && end.trips <= settings.max_trips.min(asked.unwrap_or(u64::MAX))
            && Estimate::new(editor, view, induction.as_mut(), &mut aliases, &end).fits(
                editor,
                view,
                (!is_forced).then_some(&*limits),
                settings.is_late,
            )
        {
            return rewrite::unroll_fully(editor, view, &end);
        }
        if !is_forced && size <= limits.peeled && has_odd_first_iteration(editor, view) && !view.is_convergent(editor) {
            return rewrite::peel(editor, view, 1);
        }
        require(settings.is_late)?;
        let limit = induction.as_ref().and_then(|it| it.only_limit()).filter(|it| view.latch(editor) == Some(it.from));
        // A loop for the remainder would part threads that ran a convergent call together.
        let limit = limit.filter(|_| !view.is_convergent(editor) && !hints.has("unroll.runtime.disable"));
        match (asked.filter(|&asked| asked.saturating_mul(size.max(1).into()) <= MAX_FORCED_SIZE), limit) {
            (Some(factor), None) => rewrite::unroll_with_tests(editor, view, factor),
            (Some(factor), Some(limit)) => rewrite::unroll_with_remainder(editor, view, &limit.count, factor),
            (None, limit) => {
                let factor = partial_factor(editor, view, hints, size, limits)?;
                let is_long = induction.as_ref()?.max_count().is_none_or(|count| count >= 4 * factor);
                let count = &limit.filter(|limit| is_long && limit.count.divisor.is_power_of_two())?.count;
                rewrite::unroll_with_remainder(editor, view, count, factor)
            }
        }
    });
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
fn partial_factor(
    editor: &Editor<'_>,
    view: &LoopView,
    hints: Hints<'_>,
    size: u32,
    limits: &SizeLimits,
) -> Option<u64> {
    let is_enabled = hints.has("unroll.enable");
    let is_straight = || {
        let is_simple = |inst| !is_real_call(editor, inst) && !editor.ty(inst).is_vector();
        view.insts(editor).all(is_simple)
            && view.blocks().iter().filter(|&&block| editor.successors(block).nth(1).is_some()).count() == 1
    };
    let factor = (if is_enabled { limits.whole } else { limits.partial } / size.max(1)).min(4);
    (factor >= 2 && !hints.has("isvectorized") && (is_enabled || is_straight())).then(|| 1 << factor.ilog2())
}
