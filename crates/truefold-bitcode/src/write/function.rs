//! The blocks of functions.

use truefold_ir::metadata::PlainLocation;
use truefold_ir::{Attachments, Body, Detail, Inst, Md, RecordKind, Type, Value};

use super::formats;
use super::operands::{Scope, Wrapped};
use super::plan::Plan;
use crate::error::{Result, error};
use crate::record::codes::function::*;
use crate::record::codes::{metadata, name};
use crate::record::instruction::{self, DEBUG_RECORDS, InstructionPort, METADATA_MARKER, Numbering};
use crate::record::metadata::Place;
use crate::record::{Port, Writer};
use crate::stream::Encoder;

/// Encodes a stretch of bodies.
pub fn bodies(plan: &Plan, bodies: &[Body]) -> Result<Vec<u8>> {
    let mut out = Encoder::inside(&formats::MODULE);
    let Some(first) = bodies.first() else { return Ok(Vec::new()) };
    let (scope, code) = (Scope::new(plan, first), Encoder::inside(&formats::FUNCTION));
    let mut writer = FunctionWriter { plan, scope, code, records: Vec::new(), attached: Vec::new(), location: None };
    bodies.iter().try_for_each(|body| out.block(&formats::FUNCTION, |out| writer.body(body, out)))?;
    Ok(out.into_bytes())
}

struct FunctionWriter<'a> {
    plan: &'a Plan<'a>,
    scope: Scope<'a>,
    /// The instructions. They are encoded first, since that finds the metadata which must be written before them.
    code: Encoder,
    /// The debug records that wait for the instruction which they stand before.
    records: Vec<Inst>,
    /// The instructions that have attachments, by position.
    attached: Vec<(u64, Attachments)>,
    /// The last debug location.
    location: Option<Md>,
}

impl<'a> FunctionWriter<'a> {
    fn body(&mut self, body: &'a Body, out: &mut Encoder) -> Result {
        let plan = self.plan;
        body.prefetch();
        let blocks = self.scope.number(body);
        self.instructions(body)?;
        out.record_of(DECLARE_BLOCKS, [blocks]);
        self.local_metadata(out)?;
        out.append(&self.code);
        self.code.clear();
        if let Some(users) = plan.block_users.get(&body.function()) {
            out.record_of(BLOCK_ADDRESS_USERS, users.iter().filter_map(|&user| plan.global(user)));
        }
        self.names(body, out);
        self.attachments(body, out)
    }

    #[inline]
    fn port(&mut self, operands: &'a [Value]) -> Writer<'_, &mut Scope<'a>> {
        self.scope.operands = operands;
        self.plan.port(&mut self.code, &mut self.scope)
    }

