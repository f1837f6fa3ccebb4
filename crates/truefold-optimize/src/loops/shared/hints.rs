//! `!llvm.loop`: what the program, or an earlier pass, says of a loop.

use truefold_ir::metadata::{Node, NodeBuf, NodeKind};
use truefold_ir::{Context, Editor, Inst, Md, MdKind, Type};

use super::LoopView;

/// The hints of one loop. Their names are given without `llvm.loop.`.
#[derive(Clone, Copy)]
pub(crate) struct Hints<'a> {
    ctx: &'a Context,
    list: Option<Md>,
}

impl LoopView {
    /// The hints that all back edges agree on.
    pub fn hints<'a>(&self, editor: &Editor<'a>) -> Hints<'a> {
        let ctx = editor.ctx;
        let latches = editor.predecessors(self.header).filter(|&from| self.contains(from));
        let mut lists =
            latches.map(|latch| ctx.attachment(editor.attachments(editor.terminator(latch)?), MdKind::LOOP));
        Hints { ctx, list: lists.next().filter(|&first| lists.all(|list| list == first)).flatten() }
    }
}

impl<'a> Hints<'a> {
    fn items(self) -> impl Iterator<Item = Md> + 'a {
        self.list.and_then(|list| self.ctx.node(list)).into_iter().flat_map(|list| list.items().skip(1).flatten())
    }

    fn name_of(self, hint: Md) -> Option<&'a [u8]> {
        let name = self.ctx.md_as_string(self.ctx.node_of(hint, NodeKind::Tuple)?.items().next()??)?;
        Some(name.strip_prefix(b"llvm.loop.").unwrap_or(name))
    }

    fn find(self, name: &str) -> Option<Node<'a>> {
        self.ctx.node(self.items().find(|&hint| self.name_of(hint) == Some(name.as_bytes()))?)
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.ctx.as_int(self.ctx.md_as_constant(self.find(name)?.items().nth(1)??)?)?.to_u64()
    }

    /// Whether a hint is there, and is not set to false.
    pub fn has(self, name: &str) -> bool {
        self.find(name).is_some() && self.number(name) != Some(0)
    }

    /// Whether only the transformations that a hint asks for are wanted.
    pub fn wants_only_forced(self) -> bool {
        self.has("disable_nonforced")
    }

    /// Puts on a back edge these hints, less those whose names begin with one of `spent`, and with those in `added`.
    pub fn rewrite(self, editor: &mut Editor<'_>, end: Inst, spent: &[&str], added: &[&str]) {
        let ctx = self.ctx;
        let (list, mut node) = (ctx.reserve_node(), NodeBuf::new(NodeKind::Tuple));
        node.set_distinct(true).push_item(list);
        let is_spent = |name: &[u8]| spent.iter().chain(added).any(|prefix| name.starts_with(prefix.as_bytes()));
        self.items()
            .filter(|&hint| !self.name_of(hint).is_some_and(is_spent))
            .for_each(|hint| _ = node.push_item(hint));
        for &name in added {
            let value = (name == "isvectorized").then(|| ctx.md_constant(ctx.small_int(Type::I32, 1)));
            node.push_item(ctx.md_tuple(std::iter::once(ctx.md_string(format!("llvm.loop.{name}"))).chain(value)));
        }
        ctx.define_node(list, &node);
        editor.set_attachments(end, ctx.with_attachment(editor.attachments(end), MdKind::LOOP, list));
    }
}
