//! Metadata. The fields of debug nodes come from the IR's schema.

use truefold_ir::debug::{argument_count, op};
use truefold_ir::metadata::dwarf::{ENCODING, OP, Vocabulary};
use truefold_ir::metadata::{Field, FieldSpec, FieldType, FieldValue, Node, NodeKind, PlainLocation, Shown};
use truefold_ir::{Int, Md, MdKind};

use super::UNKNOWN;
use super::numbering::Numbering;
use super::text::{Text, padded};

static FIELDS: [[u8; 48]; Field::ALL.len()] = padded!(Field, 48, ": ");
static KINDS: [[u8; 32]; NodeKind::ALL.len()] = padded!(NodeKind, 32, "(");

impl Numbering<'_> {
    /// Metadata as an operand.
    #[inline]
    pub fn metadata(&self, out: &mut Text, md: Md) {
        match self.node_number(md) {
            Some(number) => _ = out.put("!").number(number),
            None => self.unnumbered(out, md),
        }
    }

    fn unnumbered(&self, out: &mut Text, md: Md) {
        if let Some(node) = self.ctx.node_of(md, NodeKind::Expression) {
            expression(out, node);
        } else if let Some(bytes) = self.ctx.md_as_string(md) {
            out.put("!").quoted(bytes);
        } else if let Some(constant) = self.ctx.md_as_constant(md) {
            self.typed_constant(out, constant);
        } else {
            out.put(UNKNOWN);
        }
    }

    #[inline]
    pub fn nullable_metadata(&self, out: &mut Text, md: Option<Md>) {
        match md {
            Some(md) => self.metadata(out, md),
            None => _ = out.put("null"),
        }
    }

    /// `!kind !N` for each, with `separator` before it.
    pub fn attachments(&self, out: &mut Text, separator: &str, list: impl IntoIterator<Item = (MdKind, Md)>) {
        for (kind, md) in list {
            self.metadata(out.put(separator).metadata_name(self.ctx.md_kind_name(kind)).put(" "), md);
        }
    }

    /// `!N = ...`, or just the contents of what has no number.
    #[inline]
    pub fn node_definition(&self, out: &mut Text, md: Md) {
        self.metadata(out, md);
        if let Some(location) = self.ctx.plain_location(md) {
            return self.location(out, location);
        }
        let Some(node) = self.ctx.node(md).filter(|node| node.kind() != NodeKind::Expression) else { return };
        out.put(" = ").put_if(node.is_distinct(), "distinct ");
        let items = |out: &mut Text| _ = out.list(node.items(), |out, item| self.nullable_metadata(out, item)).put("}");
        match node.kind() {
            NodeKind::Tuple => return items(out.put("!{")),
            kind => self.fields(out.put("!").put_padded(&KINDS[kind as usize]), node),
        }
        if node.items().len() > 0 {
            items(out.put(", operands: {"));
        }
        out.put(")");
    }

    /// Most nodes are plain locations, which are spared the walk through the schema.
    #[inline]
    fn location(&self, out: &mut Text, location: PlainLocation) {
        out.put(" = !DILocation(line: ").number(location.line);
        if location.column != 0 {
            out.put(", column: ").number(location.column);
        }
        self.metadata(out.put(", scope: "), location.scope);
        if let Some(inlined_at) = location.inlined_at {
            self.metadata(out.put(", inlinedAt: "), inlined_at);
        }
        out.put_if(location.is_implicit, ", isImplicitCode: true");
        if location.atom_group != 0 {
            out.put(", atomGroup: ").number(location.atom_group);
        }
        if location.atom_rank != 0 {
            out.put(", atomRank: ").number(location.atom_rank);
        }
        out.put(")");
    }

    fn fields(&self, out: &mut Text, node: Node<'_>) {
        let start = out.len();
        for (spec, value) in node.fields() {
            let is_empty =
                || matches!(spec.ty, FieldType::Extent) && self.int_in(value.metadata()).is_some_and(Int::is_zero);
            let is_set = !value.is_default(spec) && !is_empty();
            let shown = match spec.shown {
                Shown::IfSet => is_set,
                Shown::Always => true,
                Shown::Never => false,
                Shown::With(other, bits) => is_set || node.number(other) & u64::from(bits) != 0,
                Shown::Without(other, bits) => node.number(other) & u64::from(bits) == 0,
            };
            if shown && crate::older::knows_field(self.llvm_version, node.kind(), spec.field) {
                out.put_if(out.len() > start, ", ").put_padded(&FIELDS[spec.field as usize]);
                self.field(out, node, spec, value);
            }
        }
    }

    #[inline]
    fn field(&self, out: &mut Text, node: Node<'_>, spec: &FieldSpec, value: FieldValue) {
        let (number, md) = (value.number(), value.metadata());
        match spec.ty {
            FieldType::Unsigned(_) => out.number(number),
            FieldType::Signed => out.signed((number as i32).into()),
            FieldType::Bool => out.put(if number == 0 { "false" } else { "true" }),
            FieldType::Named(vocabulary) => out.named(vocabulary, number),
            FieldType::Flags(vocabulary) => out.union(vocabulary, number as u32),
            FieldType::Text | FieldType::Source => {
                out.quoted(md.and_then(|md| self.ctx.md_as_string(md)).unwrap_or(&[]))
            }
            FieldType::Wide => match self.int_in(md) {
                Some(int) if holds_unsigned(node) => out.unsigned_int(int),
                Some(int) => out.int(int),
                None => out.put("0"),
            },
            FieldType::Extent if let Some(int) = self.int_in(md) => out.unsigned_int(int),
            FieldType::Bound if let Some(int) = self.int_in(md).filter(|_| node.kind() != NodeKind::SubrangeType) => {
                out.int(int)
            }
            FieldType::ExpressionBound if let Some(bound) = self.signed_constant_in(md) => out.signed(bound),
            _ => {
                self.nullable_metadata(out, md);
                out
            }
        };
    }

    fn int_in(&self, md: Option<Md>) -> Option<&Int> {
        self.ctx.as_int(self.ctx.md_as_constant(md?)?)
    }

    fn signed_constant_in(&self, md: Option<Md>) -> Option<i64> {
        let mut elements = self.ctx.node_of(md?, NodeKind::Expression)?.elements();
        let (operation, number) = (elements.next()?, elements.next()?);
        let is_constant = elements.len() == 0 || (elements.len() == 1 && elements.next() == Some(op::STACK_VALUE));
        (operation == op::CONSTS && is_constant).then_some(number as i64)
    }
}

