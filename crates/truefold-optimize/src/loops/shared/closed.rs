//! `lcssa`, loop-closed SSA form: after a loop, only the phis of its exits use its values. Whoever then adds a way
//! around the loop, or a copy of it, has only to give those phis an arm.
//!
//! ```text
//! loop: %x = ...          loop: %x = ...
//! exit: use %x       =>   exit: %y = phi [%x, %loop]
//!                               use %y
//! ```
//!
//! A loop stays open if a token leaves it, or an `alloca` that has lifetime markers.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Position, Use, require};
use truefold_transform::{SsaUpdater, block_of_use};

use super::LoopView;

impl LoopView {
    /// Closes the values of some of the loop's blocks. It fails on one that no phi may stand for, such as a token.
    pub fn close(&self, editor: &mut Editor<'_>, blocks: &[Block]) -> Option<()> {
        let is_open =
            |&inst: &Inst| editor.uses(inst).chain(editor.debug_uses(inst)).any(|used| self.is_outside(editor, used));
        let open: Vec<Inst> = blocks.iter().flat_map(|&block| editor.insts(block)).filter(is_open).collect();
        if open.is_empty() {
            return Some(());
        }
        require(open.iter().all(|&inst| editor.may_pass_through_phi(inst)))?;
        let dominated_exits = self.dominated_exits();
        open.into_iter().for_each(|inst| self.close_value(editor, inst, &dominated_exits));
        Some(())
    }

    /// The blocks outside whose immediate dominator is inside, in preorder. All that one of them dominates sees the
    /// values that it sees, so no search has to come from further away.
    fn dominated_exits(&self) -> SmallVec<[Block; 4]> {
        let (tree, mut dominated_exits) = (&self.dominators, SmallVec::<[Block; 4]>::new());
        for &block in self.blocks() {
            let mut rest = tree.subtree(block);
            rest.start += 1;
            while let Some(&child) = tree.preorder()[rest.clone()].first() {
                // Another loop may have got a way around its header since the tree was made.
                dominated_exits
                    .extend((!self.contains(child) && self.forest.headed_by(child).is_none()).then_some(child));
                rest.start = tree.subtree(child).end;
            }
        }
        dominated_exits.sort_unstable_by_key(|&top| tree.subtree(top).start);
        dominated_exits
    }

    fn is_outside(&self, editor: &Editor<'_>, used: Use) -> bool {
        editor.parent(used.user).is_some() && !self.contains(block_of_use(editor, used))
    }

    fn close_value(&self, editor: &mut Editor<'_>, inst: Inst, dominated_exits: &[Block]) {
        let tree = &self.dominators;
        let exit_above = |block: Block| {
            let before = dominated_exits.partition_point(|&top| tree.subtree(top).start <= tree.subtree(block).start);
            let last = dominated_exits[..before].last().copied();
            last.filter(|&top| tree.is_reachable(block) && tree.dominates(top, block)).unwrap_or(block)
        };
        let uses: SmallVec<[Use; 4]> = editor.uses(inst).filter(|&used| self.is_outside(editor, used)).collect();
        // The exits that the uses can be reached from.
        let (mut exits, mut seen) = (SmallVec::<[Block; 2]>::new(), FxHashSet::default());
        let mut pending: Vec<Block> = uses.iter().map(|&used| block_of_use(editor, used)).collect();
        while let Some(block) = pending.pop() {
            let block = exit_above(block);
            if seen.insert(block) {
                exits.extend(editor.predecessors(block).any(|from| self.contains(from)).then_some(block));
                pending.extend(editor.predecessors(block).filter(|&from| !self.contains(from)));
            }
        }
        let ty = editor.ty(inst);
        let (mut updater, mut phis) = (SsaUpdater::new(ty, Some(inst.into())), SmallVec::<[(Block, Inst); 2]>::new());
        for exit in exits {
            let phi = editor.builder(Position::Start(exit), None).phi(ty, &[]);
            editor.derive_name(phi, inst, ".lcssa");
            updater.define(exit, phi.into());
            phis.push((exit, phi));
        }
        let mut value_in = |editor: &mut Editor<'_>, block| updater.value_at_end(editor, exit_above(block));
        for &(exit, phi) in &phis {
            for from in editor.predecessors(exit).collect::<SmallVec<[Block; 4]>>() {
                let value = if self.contains(from) { inst.into() } else { value_in(editor, from) };
                editor.add_incoming(phi, value, from);
            }
        }
        for used in uses {
            let value = value_in(editor, block_of_use(editor, used));
            editor.set_operand(used.user, used.position, value);
        }
        // A debug record never causes a phi.
        let records: SmallVec<[Use; 2]> = editor.debug_uses(inst).filter(|&it| self.is_outside(editor, it)).collect();
        for Use { user, position } in records {
            editor.set_operand(
                user,
                position,
                updater.known_at_end(exit_above(editor.block_of(user))).unwrap_or(editor.ctx.poison(ty).into()),
            );
        }
    }
}
