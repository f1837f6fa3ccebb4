//! The numbering of metadata, and blocks of it.

use truefold_ir::metadata::{Field, FieldType, MdBatch, NodeBuf, NodeKind};
use truefold_ir::{Context, Md, MdKind, Symbol, Type};

use super::constants::Values;
use super::{either, text, unknown_record};
use crate::error::{Result, ensure, error};
use crate::record::codes::metadata::*;
use crate::record::metadata::{Layout, MetadataPort, items};
use crate::record::{Port, Reader, Tables};
use crate::stream::{Bits, Record, Span, Stream};

/// The nodes that one thread loads at a time.
const BATCH_NODES: usize = 1024;

/// What has a number among metadata.
#[derive(Clone, Copy)]
pub enum Item {
    Md(Md),
    /// A node of the current block that waits for the loader.
    Waiting,
    /// The argument or instruction with this number and type.
    Local(u32, Type),
    /// A `DIArgList`, by its index.
    List(u32),
}

/// The metadata that has a number: the module's, and then that of one function.
#[derive(Default)]
pub struct Metadata<'a> {
    outer: &'a [Item],
    own: Vec<Item>,
    /// The numbers of the items of each `DIArgList`.
    lists: Vec<Box<[u64]>>,
}

/// What a block says besides its numbered items. Nodes are given by number.
#[derive(Default)]
pub struct Uses {
    pub named: Vec<(Symbol, Box<[u64]>)>,
    /// Each is the number of a global, and then pairs of a kind and a node.
    pub attachments: Vec<Box<[u64]>>,
}

impl Metadata<'_> {
    /// The numbering of one function.
    pub fn inner(&self) -> Metadata<'_> {
        Metadata { outer: &self.own, ..Metadata::default() }
    }

    fn next(&self) -> usize {
        self.outer.len() + self.own.len()
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<Item> {
        let number = usize::try_from(number).ok()?;
        either(self.outer, &self.own, number)
    }

    #[inline]
    pub fn node(&self, number: u64) -> Result<Md> {
        match self.get(number) {
            Some(Item::Md(md)) if md.is_node() => Ok(md),
            _ => Err(error!("metadata {number} is no node")),
        }
    }

    pub fn list(&self, index: u32) -> &[u64] {
        &self.lists[index as usize]
    }

    /// The attachments that pairs of a kind and a node stand for.
    #[inline]
    pub fn attachments(&self, tables: &Tables, pairs: &[u64], list: &mut Vec<(MdKind, Md)>) -> Result {
        let (pairs, rest) = pairs.as_chunks();
        ensure!(rest.is_empty(), "an attachment has a kind and no node");
        for &[kind, node] in pairs {
            let kind = tables.kinds.get(kind).flatten().ok_or_else(|| error!("there is no metadata kind {kind}"))?;
            list.push((kind, self.node(node)?));
        }
        Ok(())
    }

    /// Reads a block of metadata.
    pub fn read(
        &mut self,
        stream: Stream,
        span: Span,
        ctx: &Context,
        tables: &Tables,
        values: &Values,
    ) -> Result<Uses> {
        let (first, first_own) = (self.next(), self.own.len());
        let (batches, uses, name) = Default::default();
        let mut block = BlockReader { metadata: self, ctx, tables, values, first, batches, waiting: 0, uses, name };
        stream.records(span, |record| block.record(record))?;
        let BlockReader { mut batches, uses, .. } = block;
        if let Some(batch) = batches.last_mut() {
            let items = &mut self.own[first_own..];
            for (slot, item) in items.iter().enumerate() {
                if let &Item::Md(md) = item {
                    batch.bind(slot, md);
                }
            }
            let undefined = |slot: usize| error!("metadata {} is not defined", first + slot).at(span.start);
            let loaded = ctx.load_metadata(&batches).map_err(|slot| undefined(slot.0))?;
            items.iter_mut().zip(loaded).for_each(|(item, md)| *item = md.map_or(*item, Item::Md));
        }
        Ok(uses)
    }
}

struct BlockReader<'b, 'a> {
    metadata: &'b mut Metadata<'a>,
    ctx: &'b Context,
    tables: &'b Tables,
    values: &'b Values<'b>,
    /// The number of the block's first item, which has the loader's first slot.
    first: usize,
    batches: Vec<MdBatch>,
    waiting: usize,
    uses: Uses,
    /// The name of the next named node.
    name: Option<Symbol>,
}

/// Gives the references of one node their meaning.
struct References<'b> {
    metadata: &'b Metadata<'b>,
    first: usize,
    /// Whether any is to a node that has no handle yet.
    waits: bool,
}

impl<'a> MetadataPort<'a> for Reader<'a, References<'_>> {
    #[inline]
    fn metadata(&mut self, _: Option<Md>, bias: u64) -> Result<Option<Md>> {
        let Some(number) = self.pass(0)?.checked_sub(bias) else { return Ok(None) };
        if let Some(Item::Md(md)) = self.scope.metadata.get(number) {
            return Ok(Some(md));
        }
        let slot = number.wrapping_sub(self.scope.first as u64);
        ensure!(slot < MdBatch::MAX_SLOTS as u64, "metadata {number} is not defined");
        self.scope.waits = true;
        Ok(Some(MdBatch::slot(slot as usize)))
    }
}

