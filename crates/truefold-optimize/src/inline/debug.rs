//! The debug information of inlined code: each location gains the call as its outermost `inlinedAt`.

use rustc_hash::FxHashMap;
use truefold_ir::metadata::{Field, NodeBuf, NodeKind, PlainLocation};
use truefold_ir::{Attachments, Context, Editor, Global, Inst, Md, MdKind};

/// The locations and the identities of one inlined copy.
pub(super) struct Relocation {
    /// The location of the call. Without one, the copy has no debug information.
    pub call: Option<Md>,
    /// Whether the callee has debug information. If not, all its code counts as the call.
    is_described: bool,
    /// What has been made so far. The key `None` stands for the call itself.
    made: FxHashMap<Option<Md>, Md>,
}

fn subprogram(ctx: &Context, function: Global) -> Option<Md> {
    ctx.global(function).metadata.iter().find(|(kind, _)| *kind == MdKind::DBG).map(|&(_, md)| md)
}

impl Relocation {
    pub fn new(editor: &Editor<'_>, call: Inst, callee: Global) -> Self {
        let ctx = editor.ctx;
        let nowhere = |scope| ctx.md_location(PlainLocation::new(0, 0, scope, None));
        let call =
            subprogram(ctx, editor.function()).map(|scope| editor.location(call).unwrap_or_else(|| nowhere(scope)));
        Self { call, is_described: subprogram(ctx, callee).is_some(), made: FxHashMap::default() }
    }

    /// Whether debug records are copied.
    pub fn keeps_records(&self) -> bool {
        self.call.is_some() && self.is_described
    }

    /// The location of the copy of an instruction.
    pub fn location(&mut self, ctx: &Context, old: Option<Md>) -> Option<Md> {
        if !self.keeps_records() {
            return self.call;
        }
        let old = ctx.location_parts(old?)?;
        Some(ctx.md_location(PlainLocation { inlined_at: self.chain(ctx, old.inlined_at), ..old }))
    }

    /// A chain of `inlinedAt` with the call at its end. Its nodes are distinct, so that two calls on a line stay two.
    fn chain(&mut self, ctx: &Context, innermost: Option<Md>) -> Option<Md> {
        const MAX_FRAMES: usize = 1 << 16;
        let (mut missing, mut frame) = (Vec::new(), innermost);
        while let Some(md) = frame.filter(|_| !self.made.contains_key(&frame) && missing.len() < MAX_FRAMES) {
            missing.push(md);
            frame = ctx.node(md)?.get(Field::InlinedAt);
        }
        let distinct = |node: &mut NodeBuf| ctx.add_node(node.set_distinct(true));
        let call = ctx.node(self.call?)?;
        let mut outer = *self.made.entry(frame).or_insert_with(|| distinct(&mut call.into()));
        for md in missing.into_iter().rev() {
            outer = distinct(NodeBuf::from(ctx.node(md)?).set(Field::InlinedAt, outer));
            self.made.insert(Some(md), outer);
        }
        Some(outer)
    }

    /// The copy's own `DIAssignID`.
    pub fn assignment(&mut self, ctx: &Context, old: Md) -> Md {
        *self.made.entry(Some(old)).or_insert_with(|| ctx.add_node(NodeBuf::new(NodeKind::AssignId).set_distinct(true)))
    }

    /// The copy's own `!llvm.loop`, which may hold locations.
    fn loop_hints(&mut self, ctx: &Context, old: Md) -> Md {
        if let Some(&new) = self.made.get(&Some(old)) {
            return new;
        }
        let (new, mut node) = (ctx.reserve_node(), NodeBuf::new(NodeKind::Tuple));
        node.set_distinct(true).push_item(new);
        for item in ctx.node(old).into_iter().flat_map(|old| old.items().skip(1).flatten()) {
            let item = if ctx.location_parts(item).is_some() { self.location(ctx, Some(item)) } else { Some(item) };
            item.inspect(|&item| _ = node.push_item(item));
        }
        ctx.define_node(new, &node);
        self.made.insert(Some(old), new);
        new
    }

    /// The metadata of the copy of an instruction.
    pub fn attachments(&mut self, ctx: &Context, mut list: Attachments) -> Attachments {
        for &(kind, md) in ctx.attachments(list) {
            list = match kind {
                MdKind::LOOP => ctx.with_attachment(list, kind, self.loop_hints(ctx, md)),
                MdKind::ASSIGN_ID => {
                    ctx.with_attachment(list, kind, self.keeps_records().then(|| self.assignment(ctx, md)))
                }
                _ => continue,
            };
        }
        list
    }
}
