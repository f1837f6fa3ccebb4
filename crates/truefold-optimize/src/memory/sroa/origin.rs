//! Whether the bytes that a copy brings may be partly poison.
//!
//! They are not if they come from a constant, or from locals that are only written whole, however those copy to each other.

use std::ops::Range;

use smallvec::SmallVec;
use truefold_analysis::memory::constant_offset;
use truefold_ir::{Editor, Inst, Opcode, Value, fold, require};

use super::partition::Partition;
use super::slices::{Slice, Usage};
use super::transfer::SOURCE;

/// The bytes of the largest constant that is searched for poison.
const MAX_CONSTANT: u64 = 1024;
/// The most locals that are followed, and the most uses of each.
const MAX_LOCALS: usize = 8;
const MAX_USES: usize = 64;

/// Whether a slice is the target of a copy that may bring its share of the partition both poison and other bytes.
/// A local source counts as such unless the search `follows_locals`.
pub(super) fn copies_in_mixed_bytes(
    editor: &Editor<'_>,
    partition: &Partition,
    slice: &Slice,
    follows_locals: bool,
) -> bool {
    let bytes = slice.start.max(partition.start)..slice.end.min(partition.end);
    slice.writes()
        && slice.is_copy(editor)
        && Search { editor, follows_locals, seen: SmallVec::new() }.written_by(slice, bytes).is_none()
}

/// A method gives `None` unless the bytes are sure to be all poison or none.
struct Search<'e, 'a> {
    editor: &'e Editor<'a>,
    follows_locals: bool,
    /// Each local that has been met, with the offset of the bytes in it.
    seen: SmallVec<[(Inst, u64); MAX_LOCALS]>,
}

impl Search<'_, '_> {
    fn written_by(&mut self, write: &Slice, bytes: Range<u64>) -> Option<()> {
        let (editor, user) = (self.editor, write.used.user);
        require(write.writes() && write.start <= bytes.start && bytes.end <= write.end)?;
        if let Some(ty) = write.ty {
            return require(ty.is_int() || ty.is_float() || ty.is_ptr());
        }
        // Any other bulk operation may be shorter than its slice.
        require(write.divisible)?;
        if !write.is_copy(editor) {
            return Some(());
        }
        let (object, offset) = constant_offset(editor, editor.operand(user, SOURCE));
        let start = u64::try_from(offset).ok()?.checked_add(bytes.start - write.start)?;
        match editor.defined_by(object, Opcode::Alloca) {
            Some(local) => self.in_local(local, start..start.checked_add(bytes.end - bytes.start)?),
            None => self.in_constant(object),
        }
    }

    fn in_local(&mut self, local: Inst, bytes: Range<u64>) -> Option<()> {
        if self.seen.contains(&(local, bytes.start)) {
            return Some(());
        }
        require(self.follows_locals && self.seen.len() < MAX_LOCALS)?;
        self.seen.push((local, bytes.start));
        let editor = self.editor;
        let usage = Usage::within(editor, local, editor.allocated_size(editor.ctx, local)?, MAX_USES)?;
        let reaches = |slice: &&Slice| slice.may_write() && slice.start < bytes.end && bytes.start < slice.end;
        usage.slices.iter().filter(reaches).try_for_each(|write| self.written_by(write, bytes.clone()))
    }

    fn in_constant(&self, object: Value) -> Option<()> {
        let ctx = self.editor.ctx;
        let contents = fold::constant_initializer(ctx, ctx.as_global(object)?)?;
        require(ctx.alloc_size(ctx.const_type(contents))? <= MAX_CONSTANT)?;
        require(!ctx.any_part(contents, |part| ctx.may_be_poison_itself(part)))
    }
}
