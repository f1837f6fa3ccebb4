//! `simplifycfg`: tries a list of local folds on each block, and again near each change, until none fires.
//!
//! A fold returns `None` if it has changed nothing. It may leave blocks that nothing reaches, but keeps every phi in
//! step with the edges into its block. None gives a loop a second entry.
//!
//! LLVM has the same folds in `SimplifyCFG.cpp`. Each looks at one block and its neighbours, and needs no dominator
//! tree. What a distant branch decides is left to `instcombine` and `jump-threading`.

mod blocks;
mod branches;
mod chains;
mod cost;
mod dispatch;
mod edges;
mod exits;
mod funclets;
mod hoist;
mod implied;
mod lookup;
mod settings;
mod sink;
mod speculate;
mod stores;
mod switches;
mod table;
mod thread;
mod undefined;
mod unwind;
mod worklist;

use std::cell::OnceCell;

use truefold_ir::entity::{EntitySet, SecondaryMap};
use truefold_ir::{Block, Context, Editor, Inst, Opcode, require, reverse_postorder};
use truefold_transform::{FunctionPass, Observer, PassError};

pub(crate) use settings::Settings;
use worklist::Worklist;

/// More folds than this for each instruction can only mean that some undo each other.
const MAX_FOLDS_PER_INST: usize = 256;

struct Cfg<'e, 'a> {
    ctx: &'a Context,
    ed: &'e mut Editor<'a>,
    settings: Settings,
    /// A block of each cycle: those that an edge came back to when the round began, or that have taken their place.
    headers: EntitySet<Block>,
    /// The empty blocks that have been [tried from the far end](Self::bypass_chain) in this round.
    chained: EntitySet<Block>,
    has_convergent_calls: OnceCell<bool>,
    folds_left: usize,
}

impl FunctionPass for Settings {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        run(editor, *self, None, observer);
        Ok(())
    }

    fn resume(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, since: usize) -> Result<(), PassError> {
        run(editor, *self, Some(since), observer);
        Ok(())
    }
}

/// Starts from all blocks, or from those near what has changed `since` the last run.
fn run(ed: &mut Editor<'_>, settings: Settings, since: Option<usize>, observer: &mut Observer<'_>) {
    let (ctx, settings, folds_left) = (ed.ctx, settings.under(ed.policy()), MAX_FOLDS_PER_INST * ed.slot_count());
    let (headers, chained, has_convergent_calls) = Default::default();
    let mut cfg = Cfg { ctx, ed, settings, headers, chained, has_convergent_calls, folds_left };
    match since {
        Some(since) => cfg.cut_new_dead_ends(since),
        None => cfg.cut_dead_ends(),
    }
    // Most small functions are one block that returns, where no fold applies.
    let entry = cfg.ed.entry();
    if cfg.ed.next_block(entry).is_none() && cfg.ed.opcode(cfg.end(entry)) == Opcode::Ret {
        return;
    }
    cfg.merge_exits();
    let mut worklist = since.map_or_else(|| Worklist::of_all_blocks(cfg.ed), Worklist::of_changes);
    // What needs the whole function happens between rounds.
    let mut looked_at = since;
    loop {
        let ranks = cfg.survey(&mut worklist);
        let before = cfg.ed.changes().len();
        cfg.sweep(&mut worklist, &ranks);
        cfg.drop_impossible_cases(looked_at.replace(cfg.ed.changes().len()));
        if cfg.ed.changes().len() == before {
            return;
        }
        cfg.cut_new_dead_ends(before);
        if cfg.folds_left == 0 {
            return observer.warn("simplifycfg was stopped, since its folds undo each other".into());
        }
    }
}

impl Cfg<'_, '_> {
    fn sweep(&mut self, worklist: &mut Worklist, ranks: &SecondaryMap<Block, u32>) {
        while let Some(blocks) = worklist.next_batch(self.ed, ranks) {
            for block in blocks {
                while self.ed.is_placed(block) && self.folds_left > 0 && self.visit(block).is_some() {
                    self.folds_left -= 1;
                    worklist.touch(block);
                }
            }
        }
    }

