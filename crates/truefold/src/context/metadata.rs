//! Metadata of a module. The module [`debug`](crate::debug) has shorter ways to the usual debug nodes.

use truefold_ir::metadata::{FieldSpec, FieldType, NodeBuf, NodeKind, PlainLocation, dwarf};
use truefold_ir::{self as ir, Int};

use super::{Constant, Context, Metadata, text};
use crate::Result;
use crate::error::{ensure, invalid};

/// What a piece of [`Metadata`] is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Node {
    /// `!"text"`
    String(Vec<u8>),
    /// A constant, such as `i32 1`.
    Constant(Constant),
    /// `!{...}`, whose items may be `null`.
    Tuple(Vec<Option<Metadata>>),
    /// `distinct !{...}`
    DistinctTuple(Vec<Option<Metadata>>),
    /// `!DIExpression(...)`, by DWARF's numbers.
    Expression(Vec<u64>),
    /// Any other node of debug information.
    Debug(DebugNode),
}

/// A node of debug information, with the names that the text form gives to its kind and its fields.
///
/// ```
/// use truefold::{DebugNode, Field, Module, Node};
///
/// let module = Module::new();
/// let byte = DebugNode::new("DIBasicType").with("name", "byte").with("size", 8).named("encoding", "DW_ATE_unsigned");
/// let byte = module.context().metadata(byte)?;
/// let Node::Debug(node) = module.context().describe_metadata(byte)? else { panic!() };
/// assert_eq!(node.field("name"), Some(&Field::Text("byte".into())));
/// # Ok::<(), truefold::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct DebugNode {
    /// Its kind, such as `DISubprogram`.
    pub kind: String,
    /// Whether it is `distinct`.
    pub is_distinct: bool,
    /// The fields that do not have their default values. Of two with one name, the later counts.
    pub fields: Vec<(String, Field)>,
    /// The operands of a `GenericDINode`.
    pub operands: Vec<Option<Metadata>>,
}

/// The value of a field of a [`DebugNode`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Field {
    /// A number, a set of flags, or a truth as 0 or 1. Sizes, offsets and bounds take one too, and are described as metadata.
    Number(u64),
    /// The name of a number, such as `DW_TAG_member`, or flags with `|` between them. It is described as that number.
    Name(String),
    /// A string.
    Text(Vec<u8>),
    /// Other metadata.
    Metadata(Metadata),
}

impl From<u64> for Field {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Field {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl From<&str> for Field {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Metadata> for Field {
    fn from(metadata: Metadata) -> Self {
        Self::Metadata(metadata)
    }
}

impl From<DebugNode> for Node {
    fn from(node: DebugNode) -> Self {
        Self::Debug(node)
    }
}

impl DebugNode {
    /// A node of this kind, with no field set.
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.into(), is_distinct: false, fields: Vec::new(), operands: Vec::new() }
    }

    /// The same, but `distinct`.
    #[must_use]
    pub fn distinct(self) -> Self {
        Self { is_distinct: true, ..self }
    }

    /// The same, with a field set.
    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<Field>) -> Self {
        self.fields.push((field.into(), value.into()));
        self
    }

    /// The same, with a field set to a [`Field::Name`].
    #[must_use]
    pub fn named(self, field: &str, name: &str) -> Self {
        self.with(field, Field::Name(name.into()))
    }

    /// The value of a field, unless it has its default.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().rfind(|field| field.0 == name).map(|field| &field.1)
    }
}

/// A place in the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    /// The line, from 1, or 0 for none.
    pub line: u32,
    /// The column, from 1, or 0 for none.
    pub column: u16,
    /// The subprogram or the lexical block that it is in.
    pub scope: Metadata,
    /// The location of the call that it was inlined at.
    pub inlined_at: Option<Metadata>,
}

