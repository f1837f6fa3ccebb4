//! Two allocas become one where a copy joins them, as a register allocator coalesces a move. LLVM calls this
//! the stack move optimization.
//!
//! ```text
//! call void @fill(ptr %a)
//! memcpy(%b, %a)             =>   call void @fill(ptr %a)
//! call void @use(ptr %b)          call void @use(ptr %a)
//! ```
//!
//! That is right if neither escapes, and neither is written while the other holds what is yet to be read.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_analysis::memory::{PointerUse, walk_uses};
use truefold_ir::{AttrKind, Block, Editor, Inst, Opcode, Position, require};

use super::{Transfer, drop_alias_metadata, raise_align, whole_alloca};

const MAX_USES: usize = 64;
/// The most blocks that an alloca may be live in.
const MAX_BLOCKS: usize = 512;

/// What an instruction does to an alloca.
#[derive(Clone, Copy)]
struct AllocaUse {
    inst: Inst,
    reads: bool,
    writes: bool,
    /// Nothing of the earlier contents is left.
    ends: bool,
}

/// Where an alloca's contents are yet to be read.
struct Liveness {
    uses: SmallVec<[AllocaUse; 16]>,
    live_out: FxHashSet<Block>,
    is_live_at_entry: bool,
}

pub(super) fn merge_allocas(editor: &mut Editor<'_>, transfer: Transfer) -> Option<()> {
    let (kept, dropped) = (whole_alloca(editor, &transfer.from)?, whole_alloca(editor, &transfer.to)?);
    require(kept.0 != dropped.0 && editor.ty(kept.0) == editor.ty(dropped.0))?;
    let (source, destination) =
        (Liveness::of(editor, kept.0, None)?, Liveness::of(editor, dropped.0, Some(transfer.call))?);
    let is_marker = |inst| editor.is_lifetime_marker(editor.ctx, inst);
    let interferes = |writer: &Liveness, other: &Liveness| {
        let mut writes = writer.uses.iter().filter(|used| used.writes && used.inst != transfer.call);
        writes.any(|write| other.is_live_after(editor, write.inst) || other.uses.iter().any(|it| it.inst == write.inst))
    };
    // The destination must never be read before the copy, where it would have been `undef`.
    let is_read_early = destination.is_live_at_entry
        || destination.uses.iter().any(|it| is_marker(it.inst) && destination.is_live_after(editor, it.inst));
    require(!is_read_early && !interferes(&source, &destination) && !interferes(&destination, &source))?;

    for AllocaUse { inst, .. } in source.uses.into_iter().chain(destination.uses) {
        if inst == transfer.call || editor.is_lifetime_marker(editor.ctx, inst) {
            editor.erase(inst)
        } else {
            drop_alias_metadata(editor, inst)
        }
    }
    raise_align(editor, kept, dropped.1.align);
    editor.move_to(kept.0, Position::Start(editor.entry()));
    editor.replace_uses(dropped.0, kept.0);
    editor.erase(dropped.0);
    Some(())
}

impl Liveness {
    /// `None` if the alloca escapes or its address matters. `filler` writes all of it.
    fn of(editor: &Editor<'_>, alloca: Inst, filler: Option<Inst>) -> Option<Self> {
        let (ctx, mut uses) = (editor.ctx, SmallVec::new());
        let flow = walk_uses(editor, alloca.into(), |inst, how| {
            let ends = editor.is_lifetime_marker(ctx, inst) || Some(inst) == filler;
            let (reads, writes) = match how {
                _ if uses.len() == MAX_USES => return ControlFlow::Break(()),
                PointerUse::Access => (editor.opcode(inst) != Opcode::Store, editor.opcode(inst) != Opcode::Load),
                PointerUse::Argument(_) if ends => (false, false),
                PointerUse::Argument(at) => {
                    let has = |kind| editor.param_has(ctx, inst, at, kind);
                    (
                        !has(AttrKind::WriteOnly),
                        editor.may_write(ctx, inst) && !has(AttrKind::ReadOnly) && !has(AttrKind::ByVal),
                    )
                }
                _ => return ControlFlow::Break(()),
            };
            uses.push(AllocaUse { inst, reads, writes, ends });
            ControlFlow::Continue(())
        });
        require(flow.is_continue())?;
        let mut liveness = Self { uses, live_out: FxHashSet::default(), is_live_at_entry: false };
        let blocks = liveness.uses.iter().map(|used| editor.block_of(used.inst));
        let mut pending: Vec<Block> =
            blocks.filter(|&block| liveness.is_read_next(editor, block, None) == Some(true)).collect();
        while let Some(block) = pending.pop() {
            liveness.is_live_at_entry |= block == editor.entry();
            for from in editor.predecessors(block) {
                if liveness.live_out.insert(from) && liveness.is_read_next(editor, from, None).is_none() {
                    pending.push(from);
                }
                require(liveness.live_out.len() <= MAX_BLOCKS)?;
            }
        }
        Some(liveness)
    }

    /// Whether the first read or end in a block, after some instruction or from its start, is a read.
    fn is_read_next(&self, editor: &Editor<'_>, block: Block, after: Option<Inst>) -> Option<bool> {
        let is_later =
            |inst| editor.block_of(inst) == block && after.is_none_or(|after| editor.comes_before(after, inst));
        let reads_and_kills = self.uses.iter().filter(|used| (used.reads || used.ends) && is_later(used.inst));
        reads_and_kills.reduce(|a, b| if editor.comes_before(a.inst, b.inst) { a } else { b }).map(|used| used.reads)
    }

    fn is_live_after(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        let block = editor.block_of(inst);
        self.is_read_next(editor, block, Some(inst)).unwrap_or_else(|| self.live_out.contains(&block))
    }
}
