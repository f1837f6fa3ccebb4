//! Reading a node, and putting one together.

use smallvec::SmallVec;

use super::{Field, FieldSpec, Md, NodeKind};

/// The bit of a header word that marks a `distinct` node. The low byte is the kind.
const DISTINCT: u32 = 1 << 8;

/// A view of a metadata node. Zero words at the end of its fields may be left out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Node<'a>(pub(super) &'a [u32]);

/// What a field holds. Its [`FieldSpec`] tells whether that is a number or metadata.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FieldValue(u64);

impl FieldValue {
    /// Whether this is what the field holds until it is set.
    #[inline]
    pub fn is_default(self, spec: &FieldSpec) -> bool {
        self.0 == u64::from(spec.default)
    }

    /// The value of a field that holds a number.
    #[inline]
    pub fn number(self) -> u64 {
        self.0
    }

    /// The value of a field that holds metadata.
    #[inline]
    pub fn metadata(self) -> Option<Md> {
        Md::from_word(self.0 as u32)
    }
}

impl<'a> Node<'a> {
    /// The kind of node.
    #[inline]
    pub fn kind(self) -> NodeKind {
        NodeKind::ALL[usize::from(self.0[0] as u8)]
    }

    /// Whether the node is `distinct`.
    #[inline]
    pub fn is_distinct(self) -> bool {
        self.0[0] & DISTINCT != 0
    }

    #[inline]
    fn word(self, at: usize) -> u32 {
        self.0.get(at).copied().unwrap_or(0)
    }

    /// The number in a field. It is zero if this kind of node has no such field, or keeps metadata in it.
    #[inline]
    pub fn number(self, field: Field) -> u64 {
        let layout = self.kind().layout();
        let at = usize::from(layout.words[field as usize]);
        if at == 0 || layout.reference_mask >> at & 1 != 0 {
            return 0;
        }
        let high = if layout.doubles >> at & 1 != 0 { self.word(at + 1) } else { 0 };
        u64::from(high) << 32 | u64::from(self.word(at))
    }

    /// The metadata in a field. It is none if this kind of node has no such field, or keeps a number in it.
    #[inline]
    pub fn get(self, field: Field) -> Option<Md> {
        let layout = self.kind().layout();
        let at = usize::from(layout.words[field as usize]);
        if layout.reference_mask >> at & 1 != 0 { Md::from_word(self.word(at)) } else { None }
    }

    /// Every field with its value, in the order that they print.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = (&'static FieldSpec, FieldValue)> + use<'a> {
        let (layout, mut next) = (self.kind().layout(), 1);
        layout.fields.iter().map(move |spec| {
            let (at, is_double) = (next, layout.doubles >> next & 1 != 0);
            next += 1 + usize::from(is_double);
            let high = if is_double { self.word(at + 1) } else { 0 };
            (spec, FieldValue(u64::from(high) << 32 | u64::from(self.word(at))))
        })
    }

    #[inline]
    fn list(self, of_numbers: bool) -> &'a [u32] {
        let holds_numbers = self.kind() == NodeKind::Expression;
        self.0.get(self.kind().layout().len..).filter(|_| holds_numbers == of_numbers).unwrap_or(&[])
    }

    /// The items of a tuple, or the operands of a `GenericDINode`.
    #[inline]
    pub fn items(self) -> impl ExactSizeIterator<Item = Option<Md>> + DoubleEndedIterator + Clone + use<'a> {
        self.list(false).iter().map(|&word| Md::from_word(word))
    }

    /// One of the [items](Self::items), unless it is null or past the end.
    #[inline]
    pub fn item(self, index: usize) -> Option<Md> {
        Md::from_word(*self.list(false).get(index)?)
    }

    /// The elements of a `DIExpression`.
    #[inline]
    pub fn elements(self) -> impl ExactSizeIterator<Item = u64> + DoubleEndedIterator + Clone + use<'a> {
        self.list(true).chunks_exact(2).map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0]))
    }

    /// All the metadata that the node refers to, in the order that LLVM numbers it.
    #[inline]
    pub fn references(self) -> impl DoubleEndedIterator<Item = Md> + use<'a> {
        let layout = self.kind().layout();
        let fields = layout.references[..layout.reference_mask.count_ones() as usize].iter();
        fields.map(move |&at| Md::from_word(self.word(at.into()))).chain(self.items()).flatten()
    }
}