impl BlockReader<'_, '_> {
    fn record(&mut self, Record { code, fields, blob }: Record) -> Result {
        let item = match code {
            VALUE => self.value(fields)?,
            ARG_LIST => {
                ensure!(self.values.is_inner(), "a DIArgList stands outside any function");
                self.metadata.lists.push(fields.into());
                Item::List(self.metadata.lists.len() as u32 - 1)
            }
            STRINGS => return self.strings(fields, blob),
            NAME => return text(fields).map(|name| self.name = Some(self.ctx.symbol(name))),
            NAMED_NODE => {
                let name = self.name.take().ok_or_else(|| error!("named metadata has no name"))?;
                self.uses.named.push((name, fields.into()));
                return Ok(());
            }
            GLOBAL_ATTACHMENT => {
                self.uses.attachments.push(fields.into());
                return Ok(());
            }
            INDEX | INDEX_OFFSET => return Ok(()),
            _ => self.node(code, fields)?,
        };
        self.metadata.own.push(item);
        Ok(())
    }

    fn value(&self, fields: &[u64]) -> Result<Item> {
        let (mut ty, mut number) = (Type::VOID, 0u32);
        let mut io = Reader { ctx: self.ctx, tables: self.tables, fields, scope: () };
        io.ty(&mut ty)?;
        io.field(&mut number)?;
        match self.values.get(number.into()) {
            Some((value, _)) if value.is_const() => {
                // As in LLVM, metadata cannot keep an expression that has become an instruction.
                let constant = self.values.current_constant(number.into()).unwrap_or_else(|_| self.ctx.poison(ty));
                Ok(Item::Md(self.ctx.md_constant(constant)))
            }
            _ => Ok(Item::Local(number, ty)),
        }
    }

    /// The blob holds the lengths, and from an offset on the characters.
    fn strings(&mut self, fields: &[u64], blob: &[u8]) -> Result {
        let malformed = || error!("the strings of metadata are malformed");
        let &[count, offset] = fields else { return Err(malformed()) };
        let (lengths, mut chars) = blob.split_at_checked(offset as usize).ok_or_else(malformed)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let string = chars.split_off(..lengths.vbr(6) as usize).filter(|_| lengths.is_within());
            self.metadata.own.push(Item::Md(self.ctx.md_string(string.ok_or_else(malformed)?)));
        }
        Ok(())
    }

    fn node(&mut self, code: u32, fields: &[u64]) -> Result<Item> {
        let scope = References { metadata: self.metadata, first: self.first, waits: false };
        let mut io = Reader { ctx: self.ctx, tables: self.tables, fields, scope };
        let layout = Layout::for_code(code);
        let mut node = NodeBuf::new(layout.map_or(NodeKind::Tuple, |layout| layout.kind));
        match (layout, code) {
            (Some(layout), _) => layout.pass(&mut io, &mut node).and_then(|()| check(self.ctx, &mut node))?,
            (None, TUPLE | DISTINCT_TUPLE) => items(&mut io, node.set_distinct(code == DISTINCT_TUPLE))?,
            (None, _) => return Err(unknown_record(code, "metadata")),
        }
        // The loader also merges the composite types that have one identifier.
        let waits = io.scope.waits || node.view().kind() == NodeKind::CompositeType;
        io.finish()?;
        if !waits {
            return Ok(Item::Md(self.ctx.add_node(&node)));
        }
        if self.waiting.is_multiple_of(BATCH_NODES) {
            self.batches.push(MdBatch::default());
        }
        let batch = &mut self.batches[self.waiting / BATCH_NODES];
        let md = batch.add(&node);
        batch.bind(self.metadata.next() - self.first, md);
        self.waiting += 1;
        Ok(Item::Waiting)
    }
}

/// Holds each field of a node to its type, as the text form does.
fn check(ctx: &Context, node: &mut NodeBuf) -> Result {
    let kind = node.view().kind();
    for spec in kind.fields() {
        let (field, view) = (spec.field, node.view());
        let is_valid = match spec.ty {
            FieldType::Unsigned(max) => max >= u32::MAX.into() || view.number(field) <= max,
            FieldType::Named(names) | FieldType::Flags(names) => {
                view.number(field) <= names.max.into() || view.number(field) == spec.default.into()
            }
            FieldType::Bool => view.number(field) <= 1,
            FieldType::NonNull | FieldType::Wide => view.get(field).is_some(),
            FieldType::Source => view.get(field).is_none_or(|md| md.as_symbol().is_some()),
            FieldType::Text => match view.get(field).map(|md| ctx.md_as_string(md)) {
                Some(Some([])) => {
                    node.set(field, None);
                    true
                }
                text => text != Some(None),
            },
            _ => true,
        };
        ensure!(is_valid, "the `{field}` of a {kind} is not valid");
    }
    let view = node.view();
    let lacks = |field| view.number(field) == 0;
    let (field, needed) = match kind {
        NodeKind::CompileUnit if !lacks(Field::SourceLanguageVersion) => {
            (Field::SourceLanguageVersion, Field::SourceLanguageName)
        }
        NodeKind::File if view.get(Field::Checksum).is_some() => (Field::Checksum, Field::ChecksumKind),
        _ => return Ok(()),
    };
    ensure!(!lacks(needed), "the `{field}` of a {kind} needs a `{needed}`");
    Ok(())
}
