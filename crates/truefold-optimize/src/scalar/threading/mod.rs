//! `jump-threading`: a path that decides a branch gets its own copy of the block, which does not branch.
//!
//! ```text
//! a:    br label %join                              a:    br label %yes
//! join: %c = phi i1 [true, %a], [%d, %b]      =>    join: br i1 %d, label %yes, label %no
//!       br i1 %c, label %yes, label %no
//! ```
//!
//! It copies small blocks only, and none that heads a loop or leads to a loop's head, which would give the loop a
//! second way in. On a GPU it does nothing, since lanes that part would meet later than they did.

mod decide;
mod selects;

use smallvec::SmallVec;
use truefold_ir::{Arch, Block, Editor, Inst, Opcode, Position, Value, require};
use truefold_transform::{CloneMap, can_split_edge, clone_insts, repair_ssa, split_predecessors};

use crate::size::{INSTRUCTION, cost_of};
use crate::{Level, Tuning};
use decide::Decisions;

/// How often the function is gone through. Each time, paths lead on to branches that the last one brought them to.
const MAX_ROUNDS: usize = 3;
/// The most instructions that a block may have, the free ones included.
const MAX_LENGTH: usize = 48;
/// The most edges into a block, and the most arms in a phi of its targets.
const MAX_EDGES: usize = 256;
/// The blocks that repairing SSA form may visit, for each block of the function.
const REPAIRS_PER_BLOCK: usize = 200;

pub(super) fn run(editor: &mut Editor<'_>, tuning: Tuning) {
    let triple = editor.ctx.triple();
    let has_lanes = triple.is_amdgpu()
        || matches!(triple.arch, Arch::Nvptx | Arch::Nvptx64 | Arch::Spirv | Arch::Spirv32 | Arch::Spirv64);
    if has_lanes || editor.next_block(editor.entry()).is_none() || editor.policy().has_asynchronous_exceptions() {
        return;
    }
    let limit = tuning.threshold("jump-threading", if tuning.level_of(editor) == Level::Oz { 3 } else { 6 }) as i32;
    let mut fuel = REPAIRS_PER_BLOCK * editor.blocks().count();
    for _ in 0..MAX_ROUNDS {
        let (dominators, mut is_header) = (editor.dominators(), vec![false; editor.block_count()]);
        let mut is_passed = is_header.clone();
        for &block in dominators.reverse_postorder() {
            is_passed[block.index()] = true;
            editor.successors(block).for_each(|to| is_header[to.index()] |= is_passed[to.index()]);
        }
        let is_header = |block: Block| is_header.get(block.index()) == Some(&true);
        let is_candidate = |&block: &Block| !is_header(block) && may_copy(editor, block, limit);
        let candidates: Vec<Block> = dominators.reverse_postorder().iter().copied().filter(is_candidate).collect();
        let (decisions, before) = (Decisions::new(editor, &candidates), editor.changes().len());
        for block in candidates {
            while fuel > 0 && thread_once(editor, block, &decisions, &is_header, &mut fuel).is_some() {}
        }
        if editor.changes().len() == before {
            break;
        }
        editor.remove_unreachable_blocks();
    }
    selects::choose_behind_branches(editor);
}

/// Whether a block ends in a test, is entered in several ways, and costs at most `limit` instructions without the test.
fn may_copy(editor: &Editor<'_>, block: Block, limit: i32) -> bool {
    let end = editor.terminator(block).expect("a finished block");
    let is_switch = editor.opcode(end) == Opcode::Switch;
    if !is_switch && editor.conditional_branch(end).is_none() || editor.edge_count(block) <= 1 {
        return false;
    }
    let goes_with_test = |inst: Inst| inst == end || editor.single_user(inst) == Some(end);
    let cost = |inst| if goes_with_test(inst) { 0 } else { cost_of(editor.ctx, editor, inst).min(4 * INSTRUCTION) };
    editor.insts(block).nth(MAX_LENGTH).is_none()
        && editor.edge_count(block) <= MAX_EDGES
        && editor.insts(block).map(cost).sum::<i32>() <= INSTRUCTION * limit * (1 + i32::from(is_switch))
        && editor.insts(block).all(|inst| editor.may_duplicate(inst) && !editor.opcode(inst).is_pad())
}

/// Leads past a block all the edges that it would send to one target.
fn thread_once(
    editor: &mut Editor<'_>,
    block: Block,
    decisions: &Decisions,
    is_header: &impl Fn(Block) -> bool,
    fuel: &mut usize,
) -> Option<()> {
    require(editor.jump_target(editor.terminator(block)?).is_none())?;
    let mut sources: SmallVec<[Block; 8]> = editor.predecessors(block).take(MAX_EDGES + 1).collect();
    require(sources.len() <= MAX_EDGES)?;
    sources.sort_unstable_by_key(|from| from.index());
    sources.dedup();
    let targets: SmallVec<[Option<Block>; 8]> =
        sources.iter().map(|&from| decisions.target(editor, from, block)).collect();
    if let Some(only) = targets.first()?.filter(|&first| targets.iter().all(|&target| target == Some(first))) {
        editor.jump_instead(block, only);
        return None;
    }
    let is_open =
        |to: Block| !is_header(to) && editor.phis(to).next().is_none_or(|phi| editor.incoming(phi).len() <= MAX_EDGES);
    let ways = || {
        sources
            .iter()
            .zip(&targets)
            .filter_map(|(&from, &to)| Some((from, to?)))
            .filter(|&(from, _)| can_split_edge(editor, from, block))
    };
    let (_, target) = ways().find(|&(_, to)| is_open(to))?;
    let chosen: SmallVec<[Block; 8]> = ways().filter(|&(_, to)| to == target).map(|(from, _)| from).collect();
    *fuel = fuel.saturating_sub(sources.len() + thread(editor, &chosen, block, target));
    Some(())
}

/// Returns the work that it took, in blocks.
fn thread(editor: &mut Editor<'_>, sources: &[Block], block: Block, target: Block) -> usize {
    let copy = split_predecessors(editor, block, sources, ".thread");
    let (end, jump) = (editor.terminator(block), editor.terminator(copy).expect("a finished block"));
    let (items, mut map): (SmallVec<[Inst; 16]>, _) =
        (editor.items(block).filter(|&it| Some(it) != end).collect(), CloneMap::default());
    editor.phis(block).for_each(|phi| map.insert(phi, editor.incoming_from(phi, copy).expect("an arm for each edge")));
    clone_insts(editor, &items, Position::Before(jump), &mut map);
    for phi in editor.phis(target).collect::<SmallVec<[Inst; 8]>>() {
        editor.add_incoming(phi, map.value(editor.incoming_from(phi, block).expect("an arm for each edge")), copy);
    }
    editor.remove_arms(copy, block);
    editor.retarget(copy, block, target);
    editor.set_location(jump, end.and_then(|end| editor.location(end)));
    let work = items.iter().map(|&item| repair_ssa(editor, item, &[(copy, map.value(item))])).sum();
    // Constants in place of phis make the next branch's case plain to see.
    for inst in editor.insts(copy).collect::<SmallVec<[Inst; 16]>>() {
        if let Some(constant) =
            crate::constants::evaluate(editor.ctx, (editor, editor.function_attrs()), inst, |_| None)
        {
            editor.replace(inst, Value::from(constant));
        }
    }
    editor.insts(copy).collect::<SmallVec<[Inst; 16]>>().into_iter().rev().for_each(|inst| editor.erase_if_dead(inst));
    work
}
