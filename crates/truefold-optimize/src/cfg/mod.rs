//! `simplifycfg`: sweeps over the blocks, trying a list of local folds on each, until none fires.
//!
//! A fold returns `None` if it has changed nothing. It may leave blocks that nothing reaches, but keeps every phi in
//! step with the edges into its block.

mod blocks;
mod branches;
mod chains;
mod cost;
mod dispatch;
mod edges;
mod exits;
mod hoist;
mod implied;
mod lookup;
mod settings;
mod sink;
mod speculate;
mod switches;
mod table;
mod thread;
mod undefined;
mod unwind;

use truefold_ir::{AttrKind, Block, Context, Editor, Inst, Opcode, reverse_postorder};

pub(crate) use settings::Settings;

/// Work that any function may take, in operands visited, and what each of its instructions adds.
const BASE_FUEL: usize = 1 << 24;
const FUEL_PER_INST: usize = 128;
/// A block whose neighbourhood has no more operands than this is visited even when the fuel is spent.
const LIGHT: usize = 256;

struct Cfg<'e, 'a> {
    ctx: &'a Context,
    ed: &'e mut Editor<'a>,
    settings: Settings,
    /// By block, whether a loop came back to it when the sweeps began.
    is_header: Vec<bool>,
    /// Bounds the sweeps, and the visits near wide phis and switches, so that the time is linear.
    fuel: usize,
}

pub(super) fn run(ed: &mut Editor<'_>, mut settings: Settings) {
    let ctx = ed.ctx;
    if ctx.fn_attrs(ed.function_attrs()).has(AttrKind::OptForFuzzing) {
        (settings.speculates, settings.folds_branches) = (false, false);
    }
    let fuel = BASE_FUEL + FUEL_PER_INST * ed.slot_count();
    let mut cfg = Cfg { ctx, ed, settings, is_header: Vec::new(), fuel };
    cfg.cut_dead_ends();
    cfg.merge_exits();
    loop {
        let changed = cfg.sweep_until_stable() | cfg.drop_impossible_cases();
        if changed == Changed::No {
            break;
        }
        let before = cfg.ed.changes().len();
        cfg.cut_dead_ends();
        cfg.spend(cfg.ed.slot_count());
        if cfg.fuel == 0 || changed == Changed::Settled && cfg.ed.changes().len() == before {
            break;
        }
    }
}

/// What a phase did.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Changed {
    No,
    /// It changed the function, and no local fold fires now.
    Settled,
    Unsettled,
}

impl std::ops::BitOr for Changed {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.max(other)
    }
}

impl Cfg<'_, '_> {
    fn sweep_until_stable(&mut self) -> Changed {
        self.find_headers();
        let mut changed = Changed::No;
        let mut blocks = Vec::with_capacity(self.ed.block_count());
        loop {
            let before = self.ed.changes().len();
            blocks.extend(self.ed.blocks());
            for block in blocks.drain(..) {
                while self.ed.is_placed(block) && self.can_afford(block) && self.visit(block).is_some() {
                    if self.fuel == 0 {
                        break;
                    }
                }
            }
            if self.ed.changes().len() == before {
                return changed;
            }
            changed = Changed::Settled;
            if self.fuel == 0 {
                return changed;
            }
        }
    }

    fn find_headers(&mut self) {
        let mut is_passed = vec![false; self.ed.block_count()];
        self.is_header = is_passed.clone();
        for block in reverse_postorder(self.ed) {
            is_passed[block.index()] = true;
            self.ed.successors(block).for_each(|next| self.is_header[next.index()] |= is_passed[next.index()]);
        }
    }

    fn is_header(&self, block: Block) -> bool {
        self.is_header.get(block.index()) == Some(&true)
    }

    fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work);
    }

    /// Pays for a visit, which may scan the phis and the terminators around a block.
    fn can_afford(&mut self, block: Block) -> bool {
        let (ed, limit) = (&*self.ed, self.fuel.max(LIGHT));
        let phis = ed.successors(block).chain([block]).flat_map(|next| ed.phis(next));
        let nearby = ed.users(block).chain(ed.terminator(block)).chain(phis);
        let work = nearby
            .map(|inst| ed.operands(inst).len())
            .try_fold(1, |sum, len| Some(sum + len).filter(|&sum| sum <= limit));
        self.spend(work.unwrap_or(limit));
        work.is_some()
    }

    fn visit(&mut self, block: Block) -> Option<()> {
        let whole = self.erase_if_unreached(block).or_else(|| self.fold_certain_branch(block));
        whole
            .or_else(|| self.merge_equal_phis(block))
            .or_else(|| self.cut_undefined_edge(block))
            .or_else(|| self.merge_with_predecessor(block))
            .or_else(|| self.sink_common_code(block))
            .or_else(|| self.select_for_phis(block))
            .or_else(|| self.visit_terminator(block, self.end(block)))
    }

    fn visit_terminator(&mut self, block: Block, end: Inst) -> Option<()> {
        match self.ed.opcode(end) {
            Opcode::Br if self.ed.operands(end).len() == 1 => self
                .bypass_empty_block(block)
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
                .or_else(|| self.merge_mirrored_branches(block)),
            Opcode::Switch => self
                .fold_dispatch(block)
                .or_else(|| self.branch_for_selected_target(block))
                .or_else(|| self.compare_for_range(block))
                .or_else(|| self.select_for_switch(block))
                .or_else(|| self.branch_for_three_way_compare(block))
                .or_else(|| self.forward_switch_value(block))
                .or_else(|| self.look_up_switch(block))
                .or_else(|| self.pack_cases(block))
                .or_else(|| self.hoist_common_code(block))
                .or_else(|| self.merge_equal_arms(block)),
            Opcode::IndirectBr => self.trim_indirect_branch(block).or_else(|| self.branch_for_selected_target(block)),
            Opcode::Unreachable => self.retreat_from_unreachable(block),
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

/// Lets a fold give up with `?` unless something holds.
#[inline]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
