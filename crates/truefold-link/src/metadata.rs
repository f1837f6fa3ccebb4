//! Copying metadata, which may be deep and may have cycles, into another module.

use rustc_hash::FxHashSet;
use truefold_ir::metadata::NodeBuf;
use truefold_ir::{Md, MdKind};

use crate::import::Importer;

impl Importer<'_> {
    /// A distinct node gets its handle at once, and its contents in [`Self::fill_nodes`]. Any other is made after what
    /// it refers to, so that it is one with its equals, unless it leads back to itself.
    pub fn metadata(&mut self, root: Md) -> Md {
        if let Some(known) = self.without_search(root) {
            return known;
        }
        let (from, to) = (self.from, self.to);
        let references = |md| from.node(md).expect("only nodes are searched").references();
        let (mut stack, mut open) = (vec![(root, references(root))], FxHashSet::from_iter([root]));
        while let Some((top, rest)) = stack.last_mut() {
            match rest.find(|&next| self.without_search(next).is_none()) {
                Some(next) if open.insert(next) => stack.push((next, references(next))),
                Some(next) => _ = self.nodes.insert(next, to.reserve_node()),
                None => {
                    let (old, mut node) = (*top, NodeBuf::from(from.node(*top).expect("only nodes are searched")));
                    node.map_references(|reference| self.without_search(reference));
                    match self.nodes.get(&old) {
                        Some(&reserved) => _ = to.define_node(reserved, &node),
                        None => _ = self.nodes.insert(old, to.add_node(&node)),
                    }
                    stack.pop();
                }
            }
        }
        self.nodes[&root]
    }

    fn without_search(&mut self, md: Md) -> Option<Md> {
        if let Some(symbol) = md.as_symbol() {
            return Some(Md::string(self.symbol(symbol)));
        } else if let Some(constant) = self.from.md_as_constant(md) {
            return Some(self.to.md_constant(self.constant(constant)));
        } else if !self.nodes.contains_key(&md) && self.from.node(md)?.is_distinct() {
            self.nodes.insert(md, self.to.reserve_node());
            self.unfilled.push(md);
        }
        self.nodes.get(&md).copied()
    }

    pub fn fill_nodes(&mut self) {
        while let Some(old) = self.unfilled.pop() {
            let mut node = NodeBuf::from(self.from.node(old).expect("it is a distinct node"));
            node.map_references(|reference| Some(self.metadata(reference)));
            self.to.define_node(self.nodes[&old], &node);
        }
    }

    pub fn attachments(&mut self, list: &[(MdKind, Md)]) -> Vec<(MdKind, Md)> {
        let (from, to) = (self.from, self.to);
        let kind =
            |kind: MdKind| if kind.fixed_number().is_some() { kind } else { to.md_kind(from.md_kind_name(kind)) };
        list.iter()
            .map(|&(old, md)| (kind(old), self.metadata(md)))
            .inspect(|&(kind, _)| to.rank_md_kind(kind))
            .collect()
    }
}
