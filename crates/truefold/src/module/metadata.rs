//! Metadata that belongs to the module as a whole.

use super::Module;
use crate::context::text;
use crate::error::ensure;
use crate::{Metadata, Node, Result, Type};

const FLAGS: &str = "llvm.module.flags";

/// Named metadata, module flags, and nodes that refer to each other.
///
/// ```
/// use truefold::{Module, Node};
///
/// let mut module = Module::new();
/// let first = module.reserve_node();
/// let second = module.context().tuple([first])?;
/// module.define_node(first, Node::DistinctTuple(vec![Some(second)]))?;
/// module.append_named_metadata("ring", [first])?;
/// assert!(module.to_string().contains("!0 = distinct !{!1}\n!1 = !{!0}"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl Module {
    /// Each list of nodes that has a name, such as `llvm.ident`.
    pub fn named_metadata(&self) -> Vec<(String, Vec<Metadata>)> {
        let (ctx, context) = (&self.inner.ctx, self.context());
        let lists = self.inner.named_metadata.iter();
        lists
            .map(|(name, nodes)| (text(ctx.bytes(*name)), nodes.iter().map(|&md| context.lift_metadata(md)).collect()))
            .collect()
    }

    /// Adds nodes to the list of this name, which is made if need be.
    pub fn append_named_metadata(&mut self, name: &str, nodes: impl IntoIterator<Item = Metadata>) -> Result<()> {
        ensure!(!name.is_empty(), "a list of metadata needs a name");
        let nodes =
            nodes.into_iter().map(|node| self.context().lower_reference_to_node(node)).collect::<Result<Vec<_>>>()?;
        let module = self.change();
        let symbol = module.ctx.symbol(name);
        match module.named_metadata.iter_mut().find(|list| list.0 == symbol) {
            Some((_, list)) => list.extend(nodes),
            None => module.named_metadata.push((symbol, nodes)),
        }
        if name == FLAGS {
            module.read_flags();
        }
        Ok(())
    }

    /// The value of a module flag.
    pub fn flag(&self, name: &str) -> Option<Metadata> {
        let ctx = &self.inner.ctx;
        let (_, flags) = self.inner.named_metadata.iter().find(|list| ctx.bytes(list.0) == FLAGS.as_bytes())?;
        let flag =
            flags.iter().filter_map(|&flag| ctx.node(flag)).find(|flag| flag.item(1) == Some(ctx.md_string(name)))?;
        Some(self.context().lift_metadata(flag.item(2)?))
    }

    /// Adds a module flag. `behaviour` is the language reference's number for how linking merges it, such as 1 for an error.
    pub fn add_flag(&mut self, behaviour: u32, name: &str, value: Metadata) -> Result<()> {
        let context = self.context();
        let behaviour = context.metadata(Node::Constant(context.int(Type::I32, behaviour.into())?))?;
        let flag = context.tuple([behaviour, context.metadata(Node::String(name.into()))?, value])?;
        self.append_named_metadata(FLAGS, [flag])
    }

    /// A node that others can refer to before [`Self::define_node`] says what it is. Until then it is `!{}`.
    pub fn reserve_node(&self) -> Metadata {
        self.context().lift_metadata(self.inner.ctx.reserve_node())
    }

    /// Says what a reserved node is, or changes a distinct one for all who refer to it.
    pub fn define_node(&mut self, handle: Metadata, node: impl Into<Node>) -> Result<()> {
        let node = node.into();
        ensure!(!matches!(node, Node::Expression(_)), "an expression is never reserved");
        let (md, node) = (self.context().lower_metadata(handle)?, self.context().lower_node(&node)?);
        let ctx = &mut self.change().ctx;
        let is_defined = ctx.define_node(md, &node) || node.view().is_distinct() && ctx.redefine_node(md, &node);
        ensure!(
            is_defined,
            "only a reserved node can be defined, and only a distinct one can become another distinct one"
        );
        Ok(())
    }

    /// Removes all debug information. Returns whether there was any.
    pub fn strip_debug_info(&mut self) -> bool {
        self.rework().strip_debug_info()
    }
}
