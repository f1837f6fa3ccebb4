//! `memcpyopt`: does without the temporaries that values are copied through.
//!
//! ```text
//! call void @llvm.memcpy(ptr %tmp, ptr %a, i64 16)        call void @llvm.memcpy(ptr %tmp, ptr %a, i64 16)
//! call void @llvm.memcpy(ptr %b, ptr %tmp, i64 16)   =>   call void @llvm.memcpy(ptr %b, ptr %a, i64 16)
//! ```
//!
//! [`forward`] makes a reader go to where the bytes came from, after which `dse` may erase the first copy. [`in_place`]
//! builds a value where it is going, and [`merge`] makes one alloca of two.
//!
//! Volatile copies stay, and neighbouring stores are not made into a `memset`.

mod forward;
mod in_place;
mod merge;

use rustc_hash::FxHashMap;
use truefold_analysis::memory::{Aliases, Location, MemorySsa, Region};
use truefold_ir::{Align, Alloca, Detail, Editor, Inst, Intrinsic, MdKind, Value, require};

/// The writes that are passed in search of where some bytes came from.
const BUDGET: u32 = 64;

struct Copies<'e, 'a> {
    editor: &'e mut Editor<'a>,
    memory: MemorySsa,
    aliases: Aliases,
    /// For a local, the `lifetime.end` that was last moved down. Memory SSA still has it in its old place.
    postponed_ends: FxHashMap<Value, Inst>,
}

/// A `memcpy` or a `memmove` that is not volatile.
#[derive(Clone, Copy)]
struct Transfer {
    call: Inst,
    to: Location,
    from: Location,
}

impl Transfer {
    fn of(editor: &Editor<'_>, call: Inst) -> Option<Self> {
        let is_transfer = matches!(editor.intrinsic_of(call), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE));
        require(is_transfer && !editor.is_erased(call) && !editor.is_volatile(call))?;
        let [to, from] =
            [Region::written_by(editor, call)?, Region::read_by(editor, call)?].map(|it| Location::new(editor, it));
        Some(Self { call, to, from })
    }

    fn source_align(&self, editor: &Editor<'_>) -> Align {
        editor.ctx.param_attrs(editor.call_attrs(editor.ctx, self.call)[0], 1).align().unwrap_or(Align::ONE)
    }
}

pub(super) fn run(editor: &mut Editor<'_>) {
    let copies = editor.may_call(Intrinsic::MEMCPY) || editor.may_call(Intrinsic::MEMMOVE);
    if !copies || editor.policy().has_asynchronous_exceptions() {
        return;
    }
    let dominators = editor.dominators();
    let insts = dominators.reverse_postorder().iter().flat_map(|&block| editor.insts(block));
    let calls: Vec<Inst> = insts.filter(|&inst| editor.opcode(inst).is_call()).collect();
    // The contents of a local that a `longjmp` returns to, or that a sanitizer watches, must stay its own.
    let may_merge = !editor.policy().is_memory_sanitized()
        && !calls.iter().any(|&call| editor.call_has(editor.ctx, call, truefold_ir::AttrKind::ReturnsTwice));
    let mut copies = Copies {
        memory: MemorySsa::new(editor),
        aliases: Aliases::default(),
        postponed_ends: FxHashMap::default(),
        editor,
    };
    for &call in &calls {
        match Transfer::of(copies.editor, call) {
            Some(transfer) => {
                _ = may_merge
                    .then(|| copies.build_in_place(transfer))
                    .flatten()
                    .or_else(|| copies.forward_to_transfer(transfer))
            }
            None if copies.editor.intrinsic_of(call).is_none() => copies.forward_to_arguments(call),
            None => {}
        }
    }
    for call in calls.into_iter().filter(|_| may_merge) {
        Transfer::of(editor, call).and_then(|transfer| merge::merge_allocas(editor, transfer));
    }
}

/// The alloca that a location is all of, if that is part of the frame.
fn whole_alloca(editor: &Editor<'_>, location: &Location) -> Option<(Inst, Alloca)> {
    let (inst, alloca) = static_alloca(editor, location.base)?;
    (location.offset == 0 && location.size == Some(editor.allocated_size(editor.ctx, inst)?)).then_some((inst, alloca))
}

fn static_alloca(editor: &Editor<'_>, pointer: Value) -> Option<(Inst, Alloca)> {
    let inst = pointer.as_inst().filter(|&inst| editor.parent(inst) == Some(editor.entry()))?;
    let Detail::Alloca(alloca) = editor.op(inst).detail else { return None };
    (!alloca.inalloca && !alloca.swifterror && editor.operand(inst, 0).is_const()).then_some((inst, alloca))
}

fn raise_align(editor: &mut Editor<'_>, (inst, alloca): (Inst, Alloca), align: Align) {
    editor
        .set_op(inst, editor.op(inst).with_detail(Detail::Alloca(Alloca { align: alloca.align.max(align), ..alloca })));
}

/// Drops what an access says of the memory around it, now that it goes to other memory.
fn drop_alias_metadata(editor: &mut Editor<'_>, access: Inst) {
    use MdKind as K;
    let stays = |kind, _| {
        !matches!(
            kind,
            K::TBAA
                | K::TBAA_STRUCT
                | K::ALIAS_SCOPE
                | K::NOALIAS
                | K::INVARIANT_GROUP
                | K::INVARIANT_LOAD
                | K::ACCESS_GROUP
        )
    };
    editor.set_attachments(access, editor.ctx.filter_attachments(editor.attachments(access), stays));
}