/// A node being put together, for [`Context::add_node`](crate::Context::add_node).
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct NodeBuf(SmallVec<[u32; 28]>);

impl NodeBuf {
    /// A node that is not distinct, whose fields have their defaults.
    #[inline]
    pub fn new(kind: NodeKind) -> Self {
        let layout = kind.layout();
        let mut words = SmallVec::from_buf_and_len([0; 28], layout.len);
        words[0] = kind as u32;
        for spec in layout.fields.iter().filter(|spec| spec.default != 0) {
            words[usize::from(layout.words[spec.field as usize])] = spec.default;
        }
        Self(words)
    }

    /// The node so far.
    #[inline]
    pub fn view(&self) -> Node<'_> {
        Node(&self.0)
    }

    /// Makes the node `distinct`, or not.
    #[inline]
    pub fn set_distinct(&mut self, distinct: bool) -> &mut Self {
        self.0[0] = self.0[0] & !DISTINCT | if distinct { DISTINCT } else { 0 };
        self
    }

    /// Sets a field that holds a number.
    ///
    /// # Panics
    /// If this kind of node has no such field.
    #[inline]
    pub fn set_number(&mut self, field: Field, number: u64) -> &mut Self {
        let layout = self.view().kind().layout();
        let at = usize::from(layout.words[field as usize]);
        assert!(at != 0 && layout.reference_mask >> at & 1 == 0, "no number `{field}` in this kind of node");
        self.0[at] = number as u32;
        if layout.doubles >> at & 1 != 0 {
            self.0[at + 1] = (number >> 32) as u32;
        }
        self
    }

    /// Sets a field that holds metadata.
    ///
    /// # Panics
    /// If this kind of node has no such field.
    #[inline]
    pub fn set(&mut self, field: Field, md: impl Into<Option<Md>>) -> &mut Self {
        let layout = self.view().kind().layout();
        let at = usize::from(layout.words[field as usize]);
        assert!(layout.reference_mask >> at & 1 != 0, "no reference `{field}` in this kind of node");
        self.0[at] = Md::to_word(md.into());
        self
    }

    /// Appends an item to a tuple, or an operand to a `GenericDINode`.
    #[inline]
    pub fn push_item(&mut self, md: impl Into<Option<Md>>) -> &mut Self {
        assert!(matches!(self.view().kind(), NodeKind::Tuple | NodeKind::Generic));
        self.0.push(Md::to_word(md.into()));
        self
    }

    /// Appends an element to a `DIExpression`.
    #[inline]
    pub fn push_element(&mut self, element: u64) -> &mut Self {
        assert!(self.view().kind() == NodeKind::Expression);
        self.0.extend([element as u32, (element >> 32) as u32]);
        self
    }

    /// Replaces each reference that is not null.
    #[inline]
    pub fn map_references(&mut self, mut replace: impl FnMut(Md) -> Option<Md>) -> &mut Self {
        let kind = self.view().kind();
        let layout = kind.layout();
        let fields = layout.references[..layout.reference_mask.count_ones() as usize].iter().map(|&at| at.into());
        let end = if kind == NodeKind::Expression { 0 } else { self.0.len() };
        let words = &mut self.0[..];
        fields.chain(layout.len..end).for_each(|at: usize| {
            words[at] = Md::to_word(Md::from_word(words[at]).and_then(&mut replace));
        });
        self
    }
}

impl From<Node<'_>> for NodeBuf {
    #[inline]
    fn from(node: Node<'_>) -> Self {
        let mut words = SmallVec::from_slice(node.0);
        words.resize(words.len().max(node.kind().layout().len), 0);
        Self(words)
    }
}
