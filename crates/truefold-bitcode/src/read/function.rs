//! The block of one function.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use truefold_ir::metadata::PlainLocation;
use truefold_ir::{
    Attachments, Block, Body, Bundle, Context, DebugRecord, Detail, Editor, Global, Inst, Md, MdKind, Opcode,
    Operation, Type, Value,
};

use super::constants::Values;
use super::metadata::Metadata;
use super::operands::Scope;
use super::{retired, text_into, unknown_record};
use crate::error::{Result, ensure, error};
use crate::record::codes::function::*;
use crate::record::codes::{block, metadata, name};
use crate::record::instruction::{self, DEBUG_RECORDS, InstructionPort, METADATA_MARKER};
use crate::record::metadata::Place;
use crate::record::{Port, Reader, Tables};
use crate::stream::{Entry, Record, Span, Stream};

/// Tables start with room for an instruction in every so many bits, which is more than most functions need.
const BITS_PER_INSTRUCTION: usize = 48;

/// Most lists of attachments are one of a few alias tags, so each function remembers so many lone attachments.
const RECENT_ATTACHMENTS: usize = 32;

/// What all functions are read against.
pub struct Shared<'a> {
    pub stream: Stream<'a>,
    pub ctx: &'a Context,
    pub tables: &'a Tables,
    pub values: &'a Values<'a>,
    pub metadata: &'a Metadata<'a>,
}

/// Reads a body, and the attachments of its function.
pub fn read(shared: &Shared, function: Global, span: Span) -> Result<(Body, Vec<(MdKind, Md)>)> {
    let Shared { stream, ctx, tables, .. } = *shared;
    let (params, expected) = (ctx.signature(ctx.global(function).ty).params(), span.bits() / BITS_PER_INSTRUCTION);
    let (mut body, mut values) = (Body::new(function, params), shared.values.inner(params.len() + expected));
    body.reserve(expected, expected * 2, 0);
    body.args().zip(params).for_each(|(arg, &ty)| values.push(arg, ty));

    let (scope, insts) = (Scope::new(body, values, shared.metadata.inner()), Vec::with_capacity(expected));
    let (block, unplaced, locations, bundles, bundled, attachments) = Default::default();
    let mut reader = FunctionReader {
        stream,
        ctx,
        tables,
        span,
        scope,
        insts,
        block,
        unplaced,
        locations,
        bundles,
        bundled,
        attachments,
    };
    stream.entries(span, |entry| match entry {
        Entry::Record(record) => reader.record(record),
        Entry::Block(span) => reader.inner_block(span),
    })?;
    reader.finish().map_err(|error| error.at(span.start))
}

struct FunctionReader<'a> {
    stream: Stream<'a>,
    ctx: &'a Context,
    tables: &'a Tables,
    span: Span,
    scope: Scope<'a>,
    /// The instructions in order, as attachments number them.
    insts: Vec<Inst>,
    /// The index of the block that the next instruction goes to.
    block: usize,
    /// The last instruction and its block. The debug records that stand before it come after it in the file.
    unplaced: Option<(Inst, Block)>,
    /// The debug locations so far, which are interned together at the end.
    locations: Vec<(Inst, PlainLocation)>,
    /// The bundles of the next call, and their operands.
    bundles: Vec<Bundle>,
    bundled: Vec<Value>,
    attachments: Vec<(MdKind, Md)>,
}

impl<'a> FunctionReader<'a> {
    #[inline]
    fn port<'r>(&'r mut self, fields: &'r [u64]) -> Reader<'r, &'r mut Scope<'a>> {
        Reader { ctx: self.ctx, tables: self.tables, fields, scope: &mut self.scope }
    }

    #[inline]
    fn record(&mut self, Record { code, fields, .. }: Record) -> Result {
        if let Some(opcode) = instruction::opcode(code) {
            return self.instruction(code, opcode, fields);
        }
        ensure!(code == BUNDLE || self.bundles.is_empty(), "an operand bundle has no call");
        match code {
            LOCATION | SAME_LOCATION => {
                let last = self.locations.last().map(|&(_, location)| location);
                let location = if code == LOCATION { Some(self.location(fields)?) } else { last };
                let (inst, _) = self.last()?;
                self.locations.extend(location.map(|location| (inst, location)));
                Ok(())
            }
            DECLARE_BLOCKS => self.declare_blocks(fields),
            BUNDLE => self.bundle(fields),
            BLOCK_ADDRESS_USERS => Ok(()),
            _ => self.debug_record(code, fields),
        }
    }

