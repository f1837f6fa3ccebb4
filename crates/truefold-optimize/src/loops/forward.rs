//! The part of `indvars` that forwards a store to the load of the next iteration, as LLVM's `loop-load-elim` does.
//!
//! ```text
//!                                                   entry: %first = load i32, ptr %a
//! loop: %last = load i32, ptr %a.i                  loop:  %last = phi i32 [ %first, %entry ], [ %sum, %loop ]
//!       %sum = add i32 %last, %x               =>          %sum = add i32 %last, %x
//!       store i32 %sum, ptr %a.i.plus.1                    store i32 %sum, ptr %a.i.plus.1
//! ```
//!
//! Such a loop is as slow as its chain from one iteration to the next, and a trip through memory is most of that.
//! Every iteration of an innermost loop must make both accesses, and nothing else in it may write the array.

use smallvec::SmallVec;
use truefold_analysis::induction::Induction;
use truefold_analysis::memory::Aliases;
use truefold_ir::{Editor, Inst, Opcode, Position};

use super::shared::{Certain, Effects, LoopView, Recurrence, expand_value};

/// How many loads, and how many stores, are compared.
const MAX_ACCESSES: usize = 16;

/// The loads that it replaces are left in `maybe_dead`.
pub(super) fn forward_stores(
    editor: &mut Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    aliases: &mut Aliases,
    maybe_dead: &mut Vec<Inst>,
) -> Option<()> {
    let latch = view.latch(editor).filter(|_| view.forest.is_innermost(view.this))?;
    let mut recurrences = |opcode: Opcode| -> SmallVec<[(Inst, Recurrence); 2]> {
        let is_plain =
            |&inst: &Inst| editor.opcode(inst) == opcode && editor.op(inst).access().is_some_and(|it| it.is_plain());
        let always = view.blocks().iter().filter(|&&block| view.dominators.dominates(block, latch));
        let accesses = always.flat_map(|&block| editor.insts(block)).filter(is_plain).take(MAX_ACCESSES);
        let recurrence = |inst| Some((inst, Recurrence::of(editor, view, induction, editor.address(inst)?)?));
        accesses.filter_map(recurrence).filter(|it| it.1.step() != 0).collect()
    };
    let stores = Some(recurrences(Opcode::Store)).filter(|stores| !stores.is_empty())?;
    for (load, read) in recurrences(Opcode::Load) {
        let (ty, step) = (editor.ty(load), read.step());
        let is_ahead = |(store, written): &&(Inst, Recurrence)| {
            let lead = written
                .sum
                .minus(&read.sum)
                .zip(read.ty.int_width())
                .and_then(|(it, bits)| it.wrapped(bits).as_constant());
            lead == Some(step) && written.ty == read.ty && editor.ty(editor.operand(*store, 0)) == ty
        };
        let Some(&(store, _)) = stores.iter().find(is_ahead) else { continue };
        if editor.ctx.store_size(ty).is_some_and(|size| i128::from(size) <= step.abs())
            && view.is_innermost(editor)
            && Certain::new(editor, view).includes(editor, load)
            && !Effects::new(editor, view).may_write(editor, aliases, read.region(editor.attachments(load))?, &[store])
        {
            let (entrance, access) = (view.make_entrance(editor)?, editor.op(load).access()?);
            let (preheader, stored) = (editor.block_of(entrance), editor.operand(store, 0));
            let mut builder = editor.builder(Position::Before(entrance), None);
            let address = expand_value(&mut builder, &read, None);
            let first = builder.load(ty, address, access);
            let arms = [(first.into(), preheader), (stored, latch)];
            let phi = editor.builder(Position::Start(view.header), None).phi(ty, &arms);
            editor.take_name(phi, load);
            editor.replace_uses(load, phi);
            maybe_dead.push(load);
        }
    }
    Some(())
}
