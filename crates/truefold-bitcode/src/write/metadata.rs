//! The module's block of metadata. It holds every node, also those that only one function uses.

use rayon::prelude::*;
use truefold_ir::metadata::NodeBuf;
use truefold_ir::{Md, MdKind};

use super::formats;
use super::plan::{Plan, Typed, UNNUMBERED};
use crate::error::{Result, ensure, error};
use crate::record::codes::metadata::*;
use crate::record::metadata::{Layout, MetadataPort, items};
use crate::record::{Port, Writer};
use crate::stream::Encoder;

/// The nodes that one thread encodes at a time.
const STRETCH_NODES: usize = 2048;

impl Plan<'_> {
    /// A port that adds fields to the next record of `out`.
    #[inline]
    pub fn port<'a, S>(&'a self, out: &'a mut Encoder, scope: S) -> Writer<'a, S> {
        Writer { ctx: self.ctx, tables: &self.tables, fields: &mut out.fields, scope }
    }

    /// The field that names some metadata: its number plus `bias`, or zero.
    #[inline]
    pub fn metadata_field(&self, md: Option<Md>, bias: u64) -> Result<u64> {
        let field = md.map_or((bias == 1).then_some(0), |md| Some(u64::from(self.metadata(md)?) + bias));
        field.ok_or_else(|| error!("metadata that is required is missing"))
    }

    /// Adds pairs of a kind and a node to the next record.
    #[inline]
    pub fn attachments(&self, out: &mut Encoder, list: &[(MdKind, Md)]) -> Result {
        let mut io = self.port(out, self);
        list.iter().try_for_each(|&(kind, md)| {
            io.listed(&mut Some(kind), "kind of metadata", &self.tables.kinds)?;
            io.metadata(Some(md), 0).map(drop)
        })
    }

    /// Writes a value as metadata.
    pub fn wrap_value(&self, out: &mut Encoder, (number, mut ty): Typed) -> Result {
        ensure!(number != UNNUMBERED, "metadata names what the module does not hold");
        self.port(out, ()).ty(&mut ty)?;
        out.record_of(VALUE, [number]);
        Ok(())
    }
}

impl<'a> MetadataPort<'a> for Writer<'a, &Plan<'_>> {
    #[inline]
    fn metadata(&mut self, md: Option<Md>, bias: u64) -> Result<Option<Md>> {
        self.pass(self.scope.metadata_field(md, bias)?).map(|_| md)
    }
}

pub fn module_block(plan: &Plan) -> Result<Vec<u8>> {
    let (ctx, mut out) = (plan.ctx, Encoder::inside(&formats::MODULE));
    let stretches: Vec<_> = plan.md_nodes.par_chunks(STRETCH_NODES).map(|stretch| nodes(plan, stretch)).collect();
    out.block(&formats::METADATA, |out| {
        strings(plan, out);
        for constant in plan.md_constants.iter().filter_map(|&md| ctx.md_as_constant(md)) {
            plan.wrap_value(out, plan.constant_numbers[constant.index()])?;
        }
        stretches.into_iter().try_for_each(|stretch| stretch.map(|stretch| out.append(&stretch)))?;
        for (name, nodes) in &plan.module.named_metadata {
            out.text(NAME, ctx.bytes(*name));
            out.record_of(NAMED_NODE, nodes.iter().filter_map(|&node| plan.metadata(node)));
        }
        for (number, data) in (0..).zip(plan.module.globals.iter().map(|&global| ctx.global(global))) {
            if !data.metadata.is_empty() && !data.function().is_some_and(|function| function.defined) {
                out.fields.push(number);
                plan.attachments(out, &data.metadata)?;
                out.record(GLOBAL_ATTACHMENT);
            }
        }
        Ok(())
    })?;
    Ok(out.into_bytes())
}

fn strings(plan: &Plan, out: &mut Encoder) {
    let strings = || plan.md_strings.iter().filter_map(|&md| plan.ctx.md_as_string(md));
    let mut blob = Encoder::pack(strings().map(|string| string.len() as u64));
    if !blob.is_empty() {
        out.fields.extend([plan.md_strings.len() as u64, blob.len() as u64]);
        strings().for_each(|string| blob.extend_from_slice(string));
        out.blob(STRINGS, &blob);
    }
}

fn nodes(plan: &Plan, nodes: &[Md]) -> Result<Encoder> {
    let mut out = Encoder::inside(&formats::METADATA);
    for node in nodes.iter().filter_map(|&md| plan.ctx.node(md)) {
        let (mut io, copy) = (plan.port(&mut out, plan), &mut NodeBuf::from(node));
        let code = match Layout::for_kind(node.kind()) {
            Some(layout) => layout.pass(&mut io, copy).map(|()| layout.code),
            None => items(&mut io, copy).map(|()| if node.is_distinct() { DISTINCT_TUPLE } else { TUPLE }),
        }?;
        out.record(code);
    }
    Ok(out)
}
