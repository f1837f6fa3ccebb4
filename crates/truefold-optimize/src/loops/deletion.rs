//! `loop-deletion`: removes a loop that has no effect, gives no value, and is known to end.
//!
//! ```text
//! entry: br label %loop                                  entry: br label %exit
//! loop:  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
//!        %next = add i32 %i, 1                      =>
//!        %done = icmp eq i32 %next, %n
//!        br i1 %done, label %exit, label %loop
//! ```
//!
//! A loop ends if one of its exits has a trip count, or if it or its function is marked `mustprogress`. Any other may
//! be there to hang, and stays. So does a loop with several exit blocks, or with an atomic or volatile load.

use smallvec::SmallVec;
use truefold_ir::{Editor, Inst, Opcode, Value, require};
use truefold_transform::block_of_use;

use super::shared::{LoopView, each_loop, is_note};

pub(super) fn run(editor: &mut Editor<'_>) {
    each_loop(editor, |editor, view| delete(editor, view));
}

/// Whether the loop does nothing but compute values.
pub(super) fn has_no_effect(editor: &Editor<'_>, view: &LoopView) -> bool {
    view.insts(editor).all(|inst| match editor.opcode(inst) {
        Opcode::Br | Opcode::Switch => true,
        // To wait for another thread is to make progress.
        Opcode::Load => editor.op(inst).access().is_some_and(|access| access.is_plain()),
        _ => is_note(editor, inst) || editor.is_removable(editor.ctx, inst),
    })
}

pub(super) fn delete(editor: &mut Editor<'_>, view: &LoopView) -> Option<()> {
    require(has_no_effect(editor, view))?;
    let [exit] = view.exit_blocks(editor)[..] else { return None };
    let only_value = |phi: Inst| {
        let mut values = editor.incoming(phi).filter(|&(_, from)| view.contains(from)).map(|(value, _)| value);
        let first = values.next().filter(|&value| view.is_invariant(editor, value))?;
        values.all(|value| value == first).then_some((phi, first))
    };
    let arms: SmallVec<[(Inst, Value); 4]> = editor.phis(exit).map(only_value).collect::<Option<_>>()?;
    let stays_inside = |inst| {
        editor.uses(inst).all(|used| editor.parent(used.user).is_some() && view.contains(block_of_use(editor, used)))
    };
    require(view.insts(editor).all(stays_inside) && view.blocks().iter().all(|&it| !editor.is_address_taken(it)))?;
    let ends = editor.policy().must_progress()
        || view.is_innermost(editor)
            && (view.hints(editor).has("mustprogress")
                || view.induction(editor).is_some_and(|it| !it.limits().is_empty()));
    let preheader = ends.then(|| view.make_preheader(editor))??;
    editor.retarget(preheader, view.header, exit);
    editor.remove_arms(preheader, view.header);
    arms.into_iter().for_each(|(phi, value)| editor.add_incoming(phi, value, preheader));
    Some(())
}
