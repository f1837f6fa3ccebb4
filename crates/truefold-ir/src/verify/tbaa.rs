//! The tags of type-based alias analysis.
//!
//! A tag is `!{base type, access type, offset}`. In the old format a type is `!{name, field type, offset, ...}`, and
//! in the new one `!{parent, size, name, field type, offset, size, ...}`.

use rustc_hash::FxHashSet;

use super::Check;
use crate::metadata::Node;
use crate::{Context, Int, Md};

pub fn check_tag(ctx: &Context, md: Md) -> Check {
    let tag = need!(ctx.node(md).filter(|tag| tag.items().len() >= 3), "a TBAA tag needs two types and an offset");
    let types = tag.item(0).zip(tag.item(1)).filter(|(base, access)| base.is_node() && access.is_node());
    let (base, access) = need!(types, "the types of a TBAA tag must be nodes");
    let new_format = ctx.node(access).is_some_and(|ty| ty.items().len() >= 3 && ty.item(0).is_some_and(Md::is_node));
    let fixed = 3 + usize::from(new_format);
    let numbers = tag.items().skip(2).all(|item| ctx.md_scalar_int(item).is_some());
    require!(numbers && (fixed..=fixed + 1).contains(&tag.items().len()), "a TBAA tag has the wrong operands");
    let immutable = ctx.md_scalar_int(tag.item(fixed));
    require!(immutable.is_none_or(|flag| flag.is_zero() || flag.is_one()), "a TBAA tag's last operand must be 0 or 1");
    require!(new_format || is_scalar(ctx, access), "the access type of a TBAA tag must be a scalar type");

    let mut offset = need!(ctx.md_scalar_int(tag.item(2)), "a TBAA tag needs an offset").clone();
    let (mut current, mut path, mut reached) = (Some(base), FxHashSet::default(), false);
    while let Some((md, ty)) = current.and_then(|md| Some((md, ctx.node(md).filter(|ty| !is_root(*ty))?))) {
        require!(path.insert(md), "the types of a TBAA tag form a cycle");
        reached |= md == access;
        require!(
            offset.is_zero() || md != access && !is_scalar(ctx, md),
            "a TBAA tag points into the middle of a scalar"
        );
        current = step_into(ctx, md, ty, &mut offset, new_format)?;
        if reached && new_format {
            break;
        }
    }
    require!(reached, "a TBAA tag's offset does not lead to its access type");
    Ok(())
}

fn is_root(ty: Node<'_>) -> bool {
    ty.items().len() < 2
}

/// Whether a chain of `!{name, parent}` or `!{name, parent, i64 0}` leads to a root.
fn is_scalar(ctx: &Context, mut md: Md) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(ty) = ctx.node(md).filter(|_| seen.insert(md)) {
        let sized =
            ty.items().len() == 2 || ty.items().len() == 3 && ctx.md_scalar_int(ty.item(2)).is_some_and(Int::is_zero);
        let Some(parent) = ty.item(1).filter(|_| sized && ty.item(0).and_then(Md::as_symbol).is_some()) else { break };
        if ctx.node(parent).is_some_and(is_root) {
            return true;
        }
        md = parent;
    }
    false
}

/// The type of the field at an offset, which becomes relative to that field. A scalar's only field is its parent.
fn step_into(ctx: &Context, md: Md, ty: Node<'_>, offset: &mut Int, new_format: bool) -> Check<Option<Md>> {
    let count = ty.items().len();
    if count == 2 {
        require!(is_scalar(ctx, md), "a TBAA type is neither a scalar nor a structure");
        return Ok(ty.item(1));
    }
    let (first, stride) = if new_format { (3, 3) } else { (1, 2) };
    let headed =
        if new_format { ctx.md_scalar_int(ty.item(1)).is_some() } else { ty.item(0).and_then(Md::as_symbol).is_some() };
    require!(headed && (count - first).is_multiple_of(stride), "a TBAA type has the wrong operands");
    let (mut found, mut previous) = (None, None::<&Int>);
    for at in (first..count).step_by(stride) {
        let start = ctx.md_scalar_int(ty.item(at + 1)).filter(|start| start.width() == offset.width());
        let start =
            need!(start.filter(|_| ty.item(at).is_some_and(Md::is_node)), "a TBAA field needs a type and an offset");
        require!(previous.replace(start).is_none_or(|it| it.ule(start)), "the fields of a TBAA type must be in order");
        if start.ule(offset) {
            found = Some((ty.item(at), start));
        }
    }
    if count == first {
        return Ok(ty.item(0));
    }
    let (field, start) = need!(found, "a TBAA tag's offset lies before the first field");
    *offset = &*offset - start;
    Ok(field)
}
