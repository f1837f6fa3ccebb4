//! The table of types.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Context, MAX_NESTING, Type};

use super::text;
use crate::error::{Result, ensure};
use crate::record::codes::ty::{COUNT, NAME, NAMED_STRUCT, OPAQUE, TARGET};
use crate::record::types::TypeRecord;
use crate::record::{Reader, Tables};
use crate::stream::{Span, Stream};

/// Records share their parts and text does not, so a few dozen records could make a type that takes years to print.
const MAX_SPELLED_PARTS: u64 = 1 << 24;

/// A type names only earlier ones, so none can hold itself.
pub fn read(stream: Stream, span: Span, ctx: &Context, tables: &mut Tables) -> Result {
    let (mut name, mut names) = (None, FxHashSet::default());
    // For each type, how deep its spelling nests and how many types that spelling names.
    let mut spellings = FxHashMap::<Type, (usize, u64)>::default();
    stream.records(span, |entry| {
        let mut record = match entry.code {
            COUNT => return Ok(()),
            NAME => return text(entry.fields).map(|text| name = (!text.is_empty()).then(|| ctx.symbol(text))),
            OPAQUE | NAMED_STRUCT | TARGET => TypeRecord::blank(entry.code, name.take()),
            _ => TypeRecord::blank(entry.code, None),
        };
        let mut io = Reader { ctx, tables, fields: entry.fields, scope: () };
        record.layout(&mut io)?;
        let ty = record.build(ctx)?;
        io.finish()?;
        ensure!(ctx.struct_name(ty).is_none_or(|name| names.insert(name)), "two structure types have one name");

        let parts = record.types.iter().filter_map(|part| spellings.get(part));
        let (depth, size) = parts.fold((1, 1), |(depth, size), part| (depth.max(part.0 + 1), size + part.1));
        ensure!(depth <= MAX_NESTING, "a type is nested more than {MAX_NESTING} deep");
        ensure!(size <= MAX_SPELLED_PARTS, "a type has more than {MAX_SPELLED_PARTS} parts");
        spellings.insert(ty, if ty.is_identified_struct() { (1, 1) } else { (depth, size) });
        tables.types.items.push(ty);
        Ok(())
    })
}
