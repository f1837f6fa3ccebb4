//! `licm`: computes before a loop what is the same in each iteration.
//!
//! ```text
//! loop: %n = load i32, ptr %length          preheader: %n = load i32, ptr %length
//!       %last = add i32 %n, -1         =>              %last = add i32 %n, -1
//! ```
//!
//! An instruction moves if it cannot trap, or if the first iteration is sure to reach it. One that reads memory moves
//! only if nothing in the loop may write there. What the loop both reads and writes is left to [`super::promote`].
//! Cheap code on a rare path of a large loop stays: its result would hold a register, or be spilled, for little gain.

use smallvec::SmallVec;
use truefold_analysis::memory::{Aliases, Region, is_speculatable};
use truefold_ir::{Block, Editor, Inst, MdKind, MemoryKind, Opcode, Position, Type, require};

use super::promote::promote;
use super::shared::{Certain, Effects, LoopView, each_loop, is_note};

/// A loop with no more blocks has registers to spare, and may yet become straight code.
const FEW_BLOCKS: usize = 8;
/// How many dominators of a block are asked how rarely it runs.
const MAX_CLIMB: usize = 32;
/// How many instructions before a hoisted load are searched for its like.
const MAX_LOOK_BACK: usize = 24;

pub(super) fn run(editor: &mut Editor<'_>, may_speculate: bool) {
    let mut aliases = Aliases::default();
    each_loop(editor, |editor, view| {
        require(!view.hints(editor).has("llvm.licm.disable"))?;
        let mut motion = Motion { view, aliases: &mut aliases, effects: None, certain: None, may_speculate };
        motion.hoist(editor, view.blocks())?;
        // Promotion may make more invariant, such as the address behind a pointer that it was feared to overwrite.
        view.comes_again = promote(editor, &mut motion);
        Some(())
    });
}

/// Hoists what a loop's header is sure to load in each iteration, such as the bound that it tests.
pub(super) fn hoist_from_header(editor: &mut Editor<'_>, view: &LoopView, aliases: &mut Aliases) {
    let loads = editor.insts(view.header).any(|inst| editor.opcode(inst) == Opcode::Load);
    if loads && !view.hints(editor).has("llvm.licm.disable") {
        Motion { view, aliases, effects: None, certain: None, may_speculate: false }.hoist(editor, &[view.header]);
    }
}

/// One loop, and what has been found out about it so far.
pub(super) struct Motion<'m> {
    pub view: &'m LoopView,
    aliases: &'m mut Aliases,
    effects: Option<Effects>,
    certain: Option<Certain>,
    pub may_speculate: bool,
}

