//! `lower-constant-intrinsics`: the questions that a program asks of the optimizer get their last answer.
//!
//! ```text
//! call i1 @llvm.is.constant.i32(i32 %x)                      =>   false
//! call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, ...)    =>   -1, unless the object is known
//! ```
//!
//! The code that this rules out goes at once, since it may call what does not exist.

use truefold_analysis::memory::{constant_offset, object_size};
use truefold_ir::{ConstKind, Editor, Inst, Int, Intrinsic, Value};

use super::sccp;

pub(super) fn run(editor: &mut Editor<'_>) {
    let queries = editor.calls_of(&[Intrinsic::IS_CONSTANT, Intrinsic::OBJECTSIZE]);
    queries.iter().for_each(|&query| editor.replace(query, answer(editor, query)));
    if !queries.is_empty() {
        sccp::run(editor);
    }
}

fn answer(editor: &Editor<'_>, query: Inst) -> Value {
    let (ctx, args, ty) = (editor.ctx, editor.arguments(query), editor.ty(query));
    let Some(&wants_least) = args.get(1) else {
        use ConstKind::{Aggregate, Bytes, Float, Int, Poison, Undef, Zero};
        let is_symbolic =
            |part| !matches!(ctx.const_kind(part), Int(_) | Float(_) | Zero | Undef | Poison | Aggregate(_) | Bytes(_));
        return ctx.bool(args[0].as_const().is_some_and(|constant| !ctx.any_part(constant, is_symbolic))).into();
    };
    let (width, (object, offset)) = (ty.int_width().unwrap_or(64), constant_offset(editor, args[0]));
    let left =
        object_size(editor, object).map(|size| u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)));
    match left.filter(|left| left.checked_shr(width).unwrap_or(0) == 0) {
        Some(left) => ctx.int(ty, Int::new(width, left)),
        None => ctx.small_int(ty, if ctx.is_zero(wants_least) { -1 } else { 0 }),
    }
    .into()
}