    fn instructions(&mut self, body: &'a Body) -> Result {
        self.location = None;
        let mut position = 0;
        for block in body.blocks() {
            for item in body.items(block) {
                if body.is_record(item) {
                    self.records.push(item);
                    continue;
                }
                self.instruction(body, item)?;
                if !body.attachments(item).is_empty() {
                    self.attached.push((position, body.attachments(item)));
                }
                position += 1;
                if let Some(location) = body.location(item) {
                    self.location(location)?;
                }
                for index in 0..self.records.len() {
                    self.debug_record(body, self.records[index])?;
                }
                self.records.clear();
            }
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, body: &'a Body, inst: Inst) -> Result {
        let (mut op, operands) = (*body.op(inst), body.operands(inst));
        let code = instruction::code(&op).ok_or_else(|| error!("`{}` stands in a block", op.opcode))?;
        if let Some(call) = op.call().filter(|call| call.bundles.is_some() || code != CALL) {
            let bundled = self.bundles(body, inst)?;
            self.scope.exits = operands.len() - 1 - call.arg_count as usize - bundled;
        }
        instruction::layout(&mut self.port(operands), code, &mut op)?;
        self.code.record(code);
        self.scope.next += u32::from(op.ty != Type::VOID);
        Ok(())
    }

    /// Returns the number of their operands.
    fn bundles(&mut self, body: &'a Body, call: Inst) -> Result<usize> {
        let (plan, mut count) = (self.plan, 0);
        for (mut tag, operands) in body.bundles(plan.ctx, call) {
            let mut io = self.port(operands);
            io.listed(&mut tag, "bundle tag", &plan.tables.bundle_tags)?;
            for at in 0..operands.len() {
                match io.operand_type(at) {
                    Type::METADATA => {
                        io.pass(METADATA_MARKER).and_then(|_| io.value(at, Type::METADATA, Numbering::Relative))?
                    }
                    _ => drop(io.typed(at)?),
                }
            }
            self.code.record(BUNDLE);
            count += operands.len();
        }
        Ok(count)
    }

    fn location(&mut self, location: Md) -> Result {
        if self.location.replace(location) == Some(location) {
            self.code.record(SAME_LOCATION);
            return Ok(());
        }
        let PlainLocation { line, column, scope, inlined_at, is_implicit, atom_group, atom_rank } =
            self.plan.ctx.location_parts(location).ok_or_else(|| error!("a debug location is no DILocation"))?;
        let mut place = Place { line, column, scope: Some(scope), inlined_at, is_implicit, atom_group, atom_rank };
        place.layout(&mut self.port(&[]))?;
        self.code.record(LOCATION);
        Ok(())
    }

    fn debug_record(&mut self, body: &'a Body, item: Inst) -> Result {
        let Detail::Record(mut record) = body.op(item).detail else { return Err(error!("a debug record is empty")) };
        let is_earlier_value = |&value: &Value| {
            let (number, ty) = self.scope.typed(value);
            number < self.scope.next && ty != Type::METADATA
        };
        let code = match (record.kind, record.list) {
            (RecordKind::Value, false) if body.operands(item).iter().all(is_earlier_value) => DEBUG_SIMPLE_VALUE,
            (kind, _) => DEBUG_RECORDS.iter().find(|entry| entry.1 == kind).expect("every kind has a code").0,
        };
        self.scope.locations = body.record_locations(item).len();
        instruction::debug_record(&mut self.port(body.operands(item)), code, &mut record, &mut body.location(item))?;
        self.code.record(code);
        Ok(())
    }

    fn local_metadata(&mut self, out: &mut Encoder) -> Result {
        if self.scope.wrapped.is_empty() {
            return Ok(());
        }
        out.block(&formats::METADATA, |out| {
            self.scope.wrapped.iter().try_for_each(|wrapped| match *wrapped {
                Wrapped::Value(value) => self.plan.wrap_value(out, self.scope.typed(value)),
                Wrapped::List { first, count } => {
                    out.record_of(metadata::ARG_LIST, first..first + count);
                    Ok(())
                }
            })
        })
    }

    fn names(&self, body: &Body, out: &mut Encoder) {
        if !body.has_names() {
            return;
        }
        out.block(&formats::NAMES, |out| {
            let mut name = |code, value: Value, text| {
                out.fields.push(self.scope.typed(value).0.into());
                out.text(code, text);
            };
            body.args()
                .filter_map(|arg| Some((arg, body.name(arg)?)))
                .for_each(|(arg, text)| name(name::VALUE, arg, text));
            for block in body.blocks() {
                if let Some(text) = body.name(block) {
                    name(name::BLOCK, block.into(), text);
                }
                for inst in body.items(block) {
                    if let Some(text) = body.name(inst).filter(|_| body.op(inst).ty != Type::VOID) {
                        name(name::VALUE, inst.into(), text);
                    }
                }
            }
        });
    }

    fn attachments(&mut self, body: &Body, out: &mut Encoder) -> Result {
        let (plan, own) = (self.plan, &self.plan.ctx.global(body.function()).metadata);
        if own.is_empty() && self.attached.is_empty() {
            return Ok(());
        }
        out.block(&formats::ATTACHMENTS, |out| {
            if !own.is_empty() {
                plan.attachments(out, own)?;
                out.record(metadata::ATTACHMENT);
            }
            self.attached.drain(..).try_for_each(|(position, list)| {
                out.fields.push(position);
                plan.attachments(out, plan.ctx.attachments(list)).map(|()| out.record(metadata::ATTACHMENT))
            })
        })
    }
}
