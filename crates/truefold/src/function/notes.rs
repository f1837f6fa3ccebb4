//! What stands beside instructions: metadata, debug locations and debug records.

use truefold_ir::{self as ir, MdKind};

use super::{Function, Inst, Value};
use crate::error::{ensure, invalid};
use crate::{Location, Metadata, RecordKind, Result};

/// A debug record, such as `#dbg_value`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Record<'f> {
    /// What it says.
    pub kind: RecordKind,
    /// The `DILocalVariable` or the `DILabel`.
    pub variable: Metadata,
    /// The `DIExpression`. A label has none.
    pub expression: Option<Metadata>,
    /// Its `DILocation`.
    pub location: Metadata,
    /// The values that it describes. After them, a `#dbg_assign` has its `DIAssignID`, an address and an expression.
    pub values: Vec<Value<'f>>,
    /// Whether the values form a `DIArgList`. If not, it describes one.
    pub is_list: bool,
}

/// Metadata and debug information. The module [`debug`](crate::debug) has an example.
///
/// ```
/// let mut module = truefold::Module::read("define ptr @f(ptr %p) { %q = load ptr, ptr %p  ret ptr %q }")?;
/// module.run_pass(|f| f.set_metadata(f.insts()[0], "nonnull", Some(f.context().tuple([])?)))?;
/// assert_eq!(module.inspect(|f| f.metadata(f.insts()[0])[0].0.clone()), ["nonnull"]);
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// The metadata of an instruction, each by its name with no `!`. Its location is among them as `dbg`.
    pub fn metadata(&self, inst: Inst<'f>) -> Vec<(String, Metadata)> {
        let location = self.body().location(inst.0).map(|location| (MdKind::DBG, location));
        let others = self.ctx().attachments_in_order(self.body().attachments(inst.0));
        self.context.lift_attachments(location.into_iter().chain(others))
    }

    /// Attaches a node to an instruction, or removes the one of that name.
    pub fn set_metadata(&mut self, inst: Inst<'f>, name: &str, node: Option<Metadata>) -> Result<()> {
        let (ctx, inst) = (self.ctx(), self.live(inst)?);
        let node = node.map(|node| self.context.lower_attachment(name, node)).transpose()?.map(|(_, node)| node);
        let (kind, attachments) = (ctx.md_kind(name), self.body().attachments(inst));
        match kind {
            MdKind::DBG => self.edit().set_location(inst, node),
            _ => self.edit().set_attachments(inst, ctx.with_attachment(attachments, kind, node)),
        }
        // The analyses rely on what metadata says, so they start again by verifying it.
        self.forget_facts();
        self.is_touched = true;
        Ok(())
    }

    /// Where in the source an instruction comes from.
    pub fn location(&self, inst: Inst<'f>) -> Option<Location> {
        self.context.describe_location(self.context.lift_metadata(self.body().location(inst.0)?))
    }

    /// Sets the `DILocation` that new instructions get, until the position is moved.
    pub fn set_location(&mut self, location: Option<Metadata>) -> Result<()> {
        let location = location.map(|location| self.context.lower_reference_to_node(location)).transpose()?;
        self.position.as_mut().ok_or_else(|| invalid!("`position_before` must say where to build"))?.1 = location;
        Ok(())
    }

    /// The same for a line and a column within a subprogram or a lexical block.
    pub fn set_source_position(&mut self, line: u32, column: u16, scope: Metadata) -> Result<()> {
        self.set_location(Some(self.context.location(Location { line, column, scope, inlined_at: None })?))
    }

    /// Says that from the position on, a `DILocalVariable` has this value.
    pub fn describe_value(&mut self, variable: Metadata, value: Value<'f>) -> Result<()> {
        self.describe(RecordKind::Value, variable, value)
    }

    /// Says that a `DILocalVariable` lives at this address.
    pub fn describe_address(&mut self, variable: Metadata, address: Value<'f>) -> Result<()> {
        self.describe(RecordKind::Declare, variable, address)
    }

    /// The debug records just before an instruction.
    pub fn records_before(&self, inst: Inst<'f>) -> Vec<Record<'f>> {
        let (body, context) = (self.body(), self.context);
        let last = body.parent(inst.0).and_then(|_| body.prev_item(inst.0));
        let lift = |item: ir::Inst| {
            let record = body.record(item)?;
            Some(Record {
                kind: record.kind,
                variable: context.lift_metadata(record.variable),
                expression: record.expression.map(|expression| context.lift_metadata(expression)),
                location: context.lift_metadata(body.location(item)?),
                values: body.operands(item).iter().copied().map(Value::new).collect(),
                is_list: record.list,
            })
        };
        let mut records: Vec<_> = std::iter::successors(last, |&item| body.prev_item(item)).map_while(lift).collect();
        records.reverse();
        records
    }

    /// Creates any debug record at the position.
    pub fn insert_record(&mut self, record: &Record<'f>) -> Result<()> {
        let (&Record { kind, is_list, .. }, context) = (record, self.context);
        let least = usize::from(!is_list) + if kind == RecordKind::Assign { 3 } else { 0 };
        let is_whole = match kind {
            RecordKind::Label => record.values.is_empty() && record.expression.is_none() && !is_list,
            _ => {
                record.expression.is_some() && (record.values.len() == least || is_list && record.values.len() > least)
            }
        };
        ensure!(is_whole, "these parts do not make a #{kind}");
        let values = record.values.iter().map(|&value| self.usable(value)).collect::<Result<Vec<_>>>()?;
        let node = |metadata| context.lower_reference_to_node(metadata);
        let (variable, expression) = (node(record.variable)?, record.expression.map(node).transpose()?);
        let detail = ir::Detail::Record(ir::DebugRecord { kind, list: is_list, variable, expression });
        let (location, mut builder) = (node(record.location)?, self.builder()?);
        let item =
            builder.insert(ir::Operation::new(ir::Opcode::DebugRecord, ir::Type::VOID).with_detail(detail), &values);
        self.edit().set_location(item, Some(location));
        self.is_touched = true;
        Ok(())
    }

    fn describe(&mut self, kind: RecordKind, variable: Metadata, value: Value<'f>) -> Result<()> {
        let location = self.position.and_then(|(_, location)| location).map(|it| self.context.lift_metadata(it));
        let location =
            location.ok_or_else(|| invalid!("`set_source_position` must say where the variable is described"))?;
        let expression = Some(self.context.lift_metadata(self.ctx().md_expression([])));
        self.insert_record(&Record { kind, variable, expression, location, values: vec![value], is_list: false })
    }
}
