//! The metadata of a piece of an access.

use std::ops::Range;

use smallvec::SmallVec;
use truefold_ir::{Attachments, Editor, Inst, Md, MdKind};

/// The pieces of a copy with more fields lose their types, since each piece reads the whole list.
const MAX_FIELDS: usize = 256;

/// The metadata of an access that holds for some of its bytes. A scalar piece of a copy takes the type of its field.
pub fn piece_tags(editor: &Editor<'_>, access: Inst, bytes: Range<u64>, stays_bulk: bool) -> Attachments {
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
        _ if stays_bulk => {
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
    let node = ctx.node(list).filter(|node| node.items().len() <= 3 * MAX_FIELDS)?;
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
