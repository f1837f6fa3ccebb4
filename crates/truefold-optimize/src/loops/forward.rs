//! The part of `indvars` that hands a stored value to the load of the next iteration.
//!
//! ```text
//! for (i = 1; i < n; i++)               last = a[0];
//!     a[i] = a[i - 1] + b[i];      =>   for (i = 1; i < n; i++) a[i] = last = last + b[i];
//! ```
//!
//! Such a loop is as slow as its chain from one iteration to the next, and a trip through memory is most of that.

use smallvec::SmallVec;
use truefold_analysis::induction::Induction;
use truefold_analysis::memory::Aliases;
use truefold_ir::{Editor, Inst, Opcode, Position};

use super::shared::{Certain, Effects, LoopView, Stream, expand_value};

/// How many loads, and how many stores, are compared.
const MAX_ACCESSES: usize = 16;

/// The loads that it replaces are left in `spent`.
pub(super) fn forward_stores(
    editor: &mut Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    aliases: &mut Aliases,
    spent: &mut Vec<Inst>,
) -> Option<()> {
    let latch = view.latch(editor).filter(|_| view.forest.is_innermost(view.this))?;
    let mut streams = |opcode: Opcode| -> SmallVec<[(Inst, Stream); 2]> {
        let is_plain =
            |&inst: &Inst| editor.opcode(inst) == opcode && editor.op(inst).access().is_some_and(|it| it.is_plain());
        let always = view.blocks().iter().filter(|&&block| view.dominators.dominates(block, latch));
        let accesses = always.flat_map(|&block| editor.insts(block)).filter(is_plain).take(MAX_ACCESSES);
        let stream = |inst| Some((inst, Stream::of(editor, view, induction, editor.address(inst)?)?));
        accesses.filter_map(stream).filter(|it| it.1.step() != 0).collect()
    };
    let stores = Some(streams(Opcode::Store)).filter(|stores| !stores.is_empty())?;
    for (load, read) in streams(Opcode::Load) {
        let (ty, step) = (editor.ty(load), read.step());
        let is_ahead = |(store, written): &&(Inst, Stream)| {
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
            spent.push(load);
        }
    }
    Some(())
}