fn holds_unsigned(node: Node<'_>) -> bool {
    match node.kind() {
        NodeKind::FixedPointType => node.number(Field::Encoding) != const { ENCODING.of("signed_fixed") },
        _ => node.number(Field::IsUnsigned) != 0,
    }
}

fn expression(out: &mut Text, node: Node<'_>) {
    let mut elements = node.elements();
    out.put("!DIExpression(");
    while let Some(operation) = elements.next() {
        out.named(&OP, operation);
        for (position, argument) in elements.by_ref().take(argument_count(operation)).enumerate() {
            match (operation, position) {
                (op::CONVERT, 1) => out.put(", ").named(&ENCODING, argument),
                _ => out.put(", ").number(argument),
            };
        }
        out.put_if(elements.len() > 0, ", ");
    }
    out.put(")");
}

impl Text {
    fn named(&mut self, vocabulary: &Vocabulary, number: u64) -> &mut Self {
        match vocabulary.name(number) {
            Some(name) => self.put(vocabulary.prefix).put(name),
            None => self.number(number),
        }
    }

    /// `A | B`, and then the bits that have no name.
    fn union(&mut self, vocabulary: &Vocabulary, all: u32) -> &mut Self {
        let mut left = all;
        for &(name, bits) in vocabulary.entries {
            if bits != 0 && left & bits == bits {
                self.put_if(left != all, " | ").put(vocabulary.prefix).put(name);
                left &= !bits;
            }
        }
        if left == 0 && all != 0 { self } else { self.put_if(left != all, " | ").number(left) }
    }
}
