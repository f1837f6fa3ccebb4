//! Copies of a closed loop, or of one of its iterations.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Block, Editor, Inst, MdKind, Opcode, Type, Value};
use truefold_transform::{CloneMap, clone_blocks};

use super::LoopView;
use crate::constants::evaluate;

impl LoopView {
    /// Whether all of the loop may be duplicated. If it [is convergent](Self::is_convergent), that holds only where
    /// each iteration then runs in the same copy for all threads.
    pub fn may_copy(&self, editor: &Editor<'_>) -> bool {
        let ctx = editor.ctx;
        let is_only_convergent = |inst| {
            editor.opcode(inst) == Opcode::Call
                && editor.is_convergent(inst)
                && editor.ty(inst) != Type::TOKEN
                && editor.bundles(ctx, inst).next().is_none()
                && !editor.call_has(ctx, inst, AttrKind::NoDuplicate)
        };
        self.blocks().iter().all(|&block| !editor.is_address_taken(block))
            && self.insts(editor).all(|inst| editor.may_duplicate(inst) || is_only_convergent(inst))
    }

    /// Whether the loop has an operation that minds which other threads run it too.
    pub fn is_convergent(&self, editor: &Editor<'_>) -> bool {
        self.insts(editor).any(|inst| editor.is_convergent(inst))
    }

    /// What the header's phis take from a block.
    pub fn incoming(&self, editor: &Editor<'_>, from: Block) -> SmallVec<[Value; 8]> {
        editor.phis(self.header).map(|phi| editor.incoming_from(phi, from).expect("an arm for each edge")).collect()
    }

    /// Makes the header's phis take `values` from `new`, in place of what they took from `old`.
    pub fn replace_incoming(&self, editor: &mut Editor<'_>, old: Block, new: Block, values: &[Value]) {
        for (phi, &value) in self.phis(editor).into_iter().zip(values) {
            let arm = editor.incoming(phi).position(|(_, from)| from == old).expect("an arm for each edge");
            editor.set_operand(phi, 2 * arm, value);
            editor.set_operand(phi, 2 * arm + 1, new);
        }
    }
}

/// Copies the blocks, before the header. The copy leaves for the same exits; nothing leads to it yet.
pub(crate) fn copy_loop(editor: &mut Editor<'_>, view: &LoopView, map: &mut CloneMap) {
    clone_blocks(editor, view.blocks(), Some(view.header), map);
    for (from, exit) in view.exits(editor).collect::<SmallVec<[_; 4]>>() {
        for phi in editor.phis(exit).collect::<SmallVec<[Inst; 8]>>() {
            let value = editor.incoming_from(phi, from).expect("an arm for each edge");
            editor.add_incoming(phi, map.value(value), map.block(from));
        }
    }
}

/// Copies the iteration in which the header's phis have `values`, and sets those to the next iteration's. The caller
/// redirects the copy's back edge.
pub(crate) fn copy_iteration(editor: &mut Editor<'_>, view: &LoopView, latch: Block, values: &mut [Value]) -> CloneMap {
    let mut map = CloneMap::default();
    editor.phis(view.header).zip(&*values).for_each(|(phi, &value)| map.insert(phi, value));
    copy_loop(editor, view, &mut map);
    values.iter_mut().zip(view.incoming(editor, latch)).for_each(|(value, next)| *value = map.value(next));
    let end = editor.terminator(map.block(latch)).expect("a finished block");
    editor.set_attachments(end, editor.ctx.with_attachment(editor.attachments(end), MdKind::LOOP, None));
    map
}

/// Folds what has only constant operands in a copied block, and its branch if that is decided.
pub(crate) fn fold_constants(editor: &mut Editor<'_>, block: Block) {
    for inst in editor.insts(block).collect::<SmallVec<[Inst; 32]>>() {
        let folded = evaluate(editor.ctx, (editor, editor.function_attrs()), inst, |_| None);
        folded.into_iter().for_each(|constant| editor.replace(inst, constant));
    }
    editor.fold_terminator(block);
}
