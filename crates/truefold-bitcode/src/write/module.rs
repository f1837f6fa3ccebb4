//! The module's tables and globals.

use truefold_ir::{Const, Symbol};

use super::plan::Plan;
use super::{constants, formats};
use crate::error::Result;
use crate::record::attribute::Group;
use crate::record::codes::{MODULE_VERSION, STRING, attribute, metadata, module, ty};
use crate::record::global::{self, GlobalPort};
use crate::record::types::TypeRecord;
use crate::record::{Numbered, Port, Writer};
use crate::stream::{BlockFormat, Encoder};

/// Encodes all of the module's block that comes before its metadata. Also returns the string table.
pub fn tables(plan: &Plan) -> (Result<Vec<u8>>, Vec<u8>) {
    let (mut out, mut strings) = (Encoder::inside(&formats::MODULE), Vec::new());
    out.record_of(module::VERSION, [MODULE_VERSION]);
    out.block_info(&formats::COMMON);
    out.define(&formats::MODULE);
    let written = types(plan, &mut out)
        .and_then(|()| attributes(plan, &mut out))
        .and_then(|()| globals(plan, &mut out, &mut strings))
        .and_then(|()| constants::block(plan, &mut out));
    names(plan, &mut out);
    (written.map(|()| out.into_bytes()), strings)
}

fn types(plan: &Plan, out: &mut Encoder) -> Result {
    out.block(&formats::TYPES, |out| {
        out.record_of(ty::COUNT, [plan.tables.types.items.len() as u64]);
        plan.tables.types.items.iter().try_for_each(|&ty| {
            let mut record = TypeRecord::of(plan.ctx, ty);
            record.name.into_iter().for_each(|name| out.text(ty::NAME, plan.ctx.bytes(name)));
            record.layout(&mut plan.port(out, ())).map(|()| out.record(record.code))
        })
    })
}

fn attributes(plan: &Plan, out: &mut Encoder) -> Result {
    let (ctx, lists, mut groups) = (plan.ctx, &plan.tables.attrs.items[1..], Numbered::default());
    groups.extend(lists.iter().flat_map(|&list| ctx.attr_sets(list)));
    out.block(&formats::ATTRIBUTE_GROUPS, |out| {
        (1..).zip(&groups.items).try_for_each(|(number, &(place, set))| {
            Group::of(ctx, number, place, set).layout(&mut plan.port(out, ())).map(|()| out.record(attribute::GROUP))
        })
    })?;
    out.block(&formats::ATTRIBUTE_LISTS, |out| {
        for &list in lists {
            out.record_of(attribute::LIST, ctx.attr_sets(list).filter_map(|group| Some(groups.number(group)? + 1)));
        }
    });
    Ok(())
}

struct Names<'a> {
    plan: &'a Plan<'a>,
    strings: &'a mut Vec<u8>,
    /// Where the names that comdats share with globals start.
    shared: &'a mut rustc_hash::FxHashMap<Symbol, usize>,
    shares: bool,
}

impl<'a> GlobalPort<'a> for Writer<'a, Names<'_>> {
    fn name(&mut self, name: &mut Option<Symbol>) -> Result {
        let Names { strings, shared, shares, .. } = &mut self.scope;
        let bytes = name.map_or(&[][..], |name| self.ctx.bytes(name));
        let offset = name.map_or(0, |name| {
            shared.get(&name).copied().unwrap_or_else(|| {
                shared.extend(shares.then_some((name, strings.len())));
                strings.extend_from_slice(bytes);
                strings.len() - bytes.len()
            })
        });
        self.fields.extend([offset as u64, bytes.len() as u64]);
        Ok(())
    }

    fn constant(&mut self, constant: &mut Const) -> Result {
        let number = self.scope.plan.constant(*constant);
        self.convert(constant, "constant", |_| number.map(u64::from), |_| None)
    }

    fn optional_constant(&mut self, constant: &mut Option<Const>) -> Result {
        let field = constant.map_or(Some(0), |constant| Some(self.scope.plan.constant(constant)? + 1));
        self.convert(constant, "constant", |_| field.map(u64::from), |_| None)
    }
}

fn globals(plan: &Plan, out: &mut Encoder, strings: &mut Vec<u8>) -> Result {
    let (ctx, tables, shared) = (plan.ctx, &plan.tables, &mut Default::default());
    let texts = [
        (module::TRIPLE, ctx.triple().text()),
        (module::DATA_LAYOUT, ctx.layout().text().as_bytes()),
        (module::ASM, &plan.module.asm),
    ];
    texts.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(code, text)| out.text(code, text));
    out.text(module::SOURCE_FILENAME, &plan.module.source_filename);
    tables.sections.items.iter().flatten().for_each(|&name| out.text(module::SECTION, ctx.bytes(name)));
    tables.collectors.items.iter().flatten().for_each(|&name| out.text(module::GC, ctx.bytes(name)));
    for mut comdat in tables.comdats.items.iter().copied().flatten() {
        global::comdat(&mut plan.port(out, Names { plan, strings, shared, shares: true }), &mut comdat)?;
        out.record(module::COMDAT);
    }
    for data in plan.module.globals.iter().map(|&global| ctx.global(global)) {
        global::layout(&mut plan.port(out, Names { plan, strings, shared, shares: false }), &mut data.clone())?;
        out.record(global::code(&data.kind));
    }
    Ok(())
}

/// Writes the lists of names. They end in a block, and so at the end of a word.
fn names(plan: &Plan, out: &mut Encoder) {
    let (ctx, tables) = (plan.ctx, &plan.tables);
    out.block(&formats::METADATA_KINDS, |out| {
        for (number, &kind) in (0..).zip(tables.kinds.items.iter().flatten()) {
            out.fields.push(number);
            out.text(metadata::KIND, ctx.md_kind_name(kind));
        }
    });
    let mut list = |format: &'static BlockFormat, names: &mut dyn Iterator<Item = Option<Symbol>>| {
        out.block(format, |out| names.for_each(|name| out.text(STRING, name.map_or(&[], |name| ctx.bytes(name)))));
    };
    list(&formats::BUNDLE_TAGS, &mut tables.bundle_tags.items.iter().copied().map(Some));
    list(&formats::SYNC_SCOPES, &mut tables.scopes.items.iter().copied());
}
