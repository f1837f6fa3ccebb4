//! Attribute groups, and the lists that are made of them.

use rustc_hash::FxHashMap;
use truefold_ir::{AttrSet, Context, Place};

use super::unknown_record;
use crate::error::{Result, ensure, error};
use crate::record::attribute::Group;
use crate::record::codes::attribute::{GROUP, LIST};
use crate::record::{Reader, Tables};
use crate::stream::{Span, Stream};

/// The groups, by their numbers.
#[derive(Default)]
pub struct Groups(FxHashMap<u64, (Place, AttrSet)>);

impl Groups {
    pub fn read(&mut self, stream: Stream, span: Span, ctx: &Context, tables: &Tables) -> Result {
        stream.records(span, |record| {
            if record.code != GROUP {
                return Err(unknown_record(record.code, "attribute groups"));
            }
            let mut group = Group::default();
            group.layout(&mut Reader { ctx, tables, fields: record.fields, scope: () })?;
            self.0.insert(group.number, group.build(ctx)?);
            Ok(())
        })
    }

    pub fn read_lists(&self, stream: Stream, span: Span, ctx: &Context, tables: &mut Tables) -> Result {
        // A list takes room for every parameter up to its last, so all lists together must stay in proportion.
        let mut room = stream.bytes.len() * 8;
        stream.records(span, |record| {
            if record.code != LIST {
                return Err(unknown_record(record.code, "attribute lists"));
            }
            let (mut function, mut result, mut params) = (AttrSet::EMPTY, AttrSet::EMPTY, Vec::new());
            for number in record.fields {
                let &(place, set) = self.0.get(number).ok_or_else(|| error!("there is no attribute group {number}"))?;
                let held = match place {
                    Place::Function => &mut function,
                    Place::Result => &mut result,
                    Place::Param(index) => {
                        ensure!(index < room, "attributes name more parameters than the file can hold");
                        params.resize(params.len().max(index + 1), AttrSet::EMPTY);
                        &mut params[index]
                    }
                };
                if !held.is_empty() {
                    let merged = ctx.attrs(*held).iter().len() + ctx.attrs(set).iter().len();
                    room = room
                        .checked_sub(merged)
                        .ok_or_else(|| error!("lists merge more attributes than the file has bits"))?;
                }
                *held = ctx.merge_attr_sets(*held, set);
            }
            room = room.saturating_sub(params.len());
            tables.attrs.items.push(ctx.attr_list(function, result, &params));
            Ok(())
        })
    }
}
