//! The module's block.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_ir::{Block, Body, ConstKind, Context, DataLayout, Global, Module, Symbol, Triple, upgrade};

use super::attributes::Groups;
use super::constants::Values;
use super::function::{self, Shared};
use super::globals::{self, Strings};
use super::metadata::{Metadata, Uses};
use super::{retired, retired_attributes, text, types, unknown_record};
use crate::error::{Result, ensure, error};
use crate::record::codes::metadata::KIND;
use crate::record::codes::module::*;
use crate::record::codes::{MODULE_VERSION, block};
use crate::record::{Tables, global};
use crate::stream::{BLOCK_INFO, BlockInfo, Entry, Record, Span, Stream};

/// Kinds of metadata are numbered densely, so a higher number is damage.
const MAX_KINDS: u64 = 1 << 20;

/// Functions share their signatures, so their arguments take no bits. They may have this many besides one for each bit.
const SPARE_ARGUMENTS: usize = 1 << 20;

pub fn read(stream: Stream, span: Span, strings: Option<&[u8]>) -> Result<Module> {
    let module = Module::default();
    let (tables, strings) = (Tables::new(&module.ctx), Strings::new(strings, stream.bytes.len()));
    let (info, groups, layout, later, bodies) = Default::default();
    let mut reader = ModuleReader { bytes: stream.bytes, strings, module, tables, info, groups, layout, later, bodies };
    stream.entries(span, |entry| match entry {
        Entry::Record(record) => reader.record(record),
        Entry::Block(span) => reader.block(span),
    })?;
    reader.settle_layout()?;
    reader.finish()
}

struct ModuleReader<'a> {
    bytes: &'a [u8],
    strings: Strings<'a>,
    module: Module,
    tables: Tables,
    info: BlockInfo,
    groups: Groups,
    layout: Vec<u8>,
    /// The blocks of constants and of metadata, which need all the globals.
    later: Vec<Span>,
    bodies: Vec<Span>,
}

