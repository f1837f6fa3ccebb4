//! New alias scopes for a copy of some code.
//!
//! `!noalias` holds within one run of the code that declares the scope. A copy is another run, so its accesses may
//! well overlap those of the original.
//!
//! ```text
//! call void @llvm.experimental.noalias.scope.decl(metadata !1)        ...scope.decl(metadata !2)
//! load i32, ptr %p, !alias.scope !1                              =>   load i32, ptr %p, !alias.scope !2
//! ```

use rustc_hash::FxHashMap;
use truefold_ir::metadata::{NodeBuf, NodeKind};
use truefold_ir::{Attachments, Context, Editor, Inst, Intrinsic, Md, MdKind, Value};

/// A new domain, or a new scope in a domain.
pub fn new_scope(ctx: &Context, domain: Option<Md>) -> Md {
    let scope = ctx.reserve_node();
    let mut node = NodeBuf::new(NodeKind::Tuple);
    node.set_distinct(true).push_item(scope);
    domain.inspect(|&domain| _ = node.push_item(domain));
    ctx.define_node(scope, &node);
    scope
}

/// The scopes of one copy.
#[derive(Default)]
pub struct ScopeRenewal {
    /// Whether every scope and domain is renewed, as for a whole function, and not only those that were declared.
    renews_all: bool,
    /// By old scope, domain or list, the new one.
    renewed: FxHashMap<Md, Md>,
    attachments: FxHashMap<Attachments, Attachments>,
}

impl ScopeRenewal {
    /// For a copy of a whole function.
    pub fn of_all() -> Self {
        Self { renews_all: true, ..Self::default() }
    }

    /// For a copy of these instructions.
    pub fn of_declared(editor: &Editor<'_>, insts: impl Iterator<Item = Inst>) -> Self {
        let (ctx, mut renewal) = (editor.ctx, Self::default());
        for inst in insts.filter(|&inst| editor.intrinsic_of(inst) == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
        {
            let list = ctx.as_metadata(editor.arguments(inst)[0]).and_then(|list| ctx.node(list));
            for scope in list.into_iter().flat_map(|list| list.items().flatten()) {
                renewal.renewed.insert(scope, new_scope(ctx, ctx.node(scope).and_then(|scope| scope.item(1))));
            }
        }
        renewal
    }

    fn scope(&mut self, ctx: &Context, old: Md) -> Md {
        if self.renews_all && !self.renewed.contains_key(&old) {
            let domain = ctx.node(old).and_then(|scope| scope.item(1));
            let domain = domain.map(|domain| *self.renewed.entry(domain).or_insert_with(|| new_scope(ctx, None)));
            self.renewed.insert(old, new_scope(ctx, domain));
        }
        self.renewed.get(&old).copied().unwrap_or(old)
    }

    fn list(&mut self, ctx: &Context, old: Md) -> Md {
        if let Some(&new) = self.renewed.get(&old) {
            return new;
        }
        let scopes = ctx.node(old).into_iter().flat_map(|list| list.items().flatten());
        let new = ctx.md_tuple(scopes.map(|scope| self.scope(ctx, scope)));
        self.renewed.insert(old, new);
        new
    }

    /// Moves a copied access, or a copied declaration, to the new scopes.
    pub fn apply(&mut self, editor: &mut Editor<'_>, copy: Inst) {
        let (ctx, old) = (editor.ctx, editor.attachments(copy));
        if !self.renews_all && self.renewed.is_empty() {
            return;
        }
        if editor.intrinsic_of(copy) == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL)
            && let Some(list) = ctx.as_metadata(editor.arguments(copy)[0])
        {
            editor.set_operand(copy, 1, Value::from(ctx.metadata_operand(self.list(ctx, list))));
        }
        if !ctx.attachments(old).iter().any(|&(kind, _)| matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS)) {
            return;
        }
        let new = self.attachments.get(&old).copied().unwrap_or_else(|| {
            let renew = |&(kind, md): &(MdKind, Md)| match kind {
                MdKind::ALIAS_SCOPE | MdKind::NOALIAS => (kind, self.list(ctx, md)),
                _ => (kind, md),
            };
            ctx.intern_attachments(&ctx.attachments(old).iter().map(renew).collect::<Vec<_>>())
        });
        self.attachments.insert(old, new);
        editor.set_attachments(copy, new);
    }
}
