//! Declarations of alias scopes, of which inlining leaves many.

use rustc_hash::FxHashSet;
use truefold_ir::{Editor, Inst, Intrinsic, Md, MdKind};

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// How often a function is searched again for scopes that have lost their last access.
const MAX_SEARCHES: u8 = 8;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // llvm.experimental.noalias.scope.decl(!s), with no access in !s  =>  nothing
    name: "unused_scope",
    about: "An alias scope need not be declared unless one access is in it and another avoids it.",
    llvm: &["AliasScopeTracker"],
    on: On::Intrinsics(&[Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL]),
    stage: Stage::Combine,
    run: unused_scope,
}];

/// What is known of a function's alias scopes.
#[derive(Default)]
pub(crate) struct Scopes {
    /// No fold adds to these, so an older set is only too large.
    in_use: Option<FxHashSet<Md>>,
    kept: Vec<Inst>,
    searches: u8,
}

fn scopes_in_use(ed: &Editor<'_>) -> FxHashSet<Md> {
    let tags: FxHashSet<_> = ed.all_insts().map(|inst| ed.attachments(inst)).collect();
    let [entered, avoided] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].map(|kind| {
        let lists: FxHashSet<_> = tags.iter().filter_map(|&tags| ed.ctx.attachment(tags, kind)).collect();
        lists.into_iter().filter_map(|list| ed.ctx.node(list)).flat_map(|list| list.items().flatten()).collect()
    });
    FxHashSet::intersection(&entered, &avoided).copied().collect()
}

fn unused_scope(cx: &mut Combiner<'_, '_>, call: Inst) -> Option<Rewrite> {
    let scope = cx.ctx.node(cx.ctx.as_metadata(cx.ed.arguments(call)[0])?)?.item(0)?;
    if cx.scopes.in_use.get_or_insert_with(|| scopes_in_use(cx.ed)).contains(&scope) {
        cx.scopes.kept.push(call);
        return None;
    }
    cx.ed.erase(call);
    Some(Rewrite::Done)
}

impl Combiner<'_, '_> {
    /// Queues the declarations that were kept, if a scope has gone out of use since.
    pub(crate) fn revisit_scopes(&mut self) {
        let Scopes { in_use: Some(in_use), kept, searches: searches @ ..MAX_SEARCHES } = &mut self.scopes else {
            return;
        };
        *searches += 1;
        if !kept.is_empty() && std::mem::replace(in_use, scopes_in_use(self.ed)).len() > in_use.len() {
            kept.drain(..).for_each(|call| self.worklist.push(call));
        }
    }
}
