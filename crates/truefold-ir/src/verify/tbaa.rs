//! The tags of type-based alias analysis.
//!
//! A tag is `!{base type, access type, offset}`. In the old format a type is `!{name, field type, offset, ...}`, and
//! in the new one `!{parent, size, name, field type, offset, size, ...}`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Check;
use crate::metadata::Node;
use crate::{Context, Int, Md};

/// What has been found out about types, which many tags share.
#[derive(Default)]
pub struct Checked {
    scalars: FxHashMap<Md, bool>,
    /// The types whose fields have passed, each with its format and the width of its offsets.
    structures: FxHashSet<(Md, bool, u32)>,
    /// The types that the current tag has led through.
    path: FxHashSet<Md>,
}

impl Checked {
    pub fn check_tag(&mut self, ctx: &Context, md: Md) -> Check {
        let tag = need!(ctx.node(md).filter(|tag| tag.items().len() >= 3), "a TBAA tag needs two types and an offset");
        let types = tag.item(0).zip(tag.item(1)).filter(|(base, access)| base.is_node() && access.is_node());
        let (base, access) = need!(types, "the types of a TBAA tag must be nodes");
        let new_format =
            ctx.node(access).is_some_and(|ty| ty.items().len() >= 3 && ty.item(0).is_some_and(Md::is_node));
        let fixed = 3 + usize::from(new_format);
        let numbers = tag.items().skip(2).all(|item| ctx.md_scalar_int(item).is_some());
        require!(numbers && (fixed..=fixed + 1).contains(&tag.items().len()), "a TBAA tag has the wrong operands");
        let immutable = ctx.md_scalar_int(tag.item(fixed));
        require!(
            immutable.is_none_or(|flag| flag.is_zero() || flag.is_one()),
            "a TBAA tag's last operand must be 0 or 1"
        );
        require!(new_format || self.is_scalar(ctx, access), "the access type of a TBAA tag must be a scalar type");

        let mut offset = need!(ctx.md_scalar_int(tag.item(2)), "a TBAA tag needs an offset").clone();
        let (mut current, mut reached) = (Some(base), false);
        self.path.clear();
        while let Some((md, ty)) = current.and_then(|md| Some((md, ctx.node(md).filter(|ty| !is_root(*ty))?))) {
            require!(self.path.insert(md), "the types of a TBAA tag form a cycle");
            reached |= md == access;
            require!(
                offset.is_zero() || md != access && !self.is_scalar(ctx, md),
                "a TBAA tag points into the middle of a scalar"
            );
            current = self.step_into(ctx, md, ty, &mut offset, new_format)?;
            if reached && new_format {
                break;
            }
        }
        require!(reached, "a TBAA tag's offset does not lead to its access type");
        Ok(())
    }

    /// Whether a chain of `!{name, parent}` or `!{name, parent, i64 0}` leads to a root.
    fn is_scalar(&mut self, ctx: &Context, md: Md) -> bool {
        let mut chain = smallvec::SmallVec::<[Md; 8]>::new();
        let mut current = md;
        let verdict = loop {
            if let Some(&known) = self.scalars.get(&current) {
                break known;
            }
            // A cycle ends at this entry.
            self.scalars.insert(current, false);
            chain.push(current);
            match scalar_parent(ctx, current) {
                Some(parent) if !ctx.node(parent).is_some_and(is_root) => current = parent,
                parent => break parent.is_some(),
            }
        };
        self.scalars.extend(chain.into_iter().map(|md| (md, verdict)));
        verdict
    }

    /// The type of the field at an offset, which becomes relative to that field. A scalar's only field is its parent.
    fn step_into(
        &mut self,
        ctx: &Context,
        md: Md,
        ty: Node<'_>,
        offset: &mut Int,
        new_format: bool,
    ) -> Check<Option<Md>> {
        let count = ty.items().len();
        if count == 2 {
            require!(self.is_scalar(ctx, md), "a TBAA type is neither a scalar nor a structure");
            return Ok(ty.item(1));
        }
        let (first, stride) = fields_of(new_format);
        if !self.structures.contains(&(md, new_format, offset.width())) {
            check_structure(ctx, ty, new_format, offset.width())?;
            self.structures.insert((md, new_format, offset.width()));
        }
        if count == first {
            return Ok(ty.item(0));
        }
        let start = |field: usize| ctx.md_scalar_int(ty.item(first + field * stride + 1)).filter(|it| it.ule(offset));
        let (mut field, mut end) = (0, (count - first) / stride);
        while end - field > 1 {
            let middle = field.midpoint(end);
            *(if start(middle).is_some() { &mut field } else { &mut end }) = middle;
        }
        *offset = &*offset - need!(start(field), "a TBAA tag's offset lies before the first field");
        Ok(ty.item(first + field * stride))
    }
}

fn is_root(ty: Node<'_>) -> bool {
    ty.items().len() < 2
}

fn scalar_parent(ctx: &Context, md: Md) -> Option<Md> {
    let ty = ctx.node(md)?;
    let count = ty.items().len();
    let sized = count == 2 || count == 3 && ctx.md_scalar_int(ty.item(2)).is_some_and(Int::is_zero);
    ty.item(1).filter(|_| sized && ty.item(0).and_then(Md::as_symbol).is_some())
}

/// Where the fields of a type start, and how many operands each has.
fn fields_of(new_format: bool) -> (usize, usize) {
    if new_format { (3, 3) } else { (1, 2) }
}

fn check_structure(ctx: &Context, ty: Node<'_>, new_format: bool, offset_width: u32) -> Check {
    let (count, (first, stride)) = (ty.items().len(), fields_of(new_format));
    let headed =
        if new_format { ctx.md_scalar_int(ty.item(1)).is_some() } else { ty.item(0).and_then(Md::as_symbol).is_some() };
    require!(headed && (count - first).is_multiple_of(stride), "a TBAA type has the wrong operands");
    let mut previous = None::<&Int>;
    for at in (first..count).step_by(stride) {
        let start = ctx.md_scalar_int(ty.item(at + 1)).filter(|start| start.width() == offset_width);
        let start =
            need!(start.filter(|_| ty.item(at).is_some_and(Md::is_node)), "a TBAA field needs a type and an offset");
        require!(previous.replace(start).is_none_or(|it| it.ule(start)), "the fields of a TBAA type must be in order");
        let sized = !new_format || ctx.md_scalar_int(ty.item(at + 2)).is_some();
        require!(sized, "a TBAA field needs a size");
    }
    Ok(())
}