impl ModuleReader<'_> {
    fn record(&mut self, Record { code, fields, .. }: Record) -> Result {
        let (module, tables) = (&mut self.module, &mut self.tables);
        let ctx = &module.ctx;
        match code {
            VERSION => {
                ensure!(fields == [MODULE_VERSION], "the module is not in version {MODULE_VERSION} of the format")
            }
            TRIPLE => module.ctx.set_triple(Triple::parse(text(fields)?)),
            DATA_LAYOUT => self.layout = text(fields)?,
            ASM => {
                module.asm = text(fields)?;
                module.asm.extend(module.asm.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
            }
            SOURCE_FILENAME => module.source_filename = text(fields)?,
            SECTION => tables.sections.items.push(optional_symbol(ctx, fields)?),
            GC => tables.collectors.items.push(Some(ctx.symbol(text(fields)?))),
            COMDAT => tables.comdats.items.push(Some(globals::read_comdat(ctx, tables, &self.strings, fields)?)),
            NAMES_OFFSET | HASH => {}
            _ => {
                let kind = global::blank(code).ok_or_else(|| unknown_record(code, "globals"))?;
                let has_constants = self.later.iter().any(|span| span.id == block::CONSTANTS);
                ensure!(!has_constants, "a global comes after the constants");
                module.globals.push(globals::read(ctx, tables, &self.strings, kind, fields)?);
            }
        }
        Ok(())
    }

    fn block(&mut self, span: Span) -> Result {
        let (stream, ctx, tables) =
            (Stream { bytes: self.bytes, info: &self.info }, &self.module.ctx, &mut self.tables);
        match span.id {
            block::FUNCTION => self.bodies.push(span),
            block::THIN_SUMMARY => self.module.had_summary = true,
            block::CONSTANTS | block::METADATA => self.later.push(span),
            BLOCK_INFO => self.info = stream.block_info(span)?,
            block::TYPES => types::read(stream, span, ctx, tables)?,
            block::ATTRIBUTE_GROUPS => self.groups.read(stream, span, ctx, tables)?,
            block::ATTRIBUTE_LISTS => self.groups.read_lists(stream, span, ctx, tables)?,
            block::METADATA_KINDS => stream.records(span, |record| read_kind(ctx, tables, record))?,
            block::BUNDLE_TAGS => stream.records(span, |record| {
                text(record.fields).map(|tag| tables.bundle_tags.items.push(ctx.symbol(tag)))
            })?,
            block::SYNC_SCOPES => {
                tables.scopes.clear();
                stream
                    .records(span, |record| optional_symbol(ctx, record.fields).map(|s| tables.scopes.items.push(s)))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn settle_layout(&mut self) -> Result {
        let ctx = &mut self.module.ctx;
        let text = DataLayout::upgrade(&String::from_utf8_lossy(&self.layout), ctx.triple());
        let usual = text.is_empty().then(|| DataLayout::for_triple(ctx.triple())).flatten();
        ctx.set_layout(usual.map_or_else(|| DataLayout::parse(text), Ok).map_err(|cause| error!("{cause}"))?);
        Ok(())
    }

    /// Reads what names values: constants, metadata and bodies. Then upgrades the module.
    fn finish(self) -> Result<Module> {
        let Self { mut module, ref tables, ref info, bytes, later, bodies, .. } = self;
        let (stream, mut values, mut metadata) = (Stream { bytes, info }, Values::default(), Metadata::default());
        for address in module.globals.iter().map(|&global| module.ctx.global_address(global)) {
            values.push(address, module.ctx.const_type(address));
        }
        for span in later {
            if span.id == block::CONSTANTS {
                values.read_constants(stream, span, &module.ctx, tables)?;
            } else {
                let uses = metadata.read(stream, span, &module.ctx, tables, &values)?;
                attach(&mut module, tables, &metadata, uses).map_err(|error| error.at(span.start))?;
            }
        }
        for &global in &module.globals {
            globals::resolve(module.ctx.global_mut(global), &values)?;
        }

        let is_defined = |&global: &Global| module.ctx.global(global).function().is_some_and(|own| own.defined);
        let defined: Vec<_> = module.globals.iter().copied().filter(is_defined).collect();
        ensure!(defined.len() == bodies.len(), "{} functions have {} bodies", defined.len(), bodies.len());
        let params = |&function: &Global| module.ctx.signature(module.ctx.global(function).ty).params().len();
        let arguments: usize = defined.iter().map(params).sum();
        let room = SPARE_ARGUMENTS + self.bytes.len() * 8;
        ensure!(arguments <= room, "functions have more arguments than the {room} that a file of this size may have");
        module.ctx.settle();
        let shared = Shared { stream, ctx: &module.ctx, tables, values: &values, metadata: &metadata };
        let read =
            defined.par_iter().zip(bodies).with_max_len(16).map(|(&own, span)| function::read(&shared, own, span));
        module.bodies.reserve_exact(defined.len());
        for read in read.collect::<Vec<_>>() {
            let (body, attachments) = read?;
            module.ctx.global_mut(body.function()).metadata.extend(attachments);
            module.bodies.push(body);
        }
        label_blocks(&mut module)?;
        retired::move_local_imports(&mut module);
        upgrade(&mut module);
        retired_attributes::upgrade(&mut module, &tables.attrs.items);
        Ok(module)
    }
}

fn optional_symbol(ctx: &Context, fields: &[u64]) -> Result<Option<Symbol>> {
    text(fields).map(|name| (!name.is_empty()).then(|| ctx.symbol(name)))
}

fn read_kind(ctx: &Context, tables: &mut Tables, record: Record) -> Result {
    let (KIND, &[number @ ..MAX_KINDS, ref name @ ..]) = (record.code, record.fields) else {
        return Err(unknown_record(record.code, "metadata kinds"));
    };
    ensure!(!name.is_empty(), "a kind of metadata has no name");
    let (kind, kinds) = (ctx.md_kind(text(name)?), &mut tables.kinds.items);
    ctx.rank_md_kind(kind);
    kinds.resize(kinds.len().max(number as usize + 1), None);
    kinds[number as usize] = Some(kind);
    Ok(())
}

/// Gives the module its named metadata, and globals their attachments.
fn attach(module: &mut Module, tables: &Tables, metadata: &Metadata, uses: Uses) -> Result {
    for (name, numbers) in uses.named {
        module.named_metadata.push((name, numbers.iter().map(|&number| metadata.node(number)).collect::<Result<_>>()?));
    }
    for fields in uses.attachments {
        let global = fields.first().and_then(|&number| module.globals.get(number as usize));
        let &global = global.ok_or_else(|| error!("metadata is attached to a value that is no global"))?;
        metadata.attachments(tables, &fields[1..], &mut module.ctx.global_mut(global).metadata)?;
    }
    Ok(())
}

/// The label of a `blockaddress` is its block's position in the file, which is also the block's index.
fn label_blocks(module: &mut Module) -> Result {
    let Module { ctx, bodies, .. } = module;
    let address = |constant| match *ctx.const_kind(constant) {
        ConstKind::BlockAddress(function, label) => Some((function, label)),
        _ => None,
    };
    let addresses: Vec<_> = ctx.constants().filter_map(address).collect();
    let needed = if addresses.is_empty() { 0 } else { bodies.len() };
    let mut bodies: FxHashMap<_, &mut Body> = bodies[..needed].iter_mut().map(|body| (body.function(), body)).collect();
    for (function, label) in addresses {
        let body = bodies.get_mut(&function).filter(|body| (label.0 as usize) < body.block_count());
        let body = body.ok_or_else(|| error!("a blockaddress names a block that does not exist"))?;
        body.label_block(label, Block::new(label.0 as usize));
    }
    Ok(())
}