impl Motion<'_> {
    pub fn memory(&mut self, editor: &Editor<'_>) -> (&mut Effects, &mut Aliases) {
        (self.effects.get_or_insert_with(|| Effects::new(editor, self.view)), self.aliases)
    }

    pub fn is_certain(&mut self, editor: &Editor<'_>, inst: Inst) -> bool {
        self.certain.get_or_insert_with(|| Certain::new(editor, self.view)).includes(editor, inst)
    }

    fn hoist(&mut self, editor: &mut Editor<'_>, blocks: &[Block]) -> Option<()> {
        let (view, mut entrance) = (self.view, None);
        // What could leave an inner loop has done so.
        for &block in blocks.iter().filter(|&&block| view.forest.innermost(block) == Some(view.this)) {
            let (mut next, mut is_rare) = (editor.first_non_phi(block), None);
            while let Some(inst) = next {
                next = editor.insts_after(inst).next();
                if !editor.operands(inst).iter().all(|&operand| view.is_invariant(editor, operand))
                    || !is_movable(editor, inst)
                    || is_cheap(editor, inst) && *is_rare.get_or_insert_with(|| self.is_rare(editor, block))
                {
                    continue;
                }
                let is_plain = editor.opcode(inst).is_pure() && !editor.opcode(inst).is_int_division();
                let is_certain = !(is_plain && self.may_speculate) && self.is_certain(editor, inst);
                if !(is_certain || self.may_speculate && is_speculatable(editor, inst)) || self.may_vary(editor, inst) {
                    continue;
                }
                let at = entrance.or_else(|| view.make_entrance(editor))?;
                entrance = Some(at);
                editor.move_to(inst, Position::Before(at));
                if is_certain {
                    let tags = self.memory(editor).0.lasting_tags(editor, editor.attachments(inst));
                    editor.set_attachments(inst, tags);
                    editor.set_location(inst, editor.ctx.without_line(editor.location(inst)));
                } else {
                    editor.speculate(inst);
                }
                if let Some(earlier) = self.same_load_above(editor, inst) {
                    editor.stand_in(earlier, inst);
                    editor.replace(inst, earlier);
                }
            }
        }
        Some(())
    }

    /// A load shortly before one that has been hoisted, and with the same value. The guard of a loop has often read
    /// the length that its bounds checks read, and `indvars` must see that they are one.
    fn same_load_above(&mut self, editor: &Editor<'_>, load: Inst) -> Option<Inst> {
        let is_plain_load = |inst| {
            editor.opcode(inst) == Opcode::Load && editor.op(inst).access().is_some_and(|access| access.is_plain())
        };
        let region = is_plain_load(load).then(|| Region::of(editor, load))??;
        let above = |&inst: &Inst| {
            editor
                .insts_before(inst)
                .next()
                .or_else(|| editor.terminator(editor.single_predecessor(editor.block_of(inst))?))
        };
        for inst in std::iter::successors(above(&load), above).take(MAX_LOOK_BACK) {
            if is_plain_load(inst) && editor.address(inst) == Some(region.address) && editor.ty(inst) == editor.ty(load)
            {
                return Some(inst);
            }
            require(!self.aliases.may_clobber(editor, inst, region))?;
        }
        None
    }

    /// Whether a block of a large loop lies behind two branches, or a switch, that could each stay in the loop another way.
    fn is_rare(&self, editor: &Editor<'_>, block: Block) -> bool {
        let view = self.view;
        let above = |&block: &Block| view.dominators.immediate(block).filter(|_| block != view.header);
        let other_ways = |block: Block| {
            let from = editor.single_predecessor(block).filter(|&from| view.forest.innermost(from) == Some(view.this));
            from.map_or(0, |from| {
                editor.successors(from).filter(|&to| to != block && view.contains(to)).take(2).count()
            })
        };
        view.blocks().len() > FEW_BLOCKS
            && std::iter::successors(Some(block), above).take(MAX_CLIMB).map(other_ways).sum::<usize>() >= 2
    }

    /// Whether the loop may change memory that an instruction reads.
    fn may_vary(&mut self, editor: &Editor<'_>, inst: Inst) -> bool {
        let (ctx, tags) = (editor.ctx, editor.attachments(inst));
        let regions: SmallVec<[Region; 2]> = match editor.opcode(inst) {
            _ if !editor.may_read(ctx, inst) => return false,
            Opcode::Load if ctx.attachment(tags, MdKind::INVARIANT_LOAD).is_some() => return false,
            Opcode::Load => Region::of(editor, inst).into_iter().collect(),
            _ if editor.call_effects(ctx, inst).touches_only(MemoryKind::Argument)
                && editor.arguments(inst).iter().all(|&it| !editor.ty(it).is_vector()) =>
            {
                let pointers = editor.arguments(inst).iter().filter(|&&it| editor.ty(it).is_ptr());
                pointers.map(|&address| Region { address, size: None, tags }).collect()
            }
            _ => return !self.memory(editor).0.writers.is_empty(),
        };
        let (effects, aliases) = self.memory(editor);
        regions.into_iter().any(|region| effects.may_write(editor, aliases, region, &[]))
    }
}

/// Whether doing an instruction again costs about as much as fetching its result from the stack.
fn is_cheap(editor: &Editor<'_>, inst: Inst) -> bool {
    let opcode = editor.opcode(inst);
    !opcode.is_int_division() && !opcode.is_float_binary() && opcode != Opcode::Call
}

/// Whether an instruction does nothing but compute its result, from its operands and perhaps from memory.
fn is_movable(editor: &Editor<'_>, inst: Inst) -> bool {
    match editor.opcode(inst) {
        Opcode::Load => editor.op(inst).access().is_some_and(|access| access.is_unordered()),
        Opcode::Call => {
            !editor.has_side_effects(editor.ctx, inst)
                && !editor.is_convergent(inst)
                && !is_note(editor, inst)
                && !matches!(editor.ty(inst), Type::TOKEN | Type::VOID)
                // Wrapped metadata may name a value of the loop.
                && editor.arguments(inst).iter().all(|&it| editor.defined_by(it, Opcode::LocalMetadata).is_none())
        }
        opcode => opcode.is_pure() && editor.ty(inst) != Type::TOKEN,
    }
}
