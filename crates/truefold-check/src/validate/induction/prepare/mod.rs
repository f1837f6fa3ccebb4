//! Makes the source more like the target, in ways that follow from what its instructions mean. Each result refines the
//! source, so what refines the result does too. It shares only the editor with the inliner and `sroa`.

mod calls;
mod locals;

use rustc_hash::FxHashMap;
use truefold_ir::{AttrList, Body, Editor, Global};

use crate::machine::Code;
use crate::validate::Versions;

/// What a call of a function may be taken to do.
#[derive(Clone, Copy)]
pub struct Callee<'m> {
    /// Its body.
    pub body: &'m Body,
    /// Its attributes.
    pub attrs: AttrList,
}

/// The functions that were through their passes before a caller, as those left them. They are taken to be right.
pub type Callees<'m> = FxHashMap<Global, Callee<'m>>;

/// The source with the calls expanded and the locals promoted that the target seems to lack, unless there are none.
pub fn prepared(
    versions: &Versions<'_>,
    callees: &Callees<'_>,
    codes @ [before, after]: [Code<'_>; 2],
) -> Option<Body> {
    let (calls, locals) = (calls::Plan::new(versions, callees, codes), locals::Plan::new(after));
    if calls.is_empty(before.body) && locals.is_empty(before) {
        return None;
    }
    let mut body = before.body.clone();
    let mut editor = Editor::new(before.ctx, &mut body);
    calls.apply(&mut editor);
    locals.apply(&mut editor);
    drop(editor);
    Some(body)
}