/// Metadata. That nodes of the right kinds refer to each other is checked when the module is written or optimized.
impl Context<'_> {
    /// Any metadata. [`Module::reserve_node`](crate::Module::reserve_node) makes nodes that refer to each other.
    pub fn metadata(self, node: impl Into<Node>) -> Result<Metadata> {
        let ctx = self.inner;
        Ok(self.lift_metadata(match node.into() {
            Node::String(bytes) => ctx.md_string(bytes),
            Node::Constant(constant) => {
                let inner = self.lower_constant(constant)?;
                let is_intrinsic = |global| ctx.global(global).function().is_some_and(|it| it.intrinsic.is_some());
                let is_value =
                    !matches!(ctx.const_kind(inner), ir::ConstKind::Metadata(_) | ir::ConstKind::InlineAsm(_));
                ensure!(is_value && !ctx.names_global(inner, is_intrinsic), "metadata cannot hold this constant");
                ctx.md_constant(inner)
            }
            node => ctx.add_node(&self.lower_node(&node)?),
        }))
    }

    /// `!{items}`
    pub fn tuple(self, items: impl IntoIterator<Item = Metadata>) -> Result<Metadata> {
        self.metadata(Node::Tuple(items.into_iter().map(Some).collect()))
    }

    /// `distinct !{itself, items}`, as loops and alias scopes have.
    pub fn self_referential(self, items: impl IntoIterator<Item = Metadata>) -> Result<Metadata> {
        let own = self.lift_metadata(self.inner.reserve_node());
        let node = self.lower_node(&Node::DistinctTuple([own].into_iter().chain(items).map(Some).collect()))?;
        self.inner.define_node(own.inner, &node);
        Ok(own)
    }

    /// `!DILocation(...)`
    pub fn location(self, Location { line, column, scope, inlined_at }: Location) -> Result<Metadata> {
        let inlined_at = inlined_at.map(|call| self.lower_metadata(call)).transpose()?;
        let location = PlainLocation::new(line, column, self.lower_metadata(scope)?, inlined_at);
        Ok(self.lift_metadata(self.inner.md_location(location)))
    }

    /// What a `DILocation` says. Other metadata gives `None`.
    pub fn describe_location(self, location: Metadata) -> Option<Location> {
        let PlainLocation { line, column, scope, inlined_at, .. } =
            self.inner.location_parts(self.lower_metadata(location).ok()?)?;
        let (scope, inlined_at) = (self.lift_metadata(scope), inlined_at.map(|call| self.lift_metadata(call)));
        Some(Location { line, column, scope, inlined_at })
    }

    /// What a piece of metadata is.
    pub fn describe_metadata(self, metadata: Metadata) -> Result<Node> {
        let (ctx, md) = (self.inner, self.lower_metadata(metadata)?);
        if let Some(constant) = ctx.md_as_constant(md) {
            return Ok(Node::Constant(self.lift_constant(constant)));
        }
        let Some(node) = ctx.node(md) else { return Ok(Node::String(ctx.md_as_string(md).unwrap_or_default().into())) };
        let items = node.items().map(|item| item.map(|item| self.lift_metadata(item))).collect();
        Ok(match node.kind() {
            NodeKind::Tuple if node.is_distinct() => Node::DistinctTuple(items),
            NodeKind::Tuple => Node::Tuple(items),
            NodeKind::Expression => Node::Expression(node.elements().collect()),
            kind => {
                let fields = node.fields().filter(|(spec, value)| !value.is_default(spec)).map(|(spec, value)| {
                    let field = match value.metadata().filter(|_| spec.ty.is_metadata()) {
                        Some(md) if let Some(bytes) = ctx.md_as_string(md) => Field::Text(bytes.into()),
                        Some(md) => Field::Metadata(self.lift_metadata(md)),
                        None => Field::Number(value.number()),
                    };
                    (spec.field.keyword().into(), field)
                });
                let (kind, is_distinct) = (kind.keyword().into(), node.is_distinct());
                Node::Debug(DebugNode { kind, is_distinct, fields: fields.collect(), operands: items })
            }
        })
    }

    pub(crate) fn lift_attachments(self, list: impl Iterator<Item = (ir::MdKind, ir::Md)>) -> Vec<(String, Metadata)> {
        list.map(|(kind, md)| (text(self.inner.md_kind_name(kind)), self.lift_metadata(md))).collect()
    }

    pub(crate) fn lower_attachment(self, kind: &str, metadata: Metadata) -> Result<(ir::MdKind, ir::Md)> {
        ensure!(!kind.is_empty(), "an attachment needs a name");
        Ok((self.inner.md_kind(kind), self.lower_reference_to_node(metadata)?))
    }

    pub(crate) fn lower_reference_to_node(self, metadata: Metadata) -> Result<ir::Md> {
        let md = self.lower_metadata(metadata)?;
        ensure!(md.is_node(), "expected a node, found a string or a constant");
        Ok(md)
    }

    pub(crate) fn lower_node(self, node: &Node) -> Result<NodeBuf> {
        let (mut made, items) = match node {
            Node::String(_) | Node::Constant(_) => {
                return Err(invalid!("expected a node, found a string or a constant"));
            }
            Node::Tuple(items) | Node::DistinctTuple(items) => {
                let mut made = NodeBuf::new(NodeKind::Tuple);
                made.set_distinct(matches!(node, Node::DistinctTuple(_)));
                (made, &items[..])
            }
            Node::Expression(elements) => {
                let mut made = NodeBuf::new(NodeKind::Expression);
                elements.iter().for_each(|&element| _ = made.push_element(element));
                (made, &[][..])
            }
            Node::Debug(node) => (self.lower_fields(node)?, &node.operands[..]),
        };
        for item in items {
            made.push_item(item.map(|item| self.lower_metadata(item)).transpose()?);
        }
        Ok(made)
    }

    fn lower_fields(self, node: &DebugNode) -> Result<NodeBuf> {
        let kind = NodeKind::from_keyword(node.kind.as_bytes());
        let kind = kind.filter(|kind| !matches!(kind, NodeKind::Tuple | NodeKind::Expression));
        let kind = kind.ok_or_else(|| invalid!("no debug node with fields is a {:?}", node.kind))?;
        ensure!(node.operands.is_empty() || kind == NodeKind::Generic, "a {kind} has no list of operands");
        let mut made = NodeBuf::new(kind);
        made.set_distinct(node.is_distinct);
        for (name, value) in &node.fields {
            let spec = kind.fields().iter().find(|spec| spec.field.keyword() == name);
            let spec = spec.ok_or_else(|| invalid!("a {kind} has no field {name:?}"))?;
            let unfit = || invalid!("the '{name}' of a {kind} cannot be {value:?}");
            if spec.ty.is_metadata() {
                made.set(spec.field, self.reference(spec, value)?.ok_or_else(unfit)?);
            } else {
                made.set_number(spec.field, number(spec, value).ok_or_else(unfit)?);
            }
        }
        let is_needed = |spec: &&FieldSpec| matches!(spec.ty, FieldType::NonNull | FieldType::Wide) && spec.required;
        let missing = kind.fields().iter().filter(is_needed).find(|spec| made.view().get(spec.field).is_none());
        missing.map_or(Ok(made), |spec| Err(invalid!("a {kind} needs a '{}'", spec.field)))
    }

    /// What a field that holds metadata is set to, or `None` if the value does not suit it.
    fn reference(self, spec: &FieldSpec, value: &Field) -> Result<Option<Option<ir::Md>>> {
        use FieldType::{Bound, Extent, Source, Text, Wide};
        let ctx = self.inner;
        Ok(match (spec.ty, value) {
            (Text, Field::Text(bytes)) if bytes.is_empty() => Some(None),
            (Wide, Field::Text(_)) | (Text | Source, Field::Metadata(_)) => None,
            (_, Field::Text(bytes)) => Some(Some(ctx.md_string(bytes))),
            (Extent | Bound | Wide, &Field::Number(number)) => {
                Some(Some(ctx.md_constant(ctx.int(ir::Type::I64, Int::new(64, number)))))
            }
            (ty, &Field::Metadata(metadata)) => {
                let md = self.lower_metadata(metadata)?;
                (ty != Wide
                    || ctx.md_as_constant(md).is_some_and(|it| ctx.const_type(it).is_int() && ctx.as_int(it).is_some()))
                .then_some(Some(md))
            }
            _ => None,
        })
    }
}

/// What a field that holds a number is set to, if the value suits it.
fn number(spec: &FieldSpec, value: &Field) -> Option<u64> {
    let named = |names: &dwarf::Vocabulary, name: &str| names.number(name.trim().as_bytes()).map(u64::from);
    let (number, max) = match (spec.ty, value) {
        (FieldType::Named(names), Field::Name(name)) => return named(names, name),
        (FieldType::Flags(names), Field::Name(flags)) => {
            return flags.split('|').try_fold(0, |all, flag| Some(all | named(names, flag)?));
        }
        (FieldType::Named(names) | FieldType::Flags(names), &Field::Number(number)) => (number, names.max.into()),
        (FieldType::Unsigned(max), &Field::Number(number)) => (number, max),
        (FieldType::Signed, &Field::Number(number)) => (number, u32::MAX.into()),
        (FieldType::Bool, &Field::Number(number)) => (number, 1),
        _ => return None,
    };
    (number <= max).then_some(number)
}