    /// Erases the blocks that nothing reaches, and returns the place of each other in reverse postorder. A block that
    /// is a header no more may now fold.
    fn survey(&mut self, worklist: &mut Worklist) -> SecondaryMap<Block, u32> {
        let former = std::mem::take(&mut self.headers);
        let mut ranks = SecondaryMap::with_default(u32::MAX);
        ranks.resize(self.ed.block_count());
        for (block, rank) in reverse_postorder(self.ed).into_iter().zip(0..) {
            ranks[block] = rank;
            for next in self.ed.successors(block).filter(|&next| ranks[next] <= rank) {
                self.headers.insert(next);
            }
        }
        if self.ed.blocks().any(|block| ranks[block] == u32::MAX) {
            self.ed.remove_unreachable_blocks();
        }
        former.iter().filter(|&block| !self.is_header(block)).for_each(|block| worklist.touch(block));
        self.chained.clear();
        ranks
    }

    fn is_header(&self, block: Block) -> bool {
        self.headers.contains(block)
    }

    /// Notes that the edges into one block now go to another.
    fn pass_header(&mut self, from: Block, to: Block) {
        if self.is_header(from) {
            self.headers.insert(to);
        }
    }

    /// Whether it matters where threads that have gone different ways meet again.
    fn has_convergent_calls(&self) -> bool {
        *self.has_convergent_calls.get_or_init(|| self.ed.all_insts().any(|inst| self.ed.is_convergent(inst)))
    }

    /// Whether some of the ways into a block may go around it, with a copy of its branch. Around a header they would
    /// enter the loop in its middle, and around a join a GPU's lanes would not meet there.
    fn may_go_around(&self, block: Block) -> bool {
        let mut sources = self.ed.predecessors(block);
        let first = sources.next();
        sources.all(|from| Some(from) == first) || !self.is_header(block) && !self.has_convergent_calls()
    }

    fn visit(&mut self, block: Block) -> Option<()> {
        let whole = self.erase_if_unreached(block).or_else(|| self.fold_certain_branch(block));
        whole
            .or_else(|| self.merge_equal_phis(block))
            .or_else(|| self.cut_undefined_edges(block))
            .or_else(|| self.merge_with_predecessor(block))
            .or_else(|| self.sink_common_code(block))
            .or_else(|| self.select_for_phis(block))
            .or_else(|| self.visit_terminator(block, self.end(block)))
    }

    fn visit_terminator(&mut self, block: Block, end: Inst) -> Option<()> {
        match self.ed.opcode(end) {
            Opcode::Br if self.ed.operands(end).len() == 1 => self
                .bypass_chain(block)
                .or_else(|| self.compare_after_switch(block))
                .or_else(|| self.merge_landing_pads(block)),
            Opcode::Br if self.settings.folds_branches => self
                .fold_dispatch(block)
                .or_else(|| self.switch_for_compares(block))
                .or_else(|| self.fold_implied_branch(block))
                .or_else(|| self.merge_into_earlier_branch(block))
                .or_else(|| self.hoist_common_code(block))
                .or_else(|| self.speculate_side_block(block))
                .or_else(|| self.thread_known_edges(block))
                .or_else(|| self.merge_bare_branch(block))
                .or_else(|| self.merge_mirrored_branches(block))
                .or_else(|| self.merge_conditional_stores(block)),
            Opcode::Switch => self
                .fold_dispatch(block)
                .or_else(|| self.branch_for_selected_target(block))
                .or_else(|| require(self.settings.compares_ranges).and_then(|()| self.compare_for_range(block)))
                .or_else(|| self.select_for_switch(block))
                .or_else(|| self.branch_for_three_way_compare(block))
                .or_else(|| self.forward_switch_value(block))
                .or_else(|| self.look_up_switch(block))
                .or_else(|| self.pack_cases(block))
                .or_else(|| self.switch_on_bit_number(block))
                .or_else(|| self.hoist_common_code(block))
                .or_else(|| self.merge_equal_arms(block)),
            Opcode::IndirectBr => self.trim_indirect_branch(block).or_else(|| self.branch_for_selected_address(block)),
            Opcode::Unreachable => self.retreat_from_unreachable(block),
            Opcode::CleanupRet => self.join_cleanups(block).or_else(|| self.bypass_idle_cleanup(block)),
            Opcode::Resume => self.drop_idle_landing_pads(block),
            _ => None,
        }
    }

    /// The terminator of a block.
    #[inline]
    fn end(&self, block: Block) -> Inst {
        self.ed.terminator(block).expect("a finished block")
    }
}
