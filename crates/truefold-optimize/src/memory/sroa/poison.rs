//! Memory holds poison byte by byte, and a value holds it lane by lane. A copy must not spread it.
//!
//! ```text
//! memcpy(%local, %p, 8)            %v = load i64, ptr %p      ; wrong: one byte of poison in %p
//! memcpy(%q, %local, 8)     =/=>   store i64 %v, ptr %q       ; would spoil all of %q
//! ```
//!
//! Such a local waits, since cutting the locals on the other side turns its copies into loads and stores. If they remain,
//! or there are no such locals, its bytes are loaded as `<8 x i8>`, and frozen before they become anything else.
//! A pointer cannot be made of bytes, and so stays in memory.

use truefold_ir::{Arch, Editor, Opcode, Type, require};

use super::bits::{can_convert, has_finer_lanes, is_single_value};
use super::origin::copies_in_mixed_bytes;
use super::partition::Partition;
use super::shape::Shape;
use super::slices::{Slice, accessed_type, accesses_through};
use crate::vector::has_vector_unit;

/// The most bytes that are loaded as one vector.
const MAX_BYTES: u64 = 64;
/// The instructions, and the uses of a partition, among which the last write before a read is looked for.
const NEARBY: usize = 24;

/// Whether turning the uses of a partition into loads and stores of this type could spread poison. One that
/// `may_wait` does so for a local that it is copied from, which may give it a better type.
pub(super) fn may_spread(editor: &Editor<'_>, partition: &Partition, ty: Type, shape: Shape, may_wait: bool) -> bool {
    // A store that is made into a value of the part's type is frozen, or has lanes of its own.
    let stays_a_store = |slice: &Slice| {
        let converts = slice.ty.is_some_and(|it| can_convert(editor.ctx, it, ty));
        let is_whole = partition.is_covered_by(slice);
        shape == Shape::Plain && slice.may_write() && !(is_whole && (converts || slice.is_bulk()))
    };
    let mixes = |slice: &Slice| {
        copies_in_mixed_bytes(editor, partition, slice, !may_wait)
            || stays_a_store(slice) && is_finer(editor, partition, slice, ty)
    };
    let is_patched = || shape != Shape::Vector && partition.is_written_in_pieces();
    let is_read_mixed = || {
        let is_fresh = |slice: &Slice| shape != Shape::Plain && follows_whole_store(editor, partition, slice);
        fine_reads(editor, partition, ty).any(|slice| !is_fresh(slice))
    };
    is_single_value(ty) && partition.slices.iter().any(mixes) && (is_patched() || is_read_mixed())
}

/// Whether the last write before a read is a store to the whole partition, close by in the same block.
fn follows_whole_store(editor: &Editor<'_>, partition: &Partition, read: &Slice) -> bool {
    let write_by = |inst| partition.slices.iter().find(|slice| slice.used.user == inst && slice.writes());
    partition.slices.len() <= NEARBY
        && editor
            .insts_before(read.used.user)
            .take(NEARBY)
            .find_map(write_by)
            .is_some_and(|write| write.opcode == Opcode::Store && partition.is_covered_by(write))
}

/// How a partition whose poison [may spread](may_spread) can leave memory all the same.
pub(super) fn by_bytes(editor: &Editor<'_>, partition: &Partition, ty: Type, shape: Shape) -> Option<(Type, Shape)> {
    let (ctx, size) = (editor.ctx, partition.size());
    // Other targets would move each byte alone, which is slower than the stack.
    let pays = has_vector_unit(editor) || matches!(ctx.triple().arch, Arch::AmdGcn | Arch::Nvptx | Arch::Unknown);
    require(pays && editor.policy().may_use_vectors() && size <= MAX_BYTES)?;
    let passes_whole = |slice: &Slice| slice.is_bulk() && slice.divisible && partition.is_covered_by(slice);
    if partition.slices.iter().all(passes_whole) {
        return Some((ctx.vector_type(Type::I8, size as u32), Shape::Vector));
    }
    require(shape != Shape::Plain && !ctx.scalar_type(ty).is_ptr() && !editor.policy().tracks_uninitialized())?;
    Some((ty, shape))
}

/// The readers that would notice if poison spread within one lane of this type.
pub(super) fn fine_reads<'p>(
    editor: &Editor<'_>,
    partition: &'p Partition,
    ty: Type,
) -> impl Iterator<Item = &'p Slice> {
    partition.slices.iter().filter(move |slice| !slice.writes() && is_finer(editor, partition, slice, ty))
}

/// Whether a use tells the bytes of one lane of this type apart.
fn is_finer(editor: &Editor<'_>, partition: &Partition, slice: &Slice, ty: Type) -> bool {
    let user = slice.used.user;
    let has_finer = |used: Option<Type>| used.is_some_and(|used| has_finer_lanes(editor.ctx, used, ty));
    let is_whole = partition.is_covered_by(slice);
    match slice.opcode {
        Opcode::Load | Opcode::Store => has_finer(slice.ty) && !(is_whole && slice.ty.is_some_and(Type::is_int)),
        // What a fill writes is all poison or none.
        Opcode::Call if is_whole && !slice.is_copy(editor) => false,
        Opcode::Call => has_finer_lanes(editor.ctx, Type::I8, ty),
        _ => accesses_through(editor, user)
            .is_none_or(|accesses| accesses.iter().any(|&it| has_finer(accessed_type(editor, it)))),
    }
}
