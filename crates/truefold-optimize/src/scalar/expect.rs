//! `lower-expect`: `llvm.expect` becomes weights on the branches that it feeds.
//!
//! ```text
//! %e = call i1 @llvm.expect.i1(i1 %c, i1 true)
//! br i1 %e, label %a, label %b                   =>   br i1 %c, label %a, label %b, !prof !{2000, 1}
//! ```
//!
//! The call always goes. It leaves no weights if the expected value is no constant, or the branch is more than a few
//! casts and compares away.

use smallvec::SmallVec;
use truefold_ir::{Block, Const, Editor, Inst, Intrinsic, Opcode, Value};

use crate::constants::{evaluate, known_target};

/// The weights of the expected way and of all others together, where no probability is given.
const WEIGHTS: (u64, u64) = (2000, 1);
/// How many casts and compares are followed from the intrinsic, in either direction.
const MAX_STEPS: usize = 6;

pub(super) fn run(editor: &mut Editor<'_>) {
    for hint in editor.calls_of(&[Intrinsic::EXPECT, Intrinsic::EXPECT_WITH_PROBABILITY]) {
        let args = SmallVec::<[Value; 3]>::from_slice(editor.arguments(hint));
        let probability =
            args.get(2).and_then(|&it| editor.ctx.as_float(it)).map(|it| f64::from_bits(it.bits() as u64));
        let scale = |share: f64| (share * f64::from(i32::MAX - 1)).ceil() as u64 + 1;
        let weights = probability.map_or(WEIGHTS, |share| (scale(share), scale(1.0 - share)));
        if let Some(expected) = args[1].as_const().filter(|_| editor.ty(hint).is_int()) {
            weigh_users(editor, hint, expected, weights, MAX_STEPS);
            weigh_sources(editor, args[0], expected, weights);
        }
        editor.replace_uses(hint, args[0]);
        editor.erase(hint);
    }
}

fn weigh_users(editor: &mut Editor<'_>, inst: Inst, expected: Const, weights: (u64, u64), steps: usize) {
    let ctx = editor.ctx;
    let known = |value: Value| (value == inst.into()).then_some(expected);
    for user in editor.users(inst).take(MAX_STEPS).collect::<SmallVec<[Inst; 2]>>() {
        if editor.opcode(user) == Opcode::Select && editor.operand(user, 0) == inst.into() {
            let (likely, unlikely) = weights;
            editor.set_weights(user, &if ctx.is_zero(expected) { [unlikely, likely] } else { [likely, unlikely] });
        } else if editor.opcode(user).is_terminator() {
            known_target(ctx, editor, user, known).inspect(|&target| weigh(editor, user, |to| to == target, weights));
        } else if let Some(value) = evaluate(ctx, (editor, editor.function_attrs()), user, known).filter(|_| steps > 0)
        {
            weigh_users(editor, user, value, weights, steps - 1);
        }
    }
}

/// In `expect(a && b, true)`, the branch on `a` that gives `false` at once is unlikely too.
fn weigh_sources(editor: &mut Editor<'_>, value: Value, expected: Const, weights: (u64, u64)) -> Option<()> {
    let ctx = editor.ctx;
    let is_step = |inst: Inst| matches!(editor.opcode(inst), Opcode::ZExt | Opcode::SExt | Opcode::Xor | Opcode::ICmp);
    let inner = |&inst: &Inst| editor.operands(inst).first()?.as_inst().filter(|_| is_step(inst));
    let steps: SmallVec<[Inst; MAX_STEPS]> = std::iter::successors(value.as_inst(), inner).take(MAX_STEPS).collect();
    let (&phi, steps) = steps.split_last().filter(|(last, _)| editor.opcode(**last) == Opcode::Phi)?;
    for (arm, from) in editor.incoming(phi).take(MAX_STEPS).collect::<SmallVec<[_; 4]>>() {
        let apply = |value: Const, &step: &Inst| {
            evaluate(ctx, (editor, editor.function_attrs()), step, |it| {
                (it == editor.operand(step, 0)).then_some(value)
            })
        };
        let outcome = arm.as_const().and_then(|arm| steps.iter().rev().try_fold(arm, apply));
        let (end, join) = (editor.terminator(from)?, editor.block_of(phi));
        if outcome.is_some_and(|it| it != expected)
            && editor.conditional_branch(end).is_some()
            && editor.weights(end).is_none()
        {
            weigh(editor, end, |to| to != join, weights);
        }
    }
    Some(())
}

fn weigh(editor: &mut Editor<'_>, end: Inst, is_likely: impl Fn(Block) -> bool, (likely, unlikely): (u64, u64)) {
    let ways = editor.successors(editor.block_of(end));
    let others = ways.clone().filter(|&to| !is_likely(to)).count().max(1) as u64;
    let weights: Vec<u64> = ways.map(|to| if is_likely(to) { likely } else { unlikely.div_ceil(others) }).collect();
    editor.set_weights(end, &weights);
}
