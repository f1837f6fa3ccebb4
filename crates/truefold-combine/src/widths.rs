//! Which integer types the combiner likes to compute in.

use truefold_ir::{Context, Type};

/// Whether a type is `i1` or a native integer of the target.
pub(super) fn is_legal(ctx: &Context, ty: Type) -> bool {
    ty.int_width().is_some_and(|width| width == 1 || ctx.layout().legal_ints().contains(&width))
}

/// Whether a type is so common that every target does well with it.
pub(super) fn is_common(ty: Type) -> bool {
    matches!(ty.int_width(), Some(8 | 16 | 32))
}

/// Whether arithmetic is no worse in the integer type `to` than in `from`.
pub(super) fn worth_resizing(ctx: &Context, from: Type, to: Type) -> bool {
    let narrows = to.int_width() <= from.int_width();
    is_legal(ctx, to) || narrows && (is_common(to) || !is_legal(ctx, from) && !is_common(from))
}