    fn last(&self) -> Result<(Inst, Block)> {
        self.unplaced.ok_or_else(|| error!("debug information comes before any instruction"))
    }

    fn declare_blocks(&mut self, fields: &[u64]) -> Result {
        let (body, count) = (&mut self.scope.body, fields.first().copied().unwrap_or(0));
        ensure!(body.block_count() == 0, "a function counts its blocks twice");
        // Each has a terminator, and the entries of a block with an abbreviation take at least three bits.
        let most = (self.span.bits() / 3).min(Block::MAX_COUNT);
        ensure!(count <= most as u64, "a function claims {count} blocks, more than it can hold");
        body.reserve(0, 0, count as usize);
        for _ in 0..count {
            let block = body.new_block();
            body.append_block(block);
        }
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, code: u32, opcode: Opcode, fields: &[u64]) -> Result {
        let (mut op, mut io) = (Operation::new(opcode, Type::VOID), self.port(fields));
        instruction::layout(&mut io, code, &mut op)?;
        io.finish()?;
        if !op.flags.is_empty() {
            op.flags &= op.allowed_flags(self.ctx);
        }
        if !(self.bundles.is_empty() && self.scope.exits.is_empty()) {
            self.complete_call(&mut op)?;
        }
        if let (SHUFFLE, [_, _, mask]) = (code, self.scope.operands_mut()) {
            *mask = mask.as_const().map_or(*mask, |mask| retired::current_mask(self.ctx, mask).into());
        }
        ensure!(self.block < self.scope.body.block_count(), "an instruction comes after the last block");
        let inst = self.scope.new_inst(op);
        self.place();
        self.unplaced = Some((inst, Block::new(self.block)));
        self.block += usize::from(op.opcode.is_terminator());
        self.insts.push(inst);
        if op.ty != Type::VOID {
            self.scope.values.push(inst, op.ty);
        }
        Ok(())
    }

    #[inline]
    fn place(&mut self) {
        if let Some((inst, block)) = self.unplaced {
            self.scope.body.append_inst(block, inst);
        }
    }

    fn complete_call(&mut self, op: &mut Operation) -> Result {
        let Detail::Call(call) = &mut op.detail else { return Err(error!("an operand bundle has no call")) };
        call.bundles = self.ctx.intern_bundles(&self.bundles);
        self.bundles.clear();
        self.bundled.append(&mut self.scope.exits);
        self.bundled.drain(..).for_each(|operand| self.scope.push(operand));
        Ok(())
    }

    fn bundle(&mut self, fields: &[u64]) -> Result {
        let (ctx, tags) = (self.ctx, &self.tables.bundle_tags);
        let (mut tag, mut io) = (truefold_ir::Symbol::new(0), self.port(fields));
        io.listed(&mut tag, "bundle tag", tags)?;
        while let Some(&field) = io.fields.first() {
            if field == METADATA_MARKER {
                let field = io.pass(0).and_then(|_| io.pass(0))?;
                io.scope.metadata_argument(ctx, field).map(|operand| io.scope.push(operand))?;
            } else {
                io.typed(io.operand_count())?;
            }
        }
        let len = io.operand_count() as u32;
        self.bundles.push(Bundle { tag, len });
        self.scope.drain_into(&mut self.bundled);
        Ok(())
    }

    #[inline]
    fn location(&mut self, fields: &[u64]) -> Result<PlainLocation> {
        let (mut place, mut io) = (Place::default(), self.port(fields));
        place.layout(&mut io)?;
        io.finish()?;
        let Place { line, column, scope, inlined_at, is_implicit, atom_group, atom_rank } = place;
        let scope = scope.ok_or_else(|| error!("a debug location has no scope"))?;
        Ok(PlainLocation { line, column, scope, inlined_at, is_implicit, atom_group, atom_rank })
    }

