//! Cutting a `memset`, a `memcpy` or a `memmove` to the bytes of one part.

use std::ops::Range;

use smallvec::SmallVec;
use truefold_analysis::memory::underlying_object;
use truefold_ir::{Access, Align, Attachments, AttrKind, Editor, Inst, Md, MdKind, Opcode, Place, Position, Value};

use super::bits::{fill, is_single_value};
use super::rewrite::{Part, Rewriter, advance};
use super::shape::{Shape, can_be_filled};
use super::slices::{Slice, is_volatile};

/// The operands of a bulk operation.
const TARGET: usize = 1;
const SOURCE: usize = 2;
const LENGTH: usize = 3;

pub(super) fn rewrite(rewriter: &mut Rewriter, editor: &mut Editor<'_>, part: &Part, slice: &Slice, bytes: Range<u64>) {
    let (ctx, call, side) = (editor.ctx, slice.used.user, slice.used.position);
    let (size, skipped) = (bytes.end - bytes.start, part.start + bytes.start - slice.start);
    let is_copy = editor.ty(editor.operand(call, SOURCE)).is_ptr();
    let works_whole = slice.divisible
        && (part.shape != Shape::Plain
            || size == part.size()
                && is_single_value(part.ty)
                && ctx.size_in_bits(part.ty) == Some(size * 8)
                && (is_copy || can_be_filled(ctx, part.ty) && has_legal_lanes(editor, part)));
    if !slice.divisible || !works_whole && part.alloca == rewriter.old && skipped == 0 && slice.end <= part.end {
        return redirect(editor, call, side, part, bytes.start);
    }
    rewriter.replaced.push(call);
    let other_side = TARGET + SOURCE - side;
    let other = is_copy.then(|| {
        let pointer = editor.operand(call, other_side);
        rewriter.copied_with.extend(editor.defined_by(underlying_object(editor, pointer), Opcode::Alloca));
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
        return other.into_iter().for_each(|(address, align)| set_pointer(editor, piece, other_side, address, align));
    }
    let (ty, volatile) = (part.natural_type(editor, &bytes), is_volatile(editor, call));
    let (byte, pointer) = (editor.operand(call, SOURCE), editor.ty(editor.operand(call, side)));
    let builder = &mut editor.before(call);
    let own = volatile.then(|| (part.address(builder, 0, pointer), part.align));
    let (source, target) = if side == SOURCE { (own, other) } else { (other, own) };
    let value = match source {
        _ if !is_copy => fill(builder, byte, ty),
        None => part.read(builder, bytes.clone(), ty),
        Some((address, align)) => {
            let load = builder.load(ty, address, Access { volatile, ..Access::plain(align) });
            builder.editor.set_attachments(load, tags);
            load.into()
        }
    };
    let Some((address, align)) = target else { return part.write(builder, bytes, value) };
    let store = builder.store(value, address, Access { volatile, ..Access::plain(align) });
    builder.editor.set_attachments(store, tags);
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

/// The metadata of an access that holds for some of its bytes. A scalar piece of a copy takes the type of its field.
pub(crate) fn piece_tags(editor: &Editor<'_>, access: Inst, bytes: Range<u64>, stays_bulk: bool) -> Attachments {
    use MdKind as K;
    let (ctx, all) = (editor.ctx, editor.attachments(access));
    let holds =
        |kind, _| matches!(kind, K::TBAA | K::ALIAS_SCOPE | K::NOALIAS | K::ACCESS_GROUP | K::MEM_PARALLEL_LOOP_ACCESS);
    let tags = ctx.filter_attachments(all, holds);
    let Some(fields) = ctx.attachment(all, K::TBAA_STRUCT).and_then(|md| fields_within(editor, md, &bytes)) else {
        return tags;
    };
    match fields[..] {
        [(0, size, tag)] if !stays_bulk && size == bytes.end - bytes.start => ctx.with_attachment(tags, K::TBAA, tag),
        [_, ..] if stays_bulk => {
            let number = |value: u64| ctx.md_constant(ctx.small_int(truefold_ir::Type::I64, value as i64));
            let items = fields.iter().flat_map(|&(start, size, tag)| [number(start), number(size), tag]);
            ctx.with_attachment(tags, K::TBAA_STRUCT, ctx.md_tuple(items))
        }
        _ => tags,
    }
}

/// The start, size and tag of each field of a `!tbaa.struct`, cut to some bytes and counted from their start.
fn fields_within(editor: &Editor<'_>, list: Md, bytes: &Range<u64>) -> Option<SmallVec<[(u64, u64, Md); 4]>> {
    let (ctx, mut fields) = (editor.ctx, SmallVec::new());
    let node = ctx.node(list)?;
    let number = |index| ctx.as_int(ctx.md_as_constant(node.item(index)?)?)?.to_u64();
    for first in (0..node.items().len()).step_by(3) {
        let start = number(first)?;
        let (start, end) = (start.max(bytes.start), start.checked_add(number(first + 1)?)?.min(bytes.end));
        if start < end {
            fields.push((start - bytes.start, end - start, node.item(first + 2)?));
        }
    }
    Some(fields)
}
