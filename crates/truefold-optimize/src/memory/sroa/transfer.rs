//! Cutting a `memset`, a `memcpy` or a `memmove` to the bytes of one part.

use std::ops::Range;

use truefold_analysis::memory::underlying_object;
use truefold_ir::{Access, Align, AttrKind, Editor, Inst, Opcode, Place, Position, Type, TypeKind, Value, require};
use truefold_transform::piece_tags;

use super::bits::{fill, is_single_value};
use super::rewrite::{Part, Rewriter, advance};
use super::shape::{Shape, can_be_filled};
use super::slices::Slice;

/// The operands of a bulk operation.
pub(super) const TARGET: usize = 1;
pub(super) const SOURCE: usize = 2;
const LENGTH: usize = 3;

/// Says whether only loads and stores of the whole part take the place of the slice.
pub(super) fn rewrite(
    rewriter: &mut Rewriter,
    editor: &mut Editor<'_>,
    part: &Part,
    slice: &Slice,
    bytes: Range<u64>,
) -> bool {
    let (ctx, call, side) = (editor.ctx, slice.used.user, slice.used.position);
    let (size, skipped) = (bytes.end - bytes.start, part.start + bytes.start - slice.start);
    let is_copy = slice.is_copy(editor);
    let works_whole = slice.divisible
        && part.shape != Shape::Memory
        && (part.shape != Shape::Plain
            || size == part.size()
                && (is_single_value(part.ty) || matches!(ctx.type_kind(part.ty), TypeKind::Target(_)))
                && ctx.size_in_bits(part.ty) == Some(size * 8)
                && (is_copy || can_be_filled(ctx, part.ty) && has_legal_lanes(editor, part)));
    if !slice.divisible || !works_whole && part.alloca == rewriter.old && skipped == 0 && slice.end <= part.end {
        if slice.divisible {
            // What lies beyond the alloca cannot be touched.
            editor.set_operand(call, LENGTH, ctx.small_int(editor.ty(editor.operand(call, LENGTH)), size as i64));
        }
        redirect(editor, call, side, part, bytes.start);
        return false;
    }
    rewriter.replaced.push(call);
    let other_side = TARGET + SOURCE - side;
    let other = is_copy.then(|| {
        let pointer = editor.operand(call, other_side);
        if works_whole || size < slice.end - slice.start {
            rewriter.copied_with.extend(other_local(editor, slice));
        }
        let attrs = editor.call_attrs(ctx, call)[0];
        let align = ctx.param_attrs(attrs, other_side - 1).align().unwrap_or(Align::ONE).at_offset(skipped);
        (advance(&mut editor.before(call), pointer, skipped), align)
    });
    let tags = piece_tags(editor, call, skipped..skipped + size, !works_whole);
    if !works_whole {
        let piece = editor.insert_copy(Position::Before(call), call);
        editor.set_attachments(piece, tags);
        editor.set_operand(piece, LENGTH, ctx.small_int(editor.ty(editor.operand(call, LENGTH)), size as i64));
        redirect(editor, piece, side, part, bytes.start);
        other.into_iter().for_each(|(address, align)| set_pointer(editor, piece, other_side, address, align));
        return false;
    }
    let (ty, byte) = (part.natural_type(editor, &bytes), editor.operand(call, SOURCE));
    let builder = &mut editor.before(call);
    let (source, target) = if side == SOURCE { (None, other) } else { (other, None) };
    let value = match source {
        _ if !is_copy => fill(builder, byte, ty),
        None => part.read(builder, bytes.clone(), ty),
        Some((address, align)) => {
            let is_bytewise = part.loads_bytes && size > 1 && ctx.scalar_type(ty) != Type::I8;
            let loaded = if is_bytewise { ctx.vector_type(Type::I8, size as u32) } else { ty };
            let load = builder.load(loaded, address, Access::plain(align));
            builder.editor.set_attachments(load, tags);
            if is_bytewise { builder.freeze(load) } else { load.into() }
        }
    };
    if let Some((address, align)) = target {
        let store = builder.store(value, address, Access::plain(align));
        builder.editor.set_attachments(store, tags);
    } else {
        part.write(builder, bytes, value);
    }
    true
}

/// The alloca on the other side, if a slice is one side of a copy.
pub(super) fn other_local(editor: &Editor<'_>, slice: &Slice) -> Option<Inst> {
    require(slice.is_copy(editor))?;
    let pointer = editor.operand(slice.used.user, TARGET + SOURCE - slice.used.position);
    editor.defined_by(underlying_object(editor, pointer), Opcode::Alloca)
}

fn has_legal_lanes(editor: &Editor<'_>, part: &Part) -> bool {
    let ctx = editor.ctx;
    ctx.size_in_bits(ctx.scalar_type(part.ty)).is_some_and(|bits| ctx.is_legal_int(bits as u32))
}

/// Points one side of a bulk operation into a part.
fn redirect(editor: &mut Editor<'_>, call: Inst, side: usize, part: &Part, offset: u64) {
    let pointer = editor.ty(editor.operand(call, side));
    let address = part.address(&mut editor.before(call), offset, pointer);
    set_pointer(editor, call, side, address, part.align.at_offset(offset));
}

/// What the old attributes said of the object's size may be false of the new pointer.
fn set_pointer(editor: &mut Editor<'_>, call: Inst, side: usize, address: Value, align: Align) {
    let (ctx, place) = (editor.ctx, Place::Param(side - 1));
    let attrs = editor.call_attrs(ctx, call)[0];
    let kinds = [AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull, AttrKind::Initializes];
    let attrs = kinds.into_iter().fold(attrs, |attrs, kind| ctx.without_attrs(attrs, place, kind));
    editor.set_call_attrs(call, ctx.with_attr(attrs, place, align));
    editor.set_operand(call, side, address);
}