    fn debug_record(&mut self, code: u32, fields: &[u64]) -> Result {
        let kind =
            DEBUG_RECORDS.iter().find(|entry| entry.0 == code).ok_or_else(|| unknown_record(code, "instructions"))?;
        let variable = Md::string(truefold_ir::Symbol::new(0));
        let (mut record, mut location) = (DebugRecord { kind: kind.1, list: false, variable, expression: None }, None);
        let mut io = self.port(fields);
        instruction::debug_record(&mut io, code, &mut record, &mut location)?;
        io.finish()?;
        let (_, block) = self.last()?;
        let inst =
            self.scope.new_inst(Operation::new(Opcode::DebugRecord, Type::VOID).with_detail(Detail::Record(record)));
        self.scope.body.set_location(inst, location);
        self.scope.body.append_inst(block, inst);
        Ok(())
    }

    fn inner_block(&mut self, span: Span) -> Result {
        let Self { stream, ctx, tables, scope: Scope { values, metadata, .. }, .. } = self;
        match span.id {
            block::CONSTANTS => values.read_constants(*stream, span, ctx, tables),
            block::METADATA => metadata.read(*stream, span, ctx, tables, values).map(drop),
            block::NAMES => self.names(span),
            block::ATTACHMENTS => self.attachments(span),
            _ => Ok(()),
        }
    }

    fn names(&mut self, span: Span) -> Result {
        let Scope { body, values, .. } = &mut self.scope;
        let (mut text, mut taken) = (Vec::new(), HashTable::with_capacity(span.bits() / 64));
        self.stream.records(span, |Record { code, fields, .. }| {
            let value = match (code, fields.first()) {
                (name::VALUE, Some(&number)) => values.get(number).map(|(value, _)| value).filter(|v| !v.is_const()),
                (name::BLOCK, Some(&number)) if number < body.block_count() as u64 => {
                    Some(Block::new(number as usize).into())
                }
                _ => None,
            };
            let value = value.ok_or_else(|| error!("a name is given to something that cannot have one"))?;
            text_into(&fields[1..], &mut text)?;
            ensure!(!text.contains(&0), "a name holds a zero byte");
            let hash = FxBuildHasher.hash_one(&text[..]);
            let is_taken = taken.find(hash, |&(_, other)| body.name(other) == Some(&text)).is_some();
            ensure!(!is_taken, "two values are named %{}", text.escape_ascii());
            taken.insert_unique(hash, (hash, value), |&(hash, _): &(u64, Value)| hash);
            body.set_name(value, &text);
            Ok(())
        })
    }

    /// A record of odd length starts with the position of an instruction. Any other is about the function.
    fn attachments(&mut self, span: Span) -> Result {
        let (Scope { body, metadata, .. }, mut list) = (&mut self.scope, Vec::new());
        let mut recent = [None::<([u64; 2], Attachments)>; RECENT_ATTACHMENTS];
        self.stream.records(span, |Record { code, fields, .. }| {
            if code != metadata::ATTACHMENT {
                return Err(unknown_record(code, "attachments"));
            }
            if fields.len() % 2 == 0 {
                return metadata.attachments(self.tables, fields, &mut self.attachments);
            }
            let &inst =
                self.insts.get(fields[0] as usize).ok_or_else(|| error!("there is no instruction {}", fields[0]))?;
            let mut intern = || {
                list.clear();
                metadata.attachments(self.tables, &fields[1..], &mut list)?;
                ensure!(list.iter().all(|entry| entry.0 != MdKind::DBG), "a debug location is stored as an attachment");
                Ok(self.ctx.intern_attachments(&list))
            };
            let interned = match *fields {
                [_, kind, node] => match &mut recent[node as usize % RECENT_ATTACHMENTS] {
                    Some((pair, known)) if *pair == [kind, node] => *known,
                    entry => entry.insert(([kind, node], intern()?)).1,
                },
                _ => intern()?,
            };
            body.set_attachments(inst, interned);
            Ok(())
        })
    }

    fn finish(mut self) -> Result<(Body, Vec<(MdKind, Md)>)> {
        self.place();
        ensure!(self.block > 0 && self.block == self.scope.body.block_count(), "a block has no terminator");
        ensure!(self.bundles.is_empty(), "an operand bundle has no call");
        self.scope.resolve_forward_uses()?;
        let Scope { mut body, values, .. } = self.scope;
        let interned = self.ctx.md_locations(self.locations.iter().map(|&(_, location)| location));
        self.locations.iter().zip(interned).for_each(|(&(inst, _), md)| body.set_location(inst, Some(md)));
        if values.has_retired {
            retired::expand_expressions(&mut Editor::new(self.ctx, &mut body), &values)?;
        }
        body.trim();
        Ok((body, self.attachments))
    }
}
